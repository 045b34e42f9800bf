"""The one way in to the engines: `Stepper`, a pattern that is being run, and `advance`.

A `Stepper` loads an engine at its first step, and then steps, reads and edits the pattern. Under
`auto` it lets `chooser` move it between engines, and `repeats` skip whole periods on a grid.
`advance` gives a later pattern in one call, and takes a short cut for a small one.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from incubator import arguments
from incubator.cells import NO_CELLS, Cells
from incubator.cells.spans import Batch
from incubator.engines import ENGINES, Engine, engine_named, require_support
from incubator.engines.engine import MEASURES
from incubator.engines.short_run import ShortRuns, is_compiled, run_uncompiled
from incubator.engines.tiles import Tiles
from incubator.geometry import Box
from incubator.limits import usable_cores
from incubator.pattern import Pattern, require_true_states, with_cells, with_rule
from incubator.rules import Rule
from incubator.simulation import stats
from incubator.simulation.chooser import Auto, first_engine
from incubator.simulation.stats import Rows
from incubator.soups import checked_seed, seeded
from incubator.topology import PLANE, Topology

ENGINE_NAMES = ("auto", *ENGINES)
_LONGEST_RECORDED_STRIDE = 16  # Over more generations, Python's share of a row is small.
_ROWS_AT_A_TIME = 4200  # A multiple of a pass of tiles, so that they go on sleeping.


class Stepper:
    """A pattern that is being run, in steps short enough for a job to show progress and to stop.

    Its engine is loaded at the first step, and kept for the next. Users get it inside a
    `Simulation`.
    """

    def __init__(
        self,
        pattern: Pattern,
        *,
        rule: Rule | str | None = None,
        topology: Topology | str | None = None,
        engine: str = "auto",
        threads: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._pattern = seeded(with_rule(pattern, rule, topology), seed)  # As last listed.
        self.threads = checked_threads(threads)
        self._requested = engine = arguments.choice("engine", engine, ENGINE_NAMES)
        self._named_engine = None if engine == "auto" else engine_named(engine, self._pattern.rule)
        require_support(self._named_engine or first_engine(self._pattern, 0), self._pattern)
        self._engine: Engine | None = None
        self._goal = 0

    @property
    def generation(self) -> int:
        return (self._engine or self._pattern).generation

    @property
    def population(self) -> int:
        return self.measure()[0]

    @property
    def bounds(self) -> Box:
        return self.measure()[1]

    def counts(self) -> dict[int, int]:
        """The number of cells in each live state that is present."""
        return (self._engine or self._pattern).counts()

    def pattern(self) -> Pattern:
        engine = self._engine
        if engine and engine.generation != self._pattern.generation:
            self._pattern = with_cells(self._pattern, engine.cells(), engine.generation)
        return self._pattern

    def step(self, generations: int = 1) -> None:
        self.step_to(self.generation + arguments.generations(generations))

    def states(self, box: Box) -> NDArray[np.uint8]:
        return (self._engine or self._pattern.packed).states(box)

    def replace_cells(self, cells: Cells) -> None:
        self._pattern, self._engine = with_cells(self.pattern(), cells), None

    def measure(self) -> tuple[int, Box]:
        """The population and the bounding box."""
        if self._engine:
            return self._engine.measure()
        return self._pattern.population, self._pattern.bounds

    @property
    def progress(self) -> int:
        """The generation, plus an estimate for the work that has been done beyond it."""
        return self.generation + (self._engine.underway if self._engine else 0)

    @property
    def engines_used(self) -> str:
        if isinstance(self._engine, Auto):
            return self._engine.history
        return (self._named_engine or Auto).name

    def expect(self, generation: int) -> None:
        """Say where the job will end, which helps `auto` to choose."""
        self._goal = generation
        if isinstance(self._engine, Auto):
            self._engine.goal = generation

    def step_to(self, generation: int, after_each_step: Callable[[], None] | None = None) -> None:
        while self.generation < generation:
            self.step_toward(generation)
            if after_each_step:
                after_each_step()

    def step_toward(self, generation: int) -> None:
        """Advance for a fraction of a second at most."""
        engine = self._engine or self._load(generation)
        engine.step(generation - engine.generation)

    def measured_row(self, by_state: bool) -> Rows:
        """A table of one row, for this generation."""
        population, box = self.measure()
        states = self._pattern.rule.states if by_state else 0
        counts = self.counts() if states > 2 else {1: population}
        return stats.row(self.generation, population, box, counts, states)

    def record_toward(self, last: int, first: int, every: int, by_state: bool) -> Rows:
        """Step as `step_toward` does, and give the rows due in a series from `first` to `last`."""
        now, states = self.generation, self._pattern.rule.states if by_state else 0
        beyond, whole_rows = (now - first) % every, min((last - now) // every, _ROWS_AT_A_TIME)
        if whole_rows and not beyond and every <= _LONGEST_RECORDED_STRIDE and states <= 2:
            measures = np.empty((whole_rows, MEASURES), np.int64)
            (self._engine or self._load(last)).record(every, measures)
            if self.generation > now:
                filled = measures[: (self.generation - now) // every]
                return stats.rows(now + every, every, filled, by_state)
        stop = min(now - beyond + every, last)
        self.step_toward(stop)
        return self.measured_row(by_state) if self.generation == stop else stats.NO_ROWS

    def _load(self, generation: int) -> Engine:
        """For a step toward this generation."""
        start, named = self._pattern, self._named_engine
        require_true_states(start)
        if named:
            self._engine = named(start, self.threads)
        else:
            self._engine = Auto(start, self.threads, max(generation, self._goal) - start.generation)
            self._engine.goal = self._goal
        return self._engine


def checked_threads(threads: int | None) -> int:
    return usable_cores() if threads is None else arguments.whole_number("threads", threads, 1)


def stops(first: int, last: int, every: int) -> Iterator[int]:
    """The generations of a series: the first, one after each `every`, and the last."""
    return chain(range(first, last, every), [last])


def count_stops(first: int, last: int, every: int) -> int:
    return -((first - last) // every) + 1


# A pattern some generations later, as one call.

# A run that is larger than this spends most of its time on the cells, however it is set up.
_SHORT_RUN_SPANS, _SHORT_RUN_GENERATIONS = 512, 2048
_SHORT_RUN_ENGINES = ("auto", "tiles")
_MOST_SPARES = 8

_spares: dict[Rule, ShortRuns] = {}  # One is taken out while in use, so threads never share it.


def advance(
    pattern: Pattern,
    generations: int,
    *,
    rule: Rule | str | None = None,
    topology: Topology | str | None = None,
    engine: str = "auto",
    threads: int | None = None,
    seed: int | None = None,
) -> Pattern:
    """Return a `pattern` as it is so many `generations` later.

    `rule` and `topology` replace the pattern's own. `engine` is auto, dense, tiles, hashlife or
    cuda, and `threads` is by default one for each core. Neither changes a result. Under a rule with
    chance, `seed` replaces the pattern's own, and with neither one is drawn. The result carries it.

    >>> advance(named("r-pentomino"), 1103).population
    116
    >>> advance(named("glider"), 1e3).bounds
    Box(x=250, y=250, width=3, height=3)
    """
    pattern, generations = with_rule(pattern, rule, topology), arguments.generations(generations)
    if threads is not None:
        checked_threads(threads)
    if seed is not None:
        checked_seed(seed)
    result = short_run(pattern, generations, engine) if isinstance(engine, str) else None
    if result is not None:
        return result
    stepper = Stepper(pattern, engine=engine, threads=threads, seed=seed)
    stepper.expect(pattern.generation + generations)
    stepper.step(generations)
    return stepper.pattern()


def may_use_tiles(engine: str, rule: Rule) -> bool:
    """Whether a run that asks for this engine may take a fast path that is built on `Tiles`."""
    return engine in _SHORT_RUN_ENGINES and Tiles.supports(rule)


def short_run(pattern: Pattern, generations: int, engine: str) -> Pattern | None:
    """The result, if this is a small pattern on the plane that tiles can finish in one call."""
    rule, cells, first = pattern.rule, pattern.packed, pattern.generation
    is_short = 0 < generations <= _SHORT_RUN_GENERATIONS and cells.most_spans <= _SHORT_RUN_SPANS
    if not (is_short and may_use_tiles(engine, rule)) or pattern.topology.has_edges:
        return None
    later = None if _spares or is_compiled() else run_uncompiled(cells.listed(), rule, generations)
    if later is None:
        runs = _spares.pop(rule, None) or _new_runs(pattern)
        later = runs.run(cells.listed(), first & 1, generations)
        _spares[rule] = runs
    if later is None:
        return None
    return Pattern(later, rule, pattern.topology, first + generations, pattern.comments)


def short_runs(cells: Batch, rule: Rule, generations: int, engine: str) -> Batch | None:
    """Short runs of a batch on the plane, from an even generation. Large runs are left out."""
    if generations > _SHORT_RUN_GENERATIONS or not may_use_tiles(engine, rule):
        return None
    runs = _spares.pop(rule, None) or _new_runs(Pattern(NO_CELLS, rule, PLANE))
    later = runs.run_batch(cells, generations)
    _spares[rule] = runs
    return later


def _new_runs(like: Pattern) -> ShortRuns:
    require_support(Tiles, like)
    if len(_spares) >= _MOST_SPARES:
        _spares.clear()
    return ShortRuns(like)
