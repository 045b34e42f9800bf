"""The dense engine: every cell of a bounded grid, every generation.

The grid is stored twice, as upright strips whose cells are woven for the kernel. A pass reads one
copy and writes the other. It cuts the strips into windows, and a thread takes a window through up
to 32 generations while it is in cache. A joined edge is only a list of copies into the margins of
the windows, so every surface runs on the same loop.

The file follows that order: the layout, the windows, the halo, the pass, and then `Dense` itself.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from math import prod
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from incubator.cells import SpanList
from incubator.cells.blocks import Blocks, measure_blocks
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import PLANES, SPAN, X, Y, low_bits
from incubator.engines.column import (
    COLUMN_ROWS,
    LONGEST_PASS,
    RUN_FIELDS,
    Kernels,
    bits_inside,
    clip,
    crosses_edge,
    halo_runs,
    new_columns,
    pass_length,
    row_of,
    step_rows,
    strand_cost,
)
from incubator.engines.engine import NO_ROWS, Engine
from incubator.engines.thread_pool import (
    DONE,
    READY,
    WORK_PER_STEP,
    ThreadPool,
    WorkQueue,
    pass_driver,
    share_of,
)
from incubator.geometry import Box
from incubator.kernels import MOST_WEAVE, PLANE_STRIDE, WIDEST_LANES
from incubator.memory import new_array, require_memory
from incubator.native import Ints, Ints2D, Ints3D, Ints4D, driver, was_compiled
from incubator.native.primitives import QUAD, load_quad, shift_down, store_quad
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.topology import UNREACHED, WALLED, Edges

# How a dense grid is stored, and how cells get in and out of it.
#
# The grid is `words[strip, strand * planes + plane, row]`. A strip is a woven column, as a kernel
# takes it, with cells in the middle `CORE_BITS` of each word. With a weave of 3:
#
#     bit        0  1   2  3  4 ...  61   62 63
#     strand 0   west   0  3  6 ... 177   east
#     strand 1          1  4  7 ... 178
#     strand 2          2  5  8 ... 179
#
# A pass fills the outer bits from the strips on either side, which lasts for two generations a
# strand. There are as many empty rows above and below.

MARGIN_BITS = 2
CORE_BITS = 64 - 2 * MARGIN_BITS
CORE_MASK = low_bits(CORE_BITS) << MARGIN_BITS
_LEAST_WEAVE = 3
_MOST_INSTRUCTIONS = 640  # A longer kernel compiles slowly, and has few shifts to save.
_BLOCK, _SAMPLED_BANDS = 48, 16
_CELLS_PER_QUAD, _BAND = 8 * QUAD, 8
_OCTETS = np.arange(0, _CELLS_PER_QUAD, 8)  # Where each word of a quad finds its cells.

Number = TypeVar("Number", int, Ints)


class StripLayout(NamedTuple):
    weave: int
    planes: int
    strips: int
    depth: int  # The cells of margin, and so the spare rows on each side.

    @classmethod
    def of(cls, width: int, rule: Rule) -> "StripLayout":
        """The weave that wastes least on a grid of this width, or the widest of those."""
        planes = planes_for(rule.states - 1)
        least = -(-rule.range // MARGIN_BITS)  # The margin must last for a generation.
        most = max(least, min(MOST_WEAVE, _MOST_INSTRUCTIONS // strand_cost(rule)))
        most = least if rule.chances else most  # Weaving the chances would cost more than it saves.
        weaves = range(most, min(most, max(least, _LEAST_WEAVE)) - 1, -1)
        layouts = (
            cls(
                weave,
                planes,
                -(-width // (CORE_BITS * weave)),
                min(MARGIN_BITS * weave, LONGEST_PASS),
            )
            for weave in weaves
        )
        return min(layouts, key=lambda layout: layout.strips * (2 * layout.weave + 1))


def place_of(layout: StripLayout, x: Number) -> tuple[Number, Number, Number]:
    """The strip, the first plane and the bit that hold a column of cells."""
    across = x // layout.weave
    return (
        across // CORE_BITS,
        x % layout.weave * layout.planes,
        MARGIN_BITS + across % CORE_BITS,
    )


def weave_in(cells: SpanList, box: Box, layout: StripLayout, words: Ints) -> None:
    plain = _plain_words(box, layout, words, SPAN)
    _load(cells.spans, plain, box.x, box.y)
    _reweave(layout, box.width, SPAN, plain, words, 1)


def woven_blocks(box: Box, layout: StripLayout, sides: Ints) -> tuple[Blocks, Blocks]:
    """For each side, a view that can be measured, with a block for each strand."""
    strands = np.arange(layout.strips * layout.weave)
    strip, strand = np.divmod(strands, layout.weave)
    x = box.x + (strip * CORE_BITS - MARGIN_BITS) * layout.weave + strand
    places = np.column_stack([x, np.full(len(x), box.y - layout.depth), strands])
    one, other = sides.reshape(2, -1, layout.planes, sides.shape[3])
    view = Blocks(one, places, layout.depth, pitch=layout.weave)
    return view, view._replace(words=other)


def woven_cells(box: Box, layout: StripLayout, words: Ints) -> SpanList:
    plain = _plain_words(box, layout, words, SPAN)
    _reweave(layout, box.width, SPAN, plain, words, 0)
    return SpanList(Blocks.in_a_line(plain, box.x, box.y, SPAN, 0).spans())


class StatesReader:
    """Gives a grid as an array of states. It keeps its buffers, since callers read each step."""

    def __init__(self, box: Box, layout: StripLayout, words: Ints) -> None:
        require_memory(box.width * box.height, "the grid as an array")  # Once, for all reads.
        self._box, self._layout = box, layout
        self._plain = _plain_words(box, layout, words, 64)

    def read(self, words: Ints) -> NDArray[np.uint8]:
        _, _, width, height = self._box
        self._plain.fill(0)
        _reweave(self._layout, width, 64, self._plain, words, 0)
        states = np.empty(width * height + _CELLS_PER_QUAD, np.uint8)
        _as_bytes(self._plain, width, states)
        return states[:-_CELLS_PER_QUAD].reshape(height, width)


def share_differing(layout: StripLayout, sides: Ints) -> float:
    """The share of blocks, each about `_BLOCK` cells square, in which two grids differ."""
    rows = sides.shape[3] - 2 * layout.depth
    tops = range(layout.depth, layout.depth + rows - _BLOCK, _BLOCK + rows // _SAMPLED_BANDS)
    bands = (sides[:, :, :, top : top + _BLOCK] for top in tops)
    masks = np.array([np.bitwise_or.reduce(one ^ other, axis=(1, 2)) for one, other in bands])
    bits = min(-(-_BLOCK // layout.weave), CORE_BITS)
    starts = np.arange(MARGIN_BITS, MARGIN_BITS + CORE_BITS - bits + 1, bits)
    return float(np.mean(masks[..., None] >> starts & low_bits(bits) != 0)) if tops else 1.0


def _plain_words(box: Box, layout: StripLayout, words: Ints, per_word: int) -> Ints:
    """Room for the cells as `[x // per_word, plane, y]`, side by side in each word."""
    shape = -(-box.width // per_word), layout.planes, box.height
    return new_array(shape, np.int64, "the grid", beside=2 * words.nbytes)


@driver
def _load(spans: Ints2D, plain: Ints3D, left: int, top: int) -> int:
    for span in spans:
        block, offset = divmod(span[X] - left, SPAN)
        for plane in range(len(span) - PLANES):
            bits = span[PLANES + plane]
            plain[block, plane, span[Y] - top] |= bits << offset & low_bits(SPAN)
            if bits >> SPAN - offset:
                plain[block + 1, plane, span[Y] - top] |= bits >> SPAN - offset
    return 0


@driver
def _reweave(
    layout: StripLayout, width: int, per_word: int, plain: Ints3D, words: Ints3D, inward: int
) -> int:
    """Copy several of a strand's columns at a time, and with vectors, several rows.

    In a strand those columns are adjacent bits, and in a plain word they are `weave` bits apart.
    One multiplication spreads them or gathers them, if there are fewer than `weave`: it adds copies
    `weave` - 1 bits apart, which then cannot overlap.
    """
    weave = layout.weave
    for x in range(min(weave, width)):
        while x < width:
            strip, first_plane, bit = place_of(layout, x)
            block, offset = divmod(x, per_word)
            in_both_words = min(-((offset - per_word) // weave), MARGIN_BITS + CORE_BITS - bit)
            count = min(in_both_words, -((x - width) // weave), weave - 1 if weave > 1 else 64)
            copies = spread = 0
            for index in range(count):
                copies |= 1 << index * (weave - 1)
                spread |= 1 << index * weave
            adjacent, gathered_at = low_bits(count), (count - 1) * (weave - 1)
            for plane in range(layout.planes):
                cells, strand = (
                    plain[block, plane],
                    words[strip, first_plane + plane, layout.depth :],
                )
                if inward:
                    for row in range(len(cells)):
                        product = (shift_down(cells[row], offset) & spread) * copies
                        strand[row] |= (shift_down(product, gathered_at) & adjacent) << bit
                else:
                    for row in range(len(cells)):
                        product = (shift_down(strand[row], bit) & adjacent) * copies
                        cells[row] |= (product & spread) << offset
            x += count * weave
    return 0


@driver
def _as_bytes(plain: Ints3D, width: int, states: NDArray[np.uint8]) -> int:
    """A band of rows at a time, which uses each cache line of `plain` once.

    A row's last quad may run on into the next row, so it is written before that row's first.
    """
    octets, height = load_quad(_OCTETS, 0), plain.shape[2]
    for top in range(0, height, _BAND):
        for x in range(width - 1 & -_CELLS_PER_QUAD, -1, -_CELLS_PER_QUAD):
            for plane in range(plain.shape[1]):
                words = plain[x >> 6, plane]
                for y in range(top, min(top + _BAND, height)):
                    bits = (octets & 0 | words[y] >> (x & 63)) >> octets & 0xFF
                    bits = (bits | bits << 28) & 0x0000000F0000000F
                    bits = (bits | bits << 14) & 0x0003000300030003
                    bits = (bits | bits << 7) & 0x0101010101010101
                    if plane:
                        bits = load_quad(states, y * width + x) | bits << plane
                    store_quad(states, y * width + x, bits)
    return 0


# How a pass cuts up a dense grid, to suit the threads and the caches.
#
# A window is a band of rows of one strip, with its margins, and is one thread's job. That thread
# takes a slice of its rows at a time through all the generations of the pass, and a slice fits in a
# first-level cache.

_SLICE_WORDS = 3000  # Three quarters of the 32 KB that even the smallest such caches have.
_LEAST_WINDOW_ROWS = 128  # Fewer would spend too much on their margins.
_LEAST_SLICE_ROWS = 64


class Windows(NamedTuple):
    height: int  # The rows of the whole grid.
    depth: int  # The rows of margin above and below: a pass's generations times the range.
    bands: int
    slices: int  # In each window.
    slice_rows: int

    @classmethod
    def of(cls, layout: StripLayout, height: int, depth: int, threads: int) -> "Windows":
        """As few bands as fit in a column, but the same number for each thread."""
        words = layout.weave * layout.planes
        least = -(-height // (COLUMN_ROWS - 2 * depth))
        bands = min(least + -least % threads, max(least, height // _LEAST_WINDOW_ROWS))
        tallest = -(-height // bands) + 2 * depth
        slices = -(-tallest // max(_SLICE_WORDS // words, _LEAST_SLICE_ROWS))
        vectors = -(-tallest // (slices * WIDEST_LANES))
        return cls(height, depth, bands, slices, vectors * WIDEST_LANES)


def window_at(layout: StripLayout, windows: Windows, window: int) -> tuple[int, int, int, int]:
    """A window's strip, the x and y of its top-left cell, and its number of rows."""
    band, strip = window // layout.strips, window % layout.strips
    top = windows.height * band // windows.bands - windows.depth
    bottom = windows.height * (band + 1) // windows.bands + windows.depth
    return strip, (strip * CORE_BITS - MARGIN_BITS) * layout.weave, top, bottom - top


