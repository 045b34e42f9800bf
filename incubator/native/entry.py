"""The entry point of a driver: machine code that Python calls as a built-in function.

It checks each argument against the types that the driver was compiled for, and copies it to a
block of words: an integer is itself, an array is the address of its object, and a tuple is its
fields in turn. Then it releases the GIL and calls the driver with that block. Python code takes
several microseconds to do the same, which is more than most small jobs take.

It uses only the stable C interfaces of Python and NumPy.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from incubator.native.driver import FAILED, OTHER_TYPES
from incubator.native.machine import ENTRY

_WORD, _INT, _BYTE = ir.IntType(64), ir.IntType(32), ir.IntType(8)

# Offsets in a Python object, in an array, and in its dtype.
_TYPE = object.__basicsize__ - 8
DATA, _DIMENSIONS, SHAPE, _DTYPE, _FLAGS = (object.__basicsize__ + n for n in (0, 8, 16, 40, 48))
_DTYPE_LETTER, _BYTE_ORDER = object.__basicsize__ + 9, object.__basicsize__ + 10
_C_CONTIGUOUS = 1


def entry_ir(driver_name: str, arguments: tuple[Any, ...]) -> str:
    """IR for `entry(numpy.ndarray, arguments)`, for arguments of the same types as these."""
    return _Entry().calling(driver_name, arguments)


class _Entry:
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
