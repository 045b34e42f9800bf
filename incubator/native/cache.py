"""The compile cache: object code on disk, under a digest of everything that shaped it.

A file holds a checksum of its full key and its code, then the code. One that fails that check is
rebuilt and never run. Files are replaced atomically, so racing processes need no lock.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import source_hash
from pathlib import Path

from incubator.native import machine
from incubator.storage.atomic import replacing

_SEAL_BYTES = 8  # The hash is the one that Python uses for its own compiled files.
_ROOT = Path(__file__).parent.parent
_build_seconds = 0.0


def working_seconds() -> float:
    """A clock that stands still while code is being compiled."""
    return time.perf_counter() - _build_seconds


def folder() -> Path:
    if chosen := os.environ.get("INCUBATOR_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("incubator", appauthor=False)


def fetch(key: object, builders: Sequence[str], build: Callable[[], bytes]) -> bytes:
    """The code stored under `key`, or else built now. `builders` name the packages behind it."""
    global _build_seconds
    identity = repr((key, [*map(_package_digest, builders)], machine.identity())).encode()
    path = folder() / f"{source_hash(identity).hex()}.code"
    with suppress(OSError):
        stored = path.read_bytes()
        seal, code = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        if seal == source_hash(identity + code):
            return code
    began = time.perf_counter()
    code = build()
    _build_seconds += time.perf_counter() - began
    if not code:  # The failure may be mended by the next run.
        return code
    with suppress(OSError):  # A cache that cannot be written costs time, and nothing else.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(source_hash(identity + code) + code)
    return code


@cache
def file_digest(path: str | Path) -> str:
    return source_hash(Path(path).read_bytes()).hex()


@cache
def _package_digest(package: str) -> list[str]:
    return [file_digest(path) for path in sorted((_ROOT / package).glob("*.py"))]
