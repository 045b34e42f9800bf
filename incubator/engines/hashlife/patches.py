"""The results of squares of four leaves under a costly rule, from remembered patches of 16×16.

A kernel of thousands of gates takes far longer than a look-up, and a machine has far fewer distinct
patches than squares. So HashLife's own method goes one level further down: nine patches give their
middles 4 generations later, and those make four patches, whose middles tile the square's.

Cells are in 8×8 blocks here, a word to each plane, with row y at bit 16 * (y % 4) + 8 * (y // 4).
That order takes a leaf apart with two masks. A patch is four blocks, and its middle is one. Patches
are remembered by their cells and not as nodes, so they cost the store nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.nodes import LEAF_SIDE, LEAVES, NW, Store, keep_leaves
from incubator.engines.column import Kernels, row_of
from incubator.engines.hashlife.base_case import step_squares
from incubator.native import Ints, Ints2D, Ints3D
from incubator.native.primitives import MIXER, address_of, prefetch

COSTLY = 2000  # Below this `Kernels.cost`, the look-ups can take longer than they save.
GENERATIONS, _HALF = 8, 4  # Those of a square's result, and of a patch's.
_MEMO_BYTES, _WORDS_IN_A_LINE = 2**20, 8
_BLOCK_SIDE, _BLOCKS_ACROSS, _MOST_PATCHES = 8, 4, 9
_LEFT_HALVES = 0x00FF00FF00FF00FF


class Patches(NamedTuple):
    """A thread's memory of patches, and its scratch space.

    A row of `memo` is a patch's four blocks in each plane, then its middle in each plane, and then
    one more than its place in the column if it is being stepped now. A patch has only the row that
    it hashes to. A row of zeros is the empty patch, whose middle is indeed empty.
    """

    memo: Ints2D
    blocks: Ints3D  # [square, 4 * y + x, plane]. A patch's middle replaces its first block.
    stepped: Ints  # The row of each patch in the column.
    wanted: Ints2D  # A square, a patch's first block, and its row, or later its place if stepped.

    @classmethod
    def of(cls, kernels: Kernels, planes: int, batch: int) -> "Patches":
        """Space for a `batch` of squares in so many `planes`, if these `kernels` need any."""
        batch, width = batch * (kernels.cost >= COSTLY), 5 * planes + 1
        return cls(
            np.zeros((batch and _MEMO_BYTES // (8 * width), width), np.int64),
            np.zeros((batch, _BLOCKS_ACROSS**2, planes), np.int64),
            np.zeros(_MOST_PATCHES * batch, np.int64),
            np.zeros((_MOST_PATCHES * batch, 3), np.int64),
        )


def find_results_by_patches(
    store: Store,
    kernels: Kernels,
    patches: Patches,
    columns: Ints,
    batch: NDArray[np.int32],
    results: NDArray[np.int32],
) -> None:
    """Put the middle of each node of the `batch`, 8 generations later, in `results`."""
    count, planes = len(batch), len(columns)
    for square in range(count):
        for quarter in range(4):
            leaf = store.leaves[store.nodes[store.nodes[batch[square], quarter], NW]]
            for half in range(2):
                west = 2 * (quarter & 1) + _BLOCKS_ACROSS * ((quarter & 2) + half)
                for plane in range(planes):
                    upper, lower = (
                        _four_rows(leaf[plane], 2 * half),
                        _four_rows(leaf[plane], 2 * half + 1),
                    )
                    blocks = patches.blocks[square]
                    blocks[west, plane], blocks[west + 1, plane] = _exchanged(upper, lower)
    for across in range(3, 1, -1):
        _find_middles(kernels, patches, columns, count, across)
    for square in range(count):
        leaf, blocks = store.leaves[store.counts[LEAVES] + square], patches.blocks[square]
        for plane in range(planes):
            for half in range(2):
                west = _BLOCKS_ACROSS * half
                upper, lower = _exchanged(blocks[west, plane], blocks[west + 1, plane])
                for y in range(4):
                    leaf[plane, _BLOCK_SIDE * half + y] = upper >> LEAF_SIDE * y
                    leaf[plane, _BLOCK_SIDE * half + 4 + y] = lower >> LEAF_SIDE * y
    keep_leaves(store, results[:count])


def _four_rows(rows: NDArray[np.uint16], index: int) -> int:
    word = 0
    for y in range(4):
        word |= rows[4 * index + y] << LEAF_SIDE * y
    return word


def _exchanged(one: int, other: int) -> tuple[int, int]:
    """Two blocks side by side from their upper and lower four rows, or those from the blocks."""
    return (
        one & _LEFT_HALVES | (other & _LEFT_HALVES) << _BLOCK_SIDE,
        one >> _BLOCK_SIDE & _LEFT_HALVES | other & ~_LEFT_HALVES,
    )


def _find_middles(
    kernels: Kernels, patches: Patches, columns: Ints, count: int, across: int
) -> None:
    """Replace the blocks of each square by the middles of its patches, so many across."""
    memo, planes, listed, stepped, waiting = patches.memo, len(columns), 0, 0, 0
    for square in range(count):
        for y in range(across):
            for first in range(_BLOCKS_ACROSS * y, _BLOCKS_ACROSS * y + across):
                row, wanted = _row_for(memo, patches.blocks[square], first), patches.wanted[listed]
                wanted[0], wanted[1], wanted[2], listed = square, first, row, listed + 1
                for word in range(0, memo.shape[1] + _WORDS_IN_A_LINE - 1, _WORDS_IN_A_LINE):
                    prefetch(address_of(memo[row]) + 8 * word)
    for wanted in patches.wanted[:listed]:
        blocks, first, row = patches.blocks[wanted[0]], wanted[1], wanted[2]
        if _replaces(memo[row], blocks, first):
            _lay_out(memo[row], columns, stepped)
            patches.stepped[stepped] = row
            stepped += 1
            memo[row, 5 * planes] = stepped
        for plane in range(planes):
            blocks[first, plane] = memo[row, 4 * planes + plane]
        awaited = patches.wanted[waiting]
        awaited[0], awaited[1], awaited[2] = wanted[0], first, memo[row, 5 * planes] - 1
        waiting += awaited[2] >= 0

    if stepped:
        step_squares(kernels, 0, _HALF, columns, (stepped + 3 >> 2) * LEAF_SIDE, _HALF)
    for plane in range(planes):
        for place in range(stepped):  # Of two patches with one row, the later has it.
            memo[patches.stepped[place], 4 * planes + plane] = _middle(columns[plane], place)
            memo[patches.stepped[place], 5 * planes] = 0
        for awaited in patches.wanted[:waiting]:
            patches.blocks[awaited[0], awaited[1], plane] = _middle(columns[plane], awaited[2])


def _row_for(memo: Ints, blocks: Ints, first: int) -> int:
    planes, mixed = blocks.shape[1], 0
    for plane in range(planes):
        north = blocks[first, plane] * MIXER + blocks[first + 1, plane]
        south = blocks[first + 4, plane] * MIXER + blocks[first + 5, plane]
        mixed = (mixed ^ north ^ north >> 29) * MIXER + south
        mixed = (mixed ^ mixed >> 29) * MIXER
    return (mixed >> 32 & 2**32 - 1) * len(memo) >> 32


def _replaces(row: Ints, blocks: Ints, first: int) -> bool:
    """Put a patch in its row of the memo, and say whether another was there."""
    differences = 0
    for plane in range(blocks.shape[1]):
        for part in range(4):
            block = blocks[first + (part & 1) + _BLOCKS_ACROSS * (part >> 1), plane]
            differences |= row[4 * plane + part] ^ block
            row[4 * plane + part] = block
    return differences != 0


def _lay_out(patch: Ints, columns: Ints, place: int) -> None:
    """Copy a patch into the columns, where four lie side by side."""
    start, shift = row_of(_HALF) + LEAF_SIDE * (place >> 2), LEAF_SIDE * (place & 3)
    for plane in range(len(columns)):
        for half in range(2):
            upper, lower = _exchanged(patch[4 * plane + 2 * half], patch[4 * plane + 2 * half + 1])
            rows = columns[plane, start + _BLOCK_SIDE * half :]
            for y in range(_BLOCK_SIDE):
                cells = (upper if y < 4 else lower) >> LEAF_SIDE * (y & 3) & 2**LEAF_SIDE - 1
                rows[y] = (rows[y] if shift else 0) | cells << shift


def _middle(column: Ints, place: int) -> int:
    rows, block = column[row_of(0) + LEAF_SIDE * (place >> 2) + _HALF :], 0
    for y in range(_BLOCK_SIDE):
        cells = rows[y] >> LEAF_SIDE * (place & 3) + _HALF & 2**_BLOCK_SIDE - 1
        block |= cells << LEAF_SIDE * (y & 3) + _BLOCK_SIDE * (y >> 2)
    return block
