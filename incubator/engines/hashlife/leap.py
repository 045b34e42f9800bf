"""One leap of 2^k generations, on a stack of its own, so that it can stop and go on at any point.

`frames[level]` is the work in hand at that level: a node's 13 parts, each replaced by its result
when that is known, then the node itself, how many parts are done, and at last its own result.

A node remembers two results: that of a full leap for its level, and that of the latest shorter one,
whose tag is kept beside its level. Each is stored as one more than its number, so 0 means unknown.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.nodes import (
    FULL_RESULT,
    LEAF_LEVEL,
    LEAF_SIDE,
    LEAVES,
    LEVEL,
    LEVEL_BITS,
    NE,
    NODES,
    NW,
    PART_RESULT,
    SE,
    SW,
    Store,
    join,
    keep_leaf,
    leaf_row,
    middle,
    prefetch_join,
)
from incubator.engines.column import Kernels, row_of, step_rows
from incubator.native import Ints, driver

_FIRST_PARTS, PARTS = 9, 13  # The results of the first nine make the last four.
NODE, DONE, RESULT, FRAME_WORDS = range(PARTS, PARTS + 4)
FINISHED, PAUSED, FULL = range(3)
_BASE_LEVEL, _HALF = LEAF_LEVEL + 1, LEAF_SIDE // 2
_POWERS = 64  # More than any leap's power.
_WORK_PER_PART = 400  # Mostly waiting for memory, in the units of `Kernels.cost`.
_ROWS_PER_BASE_NODE = 8 * 3 * _HALF  # At most: 8 generations of three half-leaves of rows.
_MOST_NODES_PER_PART = 8  # What one turn of the loop can add to the store, rounded up.


class Leap(NamedTuple):
    """A leap of 2^`power` generations from a root of `level`. Only one generation can start odd."""

    kernels: Kernels
    level: int
    power: int
    parity: int
    budget: int
    current_level: Ints  # One number: the level of the frame to go on with.


def nodes_in_use(leap: Leap | None, frames: Ints) -> NDArray[np.bool_]:
    """Which entries of the frames hold nodes that the leap still needs."""
    in_use, lowest = np.zeros(frames.shape, bool), leap.current_level[0] if leap else 0
    for level in range(lowest, leap.level + 1) if leap else ():
        done = frames[level, DONE]
        found = _FIRST_PARTS if done < _FIRST_PARTS else PARTS
        if level == lowest and done in (0, _FIRST_PARTS):  # The next group has yet to be found.
            found = done
        in_use[level, :found] = in_use[level, NODE] = True
    return in_use


@driver
def work_on(store: Store, leap: Leap, frames: Ints, columns: Ints) -> int:
    """When it has `FINISHED`, the result is in the frame of the leap's level."""
    nodes, level, budget = store.nodes, leap.current_level[0], leap.budget
    tag = (1 + leap.power + _POWERS * leap.parity) * (LEVEL_BITS + 1)
    while True:
        leap.current_level[0], frame = level, frames[level]
        room = min(len(nodes) - store.counts[NODES], len(store.leaves) - store.counts[LEAVES])
        if room < _MOST_NODES_PER_PART:
            return FULL
        if budget < 0:
            return PAUSED
        budget -= _WORK_PER_PART
        done, is_full_speed = frame[DONE], leap.power >= level - 2

        if done == PARTS:
            result = join(store, level - 1, frame[9], frame[10], frame[11], frame[12])
            _remember(store, frame[NODE], result, level, 0 if is_full_speed else tag)
            if level == leap.level:
                frame[RESULT] = result
                return FINISHED
            level += 1
        else:
            if done == 0:
                _find_nine_parts(store, frame, level)
            if done == _FIRST_PARTS:
                _find_four_parts(store, frame, level, is_full_speed)
                if not is_full_speed:
                    continue
            part, part_tag = frame[done], 0 if leap.power >= level - 3 else tag
            result = _recall(store, part, part_tag)
            if result < 0 and level - 1 > _BASE_LEVEL:
                level -= 1
                frames[level, NODE], frames[level, DONE] = part, 0
                continue
            if result < 0:
                result = _step_cells(store, leap, columns, part)
                _remember(store, part, result, _BASE_LEVEL, part_tag)
                budget -= _ROWS_PER_BASE_NODE * leap.kernels.cost
        frames[level, frames[level, DONE]] = result
        frames[level, DONE] += 1


