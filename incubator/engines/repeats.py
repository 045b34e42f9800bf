"""Noticing that a grid has come back to an earlier state, and skipping the whole periods left."""

import math

from incubator.cells import Cells
from incubator.engines.engine import Engine
from incubator.native import working_seconds
from incubator.topology import Topology

_FIRST_STRIDE = 120  # The common periods divide it.
_LEAST_SECONDS_A_STRIDE = 0.002  # So that looking costs little beside stepping.
_LEAST_SECONDS_TO_SAVE = 0.5


class Repeats:
    """Brent's method: compare every stride with one kept state, and keep one twice as far on."""

    def __init__(self, grid: Topology) -> None:
        self._lap = 4 * math.lcm(grid.width or 1, grid.height or 1)  # A glider's way round.
        self.period = 0
        self._stride = _FIRST_STRIDE
        self._seconds_a_generation = 0.0
        self._kept: Cells | None = None
        self._since_kept, self._patience = 0, _FIRST_STRIDE

    def step(self, engine: Engine, generations: int) -> int:
        if self.period and generations >= self.period:
            return generations - generations % self.period
        worthwhile = generations * self._seconds_a_generation > _LEAST_SECONDS_TO_SAVE
        watching = worthwhile and not self.period
        to_next_look = self._stride - self._since_kept % self._stride

        began = working_seconds()
        done = engine.step(min(generations, to_next_look) if watching else generations)
        seconds = working_seconds() - began
        self._seconds_a_generation = seconds / done
        self._since_kept += done
        if watching and done == to_next_look:
            self._look(engine)
            with_laps = math.lcm(self._stride, self._lap)
            if with_laps * self._seconds_a_generation < _LEAST_SECONDS_TO_SAVE:
                self._stride = with_laps
            if self._stride * self._seconds_a_generation < _LEAST_SECONDS_A_STRIDE:
                self._stride *= 2
        return done

    def _look(self, engine: Engine) -> None:
        kept = self._kept
        if kept and engine.measure() == (kept.population, kept.bounds) and engine.cells() == kept:
            self.period = self._since_kept
        elif self._since_kept >= self._patience:
            self._kept, self._patience, self._since_kept = engine.cells(), 2 * self._since_kept, 0
