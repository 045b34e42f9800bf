"""`incubate analyze` with many rules, which prints a line for each."""

import json

from incubator.cli.batch import run_all
from incubator.errors import ArgumentError, printable
from incubator.jobs.analyze_rules import Finding, analyze_input_under_rules
from incubator.jobs.sources import STANDARD_STREAM, Input
from incubator.jobs.workers import Workers
from incubator.shell import console
from incubator.shell.console import TERMINAL
from incubator.shell.rule_options import ManyRules
from incubator.shell.start import Start
from incubator.soups import checked_seed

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


def run(
    start: Start, many: ManyRules, limit: int, engine: str, threads: int | None, as_json: bool
) -> int:
    from_stdin = [*start.paths, *(start.add or [])] if start.names_a_pattern else [STANDARD_STREAM]
    if many.rules_file == STANDARD_STREAM and STANDARD_STREAM in from_stdin:
        raise ArgumentError("stdin can be read only once")
    sample, seed, workers = many.sample_size(), checked_seed(start.seed), Workers(threads, None)
    rules = many.after([] if start.rule is None else [start.rule]).chosen(sample, seed)
    if sample and start.seed is None:
        console.note(f"the seed is {seed}")
    if sample:
        start = start._replace(seed=None if start.density is None else seed)
    setup, several = start._replace(rule=None).setup(), start.may_be_several
    items, columns = start.inputs(setup), {"name": ("Name", 16)} if several else {}
    columns |= _COLUMNS
    heading = "" if as_json else _line({key: title for key, (title, _) in columns.items()}, columns)

    def analyze(item: Input) -> None:
        nonlocal heading
        for part in analyze_input_under_rules(item, setup, rules, limit, engine, workers, TERMINAL):
            fields = (_fields(item, finding) for finding in part)
            lines = (
                f"{json.dumps(each)}\n" if as_json else _line(each, columns) for each in fields
            )
            console.write(heading + "".join(lines))
            heading = ""

    return run_all(analyze, items, several)


def _fields(item: Input, finding: Finding) -> dict[str, object]:
    return {"name": item.name, "rule": f"{finding.rule}{finding.topology}"} | vars(finding.analysis)


def _line(fields: dict[str, object], columns: dict[str, tuple[str, int]]) -> str:
    cells = (
        str("-" if fields[key] is None else fields[key]).ljust(width)
        for key, (_, width) in columns.items()
    )
    return printable("  ".join(cells)) + "\n"
