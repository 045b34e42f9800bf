"""A table that is written a row at a time, as CSV or JSON Lines."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from pathlib import Path

from incubator.cli import console, signals
from incubator.cli.start import STANDARD_STREAM
from incubator.errors import IncubatorError
from incubator.formats import table
from incubator.storage import files
from incubator.storage.atomic import SetAside

_FORMULA_STARTS = ("=", "+", "-", "@")


class Rows:
    def __init__(
        self, write: Callable[[bytes], object], columns: Sequence[str], as_json: bool = False
    ) -> None:
        self._write, self._columns, self._as_json = write, columns, as_json
        self.count = 0
        self.cut_short = self.is_on_screen = False

    def add(self, values: Sequence[object]) -> None:
        import csv
        import json

        text = StringIO()
        if self._as_json:
            print(json.dumps(dict(zip(self._columns, values, strict=True))), file=text)
        else:
            cells = [_as_text(value) if isinstance(value, str) else value for value in values]
            rows = [cells] if self.count else [self._columns, cells]
            csv.writer(text, lineterminator="\n").writerows(rows)
        self._write(text.getvalue().encode(errors="replace"))
        self.count += 1


def _as_text(value: str) -> str:
    """What neither a terminal nor a spreadsheet will obey."""
    text = console.plain(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


@contextmanager
def open_rows(target: str, columns: Sequence[str]) -> Iterator[Rows]:
    """The rows of a run that was cut short are kept beside the file, which stays as it was."""
    if target == STANDARD_STREAM:
        rows = Rows(lambda row: console.write_bytes([row]), columns)
        rows.is_on_screen = console.is_terminal(sys.stdout)
        yield rows
        return
    path = Path(target)
    stem, extension = table.stem_and_extension(path)
    failure: BaseException | None = None
    with files.writing(path) as file:
        rows = Rows(file.write, columns, extension == ".jsonl")
        try:
            yield rows
        except (IncubatorError, MemoryError, signals.Interrupted) as error:
            failure = error
        if not files.is_stream(path):
            if not rows.count:
                raise SetAside(None)
            if rows.cut_short or failure:
                partial = path.with_name(f"{stem}.partial{path.name.removeprefix(stem)}")
                console.note(f"the rows so far are in {partial}")
                raise SetAside(partial)
    if failure:
        raise failure
