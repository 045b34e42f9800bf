"""Data to stdout, and everything else to stderr. Text from a file is never taken for markup."""

import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from incubator.errors import FileError, IncubatorWarning, ManyFormatErrors
from incubator.native import compile_listeners
from incubator.storage.files import reporting

QUIET, NORMAL, VERBOSE = range(3)
verbosity = NORMAL

# Control characters, and the marks that turn the direction of text.
_UNPRINTABLE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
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


def plain(text: object) -> str:
    """Text that a terminal will show and not obey."""
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], str(text))


def is_terminal(stream: IO[Any] | None) -> bool:
    return stream is not None and stream.isatty()


def _say(line: str, level: int, once: bool = False) -> None:
    if verbosity >= level and line not in _said and sys.stderr:
        if once:
            _said.add(line)
        with suppress(OSError):  # With nowhere to report to, the work still goes on.
            print(plain(line), file=sys.stderr, flush=True)


def error(message: object) -> None:
    for finding in message.findings if isinstance(message, ManyFormatErrors) else [message]:
        _say(f"error: {finding}", QUIET)


def warning(message: object) -> None:
    _say(f"warning: {message}", NORMAL, once=True)


def note(message: str) -> None:
    _say(f"note: {message}", NORMAL, once=True)


def detail(message: str) -> None:
    _say(message, VERBOSE)


def urgent(message: str) -> None:
    """What the user must hear even under -q, such as where their work was saved."""
    _say(message, QUIET)


def write(text: str) -> None:
    write_bytes([text.encode(errors="replace")])


def write_bytes(chunks: Iterable[bytes]) -> None:
    if sys.stdout is None:
        raise FileError("stdout is closed")
    shown = is_terminal(sys.stdout)
    with reporting("write", "stdout"):
        sys.stdout.flush()
        for chunk in chunks:
            if shown:
                chunk = "\n".join(map(plain, chunk.decode().split("\n"))).encode()
            sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()


def table(headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Print rows in aligned columns, a line for each, so that grep works on them."""
    cells = [headings, *([plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    write("".join(f"{line}\n" for line in lines))
