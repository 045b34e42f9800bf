"""The pass that every CPU engine makes: several generations of a column, while it is in cache.

An engine copies cells into a column, with a margin of their neighbours on all four sides. Each
generation invalidates more of the margin, by the rule's range, and the engine keeps the middle. So
memory is touched, and threads synchronise, only once in a pass.

A thread's scratch space is `columns[plane, row]`. Each generation overwrites the last, a vector
higher up, so that it writes to memory that it has just read. The last one starts at `row_of(0)`.

The second half of the file deals with a column that crosses the edge of a grid.
"""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.spans import low_bits
from incubator.kernels import PLANE_STRIDE, WIDEST_LANES, cost_of, is_data, kernel_for
from incubator.native import Ints
from incubator.native.primitives import address_of, call
from incubator.pattern import Pattern, followed_rule
from incubator.rules import Rule
from incubator.topology import Edges, is_inside, original

COLUMN_ROWS, LONGEST_PASS = 1280, 32  # A plane has room for so many rows to slide for so long.
_VECTOR_BYTES = 8 * WIDEST_LANES


class Kernels(NamedTuple):
    """The addresses of the kernels for a rule's two turns, with their cost and data.

    `range` is the rule's. A kernel that is told a place modulo `row_period` runs rightly.
    """

    even: int
    odd: int
    cost: int
    lookup: NDArray[np.int32]
    range: int = 1
    row_period: int = 1

    @classmethod
    def of(cls, pattern: Pattern, weave: int = 1) -> "Kernels":
        rule = followed_rule(pattern)
        if is_data(pattern.rule):
            from incubator.kernels.rule_data import column_kernels  # Most runs never need it.

            return cls(*column_kernels(*rule.turns, weave))
        even, odd = (kernel_for(each, weave) for each in rule.turns)
        cost, row_period = max(even.cost, odd.cost), 1 + rule.period.depends_on_place
        return cls(even.address, odd.address, cost, even.lookup, rule.range, row_period)


def strand_cost(rule: Rule) -> int:
    """Roughly how many instructions the kernel of `Kernels.of` spends on one strand of a row."""
    if is_data(rule):
        from incubator.kernels.rule_data import family_of

        return family_of(rule).cost
    return max(map(cost_of, rule.turns))


def new_columns(planes: int) -> Ints:
    """A thread's scratch space."""
    return aligned_words(planes, PLANE_STRIDE)


def aligned_words(*shape: int) -> Ints:
    """An array of zeros that is aligned for the widest vectors."""
    size = prod(shape)
    words = np.zeros(size + WIDEST_LANES, np.int64)
    return words[-words.ctypes.data % _VECTOR_BYTES // 8 :][:size].reshape(shape)


def row_of(generations_left: int) -> int:
    """Where the column starts, with room for the kernel to read the row above."""
    return WIDEST_LANES * (1 + generations_left)


def step_rows(
    kernels: Kernels, generation: int, columns: Ints, start: int, rows: int, x: int, y: int
) -> None:
    """Advance some rows of the columns, whose first cell is at (x, y), and slide them up."""
    source, lookup = address_of(columns) + 8 * start, address_of(kernels.lookup)
    kernel = kernels.odd if generation & 1 else kernels.even
    call(kernel, (source, source - _VECTOR_BYTES, rows, lookup, x, y, generation))


# The edges of a grid as engines meet them: clipping at a wall, and listing the halo.
#
# The halo is the copy of cells from elsewhere that lies beyond a joined edge. Coordinates here
# count from the grid's top-left cell.

RUN_FIELDS = 5


def pass_length(pattern: Pattern, depth: int) -> int:
    """The most generations between two fillings of a halo this deep.

    A mirrored or turned copy evolves like its original only under a rule that has no handedness,
    and under a rule with chance no copy does, since it lacks its original's draws.
    """
    if pattern.rule.chances:
        return 1
    turned = pattern.topology.kind in ("klein", "projective", "sphere")
    return 1 if turned and not pattern.rule.is_isotropic else depth // pattern.rule.range


def crosses_edge(edges: Edges, left: int, top: int, width: int, rows: int) -> bool:
    """Whether a window, given by its top-left cell and its size, reaches outside the grid."""
    return not (is_inside(edges, left, top) and is_inside(edges, left + width - 1, top + rows - 1))


def bits_inside(edges: Edges, weave: int, first_x: int) -> int:
    """Which bits of a word are on the grid, if its cells are `weave` apart from `first_x` on."""
    if not edges.width:
        return -1
    inside, end = -1 << max(0, -(first_x // weave)), -((first_x - edges.width) // weave)
    return inside & low_bits(end) if end < 64 else inside


def clip(
    edges: Edges, columns: Ints, weave: int, start: int, left: int, top: int, rows: int
) -> None:
    """Kill the cells outside the grid in the window that begins at row `start` of the columns."""
    for plane in range(len(columns)):
        inside = bits_inside(edges, weave, left + plane * weave // len(columns))
        window = columns[plane, start : start + rows]
        if inside != -1:
            for row in range(rows):
                window[row] &= inside
        if edges.height:
            for row in range(min(-top, rows)):
                window[row] = 0
            for row in range(max(edges.height - top, 0), rows):
                window[row] = 0


def halo_runs(
    edges: Edges, left: int, top: int, right: int, bottom: int, stored: int, runs: Ints
) -> int:
    """List the halo within a rectangle, which excludes its right and bottom, and count the runs.

    A run is x, y, the x and y of its original, and a length. Neither it nor its original straddles
    a multiple of `stored`. Runs that do not fit in the list are only counted.
    """
    count = 0
    for y in range(top, bottom):
        x = left
        while x < right:
            if is_inside(edges, x, y):
                x = edges.width if edges.width else right
                continue
            from_x, from_y, length = original(edges, x, y)
            length = min(length, right - x, stored - x % stored, stored - from_x % stored)
            if count < len(runs):
                runs[count, 0], runs[count, 1] = x, y
                runs[count, 2], runs[count, 3], runs[count, 4] = from_x, from_y, length
            count += 1
            x += length
    return count
