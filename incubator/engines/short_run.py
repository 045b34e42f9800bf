"""Small patterns on the plane, for a few generations, in one call of one driver.

Such a run takes a few microseconds, which is far less than setting up `Tiles`. So the buffers are
kept from one run to the next, and one call loads the cells, steps them and packs them again.

That driver takes seconds to compile. Until it is in the cache, `run_uncompiled` does small
two-state runs in NumPy alone.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells import NO_CELLS, Blocks, SpanList
from incubator.cells.blocks import pack, sort_and_count_rows
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import LEFT_OUT, PLANES, SPAN, SUMMARY_BOX, Batch, X, Y, summarise
from incubator.engines.column import Kernels
from incubator.engines.thread_pool import WORK_PER_STEP
from incubator.engines.tile_table import (
    AWAKE,
    CORE,
    MARGIN,
    TILES,
    TileTable,
    clear,
    list_tiles,
    load,
)
from incubator.engines.tiles import (
    WINDOW_ROWS,
    Pass,
    TileWorkspace,
    begin_pass,
    pass_alone,
)
from incubator.native import Ints, Ints2D, driver, was_compiled
from incubator.pattern import Pattern
from incubator.rules import Rule

# Short runs on tiles.

_CAPACITY = 256  # In tiles. The buffers then take about half a megabyte for each bit plane.
_GROWTH = 8  # A batch's results have room for this many times the spans that it starts with.


class _KeptBuffers(NamedTuple):
    table: TileTable
    kernels: Kernels
    workspace: TileWorkspace
    places: Ints2D  # For listing the tiles as blocks.
    budget: int  # How many tiles one call may advance by a pass, so that it is soon over.
    spent: Ints  # One number: how much of the budget this call has used.


class ShortRuns:
    """Runs patterns under one rule, for one thread at a time. It leaves out any too large."""

    def __init__(self, like: Pattern) -> None:
        self._planes, kernels = planes_for(like.rule.states - 1), Kernels.of(like)
        self.buffers = _KeptBuffers(
            TileTable.allocated(_CAPACITY, self._planes),
            kernels,
            TileWorkspace.of(self._planes),
            np.empty((_CAPACITY, 3), np.int64),
            WORK_PER_STEP // (WINDOW_ROWS * MARGIN * kernels.cost),
            np.zeros(1, np.int64),
        )
        self._starts = np.zeros(2, np.int64)
        self._result = Batch.empty(1, _CAPACITY * CORE, self._planes)
        self._summary = self._result.summaries[0]

    def run(self, cells: SpanList, parity: int, generations: int) -> SpanList | None:
        self._starts[1], self._summary[0] = cells.most_spans, 0
        count = _run_each(
            self.buffers, cells.spans, self._starts, parity, generations, self._result
        )
        summary = self._summary.tolist()
        if summary[0] == LEFT_OUT:
            return None
        return SpanList(self._result.spans[:count].copy(), summary)

    def run_batch(self, cells: Batch, generations: int) -> Batch:
        """Run each set of a batch, from an even generation."""
        room = _CAPACITY * CORE + _GROWTH * int(cells.starts[-1])
        results = Batch.empty(len(cells.summaries), room, self._planes)
        results.summaries[:] = cells.summaries
        _run_each(self.buffers, cells.spans, cells.starts, 0, generations, results)
        return results


@cache
def is_compiled() -> bool:
    """Whether the first short run of this process would start at once."""
    return was_compiled(_run_each)


@driver
def _run_each(
    buffers: _KeptBuffers,
    spans: Ints2D,
    starts: Ints,
    parity: int,
    generations: int,
    results: Batch,
) -> int:
    """Run each set that `results` does not already leave out, and count the spans of them all."""
    count = buffers.spent[0] = 0
    for index in range(len(results.summaries)):
        start, summary = spans[starts[index] : starts[index + 1]], results.summaries[index]
        added = LEFT_OUT
        if summary[0] != LEFT_OUT:
            added = _run_spans(buffers, start, parity, generations, results.spans[count:], summary)
        if added == LEFT_OUT:
            summary[0], added = LEFT_OUT, 0
        count += added
        results.starts[index + 1] = count
    return count


def _run_spans(
    buffers: _KeptBuffers, spans: Ints, parity: int, generations: int, room: Ints, summary: Ints
) -> int:
    """Put the result's spans in `room`, fill in its summary, and count them."""
    table, workspace = buffers.table, buffers.workspace
    # The pattern starts in the middle of a tile, so that it stays in one for as long as it can.
    # A move by even distances keeps any rule.
    summarise(spans, summary)
    box = summary[SUMMARY_BOX:]
    left, top = box[0] + (box[2] - CORE) // 2 & -2, box[1] + (box[3] - CORE) // 2 & -2
    clear(table)
    if load(table, spans, left, top) < len(spans):
        return LEFT_OUT

    longest = MARGIN // buffers.kernels.range
    for made in range(0, generations, longest):
        pass_ = Pass(buffers.kernels, parity + made, min(generations - made, longest))
        begin_pass(table, pass_.kernels, pass_.parity, pass_.length)
        buffers.spent[0] += table.counts[AWAKE]
        if buffers.spent[0] > buffers.budget:
            return LEFT_OUT
        if not pass_alone(table, pass_, workspace):
            return LEFT_OUT

    blocks = Blocks(table.words, buffers.places[: table.counts[TILES] - 1], 0, 1)
    list_tiles(table, left, top, blocks.places)
    most = sort_and_count_rows(blocks)
    if most > len(room):
        return LEFT_OUT
    for index in range(most):
        for column in range(PLANES, room.shape[1]):
            room[index, column] = 0
    count = pack(blocks, room)
    return count if summarise(room[:count], summary) else LEFT_OUT


