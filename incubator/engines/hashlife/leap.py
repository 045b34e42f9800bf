"""One leap of many generations, on a stack of its own, so that it can stop and go on at any point.

Each level has a frame, which works on a batch of nodes at once. Most of the time goes in waiting
for memory, and the waits of a batch overlap. A frame finds the nine parts of each of its nodes,
then their results, then four parts from those, their results, and at last the nodes' own. Parts
whose results are not known go to the frame below, a batch at a time.

In a full leap for a level, the nine and the four each take half of the generations. In a shorter
one the four take that half or nothing, and the nine take the rest. So a leap may have any length,
and asks only two lengths of each level.

Every thread makes the whole leap, from the root, on a stack of its own. It claims the parts that it
takes for a batch, and passes over those that others have claimed. When only those are left it takes
them too, and finds unclaimed parts of them further down. So threads share the work out without
ever waiting for each other, any one of them could finish alone, and a claim is only advice.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.nodes import (
    BETWEEN,
    LEAF_SIDE,
    MOST_LEVELS,
    Lease,
    Store,
    find_middles,
    give_back,
    has_room,
    join_all,
    list_between,
    own_counters,
    put_quarters,
)
from incubator.engines.column import Kernels, new_columns
from incubator.engines.hashlife.base_case import BASE_LEVEL, BORDER, find_results
from incubator.engines.hashlife.notes import CLAIMED, UNKNOWN, recall, remember
from incubator.engines.hashlife.patches import COSTLY, GENERATIONS, Patches, find_results_by_patches
from incubator.engines.hashlife.streams import (
    LOWEST_SPLIT,
    MOST_BANDS,
    Splitter,
    overlaid,
    split,
)
from incubator.engines.thread_pool import WorkQueue, close, is_closed
from incubator.native import Array2D, Array3D, Ints, Ints2D, driver
from incubator.native.primitives import address_of, prefetch

PAUSED, FULL, FINISHED = range(3)  # Of several threads' outcomes, the greatest counts.
BATCH = 32  # The most nodes that a frame works on at once.
_NINE, _FOUR = 9, 4  # Parts of a node.
_OWN, _PARTS, _RESULTS = range(3)  # The rows of a frame.
_COUNT, _PARTS_OF_EACH, _GENERATIONS = range(3)  # Its sizes.
_IDLE = 0  # In place of a worker's current level.
_WORK_PER_NODE = 1000  # For each of its three turns, in the units of `Kernels.cost`.


class Leap(NamedTuple):
    """So many `generations` from a `root` of this `level`. Only one generation can start odd.

    `tag` stands for the generations and the parity, in the notes on short results. A call of
    `work_on` does up to `budget` work, and looks for streams in squares up to `highest_split`.
    """

    store: Store
    kernels: Kernels
    root: int
    level: int
    generations: int
    parity: int
    tag: int
    budget: int
    highest_split: int
    result: Ints  # One number, once `work_on` has `FINISHED`.


def full_leap(kernels: Kernels, level: int) -> int:
    """The most generations that leave the middle of a square of this `level` known."""
    return BORDER // kernels.range << level - BASE_LEVEL


class Worker(NamedTuple):
    """A thread's stack and scratch space.

    `frames[level]` has three rows: the batch, its parts, and their results, which are negative
    until they are known. Part k of node i of a batch of n is at k * n + i. The nine are the five
    between the quarters, from north to south, and then the quarters.
    """

    frames: Array3D[np.int32]
    sizes: Ints2D  # [level]: the nodes in the batch; their parts, 0 then 9 then 4; the generations.
    current_level: Ints  # One number: the level of the frame to go on with, or `_IDLE`.
    taken: Ints  # How many parts it has taken that were unclaimed, and how many that were claimed.
    quarters: Array2D[np.int32]  # Scratch space, for `join_all`.
    columns: Ints2D
    lease: Lease
    splitter: Splitter
    patches: Patches

    @classmethod
    def of(cls, store: Store, kernels: Kernels) -> "Worker":
        """An idle worker for this `store` and the rule of these `kernels`."""
        columns, lease = new_columns(store.leaves.shape[1]), Lease.of(store)
        return cls(
            np.zeros((MOST_LEVELS, 3, _NINE * BATCH), np.int32),
            np.zeros((MOST_LEVELS, 3), np.int64),
            np.zeros(1, np.int64),
            own_counters(2),
            np.zeros((BETWEEN * BATCH, 4), np.int32),
            columns,
            lease,
            Splitter.of(kernels, columns, lease),
            Patches.of(kernels, len(columns), BATCH),
        )

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        arrays = self.frames, self.columns, self.splitter.memo, self.patches.memo
        return sum(array.nbytes for array in arrays)

    def drop_leap(self) -> None:
        """Start from the root at the next call of `work_on`."""
        self.current_level[0] = _IDLE

    def forget_numbers(self) -> None:
        """Drop all that it knows of nodes, other than its frames, since they have moved."""
        self.lease.cancel()
        self.splitter.memo.fill(0)

    def in_use(self, leap: Leap | None) -> NDArray[np.bool_]:
        """Which entries of `frames` the `leap` still needs."""
        in_use = np.zeros(self.frames.shape, bool)
        for level in self._levels(leap) if leap else ():
            count, parts, _ = self.sizes[level]
            in_use[level, _OWN, :count] = in_use[level, _PARTS:, : count * parts] = True
        in_use[self.frames < 0] = False
        return in_use

    def share_done(self, leap: Leap) -> float:
        """About how much of the `leap` is done. Parts that are empty or repeated take no time."""
        share, batch = 0.0, 0  # Of the frame below.
        for level in self._levels(leap):
            count, parts, generations = self.sizes[level].tolist()
            nodes, results = self.frames[level, _PARTS:, : count * parts].tolist()
            wanted = set(nodes) - {0}
            known = {node for node, result in zip(nodes, results, strict=True) if result >= 0} - {0}
            share = min((len(known) + share * batch) / len(wanted), 1) if wanted else parts > 0
            if parts and generations > full_leap(leap.kernels, level - 1):  # The four take time.
                share = (_NINE * (parts == _FOUR) + parts * share) / (_NINE + _FOUR)
            batch = count
        return share

    def _levels(self, leap: Leap) -> range:
        lowest = self.current_level[0]
        return range(0) if lowest == _IDLE else range(lowest, leap.level + 1)


@driver
def work_on(leap: Leap, queue: WorkQueue, worker: Worker) -> int:
    """Go on with the `leap`, until this or another `worker` stops, and give the outcome."""
    if is_closed(queue):  # Then nothing may be waiting for this thread.
        return PAUSED
    shared, level = leap.store, worker.current_level[0]
    store = Store(shared.nodes, shared.leaves, shared.buckets, worker.lease.counts)
    if level == _IDLE:
        level, sizes = leap.level, worker.sizes[leap.level]
        worker.frames[level, _OWN, 0] = leap.root
        sizes[_COUNT], sizes[_PARTS_OF_EACH], sizes[_GENERATIONS] = 1, 0, leap.generations
    outcome, budget = PAUSED, leap.budget
    while budget >= 0 and not is_closed(queue):
        if not has_room(store, worker.lease, BETWEEN * BATCH):
            outcome = FULL
            break
        count, generations = worker.sizes[level, _COUNT], worker.sizes[level, _GENERATIONS]
        budget -= count * _WORK_PER_NODE
        if level == BASE_LEVEL:
            budget -= count * generations * LEAF_SIDE * leap.kernels.cost
        if _take_turn(store, leap, worker, level):
            if level == leap.level:
                outcome, leap.result[0] = FINISHED, worker.frames[level, _PARTS, 0]
                break
            level += 1
        level -= _fill_batch(store, leap, worker, level) > 0
        budget -= worker.splitter.visits[0] * _WORK_PER_NODE
        worker.splitter.visits[0] = 0
    worker.current_level[0] = level
    close(queue)
    give_back(worker.lease)
    return outcome


def _take_turn(store: Store, leap: Leap, worker: Worker, level: int) -> bool:
    """Find the frame's next parts, or at last its nodes' results. Say whether it was those."""
    frame, sizes = worker.frames[level], worker.sizes[level]
    count, parts, generations = sizes[_COUNT], sizes[_PARTS_OF_EACH], sizes[_GENERATIONS]
    own, results = frame[_OWN, :count], frame[_PARTS]
    if level == BASE_LEVEL and generations == GENERATIONS and leap.kernels.cost >= COSTLY:
        find_results_by_patches(store, leap.kernels, worker.patches, worker.columns, own, results)
    elif level == BASE_LEVEL:
        find_results(store, leap.kernels, leap.parity, generations, worker.columns, own, results)
    elif parts == _NINE and generations <= full_leap(leap.kernels, level - 1):
        _take_middles(store, frame, count, level, worker.quarters)  # The nine used up the time.
    else:
        joins = _list_quarters(store, frame, count, parts, worker.quarters)
        join_all(store, level - 1, worker.quarters[:joins], frame[_PARTS])
        for index in range(_NINE * count):
            frame[_RESULTS, index] = UNKNOWN

    if level > BASE_LEVEL and parts != _FOUR:
        sizes[_PARTS_OF_EACH] = _FOUR if parts else _NINE
        return False
    tag = _tag(leap, level, generations)
    for index in range(count):
        remember(store, own[index], tag, results[index])
    return True


def _tag(leap: Leap, level: int, generations: int) -> int:
    return 0 if generations == full_leap(leap.kernels, level) else leap.tag


def _list_quarters(
    store: Store, frame: NDArray[np.int32], count: int, parts: int, quarters: NDArray[np.int32]
) -> int:
    """List the quarters of each square that the frame needs next, and count the squares."""
    nodes, results = store.nodes, frame[_RESULTS]
    for i in range(count):
        if parts == _FOUR:
            for quarter in range(4):
                quarters[i, quarter] = results[quarter * count + i]
        elif parts == _NINE:
            _four_from_nine(results, i, count, quarters)
        else:
            for quarter in range(4):
                child = frame[_PARTS, (BETWEEN + quarter) * count + i] = nodes[
                    frame[_OWN, i], quarter
                ]
                prefetch(address_of(nodes) + 32 * child)
    if parts:
        return count if parts == _FOUR else _FOUR * count
    for i in range(count):
        list_between(store, frame[_OWN, i], quarters, i, count)
    return BETWEEN * count


def _four_from_nine(nine: NDArray[np.int32], i: int, n: int, quarters: NDArray[np.int32]) -> None:
    north, west, centre = nine[i], nine[n + i], nine[2 * n + i]
    east, south = nine[3 * n + i], nine[4 * n + i]
    put_quarters(quarters, i, nine[5 * n + i], north, west, centre)
    put_quarters(quarters, n + i, north, nine[6 * n + i], centre, east)
    put_quarters(quarters, 2 * n + i, west, centre, nine[7 * n + i], south)
    put_quarters(quarters, 3 * n + i, centre, east, south, nine[8 * n + i])


def _take_middles(
    store: Store, frame: NDArray[np.int32], count: int, level: int, quarters: NDArray[np.int32]
) -> None:
    squares = quarters[: _list_quarters(store, frame, count, _NINE, quarters)]
    find_middles(store, level - 2, squares, frame[_RESULTS])


def _fill_batch(store: Store, leap: Leap, worker: Worker, level: int) -> int:
    """Look up the frame's results. Make a batch of parts that lack one, and give its size."""
    sizes, below = worker.sizes[level], worker.sizes[level - 1]
    half = full_leap(leap.kernels, level - 1)
    generations = (sizes[_GENERATIONS] - 1) % half + 1 if sizes[_PARTS_OF_EACH] == _NINE else half
    tag = _tag(leap, level - 1, generations)
    splits = not tag and LOWEST_SPLIT <= level - 1 <= leap.highest_split
    parts, results = worker.frames[level, _PARTS], worker.frames[level, _RESULTS]
    batch, count = worker.frames[level - 1, _OWN], 0
    for wanted in (UNKNOWN, CLAIMED):
        is_any_claimed = False
        for index in range(sizes[_COUNT] * sizes[_PARTS_OF_EACH]):
            if results[index] >= 0:
                continue
            part = parts[index]
            results[index] = result = recall(store, part, tag)
            is_any_claimed |= result == CLAIMED
            if wanted <= result < 0:
                if count + (MOST_BANDS if splits else 1) > BATCH:
                    break
                remember(store, part, tag, CLAIMED)
                bands = split(store, worker.splitter, part, level - 1) if splits else 0
                if bands:
                    count, results[index] = _by_bands(store, worker, part, level - 1, bands, count)
                else:
                    count = _added(batch, count, part)
        worker.taken[int(wanted == CLAIMED)] += count
        if count or not is_any_claimed:
            break
    below[_COUNT], below[_PARTS_OF_EACH], below[_GENERATIONS] = count, 0, generations
    return count


