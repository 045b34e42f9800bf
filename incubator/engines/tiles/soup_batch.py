"""Many small patterns, each run alone until its population is periodic, in one driver call.

The input and the output are each one set of cells, with pattern k around the row k * `SPACING`. A
periodic population suggests that a pattern has settled, but does not prove it.
"""

from typing import NamedTuple

import numpy as np

from incubator.cells import Blocks, SpanList
from incubator.cells.blocks import BLOCK
from incubator.cells.spans import X, Y
from incubator.engines.column import Kernels
from incubator.engines.tiles.stacks import Pass, Workspace, advance_tiles
from incubator.engines.tiles.table import AWAKE, CORE, MARGIN, TILES, Table, clear, load
from incubator.engines.tiles.waking import keep_results, mark_all_changed, wake_near_changes
from incubator.native import Ints, driver
from incubator.native.primitives import count_ones
from incubator.pattern import Pattern

SPACING = 2**20
MOST_GENERATIONS, MOST_CELLS = 60_000, 10_000
SAMPLE_INTERVAL = 2 * MARGIN  # The generations from one count of the population to the next.

# A pattern's record: the age that it must reach, its age, and its population's period in samples.
LEAST_AGE, AGE, PERIOD = range(3)
CUT_OFF = 0  # The period of a pattern that passed a limit, and whose cells are dropped.
_MOST_TILES = 2**15
_TILES_PER_PATTERN = 16


class _Output(NamedTuple):
    """The tiles of finished patterns, as in `Blocks`. `size[0]` says how many there are."""

    words: Ints
    places: Ints
    size: Ints


def index_at(y: Ints) -> Ints:
    """The index of the pattern that each of these rows is in."""
    return (y + SPACING // 2) // SPACING


def run_until_periodic(pattern: Pattern, records: Ints) -> SpanList:
    """Advance each pattern, which must have two states and no B0, and update its record."""
    table, pass_ = Table.empty(_MOST_TILES, 1), Pass(Kernels.of(pattern), 0, MARGIN)
    workspace, spans = Workspace.of(1), pattern.packed.listed().spans
    limits = np.searchsorted(spans[:, Y], np.arange(len(records) + 1) * SPACING - SPACING // 2)
    populations = np.zeros((2, max(_MOST_TILES, MOST_GENERATIONS // SAMPLE_INTERVAL + 1)), np.int64)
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
    """Go on from pattern `first` while the output has room, and give the next one's index."""
    for index in range(first, len(records)):
        if output.size[0] + MOST_CELLS > len(output.words):
            return index
        record, top = records[index], index * SPACING
        load(table, spans[limits[index] : limits[index + 1]], 0, top)
        record[PERIOD] = _run_one(table, pass_, workspace, record, populations[0], populations[1])
        for tile in range(1, table.counts[TILES]):
            if populations[0, tile] and record[PERIOD] != CUT_OFF:
                _copy_out(table, tile, top, output)
            populations[0, tile] = 0
        clear(table)
    return len(records)


def _run_one(
    table: Table, pass_: Pass, workspace: Workspace, record: Ints, tile_counts: Ints, history: Ints
) -> int:
    mark_all_changed(table)
    population = samples = 0
    for tile in range(1, table.counts[TILES]):
        population += _recount(table, tile, tile_counts)
    while record[AGE] < MOST_GENERATIONS and population <= MOST_CELLS:
        for _ in range(SAMPLE_INTERVAL // MARGIN):
            if not wake_near_changes(table, None, MARGIN, workspace.runs):
                return CUT_OFF
            advance_tiles(table, None, pass_, workspace, 0, table.counts[AWAKE], None)
            keep_results(table)
        # A tile that the first pass changed is awake in the second.
        for tile in table.awake[0, : table.counts[AWAKE]]:
            population += _recount(table, tile, tile_counts)
        record[AGE] += SAMPLE_INTERVAL
        history[samples] = population
        samples += 1
        if record[AGE] >= record[LEAST_AGE] and population <= MOST_CELLS:
            period = _population_period(history, samples)
            if period:
                return period
    return CUT_OFF


def _recount(table: Table, tile: int, tile_counts: Ints) -> int:
    """How many cells a tile has gained since it was last counted."""
    count, was = 0, int(tile_counts[tile])
    for row in range(CORE):
        count += count_ones(table.words[table.slots[tile], 0, row])
    tile_counts[tile] = count
    return count - was


def _population_period(history: Ints, samples: int) -> int:
    """The least lag at which the latest populations have repeated twice and more, or else 0."""
    for lag in range(1, samples // 3):
        matched = 0
        while history[samples - 1 - matched] == history[samples - 1 - matched - lag]:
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
