"""A driver as ordinary numba. Unless it is checked, that takes only numba's public interface."""

from functools import cache
from types import FunctionType
from typing import Any

import numba

from incubator.native.linking import indexing_from_the_start, linked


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
