"""What both forms of a set of cells share: the operations that combine two, and their limits."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.limits import MAX_COORDINATE
from incubator.memory import new_array
from incubator.native import Ints

TOO_FAR = "a cell lies beyond the limit of 2^60 from the origin"

Bits = TypeVar("Bits", int, Ints)


class Operation(NamedTuple):
    """How two sets of cells are combined. Each field is -1 to keep those cells, or else 0."""

    first_alone: int
    second_alone: int
    first_in_both: int
    second_in_both: int

    def swapped(self) -> "Operation":
        """The operation that gives the same result when the two sets change places."""
        first_alone, second_alone, first_in_both, second_in_both = self
        return Operation(second_alone, first_alone, second_in_both, first_in_both)


UNION, INTERSECTION = Operation(-1, -1, 0, -1), Operation(0, 0, -1, 0)
DIFFERENCE, SYMMETRIC_DIFFERENCE = Operation(-1, 0, 0, 0), Operation(-1, -1, 0, 0)


def kept_bits(operation: Operation, first: Bits, second: Bits) -> tuple[Bits, Bits]:
    """Of two sets' live bits, those that give the result its states."""
    both = first & second
    return (
        (first ^ both) & operation.first_alone | both & operation.first_in_both,
        (second ^ both) & operation.second_alone | both & operation.second_in_both,
    )


def planes_for(highest_state: int) -> int:
    return highest_state.bit_length() or 1


def empty_states(box: Box) -> NDArray[np.uint8]:
    return new_array((box.height, box.width), np.uint8, f"{box.width}x{box.height} cells")


def require_within_reach(box: tuple[int, int, int, int]) -> None:
    x, y, width, height = box
    if max(-x, -y, x + width - 1, y + height - 1) > MAX_COORDINATE:
        raise LimitError(TOO_FAR)
