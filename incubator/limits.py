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

_PROCESS = Path("/proc/self")


@cache
def usable_memory() -> int:
    """The least of the machine's memory, its control groups' limits, and the process's own."""
    import psutil

    caps: list[int] = [psutil.virtual_memory().total]
    for group in _control_groups("memory"):
        caps += _numbers(group / "memory.max")
        # In version 1. This is the least of the group's limit and those above, even hidden ones.
        caps += _numbers(group / "memory.stat", "hierarchical_memory_limit ")
        caps += _numbers(group / "memory.limit_in_bytes")
    if sys.platform != "win32":
        import resource

        caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(cap for cap in caps if cap > 0)


@cache
def usable_cores() -> int:
    """The cores that this process may run on, or its control groups' quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for group in _control_groups("cpu"):
        files = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"  # Version 2, and version 1.
        match [number for name in files for number in _numbers(group / name)]:
            case [quota, period] if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def _control_groups(controller: str) -> Iterator[Path]:
    """The folder of each group that holds this process, and of those above it.

    Version 1 has a tree for each controller, version 2 has one tree, and a system may have both. A
    container's mount shows only a part of a tree, from its `root` down.
    """
    groups = {}
    for line in _lines(_PROCESS / "cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(group)
    for line in _lines(_PROCESS / "mountinfo"):
        mount, _, system = (part.split(" ") for part in line.partition(" - "))
        kind, options = system[0], system[-1].split(",")
        if kind in groups and (kind == "cgroup2" or controller in options):
            root, folder = map(_unescaped, mount[3:5])
            if groups[kind].is_relative_to(root):
                own = groups[kind].relative_to(root)
                if ".." not in own.parts:  # Such a group is outside its namespace.
                    yield from (Path(folder, each) for each in (own, *own.parents))


def _unescaped(path: str) -> str:
    """Linux lists a space or a backslash in a mount's path as an octal code."""
    first, *rest = path.split("\\")
    return first + "".join(chr(int(part[:3], 8)) + part[3:] for part in rest)


def _numbers(path: Path, label: str = "") -> list[int]:
    """Those after the label. There are none if the file is missing, or says "max" for no limit."""
    lines = [line.removeprefix(label) for line in _lines(path) if line.startswith(label)]
    with suppress(ValueError):
        return [int(word) for line in lines for word in line.split()]
    return []


def _lines(path: Path) -> list[str]:
    with suppress(OSError):
        return [os.fsdecode(line) for line in path.read_bytes().split(b"\n") if line]
    return []
