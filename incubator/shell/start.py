"""The starting-pattern options, declared once for every command that takes them."""

import sys
from pathlib import Path
from typing import Annotated, NamedTuple

from incubator import arguments
from incubator.errors import ArgumentError, FormatError
from incubator.formats import checked_b0, registry
from incubator.geometry import TRANSFORMS, Box
from incubator.jobs import sources
from incubator.jobs.setup import Setup, note_rule_file
from incubator.jobs.sources import Input, Inputs
from incubator.jobs.streams import STANDARD_STREAM
from incubator.rules import Rule
from incubator.rules.parser import is_a_name, is_known, parse_as_typed, split_suffix
from incubator.shell import console, options, values
from incubator.shell.console import TERMINAL
from incubator.shell.options import EDITS, GRID, START, flag
from incubator.storage.source import Source
from incubator.topology import PLANE, GridRequest, Topology, kind_named


class GridOptions(NamedTuple):
    width: Annotated[int | None, flag(GRID, "-w --width", "The grid's width.", "N", min=1)] = None
    height: Annotated[int | None, flag(GRID, "-h --height", "The grid's height.", "N", min=1)] = (
        None
    )
    square_size: Annotated[
        int | None, flag(GRID, "-S --square-size", "Both width and height.", "N", min=1)
    ] = None
    topology: Annotated[
        str | None,
        flag(
            GRID, "-t --topology", "infinite, bordered, torus, klein, projective or sphere.", "NAME"
        ),
    ] = None
    wrap: Annotated[bool, flag(GRID, "-W --wrap", "The same as -t torus.")] = False

    def request(self) -> GridRequest:
        with values.option("`topology`"):
            kind = None if self.topology is None else kind_named(self.topology)
        if self.wrap and kind not in (None, "torus"):
            raise ArgumentError(f"-W means -t torus, which contradicts -t {kind}")
        side = self.square_size
        if side and {self.width, self.height} - {None, side}:
            raise ArgumentError("-S contradicts -w or -h; give the size one way")
        request = GridRequest(
            "torus" if self.wrap else kind, self.width or side, self.height or side
        )
        if request.width and request.height:
            with values.option("the grid"):
                request.resolve(PLANE, (0, 0))
        return request


def typed_rule(rule: str, beside: str | None) -> tuple[Rule, Topology | None]:
    """A rule and the grid of its suffix. Its file, if it has one, may be beside another file."""
    text, grid = _text_and_grid(rule)
    chosen = parse_as_typed(text, Path(beside).parent if beside else None)
    note_rule_file(chosen, TERMINAL)
    return chosen, grid


def _text_and_grid(rule: str) -> tuple[str, Topology | None]:
    text, suffix = split_suffix(rule)
    return text, None if suffix is None else Topology.parse(suffix)


