"""The results of squares of four leaves, from the rule's own kernel.

A batch of them is stacked in a column, two side by side in each word. Each spoils its neighbours'
outer cells, but not the middle that is wanted.
"""

import numpy as np
from numpy.typing import NDArray

from incubator.cells.nodes import LEAF_LEVEL, LEAF_SIDE, LEAVES, NW, Store, keep_leaves
from incubator.engines.column import Kernels, row_of, step_rows
from incubator.kernels import WIDEST_LANES
from incubator.native import Ints
from incubator.native.primitives import address_of, prefetch

BASE_LEVEL, BASE_SIDE = LEAF_LEVEL + 1, 2 * LEAF_SIDE
BORDER = LEAF_SIDE // 2  # Around a square's middle.


def find_results(
    store: Store,
    kernels: Kernels,
    parity: int,
    generations: int,
    columns: Ints,
    batch: NDArray[np.int32],
    results: NDArray[np.int32],
) -> None:
    """Put the middle of each node of the `batch`, up to 8 `generations` later, in `results`."""
    count = len(batch)
    lay_out(store, batch, columns, row_of(generations))
    step_squares(kernels, parity, generations, columns, (count + 1 >> 1) * BASE_SIDE, BORDER)
    for plane in range(len(columns)):
        for index in range(count):
            leaf = store.leaves[store.counts[LEAVES] + index, plane]
            window = columns[plane, row_of(0) + (index >> 1) * BASE_SIDE + BORDER :]
            for row in range(LEAF_SIDE):
                leaf[row] = window[row] >> BORDER + BASE_SIDE * (index & 1)
    keep_leaves(store, results[:count])


def lay_out(store: Store, batch: NDArray[np.int32], columns: Ints, start: int) -> None:
    """Copy the cells of the `batch` into the `columns`, from row `start` on."""
    leaves, count = store.leaves, len(batch)
    for index in range(4 * count):
        prefetch(address_of(leaves[_place(store, batch, index >> 2, index & 3)]))
    for half in range(count + 1 & -2):
        index, west = half & -2, 2 * (half & 1)
        a, b = _place(store, batch, index, west), _place(store, batch, index, west + 1)
        c, d = _place(store, batch, index + 1, west), _place(store, batch, index + 1, west + 1)
        for plane in range(len(columns)):
            window = columns[plane, start + half * LEAF_SIDE :]
            for y in range(LEAF_SIDE):
                left = np.int64(leaves[a, plane, y]) | np.int64(leaves[b, plane, y]) << LEAF_SIDE
                right = np.int64(leaves[c, plane, y]) | np.int64(leaves[d, plane, y]) << LEAF_SIDE
                window[y] = left | right << BASE_SIDE


def step_squares(
    kernels: Kernels, parity: int, generations: int, columns: Ints, rows: int, border: int
) -> None:
    """Advance `rows` of squares from `row_of(generations)` to `row_of(0)`, but for a `border`."""
    for left_after in range(generations - 1, -1, -1):
        skipped = border - left_after & -(WIDEST_LANES // 2)  # These cannot reach a middle.
        start, age = row_of(left_after + 1) + skipped, generations - 1 - left_after
        # A root is centred on (0, 1), so every square starts at an even x and an odd y.
        step_rows(kernels, parity + age, columns, start, rows - 2 * skipped, 0, 1)


def _place(store: Store, batch: NDArray[np.int32], index: int, quarter: int) -> int:
    """Where a quarter's cells are. After the last node comes an empty one."""
    node = batch[index] if index < len(batch) else 0
    return int(store.nodes[store.nodes[node, quarter], NW])
