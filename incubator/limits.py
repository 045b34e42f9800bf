"""The stated limits, and the share of the machine that a run may use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from incubator.errors import LimitError

MAX_COORDINATE = 2**60
MAX_GENERATIONS = 2**60
DEFAULT_SETTLING_LIMIT = 10**6
MAX_STATES = 256
MAX_INPUT_BYTES = 2**30
MAX_PLAINTEXT_CELLS = MAX_PIXELS = 2**30

_NEGLIGIBLE = 2**14  # Allowed under any limit, since small jobs ask so often.
_ALWAYS_AFFORDABLE = 2**26  # Not worth the start-up time of asking the system.
_CGROUPS = Path("/sys/fs/cgroup")


_chosen_limit: ContextVar[int | None] = ContextVar("memory limit", default=None)


@contextmanager
def memory_limit(size: int | None) -> Iterator[None]:
    """Let jobs use this many bytes, if there are so many. None means half of what there is."""
    from incubator.arguments import whole_number  # That module imports this one.

    token = _chosen_limit.set(None if size is None else whole_number("size", size, 1))
    try:
        yield
    finally:
        _chosen_limit.reset(token)


def is_affordable(size: int) -> bool:
    return size <= min(_ALWAYS_AFFORDABLE, _chosen_limit.get() or size) or size <= _limit()


def _limit() -> int:
    chosen = _chosen_limit.get()
    return min(chosen, usable_memory()) if chosen else usable_memory() // 2


def require_memory(size: int, purpose: str) -> None:
    """Refuse a job of `size` bytes before it is allocated, if it is past the limit."""
    if size > _NEGLIGIBLE and not is_affordable(size):
        limit = _limit()
        amount = in_units(size) if in_units(size) != in_units(limit) else f"over {in_units(size)}"
        remedy = "; `memory_limit` raises it" if size < usable_memory() else ""
        raise LimitError(
            f"{purpose} needs {amount} of memory, and the limit is {in_units(limit)}{remedy}"
        )


def in_units(size: float) -> str:
    size = min(size, 2**1000)  # A float holds no more.
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} PiB"


@cache
def usable_memory() -> int:
    """The least of the machine's memory, its container's, and the address space allowed."""
    import psutil

    caps: list[int] = [psutil.virtual_memory().total]
    for setting in _cgroup_settings("memory.max", "memory/memory.limit_in_bytes"):
        caps.append(setting[0])
    if sys.platform != "win32":
        import resource

        caps.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min(cap for cap in caps if cap > 0)


@cache
def usable_cores() -> int:
    """The cores that this process may run on, or its container's quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = [math.ceil(quota / period) for quota, period in _cgroup_settings("cpu.max")]
    return min([cores, *quotas])


def _cgroup_settings(*names: str) -> Iterator[list[int]]:
    """The numbers in each named file of this process's control group and of those above it."""
    own = Path()
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition(":/")[2].strip())
    for group in (own, *own.parents):
        for name in names:
            with suppress(OSError, ValueError):  # No such control, or "max" for no limit.
                yield [int(word) for word in (_CGROUPS / group / name).read_text().split()]
