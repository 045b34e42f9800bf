"""Threads that share the passes of one driver without returning to Python between them.

Work is a sequence of rounds. Each has one serial turn, then `shares` turns that may run at once.
Every thread runs the same loop: take the next turn when it is due, do it, and finish it. A thread
that waits holds no turn, so the others carry on when the machine is busy, and one alone can do all.
"""

import ctypes
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from incubator.native import Ints
from incubator.native.primitives import call, fetch, fetch_add, replace_if

SERIAL, DISMISSED = -1, -2
_TAKEN, _FINISHED, _OVER = 0, 16, 32  # Each counter has a cache line to itself.
_SHARES_PER_THREAD = 4

# Work is counted in instructions on one row of cells.
WORK_PER_STEP = 2**29  # For each thread: some tens of milliseconds.
_LEAST_PER_PASS = 2**19  # For each thread: less is not worth the waiting between passes.
_LEAST_PER_STEP = 2**22  # For each thread: less is not worth starting it.


class Crew(NamedTuple):
    counters: Ints
    shares: int
    yield_address: int


def crew_size(threads: int, work_per_pass: int, passes: int) -> int:
    """How many of the threads allowed this work can keep busy."""
    worthwhile = min(work_per_pass // _LEAST_PER_PASS, work_per_pass * passes // _LEAST_PER_STEP)
    return max(1, min(threads, worthwhile))


def work_together(size: int, work: Callable[[Crew, int], object], shares: int = 0) -> None:
    """Call `work(crew, member)` on `size` threads, this one included."""
    shares = 1 if size == 1 else shares or size * _SHARES_PER_THREAD
    crew = Crew(np.zeros(_OVER + 1, np.int64), shares, _yield_address())
    if size == 1:
        work(crew, 0)
        return
    failures: list[Exception] = []

    def attend(member: int) -> None:
        try:
            work(crew, member)
        except Exception as failure:
            failures.append(failure)
            crew.counters[_OVER] = 1

    helpers = [threading.Thread(target=attend, args=(member,)) for member in range(1, size)]
    for helper in helpers:
        helper.start()
    attend(0)
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]


@cache
def _yield_address() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def take_turn(crew: Crew) -> tuple[int, int]:
    """Wait for a turn. Give its round, and its share, `SERIAL` or `DISMISSED`."""
    while not fetch(crew.counters, _OVER):
        turn = fetch(crew.counters, _TAKEN)
        round_, place = divmod(turn, crew.shares + 1)
        due_after = turn - max(place - 1, 0)
        if fetch(crew.counters, _FINISHED) < due_after:
            call(crew.yield_address, ())
        elif replace_if(crew.counters, _TAKEN, turn, turn + 1):
            return round_, place - 1
    return 0, DISMISSED


def finish_turn(crew: Crew) -> None:
    fetch_add(crew.counters, _FINISHED, 1)


def dismiss(crew: Crew) -> None:
    """End the work. A serial turn calls this in place of `finish_turn`."""
    fetch_add(crew.counters, _OVER, 1)


def share_of(crew: Crew, share: int, jobs: int) -> tuple[int, int]:
    """The first of a share's jobs, and the one after its last."""
    return jobs * share // crew.shares, jobs * (share + 1) // crew.shares
