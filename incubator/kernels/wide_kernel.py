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
from incubator.kernels.tile_size import TileSize
from incubator.native import processor
from incubator.rules import Rule
from incubator.rules.wide_rule import WideRule

_COST_OF_THE_REST, _COST_OF_A_VECTOR = 12, 8
_SIZES = Struct("<2q")  # In the cache, these come before a kernel's code.


class WideKernels(NamedTuple):
    """The addresses of the kernels for even and odd generations, and what they need."""

    even: int
    odd: int
    scratch_bytes: int
    cost: int  # For 64 cells, in the units of `Kernel.cost`.


@lru_cache(maxsize=256)
def wide_kernels(even: Rule, odd: Rule) -> WideKernels:
    """The two rules have one range."""
    assert isinstance(even, WideRule) and isinstance(odd, WideRule)

    def build(rule: WideRule) -> bytes:
        from incubator.kernels.wide_ir import WideStep

        step = WideStep(rule, TileSize.of(rule.range))
        cost = _COST_OF_A_VECTOR * (step.plan.cost + _COST_OF_THE_REST)
        return _SIZES.pack(step.scratch_bytes, cost) + processor.assemble(str(step))

    codes = {rule: cached(rule, "wide", partial(build, rule)) for rule in (even, odd)}
    addresses = {rule: processor.load(code[_SIZES.size :]) for rule, code in codes.items()}
    needs = map(max, *(_SIZES.unpack_from(codes[rule]) for rule in (even, odd)))
    return WideKernels(addresses[even], addresses[odd], *needs)
