"""The results of several patterns as one array."""

from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from incubator.errors import FormatError, Place
from incubator.formats import npy
from incubator.memory import require_memory
from incubator.storage import files
from incubator.topology import Topology


class Stack:
    """`shape` is that of each result. It may be known even if there turn out to be none.

    It `has_axis` for the patterns if they came as a batch, or once there are two.
    """

    def __init__(self) -> None:
        self.shape: tuple[int, ...] = (0, 0)
        self.has_axis = False
        self.count = 0
        self._parts: list[NDArray[np.uint8]] = []
        self._grid: Topology | None = None

    def require_fit(self, grid: Topology) -> None:
        """Raise before a run on this grid, if its result cannot join the others."""
        first = self._grid or grid
        if (self.count or self.has_axis) and not (grid.is_finite and first.size == grid.size):
            raise FormatError(
                "patterns can be stacked in one array only on finite grids of one size; "
                "give one, as with `topology=torus`"
            )

    def add(self, results: NDArray[np.uint8], grid: Topology) -> None:
        """`results[pattern]` is [y, x] or [t, y, x]."""
        if self.count and results.shape[1:] != self.shape:
            raise FormatError("series can be stacked in one array only if they have one length")
        size = (self.count + len(results)) * results[0].size
        require_memory(size, "the array of results", held=size)
        self._parts.append(results)
        self._grid, self.shape, self.count = grid, results.shape[1:], self.count + len(results)

    def restore(self, path: Path, shape: list[int]) -> None:
        """Begin with the results in a file that `chunks` made. `shape` is their count and shape."""
        from incubator.storage.arrays import array_in

        results = array_in(files.read_bytes(path), str(path))
        if results.size != prod(shape):
            raise FormatError("this is not the array that the stopped run left", Place(str(path)))
        self._parts, self.count = [results.reshape(shape)], shape[0]
        self.shape = tuple(shape[1:])

    def chunks(self) -> Iterator[bytes]:
        axis = [self.count] if self.has_axis or self.count != 1 else []
        return npy.chunks((*axis, *self.shape), self._parts)
