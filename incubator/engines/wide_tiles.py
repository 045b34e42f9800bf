"""The wide engine, for a rule that looks beyond the 3×3 patch.

It keeps cells in large tiles, which grow with the rule's range. A pass is one generation. In each
tile it steps only the box within range of the last pass's changes. The file has the table of tiles,
the pass, and then `WideTiles` itself.

A user asks for this engine as `tiles`, and a report calls it `wide`.
"""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells import Blocks, SpanList
from incubator.cells.blocks import BLOCK
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import PLANES, X, Y, live_bits, low_bits
from incubator.engines.engine import Engine
from incubator.engines.thread_pool import (
    DONE,
    FULL,
    READY,
    WORK_PER_STEP,
    ThreadPool,
    WorkQueue,
    pass_driver,
    share_of,
)
from incubator.engines.tile_table import bucket_of, new_buckets
from incubator.geometry import Box
from incubator.kernels.tile_size import TileSize
from incubator.kernels.wide_kernel import WideKernels, wide_kernels
from incubator.memory import new_array, require_memory
from incubator.native import Ints, Ints2D, Ints3D, Ints4D, driver
from incubator.native.primitives import address_of, call, highest_bit, lowest_bit, shift_down
from incubator.pattern import Pattern, followed_rule
from incubator.rules import Rule
from incubator.topology import PLANE, WALLED, Edges

# The tiles that exist, and the box in each that the next pass must step.
#
# Coordinates count from the grid's top-left cell, or on the plane from the origin. A tile that is
# not in the table is empty. Tile 0 stands for all of those, so that reading one needs no test.

LEFT, TOP, RIGHT, BOTTOM = range(
    4
)  # A box excludes its right and bottom. An empty one has RIGHT 0.
TILES, AWAKE = range(2)  # The entries of `WideTable.counts`.


class WideTable(NamedTuple):
    """A pass reads one of a tile's two slots and writes the other. They differ only in its box."""

    size: TileSize
    edges: Edges
    places: Ints2D  # [tile] is x, y, in tiles.
    slots: Ints  # [tile] is 2 * tile or the slot after, by turns.
    boxes: Ints2D  # [tile] is what the next pass must step.
    changes: Ints2D  # [tile] is around what its latest pass changed.
    awake: Ints2D  # [0] lists the tiles that have a box. [1] is scratch space.
    words: Ints4D  # [slot, column, plane, row] has 64 cells, with the leftmost in the lowest bit.
    buckets: NDArray[np.int32]
    counts: Ints

    @classmethod
    def empty(cls, size: TileSize, edges: Edges, capacity: int, planes: int) -> "WideTable":
        shape = 2 * capacity, 1 << size.column_bits, planes, size.rows
        words = new_array(shape, np.int64, "the pattern")
        return cls(
            size,
            edges,
            places=np.zeros((capacity, 2), np.int64),
            slots=np.arange(0, 2 * capacity, 2, dtype=np.int64),
            boxes=np.zeros((capacity, 4), np.int64),
            changes=np.zeros((capacity, 4), np.int64),
            awake=np.zeros((2, capacity), np.int64),
            words=words,
            buckets=new_buckets(capacity),
            counts=np.array([1, 0], np.int64),
        )


def find(table: WideTable, x: int, y: int) -> int:
    return int(table.buckets[bucket_of(table.buckets, table.places, x, y)])


def piece(edges: Edges, side: int, start: int, end: int, bits: int) -> tuple[int, int, int]:
    """The first piece of a stretch along one axis that lies in one block of 2^`bits` cells.

    Give the block, the offset in it, and the length. On a torus of this `side`, it may wrap once.
    """
    at, length = start, end - start
    if side and edges.kind != WALLED:
        at += side if at < 0 else -side if at >= side else 0
        length = min(length, side - at)
    offset = at & (1 << bits) - 1
    return at >> bits, offset, min(length, (1 << bits) - offset)


def wake_near(table: WideTable, left: int, top: int, right: int, bottom: int) -> bool:
    """Wake the cells within range of a box. False if the table fills."""
    edges, size, reach = table.edges, table.size, table.size.range
    left, top, right, bottom = left - reach, top - reach, right + reach, bottom + reach
    if edges.kind == WALLED:
        left, top = max(left, 0), max(top, 0)
        right, bottom = min(right, edges.width), min(bottom, edges.height)
    while top < bottom:
        down, y, height = piece(edges, edges.height, top, bottom, size.row_bits)
        start = left
        while start < right:
            across, x, width = piece(edges, edges.width, start, right, size.column_bits + 6)
            tile = _find_or_add(table, across, down)
            if not tile:
                return False
            if not table.boxes[tile, RIGHT]:
                table.awake[0, table.counts[AWAKE]] = tile
                table.counts[AWAKE] += 1
            include(table.boxes[tile], x, y, x + width, y + height)
            start += width
        top += height
    return True


