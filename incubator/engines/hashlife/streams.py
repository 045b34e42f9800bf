"""Streams of ships that pass each other, taken apart so that each is remembered alone.

A self-constructor keeps its tape in streams that go opposite ways. Either stream repeats, but a
square that holds both is new at each offset between them. So such a square is cut along the gaps
between its streams, into bands, and its result is their results overlaid. The idea of running
opposite streams apart is that of Adam P. Goucher's StreamLife.

This is exact under any rule where a 3×3 patch alone decides its centre, and empty stays empty.
A cell's depth is its distance from the outside of the square, less one. After t generations only
the cells of depth t or more are known, and the rest of this account is about those.

1. A square *drifts* on a heading if 4 generations move it by v, which is 1 cell diagonally or 2
   orthogonally. A smallest square is run to find that out. A larger one drifts if all nine of its
   overlapping parts do, since their cells of depth 4 or more cover its own.
2. Then it drifts for good. After 4n generations the 9×9 cells around p are those that began around
   p - nv, which has depth 4 or more since v is slower than light. So 4 more move them by v again.
3. A cell's *lane* is its place across the heading: x, y, x + y or x - y. Moving by v keeps the
   lane, and a neighbour's lane differs by at most 2. Every live cell has a live parent, so between
   multiples of 4 generations a band strays at most 6 lanes, and is seen from at most 8 away.
4. A cut is made only where the lanes within 8 of it are empty, and every band must drift along it.
   So no cell ever sees two bands, and each goes as it would with just the one that it sees.

All else here only chooses the cuts, so it may guess, and may give up: the square is then worked
out as any other is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.nodes import (
    BETWEEN,
    LEAF_LEVEL,
    LEAF_SIDE,
    LEAVES,
    LEVEL,
    LEVEL_BITS,
    NE,
    NW,
    SE,
    SW,
    Lease,
    Store,
    has_room,
    join,
    join_all,
    keep_leaf,
    list_between,
    own_counters,
)
from incubator.engines.column import Kernels, row_of
from incubator.engines.hashlife.base_case import BASE_LEVEL, BASE_SIDE, lay_out, step_squares
from incubator.engines.hashlife.notes import UNKNOWN, recall_headings, remember_headings
from incubator.native import Array2D, Ints, Ints2D
from incubator.native.primitives import MIXER, lowest_bit

# Smaller squares seldom hold two streams. In larger ones a cut would take longer than a result of
# streams that repeat together, and their parts are cut anyway.
LOWEST_SPLIT, HIGHEST_SPLIT = 8, 14
MOST_BANDS = 8
_PERIOD, _CLEARANCE = 4, 8
_GENERATIONS_TO_MOVE_A_CELL = 4

# Directions go clockwise from the east. One and its opposite, 4 further on, make an axis, whose
# lanes are counted in the direction 2 further on.
_DX, _DY = (1, 1, 0, -1, -1, -1, 0, 1), (0, 1, 1, 1, 0, -1, -1, -1)
_DIRECTIONS, _AXES = 8, 4
# A square's headings are a bit for each direction in which it may drift, then a bit for each axis
# along which it may hold only traffic, whichever way each ship goes. At first they come from its
# quarters alone, which is quick. The last bit says that they come from all nine parts, as a proof.
_DRIFTS, _PROVED = 2**_DIRECTIONS - 1, 2 ** (_DIRECTIONS + _AXES)
_ANY_HEADING = 2 * _PROVED - 1

_OVERLAY = _DIRECTIONS  # A kind of edit, beside keeping the side of a cut in each direction.
_FAILED, _BY_QUARTERS = -1, -2  # In place of an edited node.
_KIND, _NODE, _OTHER, _EDITED = range(4)  # A row of the memo.
_NEXT_QUARTER, _QUARTERS = 0, 3  # A row of the stack of edits also has `_NODE` and `_OTHER`.
_MEMO_ROWS = 2**15


class Splitter(NamedTuple):
    """A thread's scratch space. `memo` holds recent edits, each in the row that it hashes to."""

    bands: NDArray[np.int32]  # What `split` found.
    visits: Ints  # One number, which counts the work.
    unsettled: NDArray[np.int32]  # A stack of the nodes whose headings are wanted.
    quarters: Array2D[np.int32]  # For `join_all`.
    edits: Ints2D  # A stack, by level.
    memo: Array2D[np.int32]
    kernels: Kernels
    columns: Ints2D
    lease: Lease

    @classmethod
    def of(cls, kernels: Kernels, columns: Ints, lease: Lease) -> "Splitter":
        """Space for the thread with these `columns` and this `lease`, under these `kernels`."""
        return cls(
            np.zeros(MOST_BANDS, np.int32),
            own_counters(1),
            np.zeros(BETWEEN * HIGHEST_SPLIT, np.int32),
            np.zeros((BETWEEN, 4), np.int32),
            np.zeros((HIGHEST_SPLIT + 1, _QUARTERS + 4), np.int64),
            np.zeros((_MEMO_ROWS, 4), np.int32),
            kernels,
            columns,
            lease,
        )


