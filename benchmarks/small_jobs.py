"""Jobs on patterns so small that their cost is in Python, against lifelib, NumPy and bgolly."""

import csv
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

import incubator
from benchmarks.harness import (
    HAS_LIFELIB,
    INCUBATE,
    Row,
    bgolly,
    bgolly_jobs,
    faster,
    fastest,
    in_memory,
    incubate,
    lifelib_name,
    lifelib_session,
    medians,
    require_same_shape,
    run,
    seconds,
    sized,
)

TITLE = "Small jobs"
GLIDER, HERSCHEL, EATER = "bo$2bo$3o!", "o$obo$3o$2bo!", "2o$obo$2bo$2b2o!"
ORIENTATIONS = "identity rcw rccw flip flip_x flip_y swap_xy swap_xy_flip"
PLACEMENTS = [*product(ORIENTATIONS.split(), range(-12, 13), range(-12, 13))]


def rows() -> Iterator[Row]:
    if HAS_LIFELIB:
        yield one_glider()
        yield eater_by_herschel()
    for side, steps in ((64, 2000), (1024, 100)):
        yield step_and_read(side, sized(steps, 3))
    yield stats_of_acorn(sized(300_000, 50))
    yield many_soups(sized(10_000, 5))


def one_glider() -> Row:
    """lifelib remembers the answer after its first call, which is allowed."""
    ours, theirs = incubator.loads(GLIDER), lifelib_session().lifetree(n_layers=1).pattern(GLIDER)
    if sorted(incubator.advance(ours, 4).cells()[:, :2].tolist()) != sorted(
        theirs[4].coords().tolist()
    ):
        sys.exit("the glider differs from lifelib's")
    calls, advance = range(5000), incubator.advance
    times = medians(
        lambda: all(advance(ours, 4) is not None for _ in calls),
        lambda: all(theirs[4] is not None for _ in calls),
        rounds=15,
    )
    return faster("`advance(glider, 4)`", *(each / len(calls) for each in times), 1, lifelib_name())


def eater_by_herschel() -> Row:
    """Each round is one search, which tries each placement once, and starts with an empty tree."""
    herschel, eater = incubator.loads(HERSCHEL), incubator.loads(EATER)

    def ours() -> list[int]:
        return [
            incubator.advance(herschel | eater.transform(name).shift(dx, dy), 60).population
            for name, dx, dy in PLACEMENTS
        ]

    def prepare_theirs() -> Callable[[], list[int]]:
        tree = lifelib_session().lifetree(n_layers=1, memory=4000)
        herschel, eater = tree.pattern(HERSCHEL), tree.pattern(EATER)
        return lambda: [
            (herschel | eater.transform(name).shift(dx, dy))[60].population
            for name, dx, dy in PLACEMENTS
        ]

    if ours() != prepare_theirs()():
        sys.exit("the populations differ from lifelib's")
    rounds = [(seconds(ours), seconds(prepare_theirs())) for _ in range(7)]
    times = (median(column) / len(PLACEMENTS) for column in zip(*rounds, strict=True))
    work = f"An eater by a Herschel, 60 generations, in each of {len(PLACEMENTS):,} places"
    return faster(work, *times, 3, lifelib_name())


def numpy_step(grid: np.ndarray) -> np.ndarray:
    """On bytes, with four rolls where the usual version has eight."""
    columns = grid + np.roll(grid, 1, 0) + np.roll(grid, -1, 0)
    total = columns + np.roll(columns, 1, 1) + np.roll(columns, -1, 1)
    return ((total == 3) | ((total == 4) & grid.view(bool))).view(np.uint8)


def step_and_read(side: int, steps: int) -> Row:
    start = incubator.soup(0.5, side, seed=1, topology="torus")
    simulation, grids = incubator.Simulation(start, threads=1), [start.to_array()] * 2

    def ours() -> None:
        for _ in range(steps):
            simulation.step()
            grids[0] = simulation.to_array()

    def theirs() -> None:
        for _ in range(steps):
            grids[1] = numpy_step(grids[1])

    ours()
    theirs()
    if not np.array_equal(*grids):
        sys.exit("the grid differs from NumPy's")
    times = medians(ours, theirs, rounds=15)
    work = f"`step()` and `to_array()` on a {side}² torus"
    return faster(work, *(each / steps for each in times), 3, "NumPy")


def stats_of_acorn(generations: int) -> Row:
    """Each program's time for a run of no generations is taken off."""
    incubate("-p acorn -o acorn.rle")

    def to_file(name: str, *command: object) -> None:
        with Path(name).open("w") as output:
            subprocess.run(
                [*map(str, command)], stdout=output, stderr=subprocess.DEVNULL, check=True
            )

    ours = partial(to_file, "ours.csv", INCUBATE, "acorn.rle", "--stats", "-", "-n")
    peer = fastest(bgolly_jobs(f"-i 1 -m {generations} acorn.rle"))
    theirs = partial(to_file, "theirs.txt", peer.command[0], "-i", 1, "-m")
    our_start, their_start, our_time, their_time = medians(
        lambda: ours(0),
        lambda: theirs(0, "acorn.rle"),
        lambda: ours(generations),
        lambda: theirs(generations, "acorn.rle"),
        rounds=5,
    )
    with Path("ours.csv").open() as table:
        found = [f"{int(row[0]):,}: {int(row[1]):,}" for row in list(csv.reader(table))[1:]]
    if found != Path("theirs.txt").read_text().splitlines()[-generations - 1 :]:
        sys.exit("the populations differ from bgolly's")
    work = f"`--stats` for the acorn, {generations:,} rows, less start-up"
    return faster(work, our_time - our_start, their_time - their_start, 1, peer.name)


def many_soups(count: int) -> Row:
    with in_memory():
        soups = np.random.default_rng(1).integers(0, 2, (count, 16, 16))
        texts = [incubator.dumps(incubator.Pattern.from_array(soup), bare=True) for soup in soups]
        Path("all.rle").write_text("".join(texts))
        for number, text in enumerate(texts):
            Path(f"small{number}.rle").write_text(text)
        peer = bgolly("-m 100 -o out-small0.rle small0.rle")
        loop = f"for f in small*.rle; do '{peer.command[0]}' -q -q -m 100 -o out-$f $f; done"
        ours, theirs = medians(
            lambda: run("sh", "-c", f"'{INCUBATE}' --many -n 100 --bare < all.rle > results.rle"),
            lambda: run("sh", "-c", loop),
        )
        for number, result in zip(range(count), incubator.read_many("results.rle"), strict=True):
            require_same_shape(result, f"out-small{number}.rle")
    work = f"`--many -n 100` on {count:,} soups of 16², whole process"
    return faster(work, ours, theirs, 40, f"a loop over {peer.name}")
