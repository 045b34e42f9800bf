"""NumPy's `.npy` files: a pattern's `to_array()`, or several of those stacked."""

from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np

from incubator.errors import FormatError
from incubator.formats.style import Style
from incubator.pattern import Pattern, frame


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    states = pattern.to_array()
    yield _header(states.shape)
    yield states.tobytes()


def check_series(first: Pattern, later: Pattern) -> None:
    if not (first.topology.is_finite and later.topology.is_finite) or frame(first) != frame(later):
        raise FormatError("patterns can be stacked in one array only on finite grids of one size")


def write_series(patterns: Sequence[Pattern], style: Style) -> Iterator[bytes]:
    grid = patterns[0].topology
    yield _header((len(patterns), grid.height, grid.width))
    for pattern in patterns:
        yield pattern.to_array().tobytes()


def _header(shape: tuple[int, ...]) -> bytes:
    header = BytesIO()
    description = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, description)
    return header.getvalue()
