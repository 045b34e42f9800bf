"""What every kind of rule offers. docs/architecture.md lists the kinds."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator import arguments
from incubator.errors import RuleError
from incubator.geometry import TRANSFORMS, Transform
from incubator.rules.period import UNIFORM, Period

if TYPE_CHECKING:
    from incubator.rules.diagram import Diagram

Colour: TypeAlias = tuple[int, int, int]

CERTAIN = 2**32


class Chance(NamedTuple):
    """An input of a rule, set where a cell's number in this `draw` is below the `threshold`.

    A number is below `CERTAIN`, so that threshold is a chance of 1. So many `rows` share their
    numbers: two if only every other cell uses one, as on a checkerboard.
    """

    draw: int
    threshold: int
    rows: int = 1


def colours_from_hex(text: str) -> tuple[tuple[int, Colour], ...]:
    """A rule's `colours`, from a word of six digits for each state."""
    return tuple(enumerate((r, g, b) for r, g, b in map(bytes.fromhex, text.split())))


def _built_on_rule(name: str) -> ModuleType:
    """A module of this package that itself imports `Rule`, for the one reference that points up.

    Users know `parse`, `from_function` and `export` as methods of `Rule`, but those make or take
    apart every kind of rule, and each kind is a subclass.
    """
    return import_module(f"incubator.rules.{name}")


