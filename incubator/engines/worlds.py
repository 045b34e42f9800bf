"""Many worlds on one small grid, with a bit of each word for each world.

Every bit of a vector does useful work however small the grid is, and each world may have a rule of
its own. The file builds up from the layout of the words, through the drivers that pack, step and
compare them, to a `Group` of as many worlds as a cell's words have bits. Callers use `Worlds`,
which runs any number of worlds a group at a time, and finds their periods.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count, takewhile
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from incubator.cells.cell_set import planes_for
from incubator.engines.thread_pool import WORK_PER_STEP
from incubator.kernels import WIDEST_LANES
from incubator.native import Array2D, Array3D, Ints, Ints2D, driver
from incubator.native.primitives import (
    QUAD,
    address_of,
    call,
    count_ones,
    load_quad,
    lowest_bit,
    nonzero_words,
    store_quad,
)
from incubator.topology import WALLED, Edges, Topology, original

# Where a group of worlds keeps its cells.
#
# A cell is `depth` words, and world k is bit k of them. A column is its cells from the top down,
# once for each bit plane. Columns start `stride` words apart, on a cache line. A halo as deep as
# the rules look lies all round, which is copied before each generation, so any surface costs the
# same. Every other word is zero, so that two generations can be compared or merged as flat arrays.

WORD_BITS = 64
_EMPTY = 0  # The place of a cell that is always dead.


class GroupLayout(NamedTuple):
    """A place is the index of a cell's first word, among the `size` words of a generation.

    `places` has those of the grid in reading order, for each plane in turn. `halo` has rows of a
    place and its source.
    """

    width: int
    height: int
    depth: int
    stride: int
    size: int
    places: Ints
    halo: Ints2D

    @staticmethod
    @lru_cache(maxsize=16)
    def of(grid: Topology, depth: int, reach: tuple[int, int], planes: int) -> "GroupLayout":
        width, height, (across, down) = grid.width, grid.height, reach
        # An odd number of lines spreads the cells of a row over all the sets of a cache.
        plane_stride = (-(-(height + 2 * down) * depth // WIDEST_LANES) | 1) * WIDEST_LANES
        stride, offsets = planes * plane_stride, plane_stride * np.arange(planes)[:, None, None]
        first, edges = 2 * WIDEST_LANES + across * stride, Edges.of(grid)

        def place(x: int, y: int, *_: int) -> int:
            return first + x * stride + y * depth

        beside = *range(-across, 0), *range(width, width + across)
        around = [(x, y) for x in beside for y in range(-down, height + down)]
        around += [(x, y) for x in range(width) for y in (-1, height) if down]
        # A kernel writes whole vectors, so it may spill past the bottom of a column.
        spilled = range(height + down, height + -height * depth % WIDEST_LANES // depth)
        sources = {place(x, y): _EMPTY for x in range(width) for y in spilled}
        for x, y in around:
            sources[place(x, y)] = _EMPTY if edges.kind == WALLED else place(*original(edges, x, y))
        halo = np.array([*sources.items()], np.int64)
        halo = (halo + offsets * (halo != _EMPTY)).reshape(-1, 2)
        # What one plane spills onto may be the next one's halo, so all clearing comes first.
        halo = halo[np.argsort(halo[:, 1] != _EMPTY, kind="stable")]
        places = first + stride * np.arange(width) + depth * np.arange(height)[:, None]
        size = first + (width + across) * stride + WIDEST_LANES
        return GroupLayout(width, height, depth, stride, size, (places + offsets).ravel(), halo)


# From a byte for each cell of each world to a bit, and back, 64 worlds at a time.
#
# Eight worlds are merged into one row of bytes. Eight such rows are then transposed in squares of
# 8×8 bytes, after which each word is one cell of all 64 worlds.

Bytes: TypeAlias = NDArray[np.uint8]
LEAST_CELLS = 8 * QUAD  # Bytes move a quad at a time, so a smaller world must be padded.
_LOW_BIT_OF_EACH_BYTE = 0x0101010101010101
_LOW_BYTES, _LOW_PAIRS, _LOW_HALF = 0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF


class ByteRows(NamedTuple):
    """The eight rows, as bytes and as words."""

    octets: Array2D[np.uint8]
    words: Ints2D

    @classmethod
    def for_cells(cls, count: int) -> "ByteRows":
        words = np.zeros((8, -(-count // LEAST_CELLS) * QUAD), np.int64)
        return cls(words.view(np.uint8), words)


@driver
def pack_worlds(worlds: Array2D[np.uint8], places: Ints, generation: Ints, rows: ByteRows) -> int:
    """Pack `worlds[world, cell]`. The result is not zero if some state is neither 0 nor 1."""
    last, cells = len(worlds) - 1, worlds.shape[1]
    seen = load_quad(worlds[0], 0)
    for first in range(0, len(worlds), WORD_BITS):
        for row in range(8):
            for start in range(0, cells, LEAST_CELLS):
                at = min(start, cells - LEAST_CELLS)
                merged = seen & 0
                for bit in range(8):
                    quad = load_quad(worlds[min(first + 8 * row + bit, last)], at)
                    merged, seen = merged | quad << bit, seen | quad
                store_quad(rows.octets[row], at, merged)
        _transpose(rows.words)
        for cell in range(len(places)):
            generation[places[cell] + first // WORD_BITS] = rows.words[cell & 7, cell >> 3]
    return nonzero_words(seen & ~_LOW_BIT_OF_EACH_BYTE)


@driver
def unpack_worlds(
    generation: Ints, places: Ints, frames: Array3D[np.uint8], frame: int, rows: ByteRows
) -> int:
    """Unpack a generation into `frames[world, frame, cell]`."""
    cells = frames.shape[2]
    for first in range(0, len(frames), WORD_BITS):
        for cell in range(len(places)):
            rows.words[cell & 7, cell >> 3] = generation[places[cell] + first // WORD_BITS]
        _transpose(rows.words)
        for bit in range(min(WORD_BITS, len(frames) - first)):
            merged, world = rows.octets[bit >> 3], frames[first + bit, frame]
            for start in range(0, cells, LEAST_CELLS):
                at = min(start, cells - LEAST_CELLS)
                store_quad(world, at, load_quad(merged, at) >> (bit & 7) & _LOW_BIT_OF_EACH_BYTE)
    return 0


def _transpose(words: Ints) -> None:
    """Exchange the corners of each square of 2×2 bytes, then of 4×4, and then of 8×8."""
    apart = 1
    for mask in (_LOW_BYTES, _LOW_PAIRS, _LOW_HALF):
        for row in range(8):
            for at in range(0, 0 if row & apart else words.shape[1], QUAD):
                upper, lower = load_quad(words[row], at), load_quad(words[row + apart], at)
                change = (upper >> 8 * apart ^ lower) & mask
                store_quad(words[row], at, upper ^ change << 8 * apart)
                store_quad(words[row + apart], at, lower ^ change)
        apart *= 2


# Stepping a group of worlds, and comparing its generations.

_BAND = 32  # The columns in one call of a kernel. A processor prefetches about so many streams.
_COMPARED_AT_A_TIME = 2048  # In words. Most worlds that differ do so within the first of these.


class GroupStepper(NamedTuple):
    layout: GroupLayout
    kernels: tuple[int, int]
    masks: Ints2D


class Watch(NamedTuple):
    """`pending` has a bit for each world that has not been equal. `ages` says when it was."""

    pending: Ints
    ages: Ints
    equal: Ints  # Scratch space: a bit for each world.
    differing: Ints  # Scratch space: a line.
    skipped: int  # No age of this parity is compared, since the rule is then at its other turn.


@driver
def copy_worlds(source: Ints, target: Ints, chosen: Ints) -> int:
    """`chosen` is a bit for each world, repeated to fill a line."""
    for start in range(0, len(source), QUAD):
        old = load_quad(target, start)
        change = (old ^ load_quad(source, start)) & load_quad(chosen, start % WIDEST_LANES)
        store_quad(target, start, old ^ change)
    return 0


@driver
def step_group(stepper: GroupStepper, sides: Ints2D, age: int, generations: int) -> int:
    """Generation g is `sides[g % 2]`. This also fills in the halo of the one that it starts at."""
    layout = stepper.layout
    band = layout.width if layout.height == 1 else _BAND  # One row is a single stream.
    copy_halo(layout, sides[age & 1])
    for generation in range(age, age + generations):
        for x in range(0, layout.width, band):
            step_columns(stepper, sides, generation, x, band, address_of(stepper.masks))
        copy_halo(layout, sides[~generation & 1])
    return 0


def step_columns(
    stepper: GroupStepper, sides: Ints2D, generation: int, x: int, most: int, masks: int
) -> None:
    """Advance up to `most` columns from x on. `masks` is the address of the kernel's data."""
    layout, start = stepper.layout, 8 * stepper.layout.places[x]
    places = address_of(sides[generation & 1]) + start, address_of(sides[~generation & 1]) + start
    shape = min(most, layout.width - x), layout.height * layout.depth, layout.stride
    call(stepper.kernels[generation & 1], (*places, *shape, layout.depth, masks))


