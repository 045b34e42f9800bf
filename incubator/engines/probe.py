"""One small pattern on the plane under each of many rules, followed until its fate is plain.

A hunter tries a pattern under thousands of rules, and under most it soon repeats or explodes. That
takes far less time than setting up an engine, so one driver call tells those cases for many rules.

The cells are in `window[strip, row]`. A word has `_CORE` cells of its own, with a copy of its
neighbours' on either side. Only the part that any cell has reached so far is stepped.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.kernels import WIDEST_LANES, rule_data
from incubator.kernels.rule_data import TableFamily, Tables
from incubator.native import Ints, Ints2D, driver
from incubator.native.primitives import (
    OTHER_MIXER,
    address_of,
    call,
    count_ones,
    highest_bit,
    lowest_bit,
    shift_down,
)

UNDECIDED, REPEATS, EXPLODES, IRREGULAR = range(4)
# A row of findings. Under REPEATS, the cycle starts at age START, with the HEIGHT rows of SHAPE.
FATE, START, PERIOD, DX, DY, HEIGHT, SHAPE = range(7)
MOST_SIDE = 60  # Of a pattern that is given, or that is seen to repeat.
LONGEST_LIMIT = 2048  # With a longer one, a pattern that has not repeated by then is UNDECIDED.

_CORE = 62
_CORE_BITS = (1 << _CORE) - 1 << 1
_STRIPS, _ROWS = 21, 1208
_X, _Y, _WIDTH, _HEIGHT, _POPULATION, _HASH, _FIELDS = range(7)  # What is noted of each age.
_STEADY = 48  # A population is regular if it has one rise in each period for so many generations.
_MOST_TREND_PERIOD, _MOST_GROWTH = 128, 256  # Past both of these, a pattern cannot be settled.


class Bounds(NamedTuple):
    """A cycle must start by `limit`, and have a period of at most `longest`.

    A pattern explodes if it passes `most_cells`, plus `more_each_generation` up to the limit.
    """

    limit: int
    longest: int
    most_cells: int
    more_each_generation: int


class _ProbeWorkspace(NamedTuple):
    window: Ints2D
    stepped: Ints2D  # The same shape. It has the kernel's results, whose outer bits are wrong.
    reached: Ints  # The first and last strip and row.
    ages: Ints2D  # [field, age]
    shapes: Ints2D  # [age, row], from the corner of the box, for each age at which that is small.


def probe(
    cells: NDArray[np.uint8], parity: int, tables: Tables, family: TableFamily, bounds: Bounds
) -> Ints:
    """A row of findings for each rule. IRREGULAR means neither settled nor steadily growing."""
    ages = min(bounds.limit, LONGEST_LIMIT) + min(bounds.longest, 2 * LONGEST_LIMIT) + _STEADY + 2
    shapes = (_STRIPS, _ROWS), (_STRIPS, _ROWS), 4, (_FIELDS, ages), (ages, MOST_SIDE)
    workspace = _ProbeWorkspace(*(np.zeros(shape, np.int64) for shape in shapes))
    width = cells.shape[1]
    rows = cells.astype(np.int64) @ (2 << (_CORE - width) // 2 + np.arange(width))
    pairs = rule_data.relative_to_background(tables)
    masks = -family.masks(pairs.reshape(-1, tables.shape[1])).astype(np.int64)
    alternates = (tables[:, 0] > tables[:, -1]).astype(np.int64)
    findings = np.zeros((len(tables), SHAPE + MOST_SIDE), np.int64)
    rules = rule_data.column_kernel(family), masks, alternates
    _probe_each(rows, parity, *rules, bounds, workspace, findings)
    return findings


@driver
def _probe_each(
    rows: Ints,
    parity: int,
    kernel: int,
    masks: Ints2D,
    alternates: Ints,
    bounds: Bounds,
    workspace: _ProbeWorkspace,
    findings: Ints2D,
) -> int:
    """Rule r has rows 2r and 2r + 1 of `masks`, for even and odd generations."""
    window, stepped, reached, _, _ = workspace
    for rule in range(len(findings)):
        strip, top = _STRIPS // 2, (_ROWS - len(rows)) // 2
        for y in range(len(rows)):
            stepped[strip, top + y] = rows[y]
        reached[0], reached[1], reached[2], reached[3] = strip, strip, top, top + len(rows) - 1
        age, fate = 0, -1
        while fate < 0:
            has_room = _keep_and_measure(workspace, age)
            is_odd = (parity + age) & alternates[rule]
            fate = _fate(workspace, age, is_odd, bounds, findings[rule])
            if fate < 0 and not has_room:
                fate = UNDECIDED
            for strip in range(reached[0], reached[1] + 1 if fate < 0 else 0):
                start = 8 * (strip * _ROWS + reached[2])
                places = address_of(window) + start, address_of(stepped) + start
                data = address_of(masks[2 * rule + is_odd])
                call(kernel, (*places, reached[3] - reached[2] + 1, data))
            age += 1
        findings[rule, FATE] = fate
        for strip in range(reached[0] - 1, reached[1] + 2):
            for y in range(reached[2], reached[3] + 1):
                window[strip, y] = stepped[strip, y] = 0
    return 0


def _keep_and_measure(workspace: _ProbeWorkspace, age: int) -> bool:
    """Make the kernel's results the cells, and say if the next generation fits the window."""
    window, stepped, reached, ages, _ = workspace
    first, end = reached[2], reached[3] + 1
    left, right, top, bottom, population = _STRIPS * _CORE, -1, _ROWS, -1, 0
    for strip in range(reached[0], reached[1] + 1):
        west, own, east = stepped[strip - 1], stepped[strip], stepped[strip + 1]
        kept, columns = window[strip], 0
        for y in range(first, end):
            cells = own[y] & _CORE_BITS
            kept[y] = cells | shift_down(west[y], _CORE) & 1 | (east[y] & 2) << _CORE
            columns |= cells
            population += count_ones(cells)
        if columns:
            left = min(left, strip * _CORE + lowest_bit(columns) - 1)
            right = strip * _CORE + highest_bit(columns) - 1
            high, low = first, end - 1
            while not own[high] & _CORE_BITS:
                high += 1
            while not own[low] & _CORE_BITS:
                low -= 1
            top, bottom = min(top, high), max(bottom, low)
    if not population:
        left, right, top, bottom = 0, -1, 0, -1
    ages[_X, age], ages[_Y, age], ages[_POPULATION, age] = left, top, population
    ages[_WIDTH, age], ages[_HEIGHT, age] = right - left + 1, bottom - top + 1
    if not population:
        return True
    # A strip joins a generation early, so that it has its copies by the time that it needs them.
    west_strip, east_strip = (left - 2) // _CORE, (right + 2) // _CORE
    if west_strip < 1 or east_strip > _STRIPS - 2 or top < 2 or bottom > _ROWS - 3 - WIDEST_LANES:
        return False
    reached[0], reached[1] = min(reached[0], west_strip), max(reached[1], east_strip)
    reached[2], reached[3] = min(first, top - 1), max(end - 1, bottom + 1)
    return True


