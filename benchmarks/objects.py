"""Collisions against soups, `objects` against a census, and `analyze` within a time limit."""

import csv
import os
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import incubator
from benchmarks.harness import CORPUS, Row, faster, incubate, medians, seconds, sized, under, within
from incubator.analysis.report import analyzed
from incubator.limits import DEFAULT_SETTLING_LIMIT, usable_cores

TITLE = "Objects, collisions and time limits"


def rows() -> Iterator[Row]:
    yield collisions()
    yield from objects()
    if CORPUS:
        yield from time_limits(sorted((CORPUS / "lifewiki").iterdir())[: sized(None, 4)])


def collisions() -> Row:
    """Each round has a seed of its own, so that rare soups take their share."""
    number, seeds = sized(50_000, 20), count()
    times = medians(
        lambda: incubator.search(number, seed=next(seeds), gliders=3, threads=1),
        lambda: incubator.search(number, seed=next(seeds), threads=1),
    )
    return faster(f"`search` of {number:,} three-glider collisions", *times, 3, "as many soups")


def objects() -> Iterator[Row]:
    side = sized(1024, 32)
    for where, grid in ("the plane", None), ("a torus", f"T{side},{side}"):
        ash = incubator.advance(incubator.soup(0.5, side, seed=1, topology=grid), 30_000)
        codes = Counter(part.apgcode for part in incubator.objects(ash))
        if codes != incubator.analyze(ash).census:
            sys.exit("the objects differ from the census")
        times = medians(
            lambda ash=ash: incubator.objects(ash),
            lambda ash=ash: incubator.analyze(ash, threads=1),
            rounds=9,
        )
        yield within(f"`objects` of a 1024² soup's ash, on {where}", *times, 2, "its census")


def time_limits(paths: list[Path]) -> Iterator[Row]:
    """The whole corpus in one command, and then alone the largest files that reached the limit."""
    before = os.times()
    taken = seconds(lambda: incubate("analyze --time-limit 1 -o corpus.csv", *paths))
    busy = sum(os.times()[2:4]) - sum(before[2:4])
    table = [*csv.DictReader(Path("corpus.csv").read_text().splitlines())]
    if [row["path"] for row in table] != [*map(str, paths)]:
        sys.exit("the table lacks a row for some pattern")
    cores, work = usable_cores(), f"`analyze --time-limit 1` of {len(paths):,} real files"
    figures = f"{taken:.3g} s", f"{busy:.3g} s of CPU", f"{busy / taken:.2f} of {cores} cores busy"
    yield Row(work, *figures, "at least 75%", busy / taken >= 0.75 * cores)

    def alone(path: str) -> None:
        analyzed(incubator.read(path), DEFAULT_SETTLING_LIMIT, threads=1, seconds=1)

    slow = [row["path"] for row in table if row["reason"] == "time limit"] or [table[0]["path"]]
    largest = sorted(slow, key=lambda path: Path(path).stat().st_size)[-30:]
    longest = max(seconds(lambda path=path: alone(path)) for path in largest)
    yield under(f"The slowest of the {len(largest)} largest that reach that limit", longest, 1.5)
