"""A driver as ordinary numba. Unless it is checked, that takes only numba's public interface."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from inspect import unwrap
from types import FunctionType
from typing import Any

import numba

from incubator.native.intrinsics import INTRINSICS


def call(function: FunctionType, arguments: tuple[Any, ...], checked: bool) -> int:
    dispatcher = compiled(function, checked)
    if checked:  # Then a negative index is out of bounds, as it is for object code.
        signature = tuple(map(numba.typeof, arguments))
        if signature not in dispatcher.overloads:
            with indexing_from_the_start():
                dispatcher.compile(signature)
    return int(dispatcher(*arguments))


@cache
def compiled(function: FunctionType, checked: bool) -> Any:
    source = linked(function, lambda helper: compiled(helper, checked))
    return numba.njit(source, nogil=True, boundscheck=checked, error_model="numpy")


@contextmanager
def indexing_from_the_start() -> Iterator[None]:
    """Compile with no test for a negative index, which slows every loop. This is numba's inside."""
    from numba.core.compiler_lock import global_compiler_lock
    from numba.cpython import slicing

    with global_compiler_lock:
        usual, slicing.fix_index = slicing.fix_index, lambda _builder, index, _size: index
        try:
            yield
        finally:
            slicing.fix_index = usual


def linked(function: FunctionType, compile_helper: Callable[[FunctionType], Any]) -> FunctionType:
    """A copy of `function` whose calls go to compiled helpers, so the source needs no marks."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(helper := scope.get(name), FunctionType):
            scope[name] = INTRINSICS.get(helper) or compile_helper(unwrap(helper))
    return FunctionType(function.__code__, scope, closure=function.__closure__)
