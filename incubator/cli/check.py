"""`incubate check`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from incubator.errors import IncubatorError
from incubator.formats.registry import Format
from incubator.jobs.setup import Setup
from incubator.jobs.sources import from_file
from incubator.memory import confined
from incubator.rules import Rule
from incubator.rules.parser import is_rule_file
from incubator.shell import console, values
from incubator.shell.options import FILES, InputFormat, MaxMemory
from incubator.shell.start import forced_format

EPILOG = """[bold]Examples[/bold]
incubate check game.tdsl
incubate check *.rle Codd.rule
"""


def command(
    files: Annotated[list[str], FILES],
    input_format: InputFormat = None,
    max_memory: MaxMemory = None,
) -> int:
    """Parse pattern, game and rule files, and report every error and warning. Nothing is run."""
    forced = forced_format(input_format)
    with confined(values.byte_size("--max-memory", max_memory)):
        return max(_check(path, forced) for path in files)


def _check(path: str, forced: Format | None) -> int:
    if is_rule_file(path):
        parsers: list[Callable[[], object]] = [partial(Rule.parse, path)]
    else:
        parsers = [item.load for item in from_file(path, Setup(), format=forced, many=True)]
    if not all([_passes(parse) for parse in parsers]):  # noqa: C419 - Every one must be tried.
        return 1
    console.note(f"{path} has no errors")
    return 0


def _passes(parse: Callable[[], object]) -> bool:
    try:
        parse()
    except (IncubatorError, MemoryError) as error:
        console.error(error)
        return False
    return True
