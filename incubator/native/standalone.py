"""A driver as object code that runs without numba.

Left to itself, numba optimises every helper and makes machine code of it, then does so again in
each caller. Here it only writes IR, and LLVM optimises the whole once, in a third of the time. This
is the only module that uses numba's internals, so the caller must be ready for it to fail.

The second half of the file writes the entry point, through which Python calls the code.
"""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.cpython import slicing
from numba.extending import intrinsic

from incubator.native import processor
from incubator.native.linking import linked, pinned_settings
from incubator.native.processor import ENTRY, FAILED, OTHER_TYPES

_WORD = ir.IntType(64)


def object_code(function: FunctionType, arguments: tuple[Any, ...], checked: bool) -> bytes:
    """A driver for arguments like these, with its entry point. `checked` adds bounds checks."""
    body, unpack = _callable(function, checked), _unpacker(_type_of(arguments))

    def enter(block: Any) -> Any:
        return types.int64(body(*unpack(block)))

    with pinned_settings(), _without_negative_indexes():
        driver = _translated(enter, (types.CPointer(types.int64),), checked)
        driver.library.finalize()
        module = processor.llvm().parse_assembly(driver.library.get_llvm_str())
        entry = processor.llvm().parse_assembly(entry_ir(driver.fndesc.llvm_func_name, arguments))
        entry.triple = module.triple
        module.link_in(entry)
        target_machine = processor.target_machine(processor.target())
        _optimise(module, target_machine)
        for symbol in _symbols(module):
            if symbol.is_declaration and not symbol.name.startswith(("llvm.", "Py")):
                raise ImportError(f"{function.__name__} needs {symbol.name} from numba")
        return bytes(target_machine.emit_object(module))


@contextmanager
def _without_negative_indexes() -> Iterator[None]:
    """Leave out numba's test for a negative index, which slows every loop."""
    with global_compiler_lock:
        usual, slicing.fix_index = slicing.fix_index, lambda _builder, index, _size: index
        try:
            yield
        finally:
            slicing.fix_index = usual


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    """A numba library that links IR and does nothing else."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _translated(function: FunctionType, argument_types: tuple[Any, ...], checked: bool) -> Any:
    flags = compiler.Flags()
    flags.boundscheck = checked
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    # With no reference counts and no check for division by zero, nothing calls numba's runtime.
    flags.nrt, flags.error_model = False, "numpy"
    library = _Unoptimised(cpu_target.target_context.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context,
        cpu_target.target_context,
        linked(function, lambda helper: _callable(helper, checked)),
        argument_types,
        return_type=None,
        flags=flags,
        locals={},
        library=library,
    )


@cache
def _callable(function: FunctionType, checked: bool) -> Any:
    """What stands for `function` in its callers: a plain call to its IR."""

    def typed(_typing: Any, *arguments: Any) -> Any:
        widened = (types.int64 if isinstance(a, types.Integer) else a for a in arguments)
        callee = _translated(function, tuple(map(types.unliteral, widened)), checked)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, values)

        return callee.signature, emit

    names = ["_typing", *inspect.signature(function).parameters]
    parameters = [
        inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names
    ]
    typed.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return intrinsic(typed)


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(field) for field in value], type(value))
    return types.none if value is None else types.int64


def _unpacker(arguments_type: Any) -> Any:
    """An intrinsic that rebuilds a driver's arguments from the block that its entry makes."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        words = (builder.load(builder.gep(values[0], [_WORD(index)])) for index in count())
        return _rebuild(context, builder, arguments_type, words)

    def typed(_typing: Any, block: Any) -> Any:
        return arguments_type(block), emit

    return intrinsic(typed)


