"""What a job tells its caller while it runs. This class says nothing, and a shell overrides it."""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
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


class SavedRun(NamedTuple):
    """A run that stopped at `generation`, on its way from `first` to `last`, and is in `path`."""

    path: Path
    generation: int
    first: int
    last: int
    rule_file: str | None  # Which the saved file names, but may not be able to find.
    output: str  # The name of its output, which may still hold {gen}.
    format: str | None  # Of that output, if its name does not say.
    is_refused: bool  # Whether it finished, and the format could not hold its result.


class Reporter:
    def note(self, message: str) -> None:
        """A fact that may surprise, though nothing is wrong."""

    def finished(self, timing: Timing) -> None:
        """A pattern has been run and written."""

    def progress(
        self, label: str, total: int, unit: str = "generations", *, prints: bool = False
    ) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function to tell how much is done. `prints` if stdout is written meanwhile."""
        return nullcontext(lambda _: None)

    def advice(self, saved: SavedRun) -> str:
        """The note for the exception that stopped a run."""
        return f"saved generation {saved.generation} in {saved.path}"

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
