"""HashLife against its peers."""

import sys
from collections.abc import Iterator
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
from incubator.simulation import Stepper

TITLE = "HashLife, whole process"
PATTERNS = GOLLY / "Patterns"
METACATACRYST = PATTERNS / "HashLife/metacatacryst.mc"
LEAPS = (
    (METACATACRYST, sized(30, 4), "HashLife"),
    (PATTERNS / "WireWorld/primes.mc", 20, "RuleLoader"),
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


def measuring(name: str, pattern: incubator.Pattern, every: int, count: int) -> Row:
    """What `--stats --every` does for a row, within one process."""
    run = Stepper(pattern, engine="hashlife")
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
    peer = bgolly(f"-a {algorithm} -s {GOLLY}/Rules/ -m {2**power} -o theirs.mc", path)
    ours, start_up, theirs = medians(
        lambda: incubate(f"-n 2^{power} -o ours.mc", path),
        lambda: incubate(IDLE),
        peer,
    )
    require_same_cells()
    yield faster(f"{path.name} to 2^{power}, less start-up", ours - start_up, theirs, 1, peer.name)
    idle = peak_megabytes(INCUBATE, *IDLE.split())
    peak = peak_megabytes(INCUBATE, path, "-n", 2**power, "-o", "ours.mc")
    their_peak = peak_megabytes(*peer.command)
    yield within("Its memory above idle", peak - idle, their_peak, 1, peer.name, "MB")


def require_same_cells() -> None:
    """Macrocell files keep the position, so that is compared too."""
    if incubator.read("ours.mc").packed != incubator.read("theirs.mc").packed:
        sys.exit("the results differ")
