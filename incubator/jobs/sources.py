"""Where patterns come from: files, stdin, the shipped patterns and soups."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple, NoReturn, cast

from incubator import arguments, interrupts
from incubator.errors import FileError, FormatError, IncubatorError, Place
from incubator.formats import registry, rle, shipped
from incubator.formats.parsed import Parsed
from incubator.formats.registry import Format
from incubator.jobs.reporter import SILENT, Reporter
from incubator.jobs.setup import Setup
from incubator.jobs.streams import STANDARD_STREAM
from incubator.pattern import Pattern
from incubator.soups import checked_seed
from incubator.storage import files
from incubator.storage.source import LeftOut, Source

_LONGEST_NAME = 200  # An apgcode can be longer than a file name may be.


class Input(NamedTuple):
    """One pattern to run. `load` raises if it is bad, which does not affect the next."""

    name: str
    load: Callable[[], Pattern]
    format: Format = registry.RLE
    path: Path | None = None
    shares_file: bool = False  # Whether its file holds other patterns.
    source: Source | None = None  # Its text.
    is_followed: bool = False  # Whether the next input has already arrived.
    load_with: Callable[[Setup], Pattern] | None = None  # Under another rule, say.
    left_out: Sequence[LeftOut] = ()  # What its file has and it lacks, once it has been loaded.


class Inputs(NamedTuple):
    """All the patterns of a job: those in some files, a named one, a soup, or one that is `given`.

    `others` are any further files that the job reads, such as those that `setup` adds.
    """

    setup: Setup = Setup()
    paths: tuple[str, ...] = ()
    many: bool = False
    format: Format | None = None
    name: str | None = None
    density: float | None = None
    seed: int | None = None
    one_row: bool = False  # Whether a soup is a single row.
    others: tuple[str, ...] = ()
    given: Input | None = None

    @property
    def are_several(self) -> bool:
        """Whether there may be more than one pattern."""
        return self.many or len(self.paths) > 1 or any(map(batch_shape, self.paths))

    @property
    def files(self) -> list[Path]:
        """The regular files that are read, as far as is known before any is."""
        rule_file = self.setup.rule.file if self.setup.rule else None
        names = filter(None, [*self.paths, *self.others, rule_file])
        return [Path(name) for name in names if not _is_stream(name)]

    @property
    def stems(self) -> list[str]:
        """The name of each file's first pattern."""
        return [_stem_of(path) for path in self.paths]

    def is_only(self, path: Path) -> bool:
        """Whether this is the one file that the patterns come from."""
        own = [self.given.path] if self.given and self.given.path else self.paths
        return [*map(files.identity, own)] == [files.identity(path)]

    def identity(self) -> object:
        """All but the content of `files` that decides the patterns. None if a stream does."""
        if self.given or any(map(_is_stream, (*self.paths, *self.others))):
            return None
        return self._replace(
            setup=self.setup._replace(added=()),
            paths=tuple(Path(path).name for path in self.paths),
            others=tuple(Path(path).name for path in self.others),
            format=None,
        ), self.format and self.format.names

    def items(self, reporter: Reporter = SILENT) -> Iterator[Input]:
        """Each file is read only when its turn comes."""
        if self.given:
            yield self.given
        elif self.density is not None:
            yield from_soup(self.setup, self.density, self.seed, self.one_row)
        elif self.name is not None:
            yield from_name(self.name, self.setup, reporter)
        for path in self.paths:
            many = self.many or bool(batch_shape(path))
            yield from from_file(path, self.setup, reporter, format=self.format, many=many)


def _is_stream(name: str) -> bool:
    with suppress(FileError):  # Reading it will say what is wrong.
        return name == STANDARD_STREAM or files.is_stream(Path(name))
    return False


def from_soup(setup: Setup, density: float, seed: int | None, one_row: bool = False) -> Input:
    density = arguments.number_between("density", density, 0, 1)
    make = partial(Setup.soup, density=density, seed=checked_seed(seed), one_row=one_row)
    return Input("soup", partial(make, setup), load_with=make)


def from_name(name: str, setup: Setup, reporter: Reporter = SILENT) -> Input:
    """A shipped pattern, or an apgcode."""

    def make(setup: Setup) -> Pattern:
        return setup.pattern(shipped.parsed(name, setup.rule), reporter)

    return Input(shipped.plain_form(name)[:_LONGEST_NAME], partial(make, setup), load_with=make)


