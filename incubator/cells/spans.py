"""Spans: the sparse, bit-packed form in which a pattern holds its cells.

An array of spans has one row of 64-bit integers per span, in reading order:

    x, y, plane 0, plane 1, ...

Bit i of plane p is bit p of the state of the cell (x + i, y), for i below `SPAN`. A span starts at
the first live cell that no earlier span covers. So equal cells give equal arrays, moving them only
changes x and y, empty space costs nothing, and text is read and written in one pass.

The drivers here build and measure spans, do the algebra of patterns on them, and sample them for
pictures. `Batch` holds many small sets of spans in one array.
"""

from typing import NamedTuple

import numpy as np

from incubator.cells.cell_set import Operation, kept_bits
from incubator.geometry import Transform
from incubator.limits import MAX_COORDINATE
from incubator.native import Array2D, Ints, Ints2D, driver
from incubator.native.primitives import count_ones, highest_bit, lowest_bit

X, Y, PLANES = 0, 1, 2
SPAN = 56  # Whole bytes, and clear of the sign bit, so that every shift is a plain one.
SUMMARY_BOX, SUMMARY_FIELDS = 2, 6  # A summary is a population, a highest state, and a box.


# Building and measuring spans.


def low_bits(count: int) -> int:
    """A mask of the lowest `count` bits, for a count below 64."""
    return (1 << count) - 1


def shifted(word: int, distance: int) -> int:
    """A word that is not negative, moved up by `distance` bits, or down if that is negative."""
    return word << distance if distance >= 0 else word >> -distance


def cover(spans: Ints, count: int, x: int, y: int) -> int:
    """Make sure that the last span covers the live cell (x, y), and give the new count."""
    if count and spans[count - 1, Y] == y and x < spans[count - 1, X] + SPAN:
        return count
    spans[count, X] = x
    spans[count, Y] = y
    return count + 1


def spans_for_run(length: int) -> int:
    """The most spans that a run of this length can add."""
    return length // SPAN + 1


def append_run(spans: Ints, count: int, x: int, y: int, length: int, state: int) -> int:
    """Add a run of live cells after all others, to zeroed spans, and give the new count."""
    while length:
        count = cover(spans, count, x, y)
        offset = x - spans[count - 1, X]
        taken = min(length, SPAN - offset)
        bits = low_bits(taken) << offset
        spans[count - 1, PLANES] |= bits & -(state & 1)
        for plane in range(1, spans.shape[1] - PLANES):
            spans[count - 1, PLANES + plane] |= bits & -(state >> plane & 1)
        x += taken
        length -= taken
    return count


def live_bits(spans: Ints, index: int) -> int:
    live = 0
    for column in range(PLANES, spans.shape[1]):
        live |= spans[index, column]
    return live


def state_at(spans: Ints, index: int, bit: int) -> int:
    state = 0
    for plane in range(spans.shape[1] - PLANES):
        state |= (spans[index, PLANES + plane] >> bit & 1) << plane
    return state


@driver
def summarise(spans: Ints2D, summary: Ints) -> int:
    """Fill in the summary, and say whether the box is within the limit on coordinates."""
    population = highest = 0
    left, top, right, bottom = 0, 0, -1, -1
    if len(spans):
        left, top, right, bottom = spans[0, X], spans[0, Y], spans[0, X], spans[len(spans) - 1, Y]
    for index in range(len(spans)):
        live = live_bits(spans, index)
        population += count_ones(live)
        left, right = min(left, spans[index, X]), max(right, spans[index, X] + highest_bit(live))
        state = 0
        for plane in range(spans.shape[1] - PLANES - 1, -1, -1):
            if live & spans[index, PLANES + plane]:  # Narrow `live` to the cells that lead so far.
                live &= spans[index, PLANES + plane]
                state |= 1 << plane
        highest = max(highest, state)
    summary[0], summary[1], summary[2], summary[3] = population, highest, left, top
    summary[4], summary[5] = right - left + 1, bottom - top + 1
    return int(max(-left, -top, right, bottom) <= MAX_COORDINATE)


@driver
def list_cells(spans: Ints2D, rows: Ints2D) -> int:
    """Fill `rows` with the x, y and state of every live cell."""
    count = 0
    for index in range(len(spans)):
        live = live_bits(spans, index)
        while live:
            bit = lowest_bit(live)
            rows[count, 0] = spans[index, X] + bit
            rows[count, 1] = spans[index, Y]
            rows[count, 2] = state_at(spans, index, bit)
            count += 1
            live &= live - 1
    return count


# Moving, turning, cropping and combining spans.
#
# These drivers write pieces. A piece is a row like a span, and pieces are in reading order too, but
# one may be empty or start at a dead cell. `join_pieces` makes them spans.

_FAR = 2**62
_FEW_PIECES = 48  # A driver sorts this many by insertion sooner than NumPy can be called.


@driver
def join_pieces(pieces: Ints2D) -> int:
    """Turn pieces into spans, in place, and count those."""
    count = 0
    for index in range(len(pieces)):
        x, y, live = pieces[index, X], pieces[index, Y], live_bits(pieces, index)
        if live and count and pieces[count - 1, Y] == y and x < pieces[count - 1, X] + SPAN:
            offset = x - pieces[count - 1, X]
            taken = low_bits(SPAN - offset)
            for column in range(PLANES, pieces.shape[1]):
                pieces[count - 1, column] |= (pieces[index, column] & taken) << offset
            live &= ~taken
        if live:
            skipped = lowest_bit(live)
            pieces[count, X], pieces[count, Y] = x + skipped, y
            for column in range(PLANES, pieces.shape[1]):
                pieces[count, column] = pieces[index, column] >> skipped
            count += 1
    return count


