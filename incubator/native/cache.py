"""The compile cache: object code on disk, under a digest of everything that shaped it.

A file holds a checksum of its full key and its code, then the code. One that fails that check is
rebuilt and never run. Files are replaced atomically, so racing processes need no lock. A file's
time is that of its last use, and the oldest go when the cache is past `MOST_BYTES`.

The second half of the file describes a driver and the installed numba, for a driver's key.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import EnumType
from functools import cache
from importlib.util import find_spec, source_hash
from inspect import unwrap
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from incubator import interrupts
from incubator.memory import uncounted
from incubator.native import processor
from incubator.storage.atomic import replacing

MOST_BYTES = 2**26
_BLOCK_BYTES = 2**12  # A file takes at least so much of a disk.
_TRIM_EVERY = 2**20  # Bytes stored. Listing a full cache takes as long as compiling a rule.
_FILE_NAME = f"{'[0-9a-f]' * 16}.code"
_SEAL_BYTES = 8  # The hash is the one that Python uses for its own compiled files.
_ROOT = Path(__file__).parent.parent
_build_seconds = 0.0
_bytes_until_trim = 0


def working_seconds() -> float:
    """A clock that stands still while code is being compiled."""
    return time.perf_counter() - _build_seconds


def folder() -> Path:
    if chosen := os.environ.get("INCUBATOR_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("incubator", appauthor=False)


def stored(key: object, builders: Sequence[str]) -> bytes:
    """The code stored under `key`, if there is any. `builders` name the packages behind it."""
    identity, path = _place(key, builders)
    with suppress(OSError):
        content = path.read_bytes()
        seal, code = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        if seal == source_hash(identity + code):
            with suppress(OSError):
                os.utime(path)
            return code
    return b""


def _place(key: object, builders: Sequence[str]) -> tuple[bytes, Path]:
    identity = repr((key, [*map(_package_digest, builders)], processor.identity())).encode()
    return identity, folder() / f"{source_hash(identity).hex()}.code"


def fetch(key: object, builders: Sequence[str], build: Callable[[], bytes]) -> bytes:
    """The code that is stored, or else built now."""
    if code := stored(key, builders):
        return code
    identity, path = _place(key, builders)

    def build_and_store() -> bytes:
        if code := build():  # If there is none, the failure may be mended by the next run.
            with suppress(OSError):  # A cache that cannot be written costs time, and nothing else.
                _store(path, source_hash(identity + code) + code)
        return code

    global _build_seconds
    before, began = _build_seconds, time.perf_counter()
    try:
        with uncounted():
            return interrupts.awaited(build_and_store)
    finally:
        _build_seconds = before + time.perf_counter() - began


def require_writable() -> None:
    """Raise the `OSError` that storing code would meet."""
    from tempfile import TemporaryFile

    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    TemporaryFile(dir=folder()).close()


def _store(path: Path, content: bytes) -> None:
    global _bytes_until_trim
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)
    _bytes_until_trim -= max(len(content), _BLOCK_BYTES)
    if _bytes_until_trim < 0:
        _bytes_until_trim = _TRIM_EVERY
        trim(MOST_BYTES - _TRIM_EVERY)


def trim(size: int) -> None:
    """Remove the code that was used longest ago, until the rest takes at most `size` bytes."""
    files = []
    for path in folder().glob(_FILE_NAME):
        with suppress(FileNotFoundError):  # Another process may be trimming too.
            status = path.stat()
            files.append((status.st_mtime_ns, max(status.st_size, _BLOCK_BYTES), path))
    for _, taken, path in sorted(files, reverse=True):
        if (size := size - taken) < 0:
            path.unlink(missing_ok=True)


@cache
def _package_digest(package: str) -> list[bytes]:
    return [source_hash(path.read_bytes()) for path in sorted((_ROOT / package).glob("*.py"))]


# All that a driver's machine code is made from, as a value that can be part of a cache key.

PINNED_SETTINGS = {"BOUNDSCHECK": None, "DISABLE_JIT": 0}
"""Drivers are compiled with these values, whatever a program chose for its own numba code."""

_HARMLESS_SETTINGS = "CACHE_DIR", "ENABLE_CUDASIM", "NUM_THREADS", "THREADING_LAYER"


@cache
def numba_identity() -> object:
    """numba's version and settings, found without importing it."""
    spec = find_spec("numba")
    folder = Path(spec.origin).parent.parent if spec and spec.origin else Path()
    installed = sorted(path.name for path in folder.glob("numba-*-info"))
    ignored = {f"NUMBA_{name}" for name in (*PINNED_SETTINGS, *_HARMLESS_SETTINGS)}
    names = sorted(name for name in os.environ.keys() - ignored if name.startswith("NUMBA_"))
    settings: list[object] = [(name, os.environ[name]) for name in names]
    with suppress(OSError):
        settings.append(Path(".numba_config.yaml").read_bytes())
    return installed, np.__version__, settings


def described(function: FunctionType) -> str:
    """A digest of the bytecode of a function and its helpers, and of each value that they name."""
    functions, found = [function], []

    def value_of(value: Any, names: list[str]) -> object:
        if isinstance(value, FunctionType):
            if (helper := unwrap(value)) not in functions:
                functions.append(helper)
            return "helper", functions.index(helper)
        if isinstance(value, ModuleType):
            return [(name, _constant(vars(value)[name])) for name in names if name in vars(value)]
        return _constant(value)

    for each in functions:  # The list grows as helpers are found.
        names, scope = list(names_in(each.__code__)), each.__globals__
        values = [scope.get(name) for name in names]
        values += [cell.cell_contents for cell in each.__closure__ or ()]
        own = each.__qualname__, _constant(each.__code__), _constant(each.__defaults__)
        found.append((own, [value_of(value, names) for value in values]))
    return source_hash(repr(found).encode()).hex()


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that some code uses, in its inner functions too."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def _constant(value: Any) -> object:
    """numba copies a value of any of these types into the code. Of others it uses only the name."""
    if value is None or isinstance(value, int | float | complex | str | bytes | np.generic):
        return value
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), *map(_constant, value)
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, source_hash(value.tobytes())
    if isinstance(value, CodeType):
        arguments = value.co_varnames[: value.co_argcount]
        return value.co_code, value.co_names, arguments, _constant(value.co_consts)
    if isinstance(value, EnumType):
        return list(value)
    return getattr(value, "_fields", None), getattr(value, "__name__", None)
