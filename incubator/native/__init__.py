"""The compile policy: how Python source becomes machine code that starts without numba."""

from incubator.native.driver import Ints, compile_listeners, driver

__all__ = ["Ints", "compile_listeners", "driver"]
