"""The options that several commands share."""

from typing import Annotated, Any, TypeAlias

import typer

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


Files: TypeAlias = Annotated[
    list[str] | None,
    typer.Argument(metavar="FILE", hidden=True),
]
InputFiles: TypeAlias = Annotated[
    list[str] | None,
    flag(START, "-i --input-file", "A pattern file, or - for stdin, which is the default.", "FILE"),
]
Many: TypeAlias = Annotated[bool, flag(START, "--many", "Run every pattern of an RLE input.")]
PatternName: TypeAlias = Annotated[
    str | None, flag(START, "-p --pattern", "A shipped pattern, such as glider.", "NAME")
]
Density: TypeAlias = Annotated[
    float | None,
    flag(START, "--random", "A soup of this density, 0 to 1, that fills the size.", "DENSITY"),
]
Seed: TypeAlias = Annotated[
    int | None, flag(START, "--seed", "Makes the soup repeatable.", "N", min=0)
]
InputFormat: TypeAlias = Annotated[
    str | None, flag(START, "-F --format", "The input's format, if it must be said.", "NAME")
]
RuleText: TypeAlias = Annotated[
    str | None,
    flag(GRID, "-R --rule --game-rule", "A name or notation: HighLife, B36/S23.", "RULE"),
]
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
Threads: TypeAlias = Annotated[
    int | None, flag(RUN, "--threads", "Default: one for each core.", "N", min=1)
]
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
