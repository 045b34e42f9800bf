"""What it takes to hand a driver to numba, whichever way it is then compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import unwrap
from types import FunctionType
from typing import Any

from incubator.native.intrinsics import INTRINSICS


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
