import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

import incubator
from benchmarks.harness import (
    GOLLY,
    TURING_MACHINE,
    Row,
    bgolly,
    faster,
    incubate,
    lifelib_session,
    medians,
    require_same_shape,
    seconds,
)
from incubator.native import machine

TITLE = "Against Golly, lifelib and apgsearch"
BREEDER = GOLLY / "Patterns/Life/Breeders/breeder.lif"
ONE_CORE_OF_TILES = "--engine tiles --threads 1"
APGSEARCH_SOUPS = 8300  # What it does while bgolly takes the breeder to 10,000.


def rows() -> Iterator[Row]:
    incubate("--random 0.5 --seed 1 -S 4096 -t infinite -o soup.rle")
    incubate("--random 0.5 --seed 1 -S 1024 -W -o torus.rle")
    write_array_of("pulsar", 64, 64, 20, "pulsars.rle")
    write_array_of("gosper-glider-gun", 16, 1, 100, "guns.rle")
    for work, path, generations, least, options in (
        ("4096² soup: read, run, write", "soup.rle", 1000, 8, ""),
        ("1024² torus", "torus.rle", 10_000, 20, ""),
        ("Breeder, `tiles`", BREEDER, 10_000, 4, ONE_CORE_OF_TILES),
        ("Turing machine, `tiles`", TURING_MACHINE, 20_000, 4, ONE_CORE_OF_TILES),
        ("4,096 pulsars, `tiles`", "pulsars.rle", 10_000, 4, ONE_CORE_OF_TILES),
        ("16 streams of gliders, `tiles`", "guns.rle", 24_000, 4, ONE_CORE_OF_TILES),
    ):
        yield from against_bgolly(f"{work}, to {generations:,}", path, generations, least, options)

    ours, theirs = medians(
        lambda: incubate(f"search --soups {APGSEARCH_SOUPS} --seed peers --threads 1"),
        lambda: bgolly("-m 10000", BREEDER),
        rounds=5,
    )
    work = f"`search` of {APGSEARCH_SOUPS:,} soups, apgsearch's share in that time"
    yield faster(work, ours, theirs, 1, "bgolly's breeder")._replace(bar=None)

    incubate("--random 0.5 --seed 1 -S 1024 -t infinite -o plane.rle")
    for work, pattern, generations in (
        ("Turing machine to 2^30", incubator.read(TURING_MACHINE), 2**30),
        (
            "Metacatacryst to 2^30",
            incubator.read(GOLLY / "Patterns/HashLife/metacatacryst.mc"),
            2**30,
        ),
        ("1024² soup to 16,384", incubator.read("plane.rle"), 16_384),
        ("Lidka to 30,000", incubator.named("lidka"), 30_000),
    ):
        yield against_lifelib(f"{work}, `hashlife`", pattern, generations)


def write_array_of(name: str, across: int, down: int, pitch: int, path: str) -> None:
    places = np.array([(x, y, 0) for x in range(across) for y in range(down)]) * pitch
    cells = (places[:, None] + incubator.named(name).cells()).reshape(-1, 3)
    incubator.write(incubator.Pattern.from_cells(cells), path)


def against_bgolly(
    work: str, path: Path | str, generations: int, least: float, options: str
) -> Iterator[Row]:
    """With this processor's own code, and with code for any that has AVX2."""
    job = f"-n {generations} {options} -i"
    narrow = {"INCUBATOR_SIMD": "avx2"} if machine.target().lanes >= 4 else {}
    incubate(job, path, "-o", "narrow.rle", env=narrow)
    ours, ours_narrow, theirs = medians(
        lambda: incubate(job, path, "-o", "ours.rle"),
        lambda: incubate(job, path, "-o", "narrow.rle", env=narrow),
        lambda: bgolly(f"-m {generations} -o theirs.rle", path),
        rounds=3 if least > 8 else 5,
    )
    for result in ("ours.rle", "narrow.rle"):
        require_same_shape(result, "theirs.rle")
    yield faster(work, ours, theirs, least)
    if narrow:
        yield faster("The same, built for AVX2 only", ours_narrow, theirs, least / 2)._replace(
            bar=None
        )


def against_lifelib(work: str, pattern: incubator.Pattern, generations: int) -> Row:
    """Stepping time only. Each round starts with nothing remembered."""
    session = lifelib_session()
    incubator.write(pattern, "start.mc")
    result = incubator.advance(pattern, generations, engine="hashlife")
    ours, theirs = [], []
    for _ in range(7):
        ours.append(seconds(lambda: incubator.advance(pattern, generations, engine="hashlife")))
        start, ends = session.lifetree(n_layers=1, memory=4000).load("start.mc"), []
        theirs.append(seconds(lambda start=start, ends=ends: ends.append(start[generations])))
    ends[0].save("theirs.mc")
    if incubator.read("theirs.mc").packed != result.packed:
        sys.exit(f"the result differs from lifelib's: {work}")
    return faster(work, median(ours), median(theirs), 1, "lifelib")
