"""Bill Gosper's HashLife: a square's future is worked out once, and then remembered.

The result of a node of level k is its middle, of level k - 1, up to 2^(k - 2) generations later.
Nine overlapping squares of half its size give nine results, and those give four more, which tile
the middle. At level 5 the rule's own kernel does the work.

`cells/nodes.py` stores the squares. This file has the base case, then a leap that can pause at any
point, then the collection of garbage, and last `HashLife` itself, which chooses the leaps.
"""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator import interrupts
from incubator.cells import Cells
from incubator.cells.cell_set import TOO_FAR, planes_for
from incubator.cells.nodes import (
    FULL_RESULT,
    LEAF_LEVEL,
    LEAF_SIDE,
    LEAVES,
    LEVEL,
    LEVEL_BITS,
    MOST_LEVELS,
    MOST_NODES,
    NE,
    NEXT,
    NODES,
    NW,
    PART_RESULT,
    RESIZING_ROOM,
    SE,
    SW,
    Store,
    Summaries,
    TreeMeasures,
    copy_leaf,
    join_all,
    keep_leaves,
    middle,
    rehash,
    resize_root,
)
from incubator.cells.quadtree import HIGHEST_LEVEL, Quadtree
from incubator.engines.column import Kernels, new_columns, row_of, step_rows
from incubator.engines.engine import Engine
from incubator.engines.thread_pool import WORK_PER_STEP
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.kernels import WIDEST_LANES
from incubator.memory import is_affordable, require_memory
from incubator.native import Array2D, Array3D, Ints, Ints2D, driver
from incubator.native.primitives import address_of, load_quad, prefetch, store_quad
from incubator.pattern import Pattern, rule_period

# The results of nodes of four leaves, from the rule's own kernel.
#
# A batch of them is stacked in a column, two side by side in each word. Each spoils its neighbours'
# outer cells, but not the middle that is wanted.

BATCH = 32  # The most nodes that a frame works on at once.
ROWS_PER_NODE = LEAF_SIDE
_SIDE, _BORDER = 2 * LEAF_SIDE, LEAF_SIDE // 2


