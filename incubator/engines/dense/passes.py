"""Advancing a dense grid from one side of its storage to the other, a window at a time."""

from typing import NamedTuple

from incubator.cells.blocks import Blocks, measure_blocks
from incubator.engines.column import Kernels, row_of, step_rows
from incubator.engines.dense.halo import fill_halo
from incubator.engines.dense.layout import CORE_BITS, CORE_MASK, MARGIN_BITS, Layout
from incubator.engines.edges import clip, crosses_edge
from incubator.engines.thread_pool import (
    CLOSED,
    SERIAL,
    WorkQueue,
    close,
    finish_turn,
    share_of,
    take_turn,
)
from incubator.native import Ints, driver
from incubator.native.primitives import address_of, prefetch, shift_down
from incubator.topology.edges import WALLED, Edges

_WORDS_PER_LINE = 8  # Of the cache.
# The entries of `Grid.progress`: the generations made in this call, those in this pass, and the
# side that has the cells.
MADE, LENGTH, SIDE = range(3)


class Grid(NamedTuple):
    """`words[side]` is laid out as `layout` says. `flat` and `blocks` are other views of it."""

    words: Ints
    flat: Ints
    blocks: tuple[Blocks, Blocks]
    layout: Layout
    edges: Edges
    kernels: Kernels
    bands: int  # Of rows, into which each strip is cut.
    halo: Ints
    longest_pass: int  # The depth of that halo.
    progress: Ints


@driver
def make_passes(
    grid: Grid, generations: int, every: int, rows: Ints, queue: WorkQueue, columns: Ints
) -> int:
    """A pass ends after each `every` generations, and then fills the next row if there is one."""
    strips, bands, height = grid.layout.strips, grid.bands, grid.edges.height
    progress = grid.progress
    while True:
        made, share = take_turn(queue)
        if share == CLOSED:
            return 0
        if share == SERIAL:
            if made:
                progress[MADE] += progress[LENGTH]
                progress[SIDE] ^= 1
            due, beyond = divmod(progress[MADE], every)
            if made and not beyond and due <= len(rows):
                measure_blocks(grid.blocks[progress[SIDE]], rows[due - 1])
            progress[LENGTH] = min(generations - progress[MADE], every - beyond, grid.longest_pass)
            if not progress[LENGTH]:
                close(queue)
                return 0
            fill_halo(grid.flat[progress[SIDE]], grid.layout, grid.words.shape[3], grid.halo)
        else:
            source, length = progress[SIDE], progress[LENGTH]
            first, end = share_of(queue, share, bands * strips)
            for window in range(first, end):
                band, strip = divmod(window, strips)
                top, bottom = height * band // bands, height * (band + 1) // bands
                _advance_window(grid, columns, source, strip + 1, top, bottom, length)
        finish_turn(queue)


def _advance_window(
    grid: Grid, columns: Ints, source: int, strip: int, top: int, bottom: int, length: int
) -> None:
    """Advance the rows of a strip from `top` up to `bottom` by `length` generations."""
    words, edges, weave = grid.words[source], grid.edges, grid.layout.weave
    rows, first = bottom - top + 2 * length, grid.layout.depth + top - length
    for plane in range(len(columns)):
        window, middle = columns[plane, row_of(length) :], words[strip, plane, first:]
        west, east = words[strip - 1, plane, first:], words[strip + 1, plane, first:]
        for row in range(rows):
            window[row] = shift_down(west[row], CORE_BITS) | middle[row] | east[row] << CORE_BITS

    left = ((strip - 1) * CORE_BITS - MARGIN_BITS) * weave
    at_edge = crosses_edge(edges, left, top - length, 64 * weave, rows)
    for age in range(1, length + 1):
        # Meanwhile fetch a part of where the results will go, and of what the next window needs.
        start, end = first + rows * (age - 1) // length, first + rows * age // length
        _prefetch_rows(grid.words[1 - source, strip], start, end)
        _prefetch_rows(words[min(strip + 2, len(words) - 1)], start, end)
        skipped = age & -4  # Rows that can no longer matter, in a number that keeps loads aligned.
        step_rows(
            grid.kernels, 0, columns, row_of(length - age + 1) + skipped, rows - skipped - age
        )
        if at_edge and (edges.kind == WALLED or age == length):
            clip(edges, columns, weave, row_of(length - age), left, top - length, rows)

    for plane in range(len(columns)):
        window = columns[plane, row_of(0) + length :]
        middle = grid.words[1 - source, strip, plane, first + length :]
        for row in range(bottom - top):
            middle[row] = window[row] & CORE_MASK


def _prefetch_rows(strip: Ints, start: int, end: int) -> None:
    for plane in range(len(strip)):
        for row in range(start, end, _WORDS_PER_LINE):
            prefetch(address_of(strip[plane]) + 8 * row)
