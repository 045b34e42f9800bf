"""A driver as ordinary numba, through numba's public interface alone."""

from collections.abc import Callable
from functools import cache
from inspect import unwrap
from types import FunctionType
from typing import Any

import numba

from incubator.native.intrinsics import INTRINSICS


@cache
def compiled(function: FunctionType, checked: bool) -> Any:
    source = linked(function, lambda helper: compiled(helper, checked))
    return numba.njit(source, nogil=True, boundscheck=checked, error_model="numpy")


def linked(function: FunctionType, compile_helper: Callable[[FunctionType], Any]) -> FunctionType:
    """A copy of `function` whose calls go to compiled helpers, so the source needs no marks."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(helper := scope.get(name), FunctionType):
            scope[name] = INTRINSICS.get(helper) or compile_helper(unwrap(helper))
    return FunctionType(function.__code__, scope, closure=function.__closure__)
