"""The pass that both engines make: several generations of a column, while it is in cache.

An engine stores `CORE` cells in the middle bits of each word. For a pass it stacks windows in a
column: each is some stored rows, with `MARGIN` neighbouring cells on all four sides.

    bit   0 .. 5   6 ............ 57   58 .. 63
          west     the cells stored    east

After up to `MARGIN` generations the margin is spoilt and the middle is exact. So memory is touched,
and threads meet, only once in six generations.

A thread's scratch space is `columns[plane, side, row]`. Generations go to and fro between the two
sides, which lie half a page out of step so that the processor never confuses a load with a store.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.cells import planes_for
from incubator.cells.spans import PLANES, X, low_bits, shifted
from incubator.kernels import PLANE_STRIDE, WIDEST_LANES, kernel_for
from incubator.native import Ints
from incubator.native.primitives import address_of, call
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.rule import fills_empty_space

MARGIN = 6  # Also the period that `tiles` sleeps through, so that 1, 2 and 3 all divide it.
CORE = 64 - 2 * MARGIN
CORE_BITS = low_bits(CORE) << MARGIN

COLUMN_ROWS = 512
FIRST_ROW = WIDEST_LANES  # Aligned, with room for the kernel to read the row above.
_VECTOR_BYTES = 8 * WIDEST_LANES


class Kernels(NamedTuple):
    """The addresses of the kernels for even and odd generations, with their cost and data."""

    even: int
    odd: int
    cost: int
    lookup: NDArray[np.int32]

    @classmethod
    def of(cls, pattern: Pattern) -> "Kernels":
        even, odd = (kernel_for(rule) for rule in _phases(pattern))
        return cls(
            even.address, odd.address, even.cost + 8, even.lookup
        )  # Loads and stores cost too.


def _phases(pattern: Pattern) -> tuple[Rule, Rule]:
    """Rules that follow the cells that differ from the background, which B0 brings to life."""
    rule = pattern.rule
    if pattern.topology.has_edges or not fills_empty_space(rule):
        return rule, rule
    from_live, to_live = rule.table[::-1], bytes(1 - cell for cell in rule.table)
    if rule.table[-1]:
        return (replace(rule, table=to_live[::-1]),) * 2
    return replace(rule, table=to_live), replace(rule, table=from_live)


class Scratch:
    """The columns of each member of a crew, made when first needed."""

    def __init__(self, rule: Rule) -> None:
        self.planes = planes_for(rule.states - 1)
        self._columns: dict[int, Ints] = {}

    def __getitem__(self, member: int) -> Ints:
        if member not in self._columns:
            words = np.zeros(self.planes * PLANE_STRIDE + WIDEST_LANES, np.int64)
            aligned = words[-words.ctypes.data % _VECTOR_BYTES // 8 :]
            self._columns[member] = aligned[: self.planes * PLANE_STRIDE].reshape(
                self.planes, 2, -1
            )
        return self._columns[member]


def step_rows(
    kernels: Kernels, generation: int, columns: Ints, side: int, start: int, rows: int
) -> None:
    """Advance some rows on one side of the columns by a generation, into the other side."""
    first = address_of(columns) + 8 * (FIRST_ROW + start)
    between = 8 * columns.shape[2]
    kernel = kernels.odd if generation & 1 else kernels.even
    call(
        kernel,
        (first + side * between, first + (1 - side) * between, rows, address_of(kernels.lookup)),
    )


def joined(west: int, middle: int, east: int) -> int:
    """A stored word with its margins filled from the words beside it."""
    return west >> CORE | middle | east << CORE


def piece_of_span(spans: Ints, index: int, plane: int, left: int) -> int:
    """The part of a span that belongs in the stored word whose first cell is at x = `left`."""
    return shifted(spans[index, PLANES + plane], spans[index, X] - left + MARGIN) & CORE_BITS
