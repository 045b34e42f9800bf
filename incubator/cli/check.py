"""`incubate check`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import typer

from incubator.cli import console
from incubator.cli.options import InputFormat
from incubator.cli.start import Setting, inputs
from incubator.errors import IncubatorError
from incubator.rules import Rule
from incubator.topology import GridRequest

EPILOG = """[bold]Examples[/bold]
incubate check game.tdsl
incubate check *.rle Codd.rule
"""


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE", hidden=True)],
    input_format: InputFormat = None,
) -> int:
    """Parse pattern, game and rule files, and report every error and warning. Nothing is run."""
    as_it_is = Setting(None, None, GridRequest())
    status = 0
    for path in files:
        if path.lower().endswith(".rule"):
            parsers: list[Callable[[], object]] = [partial(Rule.parse, path)]
        else:
            items = inputs(as_it_is, [path], None, None, None, input_format, many=True)
            parsers = [item.load for item in items]
        if all([_passes(parse) for parse in parsers]):  # noqa: C419 - Every one must be tried.
            console.note(f"{path} has no errors")
        else:
            status = 1
    return status


def _passes(parse: Callable[[], object]) -> bool:
    try:
        parse()
    except IncubatorError as error:
        console.error(error)
        return False
    return True
