"""Drivers: plain functions that numba compiles once, and that later runs load as object code.

Importing numba takes longer than most jobs do, so a warm run never does it. The price is a small
dialect. A driver, and every function that it calls,

- takes integers, C-contiguous arrays, named tuples of those, and None. Code under a test that an
  argument `is not None` is left out when it is None, which saves compiling it;
- says those types in its annotations, as the end of this file describes;
- never allocates or raises, and returns no array. Its buffers come from NumPy, and a driver returns
  an integer, which says so when they are full;
- never counts an index from the end of an array.

`INCUBATOR_JIT=checked` adds bounds checks, and `numba` runs the same source as ordinary numba.
"""

import ctypes
import functools
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from inspect import unwrap
from itertools import product
from types import FunctionType, NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ParamSpec,
    TypeAlias,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numpy.typing import NDArray

from incubator import forks
from incubator.errors import EngineError, warn
from incubator.native import cache, processor
from incubator.native.processor import FAILED

Arguments = ParamSpec("Arguments")
_Compiled: TypeAlias = Callable[..., int]

compile_listeners: list[Callable[[], None]] = []
"""Each is called before a slow compilation, so that a program can tell its user."""

DRIVERS: dict[tuple[str, str], FunctionType] = {}
"""The source of each driver that has been defined, by its module and name."""

_mode = os.environ.get("INCUBATOR_JIT", "")
_described = functools.cache(cache.described)
_loading = threading.Lock()
_definitions: list[object] = []  # A built-in function works only while its definition exists.
_TAKES_A_TUPLE = 1  # METH_VARARGS in Python's C interface.


def driver(function: Callable[Arguments, int]) -> Callable[Arguments, int]:
    """Make `function` run as machine code, without the GIL."""
    DRIVERS[function.__module__, function.__name__] = source = cast(FunctionType, function)
    versions: dict[str, tuple[_Compiled, ...]] = defaultdict(tuple)  # By mode.
    by_types: dict[Hashable, _Compiled | None] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> int:
        for version in versions[_mode]:
            result = version(*arguments)
            if result > FAILED:
                return result
            if result == FAILED:
                raise IndexError(f"an index is out of bounds in the driver {function.__name__}")

        key = _mode, types_of(arguments)
        with forks.postponed(), _loading:
            if key not in by_types:
                by_types[key] = loaded = _load(source, arguments)
                versions[_mode] += (loaded,) if loaded else ()
        if by_types[key]:
            return call(*arguments)

        processor.require_executable_memory()
        from incubator.native.linking import call_as_numba

        return call_as_numba(source, arguments)

    return cast(Callable[Arguments, int], call)


def types_of(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        assert type(value) is np.ndarray and value.flags.c_contiguous
        return value.dtype.byteorder, value.dtype.char, value.ndim
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), *map(types_of, value)
    return value is None


def _load(function: FunctionType, arguments: tuple[Any, ...]) -> _Compiled | None:
    """A driver for arguments like these, or None if it must run as ordinary numba."""
    if _mode == "numba":
        return None
    if _mode not in ("", "checked"):
        raise EngineError(f"INCUBATOR_JIT must be numba or checked, not {_mode!r}")
    code = object_code(function, arguments)
    return _as_built_in(processor.load(code)) if code else None


def object_code(function: FunctionType, arguments: tuple[Any, ...]) -> bytes:
    """A driver's code, from the cache or compiled now. It is empty if numba cannot make any."""
    return cache.fetch(_key(function, arguments), ["native"], lambda: _compile(function, arguments))


def is_cached(function: Callable[..., int], arguments: tuple[Any, ...]) -> bool:
    return bool(cache.stored(_key(unwrap(function), arguments), ["native"]))


def was_compiled(function: Callable[..., int]) -> bool:
    """Whether the cache has a driver, for any of the types that it takes."""
    return any(is_cached(function, arguments) for arguments in example_arguments(function))


def _key(function: FunctionType, arguments: tuple[Any, ...]) -> object:
    python = sys.implementation.cache_tag, object.__basicsize__
    return _described(function), _mode, types_of(arguments), python, cache.numba_identity()


def _compile(function: FunctionType, arguments: tuple[Any, ...]) -> bytes:
    processor.target()  # A wrong INCUBATOR_SIMD is no fault of numba's.
    processor.require_executable_memory()  # numba cannot be imported without it.
    for listener in compile_listeners:
        listener()
    try:
        import numba  # noqa: F401
    except ImportError as failure:
        raise EngineError(f"numba cannot be imported, so reinstall it: {failure}") from None
    try:
        from incubator.native import standalone

        return standalone.object_code(function, arguments, checked=_mode == "checked")
    except MemoryError:
        raise
    except Exception as failure:  # A change in numba's internals can raise anything.
        cause = " ".join(str(failure).splitlines()[:3])
        warn(f"this numba cannot make code that starts quickly, so runs start slowly: {cause}")
        return b""


def _as_built_in(address: int) -> _Compiled:
    """A driver's entry point as a built-in function. Calling it through ctypes is slower."""
    name = ctypes.create_string_buffer(b"driver")
    definition = (ctypes.c_size_t * 4)(ctypes.addressof(name), address, _TAKES_A_TUPLE, 0)
    _definitions.append((name, definition))
    kind = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
    function: _Compiled = kind(("PyCFunction_NewEx", ctypes.pythonapi))(
        definition, np.ndarray, None
    )
    return function


# A driver's annotations give the types of its arguments, so it can be compiled before any call.
#
# There, and in the named tuples that it takes, an array has one dimension unless its type says
# more.

_Element = TypeVar("_Element", bound=np.generic)
Array2D: TypeAlias = Annotated[NDArray[_Element], 2]
Array3D: TypeAlias = Annotated[NDArray[_Element], 3]
Ints: TypeAlias = NDArray[np.int64]
Ints2D: TypeAlias = Annotated[Ints, 2]
Ints3D: TypeAlias = Annotated[Ints, 3]
Ints4D: TypeAlias = Annotated[Ints, 4]


def example_arguments(function: Callable[..., object]) -> list[tuple[Any, ...]]:
    """Arguments for each combination of types that a driver, or a named tuple's class, takes."""
    hints = get_type_hints(function, include_extras=True)
    return list(product(*(_examples(hint) for name, hint in hints.items() if name != "return")))


def _examples(hint: Any, dimensions: int = 1) -> list[Any]:
    origin, parts = get_origin(hint), get_args(hint)
    if hint in (int, bool, NoneType):
        return [hint()]
    if origin is Annotated:
        return _examples(*parts)
    if origin in (Union, UnionType):
        return [example for part in parts for example in _examples(part)]
    if origin is tuple:
        return list(product(*map(_examples, parts)))
    if not parts:
        return [hint._make(fields) for fields in example_arguments(hint)]
    while parts := get_args(hint):  # An array's type ends with that of its elements.
        hint = parts[-1]
    return [np.zeros((0,) * dimensions, hint)]
