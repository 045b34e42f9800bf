"""A soup search: its batches on threads or a cluster, and its census kept in a file."""

import os
import time
from collections.abc import Callable
from numbers import Integral
from pathlib import Path

from incubator import arguments, interrupts
from incubator.analysis import census as census_file
from incubator.analysis.census import Census
from incubator.analysis.search import Search, batches, require_searchable
from incubator.analysis.soups import SYMMETRIES
from incubator.errors import ArgumentError, FileError, Place, excerpt, warn
from incubator.jobs.workers import Workers, checked_progress
from incubator.pattern.settings import rule_and_suffix
from incubator.rules import Rule
from incubator.rules.parser import LIFE
from incubator.simulation import soup_batch
from incubator.storage import files

_DEFAULT_SOUPS = 10_000
_SECONDS_BETWEEN_SAVES = 2
_NEARLY_ALL, _ENOUGH_TO_TELL = 0.9, 32  # A share of the soups, and a number of them.


def search(
    soups: int,
    *,
    seed: str | int | None = None,
    rule: Rule | str = LIFE,
    symmetry: str = "C1",
    path: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Census:
    """Run soups 0 up to `soups`, and count the objects that they leave.

    With `path`, the census is kept in that file, and one that is already there is continued.
    `progress` is called with the number of soups done.
    """
    workers, progress = Workers(threads, scheduler), checked_progress(progress)
    target = None if path is None else arguments.path("path", path)
    job = SearchJob(arguments.whole_number("soups", soups, 0), seed, rule, symmetry, target)
    job.run(workers, progress)
    return job.census


class SearchJob:
    """`census` has the soups done so far, of `total`."""

    def __init__(
        self,
        soups: int | None,
        seed: str | int | None,
        rule: Rule | str,
        symmetry: str,
        path: Path | None,
    ) -> None:
        symmetry = arguments.choice("symmetry", symmetry, SYMMETRIES)
        if isinstance(seed, Integral):
            seed = str(arguments.printable_number("seed", seed))
        if seed is not None and not arguments.text("seed", seed).isprintable():
            raise ArgumentError(f"`seed`: expected printable text, not {excerpt(str(seed))}")
        saved = _saved_census(path) if path else None
        if seed is None:
            seed = saved.seed if saved else os.urandom(6).hex()
        self.search, self._path = Search(searchable(rule), symmetry, str(seed)), path
        self.census = saved or self.search.empty_census()
        self.total = max(_DEFAULT_SOUPS, self.census.soups) if soups is None else soups
        self.saved_soups: int | None = None  # In the latest file that this job wrote.
        if saved:
            _require_same(saved, self.search.empty_census(), self.total, Place(str(path)))

    def run(self, workers: Workers, progress: Callable[[int], object]) -> None:
        census, next_save, has_warned = self.census, 0.0, False
        with workers.started() as pool:
            try:
                for found in pool.results(self.search.census, batches(census.soups, self.total)):
                    with interrupts.deferred():
                        census.add(found)
                    progress(census.soups)
                    most_unsettled = _NEARLY_ALL * max(census.soups, _ENOUGH_TO_TELL)
                    if not has_warned and len(census.unsettled) >= most_unsettled:
                        has_warned = True
                        _warn_of_explosions(self.search.rule)
                    if time.monotonic() > next_save:
                        self._save()
                        next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
            finally:
                self._save()

    def _save(self) -> None:
        with interrupts.deferred():
            self.census.put_rarest_first()
            if self._path:
                census_file.save(self._path, self.census)
                self.saved_soups = self.census.soups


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


def _require_same(saved: Census, wanted: Census, total: int, place: Place) -> None:
    for name in census_file.IDENTITY:
        theirs, ours = getattr(saved, name), getattr(wanted, name)
        if theirs != ours:
            difference = f"whose {name} is {excerpt(theirs)}, not {excerpt(ours)}"
            raise FileError(f"it holds another search, {difference}; choose another file", place)
    if saved.soups > total:
        raise FileError(f"it already holds {saved.soups:,} soups, and `soups` is the total", place)


def _warn_of_explosions(rule: Rule) -> None:
    warn(
        f"nearly all soups explode under {rule}, so this search will find little; each is cut off "
        f"at {soup_batch.MOST_CELLS:,} cells or {soup_batch.MOST_GENERATIONS:,} generations"
    )
