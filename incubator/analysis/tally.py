"""The census of some soups, each judged as `analyze` would judge it.

A joint proof shows nearly all of them settled. Each of the others has a settling run of its own,
and so has each that may hold a record, since only that finds an exact lifespan.

The second half of the file counts such a soup alone, and names its growth if it never settles.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.analysis import census as census_file
from incubator.analysis.ash import Ash
from incubator.analysis.census import GIVEN, MOST_SAMPLES, RECORDS, Census, Records, Starts
from incubator.analysis.cycles import period_of
from incubator.analysis.growth import Steady
from incubator.analysis.joint_proofs import JointProof, suits_a_joint_proof
from incubator.analysis.object_types import ObjectType
from incubator.analysis.report import census_of
from incubator.analysis.settling import Outcome, SettlingRun
from incubator.cells import NO_CELLS, SpanList
from incubator.cells.cell_set import INTERSECTION
from incubator.cells.quadtree import Quadtree
from incubator.cells.span_list import at_origin
from incubator.errors import RuleError
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.symmetry import has_every_symmetry, isotropic_spelling
from incubator.simulation import Stepper, advance, soup_runs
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
            self._run_alone(index, int(batch.records[index, soup_runs.AGE]))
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

    def _run_alone(self, index: int, age: int) -> None:
        number, soup = self._task.numbers[index], self._soup(index)
        counts, outcome = census_alone(soup, age)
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


# The census of a soup that a batch could not settle. It lives long, grows, or is endless chaos.

_IRREGULAR_AGE = 2**15  # With no proof and no steady growth by then, a `zz_` code is tried first.
_TRACE_LENGTH, _MOST_CELLS_LISTED = 32, 2**17

# Chaos has so many distinct 16×16 squares that change, or so many in all, beyond some for each that
# the soup had. Most ash is the same again after the generations given.
_CHANGING_SQUARES, _ALL_SQUARES, _PER_FIRST_SQUARE, _ASH_PERIOD = 256, 2**14, 4, 30

# Catagolue's test: the slope below which a growth has each code, for an object of this age, from
# its population after each of so many steps.
_SLOPES = {1.65: "zz_REPLICATOR", 2.1: "zz_LINEAR", 2.9: "zz_EXPLOSIVE", np.inf: "zz_QUADRATIC"}
_LEAST_SLOPE, _FIRST_AGE, _STEPS, _STEP = 1.15, 4800, 8000, 128
_QUICK_STRIDE, _QUICK_ERROR = 16, 0.05  # One step in so many gives the slope to about this.
_LAST_SAMPLES = (250, 32)  # If so many of those are regular, the soup has become so.


class _ChaosError(Exception):
    pass


def census_alone(soup: Pattern, age: int) -> tuple[Mapping[str, int] | None, Outcome | None]:
    """A soup's counts, if it has any, and how its settling run ended. Its batch reached `age`."""
    allowance = _PER_FIRST_SQUARE * _squares(soup)

    def settled(until: int) -> Outcome:
        def gives_up(now: Pattern) -> bool:
            _require_order(now, allowance)
            return now.generation - soup.generation >= until

        return SettlingRun(soup, threads=1).by_checkpoints(DEFAULT_SETTLING_LIMIT, gives_up)

    try:
        _require_order(advance(soup, age, threads=1), allowance)
        outcome = settled(_IRREGULAR_AGE)
        if not (outcome.proof or outcome.growth):
            if counts := _irregular(soup, allowance, unless_regular=True):
                return counts, None
            outcome = settled(DEFAULT_SETTLING_LIMIT + 1)
        if outcome.proof:
            return census_of(outcome.pattern, outcome.proof), outcome
        counts = Steady.of(outcome.growth, lambda: None).census() if outcome.growth else None
        return counts or _irregular(soup, allowance, unless_regular=False), None
    except _ChaosError:
        return None, None


def _require_order(pattern: Pattern, allowance: int) -> None:
    """Chaos never repeats itself, so no engine could run it for long."""
    if pattern.population <= soup_runs.MOST_CELLS:
        return
    if _squares(pattern) > _ALL_SQUARES + allowance:
        raise _ChaosError
    if pattern.population <= _MOST_CELLS_LISTED:
        changing = pattern ^ advance(pattern, _ASH_PERIOD, threads=1)
        if _squares(changing) > _CHANGING_SQUARES + allowance:
            raise _ChaosError


def _squares(pattern: Pattern) -> int:
    return len(Quadtree.of(pattern.packed).store.leaves)


def _irregular(soup: Pattern, allowance: int, unless_regular: bool) -> Counter[str] | None:
    """The objects that last, and a `zz_` code for all the other cells together, if those grow."""
    start = advance(soup, _FIRST_AGE, threads=1)
    # An object that is this large so soon has overrun the rest of its soup.
    ash = Ash.of(start, _TRACE_LENGTH) if start.population <= _MOST_CELLS_LISTED else None
    for stride in (_QUICK_STRIDE, 1):
        ages = np.arange(0, _STEPS + 1, stride) * _STEP
        end, populations = _sampled(ash.pattern if ash else start, ages, allowance)
        if (
            unless_regular
            and stride > 1
            and any(period_of(populations[-n:]) for n in _LAST_SAMPLES)
        ):
            return None
        rest = Counter[str]()
        for kind in _lasting(ash, end) if ash else ():
            rest[kind.apgcode] += 1
            populations -= np.take([p.population for p in kind.phases], ages % kind.cycle.period)
        if not (slope := _slope(ages, np.maximum(populations, 0))):
            return None
        if min(abs(slope - bound) for bound in _SLOPES) > _QUICK_ERROR:
            break
    return rest + Counter([next(code for bound, code in _SLOPES.items() if slope < bound)])


def _sampled(start: Pattern, ages: Ints, allowance: int) -> tuple[Pattern, Ints]:
    """The pattern at the last of these ages, and its population at each."""
    run, populations = Stepper(start, engine="hashlife"), 0 * ages
    for sample, age in enumerate(ages.tolist()):
        run.step_to(start.generation + age)
        populations[sample] = run.population
        if sample.bit_count() == 1:
            _require_order(run.pattern(), allowance)
    return run.pattern(), populations


def _lasting(ash: Ash, end: Pattern) -> Iterator[ObjectType]:
    for one, type_id in enumerate(ash.type_ids.tolist()):
        if kind := ash.types[type_id]:
            cells = ash.at(end.generation - ash.pattern.generation, np.array([one]))
            if end.packed.cropped(cells.bounds).combined(cells, INTERSECTION) == cells:
                yield kind


def _slope(ages: Ints, populations: Ints) -> float:
    """Of the summed population against the age, in logarithms, or 0 if it does not grow."""
    steps = np.arange(_STEPS)
    totals = np.log1p(np.cumsum(np.interp(_STEP * (steps + 1), ages, populations)))
    if np.polyfit(np.log1p(steps), totals, 1)[0] < _LEAST_SLOPE:
        return 0
    return float(np.polyfit(np.log(_STEP * steps + _FIRST_AGE), totals, 1)[0])
