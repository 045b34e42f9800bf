"""Moving, turning, cropping and combining quadtrees, in time that follows their distinct nodes.

A result is built a level at a time, from the root down. Each of its nodes has a key: a row of
integers that says what it is made from, such as a node of each of two trees. Nodes with equal keys
are built once. Each function here says what keys a node's quarters have, and what a leaf holds.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from incubator.cells.blocks import Blocks
from incubator.cells.cells import Operation, kept_bits
from incubator.cells.nodes import LEAF_LEVEL, LEAF_SIDE, LEVEL, NW, Store
from incubator.cells.spans import low_bits
from incubator.geometry import Box, Transform
from incubator.limits import require_memory
from incubator.native import Ints

_BYTES_PER_NODE, _BYTES_PER_LEAF_PLANE = 600, 1000  # While a level is being built.


class Tree(NamedTuple):
    """A root and its level. The store may hold other nodes, and equal squares more than once."""

    store: Store
    root: int
    level: int

    def quarters(self, nodes: Ints) -> Ints:
        """For an array of nodes, their children, along two more axes: [..., y, x]."""
        return self.store.nodes[nodes, :4].astype(np.int64).reshape(*nodes.shape, 2, 2)

    def rows(self, leaves: Ints, planes: int = 0) -> Ints:
        """For a list of leaves, their cells as [leaf, plane, row], in at least so many planes."""
        rows = self.store.leaves[self.store.nodes[leaves, NW]].astype(np.int64)
        return np.pad(rows, ((0, 0), (0, max(planes - rows.shape[1], 0)), (0, 0)))


def moved(tree: Tree, dx: int, dy: int) -> Tree:
    """A key is 2×2 nodes, of which the new node is a part. The cells must stay in the root."""
    corner = np.zeros((2, 2), np.int64)
    corner[int(dy > 0), int(dx > 0)] = tree.root

    def quarters(keys: Ints, level: int) -> Ints:
        grid = tree.quarters(keys.reshape(-1, 2, 2)).swapaxes(2, 3).reshape(-1, 4, 4)
        left, top = -dx >> level - 1 & 1, -dy >> level - 1 & 1
        parts = [grid[:, y : y + 2, x : x + 2] for y in (top, top + 1) for x in (left, left + 1)]
        return np.stack(parts, axis=1)

    def leaves(keys: Ints) -> Ints:
        nw, ne, sw, se = map(tree.rows, keys.T)
        rows = np.concatenate([nw | ne << LEAF_SIDE, sw | se << LEAF_SIDE], axis=2)
        left, top = -dx % LEAF_SIDE, -dy % LEAF_SIDE
        return rows[:, :, top : top + LEAF_SIDE] >> left & low_bits(LEAF_SIDE)

    return _built(tree, corner.ravel().tolist(), quarters, leaves)


def transformed(tree: Tree, transform: Transform) -> Tree:
    """The root's square is turned or mirrored onto itself. A key is the node that it comes from."""

    def image(squares: np.ndarray) -> Ints:
        squares = squares.swapaxes(-1, -2) if transform.swaps else squares
        return squares[..., :: transform.sign_y, :: transform.sign_x]

    def leaves(keys: Ints) -> Ints:
        octets = tree.rows(keys[:, 0]).astype("<u2")[..., None].view(np.uint8)
        cells = image(np.unpackbits(octets, axis=-1, bitorder="little"))
        octets = np.ascontiguousarray(np.packbits(cells, axis=-1, bitorder="little"))
        return octets.view("<u2")[..., 0].astype(np.int64)

    return _built(tree, [tree.root], lambda keys, _: image(tree.quarters(keys[:, 0])), leaves)


