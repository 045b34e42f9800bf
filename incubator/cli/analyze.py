"""`incubate analyze`."""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from incubator import arguments, interrupts
from incubator.errors import ArgumentError, printable
from incubator.formats.apgcode import common_name
from incubator.jobs.analyze_job import (
    AnalyzeJob,
    AnalyzeSettings,
    Finding,
    FindingSink,
    FindingTable,
    fields_of,
)
from incubator.jobs.rule_lists import RuleList
from incubator.jobs.runner import run_job
from incubator.jobs.sources import Input, Inputs
from incubator.jobs.streams import STANDARD_STREAM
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
incubate analyze *.rle --time-limit 1 -o results.csv
incubate analyze -p glider -n 200 --rule-range B3a/S2a B2-a345/S0234 --sample 1e4 | grep spaceship
"""
# Each field's heading and width. Lines are printed as they come, so those cannot be fitted.
_COLUMNS = {
    "kind": ("Kind", 10),
    "period": ("Period", 6),
    "speed": ("Speed", 16),
    "lifespan": ("Lifespan", 8),
    "final_population": ("Population", 10),
    "apgcode": ("apgcode", 16),
    "rule": ("Rule", 0),
}
_PAIRS = {"population_range": " to ", "box": "x", "rule_range": " ", "isotropic_range": " "}


@takes_groups
def command(
    start: Start,
    many_rules: ManyRules,
    generations: Annotated[
        str | None, flag(RUN, "-n --generations", "The most to run. Default 1,000,000.", "N")
    ] = None,
    time_limit: Annotated[
        float | None,
        flag(RUN, "--time-limit", "For each pattern, after which it is unknown.", "SECONDS"),
    ] = None,
    engine: options.EngineName = "auto",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    output: Annotated[
        str | None,
        flag(OUTPUT, "-o --output-file", "A row for each result: CSV, .jsonl or .json.", "FILE"),
    ] = None,
    as_json: Annotated[bool, flag(OUTPUT, "--json", "An object a line for each result.")] = False,
    quiet: options.Quiet = False,
) -> int:
    """Say what a pattern is, and what becomes of it."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    limit = DEFAULT_SETTLING_LIMIT if generations is None else values.count("-n", generations)
    if time_limit is not None and not time_limit > 0:
        raise ArgumentError(f"--time-limit must be more than 0 seconds, not {time_limit:g}")
    with confined(values.byte_size("--max-memory", max_memory), threads):
        rules = _rules(start, many_rules)
        inputs = _inputs(start, many_rules)
        settings = AnalyzeSettings(
            inputs,
            arguments.generations(limit),
            rules,
            values.engine(engine),
            threads,
            is_a_sample=bool(many_rules.sample),
            time_limit=time_limit,
        )
        if output is not None:
            sink: FindingSink = FindingTable(output, TERMINAL)
        elif as_json:
            sink = _JsonLines()
        else:
            sink = _Lines(inputs.are_several) if rules else _Pages(inputs.are_several)
        run_job(job := AnalyzeJob(settings, sink), TERMINAL)
    return int(bool(job.failed))


def _rules(start: Start, many: ManyRules) -> Callable[[int], RuleList] | None:
    if not (many.sample_size() or many.are_given):
        return None
    from_stdin = [*start.paths, *(start.add or [])] if start.names_a_pattern else [STANDARD_STREAM]
    if many.rules_file == STANDARD_STREAM and STANDARD_STREAM in from_stdin:
        raise ArgumentError("stdin can be read only once")
    return partial(
        many.after([] if start.rule is None else [start.rule]).chosen, many.sample_size()
    )


def _inputs(start: Start, many: ManyRules) -> Inputs:
    """With many rules, -R is the first of them."""
    if not many.are_given:
        return start.inputs(start.setup())
    own = start._replace(rule=None)
    inputs = own.inputs(own.setup())
    return inputs._replace(others=(*inputs.others, *filter(None, [many.rules_file])))


class _JsonLines(FindingSink):
    is_stream = True

    def take(self, item: Input, findings: list[Finding]) -> None:
        _print("".join(f"{json.dumps(fields_of(item, each))}\n" for each in findings))


class _Lines(FindingSink):
    """A line for each rule."""

    is_stream = True

    def __init__(self, is_named: bool) -> None:
        self._columns = ({"name": ("Name", 16)} if is_named else {}) | _COLUMNS
        self._heading = self._line({key: title for key, (title, _) in self._columns.items()})

    def take(self, item: Input, findings: list[Finding]) -> None:
        rows = (fields_of(item, each) | {"rule": self._rule_of(each)} for each in findings)
        _print(self._heading + "".join(map(self._line, rows)))
        self._heading = ""

    @staticmethod
    def _rule_of(finding: Finding) -> str:
        """A MAP tells a reader nothing, so one that has a name, such as Rule30, goes by that."""
        rule = finding.rule
        return (
            f"{rule.name if rule.name and rule.spelling[:3] == 'MAP' else rule}{finding.topology}"
        )

    def _line(self, fields: dict[str, Any]) -> str:
        cells = (
            str("-" if fields[key] is None else fields[key]).ljust(width)
            for key, (_, width) in self._columns.items()
        )
        return printable("  ".join(cells)) + "\n"


class _Pages(FindingSink):
    """A table of fields for each pattern."""

    is_stream = True

    def __init__(self, are_several: bool) -> None:
        self._gap = "\n" * are_several

    def take(self, item: Input, findings: list[Finding]) -> None:
        with interrupts.allowed():
            for finding in findings:
                _print_table(fields_of(item, finding), finding.rule)
                console.write(self._gap)


def _print(text: str) -> None:
    with interrupts.allowed():  # A pipe's reader may never take it.
        console.write(text)


def _print_table(fields: dict[str, Any], rule: Rule) -> None:
    census, growth, code = fields.pop("census"), fields.pop("growth"), fields["apgcode"]
    del fields["path"]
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
