"""What it takes to hand a driver to numba, whichever way it is then compiled."""

from collections.abc import Callable
from inspect import unwrap
from types import FunctionType
from typing import Any

from incubator.native.intrinsics import INTRINSICS


def linked(function: FunctionType, compile_helper: Callable[[FunctionType], Any]) -> FunctionType:
    """A copy of `function` whose calls go to compiled helpers, so the source needs no marks."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(helper := scope.get(name), FunctionType):
            scope[name] = INTRINSICS.get(helper) or compile_helper(unwrap(helper))
    return FunctionType(function.__code__, scope, closure=function.__closure__)
