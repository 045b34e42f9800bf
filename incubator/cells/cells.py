"""An immutable set of live cells, with their states. `Quadtree` is its form for vast patterns."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from incubator.cells.blocks import Blocks
from incubator.cells.sampling import sample
from incubator.cells.spans import PLANES, SPAN, X, Y, list_cells, measure
from incubator.errors import ArgumentError, LimitError
from incubator.geometry import Box
from incubator.limits import MAX_COORDINATE, MAX_STATES, require_memory
from incubator.native import Ints

FEW_SPANS = 2**21  # So many can be listed in a moment.
_SPANS_IN_A_BATCH = 2048
TOO_FAR = "a cell lies beyond the limit of 2^60 from the origin"


def planes_for(highest_state: int) -> int:
    return max(1, highest_state.bit_length())


class Cells:
    """Live cells as an array of spans, with no more planes than their highest state needs."""

    is_tree = False

    def __init__(self, spans: Ints) -> None:
        columns = spans.shape[1]
        while columns > PLANES + 1 and not spans[:, columns - 1].any():
            columns -= 1
        self.spans = np.ascontiguousarray(spans[:, :columns])
        self.spans.flags.writeable = False
        self.nbytes, self.most_spans = self.spans.nbytes, len(spans)
        corners = np.zeros(4, np.int64)
        self.population = measure(self.spans, corners) if len(spans) else 0
        self.bounds = Box.spanning(*corners.tolist()) if len(spans) else Box()
        require_within_reach(self.bounds)

    @classmethod
    def from_rows(cls, rows: ArrayLike) -> "Cells":
        """From rows of x, y or of x, y, state, in any order."""
        table = _integers(list(rows) if isinstance(rows, Set | Iterator) else rows, "cells")
        if not table.size:
            return NO_CELLS
        if table.ndim != 2 or table.shape[1] not in (2, 3):
            raise ArgumentError("cells must be rows of x, y or of x, y, state")
        if max(int(table[:, :2].max()), -int(table[:, :2].min())) > MAX_COORDINATE:
            raise LimitError(TOO_FAR)
        x, y = table[:, 0].astype(np.int64), table[:, 1].astype(np.int64)
        states = _states(table[:, 2]) if table.shape[1] == 3 else np.ones(len(x), np.uint8)

        order = np.lexsort((x, y))
        x, y, states = x[order], y[order], states[order]
        clashes = np.flatnonzero((x[1:] == x[:-1]) & (y[1:] == y[:-1]) & (np.diff(states) != 0))
        if clashes.size:
            raise ArgumentError(f"the cell ({x[clashes[0]]}, {y[clashes[0]]}) is given two states")
        planes = np.arange(planes_for(int(states.max())), dtype=np.int64)
        words = (states[:, None] >> planes & 1)[:, :, None]  # Each cell is a block of one row.
        return cls(Blocks(words, np.arange(len(x)), x, y, 0).spans())

    @classmethod
    def from_array(cls, array: ArrayLike, left: int = 0, top: int = 0) -> "Cells":
        """From states indexed [y, x], whose first is the cell (left, top)."""
        states = _states(_integers(array, "an array of states"))
        if states.ndim != 2:
            raise ArgumentError(f"an array of states has 2 dimensions, not {states.ndim}")
        height, width = states.shape
        strips, planes = -(-width // SPAN), planes_for(int(states.max(initial=0)))
        octets = np.zeros((strips, planes, height, 8), np.uint8)
        packed = np.zeros((height, strips * SPAN // 8), np.uint8)
        for plane in range(planes):
            packed[:, : -(-width // 8)] = np.packbits(states & 1 << plane, 1, bitorder="little")
            octets[:, plane, :, : SPAN // 8] = packed.reshape(height, strips, SPAN // 8).swapaxes(
                0, 1
            )
        words = octets.view("<i8").reshape(strips, planes, height).astype(np.int64, copy=False)
        index = np.arange(strips)
        return cls(Blocks(words, index, left + index * SPAN, np.full(strips, top), 0).spans())

    @classmethod
    def stacked(cls, bands: Sequence["Cells"]) -> "Cells":
        """The union of sets of cells, each of which lies wholly below the one before."""
        return cls(_joined([band.spans for band in bands]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cells) and np.array_equal(self.spans, other.spans)

    def __hash__(self) -> int:
        return hash((self.population, self.bounds))

    @cached_property
    def highest_state(self) -> int:
        if self.spans.shape[1] == PLANES + 1:
            return min(len(self.spans), 1)
        highest, leaders = 0, np.full(len(self.spans), -1)
        for plane in reversed(range(self.spans.shape[1] - PLANES)):
            if (ahead := leaders & self.spans[:, PLANES + plane]).any():
                highest, leaders = highest | 1 << plane, ahead
        return highest

    def moved(self, dx: int, dy: int) -> "Cells":
        if not (self.population and (dx or dy)):
            return self
        require_within_reach(self.bounds._replace(x=self.bounds.x + dx, y=self.bounds.y + dy))
        spans = self.spans.copy()
        spans[:, X] += dx
        spans[:, Y] += dy
        return Cells(spans)

    def to_rows(self) -> Ints:
        """Rows of x, y, state, in reading order."""
        require_memory(self.population * 24, f"a list of {self.population:,} cells")
        rows = np.empty((self.population, 3), np.int64)
        list_cells(self.spans, rows)
        return rows

    def rows_in_batches(self) -> Iterator[list[list[int]]]:
        """The same rows, a few at a time, for a format that has a line for each cell."""
        for start in range(0, len(self.spans), _SPANS_IN_A_BATCH):
            yield Cells(self.spans[start : start + _SPANS_IN_A_BATCH]).to_rows().tolist()

    def states(self, blocks: Box, shrink: int = 1) -> NDArray[np.uint8]:
        """For each block of `shrink` × `shrink` cells, as [y, x], the state of a live one or 0."""
        require_memory(blocks.width * blocks.height, f"{blocks.width}x{blocks.height} cells")
        states = np.zeros((blocks.height, blocks.width), np.uint8)
        self._sample(blocks, shrink, states, None)
        return states

    def counts(self, blocks: Box, shrink: int) -> NDArray[np.float32]:
        """For each block, as [y, x], about how many of its cells are alive."""
        counts = np.zeros((blocks.height, blocks.width), np.float32)
        self._sample(blocks, shrink, None, counts)
        return counts

    def _sample(
        self,
        blocks: Box,
        shrink: int,
        states: NDArray[np.uint8] | None,
        counts: NDArray[np.float32] | None,
    ) -> None:
        if seen := self.bounds.overlap(Box(*(shrink * number for number in blocks))):
            first, end = (bisect_left(self.spans[:, Y], y) for y in (seen.y, seen.bottom + 1))
            sample(self.spans[first:end], blocks.x, blocks.y, shrink, blocks.width, states, counts)

    def edited(self, change: Callable[[int], int], places: Collection[tuple[int, int]]) -> "Cells":
        """With `change` applied to the state at each place. Only those rows are unpacked."""
        touched = np.isin(self.spans[:, Y], [y for _, y in places])
        states = {(x, y): state for x, y, state in Cells(self.spans[touched]).to_rows().tolist()}
        states |= {place: change(states.get(place, 0)) for place in places}
        new = Cells.from_rows([(*place, state) for place, state in states.items()])
        spans = _joined([self.spans[~touched], new.spans])
        return Cells(spans[np.argsort(spans[:, Y], kind="stable")])


def _joined(parts: Sequence[Ints]) -> Ints:
    columns = max((part.shape[1] for part in parts), default=PLANES + 1)
    spans = np.zeros((sum(map(len, parts)), columns), np.int64)
    start = 0
    for part in parts:
        spans[start : start + len(part), : part.shape[1]] = part
        start += len(part)
    return spans


def require_within_reach(box: Box) -> None:
    if max(-box.x, -box.y, box.right, box.bottom) > MAX_COORDINATE:
        raise LimitError(TOO_FAR)


def _integers(values: ArrayLike, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise ArgumentError(f"{what} must have rows of one length") from None
    whole = array.dtype.kind in "biu" or (
        array.dtype.kind == "f" and bool(np.all(np.isfinite(array) & (array == np.round(array))))
    )
    if not whole:
        raise ArgumentError(f"{what} must hold whole numbers of at most 64 bits")
    return array


def _states(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.size and not 0 <= int(values.min()) <= int(values.max()) < MAX_STATES:
        raise ArgumentError(f"a state must be from 0 to {MAX_STATES - 1}")
    return values.astype(np.uint8, copy=False)


NO_CELLS = Cells.stacked([])