@driver
def move(spans: Ints2D, dx: int, dy: int) -> int:
    for index in range(len(spans)):
        spans[index, X] += dx
        spans[index, Y] += dy
    return 0


@driver
def list_images(spans: Ints2D, transform: Transform, pieces: Ints2D) -> int:
    """Write a piece for the image of each cell. A result of 0 asks for a stable sort by y."""
    place = 0 if transform.sign_x > 0 else len(pieces) - 1
    for index in range(len(spans)):
        live = live_bits(spans, index)
        while live:
            bit = lowest_bit(live)
            live &= live - 1
            x, y = spans[index, X] + bit, spans[index, Y]
            pieces[place, X] = transform.sign_x * (y if transform.swaps else x)
            pieces[place, Y] = transform.sign_y * (x if transform.swaps else y)
            for column in range(PLANES, spans.shape[1]):
                pieces[place, column] = spans[index, column] >> bit & 1
            place += transform.sign_x
    if len(pieces) > _FEW_PIECES:
        return 0
    _sort_by_row(pieces)
    return 1


def _sort_by_row(pieces: Ints) -> None:
    for index in range(1, len(pieces)):
        to = index
        while to and pieces[to - 1, Y] > pieces[to, Y]:
            for column in range(pieces.shape[1]):
                above = pieces[to - 1, column]
                pieces[to - 1, column], pieces[to, column] = pieces[to, column], above
            to -= 1


@driver
def keep_columns(pieces: Ints2D, left: int, right: int) -> int:
    for index in range(len(pieces)):
        first, end = left - pieces[index, X], right + 1 - pieces[index, X]
        kept = low_bits(min(max(end, 0), SPAN)) & ~low_bits(min(max(first, 0), SPAN))
        for column in range(PLANES, pieces.shape[1]):
            pieces[index, column] &= kept
    return 0


@driver
def combine(first: Ints2D, second: Ints2D, operation: Operation, pieces: Ints2D) -> int:
    """Write a piece for each stretch of a row in which no span starts or ends, and count them."""
    one = other = count = 0
    x, y = -_FAR, -_FAR  # Every cell before this one has been handled.
    while one < len(first) or other < len(second):
        row = min(_row(first, one), _row(second, other))
        starts = _start_in_row(first, one, row), _start_in_row(second, other, row)
        x, y = max(min(starts), x if row == y else -_FAR), row
        end = _FAR
        for start in starts:
            end = min(end, start if start > x else start + SPAN)

        first_live = live_bits(first, one) >> x - starts[0] if starts[0] <= x else 0
        second_live = live_bits(second, other) >> x - starts[1] if starts[1] <= x else 0
        stretch = low_bits(end - x)
        kept = kept_bits(operation, first_live & stretch, second_live & stretch)
        pieces[count, X], pieces[count, Y] = x, y
        for column in range(PLANES, pieces.shape[1]):
            pieces[count, column] = 0
            if kept[0] and column < first.shape[1]:
                pieces[count, column] |= first[one, column] >> x - starts[0] & kept[0]
            if kept[1] and column < second.shape[1]:
                pieces[count, column] |= second[other, column] >> x - starts[1] & kept[1]
        count += 1
        x = end
        one += starts[0] + SPAN == end
        other += starts[1] + SPAN == end
    return count


def _row(spans: Ints, index: int) -> int:
    return spans[index, Y] if index < len(spans) else _FAR


def _start_in_row(spans: Ints, index: int, row: int) -> int:
    return spans[index, X] if _row(spans, index) == row else _FAR


# Sampling spans for a picture: what is in each block of `shrink` × `shrink` cells.


@driver
def sample_spans(
    spans: Ints2D,
    left: int,
    top: int,
    shrink: int,
    width: int,
    states: Array2D[np.uint8] | None,
    populations: Array2D[np.float32] | None,
) -> int:
    """Note a live state or the count of live cells, for blocks from (left, top), as [y, x].

    Every span must be in one of the array's rows.
    """
    for index in range(len(spans)):
        x, row = spans[index, X], spans[index, Y] // shrink - top
        live = live_bits(spans, index)
        column, into = divmod(x, shrink)
        column, bit, taken = column - left, 0, shrink - into
        if column + SPAN < 0:
            continue
        while live and column < width:
            inside = live & low_bits(min(taken, SPAN))
            if column >= 0:
                if populations is not None:
                    populations[row, column] += np.float32(count_ones(inside))
                if states is not None and inside:
                    states[row, column] = state_at(spans, index, bit + lowest_bit(inside))
            live >>= min(taken, SPAN)
            column, bit, taken = column + 1, bit + taken, shrink
    return 0


# Many small sets of cells in three arrays, so that one driver call can handle them all.

LEFT_OUT = -1  # The population of a set that some stage could not handle.


class Batch(NamedTuple):
    """Set k is `spans[starts[k] : starts[k + 1]]`, and `summaries[k]` is its summary."""

    spans: Ints2D
    starts: Ints
    summaries: Ints2D

    @classmethod
    def empty(cls, sets: int, spans: int, planes: int) -> "Batch":
        shapes = (spans, PLANES + planes), sets + 1, (sets, SUMMARY_FIELDS)
        return cls(*(np.zeros(shape, np.int64) for shape in shapes))
