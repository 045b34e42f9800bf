"""Whether a pattern has come back, and skipping the whole periods that a run on a grid has left.

`cycle_between` is the one function that decides that a pattern repeats. The detectors of periods,
here and in `analysis`, only propose two generations for it to compare. They may go by digests,
populations or boxes, since a wrong guess costs nothing but time.
"""

import math
from time import thread_time
from typing import NamedTuple

from incubator.engines import Engine
from incubator.pattern import Pattern, followed_rule, rule_period, with_cells


class Cycle(NamedTuple):
    """After `period` generations the same cells are back, moved by (dx, dy)."""

    period: int
    dx: int = 0
    dy: int = 0

    @property
    def moves(self) -> bool:
        return bool(self.dx or self.dy)


def corner(pattern: Pattern) -> tuple[int, int]:
    """Where the pattern is, along each axis that it is free to travel."""
    box, grid = pattern.bounds, pattern.topology
    return 0 if grid.width else box.x, 0 if grid.height else box.y


def cycle_between(earlier: Pattern, later: Pattern) -> Cycle | None:
    """The cycle, if the later pattern is the earlier one again, perhaps moved.

    Under a rule with chance, cells that come back prove nothing, unless they cannot change at all.
    """
    period = later.generation - earlier.generation
    if earlier.rule.chances:
        from incubator.engines.chance import is_absorbing  # Most runs never need it.

        return Cycle(period) if later.packed == earlier.packed and is_absorbing(later) else None
    (x, y), (later_x, later_y) = corner(earlier), corner(later)
    repeats = (
        later.population == earlier.population
        and (rule_period(earlier).keeps(period, later_x - x, later_y - y) or stays_empty(earlier))
        and later.packed == earlier.packed.moved(later_x - x, later_y - y)
    )
    return Cycle(period, later_x - x, later_y - y) if repeats else None


def stays_empty(pattern: Pattern) -> bool:
    """Whether a `pattern` is empty for good, and so the same in every phase of its rule."""
    return not (pattern.population or followed_rule(pattern).fills_empty_space)


# Noticing that a grid has come back to an earlier state, and skipping the whole periods left.

_FIRST_STRIDE = 120  # The common periods divide it.
_LEAST_SECONDS_A_STRIDE, _STEPPING_PER_COMPARISON = 0.002, 5  # So that comparing costs little.
_LEAST_SECONDS_TO_SAVE = 0.5  # A shorter run is not compared at all.


class Repeats:
    """Brent's method: compare every stride with one kept state, and keep one twice as far on.

    That finds some multiple of the period. Its divisors are then tried as the run passes them.
    """

    def __init__(self, start: Pattern) -> None:
        grid = start.topology
        self.period = 0
        self._divisors: list[int] = []  # Those of the period still to try, the smallest last.
        self._lap = 4 * math.lcm(grid.width or 1, grid.height or 1)  # A glider's way round.
        self._stride = self._keep_after = _FIRST_STRIDE
        self._start = start
        self._kept: Pattern | None = None
        self._kept_at = start.generation

    def next_comparison(self, now: int, job_seconds: float) -> float:
        """The generation at which `compare` is next due, in a job that takes about so long."""
        if self._divisors:
            return now + ((self._kept_at + self._divisors[-1] - now) % self.period or self.period)
        if self.period or job_seconds < _LEAST_SECONDS_TO_SAVE:
            return math.inf
        return now + self._stride - (now - self._kept_at) % self._stride

    def compare(self, engine: Engine, taken: float, rate: float) -> None:
        """The run has `taken` so many seconds, and now takes `rate` for each generation."""
        began = thread_time()
        self._compare(engine)
        # Strides are whole laps once one costs no more than the run so far, and keep this cheap.
        if self._stride % self._lap and self._lap * rate < _LEAST_SECONDS_TO_SAVE + taken:
            self._stride = self._lap
        least = max(_LEAST_SECONDS_A_STRIDE, _STEPPING_PER_COMPARISON * (thread_time() - began))
        if self._stride * rate < least:
            self._stride *= 2

    def _compare(self, engine: Engine) -> None:
        kept, since = self._kept, engine.generation - self._kept_at
        # With the box where it was, a cycle cannot be one that moves.
        is_alike = kept is not None and engine.measure() == (kept.population, kept.bounds)
        if kept is not None and is_alike and cycle_between(kept, self._pattern_of(engine)):
            if self.period:
                self.period, self._divisors = self._divisors[-1], []
            else:
                self.period, self._divisors = since, _proper_divisors(since)
        elif self.period:
            self._divisors.pop()
        elif since >= self._keep_after:
            self._kept, self._kept_at = self._pattern_of(engine), engine.generation
            self._keep_after = 2 * since

    def _pattern_of(self, engine: Engine) -> Pattern:
        return with_cells(self._start, engine.cells(), engine.generation)


def _proper_divisors(number: int) -> list[int]:
    """The divisors from the largest down. A pair of two huge ones is not worth finding."""
    small = [each for each in range(1, min(math.isqrt(number), 10**5) + 1) if number % each == 0]
    return sorted({*small, *(number // each for each in small)} - {number}, reverse=True)
