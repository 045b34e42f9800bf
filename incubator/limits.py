"""The stated limits, and the share of the machine that a run may use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

# The limits that the documentation states.

MAX_COORDINATE = 2**60
MAX_GENERATIONS = 2**60
DEFAULT_SETTLING_LIMIT = 10**6
SECONDS_WORTH_SAVING = 10  # A shorter job with no file of its own leaves none when it is stopped.
MAX_STATES = 256
MAX_INPUT_BYTES = 2**30
MAX_PLAINTEXT_CELLS = MAX_PIXELS = 2**30


# The memory and the cores that this process may use.

_CGROUPS = Path("/sys/fs/cgroup")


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
