"""Advancing a dense grid from one side of its storage to the other, a window at a time."""

from typing import NamedTuple

from incubator.engines.column import Kernels, row_of, step_rows
from incubator.engines.crew import (
    DISMISSED,
    SERIAL,
    Crew,
    dismiss,
    finish_turn,
    share_of,
    take_turn,
)
from incubator.engines.dense.halo import fill_halo
from incubator.engines.dense.layout import CORE_BITS, CORE_MASK, MARGIN_BITS, Layout
from incubator.engines.edges import WALLED, Edges, clip, crosses_edge
from incubator.native import Ints, driver
from incubator.native.primitives import address_of, prefetch, shift_down

_WORDS_PER_LINE = 8  # Of the cache.


class Grid(NamedTuple):
    """`words[side]` is laid out as `layout` says, and `flat[side]` is the same words in a line."""

    words: Ints
    flat: Ints
    layout: Layout
    bands: int  # Of rows, into which each strip is cut.
    halo: Ints
    edges: Edges
    kernels: Kernels


@driver
def make_passes(grid: Grid, crew: Crew, columns: Ints, side: int, passes: int, length: int) -> int:
    strips, bands, height = grid.layout.strips, grid.bands, grid.edges.height
    while True:
        made, share = take_turn(crew)
        if share == DISMISSED:
            return 0
        if made == passes:
            dismiss(crew)
            return 0
        source = (side + made) & 1
        if share == SERIAL:
            fill_halo(grid.flat[source], grid.layout, grid.words.shape[3], grid.halo)
        else:
            first, end = share_of(crew, share, bands * strips)
            for window in range(first, end):
                band, strip = divmod(window, strips)
                top, bottom = height * band // bands, height * (band + 1) // bands
                _advance_window(grid, columns, source, strip + 1, top, bottom, length)
        finish_turn(crew)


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
        spoilt = age & -4  # Rows that can no longer matter, in a number that keeps loads aligned.
        step_rows(grid.kernels, 0, columns, row_of(length - age + 1) + spoilt, rows - spoilt - age)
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
