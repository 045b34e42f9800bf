"""A pattern: cells, and all that is needed to carry on from them."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from incubator.cells import Cells
from incubator.errors import ArgumentError, GridError, RuleError
from incubator.geometry import Box
from incubator.native import Ints
from incubator.rules import Rule
from incubator.rules.parser import LIFE, split_suffix
from incubator.topology import GridRequest, Topology


@dataclass(frozen=True, repr=False)
class Pattern:
    """An immutable value. Make one with `from_cells` or `from_array`, or read one.

    Each of `comments` is a line as RLE holds it, such as `#N Glider` or `#C Found in 1969.`
    """

    packed: Cells
    rule: Rule
    topology: Topology
    generation: int = 0
    comments: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (state := self.packed.highest_state) >= self.rule.states:
            raise missing_state(state, self.rule)
        require_on_grid(self.bounds, self.topology)

    @classmethod
    def from_cells(
        cls, rows: ArrayLike, rule: Rule | str = LIFE, topology: Topology | str | None = None
    ) -> "Pattern":
        """From rows of x, y, state, or of x, y. The cells stay where they are."""
        cells = Cells.from_rows(rows)
        reach = cells.bounds  # A grid given no size must reach every cell from the origin.
        size = max(-2 * reach.x, 2 * reach.right + 1), max(-2 * reach.y, 2 * reach.bottom + 1)
        return cls(cells, *_settings(rule, topology, Topology(), size))

    @classmethod
    def from_array(
        cls, array: ArrayLike, rule: Rule | str = LIFE, topology: Topology | str | None = None
    ) -> "Pattern":
        """From states indexed [y, x]. The array starts at (0, 0), or is centred on a grid."""
        cells = Cells.from_array(array)
        height, width = np.shape(array)
        rule, topology = _settings(rule, topology, Topology(), (width, height))
        return cls(cells.moved(*topology.centred(width, height)), rule, topology)

    @property
    def population(self) -> int:
        return self.packed.population

    @property
    def bounds(self) -> Box:
        """The least box around the live cells: x, y, width, height."""
        return self.packed.bounds

    def cells(self) -> Ints:
        """Rows of x, y, state for the live cells, in reading order."""
        return self.packed.to_rows()

    def to_array(self) -> NDArray[np.uint8]:
        """The states, indexed [y, x], of the whole grid if it is bounded, else of the box."""
        return self.packed.states(frame(self))

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        from incubator.render.look import Look
        from incubator.render.pictures import png

        return png(self, Look())

    def __repr__(self) -> str:
        return (
            f"<Pattern {self.rule}{self.topology}, generation {self.generation}, "
            f"population {self.population}, {self.bounds.width}x{self.bounds.height}>"
        )


def frame(pattern: Pattern) -> Box:
    """What a picture of the pattern shows: the grid along a bounded axis, else the cells' box."""
    grid, box = pattern.topology.box, pattern.bounds
    across, down = grid if grid.width else box, grid if grid.height else box
    return Box(across.x, down.y, across.width, down.height)


def under(pattern: Pattern, rule: Rule | str | None, topology: Topology | str | None) -> Pattern:
    """The same cells under another rule or on another grid, where their box is centred."""
    box = pattern.bounds
    size = box.width, box.height
    rule, topology = _settings(
        pattern.rule if rule is None else rule, topology, pattern.topology, size
    )
    cells = pattern.packed
    if topology.has_edges and topology != pattern.topology:
        x, y = topology.centred(*size)
        cells = moved_onto(topology, cells, x - box.x, y - box.y)
    return replace(pattern, packed=cells, rule=rule, topology=topology)


def moved_onto(grid: Topology, cells: Cells, dx: int, dy: int) -> Cells:
    """Checked before it is done, since moving a vast pattern costs more than refusing it."""
    require_on_grid(cells.bounds._replace(x=cells.bounds.x + dx, y=cells.bounds.y + dy), grid)
    return cells.moved(dx, dy)


def require_on_grid(box: Box, grid: Topology) -> None:
    if grid.has_edges and not grid.holds(box):
        raise GridError(
            f"a live cell is outside the {grid.size} grid: the pattern is {box.width}x{box.height} "
            f"from ({box.x}, {box.y}), and the grid starts at ({grid.box.x}, {grid.box.y})"
        )


def missing_state(state: int, rule: Rule) -> RuleError:
    return RuleError(f"a cell is in state {state}, but {rule} has states 0 to {rule.states - 1}")


def is_plain_life(pattern: Pattern) -> bool:
    """Whether a file that names no rule or grid would mean the right ones."""
    return pattern.rule == Rule.parse(LIFE) and not pattern.topology.has_edges


def flashes(pattern: Pattern) -> bool:
    """Whether the endless background is alive at odd generations, as under B0 without S8."""
    table = pattern.rule.table
    return bool(table and table[0] and not table[-1] and not pattern.topology.has_edges)


def rule_and_grid(rule: Rule | str | None) -> tuple[Rule | None, Topology | None]:
    """What a `rule=` argument says. Text may give a rule, a grid suffix or both."""
    if rule is None or isinstance(rule, Rule):
        return rule, None
    if not isinstance(rule, str):
        raise ArgumentError(f"rule= takes a Rule or text, not {type(rule).__name__}")
    text, suffix = split_suffix(rule)
    return Rule.parse(text), None if suffix is None else Topology.parse(suffix)


def _settings(
    rule: Rule | str, topology: Topology | str | None, current: Topology, size: tuple[int, int]
) -> tuple[Rule, Topology]:
    """The `rule=` and `topology=` arguments as values."""
    chosen, suffix = rule_and_grid(rule)
    chosen, current = chosen or Rule.parse(LIFE), suffix or current
    if topology is None or isinstance(topology, Topology):
        return chosen, topology or current
    if not isinstance(topology, str):
        raise ArgumentError(f"topology= takes a Topology or text, not {type(topology).__name__}")
    if re.search("[0-9:]", topology):
        return chosen, Topology.parse(topology)
    return chosen, GridRequest(topology).resolve(current, size)
