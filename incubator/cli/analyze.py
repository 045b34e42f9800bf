"""`incubate analyze`."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from typing import Annotated, Any

from incubator.analysis.report import Analysis, describe
from incubator.analysis.settling import Settler
from incubator.cli import console, options, values
from incubator.cli.batch import run_all
from incubator.cli.options import OUTPUT, RUN, flag
from incubator.cli.progress import Bar
from incubator.cli.start import Input, note_b0
from incubator.cli.start_options import Start, takes_start
from incubator.engines.run import checked_generations
from incubator.formats.apgcode import common_name
from incubator.limits import DEFAULT_SETTLING_LIMIT, memory_limit
from incubator.pattern import Pattern
from incubator.rules.rule import has_apgcodes

EPILOG = """[bold]Examples[/bold]
incubate analyze -p acorn
incubate analyze -p xq4_6frc --json
incubate analyze *.rle -n 1e4 --json
"""


@takes_start
def command(
    start: Start,
    generations: Annotated[
        str | None, flag(RUN, "-n --generations", "The most to run. Default 1,000,000.", "N")
    ] = None,
    engine: options.EngineName = "auto",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    as_json: Annotated[bool, flag(OUTPUT, "--json", "An object a line for each pattern.")] = False,
    quiet: options.Quiet = False,
) -> int:
    """Say what a pattern is, and what becomes of it."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    limit = DEFAULT_SETTLING_LIMIT if generations is None else values.count("-n", generations)
    limit, engine = checked_generations(limit), values.engine(engine)
    several = start.may_be_several
    show: Callable[[dict[str, Any], Pattern], None] = _print_json if as_json else _print_table

    def analyze(item: Input) -> None:
        pattern = item.load()
        note_b0(pattern)
        with closing(Bar(item.name, limit)) as bar:
            outcome = Settler(pattern, engine, threads, bar.show).settle(limit, may_give_up=True)
            analysis = describe(pattern, outcome)
        _explain_gaps(item.name, analysis, pattern, outcome.pattern, limit)
        rule = f"{pattern.rule}{pattern.topology}"
        show({"name": item.name, "rule": rule} | asdict(analysis), pattern)
        if several and not as_json:
            console.write("\n")

    with memory_limit(values.byte_size("--max-memory", max_memory)):
        return run_all(analyze, start.inputs(), several)


def _explain_gaps(name: str, analysis: Analysis, start: Pattern, end: Pattern, limit: int) -> None:
    age = end.generation - start.generation
    if analysis.kind == "unknown" and age < limit:
        console.note(f"after {age:,} generations {name} was too large to tell what becomes of it")
    elif analysis.lifespan is not None and analysis.census is None and has_apgcodes(end.rule):
        on_a_grid = "an object may depend on the grid's edges, as none does with -t infinite"
        reason = on_a_grid if end.topology.has_edges else "its period and population are too large"
        console.note(f"{name} has no census: {reason}")


def _print_json(fields: dict[str, Any], _: Pattern) -> None:
    console.write(json.dumps(fields) + "\n")


def _print_table(fields: dict[str, Any], pattern: Pattern) -> None:
    census, code = fields.pop("census"), fields["apgcode"]
    fields["kind"] = fields["kind"].replace("_", " ")
    if name := common_name(code, pattern.rule):
        fields["apgcode"] += f" ({name})"
    first, *others = (
        [key.replace("_", " ").capitalize().replace("Apg", "apg"), value]
        for key, value in fields.items()
        if value is not None
    )
    console.table(first, others)
    if census and census != {code: 1}:
        console.write("\n")
        rows = ((count, each, common_name(each, pattern.rule)) for each, count in census.items())
        console.table(["Count", "apgcode", "Name"], rows)
