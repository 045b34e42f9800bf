"""HashLife against bgolly's, and `auto` against the best of the engines."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import incubator
from benchmarks.harness import (
    GOLLY,
    INCUBATE,
    TURING_MACHINE,
    Row,
    bgolly,
    faster,
    incubate,
    medians,
    peak_megabytes,
    seconds,
    sized,
    within,
)

TITLE = "HashLife and `auto`, whole process"
PATTERNS = GOLLY / "Patterns"
METACATACRYST = PATTERNS / "HashLife/metacatacryst.mc"
LEAPS = (
    (METACATACRYST, sized(30, 4), "HashLife"),
    (PATTERNS / "WireWorld/primes.mc", 20, "RuleLoader"),
)
CHOICES = (  # For `auto`: the work, its file, its generations, and the engines that may be best.
    ("Turing machine to 2^30", TURING_MACHINE, 2**30, "hashlife"),
    ("1024² soup to 16,384", "plane.rle", 16384, "tiles", "hashlife"),
    ("1024² soup to 10^12", "plane.rle", 10**12, "hashlife"),
    ("1024² torus to 10,000", "torus.rle", 10_000, "dense", "tiles"),
    ("1024² Star Wars soup to 500", "family.rle", 500, "tiles", "hashlife"),
)
IDLE = "-p glider -n 100 --engine hashlife -o idle.mc"


def rows() -> Iterator[Row]:
    incubate(IDLE)
    for path, power, algorithm in sized(LEAPS, LEAPS[:1]):
        yield from against_bgolly(path, power, algorithm)

    tight, roomy = medians(
        lambda: incubate(f"-n 2^{sized(30, 4)} --max-memory 64M -o ours.mc", METACATACRYST),
        lambda: incubate(f"-n 2^{sized(30, 4)} -o theirs.mc", METACATACRYST),
    )
    require_same_cells()
    yield within("Metacatacryst within `--max-memory 64M`", tight, roomy, 4.3, "with room")
    yield measuring(
        "Turing machine", incubator.read(TURING_MACHINE), sized(2**16, 4), sized(500, 2)
    )
    yield measuring("Gosper's gun", incubator.named("gosper-glider-gun"), 2**10, sized(5000, 2))

    side = sized(1024, 32)
    incubator.write(incubator.soup(0.5, side, seed=1), "plane.rle")
    incubator.write(incubator.soup(0.5, side, seed=1, topology="torus"), "torus.rle")
    incubator.write(incubator.soup(0.5, side, seed=1, rule="Star Wars"), "family.rle")
    for work, path, generations, *engines in sized(CHOICES, CHOICES[1:2]):
        yield auto_against(work, path, sized(generations, 30), *engines)


def measuring(name: str, pattern: incubator.Pattern, every: int, count: int) -> Row:
    """What `--stats --every` does for a row, within one process."""
    run = incubator.Simulation(pattern, engine="hashlife")
    run.step(every)
    run.measure()
    stepping = measures = 0.0
    for _ in range(count):
        stepping += seconds(lambda: run.step(every))
        measures += seconds(lambda: run.measured_row(by_state=False))
    last = run.pattern()
    if run.measure() != (last.packed.listed().population, last.packed.listed().bounds):
        sys.exit(f"the measures differ from those of the cells: {name}")
    return within(f"{name}: measuring after each {every:,}", measures, stepping, 1, "stepping")


def against_bgolly(path: Path, power: int, algorithm: str) -> Iterator[Row]:
    options = f"-a {algorithm} -s {GOLLY}/Rules/ -m {2**power} -o theirs.mc"
    ours, start_up, theirs = medians(
        lambda: incubate(f"-n 2^{power} -o ours.mc", path),
        lambda: incubate(IDLE),
        lambda: bgolly(options, path),
    )
    require_same_cells()
    yield faster(f"{path.name} to 2^{power}, less start-up", ours - start_up, theirs, 1)
    idle = peak_megabytes(INCUBATE, *IDLE.split())
    peak = peak_megabytes(INCUBATE, path, "-n", 2**power, "-o", "ours.mc")
    their_peak = peak_megabytes("bgolly", "-q", "-q", *options.split(), path)
    yield within("Its memory above idle", peak - idle, their_peak, 1, "bgolly", "MB")


def require_same_cells() -> None:
    """Macrocell files keep the position, so that is compared too."""
    if incubator.read("ours.mc").packed != incubator.read("theirs.mc").packed:
        sys.exit("the results differ")


def auto_against(work: str, path: object, generations: int, *engines: str) -> Row:
    def job(engine: str) -> None:
        incubate(f"-n {generations} --engine {engine} -o {engine}.{extension}", path)

    extension = "mc" if engines == ("hashlife",) else "rle"
    auto, *others = medians(*(partial(job, engine) for engine in ("auto", *engines)))
    if len({Path(f"{engine}.{extension}").read_bytes() for engine in ("auto", *engines)}) > 1:
        sys.exit(f"the engines differ on {work}")
    best, engine = min(zip(others, engines, strict=True))
    return within(f"`auto`: {work}", auto, best, 1.5, f"`{engine}`")
