"""Replacing a file so that a reader, or a crash, sees either all of the old or all of the new."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


class SetAside(Exception):  # noqa: N818
    """Raise this in `replacing` to leave the old file alone, and keep the new as `path`, or not."""

    def __init__(self, path: Path | None) -> None:
        super().__init__()
        self.path = path


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a scratch file beside `path`, which takes its place if the block ends well."""
    scratch = path.with_name(f".incubator-{os.urandom(8).hex()}.tmp")
    try:
        with scratch.open("xb") as file:
            with suppress(OSError):  # The file is new, or its file system has no modes.
                scratch.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except SetAside as aside:
        if aside.path:
            scratch.replace(path.with_name(aside.path.name))
    finally:
        scratch.unlink(missing_ok=True)
