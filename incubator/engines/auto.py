"""Choosing an engine by what it measures as the run goes. The cells never depend on the choice."""

from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from incubator.cells import Cells
from incubator.cells.spans import SPAN
from incubator.engines.dense import Dense
from incubator.engines.enclosure import LEAST_AREA, LEAST_GENERATIONS, Enclosure, is_worth_enclosing
from incubator.engines.engine import Engine
from incubator.engines.repeats import Repeats
from incubator.engines.tiles import Tiles
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.native import working_seconds
from incubator.pattern import Pattern

_BitPacked = Tiles | Enclosure

_SMALL_GRID = 512 * 512
_SPARSE = 16  # Tiles win when cells touch less than about one part in this many of a grid.

# A trial of HashLife may lose this share of the time that tiles still need, and no more than
# _FIRST_TRIAL_SECONDS plus half the time that they have taken.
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
    """On a grid it watches for a repeat. On the plane it lets HashLife try to outrun tiles.

    While a pattern is busy all over its box, an `Enclosure` stands in for tiles.

    HashLife has a credit in seconds. It earns what tiles would have spent on its generations, pays
    its own time, and hands back when the credit is gone. Tiles then run for twice what was lost.
    """

    name: ClassVar[str] = "auto"

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        return bit_packed_engine(pattern).objection(pattern)

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._start, self._threads = pattern, threads
        self._generation = pattern.generation
        self._history: list[str] = []
        self._tile_seconds = self._hashlife_seconds = self._credit = 0.0
        self._next_trial, self._is_steady = _FIRST_WAIT_SECONDS, False
        self._seconds_a_generation = 0.0
        self._repeats = Repeats(pattern.topology) if pattern.topology.has_edges else None
        self._next_enclosure = pattern.generation
        self._engine: Engine  # Chosen at the first step, when the length of the run is known.

    def _begin(self, generations: int) -> None:
        start, cells = self._start, self._start.packed
        if self._repeats:
            self._use(bit_packed_engine(start), cells)
        elif cells.is_tree:
            self._seconds_a_generation = cells.most_spans * _SECONDS_TO_STEP_A_SPAN
            self._try_hashlife(cells, _FIRST_TRIAL_SECONDS)
        else:
            crowded = is_worth_enclosing(start, cells.bounds, cells.most_spans * SPAN)
            self._use(Enclosure if crowded and generations >= LEAST_GENERATIONS else Tiles, cells)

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
        if not self._history:
            self._begin(generations)
        if self._repeats:
            return self._repeats.step(self._engine, generations)
        if isinstance(self._engine, _BitPacked):
            self._consider_moving(self._engine, generations)
        if isinstance(self._engine, _BitPacked):
            self._consider_hashlife(self._engine, generations)
        elif self._credit < 0:
            self._return_to_tiles()

        began, before = working_seconds(), self._engine.underway
        try:
            done = self._engine.step(generations)
        except LimitError:
            if isinstance(self._engine, _BitPacked) or not self._return_to_tiles():
                raise
            return 0
        seconds = working_seconds() - began
        self._generation += done
        if isinstance(self._engine, _BitPacked):
            self._tile_seconds += seconds
            self._is_steady = 0 < _SETTLING * self._seconds_a_generation <= seconds / done
            self._seconds_a_generation = seconds / done
        else:
            self._hashlife_seconds += seconds
            earned = (done + self._engine.underway - before) * self._seconds_a_generation
            # Old gains must not hide for long that the pattern has turned chaotic.
            most = _FIRST_TRIAL_SECONDS + self._tile_seconds + self._hashlife_seconds
            self._credit = min(self._credit + earned - seconds, most)
        return done

    def _consider_moving(self, engine: _BitPacked, generations: int) -> None:
        is_long = generations >= LEAST_GENERATIONS
        if isinstance(engine, Enclosure):
            if engine.is_spent:
                cells = engine.cells()
                busy_cells = engine.is_busy and cells.most_spans * SPAN
                stays = is_long and is_worth_enclosing(self._start, cells.bounds, busy_cells)
                self._use(Enclosure if stays else Tiles, cells)
        elif (
            is_long and self._generation > self._next_enclosure and engine.cells_awake > LEAST_AREA
        ):
            self._next_enclosure = 2 * self._generation - self._start.generation
            if is_worth_enclosing(self._start, engine.measure()[1], engine.cells_awake):
                with suppress(LimitError):
                    self._use(Enclosure, engine.cells())

    def _consider_hashlife(self, tiles: _BitPacked, generations: int) -> None:
        remaining = generations * self._seconds_a_generation
        if isinstance(tiles, Enclosure):  # Its rate is steady even while the pattern calms down.
            self._is_steady = self._tile_seconds > _ENCLOSED_SECONDS
        if not self._is_steady and remaining < _LONG_RUN_SECONDS:  # The forecast is too gloomy.
            return
        credit = min(_SHARE_AT_RISK * remaining, _FIRST_TRIAL_SECONDS + self._tile_seconds / 2)
        if credit < _LEAST_TRIAL_SECONDS or self._tile_seconds < self._next_trial:
            return
        self._next_trial = 2 * self._tile_seconds
        if credit > tiles.most_spans * _SECONDS_TO_CONVERT_A_SPAN:
            with suppress(LimitError):  # With no room for both, tiles carry on.
                self._try_hashlife(tiles.cells(), credit)

    def _try_hashlife(self, cells: Cells, credit: float) -> None:
        from incubator.engines.hashlife import HashLife

        self._use(HashLife, cells)
        self._credit, self._hashlife_seconds = credit, 0.0

    def _return_to_tiles(self) -> bool:
        """Unless listing the cells would take longer than all of HashLife's turn, or cannot be."""
        self._credit = spent = _FIRST_TRIAL_SECONDS + self._hashlife_seconds
        try:
            cells = self._engine.cells()
            if cells.most_spans * _SECONDS_TO_CONVERT_A_SPAN > spent + self._tile_seconds:
                return False
            self._use(Tiles, cells)
        except LimitError:
            return False
        self._next_trial = self._tile_seconds + 2 * self._hashlife_seconds
        return True

    def _use(self, engine: type[Engine], cells: Cells) -> None:
        start = self._start
        pattern = (
            start
            if cells is start.packed
            else replace(start, packed=cells, generation=self._generation)
        )
        self._engine = engine(pattern, self._threads)
        if [engine.name] != self._history[-1:]:
            self._history.append(engine.name)
