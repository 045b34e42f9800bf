"""How fast this machine steps soups, beside what its gates would allow."""

import time
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from incubator.cells import NO_CELLS
from incubator.engines.run import Run
from incubator.kernels.ceiling import gate_ceiling
from incubator.limits import MAX_GENERATIONS
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.soup import filled
from incubator.topology import Topology


class Workload(NamedTuple):
    """A 50% soup of `side` × `side` cells."""

    rule: str
    topology: str
    side: int
    engine: str
    threads: int = 1

    def soup(self) -> Pattern:
        side = 0 if self.topology == "infinite" else self.side
        empty = Pattern(NO_CELLS, Rule.parse(self.rule), Topology(self.topology, side, side))
        return filled(empty, self.side, self.side, 0.5, 1)


class Rate(NamedTuple):
    """In cell updates a second. The ceiling is for the same number of threads."""

    cells: float
    ceiling: float

    @property
    def share(self) -> float:
        return self.cells / self.ceiling


def measure(workloads: Sequence[Workload], rounds: int) -> list[Rate]:
    """Medians. The workloads and the gate loop take turns, so that all see the same conditions."""
    soups = {each[:3]: each for each in workloads}
    made = {key: each.soup() for key, each in soups.items()}
    runs = [Run(made[each[:3]], each.engine, each.threads) for each in workloads]
    for run in runs:
        run.step_toward(MAX_GENERATIONS)  # It loads the cells, and may have to compile.
    samples = [
        [(_generations_a_second(run), gate_ceiling(run.threads)) for run in runs]
        for _ in range(rounds)
    ]
    medians = ([*map(median, zip(*column, strict=True))] for column in zip(*samples, strict=True))
    return [
        Rate(each.side**2 * generations, ceiling)
        for each, (generations, ceiling) in zip(workloads, medians, strict=True)
    ]


def _generations_a_second(run: Run) -> float:
    before, began = run.generation, time.perf_counter()
    run.step_toward(MAX_GENERATIONS)
    return (run.generation - before) / (time.perf_counter() - began)
