"""The GPU's kernels, for the layout in `layout`.

Each is made from `ops`, a module of instructions: `instructions` for a card, or `shim`
for the simulator. So both run the same source, and a run that finds its kernels in the cache never
imports numba. A kernel takes only addresses and 64-bit integers.
"""

from collections.abc import Callable, Hashable
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from incubator.kernels.cuda.layout import (
    BOTTOM,
    LEFT,
    POPULATION,
    RIGHT,
    STRIP,
    TOP,
    WARP,
    WORD,
    Words,
)
from incubator.kernels.cuda.stage import Stage
from incubator.native import Ints

Function: TypeAlias = Callable[..., Any]


class Recipe(NamedTuple):
    """A kernel that is yet to be made, as `make(ops, *settings)`."""

    make: Callable[..., Function]
    settings: tuple[Hashable, ...]

    def kernel(self, ops: ModuleType) -> Function:
        return self.make(ops, *self.settings)


def advancing(ops: ModuleType, planes: int, stage: Stage, depth: int) -> Function:
    """A kernel that makes `depth` generations, by passing each row through that many stages."""
    defined: dict[str, Any] = {"ops": ops, "__name__": __name__}
    exec(compile(stage.source, "<stage>", "exec"), defined)
    load, stages = ops.inline(defined["load"]), ops.inline(defined["stage"])
    blank: tuple[Any, ...] = (ops.word(0),) * stage.kept
    for _ in range(depth.bit_length() - 1):
        stages, blank = _twice(ops, stages), (blank, blank)

    def advance(source: Words, target: Words, width: int, height: int, band: int) -> None:
        columns = (width + WORD - 1) // WORD
        strips, pitch = (columns + STRIP - 1) // STRIP, columns + 2
        warp, lane = ops.thread_number() // WARP, ops.thread_number() % WARP
        top = warp // strips * band
        if top >= height:
            return
        column = min(warp % strips * STRIP + lane, columns + 1)
        writes = 0 < lane <= STRIP and column <= columns
        cell_count = min(max(width - (column - 1) * WORD, 0), WORD) if column else 0
        cells = ops.word((1 << cell_count) - 1)

        # Reading wraps from the bottom to the top. If there are walls, the stages kill those rows.
        stride = planes * pitch
        reading, writing = (top - depth) % height * stride + column, top * stride + column
        memory, ahead = blank, load(source, reading, pitch)
        y, end = top - depth, min(top + band, height) + depth
        while y < end:  # A range would keep three 64-bit counters.
            reading = reading + stride if reading < (height - 1) * stride else column
            row, ahead = ahead, load(source, reading, pitch)  # It arrives while the stages work.
            memory, row, _ = stages(memory, row, cells if 0 <= y < height else ops.word(0))
            if writes and y >= top + depth:
                for plane in range(planes):
                    target[writing + plane * pitch] = row[plane] & cells
                writing += stride
            y += 1

    return advance


def _twice(ops: ModuleType, stage: Function) -> Any:
    """A stage that does the work of two. Numba unrolls no loop on request, but it does inline."""

    def both(memory: Any, row: Any, inside: int) -> Any:
        first, row, inside = stage(memory[0], row, inside)
        second, row, inside = stage(memory[1], row, inside)
        return (first, second), row, inside

    return ops.inline(both)


def wrapping(ops: ModuleType) -> Function:
    """A kernel that fills the halo of a torus, with a thread for each plane of each row."""

    def wrap(words: Words, width: int, lines: int, depth: int) -> None:
        if ops.thread_number() >= lines:
            return
        first = ops.thread_number() * ((width + WORD - 1) // WORD + 2) + 1
        west = east = near = 0
        for reach in range(depth):  # Cell by cell, since a narrow grid goes around many times.
            far = width - 1 - near
            west |= (ops.word(words[first + far // WORD]) >> far % WORD & 1) << WORD - 1 - reach
            east |= (ops.word(words[first + near // WORD]) >> near % WORD & 1) << reach
            near = near + 1 if far else 0
        words[first - 1] = west
        end, taken = first + width // WORD, width % WORD
        if taken:
            words[end] |= ops.word(east << taken)
            words[end + 1] = east >> WORD - taken
        else:
            words[end] = east

    return wrap


def measuring(ops: ModuleType, planes: int) -> Function:
    """A kernel that finds the population and the box, with a thread for each column of a band."""

    def measure(words: Words, totals: Ints, columns: int, height: int, band: int) -> None:
        column, top = ops.thread_number() % columns, ops.thread_number() // columns * band
        population, first, last, seen = 0, height, 0, ops.word(0)
        for y in range(top, min(top + band, height)):
            live = ops.word(0)
            for plane in range(planes):
                live = ops.word(live | words[(y * planes + plane) * (columns + 2) + 1 + column])
            if live:
                population += ops.count_ones(live)
                first, last, seen = min(first, y), y, ops.word(seen | live)
        if population:
            ops.add_to(totals, POPULATION, population)
            ops.lower_to(totals, LEFT, column * WORD + ops.lowest_bit(seen))
            ops.lower_to(totals, TOP, first)
            ops.raise_to(totals, RIGHT, column * WORD + ops.highest_bit(seen))
            ops.raise_to(totals, BOTTOM, last)

    return measure
