"""Cells as a quadtree, which can hold more of them than any list could.

`Quadtree` is the immutable value, over a store of `nodes`. Drivers convert it to and from
coordinates. The last part of the file moves, turns, crops and combines trees without listing their
cells, so that its time follows the distinct nodes and not the population.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.blocks import Blocks
from incubator.cells.cell_set import (
    TOO_FAR,
    Operation,
    empty_states,
    kept_bits,
    require_within_reach,
)
from incubator.cells.nodes import (
    LEAF_LEVEL,
    LEAF_SIDE,
    LEAST_ROOT_LEVEL,
    LEAVES,
    LEVEL,
    MOST_LEVELS,
    NODES,
    NW,
    RESIZING_ROOM,
    Store,
    resize_root,
)
from incubator.cells.span_list import NO_CELLS, Cells, SpanList, is_vast
from incubator.cells.spans import PLANES, X, Y, live_bits, low_bits, shifted
from incubator.cells.summaries import (
    BOTTOM,
    HIGH,
    LEFT,
    LOW,
    LOW_BITS,
    RIGHT,
    STATE,
    TOP,
    Summaries,
)
from incubator.errors import LimitError
from incubator.geometry import Box, Transform
from incubator.memory import require_memory
from incubator.native import Array2D, Ints, Ints2D, driver
from incubator.native.primitives import highest_bit, lowest_bit

HIGHEST_LEVEL = 62  # The least that holds every coordinate.
_BYTES_PER_SPAN = 100  # While it is being listed and sorted.


class Subtree(NamedTuple):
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


class Quadtree:
    """The store holds just this tree, depth first under the smallest root, so equal cells give
    equal arrays. A tree with few cells hands its work to a `SpanList`, which is quicker.
    """

    def __init__(self, store: Store, root: int, level: int) -> None:
        store, self.root, self.level = _with_level(Subtree(store, root, level), LEAST_ROOT_LEVEL)
        if self.level > HIGHEST_LEVEL:
            raise LimitError(TOO_FAR)
        if self.level != level:  # Then the copy also holds the root that it had.
            roots = np.array([self.root])
            store, self.root = store.extract(roots, store.leaves.shape[1], (0, 1)), int(roots[0])
        nodes, leaves = store.nodes[: store.counts[NODES]], store.leaves[: store.counts[LEAVES]]
        self.store = Store.read_only(nodes.copy(), leaves.copy())
        self._summaries = Summaries.empty(len(nodes), len(nodes))
        self._listed: SpanList | None = None if self.root else NO_CELLS
        self.nbytes = nodes.nbytes + leaves.nbytes + Summaries.size(len(nodes), len(nodes))

        measures = self._summaries.measure(self.store, self.root, self.level)
        assert measures, "the table has room for every node"
        self.population, self.bounds, self.most_spans, self.highest_state = measures

    @classmethod
    def of(cls, cells: Cells) -> "Quadtree":
        if isinstance(cells, Quadtree):
            return cells
        spans, level = cells.listed().spans, _level_holding(cells.bounds)
        planes, capacity = spans.shape[1] - PLANES, len(spans) // 2 + 2 * MOST_LEVELS
        while True:
            require_memory(3 * Store.size(capacity, capacity, planes), "the pattern as a quadtree")
            store = Store.empty(capacity, capacity, planes)
            if insert_spans(spans, store, level):
                return cls(store, 1, level)
            capacity *= 2

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Quadtree | SpanList) or hash(self) != hash(other):
            return False
        ours, theirs = self.store, Quadtree.of(other).store
        planes = min(ours.leaves.shape[1], theirs.leaves.shape[1])
        return (
            self.highest_state == other.highest_state
            and np.array_equal(ours.nodes[:, :5], theirs.nodes[:, :5])
            and np.array_equal(ours.leaves[:, :planes], theirs.leaves[:, :planes])
        )

    def __hash__(self) -> int:
        return hash((self.population, self.bounds))

    def listed(self) -> SpanList:
        if self._listed is None:
            require_memory(self.most_spans * _BYTES_PER_SPAN, f"listing {self.population:,} cells")
            places = np.zeros((self.most_spans, 3), np.int64)
            count = list_leaves(self.store, self._stack(), places)
            words = self.store.leaves.astype(np.int64)
            self._listed = SpanList(Blocks(words, places[:count]).spans())
        return self._listed

    def counts(self) -> dict[int, int]:
        if self.highest_state == 1:
            return {1: self.population}
        return state_counts(self._tree)

    def moved(self, dx: int, dy: int) -> Cells:
        if not (dx or dy):
            return self
        if not is_vast(self):
            return self.listed().moved(dx, dy)
        require_within_reach(box := self.bounds.moved(dx, dy))
        tree = _with_level(self._tree, max(self.level, _level_holding(box)))
        return Quadtree(*moved_tree(tree, dx, dy))

    def transformed(self, transform: Transform) -> Cells:
        if not is_vast(self):
            return self.listed().transformed(transform)
        # A root's middle is half a cell from the origin, so its image is a cell or two out.
        image = Quadtree(*transformed_tree(self._tree, transform))
        box = transform.of_box(self.bounds)
        return image.moved(box.x - image.bounds.x, box.y - image.bounds.y)

    def cropped(self, box: Box) -> Cells:
        if not is_vast(self):
            return self.listed().cropped(box)
        kept, (x, y) = self.bounds.overlap(box), self._corner
        return Quadtree(*cropped_tree(self._tree, kept.moved(-x, -y))) if kept else NO_CELLS

    def odd_cells(self) -> Cells:
        roots = np.array([self.root])
        first_plane = self.store.extract(roots, 1, (0, 1))
        return Quadtree(first_plane, int(roots[0]), self.level)

    def combined(self, other: Cells, operation: Operation) -> Cells:
        if not (is_vast(self) or is_vast(other)):
            return self.listed().combined(other.listed(), operation)
        theirs = Quadtree.of(other)
        level = max(self.level, theirs.level)
        trees = _with_level(self._tree, level), _with_level(theirs._tree, level)
        return Quadtree(*combined_trees(*trees, operation))

    def states(self, blocks: Box, shrink: int = 1) -> NDArray[np.uint8]:
        if not is_vast(self):
            return self.listed().states(blocks, shrink)
        return self._sample(blocks, shrink)[0]

    def populations(self, blocks: Box, shrink: int) -> NDArray[np.float32]:
        if not is_vast(self):
            return self.listed().populations(blocks, shrink)
        return self._sample(blocks, shrink)[1]

    def _sample(self, blocks: Box, shrink: int) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        states = empty_states(blocks)
        populations = np.zeros(states.shape, np.float32)
        if self.bounds.overlap(Box(*(shrink * number for number in blocks))):
            window = blocks.x, blocks.y, shrink, states, populations
            sample_tree(self.store, self._summaries, self._stack(), *window)
        return states, populations

    @property
    def _tree(self) -> Subtree:
        return Subtree(self.store, self.root, self.level)

    @property
    def _corner(self) -> tuple[int, int]:
        half = 1 << self.level - 1
        return -half, 1 - half

    def _stack(self) -> Ints:
        stack = np.zeros((4 * MOST_LEVELS, 3), np.int64)
        stack[0] = self.root, *self._corner
        return stack


def _level_holding(box: Box) -> int:
    reach = max(-box.x, box.right + 1, 1 - box.y, box.bottom)
    return max(LEAST_ROOT_LEVEL, (reach - 1).bit_length() + 1)


def _with_level(tree: Subtree, level: int) -> Subtree:
    """A copy whose root has this level, or the least that holds the cells if that is more."""
    root = np.array([tree.root, tree.level])
    store = tree.store.extract(root[:1], tree.store.leaves.shape[1], (RESIZING_ROOM, 1))
    resize_root(store, root, level)
    return Subtree(store, *root.tolist())


# Between quadtrees and coordinates: inserting spans, and listing and sampling nodes.


@driver
def insert_spans(spans: Ints2D, store: Store, level: int) -> int:
    """Build a tree under node 1, with nothing shared yet. Say whether the store had room."""
    nodes, counts, half = store.nodes, store.counts, 1 << level - 1
    nodes[1, LEVEL], counts[NODES] = level, 2
    for index in range(len(spans)):
        start, y = spans[index, X] + half, spans[index, Y] - 1 + half
        last = start + highest_bit(live_bits(spans, index))
        for x in range(start & -LEAF_SIDE, last + 1, LEAF_SIDE):
            if counts[NODES] + level > len(nodes) or counts[LEAVES] == len(store.leaves):
                return 0
            node = 1
            for below in range(level - 1, LEAF_LEVEL - 1, -1):
                quarter = (x >> below & 1) + 2 * (y >> below & 1)
                if not nodes[node, quarter]:
                    nodes[node, quarter], nodes[counts[NODES], LEVEL] = counts[NODES], below
                    counts[NODES] += 1
                node = int(nodes[node, quarter])
            if not nodes[node, NW]:
                nodes[node, NW] = counts[LEAVES]
                counts[LEAVES] += 1
            for plane in range(spans.shape[1] - PLANES):
                bits = shifted(spans[index, PLANES + plane], start - x) & low_bits(LEAF_SIDE)
                store.leaves[nodes[node, NW], plane, y % LEAF_SIDE] |= bits
    return 1


def _live_row(store: Store, node: int, y: int) -> int:
    live = 0
    for plane in range(store.leaves.shape[1]):
        live |= store.leaves[store.nodes[node, NW], plane, y]
    return live


def _state(store: Store, node: int, x: int, y: int) -> int:
    state = 0
    for plane in range(store.leaves.shape[1]):
        state |= (store.leaves[store.nodes[node, NW], plane, y] >> x & 1) << plane
    return state


def _descend(store: Store, stack: Ints, depth: int, node: int, x: int, y: int) -> int:
    """Push a node's children with their corners, and give the new depth."""
    half = 1 << store.nodes[node, LEVEL] - 1
    for quarter in range(4):
        stack[depth, 0] = store.nodes[node, quarter]
        stack[depth, 1], stack[depth, 2] = x + (quarter & 1) * half, y + (quarter >> 1) * half
        depth += stack[depth, 0] != 0
    return depth


