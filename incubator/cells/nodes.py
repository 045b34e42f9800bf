"""Quadtree nodes in flat arrays, each stored once.

A node of level k is a square of 2^k cells, and its number is its row in `nodes`:

    NW, NE, SW, SE, LEVEL, NEXT in its bucket, then two words for HashLife's results

Node 0 is the empty square of every level. A leaf is level 4, and its NW is its place in
`leaves[place, plane, row]`, which holds 16 cells a row with the leftmost in the lowest bit. Equal
squares get one number, so a repeated part costs nothing, and children come before their parents.

A root is centred as in Golly: the top-left cell of its south-east quarter is (0, 1).

`Store` holds the nodes, and finds or adds one by its contents. `Summaries` remembers the population
and box of each node that has been measured.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.cell_set import require_within_reach
from incubator.cells.spans import low_bits
from incubator.geometry import Box
from incubator.native import Array2D, Array3D, Ints, Ints2D, driver
from incubator.native.primitives import (
    address_of,
    count_ones,
    highest_bit,
    load_quad,
    lowest_bit,
    nonzero_words,
    prefetch,
    store_quad,
)

NW, NE, SW, SE, LEVEL, NEXT, FULL_RESULT, PART_RESULT = range(8)
LEAF_LEVEL, LEAF_SIDE = 4, 16
LEAST_ROOT_LEVEL, MOST_LEVELS = 5, 70
LEVEL_BITS = 0xFF  # HashLife keeps a tag in the rest of that word.
NODES, LEAVES = range(2)  # The entries of `Store.counts`.
MOST_NODES = 2**31 - 1
_BYTES_PER_NODE = 40  # Its row, and up to two buckets.
_FEW_NODES, _FIRST_SHARE = 2**16, 16
_MIX = 0x2545F4914F6CDD1D  # An odd multiplier for hashing.


class Store(NamedTuple):
    """`buckets` is a chained hash table of the nodes. A store that is only read needs none."""

    nodes: Array2D[np.int32]
    leaves: Array3D[np.uint16]
    buckets: NDArray[np.int32]
    counts: Ints

    @classmethod
    def empty(cls, nodes: int, leaves: int, planes: int) -> "Store":
        return cls(
            np.zeros((nodes, 8), np.int32),
            np.zeros((leaves, planes, LEAF_SIDE), np.uint16),
            np.zeros(1 << (nodes - 1).bit_length(), np.int32),
            np.ones(2, np.int64),
        )

    @classmethod
    def read_only(cls, nodes: NDArray[np.int32], leaves: NDArray[np.uint16]) -> "Store":
        return cls(nodes, leaves, np.zeros(0, np.int32), np.array([len(nodes), len(leaves)]))

    @staticmethod
    def size(nodes: int, leaves: int, planes: int) -> int:
        return _BYTES_PER_NODE * nodes + 2 * LEAF_SIDE * planes * leaves

    def enlarged(self, nodes: int, leaves: int) -> "Store":
        """The same nodes with more room. The arrays grow in place, so no view of them may exist."""
        self.nodes.resize((nodes, 8), refcheck=False)
        self.leaves.resize((leaves, *self.leaves.shape[1:]), refcheck=False)
        if nodes <= len(self.buckets):
            return self
        larger = self._replace(buckets=np.zeros(1 << (nodes - 1).bit_length(), np.int32))
        rehash(larger)
        return larger

    def extract(self, roots: Ints, planes: int, spare: tuple[int, int]) -> "Store":
        """Copy the nodes that `roots` reach, without results, and renumber `roots` in place.

        The copy has room for `spare` more nodes and leaves.
        """
        # Most of a store that has been worked in is garbage, so a small copy is tried first.
        share = _FIRST_SHARE if len(self.buckets) and self.counts[NODES] > _FEW_NODES else 1
        while True:
            nodes, leaves = (self.counts // share + 1).tolist()
            copy = Store.empty(nodes + spare[NODES], leaves + spare[LEAVES], planes)
            numbers = np.zeros(self.counts[NODES], np.int32)
            if _copy_nodes(
                self, roots, copy, numbers, np.zeros(4 * MOST_LEVELS, np.int64), nodes, leaves
            ):
                roots[:] = numbers[roots] - 1
                return copy
            share = max(share // 4, 1)


# Finding and adding nodes.


def _node_bucket(store: Store, nw: int, ne: int, sw: int, se: int) -> int:
    mixed = (nw + (ne << 32)) * _MIX + (sw + (se << 32)) * 0x5851F42D4C957F2D
    return (mixed ^ mixed >> 29) * _MIX >> 32 & len(store.buckets) - 1


def _leaf_bucket(store: Store, place: int) -> int:
    mixed = 0
    for plane in range(store.leaves.shape[1]):
        rows = store.leaves[place, plane]
        for first in range(0, LEAF_SIDE, 4):
            word = 0
            for row in range(4):
                word |= rows[first + row] << 16 * row
            mixed = (mixed ^ mixed >> 29) * _MIX + word
    return (mixed ^ mixed >> 29) * _MIX >> 32 & len(store.buckets) - 1


def _add(store: Store, bucket: int, level: int, nw: int, ne: int, sw: int, se: int) -> int:
    node: int = store.counts[NODES]
    store.counts[NODES] = node + 1
    row = store.nodes[node]
    row[NW], row[NE], row[SW], row[SE], row[LEVEL] = nw, ne, sw, se, level
    row[FULL_RESULT] = row[PART_RESULT] = 0
    row[NEXT], store.buckets[bucket] = store.buckets[bucket], node
    return node


def join(store: Store, level: int, nw: int, ne: int, sw: int, se: int) -> int:
    """The node of this level with these quarters. The caller has made sure of room for it."""
    return _find_or_add(store, _node_bucket(store, nw, ne, sw, se), level, nw, ne, sw, se)


def join_all(
    store: Store, level: int, quarters: NDArray[np.int32], joined: NDArray[np.int32]
) -> None:
    """`join` for each row. It first asks for all the memory, so that the waits overlap."""
    for index in range(len(quarters)):
        row = quarters[index]
        joined[index] = bucket = _node_bucket(store, row[NW], row[NE], row[SW], row[SE])
        prefetch(address_of(store.buckets) + 4 * bucket)
    for index in range(len(quarters)):
        _prefetch_node(store, store.buckets[joined[index]])
    for index in range(len(quarters)):
        _prefetch_node(store, store.nodes[store.buckets[joined[index]], NEXT])
    for index in range(len(quarters)):
        row = quarters[index]
        joined[index] = _find_or_add(
            store, joined[index], level, row[NW], row[NE], row[SW], row[SE]
        )


def _prefetch_node(store: Store, node: int) -> None:
    prefetch(address_of(store.nodes) + 32 * node)


def _find_or_add(store: Store, bucket: int, level: int, nw: int, ne: int, sw: int, se: int) -> int:
    if not nw | ne | sw | se:
        return 0
    node = int(store.buckets[bucket])
    while node:
        row = store.nodes[node]
        differs = (row[NW] ^ nw) | (row[NE] ^ ne) | (row[SW] ^ sw) | (row[SE] ^ se)
        if not differs and row[LEVEL] != LEAF_LEVEL:
            return node
        node = int(row[NEXT])
    return _add(store, bucket, level, nw, ne, sw, se)


def keep_leaf(store: Store) -> int:
    """The leaf whose cells the caller has just written in the first unused place."""
    place = store.counts[LEAVES]
    return _find_or_add_leaf(store, _leaf_bucket(store, place), place)


def keep_leaves(store: Store, kept: NDArray[np.int32]) -> None:
    """`keep_leaf` for as many places as `kept` has room for. Their waits for memory overlap."""
    first, nodes = store.counts[LEAVES], store.nodes
    for index in range(len(kept)):
        kept[index] = bucket = _leaf_bucket(store, first + index)
        prefetch(address_of(store.buckets) + 4 * bucket)
    for bucket in kept:
        _prefetch_node(store, store.buckets[bucket])
    for bucket in kept:
        row = nodes[store.buckets[bucket]]
        _prefetch_node(store, row[NEXT])
        prefetch(address_of(store.leaves[row[NW] * (row[LEVEL] == LEAF_LEVEL)]))
    for index in range(len(kept)):
        kept[index] = _find_or_add_leaf(store, kept[index], first + index)


def _find_or_add_leaf(store: Store, bucket: int, place: int) -> int:
    if _same_leaves(store.leaves, place, 0):
        return 0
    node = int(store.buckets[bucket])
    while node:
        row = store.nodes[node]
        if row[LEVEL] == LEAF_LEVEL and _same_leaves(store.leaves, place, row[NW]):
            return node
        node = int(row[NEXT])
    unused = store.counts[LEAVES]
    store.counts[LEAVES] += 1
    copy_leaf(store.leaves, place, unused)
    return _add(store, bucket, LEAF_LEVEL, unused, 0, 0, 0)


def copy_leaf(leaves: NDArray[np.uint16], source: int, target: int) -> None:
    for plane in range(leaves.shape[1]):
        store_quad(leaves[target, plane], 0, load_quad(leaves[source, plane], 0))


def _same_leaves(leaves: NDArray[np.uint16], one: int, other: int) -> bool:
    differences = 0
    for plane in range(leaves.shape[1]):
        differences |= nonzero_words(
            load_quad(leaves[one, plane], 0) ^ load_quad(leaves[other, plane], 0)
        )
    return differences == 0


def _leaf_row(store: Store, west: int, east: int, plane: int, row: int) -> int:
    """One row of two leaves that lie side by side."""
    left, right = store.nodes[west, NW], store.nodes[east, NW]
    return int(
        np.int64(store.leaves[left, plane, row]) | np.int64(store.leaves[right, plane, row]) << 16
    )


def middle(store: Store, level: int, nw: int, ne: int, sw: int, se: int) -> int:
    """The square where four squares of this level meet, which is of their size."""
    if level > LEAF_LEVEL:
        nodes = store.nodes
        return join(store, level, nodes[nw, SE], nodes[ne, SW], nodes[sw, NE], nodes[se, NW])
    for plane in range(store.leaves.shape[1]):
        rows = store.leaves[store.counts[LEAVES], plane]
        for row in range(8):
            rows[row] = _leaf_row(store, nw, ne, plane, 8 + row) >> 8
            rows[8 + row] = _leaf_row(store, sw, se, plane, row) >> 8
    return keep_leaf(store)


# Resizing, rehashing and copying a whole tree.


@driver
def resize_root(store: Store, root: Ints, level: int) -> int:
    """Make `root`, a node and its level, as small as holds its cells, and then at least `level`."""
    nodes, node, now = store.nodes, root[0], root[1]
    while now > LEAST_ROOT_LEVEL:
        outer = 0
        for quarter in range(4):
            for part in range(4):
                outer |= nodes[nodes[node, quarter], part] * (part != 3 - quarter)
        if outer:
            break
        now -= 1
        node = middle(
            store, now, nodes[node, NW], nodes[node, NE], nodes[node, SW], nodes[node, SE]
        )
    while now < level:
        nw, ne = (
            join(store, now, 0, 0, 0, nodes[node, NW]),
            join(store, now, 0, 0, nodes[node, NE], 0),
        )
        sw, se = (
            join(store, now, 0, nodes[node, SW], 0, 0),
            join(store, now, nodes[node, SE], 0, 0, 0),
        )
        now += 1
        node = join(store, now, nw, ne, sw, se)
    root[0], root[1] = node, now
    return 0


RESIZING_ROOM = 6 * MOST_LEVELS
"""The most nodes that `resize_root` adds."""


@driver
def rehash(store: Store) -> int:
    """Fill the buckets, which must be empty."""
    for node in range(1, store.counts[NODES]):
        row = store.nodes[node]
        if row[LEVEL] == LEAF_LEVEL:
            bucket = _leaf_bucket(store, row[NW])
        else:
            bucket = _node_bucket(store, row[NW], row[NE], row[SW], row[SE])
        row[NEXT], store.buckets[bucket] = store.buckets[bucket], node
    return 0


@driver
def _copy_nodes(
    old: Store,
    roots: Ints,
    new: Store,
    numbers: NDArray[np.int32],
    stack: Ints,
    nodes: int,
    leaves: int,
) -> int:
    """Copy depth first, children in order. `numbers` holds one more than each copy's number.

    Give 0 if that takes more than so many `nodes` or `leaves`.
    """
    numbers[0] = 1
    for index in range(len(roots)):
        depth, stack[0] = 1, roots[index]
        while depth:
            node = stack[depth - 1]
            row, waiting = old.nodes[node], depth
            if numbers[node]:
                depth -= 1
            elif new.counts[NODES] >= nodes or new.counts[LEAVES] >= leaves:
                return 0
            elif row[LEVEL] == LEAF_LEVEL:
                for plane in range(new.leaves.shape[1]):
                    for y in range(LEAF_SIDE):
                        has_plane = plane < old.leaves.shape[1]
                        new.leaves[new.counts[LEAVES], plane, y] = (
                            old.leaves[row[NW], plane, y] if has_plane else 0
                        )
                numbers[node] = 1 + keep_leaf(new)
            else:
                for quarter in range(SE, -1, -1):
                    stack[depth] = row[quarter]
                    depth += numbers[row[quarter]] == 0
                if depth == waiting:
                    nw, ne = numbers[row[NW]] - 1, numbers[row[NE]] - 1
                    sw, se = numbers[row[SW]] - 1, numbers[row[SE]] - 1
                    numbers[node] = 1 + join(new, row[LEVEL] & LEVEL_BITS, nw, ne, sw, se)
    return 1


# The population and box of a quadtree, from a summary of each node that is worked out once.
#
# A summary describes a node from its own top-left corner. Its population is HIGH * 2^60 + LOW. ROWS
# counts the rows of its leaves that have a cell, up to 2^60, which bounds its spans. STATE is the
# highest.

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
