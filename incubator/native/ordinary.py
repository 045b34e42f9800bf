"""A driver as ordinary numba."""

from functools import cache
from types import FunctionType
from typing import Any

import numba

from incubator.native.linking import linked


def call(function: FunctionType, arguments: tuple[Any, ...]) -> int:
    return int(_compiled(function)(*arguments))


@cache
def _compiled(function: FunctionType) -> Any:
    return numba.njit(linked(function, _compiled), nogil=True, error_model="numpy")
