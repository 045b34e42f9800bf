"""One row of a sweep: a soup of some density under some rule, run for a set time."""

from typing import NamedTuple

from incubator.analysis.settling import Settler
from incubator.engines import advance
from incubator.pattern import Pattern
from incubator.soup import filled


class Row(NamedTuple):
    """`final_density` is the last generation's population over the soup's area."""

    rule: str
    density: float
    seed: int
    generations: int
    final_density: float
    settled_at: int | None
    period: int | None


class Trial(NamedTuple):
    label: str
    empty: Pattern  # Its rule and grid.
    size: tuple[int, int]
    density: float
    seed: int
    generations: int

    def run(self) -> Row:
        start = filled(self.empty, *self.size, self.density, self.seed)
        end, proof, _ = Settler(start, threads=1).settle(self.generations)
        settled = (end.generation, proof.period) if proof else (None, None)
        if proof:
            end = advance(end, (self.generations - end.generation) % proof.period, threads=1)
        density = end.population / (self.size[0] * self.size[1])
        return Row(self.label, self.density, self.seed, self.generations, density, *settled)
