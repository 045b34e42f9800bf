"""Many small patterns, each run alone until its population is periodic, in one driver call.

The input and the output are each one set of cells, in which pattern k lies about k * `SPACING` rows
below the first. A periodic population suggests that a pattern has settled, but does not prove it.

Each pattern runs on tiles, except for its escaping gliders, which the first part of the file moves
by arithmetic. The second part is the run.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from incubator.cells import Blocks, SpanList
from incubator.cells.blocks import BLOCK, pack, sort_and_count_rows
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import PLANES, SUMMARY_BOX, SUMMARY_FIELDS, X, Y, summarise
from incubator.engines.column import Kernels
from incubator.engines.tile_table import AWAKE, CORE, MARGIN, TILES, TileTable, clear, find, load
from incubator.engines.tiles import Pass, TileWorkspace, mark_all_changed, pass_alone
from incubator.native import Ints, Ints2D, driver
from incubator.native.primitives import count_ones, lowest_bit
from incubator.pattern import Pattern

# Gliders that fly away from a soup, taken off the tiles and moved by arithmetic.
#
# Stepping them would take most of a search's time. The result is the same, because one goes back on
# the tiles as soon as any other cell is near enough to reach it, and because only those that fly
# outward in their own quadrant are taken, which can never meet each other.

GLIDER_CELLS, GLIDER_SIDE, GLIDER_PERIOD = 5, 3, 4
FLIGHT = 2 * MARGIN  # The generations from one look at the gliders to the next.

_SHAPE = 2
_MOST = 1024
_STRIDE = FLIGHT // GLIDER_PERIOD
# How far other cells may spread, and a glider's own, and two more for a neighbour in common.
_REACH = FLIGHT + _STRIDE + GLIDER_PERIOD + 2


class Gliders(NamedTuple):
    """A shape is a 3×3 box as 9 bits, from the lowest up in reading order."""

    headings: Ints2D  # [shape] is the dx and dy of a glider, or zeros for any other shape.
    flying: Ints2D  # [glider] is the x and y of its box, and its shape.
    in_flight: Ints  # One number: how many there are.
    spans: Ints2D  # Room for one glider.

    @classmethod
    def empty(cls) -> "Gliders":
        shapes = (1 << GLIDER_SIDE**2, 2), (_MOST, 3), (1,), (GLIDER_SIDE, PLANES + 1)
        return cls._make(np.zeros(shape, np.int64) for shape in shapes)


def take_off(table: TileTable, tile: int, tile_counts: Ints, gliders: Gliders) -> None:
    """Take the five cells of an awake tile off it, if they are a glider that can fly alone."""
    rows, columns, top = table.words[table.slots[tile], 0], 0, 0
    for row in range(CORE):
        columns |= rows[row]
    while not rows[top]:
        top += 1
    left, shape = lowest_bit(columns), 0
    for row in range(min(GLIDER_SIDE, CORE - top)):
        shape |= (rows[top + row] >> left & 7) << GLIDER_SIDE * row
    x, y = table.places[tile, 0] * CORE + left - MARGIN, table.places[tile, 1] * CORE + top
    dx, dy = gliders.headings[shape, 0], gliders.headings[shape, 1]
    if min(dx * (x - CORE // 2), dy * (y - CORE // 2)) < _REACH or gliders.in_flight[0] == _MOST:
        return
    tile_counts[tile] = 0
    if _has_company(table, tile_counts, x, y):
        tile_counts[tile] = GLIDER_CELLS
        return
    for row in range(GLIDER_SIDE):
        rows[top + row] = 0
    glider = gliders.flying[gliders.in_flight[0]]
    glider[X], glider[Y], glider[_SHAPE] = x, y, shape
    gliders.in_flight[0] += 1


def fly(gliders: Gliders) -> None:
    """Move each glider by `FLIGHT` generations."""
    for glider in gliders.flying[: gliders.in_flight[0]]:
        glider[X] += _STRIDE * gliders.headings[glider[_SHAPE], 0]
        glider[Y] += _STRIDE * gliders.headings[glider[_SHAPE], 1]


def land(table: TileTable, tile_counts: Ints, gliders: Gliders, all_of_them: bool) -> int:
    """Put back the gliders that have company, and count them, or give -1 if the table fills."""
    flying, spans, kept, before = gliders.flying, gliders.spans, 0, int(gliders.in_flight[0])
    for index in range(before):
        x, y, shape = flying[index, X], flying[index, Y], flying[index, _SHAPE]
        if all_of_them or _has_company(table, tile_counts, x, y):
            for row in range(GLIDER_SIDE):
                spans[row, X], spans[row, Y] = x, y + row
                spans[row, PLANES] = shape >> GLIDER_SIDE * row & 7
            if load(table, spans, 0, 0) < GLIDER_SIDE:
                return -1
        else:
            flying[kept, X], flying[kept, Y], flying[kept, _SHAPE] = x, y, shape
            kept += 1
    gliders.in_flight[0] = kept
    return before - kept


def _has_company(table: TileTable, tile_counts: Ints, x: int, y: int) -> bool:
    """Whether any tile within reach of the box at (x, y) has cells."""
    cells, far_side = 0, GLIDER_SIDE - 1 + _REACH
    for row in range((y - _REACH) // CORE, (y + far_side) // CORE + 1):
        for column in range((x - _REACH) // CORE, (x + far_side) // CORE + 1):
            cells += tile_counts[find(table, column, row)]
    return cells != 0


# Running each pattern in turn, and watching its population.

MOST_GENERATIONS, MOST_CELLS, MOST_SIDE = 36_000, 10_000, 2**16
SPACING = 2**20  # Far more than a pattern of that side can reach in so many generations.
MOST_BYTES = 2**24  # What the buffers take, if a run fills them.
SAMPLE_INTERVAL = FLIGHT  # The generations from one count of the population to the next.

# A pattern's record: the age that it must reach, its age, its population's period in samples, and
# the age of the last sample that broke that period.
LEAST_AGE, AGE, PERIOD, LAST_IRREGULAR, RECORD_FIELDS = range(5)
CUT_OFF = 0  # The period of a pattern that grows or passed a limit, and whose cells are dropped.

_LONGEST_PERIOD = 64  # In samples. Each is tried after every sample.
_MOST_TILES = 2**14
# This is ample. Unused room costs nothing, and once glibc has freed so large a block, it keeps the
# pages of a batch's other arrays for the next, which would otherwise fault them in again.
_SPANS_PER_PATTERN = 768


class _SoupBuffers(NamedTuple):
    table: TileTable
    workspace: TileWorkspace
    gliders: Gliders
    tile_counts: Ints  # The population of each tile, when it was last counted.
    history: Ints  # The population at each sample.
    places: Ints2D  # For listing the tiles as blocks.
    summary: Ints
    made: Ints  # One number: the spans that this call has put out.


# By their number of planes. One is taken out while in use, so threads never share it.
_spares: defaultdict[int, list[_SoupBuffers]] = defaultdict(list)


def run_until_periodic(
    patterns: Pattern, top: int, indexes: Ints, records: Ints, limit: int, headings: Ints
) -> SpanList:
    """Advance the patterns with these indexes, to about this age at most, and update `records`.

    The first pattern lies about the row `top`. The rule must be a 3×3 one that has apgcodes,
    and `headings` has its gliders, as in `Gliders`.
    """
    pass_, spans = Pass(Kernels.of(patterns), 0, MARGIN), patterns.packed.listed().spans
    limit, bands, planes = min(limit, MOST_GENERATIONS), [], planes_for(patterns.rule.states - 1)
    try:
        buffers = _spares[planes].pop()
    except IndexError:
        buffers = _new_buffers(planes)
    buffers.gliders.headings[:] = headings
    while len(indexes):
        room = np.empty((MOST_CELLS + _SPANS_PER_PATTERN * len(indexes), PLANES + planes), np.int64)
        done = _run_all(buffers, pass_, spans, top, indexes, records, limit, room)
        bands.append(room[: buffers.made[0]])
        indexes = indexes[done:]
    _spares[planes].append(buffers)
    return SpanList(np.concatenate(bands))


def index_at(y: Ints, top: int) -> Ints:
    """The index of the pattern that each of these rows is in."""
    return (y + (SPACING // 2 - top)) // SPACING


def _new_buffers(planes: int) -> _SoupBuffers:
    shapes = _MOST_TILES, MOST_GENERATIONS // SAMPLE_INTERVAL + 2, (_MOST_TILES, 3), SUMMARY_FIELDS
    arrays = (np.zeros(shape, np.int64) for shape in (*shapes, 1))
    table = TileTable.empty(_MOST_TILES // planes, planes)
    return _SoupBuffers(table, TileWorkspace.of(planes), Gliders.empty(), *arrays)


@driver
def _run_all(
    buffers: _SoupBuffers,
    pass_: Pass,
    spans: Ints2D,
    top: int,
    indexes: Ints,
    records: Ints2D,
    limit: int,
    room: Ints2D,
) -> int:
    """Run patterns while the output has room, and say how many."""
    table, made, box = buffers.table, buffers.made, buffers.summary[SUMMARY_BOX:]
    first = made[0] = 0
    for done in range(len(indexes)):
        if made[0] + MOST_CELLS > len(room):
            return done
        record, ceiling = records[indexes[done]], top + indexes[done] * SPACING - SPACING // 2
        while first < len(spans) and spans[first, Y] < ceiling:
            first += 1
        end = first
        while end < len(spans) and spans[end, Y] < ceiling + SPACING:
            end += 1
        # The pattern starts in the middle of a tile, so that it stays in one for as long as it can.
        summarise(spans[first:end], buffers.summary)
        x, y = box[0] + (box[2] - CORE) // 2, box[1] + (box[3] - CORE) // 2
        is_loaded = load(table, spans[first:end], x, y) == end - first
        record[PERIOD] = _run_one(buffers, pass_, record, limit) if is_loaded else CUT_OFF
        if land(table, buffers.tile_counts, buffers.gliders, True) < 0:
            record[PERIOD], buffers.gliders.in_flight[0] = CUT_OFF, 0
        if record[PERIOD] != CUT_OFF:
            _recount_all(table, buffers.tile_counts)
            made[0] += _put_out(buffers, x, y, room[made[0] :])
        for tile in range(table.counts[TILES]):
            buffers.tile_counts[tile] = 0
        clear(table)
    return len(indexes)


def _run_one(buffers: _SoupBuffers, pass_: Pass, record: Ints, limit: int) -> int:
    table, workspace, gliders, tile_counts, history, _, _, _ = buffers
    mark_all_changed(table)
    population, samples = _recount_all(table, tile_counts), 0
    if record[PERIOD] and record[AGE] >= record[LEAST_AGE]:
        return int(record[PERIOD])
    while max(record[AGE], record[LEAST_AGE]) < limit and population <= MOST_CELLS:
        for _ in range(SAMPLE_INTERVAL // MARGIN):
            if not pass_alone(table, pass_, workspace):
                return CUT_OFF
        # A tile that the first pass changed is awake in the second.
        for tile in table.awake[0, : table.counts[AWAKE]]:
            population += _recount(table, tile, tile_counts)
        if not _tend_gliders(table, tile_counts, gliders):
            return CUT_OFF
        record[AGE] += SAMPLE_INTERVAL
        history[samples] = population
        samples += 1
        if record[AGE] >= record[LEAST_AGE] and population <= MOST_CELLS:
            period = _population_period(history, samples)
            if period:
                _note_last_irregular(history, samples, period, record)
                return period
        if samples % _LONGEST_PERIOD == 0 and _rises_steadily(history, samples):
            break
    return CUT_OFF


def _tend_gliders(table: TileTable, tile_counts: Ints, gliders: Gliders) -> bool:
    """Move the gliders, and let them take off and land. False if the table fills."""
    fly(gliders)
    for tile in table.awake[0, : table.counts[AWAKE]]:
        if tile_counts[tile] == GLIDER_CELLS and table.words.shape[1] == 1:
            take_off(table, tile, tile_counts, gliders)
    landed = land(table, tile_counts, gliders, False)
    if landed > 0:
        mark_all_changed(table)
        _recount_all(table, tile_counts)
    return landed >= 0


def _recount_all(table: TileTable, tile_counts: Ints) -> int:
    gained = 0
    for tile in range(1, table.counts[TILES]):
        gained += _recount(table, tile, tile_counts)
    return gained


def _recount(table: TileTable, tile: int, tile_counts: Ints) -> int:
    """How many cells a tile has gained since it was last counted."""
    planes, count, was = table.words[table.slots[tile]], 0, int(tile_counts[tile])
    for row in range(CORE):
        count += count_ones(planes[0, row])
    for row in range(CORE if len(planes) > 1 else 0):
        higher = 0
        for plane in range(1, len(planes)):
            higher |= planes[plane, row]
        count += count_ones(higher & ~planes[0, row])
    tile_counts[tile] = count
    return count - was


def _population_period(history: Ints, samples: int) -> int:
    """The least lag at which the latest populations have repeated twice and more, or else 0."""
    for lag in range(1, min(samples // 3, _LONGEST_PERIOD + 1)):
        matched = 0
        while history[samples - 1 - matched] == history[samples - 1 - matched - lag]:
            matched += 1
            if matched == 2 * lag + 2:
                return lag
    return 0


def _rises_steadily(history: Ints, samples: int) -> bool:
    """Whether the latest half of the populations have risen as those of a gun or a puffer do."""
    for lag in range(1, min(samples // 6, _LONGEST_PERIOD) + 1):
        sample = samples - 1
        rise = history[sample] - history[sample - lag]
        while 2 * sample > samples and history[sample] - history[sample - lag] == rise > 0:
            sample -= 1
        if 2 * sample <= samples:
            return True
    return False


def _note_last_irregular(history: Ints, samples: int, period: int, record: Ints) -> None:
    """Record the age of the last sample that broke the period, if any did."""
    sample = samples - 1 - period
    while sample >= 0 and history[sample] == history[sample + period]:
        sample -= 1
    if sample >= 0:
        record[LAST_IRREGULAR] = record[AGE] - (samples - 1 - sample) * SAMPLE_INTERVAL


def _put_out(buffers: _SoupBuffers, left: int, top: int, room: Ints) -> int:
    """Write the cells as spans, and count those."""
    table, places, count = buffers.table, buffers.places, 0
    for tile in range(1, table.counts[TILES]):
        places[count, X] = left + table.places[tile, 0] * CORE - MARGIN
        places[count, Y], places[count, BLOCK] = (
            top + table.places[tile, 1] * CORE,
            table.slots[tile],
        )
        count += buffers.tile_counts[tile] != 0
    blocks = Blocks(table.words, places[:count], 0, 1)
    for index in range(sort_and_count_rows(blocks)):
        for column in range(PLANES, room.shape[1]):
            room[index, column] = 0
    return pack(blocks, room)
