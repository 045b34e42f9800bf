"""The census of some soups, each judged as `analyze` would judge it.

A joint proof shows nearly all of them settled. `lone_soups` counts each of the others. A soup that
may hold a record has a settling run of its own, since only that finds an exact lifespan.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.analysis import census as census_file
from incubator.analysis.ash import Ash
from incubator.analysis.census import GIVEN, MOST_SAMPLES, RECORDS, Census, Records, Starts
from incubator.analysis.joint_proofs import JointProof, suits_a_joint_proof
from incubator.analysis.lone_soups import census_alone
from incubator.analysis.settling import Outcome, SettlingRun
from incubator.cells import NO_CELLS, SpanList
from incubator.cells.span_list import at_origin
from incubator.errors import RuleError
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.symmetry import has_every_symmetry, isotropic_spelling
from incubator.simulation import advance, soup_runs
from incubator.topology import PLANE

_FIRST_BATCH, _LARGEST_BATCH = 64, 1024  # The first is quick even if every soup explodes.
_CELLS_PER_BATCH = 2**20


class Task(NamedTuple):
    """Some soups by number, or patterns in place of them. `records` need not be beaten again.

    The soups that leave the code `wanted` are handed back.
    """

    numbers: Sequence[int]
    records: Records | None = None
    given: Sequence[Pattern] = ()
    digest: str | None = None
    wanted: str | None = None


class Batch(NamedTuple):
    """What a task gives. `finds` are its soups that leave the wanted code."""

    census: Census
    finds: list[Pattern]


class Search(NamedTuple):
    rule: Rule
    starts: Starts

    def empty_census(self) -> Census:
        return Census(rule=isotropic_spelling(self.rule), **self.starts._asdict())

    def soup(self, number: int) -> Pattern:
        return self.starts.pattern(self.rule, number)

    def batch_sizes(self) -> Iterator[int]:
        area = 1 if self.starts.symmetry == GIVEN else self.starts.area
        size, largest = _FIRST_BATCH, min(_LARGEST_BATCH, _CELLS_PER_BATCH // area)
        while True:
            yield (size := min(size, largest))
            size *= 2

    def batch(self, task: Task) -> Batch:
        found = replace(self.empty_census(), soups=len(task.numbers), digest=task.digest)
        found.records = deepcopy(task.records or found.records)
        return _Tally(self, task, found).batch()


def require_searchable(rule: Rule) -> None:
    if not rule.is_uniform:
        fault = "depends on time or place"
    elif rule.fills_empty_space:
        fault = "has B0"
    elif not rule.has_apgcodes:
        fault = "is of another kind"
    elif not has_every_symmetry(rule):
        fault = "is not isotropic"
    else:
        return
    needs = "a two-state or Generations rule without B0, isotropic on squares or hexagons"
    raise RuleError(f"a search needs {needs}; {rule} {fault}")


class _Tally:
    """The soups of one task, by their indexes in it."""

    def __init__(self, search: Search, task: Task, found: Census) -> None:
        self._search, self._task, self._found = search, task, found
        # For each of `RECORDS`, a value that a soup cannot exceed, or -1 if it need not be tried.
        self._bounds = np.full((len(RECORDS), len(task.numbers)), -1)
        self._varies = np.zeros(len(task.numbers), bool)  # Whether its final population does.
        self._finds: set[int] = set()

    def batch(self) -> Batch:
        given, count = self._task.given, len(self._task.numbers)
        fits = np.array([*map(suits_a_joint_proof, given)]) if given else np.ones(count, bool)
        batch, is_left = JointProof(self._laid_out(fits), count), np.ones(count, bool)
        has_room = not self._search.rule.is_wide  # A batch's tiles have too narrow a margin.
        for ash, settled in batch.proofs(DEFAULT_SETTLING_LIMIT) if has_room else ():
            self._count(ash, settled & fits, batch.records[:, soup_runs.AGE])
            is_left &= ~(settled & fits)
        for index in is_left.nonzero()[0].tolist():
            self._run_alone(index)
        for name, bounds in zip(RECORDS, self._bounds, strict=True):
            for index in np.argsort(-bounds, kind="stable").tolist():
                number, bound = self._task.numbers[index], int(bounds[index])
                if bound < 0 or not census_file.may_enter(self._found, name, number, bound):
                    break
                if name == "final_population" and not self._varies[index]:
                    census_file.enter(self._found, {name: [[number, bound]]})
                else:
                    self._time(index, int(batch.records[index, soup_runs.LAST_IRREGULAR]))
        return Batch(self._found, [*map(self._soup, sorted(self._finds))])

    def _time(self, index: int, last_irregular: int) -> None:
        """Find a soup's lifespan, which is nearly always more than this age."""
        soup = self._soup(index)
        for start in (advance(soup, last_irregular, threads=1), soup):
            outcome = SettlingRun(start, threads=1).settle(DEFAULT_SETTLING_LIMIT)
            if outcome.pattern.generation > start.generation:
                break
        self._enter(index, soup, outcome)

    def _soup(self, index: int) -> Pattern:
        given = self._task.given
        return given[index] if given else self._search.soup(self._task.numbers[index])

    def _laid_out(self, fits: NDArray[np.bool_]) -> Pattern:
        (rule, starts), spacing = self._search, soup_runs.SPACING
        if given := self._task.given:
            parts = (
                at_origin(p.packed) if f else NO_CELLS for p, f in zip(given, fits, strict=True)
            )
            moved = [part.listed().moved(0, index * spacing) for index, part in enumerate(parts)]
            return Pattern(SpanList.stacked(moved), rule, PLANE)
        return Pattern(starts.stacked(rule, self._task.numbers, spacing), rule, PLANE)

    def _count(self, ash: Ash, settled: NDArray[np.bool_], ages: Ints) -> None:
        count, wanted = len(settled), settled[ash.soup_ids]
        type_ids, soups = ash.type_ids[wanted], ash.soup_ids[wanted]
        pairs = np.bincount(type_ids * count + soups).nonzero()[0]
        starts = np.searchsorted(pairs, np.arange(len(ash.types) + 1) * count).tolist()
        for type_id, total in enumerate(np.bincount(type_ids).tolist()):
            if total and (kind := ash.types[type_id]):
                self._add(kind.apgcode, total, pairs[starts[type_id] : starts[type_id + 1]] % count)

        ranges = [kind.population_range if kind else (0, 0) for kind in ash.types]
        least, most = np.array(ranges, np.int64).reshape(-1, 2)[type_ids].T
        populations = np.bincount(soups, most, count).astype(np.int64)
        self._varies[soups[least < most]] = True
        ages = ages + ash.pattern.generation
        bounds = np.array([ages, populations, np.where(populations, -1, ages)])
        self._bounds[:, settled] = bounds[:, settled]

    def _run_alone(self, index: int) -> None:
        number, soup = self._task.numbers[index], self._soup(index)
        counts, outcome = census_alone(soup)
        if outcome:
            self._enter(index, soup, outcome)
        if counts is None:
            self._found.unsettled.append(number)
        for code, count in (counts or {}).items():
            self._add(code, count, np.array([index]))

    def _add(self, code: str, count: int, indexes: Ints) -> None:
        """Count the objects of one code, which the soups with these rising indexes leave."""
        numbers = self._task.numbers
        census_file.count(
            self._found, code, count, [numbers[each] for each in indexes[:MOST_SAMPLES].tolist()]
        )
        if code == self._task.wanted:
            self._finds.update(indexes.tolist())

    def _enter(self, index: int, soup: Pattern, outcome: Outcome) -> None:
        end, number = outcome.pattern, self._task.numbers[index]
        lifespan = [[number, end.generation - soup.generation]]
        entries = lifespan, [[number, end.population]], [] if end.population else lifespan
        if outcome.proof:
            census_file.enter(self._found, dict(zip(RECORDS, entries, strict=True)))
