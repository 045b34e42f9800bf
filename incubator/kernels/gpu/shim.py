"""What numba's CUDA simulator lacks: a stand-in in plain Python for each of `instructions`.

The simulator runs a block at a time, with a Python thread for each of its threads.
"""

import threading
from queue import SimpleQueue
from typing import Any, SupportsInt, TypeVar

from incubator.kernels.gpu.recipes import BLOCK, WARP, WORD
from incubator.native import Ints

_Function = TypeVar("_Function")

_ALL_ONES = (1 << WORD) - 1
_from_west: list[SimpleQueue[int]] = []  # What each thread of the block has been sent.
_from_east: list[SimpleQueue[int]] = []
_totalling = threading.Lock()


def begin_launch() -> None:
    """Forget any words that an interrupted launch left on their way."""
    for queues in (_from_west, _from_east):
        queues[:] = [SimpleQueue() for _ in range(BLOCK)]


def inline(function: _Function) -> _Function:
    return function


def word(value: SupportsInt) -> int:
    return int(value) & _ALL_ONES


def thread_number() -> int:
    thread: Any = threading.current_thread()
    return int(thread.blockIdx.x * BLOCK + thread.threadIdx.x)


def lop3(a: int, b: int, c: int, table: int) -> int:
    """In each place, bit 4a + 2b + c of the table."""
    result = 0
    for case in range(8):
        if table >> case & 1:
            result |= (a if case & 4 else ~a) & (b if case & 2 else ~b) & (c if case & 1 else ~c)
    return result & _ALL_ONES


def funnel(low: int, high: int, distance: int) -> int:
    """The word that starts `distance` bits into a pair of words."""
    return (high << WORD | low) >> distance & _ALL_ONES


def neighbours(cells: int) -> tuple[int, int]:
    """The words that the threads on either side give. Past the end of its warp, a thread's own."""
    place = thread_number() % BLOCK
    is_first, is_last = place % WARP == 0, place % WARP == WARP - 1
    (_from_west[place] if is_first else _from_east[place - 1]).put(cells)
    (_from_east[place] if is_last else _from_west[place + 1]).put(cells)
    return _from_west[place].get(), _from_east[place].get()


def count_ones(cells: int) -> int:
    return cells.bit_count()


def lowest_bit(cells: int) -> int:
    return (cells & -cells).bit_length() - 1


def highest_bit(cells: int) -> int:
    return cells.bit_length() - 1


def add_to(totals: Ints, index: int, value: int) -> None:
    with _totalling:
        totals[index] += value


def lower_to(totals: Ints, index: int, value: int) -> None:
    with _totalling:
        totals[index] = min(totals[index], value)


def raise_to(totals: Ints, index: int, value: int) -> None:
    with _totalling:
        totals[index] = max(totals[index], value)
