"""Writing to stdout, a device or a pipe, which is never replaced and cannot be taken back."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from typing import IO

from incubator import interrupts
from incubator.errors import FileError, Place
from incubator.jobs.reporter import Reporter
from incubator.storage import files

STANDARD_STREAM = "-"


def regular_file(name: str) -> Path | None:
    """The path of an output, or None if that is a stream."""
    if name.endswith(("/", os.sep)):
        raise FileError("cannot write it: that names a folder", Place(name))
    return None if name == STANDARD_STREAM or files.is_stream(Path(name)) else Path(name)


class Stream:
    def __init__(self, name: str, reporter: Reporter) -> None:
        self._name, self._reporter = name, reporter
        self._device: IO[bytes] | None = None
        self._closer = ExitStack()
        # A pipe's reader may never take a piece, so only a file is sure to get whole ones.
        is_file = name == STANDARD_STREAM and _stdout_is_a_file()
        self._waiting = nullcontext if is_file else interrupts.allowed

    def write(self, chunks: Iterable[bytes]) -> None:
        with self._waiting():
            if self._name == STANDARD_STREAM:
                self._reporter.write(chunks)
                return
            if not self._device:  # The reader of a named pipe takes its closing for the end.
                self._device = self._closer.enter_context(files.writing(Path(self._name)))
            with files.reporting("write", self._name):
                self._device.writelines(chunks)
                self._device.flush()

    def close(self) -> None:
        with suppress(FileError, BrokenPipeError):  # Each write was flushed, so this is known.
            self._closer.close()


def _stdout_is_a_file() -> bool:
    with suppress(AttributeError, OSError, ValueError):  # It is closed, or has no descriptor.
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False
