import sys
from collections.abc import Iterator

import numpy as np

import incubator
from benchmarks.harness import Row, share
from incubator.jobs.rates import Rate, Workload, measure
from incubator.rules.catalogue import CLASSICS
from tests.support import oracle

TITLE = "Dense stepping, in 10^9 cell updates a second"
ROUNDS = 31
OTHER_NAMED_RULES = ("Pedestrian Life", "DryLife", "Anneal")
CHECKED_GENERATIONS = 60  # More than two passes.


def rows() -> Iterator[Row]:
    for side in (1024, 4096, 16384):
        life = Workload("Life", "torus", side, "dense")
        both = life._replace(threads=2)
        require_same_as_tiles(both)
        one, two = measure([life, both], ROUNDS)
        figures = one.cells / 1e9, one.ceiling / 1e9
        yield share(f"Life on a {side}² torus", *figures, 0.6, "the gate ceiling")
        yield share("The same on two threads", *alike(two, one), 0.9, "scaled as the gate loop")

    names = [entry.name for entry in CLASSICS[1:]] + [*OTHER_NAMED_RULES]
    isotropic = ["tlife", "Just Friends"]
    workloads = [Workload(name, "torus", 4096, "dense") for name in ["Life", *names, *isotropic]]
    for workload in workloads:
        require_same_as_oracle(workload._replace(side=1024))
    life_rate, *rates = measure(workloads, ROUNDS)
    ranked = sorted(zip(rates, names, strict=False), key=lambda entry: entry[0].share)
    for word, (rate, name) in zip(("slowest", "next slowest"), ranked, strict=False):
        work = f"{name}, the {word} of {len(names)} named rules, 4096²"
        yield share(work, *alike(rate, life_rate), 0.7, "Life")
    for rate, name in zip(rates[len(names) :], isotropic, strict=True):
        yield share(f"{name} (isotropic), 4096²", *alike(rate, life_rate), 0.2, "Life")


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
