"""`incubate analyze`."""

import json
from typing import Annotated, Any

from incubator import arguments
from incubator.cli.batch import run_all
from incubator.formats.apgcode import common_name
from incubator.jobs.analyze import analyze_input
from incubator.jobs.sources import Input
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.memory import confined
from incubator.rules import Rule
from incubator.shell import console, options, values
from incubator.shell.console import TERMINAL
from incubator.shell.options import OUTPUT, RUN, flag, takes_groups
from incubator.shell.rule_options import ManyRules
from incubator.shell.start import Start

EPILOG = """[bold]Examples[/bold]
incubate analyze -p acorn
incubate analyze -p xq4_6frc --json
incubate analyze *.rle -n 1e4 --json
incubate analyze -p glider -n 200 --rule-range B3a/S2a B2-a345/S0234 --sample 1e4 | grep spaceship
"""
_PAIRS = {"population_range": " to ", "box": "x", "rule_range": " ", "isotropic_range": " "}


@takes_groups
def command(
    start: Start,
    many_rules: ManyRules,
    generations: Annotated[
        str | None, flag(RUN, "-n --generations", "The most to run. Default 1,000,000.", "N")
    ] = None,
    engine: options.EngineName = "auto",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    as_json: Annotated[bool, flag(OUTPUT, "--json", "An object a line for each result.")] = False,
    quiet: options.Quiet = False,
) -> int:
    """Say what a pattern is, and what becomes of it."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    limit = DEFAULT_SETTLING_LIMIT if generations is None else values.count("-n", generations)
    limit, engine, several = (
        arguments.generations(limit),
        values.engine(engine),
        start.may_be_several,
    )

    def analyze(item: Input) -> None:
        pattern, rule, analysis = analyze_input(item, limit, engine, threads, TERMINAL)
        fields = {"name": item.name, "rule": f"{pattern.rule}{pattern.topology}"} | vars(analysis)
        if as_json:
            console.write(json.dumps(fields) + "\n")
        else:
            _print_table(fields, rule)
            console.write("\n" * several)

    with confined(values.byte_size("--max-memory", max_memory), threads):
        if many_rules.sample_size() or many_rules.are_given:
            from incubator.cli import analyze_rules  # Most runs never need to import it.

            return analyze_rules.run(start, many_rules, limit, engine, threads, as_json)
        return run_all(analyze, start.inputs(start.setup()), several)


def _print_table(fields: dict[str, Any], rule: Rule) -> None:
    census, growth, code = fields.pop("census"), fields.pop("growth"), fields["apgcode"]
    fields["kind"] = fields["kind"].replace("_", " ")
    if name := common_name(code, rule):
        fields["apgcode"] += f" ({name})"
    fields |= {f"growth_{key}": value for key, value in (growth or {}).items()}
    first, *others = (
        [key.replace("_", " ").capitalize().replace("Apg", "apg"), _as_text(key, value)]
        for key, value in fields.items()
        if value is not None
    )
    console.table(first, others)
    if census and census != {code: 1}:
        console.write("\n")
        rows = ((count, each, common_name(each, rule)) for each, count in census.items())
        console.table(["Count", "apgcode", "Name"], rows)


def _as_text(key: str, value: Any) -> str:
    """A range of rules is as `--rule-range` takes it."""
    if key in _PAIRS:
        return _PAIRS[key].join(map(str, value))
    return f"{value:.{1 if key == 'heat' else 2}f}" if isinstance(value, float) else str(value)
