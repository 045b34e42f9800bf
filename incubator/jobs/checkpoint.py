"""How far a job has got, and the file from which a job that was stopped goes on.

The file is a `Checkpoint` as JSON. It has all that the saved state lacks: the place in a series
and in a batch, the frames and points gathered so far, and the names of the partial files.
"""

from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import UnionType
from typing import Any, get_origin, get_type_hints

from incubator.errors import FormatError, Place
from incubator.formats import registry
from incubator.formats.style import Style
from incubator.jobs.sources import Input
from incubator.limits import MAX_STATES
from incubator.pattern import Pattern, with_cells
from incubator.rules import Rule
from incubator.storage import files
from incubator.storage.source import Source
from incubator.topology import PLANE

_VERSION = 1


@dataclass
class Underway:
    """The run of one pattern, from generation `first` to `last`. In a file, patterns are text."""

    name: str
    first: int
    last: int
    is_settling: bool  # If so, `last` is only the limit.
    written: int = -1  # The latest generation that the output has.
    measured: int = -1  # The latest one that the table and the chart have.
    state: str | None = None  # The file with the state reached, unless that is the job's input.
    origin: Pattern | str | None = None  # Generation `first`, if it will be needed again.
    frames: list[Pattern | str] = field(default_factory=list)  # For a GIF or an array.


@dataclass
class InHand:
    """A run's patterns: its first, the one that this process started from, and its latest."""

    item: Input
    run: Underway
    origin: Pattern
    start: Pattern
    reached: Callable[[], Pattern]


@dataclass
class Rows:
    """The first `count` rows of a table, which are the first `size` bytes of `file`."""

    columns: list[str] = field(default_factory=list)
    count: int = 0
    file: str | None = None  # None if they went to a stream.
    size: int = 0


@dataclass
class Curves:
    """One pattern's generations, and its populations in each of `states`, where 0 means all."""

    name: str
    states: list[int]
    columns: "list[array[float]]"


@dataclass
class Checkpoint:
    inputs: list[str] = field(default_factory=list)  # The files of a batch.
    done: int = 0  # How many patterns have been run, or have failed.
    failed: int = 0
    underway: Underway | None = None
    rows: Rows = field(default_factory=Rows)
    curves: list[Curves] = field(default_factory=list)
    stack: str | None = None  # The file with the results that are to be one array.
    stack_shape: list[int] = field(default_factory=list)

    def save(self, path: Path) -> None:
        import json  # Here, since only a stopped run needs it.

        content = {"checkpoint": _VERSION} | vars(self)
        pieces: Iterator[str] = json.JSONEncoder(default=_for_json).iterencode(content)
        files.save(path, map(str.encode, pieces))

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        import json

        text = files.read_source(path).text
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            if (content := json.loads(text)).pop("checkpoint") == _VERSION:
                content["underway"] = content["underway"] and _of(Underway, content["underway"])
                content["rows"] = _of(Rows, content["rows"])
                content["curves"] = [_of(Curves, each) for each in content["curves"]]
                for curves in content["curves"]:
                    curves.columns = [array("d", values) for values in curves.columns]
                checkpoint: Checkpoint = _of(cls, content)
                return checkpoint
        raise FormatError("this is not the .resume file of a stopped run", Place(str(path)))


def _of(kind: type, values: dict[str, Any]) -> Any:
    for name, hint in get_type_hints(kind, localns={"array": list}).items():
        wanted = hint if isinstance(hint, UnionType) else get_origin(hint) or hint
        if not isinstance(values[name], wanted):
            raise TypeError(name)
    return kind(**values)


def _for_json(value: Any) -> object:
    if not isinstance(value, Pattern):
        return value.tolist() if isinstance(value, array) else vars(value)
    # Only its cells and generation are kept, since its own rule may be a long file.
    plain = replace(value, rule=Rule.parse(f"//{MAX_STATES}"), topology=PLANE, comments=())
    return b"".join(registry.for_keeping(plain).chunks(plain, Style())).decode()


def restored(saved: Pattern | str | Source, like: Pattern) -> Pattern:
    """The saved cells and generation, with the rest from a pattern of the same run."""
    if isinstance(saved, Pattern):
        return saved
    source = Source.of(saved, "the .resume file") if isinstance(saved, str) else saved
    found = registry.for_input(source).read(source).pattern(like.rule)
    return with_cells(like, found.packed, found.generation)