@dataclass(frozen=True, repr=False)
class Rule(ABC):
    """What becomes of a cell, given the cells around it. Rules that behave alike are equal.

    Make one with `parse` or `from_function`. `str(rule)` is its `spelling`, which is Golly's. It
    has so many `states`, and a `name` if it was given by one. Its `neighbourhood` and any `colours`
    say how it is drawn. With `range`, `engines` and `export`, those are all that is public.

    A soup draws its live cells from `soup_states`, if it has any. `file` is the rule file that it
    came from. `text` is a rule file that must go wherever its patterns go, since its name alone
    would find nothing, or another rule. A rule has both only if its file differs from the built-in
    rule of that name. Golly widens a grid whose side is below `least_side`. A 3×3 rule that is
    spelled as a wide one has a `narrow_spelling` too.
    """

    spelling: str = field(compare=False)
    _: KW_ONLY
    states: int = 2
    neighbourhood: str = field(default="moore", compare=False)
    name: str | None = field(default=None, compare=False)
    colours: tuple[tuple[int, Colour], ...] = field(default=(), compare=False)
    file: str | None = field(default=None, compare=False)
    text: str | None = field(default=None, compare=False)
    soup_states: tuple[int, ...] = field(default=(), compare=False)
    least_side: int = field(default=0, compare=False)
    narrow_spelling: str | None = field(default=None, compare=False)

    __dir__ = arguments.offering(
        "engines export from_function name neighbourhood parse range states"
    )

    engines: ClassVar[tuple[str, ...]]
    """The names of the engines that can run this kind of rule."""
    can_alternate: ClassVar[bool] = False
    """Whether this kind of rule may be one side of `A|B`."""

    @staticmethod
    def parse(text: str | os.PathLike[str]) -> "Rule":
        """Return the rule that `text` gives by its name, its file or any notation.

        `23/3` is survival/birth, as in Golly.

        >>> Rule.parse("HighLife")
        <Rule B36/S23>
        """
        if isinstance(text, os.PathLike):
            text = str(arguments.path("text", text))
        if not isinstance(text, str):
            raise arguments.wrong_type("text", "a rule's name, notation or file", text)
        rule: Rule = _built_on_rule("parser").parse(text)
        return rule

    @staticmethod
    def from_function(
        function: Callable[[int, Any], int | Mapping[int, float]],
        states: int = 2,
        neighbourhood: str | None = None,
        *,
        name: str | None = None,
        symmetric: bool = False,
        sees: Callable[[int, int], Hashable] | None = None,
        radius: int | None = None,
    ) -> "Rule":
        """Return the rule of so many `states` in which a cell becomes `function(cell, neighbours)`.

        The function gives a state, or the chances of several as in `{1: 0.3, 0: 0.7}`.
        `neighbourhood` is moore, the default, or hexagonal, von-neumann or one-dimensional.
        Neighbours come clockwise from the north, or from west to east. A `radius` makes the rule
        one-dimensional, with so many on each side. The function is asked about every case now.
        There are fewer cases if it is `symmetric`, so that their order does not matter, or if a
        cell only `sees(state, index)` of its neighbour at each index, which it then gets instead.
        Files call the rule by `name`.

        >>> def life(cell, neighbours):
        ...     return int(sum(neighbours) == 3 or (cell and sum(neighbours) == 2))
        >>> advance(named("glider"), 4, rule=Rule.from_function(life)).bounds
        Box(x=1, y=1, width=3, height=3)
        """
        make: Callable[..., Rule] = _built_on_rule("function").from_function
        return make(function, states, neighbourhood, name, symmetric, sees, radius)

    def export(self) -> str:
        """Return the text of a Golly `.rule` file for this rule."""
        text: str = _built_on_rule("rule_file").export(self)
        return text

    @property
    @abstractmethod
    def range(self) -> int:
        """How far a cell may look. Unless the rule `is_wide`, it looks only one row up and down."""

    @property
    def is_wide(self) -> bool:
        """Whether its kernel counts in small integers, and is not a circuit."""
        return False

    @property
    def period(self) -> Period:
        """How it depends on time and place. `pattern.rule_period` allows for a background too."""
        return UNIFORM

    @property
    def is_uniform(self) -> bool:
        """Whether it is the same at every time and place."""
        return self.period == UNIFORM

    @property
    def turns(self) -> tuple["Rule", "Rule"]:
        """The rules for even and odd generations, neither of which depends on time."""
        return self, self

    @property
    def origin(self) -> int:
        """The x and y at which the period of one of the `turns` starts, as a block does."""
        return 0

    def offset_after(self, transform: Transform) -> tuple[int, int] | None:
        """Return the move that fits cells to the period again after a `transform`, if any does."""
        return 0, 0

    @property
    @abstractmethod
    def fingerprint(self) -> Hashable:
        """With `states`, it decides what the rule does. Its `repr` is the same in every run."""

    @property
    def chances(self) -> tuple[Chance, ...]:
        """Its inputs besides cells, in the order of their draws. A deterministic rule has none."""
        return ()

    @property
    def wiring(self) -> Hashable:
        """The `fingerprint` without the thresholds of any `chances`, which decides its circuit."""
        return self.fingerprint

    def lookup(self) -> NDArray[np.int32]:
        """Return the data that a kernel reads, if it looks up each cell."""
        return np.zeros(0, np.int32)

    def as_diagram(self) -> "Diagram":
        """Return it as a decision diagram over the 3×3 patch."""
        raise RuleError(
            f"{self} does not fit in a rule file, which sees only a 3x3 patch, "
            "and no generation or position"
        )

    @property
    def has_table(self) -> bool:
        """Whether `two_state_table` says all that it does."""
        return self.states == 2 and self.range == 1 and self.is_uniform and not self.chances

    def two_state_table(self) -> bytes:
        """Return, for each 3×3 patch of states 0 and 1, whether its centre is in state 1 next."""
        return self.as_diagram().two_state_table

    @property
    @abstractmethod
    def fills_empty_space(self) -> bool:
        """Whether a cell with nothing around it comes alive, as under B0."""

    @property
    def needs_finite_grid(self) -> bool:
        """Whether it fills empty space, and listing the cells unlike that cannot make up for it."""
        return self.fills_empty_space and self.states > 2

    @property
    def odd_states_are_alive(self) -> bool:
        """Whether its even states are only notes on dead cells, as under History."""
        return False

    @property
    def background_alternates(self) -> bool:
        """Whether empty space is alive at odd generations only, as under B0 without S8."""
        return False

    def inverted(self, cells: bool, result: bool) -> "Rule":
        """Return the rule with dead and alive exchanged in the `cells` it reads, or its `result`.

        Only a rule that fills empty space and does not need a finite grid is ever asked.
        """
        raise RuleError(f"{self} has no inverse for a live background")

    @property
    def symmetries(self) -> tuple[Transform, ...]:
        """The rotations and reflections under which the rule is known to be the same."""
        return (TRANSFORMS["identity"],)

    def by_count(self, neighbourhood: str) -> dict[tuple[int, int], int] | None:
        """Return whether a cell lives, by its state and the live cells in a `neighbourhood`.

        It is None unless only those matter.
        """
        return None

    @property
    def is_isotropic(self) -> bool:
        """Whether it is known to be the same under all 8 rotations and reflections."""
        return len(self.symmetries) == len(TRANSFORMS)

    @property
    def has_apgcodes(self) -> bool:
        """Whether its objects are live and dying cells in empty space, the same anywhere."""
        return self.has_table and not self.fills_empty_space

    @property
    def looks_only_along_the_row(self) -> bool:
        """Whether it is one-dimensional, as a spacetime diagram needs."""
        return not any(dy for _, dy in self.as_diagram().questions)

    def __str__(self) -> str:
        return self.spelling

    def __repr__(self) -> str:
        return f"<Rule {self.spelling}>"
