"""Many small patterns, each run alone until it looks calm, with no return to Python between them.

They come and go as one set of cells, with pattern k around the row k * `SPACING`. A pattern looks
calm when its population has fallen into a rhythm. That is a hint, and proves nothing.
"""

from typing import NamedTuple

import numpy as np

from incubator.cells import Blocks, SpanList
from incubator.cells.blocks import BLOCK
from incubator.cells.spans import X, Y
from incubator.engines.column import Kernels
from incubator.engines.tiles.stacks import Pass, Workspace, advance_tiles
from incubator.engines.tiles.table import AWAKE, CORE, MARGIN, TILES, Table, clear, load
from incubator.engines.tiles.waking import disturb_all, keep_results, wake_the_disturbed
from incubator.native import Ints, driver
from incubator.native.primitives import count_ones
from incubator.pattern import Pattern

SPACING = 2**20
MOST_GENERATIONS, MOST_CELLS = 60_000, 10_000
LOOK = 2 * MARGIN  # The generations from one count of the population to the next.

# A pattern's record: the age that it must reach, its age, and the looks in its rhythm.
DUE, AGE, RHYTHM = range(3)
CUT_OFF = 0  # The rhythm of a pattern that passed a limit, and whose cells are dropped.
_MOST_TILES = 2**15
_TILES_PER_PATTERN = 16


class _Output(NamedTuple):
    """The tiles of calm patterns, as in `Blocks`. `size[0]` says how many there are."""

    words: Ints
    places: Ints
    size: Ints


def owners(y: Ints) -> Ints:
    """The pattern that each of these rows is in."""
    return (y + SPACING // 2) // SPACING


def run_until_calm(pattern: Pattern, records: Ints) -> SpanList:
    """Advance each pattern, which must have two states and no B0, and update its record."""
    table, pass_ = Table.empty(_MOST_TILES, 1), Pass(Kernels.of(pattern), 0, MARGIN)
    workspace, spans = Workspace.of(1), pattern.packed.listed().spans
    limits = np.searchsorted(spans[:, Y], np.arange(len(records) + 1) * SPACING - SPACING // 2)
    populations = np.zeros((2, max(_MOST_TILES, MOST_GENERATIONS // LOOK + 1)), np.int64)
    room = MOST_CELLS + _TILES_PER_PATTERN * len(records)
    done, bands = 0, []
    while done < len(records):
        words, places = np.empty((room, 1, CORE), np.int64), np.empty((room, 3), np.int64)
        output = _Output(words, places, np.zeros(1, np.int64))
        done = _run_all(table, pass_, workspace, spans, limits, records, done, populations, output)
        bands.append(SpanList(Blocks(words, places[: output.size[0]]).spans()))
    return SpanList.stacked(bands)


@driver
def _run_all(
    table: Table,
    pass_: Pass,
    workspace: Workspace,
    spans: Ints,
    limits: Ints,
    records: Ints,
    first: int,
    populations: Ints,
    output: _Output,
) -> int:
    """Go on from pattern `first` while the output has room, and say which is next."""
    for index in range(first, len(records)):
        if output.size[0] + MOST_CELLS > len(output.words):
            return index
        record, top = records[index], index * SPACING
        load(table, spans[limits[index] : limits[index + 1]], 0, top)
        record[RHYTHM] = _run_one(table, pass_, workspace, record, populations[0], populations[1])
        for tile in range(1, table.counts[TILES]):
            if populations[0, tile] and record[RHYTHM] != CUT_OFF:
                _copy_out(table, tile, top, output)
            populations[0, tile] = 0
        clear(table)
    return len(records)


def _run_one(
    table: Table, pass_: Pass, workspace: Workspace, record: Ints, in_tiles: Ints, history: Ints
) -> int:
    disturb_all(table)
    population = looks = 0
    for tile in range(1, table.counts[TILES]):
        population += _recount(table, tile, in_tiles)
    while record[AGE] < MOST_GENERATIONS and population <= MOST_CELLS:
        for _ in range(LOOK // MARGIN):
            if not wake_the_disturbed(table, None, MARGIN, workspace.runs):
                return CUT_OFF
            advance_tiles(table, None, pass_, workspace, 0, table.counts[AWAKE], None)
            keep_results(table)
        # A tile that the first pass changed is awake in the second.
        for tile in table.awake[0, : table.counts[AWAKE]]:
            population += _recount(table, tile, in_tiles)
        record[AGE] += LOOK
        history[looks] = population
        looks += 1
        if record[AGE] >= record[DUE] and population <= MOST_CELLS:
            rhythm = _rhythm(history, looks)
            if rhythm:
                return rhythm
    return CUT_OFF


def _recount(table: Table, tile: int, in_tiles: Ints) -> int:
    """How many cells a tile has gained since it was last counted."""
    count, was = 0, int(in_tiles[tile])
    for row in range(CORE):
        count += count_ones(table.words[table.slots[tile], 0, row])
    in_tiles[tile] = count
    return count - was


def _rhythm(history: Ints, looks: int) -> int:
    """The least lag at which the latest populations have repeated twice and more, or else 0."""
    for lag in range(1, looks // 3):
        matched = 0
        while history[looks - 1 - matched] == history[looks - 1 - matched - lag]:
            matched += 1
            if matched == 2 * lag + 2:
                return lag
    return 0


def _copy_out(table: Table, tile: int, top: int, output: _Output) -> None:
    place = output.size[0]
    output.places[place, X] = table.places[tile, 0] * CORE - MARGIN
    output.places[place, Y] = table.places[tile, 1] * CORE + top
    output.places[place, BLOCK] = place
    for row in range(CORE):
        output.words[place, 0, row] = table.words[table.slots[tile], 0, row]
    output.size[0] += 1