def _by_bands(
    store: Store, worker: Worker, part: int, level: int, bands: int, count: int
) -> tuple[int, int]:
    """Find a part's result from those of its bands, or add what that needs to the batch.

    Give the size of the batch, and the result or `UNKNOWN`.
    """
    batch, result, is_ready = worker.frames[level, _OWN], 0, True
    for band in worker.splitter.bands[:bands]:
        if recall(store, band, 0) < 0:
            count, is_ready = _added(batch, count, band), False
    if not is_ready:
        remember(store, part, 0, UNKNOWN)
        return count, UNKNOWN
    for band in worker.splitter.bands[:bands]:
        own = recall(store, band, 0)  # Another thread's late claim may have replaced it.
        result = overlaid(store, worker.splitter, result, own, level - 1) if own >= 0 else own
        if result < 0:
            return _added(batch, count, part), UNKNOWN
    remember(store, part, 0, result)
    return count, result


def _added(batch: NDArray[np.int32], count: int, node: int) -> int:
    """Put a node in a batch of `count` unless it is there already, and give the new count."""
    copies = 0
    for other in range(BATCH):  # A fixed length makes this a few vector instructions.
        copies |= (batch[other] == node) << other
    batch[count] = node
    return count + (copies & (1 << count) - 1 == 0)
