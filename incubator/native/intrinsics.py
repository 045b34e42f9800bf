"""The LLVM instructions behind each of `primitives`.

The vector types come first, and then the operations on words and addresses. `INTRINSICS` maps each
primitive to what numba compiles in its place.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from incubator.native import primitives
from incubator.native.primitives import OCTET, QUAD

# The numba types behind `primitives.Vector`, and the instructions for their operations.

_WORD = ir.IntType(64)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        super().__init__(f"vector{lanes}")
        self.in_llvm = ir.VectorType(_WORD, lanes)


register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, kind.in_llvm)
)


def _pointer(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    array, index = context.make_array(signature.args[0])(context, builder, values[0]), values[1]
    if context.enable_boundscheck:
        elements = 64 * vector.count // signature.args[0].dtype.bitwidth
        for end in (index, builder.add(index, _WORD(elements - 1))):
            with builder.if_then(builder.icmp_unsigned(">=", end, array.nitems), likely=False):
                context.call_conv.return_user_exc(builder, IndexError, ())
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def _loader(kind: _VectorType) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values, kind.in_llvm), align=1)

    def typed(_typing: Any, words: Any, index: Any) -> Any:
        return kind(words, types.int64), emit

    return intrinsic(typed)


def _store(_typing: Any, words: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, signature, values, vector.in_llvm)
        builder.store(values[2], pointer, align=1)
        return context.get_dummy_value()

    return types.none(words, types.int64, vector), emit


def _nonzero(_typing: Any, vector: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        flags = builder.icmp_unsigned("!=", values[0], vector.in_llvm(0))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.in_llvm.count)), _WORD)

    return types.int64(vector), emit


def _of_vector(name: str, gives_a_word: bool) -> Any:
    """One of LLVM's own functions of a vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        kind = ir.FunctionType(context.get_value_type(signature.return_type), [vector])
        function = builder.module.declare_intrinsic(f"llvm.{name}.v{vector.count}i64", fnty=kind)
        return builder.call(function, values)

    def typed(_typing: Any, vector: Any) -> Any:
        return (types.int64 if gives_a_word else vector)(vector), emit

    return intrinsic(typed)


def _define(symbol: Callable[[Any, Any], Any], instruction: str) -> None:
    """Let an operator take a vector on the left, and a vector or an integer on the right."""

    def typed(_typing: Any) -> Any:
        return lambda left, right: left if isinstance(left, _VectorType) else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = values
        if right.type != left.type:
            word = context.cast(builder, right, signature.args[1], types.int64)
            right = left.type(None)
            for lane in range(left.type.count):
                right = builder.insert_element(right, word, _WORD(lane))
        return getattr(builder, instruction)(left, right)

    type_callable(symbol)(typed)
    for other in (_VectorType, types.Integer):
        lower_builtin(symbol, _VectorType, other)(emit)


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")

_VECTOR_INTRINSICS: dict[object, Any] = {
    primitives.load_quad: _loader(_VectorType(QUAD)),
    primitives.load_octet: _loader(_VectorType(OCTET)),
    primitives.store_quad: intrinsic(_store),
    primitives.store_octet: intrinsic(_store),
    primitives.nonzero_words: intrinsic(_nonzero),
    primitives.ones_in_each: _of_vector("ctpop", False),
    primitives.sum_of_words: _of_vector("vector.reduce.add", True),
}


# The operations on words, counters and addresses.

_ZERO_IS_UNDEFINED = ir.IntType(1)(1)


def _of_word(emit: Callable[[Any, Any], Any]) -> Any:
    def typed(_typing: Any, word: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, values: emit(builder, values[0])

    return intrinsic(typed)


def _shift_down(_typing: Any, word: Any, distance: Any) -> Any:
    signature = types.int64(types.int64, types.int64)
    return signature, lambda _, builder, __, values: builder.lshr(*values)


def _data(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A pointer to the elements of the array that is the first argument."""
    return context.make_array(signature.args[0])(context, builder, values[0]).data


def _counter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A pointer to the element that the first two arguments name, which may have any width."""
    return builder.gep(_data(context, builder, signature, values), [values[1]])


def _fetch_add(_typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = _counter(context, builder, signature, values)
        return builder.atomic_rmw("add", counter, values[2], "acq_rel")

    return counters.dtype(counters, types.int64, counters.dtype), emit


def _replace_if(_typing: Any, counters: Any, index: Any, expected: Any, new: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = _counter(context, builder, signature, values)
        outcome = builder.cmpxchg(counter, values[2], values[3], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(counters, types.int64, counters.dtype, counters.dtype), emit


def _fetch(_typing: Any, counters: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = _counter(context, builder, signature, values)
        return builder.load_atomic(counter, "acquire", counters.dtype.bitwidth // 8)

    return counters.dtype(counters, types.int64), emit


def _publish(_typing: Any, counters: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = _counter(context, builder, signature, values)
        builder.store_atomic(values[2], counter, "release", counters.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return types.none(counters, types.int64, counters.dtype), emit


def _address_of(_typing: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ptrtoint(_data(context, builder, signature, values), _WORD)

    return types.int64(array), emit


def _prefetch(builder: Any, address: Any) -> Any:
    pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [builder.inttoptr(address, pointer), flag(0), flag(3), flag(1)])
    return address


def _call(_typing: Any, address: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        words = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        kind = ir.FunctionType(ir.VoidType(), [_WORD] * len(words))
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), words)
        return context.get_dummy_value()

    return types.none(types.int64, arguments), emit


INTRINSICS: dict[object, Any] = _VECTOR_INTRINSICS | {
    primitives.count_ones: _of_word(lambda builder, word: builder.ctpop(word)),
    primitives.lowest_bit: _of_word(lambda builder, word: builder.cttz(word, _ZERO_IS_UNDEFINED)),
    primitives.highest_bit: _of_word(
        lambda builder, word: builder.sub(_WORD(63), builder.ctlz(word, _ZERO_IS_UNDEFINED))
    ),
    primitives.shift_down: intrinsic(_shift_down),
    primitives.fetch_add: intrinsic(_fetch_add),
    primitives.replace_if: intrinsic(_replace_if),
    primitives.fetch: intrinsic(_fetch),
    primitives.publish: intrinsic(_publish),
    primitives.address_of: intrinsic(_address_of),
    primitives.prefetch: _of_word(_prefetch),
    primitives.call: intrinsic(_call),
}