# A dense grid's halo, as a list of copies into its windows that is worked out once.
#
# A copy is a row of `TO, FROM, SHIFT, MASK, COUNT, STEP`. It shifts `COUNT` words of the grid, each
# `STEP` after the last, into the masked bits of as many that lie one after another in a thread's
# columns. So a torus needs few. The grid itself has no halo, and threads need not wait for one.

TO, FROM, SHIFT, MASK, COUNT, STEP = range(6)
_BYTES_PER_PIECE = 200  # While the list of copies is being made.


class Halo(NamedTuple):
    """The copies for a slice of a window begin at `starts[window * slices + slice]`."""

    copies: Ints2D
    starts: Ints


@lru_cache(maxsize=64)
def plan_halo(edges: Edges, layout: StripLayout, windows: Windows, shape: tuple[int, ...]) -> Halo:
    """The copies, which suit either of a grid's two sides, whose words have this shape."""
    parts = np.arange(windows.bands * layout.strips * windows.slices + 1)
    if edges.kind in (WALLED, UNREACHED):
        return Halo(np.zeros((0, STEP + 1), np.int64), np.zeros_like(parts))
    corners = np.zeros((windows.bands * layout.strips, 3), np.int64)
    count = _list_runs(edges, layout, windows, np.zeros((0, RUN_FIELDS), np.int64), corners)
    depth = windows.depth
    most_pieces = min(count * layout.weave, 4 * depth * (edges.width + edges.height + 2 * depth))
    # The grid is two sides of 8-byte words.
    require_memory(
        16 * prod(shape) + most_pieces * _BYTES_PER_PIECE,
        "the grid with its halo",
        16 * prod(shape),
    )
    runs = np.zeros((count, RUN_FIELDS), np.int64)
    _list_runs(edges, layout, windows, runs, corners)

    # A run has a piece in each strand that it reaches.
    run, skipped = np.nonzero(runs[:, -1:] > np.arange(layout.weave))
    x, y, from_x, from_y, length = runs[run].T
    window = np.searchsorted(corners[:, 2], run, "right")
    to_bit, strand = np.divmod(x + skipped - corners[window, 0], layout.weave)
    row = y - corners[window, 1]
    to = strand * layout.planes * PLANE_STRIDE + row_of(depth) + row
    strip, plane, bit = place_of(layout, from_x + skipped)
    source = np.ravel_multi_index((strip, plane, layout.depth + from_y), shape)
    mask = (1 << -((skipped - length) // layout.weave)) - 1 << to_bit
    part = window * windows.slices + row // windows.slice_rows
    pieces = np.column_stack([to, source, to_bit - bit, mask, part])
    copies, part = _joined(pieces[np.lexsort((to, mask, part))])
    return Halo(copies, np.searchsorted(part, parts))


def _joined(pieces: Ints) -> tuple[Ints, Ints]:
    """Make one copy of pieces that go down a column, from words that go up or down another.

    The last field of a piece is the slice that it belongs to. The slice of each copy is given too.
    """
    changes = np.diff(pieces, axis=0)
    is_next = (changes[:, TO] == 1) & (abs(changes[:, FROM]) == 1) & ~changes[:, SHIFT:].any(axis=1)
    steps = np.where(is_next, changes[:, FROM], 0)
    carries_on = (steps != 0) & (steps != -np.append(0, steps[:-1]))
    starts = np.flatnonzero(np.append(True, ~carries_on))
    counts = np.diff(starts, append=len(pieces))
    copies = np.column_stack([pieces[starts, :-1], counts, np.append(steps, 0)[starts]])
    return copies, pieces[starts, -1]


@driver
def _list_runs(
    edges: Edges, layout: StripLayout, windows: Windows, runs: Ints2D, corners: Ints2D
) -> int:
    """Give each window a row of `corners`: its top-left cell, and where its runs end."""
    count, depth, stored = 0, windows.depth, CORE_BITS * layout.weave
    for window in range(len(corners)):
        strip, left, top, rows = window_at(layout, windows, window)
        first, end = strip * stored - depth, min((strip + 1) * stored, edges.width) + depth
        room = runs[min(count, len(runs)) :]
        count += halo_runs(edges, first, top, end, top + rows, stored, room)
        corners[window, 0], corners[window, 1], corners[window, 2] = left, top, count
    return count


def add_halo(halo: Halo, part: int, words: Ints, rows: int, planes: int, columns: Ints) -> None:
    """`words` and `columns` are flattened. The words have so many `rows` in each plane."""
    for plane in range(planes):
        for index in range(halo.starts[part], halo.starts[part + 1]):
            copy = halo.copies[index]
            to, source = plane * PLANE_STRIDE + copy[TO], plane * rows + copy[FROM]
            up, down, mask = max(copy[SHIFT], 0), max(-copy[SHIFT], 0), copy[MASK]
            # A twisted edge has a copy for each cell, so those must start quickly.
            if copy[COUNT] == 1:
                columns[to] |= shift_down(words[source] << up, down) & mask
            elif copy[STEP] > 0:  # The loop vectorises only if its direction is fixed.
                for row in range(copy[COUNT]):
                    columns[to + row] |= shift_down(words[source + row] << up, down) & mask
            else:
                for row in range(copy[COUNT]):
                    columns[to + row] |= shift_down(words[source - row] << up, down) & mask


# Advancing a dense grid from one side of its storage to the other, a window at a time.

# The entries of `Grid.progress`: the generations made in this call, those in this pass, the side
# that has the cells, and the generation at which the call began.
MADE, LENGTH, SIDE, FIRST = range(4)
_HALF_CLOCK = 2**63  # Kernels are told the generation modulo twice this, as a signed word.


class Grid(NamedTuple):
    """`words[side]` is laid out as `layout` says. `flat` and `blocks` are other views of it."""

    words: Ints4D
    flat: Ints2D
    blocks: tuple[Blocks, Blocks]
    layout: StripLayout
    edges: Edges
    kernels: Kernels
    windows: Windows
    halo: Halo
    progress: Ints


class Columns(NamedTuple):
    """A thread's scratch space, and the same flattened."""

    planes: Ints2D
    flat: Ints


class DenseJob(NamedTuple):
    """A pass ends after each `every` generations, and then fills the next row if there is one."""

    grid: Grid
    generations: int
    every: int
    rows: Ints2D


def between_passes(job: DenseJob, _columns: Columns, passes: int) -> int:
    grid, generations, every, rows = job
    progress = grid.progress
    if passes:
        progress[MADE] += progress[LENGTH]
        progress[SIDE] ^= 1
    due, beyond = divmod(progress[MADE], every)
    if passes and not beyond and due <= len(rows):
        measure_blocks(grid.blocks[progress[SIDE]], rows[due - 1])
    longest = grid.windows.depth // grid.kernels.range
    progress[LENGTH] = min(generations - progress[MADE], every - beyond, longest)
    return READY if progress[LENGTH] else DONE


def _advance_share(job: DenseJob, columns: Columns, queue: WorkQueue, share: int) -> None:
    grid = job.grid
    first, end = share_of(queue, share, grid.windows.bands * grid.layout.strips)
    for window in range(first, end):
        advance_window(grid, columns, grid.progress[SIDE], window, grid.progress[LENGTH])


make_passes = pass_driver(between_passes, _advance_share)


def advance_window(grid: Grid, columns: Columns, source: int, window: int, length: int) -> None:
    """Each generation of a slice lags a vector of rows behind the last, whose results it needs."""
    layout, windows, edges, depth = grid.layout, grid.windows, grid.edges, grid.windows.depth
    strip, left, top, rows = window_at(layout, windows, window)
    is_walled = edges.kind == WALLED and crosses_edge(edges, left, top, 64 * layout.weave, rows)
    stored = layout.depth + top  # Where the window's first row is in the grid's words.
    planes, flat = columns
    before = grid.progress[FIRST] + grid.progress[MADE] - 1
    for index in range(windows.slices):
        first, end = index * windows.slice_rows, (index + 1) * windows.slice_rows
        count, part = min(end, rows) - first, window * windows.slices + index
        _gather(grid, source, strip, stored + first, count, planes, row_of(depth) + first)
        add_halo(grid.halo, part, grid.flat[source], grid.words.shape[3], layout.planes, flat)
        if index == windows.slices - 1:
            end += WIDEST_LANES * length
        low = high = 0
        for age in range(1, length + 1):
            # Rows this near the window's ends no longer matter. Loads must stay aligned.
            low = max(first - WIDEST_LANES * age, age & -WIDEST_LANES)
            high = min(end - WIDEST_LANES * age, rows - age)
            if low < high:
                start = row_of(depth - age) + low
                count, y = high - low, top + low
                step_rows(grid.kernels, before + age, planes, start + WIDEST_LANES, count, left, y)
                if is_walled:
                    clip(edges, planes, layout.weave, start, left, y, count)
        low, high = max(low, depth), min(high, rows - depth)
        start = row_of(depth - length) + low
        _store(grid, 1 - source, strip, stored + low, high - low, planes, start, left)


def _gather(
    grid: Grid, side: int, strip: int, first: int, rows: int, columns: Ints, start: int
) -> None:
    """Copy rows of a strip to the columns, with margins from any strips on either hand."""
    words, last = grid.words[side], grid.layout.strips - 1
    west, east = max(strip - 1, 0), min(strip + 1, last)
    west_bits, east_bits = -(strip > 0), -(strip < last)
    for plane in range(len(columns)):
        for row in range(rows):
            columns[plane, start + row] = (
                shift_down(words[west, plane, first + row], CORE_BITS) & west_bits
                | words[strip, plane, first + row]
                | words[east, plane, first + row] << CORE_BITS & east_bits
            )


def _store(
    grid: Grid, side: int, strip: int, first: int, rows: int, columns: Ints, start: int, left: int
) -> None:
    layout = grid.layout
    for plane in range(len(columns)):
        kept = bits_inside(grid.edges, layout.weave, left + plane // layout.planes) & CORE_MASK
        for row in range(rows):
            grid.words[side, strip, plane, first + row] = columns[plane, start + row] & kept


# The Python side of the dense engine: it lays the grid out, and sizes each step.

_SPEED = 2  # This engine gets through a kernel's instructions this many times as fast as tiles do.
_LEAST_WORK_PER_PASS = 2**11  # What a pass costs on even the smallest grid.
_SPHERE_DEPTH = 4  # A sphere's halo is copied cell by cell, from a list that must stay in cache.


class Dense(Engine):
    name: ClassVar[str] = "dense"

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        if pattern.rule.chances and not pattern.topology.is_finite:
            return f"{pattern.rule} has chances, so it needs a grid with a width and a height"
        if not pattern.topology.is_finite:
            return "the dense engine needs a grid with a width and a height; give one, or use tiles"
        return None

    @staticmethod
    def is_compiled() -> bool:
        return was_compiled(make_passes)

    def __init__(self, pattern: Pattern, threads: int, reaches_edges: bool = True) -> None:
        self.generation = pattern.generation
        self._box = box = pattern.topology.box
        self._layout = layout = StripLayout.of(box.width, pattern.rule)
        is_sphere = pattern.topology.kind == "sphere"
        depth = min(layout.depth, _SPHERE_DEPTH * pattern.rule.range) if is_sphere else layout.depth
        # On a sliver of a grid, a deep halo would be many times the size of the grid itself.
        self._longest_pass = min(pass_length(pattern, depth), box.width, box.height)
        self._edges, self._kernels = Edges.of(pattern.topology), Kernels.of(pattern, layout.weave)
        if not reaches_edges:
            self._edges = self._edges._replace(kind=UNREACHED)

        shape = 2, layout.strips, layout.weave * layout.planes, box.height + 2 * layout.depth
        self._words = new_array(shape, np.int64, f"the {pattern.topology.size} grid")
        weave_in(pattern.packed.listed(), box, layout, self._words[0])
        self._sides = woven_blocks(box, layout, self._words)
        self._work_per_generation = layout.strips * shape[3] * self._kernels.cost // _SPEED
        self._pool = ThreadPool(threads, self._new_space())
        self._progress = np.zeros(FIRST + 1, np.int64).data
        self._reader: StatesReader | None = None
        self._grids: dict[tuple[int, int], Grid] = {}  # By the length of a pass, and its threads.

    @property
    def _make_passes(self) -> Callable[..., int]:
        return make_passes

    def _new_space(self) -> Callable[[], object]:
        """A function that makes a thread's scratch space."""
        return partial(_new_columns, self._layout.weave * self._layout.planes)

    def step(self, generations: int) -> None:
        self._advance(generations, generations, NO_ROWS)

    def record(self, every: int, rows: Ints) -> None:
        self._advance(every * len(rows), every, rows)

    def _advance(self, generations: int, every: int, rows: Ints) -> None:
        length, progress = min(every, self._longest_pass), self._progress
        work = max(self._work_per_generation * length, _LEAST_WORK_PER_PASS)
        threads = self._pool.threads_for(work, generations // length)
        generations = min(generations, length * (1 + WORK_PER_STEP * threads // work))
        grid = self._grids.get((length, threads)) or self._new_grid(length, threads)
        windows = grid.windows.bands * self._layout.strips
        now = (self.generation + _HALF_CLOCK) % (2 * _HALF_CLOCK) - _HALF_CLOCK
        job, progress[MADE], progress[FIRST] = DenseJob(grid, generations, every, rows), 0, now
        try:
            self._pool.run(threads, self._make_passes, job, windows)
        finally:
            self.generation += progress[MADE]

    def _new_grid(self, length: int, threads: int) -> Grid:
        words, layout, edges = self._words, self._layout, self._edges
        windows = Windows.of(layout, self._box.height, length * self._kernels.range, threads)
        storage = words, words.reshape(2, -1), self._sides, layout
        halo = plan_halo(edges, layout, windows, words.shape[1:])
        plan = windows, halo, np.asarray(self._progress)
        self._grids[length, threads] = grid = Grid(*storage, edges, self._kernels, *plan)
        return grid

    def share_changed(self, generations: int) -> float:
        """One pass writes only the spare side, so it can be taken back."""
        now, side = self.generation, self._progress[SIDE]
        try:
            self.step(min(generations, self._longest_pass))
        finally:
            self.generation, self._progress[SIDE] = now, side
        return share_differing(self._layout, self._words)

    @property
    def most_spans(self) -> int:
        return -(-self._box.width // SPAN) * self._box.height

    def measure(self) -> tuple[int, Box]:
        return self._blocks().measure()

    def counts(self) -> dict[int, int]:
        return self._blocks().counts()

    def cells(self) -> SpanList:
        return woven_cells(self._box, self._layout, self._words[self._progress[SIDE]])

    def states(self, box: Box) -> NDArray[np.uint8]:
        if box != self._box:
            return super().states(box)
        words = self._words[self._progress[SIDE]]
        self._reader = self._reader or StatesReader(box, self._layout, words)
        return self._reader.read(words)

    def _blocks(self) -> Blocks:
        return self._sides[self._progress[SIDE]]


def _new_columns(planes: int) -> Columns:
    columns = new_columns(planes)
    return Columns(columns, columns.reshape(-1))