def include(box: Ints, left: int, top: int, right: int, bottom: int) -> None:
    """Grow a box to hold another."""
    if box[RIGHT]:
        left, top = min(left, box[LEFT]), min(top, box[TOP])
        right, bottom = max(right, box[RIGHT]), max(bottom, box[BOTTOM])
    box[LEFT], box[TOP], box[RIGHT], box[BOTTOM] = left, top, right, bottom


def _find_or_add(table: WideTable, x: int, y: int) -> int:
    """The tile at this place, added if need be, or 0 if the table is full."""
    bucket, tile = bucket_of(table.buckets, table.places, x, y), table.counts[TILES]
    if not table.buckets[bucket] and tile < len(table.slots):
        table.buckets[bucket], table.places[tile, 0], table.places[tile, 1] = tile, x, y
        table.counts[TILES] += 1
    return int(table.buckets[bucket])


@driver
def load(table: WideTable, spans: Ints2D, left: int, top: int, wakes_all: int) -> int:
    """Fill an empty table, with (left, top) as the origin. Give 0 if it has too little room."""
    size = table.size
    if wakes_all and not wake_near(table, 0, 0, table.edges.width, table.edges.height):
        return 0
    for index in range(len(spans)):
        x, y = spans[index, X] - left, spans[index, Y] - top
        last = x + highest_bit(live_bits(spans, index))
        if not wake_near(table, x, y, last + 1, y + 1):
            return 0
        for word in range(x >> 6, (last >> 6) + 1):
            tile = find(table, word >> size.column_bits, y >> size.row_bits)
            column = table.words[table.slots[tile], word & (1 << size.column_bits) - 1]
            for plane in range(spans.shape[1] - PLANES):
                bits, offset = spans[index, PLANES + plane], x - 64 * word
                moved = bits << offset if offset >= 0 else shift_down(bits, -offset)
                column[plane, y & (1 << size.row_bits) - 1] |= moved
    return 1


# Generation after generation of the tiles that are awake, shared among threads.

MADE, WORK = range(2)  # The entries of `WideJob.progress`: generations, and rows of 64 cells.


class WideJob(NamedTuple):
    """So many `generations` from an even or odd one, or fewer once the work is past `budget`."""

    table: WideTable
    kernels: WideKernels
    progress: Ints
    parity: int
    generations: int
    budget: int


class WideWorkspace(NamedTuple):
    """A thread's buffers."""

    window: Ints3D
    scratch: NDArray[np.uint8]


def _between_passes(job: WideJob, _workspace: WideWorkspace, passes: int) -> int:
    """After `FULL` the cells are whole, but the boxes are not."""
    table, progress = job.table, job.progress
    if passes and not _finish_pass(table, progress):
        return FULL
    if not table.counts[AWAKE]:
        progress[MADE] = job.generations
    return DONE if progress[MADE] == job.generations or progress[WORK] > job.budget else READY


def _advance_share(job: WideJob, workspace: WideWorkspace, queue: WorkQueue, share: int) -> None:
    table, kernels = job.table, job.kernels
    step = kernels.odd if job.parity + job.progress[MADE] & 1 else kernels.even
    first, end = share_of(queue, share, table.counts[AWAKE])
    for position in range(first, end):
        _step_tile(table, kernels, step, workspace, table.awake[0, position])


make_passes = pass_driver(_between_passes, _advance_share)


def _finish_pass(table: WideTable, progress: Ints) -> bool:
    """Make the slots that a pass wrote the current ones, and wake what its changes can reach."""
    size, stepped = table.size, table.counts[AWAKE]
    progress[MADE] += 1
    table.counts[AWAKE] = 0
    for position in range(stepped):
        table.awake[1, position] = tile = table.awake[0, position]
        box = table.boxes[tile]
        rows = box[BOTTOM] - box[TOP] + 2 * size.range
        progress[WORK] += rows * (2 + (box[RIGHT] - box[LEFT] >> 6))
        table.slots[tile] ^= 1
        box[RIGHT] = 0
    for tile in table.awake[1, :stepped]:
        x, y = _corner(table, tile)
        box = table.changes[tile]
        if box[RIGHT] and not wake_near(
            table, x + box[LEFT], y + box[TOP], x + box[RIGHT], y + box[BOTTOM]
        ):
            return False
    return True


