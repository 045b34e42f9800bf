"""An object that repeats when it is alone: its phases, its trajectory and its apgcode."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from incubator.cells.span_list import from_rows
from incubator.formats import apgcode
from incubator.memory import is_affordable
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.symmetry import symmetries_of
from incubator.simulation import Stepper, advance
from incubator.simulation.repeats import Cycle, cycle_between
from incubator.topology import Topology

LONGEST_LISTED_PERIOD, _MOST_LISTED_SPANS = 2**14, 2**22  # The second is for all phases together.
_MOST_CACHED_CELLS = 200  # Larger shapes seldom occur twice.
_ROW_BYTES = 24
_FIRST_LOOK = 8
_UNBOUNDED = 2.0**62


@dataclass(frozen=True)
class ObjectType:
    cycle: Cycle
    phases: tuple[Pattern, ...]

    @classmethod
    def of(cls, pattern: Pattern, longest: int) -> "ObjectType | None":
        """The pattern's type, if it repeats within `longest` generations and can be listed."""
        run, first = Stepper(pattern, engine="tiles", threads=1), pattern.generation
        size, latest = (pattern.population, *pattern.bounds[2:]), pattern
        while run.generation < first + longest and run.population:
            stop = min(first + longest, first + max(_FIRST_LOOK, 4 * (run.generation - first)))
            rows = run.record_toward(stop, first, 1, False)
            for generation in rows[(rows[:, [1, 4, 5]] == size).all(axis=1), 0].tolist():
                latest = advance(latest, generation - latest.generation, engine="tiles", threads=1)
                if cycle := cycle_between(pattern, latest):
                    return cls.in_cycle(pattern, cycle)
        return None

    @classmethod
    def in_cycle(cls, pattern: Pattern, cycle: Cycle) -> "ObjectType | None":
        """The type of a pattern whose cycle is known, unless it is too large to list."""
        spans = cycle.period * pattern.packed.most_spans
        is_small = cycle.period <= LONGEST_LISTED_PERIOD and spans <= _MOST_LISTED_SPANS
        if not (is_small and is_affordable(cycle.period * pattern.packed.nbytes)):
            return None
        run, phases = Stepper(pattern, threads=1), [pattern]
        while len(phases) < cycle.period:
            run.step()
            phases.append(run.pattern())
        return cls(cycle, tuple(phases))

    def rows_at(self, age: int) -> Ints:
        """The object's cells so many generations later, or earlier."""
        cycles, phase = divmod(age, self.cycle.period)
        rows: Ints = self._rows[phase] if self._rows else self.phases[phase].cells()
        if cycles and self.cycle.moves:
            rows = rows + np.array([cycles * self.cycle.dx, cycles * self.cycle.dy, 0])
        return rows

    @cached_property
    def _rows(self) -> list[Ints]:
        """The rows of each phase, if they are few."""
        are_few = self.population_range[1] * self.cycle.period <= _MOST_CACHED_CELLS
        return [phase.cells() for phase in self.phases] if are_few else []

    @cached_property
    def population_range(self) -> tuple[int, int]:
        populations = [phase.population for phase in self.phases]
        return min(populations), max(populations)

    @cached_property
    def trajectory(self) -> tuple[float, ...]:
        """For x and then y: a velocity, and two bounds that move at it and hold the cells."""
        grid, period = self.phases[0].topology, self.cycle.period
        trajectory: list[float] = []
        for axis, side in enumerate((grid.width, grid.height)):
            velocity = self.cycle[1 + axis] / period
            starts = [phase.bounds[axis] - velocity * age for age, phase in enumerate(self.phases)]
            ends = (s + p.bounds[2 + axis] - 1 for s, p in zip(starts, self.phases, strict=True))
            reach = (-_UNBOUNDED, _UNBOUNDED) if side else (min(starts), max(ends))
            trajectory += velocity, *reach
        return tuple(trajectory)

    @cached_property
    def apgcode(self) -> str:
        first = self.phases[0]
        views = (view for phase in self.phases for view in _orientations(phase))
        code = apgcode.shortest(views, first.rule.states)
        if code is None:
            return oversized_apgcode(first, self.cycle)
        return f"{apgcode.prefix(first.population, self.cycle.period, self.cycle.moves)}_{code}"


def oversized_apgcode(pattern: Pattern, cycle: Cycle) -> str:
    return f"ov_{apgcode.prefix(pattern.population, cycle.period, cycle.moves)[1:]}"


def identify(
    shape: bytes, rule: Rule, grid: Topology, parity: int, longest: int
) -> ObjectType | None:
    """The type of object whose first phase has these rows of x, y, state."""
    find = _identify if len(shape) <= _ROW_BYTES * _MOST_CACHED_CELLS else _identify.__wrapped__
    return find(shape, rule, grid, parity, longest)


@lru_cache(maxsize=4096)
def _identify(
    shape: bytes, rule: Rule, grid: Topology, parity: int, longest: int
) -> ObjectType | None:
    cells = from_rows(np.frombuffer(shape, np.int64).reshape(-1, 3))
    return ObjectType.of(Pattern(cells, rule, grid, parity), longest)


def _orientations(phase: Pattern) -> Iterator[NDArray[np.uint8]]:
    """The phase under each symmetry of the rule, where it is small enough to have a code."""
    if phase.population > apgcode.MOST_CELLS or max(phase.bounds[2:]) > apgcode.MOST_AREA:
        return
    rows = phase.cells()
    images = (rows[:, :2] - phase.bounds[:2]) @ np.array(symmetries_of(phase.rule))
    images -= images.min(axis=1, keepdims=True)
    for image, (right, bottom) in zip(images, images.max(axis=1).tolist(), strict=True):
        if (right + 1) * (bottom + 1) <= apgcode.MOST_AREA:
            cells = np.zeros((bottom + 1, right + 1), np.uint8)
            cells[image[:, 1], image[:, 0]] = rows[:, 2]
            yield cells
