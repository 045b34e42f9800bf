"""The population and box of a quadtree, from a summary of each node that is worked out once.

A summary describes a node from its own top-left corner. Its population is HIGH * 2^60 + LOW. ROWS
counts the rows of its leaves that have a cell, up to 2^60, which bounds its spans. STATE is the
highest.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.cell_set import require_within_reach
from incubator.cells.nodes import LEAF_LEVEL, LEAF_SIDE, LEVEL, LEVEL_BITS, MOST_LEVELS, NW, Store
from incubator.cells.spans import low_bits
from incubator.geometry import Box
from incubator.native import Ints, Ints2D, driver
from incubator.native.primitives import count_ones, highest_bit, lowest_bit

LOW, HIGH, LEFT, TOP, RIGHT, BOTTOM, ROWS, STATE = range(8)
LOW_BITS = 60
_FAR = 2**63 - 1


class TreeMeasures(NamedTuple):
    population: int
    bounds: Box
    most_spans: int
    highest_state: int


class Summaries(NamedTuple):
    """A node's summary is `table[rows[node]]`. Row 0 is the empty node's, or stands for none."""

    rows: NDArray[np.int32]
    table: Ints2D
    used: Ints  # One number: the rows of the table.
    stack: Ints

    @classmethod
    def empty(cls, nodes: int, room: int) -> "Summaries":
        scratch = np.ones(1, np.int64), np.zeros(4 * MOST_LEVELS, np.int64)
        return cls(np.zeros(nodes, np.int32), np.zeros((room, STATE + 1), np.int64), *scratch)

    @staticmethod
    def size(nodes: int, room: int) -> int:
        return 4 * nodes + 8 * (STATE + 1) * room

    def measure(self, store: Store, root: int, level: int) -> TreeMeasures | None:
        """The measures of the tree under a root, or None if the table of summaries fills."""
        row = _summarise(store, self, root)
        if row < 0:
            return None
        low, high, left, top, right, bottom, rows, state = self.table[row].tolist()
        half = 1 << level - 1
        box = (
            Box(left - half, top + 1 - half, right - left + 1, bottom - top + 1) if root else Box()
        )
        require_within_reach(box)
        return TreeMeasures((high << LOW_BITS) + low, box, rows, state)


@driver
def _summarise(store: Store, summaries: Summaries, root: int) -> int:
    """Give the root's row, or -1. Only nodes that have no summary yet are visited."""
    rows, stack, used = summaries.rows, summaries.stack, summaries.used
    stack[0], depth = root, int(root != 0)
    while depth:
        node, waiting = stack[depth - 1], depth
        is_leaf = store.nodes[node, LEVEL] == LEAF_LEVEL
        if rows[node]:
            depth -= 1
            continue
        for quarter in range(0 if is_leaf else 4):
            stack[depth] = child = store.nodes[node, quarter]
            depth += (child != 0) & (rows[child] == 0)
        if depth == waiting:
            if used[0] == len(summaries.table):
                return -1
            if is_leaf:
                _of_leaf(store.leaves[store.nodes[node, NW]], summaries.table[used[0]])
            else:
                _of_quarters(store.nodes[node], summaries, summaries.table[used[0]])
            rows[node] = used[0]
            used[0] += 1
    return int(rows[root])


def _of_leaf(leaf: NDArray[np.uint16], own: Ints) -> None:
    across = down = population = highest = 0
    for y in range(LEAF_SIDE):
        live, state, greatest = 0, 0, -1
        for plane in range(len(leaf) - 1, -1, -1):
            bits = int(leaf[plane, y])
            live |= bits
            if greatest & bits:  # The cells of the row that may yet have its highest state.
                greatest, state = greatest & bits, state | 1 << plane
        across, down = across | live, down | (live != 0) << y
        population, highest = population + count_ones(live), max(highest, state)
    own[LOW], own[ROWS], own[STATE] = population, count_ones(down), highest
    own[LEFT], own[RIGHT] = lowest_bit(across), highest_bit(across)
    own[TOP], own[BOTTOM] = lowest_bit(down), highest_bit(down)


def _of_quarters(node: NDArray[np.int32], summaries: Summaries, own: Ints) -> None:
    left, top, right, bottom, half = _FAR, _FAR, 0, 0, 1 << (node[LEVEL] & LEVEL_BITS) - 1
    for quarter in range(4):
        if node[quarter]:
            part = summaries.table[summaries.rows[node[quarter]]]
            x, y = (quarter & 1) * half, (quarter >> 1) * half
            own[LOW] += part[LOW]
            own[HIGH] += part[HIGH]
            own[ROWS] = min(own[ROWS] + part[ROWS], 1 << LOW_BITS)
            own[STATE] = max(own[STATE], part[STATE])
            left, right = min(left, x + part[LEFT]), max(right, x + part[RIGHT])
            top, bottom = min(top, y + part[TOP]), max(bottom, y + part[BOTTOM])
    own[HIGH] += own[LOW] >> LOW_BITS
    own[LOW] &= low_bits(LOW_BITS)
    own[LEFT], own[TOP], own[RIGHT], own[BOTTOM] = left, top, right, bottom
