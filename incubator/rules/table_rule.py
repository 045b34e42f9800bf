"""Rules that are a table of the 512 two-state patches: Life and its relatives, and Generations."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from incubator.geometry import TRANSFORMS, Transform
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS, PATCHES, bits
from incubator.rules.rule import Rule

if TYPE_CHECKING:  # Most runs never need a diagram.
    from incubator.rules.diagram import Diagram


@dataclass(frozen=True, repr=False)
class TableRule(Rule):
    """`table[patch]` is 1 if the centre of that patch is alive next.

    With more than two `states` it is a Generations rule: only state 1 counts as alive, and a cell
    that dies passes through each higher state before it is empty.
    """

    table: bytes

    range = 1
    engines = ("dense", "tiles", "hashlife", "cuda")
    can_alternate = True

    def __hash__(self) -> int:
        return hash(self.table)  # Python keeps this hash, and a small job needs it twice.

    @property
    def fingerprint(self) -> bytes:
        return self.table

    def as_diagram(self) -> "Diagram":
        from incubator.rules.diagram import Diagram

        return Diagram.from_table(self.table, self.states)

    def two_state_table(self) -> bytes:
        return self.table

    @property
    def fills_empty_space(self) -> bool:
        return self.table[0] == 1

    @property
    def has_apgcodes(self) -> bool:
        return not self.fills_empty_space

    @property
    def background_alternates(self) -> bool:
        return self.table[0] == 1 and self.table[-1] == 0

    def inverted(self, cells: bool, result: bool) -> "TableRule":
        table = self.table[:: -1 if cells else 1]
        return replace(self, table=bytes(lives ^ result for lives in table))

    @cached_property
    def symmetries(self) -> tuple[Transform, ...]:
        return tuple(each for each in TRANSFORMS.values() if self._image(each) == self.table)

    def transformed(self, transform: Transform) -> "TableRule":
        """The rule under which a pattern's image evolves as the pattern does under this one."""
        return replace(self, table=self._image(transform))

    def _image(self, transform: Transform) -> bytes:
        return np.frombuffer(self.table, np.uint8).take(_originals(transform)).tobytes()

    def by_count(self, neighbourhood: str) -> dict[tuple[int, int], int] | None:
        around = bits(NEIGHBOURHOODS[neighbourhood])
        outcomes: dict[tuple[int, int], int] = {}
        for patch in PATCHES:
            key = int(patch & CENTRE_BIT != 0), (patch & around).bit_count()
            if outcomes.setdefault(key, self.table[patch]) != self.table[patch]:
                return None
        return outcomes


@cache
def _originals(transform: Transform) -> NDArray[np.intp]:
    """For each patch, the one whose image it is."""
    cells = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]  # An axis for each, as bits go.
    images = [cells.index(transform.of_point(*cell)) for cell in cells]
    return np.moveaxis(np.array(PATCHES).reshape((2,) * 9), range(9), images).ravel()