def cropped(tree: Tree, box: Box) -> Tree:
    """A key is a node, and the left, top, right and bottom edges of the box within it.

    The box counts from the root's top-left corner, and lies inside the root.
    """

    def quarters(keys: Ints, level: int) -> Ints:
        half = 1 << level - 1
        corners = half * np.array([(x, y, x, y) for y in (0, 1) for x in (0, 1)])
        edges = np.clip(keys[:, None, 1:] - corners, 0, half)
        parts = np.concatenate([tree.quarters(keys[:, 0]).reshape(-1, 4, 1), edges], axis=2)
        return np.where((edges[..., :2] < edges[..., 2:]).all(axis=2, keepdims=True), parts, 0)

    def leaves(keys: Ints) -> Ints:
        left, top, right, bottom = keys.T[1:, :, None, None]
        row = np.arange(LEAF_SIDE)
        inside: Ints = ((1 << right) - (1 << left)) * ((top <= row) & (row < bottom))
        return tree.rows(keys[:, 0]) & inside

    return _built(tree, [tree.root, box.x, box.y, box.right + 1, box.bottom + 1], quarters, leaves)


def combined(first: Tree, second: Tree, operation: Operation) -> Tree:
    """A key is a node of each tree. The roots must have one level."""
    planes = max(tree.store.leaves.shape[1] for tree in (first, second))

    def quarters(keys: Ints, _level: int) -> Ints:
        return np.stack([first.quarters(keys[:, 0]), second.quarters(keys[:, 1])], axis=-1)

    def leaves(keys: Ints) -> Ints:
        ours, theirs = first.rows(keys[:, 0], planes), second.rows(keys[:, 1], planes)
        live = (np.bitwise_or.reduce(rows, axis=1, keepdims=True) for rows in (ours, theirs))
        kept = kept_bits(operation, *live)
        return ours & kept[0] | theirs & kept[1]

    return _built(first, [first.root, second.root], quarters, leaves)


def counts(tree: Tree) -> dict[int, int]:
    """The cells in each live state. The store must hold just this tree, children first."""
    nodes = tree.store.nodes[:, : LEVEL + 1].tolist()
    copies = [0] * len(nodes)  # Python's integers, since these can pass 2^64.
    copies[tree.root] = 1
    total: Counter[int] = Counter()
    words = tree.store.leaves.astype(np.int64)
    for node in reversed(range(1, len(nodes))):
        *children, level = nodes[node]
        if level > LEAF_LEVEL:
            for child in children:
                copies[child] += copies[node]
        else:
            for state, count in Blocks(words, np.array([(0, 0, children[NW])])).counts().items():
                total[state] += count * copies[node]
    return dict(sorted(total.items()))


def _built(
    like: Tree,
    root_key: Sequence[int],
    quarters: Callable[[Ints, int], Ints],
    leaves: Callable[[Ints], Ints],
) -> Tree:
    """A tree of the same level. Its nodes are numbered from 1, level by level."""
    keys, rows, count = np.array([root_key], np.int64), [np.zeros((1, 8), np.int32)], 1
    for level in range(like.level, LEAF_LEVEL, -1):
        count += len(keys)
        require_memory(count * _BYTES_PER_NODE, "the pattern as a quadtree")
        below = quarters(keys, level).reshape(-1, len(root_key))
        keys, numbers = np.unique(below, axis=0, return_inverse=True)
        rows.append(_node_rows(count + numbers.reshape(-1, 4), level))

    planes = like.store.leaves.shape[1]
    require_memory(len(keys) * planes * _BYTES_PER_LEAF_PLANE, "the pattern as a quadtree")
    cells = np.pad(leaves(keys).astype(np.uint16), ((1, 0), (0, 0), (0, 0)))
    nodes = np.concatenate([*rows, _node_rows(np.arange(1, len(cells))[:, None], LEAF_LEVEL)])
    return Tree(Store.read_only(nodes, np.ascontiguousarray(cells)), 1, like.level)


def _node_rows(children: Ints, level: int) -> np.ndarray:
    rows = np.zeros((len(children), 8), np.int32)
    rows[:, : children.shape[1]], rows[:, LEVEL] = children, level
    return rows
