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
    """Report every fault in pattern, game and rule files. Nothing is run."""
    forced = forced_format(input_format)
    with confined(values.byte_size("--max-memory", max_memory)):
        bad = sum(not _is_sound(path, forced) for path in files)
    if len(files) > 1:
        verdict = f"{bad:,} {'has' if bad == 1 else 'have'}" if bad else "none has"
        console.note(f"of {len(files):,} files, {verdict} errors")
    elif not bad:
        console.note(f"{files[0]} has no errors")
    return min(bad, 1)


def _is_sound(path: str, forced: Format | None) -> bool:
    if is_rule_file(path):
        parsers: list[Callable[[], object]] = [partial(Rule.parse, path)]
    else:
        parsers = [item.load for item in from_file(path, Setup(), format=forced, many=True)]
    return all([_passes(parse) for parse in parsers])  # noqa: C419 - Every one must be tried.


def _passes(parse: Callable[[], object]) -> bool:
    try:
        parse()
    except (IncubatorError, MemoryError) as error:
        console.error(error)
        return False
    return True
