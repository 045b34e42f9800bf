"""The Python side of the dense engine: it lays the grid out, and sizes each step."""

from math import gcd
from typing import ClassVar

import numpy as np

from incubator.cells import Cells
from incubator.engines.column import COLUMN_ROWS, Kernels, Scratch
from incubator.engines.crew import WORK_PER_STEP, Crew, crew_size, work_together
from incubator.engines.dense.halo import plan_halo
from incubator.engines.dense.layout import (
    Layout,
    share_differing,
    weave_in,
    weave_out,
    woven_blocks,
)
from incubator.engines.dense.passes import Grid, make_passes
from incubator.engines.edges import UNREACHED, Edges, pass_length
from incubator.geometry import Box
from incubator.limits import require_memory
from incubator.pattern import Pattern

_WORK_PER_STEP = 2 * WORK_PER_STEP  # It gets through work twice as fast as tiles do.
_LEAST_WORK_PER_PASS = 2**12  # What a pass costs on even the smallest grid.
_SPHERE_DEPTH = 4  # Its halo is copied cell by cell, from a list that should stay in cache.
_WINDOW_WORDS = 2**14  # A few windows fit in a second-level cache.
_LEAST_WINDOW_ROWS = 128  # Fewer would spend too much on their margins.


class Dense:
    name: ClassVar[str] = "dense"
    underway = 0

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        if not pattern.topology.is_finite:
            return "the dense engine needs a grid with a width and a height; give one, or use tiles"
        return None

    def __init__(self, pattern: Pattern, threads: int, reaches_edges: bool = True) -> None:
        self._box = box = pattern.topology.box
        self._layout = layout = Layout.of(box.width, pattern.rule)
        is_sphere = pattern.topology.kind == "sphere"
        depth = min(layout.depth, _SPHERE_DEPTH) if is_sphere else layout.depth
        # On a sliver of a grid, a deep halo would be many times the size of the grid itself.
        self._pass_length = min(pass_length(pattern, depth), box.width, box.height)
        self._threads, self._scratch = threads, Scratch(layout.weave * layout.planes)
        self._edges, self._kernels = Edges.of(pattern.topology), Kernels.of(pattern, layout.weave)
        if not reaches_edges:
            self._edges = self._edges._replace(kind=UNREACHED)

        shape = 2, layout.strips + 2, self._scratch.planes, box.height + 2 * layout.depth
        require_memory(16 * shape[1] * shape[2] * shape[3], f"the {pattern.topology.size} grid")
        self._words, self._side = np.zeros(shape, np.int64), 0
        weave_in(pattern.packed, box, layout, self._words[0])

    def step(self, generations: int) -> int:
        layout, length = self._layout, min(generations, self._pass_length)
        halo = plan_halo(self._edges, layout, length, self._words.shape[1:])

        work = layout.strips * self._words.shape[3] * length * self._kernels.cost
        work = max(work, _LEAST_WORK_PER_PASS)
        size = crew_size(self._threads, work, generations // length)
        passes = min(generations // length, 1 + _WORK_PER_STEP * size // work)
        flat = self._words.reshape(2, -1)
        grid = Grid(self._words, flat, layout, self._bands(size), halo, self._edges, self._kernels)

        def attend(crew: Crew, member: int) -> None:
            make_passes(grid, crew, self._scratch[member], self._side, passes, length)

        work_together(size, attend, shares=grid.bands * layout.strips)
        self._side = (self._side + passes) % 2
        return passes * length

    def _bands(self, crew: int) -> int:
        """As few as fit in the cache, but enough to give each thread the same number of windows."""
        rows = min(max(_WINDOW_WORDS // self._scratch.planes, _LEAST_WINDOW_ROWS), COLUMN_ROWS)
        least = -(-self._box.height // (rows - 2 * self._layout.depth))
        multiple = crew // gcd(crew, self._layout.strips)
        most = max(least, self._box.height // _LEAST_WINDOW_ROWS)
        return min(least + -least % multiple, most)

    def share_changed(self) -> float:
        """About how much of the grid is near a cell that the latest pass changed."""
        return share_differing(self._layout, self._words)

    def measure(self) -> tuple[int, Box]:
        return woven_blocks(self._box, self._layout, self._words[self._side]).measure()

    def cells(self) -> Cells:
        return weave_out(self._box, self._layout, self._words[self._side])
