"""Where patterns come from: files, stdin, the shipped patterns and soups."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import NamedTuple, NoReturn, cast

from incubator import arguments
from incubator.errors import FileError, IncubatorError
from incubator.formats import rle, shipped, table
from incubator.formats.parsed import Parsed
from incubator.formats.table import Format
from incubator.jobs.reporter import SILENT, Reporter
from incubator.jobs.setup import Setup
from incubator.pattern import Pattern
from incubator.pattern.soups import checked_seed
from incubator.storage import files
from incubator.storage.source import Source

STANDARD_STREAM = "-"
_LONGEST_NAME = 200  # An apgcode can be longer than a file name may be.


class Input(NamedTuple):
    """One pattern to run. `load` raises if it is bad, which does not affect the next."""

    name: str
    load: Callable[[], Pattern]
    format: Format = table.RLE
    path: Path | None = None
    shares_file: bool = False  # Whether its file holds other patterns.
    source: Source | None = None  # Its text.
    is_followed: bool = False  # Whether the next input has already arrived.


def from_soup(setup: Setup, density: float, seed: int | None, one_row: bool = False) -> Input:
    density = arguments.number_between("density", density, 0, 1)
    return Input("soup", partial(setup.soup, density, checked_seed(seed), one_row))


def from_name(name: str, setup: Setup, reporter: Reporter = SILENT) -> Input:
    """A shipped pattern, or an apgcode."""
    parsed = shipped.parsed(name)
    return Input(parsed.source.name[:_LONGEST_NAME], partial(setup.pattern, parsed, reporter))


def from_file(
    path: str,
    setup: Setup,
    reporter: Reporter = SILENT,
    *,
    format: Format | None = None,
    many: bool = False,
) -> Iterator[Input]:
    """Its first pattern, or all if `many`. The file is read only when the first is asked for."""
    stem = "stdin" if path == STANDARD_STREAM else table.stem_and_extension(Path(path))[0]
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))

    def load(chosen: Format, piece: Source) -> Pattern:
        return setup.pattern(chosen.read(piece), reporter)

    try:
        for source in read_sources(path, many):
            if source.first_line > 1 and not rle.claims(source.text):
                if source.text.strip():
                    source.warn(0, "this came after the last pattern had been run, and is left out")
                continue
            chosen = format or table.for_input(source)
            pieces = chosen.split(source)
            if len(pieces) > 1 and not many:
                if not source.path:
                    raise pieces[1].error(0, "a second pattern starts here; `many` runs them all")
                pieces[1].warn(0, "a second pattern starts here and is left out; `many` runs it")
            shares_file = len(pieces) > 1
            for piece in pieces if many else pieces[:1]:
                is_followed = many and piece is not pieces[-1]
                loader = partial(load, chosen, piece)
                yield Input(
                    next(names), loader, chosen, source.path, shares_file, piece, is_followed
                )
    except IncubatorError as error:
        yield Input(stem, partial(_raise, error))


def parsed_in(path: str) -> list[Parsed]:
    """Every pattern in a file, or on stdin."""
    source = next(read_sources(path, many=False))
    chosen = table.for_input(source)
    return [chosen.read(piece) for piece in chosen.split(source)]


def read_sources(path: str, many: bool) -> Iterator[Source]:
    if path != STANDARD_STREAM:
        yield files.read_source(Path(path))
    elif sys.stdin is None:
        raise FileError("stdin is closed")
    elif many:
        stream = cast(BufferedReader, sys.stdin.buffer)
        yield from files.read_as_it_comes(stream, "stdin", rle.ends_whole)
    else:
        yield files.read_stream(sys.stdin.buffer, "stdin")


def _raise(error: IncubatorError) -> NoReturn:
    raise error
