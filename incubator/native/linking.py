"""What it takes to hand a driver to numba, and running a driver as ordinary numba.

Ordinary numba is the fallback for when `standalone` fails. So this file, and all that it imports,
use only numba's public interface.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from inspect import unwrap
from types import CellType, FunctionType
from typing import Any

import numba
from numba import config

from incubator import interrupts
from incubator.errors import EngineError
from incubator.memory import uncounted
from incubator.native import processor
from incubator.native.cache import PINNED_SETTINGS, names_in
from incubator.native.intrinsics import INTRINSICS


def linked(function: FunctionType, compile_helper: Callable[[FunctionType], Any]) -> FunctionType:
    """A copy of `function` whose calls go to compiled helpers, so the source needs no marks."""

    def compiled(value: object) -> object:
        if not isinstance(value, FunctionType):
            return value
        return INTRINSICS.get(value) or compile_helper(unwrap(value))

    scope = function.__globals__
    used = {name: compiled(scope[name]) for name in names_in(function.__code__) if name in scope}
    closure = tuple(CellType(compiled(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, scope | used, closure=closure)


@contextmanager
def pinned_settings() -> Iterator[None]:
    with processor.llvm_lock:
        chosen = {name: getattr(config, name) for name in PINNED_SETTINGS}
        vars(config).update(PINNED_SETTINGS)
        try:
            yield
        finally:
            vars(config).update(chosen)


# A driver as ordinary numba.


def call_as_numba(function: FunctionType, arguments: tuple[Any, ...]) -> int:
    return int(_compiled(function, tuple(map(numba.typeof, arguments)))(*arguments))


@cache
def _compiled(function: FunctionType, argument_types: tuple[Any, ...]) -> Any:
    def build() -> Any:
        with pinned_settings():
            (dispatcher := _dispatcher(function)).compile(argument_types)
        return dispatcher

    try:
        with uncounted():
            return interrupts.awaited(build)
    except MemoryError:
        raise
    except Exception as failure:  # numba's errors have no base in common.
        cause = " ".join(str(failure).splitlines()[:3])
        raise EngineError(
            f"numba {numba.__version__} cannot compile {function.__name__}, so reinstall Incubator "
            f"to get a release of numba that can: {cause}"
        ) from failure


@cache
def _dispatcher(function: FunctionType) -> Any:
    return numba.njit(linked(function, _dispatcher), nogil=True, error_model="numpy")
