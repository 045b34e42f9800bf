"""The dense engine and the batch of worlds, for rules with chance.

A rule's chances are drawn for a block of 64 columns at a time, with a word for each row, which
keeps them the same in every layout. Each engine then rearranges those bits as it keeps its cells,
and its kernel reads them as further planes. A halo is copied before every generation, so only the
grid's own cells need draws, and every surface works.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from incubator.engines.column import new_columns, row_of
from incubator.engines.dense import (
    CORE_BITS,
    FIRST,
    MADE,
    SIDE,
    Columns,
    Dense,
    DenseJob,
    advance_window,
    between_passes,
    window_at,
)
from incubator.engines.thread_pool import WORK_PER_STEP, WorkQueue, pass_driver, share_of
from incubator.engines.worlds import (
    WORD_BITS,
    Bytes,
    Group,
    GroupStepper,
    Program,
    Worlds,
    aligned,
    copy_halo,
    step_columns,
)
from incubator.kernels import WIDEST_LANES
from incubator.kernels.draws import Draws, draw_for_grid, draw_for_worlds
from incubator.native import Ints, Ints2D, Ints3D, driver
from incubator.native.primitives import QUAD, address_of, load_quad, shift_down, store_quad
from incubator.pattern import Pattern
from incubator.rules.rule import CERTAIN, Chance

_BLOCK = 64


def _as_words(seeds: Iterable[int]) -> Ints:
    return np.array([seed % 2**64 for seed in seeds], np.uint64).view(np.int64)


# One grid.


class DrawingSpace(NamedTuple):
    """A thread's scratch space. `chances[strand * count + chance]` are the planes that follow the
    `columns`. `blocks[block % 2, chance]` has the latest two blocks, and `held[block % 2]` has the
    generation, block, top and rows of each.
    """

    columns: Columns
    chances: Ints2D
    blocks: Ints3D
    held: Ints2D
    draws: Draws
    seeds: Ints


def _between_drawn_passes(job: DenseJob, space: DrawingSpace, passes: int) -> int:
    return between_passes(job, space.columns, passes)


def _advance_share(job: DenseJob, space: DrawingSpace, queue: WorkQueue, share: int) -> None:
    grid = job.grid
    weave, generation = grid.layout.weave, grid.progress[FIRST] + grid.progress[MADE]
    first, end = share_of(queue, share, grid.windows.bands * grid.layout.strips)
    for window in range(first, end):
        strip, left, top, rows = window_at(grid.layout, grid.windows, window)
        row, stored = row_of(grid.windows.depth), CORE_BITS * weave
        west = strip * stored // _BLOCK
        east = (min((strip + 1) * stored, grid.edges.width) - 1) // _BLOCK
        for block in range(west, east + 1):
            _draw_block(space, generation, block, top, rows)
            if weave > 1:
                _weave_block(space, weave, block, left, row, rows)
        if weave == 1:
            _join_blocks(space, west, east, left, top, row, rows)
        advance_window(grid, space.columns, grid.progress[SIDE], window, 1)


make_passes = pass_driver(_between_drawn_passes, _advance_share)


def _draw_block(space: DrawingSpace, generation: int, block: int, top: int, rows: int) -> None:
    """A thread takes windows from left to right, so it often holds the block already."""
    held = space.held[block & 1]
    if held[0] != generation or held[1] != block or held[2] != top or held[3] != rows:
        held[0], held[1], held[2], held[3] = generation, block, top, rows
        planes = space.blocks[block & 1]
        draw_for_grid(space.draws, space.seeds, generation, block, top, rows, planes)


def _join_blocks(
    space: DrawingSpace, west: int, east: int, left: int, top: int, start: int, rows: int
) -> None:
    """Fill the planes of a window that is not woven, from the one or two blocks that it meets."""
    up, down = max(_BLOCK * west - left, 0), max(left - _BLOCK * west, 0)
    further, is_used = (_BLOCK * east - left) % _BLOCK, -(east > west)
    for chance in range(len(space.chances)):
        one, other = space.blocks[west & 1, chance], space.blocks[east & 1, chance]
        if space.draws.rows[chance] == 1:
            plane = space.chances[chance, start:]
            for row in range(rows):
                plane[row] = shift_down(one[row] << up, down) | other[row] << further & is_used
        else:
            plane = space.chances[chance, start - top % 2 :]
            for pair in range(rows // 2 + 1):
                word = shift_down(one[pair] << up, down) | other[pair] << further & is_used
                plane[2 * pair] = plane[2 * pair + 1] = word


def _weave_block(
    space: DrawingSpace, weave: int, block: int, left: int, start: int, rows: int
) -> None:
    """A column at a time will do: only a rule along a line is woven, and it has few rows."""
    count, offset = space.blocks.shape[1], _BLOCK * block - left
    for x in range(max(offset, 0), min(offset + _BLOCK, _BLOCK * weave)):
        bit, strand = divmod(x, weave)
        for chance in range(count):
            plane = space.chances[strand * count + chance, start:]
            drawn = space.blocks[block & 1, chance]
            for row in range(rows):
                plane[row] = plane[row] & ~(1 << bit) | (drawn[row] >> x - offset & 1) << bit


class DenseWithChance(Dense):
    """It may be given other `chances` than the rule's own, for the same inputs."""

    def __init__(self, pattern: Pattern, threads: int, chances: Sequence[Chance] = ()) -> None:
        self._draws = Draws.of(chances or pattern.rule.chances)
        self._seeds = _as_words([pattern.seed or 0] * WIDEST_LANES)
        super().__init__(pattern, threads)
        self._work_per_generation += self._words[0, :, 0].size * self._draws.cost

    @property
    def _make_passes(self) -> Callable[..., int]:
        return make_passes

    def _new_space(self) -> Callable[[], object]:
        weave, draws, seeds = self._layout.weave, self._draws, self._seeds
        planes, count = weave * self._layout.planes, len(draws.digits)

        def new_space() -> DrawingSpace:
            words = new_columns(planes + weave * count)
            columns = Columns(words[:planes], words.reshape(-1))
            blocks, held = new_columns(2 * count).reshape(2, count, -1), np.zeros((2, 4), np.int64)
            return DrawingSpace(columns, words[planes:], blocks, held, draws, seeds)

        return new_space


