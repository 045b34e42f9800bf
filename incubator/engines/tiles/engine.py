"""The Python side of the tiles engine: it sizes each step, and makes room when the table fills."""

from typing import ClassVar

import numpy as np

from incubator.cells import Blocks, Cells
from incubator.cells.cells import planes_for
from incubator.engines.column import Kernels, Scratch
from incubator.engines.crew import WORK_PER_STEP, Crew, crew_size, work_together
from incubator.engines.edges import Edges, pass_length
from incubator.engines.tiles.passes import FULL, make_passes
from incubator.engines.tiles.stacks import Desk, Pass
from incubator.engines.tiles.table import AWAKE, CORE, MARGIN, PASSES, TILES, WORK, Table, load
from incubator.engines.tiles.waking import disturb_all
from incubator.engines.tiles.window import WINDOW_ROWS
from incubator.geometry import Box
from incubator.pattern import Pattern
from incubator.rules.rule import fills_empty_space

_FIRST_CAPACITY = 64  # A batch of small patterns pays for this with each one.
_LEAST_CAPACITY = 1024  # After that, a traveller should seldom fill the table.


class Tiles:
    name: ClassVar[str] = "tiles"
    underway = 0

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        rule, grid = pattern.rule, pattern.topology
        if not fills_empty_space(rule) or (rule.states == 2 and not grid.has_edges):
            return None
        remedy = "use the dense engine" if grid.is_finite else "give it a width and a height"
        return f"{rule} brings empty space to life, so every cell of a grid is needed; {remedy}"

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._origin = pattern.topology.box
        self._threads = threads
        self._edges = Edges.of(pattern.topology) if pattern.topology.has_edges else None
        self._kernels = Kernels.of(pattern)
        self._pass_length = pass_length(pattern, MARGIN)
        self._scratch = Scratch(planes_for(pattern.rule.states - 1))
        self._parity = pattern.generation % 2
        self._latest_pass: tuple[int, int] | None = None
        self._full = False

        spans = pattern.packed.spans
        self._table = Table.empty(
            min(_FIRST_CAPACITY + len(spans) // 8, _LEAST_CAPACITY), self._scratch.planes
        )
        while len(spans := spans[load(self._table, spans, self._origin.x, self._origin.y) :]):
            self._table = self._table.rebuilt(2 * len(self._table.slots))

    def step(self, generations: int) -> int:
        length = min(generations, self._pass_length)
        this_pass = length, self._kernels.odd if self._parity else self._kernels.even
        if this_pass != self._latest_pass:
            self._latest_pass = this_pass
            disturb_all(self._table)

        passes, capacity = 0, _LEAST_CAPACITY
        while not passes:
            if self._full:  # Dropping dead tiles may be enough. If it is not, the table doubles.
                self._table = self._table.rebuilt(capacity)
                capacity = 2 * len(self._table.slots)
            passes = self._make_passes(length, generations // length)
        self._parity = (self._parity + passes * length) % 2
        return passes * length

    def _make_passes(self, length: int, passes: int) -> int:
        table = self._table
        work_per_tile = WINDOW_ROWS * length * self._kernels.cost
        size = crew_size(self._threads, int(table.counts[AWAKE]) * work_per_tile, passes)
        budget = WORK_PER_STEP * size // work_per_tile
        pass_ = Pass(self._kernels, self._parity, length)
        table.counts[WORK] = 0
        outcomes = []

        def work(crew: Crew, member: int) -> None:
            desk = Desk.of(self._scratch, member)
            outcomes.append(make_passes(table, self._edges, pass_, passes, budget, crew, desk))

        work_together(size, work)
        self._full = FULL in outcomes
        return int(table.counts[PASSES])

    @property
    def most_spans(self) -> int:
        return CORE * int(self._table.counts[TILES])

    @property
    def cells_awake(self) -> int:
        return CORE**2 * int(self._table.counts[AWAKE])

    def measure(self) -> tuple[int, Box]:
        return self._blocks().measure()

    def cells(self) -> Cells:
        return Cells(self._blocks().spans())

    def _blocks(self) -> Blocks:
        table = self._table
        tiles = slice(1, table.counts[TILES])
        x = self._origin.x + table.places[tiles, 0] * CORE - MARGIN
        y = self._origin.y + table.places[tiles, 1] * CORE
        return Blocks(table.words, table.slots[tiles].astype(np.int64), x, y, 0)