def _corner(table: WideTable, tile: int) -> tuple[int, int]:
    size = table.size
    return table.places[tile, 0] << size.column_bits + 6, table.places[tile, 1] << size.row_bits


def _step_tile(
    table: WideTable, kernels: WideKernels, step: int, space: WideWorkspace, tile: int
) -> None:
    """Step the whole words of a tile's box, into its spare slot."""
    box, slot = table.boxes[tile], table.slots[tile]
    first, end, top = box[LEFT] >> 6, box[RIGHT] + 63 >> 6, box[TOP] & -2
    x, y = _corner(table, tile)
    area = Box(x + 64 * first, y + top, 64 * (end - first), box[BOTTOM] - top)
    _gather(table, area, space.window)
    source = address_of(table.words[slot, first]) + 8 * top
    target = address_of(table.words[slot ^ 1, first]) + 8 * top
    buffers = address_of(space.window), address_of(space.scratch)
    call(step, (source, target, area.height, end - first, buffers[0], buffers[1]))

    table.changes[tile, RIGHT] = 0
    restless = -(kernels.even != kernels.odd)  # Then a live cell that has not changed may yet.
    for column in range(first, end):
        old, new = table.words[slot, column], table.words[slot ^ 1, column]
        on_grid = table.edges.width - x - 64 * column
        for plane in range(len(new)):
            before, after = old[plane, top : box[BOTTOM]], new[plane, top : box[BOTTOM]]
            if 0 < on_grid < 64 and table.edges.width:
                for row in range(len(after)):
                    after[row] &= low_bits(on_grid)
            _note_changes(before, after, restless, table.changes[tile], 64 * column, top)


def _gather(table: WideTable, area: Box, window: Ints) -> None:
    """Copy the cells that an area can see. What else the window holds does not matter."""
    size, edges, reach = table.size, table.edges, table.size.range
    left, top = area.x - size.left_margin, area.y - reach
    right, bottom = area.x + area.width, area.y + area.height + reach
    right = (min(right, edges.width) if edges.width else right) + reach
    y = top
    while y < bottom:
        down, row, rows = piece(edges, edges.height, y, bottom, size.row_bits)
        x = area.x - reach
        while x < right:
            column, place = x - left >> 6, x - left & 63
            word, bit, cells = piece(edges, edges.width, x, min(right, x + 64 - place), 6)
            slot = table.slots[find(table, word >> size.column_bits, down)]
            source = table.words[slot, word & (1 << size.column_bits) - 1]
            for plane in range(len(source)):
                given, kept = source[plane, row:], window[column, plane, y - top :]
                for index in range(rows):  # The next piece overwrites what is spare of this one.
                    kept[index] = (
                        kept[index] & low_bits(place) | shift_down(given[index], bit) << place
                    )
            x += cells
        y += rows


def _note_changes(before: Ints, after: Ints, restless: int, changes: Ints, x: int, y: int) -> None:
    across = 0
    for row in range(len(after)):
        across |= before[row] ^ after[row] | after[row] & restless
    if across:
        first, last = 0, len(after) - 1
        while not before[first] ^ after[first] | after[first] & restless:
            first += 1
        while not before[last] ^ after[last] | after[last] & restless:
            last -= 1
        left, right = x + lowest_bit(across), x + highest_bit(across) + 1
        include(changes, left, y + first, right, y + last + 1)


# The Python side of the wide engine: it sizes each step, and reloads a table that has filled.

_LEAST_CAPACITY = 16


