"""The table of --stats: CSV, or JSON Lines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from pathlib import Path

from incubator.cli import console
from incubator.cli.start import STANDARD_STREAM
from incubator.formats import table
from incubator.geometry import Box
from incubator.storage import files
from incubator.storage.atomic import SetAside

_COLUMNS = ("generation", "population", "x", "y", "width", "height")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Stats:
    def __init__(self, write: Callable[[bytes], object], as_json: bool, named: bool) -> None:
        self._write = write
        self._as_json = as_json
        self._columns = ("name", *_COLUMNS) if named else _COLUMNS
        self.rows = 0
        self.cut_short = False

    def add(self, name: str, generation: int, population: int, box: Box) -> None:
        import csv
        import json

        if not self._as_json:
            name = console.plain(name)
            name = f"'{name}" if name.lstrip().startswith(_FORMULA_STARTS) else name
        values = (name, generation, population, *box)[-len(self._columns) :]
        text = StringIO()
        if self._as_json:
            print(json.dumps(dict(zip(self._columns, values, strict=True))), file=text)
        else:
            rows = [values] if self.rows else [self._columns, values]
            csv.writer(text, lineterminator="\n").writerows(rows)
        self._write(text.getvalue().encode(errors="replace"))
        self.rows += 1


@contextmanager
def open_stats(target: str | None, named: bool) -> Iterator[Stats | None]:
    """The rows of a run that was cut short are kept beside the file, which stays as it was."""
    if target is None:
        yield None
        return
    if target == STANDARD_STREAM:
        yield Stats(lambda row: console.write_bytes([row]), False, named)
        return
    path = Path(target)
    stem, extension = table.stem_and_extension(path)
    with files.writing(path) as file:
        yield (stats := Stats(file.write, extension == ".jsonl", named))
        if files.is_stream(path):
            return
        if not stats.rows:
            raise SetAside(None)
        if stats.cut_short:
            partial = path.with_name(f"{stem}.partial{path.name.removeprefix(stem)}")
            console.note(f"the rows so far are in {partial}")
            raise SetAside(partial)
