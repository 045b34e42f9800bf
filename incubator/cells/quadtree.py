"""Cells as a quadtree, which can hold more of them than any list could."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from incubator.cells import tree_walks
from incubator.cells.blocks import Blocks
from incubator.cells.cells import FEW_SPANS, TOO_FAR, Cells, require_within_reach
from incubator.cells.nodes import (
    LEAST_ROOT_LEVEL,
    LEAVES,
    MOST_LEVELS,
    NODES,
    RESIZING_ROOM,
    Store,
    resize_root,
)
from incubator.cells.spans import PLANES
from incubator.cells.tree_walks import BOTTOM, HIGH, LEFT, LOW, LOW_BITS, RIGHT, ROWS, STATE, TOP
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.limits import require_memory
from incubator.native import Ints

HIGHEST_LEVEL = 62  # The least that holds every coordinate.
_BYTES_PER_SPAN = 100  # While it is being listed and sorted.


class Quadtree(Cells):
    """It has all that `Cells` has, and lists its spans only when something needs them.

    The store holds just this tree, in depth-first order under the smallest root, so that equal
    cells give equal arrays.
    """

    is_tree = True

    def __init__(self, store: Store, root: int, level: int) -> None:
        planes, resized = store.leaves.shape[1], np.array([root, level])
        store = store.extract(resized[:1], planes, (RESIZING_ROOM, 1))
        resize_root(store, resized, LEAST_ROOT_LEVEL)
        store = store.extract(resized[:1], planes, (0, 1))
        self.root, self.level = resized.tolist()
        if self.level > HIGHEST_LEVEL:
            raise LimitError(TOO_FAR)
        nodes, leaves = store.nodes[: store.counts[NODES]], store.leaves[: store.counts[LEAVES]]
        self.store = Store(nodes.copy(), leaves.copy(), store.buckets[:0].copy(), store.counts)
        self._facts = np.zeros((len(nodes), 8), np.int64)
        tree_walks.measure(self.store, self._facts)

        facts, corner = self._facts[self.root].tolist(), -(2 ** (self.level - 1))
        self.population = (facts[HIGH] << LOW_BITS) + facts[LOW]
        self.most_spans = facts[ROWS]
        self.nbytes = nodes.nbytes + leaves.nbytes + self._facts.nbytes
        box = Box.spanning(facts[LEFT], facts[TOP], facts[RIGHT], facts[BOTTOM])
        self.bounds = box._replace(x=box.x + corner, y=box.y + corner + 1) if self.root else Box()
        require_within_reach(self.bounds)

    @classmethod
    def of(cls, cells: Cells) -> "Quadtree":
        if isinstance(cells, Quadtree):
            return cells
        box, planes = cells.bounds, cells.spans.shape[1] - PLANES
        reach = max(-box.x, box.right + 1, 1 - box.y, box.bottom)
        level = max(LEAST_ROOT_LEVEL, (reach - 1).bit_length() + 1)
        capacity = len(cells.spans) // 2 + 2 * MOST_LEVELS
        while True:
            require_memory(3 * Store.size(capacity, capacity, planes), "the pattern as a quadtree")
            store = Store.empty(capacity, capacity, planes)
            if tree_walks.plant(cells.spans, store, level):
                return cls(store, 1, level)
            capacity *= 2

    @cached_property
    def spans(self) -> Ints:  # type: ignore[override]
        if not self.root:
            return np.zeros((0, PLANES + 1), np.int64)
        require_memory(self.most_spans * _BYTES_PER_SPAN, f"listing {self.population:,} cells")
        found = np.zeros((3, self.most_spans), np.int64)
        places, x, y = found[:, : tree_walks.list_leaves(self.store, self._stack(), found)]
        return Cells(Blocks(self.store.leaves.astype(np.int64), places, x, y, 0).spans()).spans

    @cached_property
    def highest_state(self) -> int:
        return int(self._facts[self.root, STATE])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Cells) or hash(self) != hash(other):
            return False
        ours, theirs = self.store, Quadtree.of(other).store
        planes = min(ours.leaves.shape[1], theirs.leaves.shape[1])
        return (
            self.highest_state == other.highest_state
            and np.array_equal(ours.nodes[:, :5], theirs.nodes[:, :5])
            and np.array_equal(ours.leaves[:, :planes], theirs.leaves[:, :planes])
        )

    __hash__ = Cells.__hash__

    def _sample(
        self,
        blocks: Box,
        shrink: int,
        states: NDArray[np.uint8] | None,
        counts: NDArray[np.float32] | None,
    ) -> None:
        if self.most_spans <= FEW_SPANS:
            super()._sample(blocks, shrink, states, counts)
        elif self.bounds.overlap(Box(*(shrink * number for number in blocks))):
            shape = blocks.height, blocks.width
            states = np.zeros(shape, np.uint8) if states is None else states
            counts = np.zeros(shape, np.float32) if counts is None else counts
            tree_walks.sample(
                self.store, self._facts, self._stack(), blocks.x, blocks.y, shrink, states, counts
            )

    def _stack(self) -> Ints:
        stack, corner = np.zeros((4 * MOST_LEVELS, 3), np.int64), -(2 ** (self.level - 1))
        stack[0] = self.root, corner, corner + 1
        return stack
