"""The dense engine: every cell of a bounded grid, every generation.

The grid is `words[side, strip, plane, row]`: upright strips, each `CORE` cells wide, with a spare
strip on either hand and `MARGIN` spare rows above and below for the halo. So the cell (x, y) is bit
MARGIN + x % CORE of strip 1 + x // CORE, row MARGIN + y. A pass reads one side and writes the
other, a window at a time.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from incubator.cells import Blocks
from incubator.cells.spans import PLANES, X, Y, live_bits
from incubator.engines.column import (
    COLUMN_ROWS,
    CORE,
    CORE_BITS,
    FIRST_ROW,
    MARGIN,
    Kernels,
    Scratch,
    joined,
    piece_of_span,
    step_rows,
)
from incubator.engines.crew import (
    DISMISSED,
    SERIAL,
    WORK_PER_STEP,
    Crew,
    crew_size,
    dismiss,
    finish_turn,
    share_of,
    take_turn,
    work_together,
)
from incubator.engines.edges import (
    RUN_FIELDS,
    WALLED,
    Edges,
    clip,
    crosses_edge,
    halo_runs,
    pass_length,
)
from incubator.engines.engine import BlockEngine
from incubator.limits import require_memory
from incubator.native import Ints, driver
from incubator.native.primitives import highest_bit
from incubator.pattern import Pattern

_LEAST_WORK_PER_PASS = 2**12  # What a pass costs on even the smallest grid.


class _Grid(NamedTuple):
    """`halo` has a row per run: the word it goes to, the word it is from, a shift and a mask."""

    words: Ints
    halo: Ints
    edges: Edges
    kernels: Kernels


class Dense(BlockEngine):
    name: ClassVar[str] = "dense"

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        if not pattern.topology.is_finite:
            return "the dense engine needs a grid with a width and a height; give one, or use tiles"
        return None

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._box = box = pattern.topology.box
        self._threads = threads
        self._scratch = Scratch(pattern.rule)
        self._side = 0
        edges = Edges.of(pattern.topology)
        # On a sliver of a grid, a deep halo would be many times the size of the grid itself.
        self._pass_length = min(pass_length(pattern), box.width, box.height)

        shape = 2, -(-box.width // CORE) + 2, self._scratch.planes, box.height + 2 * MARGIN
        size = 8 * shape[0] * shape[1] * shape[2] * shape[3]
        require_memory(size, f"the {pattern.topology.size} grid")
        words = np.zeros(shape, np.int64)
        _load(pattern.packed.spans, words[0], box.x, box.y)
        self._words, self._edges, self._kernels = words, edges, Kernels.of(pattern)
        self._halos: dict[int, Ints] = {}  # By depth, which is the length of the pass.

    def step(self, generations: int) -> int:
        length = min(generations, self._pass_length)
        if length not in self._halos:
            self._halos[length] = _halo(self._edges, length, self._words)
        grid = _Grid(self._words, self._halos[length], self._edges, self._kernels)

        _, strips, _, rows = self._words.shape
        work = max((strips - 2) * rows * length * self._kernels.cost, _LEAST_WORK_PER_PASS)
        size = crew_size(self._threads, work, generations // length)
        passes = min(generations // length, 1 + WORK_PER_STEP * size // work)

        def attend(crew: Crew, member: int) -> None:
            _make_passes(grid, crew, self._scratch[member], self._side, passes, length)

        work_together(size, attend)
        self._side = (self._side + passes) % 2
        return passes * length

    def blocks(self) -> Blocks:
        words = self._words[self._side]
        strips = np.arange(1, len(words) - 1)
        x = self._box.x + (strips - 1) * CORE - MARGIN
        return Blocks(words, strips, x, np.full(len(x), self._box.y - MARGIN), MARGIN)


def _halo(edges: Edges, depth: int, words: Ints) -> Ints:
    if edges.kind == WALLED:
        return np.zeros((0, 4), np.int64)
    count = _list_halo(edges, depth, np.zeros((0, RUN_FIELDS), np.int64))
    require_memory(words.nbytes + count * 128, "the grid with its halo")
    runs = np.zeros((count, RUN_FIELDS), np.int64)
    _list_halo(edges, depth, runs)
    x, y, from_x, from_y, length = runs.T
    strip_words = words[0, 0].size
    return np.stack(
        [
            (1 + x // CORE) * strip_words + MARGIN + y,
            (1 + from_x // CORE) * strip_words + MARGIN + from_y,
            x % CORE - from_x % CORE,
            (1 << length) - 1 << MARGIN + x % CORE,
        ],
        axis=1,
    )


@driver
def _list_halo(edges: Edges, depth: int, runs: Ints) -> int:
    return halo_runs(edges, -depth, -depth, edges.width + depth, edges.height + depth, runs)


@driver
def _load(spans: Ints, words: Ints, left: int, top: int) -> int:
    for index in range(len(spans)):
        x, row = spans[index, X] - left, MARGIN + spans[index, Y] - top
        for strip in range(x // CORE, (x + highest_bit(live_bits(spans, index))) // CORE + 1):
            for plane in range(spans.shape[1] - PLANES):
                words[1 + strip, plane, row] |= piece_of_span(
                    spans, index, plane, left + strip * CORE
                )
    return 0


@driver
def _make_passes(
    grid: _Grid, crew: Crew, columns: Ints, side: int, passes: int, length: int
) -> int:
    strips, height = grid.words.shape[1] - 2, grid.edges.height
    bands = -(-height // (COLUMN_ROWS - 2 * MARGIN))
    while True:
        made, share = take_turn(crew)
        if share == DISMISSED:
            return 0
        if made == passes:
            dismiss(crew)
            return 0
        source = (side + made) & 1
        if share == SERIAL:
            _fill_halo(grid.words[source], grid.halo)
        else:
            first, end = share_of(crew, share, bands * strips)
            for window in range(first, end):
                band, strip = divmod(window, strips)
                top, bottom = height * band // bands, height * (band + 1) // bands
                _advance_window(grid, columns, source, strip + 1, top, bottom, length)
        finish_turn(crew)


def _fill_halo(words: Ints, halo: Ints) -> None:
    flat = words.flat
    for plane in range(words.shape[1]):
        offset = plane * words.shape[2]
        for run in range(len(halo)):
            to, shift, mask = offset + halo[run, 0], halo[run, 2], halo[run, 3]
            copied = flat[offset + halo[run, 1]] << max(shift, 0) >> max(-shift, 0)
            flat[to] ^= (flat[to] ^ copied) & mask


def _advance_window(
    grid: _Grid, columns: Ints, source: int, strip: int, top: int, bottom: int, length: int
) -> None:
    """Advance the rows of a strip from `top` up to `bottom` by `length` generations."""
    words, edges = grid.words, grid.edges
    rows = bottom - top + 2 * MARGIN
    for plane in range(len(columns)):
        window = columns[plane, 0, FIRST_ROW:]
        west, east = words[source, strip - 1, plane, top:], words[source, strip + 1, plane, top:]
        middle = words[source, strip, plane, top:]
        for row in range(rows):
            window[row] = joined(west[row], middle[row], east[row])

    left = (strip - 1) * CORE - MARGIN
    at_edge = crosses_edge(edges, left, top - MARGIN, rows)
    for age in range(1, length + 1):
        step_rows(grid.kernels, 0, columns, 1 - age & 1, 0, rows)
        if at_edge and (edges.kind == WALLED or age == length):
            clip(edges, columns, age & 1, FIRST_ROW, left, top - MARGIN, rows)

    for plane in range(len(columns)):
        window = columns[plane, length & 1, FIRST_ROW + MARGIN :]
        middle = words[1 - source, strip, plane, top + MARGIN :]
        for row in range(bottom - top):
            middle[row] = window[row] & CORE_BITS
