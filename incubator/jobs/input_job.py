"""A job that takes its patterns in turn. One that is bad is reported, and the rest still run."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from incubator import interrupts
from incubator.errors import IncubatorError, MemoryLimitError, WriteError
from incubator.jobs.checkpoint import digest_of
from incubator.jobs.runner import Job, Runner
from incubator.jobs.setup import UnknownRuleError
from incubator.jobs.sources import Input, Inputs
from incubator.memory import explained
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.soups import checked_seed, seeded


class InputJob(Job):
    """A pattern is known by its index among the inputs. `failed` has the message of each that was
    bad. A job that goes on tries it again, or if it is too late for that, reports it again.

    Only a pattern can say which rule file it needs. So the checkpoint has a digest of the rule of
    the first pattern to name each, and a job that goes on loads those patterns to compare them.
    """

    def __init__(self, inputs: Inputs, settings: object) -> None:
        identity, self.several = inputs.identity(), inputs.are_several
        self.settings, self.reads = identity and (identity, settings), inputs.files
        self.inputs, self.seed = inputs, checked_seed(inputs.seed)
        self.is_seed_told = False  # By a note, or by the results themselves.
        self.failed: dict[int, str] = {}
        self._rules: dict[int, Rule | None] = {}  # None for a pattern that could not be loaded.
        self._rules_seen: set[object] = set()
        self._earlier_rules: dict[str, str] = {}
        self._faults = Counter[str]()

    @abstractmethod
    def is_done(self, index: int) -> bool:
        """Whether the sinks have all that they want of this pattern."""

    def is_passed(self, index: int) -> bool:
        """Whether some sink has gone beyond this pattern, and so can no longer take it."""
        return self.is_done(index)

    @abstractmethod
    def do(self, index: int, item: Input) -> None: ...

    def skip(self, index: int, item: Input, message: str) -> None:
        """This pattern has failed, now or in an earlier process."""

    def left_of(self, items: Iterator[tuple[int, Input]]) -> Iterator[tuple[int, Input]]:
        """Those that must be done one by one."""
        return items

    def work(self) -> None:
        items = enumerate(self.inputs._replace(seed=self.seed).items(self.runner.reporter))
        self.failed = {at: fault for at, fault in self.failed.items() if self.is_passed(at)}
        goes_on = self.runner.checkpoint.exists
        for index, item in self.left_of(self._not_done(items) if goes_on else items):
            if index in self.failed:
                self._report(index, item, f"before the job was stopped, {self.failed[index]}")
            else:
                self._attempt(index, item)
        for message, count in self._faults.items():
            if count > 1:
                self.runner.reporter.failed(f"in {count:,} worlds in all, {message}")

    def _not_done(self, items: Iterator[tuple[int, Input]]) -> Iterator[tuple[int, Input]]:
        reporter, has_skipped = self.runner.reporter, False
        for index, item in items:
            if index not in self.failed:
                if self.is_done(index):
                    has_skipped = True
                    continue
                if has_skipped:
                    reporter.note(f"going on from pattern {index + 1:,}, {item.name}")
                    has_skipped = False
            yield index, item
        if has_skipped:
            reporter.note("going on from the last result")

    def load(self, index: int, item: Input) -> Pattern:
        try:
            with interrupts.allowed():
                pattern = item.load()
        except IncubatorError as error:
            if not isinstance(error, MemoryLimitError):  # The next process may have more.
                self._rules[index] = None
            raise
        rule = pattern.rule
        if (key := (rule, rule.spelling, item.path and item.path.parent)) not in self._rules_seen:
            self._rules_seen.add(key)
            self._rules[index] = rule
            is_unused = self.inputs.density is None and not rule.chances
            if is_unused and self.inputs.setup.seed is not None:
                self.runner.reporter.note(f"`seed` changes nothing, since {rule} has no chances")
        return self._seeded(index, pattern)

    def _seeded(self, index: int, pattern: Pattern) -> Pattern:
        """Pattern i gets the job's seed plus i, unless it has its own and none was given."""
        if pattern.rule.chances and (pattern.seed is None or self.inputs.seed is not None):
            pattern = seeded(pattern, self.seed + index)
        if pattern.seed == self.seed + index:
            self.tell_seed()
        return pattern

    def tell_seed(self) -> None:
        """A seed that was drawn is noted once, so that the job can be repeated."""
        if self.inputs.seed is None and not self.is_seed_told:
            self.is_seed_told = True
            self.runner.reporter.note(f"the seed is {self.seed}")

    def _attempt(self, index: int, item: Input) -> None:
        self.runner.between_steps()
        try:
            self.do(index, item)
        except (IncubatorError, MemoryError) as failure:
            if not self.several or isinstance(failure, WriteError | UnknownRuleError):
                self._rules = {at: rule for at, rule in self._rules.items() if rule or at != index}
                raise
            error = explained(failure) if isinstance(failure, MemoryError) else failure
            self.failed[index] = str(error) if error.place else f"{item.name}: {error}"
            self._report(index, item, self.failed[index], error.message)

    def _report(self, index: int, item: Input, message: str, fault: str | None = None) -> None:
        """A fault that many worlds of an array share is reported for the first, then counted."""
        is_shared = bool(fault and item.source and item.source.batch)
        self._faults[fault or ""] += is_shared
        if not is_shared or self._faults[fault or ""] == 1:
            self.runner.reporter.failed(message)
        self.skip(index, item, message)

    def open(self, runner: Runner, saved: Any) -> None:
        super().open(runner, saved)
        if saved:
            self.seed = saved["seed"]
            self.failed, self._earlier_rules = dict(saved["failed"]), saved["rules"]

    def saved(self) -> dict[str, Any]:
        rules = {str(index): _rule_digest(rule) for index, rule in self._rules.items()}
        failed = [*self.failed.items()]
        return {"seed": self.seed, "failed": failed, "rules": self._earlier_rules | rules}

    def accepts(self, saved: Any) -> bool:
        rules, items = saved["rules"], self.inputs._replace(seed=saved["seed"]).items()
        with interrupts.allowed():
            return all(
                rules[str(index)] == _rule_digest(_rule_of(item))
                for index, item in enumerate(islice(items, max(map(int, rules), default=-1) + 1))
                if str(index) in rules
            )


def _rule_of(item: Input) -> Rule | None:
    try:
        return item.load().rule
    except MemoryLimitError:
        raise
    except IncubatorError:
        return None


def _rule_digest(rule: Rule | None) -> str:
    return digest_of(rule and (str(rule), rule.states, rule.fingerprint, rule.colours, rule.text))
