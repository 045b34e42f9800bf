"""A small pattern on the plane, for a few generations, in one call of one driver.

Such a run takes a few microseconds, which is far less than setting up `Tiles`. So the buffers are
kept from one run to the next, and one call loads the cells, steps them and packs them again.
"""

from typing import NamedTuple

import numpy as np

from incubator.cells import Blocks, SpanList
from incubator.cells.blocks import pack, sort_and_count_rows
from incubator.cells.cells import planes_for
from incubator.cells.spans import PLANES, SUMMARY_BOX, SUMMARY_FIELDS, summarise
from incubator.engines.column import Kernels
from incubator.engines.thread_pool import WORK_PER_STEP
from incubator.engines.tiles.stacks import Pass, Workspace, advance_tiles
from incubator.engines.tiles.table import AWAKE, CORE, MARGIN, TILES, Table, clear, list_tiles, load
from incubator.engines.tiles.waking import begin_pass, keep_results, wake_the_disturbed
from incubator.engines.tiles.window import WINDOW_ROWS
from incubator.native import Ints, driver
from incubator.pattern import Pattern

_CAPACITY = 256  # In tiles. The buffers then take about half a megabyte for each bit plane.
_GAVE_UP = -1


class _Buffers(NamedTuple):
    """The result is left in `spans` and `summary`. `places` is for listing the tiles as blocks."""

    table: Table
    kernels: Kernels
    workspace: Workspace
    budget: int  # The tiles that may be advanced by a pass, so that the call is soon over.
    places: Ints
    spans: Ints
    summary: Ints


class ShortRuns:
    """For patterns under one rule, on one thread at a time."""

    def __init__(self, like: Pattern) -> None:
        planes, kernels = planes_for(like.rule.states - 1), Kernels.of(like)
        self._spans = np.empty((_CAPACITY * CORE, PLANES + planes), np.int64)
        self._summary = np.empty(SUMMARY_FIELDS, np.int64)
        self._buffers = _Buffers(
            Table.allocated(_CAPACITY, planes),
            kernels,
            Workspace.of(planes),
            WORK_PER_STEP // (WINDOW_ROWS * MARGIN * kernels.cost),
            np.empty((_CAPACITY, 3), np.int64),
            self._spans,
            self._summary,
        )

    def run(self, cells: SpanList, parity: int, generations: int) -> SpanList | None:
        """The cells later, or None if the run turns out to be too large for this."""
        count = _run(self._buffers, cells.spans, parity, generations)
        return None if count == _GAVE_UP else SpanList(self._spans[:count].copy(), self._summary)


@driver
def _run(buffers: _Buffers, spans: Ints, parity: int, generations: int) -> int:
    table, workspace = buffers.table, buffers.workspace
    # The pattern starts in the middle of a tile, so that it stays in one for as long as it can.
    summarise(spans, buffers.summary)
    box = buffers.summary[SUMMARY_BOX:]
    left, top = box[0] + (box[2] - CORE) // 2, box[1] + (box[3] - CORE) // 2
    clear(table)
    if load(table, spans, left, top) < len(spans):
        return _GAVE_UP

    budget = buffers.budget
    for made in range(0, generations, MARGIN):
        pass_ = Pass(buffers.kernels, parity + made, min(generations - made, MARGIN))
        begin_pass(table, pass_.kernels, pass_.parity, pass_.length)
        budget -= table.counts[AWAKE]
        if budget < 0 or not wake_the_disturbed(table, None, pass_.length, workspace.runs):
            return _GAVE_UP
        advance_tiles(table, None, pass_, workspace, 0, table.counts[AWAKE], None)
        keep_results(table)

    blocks = Blocks(table.words, buffers.places[: table.counts[TILES] - 1], 0, 1)
    list_tiles(table, left, top, blocks.places)
    packed = buffers.spans[: sort_and_count_rows(blocks)]
    for index in range(len(packed)):
        for column in range(PLANES, packed.shape[1]):
            packed[index, column] = 0
    count = pack(blocks, packed)
    return count if summarise(packed[:count], buffers.summary) else _GAVE_UP
