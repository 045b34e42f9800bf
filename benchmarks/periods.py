"""Rules that depend on time and place, against Life on the dense engine."""

import sys
from collections.abc import Iterator

import numpy as np

import incubator
from benchmarks.dense import alike
from benchmarks.harness import Row, share, sized
from incubator.jobs.rates import Workload, measure
from tests.support import phase_oracle as plain

TITLE = "Blocks, turns and triangles on a 2048² torus, in 10^9 cell updates a second"
SIDE, ROUNDS, CHECKED_GENERATIONS = sized((2048, 9, 40), (32, 1, 5))
TABLES = {
    "Critters": (15, 14, 13, 3, 11, 5, 6, 1, 7, 9, 10, 2, 12, 4, 8, 0),
    "The billiard-ball model": (0, 8, 4, 3, 2, 5, 9, 7, 1, 6, 10, 11, 12, 13, 14, 15),
}
PAIR = {"B3/S23": plain.life_like([3], [2, 3]), "B36/S125": plain.life_like([3, 6], [1, 2, 5])}


def rows() -> Iterator[Row]:
    blocks = {"M" + ",".join(map(str, table)): plain.margolus(table) for table in TABLES.values()}
    oracles = PAIR | blocks
    oracles["|".join(PAIR)] = plain.in_turn(*PAIR.values())
    oracles["B456/S34L"] = plain.triangular([4, 5, 6], [3, 4], "L")
    workloads = [Workload(rule, "torus", SIDE, "dense") for rule in oracles]
    for workload, rule in zip(workloads, oracles.values(), strict=True):
        soup = workload.soup()
        later = incubator.advance(soup, CHECKED_GENERATIONS, engine="dense")
        expected = plain.run(soup.to_array(), rule, "torus", 0, CHECKED_GENERATIONS)
        if not np.array_equal(later.to_array(), expected):
            sys.exit(f"the result differs from the oracle's on {workload}")

    life, other, *margolus, in_turn, triangles = measure(workloads, ROUNDS)
    for name, rate in zip(TABLES, margolus, strict=True):
        yield share(name, *alike(rate, life), 0.4, "Life")
    mean = (alike(in_turn, life)[1] + alike(in_turn, other)[1]) / 2
    yield share("Life and 2x2 in turn", in_turn.cells / 1e9, mean, 0.9, "their mean rate")
    yield share("B456/S34L, with twelve neighbours", *alike(triangles, life), 0.25, "Life")
