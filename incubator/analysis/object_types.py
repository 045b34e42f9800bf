"""An object that repeats when it is alone: its phases, its trajectory and its apgcode."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.cycles import Cycle, cycle_between
from incubator.cells import arrays
from incubator.formats import apgcode
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.simulation import Simulation
from incubator.topology import Topology

_MOST_CELLS_ENCODED = 2**24  # In the boxes of all phases together.
_MOST_CACHED_BYTES = 24 * 200  # 200 cells of 24 bytes. Larger shapes seldom occur twice.
_UNBOUNDED = 2.0**62


@dataclass(frozen=True)
class ObjectType:
    cycle: Cycle
    phases: tuple[Pattern, ...]

    @classmethod
    def of(cls, pattern: Pattern, longest: int) -> "ObjectType | None":
        """The pattern's type, if it repeats within `longest` generations."""
        run, phases = Simulation(pattern, engine="tiles", threads=1), [pattern]
        while len(phases) <= longest and phases[-1].population:
            run.step()
            if cycle := cycle_between(pattern, phase := run.pattern()):
                return cls(cycle, tuple(phases))
            phases.append(phase)
        return None

    def rows_at(self, age: int) -> Ints:
        """Its cells so many generations later, or earlier."""
        cycles, phase = divmod(age, self.cycle.period)
        rows = self.phases[phase].cells()
        rows[:, :2] += cycles * self.cycle.dx, cycles * self.cycle.dy
        return rows

    @cached_property
    def trajectory(self) -> tuple[tuple[float, float, float], ...]:
        """For x and y: a velocity, and bounds that move at it and always hold the cells."""
        grid, period = self.phases[0].topology, self.cycle.period
        trajectories = []
        for axis, side in enumerate((grid.width, grid.height)):
            velocity = self.cycle[1 + axis] / period
            starts = [phase.bounds[axis] - velocity * age for age, phase in enumerate(self.phases)]
            ends = (s + p.bounds[2 + axis] - 1 for s, p in zip(starts, self.phases, strict=True))
            reach = (-_UNBOUNDED, _UNBOUNDED) if side else (min(starts), max(ends))
            trajectories.append((velocity, *reach))
        return tuple(trajectories)

    @cached_property
    def apgcode(self) -> str:
        first = self.phases[0]
        if is_oversized(first, self.cycle):
            return oversized_apgcode(first, self.cycle)
        views = (view for phase in self.phases for view in _orientations(phase))
        prefix = apgcode.prefix(first.population, self.cycle.period, self.cycle.moves)
        return f"{prefix}_{apgcode.shortest(views)}"


def is_oversized(pattern: Pattern, cycle: Cycle) -> bool:
    return pattern.bounds.width * pattern.bounds.height * cycle.period > _MOST_CELLS_ENCODED


def oversized_apgcode(pattern: Pattern, cycle: Cycle) -> str:
    return f"ov_{apgcode.prefix(pattern.population, cycle.period, cycle.moves)[1:]}"


def identify(
    shape: bytes, rule: Rule, grid: Topology, parity: int, longest: int
) -> ObjectType | None:
    """The type of object whose first phase has these rows of x, y, state."""
    find = _identify if len(shape) <= _MOST_CACHED_BYTES else _identify.__wrapped__
    return find(shape, rule, grid, parity, longest)


@lru_cache(maxsize=4096)
def _identify(
    shape: bytes, rule: Rule, grid: Topology, parity: int, longest: int
) -> ObjectType | None:
    cells = arrays.from_rows(np.frombuffer(shape, np.int64).reshape(-1, 3))
    return ObjectType.of(Pattern(cells, rule, grid, parity), longest)


def _orientations(phase: Pattern) -> Iterator[NDArray[np.uint8]]:
    """The phase under each rotation and reflection that is a symmetry of the rule."""
    cells = phase.packed.states(phase.bounds)
    for swaps, sign_x, sign_y in phase.rule.symmetries:
        yield (cells.T if swaps else cells)[::sign_y, ::sign_x]
