"""Analysing patterns, each under its own rule or under each of many, on threads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from itertools import groupby, islice
from typing import Any, NamedTuple

from incubator import arguments, interrupts
from incubator.analysis.report import Analysis, analyzed
from incubator.analysis.under_rules import GIVEN_UP, UnderRules
from incubator.jobs.input_job import InputJob
from incubator.jobs.reporter import SILENT, Reporter
from incubator.jobs.rule_lists import Entry, RuleList, listed
from incubator.jobs.runner import Sink
from incubator.jobs.setup import note_b0
from incubator.jobs.sources import Input, Inputs
from incubator.jobs.tables import Table
from incubator.jobs.workers import Workers
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.pattern import Pattern, checked_pattern, with_rule
from incubator.rules import Rule
from incubator.simulation import ENGINE_NAMES, Stepper, many
from incubator.storage import files
from incubator.topology import Topology

_PROBED_AT_A_TIME = 128


class Finding(NamedTuple):
    """The `analysis` of a pattern under one `rule`, on a `topology`."""

    rule: Rule
    topology: Topology
    analysis: Analysis


def fields_of(item: Input, finding: Finding) -> dict[str, Any]:
    return {"name": item.name, "rule": f"{finding.rule}{finding.topology}"} | vars(finding.analysis)


def analyze_rules(
    pattern: Pattern,
    rules: Rule | str | Iterable[Rule | str],
    generations: int = DEFAULT_SETTLING_LIMIT,
    *,
    topology: Topology | str | None = None,
    engine: str = "auto",
    threads: int | None = None,
) -> Iterator[Finding]:
    """Analyze a `pattern` under each of `rules`. Return an iterator of `rule, topology, analysis`.

    Each run is limited to so many `generations`, and one that explodes is soon `unknown`.
    `topology`, `engine` and `threads` are as for `analyze`.

    >>> [each.analysis.kind for each in analyze_rules(named("glider"), ["Life", "B3/S"])]
    ['spaceship', 'dies']
    """
    checked_pattern(pattern)

    def start(entry: Entry) -> Pattern:
        return with_rule(pattern, entry.rule, entry.suffix if topology is None else topology)

    limit, engine = (
        arguments.generations(generations),
        arguments.choice("engine", engine, ENGINE_NAMES),
    )
    tasks, workers = tasks_for(start, listed(rules), limit, engine), Workers(threads, None)

    def findings() -> Iterator[Finding]:
        with workers.started() as pool:
            for part in pool.results(_analysed, tasks):
                yield from part

    return findings()


class AnalyzeSettings(NamedTuple):
    """`rules` makes the list of many rules from a seed, if there is such a list."""

    inputs: Inputs
    limit: int = DEFAULT_SETTLING_LIMIT
    rules: Callable[[int], RuleList] | None = None
    engine: str = "auto"
    threads: int | None = None
    is_a_sample: bool = False


class FindingSink(Sink):
    """`place` is the pattern that it has reached, and how many of its rules are done."""

    place = 0, 0

    def take(self, item: Input, findings: list[Finding]) -> None:
        raise NotImplementedError


class FindingTable(Table, FindingSink):
    def __init__(self, target: str, reporter: Reporter) -> None:
        super().__init__(target, reporter)
        self.place = 0, 0
        self.columns = "name", "rule", *(each.name for each in fields(Analysis))

    def take(self, item: Input, findings: list[Finding]) -> None:
        self.add([[*fields_of(item, finding).values()] for finding in findings])


class AnalyzeJob(InputJob):
    def __init__(self, settings: AnalyzeSettings, sink: FindingSink) -> None:
        listed = settings.rules and [*settings.rules(0).identity()]
        name = sink.path and sink.path.name
        super().__init__(settings.inputs, (name, settings.limit, listed))
        files.reserved(self.reads, {"output": sink.path})
        self._asked, self._sink, self.sinks = settings, sink, [sink]
        self.workers = settings.rules and Workers(settings.threads, None)

    def is_done(self, index: int) -> bool:
        return self._sink.place[0] > index

    def work(self) -> None:
        if self._asked.is_a_sample and self.inputs.seed is None:
            self.runner.reporter.note(f"the seed is {self.seed}")
        super().work()

    def do(self, index: int, item: Input) -> None:
        if self._asked.rules:
            self._under_rules(index, item, self._asked.rules(self.seed))
        else:
            finding = self._alone(item, self.load(index, item))
            self._sink.place = index + 1, 0
            self._sink.take(item, [finding])

    def _alone(self, item: Input, start: Pattern) -> Finding:
        """With a note on anything that could not be told."""
        limit, engine, threads = self._asked.limit, self._asked.engine, self._asked.threads
        reporter = self.runner.reporter
        note_b0(start.rule, start.topology, reporter)
        with self.runner.progress(item.name, limit) as after_step, interrupts.allowed():
            analysis, end = analyzed(start, limit, engine, threads, after_step)

        age = end.generation - start.generation
        if analysis.kind == "unknown" and age < limit:
            reporter.note(
                f"after {age:,} generations {item.name} was too large to tell what becomes of it"
            )
        elif analysis.lifespan is not None and analysis.census is None and end.rule.has_apgcodes:
            reason = "its period and population are too large"
            if start.topology.has_edges:
                reason = "an object may depend on the grid's edges, as none does with "
                reason += "`topology=infinite`"
            reporter.note(f"{item.name} has no census: {reason}")
        return Finding(start.rule, start.topology, analysis)

    def _under_rules(self, index: int, item: Input, rules: RuleList) -> None:
        """With a note on the rules that were given up."""
        sink, runner, setup = self._sink, self.runner, self.inputs.setup

        def start(entry: Entry) -> Pattern:
            assert item.load_with
            return item.load_with(setup._replace(rule=entry.rule, grid=entry.suffix or setup.grid))

        first = done = sink.place[1] if sink.place[0] == index else 0
        if first:
            runner.reporter.note(f"going on from rule {first + 1:,} for {item.name}")
        left, given_up = rules.sliced(slice(done, None)), 0
        with interrupts.allowed():
            tasks = tasks_for(start, left, self._asked.limit, self._asked.engine, runner.reporter)
        with runner.progress(item.name, len(rules), "rules") as after_step:
            for part in runner.results(_analysed, tasks):
                done += len(part)
                given_up += sum(finding.analysis is GIVEN_UP for finding in part)
                sink.place = (index, done) if done < len(rules) else (index + 1, 0)
                sink.take(item, part)
                after_step(done)
        if given_up:
            runner.reporter.note(
                f"{item.name} explodes under {given_up:,} of {done - first:,} rules, so those were "
                "given up as unknown"
            )


def tasks_for(
    start: Callable[[Entry], Pattern],
    rules: RuleList,
    limit: int,
    engine: str,
    reporter: Reporter = SILENT,
) -> Iterator[tuple[UnderRules, list[Rule]]]:
    """Some rules at a time. A rule that cannot run the pattern is refused now, before the first."""
    shared: dict[Topology | None, UnderRules] = {}  # For the rules that can be data, by suffix.

    def analyser_for(entry: Entry) -> UnderRules:
        if not many.can_be_data(entry.rule):  # Its soup, say, may have other states.
            return UnderRules(start(entry), limit, engine)
        if entry.suffix not in shared:
            shared[entry.suffix] = UnderRules(start(entry), limit, engine)
        return shared[entry.suffix]

    for entry in rules.examples:
        pattern = analyser_for(entry).start
        Stepper(pattern, rule=entry.rule, engine=engine)
        note_b0(entry.rule, pattern.topology, reporter)

    def tasks() -> Iterator[tuple[UnderRules, list[Rule]]]:
        for analyser, entries in groupby(rules, analyser_for):
            size = _PROBED_AT_A_TIME if analyser.can_probe else 1
            while part := [entry.rule for entry in islice(entries, size)]:
                yield analyser, part

    return tasks()


def _analysed(task: tuple[UnderRules, list[Rule]]) -> list[Finding]:
    analyser, part = task
    pairs = zip(part, analyser.analyses(part), strict=True)
    return [Finding(rule, analyser.start.topology, analysis) for rule, analysis in pairs]
