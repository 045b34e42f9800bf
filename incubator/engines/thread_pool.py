"""The loop over passes that the CPU engines share, and the threads that run it in one driver call.

Work is a sequence of rounds. Each has one serial turn, in which an engine finishes a pass and
prepares the next, and then `shares` turns that may run at once. Every thread runs the same loop,
`pass_driver`: take the next turn when it is due, do it, and finish it. A thread that waits holds no
turn, so the others carry on when the machine is busy, and one alone can do all.

Each thread has a range of the shares that it takes first, so that their memory stays in its cache
from round to round. After those it helps with the others.
"""

import ctypes
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar, get_type_hints

import numpy as np

from incubator.native import Ints, driver
from incubator.native.primitives import call, fetch, fetch_add, replace_if

READY, DONE, FULL = range(-1, 2)  # After a serial turn: go on, stop, or stop for more room.
_SERIAL, _CLOSED = -1, -2
_APART = 16  # Each counter has a cache line to itself.
# The last is the first of one for each thread: how many shares of its range have ever been taken.
_TAKEN, _FINISHED, _IS_CLOSED, _TAKEN_OF_RANGE = range(0, 4 * _APART, _APART)
_SHARES_PER_THREAD = 4

# Work is counted in instructions on one row of cells.
WORK_PER_STEP = 2**29  # For each thread: some tens of milliseconds.
_LEAST_PER_PASS = 2**20  # For each thread: less is not worth the waiting between passes.
_LEAST_PER_STEP = 2**22  # For each thread: less is not worth starting it.


_Job = TypeVar("_Job")
_Space = TypeVar("_Space")


class WorkQueue(NamedTuple):
    counters: Ints
    shares: int
    threads: int
    own_range: int
    yield_address: int

    @classmethod
    def of(cls, shares: int, threads: int) -> "WorkQueue":
        counters = np.zeros(_TAKEN_OF_RANGE + _APART * threads, np.int64)
        return cls(counters, shares, threads, 0, _yield_address())


class ThreadPool:
    """Runs a driver, such as a `pass_driver`, on threads that each have their own workspace."""

    def __init__(self, threads: int, new_workspace: Callable[[], object]) -> None:
        self._threads = threads
        self._new_workspace, self.workspaces = new_workspace, [new_workspace()]
        self._queue_for_one = WorkQueue.of(1, 1)

    def threads_for(self, work_per_pass: int, passes: int) -> int:
        """How many of the threads this work can keep busy."""
        if work_per_pass < 2 * _LEAST_PER_PASS:
            return 1
        for_all_passes = work_per_pass * passes // _LEAST_PER_STEP
        return max(1, min(self._threads, work_per_pass // _LEAST_PER_PASS, for_all_passes))

    def run(self, threads: int, passes: Callable[..., int], job: object, shares: int = 0) -> int:
        """Give the greatest of the threads' results. The calling thread is one of them."""
        if threads == 1:
            self._queue_for_one.counters.fill(0)
            return passes(job, self._queue_for_one, self.workspaces[0])
        while len(self.workspaces) < threads:
            self.workspaces.append(self._new_workspace())
        queue = WorkQueue.of(shares or threads * _SHARES_PER_THREAD, threads)
        return _on_threads(passes, job, queue, self.workspaces[:threads])


def _on_threads(
    passes: Callable[..., int],
    job: object,
    queue: WorkQueue,
    workspaces: list[object],
) -> int:
    results: list[int] = []
    failures: list[Exception] = []
    may_start = threading.Event()  # So that a Ctrl-C during `start` leaves no thread at work.

    def work(thread: int) -> None:
        may_start.wait()
        try:
            results.append(passes(job, queue._replace(own_range=thread), workspaces[thread]))
        except Exception as failure:
            failures.append(failure)
            queue.counters[_IS_CLOSED] = 1

    others = [
        threading.Thread(target=work, args=(each,), daemon=True) for each in range(1, queue.threads)
    ]
    try:
        for thread in others:
            thread.start()
    except BaseException:
        queue.counters[_IS_CLOSED] = 1
        may_start.set()
        raise
    try:
        may_start.set()
        work(0)
    finally:
        for thread in others:
            thread.join()
    if failures:
        raise failures[0]
    return max(results)


@cache
def _yield_address() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def pass_driver(
    between: Callable[[_Job, _Space, int], int],
    advance: Callable[[_Job, _Space, WorkQueue, int], None],
) -> Callable[[_Job, WorkQueue, _Space], int]:
    """An engine's driver, from two functions in the dialect of drivers.

    `between(job, workspace, passes)` is the serial turn, after so many passes of this call. The
    passes go on while it gives `READY`, and the driver gives whatever else it does.
    `advance(job, workspace, queue, share)` does one share of a pass.
    """

    def make_passes(job: _Job, queue: WorkQueue, workspace: _Space) -> int:
        while True:
            passes, share = _take_turn(queue)
            if share == _CLOSED:
                return DONE
            if share == _SERIAL:
                status = between(job, workspace, passes)
                if status != READY:
                    close(queue)
                    return status
            else:
                advance(job, workspace, queue, share)
            fetch_add(queue.counters, _FINISHED, 1)

    # The driver is the engine's own, with the engine's types, so that it can be compiled ahead.
    job_type, workspace_type, *_ = get_type_hints(between).values()
    make_passes.__annotations__ |= {"job": job_type, "workspace": workspace_type}
    make_passes.__module__ = between.__module__
    return driver(make_passes)


def close(queue: WorkQueue) -> None:
    """Tell the other threads of this `queue` to stop."""
    fetch_add(queue.counters, _IS_CLOSED, 1)


def is_closed(queue: WorkQueue) -> bool:
    """Whether a thread of this `queue` has stopped, or could not be started."""
    return fetch(queue.counters, _IS_CLOSED) != 0


def _take_turn(queue: WorkQueue) -> tuple[int, int]:
    """Wait for a turn. Give its round, and its share, `_SERIAL` or `_CLOSED`."""
    while not is_closed(queue):
        turn = fetch(queue.counters, _TAKEN)
        round_, place = divmod(turn, queue.shares + 1)
        due_after = turn - max(place - 1, 0)
        if fetch(queue.counters, _FINISHED) < due_after:
            call(queue.yield_address, ())
        elif replace_if(queue.counters, _TAKEN, turn, turn + 1):
            return round_, _take_share(queue, round_) if place else _SERIAL
    return 0, _CLOSED


def _take_share(queue: WorkQueue, round_: int) -> int:
    """For a thread that has a turn, so there is one left."""
    owner = queue.own_range
    while True:
        first = queue.shares * owner // queue.threads
        size = queue.shares * (owner + 1) // queue.threads - first
        counter = _TAKEN_OF_RANGE + _APART * owner
        taken = fetch(queue.counters, counter)
        if taken == size * (round_ + 1):
            owner = (owner + 1) % queue.threads
        elif replace_if(queue.counters, counter, taken, taken + 1):
            return first + taken - size * round_


def share_of(queue: WorkQueue, share: int, jobs: int) -> tuple[int, int]:
    """The first of a share's jobs, and the one after its last."""
    return jobs * share // queue.shares, jobs * (share + 1) // queue.shares
