"""Blocks: cells as upright stacks of words, the form in which engines and arrays hand them over."""

from typing import NamedTuple

import numpy as np

from incubator.cells.spans import PLANES, SPAN, X, Y, cover, low_bits, shifted
from incubator.geometry import Box
from incubator.limits import MAX_STATES
from incubator.memory import new_array
from incubator.native import Ints, Ints2D, Ints3D, driver
from incubator.native.primitives import count_ones, highest_bit, lowest_bit

BLOCK = 2  # The column of `Blocks.places` that follows X and Y.
_FAR = 2**62
_FEW_BLOCKS = 32  # A driver sorts this many by insertion sooner than NumPy can be called.


class Blocks(NamedTuple):
    """A view of `words[block, plane, row]`. Each row of `places` is an x, a y and a block.

    Bit i of row r of that block is the cell (x + i * `pitch`, y + r). The first and last `margin`
    rows of a block are not cells. No word is negative.
    """

    words: Ints3D
    places: Ints2D
    margin: int = 0
    pitch: int = 1

    @classmethod
    def in_a_line(cls, words: Ints, x: int, y: int, dx: int, dy: int) -> "Blocks":
        """Every block of `words`, the first at (x, y), and each next (dx, dy) further on."""
        return cls(words, np.arange(len(words))[:, None] * (dx, dy, 1) + (x, y, 0))

    def measure(self) -> tuple[int, Box]:
        """The population and the bounding box."""
        row = np.empty(5, np.int64)
        measure_blocks(self, row)
        population, *box = row.tolist()
        return population, Box._make(box)

    def counts(self) -> dict[int, int]:
        """The number of cells in each live state that is present."""
        counts = np.zeros(MAX_STATES, np.int64)
        _count_states(self, counts)
        present = np.flatnonzero(counts)
        return dict(zip(present.tolist(), counts[present].tolist(), strict=True))

    def spans(self) -> Ints:
        """The cells as spans. This sorts `places`. Blocks with different y must not share a row.

        The pitch must be 1, and no word may have cells `SPAN` or more apart.
        """
        words, places = self.words, self.places
        if len(places) > _FEW_BLOCKS:
            places[:] = places[np.lexsort((places[:, X], places[:, Y]))]
        most, columns = sort_and_count_rows(self), PLANES + words.shape[1]
        spans = new_array((most, columns), np.int64, "the pattern", beside=words.nbytes)
        return spans[: pack(self, spans)]


def _live(words: Ints, block: int, row: int) -> int:
    live: int = words[block, 0, row]
    for plane in range(1, words.shape[1]):
        live |= words[block, plane, row]
    return live


def put_measures(row: Ints, population: int, left: int, top: int, right: int, bottom: int) -> None:
    """Fill a row with a population and its box's x, y, width and height."""
    row[0] = population
    row[1], row[2] = (left, top) if population else (0, 0)
    row[3], row[4] = (right - left + 1, bottom - top + 1) if population else (0, 0)


@driver
def measure_blocks(blocks: Blocks, measures: Ints) -> int:
    words, population = blocks.words, 0
    left, top, right, bottom = _FAR, _FAR, -_FAR, -_FAR
    for k in range(len(blocks.places)):
        x, y, block = blocks.places[k, X], blocks.places[k, Y], blocks.places[k, BLOCK]
        first, last = blocks.margin, words.shape[2] - blocks.margin - 1
        columns = 0
        for row in range(first, last + 1):
            live = _live(words, block, row)
            population += count_ones(live)
            columns |= live
        if columns:
            left = min(left, x + lowest_bit(columns) * blocks.pitch)
            right = max(right, x + highest_bit(columns) * blocks.pitch)
            while y + first < top and not _live(words, block, first):
                first += 1
            while y + last > bottom and not _live(words, block, last):
                last -= 1
            top, bottom = min(top, y + first), max(bottom, y + last)
    put_measures(measures, population, left, top, right, bottom)
    return 0


@driver
def _count_states(blocks: Blocks, counts: Ints) -> int:
    words = blocks.words
    for k in range(len(blocks.places)):
        block = blocks.places[k, BLOCK]
        for row in range(blocks.margin, words.shape[2] - blocks.margin):
            live = _live(words, block, row)
            while live:  # Count all the cells that have the state of the first one left.
                bit, alike, state = lowest_bit(live), live, 0
                for plane in range(words.shape[1]):
                    digit = words[block, plane, row] >> bit & 1
                    alike &= words[block, plane, row] ^ digit - 1
                    state |= digit << plane
                counts[state] += count_ones(alike)
                live ^= alike
    return 0


@driver
def sort_and_count_rows(blocks: Blocks) -> int:
    """Put the places in reading order, by insertion, and give a bound on the live rows."""
    places, total = blocks.places, 0
    for k in range(len(places)):
        x, y, block = places[k, X], places[k, Y], places[k, BLOCK]
        to = k
        while to and (places[to - 1, Y] > y or (places[to - 1, Y] == y and places[to - 1, X] > x)):
            for column in range(3):
                places[to, column] = places[to - 1, column]
            to -= 1
        places[to, X], places[to, Y], places[to, BLOCK] = x, y, block
        count = 0
        for rows in blocks.words[block]:
            for row in range(len(rows)):
                count += rows[row] != 0
        total += min(count, blocks.words.shape[2])
    return total


@driver
def pack(blocks: Blocks, spans: Ints2D) -> int:
    """Turn blocks in reading order into spans, which must be zeros. A live row adds one at most."""
    words, places = blocks.words, blocks.places
    count = start = 0
    while start < len(places):
        end, top = start + 1, places[start, Y]
        while end < len(places) and places[end, Y] == top:
            end += 1
        for row in range(blocks.margin, words.shape[2] - blocks.margin):
            for k in range(start, end):
                live = _live(words, places[k, BLOCK], row)
                while live:
                    count = cover(spans, count, places[k, X] + lowest_bit(live), top + row)
                    offset = places[k, X] - spans[count - 1, X]
                    taken = live & low_bits(min(SPAN - offset, 63))
                    for plane in range(words.shape[1]):
                        bits = words[places[k, BLOCK], plane, row] & taken
                        spans[count - 1, PLANES + plane] |= shifted(bits, offset)
                    live ^= taken
        start = end
    return count
