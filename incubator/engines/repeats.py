"""Noticing that a grid has come back to an earlier state, and skipping the whole periods left."""

import math

from incubator.cells import Cells
from incubator.engines.engine import Engine
from incubator.native import working_seconds
from incubator.topology import Topology

_FIRST_STRIDE = 120  # The common periods divide it.
_LEAST_SECONDS_A_STRIDE, _STEPPING_PER_LOOK = 0.002, 5  # So that looking costs little.
_LEAST_SECONDS_TO_SAVE = 0.5


class Repeats:
    """Brent's method: compare every stride with one kept state, and keep one twice as far on.

    That finds some multiple of the period. Its divisors are then tried as the run passes them.
    """

    def __init__(self, grid: Topology) -> None:
        self.period = 0
        self._divisors: list[int] = []  # Those still to try, the smallest last.
        self._lap = 4 * math.lcm(grid.width or 1, grid.height or 1)  # A glider's way round.
        self._stride = self._patience = _FIRST_STRIDE
        self._seconds = self._seconds_a_generation = 0.0
        self._kept: Cells | None = None
        self._since_kept = 0

    def step(self, engine: Engine, generations: int) -> int:
        if self.period and generations >= self.period:
            return generations - generations % self.period
        to_next_look = self._to_next_look(generations)
        began = working_seconds()
        done = engine.step(min(generations, to_next_look or generations))
        seconds = working_seconds() - began
        self._seconds, self._seconds_a_generation = self._seconds + seconds, seconds / done
        self._since_kept += done
        if done == to_next_look:
            self._look(engine)
            self._choose_stride(look_seconds=working_seconds() - began - seconds)
        return done

    def _to_next_look(self, generations: int) -> int | None:
        if self.period:
            return self._divisors[-1] - self._since_kept if self._divisors else None
        # Short steps, as under --every, add up to a long run too.
        if self._seconds + generations * self._seconds_a_generation < _LEAST_SECONDS_TO_SAVE:
            return None
        return self._stride - self._since_kept % self._stride

    def _look(self, engine: Engine) -> None:
        kept, since = self._kept, self._since_kept
        if kept and engine.measure() == (kept.population, kept.bounds) and engine.cells() == kept:
            self._divisors = [] if self.period else _proper_divisors(since)
            self.period, self._since_kept = since, 0
        elif self.period:
            self._divisors.pop()
        elif since >= self._patience:
            self._kept, self._patience, self._since_kept = engine.cells(), 2 * since, 0

    def _choose_stride(self, look_seconds: float) -> None:
        """Whole laps, once one costs no more than the run so far, and long enough to be cheap."""
        lap_seconds = self._lap * self._seconds_a_generation
        if self._stride % self._lap and lap_seconds < _LEAST_SECONDS_TO_SAVE + self._seconds:
            self._stride = self._lap
        least = max(_LEAST_SECONDS_A_STRIDE, _STEPPING_PER_LOOK * look_seconds)
        if self._stride * self._seconds_a_generation < least:
            self._stride *= 2


def _proper_divisors(number: int) -> list[int]:
    """From the largest down. The rare ones with two huge factors are not worth finding."""
    small = [each for each in range(1, min(math.isqrt(number), 10**5) + 1) if number % each == 0]
    return sorted({*small, *(number // each for each in small)} - {number}, reverse=True)
