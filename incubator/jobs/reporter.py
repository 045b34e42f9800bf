"""What a job tells its caller while it runs. This class says nothing, and a shell overrides it."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from incubator.errors import FileError
from incubator.storage.files import reporting


class Timing(NamedTuple):
    """How one pattern's run went. Times are in seconds."""

    name: str
    generations: int
    engines: str
    threads: int
    reading: float
    stepping: float
    writing: float


class Reporter:
    @property
    def wants_timings(self) -> bool:
        """If so, each pattern is run by itself."""
        return False

    def note(self, message: str) -> None:
        """A fact that may surprise, though nothing is wrong."""

    def failed(self, failure: Exception | str) -> None:
        """One input cannot be run. The job goes on with the next."""

    def finished(self, timing: Timing) -> None:
        """A pattern has been run and written."""

    def progress(
        self, label: str, total: int, unit: str = "generations", *, prints: bool = False
    ) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function to tell how much is done. `prints` if stdout is written meanwhile."""
        return nullcontext(lambda _: None)

    def write(self, chunks: Iterable[bytes]) -> None:
        """Send data to stdout."""
        if sys.stdout is None:
            raise FileError("stdout is closed")
        try:
            sys.stdout.buffer.writelines(chunks)
            sys.stdout.buffer.flush()
        except OSError:
            with reporting("write", "stdout"):  # Entered only now, since a batch writes so often.
                raise


SILENT = Reporter()
