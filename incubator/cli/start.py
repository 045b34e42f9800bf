"""From the starting-pattern options to patterns."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import NamedTuple, cast

from incubator.cells import NO_CELLS
from incubator.cli import console
from incubator.cli.values import option
from incubator.errors import ArgumentError, FileError, IncubatorError
from incubator.formats import rle, shipped, table
from incubator.formats.draft import Draft
from incubator.formats.table import Format
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.parser import LIFE, parse_as_typed, split_suffix
from incubator.rules.rule import fills_empty_space
from incubator.soup import filled
from incubator.storage import files
from incubator.storage.source import Source
from incubator.topology import GridRequest, Topology, kind_named

STANDARD_STREAM = "-"
_SOUP_SIDE = 64
_LONGEST_NAME = 200  # An apgcode can be longer than a file name may be.


class Input(NamedTuple):
    """One pattern to run. `load` raises if it is bad, and the next is none the worse."""

    name: str
    load: Callable[[], Pattern]
    format: Format = table.RLE
    path: Path | None = None
    has_company: bool = False  # Whether its file holds other patterns.


@dataclass(frozen=True)
class Setting:
    """The rule and grid that the command line asks for."""

    rule: Rule | None
    grid: Topology | None
    request: GridRequest

    @classmethod
    def of(
        cls,
        rule: str | None,
        topology: str | None,
        wrap: bool,
        width: int | None,
        height: int | None,
        square_size: int | None,
        paths: list[str],
    ) -> "Setting":
        with option("-t"):
            kind = None if topology is None else kind_named(topology)
        if wrap and kind not in (None, "torus"):
            raise ArgumentError(f"-W means -t torus, which contradicts -t {kind}")
        if square_size and {width, height} - {None, square_size}:
            raise ArgumentError("-S contradicts -w or -h; give the size one way")
        request = GridRequest(
            "torus" if wrap else kind, width or square_size, height or square_size
        )
        if request.width and request.height:
            with option("the grid"):
                request.resolve(Topology(), (0, 0))
        if rule is None:
            return cls(None, None, request)
        with option("-R"):
            text, suffix = split_suffix(rule)
            grid = None if suffix is None else Topology.parse(suffix)
            return cls(
                parse_as_typed(text, Path(paths[0]).parent if paths else None), grid, request
            )

    def apply(self, draft: Draft) -> Pattern:
        pattern = draft.pattern(self.rule, self.grid, self.request)
        unsized = not (self.request.width or self.request.height or self.grid)
        if unsized and pattern.topology.has_edges and not draft.own_grid().has_edges:
            console.note(
                f"the grid is the pattern's size, {pattern.topology.size}; -S sets another"
            )
        return pattern

    @property
    def soup_size(self) -> tuple[int, int]:
        grid = self.empty_soup().topology
        width, height = grid.width or self.request.width, grid.height or self.request.height
        return width or _SOUP_SIDE, height or _SOUP_SIDE

    def empty_soup(self) -> Pattern:
        grid = self.request.resolve(self.grid or Topology(), (_SOUP_SIDE, _SOUP_SIDE))
        return Pattern(NO_CELLS, self.rule or Rule.parse(LIFE), grid)

    def soup(self, density: float, seed: int, one_row: bool) -> Pattern:
        width, height = self.soup_size[0], 1 if one_row else self.soup_size[1]
        comment = f"#C A {width}x{height} soup from --random {density} --seed {seed}"
        return replace(filled(self.empty_soup(), width, height, density, seed), comments=(comment,))


def note_b0(pattern: Pattern) -> None:
    rule = pattern.rule
    if fills_empty_space(rule) and rule.states == 2:
        if pattern.topology.is_finite:
            console.note("B0 is applied literally on a bounded grid, unlike in Golly")
        elif not pattern.topology.has_edges:
            when = "always" if rule.table[-1] else "at odd generations"
            console.note(
                f"under B0 the background is alive {when}, and the cells listed are those "
                "that differ from it, as in Golly"
            )


def inputs(
    setting: Setting,
    paths: list[str],
    pattern_name: str | None,
    density: float | None,
    seed: int | None,
    format_name: str | None,
    many: bool,
    one_row: bool = False,
) -> Iterator[Input]:
    """Check the options now, and read each file only when its turn comes."""
    if bool(paths) + (pattern_name is not None) + (density is not None) > 1:
        raise ArgumentError("give one kind of start: files, -p or --random")
    if seed is not None and density is None:
        raise ArgumentError("--seed goes with --random")
    with option("-F"):
        forced = None if format_name is None else table.named(format_name)

    if density is not None:
        if not 0 <= density <= 1:
            raise ArgumentError(f"--random: a density is from 0 to 1, not {density}")
        seed = int.from_bytes(os.urandom(6)) if seed is None else seed
        return iter([Input("soup", partial(setting.soup, density, seed, one_row))])
    if pattern_name is not None:
        draft = shipped.draft_of(pattern_name)
        return iter([Input(draft.source.name[:_LONGEST_NAME], partial(setting.apply, draft))])
    if not paths and console.is_terminal(sys.stdin):
        raise ArgumentError("there is no pattern to run; give a file, -p NAME or --random DENSITY")
    return (
        item
        for path in paths or [STANDARD_STREAM]
        for item in _in_file(path, setting, forced, many)
    )


def read_sources(path: str, many: bool) -> Iterator[Source]:
    if path != STANDARD_STREAM:
        yield files.read_source(Path(path))
    elif sys.stdin is None:
        raise FileError("stdin is closed")
    elif many:
        yield from files.read_as_it_comes(
            cast(BufferedReader, sys.stdin.buffer), "stdin", rle.ends_whole
        )
    else:
        yield files.read_stream(sys.stdin.buffer, "stdin")


def _in_file(path: str, setting: Setting, forced: Format | None, many: bool) -> Iterator[Input]:
    stem = "stdin" if path == STANDARD_STREAM else table.stem_and_extension(Path(path))[0]
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))

    def load(chosen: Format, piece: Source) -> Pattern:
        return setting.apply(chosen.read(piece))

    try:
        for source in read_sources(path, many):
            if source.first_line > 1 and not rle.claims(source.text):
                if source.text.strip():
                    source.warn(0, "this came after the last pattern had been run, and is left out")
                continue
            chosen = forced or table.for_input(source)
            pieces = chosen.split(source)
            if len(pieces) > 1 and not many:
                if not source.path:
                    raise pieces[1].error(0, "a second pattern starts here; --many runs them all")
                pieces[1].warn(0, "a second pattern starts here and is left out; --many runs it")
            for piece in pieces if many else pieces[:1]:
                yield Input(
                    next(names), partial(load, chosen, piece), chosen, source.path, len(pieces) > 1
                )
    except IncubatorError as error:
        yield Input(stem, partial(_raise, error))


def _raise(error: IncubatorError) -> Pattern:
    raise error
