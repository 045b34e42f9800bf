"""NumPy's `.npy` files as arrays. Nothing is unpickled, and nothing is made to a header's size."""

import os
from contextlib import suppress
from io import BytesIO
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from incubator.errors import FormatError, Place, warn
from incubator.storage.source import Source

_BAD_HEADER = ValueError, TypeError, SyntaxError, TokenError, RecursionError, OverflowError


def source_of(data: bytes, name: str, path: Path | None) -> Source:
    array, rest = array_in(data, name)
    source = Source("", name, path, array=array)
    if not rest:
        return source
    warn(f"{rest:,} bytes after the array are left out", Place(name))
    return source.leaving_out(f"the {rest:,} bytes after its array")


def array_in(data: bytes, name: str) -> tuple[NDArray[Any], int]:
    """A read-only view of the data, and how many bytes follow the array."""
    file, place = BytesIO(data), Place(name)
    try:
        shape, is_fortran, dtype = _header(file)
    except _BAD_HEADER:
        raise FormatError("the header of this .npy file is damaged", place) from None
    if dtype.hasobject:
        raise FormatError("this array is pickled, which is not safe to load; save integers", place)
    if dtype.kind not in "biuf":
        raise FormatError(
            f"an array of states must hold bools or integers, not {dtype.name}", place
        )
    needed, found = prod(shape) * dtype.itemsize, len(data) - file.tell()
    if found < needed:
        message = f"this .npy file is cut short: its array has {found:,} of {needed:,} bytes"
        raise FormatError(message, place)
    flat = np.frombuffer(data, dtype, prod(shape), file.tell())
    try:
        return flat.reshape(shape, order="F" if is_fortran else "C"), found - needed
    except ValueError:  # It is empty, and another side is absurd.
        raise FormatError("the header of this .npy file is damaged", place) from None


def shape_in(path: Path) -> tuple[int, ...] | None:
    """From the header alone, if this is a file with a sound one."""
    import gzip
    import zlib

    for opener in (open, gzip.open) if os.path.isfile(path) else ():  # noqa: PTH113
        with suppress(OSError, EOFError, zlib.error, *_BAD_HEADER), opener(path, "rb") as file:
            return _header(file)[0]
    return None


def _header(file: IO[bytes] | Any) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    npy = np.lib.format
    major, _ = npy.read_magic(file)
    # Version 3 differs from 2 only in how it encodes the names of fields.
    header = (npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0)(file)
    if major > 3 or not all(type(side) is int and 0 <= side < 2**63 for side in header[0]):
        raise ValueError
    return header