def _rebuild(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        fields = [_rebuild(context, builder, field, words) for field in kind]
        return context.make_tuple(builder, kind, fields)
    word = next(words)
    if not isinstance(kind, types.Array):
        return context.get_dummy_value() if kind == types.none else word

    def word_at(address: Any, offset: int) -> Any:
        return builder.load(
            builder.inttoptr(builder.add(address, _WORD(offset)), _WORD.as_pointer())
        )

    element = context.get_data_type(kind.dtype)
    data = builder.inttoptr(word_at(word, DATA), element.as_pointer())
    shape = [word_at(word_at(word, SHAPE), 8 * axis) for axis in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(element))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _symbols(module: Any) -> list[Any]:
    return [*module.functions, *module.global_variables]


def _optimise(module: Any, target_machine: Any) -> None:
    """Make all but the entry private, so that LLVM can inline it and drop what is unused."""
    for symbol in _symbols(module):
        if symbol.name != processor.ENTRY and not symbol.is_declaration:
            symbol.linkage = "internal"
    tuning = processor.llvm().create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = processor.llvm().create_pass_builder(target_machine, tuning)
    passes.getModulePassManager().run(module, passes)


# The entry point of a driver: machine code that Python calls as a built-in function.
#
# It checks each argument against the types that the driver was compiled for, and copies it to a
# block of words: an integer is itself, an array is the address of its object, and a tuple is its
# fields in turn. Then it releases the GIL and calls the driver with that block. Python code takes
# several microseconds to do the same, which is more than most small jobs take.
#
# It uses only the stable C interfaces of Python and NumPy.

_INT, _BYTE = ir.IntType(32), ir.IntType(8)

# Offsets in a Python object, in an array, and in its dtype.
_TYPE = object.__basicsize__ - 8
DATA, _DIMENSIONS, SHAPE, _DTYPE, _FLAGS = (object.__basicsize__ + n for n in (0, 8, 16, 40, 48))
_DTYPE_LETTER, _BYTE_ORDER = object.__basicsize__ + 9, object.__basicsize__ + 10
_C_CONTIGUOUS = 1


def entry_ir(driver_name: str, arguments: tuple[Any, ...]) -> str:
    """IR for `entry(numpy.ndarray, arguments)`, for arguments of the same types as these."""
    return _EntryPoint().calling(driver_name, arguments)


class _EntryPoint:
    def __init__(self) -> None:
        self._module = ir.Module()
        self._function = ir.Function(self._module, ir.FunctionType(_WORD, [_WORD] * 2), ENTRY)
        self._emit = ir.IRBuilder(self._function.append_basic_block())

    def calling(self, driver_name: str, arguments: tuple[Any, ...]) -> str:
        emit = self._emit
        block, result = emit.alloca(_WORD, _count_words(arguments)), emit.alloca(_WORD)
        exception = emit.alloca(_WORD)
        for index, word in enumerate(self._words(self._function.args[1], arguments)):
            emit.store(word, emit.gep(block, [_WORD(index)]))
        with emit.if_then(emit.icmp_unsigned("!=", self._call("PyErr_Occurred"), _WORD(0))):
            emit.ret(_WORD(0))  # An integer did not fit in 64 bits.

        thread = self._call("PyEval_SaveThread")
        status = self._call(driver_name, result, exception, block, gives=_INT)  # As numba has it.
        self._call("PyEval_RestoreThread", thread, gives=ir.VoidType())
        failed = emit.icmp_unsigned("!=", status, _INT(0))
        self._return(emit.select(failed, _WORD(FAILED), emit.load(result)))
        return str(self._module)

    def _words(self, address: Any, like: Any) -> list[Any]:
        """The words for the object at `address`, which must have the types that `like` has."""
        self._require(self._call("Py_IsNone", address, gives=_INT), int(like is None))
        if isinstance(like, tuple):
            self._require(self._call("PyTuple_Size", address), len(like))
            items = (self._call("PyTuple_GetItem", address, _WORD(n)) for n in range(len(like)))
            return [word for pair in zip(items, like, strict=True) for word in self._words(*pair)]
        if isinstance(like, np.ndarray):
            self._require(self._load(address, _TYPE), self._function.args[0])
            self._require(self._load(address, _DIMENSIONS, _INT), like.ndim)
            flags = self._load(address, _FLAGS, _INT)
            self._require(self._emit.and_(flags, _INT(_C_CONTIGUOUS)), _C_CONTIGUOUS)
            dtype = self._load(address, _DTYPE)
            self._require(self._load(dtype, _DTYPE_LETTER, _BYTE), ord(like.dtype.char))
            self._require(self._load(dtype, _BYTE_ORDER, _BYTE), ord(like.dtype.byteorder))
            return [address]
        return [address if like is None else self._call("PyLong_AsLongLong", address)]

    def _require(self, value: Any, expected: Any) -> None:
        expected = value.type(expected) if isinstance(expected, int) else expected
        with self._emit.if_then(self._emit.icmp_unsigned("!=", value, expected), likely=False):
            self._return(_WORD(OTHER_TYPES))

    def _load(self, address: Any, offset: int, kind: Any = _WORD) -> Any:
        emit = self._emit
        return emit.load(emit.inttoptr(emit.add(address, _WORD(offset)), kind.as_pointer()))

    def _call(self, name: str, *arguments: Any, gives: Any = _WORD) -> Any:
        kind = ir.FunctionType(gives, [argument.type for argument in arguments])
        function = self._module.globals.get(name) or ir.Function(self._module, kind, name)
        return self._emit.call(function, arguments)

    def _return(self, number: Any) -> None:
        self._emit.ret(self._call("PyLong_FromLongLong", number))


def _count_words(value: Any) -> int:
    return sum(map(_count_words, value)) if isinstance(value, tuple) else 1
