"""The options that several commands share."""

from typing import Annotated, Any, TypeAlias

import typer

START, GRID, RUN, OUTPUT, MESSAGES = (
    "Starting pattern",
    "Rule and grid",
    "Run",
    "Output",
    "Messages",
)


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
