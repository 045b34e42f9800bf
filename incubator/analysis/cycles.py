"""Detectors of periods: in a pattern as a whole, and in its population.

`find_cycle` proposes a period from digests, however long it is, and has `cycle_between` prove it. A
`Trend` is only about the population, so it proves nothing of the cells.
"""

from collections.abc import Callable, Iterator
from math import isqrt
from typing import NamedTuple

import numpy as np

from incubator.native import Ints
from incubator.pattern import Pattern, rule_period
from incubator.simulation import Stepper, advance
from incubator.simulation.repeats import Cycle, corner, cycle_between, stays_empty

# The period of a pattern that repeats as a whole.

# A pattern whose width plus height grows by more ranges than this is taken to be spreading.
_MOST_BOX_GROWTH = 256
# An escaping glider exceeds that growth by the first of these ages, and a slow ship by the second.
_PROBE_GENERATIONS, _SLOW_PROBE_GENERATIONS = 600, 6000
_BABY_STEP_COST = 3  # In giant steps, which seldom need the cells.


def find_cycle(
    pattern: Pattern, longest: int, on_progress: Callable[[], None], is_last_try: bool = True
) -> Cycle | None:
    """The cycle that the pattern is in, if its period is at most about `longest`.

    Baby steps note a digest of each of n generations, and giant steps of n look for one of those.
    So about 2√p samples find a period p, which `cycle_between` then confirms.

    It gives up on a box that grows far, which saves most of its time. On a finite grid every
    pattern repeats in the end, so there it gives up only if the caller will try again later.
    """
    if pattern.rule.chances:  # Only cells that cannot change are known to repeat.
        return cycle_between(pattern, advance(pattern, 1, threads=1))
    most_width_plus_height = sum(pattern.bounds[2:]) + _MOST_BOX_GROWTH * pattern.rule.range
    can_escape = not pattern.topology.is_finite
    may_give_up = can_escape or not is_last_try
    probe, age = Stepper(pattern, threads=1), _PROBE_GENERATIONS
    while can_escape and age < longest:  # Two long steps reject most patterns sooner than samples.
        probe.step_to(pattern.generation + age, on_progress)
        if sum(probe.measure()[1][2:]) > most_width_plus_height:
            return None
        age = longest if age > _PROBE_GENERATIONS else _SLOW_PROBE_GENERATIONS
    stride = isqrt(longest // _BABY_STEP_COST) + 1
    run = Stepper(pattern, threads=1)
    first = pattern.generation
    seen: dict[int, int] = {}
    sizes = set()
    for age in (*range(stride), *range(2 * stride - 1, longest + 2 * stride, stride)):
        run.step_to(first + age, on_progress)
        population, box = run.measure()
        if may_give_up and box.width + box.height > most_width_plus_height:
            return None
        size = population, box.width, box.height
        if age >= stride and size not in sizes:
            continue
        digest = _digest(run.pattern())
        if digest in seen:
            return cycle_between(pattern, advance(pattern, age - seen[digest], threads=1))
        if age < stride:
            seen[digest] = age
            sizes.add(size)
    return None


def longest_period_found(longest: int) -> int:
    """Exactly how long a period `find_cycle` finds, which is the age of its last giant step."""
    stride = isqrt(longest // _BABY_STEP_COST) + 1
    return stride * (longest // stride + 2) - 1


def _digest(pattern: Pattern) -> int:
    spans = pattern.packed.listed().spans.copy()
    spans[:, :2] -= corner(pattern)
    phase = rule_period(pattern).phase(pattern.generation, *corner(pattern))
    return hash((spans.tobytes(), stays_empty(pattern) or phase))


def prime_factors(number: int) -> Iterator[int]:
    """From the least up, each as often as it divides."""
    for prime in range(2, isqrt(number) + 1):
        while number % prime == 0:
            yield prime
            number //= prime
    if number > 1:
        yield number


# Periodicity of a population. It hints at the cells' period, and defines a gun or a puffer.

_REPEATS = 3  # A period must fit this many times in the generations counted.


class Trend(NamedTuple):
    """From `pattern` on, `populations` repeat, each higher every time by its own one of `rises`."""

    pattern: Pattern
    populations: list[int]
    rises: list[int]

    @classmethod
    def of(
        cls, pattern: Pattern, generations: int, on_progress: Callable[[], None]
    ) -> "Trend | None":
        """The trend of shortest period that holds for this many generations."""
        run, parts = (
            Stepper(pattern, engine="tiles", threads=1),
            [np.array([pattern.population])],
        )
        first = pattern.generation
        while run.generation < first + generations:
            parts.append(run.record_toward(first + generations, first, 1, False)[:, 1])
            on_progress()
        counts = np.concatenate(parts)
        if not (period := period_of(counts)):
            return None
        rises = counts[period : 2 * period] - counts[:period]
        return cls(pattern, counts[:period].tolist(), rises.tolist())

    @property
    def period(self) -> int:
        return len(self.populations)

    @property
    def rate(self) -> float:
        """The mean rise in a generation."""
        return sum(self.rises) / self.period**2

    def growth_holds_for(self, pattern: Pattern) -> bool:
        cycles, phase = divmod(pattern.generation - self.pattern.generation, self.period)
        expected = self.populations[phase] + cycles * self.rises[phase]
        return min(self.rises) >= 0 < self.rate and pattern.population == expected


def period_of(counts: Ints) -> int | None:
    """The least lag over which each count rises as much as it did the time before."""
    steps = len(counts) - 1
    periods = np.arange(1, steps // _REPEATS + 1)
    for start in (0, steps // _REPEATS):  # This leaves few periods to test in full.
        first, second, third = (counts[start + times * periods] for times in range(3))
        periods = periods[third - second == second - first]
    for period in periods.tolist():
        rises = counts[period:] - counts[:-period]
        # Rises that differ by phase are more to fit, so they must be seen once more.
        is_seen_enough = period * (_REPEATS + 1) <= steps or np.ptp(rises) == 0
        if is_seen_enough and np.array_equal(rises[period:], rises[:-period]):
            return int(period)
    return None