def step_leaves(
    store: Store,
    kernels: Kernels,
    parity: int,
    generations: int,
    columns: Ints,
    batch: NDArray[np.int32],
    results: NDArray[np.int32],
) -> None:
    """Put the middle of each node, up to 8 generations later, in `results`."""
    leaves, count = store.leaves, len(batch)
    for index in range(4 * count):
        prefetch(address_of(leaves[_place(store, batch, index >> 2, index & 3)]))
    for half in range(count + 1 & -2):
        index, west = half & -2, 2 * (half & 1)
        a, b = _place(store, batch, index, west), _place(store, batch, index, west + 1)
        c, d = _place(store, batch, index + 1, west), _place(store, batch, index + 1, west + 1)
        for plane in range(len(columns)):
            window = columns[plane, row_of(generations) + half * LEAF_SIDE :]
            for y in range(LEAF_SIDE):
                left = np.int64(leaves[a, plane, y]) | np.int64(leaves[b, plane, y]) << LEAF_SIDE
                right = np.int64(leaves[c, plane, y]) | np.int64(leaves[d, plane, y]) << LEAF_SIDE
                window[y] = left | right << _SIDE

    rows = (count + 1 >> 1) * _SIDE
    for left_after in range(generations - 1, -1, -1):
        skipped = _BORDER - left_after & -(WIDEST_LANES // 2)  # These cannot reach a middle.
        start, age = row_of(left_after + 1) + skipped, generations - 1 - left_after
        # A root is centred on (0, 1), so every square starts at an even x and an odd y.
        step_rows(kernels, parity + age, columns, start, rows - 2 * skipped, 0, 1)

    for plane in range(len(columns)):
        for index in range(count):
            leaf = leaves[store.counts[LEAVES] + index, plane]
            window = columns[plane, row_of(0) + (index >> 1) * _SIDE + _BORDER :]
            for row in range(LEAF_SIDE):
                leaf[row] = window[row] >> _BORDER + _SIDE * (index & 1)
    keep_leaves(store, results[:count])


def _place(store: Store, batch: NDArray[np.int32], index: int, quarter: int) -> int:
    """Where a quarter's cells are. After the last node comes an empty one."""
    node = batch[index] if index < len(batch) else 0
    return int(store.nodes[store.nodes[node, quarter], NW])


# One leap of 2^k generations, on a stack of its own, so that it can stop and go on at any point.
#
# Each level has a frame, which works on a batch of nodes at once. Most of the time goes in waiting
# for memory, and the waits of a batch overlap. A frame finds the nine parts of each of its nodes,
# then their results, then four parts from those, their results, and at last the nodes' own. Parts
# whose results are not known go to the frame below, a batch at a time.
#
# A node remembers two results: that of a full leap for its level, and that of the latest shorter
# one, whose tag is kept beside its level. Each is stored as one more than its number, so 0 means
# unknown.

FINISHED, PAUSED, FULL = range(3)
_NINE, _FOUR, _BETWEEN = 9, 4, 5  # Parts of a node. Five of the nine lie between its quarters.
_OWN, _PARTS, _RESULTS = range(3)
_UNKNOWN = -1
_BASE_LEVEL = LEAF_LEVEL + 1
_POWERS = 64  # More than any leap's power.
_WORK_PER_NODE = 1000  # For each of its three turns, in the units of `Kernels.cost`.


class Leap(NamedTuple):
    """A leap of 2^`power` generations from a root of `level`. Only one generation can start odd."""

    kernels: Kernels
    level: int
    power: int
    parity: int
    budget: int
    slowness: int  # In the leap, a cell's influence spreads by up to 2^(`power` + this).


class LeapStack(NamedTuple):
    """`nodes[level]` has three rows: the batch, its parts, and their results or `_UNKNOWN`.

    Part k of node i of a batch of n is at k * n + i. The nine are the five between the quarters,
    from north to south, and then the quarters.
    """

    nodes: Array3D[np.int32]
    sizes: Ints2D  # [level] is the nodes in the batch, and the parts of each: 0, then 9, then 4.
    current_level: Ints  # One number: the level of the frame to go on with.
    quarters: Array2D[np.int32]  # Scratch space, for `join_all`.

    @classmethod
    def empty(cls) -> "LeapStack":
        nodes = np.zeros((MOST_LEVELS, 3, _NINE * BATCH), np.int32)
        quarters = np.zeros((_BETWEEN * BATCH, 4), np.int32)
        return cls(nodes, np.zeros((MOST_LEVELS, 2), np.int64), np.zeros(1, np.int64), quarters)

    def begin(self, root: int, level: int) -> None:
        self.nodes[level, _OWN, 0], self.sizes[level], self.current_level[0] = root, (1, 0), level

    def result(self, leap: Leap) -> int:
        """The node that the leap gave, once `work_on` has `FINISHED`."""
        return self.nodes.item(leap.level, _PARTS, 0)

    def in_use(self, leap: Leap | None) -> NDArray[np.bool_]:
        """Which entries of `nodes` the leap still needs."""
        in_use = np.zeros(self.nodes.shape, bool)
        for level in range(self.current_level[0], leap.level + 1) if leap else ():
            count, parts = self.sizes[level]
            in_use[level, _OWN, :count] = in_use[level, _PARTS:, : count * parts] = True
        in_use[self.nodes == _UNKNOWN] = False
        return in_use

    def share_done(self, leap: Leap) -> float:
        below = 0.0  # The nodes' worth of work that is done in the frame below.
        for level in range(self.current_level[0], leap.level + 1):
            count, parts = self.sizes[level].tolist()
            known = np.count_nonzero(self.nodes[level, _RESULTS, : count * parts] != _UNKNOWN)
            below = (_NINE * count * (parts == _FOUR) + known + below) / (_NINE + _FOUR)
        return float(below)


@driver
def work_on(store: Store, leap: Leap, frames: LeapStack, columns: Ints2D) -> int:
    level, budget = frames.current_level[0], leap.budget
    short_tag = (1 + leap.power + _POWERS * leap.parity) * (LEVEL_BITS + 1)
    reach = leap.power + leap.slowness
    while True:
        frames.current_level[0] = level
        room = min(len(store.nodes) - store.counts[NODES], len(store.leaves) - store.counts[LEAVES])
        if room <= _BETWEEN * BATCH:
            return FULL
        if budget < 0:
            return PAUSED
        frame, count, parts = frames.nodes[level], frames.sizes[level, 0], frames.sizes[level, 1]
        budget -= count * _WORK_PER_NODE
        tag = 0 if reach >= level - 2 else short_tag

        if level == _BASE_LEVEL:
            generations = 1 << min(leap.power, 3 - leap.slowness)
            own, results = frame[_OWN, :count], frame[_PARTS]
            step_leaves(store, leap.kernels, leap.parity, generations, columns, own, results)
            budget -= count * generations * ROWS_PER_NODE * leap.kernels.cost
        elif parts == _NINE and tag:  # Those results have used up the time.
            _take_middles(store, frame, count, level, frames.quarters)
        else:
            joins = _list_quarters(store, frame, count, parts, frames.quarters)
            join_all(store, level - 1, frames.quarters[:joins], frame[_PARTS])
            for index in range(_NINE * count):
                frame[_RESULTS, index] = _UNKNOWN

        if level == _BASE_LEVEL or parts == _FOUR:
            for index in range(count):
                _remember(store, frame[_OWN, index], frame[_PARTS, index], level, tag)
            if level == leap.level:
                return FINISHED
            level += 1
        else:
            frames.sizes[level, 1] = _FOUR if parts else _NINE
        if _look_up(store, frames, level, 0 if reach >= level - 3 else short_tag):
            level -= 1


def _list_quarters(
    store: Store, frame: NDArray[np.int32], count: int, parts: int, quarters: NDArray[np.int32]
) -> int:
    """List the quarters of each square that the frame needs next, and count the squares."""
    nodes, results = store.nodes, frame[_RESULTS]
    for i in range(count):
        if parts == _FOUR:
            for quarter in range(4):
                quarters[i, quarter] = results[quarter * count + i]
        elif parts == _NINE:
            _four_from_nine(results, i, count, quarters)
        else:
            for quarter in range(4):
                child = frame[_PARTS, (_BETWEEN + quarter) * count + i] = nodes[
                    frame[_OWN, i], quarter
                ]
                prefetch(address_of(nodes) + 32 * child)
    if parts:
        return count if parts == _FOUR else _FOUR * count
    for i in range(count):
        own = nodes[frame[_OWN, i]]
        a, b, c, d = nodes[own[NW]], nodes[own[NE]], nodes[own[SW]], nodes[own[SE]]
        _put(quarters, i, a[NE], b[NW], a[SE], b[SW])
        _put(quarters, count + i, a[SW], a[SE], c[NW], c[NE])
        _put(quarters, 2 * count + i, a[SE], b[SW], c[NE], d[NW])
        _put(quarters, 3 * count + i, b[SW], b[SE], d[NW], d[NE])
        _put(quarters, 4 * count + i, c[NE], d[NW], c[SE], d[SW])
    return _BETWEEN * count


def _four_from_nine(nine: NDArray[np.int32], i: int, n: int, quarters: NDArray[np.int32]) -> None:
    north, west, centre = nine[i], nine[n + i], nine[2 * n + i]
    east, south = nine[3 * n + i], nine[4 * n + i]
    _put(quarters, i, nine[5 * n + i], north, west, centre)
    _put(quarters, n + i, north, nine[6 * n + i], centre, east)
    _put(quarters, 2 * n + i, west, centre, nine[7 * n + i], south)
    _put(quarters, 3 * n + i, centre, east, south, nine[8 * n + i])


def _put(quarters: NDArray[np.int32], index: int, nw: int, ne: int, sw: int, se: int) -> None:
    row = quarters[index]
    row[NW], row[NE], row[SW], row[SE] = nw, ne, sw, se


def _take_middles(
    store: Store, frame: NDArray[np.int32], count: int, level: int, quarters: NDArray[np.int32]
) -> None:
    for index in range(_list_quarters(store, frame, count, _NINE, quarters)):
        row = quarters[index]
        frame[_RESULTS, index] = middle(store, level - 2, row[NW], row[NE], row[SW], row[SE])


def _look_up(store: Store, frames: LeapStack, level: int, tag: int) -> int:
    """Fill in the results that are known. Make a batch of other parts, and say how many it has."""
    parts, results = frames.nodes[level, _PARTS], frames.nodes[level, _RESULTS]
    batch, count = frames.nodes[level - 1, _OWN], 0
    for index in range(frames.sizes[level, 0] * frames.sizes[level, 1]):
        if results[index] == _UNKNOWN:
            results[index] = result = _recall(store, parts[index], tag)
            if result == _UNKNOWN:
                if count == BATCH:
                    break
                copies = 0
                for other in range(BATCH):  # A fixed length makes this a few vector instructions.
                    copies |= (batch[other] == parts[index]) << other
                batch[count] = parts[index]
                count += copies & (1 << count) - 1 == 0
    frames.sizes[level - 1, 0], frames.sizes[level - 1, 1] = count, 0
    return count


def _recall(store: Store, node: int, tag: int) -> int:
    row = store.nodes[node]
    result = row[PART_RESULT] * (row[LEVEL] & ~LEVEL_BITS == tag) if tag else row[FULL_RESULT]
    return int(result - (node != 0))


def _remember(store: Store, node: int, result: int, level: int, tag: int) -> None:
    if tag:
        store.nodes[node, PART_RESULT], store.nodes[node, LEVEL] = result + 1, level | tag
    else:
        store.nodes[node, FULL_RESULT] = result + 1


# Collecting garbage in place, so that the store can have nearly all of the memory.
#
# The nodes that the roots reach must stay. While there is room, so do the results of those, and
# then the newest of the rest with theirs. The hash table is made again afterwards, so meanwhile its
# buckets list the nodes that stay, and `NEXT` marks each, and then holds its new number.


def collect_garbage(store: Store, roots: Ints, share: float) -> None:
    """Keep about this share of the store full, or more if `roots` need it.

    The roots are renumbered in place.
    """
    _mark(store, roots, int(share * len(store.nodes)), int(share * len(store.leaves)))
    _compact(store, roots)
    store.buckets.fill(0)
    rehash(store)


@driver
def _mark(store: Store, roots: Ints, enough_nodes: int, enough_leaves: int) -> int:
    nodes, newest = store.nodes, store.counts[NODES] - 1
    for node in range(store.counts[NODES]):
        nodes[node, NEXT] = node == 0
    kept = leaves = with_quarters = with_results = 0
    for root in roots:
        kept = _keep(store, root, kept)
    while True:
        if with_quarters < kept:
            row = nodes[store.buckets[with_quarters]]
            with_quarters += 1
            leaves += row[LEVEL] == LEAF_LEVEL
            for quarter in range(0 if row[LEVEL] == LEAF_LEVEL else 4):
                kept = _keep(store, row[quarter], kept)
        elif kept >= enough_nodes or leaves >= enough_leaves or not newest:
            return 0
        elif with_results < kept:
            row = nodes[store.buckets[with_results]]
            with_results += 1
            for result in range(FULL_RESULT, PART_RESULT + 1):
                kept = _keep(store, max(row[result] - 1, 0), kept)
        else:
            kept = _keep(store, newest, kept)
            newest -= 1


def _keep(store: Store, node: int, kept: int) -> int:
    is_new: bool = store.nodes[node, NEXT] == 0
    store.buckets[kept], store.nodes[node, NEXT] = node, 1
    return kept + is_new


@driver
def _compact(store: Store, roots: Ints) -> int:
    nodes, count, places = store.nodes, 0, 1
    for node in range(store.counts[NODES]):
        is_kept = nodes[node, NEXT]
        nodes[node, NEXT] = count * is_kept
        count += is_kept
    for index in range(len(roots)):
        roots[index] = nodes[roots[index], NEXT]
    for node in range(store.counts[NODES]):
        row = nodes[node]
        if row[NEXT] and row[LEVEL] == LEAF_LEVEL:  # Leaves lie in the order of their nodes.
            copy_leaf(store.leaves, row[NW], places)
            row[NW], places = places, places + 1
        elif row[NEXT]:
            for quarter in range(4):
                row[quarter] = nodes[row[quarter], NEXT]
            for result in range(FULL_RESULT, PART_RESULT + 1):
                if row[result] > 1:  # Neither unknown nor empty.
                    moved_to = nodes[row[result] - 1, NEXT]
                    row[result] = moved_to + (moved_to != 0)
    for node in range(store.counts[NODES]):
        row = nodes[node]
        if row[NEXT]:
            store_quad(nodes[row[NEXT]], 0, load_quad(row, 0))
    store.counts[NODES], store.counts[LEAVES] = count, places
    return 0


# The Python side of HashLife: it chooses each leap, and makes room when the store fills.

_LEAST_ROOM = 2**14
# Room costs nothing until it is used. An array this large gets pages of its own from the system,
# and so can grow later without being copied.
_AMPLE_ROOM = 2**20
_FIRST_POWER = 4
_LEAST_SUMMARIES, _NODES_PER_SUMMARY = 2**10, 16
_OVERHEAD = 1.25  # Memory for a store, with its summaries or a copy of the pattern.
_KEPT_SHARE = 0.5  # How much of the store a collection leaves full.
_FULLEST = 0.9  # A collection that leaves the store fuller than this has freed too little.


class HashLife(Engine):
    """Each leap is up to twice the last, so an interrupted run has half its work to show."""

    name: ClassVar[str] = "hashlife"

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        if pattern.topology.has_edges:
            return "the hashlife engine runs only on the infinite plane; use dense or tiles"
        if pattern.rule.needs_finite_grid:
            return f"{pattern.rule} brings empty space to life, so it needs a bounded grid"
        return None

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._kernels = Kernels.of(pattern)
        self._columns = new_columns(planes_for(pattern.rule.states - 1))
        self.generation, self._alternates = pattern.generation, rule_period(pattern).t == 2
        self._most_power = _FIRST_POWER
        self._leap: Leap | None = None
        self._frames = LeapStack.empty()
        self._summaries = Summaries.empty(0, _LEAST_SUMMARIES)

        tree = Quadtree.of(pattern.packed)
        self._tree: Quadtree | None = tree  # The cells as a value, until they change.
        self._root = np.array([tree.root, tree.level])
        require_memory(2 * tree.nbytes, "the pattern", held=tree.nbytes)
        planes = len(self._columns)
        is_roomy = is_affordable(2 * (tree.nbytes + Store.size(_AMPLE_ROOM, _LEAST_ROOM, planes)))
        spare = _AMPLE_ROOM if is_roomy else _LEAST_ROOM, _LEAST_ROOM
        self._store = tree.store.extract(self._root[:1], planes, spare)

    def step(self, generations: int) -> None:
        if not self._root[0]:
            self.generation += generations
            return
        # The leap is put back only if it pauses. After an interruption it starts again.
        leap, self._leap = self._leap, None
        if not leap or 1 << leap.power > generations:
            leap = self._begin(generations)
        outcome = work_on(self._store, leap, self._frames, self._columns)
        if outcome == FINISHED:
            self._most_power = max(self._most_power, leap.power + 1)
            self._root[:], self._tree = (self._frames.result(leap), leap.level - 1), None
            self.generation += 1 << leap.power
            return
        self._leap = leap
        if outcome == FULL:
            self._make_room()

    @property
    def underway(self) -> int:
        leap = self._leap
        return int(min(self._frames.share_done(leap), 0.99) * 2**leap.power) if leap else 0

    @property
    def most_spans(self) -> int:
        return self._measures().most_spans

    def measure(self) -> tuple[int, Box]:
        return self._measures()[:2]

    def _measures(self) -> TreeMeasures:
        """Summaries are kept from step to step, until their table fills or the nodes move."""
        store, summaries = self._store, self._summaries
        nodes, room = len(store.nodes), len(summaries.table)
        if len(summaries.rows) != nodes:
            self._summaries = summaries = Summaries.empty(nodes, room)
        is_fresh = summaries.used[0] == 1
        while not (measures := summaries.measure(store, *self._root.tolist())):
            # A table may be a small share of the store, or as large as one tree needs.
            if is_fresh or room < nodes // _NODES_PER_SUMMARY:
                room *= 2
                require_memory(Summaries.size(nodes, room), "HashLife")
            self._summaries = summaries = Summaries.empty(nodes, room)
            is_fresh = True
        return measures

    def cells(self) -> Cells:
        self._tree = self._tree or Quadtree(self._store, *self._root.tolist())
        return self._tree

    def _begin(self, generations: int) -> Leap:
        if len(self._store.nodes) - self._store.counts[NODES] < 2 * RESIZING_ROOM:
            self._make_room()
        resize_root(self._store, self._root, 0)
        if self._root[1] > HIGHEST_LEVEL:
            raise LimitError(TOO_FAR)
        # Short leaps go first, while the pattern is small: each touches every part of it.
        # If the rule has two turns, only a single step may start at an odd generation.
        parity = self.generation % 2 if self._alternates else 0
        wanted = 1 if parity else generations & -2 if self._alternates else generations
        power = min(max((wanted & -wanted).bit_length() - 1, 0), self._most_power)
        # The result is the middle half, so the cells and all they can reach must lie within that.
        slowness = (self._kernels.range - 1).bit_length()
        level = max(int(self._root[1]) + 2, power + slowness + 3)
        resize_root(self._store, self._root, level)
        self._frames.begin(self._root[0], level)
        return Leap(self._kernels, level, power, parity, WORK_PER_STEP // 2, slowness)

    def _make_room(self) -> None:
        """Grow while memory allows, and after that collect garbage."""
        store, planes = self._store, len(self._columns)
        sizes = len(store.nodes), len(store.leaves)
        nodes, leaves = (
            max(size, count + count // 4 + 4 * RESIZING_ROOM)
            for size, count in zip(sizes, store.counts.tolist(), strict=True)
        )
        needed = int(_OVERHEAD * Store.size(nodes, leaves, planes))
        held = Store.size(*sizes, planes)
        if nodes < MOST_NODES and is_affordable(needed, held):
            with interrupts.deferred():
                self._store = store.enlarged(nodes, leaves)
            return

        for share in (_KEPT_SHARE, 0):  # One large result can take the first far past its share.
            self._collect_garbage(share)
            if all(store.counts + 2 * RESIZING_ROOM <= _FULLEST * np.array(sizes)):
                return
        require_memory(needed, "HashLife", held)
        raise LimitError("HashLife is limited to 2^31 squares")

    def _collect_garbage(self, share: float) -> None:
        in_use = self._frames.in_use(self._leap)
        roots = np.concatenate([self._root[:1], self._frames.nodes[in_use]])
        self._summaries = Summaries.empty(0, len(self._summaries.table))
        with interrupts.deferred():
            collect_garbage(self._store, roots, share)
            self._root[0], self._frames.nodes[in_use] = roots[0], roots[1:]
