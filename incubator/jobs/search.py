"""A soup search: its batches on threads or a cluster, and its census kept in a file."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice, takewhile
from numbers import Integral
from pathlib import Path

import numpy as np

from incubator import arguments, interrupts
from incubator.analysis import census as census_file
from incubator.analysis.census import Census
from incubator.analysis.seeded_soups import checked_symmetry
from incubator.analysis.tally import Search, Task, require_searchable
from incubator.errors import ArgumentError, FileError, Place, excerpt, warn
from incubator.jobs.given_patterns import GivenPatterns
from incubator.jobs.workers import Pool, Workers, checked_progress
from incubator.memory import uncounted
from incubator.pattern import Pattern, rule_and_suffix
from incubator.rules import Rule
from incubator.rules.parser import LIFE
from incubator.storage import files

_DEFAULT_SOUPS = 10_000
_SECONDS_BETWEEN_SAVES = 2
_NEARLY_ALL, _ENOUGH_TO_TELL = 0.9, 32  # A share of the soups, and a number of them.


def search(
    soups: int | Iterable[Pattern],
    *,
    seed: str | int | None = None,
    rule: Rule | str | None = None,
    symmetry: str = "C1",
    path: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Census:
    """Run soups 0 up to `soups`, or else these patterns, and count the objects that they leave.

    The rule is by default Life, or the patterns' own. With `path`, the census is kept in that file,
    and one that is already there is continued. `progress` is called with the number of soups done.
    """
    workers, progress = Workers(threads, scheduler), checked_progress(progress)
    target = None if path is None else arguments.path("path", path)
    if isinstance(soups, Iterable) and not isinstance(soups, str | bytes | np.ndarray):
        job = SearchJob(None, seed, rule, symmetry, target, soups)
    else:
        job = SearchJob(arguments.whole_number("soups", soups, 0), seed, rule, symmetry, target)
    job.run(workers, progress)
    return job.census


class SearchJob:
    """`census` has the soups done so far, of `total`. That is None for all of some `patterns`."""

    def __init__(
        self,
        soups: int | None,
        seed: str | int | None,
        rule: Rule | str | None,
        symmetry: str,
        path: Path | None,
        patterns: Iterable[Pattern] | None = None,
    ) -> None:
        symmetry, seed = checked_symmetry(symmetry), _checked_seed(seed)
        chosen, saved = (
            searchable(LIFE if rule is None else rule),
            _saved_census(path) if path else None,
        )
        self._given, self._path, self.total = None, path, soups
        if patterns is None:
            seed = seed if seed is not None else saved.seed if saved else os.urandom(6).hex()
            self.search = Search(chosen, symmetry, seed)
            if soups is None:
                self.total = max(_DEFAULT_SOUPS, saved.soups if saved else 0)
        elif seed is not None or symmetry != "C1":
            raise ArgumentError("`seed` and `symmetry` make soups, so they do not go with patterns")
        else:
            self._given = GivenPatterns(patterns, None if rule is None else chosen)
            self.search = Search(self._given.rule, census_file.GIVEN, "")
        self.census = saved or self.search.empty_census()
        self.saved_soups: int | None = None  # In the latest file that this job wrote.
        if saved:
            _require_same(saved, self.search.empty_census(), self.total, Place(str(path)))

    def pattern(self, number: int) -> Pattern:
        """The soup with this number, or the pattern that is given in its place."""
        if not self._given:
            return self.search.soup(number)
        last = deque(self._given.take(number + 1), maxlen=1)
        if self._given.taken <= number:
            fault = f"there are only {self._given.taken:,} patterns, and the first is number 0"
            raise self._given.failure or ArgumentError(fault)
        return last[0]

    def run(self, workers: Workers, progress: Callable[[int], object]) -> None:
        census, next_save, has_warned = self.census, 0.0, False
        self._skip_those_counted()
        with workers.started() as pool:
            self._migrate(pool)
            try:
                for found in pool.results(self.search.census, self._tasks()):
                    with interrupts.deferred(), uncounted():  # Half a batch must not be saved.
                        census.add(found)
                    progress(census.soups)
                    most_unsettled = _NEARLY_ALL * max(census.soups, _ENOUGH_TO_TELL)
                    if not has_warned and len(census.unsettled) >= most_unsettled:
                        has_warned = True
                        rule = self.search.rule
                        warn(f"nearly all soups explode under {rule}, so a search finds little")
                    if time.monotonic() > next_save:
                        self._save()
                        next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
            finally:
                self._save()
        if self._given and self._given.failure:
            raise self._given.failure

    def _tasks(self) -> Iterator[Task]:
        first, given = self.census.soups, self._given
        for size in self.search.batch_sizes():
            size = size if self.total is None else min(size, self.total - first)
            patterns = [*given.take(size)] if given else []
            if not (numbers := range(first, first + (len(patterns) if given else size))):
                return
            yield Task(numbers, {**self.census.records}, patterns, given.digest if given else None)
            first = numbers.stop

    def _skip_those_counted(self) -> None:
        if self._given and (count := self.census.soups):
            deque(self._given.take(count), maxlen=0)
            if self._given.digest != self.census.digest:
                fault = f"it holds a census of {count:,} other patterns; choose another file"
                raise self._given.failure or FileError(fault, Place(str(self._path)))

    def _migrate(self, pool: Pool) -> None:
        """Version 1 counted no soup that grows. Its file is kept until all are tried again."""
        census, again = self.census, self.search.empty_census()
        if census.version == census_file.VERSION:
            return
        numbers, sizes = iter(census.unsettled), self.search.batch_sizes()
        parts = takewhile(len, ([*islice(numbers, size)] for size in sizes))
        for found in pool.results(self.search.census, map(Task, parts)):
            again.add(found)
        with interrupts.deferred():
            census.unsettled, census.version = [], census_file.VERSION
            census.add(replace(again, soups=0, records={}))

    def save_as(self, path: Path) -> None:
        self._path = path
        self._save()

    def _save(self) -> None:
        with interrupts.deferred(), uncounted():
            self.census.put_rarest_first()
            if self._path:
                census_file.save(self._path, self.census)
                self.saved_soups = self.census.soups


def _checked_seed(seed: str | int | None) -> str | None:
    if isinstance(seed, Integral):
        return str(arguments.printable_number("seed", seed))
    if seed is not None and not arguments.text("seed", seed).isprintable():
        raise ArgumentError(f"`seed`: expected printable text, not {excerpt(str(seed))}")
    return None if seed is None else str(seed)


def searchable(rule: Rule | str) -> Rule:
    chosen, grid = rule_and_suffix(rule)
    if grid is not None:
        raise ArgumentError("`rule`: a search runs on the infinite plane, so it takes no grid")
    require_searchable(chosen := chosen or Rule.parse(LIFE))
    return chosen


def _saved_census(path: Path) -> Census | None:
    if str(path) in (".", "-") or files.is_stream(path):
        raise ArgumentError("a census is saved again and again, so it needs a file")
    files.require_writable(path)
    return census_file.load(path) if path.exists() else None


def _require_same(saved: Census, wanted: Census, total: int | None, place: Place) -> None:
    for name in census_file.IDENTITY:
        theirs, ours = getattr(saved, name), getattr(wanted, name)
        if theirs != ours:
            difference = f"whose {name} is {excerpt(theirs)}, not {excerpt(ours)}"
            can_match = census_file.GIVEN not in (saved.symmetry, wanted.symmetry)
            advice = f"give the same `{name}`, or " * can_match + "choose another file"
            raise FileError(f"it holds another search, {difference}; {advice}", place)
    if total is not None and saved.soups > total:
        raise FileError(f"it already holds {saved.soups:,} soups, and `soups` is the total", place)