def _find_nine_parts(store: Store, frame: Ints, level: int) -> None:
    """All at once, so that the processor can wait for their memory together."""
    nodes = store.nodes
    node = nodes[frame[NODE]]
    frame[0], frame[2], frame[6], frame[8] = node[NW], node[NE], node[SW], node[SE]
    a, b, c, d = nodes[node[NW]], nodes[node[NE]], nodes[node[SW]], nodes[node[SE]]
    between = (
        (a[NE], b[NW], a[SE], b[SW]),
        (a[SW], a[SE], c[NW], c[NE]),
        (a[SE], b[SW], c[NE], d[NW]),
        (b[SW], b[SE], d[NW], d[NE]),
        (c[NE], d[NW], c[SE], d[SW]),
    )
    for nw, ne, sw, se in between:
        prefetch_join(store, nw, ne, sw, se)
    for index, (nw, ne, sw, se) in enumerate(between):
        frame[(1, 3, 4, 5, 7)[index]] = join(store, level - 1, nw, ne, sw, se)


def _find_four_parts(store: Store, frame: Ints, level: int, is_full_speed: bool) -> None:
    """From the 3×3 of results. If those have used up the time, the four are only their middles."""
    for first in (0, 1, 3, 4):
        prefetch_join(store, frame[first], frame[first + 1], frame[first + 3], frame[first + 4])
    for index, first in enumerate((0, 1, 3, 4)):
        nw, ne, sw, se = frame[first], frame[first + 1], frame[first + 3], frame[first + 4]
        if is_full_speed:
            frame[_FIRST_PARTS + index] = join(store, level - 1, nw, ne, sw, se)
        else:
            frame[_FIRST_PARTS + index] = middle(store, level - 2, nw, ne, sw, se)
            frame[DONE] += 1


def _recall(store: Store, node: int, tag: int) -> int:
    """A node's result, or -1 if it is not known."""
    row = store.nodes[node]
    if not node:
        return 0
    if not tag:
        return int(row[FULL_RESULT] - 1)
    return int(row[PART_RESULT] - 1) if row[LEVEL] & ~LEVEL_BITS == tag else -1


def _remember(store: Store, node: int, result: int, level: int, tag: int) -> None:
    if tag:
        store.nodes[node, PART_RESULT], store.nodes[node, LEVEL] = result + 1, level | tag
    else:
        store.nodes[node, FULL_RESULT] = result + 1


def _step_cells(store: Store, leap: Leap, columns: Ints, node: int) -> int:
    """The middle of a node of four leaves, up to 8 generations later."""
    nw, ne, sw, se = (
        store.nodes[node, NW],
        store.nodes[node, NE],
        store.nodes[node, SW],
        store.nodes[node, SE],
    )
    generations = 1 << min(leap.power, 3)
    # A word has room for two rows, so the upper and lower half of the result are made side by side.
    for plane in range(len(columns)):
        window = columns[plane, row_of(generations) :]
        for row in range(_HALF):
            first, second = (
                leaf_row(store, nw, ne, plane, row),
                leaf_row(store, nw, ne, plane, _HALF + row),
            )
            third, fourth = (
                leaf_row(store, sw, se, plane, row),
                leaf_row(store, sw, se, plane, _HALF + row),
            )
            window[row] = first | second << 32
            window[_HALF + row] = second | third << 32
            window[2 * _HALF + row] = third | fourth << 32
    for age in range(generations):
        # Only the rows that can still reach the middle are worked out.
        spare = generations - age & -2
        start = row_of(generations - age) + _HALF - spare
        step_rows(leap.kernels, leap.parity + age, columns, start, _HALF + 2 * spare)
    for plane in range(len(columns)):
        leaf = store.leaves[store.counts[LEAVES], plane]
        for row in range(_HALF):
            word = columns[plane, row_of(0) + _HALF + row]
            leaf[row], leaf[_HALF + row] = word >> _HALF, word >> 32 + _HALF
    return keep_leaf(store)
