"""Timing processes and calls side by side, and the rows that report them.

With `BENCHMARK_TOY=1` every suite runs in seconds, as the tests run it. Each size then comes from
the second argument of `sized`, and each timing from one round. The results are still checked, but
the figures mean nothing.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import incubator

GOLLY = Path("/usr/share/golly")
TURING_MACHINE = GOLLY / "Patterns/Life/Signal-Circuitry/Turing-Machine-3-state.rle"
INCUBATE = str(Path(sys.executable).with_name("incubate"))
IS_TOY = os.environ.get("BENCHMARK_TOY") == "1"
BGOLLYS = [path for path in (os.environ.get("BGOLLY"), shutil.which("bgolly")) if path]
HAS_GOLLY = GOLLY.is_dir() and bool(BGOLLYS)
CORPUS = Path(folder).resolve() if (folder := os.environ.get("INCUBATOR_CORPUS")) else None
HAS_LIFELIB = not IS_TOY and bool(find_spec("lifelib"))  # It needs minutes of g++ at any size.

Size = TypeVar("Size")


def sized(real: Size, toy: Size) -> Size:
    return toy if IS_TOY else real


class Bar(NamedTuple):
    peer: str
    ratio: float


class Row(NamedTuple):
    work: str
    ours: str
    other: str
    result: str
    target: str
    met: bool
    bar: Bar | None = None  # What a chart would show of it.


@contextmanager
def in_memory() -> Iterator[None]:
    """Work in a folder in memory where the system has one, so that no rival waits for a disk."""
    place = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with TemporaryDirectory(dir=place) as folder, chdir(folder):
        yield


def run(*command: object, env: dict[str, str] | None = None) -> str:
    """Run a process to its end, and give its stderr."""
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, env=os.environ | (env or {}), text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stderr


def incubate(options: str, *more: object, env: dict[str, str] | None = None) -> str:
    return run(INCUBATE, *options.split(), *more, env=env)


class PeerJob(NamedTuple):
    """A peer's name and version, and its command for a job. Calling it does the job."""

    name: str
    command: list[str]

    def __call__(self) -> None:
        run(*self.command)


@cache
def bgolly_name(path: str) -> str:
    return re.search(r"bgolly \S+", subprocess.run(path, capture_output=True, text=True).stdout)[0]


def bgolly_jobs(options: str, *more: object) -> list[PeerJob]:
    """One job for each bgolly that is at hand."""
    words = [*options.split(), *map(str, more)]
    return [PeerJob(bgolly_name(path), [path, *words]) for path in BGOLLYS]


def bgolly(options: str, *more: object) -> PeerJob:
    """The job, with nothing printed, for whichever bgolly does it sooner."""
    return fastest(bgolly_jobs(f"-q -q {options}", *more))


def fastest(jobs: list[PeerJob], patience: float | None = None) -> PeerJob | None:
    """Of those that succeed in time. A slower one is cut short, so its files may be incomplete."""
    best, least = None if patience else jobs[0], patience
    for _ in range(3 if len(jobs) > 1 else 0):
        for job in jobs:
            began = time.perf_counter()
            with suppress(subprocess.SubprocessError):
                subprocess.run(job.command, capture_output=True, check=True, timeout=least)
                taken = time.perf_counter() - began
                best, least = (job, taken) if not least or taken < least else (best, least)
        if not least or least > 0.5:  # Only a short time needs several rounds.
            break
    return best


@cache
def lifelib_session():
    with redirect_stdout(sys.stderr):  # It compiles for a minute, the first time.
        import lifelib

        return lifelib.load_rules("b3s23")


def lifelib_name() -> str:
    return f"lifelib {version('python-lifelib')}"


