"""`incubate patterns`."""

from typing import Annotated

import typer

from incubator.formats import comments, read, shipped
from incubator.shell import console, values

EPILOG = """[bold]Examples[/bold]
incubate patterns
incubate patterns glider > glider.rle
"""


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", hidden=True, autocompletion=values.pattern_names)
    ] = None,
) -> None:
    """List the shipped patterns, or print one as RLE."""
    if name is not None:
        console.write(shipped.path_of(name).read_text("utf-8"))
        return
    rows = []
    for path in shipped.paths():
        pattern = read(path)
        about = next(line for line in pattern.comments if line.startswith("#C"))
        size = f"{pattern.bounds.width}x{pattern.bounds.height}"
        rows.append((path.stem, pattern.rule, size, comments.to_prose(about)))
    console.table(["Name", "Rule", "Size", "What it is"], rows)