@driver
def list_leaves(store: Store, stack: Ints2D, found: Ints2D) -> int:
    """List the x, y and place of each leaf of a tree. `stack[0]` holds the root, its x and y."""
    depth, count = 1, 0
    while depth:
        depth -= 1
        node, x, y = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        if store.nodes[node, LEVEL] == LEAF_LEVEL:
            found[count, 0], found[count, 1], found[count, 2] = x, y, store.nodes[node, NW]
            count += 1
        else:
            depth = _descend(store, stack, depth, node, x, y)
    return count


@driver
def sample_tree(
    store: Store,
    summaries: Summaries,
    stack: Ints2D,
    left: int,
    top: int,
    shrink: int,
    states: Array2D[np.uint8],
    counts: Array2D[np.float32],
) -> int:
    """Fill in blocks from (left, top). A node under half a block wide counts where it begins."""
    height, width = states.shape
    depth = 1
    while depth:
        depth -= 1
        node, x, y = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        own, level = summaries.table[summaries.rows[node]], store.nodes[node, LEVEL]
        column, row = (x + own[LEFT]) // shrink - left, (y + own[TOP]) // shrink - top
        last_column, last_row = (x + own[RIGHT]) // shrink - left, (y + own[BOTTOM]) // shrink - top
        if column >= width or row >= height or last_column < 0 or last_row < 0:
            continue
        if (column == last_column and row == last_row) or 1 << level <= shrink // 2:
            column, row = max(column, 0), max(row, 0)
            states[row, column] = own[STATE]
            counts[row, column] += own[HIGH] * 2.0**LOW_BITS + own[LOW]
        elif level > LEAF_LEVEL:
            depth = _descend(store, stack, depth, node, x, y)
        else:
            for dy in range(LEAF_SIDE):
                live, row = _live_row(store, node, dy), (y + dy) // shrink - top
                while live and 0 <= row < height:
                    dx = lowest_bit(live)
                    live &= live - 1
                    column = (x + dx) // shrink - left
                    if 0 <= column < width:
                        states[row, column] = _state(store, node, dx, dy)
                        counts[row, column] += 1
    return 0