class Start(NamedTuple):
    files: Annotated[list[str] | None, options.FILES] = None
    input_files: Annotated[
        list[str] | None,
        flag(
            START,
            "-i --input-file",
            "A pattern file, or - for stdin.",
            "FILE",
            callback=values.file_names,
        ),
    ] = None
    many: Annotated[bool, flag(START, "--many", "Run every pattern of an input.")] = False
    pattern: Annotated[
        str | None,
        flag(
            START,
            "-p --pattern",
            "A shipped pattern or an apgcode: glider, xq4_153.",
            "NAME",
            autocompletion=values.pattern_names,
        ),
    ] = None
    density: Annotated[
        float | None,
        flag(START, "--random", "A soup of this density, 0 to 1, that fills the size.", "DENSITY"),
    ] = None
    seed: Annotated[
        int | None, flag(START, "--seed", "Decides a soup, and a rule's chances.", "N", min=0)
    ] = None
    input_format: options.InputFormat = None
    b0: Annotated[
        str | None,
        flag(START, "--b0", "Which cells a B0 file on a grid lists: literal or golly.", "READING"),
    ] = None
    rule: Annotated[
        str | None,
        flag(
            GRID,
            "-R --rule --game-rule",
            "A name or notation: HighLife, B36/S23.",
            "RULE",
            autocompletion=values.rule_names,
        ),
    ] = None
    grid: GridOptions = GridOptions()
    rewind: Annotated[
        str | None, flag(EDITS, "--rewind", "Take each object back N generations.", "N")
    ] = None
    crop: Annotated[str | None, flag(EDITS, "--crop", "Keep the cells in this box.", "X,Y,W,H")] = (
        None
    )
    transform: Annotated[
        str | None, flag(EDITS, "--transform", f"{', '.join(TRANSFORMS)}.", "NAME")
    ] = None
    shift: Annotated[str | None, flag(EDITS, "--shift", "Move the cells.", "DX,DY")] = None
    add: Annotated[
        list[str] | None,
        flag(
            EDITS,
            "--add",
            "Add the cells of a file, or of - for stdin.",
            "FILE",
            callback=values.file_names,
        ),
    ] = None

    @property
    def paths(self) -> list[str]:
        return [*(self.input_files or []), *(self.files or [])]

    @property
    def names_a_pattern(self) -> bool:
        return bool(self.paths) or self.pattern is not None or self.density is not None

    def setup(self) -> Setup:
        """It reads the files of --add, which may be stdin, so call it once."""
        setup, added = self._rule_and_grid(), self.add or []
        if "" in (*self.paths, *added):
            raise ArgumentError("a file name is empty")
        if [*self.paths, *added].count(STANDARD_STREAM) > 1 and STANDARD_STREAM in added:
            raise ArgumentError("stdin can be read only once")
        if self.rewind is not None:
            setup = setup._replace(
                rewind=arguments.generations(values.count("--rewind", self.rewind))
            )
        if self.crop is not None:
            with values.option("`crop`"):
                box = Box(*values.numbers(self.crop, "X,Y,W,H"))
            if min(box.width, box.height) < 0:
                raise ArgumentError("--crop: a width and a height cannot be negative")
            setup = setup._replace(crop=box)
        if self.transform is not None:
            name = self.transform.replace("-", "_")
            setup = setup._replace(transform=arguments.choice("transform", name, TRANSFORMS))
        if self.shift is not None:
            with values.option("`shift`"):
                dx, dy = values.numbers(self.shift, "DX,DY")
            setup = setup._replace(shift=(dx, dy))
        return setup._replace(
            added=tuple(each for path in added for each in sources.parsed_in(path))
        )

    def _rule_and_grid(self) -> Setup:
        setup = Setup(request=self.grid.request(), b0=checked_b0(self.b0), seed=self.seed)
        if self.rule is None:
            return setup
        with values.option("`rule`"):
            text, grid = _text_and_grid(self.rule)
            if self.pattern is None and self.density is None and is_a_name(text):
                setup = setup._replace(grid=grid, rule_name=text)
                if not is_known(text.strip(), Source("", "", Path(next(iter(self.paths), "")))):
                    return setup  # Only a pattern's own file or bundle can define it.
            rule = typed_rule(self.rule, next(iter(self.paths), None))[0]
        return setup._replace(rule=rule, grid=grid)

    def in_place(self, path: str, output: str | None) -> "Start":
        """With the file of -f as its input."""
        if self.paths or output is not None:
            raise ArgumentError("-f names both the input and the output, so it takes no others")
        return self._replace(files=[path])

    def inputs(self, setup: Setup, one_row: bool = False) -> Inputs:
        if bool(self.paths) + (self.pattern is not None) + (self.density is not None) > 1:
            raise ArgumentError("give one kind of start: files, -p or --random")
        if not self.names_a_pattern and STANDARD_STREAM in (self.add or []):
            raise ArgumentError("--add - needs a pattern to add to; give a file, -p or --random")
        if not self.names_a_pattern and console.is_terminal(sys.stdin):
            raise ArgumentError(
                "there is no pattern to run; give a file, -p NAME or --random DENSITY"
            )
        return Inputs(
            setup,
            paths=tuple(self.paths) if self.names_a_pattern else (STANDARD_STREAM,),
            many=self.many,
            format=forced_format(self.input_format),
            name=self.pattern,
            density=self.density,
            seed=self.seed,
            one_row=one_row,
            others=tuple(self.add or ()),
        )

    def only_input(self, setup: Setup, one_row: bool = False) -> Input:
        items = self.inputs(setup, one_row).items(TERMINAL)
        if not (first := next(items, None)):
            raise FormatError("this batch has no patterns")
        if next(items, None):
            raise ArgumentError("only one pattern can be shown at a time")
        return first


def forced_format(name: str | None) -> registry.Format | None:
    with values.option("-F"):
        return None if name is None else registry.named(name)
