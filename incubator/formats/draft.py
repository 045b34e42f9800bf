"""What a reader finds in a file, before the user's options settle its rule, grid and position."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from incubator.cells import NO_CELLS, Cells
from incubator.errors import IncubatorError, Place
from incubator.pattern import Pattern, missing_state, moved_onto
from incubator.render.look import Look
from incubator.rules import Rule
from incubator.rules.parser import LIFE, parse_in_file, split_suffix
from incubator.storage.source import Source
from incubator.topology import GridRequest, Topology

_AS_IT_IS = GridRequest()


class Style(NamedTuple):
    """The choices that a writer has."""

    bare: bool = False
    alive_char: str = "O"
    look: Look = Look()


@dataclass
class Draft:
    """`cells` count from the corner of the file's box, which is at `position` if the file says."""

    source: Source
    cells: Cells = NO_CELLS
    stated_size: tuple[int, int] = (0, 0)
    position: tuple[int, int] | None = None
    generation: int = 0
    comments: list[str] = field(default_factory=list)
    rule: str = ""
    rule_offset: int | None = None
    highest_state_offset: int | None = None
    is_in_place: bool = False  # If so, `cells` have their true coordinates, and the box is theirs.

    @property
    def size(self) -> tuple[int, int]:
        """The file's box, grown to hold every cell."""
        box = self.cells.bounds
        if self.is_in_place:
            return box.width, box.height
        return max(self.stated_size[0], box.right + 1), max(self.stated_size[1], box.bottom + 1)

    def own_grid(self) -> Topology:
        with self._blaming(self.rule_offset):
            return Topology.parse(split_suffix(self.rule)[1] or "")

    def pattern(
        self,
        rule: Rule | None = None,
        grid: Topology | None = None,
        request: GridRequest = _AS_IT_IS,
    ) -> Pattern:
        """The pattern. `rule` and `grid` replace the file's, and `request` then alters the grid."""
        with self._blaming(self.rule_offset):
            folder = self.source.path.parent if self.source.path else None
            rule = rule or parse_in_file(split_suffix(self.rule)[0].strip() or LIFE, folder)
        with self._blaming(self.highest_state_offset):
            if self.cells.highest_state >= rule.states:
                raise missing_state(self.cells.highest_state, rule)
        own_grid = self.own_grid()
        with self._blaming(None):
            grid = request.resolve(grid or own_grid, self.size)
            start = self.cells.bounds[:2] if self.is_in_place else (0, 0)
            if grid.has_edges and grid != own_grid:
                x, y = grid.centred(*self.size)
            else:
                x, y = start if self.is_in_place else self.position or own_grid.centred(*self.size)
            cells = moved_onto(grid, self.cells, x - start[0], y - start[1])
            return Pattern(cells, rule, grid, self.generation, tuple(self.comments))

    @contextmanager
    def _blaming(self, offset: int | None) -> Iterator[None]:
        """Give an error that has no place the one in this file."""
        try:
            yield
        except IncubatorError as error:
            line = self.source.first_line if self.source.first_line > 1 else 0
            here = Place(self.source.name, line) if offset is None else self.source.place(offset)
            error.place = error.place or here
            raise
