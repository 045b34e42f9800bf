"""`Cells`, which says what any set of cells offers, and `SpanList`, the form that most have.

A `SpanList` is an immutable array of spans, as `spans` describes them, with its population and box.
The other form, `Quadtree`, can always be listed as one if memory allows, so the protocol lives
here. The last part of the file makes cells from a caller's arrays, and checks those.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from incubator.cells.blocks import Blocks
from incubator.cells.cell_set import (
    TOO_FAR,
    Operation,
    empty_states,
    planes_for,
    require_within_reach,
)
from incubator.cells.spans import (
    PLANES,
    SPAN,
    SUMMARY_FIELDS,
    Y,
    combine,
    join_pieces,
    keep_columns,
    list_cells,
    list_images,
    move,
    sample_spans,
    summarise,
)
from incubator.errors import ArgumentError, ArgumentTypeError, LimitError
from incubator.geometry import Box, Transform
from incubator.limits import MAX_COORDINATE, MAX_STATES
from incubator.memory import new_array, require_memory
from incubator.native import Ints

FEW_SPANS = 2**21  # This many can be listed in a fraction of a second.
_SPANS_IN_A_BATCH = 2048


class Cells(Protocol):
    """Live cells and their states. Only `listed` can cost as much as a vast pattern has cells."""

    population: int
    bounds: Box
    highest_state: int

    @property
    def most_spans(self) -> int:
        """An upper bound on the spans that `listed` would give."""

    @property
    def nbytes(self) -> int: ...

    def listed(self) -> "SpanList":
        """The same cells as spans. If memory cannot hold those, it raises `LimitError` at once."""

    def counts(self) -> dict[int, int]:
        """The number of cells in each live state that is present, from the lowest state up."""

    def moved(self, dx: int, dy: int) -> "Cells": ...

    def transformed(self, transform: Transform) -> "Cells": ...

    def cropped(self, box: Box) -> "Cells": ...

    def odd_cells(self) -> "Cells":
        """The cells whose state is odd, all in state 1."""

    def combined(self, other: "Cells", operation: Operation) -> "Cells": ...

    def states(self, blocks: Box, shrink: int = 1) -> NDArray[np.uint8]:
        """For each block of `shrink` × `shrink` cells, as [y, x], the state of a live one or 0."""

    def populations(self, blocks: Box, shrink: int) -> NDArray[np.float32]:
        """For each block, as [y, x], about how many of its cells are alive."""


class SpanList:
    """A list owns its array of spans, and keeps only the planes that its highest state needs."""

    __slots__ = ("bounds", "highest_state", "most_spans", "population", "spans")
    bounds: Box
    highest_state: int
    most_spans: int
    population: int

    def __init__(self, spans: Ints, summary: Sequence[int] | None = None) -> None:
        if summary is None:
            found = np.zeros(SUMMARY_FIELDS, np.int64)
            if len(spans) and not summarise(spans, found):
                raise LimitError(TOO_FAR)
            summary = found.tolist()
        self.population, self.highest_state, x, y, width, height = summary
        self.bounds = tuple.__new__(Box, (x, y, width, height))  # Twice as quick as Box(...).
        self.most_spans, columns = spans.shape
        if columns > PLANES + 1 and columns > PLANES + planes_for(self.highest_state):
            spans = spans[:, : PLANES + planes_for(self.highest_state)].copy()
        self.spans = spans

    @classmethod
    def stacked(cls, bands: Sequence["SpanList"]) -> "SpanList":
        """The union of sets of cells, each of which lies wholly below the one before."""
        columns = max((band.spans.shape[1] for band in bands), default=PLANES + 1)
        spans = np.zeros((sum(band.most_spans for band in bands), columns), np.int64)
        start = 0
        for band in bands:
            spans[start : start + len(band.spans), : band.spans.shape[1]] = band.spans
            start += len(band.spans)
        return cls(spans)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SpanList):
            return NotImplemented
        return self.bounds == other.bounds and np.array_equal(self.spans, other.spans)

    def __hash__(self) -> int:
        return hash((self.population, self.bounds))

    def __reduce__(self) -> tuple[object, ...]:
        return SpanList, (self.spans,)

    @property
    def nbytes(self) -> int:
        return self.spans.nbytes

    def listed(self) -> "SpanList":
        return self

    def to_rows(self) -> Ints:
        """Rows of x, y, state, in reading order."""
        return rows_of(self)

    def rows_in_batches(self) -> Iterator[list[list[int]]]:
        """The rows of `to_rows`, a few at a time, for a format that has a line for each cell."""
        for start in range(0, len(self.spans), _SPANS_IN_A_BATCH):
            yield SpanList(self.spans[start : start + _SPANS_IN_A_BATCH]).to_rows().tolist()

    def counts(self) -> dict[int, int]:
        if self.highest_state <= 1:
            return {1: self.population} if self.population else {}
        words = self.spans[:, PLANES:].T.copy()  # As one tall block, since places do not matter.
        return Blocks(words[None], np.zeros((1, 3), np.int64)).counts()

    def moved(self, dx: int, dy: int) -> "SpanList":
        if not (self.population and (dx or dy)):
            return self
        x, y, width, height = self.bounds
        box = x + dx, y + dy, width, height
        require_within_reach(box)
        spans = self.spans.copy()
        move(spans, dx, dy)
        return SpanList(spans, (self.population, self.highest_state, *box))

    def transformed(self, transform: Transform) -> "SpanList":
        columns = self.spans.shape[1]
        require_memory(self.population * (16 * columns + 16), "turning the pattern")
        pieces = np.empty((self.population, columns), np.int64)
        if not list_images(self.spans, transform, pieces):
            pieces = pieces.take(pieces[:, Y].argsort(kind="stable"), axis=0)
        return of_pieces(pieces)

    def cropped(self, box: Box) -> "SpanList":
        kept = self.bounds.overlap(box)
        if kept is None:
            return NO_CELLS
        if kept == self.bounds:
            return self
        pieces = self._in_rows(kept).copy()
        keep_columns(pieces, kept.x, kept.right)
        return of_pieces(pieces)

    def odd_cells(self) -> "SpanList":
        return of_pieces(self.spans[:, : PLANES + 1].copy())

    def combined(self, other: Cells, operation: Operation) -> Cells:
        if not isinstance(other, SpanList):
            return other.combined(self, operation.swapped())  # A quadtree knows both forms.
        first, second = self.spans, other.spans
        shape = 2 * (len(first) + len(second)), max(first.shape[1], second.shape[1])
        pieces = new_array(shape, np.int64, "the combined pattern", cleared=False)
        return of_pieces(pieces[: combine(first, second, operation, pieces)])

    def states(self, blocks: Box, shrink: int = 1) -> NDArray[np.uint8]:
        states = empty_states(blocks)
        self._sample(blocks, shrink, states, None)
        return states

    def populations(self, blocks: Box, shrink: int) -> NDArray[np.float32]:
        populations = np.zeros((blocks.height, blocks.width), np.float32)
        self._sample(blocks, shrink, None, populations)
        return populations

    def _sample(
        self,
        blocks: Box,
        shrink: int,
        states: NDArray[np.uint8] | None,
        populations: NDArray[np.float32] | None,
    ) -> None:
        if seen := self.bounds.overlap(Box(*(shrink * number for number in blocks))):
            spans = self._in_rows(seen)
            sample_spans(spans, blocks.x, blocks.y, shrink, blocks.width, states, populations)

    def _in_rows(self, box: Box) -> Ints:
        rows = self.spans[:, Y]
        return self.spans[bisect_left(rows, box.y) : bisect_left(rows, box.bottom + 1)]


def rows_of(cells: Cells) -> Ints:
    """Rows of x, y, state, in reading order. Too many are refused before any is listed."""
    count = cells.population
    rows = new_array((count, 3), np.int64, f"a list of {count:,} cells", cleared=False)
    list_cells(cells.listed().spans, rows)
    return rows


def at_origin(cells: Cells) -> Cells:
    return cells.moved(-cells.bounds.x, -cells.bounds.y)


def is_vast(cells: Cells) -> bool:
    """Whether these cells would take more than a moment to list."""
    return cells.most_spans > FEW_SPANS and not isinstance(cells, SpanList)


def of_pieces(pieces: Ints) -> SpanList:
    """The cells of pieces, as `spans` describes them. The pieces are overwritten."""
    return SpanList(pieces[: join_pieces(pieces)].copy())


NO_CELLS = SpanList.stacked([])


# Cells from a caller's arrays, which are checked here.


def checked_rows(rows: ArrayLike) -> Ints:
    """Rows of x, y, state in reading order, from such rows or from rows of x, y, in any order.

    The rows that are given for one cell keep their order.
    """
    table = whole_numbers(list(rows) if isinstance(rows, Set | Iterator) else rows, "cells")
    if not table.size:
        return np.zeros((0, 3), np.int64)
    if table.ndim != 2 or table.shape[1] not in (2, 3):
        raise ArgumentError("cells must be rows of x, y or of x, y, state")
    if max(int(table[:, :2].max()), -int(table[:, :2].min())) > MAX_COORDINATE:
        raise LimitError(TOO_FAR)
    checked = np.ones((len(table), 3), np.int64)
    checked[:, :2] = table[:, :2]
    if table.shape[1] == 3:
        checked[:, 2] = _states(table[:, 2])
    return checked.take(np.lexsort((checked[:, 0], checked[:, 1])), axis=0)


def is_overridden(rows: Ints) -> NDArray[np.bool_]:
    """Which of some rows in reading order have the same cell as the next."""
    repeats = (rows[1:, 0] == rows[:-1, 0]) & (rows[1:, 1] == rows[:-1, 1])
    return np.append(repeats, False)[: len(rows)]


def from_rows(rows: ArrayLike) -> SpanList:
    """The cells of rows of x, y or of x, y, state, in any order."""
    table = checked_rows(rows)
    repeated = np.flatnonzero(is_overridden(table))
    for x, y, _ in table[repeated[table[repeated, 2] != table[repeated + 1, 2]]][:1]:
        raise ArgumentError(f"the cell ({x}, {y}) is given two states")
    return of_ordered_rows(table)


def of_ordered_rows(table: Ints) -> SpanList:
    """The cells of rows of x, y, state that are in reading order, with none given two states."""
    planes = np.arange(planes_for(int(table[:, 2].max(initial=0))))
    return of_pieces(np.hstack([table[:, :2], table[:, 2:] >> planes & 1]))


def from_array(array: ArrayLike, left: int = 0, top: int = 0) -> SpanList:
    """The cells of an array of states indexed [y, x], whose first is the cell (left, top)."""
    states = checked_states(array)
    if states.ndim != 2:
        raise ArgumentError(f"an array of states has 2 dimensions, not {states.ndim}")
    height, width = states.shape
    strips, planes = -(-width // SPAN), planes_for(int(states.max(initial=0)))
    octets = np.zeros((strips, planes, height, 8), np.uint8)
    packed = np.zeros((height, strips * SPAN // 8), np.uint8)
    for plane in range(planes):
        packed[:, : -(-width // 8)] = np.packbits(states & 1 << plane, 1, bitorder="little")
        octets[:, plane, :, : SPAN // 8] = packed.reshape(height, strips, SPAN // 8).swapaxes(0, 1)
    words = octets.view("<i8").reshape(strips, planes, height).astype(np.int64, copy=False)
    return SpanList(Blocks.in_a_line(words, left, top, SPAN, 0).spans())


def checked_states(array: ArrayLike) -> NDArray[np.uint8]:
    return _states(whole_numbers(array, "an array of states"))


def whole_numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ArgumentError(f"{what} must have rows of one length") from None
    whole = array.dtype.kind in "biu" or (
        array.dtype.kind == "f" and bool(np.all(np.isfinite(array) & (array == np.round(array))))
    )
    if not whole:
        raise ArgumentTypeError(f"{what} must hold whole numbers of at most 64 bits")
    return array


def _states(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.size and not 0 <= int(values.min()) <= int(values.max()) < MAX_STATES:
        raise ArgumentError(f"a state must be from 0 to {MAX_STATES - 1}")
    return values.astype(np.uint8, copy=False)
