"""Drivers: plain functions that numba compiles once, and that later runs load as object code.

Importing numba takes longer than most jobs do, so a warm run never does it. The price is a small
dialect. A driver, and every function that it calls,

- takes integers, C-contiguous arrays, named tuples of those, and None. Code under a test that an
  argument `is not None` is left out when it is None, which saves compiling it;
- never allocates or raises. Its buffers come from NumPy, and it returns an integer, which says so
  when they are full;
- never counts an index from the end of an array.

`INCUBATOR_JIT=numba` runs the same source as ordinary numba, and `checked` adds bounds checks.
"""

import ctypes
import os
import sys
import threading
from array import array
from collections.abc import Callable, Hashable, Iterator
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from incubator.errors import EngineError, warn
from incubator.native import cache, machine

Ints: TypeAlias = NDArray[np.int64]
Arguments = ParamSpec("Arguments")

compile_listeners: list[Callable[[], None]] = []
"""Each is called before a slow compilation, so that a program can tell its user."""

# numba's convention: status = entry(place for the result, place for an exception, argument).
_Entry = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_loading = threading.Lock()


def driver(function: Callable[Arguments, int]) -> Callable[Arguments, int]:
    """Make `function` run as machine code, without the GIL."""
    source = cast(FunctionType, function)
    entries: dict[Hashable, Callable[..., int] | None] = {}

    @wraps(function)
    def call(*arguments: Any) -> int:
        mode = os.environ.get("INCUBATOR_JIT")
        if not mode:
            block: list[int] = []
            signature = _flatten(arguments, block)
            entry = entries.get(signature)
            if entry is None:
                with _loading:
                    if signature not in entries:
                        entries[signature] = _load(source, signature, arguments)
                entry = entries[signature]
            if entry:
                words = array("q", [0, 0, *block])  # The result and any exception come first.
                first = words.buffer_info()[0]
                if entry(first, first + 8, first + 16):  # ctypes releases the GIL for the call.
                    raise AssertionError(f"the driver {function.__name__} raised an exception")
                return words[0]
        elif mode not in ("numba", "checked"):
            raise EngineError(f"INCUBATOR_JIT must be numba or checked, not {mode!r}")

        from incubator.native import ordinary

        return ordinary.call(source, arguments, checked=mode == "checked")

    return cast(Callable[Arguments, int], call)


def _flatten(values: tuple[Any, ...], block: list[int]) -> Hashable:
    """Add values to the block of words that object code takes, and describe their types.

    An integer is itself, an array is the address of its object, and a tuple is its fields in turn.
    """
    kinds: list[Hashable] = [getattr(values, "_fields", None)]
    for value in values:
        if type(value) is np.ndarray:
            assert value.flags.c_contiguous
            block.append(id(value))
            kinds += value.dtype, value.ndim
        elif isinstance(value, tuple):
            kinds.append(_flatten(value, block))
        else:
            block.append(value or 0)
            kinds.append(value is None)
    return tuple(kinds)


def _load(
    function: FunctionType, signature: Hashable, arguments: tuple[Any, ...]
) -> Callable[..., int] | None:
    """The entry point of a driver, or None where numba's code cannot stand alone."""

    def build() -> bytes:
        for listener in compile_listeners:
            listener()
        try:
            import numba  # noqa: F401
        except ImportError as failure:
            raise EngineError(f"numba cannot be imported, so reinstall it: {failure}") from None
        try:
            from incubator.native import standalone

            return standalone.object_code(function, arguments)
        except (ImportError, AttributeError, TypeError) as failure:
            warn(
                f"this numba cannot make code that starts quickly, so runs start slowly: {failure}"
            )
            return b""

    key = (
        function.__name__,
        signature,
        sys.implementation.cache_tag,
        object.__basicsize__,
        sorted(set(_sources(function))),
    )
    code = cache.fetch(key, ["native"], build)
    return _Entry(machine.load(code)) if code else None


def _sources(function: FunctionType) -> Iterator[str]:
    """All that a function's code depends on: its file, the constants it names, and its helpers'."""
    yield cache.file_digest(Path(function.__code__.co_filename))
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int):
            yield f"{name}={value}"
        elif isinstance(value, FunctionType) and value is not function:
            yield from _sources(getattr(value, "__wrapped__", value))
