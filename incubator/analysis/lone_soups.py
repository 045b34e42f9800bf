"""The census of a soup that a batch could not settle. It lives long, grows, or is endless chaos.

Chaos is given up as soon as it is large. Orderly growth is cheap on HashLife, where samples of its
population give it a `zz_` code. Only a soup that stops growing, or whose samples lie on a line, is
worth a settling run to the usual limit.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from incubator.analysis.ash import Ash
from incubator.analysis.growth import Steady
from incubator.analysis.object_types import ObjectType
from incubator.analysis.report import census_of
from incubator.analysis.settling import Outcome, SettlingRun, first_settled, traced_ash
from incubator.cells.cell_set import INTERSECTION
from incubator.cells.quadtree import Quadtree
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.simulation import Stepper, advance, soup_runs

_SHORT_RUN = 2**13  # With no proof and no steady growth by then, a `zz_` code is tried first.
_WIDE_LIMIT = 2**14  # HashLife does not run a wide rule, so each generation has its full cost.
_LONGEST_WIDE_TRACE = 512


def census_alone(soup: Pattern) -> tuple[Mapping[str, int] | None, Outcome | None]:
    """A soup's counts, if it has any, and how its settling run ended, if it settled."""
    try:
        outcome, counts = (_wide_run(soup), None) if soup.rule.is_wide else _run(soup)
        if outcome.proof:
            return census_of(outcome.pattern, outcome.proof), outcome
        if outcome.growth:
            if steady := Steady.of(outcome.growth, lambda: None).census():
                return steady, None
            if not (counts or soup.rule.is_wide) and (irregular := _irregular(soup)):
                return irregular.counts, None
        return counts, None
    except _ChaosError:
        return None, None


def _run(soup: Pattern) -> tuple[Outcome, Counter[str] | None]:
    """How the soup's run ended, and its counts with a `zz_` code, if it seemed to need one."""
    outcome = _settled(soup, lambda age, _, explodes: explodes or age >= _SHORT_RUN)
    if outcome.proof or outcome.growth:
        return outcome, None
    if not (irregular := _irregular(soup)):
        return _settled(soup), None
    if irregular.is_straight:  # Its period is sought for as long as it is small enough to watch.
        outcome = _settled(soup, lambda _, cells, __: cells > _MOST_CELLS_LISTED)
    return outcome, irregular.counts


def _wide_run(soup: Pattern) -> Outcome:
    """Its objects' periods are long, so their joint one may be more than this short run can see."""
    outcome = _settled(soup, limit=_WIDE_LIMIT)
    end = outcome.pattern
    if outcome.proof or outcome.growth or end.population > soup_runs.MOST_CELLS:
        return outcome
    ash, is_settled = traced_ash(end, _LONGEST_WIDE_TRACE)
    step = partial(advance, threads=1)
    return Outcome(first_settled(end, ash, [soup], step), ash) if is_settled else outcome


def _settled(
    soup: Pattern,
    is_enough: Callable[[int, int, bool], bool] = lambda *_: False,
    limit: int = DEFAULT_SETTLING_LIMIT,
) -> Outcome:
    """Unless it grows steadily, it stops once `is_enough(age, population, whether it explodes)`."""
    watch = _Watch(soup)

    def gives_up(now: Pattern) -> bool:
        return is_enough(now.generation - soup.generation, now.population, watch.is_exploding(now))

    return SettlingRun(soup, threads=1).by_checkpoints(limit, gives_up)


# Telling chaos, which never repeats itself, so that no engine could run it for long.

# Chaos has so many distinct 16×16 squares that change, or so many in all, or so many as it
# explodes, beyond some for each that the soup had.
_CHANGING_SQUARES, _ALL_SQUARES, _EXPLODING_SQUARES, _PER_FIRST_SQUARE = 256, 2**14, 512, 4
_ASH_PERIOD = 30  # Most ash is the same again after so many generations.
_EXPLODING = 3  # Over a doubling of its age, a gun's population doubles at most.
_MOST_CELLS_LISTED = 2**17


class _ChaosError(Exception):
    pass