def possible_draws(chances: Sequence[Chance]) -> Iterable[list[Chance]]:
    """Each way that the `chances` of one cell can come up, as chances that are certain."""
    numbers = (
        sorted({0, *(each.threshold for each in group)} - {CERTAIN})
        for _, group in groupby(chances, lambda each: each.draw)
    )
    for drawn in product(*numbers):
        yield [Chance(draw, CERTAIN * (drawn[draw] < threshold)) for draw, threshold, _ in chances]


def is_absorbing(pattern: Pattern) -> bool:
    """Whether no draws can change any cell of a `pattern`, at either turn of its rule.

    A cell depends only on its own draws, so it is enough to give all cells the same ones.
    """
    for chances in possible_draws(pattern.rule.chances):
        engine = DenseWithChance(pattern, 1, chances)
        for _ in range(pattern.rule.period.t):
            engine.step(1)
            if engine.cells() != pattern.packed:
                return False
    return True


# Many worlds. A block is drawn for each of the 64 worlds that share a word, and then transposed.


class GroupDraws(NamedTuple):
    """`seeds[bit]` is a line with the seed of that bit of each word of a cell, and
    `chances[chance]` is laid out as a block of the columns of the worlds' first plane.
    """

    draws: Draws
    seeds: Ints2D
    chances: Ints2D


@driver
def step_drawing(
    stepper: GroupStepper, drawing: GroupDraws, sides: Ints2D, age: int, generations: int
) -> int:
    """As `step_group` does."""
    layout, chances = stepper.layout, drawing.chances
    words = layout.height * layout.depth
    copy_halo(layout, sides[age & 1])
    for generation in range(age, age + generations):
        for x in range(0, layout.width, _BLOCK):
            for bit in range(WORD_BITS):
                place, start = (generation, x // _BLOCK, layout.depth, words), bit * layout.stride
                draw_for_worlds(drawing.draws, drawing.seeds[bit], *place, chances, start)
            for chance in range(len(chances)):
                _transpose(chances[chance], layout.stride, words)
            step_columns(stepper, sides, generation, x, _BLOCK, address_of(chances))
        copy_halo(layout, sides[~generation & 1])
    return 0


def _transpose(columns: Ints, stride: int, words: int) -> None:
    """Exchange bit i of column j with bit j of column i, by ever smaller corners of the square."""
    apart, mask = 32, 0xFFFFFFFF
    while apart:
        for pair in range(32):
            first = (pair + (pair & -apart)) * stride
            for at in range(first, first + words, QUAD):
                one, other = load_quad(columns, at), load_quad(columns, at + apart * stride)
                change = (one >> apart ^ other) & mask
                store_quad(columns, at, one ^ change << apart)
                store_quad(columns, at + apart * stride, other ^ change)
        apart >>= 1
        mask ^= mask << apart


class _DrawingGroup(Group):
    def __init__(self, program: Program, draws: Draws, depth: int) -> None:
        super().__init__(program, depth, 0)
        chances = aligned(len(draws.digits), _BLOCK * self._layout.stride)
        self._drawing = GroupDraws(draws, aligned(WORD_BITS, WIDEST_LANES), chances)
        drawn = max(self._layout.size, chances.shape[1])
        self._longest_step = max(1, WORK_PER_STEP // (drawn * (program.cost + draws.cost)))

    def seed(self, seeds: Sequence[int]) -> None:
        cell = np.resize(_as_words(seeds), (self._layout.depth, WORD_BITS))
        self._drawing.seeds[:] = np.tile(cell.T, WIDEST_LANES // len(cell))

    def step_to(self, age: int) -> None:
        for generations in self._steps_to(age):
            step_drawing(self._stepper, self._drawing, self._sides, self.age, generations)


@dataclass(frozen=True)
class WorldsWithChance:
    """Some `worlds` under one rule, which has these `chances`, with one of the `seeds` each."""

    worlds: Worlds
    chances: Sequence[Chance]
    seeds: Sequence[int]

    def film(self, ages: Iterable[int], frames: Bytes) -> None:
        """Fill `frames[world, frame, cell]`, with a frame for each of some rising ages."""
        program, draws = self.worlds.program, Draws.of(self.chances)
        for part, group in self.worlds.loaded_into(partial(_DrawingGroup, program, draws)):
            group.seed(self.seeds[part])
            for frame, age in enumerate(ages):
                group.step_to(age)
                group.read(frames[part], frame)

    def after(self, generations: int) -> Bytes:
        """The worlds' cells so many generations later."""
        cells = np.empty_like(self.worlds.cells)
        self.film([generations], cells[:, None])
        return cells

    def absorbing(self) -> Ints:
        """The indexes of the worlds that `is_absorbing` holds for."""
        left, worlds = np.arange(len(self.seeds)), self.worlds
        for chances in possible_draws(self.chances):
            frames = np.empty((len(left), 2, worlds.cells.shape[1]), np.uint8)
            WorldsWithChance(worlds[left], chances, [0] * len(left)).film([1, 2], frames)
            left = left[(frames == worlds.cells[left, None]).all(axis=(1, 2))]
            if not len(left):
                break
        return left
