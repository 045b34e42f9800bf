"""HashLife against its peers."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import incubator
from benchmarks.harness import (
    CORPUS,
    GOLLY,
    HAS_LIFELIB,
    INCUBATE,
    TURING_MACHINE,
    Row,
    bgolly,
    faster,
    incubate,
    lifelib_name,
    lifelib_session,
    medians,
    peak_megabytes,
    seconds,
    sized,
    within,
)
from incubator.limits import usable_cores
from incubator.simulation import Stepper

TITLE = "HashLife, whole process"
PATTERNS = GOLLY / "Patterns"
METACATACRYST = PATTERNS / "HashLife/metacatacryst.mc"
LEAPS = (
    (METACATACRYST, sized(30, 4), "HashLife"),
    (PATTERNS / "WireWorld/primes.mc", 20, "RuleLoader"),
)
IDLE = "-p glider -n 100 --engine hashlife -o idle.mc"
GIANTS = CORPUS / "giants" if CORPUS and (CORPUS / "giants").is_dir() else None
STREAMLIFE = (  # Saved as RLE, it would have only one of the two layers.
    "import lifelib, sys; tree = lifelib.load_rules('b3s23').lifetree(n_layers=-1, memory=4000); "
    "tree.load(sys.argv[1])[2 ** int(sys.argv[2])].save('theirs.mc')"
)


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
    yield from on_threads()
    if GIANTS:
        yield gemini(GIANTS / "gemini.mc")
    if GIANTS and HAS_LIFELIB:
        yield from against_streamlife(GIANTS / "0hd-demonoid-p438852.mc", 20)


def on_threads() -> Iterator[Row]:
    """Two threads against one. A machine with only a few squares to work on at a time must not
    lose by them.
    """
    jobs = [(LEAPS[1][0], 22, 0.9), (TURING_MACHINE, 30, 0.9)]
    jobs += [(GIANTS / "gemini.mc", 20, 1.5)] if GIANTS else []
    for path, power, least in sized(jobs, jobs[:1]) if usable_cores() > 1 else ():
        yield two_threads(path, sized(power, 2), least)


def two_threads(path: Path, power: int, least: float) -> Row:
    start, ends = incubator.read(path), []

    def job(threads: int) -> None:
        ends.append(incubator.advance(start, 2**power, engine="hashlife", threads=threads))

    incubator.advance(start, 1, engine="hashlife")
    jobs = partial(job, 2), partial(job, 1)
    two, one = map(seconds, jobs) if least > 1 else medians(*jobs)  # A large machine runs once.
    if len(set(ends)) > 1:
        sys.exit(f"the threads change the result: {path.name}")
    return faster(f"{path.name} to 2^{power}, on two threads", two, one, least, "one thread")


def gemini(path: Path) -> Row:
    power = sized(10, 0)
    peer = bgolly(f"-a HashLife -M 4000 -m {2**power} -o theirs.mc", path)
    ours, theirs = medians(lambda: incubate(f"-n 2^{power} --threads 1 -o ours.mc", path), peer)
    require_same_cells()
    return faster(f"Gemini to 2^{power}, on one thread", ours, theirs, 1, peer.name)


def against_streamlife(path: Path, power: int) -> Iterator[Row]:
    """Each runs once, as that takes many seconds."""
    lifelib_session()
    peaks: list[float] = []
    ours, theirs = (
        seconds(lambda command=command: peaks.append(peak_megabytes(*command)))
        for command in (
            [INCUBATE, path, "-n", 2**power, "--threads", 1, "-o", "ours.mc"],
            [sys.executable, "-c", STREAMLIFE, path, power],
        )
    )
    require_same_cells()
    peer = f"StreamLife in {lifelib_name()}"
    yield faster(f"0hd Demonoid to 2^{power}, on one thread", ours, theirs, 1.2, peer)
    yield within("Its memory", *peaks, 2, peer, "MB")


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
