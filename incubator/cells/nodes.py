"""Quadtree nodes in flat arrays, each stored once.

A node of level k is a square of 2^k cells, and its number is its row in `nodes`:

    NW, NE, SW, SE, LEVEL, NEXT in its bucket, then two words for HashLife's results

Node 0 is the empty square of every level. A leaf is level 4, and its NW is its place in
`leaves[place, plane, row]`, which holds 16 cells a row with the leftmost in the lowest bit. Equal
squares get one number, so a repeated part costs nothing, and children come before their parents.

A root is centred as in Golly: the top-left cell of its south-east quarter is (0, 1).

`Store` holds the nodes, and finds or adds one by its contents. Threads may do that at once, with no
lock: each writes its new nodes in rows of its own, its `Lease`, and a node exists for the others
from the moment that it heads its bucket. A row that holds no node has level 0.
"""

import ctypes
import mmap
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.native import Array2D, Array3D, Ints, driver
from incubator.native.primitives import (
    MIXER,
    OTHER_MIXER,
    address_of,
    fetch,
    load_quad,
    nonzero_words,
    prefetch,
    replace_if,
    store_quad,
)

NW, NE, SW, SE, LEVEL, NEXT, FULL_RESULT, PART_RESULT = range(8)
LEAF_LEVEL, LEAF_SIDE = 4, 16
LEAST_ROOT_LEVEL, MOST_LEVELS = 5, 70
LEVEL_BITS = 0x7F  # HashLife keeps its notes on a node in the rest of that word.
NODES, LEAVES = range(2)  # The entries of `Store.counts`.
MOST_NODES = 2**31 - 1
_BYTES_PER_NODE = 40  # Its row, and up to two buckets.
_FEW_NODES, _FIRST_SHARE = 2**16, 16
_LOOK_AHEAD = 64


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
        _grow(self.nodes, nodes)
        _grow(self.leaves, leaves)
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


def _grow(array: NDArray[Any], rows: int) -> None:
    """NumPy asks Linux for huge pages for all of a large array but its first page. Asking for that
    too lets the system extend the array where it is, and in huge pages, which save a third of
    HashLife's time.
    """
    if sys.platform == "linux":
        before = array.ctypes.data % mmap.PAGESIZE
        start, size = array.ctypes.data - before, before + array.nbytes + 1
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), mmap.MADV_HUGEPAGE)
    array.resize((rows, *array.shape[1:]), refcheck=False)


# The rows that one thread may fill.

_APART = 16  # The words in the longest cache line.
_LEAST_LEASE, _MOST_LEASE, _LEASES_IN_A_STORE = 2**9, 2**13, 64


def own_counters(count: int) -> Ints:
    """An array of `count` zeros for one thread to write, which shares a cache line with nothing."""
    return np.zeros(count + 2 * _APART, np.int64)[_APART:-_APART]


class Lease(NamedTuple):
    """The unused nodes and leaves from `counts` up to `ends`. `taken` is the store's own counts.

    A thread works on a `Store` with the same arrays as the others', but with these `counts`.
    """

    counts: Ints
    ends: Ints
    taken: Ints

    @classmethod
    def of(cls, store: Store) -> "Lease":
        """A lease on no rows yet of `store`, which stays good when that is enlarged."""
        return cls(own_counters(2), own_counters(2), store.counts)

    def cancel(self) -> None:
        """Give up the rows, as a thread must when the nodes have moved."""
        self.counts[:] = self.ends[:] = 0


def has_room(store: Store, lease: Lease, rows: int) -> bool:
    """Whether the `lease` has over so many `rows` of each kind, if need be after it takes more."""
    counts, ends = lease.counts, lease.ends
    return (
        ends[NODES] - counts[NODES] > rows or _renew(lease, NODES, len(store.nodes), rows)
    ) and (ends[LEAVES] - counts[LEAVES] > rows or _renew(lease, LEAVES, len(store.leaves), rows))


