"""Forking while other threads work, as `multiprocessing` does on Linux.

A child has only the thread that forked. It could never finish another thread's compiling or
importing, or release the locks that those hold, so a fork waits until they are done. What a job
holds for longer, such as a file's lock, is dropped by a function that is marked `in_child`.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from types import FrameType
from typing import Any

_POLL_SECONDS = 0.005
_OURS = __package__ or ""
_COMPILERS = "numba.core.", "llvmlite."  # A program's own use of these takes the same locks.

_gate = threading.RLock()  # No block is `postponed` from the end of a fork's wait to the fork.
_postponers: list[int] = []  # The thread of each such block.


@contextmanager
def postponed() -> Iterator[None]:
    """A fork by another thread waits for the end of this block."""
    thread = threading.get_ident()
    with _gate:
        _postponers.append(thread)
    try:
        yield
    finally:
        _postponers.remove(thread)


def in_child(function: Callable[[], None]) -> Callable[[], None]:
    """Have each forked child call this before it goes on."""
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=function)
    return function


def _close_gate() -> None:
    thread, had_logging = threading.get_ident(), _logging_lock()
    while True:
        _gate.acquire()
        others = (frame for other, frame in sys._current_frames().items() if other != thread)
        # A thread that forks inside a block would wait for itself.
        if thread in _postponers or not (_postponers or any(map(_holds_a_lock, others))):
            break
        _gate.release()
        try:
            threading.Condition(_logging_lock()).wait(_POLL_SECONDS)
        except RuntimeError:  # This thread does not hold it.
            time.sleep(_POLL_SECONDS)
    if not had_logging and (lock := _logging_lock()):
        lock.acquire()  # Its hook came too late for this fork, and the one after will release it.


def _logging_lock() -> Any:
    """`logging` takes this for a fork too, and numba needs it, so it is let go during the wait."""
    return getattr(sys.modules.get("logging"), "_lock", None)


def _holds_a_lock(frame: FrameType | None) -> bool:
    """Whether a thread is in a compiler, or imports for us, as NumPy does for its `random`."""
    is_importing = False
    while frame:
        module = str(frame.f_globals.get("__name__"))
        package = module.partition(".")[0]
        if (is_importing and package == _OURS) or module.startswith(_COMPILERS):
            return True
        is_importing |= frame.f_code.co_filename.startswith("<frozen importlib")
        frame = frame.f_back
    return False


@in_child
def _forget_other_threads() -> None:
    _postponers[:] = [thread for thread in _postponers if thread == threading.get_ident()]


@in_child
def _free_cached_properties() -> None:
    """In Python 3.11 each has one lock for all instances, which is held while it is computed."""
    modules = [module for name, module in [*sys.modules.items()] if name.startswith(f"{_OURS}.")]
    for kind in {each for module in modules for each in vars(module).values() if _is_class(each)}:
        for attribute in vars(kind).values():
            if isinstance(attribute, cached_property):
                vars(attribute)["lock"] = threading.RLock()


def _is_class(value: object) -> bool:
    return isinstance(value, type) and value.__module__.startswith(_OURS)


if sys.platform != "win32":
    os.register_at_fork(
        before=_close_gate, after_in_parent=_gate.release, after_in_child=_gate.release
    )
