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
    within,
)

TITLE = "HashLife and `auto`, whole process"
PATTERNS = GOLLY / "Patterns"
LEAPS = (
    (TURING_MACHINE, 30, "HashLife"),
    (PATTERNS / "HashLife/metacatacryst.mc", 30, "HashLife"),
    (PATTERNS / "HashLife/metapixel-galaxy.mc.gz", 24, "HashLife"),
    (PATTERNS / "WireWorld/primes.mc", 20, "RuleLoader"),
)
IDLE = "-p glider -n 100 --engine hashlife -o idle.mc"


def rows() -> Iterator[Row]:
    incubate(IDLE)
    for path, power, algorithm in LEAPS:
        yield from against_bgolly(path, power, algorithm)

    incubate("--random 0.5 --seed 1 -S 1024 -t infinite -o plane.rle")
    ours, theirs = medians(
        lambda: incubate("plane.rle -n 16384 -o ours.mc"),
        lambda: bgolly("-a HashLife -m 16384 -o theirs.mc plane.rle"),
    )
    require_same_cells()
    yield faster("1024² soup to 16,384", ours, theirs, 5)

    incubate("--random 0.5 --seed 1 -S 4096 -t infinite -o large.rle")
    incubate("--random 0.5 --seed 1 -S 1024 -W -o torus.rle")
    for path, power, _ in LEAPS:  # No other engine could finish these.
        yield auto_against(f"{path.name} to 2^{power}", path, 2**power, "hashlife")
    yield auto_against("1024² soup to 16,384", "plane.rle", 16384, "tiles", "hashlife")
    yield auto_against("1024² soup to 10^12", "plane.rle", 10**12, "hashlife")
    yield auto_against("4096² soup to 1,000", "large.rle", 1000, "tiles", "hashlife")
    yield auto_against("Turing machine to 20,000", TURING_MACHINE, 20_000, "tiles", "hashlife")
    yield auto_against("1024² torus to 10,000", "torus.rle", 10_000, "dense", "tiles")
    for rule in (
        "tlife",
        "Just Friends",
        "Star Wars",
        "Painter",
        f"{GOLLY}/Rules/Codd.rule",
        f"{GOLLY}/Rules/Tempesti.rule",
    ):
        incubate("--random 0.5 --seed 1 -S 1024 -t infinite -o family.rle -R", rule)
        work = f"1024² {Path(rule).stem} soup to 500"
        yield auto_against(work, "family.rle", 500, "tiles", "hashlife", rule=rule)


def against_bgolly(path: Path, power: int, algorithm: str) -> Iterator[Row]:
    options = f"-a {algorithm} -s {GOLLY}/Rules/ -m {2**power} -o theirs.mc"
    ours, start_up, theirs = medians(
        lambda: incubate(f"-n 2^{power} -o ours.mc", path),
        lambda: incubate(IDLE),
        lambda: bgolly(options, path),
        rounds=5,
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
        sys.exit("the result differs from bgolly's")


def auto_against(work: str, path: object, generations: int, *engines: str, rule: str = "") -> Row:
    def job(engine: str) -> None:
        chosen = ["-R", rule] if rule else []
        incubate(f"-n {generations} --engine {engine} -o {engine}.{extension}", path, *chosen)

    extension = "mc" if engines == ("hashlife",) else "rle"
    auto, *others = medians(*(partial(job, engine) for engine in ("auto", *engines)))
    if len({Path(f"{engine}.{extension}").read_bytes() for engine in ("auto", *engines)}) > 1:
        sys.exit(f"the engines differ on {work}")
    best, engine = min(zip(others, engines, strict=True))
    return within(f"`auto`: {work}", auto, best, 1.5, f"`{engine}`")
