"""How fast this machine steps soups, beside what its gates would allow."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from incubator.kernels.ceiling import gate_ceiling
from incubator.limits import MAX_GENERATIONS
from incubator.pattern import Pattern
from incubator.rules.parser import built_in
from incubator.simulation import Stepper
from incubator.soups import soup


class Workload(NamedTuple):
    """A 50% soup of `side` × `side` cells."""

    rule: str
    topology: str
    side: int
    engine: str
    threads: int = 1

    def soup(self) -> Pattern:
        return soup(0.5, self.side, seed=1, rule=built_in(self.rule), topology=self.topology)


class Rate(NamedTuple):
    """In cell updates a second. The ceiling is for the same number of threads."""

    cells: float
    ceiling: float

    @property
    def share(self) -> float:
        return self.cells / self.ceiling


def measure(workloads: Sequence[Workload], rounds: int) -> list[Rate]:
    """The round of each workload that has its median share.

    A round is one step and then the gate loop, since a machine's speed can drift.
    """
    soups = {each[:3]: each for each in workloads}
    made = {key: each.soup() for key, each in soups.items()}
    runs = [Stepper(made[each[:3]], engine=each.engine, threads=each.threads) for each in workloads]
    for run in runs:
        run.step_toward(MAX_GENERATIONS)  # It loads the cells, and may have to compile.
    samples = [[*map(_one_round, workloads, runs)] for _ in range(rounds)]
    return [
        sorted(column, key=lambda rate: rate.share)[rounds // 2]
        for column in zip(*samples, strict=True)
    ]


def _one_round(workload: Workload, run: Stepper) -> Rate:
    before, began = run.generation, time.perf_counter()
    run.step_toward(MAX_GENERATIONS)
    cells = workload.side**2 * (run.generation - before) / (time.perf_counter() - began)
    return Rate(cells, gate_ceiling(workload.threads))
