"""The compile cache: object code on disk, under a digest of everything that shaped it.

A file holds a checksum of its full key and its code, then the code. One that fails that check is
rebuilt and never run. Files are replaced atomically, so racing processes need no lock.
A file's time is that of its last use, and the oldest go when the cache is past `MOST_BYTES`.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from pathlib import Path

from incubator import interrupts
from incubator.memory import uncounted
from incubator.native import processor
from incubator.storage.files import replacing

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
