"""`search` against apgsearch, and `analyze` against plain runs."""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean, median

import incubator
from benchmarks import apgsearch
from benchmarks.harness import (
    GOLLY,
    INCUBATE,
    Row,
    incubate,
    medians,
    peak_megabytes,
    run,
    seconds,
    share,
    sized,
    under,
    within,
)
from incubator import advance, analyze, loads, named
from incubator.kernels.ceiling import gate_ceiling

TITLE = "Searches and analyses, on one thread unless it says otherwise"
BREEDER = GOLLY / "Patterns/Life/Breeders/breeder.lif"
ASH_DENSITY = 0.0287
BUNNIES = "o5bo$2bo3bo$2bo2bobo$bobo!"
GROWING = {
    "A gun": ("-p", "gosper-glider-gun"),
    "A puffer": (GOLLY / "Patterns/Life/Puffers/puffer-train.rle",),
    "A breeder": (BREEDER,),
}


def rows() -> Iterator[Row]:
    yield from searches()
    yield from analyses()
    yield from flat_memory_and_ash()


def searches() -> Iterator[Row]:
    yield from apgsearch.rows()

    for rule, soups in ("HighLife", sized(3000, 2)), ("StarWars", sized(60, 1)):
        taken = seconds(partial(incubator.search, soups, seed="growth", rule=rule, threads=1))
        work = f"A soup under {rule}, those that grow or explode included"
        yield under(work, taken / soups * 1e3, 1 if rule == "HighLife" else 200, "ms")

    def scaling() -> tuple[float, float]:
        found, times = [], []
        for threads in (1, 2):
            search = partial(incubator.search, sized(20_000, 20), seed="two", threads=threads)
            times.append(seconds(lambda search=search: found.append(search())))
        if found[0] != found[1]:
            sys.exit("the census depends on the threads")
        return times[0] / times[1], gate_ceiling(2) / gate_ceiling(1)

    incubator.search(sized(1000, 1), seed="warm")
    pairs = sorted((scaling() for _ in range(sized(3, 1))), key=lambda pair: pair[0] / pair[1])
    yield share("Its speed-up on two threads", *pairs[len(pairs) // 2], 0.9, "the gate loop's")

    count = sized(3000, 5)
    census = incubator.search(count, seed="many")
    Path("soups.rle").write_text("".join(incubator.dumps(census.soup(k)) for k in range(count)))
    command = f"'{INCUBATE}' analyze --many --json --threads 1 soups.rle > soups.jsonl"
    (taken,) = medians(lambda: run("sh", "-c", command))
    lines = map(json.loads, Path("soups.jsonl").read_text().splitlines())
    if sum((Counter(each["census"]) for each in lines), Counter()) != census.census:
        sys.exit("the analyses differ from the search")
    if peer := apgsearch.builds().get("b3s23/C1"):
        theirs = seconds(partial(peer.census, count))
        work = "`analyze --many`, for each of 3,000 soups, whole process"
        yield within(work, taken / count * 1e3, theirs / count * 1e3, 10, peer.name, "ms")


def collisions() -> list[incubator.Pattern]:
    """Two gliders, head on or at a right angle, in every lane and phase in which they interact."""
    glider, found = named("glider"), []
    for name, phase, lane in product(("flip", "flip_x"), range(4), sized(range(-8, 9), [0])):
        other = advance(glider, phase).transform(name)
        pair = glider | other.shift(14, 14 * (name == "flip") + lane)
        found += [pair] if analyze(pair).lifespan else []
    return found


def analyses() -> Iterator[Row]:
    pairs = collisions()
    taken = median(seconds(lambda: [*map(analyze, pairs)]) for _ in range(sized(7, 1)))
    yield under(
        f"`analyze`, the mean of {len(pairs)} two-glider collisions",
        taken / len(pairs) * 1e3,
        0.5,
        "ms",
    )

    bunnies = sized(loads(BUNNIES), named("diehard"))
    lifespan = analyze(bunnies).lifespan
    times = medians(
        lambda: analyze(bunnies, threads=1),
        lambda: advance(bunnies, lifespan, threads=1),
        rounds=15,
    )
    yield within(f"`analyze` of Bunnies, which lives {lifespan:,}", *times, 4, "its plain run")

    incubator.write(named("glider") | named("block").shift(10**6, 10**6 + 1), "far.rle")
    jobs = {"A glider aimed at a block 10^6 cells away, `-n 1e7`": (("far.rle", "-n", "1e7"), 2)}
    jobs |= {work: (options, 3) for work, options in GROWING.items()}
    for work, (options, most) in [*jobs.items()][sized(slice(None), slice(1, 2))]:
        (taken,) = medians(lambda options=options: incubate("analyze --threads 1", *options))
        yield under(f"{work}, whole process", taken, most)


def flat_memory_and_ash() -> Iterator[Row]:
    few, many = (
        peak_megabytes(INCUBATE, "search", "--soups", soups, "--seed", "spring")
        for soups in sized((10_000, 300_000), (2, 4))
    )
    yield within("Peak memory for 300,000 soups on two threads", many, few, 1.25, "10,000", "MB")

    size = sized("--trials 20 -S 1024 -n 20000", "--trials 2 -S 32 -n 20")
    incubate(f"sweep --densities 0.5 {size} -W --seed 1 -o ash.csv")
    table = csv.DictReader(Path("ash.csv").read_text().splitlines())
    density = fmean(float(row["final_density"]) for row in table)
    error = abs(density / ASH_DENSITY - 1)
    figures = f"{density:.5f}", f"published {ASH_DENSITY}", f"{error:.1%} off", "at most 1% off"
    yield Row("The density of ash, from 20 tori of 1024²", *figures, error <= 0.01)
