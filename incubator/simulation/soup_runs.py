"""Many small patterns, each run alone until its population is periodic, in one driver call.

The input and the output are each one set of cells, in which pattern k lies about k * `SPACING` rows
below the first. A periodic population suggests that a pattern has settled, but does not prove it.

Each pattern runs on tall tiles, except for its escaping gliders, which the first part of the file
moves by arithmetic. The second part is the run.
"""

from typing import NamedTuple

import numpy as np

from incubator.cells import SpanList
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import PLANES, SUMMARY_BOX, SUMMARY_FIELDS, X, Y, summarise
from incubator.engines import tall_tiles
from incubator.engines.column import Kernels
from incubator.engines.tall_tiles import (
    BAND,
    HEIGHT,
    IS_FULL,
    POPULATION,
    TallTiles,
    add_spans,
    clear_tiles,
    empty_bands,
    has_cells,
    put_out,
    row_at,
    step_tall_tiles,
)
from incubator.engines.tile_table import AWAKE, CORE, MARGIN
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
    def of(cls, headings: Ints) -> "Gliders":
        shapes = (_MOST, 3), (1,), (GLIDER_SIDE, PLANES + 1)
        return cls(headings, *(np.zeros(shape, np.int64) for shape in shapes))


def take_off(tiles: TallTiles, tile: int, gliders: Gliders) -> None:
    """Take each glider that can fly alone off an awake tile."""
    occupied = tiles.occupied[tile]
    # A glider lies in one band or two, and has no other cells in the next two either way.
    crowded = occupied << 1 | occupied << 2 | occupied >> 2 | occupied >> 3
    tops = occupied & tiles.table.nearby_changes[tile] & ~crowded
    while tops and gliders.in_flight[0] < _MOST:
        _take_off_from(tiles, tile, lowest_bit(tops), gliders)
        tops &= tops - 1


def _take_off_from(tiles: TallTiles, tile: int, band: int, gliders: Gliders) -> None:
    """Take off the cells of this band and the next, if they are such a glider."""
    top, end = band * BAND, min((band + 2) * BAND, HEIGHT)
    columns = population = shape = 0
    for row in range(top, end):
        columns |= row_at(tiles, tile, row)
        population += count_ones(row_at(tiles, tile, row))
    if population != GLIDER_CELLS:
        return
    while not row_at(tiles, tile, top):
        top += 1
    left, place = lowest_bit(columns), tiles.table.places[tile]
    for row in range(min(GLIDER_SIDE, end - top)):
        shape |= (row_at(tiles, tile, top + row) >> left & 7) << GLIDER_SIDE * row
    x, y = place[X] * CORE + left - MARGIN, place[Y] * HEIGHT + top
    dx, dy = gliders.headings[shape, 0], gliders.headings[shape, 1]
    if min(dx * (x - CORE // 2), dy * (y - HEIGHT // 2)) < _REACH:
        return
    bands = tiles.occupied[tile] & 3 << band
    tiles.occupied[tile] ^= bands
    if _has_company(tiles, x, y):
        tiles.occupied[tile] |= bands
        return
    empty_bands(tiles, tile, bands)
    tiles.state[POPULATION] -= GLIDER_CELLS
    glider = gliders.flying[gliders.in_flight[0]]
    glider[X], glider[Y], glider[_SHAPE] = x, y, shape
    gliders.in_flight[0] += 1


def fly(gliders: Gliders) -> None:
    """Move each glider by `FLIGHT` generations."""
    for glider in gliders.flying[: gliders.in_flight[0]]:
        glider[X] += _STRIDE * gliders.headings[glider[_SHAPE], 0]
        glider[Y] += _STRIDE * gliders.headings[glider[_SHAPE], 1]


def land(tiles: TallTiles, gliders: Gliders, all_of_them: bool) -> None:
    """Put back the gliders that have company."""
    flying, spans, kept = gliders.flying, gliders.spans, 0
    for index in range(gliders.in_flight[0]):
        x, y, shape = flying[index, X], flying[index, Y], flying[index, _SHAPE]
        if all_of_them or _has_company(tiles, x, y):
            for row in range(GLIDER_SIDE):
                spans[row, X], spans[row, Y] = x, y + row
                spans[row, PLANES] = shape >> GLIDER_SIDE * row & 7
            add_spans(tiles, spans, 0, 0)
        else:
            flying[kept, X], flying[kept, Y], flying[kept, _SHAPE] = x, y, shape
            kept += 1
    gliders.in_flight[0] = kept


def _has_company(tiles: TallTiles, x: int, y: int) -> bool:
    """Whether there may be cells within reach of the box at (x, y)."""
    far_side = GLIDER_SIDE - 1 + _REACH
    return has_cells(tiles, x - _REACH, y - _REACH, x + far_side, y + far_side)


# Running each pattern in turn, and watching its population.

MOST_GENERATIONS, MOST_CELLS, MOST_SIDE = 36_000, 10_000, 2**16
SPACING = 2**20  # Far more than a pattern of that side can reach in so many generations.
MOST_BYTES = tall_tiles.MOST_BYTES  # What the buffers take, if a run fills them.
SAMPLE_INTERVAL = FLIGHT  # The generations from one count of the population to the next.

# A pattern's record: the age that it must reach, its age, its population's period in samples, and
# the age of the last sample that broke that period.
LEAST_AGE, AGE, PERIOD, LAST_IRREGULAR, RECORD_FIELDS = range(5)
CUT_OFF = 0  # The period of a pattern that grows or passed a limit, and whose cells are dropped.

_LONGEST_PERIOD = 64  # In samples. Each is tried after every sample.
# This is ample. Unused room costs nothing, and once glibc has freed so large a block, it keeps the
# pages of a batch's other arrays for the next, which would otherwise fault them in again.
_SPANS_PER_PATTERN = 768


class _SoupBuffers(NamedTuple):
    tiles: TallTiles
    gliders: Gliders
    history: Ints  # The population at each sample.
    summary: Ints
    made: Ints  # One number: the spans that this call has put out.


def run_until_periodic(
    patterns: Pattern, top: int, indexes: Ints, records: Ints, limit: int, headings: Ints
) -> SpanList:
    """Advance the patterns with these indexes, to about this age at most, and update `records`.

    The first pattern lies about the row `top`. The rule must be a 3×3 one that has apgcodes,
    and `headings` has its gliders, as in `Gliders`.
    """
    kernels, spans = Kernels.of(patterns), patterns.packed.listed().spans
    limit, parts, planes = min(limit, MOST_GENERATIONS), [], planes_for(patterns.rule.states - 1)
    with tall_tiles.borrowed(planes) as tiles:
        sizes = MOST_GENERATIONS // SAMPLE_INTERVAL + 2, SUMMARY_FIELDS, 1
        buffers = _SoupBuffers(tiles, Gliders.of(headings), *(np.zeros(n, np.int64) for n in sizes))
        while len(indexes):
            shape = MOST_CELLS + _SPANS_PER_PATTERN * len(indexes), PLANES + planes
            room = np.empty(shape, np.int64)
            done = _run_all(buffers, kernels, spans, top, indexes, records, limit, room)
            parts.append(room[: buffers.made[0]])
            indexes = indexes[done:]
    return SpanList(np.concatenate(parts))


def index_at(y: Ints, top: int) -> Ints:
    """The index of the pattern that each of these rows is in."""
    return (y + (SPACING // 2 - top)) // SPACING


@driver
def _run_all(
    buffers: _SoupBuffers,
    kernels: Kernels,
    spans: Ints2D,
    top: int,
    indexes: Ints,
    records: Ints2D,
    limit: int,
    room: Ints2D,
) -> int:
    """Run patterns while the output has room, and say how many."""
    tiles, made, box = buffers.tiles, buffers.made, buffers.summary[SUMMARY_BOX:]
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
        x, y = box[0] + (box[2] - CORE) // 2, box[1] + (box[3] - HEIGHT) // 2
        add_spans(tiles, spans[first:end], x, y)
        period = _run_one(buffers, kernels, record, limit)
        land(tiles, buffers.gliders, True)
        record[PERIOD] = CUT_OFF if tiles.state[IS_FULL] else period
        if record[PERIOD] != CUT_OFF:
            made[0] += put_out(tiles, x, y, room[made[0] :])
        clear_tiles(tiles)
    return len(indexes)


def _run_one(buffers: _SoupBuffers, kernels: Kernels, record: Ints, limit: int) -> int:
    tiles, gliders, history, _, _ = buffers
    population, samples = tiles.state[POPULATION], 0
    if record[PERIOD] and record[AGE] >= record[LEAST_AGE]:
        return int(record[PERIOD])
    while max(record[AGE], record[LEAST_AGE]) < limit and population <= MOST_CELLS:
        if not step_tall_tiles(tiles, kernels, SAMPLE_INTERVAL):
            return CUT_OFF
        _tend_gliders(tiles, gliders)
        population = tiles.state[POPULATION] + GLIDER_CELLS * gliders.in_flight[0]
        record[AGE] += SAMPLE_INTERVAL
        history[samples] = population
        samples += 1
        is_due = record[AGE] >= record[LEAST_AGE] and population <= MOST_CELLS
        # A pattern that has died stops at once, so its age is a close bound for the record.
        period = 1 if not population else _population_period(history, samples) if is_due else 0
        if period:
            _note_last_irregular(history, samples, period, record)
            return period
        if samples % _LONGEST_PERIOD == 0 and _rises_steadily(history, samples):
            break
    return CUT_OFF


def _tend_gliders(tiles: TallTiles, gliders: Gliders) -> None:
    """Move the gliders, and let them take off and land."""
    fly(gliders)
    if tiles.table.words.shape[1] == 1:
        for tile in tiles.table.awake[0, : tiles.table.counts[AWAKE]]:
            take_off(tiles, tile, gliders)
    land(tiles, gliders, False)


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
