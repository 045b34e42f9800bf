"""Blocks: cells as upright stacks of words, the form in which engines and arrays hand them over."""

from typing import NamedTuple

import numpy as np

from incubator.cells.spans import PLANES, SPAN, X, cover, low_bits, shifted
from incubator.geometry import Box
from incubator.limits import require_memory
from incubator.native import Ints, driver
from incubator.native.primitives import count_ones, highest_bit, lowest_bit

_FAR = 2**62


class Blocks(NamedTuple):
    """A view of `words[block, plane, row]`, where the blocks listed in `used` hold cells.

    Bit i of row r of block `used[k]` is the cell (`x[k]` + i * `pitch`, `y[k]` + r). The first
    and last `margin` rows of a block are not cells. No word is negative.
    """

    words: Ints
    used: Ints
    x: Ints
    y: Ints
    margin: int
    pitch: int = 1

    def measure(self) -> tuple[int, Box]:
        """The population and the bounding box."""
        corners = np.empty(4, np.int64)
        population = _measure(self, corners)
        return population, Box.spanning(*corners.tolist()) if population else Box()

    def spans(self) -> Ints:
        """The cells as spans. Blocks with different y must not share a row.

        The pitch must be 1, and no word may have cells `SPAN` or more apart.
        """
        assert self.pitch == 1
        live_rows = np.empty(len(self.used), np.int64)
        most = _count_live_rows(self, live_rows)
        kept = np.flatnonzero(live_rows)
        order = kept[np.lexsort((self.x[kept], self.y[kept]))]
        blocks = Blocks(self.words, self.used[order], self.x[order], self.y[order], self.margin)
        planes = self.words.shape[1]
        require_memory(self.words.nbytes + most * (PLANES + planes) * 8, "the pattern")
        spans = np.zeros((most, PLANES + planes), np.int64)
        return spans[: _pack(blocks, spans)]


def _live(words: Ints, block: int, row: int) -> int:
    live: int = words[block, 0, row]
    for plane in range(1, words.shape[1]):
        live |= words[block, plane, row]
    return live


@driver
def _measure(blocks: Blocks, corners: Ints) -> int:
    population = 0
    left, top, right, bottom = _FAR, _FAR, -_FAR, -_FAR
    for k in range(len(blocks.used)):
        block = blocks.used[k]
        first, last = blocks.margin, blocks.words.shape[2] - blocks.margin - 1
        columns = 0
        for row in range(first, last + 1):
            live = _live(blocks.words, block, row)
            population += count_ones(live)
            columns |= live
        if columns:
            left = min(left, blocks.x[k] + lowest_bit(columns) * blocks.pitch)
            right = max(right, blocks.x[k] + highest_bit(columns) * blocks.pitch)
            while blocks.y[k] + first < top and not _live(blocks.words, block, first):
                first += 1
            while blocks.y[k] + last > bottom and not _live(blocks.words, block, last):
                last -= 1
            top = min(top, blocks.y[k] + first)
            bottom = max(bottom, blocks.y[k] + last)
    corners[0], corners[1], corners[2], corners[3] = left, top, right, bottom
    return population


@driver
def _count_live_rows(blocks: Blocks, counts: Ints) -> int:
    """For each block, and in all. A row with cells in several planes is counted for each."""
    total = 0
    for k in range(len(blocks.used)):
        count = 0
        for rows in blocks.words[blocks.used[k]]:
            for row in range(len(rows)):
                count += rows[row] != 0
        counts[k] = count
        total += min(count, blocks.words.shape[2])
    return total


@driver
def _pack(blocks: Blocks, spans: Ints) -> int:
    """Turn blocks in reading order into spans. Each live row adds one at most."""
    words = blocks.words
    count = start = 0
    while start < len(blocks.used):
        end = start + 1
        while end < len(blocks.used) and blocks.y[end] == blocks.y[start]:
            end += 1
        for row in range(blocks.margin, words.shape[2] - blocks.margin):
            for k in range(start, end):
                live = _live(words, blocks.used[k], row)
                while live:
                    count = cover(spans, count, blocks.x[k] + lowest_bit(live), blocks.y[k] + row)
                    offset = blocks.x[k] - spans[count - 1, X]
                    taken = live & low_bits(min(SPAN - offset, 63))
                    for plane in range(words.shape[1]):
                        bits = words[blocks.used[k], plane, row] & taken
                        spans[count - 1, PLANES + plane] |= shifted(bits, offset)
                    live ^= taken
        start = end
    return count