# Small runs in NumPy alone, so that a first try does not wait for `tiles` to compile.
#
# Each generation looks every cell of the box up in the rule's table. That is slow, so a process
# does only so much of it. Past that, compiling is the better bargain.

_STRIDE = 16  # The generations between two fittings of the box.
_CELLS_PER_CALL = 4000  # A generation's calls of NumPy cost as much as so many cells.
_cells_left = 10**8  # For this process: about a quarter of a second.


def run_uncompiled(cells: SpanList, rule: Rule, generations: int) -> SpanList | None:
    """The cells on the plane so much later, or None if the rule or the size does not suit."""
    if not rule.has_table or rule.fills_empty_space:
        return None
    table = np.frombuffer(rule.two_state_table(), np.uint8)
    span, bit = np.nonzero(cells.spans[:, PLANES, None] >> np.arange(SPAN) & 1)
    x, y = cells.spans[span, X] + bit, cells.spans[span, Y]
    while generations and len(x):
        steps = min(generations, _STRIDE)
        # The cells can spread by one a generation, while the grid loses its outer cells.
        left, top = int(x.min()) - 2 * steps, int(y.min()) - 2 * steps
        width, height = int(x.max()) + 2 * steps + 1 - left, int(y.max()) + 2 * steps + 1 - top
        if not _spend(steps * (width * height + _CELLS_PER_CALL)):
            return None
        grid = np.zeros((height, width), np.uint8)
        grid[y - top, x - left] = 1
        for _ in range(steps):
            grid = _next_generation(grid, table)
        y, x = np.nonzero(grid)
        x, y, generations = x + left + steps, y + top + steps, generations - steps
    return _as_spans(x.tolist(), y.tolist())


def _spend(cells: int) -> bool:
    global _cells_left
    _cells_left -= cells
    return _cells_left >= 0


def _next_generation(grid: NDArray[np.uint8], table: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The outer cells are dropped. A patch's number is its cells in reading order."""
    rows = (4 * grid[:, :-2] + 2 * grid[:, 1:-1] + grid[:, 2:]).astype(np.uint16)
    return table.take(64 * rows[:-2] + 8 * rows[1:-1] + rows[2:])


def _as_spans(xs: list[int], ys: list[int]) -> SpanList:
    spans: list[list[int]] = []
    for x, y in zip(xs, ys, strict=True):
        if not spans or spans[-1][Y] != y or x >= spans[-1][X] + SPAN:
            spans.append([x, y, 0])
        spans[-1][PLANES] |= 1 << x - spans[-1][X]
    return SpanList(np.array(spans, np.int64)) if spans else NO_CELLS
