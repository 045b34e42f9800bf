"""Collecting garbage in place, so that the store can have nearly all of the memory.

The nodes that the roots reach must stay. While there is room, so do the results of those, and then
the newest of the rest with theirs. The hash table is made again afterwards, so meanwhile its
buckets list the nodes that stay, and `NEXT` marks each, and then holds its new number.
"""

import numpy as np
from numpy.typing import NDArray

from incubator.cells.nodes import (
    FULL_RESULT,
    LEAF_LEVEL,
    LEAVES,
    LEVEL,
    NEXT,
    NODES,
    NW,
    PART_RESULT,
    Store,
    copy_leaf,
    rehash,
)
from incubator.native import Ints, driver
from incubator.native.primitives import load_quad, store_quad


def collect_garbage(store: Store, roots: Ints, share: float) -> None:
    """Keep about this `share` of the `store` full, or more if `roots` need it.

    The roots are renumbered in place. No thread may be at work, and every lease is void afterwards.
    """
    _mark(store, roots, int(share * len(store.nodes)), int(share * len(store.leaves)))
    _compact(store, roots, np.zeros(store.counts[LEAVES], np.uint8))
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
            kept = _keep(store, newest * (nodes[newest, LEVEL] != 0), kept)
            newest -= 1


def _keep(store: Store, node: int, kept: int) -> int:
    is_new: bool = store.nodes[node, NEXT] == 0
    store.buckets[kept], store.nodes[node, NEXT] = node, 1
    return kept + is_new


@driver
def _compact(store: Store, roots: Ints, is_occupied: NDArray[np.uint8]) -> int:
    """Nodes keep their order. A leaf's cells move only from beyond the last place that is left."""
    nodes, count, places, vacancy = store.nodes, 0, 1, 1
    for node in range(store.counts[NODES]):
        row = nodes[node]
        is_kept = row[NEXT]
        row[NEXT] = count * is_kept
        count += is_kept
        if is_kept and row[LEVEL] == LEAF_LEVEL:
            is_occupied[row[NW]] = 1
            places += 1
    for index in range(len(roots)):
        roots[index] = nodes[roots[index], NEXT]
    for node in range(store.counts[NODES]):
        row = nodes[node]
        if row[NEXT] and row[LEVEL] != LEAF_LEVEL:
            for quarter in range(4):
                row[quarter] = nodes[row[quarter], NEXT]
            for result in range(FULL_RESULT, PART_RESULT + 1):
                moved_to = nodes[max(row[result] - 1, 0), NEXT]
                row[result] = moved_to + (moved_to != 0 or row[result] == 1)  # Claims lapse.
        elif row[NEXT] and row[NW] >= places:
            while is_occupied[vacancy] == 1:  # LLVM would make a test for 0 a call of strlen.
                vacancy += 1
            copy_leaf(store.leaves, row[NW], vacancy)
            row[NW], is_occupied[vacancy] = vacancy, 1
    for node in range(store.counts[NODES]):
        row = nodes[node]
        if row[NEXT]:
            store_quad(nodes[row[NEXT]], 0, load_quad(row, 0))
        if node >= count:
            row[LEVEL] = 0
    store.counts[NODES], store.counts[LEAVES] = count, places
    return 0
