"""Choosing an engine by what it measures as the run goes. The cells never depend on the choice."""

from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from incubator.cells import Cells
from incubator.cells.spans import SPAN
from incubator.engines.dense import Dense
from incubator.engines.enclosure import Enclosure
from incubator.engines.engine import Engine
from incubator.engines.plane import Plane
from incubator.engines.repeats import Repeats
from incubator.engines.tiles import Tiles
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.native import working_seconds
from incubator.pattern import Pattern

_SMALL_GRID = 512 * 512
_SPARSE = 16  # Tiles win when cells touch less than about one part in this many of a grid.

# A trial of HashLife may lose this share of the time that `Plane` still needs, and no more than
# _FIRST_TRIAL_SECONDS plus half the time that it has taken.
_SHARE_AT_RISK, _FIRST_TRIAL_SECONDS, _LEAST_TRIAL_SECONDS = 0.15, 0.3, 0.1
_FIRST_WAIT_SECONDS = 0.02
_ENCLOSED_SECONDS, _LONG_RUN_SECONDS = 1, 60
_SETTLING = 0.85  # Tiles are getting quicker if a generation takes less than this of what it did.
_SECONDS_TO_CONVERT_A_SPAN = 4e-7
_SECONDS_TO_STEP_A_SPAN = 1e-8  # A guess, for a quadtree that tiles have not yet been tried on.


def bit_packed_engine(pattern: Pattern) -> type[Dense] | type[Tiles]:
    if Dense.objection(pattern):
        return Tiles
    area = pattern.topology.width * pattern.topology.height
    crowded = area <= max(_SMALL_GRID, pattern.packed.most_spans * SPAN * _SPARSE)
    return Dense if crowded or Tiles.objection(pattern) else Tiles


class Auto:
    """On a grid it watches for a repeat. On the plane it lets HashLife try to outrun `Plane`.

    HashLife has a credit in seconds. It earns what `Plane` would spend on its generations, pays
    its own time, and hands back when that is gone. `Plane` then runs for twice what was lost.
    """

    name: ClassVar[str] = "auto"

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        return bit_packed_engine(pattern).objection(pattern)

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._start, self._threads = pattern, threads
        self._generation = pattern.generation
        self._history: list[str] = []
        self._plane_seconds = self._hashlife_seconds = self._credit = 0.0
        self._next_trial, self._is_steady = _FIRST_WAIT_SECONDS, False
        self._seconds_a_generation = 0.0
        self._repeats = Repeats(pattern.topology) if pattern.topology.has_edges else None
        if self._repeats:
            self._use(bit_packed_engine(pattern), pattern.packed)
        elif pattern.packed.is_tree:
            self._seconds_a_generation = pattern.packed.most_spans * _SECONDS_TO_STEP_A_SPAN
            self._try_hashlife(pattern.packed, _FIRST_TRIAL_SECONDS)
        else:
            self._use(Plane, pattern.packed)

    @property
    def description(self) -> str:
        skipped = self._repeats and self._repeats.period
        return ", then ".join(self._history) + (
            f", skipping repeats of {skipped:,}" if skipped else ""
        )

    @property
    def underway(self) -> int:
        return self._engine.underway

    def measure(self) -> tuple[int, Box]:
        return self._engine.measure()

    def cells(self) -> Cells:
        return self._engine.cells()

    def step(self, generations: int) -> int:
        if self._repeats:
            return self._repeats.step(self._engine, generations)
        if isinstance(self._engine, Plane):
            self._consider_hashlife(self._engine, generations)
        elif self._credit < 0:
            self._hand_back()

        began, before = working_seconds(), self._engine.underway
        try:
            done = self._engine.step(generations)
        except LimitError:
            if isinstance(self._engine, Plane) or not self._hand_back():
                raise
            return 0
        seconds = working_seconds() - began
        self._generation += done
        if isinstance(self._engine, Plane):
            if self._engine.inner and [self._engine.inner.name] != self._history[-1:]:
                self._history.append(self._engine.inner.name)
            self._plane_seconds += seconds
            self._is_steady = 0 < _SETTLING * self._seconds_a_generation <= seconds / done
            self._seconds_a_generation = seconds / done
        else:
            self._hashlife_seconds += seconds
            earned = (done + self._engine.underway - before) * self._seconds_a_generation
            # Old gains must not hide for long that the pattern has turned chaotic.
            most = _FIRST_TRIAL_SECONDS + self._plane_seconds + self._hashlife_seconds
            self._credit = min(self._credit + earned - seconds, most)
        return done

    def _consider_hashlife(self, plane: Plane, generations: int) -> None:
        remaining = generations * self._seconds_a_generation
        if isinstance(plane.inner, Enclosure):  # Its rate is steady even as the pattern calms down.
            self._is_steady = self._plane_seconds > _ENCLOSED_SECONDS
        if not self._is_steady and remaining < _LONG_RUN_SECONDS:  # The forecast is too gloomy.
            return
        credit = min(_SHARE_AT_RISK * remaining, _FIRST_TRIAL_SECONDS + self._plane_seconds / 2)
        if credit < _LEAST_TRIAL_SECONDS or self._plane_seconds < self._next_trial:
            return
        self._next_trial = 2 * self._plane_seconds
        if credit > plane.most_spans * _SECONDS_TO_CONVERT_A_SPAN:
            with suppress(LimitError):  # With no room for both, tiles carry on.
                self._try_hashlife(plane.cells(), credit)

    def _try_hashlife(self, cells: Cells, credit: float) -> None:
        from incubator.engines.hashlife import HashLife

        self._use(HashLife, cells)
        self._credit, self._hashlife_seconds = credit, 0.0

    def _hand_back(self) -> bool:
        """Unless listing the cells would take longer than all of HashLife's turn, or cannot be."""
        self._credit = spent = _FIRST_TRIAL_SECONDS + self._hashlife_seconds
        try:
            cells = self._engine.cells()
            if cells.most_spans * _SECONDS_TO_CONVERT_A_SPAN > spent + self._plane_seconds:
                return False
            self._use(Plane, cells)
        except LimitError:
            return False
        self._next_trial = self._plane_seconds + 2 * self._hashlife_seconds
        return True

    def _use(self, engine: type[Engine], cells: Cells) -> None:
        start = self._start
        pattern = (
            start
            if cells is start.packed
            else replace(start, packed=cells, generation=self._generation)
        )
        self._engine = engine(pattern, self._threads)
        if engine is not Plane:  # That has yet to choose.
            self._history.append(engine.name)
