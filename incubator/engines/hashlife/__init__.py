"""Bill Gosper's HashLife: a square's future is worked out once, and then remembered.

The result of a node of level k is its middle, of level k - 1, up to 2^(k - 2) generations later.
Nine overlapping squares of half its size give nine results, and those give four more, which tile
the middle.

    cells/nodes.py  stores the squares, for all threads
    notes.py        keeps each square's results in its row
    leap.py         works results out, on any number of threads, and can pause at any point
    crew.py         decides how many threads
    base_case.py    does so for the smallest squares, with the rule's own kernel
    patches.py      does that with fewer calls of a costly kernel
    streams.py      takes apart streams of ships that pass each other, which alone would repeat
    garbage.py      makes room when the store is full

This file chooses the leaps, and grows the store.
"""

from typing import ClassVar

import numpy as np

from incubator import interrupts
from incubator.cells import Cells
from incubator.cells.cell_set import TOO_FAR, planes_for
from incubator.cells.nodes import MOST_NODES, NODES, RESIZING_ROOM, Store, resize_root
from incubator.cells.quadtree import HIGHEST_LEVEL, Quadtree
from incubator.cells.summaries import Summaries, TreeMeasures
from incubator.engines.column import Kernels
from incubator.engines.engine import Engine
from incubator.engines.hashlife.crew import Crew
from incubator.engines.hashlife.garbage import collect_garbage
from incubator.engines.hashlife.leap import FINISHED, FULL, Leap, full_leap, work_on
from incubator.engines.hashlife.notes import MOST_TAGS, forget_short_results
from incubator.engines.hashlife.streams import highest_split
from incubator.engines.thread_pool import WORK_PER_STEP
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.limits import MAX_GENERATIONS
from incubator.memory import is_affordable, require_memory
from incubator.native import was_compiled
from incubator.pattern import Pattern, rule_period

_LEAST_ROOM = 2**14
# Room costs nothing until it is used. An array this large gets pages of its own from the system,
# and so can grow later without being copied.
_AMPLE_ROOM = 2**20
_FIRST_LEAP = 1024  # Each leap, however short, touches all of the pattern.
_FIRST_HALVINGS = 4  # The first steps do less work, so that `auto` soon sees if they are in vain.
_LEAST_SUMMARIES, _NODES_PER_SUMMARY = 2**10, 16
_OVERHEAD = 1.25  # Memory for a store, with its summaries or a copy of the pattern.
_KEPT_SHARE = 0.5  # How much of the store a collection leaves full.
_FULLEST = 0.9  # A collection that leaves the store fuller than this has freed too little.