@driver
def step_until_equal(
    stepper: GroupStepper, sides: Ints2D, others: Ints2D, age: int, generations: int, watch: Watch
) -> int:
    """Step and compare, and give the number of worlds that are still to be equal.

    `others` is one generation that stays as it is, or two sides that are stepped too.
    """
    left = 0
    for word in watch.pending:
        left += count_ones(word)
    for now in range(age + 1, age + generations + 1):
        if not left:
            break
        step_group(stepper, sides, now - 1, 1)
        if len(others) > 1:
            step_group(stepper, others, now - 1, 1)
        is_due = now & 1 != watch.skipped
        if is_due and _find_equal(sides[now & 1], others[now % len(others)], watch):
            for index in range(len(watch.pending)):
                equal = watch.equal[index]
                watch.pending[index] ^= equal
                while equal:
                    watch.ages[WORD_BITS * index + lowest_bit(equal)] = now
                    equal, left = equal & (equal - 1), left - 1
    return left


def _find_equal(one: Ints, other: Ints, watch: Watch) -> bool:
    """Set `watch.equal`, and say whether it has any world."""
    depth = len(watch.pending)
    for index in range(depth):
        watch.equal[index] = watch.pending[index]
    for block in range(0, len(one), _COMPARED_AT_A_TIME):
        low = high = load_quad(one, 0) & 0
        for at in range(block, min(block + _COMPARED_AT_A_TIME, len(one)), 2 * QUAD):
            low = low | (load_quad(one, at) ^ load_quad(other, at))
            high = high | (load_quad(one, at + QUAD) ^ load_quad(other, at + QUAD))
        store_quad(watch.differing, 0, low)
        store_quad(watch.differing, QUAD, high)
        any_equal = 0
        for index in range(depth):
            for lane in range(index, 2 * QUAD, depth):
                watch.equal[index] &= ~watch.differing[lane]
            any_equal |= watch.equal[index]
        if not any_equal:
            return False
    return True


