"""The instructions that kernels use on a card. `shim` has a stand-in for each."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import cuda
from numba.cuda import types
from numba.cuda.extending import intrinsic

from incubator.kernels.gpu.recipes import WORD

_WHOLE_WARP = 0xFFFFFFFF
_REGISTER = ir.IntType(WORD)

word = types.uint32


def inline(function: Callable[..., Any]) -> Any:
    """A function for kernels to call. Unless numba inlines it, compiling it needs a card."""
    return cuda.jit(function, device=True, inline="always")


def _instruction(name: str, operands: str) -> Callable[..., Any]:
    """Code for one PTX instruction, whose operands are each a register (r) or a constant (n)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_REGISTER, [_REGISTER] * len(operands))
        places = ", ".join(f"${place}" for place in range(len(operands) + 1))
        return builder.asm(kind, f"{name} {places};", ",".join(["=r", *operands]), arguments, False)

    return generate


def _lop3(context: Any, a: Any, b: Any, c: Any, table: Any) -> Any:
    return word(word, word, word, word), _instruction("lop3.b32", "rrrn")


def _funnel(context: Any, low: Any, high: Any, distance: Any) -> Any:
    return word(word, word, word), _instruction("shf.r.wrap.b32", "rrn")


def _atomic(operation: str) -> Any:
    def typed(context: Any, totals: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            address, index, value = arguments
            builder.atomic_rmw(operation, builder.gep(address, [index]), value, "monotonic")

        return types.void(totals, types.int64, types.int64), generate

    return intrinsic(typed)


lop3, funnel = intrinsic(_lop3), intrinsic(_funnel)
add_to, lower_to, raise_to = _atomic("add"), _atomic("min"), _atomic("max")


@inline
def thread_number() -> Any:
    return types.int64(cuda.blockIdx.x) * cuda.blockDim.x + cuda.threadIdx.x


@inline
def neighbours(cells: int) -> Any:
    signed = types.int32(cells)  # Numba shuffles no unsigned type.
    west = cuda.shfl_up_sync(_WHOLE_WARP, signed, 1)
    east = cuda.shfl_down_sync(_WHOLE_WARP, signed, 1)
    return word(west), word(east)


@inline
def count_ones(cells: int) -> Any:
    return types.int64(cuda.popc(cells))


@inline
def lowest_bit(cells: int) -> Any:
    return types.int64(cuda.ffs(cells)) - 1


@inline
def highest_bit(cells: int) -> Any:
    return WORD - 1 - types.int64(cuda.clz(cells))
