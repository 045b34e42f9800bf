"""NumPy's `.npy` files: a pattern's states as `[y, x]`, or several of those stacked."""

from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incubator.cells import NO_CELLS
from incubator.cells.span_list import checked_states, from_array
from incubator.errors import ArgumentError, FormatError, Place
from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.memory import require_memory
from incubator.pattern import Pattern, frame
from incubator.storage.source import Source

_BYTES_PER_PIECE = 400  # What Python spends on each world of a batch, however small.


def split(source: Source) -> list[Source]:
    """A piece for each world of a batch. What is wrong with the whole array is raised once."""
    array, place = _array(source), Place(source.name)
    if array.ndim not in (1, 2, 3):
        message = "a pattern is [x] or [y, x], and a batch of them is [n, y, x]"
        raise FormatError(f"this array's shape is {array.shape}, but {message}", place)
    try:
        states = np.atleast_2d(checked_states(array))
    except ArgumentError as error:
        raise FormatError(error.message, place) from None
    if states.ndim == 2:
        return [source._replace(array=states)]
    require_memory(len(states) * _BYTES_PER_PIECE, f"a batch of {len(states):,} worlds")
    _, name, path, _, member, *_, left_out = source
    return [
        Source("", f"{name}[{index}]", path, 1, member, world, len(states), left_out)
        for index, world in enumerate(states)
    ]


def is_batch(shape: tuple[int, ...], many: bool) -> bool:
    """A last axis of 1 could be the channel of one board."""
    return len(shape) == 3 and (many or shape[2] != 1)


def without_channel(source: Source) -> Source:
    array = source.array
    if array is None or array.ndim != 3 or is_batch(array.shape, many=False):
        return source
    return source._replace(array=array[:, :, 0])


def read(source: Source) -> Parsed:
    height, width = (array := _array(source)).shape
    cells = from_array(array) if array.size else NO_CELLS
    return Parsed(source, cells, (width, height), is_array=True)


def _array(source: Source) -> NDArray[Any]:
    if source.array is None:
        raise FormatError("this is not a .npy file, or its start is damaged", Place(source.name))
    return source.array


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    states = pattern.to_array()
    return chunks(states.shape, [states])


def check_series(first: Pattern, later: Pattern) -> None:
    if not (first.topology.is_finite and later.topology.is_finite) or frame(first) != frame(later):
        raise FormatError("patterns can be stacked in one array only on finite grids of one size")


def write_series(patterns: Sequence[Pattern], style: Style) -> Iterator[bytes]:
    grid = patterns[0].topology
    return chunks((len(patterns), grid.height, grid.width), map(Pattern.to_array, patterns))


def chunks(shape: tuple[int, ...], parts: Iterable[NDArray[np.uint8]]) -> Iterator[bytes]:
    """The file of an array whose states are in these parts, one after another."""
    header = BytesIO()
    description = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, description)
    return chain([header.getvalue()], (part.tobytes() for part in parts))