def from_file(
    path: str,
    setup: Setup,
    reporter: Reporter = SILENT,
    *,
    format: Format | None = None,
    many: bool = False,
) -> Iterator[Input]:
    """Its first pattern, or all if `many`. The file is read only when the first is asked for."""
    label = "stdin" if path == STANDARD_STREAM else path
    stem = _stem_of(path)
    uses: dict[str, int] = {}

    def make(chosen: Format, piece: Source, left_out: list[LeftOut], setup: Setup) -> Pattern:
        pattern = setup.pattern(parsed := chosen.read(piece), reporter)
        left_out[:] = *piece.left_out, *parsed.left_out
        return pattern

    def name_for(piece: Source) -> str:
        name = _stem_in_bundle(piece.member.name) if piece.member and many else stem
        uses[name] = number = uses.get(name, 0) + 1
        return name if number == 1 else f"{name}-{number}"

    try:
        for sources in interrupts.interruptible(_arrivals(path, many)):
            if sources and sources[0].first_line > 1 and not rle.claims(sources[0].text):
                if sources[0].text.strip():
                    message = "this came after the last pattern had been run, and is left out"
                    sources[0].warn(0, message)
                continue
            found = registry.patterns_in(sources, label, format, many)
            if not (found or many):
                raise FormatError("this batch has no patterns", Place(label))
            shares_file = len(found) > 1
            if shares_file and not many:
                _note_second_pattern(found, label)
                del found[1:]
            for number, (chosen, piece) in enumerate(found, 1):
                origin = chosen, piece.path, shares_file, piece, number < len(found)
                left_out: list[LeftOut] = []
                maker = partial(make, chosen, piece, left_out)
                yield Input(name_for(piece), partial(maker, setup), *origin, maker, left_out)
    except IncubatorError as error:
        file, fail = None if path == STANDARD_STREAM else Path(path), partial(_raise, error)
        yield Input(stem, fail, path=file, load_with=fail)


def batch_shape(path: str, many: bool = False) -> tuple[int, ...] | None:
    """The shape of the array in a `.npy` file, if that is a batch. Only its header is read."""
    if registry.stem_and_extension(Path(path))[1] not in registry.NPY.extensions:
        return None
    from incubator.formats import npy  # Most runs never need to import these.
    from incubator.storage.arrays import shape_in

    shape = shape_in(Path(path))
    return shape if shape and npy.is_batch(shape, many) else None


def _stem_of(path: str) -> str:
    return "stdin" if path == STANDARD_STREAM else registry.stem_and_extension(Path(path))[0]


def _stem_in_bundle(name: str) -> str:
    """It may become part of a file's name."""
    return re.sub(r"^[.-]|[^\w .+-]", "_", registry.stem_and_extension(Path(name))[0])[
        :_LONGEST_NAME
    ]


def _note_second_pattern(found: list[tuple[Format, Source]], label: str) -> None:
    registry.require_one_member(found, label, "`many` runs them all")
    if not (second := found[1][1]).path:
        raise second.error(0, "a second pattern starts here; `many` runs them all")
    second.warn(0, "a second pattern starts here and is left out; `many` runs it")


def parsed_in(path: str) -> list[Parsed]:
    """Every pattern in a file, or on stdin."""
    found = registry.patterns_in(next(_arrivals(path, many=False)), path, None, many=False)
    return [chosen.read(piece) for chosen, piece in found]


def read_text(path: str) -> Source:
    """A file, or stdin, that is not a pattern."""
    return files.decoded(*_read(path))


def _arrivals(path: str, many: bool) -> Iterator[list[Source]]:
    """All of a file at once, or with `many`, each part of stdin as it comes."""
    if many and path == STANDARD_STREAM:
        yield from files.read_as_it_comes(_stdin(), "stdin", rle.ends_whole)
    else:
        yield files.sources_in(*_read(path))


def _read(path: str) -> tuple[bytes, str, Path | None]:
    if path == STANDARD_STREAM:
        return files.read_stream(_stdin(), "stdin"), "stdin", None
    try:
        return files.read_bytes(Path(path)), str(Path(path)), Path(path)
    except FileError as error:
        if isinstance(error.__cause__, FileNotFoundError) and shipped.is_name(path):
            advice = f"for the pattern of that name, use `pattern={path}`"
            raise FileError(f"{error.message}; {advice}", error.place) from None
        raise


def _stdin() -> BufferedReader:
    if sys.stdin is None:
        raise FileError("stdin is closed")
    return cast(BufferedReader, sys.stdin.buffer)


def _raise(error: IncubatorError, *_: object) -> NoReturn:
    raise error