class _Watch:
    """Looks at a soup each time that its age has doubled."""

    def __init__(self, soup: Pattern) -> None:
        self._allowance, self._population = _PER_FIRST_SQUARE * _squares(soup), soup.population

    def is_exploding(self, now: Pattern) -> bool:
        """Whether it is large and grows faster than a gun. It raises `_ChaosError` for chaos."""
        before, self._population = self._population, now.population
        if now.population <= soup_runs.MOST_CELLS:
            return False
        explodes = now.population > _EXPLODING * before
        if _squares(now) > self._allowance + (_EXPLODING_SQUARES if explodes else _ALL_SQUARES):
            raise _ChaosError
        if now.population <= _MOST_CELLS_LISTED:
            changing = now ^ advance(now, _ASH_PERIOD, threads=1)
            if _squares(changing) > self._allowance + _CHANGING_SQUARES:
                raise _ChaosError
        return explodes


def _squares(pattern: Pattern) -> int:
    return len(Quadtree.of(pattern.packed).store.leaves)


# Naming growth that is orderly but not steady.

# Catagolue's codes, each for a population that grows below this power of the age.
GROWTH_CODES = {
    0.65: "zz_REPLICATOR",
    1.1: "zz_LINEAR",
    1.9: "zz_EXPLOSIVE",
    np.inf: "zz_QUADRATIC",
}
_LEAST_POWER, _LEAST_RISE = 0.15, 64
_ASH_AGE, _TRACE_LENGTH = 4800, 32  # The objects of this age are counted, if they last.
# A large soup is judged at the first age. A small one may yet settle, and runs until the second.
_LEAST_AGE, _MOST_AGE = 2**17, 2**20
_LEAST_STEP, _SAMPLES = 256, 128  # The samples are for each doubling of the age.
_STRAIGHT = 0.05  # How far samples on a line may stray from it, as a share of their mean.


class _Irregular(NamedTuple):
    """If it `is_straight`, it may be steady growth with a long period."""

    counts: Counter[str]
    is_straight: bool


def _irregular(soup: Pattern) -> _Irregular | None:
    """The objects that last, and a `zz_` code for all the other cells together, if those grow.

    The power comes from two rises of the mean population, each over two doublings of the age. So
    neither the soup's other objects nor a late start can change it.
    """
    populations, early, end = _sampled(soup)
    means = [populations[_SAMPLES >> k : 2 * _SAMPLES >> k].mean() for k in (4, 2, 0)]
    first, second = np.diff(means)
    if min(first, second) < _LEAST_RISE or (power := np.log2(second / first) / 2) < _LEAST_POWER:
        return None
    code = next(code for bound, code in GROWTH_CODES.items() if power < bound)
    # An object that is this large so soon has overrun the rest of its soup.
    is_small = early.population <= min(soup.population + soup_runs.MOST_CELLS, _MOST_CELLS_LISTED)
    lasting = _lasting(Ash.of(early, _TRACE_LENGTH), end) if is_small else ()
    steps, last = np.arange(_SAMPLES), populations[_SAMPLES:]
    strays = np.abs(last - np.polyval(np.polyfit(steps, last, 1), steps)).max()
    is_straight = code != "zz_QUADRATIC" and strays < _STRAIGHT * means[-1]
    return _Irregular(Counter([code, *(kind.apgcode for kind in lasting)]), is_straight)


def _sampled(soup: Pattern) -> tuple[Ints, Pattern, Pattern]:
    """The population at evenly spaced ages, and the soup at `_ASH_AGE` and at the last of those.

    A replicator's population depends on the last binary digits of its age, so uneven steps would
    seem to change its growth.
    """
    run, watch = Stepper(soup, engine="hashlife", threads=1), _Watch(soup)
    populations, age, early = dict[int, int](), 0, soup
    while True:
        age += (step := max(_LEAST_STEP, (1 << age.bit_length()) // (2 * _SAMPLES)))
        if age - step < _ASH_AGE <= age:
            run.step_to(soup.generation + _ASH_AGE)
            early = run.pattern()
        run.step_to(soup.generation + age)
        populations[age] = run.population
        if age.bit_count() == 1:
            watch.is_exploding(run.pattern())
            is_large = max([*populations.values()][-_SAMPLES:]) > soup_runs.MOST_CELLS
            if age >= (_LEAST_AGE if is_large else _MOST_AGE):
                even = [populations[each] for each in range(step, age + 1, step)]
                return np.array(even), early, run.pattern()


def _lasting(ash: Ash, end: Pattern) -> Iterator[ObjectType]:
    for one, type_id in enumerate(ash.type_ids.tolist()):
        if kind := ash.types[type_id]:
            cells = ash.at(end.generation - ash.pattern.generation, np.array([one]))
            if end.packed.cropped(cells.bounds).combined(cells, INTERSECTION) == cells:
                yield kind
