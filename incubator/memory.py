"""Keeping a job within its memory limit.

Each large allocation is foreseen, and refused if it would take the process past the limit, with a
message that says what it was for. `new_array` does that for one NumPy buffer, from its shape.
`require_memory` takes a size, for work that makes many buffers or Python objects, and so must be
refused before the first. A command is also `confined`, which catches the rest on Linux.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from math import prod
from operator import sub
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from incubator import forks
from incubator.arguments import whole_number
from incubator.errors import MemoryLimitError
from incubator.limits import usable_cores, usable_memory

_NEGLIGIBLE = 2**14  # Allowed under any limit, since small jobs ask so often.
_ALWAYS_AFFORDABLE = 2**26  # Not worth the start-up time of asking the system.
_LEAST_GROWTH = 2**24  # The process may grow so much under any limit, since imports do.
_SMALL_THINGS = 2**21  # Left free under the kernel's cap, for what is too small to foresee.
_STACK_BYTES = 2**19  # For each thread of a confined process, where stacks count in full.
_CODE_BYTES = 2**22  # Libraries that are yet to be paged in, which Linux does not count as data.


_Element = TypeVar("_Element", bound=np.generic)


class _Budget(NamedTuple):
    """A chosen limit, and what the process had when it was chosen, less any uncounted memory."""

    size: int
    idle: int

    @property
    def ceiling(self) -> int:
        return self.idle + _process.uncounted_bytes + max(self.size, _LEAST_GROWTH)


class _Process:
    """What all threads share. `before` is the footprint when the first running block began."""

    data_cap: int | None = None  # The kernel's limit, while the process is `confined`.
    own_data_limit = -1  # The soft limit that it had before, which is negative if there was none.
    uncounted_bytes = uncounted_blocks = 0
    before = 0, 0
    lock = threading.Lock()


_budget: ContextVar[_Budget | None] = ContextVar("memory limit", default=None)
_process = _Process()


@contextmanager
def memory_limit(size: int | None) -> Iterator[None]:
    """Return a context in which jobs may add `size` bytes to the process.

    None means half of what there is. A job that would need more raises `LimitError`.
    """
    budget = None
    if size is not None:
        size = min(whole_number("size", size, 1), usable_memory())
        budget = _Budget(size, _footprint()[0] - _process.uncounted_bytes)
    token = _budget.set(budget)
    try:
        yield
    finally:
        _budget.reset(token)


@contextmanager
def confined(size: int | None, threads: int | None = None) -> Iterator[None]:
    """Set a `memory_limit`, and have Linux refuse any allocation past it that was not foreseen.

    That holds for the whole process, so only a program's main function should ask for it.
    """
    with memory_limit(size), ExitStack() as stack:
        if size and size < usable_memory() and sys.platform == "linux":
            stacks = _STACK_BYTES * (threads or usable_cores())
            growth = max(size - _CODE_BYTES, _LEAST_GROWTH) + stacks
            stack.enter_context(_capped(_footprint()[1] + growth))
        try:
            yield
        except MemoryError as failure:
            raise explained(failure) from None


@contextmanager
def _capped(size: int) -> Iterator[None]:
    import resource

    _process.own_data_limit = resource.getrlimit(resource.RLIMIT_DATA)[0]
    _process.data_cap = size
    _cap_data(size)
    try:
        yield
    finally:
        _process.data_cap = None
        _cap_data(None)


@contextmanager
def uncounted() -> Iterator[None]:
    """Exempt a compiler or a library, which is no part of a job and cannot survive a refusal.

    Nor can it survive being cut off by a fork, which therefore waits.
    """
    with forks.postponed(), _exempt() if _budget.get() or _process.data_cap else nullcontext():
        yield


@contextmanager
def _exempt() -> Iterator[None]:
    with _process.lock:
        if not _process.uncounted_blocks:
            _process.before = _footprint()
            if _process.data_cap:
                _cap_data(None)
        _process.uncounted_blocks += 1
    try:
        yield
    finally:
        with _process.lock:
            _process.uncounted_blocks -= 1
            if not _process.uncounted_blocks:
                resident, data = map(sub, _footprint(), _process.before)
                _process.uncounted_bytes += max(resident, 0)
                if _process.data_cap:
                    _process.data_cap += max(data, 0)
                    _cap_data(_process.data_cap)


def _cap_data(size: int | None) -> None:
    """The limit that the user set is never raised, and None goes back to it."""
    import resource

    soft = size if size and _is_below_own_limit(size) else _process.own_data_limit
    resource.setrlimit(resource.RLIMIT_DATA, (soft, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    threading.stack_size(_STACK_BYTES if size else 0)


def _is_below_own_limit(size: int) -> bool:
    return not 0 < _process.own_data_limit <= size


def _footprint() -> tuple[int, int]:
    """The bytes of this process that are resident, and on Linux those that it could write to."""
    import psutil

    usage = psutil.Process().memory_info()
    return usage.rss, getattr(usage, "data", 0)


def resident_bytes() -> int:
    return _footprint()[0]


def _limit() -> int:
    return budget.size if (budget := _budget.get()) else usable_memory() // 2


def is_affordable(size: int, held: int = 0) -> bool:
    """Whether there is room for something of `size` bytes, of which `held` are allocated."""
    budget = _budget.get()
    if size <= (_NEGLIGIBLE if budget else _ALWAYS_AFFORDABLE):
        return True
    if size > _limit() or _process.uncounted_blocks:
        return size <= _limit()
    resident, data = (each + size - held for each in _footprint())
    is_under_cap = not _process.data_cap or data + _SMALL_THINGS <= _process.data_cap
    return is_under_cap and resident <= (budget.ceiling if budget else usable_memory())


def require_memory(size: int, purpose: str, held: int = 0) -> None:
    """Refuse something that is not affordable, before it is allocated."""
    if not is_affordable(size, held):
        limit = _limit()
        amount = in_units(size) if in_units(size) != in_units(limit) else f"over {in_units(size)}"
        besides = " beside what is in use" * (size <= limit)
        remedy = "; `memory_limit` raises it" if size < usable_memory() else ""
        need = f"{purpose} needs {amount} of memory{besides}"
        raise MemoryLimitError(f"{need}, and the limit is {in_units(limit)}{remedy}")


def new_array(
    shape: tuple[int, ...],
    kind: type[_Element],
    purpose: str,
    *,
    beside: int = 0,
    cleared: bool = True,
) -> NDArray[_Element]:
    """An array, if it is affordable `beside` the bytes that are already held for its purpose.

    It is all zeros if `cleared`. An axis of length 0 does not excuse the others from the check,
    since NumPy refuses a vast shape even when it is empty.
    """
    size = (prod(shape) or prod(filter(None, shape))) * np.dtype(kind).itemsize
    if beside + size > _NEGLIGIBLE:
        require_memory(beside + size, purpose, beside)
    return np.zeros(shape, kind) if cleared else np.empty(shape, kind)


def explained(failure: MemoryError) -> MemoryLimitError:
    """The system's refusal as an error of ours."""
    failure.__traceback__ = None  # Its frames hold the memory that is needed to report it.
    message = "the system has run out of memory"
    if _process.data_cap and _is_below_own_limit(_process.data_cap):
        limit = in_units(_limit())
        message = f"the job needs more memory, and the limit is {limit}; `memory_limit` raises it"
    error = MemoryLimitError(message)
    for note in getattr(failure, "__notes__", ()):
        error.add_note(note)
    return error


def in_units(size: float) -> str:
    size = min(size, 2**1000)  # A float holds no more.
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} PiB"
