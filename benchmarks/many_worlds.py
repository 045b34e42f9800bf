"""Batches of small worlds and surveys of many rules, against NumPy and the dense engine."""

import csv
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import incubator
from benchmarks.harness import (
    INCUBATE,
    Row,
    faster,
    medians,
    peak_megabytes,
    run,
    seconds,
    share,
    sized,
    under,
)
from incubator.jobs.rates import Workload, measure
from tests.support import oracle

TITLE = "Many worlds, with rates in 10^9 cell updates a second"
WORLDS = sized(50_000, 64)
LIFE_LIKE = "B/S", "B012345678/S012345678"
HUNTS = {
    "all isotropic rules": ("B/S", "B01ce2345678/S012345678"),
    "those without B0, B1 or B2a": ("B/S", "B2-a345678/S012345678"),
    "those with B3 and S23 too": ("B3/S23", "B2-a345678/S012345678"),
}
_CELLS_IN_CACHE = 2**17  # NumPy is nearly twice as fast on a part of this size as on the whole.


def rows() -> Iterator[Row]:
    for side in (25, 32):
        worlds = np.random.default_rng(1).integers(0, 2, (WORLDS, side, side), np.uint8)
        yield against_numpy(worlds, 1, None)
        yield against_numpy(worlds, 5, 1)
        yield long_run(worlds, sized(200, 8))
    yield rule_each(sized(4096, 64), 32, sized(2000, 8))
    yield from rings(sized(100_000, 128), 149, sized(298, 8))
    for name, ends in HUNTS.items():
        yield hunt(name, ends, sized(10_000, 10))
    yield from survey()


def numpy_step(grids: np.ndarray) -> np.ndarray:
    """Row sums, then column sums, on bytes and in place."""
    across = np.roll(grids, 1, 2)
    across += grids
    across += np.roll(grids, -1, 2)
    total = np.roll(across, 1, 1)
    total += across
    total += np.roll(across, -1, 1)
    total -= grids
    total |= grids
    return (total == 3).view(np.uint8)


def numpy_run(worlds: np.ndarray, generations: int, every: int | None) -> np.ndarray:
    """It works on a part at a time that stays in the cache, as we do."""
    film = np.empty((len(worlds), generations + 1 if every else 1, *worlds.shape[1:]), np.uint8)
    size = _CELLS_IN_CACHE // worlds[0].size
    for first in range(0, len(worlds), size):
        grids = worlds[first : first + size]
        for age in range(generations):
            if every:
                film[first : first + size, age] = grids
            grids = numpy_step(grids)
        film[first : first + size, -1] = grids
    return film if every else film[:, 0]


def against_numpy(worlds: np.ndarray, generations: int, every: int | None) -> Row:
    def ours() -> np.ndarray:
        return incubator.advance_batch(worlds, generations, every=every, threads=1)

    def theirs() -> np.ndarray:
        return numpy_run(worlds, generations, every)

    if not np.array_equal(ours(), theirs()):
        sys.exit("the worlds differ from NumPy's")
    length = f"{generations} generations with `every={every}`" if every else "one generation"
    work = f"{len(worlds):,} tori of {worlds.shape[1]}², {length}"
    return faster(work, *medians(ours, theirs, rounds=7), 3, "NumPy")


def dense_rate() -> float:
    """The better of two sizes, on one thread."""
    workloads = [Workload("Life", "torus", side, "dense") for side in sized((1024, 4096), [64])]
    return max(rate.cells for rate in measure(workloads, sized(3, 1)))


