"""The kernel of a wide rule, which writes the next generation of an area of a tile.

    kernel(source, target, rows, columns, window, scratch)

`source` and `target` are the addresses of the area's first word in `words[column, plane, row]`. It
starts on an even row, so that a triangular rule always starts alike. `window` is laid out in the
same way, from `range` rows above the area and `left_margin` cells to its left.
"""

from functools import lru_cache, partial
from struct import Struct
from typing import NamedTuple

from incubator.kernels import cached
from incubator.native import processor
from incubator.rules import Rule
from incubator.rules.wide_rule import WideRule

_LEAST_ROW_BITS, _LEAST_COLUMN_BITS = 7, 3  # Smaller tiles are slower on a soup.
_SIDES_PER_RANGE = 8  # A smaller tile would spend most of its time on its margins.
_COST_OF_THE_REST, _COST_OF_A_VECTOR = 12, 8
_SIZES = Struct("<2q")  # In the cache, these come before a kernel's code.


class TileSize(NamedTuple):
    """A tile has 2^`row_bits` rows, and 2^`column_bits` columns of words."""

    range: int
    row_bits: int
    column_bits: int
    margin_columns: int  # A window has so many more than its area.
    left_margin: int  # Over `range`, and such that what a cell sees last is aligned.
    window_rows: int

    @classmethod
    def of(cls, reach: int) -> "TileSize":
        row_bits = max(_LEAST_ROW_BITS, (_SIDES_PER_RANGE * reach - 1).bit_length())
        column_bits = max(_LEAST_COLUMN_BITS, row_bits - 6)
        window_rows = 8 * (2**row_bits + 2 * reach + 7 >> 3 | 1)  # An odd number of cache lines.
        margin = 2 * reach // 64 + 1
        return cls(reach, row_bits, column_bits, margin, 64 * margin - reach, window_rows)

    @property
    def rows(self) -> int:
        """Those that are stored, with a cache line to spare so that columns share no cache set."""
        return (1 << self.row_bits) + 8

    @property
    def window_columns(self) -> int:
        return (1 << self.column_bits) + self.margin_columns


class WideKernels(NamedTuple):
    """The addresses of the kernels for even and odd generations, and what they need."""

    even: int
    odd: int
    scratch_bytes: int
    cost: int  # For 64 cells, in the units of `Kernel.cost`.


@lru_cache(maxsize=256)
def wide_kernels(even: Rule, odd: Rule, corner_is_odd: bool) -> WideKernels:
    """The two rules differ only in their counts. A triangular one needs the parity of a corner."""
    assert isinstance(even, WideRule) and isinstance(odd, WideRule)
    corner_is_odd = corner_is_odd and even.is_triangular

    def build(rule: WideRule) -> bytes:
        from incubator.kernels.wide_ir import Step

        step = Step(rule, TileSize.of(rule.range), corner_is_odd)
        cost = _COST_OF_A_VECTOR * (step.plan.cost + _COST_OF_THE_REST)
        return _SIZES.pack(step.scratch_bytes, cost) + processor.assemble(str(step))

    codes = {rule: cached(rule, corner_is_odd, partial(build, rule)) for rule in (even, odd)}
    addresses = {rule: processor.load(code[_SIZES.size :]) for rule, code in codes.items()}
    return WideKernels(addresses[even], addresses[odd], *_SIZES.unpack_from(codes[even]))
