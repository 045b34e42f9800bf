"""`engine="auto"`, which moves a run between engines. That changes its time, and never its cells.

A run starts on `first_engine`. Each time that it has grown a little older, it looks for a rival:
`dense` if most of the area is active, `tiles` if little is, and on the plane `hashlife`, which is
far faster on regular patterns and far slower on chaos. Only trying tells which is faster. So the
rival gets a trial, with a stake that is a small share of the time that the job still needs. It
earns what the engine before would have spent on its generations, pays for its own time, and hands
the run back when its credit is gone.

Time is the CPU time of the calling thread, so neither a busy machine nor compiling counts. Reading
the cells counts, since that costs more on some engines than on others.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress
from time import thread_time
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from incubator.cells import Cells, SpanList
from incubator.cells.spans import SPAN, X, Y
from incubator.engines import Engine, engine_named
from incubator.engines.tile_table import CORE, MARGIN
from incubator.engines.tiles import Tiles
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.memory import resident_bytes
from incubator.native import Ints
from incubator.pattern import Pattern, with_cells

_Reading = TypeVar("_Reading")

# Dense or Tiles.
_SMALL_AREA = 512 * 512  # Up to this, a grid is cheap to step whole.
_SPARSE = 16  # A grid starts on Tiles when spans cover less than one cell in this many.
_CALM_SHARE = 0.4  # Tiles spends 2.5 times as much on a cell, so it wins with less than this awake.
_ACTIVE_SHARE = 1.5 * _CALM_SHARE  # Higher, so that a pattern near the line is not moved often.
_LONG_JOB = 200  # Fewer generations would not repay moving the cells to a dense grid.
_LARGE_AREA = 2048 * 2048  # A smaller pattern may calm down before the first look.

# Tiles or HashLife, for a start. Ash has about 20 spans in a tile, and Gemini 3.
_MANY_SPANS, _THIN, _SAMPLED_BANDS = 50_000, 16, 16

# Reading the clock costs as much as a small step, so only a sample of those is timed.
_SHORT_STEP, _STEPS_A_SAMPLE = 1e-4, 31

# When a run looks for a rival.
_WHOLE_PASSES = 96  # The length of the first step. The passes of both engines divide it.
_LEAST_STRETCH, _LONGEST_STRETCH = 0.003, 1  # The seconds between looks, which grow with the run.
_STRETCHES = 4  # A stretch is the time taken so far over this.
_STEADY = 0.85  # The rate is steady if a generation takes at least this share of what it last did.
_LONG_SECONDS = 60  # With this much left, HashLife is worth a try at any rate and any memory.
_SECONDS_A_LEAP = 5e-5  # HashLife cannot win if the job stops for results more often than this.

# What a trial may cost.
_SHARE_AT_RISK = 0.25  # All trials together may lose this share of the time that is left,
_SPARE_SECONDS = 0.02  # and this, which is little beside the start of a process.
_FIRST_STAKE = 0.3  # One trial may lose these seconds, and half of those taken so far.
_MEMORY_AT_RISK = 1.7  # A rival that is behind may bring the process to this many times its size.
_BYTES_A_SPAN = 40  # In a bit-packed engine.
_SECONDS_TO_LOAD = 0.01  # For any engine, with its code.
_SECONDS_WORTH_COMPILING = 0.25  # A job with less to spare would rather not wait for the compiler.
_SECONDS_TO_MOVE_A_SPAN = 1e-7  # From one engine to another, or out of a quadtree.
_SECONDS_TO_STEP_A_SPAN = 1e-8  # A guess, for a pattern that Tiles has not yet run.


def has_a_choice(pattern: Pattern) -> bool:
    """Whether a run of this pattern can move between the bit-packed engines and HashLife."""
    return not pattern.topology.has_edges and Tiles.supports(pattern.rule)


def first_engine(pattern: Pattern, generations: int) -> type[Engine]:
    """The engine that the pattern's shape suggests, for a job of this length."""
    grid, cells, box = pattern.topology, pattern.packed, pattern.bounds
    covered = cells.most_spans * SPAN
    if not Tiles.supports(pattern.rule):  # Then only one engine does.
        return engine_named("tiles" if pattern.rule.is_wide else "dense", pattern.rule)
    if grid.is_finite:
        is_sparse = grid.width * grid.height > max(_SMALL_AREA, covered * _SPARSE)
        return Tiles if is_sparse and not Tiles.why_unsupported(pattern) else engine_named("dense")
    if grid.has_edges:
        return Tiles
    # A quadtree may be too vast for any other engine.
    if not isinstance(cells, SpanList) or _is_large_and_thin(cells):
        return engine_named("hashlife")
    is_large = generations >= _LONG_JOB and box.width * box.height >= _LARGE_AREA
    return (_padded_if_active(pattern, box, covered) if is_large else None) or Tiles


