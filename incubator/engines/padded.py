"""The dense engine on the plane, for a pattern that is active all over its box.

The pattern runs on a grid with empty padding all round, and never for longer than its cells would
need to cross what is left of that. It gets a larger grid when the padding runs out.
"""

from typing import ClassVar, NamedTuple

from incubator.cells import Cells
from incubator.cells.spans import SPAN
from incubator.engines.dense import Dense, StripLayout
from incubator.engines.engine import Engine
from incubator.engines.tile_table import MARGIN
from incubator.geometry import Box
from incubator.memory import require_memory
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.topology import Topology

_LEAST_PADDING = 32  # With less left, steps would be too short to be efficient.
_SIDES_PER_PADDING = 12  # More padding wastes time on empty cells, and less on new grids.


def padded(box: Box) -> Box:
    """A grid around a `box`. Its corner is even, since a rule's places count from there."""
    box = box.padded(2 * _LEAST_PADDING + min(box.width, box.height) // _SIDES_PER_PADDING)
    return Box.spanning(box.x & -2, box.y & -2, box.right, box.bottom)


class _Placement(NamedTuple):
    """A dense grid, its box, and how far its cells are from where they belong on the plane."""

    dense: Dense
    grid: Box
    dx: int
    dy: int


class PaddedDense(Engine):
    name: ClassVar[str] = "dense"

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        return "the padding would come to life" if pattern.rule.fills_empty_space else None

    @staticmethod
    def suits(rule: Rule, box: Box) -> bool:
        """Under a costly rule, a pass is too short to show what is awake, and gains little."""
        depth = StripLayout.of(padded(box).width, rule).depth
        return not rule.fills_empty_space and depth >= MARGIN * rule.range

    @staticmethod
    def is_compiled() -> bool:
        return Dense.is_compiled()

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._rule, self._threads, self.generation = pattern.rule, threads, pattern.generation
        self._place(pattern.packed)

    def _place(self, cells: Cells) -> None:
        box = padded(cells.bounds)
        planes = StripLayout.of(box.width, self._rule).planes
        # A byte a cell covers every copy that is made on the way in and out.
        require_memory(box.width * box.height * planes, "the pattern")
        grid = Topology("bordered", box.width, box.height)
        dx, dy = box.x - grid.box.x, box.y - grid.box.y
        pattern = Pattern(cells.moved(-dx, -dy), self._rule, grid, self.generation)
        dense = Dense(pattern, self._threads, reaches_edges=False)
        safe_until = self.generation + (box.right - cells.bounds.right - 1) // self._rule.range
        self._placement, self._safe_until = _Placement(dense, grid.box, dx, dy), safe_until

    def step(self, generations: int) -> None:
        if self._safe_until - self.generation < 4 * _LEAST_PADDING:
            self._renew_padding()
        dense = self._placement.dense
        try:
            dense.step(min(generations, self._safe_until - self.generation))
        finally:
            self.generation = dense.generation

    def share_changed(self, generations: int) -> float:
        return self._placement.dense.share_changed(generations)

    def _renew_padding(self) -> None:
        """Cells seldom spread at the speed of light, so most of the padding may still be there."""
        box, grid = self._placement.dense.measure()[1], self._placement.grid
        gaps = box.x - grid.x, box.y - grid.y, grid.right - box.right, grid.bottom - box.bottom
        self._safe_until = self.generation + (min(gaps) - 1) // self._rule.range
        if min(gaps) <= _LEAST_PADDING:
            self._place(self.cells())

    @property
    def most_spans(self) -> int:
        return self._placement.grid.width * self._placement.grid.height // SPAN

    def measure(self) -> tuple[int, Box]:
        dense, _, dx, dy = self._placement
        population, box = dense.measure()
        return population, box.moved(dx, dy) if population else box

    def cells(self) -> Cells:
        dense, _, dx, dy = self._placement
        return dense.cells().moved(dx, dy)