def _renew(lease: Lease, kind: int, size: int, rows: int) -> bool:
    while True:
        start = fetch(lease.taken, kind)
        end = min(start + max(_LEAST_LEASE, min(size // _LEASES_IN_A_STORE, _MOST_LEASE)), size)
        if end - start <= rows:
            return False
        if replace_if(lease.taken, kind, start, end):
            if start != lease.ends[kind]:  # Another thread's rows lie between.
                lease.counts[kind] = start
            lease.ends[kind] = end
            return True


def give_back(lease: Lease) -> None:
    """Return the `lease`'s unused rows to the store, if no later ones have been taken."""
    for kind in range(2):
        if replace_if(lease.taken, kind, lease.ends[kind], lease.counts[kind]):
            lease.ends[kind] = lease.counts[kind]


# Finding and adding nodes.


def _node_bucket(store: Store, nw: int, ne: int, sw: int, se: int) -> int:
    mixed = (nw + (ne << 32)) * MIXER + (sw + (se << 32)) * OTHER_MIXER
    return (mixed ^ mixed >> 29) * MIXER >> 32 & len(store.buckets) - 1


def _leaf_bucket(store: Store, place: int) -> int:
    mixed = 0
    for plane in range(store.leaves.shape[1]):
        rows = store.leaves[place, plane]
        for first in range(0, LEAF_SIDE, 4):
            word = 0
            for row in range(4):
                word |= rows[first + row] << 16 * row
            mixed = (mixed ^ mixed >> 29) * MIXER + word
    return (mixed ^ mixed >> 29) * MIXER >> 32 & len(store.buckets) - 1


def _add(
    store: Store, bucket: int, head: int, level: int, nw: int, ne: int, sw: int, se: int
) -> int:
    """A new node, or 0 if the bucket has a new `head`, which may be the very same square."""
    node: int = store.counts[NODES]
    row = store.nodes[node]
    row[NW], row[NE], row[SW], row[SE], row[LEVEL], row[NEXT] = nw, ne, sw, se, level, head
    row[FULL_RESULT] = row[PART_RESULT] = 0
    if not replace_if(store.buckets, bucket, head, node):
        row[LEVEL] = 0
        return 0
    store.counts[NODES] = node + 1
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
    while True:
        node = head = fetch(store.buckets, bucket)
        while node:
            row = store.nodes[node]
            differs = (row[NW] ^ nw) | (row[NE] ^ ne) | (row[SW] ^ sw) | (row[SE] ^ se)
            if not differs and row[LEVEL] != LEAF_LEVEL:
                return int(node)
            node = row[NEXT]
        added = _add(store, bucket, head, level, nw, ne, sw, se)
        if added:
            return added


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
    while True:
        node = head = fetch(store.buckets, bucket)
        while node:
            row = store.nodes[node]
            if row[LEVEL] == LEAF_LEVEL and _same_leaves(store.leaves, place, row[NW]):
                return int(node)
            node = row[NEXT]
        unused = store.counts[LEAVES]
        copy_leaf(store.leaves, place, unused)
        added = _add(store, bucket, head, LEAF_LEVEL, unused, 0, 0, 0)
        if added:
            store.counts[LEAVES] += 1
            return added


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


def find_middles(
    store: Store, level: int, fours: NDArray[np.int32], middles: NDArray[np.int32]
) -> None:
    """Find the square where each of the `fours` of this `level` meet, which is of their size.

    They go in `middles`, and `fours` is spoilt.
    """
    nodes = store.nodes
    for index in range(len(fours)):
        nw, ne, sw, se = fours[index, NW], fours[index, NE], fours[index, SW], fours[index, SE]
        if level > LEAF_LEVEL:
            put_quarters(fours, index, nodes[nw, SE], nodes[ne, SW], nodes[sw, NE], nodes[se, NW])
            continue
        for plane in range(store.leaves.shape[1]):
            rows = store.leaves[store.counts[LEAVES] + index, plane]
            for row in range(8):
                rows[row] = _leaf_row(store, nw, ne, plane, 8 + row) >> 8
                rows[8 + row] = _leaf_row(store, sw, se, plane, row) >> 8
    if level > LEAF_LEVEL:
        join_all(store, level, fours, middles)
    else:
        keep_leaves(store, middles[: len(fours)])


BETWEEN = 5
"""The squares of a quarter's size that lie between the quarters of a node, and overlap them."""


def list_between(
    store: Store, node: int, quarters: NDArray[np.int32], first: int, stride: int
) -> None:
    """List the `quarters` of those five, north to south, in rows `stride` apart from `first`."""
    nodes, own = store.nodes, store.nodes[node]
    a, b, c, d = nodes[own[NW]], nodes[own[NE]], nodes[own[SW]], nodes[own[SE]]
    put_quarters(quarters, first, a[NE], b[NW], a[SE], b[SW])
    put_quarters(quarters, first + stride, a[SW], a[SE], c[NW], c[NE])
    put_quarters(quarters, first + 2 * stride, a[SE], b[SW], c[NE], d[NW])
    put_quarters(quarters, first + 3 * stride, b[SW], b[SE], d[NW], d[NE])
    put_quarters(quarters, first + 4 * stride, c[NE], d[NW], c[SE], d[SW])


def put_quarters(
    quarters: NDArray[np.int32], index: int, nw: int, ne: int, sw: int, se: int
) -> None:
    """Fill row `index` of a list of `quarters` for `join_all`."""
    row = quarters[index]
    row[NW], row[NE], row[SW], row[SE] = nw, ne, sw, se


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
        nw, ne, sw, se = nodes[node, NW], nodes[node, NE], nodes[node, SW], nodes[node, SE]
        node = join(store, now, nodes[nw, SE], nodes[ne, SW], nodes[sw, NE], nodes[se, NW])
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
    """Fill the buckets, which must be empty. A node's `NEXT` holds its bucket while that loads."""
    nodes, count = store.nodes, store.counts[NODES]
    for ahead in range(1, count + _LOOK_AHEAD):
        if ahead < count and nodes[ahead, LEVEL]:
            row = nodes[ahead]
            if row[LEVEL] == LEAF_LEVEL:
                row[NEXT] = _leaf_bucket(store, row[NW])
            else:
                row[NEXT] = _node_bucket(store, row[NW], row[NE], row[SW], row[SE])
            prefetch(address_of(store.buckets) + 4 * row[NEXT])
        node = ahead - _LOOK_AHEAD
        if node > 0 and nodes[node, LEVEL]:
            bucket = nodes[node, NEXT]
            nodes[node, NEXT], store.buckets[bucket] = store.buckets[bucket], node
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
