"""The starting-pattern options, declared once for every command that takes them."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Annotated, Any

import typer

from incubator.cli import options
from incubator.cli.options import GRID, START, InputFormat, flag
from incubator.cli.start import Input, Setting, inputs
from incubator.errors import ArgumentError


@dataclass(frozen=True)
class Start:
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE", hidden=True)] = None
    input_files: Annotated[
        list[str] | None, flag(START, "-i --input-file", "A pattern file, or - for stdin.", "FILE")
    ] = None
    many: Annotated[bool, flag(START, "--many", "Run every pattern of an RLE input.")] = False
    pattern: Annotated[
        str | None,
        flag(START, "-p --pattern", "A shipped pattern or an apgcode: glider, xq4_153.", "NAME"),
    ] = None
    density: Annotated[
        float | None,
        flag(START, "--random", "A soup of this density, 0 to 1, that fills the size.", "DENSITY"),
    ] = None
    seed: Annotated[int | None, flag(START, "--seed", "Makes the soup repeatable.", "N", min=0)] = (
        None
    )
    input_format: InputFormat = None
    rule: Annotated[
        str | None,
        flag(GRID, "-R --rule --game-rule", "A name or notation: HighLife, B36/S23.", "RULE"),
    ] = None
    width: options.Width = None
    height: options.Height = None
    square_size: options.SquareSize = None
    topology: options.TopologyName = None
    wrap: options.Wrap = False

    @property
    def paths(self) -> list[str]:
        return [*(self.input_files or []), *(self.files or [])]

    @property
    def may_be_several(self) -> bool:
        return self.many or len(self.paths) > 1

    @property
    def names_a_pattern(self) -> bool:
        return bool(self.paths) or self.pattern is not None or self.density is not None

    @cached_property
    def setting(self) -> Setting:
        return Setting.of(
            self.rule,
            self.topology,
            self.wrap,
            self.width,
            self.height,
            self.square_size,
            self.paths,
        )

    def in_place(self, path: str, output: str | None) -> "Start":
        """With the file of -f as its input."""
        if self.paths or output is not None:
            raise ArgumentError("-f names both the input and the output, so it takes no others")
        return replace(self, files=[path])

    def inputs(self, one_row: bool = False) -> Iterator[Input]:
        sources = self.paths, self.pattern, self.density, self.seed
        return inputs(self.setting, *sources, self.input_format, self.many, one_row)

    def only_input(self) -> Input:
        items = self.inputs()
        first = next(items)
        if next(items, None):
            raise ArgumentError("only one pattern can be shown at a time")
        return first


def takes_start(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show Typer the fields of `Start` in place of a command's first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Start).parameters
    parameters = [*shared.values(), *own]

    @wraps(command)
    def spread(**given: Any) -> Any:
        return command(Start(**{name: given.pop(name) for name in shared}), **given)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread
