"""A table that is written as its rows come, as CSV or JSON Lines."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from io import StringIO
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from incubator import interrupts
from incubator.errors import FileError, Place, printable, warn
from incubator.formats.registry import stem_and_extension
from incubator.jobs.checkpoint import Rows
from incubator.jobs.reporter import Reporter
from incubator.jobs.sources import STANDARD_STREAM
from incubator.storage import files

_FORMULA_STARTS = ("=", "+", "-", "@")
_COPIED_BYTES = 2**20


class Table:
    """`columns` may change until the first row, or at any time in JSON Lines."""

    def __init__(
        self,
        write: Callable[[bytes], object],
        rows: Rows,
        is_json: bool,
        is_stream: bool,
        is_essential: bool,
    ) -> None:
        self._write, self._rows, self._is_essential = write, rows, is_essential
        self.is_json, self.is_stream = is_json, is_stream
        self.columns: Sequence[str] = rows.columns
        self.is_cut_short = False
        self.failure: FileError | BrokenPipeError | None = None  # After which it takes no rows.

    @property
    def count(self) -> int:
        return self._rows.count

    def add(self, rows: Sequence[Sequence[object]]) -> None:
        self._put(self._lines(rows), len(rows))

    def add_numbers(self, name: str | None, rows: NDArray[Any]) -> None:
        """Many rows of integers, each after the same name if one is given."""
        values = ["%d"] * rows.shape[1]  # A template for one row, which formats them all at once.
        if name is not None:
            text = json.dumps(name) if self.is_json else self._lines([[name]]).removesuffix("\n")
            values.insert(0, text.replace("%", "%%"))
        if self.is_json:
            pairs = (f'"{key}": {value}' for key, value in zip(self.columns, values, strict=True))
            template = f"{{{', '.join(pairs)}}}\n"
        else:
            template = f"{','.join(values)}\n"
        self._put(template * len(rows) % tuple(rows.ravel().tolist()), len(rows))

    def _lines(self, rows: Iterable[Sequence[object]]) -> str:
        if self.is_json:
            objects = (dict(zip(self.columns, values, strict=True)) for values in rows)
            return "".join(f"{json.dumps(each)}\n" for each in objects)
        cells = ([_as_text(v) if isinstance(v, str) else v for v in values] for values in rows)
        csv.writer(text := StringIO(), lineterminator="\n").writerows(cells)
        return text.getvalue()

    def _put(self, lines: str, count: int) -> None:
        header = "" if self.count or self.is_json else self._lines([self.columns])
        if self.failure:
            return
        try:
            self._write(data := (header + lines).encode(errors="replace"))
        except (FileError, BrokenPipeError) as failure:
            if self._is_essential:
                raise
            self.failure = failure
            return
        rows = self._rows
        rows.columns, rows.count, rows.size = (
            [*self.columns],
            rows.count + count,
            rows.size + len(data),
        )


def _as_text(value: str) -> str:
    """What neither a terminal nor a spreadsheet will obey."""
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


@contextmanager
def open_table(
    target: str, reporter: Reporter, rows: Rows | None = None, *, is_essential: bool = True
) -> Iterator[Table]:
    """A table that goes on after `rows`, and keeps those up to date.

    A file's rows go to a partial file as they come, so even a kill leaves them. They replace the
    file itself once all have come. If a table that is not essential cannot be written, that is
    raised only at the end, so that the rest of the job is done.
    """
    rows, path = rows or Rows(), Path(target)
    extension = stem_and_extension(path)[1]
    if extension == ".json":
        warn(
            "this table is CSV, whatever its name; end the name in .jsonl for JSON Lines",
            Place(target),
        )
    is_stream = target == STANDARD_STREAM or files.is_stream(path)
    with ExitStack() as stack:
        write = _writer(target, rows, is_stream, reporter, stack)
        table = Table(write, rows, extension == ".jsonl", is_stream, is_essential)
        try:
            yield table
        except BaseException:
            table.is_cut_short = True
            raise
        finally:
            with suppress(OSError):  # Each write was flushed, so any failure is known already.
                stack.close()
            if rows.file and not is_stream:
                _finish(table, Path(rows.file), path, reporter)
    if table.failure:
        raise table.failure


def _writer(
    target: str, rows: Rows, is_stream: bool, reporter: Reporter, stack: ExitStack
) -> Callable[[bytes], None]:
    if target == STANDARD_STREAM:
        return lambda lines: reporter.write([lines])
    path = Path(target)
    files.require_writable(path)
    if not is_stream:
        path = Path(rows.file) if rows.file else files.unused(partial_name(path))
    with files.reporting("write", path):
        if not is_stream and (path.stat().st_size if path.exists() else 0) < rows.size:
            raise FileError(
                "it lacks rows that the stopped run left in it; put them back, or go on without "
                "`stats`",
                Place(str(path)),
            )
        file = stack.enter_context(path.open("ab"))
        if not is_stream:
            file.truncate(rows.size)
            rows.file = str(path)

    def write(lines: bytes) -> None:
        with files.reporting("write", path):
            file.write(lines)
            file.flush()

    return write


def _finish(table: Table, partial: Path, path: Path, reporter: Reporter) -> None:
    is_kept = bool(table.count)
    try:
        if table.count and not (table.is_cut_short or table.failure):
            with (
                interrupts.deferred(),
                files.reporting("read", partial),
                partial.open("rb") as file,
            ):
                files.save(path, iter(lambda: file.read(_COPIED_BYTES), b""))
                is_kept = False
    finally:
        if is_kept:
            reporter.note(f"the rows so far are in {partial}")
        else:
            partial.unlink(missing_ok=True)


def partial_name(path: Path) -> Path:
    """For what a job that was cut short would have put in this file. It is never zipped."""
    stem, extension = stem_and_extension(path)
    folder = path.resolve().parent if path.is_symlink() else path.parent
    return folder / f"{stem}.partial{extension}"