def beside_dense(work: str, job: Callable[[], object], updates: int, least: float) -> Row:
    """The round with the median share. Each is the job and then dense Life."""
    job()
    rounds = [(updates / seconds(job), dense_rate()) for _ in range(sized(5, 1))]
    ours, dense = sorted(rounds, key=lambda pair: pair[0] / pair[1])[len(rounds) // 2]
    return share(work, ours / 1e9, dense / 1e9, least, "dense Life")


def long_run(worlds: np.ndarray, generations: int) -> Row:
    def job() -> np.ndarray:
        return incubator.advance_batch(worlds, generations, threads=1)

    if not np.array_equal(job()[::50], numpy_run(worlds[::50], generations, None)):
        sys.exit("the worlds differ from NumPy's")
    work = f"The same for {generations} generations"
    return beside_dense(work, job, worlds.size * generations, 0.6)


def rule_each(count: int, side: int, generations: int) -> Row:
    """Each round has rules that the process has not parsed before."""
    worlds = np.random.default_rng(1).integers(0, 2, (count, side, side), np.uint8)
    texts = [*map(str, incubator.rule_range(*LIFE_LIKE, sample=7 * count, seed=1))]
    lists = [texts[first : first + count] for first in range(0, len(texts), count)]

    def job() -> np.ndarray:
        return incubator.advance_batch(worlds, generations, rule=lists.pop(), threads=1)

    for rule, world, later in [*zip(lists[-1], worlds, job(), strict=True)][::512]:
        births, survivals = ([*map(int, half[1:])] for half in rule.split("/"))
        expected = oracle.run(world, oracle.life_like(births, survivals), oracle.torus, generations)
        if not np.array_equal(later, expected):
            sys.exit(f"the result under {rule} differs from the oracle's")
    work = f"{count:,} tori of {side}², a rule each, {generations:,} generations, with parsing"
    return beside_dense(work, job, worlds.size * generations, 0.15)


def numpy_gkl(rings: np.ndarray, generations: int, packs: bool) -> np.ndarray:
    """GKL's own formula, in place, on a part that stays in the cache. Each column is one ring.

    If it `packs`, each bit of a byte is another ring, as with us.
    """
    count, width = rings.shape
    result, size = np.empty_like(rings), _CELLS_IN_CACHE // width * (8 if packs else 1)
    for first in range(0, count, size):
        part = np.ascontiguousarray(rings[first : first + size].T)
        cells = np.pad(np.packbits(part, axis=1) if packs else part, ((3, 3), (0, 0)))
        own, if_dead, if_live = cells[3:-3], *np.empty((2, width, cells.shape[1]), np.uint8)
        for _ in range(generations):
            cells[:3], cells[-3:] = own[-3:], own[:3]
            np.bitwise_and(cells[:-6], cells[2:-4], out=if_dead)
            np.bitwise_or(cells[4:-2], cells[6:], out=if_live)
            if_live ^= if_dead
            own &= if_live
            own ^= if_dead
        result[first : first + size] = (
            np.unpackbits(own, axis=1, count=part.shape[1]) if packs else own
        ).T
    return result


def rings(count: int, width: int, generations: int) -> Iterator[Row]:
    worlds = np.random.default_rng(1).integers(0, 2, (count, 1, width), np.uint8)

    def ours() -> np.ndarray:
        return incubator.advance_batch(worlds, generations, rule="GKL", threads=1)[:, 0]

    work = f"GKL on {count:,} rings of {width} for {generations} generations"
    for packs, least, peer in ((True, 1, "NumPy, 8 rings to a byte"), (False, 10, "NumPy")):
        theirs = partial(numpy_gkl, worlds[:, 0], generations, packs)
        if not np.array_equal(ours(), theirs()):
            sys.exit("the rings differ from NumPy's")
        yield faster(work, *medians(ours, theirs, rounds=5), least, peer)


def hunt(name: str, ends: tuple[str, str], count: int) -> Row:
    """A rule that was given up is `unknown`, so only the others can be compared."""
    options = f"-p glider -n 200 --json --threads 1 --sample {count} --seed 1"
    command = f"'{INCUBATE}' analyze {options} --rule-range {' '.join(ends)} > hunt.jsonl"
    (taken,) = medians(lambda: run("sh", "-c", command))
    results = [*map(json.loads, Path("hunt.jsonl").read_text().splitlines())]
    known = [each for each in results if each["kind"] != "unknown"]
    for result in known[:: max(len(known) // 20, 1)]:
        alone = asdict(incubator.analyze(incubator.named("glider"), 200, rule=result["rule"]))
        if result | json.loads(json.dumps(alone)) != result:
            sys.exit(f"the analysis under {result['rule']} differs from that of the rule alone")
    work = f"`analyze -p glider -n 200`, {count:,} of {name}, whole process"
    return under(work, taken / len(results) * 1e3, 1, "ms a rule")


def survey() -> Iterator[Row]:
    options = "-S 64 -W -n 1000 --seed 1 --threads 1 -o survey.csv"
    ends = sized(LIFE_LIKE, ("B3/S2", "B36/S23"))
    command = INCUBATE, "sweep", "--rule-range", *ends, *options.split()
    run(*command, "--sample", sized(1000, 2))
    dense, peaks = [dense_rate() for _ in range(sized(3, 1))], []
    taken = seconds(lambda: peaks.append(peak_megabytes(*command)))
    dense += [dense_rate() for _ in range(sized(3, 1))]

    table = [*csv.DictReader(Path("survey.csv").read_text().splitlines())]
    for row in table[::4999]:
        soup = incubator.soup(0.5, 64, seed=1, rule=row["rule"], topology="torus")
        analysis, end = incubator.analyze(soup, 1000), incubator.advance(soup, 1000)
        period = 1 if analysis.kind == "dies" else analysis.period
        alone = end.population / 64**2, analysis.lifespan, period
        if [*row.values()][4:7] != ["" if value is None else str(value) for value in alone]:
            sys.exit(f"the row for {row['rule']} differs from that of the rule alone")
    work = (
        f"`sweep` of all {len(table):,} rules, `-S 64 -W -n 1000`, whole process, in {taken:.0f} s"
    )
    yield share(
        work, len(table) * 64**2 * 1000 / taken / 1e9, median(dense) / 1e9, 0.1, "dense Life"
    )
    yield under("Its peak memory", peaks[0], 300, "MB")