def peak_and_status(*command: object) -> tuple[int, int, str]:
    """The most bytes that it had resident, its status and its stderr.

    A small parent measures it, since a child starts with the peak of the process that forks.
    """
    script = (
        "import resource, subprocess, sys; "
        "status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL); "
        "print('', resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status, file=sys.stderr)"
    )
    message = run(sys.executable, "-c", script, *command)
    peak, status = map(int, message.split()[-2:])
    return peak * (1 if sys.platform == "darwin" else 1024), status, message


def peak_megabytes(*command: object) -> float:
    peak, status, message = peak_and_status(*command)
    if status:
        sys.exit(message)
    return peak / 1e6


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(*rivals: Callable[[], object], rounds: int = 3) -> list[float]:
    """Time the rivals in turn, so that they share the machine's moods. The first is warmed up."""
    if not IS_TOY:
        rivals[0]()
    times = [[seconds(rival) for rival in rivals] for _ in range(sized(rounds, 1))]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def faster_stepping(
    work: str,
    start: incubator.Pattern,
    generations: int,
    *ways: list[str],
    least: float,
    engine: str = "auto",
    threads: int | None = 1,
    rounds: int = 3,
) -> Row:
    """Our time, loading included, against that by bgolly's own clock, with its best options."""
    incubator.write(start, "start.rle")
    options = f"-b -q -m {start.generation + generations}"
    peer = fastest([job for way in ways for job in bgolly_jobs(options, *way, "start.rle")])

    def ours() -> incubator.Pattern:
        return incubator.advance(start, generations, engine=engine, threads=threads)

    def theirs() -> float:
        output = subprocess.check_output(peer.command, text=True, stderr=subprocess.DEVNULL)
        stamps = re.findall(r"(?m)^([0-9.e-]+) [0-9,]+$", output)
        return float(stamps[-1]) - float(stamps[0])

    run(*peer.command[:-1], "-q", "-o", "theirs.rle", "start.rle")
    require_same_shape(ours(), "theirs.rle")
    times = [(seconds(ours), theirs()) for _ in range(sized(rounds, 1))]
    return faster(work, *map(statistics.median, zip(*times, strict=True)), least, peer.name)


def is_same_shape(ours: incubator.Pattern | str, theirs: str) -> bool:
    """bgolly leaves the position out of its output, so only the shapes can be compared."""
    ours = incubator.read(ours) if isinstance(ours, str) else ours
    other = incubator.read(theirs, rule=ours.rule)
    return incubator.dumps(ours, bare=True) == incubator.dumps(other, bare=True)


def require_same_shape(ours: incubator.Pattern | str, theirs: str) -> None:
    if not is_same_shape(ours, theirs):
        sys.exit(f"the result differs from {theirs}")


def in_time_units(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


def faster(work: str, ours: float, theirs: float, least: float, peer: str) -> Row:
    ratio = theirs / ours
    times = in_time_units(ours), f"{peer} {in_time_units(theirs)}"
    return Row(
        work,
        *times,
        f"{ratio:.1f}× as fast",
        f"at least {least:g}×",
        ratio >= least,
        Bar(peer, ratio),
    )


def share(work: str, ours: float, whole: float, least: float, peer: str) -> Row:
    figures = f"{ours:.3g}", f"{peer} {whole:.3g}", f"{ours / whole:.0%}", f"at least {least:.0%}"
    return Row(work, *figures, ours / whole >= least)


def within(work: str, ours: float, other: float, most: float, peer: str, unit: str = "s") -> Row:
    amounts = f"{ours:.3g} {unit}", f"{peer} {other:.3g} {unit}"
    return Row(work, *amounts, f"{ours / other:.2f}×", f"at most {most}×", ours / other <= most)


def over(work: str, ours: float, least: float, unit: str) -> Row:
    return Row(work, f"{ours:,.0f} {unit}", "", "", f"at least {least:,} {unit}", ours >= least)


def under(work: str, ours: float, most: float, unit: str = "s") -> Row:
    return Row(work, f"{ours:.3g} {unit}", "", "", f"at most {most} {unit}", ours <= most)
