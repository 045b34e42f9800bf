"""A search of soups, collisions or given patterns: its batches, and its census kept in a file."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import chain, islice, takewhile
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from incubator import arguments, interrupts
from incubator.analysis import census as census_file
from incubator.analysis.census import MOST_SAMPLES, Census
from incubator.analysis.collisions import Collisions
from incubator.analysis.lone_soups import GROWTH_CODES
from incubator.analysis.report import analyze, has_walls, without_notes
from incubator.analysis.seeded_soups import SeededSoups, checked_symmetry
from incubator.analysis.tally import Search, Task, require_searchable
from incubator.cells.span_list import at_origin
from incubator.errors import ArgumentError, FileError, IncubatorError, Place, excerpt, warn
from incubator.formats import dumps, named
from incubator.formats.apgcode import COMMON_NAMES
from incubator.jobs.reporter import Reporter
from incubator.jobs.runner import Job, Runner, Sink, run_job
from incubator.jobs.workers import Workers, checked_progress
from incubator.memory import uncounted
from incubator.native import working_seconds
from incubator.pattern import Pattern, checked_pattern, rule_and_suffix, with_rule
from incubator.rules import Rule
from incubator.rules.parser import LIFE
from incubator.storage import files

_DEFAULT_SOUPS = 10_000
_LONGEST_WANTED_PERIOD = 2**14
_NEARLY_ALL, _ENOUGH_TO_TELL = 0.9, 32  # A share of the soups, and a number of them.


def search(
    soups: int | Iterable[Pattern],
    *,
    seed: str | int | None = None,
    rule: Rule | str | None = None,
    symmetry: str = "C1",
    gliders: int | None = None,
    target: Pattern | None = None,
    within: int | None = None,
    path: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Census:
    """Run soups 0 up to `soups`, or else these patterns, and count the objects that they leave.

    The soups are drawn from `seed`, in one of Catagolue's `symmetry` names. With `gliders`, each is
    a collision of that many instead, with any still or oscillating `target`, whose first contacts
    fall `within` so many generations, by default 40. The `rule` is by default Life, or that of the
    patterns or the target. With `path`, the census is kept in that file, and one that is already
    there is continued. The work is done on `threads`, or on the cluster of a Dask `scheduler`, and
    `progress` is called with the number of soups done. Return the `Census`.

    >>> found = search(20, seed="spring")
    >>> max(found.census, key=found.census.get) in ("xs4_33", "xp2_7")
    True
    """
    workers, progress = Workers(threads, scheduler), checked_progress(progress)
    file = None if path is None else arguments.path("path", path)
    settings = SearchSettings(None, seed, rule, symmetry, None, gliders, target, within)
    if isinstance(soups, Iterable) and not isinstance(soups, str | bytes | np.ndarray):
        settings = settings._replace(patterns=soups)
    else:
        settings = settings._replace(soups=arguments.whole_number("soups", soups, 0))
    job = SearchJob(settings, file, workers, progress)
    if not file:
        job.sinks = []  # A library call writes no file that it was not given.
    run_job(job)
    return job.census


class SearchSettings(NamedTuple):
    """`soups` is the total, or None for the default. `patterns` take the place of soups.

    Each soup that leaves the object `find` is written as RLE.
    """

    soups: int | None = None
    seed: str | int | None = None
    rule: Rule | str | None = None
    symmetry: str = "C1"
    patterns: Iterable[Pattern] | None = None
    gliders: int | None = None
    target: Pattern | None = None
    within: int | None = None
    find: str | None = None


class CensusFile(Sink):
    """It is both the result and the checkpoint. With no `path`, only a stop saves a census."""

    census: Census

    def __init__(self, path: Path | None) -> None:
        if path and (str(path) in (".", "-") or files.is_stream(path)):
            raise ArgumentError("a census is saved again and again, so it needs a file")
        self.path = path

    def read(self) -> Census | None:
        return census_file.load(self.path) if self.path and self.path.exists() else None

    def flush(self) -> str | None:
        if not (self.path or self.census.soups):
            return None
        return self.save_as(self.path or _spare_name())

    def save_as(self, path: Path) -> str:
        census_file.put_rarest_first(self.census)
        census_file.save(path, self.census)
        advice = "" if path == self.path else f"; the same command goes on with -o {path}"
        return f"saved the census, up to soup {self.census.soups:,}, in {path}{advice}"

    def finish(self) -> None:
        if self.path:
            with uncounted():
                self.flush()


def _spare_name() -> Path:
    return files.beside(Path(), "census", ".partial", ".json")


class SearchJob(Job):
    """After `begin`, `census` has the soups done so far, of `total`, or None for all patterns."""

    def __init__(
        self,
        settings: SearchSettings,
        path: Path | None,
        workers: Workers,
        progress: Callable[[int], object] = lambda _: None,
    ) -> None:
        self._asked, self._file, self._progress = settings, CensusFile(path), progress
        self.sinks, self.workers, self.is_its_own_checkpoint = [self._file], workers, bool(path)

    def begin(self, reporter: Reporter) -> None:
        asked = self._asked
        symmetry, seed = checked_symmetry(asked.symmetry), _checked_seed(asked.seed)
        rule, saved = None if asked.rule is None else searchable(asked.rule), self._file.read()
        if asked.gliders is None and (asked.target is not None or asked.within is not None):
            raise ArgumentError("`target` and `within` go with `gliders`")
        self._given, self.total = None, asked.soups
        self.unit = "soups" if asked.gliders is None else "collisions"
        if asked.patterns is None:
            drawn = saved.seed if saved else os.urandom(6).hex()
            self.search = _seeded(asked, rule, symmetry, drawn if seed is None else seed)
            if seed is None:
                reporter.note(f"the seed is {drawn}")
            if asked.soups is None:
                self.total = max(_DEFAULT_SOUPS, saved.soups if saved else 0)
        elif seed is not None or symmetry != "C1":
            raise ArgumentError("`seed` and `symmetry` make soups, so they do not go with patterns")
        elif asked.gliders is not None:
            raise ArgumentError("`gliders` makes collisions, so it does not go with patterns")
        else:
            self._given = GivenPatterns(asked.patterns, rule)
            self.search = Search(self._given.rule, SeededSoups(census_file.GIVEN, ""))
        self.census = self._file.census = saved or self.search.empty_census()
        self.wanted = None if asked.find is None else _code_of(asked.find, self.search.rule)
        if saved:
            _require_same(
                saved, self.search.empty_census(), self.total, Place(str(self._file.path))
            )

    def open(self, runner: Runner, saved: Any) -> None:
        """The file is read only now, when no other search can be writing it."""
        super().open(runner, saved)
        with interrupts.allowed():
            self.begin(runner.reporter)
            self._skip_those_counted()

    def pattern(self, number: int) -> Pattern:
        """The soup with this number, or the pattern that is given in its place."""
        if not self._given:
            return self.search.soup(number)
        last = deque(self._given.take(number + 1), maxlen=1)
        if self._given.taken <= number:
            fault = f"there are only {self._given.taken:,} patterns, and the first is number 0"
            raise self._given.failure or ArgumentError(fault)
        return last[0]

    def work(self) -> None:
        census, reporter, has_warned = self.census, self.runner.reporter, False
        first, began = census.soups, working_seconds()
        if first:
            reporter.note(f"going on from soup {first:,}")
        self._migrate()
        for batch in self.runner.results(self.search.batch, self._tasks_of(self._earlier_finds())):
            self._write(batch.finds)
        with self.runner.progress("Searching", self.total or 0, self.unit) as after_step:
            for batch in self.runner.results(self.search.batch, self._tasks()):
                with uncounted():  # Half a batch must not be saved.
                    census_file.merge(census, batch.census)
                self._write(batch.finds)
                with interrupts.allowed():
                    self._progress(census.soups)
                most_unsettled = _NEARLY_ALL * max(census.soups, _ENOUGH_TO_TELL)
                if not has_warned and len(census.unsettled) >= most_unsettled:
                    has_warned = True
                    rule = self.search.rule
                    warn(f"nearly all soups explode under {rule}, so a search finds little")
                after_step(census.soups)
        census_file.put_rarest_first(census)
        if self._given and self._given.failure:
            raise self._given.failure
        if done := census.soups - first:
            seconds = max(working_seconds() - began, 1e-3)
            rate = f"{done / seconds:,.0f} {self.unit} a second"
            reporter.note(f"{done:,} {self.unit} in {seconds:.1f} s, {rate}")

    def rescue(self) -> str | None:
        return self._file.save_as(_spare_name())

    def _tasks(self) -> Iterator[Task]:
        first, given = self.census.soups, self._given
        for size in self.search.batch_sizes():
            size = size if self.total is None else min(size, self.total - first)
            patterns = [*given.take(size)] if given else []
            if not (numbers := range(first, first + (len(patterns) if given else size))):
                return
            digest = given.digest if given else None
            yield Task(numbers, {**self.census.records}, patterns, digest, self.wanted)
            first = numbers.stop

    def _tasks_of(self, numbers: Iterable[int]) -> Iterator[Task]:
        """For soups that are run again."""
        rest, records = iter(numbers), self.census.records
        for part in takewhile(len, ([*islice(rest, size)] for size in self.search.batch_sizes())):
            patterns = [*map(self._kept.pop, part)] if self._given else []
            yield Task(part, records, patterns, wanted=self.wanted)

    def _earlier_finds(self) -> Iterable[int]:
        """The soups already counted that may leave the wanted code. A census lists only a few."""
        samples = self.census.samples.get(self.wanted or "", [])
        is_full = len(samples) == MOST_SAMPLES
        return chain(samples, range(samples[-1] + 1, self.census.soups) if is_full else ())

    def _write(self, finds: list[Pattern]) -> None:
        if finds:
            with interrupts.allowed():  # A pipe's reader may never take it.
                self.runner.reporter.write(dumps(each).encode() for each in finds)

    def _skip_those_counted(self) -> None:
        if self._given and (count := self.census.soups):
            again, patterns = {*self._earlier_finds()}, enumerate(self._given.take(count))
            self._kept = {number: pattern for number, pattern in patterns if number in again}
            if self._given.digest != self.census.digest:
                fault = f"it holds a census of {count:,} other patterns; choose another file"
                raise self._given.failure or FileError(fault, Place(str(self._file.path)))

    def _migrate(self) -> None:
        """Version 1 counted no soup that grows. Its file is kept until all are tried again."""
        census, again = self.census, self.search.empty_census()
        if census.version == census_file.VERSION:
            return
        for batch in self.runner.results(self.search.batch, self._tasks_of(census.unsettled)):
            census_file.merge(again, batch.census)
        census.unsettled, census.version = [], census_file.VERSION
        census_file.merge(census, replace(again, soups=0, records={}))


class GivenPatterns:
    """Patterns in place of soups. They are read as they are taken.

    They must all have `rule`, unless one was chosen for them. `digest` is of the shapes of
    those taken, so that a census can tell its own input again.
    """

    def __init__(self, patterns: Iterable[Pattern], rule: Rule | None) -> None:
        self._patterns, self._chosen_rule = iter(patterns), rule
        self._hash, self.taken = sha256(), 0
        self._waiting = [self._plain(first) for first in islice(self._patterns, 1)]
        self.rule = rule or (self._waiting[0].rule if self._waiting else Rule.parse(LIFE))
        require_searchable(self.rule)
        self.failure: IncubatorError | None = None

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def take(self, count: int) -> Iterator[Pattern]:
        """So many more, or those up to the end, or up to one that is bad, which sets `failure`."""
        try:
            for _ in range(0 if self.failure else count):
                self._waiting = self._waiting or [*map(self._plain, islice(self._patterns, 1))]
                if not self._waiting:
                    return
                if (pattern := self._waiting.pop()).rule != self.rule:
                    raise ArgumentError(
                        f"pattern {self.taken} is under {pattern.rule}, and those before it are "
                        f"under {self.rule}; `rule` gives them all one"
                    )
                spans = at_origin(pattern.packed).listed().spans
                self._hash.update(len(spans).to_bytes(8) + spans.astype("<i8").tobytes())
                self.taken += 1
                yield pattern
        except IncubatorError as failure:
            self.failure = failure

    def _plain(self, pattern: Pattern) -> Pattern:
        pattern = without_notes(
            with_rule(checked_pattern(pattern, "soups"), self._chosen_rule, None)
        )
        if pattern.topology.has_edges:
            raise ArgumentError(
                f"pattern {self.taken} is on a grid, and a search runs on the plane"
            )
        if has_walls(pattern):
            raise ArgumentError(
                f"pattern {self.taken} has walls (state 6), and a search runs only live cells; "
                "a two-state `rule` drops the walls"
            )
        return pattern


def _seeded(asked: SearchSettings, rule: Rule | None, symmetry: str, seed: str) -> Search:
    if asked.gliders is None:
        return Search(rule or searchable(LIFE), SeededSoups(symmetry, seed))
    if symmetry != "C1":
        raise ArgumentError("`symmetry` is for soups, so it does not go with `gliders`")
    target = asked.target
    if target is not None:
        target = without_notes(with_rule(checked_pattern(target, "target"), rule, None))
    rule = rule or searchable(LIFE if target is None else target.rule)
    return Search(rule, Collisions.checked(rule, seed, asked.gliders, target, asked.within))


def _checked_seed(seed: str | int | None) -> str | None:
    if isinstance(seed, Real):
        return str(arguments.printable_number("seed", seed))
    if seed is not None and not arguments.text("seed", seed).isprintable():
        raise ArgumentError(f"`seed`: expected printable text, not {excerpt(str(seed))}")
    return None if seed is None else str(seed)


def _code_of(text: str, rule: Rule) -> str:
    """The code under which a census counts an object, from any code or name for it."""
    if text.lower().startswith("zz_"):
        return arguments.choice("find", text, GROWTH_CODES.values())
    if re.match(r"yl[0-9]|ov_", code := text.lower()):
        if not re.fullmatch(r"yl([1-9][0-9]*_){3}[0-9a-f]{32}|ov_[spq][1-9][0-9]*", code):
            raise ArgumentError(f"`find`: {excerpt(text)} is not a whole code from a census")
        return code
    by_name = {name.lower(): its_code for its_code, name in COMMON_NAMES.items()}
    try:
        found = analyze(
            named(by_name.get(code, text), rule=rule), _LONGEST_WANTED_PERIOD, threads=1
        )
    except IncubatorError as error:
        raise ArgumentError(f"`find`: {error}") from None
    if not found.apgcode or not found.final_population:
        raise ArgumentError(f"`find`: under {rule}, {excerpt(text)} is not an object that repeats")
    if found.census and found.census != {found.apgcode: 1}:
        parts = ", ".join(found.census)
        raise ArgumentError(f"`find`: a census counts {excerpt(text)} as its parts: {parts}")
    return found.apgcode


def searchable(rule: Rule | str) -> Rule:
    chosen, grid = rule_and_suffix(rule)
    if grid is not None:
        raise ArgumentError("`rule`: a search runs on the infinite plane, so it takes no grid")
    require_searchable(chosen := chosen or Rule.parse(LIFE))
    return chosen


def _shown(value: str | int | None) -> str:
    return "none" if value is None else excerpt(value) if isinstance(value, str) else str(value)


def _require_same(saved: Census, wanted: Census, total: int | None, place: Place) -> None:
    for name in census_file.IDENTITY:
        theirs, ours = getattr(saved, name), getattr(wanted, name)
        if theirs != ours:
            difference = f"whose {name} is {_shown(theirs)}, not {_shown(ours)}"
            can_match = census_file.GIVEN not in (saved.symmetry, wanted.symmetry)
            advice = f"give the same `{name}`, or " * can_match + "choose another file"
            raise FileError(f"it holds another search, {difference}; {advice}", place)
    if total is not None and saved.soups > total:
        raise FileError(f"it already holds {saved.soups:,} soups, and `soups` is the total", place)
