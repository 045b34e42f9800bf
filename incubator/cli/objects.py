"""`incubate objects`."""

import json
from typing import Annotated

from incubator import interrupts
from incubator.analysis.objects import Part
from incubator.jobs.objects_job import COLUMNS, ObjectsJob, PartSink, PartTable, row_of
from incubator.jobs.runner import run_job
from incubator.jobs.sources import Input
from incubator.memory import confined
from incubator.shell import console, options, values
from incubator.shell.console import TERMINAL
from incubator.shell.options import OUTPUT, flag, takes_groups
from incubator.shell.start import Start

EPILOG = """[bold]Examples[/bold]
incubate -p r-pentomino --until-stable | incubate objects
incubate objects synthesis.rle --rewind 100
incubate objects *.rle -o objects.csv
"""
_HEADINGS = ["apgcode", "Name", "Kind", "Period", "Moves", "Cells", "X", "Y", "Width", "Height"]


@takes_groups
def command(
    start: Start,
    max_memory: options.MaxMemory = None,
    output: Annotated[
        str | None,
        flag(OUTPUT, "-o --output-file", "A row for each object: CSV, .jsonl or .json.", "FILE"),
    ] = None,
    as_json: Annotated[bool, flag(OUTPUT, "--json", "A line of JSON for each object.")] = False,
    quiet: options.Quiet = False,
) -> int:
    """List the objects of a pattern, where they are now."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    with confined(values.byte_size("--max-memory", max_memory), None):
        inputs = start.inputs(start.setup())
        sink: PartSink = _JsonLines() if as_json else _Pages(inputs.are_several)
        job = ObjectsJob(inputs, sink if output is None else PartTable(output, TERMINAL))
        run_job(job, TERMINAL)
    return int(bool(job.failed))


class _JsonLines(PartSink):
    is_stream = True

    def take(self, item: Input, parts: list[Part]) -> None:
        records = (dict(zip(COLUMNS, row_of(item, part), strict=True)) for part in parts)
        with interrupts.allowed():  # A pipe's reader may never take it.
            console.write("".join(f"{json.dumps(each)}\n" for each in records))


class _Pages(PartSink):
    """A table for each pattern. If there are several, its rows start with the pattern's name."""

    is_stream = True

    def __init__(self, are_several: bool) -> None:
        self._are_several = are_several

    def take(self, item: Input, parts: list[Part]) -> None:
        first = 0 if self._are_several else 1
        rows = (map(_as_text, row_of(item, part)[first:]) for part in parts)
        with interrupts.allowed():
            console.table(["Pattern", *_HEADINGS][first:], rows)
            console.write("\n" * self._are_several)


def _as_text(value: object) -> object:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return "-" if value is None else "still life" if value == "still_life" else value
