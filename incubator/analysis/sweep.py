"""One row of a sweep: a soup of some density under some rule, run for a set time."""

from typing import Any, NamedTuple

from incubator.analysis.settling import SettlingRun
from incubator.pattern.soups import soup
from incubator.rules import Rule
from incubator.simulation import advance
from incubator.topology import Topology


class Row(NamedTuple):
    """`final_density` is the last generation's population over the soup's area."""

    rule: str
    density: float
    seed: int
    generations: int
    final_density: float
    settled_at: int | None
    period: int | None


class Space(NamedTuple):
    """Where a trial's soup is: its rule, its grid and its size. `label` names it in a row."""

    label: str
    rule: Rule
    grid: Topology
    width: int
    height: int


class Trial(NamedTuple):
    space: Space
    density: float
    seed: int
    generations: int
    states: int  # The row ends with the final density of each state from 1 up to below this.

    def run(self) -> tuple[Any, ...]:
        label, rule, grid, width, height = self.space
        start = soup(self.density, width, height, seed=self.seed, rule=rule, topology=grid)
        end, proof, _ = SettlingRun(start, threads=1).settle(self.generations)
        settled = (end.generation, proof.period) if proof else (None, None)
        if proof:
            end = advance(end, (self.generations - end.generation) % proof.period, threads=1)
        area, counts = width * height, end.counts() if self.states else {}
        row = Row(label, self.density, self.seed, self.generations, end.population / area, *settled)
        return *row, *(counts.get(state, 0) / area for state in range(1, self.states))