def _is_large_and_thin(cells: SpanList) -> bool:
    """Whether its tiles would be nearly empty, as a great machine's are. A sample is counted."""
    if len(spans := cells.spans) < _MANY_SPANS:
        return False
    tops = spans[:: len(spans) // _SAMPLED_BANDS, Y]
    ends = [(bisect_left(spans[:, Y], top), bisect_left(spans[:, Y], top + CORE)) for top in tops]
    tiles = sum(len(set((spans[first:end, X] // CORE).tolist())) for first, end in ends)
    return sum(end - first for first, end in ends) < _THIN * tiles


def _padded_if_active(pattern: Pattern, box: Box, active_cells: int) -> type[Engine] | None:
    """`PaddedDense`, if so many active cells fill enough of their box for it."""
    from incubator.engines.padded import PaddedDense, padded  # A small job never needs it.

    area = padded(box).width * padded(box).height
    is_filled = _SMALL_AREA <= area < min(active_cells, box.width * box.height) / _ACTIVE_SHARE
    return PaddedDense if is_filled and PaddedDense.suits(pattern.rule, box) else None


class _Trial(NamedTuple):
    """The engine that a rival must keep up with, its seconds a generation, and what is at risk."""

    before: type[Engine]
    rate: float
    stake: float
    most_bytes: float


class Auto(Engine):
    """It stands for the engine that has the run. On a grid it also skips whole periods.

    `goal` is the generation at which the job will end. A job that has not said is taken to go on
    for as long again.
    """

    name: ClassVar[str] = "auto"

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        return first_engine(pattern, 0).why_unsupported(pattern)

    def __init__(self, pattern: Pattern, threads: int, generations: int = 0) -> None:
        from incubator.simulation.repeats import Repeats  # A short run never needs it.

        self._start, self._threads, self.goal = pattern, threads, 0
        self._repeats = Repeats(pattern) if pattern.topology.has_edges else None
        self._names: list[str] = []
        self._taken = self._lost = 0.0  # The seconds of the whole run, and those lost on trials.
        self._not_before: dict[str, float] = {}  # By an engine's name, if it has had a trial.
        self._trial: _Trial | None = None
        self._credit, self._other_bytes = 0.0, 0
        self._seconds, self._generations = 0.0, 0  # Of the stretch since the last look.
        self._stretch = _LEAST_STRETCH
        self._rate = 0.0  # The seconds a generation, in the stretch before.
        # The latest step that was timed: its end, its length, and its seconds with the readings.
        self._timed_at = self._loaded_at = pattern.generation
        self._timed_generations, self._timed_seconds = 1, 0.0
        self._stepping_rate = 0.0  # Its seconds a generation, without them.
        self._untimed_until = 0.0
        # The engine for a short job needs the least memory.
        first, leanest = first_engine(pattern, generations), first_engine(pattern, 0)
        if first is leanest or not self._try(first, pattern):
            self._load(leanest, pattern)
        if self._leaps:
            guess = pattern.packed.most_spans * _SECONDS_TO_STEP_A_SPAN
            self._begin(_Trial(Tiles, guess, _FIRST_STAKE, math.inf))

    @property
    def generation(self) -> int:
        return self._engine.generation

    @generation.setter
    def generation(self, generation: int) -> None:
        self._engine.generation = generation

    @property
    def underway(self) -> int:
        return self._engine.underway

    @property
    def history(self) -> str:
        """The engines that have had the run, and the period that it skips."""
        period = self._repeats.period if self._repeats else 0
        return ", then ".join(self._names) + (f", skipping repeats of {period:,}" if period else "")

    def step(self, generations: int) -> None:
        engine, repeats = self._engine, self._repeats
        try:
            if engine.generation + generations < self._untimed_until:
                engine.step(generations)
            elif repeats and 0 < repeats.period <= generations:
                engine.generation += generations - generations % repeats.period
                self._timed_at = engine.generation
            else:
                self._timed_step(generations)
        except LimitError:
            if not self._hand_back():
                raise

    def record(self, every: int, rows: Ints) -> None:
        try:
            self._timed(self._engine.record, every, rows[: self._longest_step])
        except LimitError:
            if not self._hand_back():
                raise
        if self._seconds >= self._stretch:
            self._look(every, MARGIN)

    def measure(self) -> tuple[int, Box]:
        return self._read(self._engine.measure)

    def counts(self) -> dict[int, int]:
        return self._read(self._engine.counts)

    def states(self, box: Box) -> NDArray[np.uint8]:
        return self._read(self._engine.states, box)

    def cells(self) -> Cells:
        cells = self._read(self._engine.cells)
        if self._leaps:  # Whoever takes a quadtree nearly always lists it too.
            self._pay(cells.most_spans * _SECONDS_TO_MOVE_A_SPAN)
        return cells

    # Keeping the accounts.

    def _timed_step(self, stride: int) -> None:
        """Step, at most as far as the next comparison, and see to whatever is due."""
        engine, now = self._engine, self.generation
        most = stride if self._leaps else self._longest_step
        comparison = self._next_comparison(stride)
        self._timed(engine.step, int(min(stride, most, comparison - now)))
        if self._repeats and self.generation == comparison:
            self._repeats.compare(self._engine, self._taken, self._latest_rate)
        elif self._timed_seconds < _SHORT_STEP and not self._leaps:
            self._untimed_until = min(now + _STEPS_A_SAMPLE * self._timed_generations, comparison)
        if self._seconds >= self._stretch:
            self._look(stride, min(stride, MARGIN))

    @property
    def _longest_step(self) -> int:
        """One that doubles the engine's run, so that a poor choice is noticed in good time."""
        return ((self.generation - self._loaded_at) // _WHOLE_PASSES + 1) * _WHOLE_PASSES

    def _next_comparison(self, stride: int) -> float:
        if not self._repeats:
            return math.inf
        job_seconds = self._taken + self._left(stride) * self._latest_rate
        return self._repeats.next_comparison(self.generation, job_seconds)

    def _timed(self, work: Callable[..., None], *arguments: object) -> None:
        """Any steps since the last that was timed are taken to have gone at its rate."""
        engine, untimed = self._engine, self.generation - self._timed_at
        self._pay(untimed * self._latest_rate)
        before, began = engine.generation + engine.underway, thread_time()
        work(*arguments)
        seconds, made = thread_time() - began, engine.generation + engine.underway - before
        self._timed_at, self._timed_generations, self._timed_seconds = engine.generation, made, 0
        self._pay(seconds)
        self._stepping_rate = seconds / made if made else self._stepping_rate
        self._generations += untimed + made
        if trial := self._trial:
            # The cap keeps old gains from hiding for long that the pattern has changed.
            earned = (untimed + made) * trial.rate
            self._credit = min(self._credit + earned, _FIRST_STAKE + self._taken)
            is_behind = self._credit < trial.stake and seconds > made * trial.rate
            if self._credit < 0 or (is_behind and resident_bytes() > trial.most_bytes):
                self._hand_back()

    def _read(self, reading: Callable[..., _Reading], *arguments: object) -> _Reading:
        if self._engine.generation != self._timed_at:
            return reading(*arguments)
        began = thread_time()
        result = reading(*arguments)
        self._pay(thread_time() - began)
        return result

    def _pay(self, seconds: float) -> None:
        self._taken += seconds
        self._seconds += seconds
        self._timed_seconds += seconds
        self._credit -= seconds

    @property
    def _latest_rate(self) -> float:
        return self._timed_seconds / max(self._timed_generations, 1)

    def _left(self, stride: int) -> int:
        """The generations that the job has left, in which it needs a result after each `stride`."""
        now = self.generation
        return self.goal - now if self.goal >= now else max(stride, now - self._start.generation)

    # Moving to a rival, and back.

    def _look(self, stride: int, tiles_pass: int) -> None:
        """`tiles_pass` is the length of the passes that Tiles would make."""
        if self._leaps or not self._generations or not Tiles.supports(self._start.rule):
            return
        earlier_rate, rate = self._rate, self._seconds / self._generations
        self._rate, self._seconds, self._generations = rate, 0.0, 0
        self._stretch = min(max(_LEAST_STRETCH, self._taken / _STRETCHES), _LONGEST_STRETCH)
        if self._trial and self._credit < self._trial.stake:
            return
        self._trial = None  # A bit-packed engine that is ahead keeps the run until its next look.

        remaining = self._left(stride) * rate
        is_long = remaining > _LONG_SECONDS
        at_risk = min(_SPARE_SECONDS + _SHARE_AT_RISK * remaining - self._lost, remaining / 2)
        stake = min(at_risk / 2, _FIRST_STAKE + self._taken / 2)
        # A pattern that is calming down needs less time than its present rate says. So HashLife
        # waits for a steady rate, and any move waits until staying has cost more than it would.
        is_steady = 0 < _STEADY * earlier_rate <= rate
        may_leap = (is_steady or is_long) and stride * self._stepping_rate > _SECONDS_A_LEAP
        seconds = at_risk if is_long else min(at_risk, self._taken / 2)
        for rival in self._rivals(seconds, may_leap, tiles_pass):
            if rival and self._taken >= self._not_before.get(rival.name, 0):
                self._not_before[rival.name] = 2 * self._taken
                most_bytes = math.inf if is_long else _MEMORY_AT_RISK * self._own_bytes()
                trial = _Trial(type(self._engine), rate, stake, most_bytes)
                if (seconds > _SECONDS_WORTH_COMPILING or rival.is_compiled()) and self._try(rival):
                    self._begin(trial)
                    return

    def _rivals(self, seconds: float, may_leap: bool, tiles_pass: int) -> list[type[Engine] | None]:
        """Those that may be faster, if the run can be moved in so many seconds."""
        if seconds < _SECONDS_TO_LOAD + self._engine.most_spans * _SECONDS_TO_MOVE_A_SPAN:
            return []
        may_leap = may_leap and has_a_choice(self._start)
        return [self._by_activity(tiles_pass), engine_named("hashlife") if may_leap else None]

    def _own_bytes(self) -> int:
        """The size of the process, less whatever the allocator has kept of earlier trials."""
        cells = self._engine.most_spans * _BYTES_A_SPAN
        self._other_bytes = self._other_bytes or resident_bytes() - cells
        return self._other_bytes + cells

    def _by_activity(self, tiles_pass: int) -> type[Engine] | None:
        engine, start, grid = self._engine, self._start, self._start.topology
        if not isinstance(engine, Tiles):
            may_sleep = not Tiles.why_unsupported(start)
            return Tiles if may_sleep and engine.share_changed(tiles_pass) < _CALM_SHARE else None
        if grid.is_finite:
            is_active = engine.cells_awake > _ACTIVE_SHARE * grid.width * grid.height
            return engine_named("dense") if is_active else None
        if grid.has_edges or engine.cells_awake <= _SMALL_AREA:
            return None
        return _padded_if_active(start, engine.measure()[1], engine.cells_awake)

    def _hand_back(self) -> bool:
        """Leave an engine that is out of credit or of memory, and say whether that was possible."""
        engine, trial = self._engine, self._trial
        lost = max(trial.stake - self._credit, 0) if trial else 0
        if len(self._names) > 1 or not self._leaps:  # The first trial was against a mere guess.
            self._not_before[engine.name] = 2 * self._taken + lost
            self._lost += lost
        self._credit = _FIRST_STAKE + self._taken  # In case it has to go on.
        other: type[Engine] | None
        if self._leaps:
            listing = engine.most_spans * _SECONDS_TO_MOVE_A_SPAN
            other = Tiles if listing <= _FIRST_STAKE + self._taken else None
        elif trial:
            other = trial.before
        else:  # A padded grid needs more memory than tiles do.
            other = Tiles if has_a_choice(self._start) and not isinstance(engine, Tiles) else None
        return bool(other and self._try(other))

    def _try(self, kind: type[Engine], pattern: Pattern | None = None) -> bool:
        """With no room for both engines, the present one carries on."""
        with suppress(LimitError):
            if pattern is None:
                pattern = with_cells(self._start, self._engine.cells(), self.generation)
            self._load(kind, pattern)
            return True
        return False

    def _load(self, kind: type[Engine], pattern: Pattern) -> None:
        engine = kind(pattern, self._threads)
        self._begin(None)
        self._loaded_at = self._timed_at = pattern.generation
        self._untimed_until = 0
        self._engine, self._leaps = engine, kind.name == "hashlife"
        if self._names[-1:] != [kind.name]:
            self._names.append(kind.name)

    def _begin(self, trial: _Trial | None) -> None:
        self._trial, self._credit = trial, trial.stake if trial else 0.0
        self._seconds, self._generations, self._stretch, self._rate = 0.0, 0, _LEAST_STRETCH, 0.0