class HashLife(Engine):
    """Each leap is up to twice the last, so a long run that stops has half its work to show."""

    name: ClassVar[str] = "hashlife"

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        if pattern.topology.has_edges:
            return "the hashlife engine runs only on the infinite plane; use dense or tiles"
        if pattern.rule.needs_finite_grid:
            return f"{pattern.rule} brings empty space to life, so it needs a bounded grid"
        return None

    @staticmethod
    def is_compiled() -> bool:
        return was_compiled(work_on)

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._kernels = Kernels.of(pattern)
        self.generation, self._alternates = pattern.generation, rule_period(pattern).t == 2
        self._splits_streams = pattern.rule.has_apgcodes  # These are the rules of the proof.
        self._first = pattern.generation
        self._longest, self._halvings = _FIRST_LEAP, _FIRST_HALVINGS
        self._leap: Leap | None = None
        self._share_done: float | None = None  # Of that leap, once it has been asked for.
        self._tags: dict[tuple[int, int], int] = {}  # By a leap's generations and parity.
        self._summaries = Summaries.empty(0, _LEAST_SUMMARIES)

        tree = Quadtree.of(pattern.packed)
        self._tree: Quadtree | None = tree  # The cells as a value, until they change.
        self._root = np.array([tree.root, tree.level])
        require_memory(2 * tree.nbytes, "the pattern", held=tree.nbytes)
        planes = planes_for(pattern.rule.states - 1)
        is_roomy = is_affordable(2 * (tree.nbytes + Store.size(_AMPLE_ROOM, _LEAST_ROOM, planes)))
        spare = _AMPLE_ROOM if is_roomy else _LEAST_ROOM, _LEAST_ROOM
        self._store = tree.store.extract(self._root[:1], planes, spare)
        self._crew = Crew(threads, self._store, self._kernels)

    def step(self, generations: int) -> None:
        if not self._root[0]:
            self.generation += generations
            return
        # The leap is put back only if it pauses. After an interruption it starts again.
        leap, self._leap = self._leap, None
        if leap and leap.generations <= generations:
            leap = leap._replace(store=self._store, root=int(self._root[0]), budget=self._budget)
            outcome = self._crew.work_on(leap, is_long=not self._halvings)
        else:
            leap = self._begin(generations)
            outcome = self._crew.work_on(leap, is_long=False)
        if outcome == FINISHED:
            self._longest <<= self._longest < min(generations, MAX_GENERATIONS)
            self._root[:], self._tree = (leap.result[0], leap.level - 1), None
            self.generation += leap.generations
            return
        self._leap, self._share_done, self._halvings = leap, None, max(self._halvings - 1, 0)
        if outcome == FULL:
            self._make_room()

    @property
    def _budget(self) -> int:
        return WORK_PER_STEP // 2 >> self._halvings

    @property
    def underway(self) -> int:
        if not (leap := self._leap):
            return 0
        if self._share_done is None:
            self._share_done = min(self._crew.workers[0].share_done(leap), 0.99)
        return int(self._share_done * leap.generations)

    @property
    def most_spans(self) -> int:
        return (self._tree or self._measures()).most_spans

    def measure(self) -> tuple[int, Box]:
        return self._measures()[:2]

    def _measures(self) -> TreeMeasures:
        """Summaries are kept from step to step, until their table fills or the nodes move."""
        store, summaries = self._store, self._summaries
        nodes, room = len(store.nodes), len(summaries.table)
        if len(summaries.rows) != nodes:
            self._summaries = summaries = Summaries.empty(nodes, room)
        is_fresh = summaries.used[0] == 1
        while not (measures := summaries.measure(store, *self._root.tolist())):
            # A table may be a small share of the store, or as large as one tree needs.
            if is_fresh or room < nodes // _NODES_PER_SUMMARY:
                room *= 2
                require_memory(Summaries.size(nodes, room), "HashLife")
            self._summaries = summaries = Summaries.empty(nodes, room)
            is_fresh = True
        return measures

    def cells(self) -> Cells:
        if not self._tree:
            root = self._root.copy()  # A paused leap needs the root as it is.
            if len(self._store.nodes) - self._store.counts[NODES] > RESIZING_ROOM:
                resize_root(self._store, root, 0)  # This saves `Quadtree` a second copy.
            self._tree = Quadtree(self._store, *root.tolist())
        return self._tree

    def _begin(self, generations: int) -> Leap:
        if len(self._store.nodes) - self._store.counts[NODES] < 2 * RESIZING_ROOM:
            self._make_room()
        resize_root(self._store, self._root, 0)
        if self._root[1] > HIGHEST_LEVEL:
            raise LimitError(TOO_FAR)
        # If the rule has two turns, only a single step may start at an odd generation.
        parity = self.generation % 2 if self._alternates else 0
        wanted = 1 if parity else max(generations & -2, 1) if self._alternates else generations
        # The odd part goes first, while the pattern is small, since it touches all of it.
        length = (wanted - 1) % self._longest + 1
        # The result is the middle half, so the cells and all they can reach must lie within that.
        level = int(self._root[1]) + 2
        while full_leap(self._kernels, level - 1) < length:
            level += 1
        resize_root(self._store, self._root, level)
        for worker in self._crew.workers:
            worker.drop_leap()
        return Leap(
            self._store,
            self._kernels,
            int(self._root[0]),
            level,
            length,
            parity,
            self._tag(length, parity),
            self._budget,
            highest_split(self.generation + length - self._first) if self._splits_streams else 0,
            np.zeros(1, np.int64),
        )

    def _tag(self, generations: int, parity: int) -> int:
        if len(self._tags) == MOST_TAGS and (generations, parity) not in self._tags:
            forget_short_results(self._store)
            self._tags.clear()
        return self._tags.setdefault((generations, parity), len(self._tags) + 1)

    def _make_room(self) -> None:
        """Grow while memory allows, and after that collect garbage."""
        store, planes = self._store, self._store.leaves.shape[1]
        sizes = len(store.nodes), len(store.leaves)
        nodes, leaves = (
            max(size, count + count // 4 + 4 * RESIZING_ROOM)
            for size, count in zip(sizes, store.counts.tolist(), strict=True)
        )
        needed = int(_OVERHEAD * Store.size(nodes, leaves, planes))
        held = Store.size(*sizes, planes)
        if nodes < MOST_NODES and is_affordable(needed, held):
            with interrupts.deferred():
                self._store = store.enlarged(nodes, leaves)
            return

        for share in (_KEPT_SHARE, 0):  # One large result can take the first far past its share.
            self._collect_garbage(share)
            if all(store.counts + 2 * RESIZING_ROOM <= _FULLEST * np.array(sizes)):
                return
        require_memory(needed, "HashLife", held)
        raise LimitError("HashLife is limited to 2^31 squares")

    def _collect_garbage(self, share: float) -> None:
        stacks = [(worker, worker.in_use(self._leap)) for worker in self._crew.workers]
        needed = [self._root[:1], *(worker.frames[in_use] for worker, in_use in stacks)]
        roots, ends = np.concatenate(needed), np.cumsum([len(each) for each in needed])
        self._summaries = Summaries.empty(0, len(self._summaries.table))
        with interrupts.deferred():
            collect_garbage(self._store, roots, share)
            self._root[:1], *renumbered = np.split(roots, ends[:-1])
            for (worker, in_use), numbers in zip(stacks, renumbered, strict=True):
                worker.frames[in_use] = numbers
                worker.forget_numbers()
