"""Choosing the engine for `engine="auto"`. The choice changes the time, and never the cells.

`first_engine` and `Chooser.next_engine` list the cases.

HashLife is far faster than the bit-packed engines on regular patterns and far slower on chaos, and
nothing tells which a pattern is but trying. So it gets a trial, with a credit in seconds. It earns
what the bit-packed engine would have spent on its generations, and pays its own time.
"""

from incubator.cells import SpanList
from incubator.cells.spans import SPAN
from incubator.engines import Engine, engine_named
from incubator.engines.tiles import Tiles
from incubator.geometry import Box
from incubator.pattern import Pattern

# Dense or Tiles.
_SMALL_AREA = 512 * 512  # Up to this, a grid is cheap to step whole, and a move is never repaid.
_SPARSE = 16  # On a grid, Tiles wins when spans cover less than one cell in this many.
_CALM_SHARE = 0.4  # Tiles spends 2.5 times as much on a cell, so it wins with less than this awake.
_ACTIVE_SHARE = 1.5 * _CALM_SHARE  # Higher, so that a pattern near the line is not moved often.
_LONG_STEP = 200  # Fewer generations would not repay moving the cells to a dense grid.
_LARGE_AREA = 2048 * 2048  # A smaller pattern may calm down within the first step of Tiles.

# When HashLife gets a trial, and for how long.
_FIRST_WAIT_SECONDS = 0.02  # The rate of a shorter run says little.
_STEADY = 0.85  # The rate is steady if a generation takes at least this share of what it last did.
_DENSE_WAIT_SECONDS = 1  # A dense grid's rate does not show the pattern calming down, so wait.
_LONG_RUN_SECONDS = 60  # With this much left, a trial is worth it even while the rate improves.
_SHARE_AT_RISK = 0.15  # A trial may lose this share of the time that the run still needs,
_FIRST_TRIAL_SECONDS = 0.3  # and no more than this plus half of the time that it has taken.
_LEAST_TRIAL_SECONDS = 0.1  # HashLife needs this long to start reusing its results.
_SECONDS_TO_CONVERT_A_SPAN = 4e-7  # Between spans and a quadtree, either way.
_SECONDS_TO_STEP_A_SPAN = 1e-8  # A guess, for a quadtree that Tiles has not yet run.


def has_a_choice(pattern: Pattern) -> bool:
    """Whether a run of this pattern can move between the bit-packed engines and HashLife."""
    return not pattern.topology.has_edges and Tiles.supports(pattern.rule)


def first_engine(pattern: Pattern, generations: int) -> type[Engine]:
    grid, cells, box = pattern.topology, pattern.packed, pattern.bounds
    covered = cells.most_spans * SPAN
    if not Tiles.supports(pattern.rule):  # Then only the wide engine does.
        return engine_named("tiles", pattern.rule)
    if grid.is_finite:
        is_sparse = grid.width * grid.height > max(_SMALL_AREA, covered * _SPARSE)
        return Tiles if is_sparse and not Tiles.why_unsupported(pattern) else engine_named("dense")
    if grid.has_edges:
        return Tiles
    if not isinstance(cells, SpanList):  # A quadtree, which may be too vast for any other.
        return engine_named("hashlife")
    is_large = generations >= _LONG_STEP and box.width * box.height >= _LARGE_AREA
    return (_padded_if_active(pattern, box, covered) if is_large else None) or Tiles


def _padded_if_active(pattern: Pattern, box: Box, active_cells: int) -> type[Engine] | None:
    """`PaddedDense`, if so many active cells fill enough of their box for it."""
    from incubator.engines.padded import PaddedDense, padded  # A small job never needs it.

    area = padded(box).width * padded(box).height
    is_filled = _SMALL_AREA <= area < active_cells / _ACTIVE_SHARE
    return PaddedDense if is_filled and PaddedDense.suits(pattern.rule, box) else None


class Chooser:
    """For a run on the plane. Tell it of each step with `note`, and ask it before the next."""

    def __init__(self, start: Pattern) -> None:
        self._start, self._next_activity_check = start, 0
        self._bit_packed_seconds = self._hashlife_seconds = 0.0
        self._seconds_a_generation = start.packed.most_spans * _SECONDS_TO_STEP_A_SPAN
        self._is_steady, self._next_trial_seconds = False, _FIRST_WAIT_SECONDS
        self._credit = _FIRST_TRIAL_SECONDS

    def next_engine(self, engine: Engine, generations: int) -> type[Engine] | None:
        """The engine that should take over for this many more generations, if any."""
        if engine.name == "hashlife":
            return self.after_failure(engine) if self._credit < 0 else None
        if self._starts_trial(engine, generations):
            return engine_named("hashlife")
        if isinstance(engine, Tiles):
            return self._padded_if_filled(engine) if generations >= _LONG_STEP else None
        return Tiles if engine.active_share < _CALM_SHARE else None

    def after_failure(self, engine: Engine) -> type[Engine] | None:
        """The engine that should take over from one that is out of credit or memory, if any."""
        if engine.name != "hashlife":
            return None if isinstance(engine, Tiles) else Tiles
        self._credit = _FIRST_TRIAL_SECONDS + self._hashlife_seconds  # In case it has to go on.
        self._next_trial_seconds = self._bit_packed_seconds + 2 * self._hashlife_seconds
        listing = engine.most_spans * _SECONDS_TO_CONVERT_A_SPAN
        return Tiles if listing <= self._credit + self._bit_packed_seconds else None

    def note(self, engine: Engine, generations: int, seconds: float) -> None:
        """A step took this long for this many generations, partly made ones included."""
        if engine.name == "hashlife":
            self._hashlife_seconds += seconds
            earned = generations * self._seconds_a_generation
            # The cap keeps old gains from hiding for long that the pattern has turned chaotic.
            most = _FIRST_TRIAL_SECONDS + self._bit_packed_seconds + self._hashlife_seconds
            self._credit = min(self._credit + earned - seconds, most)
        elif generations:
            before = self._seconds_a_generation if self._bit_packed_seconds else 0
            self._bit_packed_seconds += seconds
            self._seconds_a_generation = seconds / generations
            self._is_steady = 0 < _STEADY * before <= self._seconds_a_generation

    def _starts_trial(self, engine: Engine, generations: int) -> bool:
        taken, remaining = self._bit_packed_seconds, generations * self._seconds_a_generation
        credit = min(_SHARE_AT_RISK * remaining, _FIRST_TRIAL_SECONDS + taken / 2)
        if credit < _LEAST_TRIAL_SECONDS or taken < self._next_trial_seconds:
            return False
        # While the pattern is calming down, `remaining` is too high.
        is_dense = engine.name == "dense"
        is_steady = taken > _DENSE_WAIT_SECONDS if is_dense else self._is_steady
        if not is_steady and remaining < _LONG_RUN_SECONDS:
            return False
        self._next_trial_seconds, self._credit, self._hashlife_seconds = 2 * taken, credit, 0.0
        return credit > engine.most_spans * _SECONDS_TO_CONVERT_A_SPAN

    def _padded_if_filled(self, tiles: Tiles) -> type[Engine] | None:
        """Measuring the box reads every tile, so it is done only when the age has doubled."""
        age = tiles.generation - self._start.generation
        if age <= self._next_activity_check or tiles.cells_awake <= _SMALL_AREA:
            return None
        self._next_activity_check = 2 * age
        return _padded_if_active(self._start, tiles.measure()[1], tiles.cells_awake)
