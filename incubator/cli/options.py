"""The options that several commands share."""

from typing import Annotated, Any, TypeAlias

import typer

from incubator.engines import ENGINE_NAMES
from incubator.render.look import THEMES

START, GRID, RUN, OUTPUT, MESSAGES = (
    "Starting pattern",
    "Rule and grid",
    "Run",
    "Output",
    "Messages",
)


PICTURE = "Picture"


def flag(panel: str, names: str, help: str, metavar: str = " ", **settings: Any) -> Any:
    return typer.Option(
        *names.split(),
        help=help,
        metavar=metavar,
        rich_help_panel=panel,
        show_default=False,
        **settings,
    )


InputFormat: TypeAlias = Annotated[
    str | None, flag(START, "-F --format", "The input's format, if it must be said.", "NAME")
]
Threads: TypeAlias = Annotated[
    int | None, flag(RUN, "--threads", "Default: one for each core.", "N", min=1)
]
Scheduler: TypeAlias = Annotated[
    str | None, flag(RUN, "--scheduler", "Run on a Dask cluster: tcp://HOST:8786.", "ADDRESS")
]
EngineName: TypeAlias = Annotated[str, flag(RUN, "--engine", f"{', '.join(ENGINE_NAMES)}.", "NAME")]
MaxMemory: TypeAlias = Annotated[
    str | None, flag(RUN, "--max-memory", "512M, 8G. Default: half of what there is.", "SIZE")
]
Quiet: TypeAlias = Annotated[bool, flag(MESSAGES, "-q --quiet", "Errors only.")]
Width: TypeAlias = Annotated[int | None, flag(GRID, "-w --width", "The grid's width.", "N", min=1)]
Height: TypeAlias = Annotated[
    int | None, flag(GRID, "-h --height", "The grid's height.", "N", min=1)
]
SquareSize: TypeAlias = Annotated[
    int | None, flag(GRID, "-S --square-size", "Both width and height.", "N", min=1)
]
TopologyName: TypeAlias = Annotated[
    str | None,
    flag(GRID, "-t --topology", "infinite, bordered, torus, klein, projective or sphere.", "NAME"),
]
Wrap: TypeAlias = Annotated[bool, flag(GRID, "-W --wrap", "The same as -t torus.")]
CellSize: TypeAlias = Annotated[
    int | None,
    flag(
        PICTURE,
        "-c --cell-size",
        "Its border included. Default: to fit.",
        "PIXELS",
        min=1,
        max=4096,
    ),
]
Border: TypeAlias = Annotated[
    int | None, flag(PICTURE, "-b --border", "The gap between cells. Default 1.", "PIXELS", min=0)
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