def copy_halo(layout: GroupLayout, words: Ints) -> None:
    halo = layout.halo
    if layout.depth == 2 * QUAD:
        for n in range(len(halo)):
            to, source = halo[n, 0], halo[n, 1]
            store_quad(words, to, load_quad(words, source))
            store_quad(words, to + QUAD, load_quad(words, source + QUAD))
    elif layout.depth == QUAD:
        for n in range(len(halo)):
            store_quad(words, halo[n, 0], load_quad(words, halo[n, 1]))
    else:
        for word in range(layout.depth):
            for n in range(len(halo)):
                words[halo[n, 0] + word] = words[halo[n, 1] + word]


# As many worlds as a cell's words have bits, loaded and being stepped together.

_LINE_BYTES = 8 * WIDEST_LANES


class BadStateError(ValueError):
    """A cell has no such state. With two states, loading sees that for free, which saves a pass."""


class Program(NamedTuple):
    """What the worlds of a batch share. Their rules look as far as `reach` across and down.

    `poll` is called between steps, and may raise.
    """

    grid: Topology
    kernels: tuple[int, int]  # For even and odd ages.
    cost: int
    states: int
    reach: tuple[int, int]
    poll: Callable[[], None]


class Group:
    """A group can be loaded again and again. `age` counts the generations since the last load."""

    def __init__(self, program: Program, depth: int, masks: int) -> None:
        self._states, planes = program.states, planes_for(program.states - 1)
        self._layout = layout = GroupLayout.of(program.grid, depth, program.reach, planes)
        self._places = layout.places.reshape(planes, -1)
        self._stepper = GroupStepper(layout, program.kernels, aligned(masks, WIDEST_LANES))
        self._sides, self._poll = aligned(2, layout.size), program.poll
        self._rows = ByteRows.for_cells(layout.width * layout.height)
        self._longest_step = max(1, WORK_PER_STEP // (layout.size * program.cost))
        self.age = self._count = 0

    def load(self, cells: Bytes, masks: Bytes) -> None:
        """Start again from `cells[world, cell]` and `masks[world, mask]`."""
        self.age, self._count = 0, len(cells)
        if cells.shape[1] < LEAST_CELLS:
            cells = np.pad(cells, ((0, 0), (0, LEAST_CELLS - cells.shape[1])))
        if self._states > 2 and cells.max() >= self._states:
            raise BadStateError
        for plane, places in enumerate(self._places):
            bits = cells >> np.uint8(plane) & np.uint8(1) if self._states > 2 else cells
            if pack_worlds(bits, places, self._sides[0], self._rows):
                raise BadStateError
        is_shared = masks.strides[0] == 0
        self._stepper.masks[:] = (
            -masks[:1].T.astype(np.int64) if is_shared else self._lines(masks.T)
        )

    def read(self, frames: Bytes, frame: int) -> None:
        """Put the present generation in `frames[world, frame, cell]`."""
        self._unpack(self._sides[self.age & 1], frames, frame)

    def step_to(self, age: int) -> None:
        for generations in self._steps_to(age):
            step_group(self._stepper, self._sides, self.age, generations)

    def read_each_at(self, ages: Ints, frames: Bytes) -> None:
        """Step on, and put each world in `frames[world, 0, cell]` as it is at its own age."""
        kept, stops = np.zeros(self._layout.size, np.int64), np.unique(ages)
        for stop, chosen in zip(stops.tolist(), self._lines(stops[:, None] == ages), strict=True):
            self.step_to(stop)
            copy_worlds(self._sides[self.age & 1], kept, chosen)
        self._unpack(kept, frames, 0)

    def periods(self, longest: int) -> Ints:
        """Step on, and give the generations that each world took to come back, or 0."""
        began = self.age
        step_group(self._stepper, self._sides, began, 0)
        skipped = ~began & 1 if len({*self._stepper.kernels}) > 1 else -1
        ages = self._ages_when_equal(self._sides[began & 1][None].copy(), began + longest, skipped)
        return np.maximum(ages - began, 0)

    def meetings(self, other: "Group", limit: int) -> Ints:
        """Step two new groups, and give the first age from 1 at which a world is the same in both.

        The age is 0 if there is none up to `limit`.
        """
        return self._ages_when_equal(other._sides, limit)

    def _ages_when_equal(self, others: Ints, limit: int, skipped: int = -1) -> Ints:
        depth = self._layout.depth
        pending = self._lines(np.ones((1, self._count), bool))[0, :depth]
        sizes = depth * WORD_BITS, depth, WIDEST_LANES
        ages, equal, differing = (np.zeros(size, np.int64) for size in sizes)
        watch = Watch(pending, ages, equal, differing, skipped)
        for generations in self._steps_to(limit):
            state = self._stepper, self._sides, others, self.age
            if not step_until_equal(*state, generations, watch):
                break
        return watch.ages[: self._count]

    def _steps_to(self, age: int) -> Iterator[int]:
        """The lengths of the steps to an age, each of which takes a fraction of a second."""
        while generations := min(age - self.age, self._longest_step):
            self._poll()
            yield generations
            self.age += generations

    def _unpack(self, words: Ints, frames: Bytes, frame: int) -> None:
        count, _, cells = frames.shape
        if self._states == 2 and cells >= LEAST_CELLS:
            unpack_worlds(words, self._layout.places, frames, frame, self._rows)
            return
        bits = np.empty((count, 1, max(cells, LEAST_CELLS)), np.uint8)
        frames[:, frame] = 0
        for plane, places in enumerate(self._places):
            unpack_worlds(words, places, bits, 0, self._rows)
            frames[:, frame] |= bits[:, 0, :cells] << plane

    def _lines(self, flags: NDArray[np.uint8] | NDArray[np.bool_]) -> Ints:
        """For each row of `flags[row, world]`, a cell with those bits, repeated to fill a line."""
        depth = self._layout.depth
        padded = np.zeros((len(flags), depth * WORD_BITS), np.uint8)
        padded[:, : flags.shape[1]] = flags
        cells = np.packbits(padded, axis=1, bitorder="little").view(np.int64)
        return np.tile(cells, WIDEST_LANES // depth)


def aligned(rows: int, length: int) -> Ints:
    words = np.zeros(rows * length + WIDEST_LANES, np.int64)
    return words[-words.ctypes.data % _LINE_BYTES // 8 :][: rows * length].reshape(rows, length)


# Any number of worlds with their rules, which are run a group at a time.

_MOST_WORDS = 2**14  # In a generation of a group. A few of those fit in a second-level cache.
# Worlds are first tried for a period at this age, and then each time that it has grown by the
# factor. A try lasts the age over that factor. Those that have a period are not stepped any more.
_FIRST_TRY, _FACTOR = 48, 4


_Group = TypeVar("_Group", bound=Group)


class Ending(NamedTuple):
    """Each world's last `cells`, its period or 0, and an age by which it had that period."""

    cells: Bytes
    periods: Ints
    ages: Ints


@dataclass(frozen=True)
class Worlds:
    """`cells[world, cell]` has states in reading order, and `masks[world, mask]` has the rules."""

    program: Program
    cells: Bytes
    masks: Bytes

    def __getitem__(self, chosen: Ints) -> "Worlds":
        return Worlds(self.program, self.cells[chosen], self.masks[chosen])

    def film(self, ages: Iterable[int], frames: Bytes) -> None:
        """Fill `frames[world, frame, cell]`, with a frame for each of some rising ages."""
        for part, group in self._groups():
            for frame, age in enumerate(ages):
                group.step_to(age)
                group.read(frames[part], frame)

    def film_skipping_repeats(self, ages: Iterable[int], frames: Bytes) -> None:
        now, before = self, 0
        for frame, age in enumerate(ages):
            now, before = now._going_on(now.ending(age - before).cells, age - before), age
            frames[:, frame] = now.cells

    def ending(self, generations: int, longest: int = 0) -> Ending:
        """The last generation, with the whole periods of the worlds that repeat skipped.

        It has the period of every world that is then in a cycle of up to `longest` generations.
        """
        ending = Ending(np.empty_like(self.cells), *np.zeros((2, len(self.cells)), np.int64))
        tries = (_FIRST_TRY * _FACTOR**power for power in count())
        left, now, age = np.arange(len(self.cells)), self, 0
        for stop in takewhile(lambda stop: 2 * stop < generations, tries):
            now, periods = now._tried(stop - age, stop // _FACTOR)
            done, others = np.flatnonzero(periods), np.flatnonzero(periods == 0)
            ending.cells[left[done]] = now[done]._each_after((generations - stop) % periods[done])
            ending.periods[left], ending.ages[left] = periods, stop
            left, now, age = left[others], now[others], stop
        now, ending.periods[left] = now._tried(generations - age, longest)
        ending.cells[left], ending.ages[left] = now.cells, generations
        return ending

    def cycle_starts(self, ending: Ending) -> Ints:
        """The first generation of each world's cycle, or 0 if it has none.

        That is the first at which it is the same as a copy that started a period ahead.
        """
        order = np.lexsort((ending.periods, ending.ages))  # So that a group's worlds end together.
        order = order[ending.periods[order] > 0]
        behind = self[order]
        ahead = replace(behind, cells=behind._each_after(ending.periods[order]))
        differing = np.flatnonzero((ahead.cells != behind.cells).any(axis=1))
        starts, order = np.zeros(len(self.cells), np.int64), order[differing]
        pairs = zip(behind[differing]._groups(), ahead[differing]._groups(), strict=True)
        for (part, group), (_, other) in pairs:
            starts[order[part]] = group.meetings(other, int(ending.ages[order[part]].max()))
        return starts

    def _tried(self, generations: int, longest: int) -> tuple["Worlds", Ints]:
        """The worlds so much later, and the periods of up to `longest` that they then have."""
        cells, periods = np.empty_like(self.cells), np.zeros(len(self.cells), np.int64)
        for part, group in self._groups():
            group.step_to(generations)
            group.read(cells[part, None], 0)
            periods[part] = group.periods(longest) if longest else 0
        return self._going_on(cells, generations), periods

    def _going_on(self, cells: Bytes, generations: int) -> "Worlds":
        """The worlds that have these cells so much later, from when their ages count anew."""
        even, odd = self.program.kernels
        kernels = (odd, even) if generations & 1 else (even, odd)
        return Worlds(self.program._replace(kernels=kernels), cells, self.masks)

    def _each_after(self, generations: Ints) -> Bytes:
        """The cells of each world after its own number of generations."""
        order = np.argsort(generations)[np.count_nonzero(generations == 0) :]
        cells, later = self.cells.copy(), np.empty((len(order), 1, self.cells.shape[1]), np.uint8)
        for part, group in self[order]._groups():
            group.read_each_at(generations[order[part]], later[part])
        cells[order] = later[:, 0]
        return cells

    def _groups(self) -> Iterator[tuple[slice, Group]]:
        return self.loaded_into(lambda depth: Group(self.program, depth, self.masks.shape[1]))

    def loaded_into(self, new_group: Callable[[int], _Group]) -> Iterator[tuple[slice, _Group]]:
        """Each part of the worlds in turn, loaded. The last may need a shallower group."""
        total, area = self.cells.shape
        first, depth, group = 0, WIDEST_LANES, None
        is_one_row = self.program.grid.height == 1  # Then a shallower group takes as much room.
        while first < total:
            while depth > 1 and (
                (depth * area > _MOST_WORDS and not is_one_row)
                or total - first <= depth // 2 * WORD_BITS
            ):
                depth, group = depth // 2, None
            group = group or new_group(depth)
            part = slice(first, first := first + depth * WORD_BITS)
            group.load(self.cells[part], self.masks[part])
            yield part, group
