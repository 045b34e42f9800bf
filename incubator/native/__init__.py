"""The compile policy: how Python source becomes machine code that starts without numba."""

from incubator.native.cache import working_seconds
from incubator.native.driver import (
    Array2D,
    Array3D,
    Ints,
    Ints2D,
    Ints3D,
    Ints4D,
    compile_listeners,
    driver,
    was_compiled,
)

__all__ = [
    "Array2D",
    "Array3D",
    "Ints",
    "Ints2D",
    "Ints3D",
    "Ints4D",
    "compile_listeners",
    "driver",
    "was_compiled",
    "working_seconds",
]
