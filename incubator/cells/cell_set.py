"""What both forms of a set of cells offer."""

from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from incubator.errors import LimitError
from incubator.geometry import Box, Transform
from incubator.limits import MAX_COORDINATE
from incubator.memory import require_memory
from incubator.native import Ints

if TYPE_CHECKING:
    from incubator.cells.span_list import SpanList

TOO_FAR = "a cell lies beyond the limit of 2^60 from the origin"

Bits = TypeVar("Bits", int, Ints)


class Operation(NamedTuple):
    """How two sets of cells are combined. Each field is -1 to keep those cells, or else 0."""

    first_alone: int
    second_alone: int
    first_in_both: int
    second_in_both: int


UNION, INTERSECTION = Operation(-1, -1, 0, -1), Operation(0, 0, -1, 0)
DIFFERENCE, SYMMETRIC_DIFFERENCE = Operation(-1, 0, 0, 0), Operation(-1, -1, 0, 0)


def kept_bits(operation: Operation, first: Bits, second: Bits) -> tuple[Bits, Bits]:
    """Of two sets' live bits, those that give the result its states."""
    both = first & second
    return (
        (first ^ both) & operation.first_alone | both & operation.first_in_both,
        (second ^ both) & operation.second_alone | both & operation.second_in_both,
    )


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
        """Those whose state is odd, in state 1."""

    def combined(self, other: "Cells", operation: Operation) -> "Cells": ...

    def states(self, blocks: Box, shrink: int = 1) -> NDArray[np.uint8]:
        """For each block of `shrink` × `shrink` cells, as [y, x], the state of a live one or 0."""

    def populations(self, blocks: Box, shrink: int) -> NDArray[np.float32]:
        """For each block, as [y, x], about how many of its cells are alive."""


def rows_of(cells: Cells) -> Ints:
    """Rows of x, y, state, in reading order. Too many are refused before any is listed."""
    require_memory(cells.population * 24, f"a list of {cells.population:,} cells")
    return cells.listed().to_rows()


def at_origin(cells: Cells) -> Cells:
    return cells.moved(-cells.bounds.x, -cells.bounds.y)


def planes_for(highest_state: int) -> int:
    return highest_state.bit_length() or 1


def empty_states(box: Box) -> NDArray[np.uint8]:
    require_memory(max(box.width, 1) * max(box.height, 1), f"{box.width}x{box.height} cells")
    return np.zeros((box.height, box.width), np.uint8)


def require_within_reach(box: tuple[int, int, int, int]) -> None:
    x, y, width, height = box
    if max(-x, -y, x + width - 1, y + height - 1) > MAX_COORDINATE:
        raise LimitError(TOO_FAR)
