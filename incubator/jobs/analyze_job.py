"""Analysing patterns, each under its own rule or under each of many, on threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from dataclasses import fields
from functools import partial
from itertools import groupby, islice
from math import inf
from typing import Any, NamedTuple

from incubator import arguments, interrupts
from incubator.analysis.report import OUT_OF_TIME, TOO_LARGE, Analysis, analyzed
from incubator.analysis.under_rules import GIVEN_UP, UnderRules
from incubator.errors import IncubatorError
from incubator.jobs.input_job import InputJob
from incubator.jobs.reporter import SILENT, Reporter
from incubator.jobs.rule_lists import Entry, RuleList, listed
from incubator.jobs.runner import Runner, Sink
from incubator.jobs.setup import note_b0
from incubator.jobs.sources import Input, Inputs
from incubator.jobs.tables import Table
from incubator.jobs.workers import Workers
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.pattern import Pattern, checked_pattern, with_rule
from incubator.rules import Rule
from incubator.simulation import ENGINE_NAMES, Stepper, checked_threads, many
from incubator.storage import files
from incubator.topology import Topology

_PROBED_AT_A_TIME = 128
_AHEAD_PER_THREAD, _MOST_BYTES_AHEAD = 128, 2**25  # Of patterns that wait for their turn.
_QUICK_SECONDS, _SECONDS_BETWEEN_LOOKS = 0.01, 0.05

# A new column goes last, so that scripts keep working.
_OF_ANALYSIS = [each.name for each in fields(Analysis) if each.name != "reason"]
_NO_FIELDS = dict.fromkeys(["name", "rule", *_OF_ANALYSIS, "path", "reason", "error"])


class Finding(NamedTuple):
    """The `analysis` of a pattern under one `rule`, on a `topology`."""

    rule: Rule
    topology: Topology
    analysis: Analysis


def fields_of(item: Input, finding: Finding) -> dict[str, Any]:
    return _origin(item) | {"rule": f"{finding.rule}{finding.topology}"} | vars(finding.analysis)


def _origin(item: Input) -> dict[str, Any]:
    return _NO_FIELDS | {"name": item.name, "path": item.path and str(item.path)}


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
    time_limit: float | None = None  # In seconds, for each pattern under each rule.


class FindingSink(Sink):
    """`place` is the pattern that it has reached, and how many of its rules are done."""

    place = 0, 0

    def take(self, item: Input, findings: list[Finding]) -> None:
        raise NotImplementedError

    def take_error(self, item: Input, message: str) -> None:
        """A pattern has failed, and the reporter has been told."""


class FindingTable(Table, FindingSink):
    """A table of nothing but errors replaces no file, since a mistyped input would cost that."""

    def __init__(self, target: str, reporter: Reporter) -> None:
        super().__init__(target, reporter)
        self.place, self.columns, self._has_findings = (0, 0), [*_NO_FIELDS], False

    def open(self, runner: Runner, saved: Any) -> None:
        super().open(runner, saved)
        self._has_findings = bool(self.count and saved["has_findings"])

    def saved(self) -> Any:
        return (saved := super().saved()) and saved | {"has_findings": self._has_findings}

    def finish(self) -> None:
        if not self._has_findings and self.path and self.path.exists():
            self.runner.reporter.note(f"nothing was analysed, so {self.path} is left as it was")
            self.count = 0
        super().finish()

    def take(self, item: Input, findings: list[Finding]) -> None:
        self._has_findings = True
        self.add([[*fields_of(item, finding).values()] for finding in findings])

    def take_error(self, item: Input, message: str) -> None:
        self.add([[*(_origin(item) | {"error": message}).values()]])


class _Ahead:
    """A pattern that a thread analyses ahead of its turn."""

    def __init__(self) -> None:
        self.future = Future[tuple[Finding, str]]()
        self.generations, self.is_wanted = 0, True

    def report(self, generations: int) -> None:
        self.generations = generations
        if not self.is_wanted:
            raise CancelledError


class AnalyzeJob(InputJob):
    def __init__(self, settings: AnalyzeSettings, sink: FindingSink) -> None:
        listed = settings.rules and [*settings.rules(0).identity()]
        name = sink.path and sink.path.name
        limits = settings.limit, settings.time_limit
        super().__init__(settings.inputs, (name, limits, listed, settings.inputs.paths))
        files.reserved(self.reads, {"output": sink.path})
        self._asked, self._sink, self.sinks = settings, sink, [sink]
        is_shared = settings.rules or (self.several and checked_threads(settings.threads) > 1)
        self.workers = Workers(settings.threads, None) if is_shared else None
        self.several |= isinstance(sink, FindingTable)  # Even one pattern that fails has a row.
        self._ahead: dict[int, _Ahead] = {}  # By index.

    def is_done(self, index: int) -> bool:
        return self._sink.place[0] > index

    def work(self) -> None:
        if self._asked.is_a_sample:
            self.tell_seed()
        super().work()

    def left_of(self, items: Iterator[tuple[int, Input]]) -> Iterator[tuple[int, Input]]:
        """With several patterns and threads, those that come next are started ahead of their turn.

        Many may wait behind one that is slow, but none waits for a stream.
        """
        if self._asked.rules or not self.workers:
            yield from items
            return
        waiting, size = deque[tuple[int, Input, int]](), 0
        most, is_streamed = _AHEAD_PER_THREAD * self.runner.pool.threads(), self.settings is None
        try:
            for index, item in items:
                its_size = 0 if index in self.failed else self._start_ahead(index, item)
                waiting.append((index, item, its_size))
                size += its_size
                while waiting and (
                    len(waiting) > most
                    or size > _MOST_BYTES_AHEAD
                    or (is_streamed and not item.is_followed)
                    or waiting[0][0] not in self._ahead
                    or self._ahead[waiting[0][0]].future.done()
                ):
                    size -= waiting[0][2]
                    yield waiting.popleft()[:2]
            yield from (each[:2] for each in waiting)
        finally:
            for ahead in self._ahead.values():
                ahead.future.cancel()
                ahead.is_wanted = False

    def _start_ahead(self, index: int, item: Input) -> int:
        """Hand a pattern to a thread, and say how many bytes it holds meanwhile.

        A quick one is done here instead. Its time goes on Python, which threads would only slow.
        """
        ahead, pool = self._ahead.setdefault(index, _Ahead()), self.runner.pool
        seconds, size = self._asked.time_limit, len(item.source.text if item.source else "")
        try:
            start = self.load(index, item)
            with interrupts.allowed():
                quick = self._alone(
                    item, 1, min(seconds or inf, _QUICK_SECONDS), ahead.report, start
                )
        except (IncubatorError, MemoryError) as failure:  # It is reported in its turn.
            ahead.future.set_exception(failure)
            return size
        if quick[0].analysis is not OUT_OF_TIME:
            ahead.future.set_result(quick)
            return size
        threads = 1 if self.inputs.many else max(pool.threads() // len(self.inputs.paths), 1)
        ahead.future = pool.submit(
            partial(self._alone, item, threads, seconds, ahead.report), start
        )
        return size + start.packed.nbytes

    def do(self, index: int, item: Input) -> None:
        if self._asked.rules:
            self._under_rules(index, item, self._asked.rules(self.seed))
            return
        with self.runner.progress(item.name, self._asked.limit) as after_step:
            if ahead := self._ahead.get(index):
                while not wait([ahead.future], _SECONDS_BETWEEN_LOOKS).done:
                    after_step(ahead.generations)
                finding, note = self._ahead.pop(index).future.result()
            else:
                start = self.load(index, item)
                threads, seconds = self._asked.threads, self._asked.time_limit
                with interrupts.allowed():
                    finding, note = self._alone(item, threads, seconds, after_step, start)
        note_b0(finding.rule, finding.topology, self.runner.reporter)
        if note:
            self.runner.reporter.note(note)
        self._sink.place = index + 1, 0
        self._sink.take(item, [finding])

    def skip(self, index: int, item: Input, message: str) -> None:
        if not self.is_done(index):
            self._sink.place = index + 1, 0
            self._sink.take_error(item, message)

    def _alone(
        self,
        item: Input,
        threads: int | None,
        seconds: float | None,
        report: Callable[[int], None],
        start: Pattern,
    ) -> tuple[Finding, str]:
        """A pattern under its own rule, and a note on anything that could not be told."""
        limit, engine = self._asked.limit, self._asked.engine
        analysis, end = analyzed(start, limit, engine, threads, report, seconds=seconds)
        age, note = end.generation - start.generation, ""
        if analysis is TOO_LARGE:
            note = f"after {age:,} generations {item.name} was too large to tell what becomes of it"
        elif analysis.lifespan is not None and analysis.census is None and end.rule.has_apgcodes:
            reason = "its period and population are too large"
            if start.topology.has_edges:
                reason = "an object may depend on the grid's edges, as none does with "
                reason += "`topology=infinite`"
            note = f"{item.name} has no census: {reason}"
        return Finding(start.rule, start.topology, analysis), note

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
            asked = self._asked
            tasks = tasks_for(
                start, left, asked.limit, asked.engine, asked.time_limit, runner.reporter
            )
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
    seconds: float | None = None,
    reporter: Reporter = SILENT,
) -> Iterator[tuple[UnderRules, list[Rule]]]:
    """Some rules at a time. A rule that cannot run the pattern is refused now, before the first."""
    shared: dict[Topology | None, UnderRules] = {}  # For the rules that can be data, by suffix.

    def analyser_for(entry: Entry) -> UnderRules:
        if not many.can_be_data(entry.rule):  # Its soup, say, may have other states.
            return UnderRules(start(entry), limit, engine, seconds)
        if entry.suffix not in shared:
            shared[entry.suffix] = UnderRules(start(entry), limit, engine, seconds)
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
