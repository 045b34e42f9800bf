"""Data to stdout, and everything else to stderr. Text from a file is never taken for markup."""

import re
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from typing import IO, TYPE_CHECKING, Any

from incubator.errors import IncubatorWarning, ManyFormatErrors, printable
from incubator.jobs.reporter import SILENT, Reporter, Timing
from incubator.memory import explained
from incubator.native import compile_listeners

# The library names its arguments in messages, and a shell shows their flags in those places.

_OWN_NAMES = (
    "add alive_char b0 bare border by_state cell_size colors crop engine every find gliders label "
    "log many plot rewind sample scheduler seed shift soups spacetime stats stop_at symmetry "
    "target theme threads time_limit transform until_stable update_rate view within"
)
_FLAGS = {name: f"--{name.replace('_', '-')}" for name in _OWN_NAMES.split()} | {
    "density": "--random",
    "generations": "-n",
    "in_place": "-f",
    "input": "-i",
    "memory_limit": "--max-memory",
    "output": "-o",
    "pattern": "-p",
    "rule": "-R",
    "square_size": "-S",
    "topology": "-t",
}


def with_flags(message: str) -> str:
    """`every=100` becomes --every 100."""

    def flag(match: re.Match[str]) -> str:
        return (
            " ".join(filter(None, [_FLAGS[match[1]], match[2]])) if match[1] in _FLAGS else match[0]
        )

    return re.sub(r"`(\w+)(?:=([\w-]+))?`", flag, message)


QUIET, NORMAL, VERBOSE = range(3)
verbosity = NORMAL

_said: set[str] = set()


@contextmanager
def session() -> Iterator[None]:
    """Show the library's warnings, and its slow first compilation, in our own words."""
    global verbosity
    verbosity = NORMAL
    _said.clear()
    compile_listeners.append(_note_compilation)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", IncubatorWarning)
            warnings.showwarning = lambda message, *_, **__: warning(message)
            yield
    finally:
        compile_listeners.remove(_note_compilation)


def _note_compilation() -> None:
    note("compiling for this processor, which takes a few seconds; later runs use the cache")


@lru_cache(maxsize=4)  # Asking takes a system call, and a batch asks for each pattern.
def is_terminal(stream: IO[Any] | None) -> bool:
    return stream is not None and stream.isatty()


def _say(line: str, level: int, once: bool = False) -> None:
    if verbosity >= level and line not in _said and sys.stderr:
        if once:
            _said.add(line)
        with suppress(OSError):  # With nowhere to report to, the work still goes on.
            print(printable(line), file=sys.stderr, flush=True)


def error(message: object) -> None:
    if isinstance(message, MemoryError):
        message = explained(message)
    for finding in message.findings if isinstance(message, ManyFormatErrors) else [message]:
        _say(with_flags(f"error: {finding}"), QUIET)


def warning(message: object) -> None:
    _say(with_flags(f"warning: {message}"), NORMAL, once=True)


def note(message: str) -> None:
    _say(with_flags(f"note: {message}"), NORMAL, once=True)


def urgent(message: str) -> None:
    """What the user must hear even under -q, such as where their work was saved."""
    _say(message, QUIET)


def notes_on(failure: BaseException) -> None:
    """Where the work that it ended was saved."""
    for note in getattr(failure, "__notes__", ()):
        urgent(note)


def write(text: str) -> None:
    SILENT.write(for_stdout([text.encode(errors="replace")]))


def for_stdout(chunks: Iterable[bytes]) -> Iterable[bytes]:
    """The same text, with any control characters escaped if it is going to a terminal."""
    if not is_terminal(sys.stdout):
        return chunks
    return (
        "\n".join(map(printable, chunk.decode(errors="replace").split("\n"))).encode()
        for chunk in chunks
    )


def table(headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Print rows in aligned columns, a line for each, so that grep works on them."""
    cells = [headings, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    write("".join(f"{line}\n" for line in lines))


# A progress bar that appears only on a terminal, and only once a run has taken a second.

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY_SECONDS = 1.0


class Bar:
    def __init__(
        self, label: str, total: int, wanted: bool = True, unit: str = "generations"
    ) -> None:
        self._unit, self._first = unit, 0
        self._label = label
        self._total = total
        self._wanted = wanted and verbosity > QUIET and is_terminal(sys.stderr)
        self._due: float | None = None
        self._progress: Progress | None = None

    def show(self, done: int) -> None:
        if not self._wanted:
            return
        # The wait starts after the first step, which may have had to compile.
        if self._due is None:
            self._due, self._first = time.monotonic() + _DELAY_SECONDS, done
        if self._progress is None and time.monotonic() > self._due:
            self._progress = self._start()
        if self._progress:
            seconds = time.monotonic() - self._due + _DELAY_SECONDS
            rate = (done - self._first) / seconds
            self._progress.update(self._progress.task_ids[0], completed=done, rate=rate)

    def close(self) -> None:
        if self._progress:
            with suppress(OSError):  # The terminal has gone, and the run must still be saved.
                self._progress.stop()

    def _start(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        of_total = f"of {self._total:,} " if self._total else ""  # 0 if it is not known.
        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn(f"{{task.completed:,}} {of_total}{self._unit}"),
            progress.TextColumn("{task.fields[rate]:,.0f} a second"),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task(printable(self._label), total=self._total or None, rate=0)
        bar.start()
        return bar


# What a job reports, shown on the terminal.


class TerminalReporter(Reporter):
    @property
    def wants_timings(self) -> bool:
        return verbosity == VERBOSE

    def note(self, message: str) -> None:
        note(message)

    def failed(self, failure: Exception | str) -> None:
        error(failure)
        if isinstance(failure, Exception):
            notes_on(failure)

    def finished(self, timing: Timing) -> None:
        if self.wants_timings:
            urgent(
                f"{timing.name}: {timing.generations:,} generations in {timing.stepping:.3f} s "
                f"(engine {timing.engines}, threads {timing.threads}); "
                f"reading {timing.reading:.3f} s, writing {timing.writing:.3f} s"
            )

    @contextmanager
    def progress(
        self, label: str, total: int, unit: str = "generations", *, prints: bool = False
    ) -> Iterator[Callable[[int], None]]:
        is_in_the_way = prints and is_terminal(sys.stdout)
        with closing(Bar(label, total, not is_in_the_way, unit)) as bar:
            yield bar.show

    def write(self, chunks: Iterable[bytes]) -> None:
        super().write(for_stdout(chunks))


TERMINAL = TerminalReporter()
