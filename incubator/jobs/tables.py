"""A table that takes its rows as they come, as CSV, JSON Lines or a JSON array."""

import csv
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from incubator.errors import ArgumentError, WriteError, printable
from incubator.formats.registry import BOARD, FORMATS, stem_and_extension
from incubator.jobs.checkpoint import hash_of, new_hash
from incubator.jobs.reporter import Reporter
from incubator.jobs.runner import Runner, Sink
from incubator.jobs.streams import Stream, regular_file
from incubator.native import working_seconds
from incubator.storage import files

if TYPE_CHECKING:
    from hashlib import _Hash as Hash

_FORMULA_STARTS = ("=", "+", "-", "@")
_NOT_FOR_TABLES = {each for known in FORMATS if known is not BOARD for each in known.extensions}
_PIECE_BYTES = 2**20
_CUT = "rows have gone from it while the job ran"
_SECONDS_TO_WAIT, _MOST_WAITING_BYTES = 2, 2**24


class Table(Sink):
    """`columns` may change until the first row, or at any time in JSON.

    A file's rows go to a partial file beside it, and replace it only when all have come. They wait
    in memory for the first seconds, so a short job makes no partial file. `place` is for the job to
    note where the latest row came from, and is saved with the rows.
    """

    def __init__(self, target: str, reporter: Reporter) -> None:
        self.path, self._stream = regular_file(target), Stream(target, reporter)
        self.is_stream = self.path is None
        self._stem, self._extension = stem_and_extension(Path(target))
        self.is_json = self._extension in (".json", ".jsonl")
        self.columns: Sequence[str] = ()
        self.count = 0
        self.place = 0, -1
        self._waiting = bytearray()
        self._partial: Path | None = None
        self._hash: Hash | None = None  # Of the partial file.
        self._written: dict[str, Any] = {"size": 0}  # The table as of the last row in that file.
        self._is_finished = False

    def open(self, runner: Runner, saved: Any) -> None:
        super().open(runner, saved)
        if self.path and self._extension in _NOT_FOR_TABLES:  # As `-o *.rle` would cost a pattern.
            raise ArgumentError(
                f"{self.path} is a name for a pattern or a picture; a table needs one such as "
                ".csv, .jsonl or .json"
            )
        self._wait_ends = working_seconds() + _SECONDS_TO_WAIT * bool(runner.checkpoint.path)
        if saved and runner.checkpoint.holds(saved["file"]):
            self._partial, self._written = saved["file"], saved
            self.columns, self.count = saved["columns"], saved["count"]
            self.place = tuple(saved["place"])
            with files.reporting("read", saved["file"]), saved["file"].open("rb") as file:
                self._hash = hash_of(file, saved["size"])

    def add(self, rows: Sequence[Sequence[object]]) -> None:
        self._put(self._lines(rows).encode(errors="replace"), len(rows))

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
        row = template.encode(errors="replace")
        self._put(row * len(rows) % tuple(rows.ravel().tolist()), len(rows))

    def rows_so_far(self) -> Iterator[list[Any]]:
        """Those that an earlier process left. From CSV, each value is text."""
        lines = map(bytes.decode, _lines_in(self._pieces()))
        if self.is_json:
            return ([*json.loads(line).values()] for line in lines)
        next(lines, None)
        return csv.reader(lines)

    def flush(self) -> str | None:
        if self._is_finished and not self.runner.checkpoint.path:
            self.runner.checkpoint.retire(*filter(None, [self._partial]))
            return None
        with suppress(WriteError):  # The rows that are missing will be made again.
            self._write_waiting()
        if not (self._partial and self._hash):
            return None
        self.runner.checkpoint.grew(self._partial, self._written["size"], self._hash.hexdigest())
        return f"the rows so far are in {self._partial}"

    def saved(self) -> Any:
        return self._written | {"file": self._partial} if self._partial else None

    def finish(self) -> None:
        chunks = self._pieces()
        if self._extension == ".json":
            chunks = _as_array(_lines_in(chunks))
        if self.is_stream:
            self._stream.write(chunks)
        elif self.path and self.count:
            files.save(self.path, chunks)
        self._is_finished = True

    def close(self) -> None:
        self._stream.close()

    def _lines(self, rows: Iterable[Sequence[object]]) -> str:
        if self.is_json:
            objects = (dict(zip(self.columns, values, strict=True)) for values in rows)
            return "".join(f"{json.dumps(each)}\n" for each in objects)
        cells = ([_as_cell(value) for value in values] for values in rows)
        csv.writer(text := StringIO(), lineterminator="\n").writerows(cells)
        return text.getvalue()

    def _put(self, lines: bytes, count: int) -> None:
        if not (self.count or self.is_json):
            self._waiting += self._lines([self.columns]).encode()
        self._waiting += lines
        self.count += count
        if not self.is_stream:
            if len(self._waiting) > _MOST_WAITING_BYTES or working_seconds() >= self._wait_ends:
                self._write_waiting()
        elif self._extension != ".json":
            data, self._waiting = bytes(self._waiting), bytearray()
            self._stream.write([data])

    def _write_waiting(self) -> None:
        if not (self.path and (data := bytes(self._waiting))):
            return
        size = self._written["size"]
        if self._partial:
            with files.reporting("write", self._partial), self._partial.open("r+b") as file:
                if file.seek(0, os.SEEK_END) < size:
                    raise OSError(_CUT)
                file.truncate(file.seek(size))  # After a kill or a full disk there may be more.
                file.write(data)
        else:
            extension = ".jsonl" if self.is_json else self._extension
            target = self.path.resolve() if self.path.is_symlink() else self.path
            partial = files.beside(target, self._stem, ".partial", extension)
            self.runner.checkpoint.keep(partial, [data], grows=True)
            self._partial = partial
        self._hash = self._hash or new_hash()
        self._hash.update(data)
        self._waiting.clear()
        self._written = {
            "size": size + len(data),
            "columns": self.columns,
            "count": self.count,
            "place": self.place,
        }

    def _pieces(self) -> Iterator[bytes]:
        """All the text that has not gone to a stream."""
        if self._partial:
            left = self._written["size"]
            with files.reporting("read", self._partial), self._partial.open("rb") as file:
                while piece := file.read(min(left, _PIECE_BYTES)):
                    left -= len(piece)
                    yield piece
                if left:
                    raise OSError(_CUT)
        yield bytes(self._waiting)


def _lines_in(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        *lines, rest = (rest + piece).split(b"\n")
        yield from lines


def _as_array(lines: Iterator[bytes]) -> Iterator[bytes]:
    first = b"[\n" + next(lines, b"")
    return chain([first], (b",\n" + line for line in lines), [b"\n]\n"])


def _as_cell(value: object) -> object:
    """Text that neither a terminal nor a spreadsheet will obey. A pair or a census is JSON."""
    if isinstance(value, tuple | dict):
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
