"""The compile policy: how Python source becomes machine code that starts without numba."""

from incubator.native.cache import working_seconds
from incubator.native.driver import Ints, compile_listeners, driver

__all__ = ["Ints", "compile_listeners", "driver", "working_seconds"]