class WideTiles(Engine):
    name: ClassVar[str] = "wide"

    @classmethod
    def supports(cls, rule: Rule) -> bool:
        return rule.is_wide

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        rule, grid = pattern.rule, pattern.topology
        if grid == PLANE:
            fills = f"{rule} brings empty space to life, so it needs a grid"
            return fills if rule.needs_finite_grid else None
        if not grid.is_plain:
            return (
                f"{rule} runs only where Golly defines it: on the plane, or on a finite bordered "
                f"grid or torus with no shift, and not on {grid}"
            )
        if min(grid.width, grid.height) < rule.least_side:
            return (
                f"{rule} needs a grid whose sides are at least {rule.least_side}, not {grid.size}"
            )
        return None

    def __init__(self, pattern: Pattern, threads: int) -> None:
        rule, grid = pattern.rule, pattern.topology
        self.generation, self._grid, self._edges = pattern.generation, grid.box, Edges.of(grid)
        self._size, self._planes = TileSize.of(rule.range), planes_for(rule.states - 1)
        self._wakes_all = rule.fills_empty_space and grid.has_edges
        kernels = wide_kernels(*followed_rule(pattern).turns)
        self._kernels, self._progress = kernels, np.zeros(WORK + 1, np.int64)
        self._pool = ThreadPool(
            threads, partial(_workspace, self._size, self._planes, kernels.scratch_bytes)
        )
        self._load(pattern.packed.listed(), _LEAST_CAPACITY)

    def _load(self, cells: SpanList, capacity: int) -> None:
        """Load the cells into a table that is at most half full, or that holds the whole grid."""
        size, grid = self._size, self._grid
        across, down = -(-grid.width >> size.column_bits + 6), -(-grid.height >> size.row_bits)
        while True:
            holds_grid = 0 < across * down < capacity
            capacity = across * down + 1 if holds_grid else capacity
            table = WideTable.empty(size, self._edges, capacity, self._planes)
            fits = load(table, cells.spans, grid.x, grid.y, self._wakes_all)
            if fits and (holds_grid or 2 * table.counts[TILES] <= capacity):
                break
            capacity *= 2
        self._table, self._is_full = table, False
        # Until a pass has been made, each tile that is awake is taken to be wholly so.
        self._rows_per_pass = int(table.counts[AWAKE]) << size.row_bits + size.column_bits

    def step(self, generations: int) -> None:
        if self._is_full:
            self._load(self.cells(), max(_LEAST_CAPACITY, 4 * int(self._table.counts[AWAKE])))
        progress, cost = self._progress.data, self._kernels.cost
        threads = self._pool.threads_for(self._rows_per_pass * cost, generations)
        budget = WORK_PER_STEP * threads // cost
        parity = self.generation & 1
        job = WideJob(self._table, self._kernels, self._progress, parity, generations, budget)
        progress[MADE] = progress[WORK] = 0
        self._is_full = True  # If the next call is interrupted, its answer is not known.
        try:
            self._is_full = self._pool.run(threads, make_passes, job) == FULL
        finally:
            self.generation += progress[MADE]
        self._rows_per_pass = progress[WORK] // progress[MADE]

    def measure(self) -> tuple[int, Box]:
        return self._blocks().measure()

    def counts(self) -> dict[int, int]:
        return self._blocks().counts()

    def cells(self) -> SpanList:
        """Each word is cut in two, since a span is shorter."""
        words, places, *_ = self._blocks()
        in_use = self._table.words[: 2 * self._table.counts[TILES]]
        places = places[in_use.any(axis=(2, 3)).ravel()[places[:, BLOCK]]]
        require_memory(
            words.nbytes + 2 * len(places) * words[0].nbytes, "the pattern", words.nbytes
        )
        count, places = len(places), np.vstack([places, places])
        halves = np.ascontiguousarray(words[places[:, BLOCK], :, : 1 << self._size.row_bits])
        halves[count:] >>= 32
        halves &= 2**32 - 1
        places[count:, X] += 32
        places[:, BLOCK] = np.arange(len(places))
        return SpanList(Blocks(halves, places).spans())

    def _blocks(self) -> Blocks:
        """A block for each column. They can be measured, though a word may be negative."""
        table, tiles = self._table, slice(1, self._table.counts[TILES])
        _, columns, planes, rows = table.words.shape
        firsts = np.column_stack([table.places[tiles], table.slots[tiles]])
        firsts *= 64 * columns, 1 << self._size.row_bits, columns
        firsts += self._grid.x, self._grid.y, 0
        places = firsts[:, None] + np.arange(columns)[:, None] * (64, 0, 1)
        return Blocks(table.words.reshape(-1, planes, rows), places.reshape(-1, 3))


def _workspace(size: TileSize, planes: int, scratch_bytes: int) -> WideWorkspace:
    shape = size.window_columns, planes, size.window_rows
    purpose = f"counting cells at range {size.range}"
    window = new_array(shape, np.int64, purpose)
    scratch = new_array((scratch_bytes + 64,), np.uint8, purpose, beside=window.nbytes)
    return WideWorkspace(window, scratch[-scratch.ctypes.data % 64 :])
