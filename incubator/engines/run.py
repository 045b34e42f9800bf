"""Advancing a pattern."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral

from incubator.engines.auto import Auto
from incubator.engines.choice import choose
from incubator.engines.engine import Engine
from incubator.errors import ArgumentError, LimitError
from incubator.geometry import Box
from incubator.limits import MAX_GENERATIONS, usable_cores
from incubator.pattern import Pattern, under
from incubator.rules import Rule
from incubator.topology import Topology


class Run:
    """A pattern on its way. The engine is loaded at the first step, and kept for the next."""

    def __init__(self, start: Pattern, engine: str = "auto", threads: int | None = None) -> None:
        if threads is not None and (not isinstance(threads, Integral) or threads < 1):
            raise ArgumentError(f"threads must be a whole number from 1 up, not {threads!r}")
        self.start = start
        self.generation = start.generation
        self.threads = int(threads or usable_cores())
        self.engine_type = choose(start, engine)
        self._engine: Engine | None = None

    def step_toward(self, generation: int) -> None:
        """Advance for a fraction of a second at most, so that the caller stays responsive."""
        if self._engine is None:
            self._engine = self.engine_type(self.start, self.threads)
        self.generation += self._engine.step(generation - self.generation)

    def step_to(self, generation: int, pulse: Callable[[], None] = lambda: None) -> None:
        """Advance all the way, and call `pulse` after each step."""
        while self.generation < generation:
            self.step_toward(generation)
            pulse()

    @property
    def progress(self) -> int:
        """The generations made, with an estimate for those that are partly made."""
        return (
            self.generation - self.start.generation + (self._engine.underway if self._engine else 0)
        )

    @property
    def engines_used(self) -> str:
        return self._engine.description if isinstance(self._engine, Auto) else self.engine_type.name

    def measure(self) -> tuple[int, Box]:
        """The population and the bounding box."""
        if self._engine is None:
            return self.start.population, self.start.bounds
        return self._engine.measure()

    def pattern(self) -> Pattern:
        if self._engine is None:
            return self.start
        cells = self._engine.cells()
        return replace(self.start, packed=cells, generation=self.generation)


def advance(
    pattern: Pattern,
    generations: int,
    *,
    rule: Rule | str | None = None,
    topology: Topology | str | None = None,
    engine: str = "auto",
    threads: int | None = None,
) -> Pattern:
    """The pattern this many generations later, under another rule or grid if one is given."""
    run = Run(under(pattern, rule, topology), engine, threads)
    run.step_to(pattern.generation + checked_generations(generations))
    return run.pattern()


def checked_generations(generations: int) -> int:
    if not isinstance(generations, Integral) or generations < 0:
        raise ArgumentError(f"generations must be a whole number from 0 up, not {generations!r}")
    if generations > MAX_GENERATIONS:
        raise LimitError("a run is limited to 2^60 generations")
    return int(generations)
