"""The dense engine, beside what this processor's gates would allow."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import incubator
from benchmarks.harness import Row, share, sized
from incubator.jobs.rates import Rate, Workload, measure
from incubator.native import processor
from incubator.rules.catalogue import classics
from tests.support import oracle

TITLE = "Dense stepping, in 10^9 cell updates a second"
SIDES = sized((1024, 4096, 16384), (128,))
SIDE_FOR_RULES = sized(4096, 64)
ROUNDS, ROUNDS_FOR_RULES = sized((31, 7), (1, 1))
OTHER_NAMED_RULES = ("Pedestrian Life", "DryLife", "Anneal")
CHECKED_GENERATIONS = 60  # More than two passes.


def rows() -> Iterator[Row]:
    simd = processor.target().simd
    for side in SIDES:
        life = Workload("Life", "torus", side, "dense")
        both = life._replace(threads=2)
        require_same_as_tiles(both)
        one, two = measure([life, both], ROUNDS)
        yield against_the_ceiling(side, simd, one)
        if side == SIDES[0]:  # A larger grid is easier to share.
            yield share("The same on two threads", *alike(two, one), 0.9, "scaled as the gate loop")
            yield share("The same, never slower", two.cells / 1e9, one.cells / 1e9, 1, "one thread")
    if simd == "avx512":
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            yield process.submit(with_avx2_only).result()

    names = [entry.name for entry in classics()[1:]] + [*OTHER_NAMED_RULES]
    names = sized(names, names[-1:])
    workloads = [
        Workload(name, "torus", SIDE_FOR_RULES, "dense") for name in ["Life", *names, "tlife"]
    ]
    for workload in workloads:
        require_same_as_oracle(workload._replace(side=sized(256, 32)))
    life_rate, *rates = measure(workloads, ROUNDS_FOR_RULES)
    rate, name = min(zip(rates, names, strict=False), key=lambda entry: entry[0].share)
    work = f"{name}, the slowest of {len(names)} named rules, 4096²"
    yield share(work, *alike(rate, life_rate), 0.7, "Life")
    yield share("tlife (isotropic), 4096²", *alike(rates[-1], life_rate), 0.2, "Life")


def against_the_ceiling(side: int, simd: str, rate: Rate) -> Row:
    figures, least = (rate.cells / 1e9, rate.ceiling / 1e9), 0.6 if simd == "avx512" else 0.7
    return share(f"Life on a {side}² torus, with {simd}", *figures, least, "the gate ceiling")


def with_avx2_only() -> Row:
    """In a new process, since a process has one target."""
    os.environ["INCUBATOR_SIMD"] = "avx2"
    life = Workload("Life", "torus", SIDE_FOR_RULES, "dense")
    require_same_as_oracle(life._replace(side=sized(1100, 32)))
    return against_the_ceiling(life.side, processor.target().simd, *measure([life], ROUNDS))


def alike(rate: Rate, other: Rate) -> tuple[float, float]:
    """A rate, and what the other would have been under the same gate ceiling."""
    return rate.cells / 1e9, other.share * rate.ceiling / 1e9


def require_same_as_tiles(workload: Workload) -> None:
    soup = workload.soup()
    dense, tiles = (
        incubator.advance(soup, CHECKED_GENERATIONS, engine=engine) for engine in ("dense", "tiles")
    )
    if dense != tiles:
        sys.exit(f"the engines differ on {workload}")


def require_same_as_oracle(workload: Workload) -> None:
    soup = workload.soup()
    rule = oracle.tabulated(list(soup.rule.table))
    expected = oracle.run(soup.to_array(), rule, oracle.torus, 20)
    if not np.array_equal(incubator.advance(soup, 20, engine="dense").to_array(), expected):
        sys.exit(f"the result differs from the oracle's on {workload}")