# Moving, turning, cropping and combining quadtrees, in time that follows their distinct nodes.
#
# A result is built a level at a time, from the root down. Each of its nodes has a key: a row of
# integers that says what it is made from, such as a node of each of two trees. Nodes with equal
# keys are built once. Each function here says what keys a node's quarters have, and what a leaf
# holds.

_BYTES_PER_NODE, _BYTES_PER_LEAF_PLANE = 600, 1000  # While a level is being built.


def moved_tree(tree: Subtree, dx: int, dy: int) -> Subtree:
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


def transformed_tree(tree: Subtree, transform: Transform) -> Subtree:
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


def cropped_tree(tree: Subtree, box: Box) -> Subtree:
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


def combined_trees(first: Subtree, second: Subtree, operation: Operation) -> Subtree:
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


def state_counts(tree: Subtree) -> dict[int, int]:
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
    like: Subtree,
    root_key: Sequence[int],
    quarters: Callable[[Ints, int], Ints],
    leaves: Callable[[Ints], Ints],
) -> Subtree:
    """Build a tree of the same level as `like`. Its nodes are numbered from 1, level by level."""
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
    return Subtree(Store.read_only(nodes, np.ascontiguousarray(cells)), 1, like.level)


def _node_rows(children: Ints, level: int) -> np.ndarray:
    rows = np.zeros((len(children), 8), np.int32)
    rows[:, : children.shape[1]], rows[:, LEVEL] = children, level
    return rows
