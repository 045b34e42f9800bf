"""The threads that work on a leap, and how many of them are worth having.

Some patterns have only a few squares to work on at a time. Threads then take the same ones, and
slow each other down. Each counts the parts that it took although another had claimed them, so the
crew doubles while that is rare, and halves when it is not.
"""

from functools import partial
from typing import cast

from incubator.cells.nodes import Store
from incubator.engines.column import Kernels
from incubator.engines.hashlife.leap import Leap, Worker, work_on
from incubator.engines.thread_pool import ThreadPool
from incubator.memory import is_affordable

_ROOM_PER_THREAD = 2**16  # In a smaller store, threads' leases and stacks would take too much.
_PARTS_PER_CLAIMED = 16  # Two threads gain nothing with fewer. More threads can bear more waste.
_MOST_PATIENCE = 64


class Crew:
    """Up to so many `threads`, for one `store` and the rule of these `kernels`."""

    def __init__(self, threads: int, store: Store, kernels: Kernels) -> None:
        self._pool = ThreadPool(threads, partial(Worker.of, store, kernels))
        self.workers = cast(list[Worker], self._pool.workspaces)
        self._most, self._size = threads, min(threads, 2)
        self._wait, self._patience = 0, 1  # Steps before it may grow again, now and next time.

    def work_on(self, leap: Leap, is_long: bool) -> int:
        """Do a step of the `leap`, and give the outcome. It gets threads only if it `is_long`."""
        if not is_long:
            return self._pool.run(1, work_on, leap)
        for worker in self.workers:
            worker.taken.fill(0)
        threads = max(1, min(self._size, len(leap.store.nodes) // _ROOM_PER_THREAD))
        hired = len(self.workers)
        if threads > hired and not is_affordable(2 * (threads - hired) * self.workers[0].nbytes):
            threads = hired
        outcome = self._pool.run(threads, work_on, leap)
        self._resize(threads)
        return outcome

    def _resize(self, threads: int) -> None:
        unclaimed, claimed = map(sum, zip(*(worker.taken for worker in self.workers), strict=True))
        if threads > 1 and claimed * _PARTS_PER_CLAIMED > unclaimed * (threads - 1).bit_length():
            self._size, self._wait = threads // 2, self._patience
            self._patience = min(2 * self._patience, _MOST_PATIENCE)
        elif self._wait:
            self._wait -= 1
        else:
            self._size = min(2 * threads, self._most)
            self._patience = max(self._patience - (threads > 1), 1)