def highest_split(age: int) -> int:
    """The highest level at which to look for streams, in a run that has reached this `age`.

    A stream repeats only when it has moved the width of a square, so a cut gains nothing sooner.
    """
    return min((age // _GENERATIONS_TO_MOVE_A_CELL).bit_length() - 1, HIGHEST_SPLIT)


def split(store: Store, splitter: Splitter, node: int, level: int) -> int:
    """Cut a `node` of this `level` into `splitter.bands` that never meet, and count them.

    Give 0 if it is not several streams.
    """
    headings = _headings(store, splitter, node, 0) & ~_PROVED
    if headings & _DRIFTS or not headings:
        return 0
    axis, bands = lowest_bit(headings >> _DIRECTIONS), splitter.bands
    bands[0], count, checked, along = node, 1, 0, 1 << axis | 1 << axis + _AXES
    while checked < count:
        band = bands[checked]
        headings = _headings(store, splitter, band, 0)
        if headings & along:
            checked += 1
            continue
        if count == MOST_BANDS or not headings >> _DIRECTIONS + axis & 1:
            return 0
        lane = _lane_between(store, band, level, axis)
        bands[checked] = low = _edited(store, splitter, axis + 2, band, lane, level)
        if low <= 0 or low == band:
            return 0
        bands[count] = _edited(store, splitter, (axis + 6) % _DIRECTIONS, band, -lane, level)
        if bands[count] < 0:
            return 0
        count += 1
    for band in bands[:count]:
        if not _headings(store, splitter, band, _PROVED) & along:
            return 0
    return count


def overlaid(store: Store, splitter: Splitter, node: int, other: int, level: int) -> int:
    """The cells of a `node` and an `other` of this `level`, or -1 if the store is full."""
    return _edited(store, splitter, _OVERLAY, node, other, level)


# Headings.


def _headings(store: Store, splitter: Splitter, root: int, proved: int) -> int:
    """Those of a root, and `proved` if that is not 0. They are 0 if the store is full.

    Most squares hold something that is no ship, so the search ends at the first of those.
    """
    stack, headings = splitter.unsettled, _noted(store, root, proved)
    stack[0], depth = root, int(headings == UNKNOWN)
    while depth:
        node, waiting = stack[depth - 1], depth
        level, headings = store.nodes[node, LEVEL] & LEVEL_BITS, _noted(store, node, proved)
        if headings == UNKNOWN and level == BASE_LEVEL:
            headings = _tried(store, splitter, stack[depth - 1 : depth]) | _PROVED
        elif headings == UNKNOWN:
            headings = _PROVED - 1 | proved
            for quarter in store.nodes[node, :4]:
                own = _noted(store, quarter, proved)
                if own == UNKNOWN:
                    stack[waiting], depth = quarter, waiting + 1
                headings &= own
            if proved and depth == waiting:
                if not has_room(store, splitter.lease, BETWEEN):
                    return 0
                list_between(store, node, splitter.quarters, 0, 1)
                join_all(store, level - 1, splitter.quarters, stack[waiting:])
                for part in stack[waiting : waiting + BETWEEN]:
                    own = _noted(store, part, proved)
                    stack[depth], headings = part, headings & own
                    depth += own == UNKNOWN
        splitter.visits[0] += 1
        if depth == waiting or not headings:
            remember_headings(store, node, headings)
            depth = waiting - 1
    return headings


def _noted(store: Store, node: int, proved: int) -> int:
    """`UNKNOWN` has every bit set, so it rules no heading out."""
    headings = recall_headings(store, node) if node else _ANY_HEADING
    return headings if headings & proved == proved else UNKNOWN


def _tried(store: Store, splitter: Splitter, square: NDArray[np.int32]) -> int:
    """The headings of one of the smallest squares, from running it."""
    columns, before, after = splitter.columns, row_of(_PERIOD), row_of(0)
    lay_out(store, square, columns, before)
    step_squares(splitter.kernels, 0, _PERIOD, columns, BASE_SIDE, _PERIOD)
    lay_out(store, square, columns, before)
    known, drifts = (1 << BASE_SIDE - _PERIOD) - (1 << _PERIOD), 0
    for direction in range(_DIRECTIONS):
        speed, differences = 2 - direction % 2, 0
        dx, dy = speed * _DX[direction], speed * _DY[direction]
        for y in range(_PERIOD, BASE_SIDE - _PERIOD):
            differences |= columns[0, after + y] ^ columns[0, before + y - dy] << 2 + dx >> 2
        drifts |= (differences & known == 0) << direction
    return int(drifts | ((drifts | drifts >> _AXES) & 2**_AXES - 1) << _DIRECTIONS)


# Choosing a cut.


def _lane_between(store: Store, node: int, level: int, axis: int) -> int:
    """A lane midway between two opposite ships that are near each other.

    It is a multiple of a leaf's side, so that overlapping squares make the same cuts.
    """
    forth = _lane_of_a_ship(store, node, level, axis, axis, 0)
    back = _lane_of_a_ship(store, node, level, axis, axis + _AXES, forth)
    forth = _lane_of_a_ship(store, node, level, axis, axis, back)
    return (forth + back + LEAF_SIDE) // 2 & -LEAF_SIDE


def _lane_of_a_ship(store: Store, node: int, level: int, axis: int, heading: int, near: int) -> int:
    """The lane of a cell that seems to go on this `heading`, and is as `near` as can be seen."""
    dx, dy, lane, opposite = _DX[axis + 2], _DY[axis + 2], 0, heading ^ _AXES
    for below in range(level - 1, LEAF_LEVEL - 1, -1):
        least, best, best_lane = 1 << 62, 0, 0
        for quarter in range(4):
            part = store.nodes[node, quarter]
            if part:
                corner = lane + (dx * (quarter & 1) + dy * (quarter >> 1) << below)
                may_be_opposite = _noted(store, part, 0) >> opposite & 1
                doubt = abs(corner + (dx + dy << below - 1) - near) + (may_be_opposite << 32)
                if doubt < least:
                    least, best, best_lane = doubt, part, corner
        node, lane = best, best_lane
    rows = store.leaves[store.nodes[node, NW], 0]
    for y in range(LEAF_SIDE):
        if rows[y]:
            return lane + dx * lowest_bit(rows[y]) + dy * y
    return lane


# Cutting and overlaying, which walk a tree alike, and only where there is something to do.


def _edited(store: Store, splitter: Splitter, kind: int, node: int, other: int, top: int) -> int:
    """`node` with the node `other` over it, or its cells before the lane `other`; or `_FAILED`.

    For a cut, `kind` is the direction in which lanes are counted, from the node's top-left cell.
    """
    level = top
    while True:
        splitter.visits[0] += 1
        if not has_room(store, splitter.lease, HIGHEST_SPLIT):
            return _FAILED
        edited = _at_once(store, splitter, kind, node, other, level)
        if edited == _FAILED:
            return _FAILED
        edit = splitter.edits[level]
        if edited == _BY_QUARTERS:
            edit[_NEXT_QUARTER], edit[_NODE], edit[_OTHER] = 0, node, other
        while edited >= 0:  # Hand it up, and finish each node whose last quarter it is.
            if level == top:
                return edited
            level += 1
            edit = splitter.edits[level]
            edit[_QUARTERS + edit[_NEXT_QUARTER]] = edited
            edit[_NEXT_QUARTER] += 1
            edited = _finished(store, splitter, kind, edit, level)
        level, quarter = level - 1, edit[_NEXT_QUARTER]
        node = store.nodes[edit[_NODE], quarter]
        if kind == _OVERLAY:
            other = store.nodes[edit[_OTHER], quarter]
        else:
            other = edit[_OTHER] - (_DX[kind] * (quarter & 1) + _DY[kind] * (quarter >> 1) << level)


def _at_once(store: Store, splitter: Splitter, kind: int, node: int, other: int, level: int) -> int:
    """An edit that needs no look at the node's quarters, or else `_BY_QUARTERS`."""
    if kind == _OVERLAY:
        if not (node and other):
            return node | other
    else:
        dx, dy, last = _DX[kind], _DY[kind], (1 << level) - 1
        if not node or (max(dx, 0) + max(dy, 0)) * last < other - _CLEARANCE:
            return node
        if (min(dx, 0) + min(dy, 0)) * last > other + _CLEARANCE:
            return 0
    row = splitter.memo[_memo_row(kind, node, other)]
    if row[_KIND] == kind and row[_NODE] == node and row[_OTHER] == other:
        return int(row[_EDITED])
    if level > LEAF_LEVEL:
        return _BY_QUARTERS
    edited = _edited_leaf(store, kind, node, other)
    row[_KIND], row[_NODE], row[_OTHER], row[_EDITED] = kind, node, other, edited
    return edited


def _edited_leaf(store: Store, kind: int, leaf: int, other: int) -> int:
    rows, edited = store.leaves[store.nodes[leaf, NW], 0], store.leaves[store.counts[LEAVES], 0]
    for y in range(LEAF_SIDE):
        edited[y] = live = rows[y]
        if kind == _OVERLAY:
            edited[y] |= store.leaves[store.nodes[other, NW], 0, y]
            continue
        for x in range(LEAF_SIDE if live else 0):
            beyond = _DX[kind] * x + _DY[kind] * y - other
            if live >> x & 1 and abs(beyond) <= _CLEARANCE:
                return _FAILED
            edited[y] &= ~((beyond > 0) << x)
    return keep_leaf(store)


def _finished(store: Store, splitter: Splitter, kind: int, edit: Ints, level: int) -> int:
    """The node from an edit's four quarters, or `_BY_QUARTERS` while some are still to do."""
    if edit[_NEXT_QUARTER] < 4:
        return _BY_QUARTERS
    parts, row = edit[_QUARTERS:], splitter.memo[_memo_row(kind, edit[_NODE], edit[_OTHER])]
    edited, changes = edit[_NODE], 0
    for quarter in range(4):
        changes |= parts[quarter] ^ store.nodes[edited, quarter]
    if changes:
        edited = join(store, level, parts[NW], parts[NE], parts[SW], parts[SE])
    row[_KIND], row[_NODE], row[_OTHER], row[_EDITED] = kind, edit[_NODE], edit[_OTHER], edited
    return int(edited)


def _memo_row(kind: int, node: int, other: int) -> int:
    return ((node << 32) + (other << 4) + kind) * MIXER >> 40 & _MEMO_ROWS - 1
