"""The options that several commands share."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Annotated, Any, NamedTuple, TypeAlias

import typer

from incubator.jobs.writing import with_core_finder
from incubator.render.look import THEMES, Look
from incubator.shell import values
from incubator.simulation import ENGINE_NAMES

# Groups of options. A group is a named tuple, with fields annotated like Typer's parameters.


def takes_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show Typer a group's fields in place of each parameter that is a group."""
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in _options_of(command)]

    @wraps(command)
    def with_groups(**given: Any) -> Any:
        return _call(command, given)

    with_groups.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_groups.__annotations__ = {}  # The signature has them, and Typer would evaluate these too.
    return with_groups


def _options_of(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if _is_group(parameter):
            yield from _options_of(parameter.annotation)
        else:
            yield parameter


def _call(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    parameters = inspect.signature(function).parameters.items()
    return function(
        **{
            name: _call(each.annotation, given) if _is_group(each) else given[name]
            for name, each in parameters
        }
    )


def _is_group(parameter: inspect.Parameter) -> bool:
    return isinstance(parameter.annotation, type) and issubclass(parameter.annotation, tuple)


# The panels of the help.
START, GRID, EDITS = "Starting pattern", "Rule and grid", "Edits, made in this order"
RUN, OUTPUT, PICTURE, MESSAGES = "Run", "Output", "Picture", "Messages"


def flag(panel: str, names: str, help: str, metavar: str = " ", **settings: Any) -> Any:
    return typer.Option(
        *names.split(),
        help=help,
        metavar=metavar,
        rich_help_panel=panel,
        show_default=False,
        **settings,
    )


FILES = typer.Argument(metavar="FILE", hidden=True, callback=values.file_names)
InputFormat: TypeAlias = Annotated[
    str | None, flag(START, "-F --format", "The input's format, if it must be said.", "NAME")
]
Threads: TypeAlias = Annotated[
    int | None, flag(RUN, "--threads", "Default: one for each core.", "N", min=1)
]
Scheduler: TypeAlias = Annotated[
    str | None, flag(RUN, "--scheduler", "Run on a Dask cluster: tls://HOST:8786.", "ADDRESS")
]
EngineName: TypeAlias = Annotated[str, flag(RUN, "--engine", f"{', '.join(ENGINE_NAMES)}.", "NAME")]
MaxMemory: TypeAlias = Annotated[
    str | None, flag(RUN, "--max-memory", "512M, 8G. Default: half of what there is.", "SIZE")
]
Quiet: TypeAlias = Annotated[bool, flag(MESSAGES, "-q --quiet", "Errors only.")]
InputAndOutput: TypeAlias = Annotated[
    str | None, flag(OUTPUT, "-f --file", "Both -i and -o.", "FILE")
]
ByState: TypeAlias = Annotated[
    bool, flag(OUTPUT, "--by-state", "A column in the table, and a line in --plot, for each state.")
]
LogAxes: TypeAlias = Annotated[
    str | None, flag(OUTPUT, "--log", "Logarithmic axes for --plot: x, y or xy.", "AXES")
]
GrowingSpacetime: TypeAlias = Annotated[
    bool, flag(RUN, "--spacetime", "Show each generation of one row below the one before.")
]
ThemeName: TypeAlias = Annotated[
    str | None, flag(PICTURE, "--theme", f"{', '.join(THEMES)}.", "NAME")
]
Colours: TypeAlias = Annotated[
    str | None, flag(PICTURE, "--colors", "For each state, or each live one: navy,#ffd700.", "LIST")
]
UpdateRate: TypeAlias = Annotated[
    float | None, flag(PICTURE, "-r --update-rate", "Frames a second. Default 25.", "RATE")
]
ViewWanted: TypeAlias = Annotated[
    str | None,
    flag(PICTURE, "--view", "X,Y,W,H; core, without escaped ships; or follow.", "VIEW"),
]


class Picture(NamedTuple):
    cell_size: Annotated[
        int | None,
        flag(PICTURE, "-c --cell-size", "Its border included. Default: to fit.", "PIXELS"),
    ] = None
    border: Annotated[
        int | None, flag(PICTURE, "-b --border", "The gap between cells. Default 1.", "PIXELS")
    ] = None
    theme: ThemeName = None
    colours: Colours = None
    update_rate: UpdateRate = None
    view: ViewWanted = None

    @property
    def look(self) -> Look:
        look = Look.checked(
            self.cell_size,
            self.border,
            self.theme,
            self.colours,
            self.update_rate,
            values.view(self.view),
        )
        return with_core_finder(look)