def _fate(workspace: _ProbeWorkspace, age: int, is_odd: int, bounds: Bounds, finding: Ints) -> int:
    """What is now known, or -1."""
    ages, limit = workspace.ages, bounds.limit
    populations = ages[_POPULATION]
    if populations[age] > bounds.most_cells + bounds.more_each_generation * min(age, limit):
        return EXPLODES
    start = _earlier_age(workspace, age, is_odd, limit)
    if start >= 0:
        finding[START], finding[PERIOD], finding[HEIGHT] = start, age - start, ages[_HEIGHT, age]
        finding[DX], finding[DY] = ages[_X, age] - ages[_X, start], ages[_Y, age] - ages[_Y, start]
        for y in range(finding[HEIGHT]):
            finding[SHAPE + y] = workspace.shapes[start, y]
        return REPEATS if age - start <= bounds.longest else UNDECIDED
    if limit > LONGEST_LIMIT:
        return UNDECIDED if age == LONGEST_LIMIT else -1

    period = age - limit - _STEADY
    if period < 1:
        return -1
    for first in (limit, max(limit - _STEADY - period, 0)):  # Growth may end just after the limit.
        now, rise = first + _STEADY, populations[first + period] - populations[first]
        while now > first and populations[now + period] - populations[now] == rise:
            now -= 1
        if now == first:
            return UNDECIDED
    growth = ages[_WIDTH, age] + ages[_HEIGHT, age] - ages[_WIDTH, limit] - ages[_HEIGHT, limit]
    has_spread = period > _MOST_TREND_PERIOD and growth > _MOST_GROWTH
    return IRREGULAR if has_spread or period >= bounds.longest else -1


def _earlier_age(workspace: _ProbeWorkspace, age: int, is_odd: int, limit: int) -> int:
    """Note the pattern's shape if it is small. Give an age up to the limit that had it, or -1."""
    window, _, _, ages, shapes = workspace
    height, hashes = ages[_HEIGHT, age], ages[_HASH]
    hashes[age] = 0
    if ages[_WIDTH, age] > MOST_SIDE or height > MOST_SIDE:
        return -1
    (strip, bit), top, mixed = divmod(ages[_X, age], _CORE), ages[_Y, age], height
    for y in range(height):
        own, east = window[strip, top + y] & _CORE_BITS, window[strip + 1, top + y] & _CORE_BITS
        shapes[age, y] = row = own >> 1 + bit | east >> 1 << _CORE - bit
        mixed = (mixed ^ shift_down(mixed, 29) ^ row) * OTHER_MIXER
    # The low bits are exact. An empty pattern is the same whatever the background is.
    hashes[age] = mixed << 8 | height << 2 | (is_odd if height else 0) << 1 | 1
    matches = 0
    for earlier in range(min(age, limit + 1)):  # This loop is vectorised, and the next is rare.
        matches += hashes[earlier] == hashes[age]
    for earlier in range(min(age, limit + 1) if matches else 0):
        differs = hashes[earlier] ^ hashes[age]
        for y in range(0 if differs else height):
            differs |= shapes[earlier, y] ^ shapes[age, y]
        if not differs:
            return earlier
    return -1
