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
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TypeVar

import incubator

GOLLY = Path("/usr/share/golly")
TURING_MACHINE = GOLLY / "Patterns/Life/Signal-Circuitry/Turing-Machine-3-state.rle"
INCUBATE = str(Path(sys.executable).with_name("incubate"))
IS_TOY = os.environ.get("BENCHMARK_TOY") == "1"
HAS_GOLLY = GOLLY.is_dir() and bool(shutil.which("bgolly"))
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


def run(*command: object, env: dict[str, str] | None = None) -> str:
    """Run a process to its end, and give its stderr."""
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, env=os.environ | (env or {}), text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stderr


def incubate(options: str, *more: object, env: dict[str, str] | None = None) -> str:
    return run(INCUBATE, *options.split(), *more, env=env)


def bgolly(options: str, *more: object) -> str:
    return run("bgolly", "-q", "-q", *options.split(), *more)


@cache
def lifelib_session():
    with redirect_stdout(sys.stderr):  # It compiles for a minute, the first time.
        import lifelib

        return lifelib.load_rules("b3s23")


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


def stepping_medians(
    start: incubator.Pattern,
    generations: int,
    options: list[str],
    file: str,
    engine: str = "auto",
    threads: int | None = 1,
    rounds: int = 3,
) -> tuple[float, float]:
    """Our time, loading included, and that by bgolly's own clock. Its result is in theirs.rle."""
    last = start.generation + generations
    command = ["bgolly", "-b", "-q", *options, "-m", str(last), file]

    def ours() -> incubator.Pattern:
        return incubator.advance(start, generations, engine=engine, threads=threads)

    def theirs() -> float:
        output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        stamps = re.findall(r"(?m)^([0-9.e-]+) [0-9,]+$", output)
        return float(stamps[-1]) - float(stamps[0])

    bgolly(f"-m {last} -o theirs.rle", *options, file)
    require_same_shape(ours(), "theirs.rle")
    times = [(seconds(ours), theirs()) for _ in range(sized(rounds, 1))]
    return tuple(map(statistics.median, zip(*times, strict=True)))


def require_same_shape(ours: incubator.Pattern | str, theirs: str) -> None:
    """bgolly leaves the position out of its output, so only the shapes can be compared."""
    ours = incubator.read(ours) if isinstance(ours, str) else ours
    other = incubator.read(theirs, rule=ours.rule)
    if incubator.dumps(ours, bare=True) != incubator.dumps(other, bare=True):
        sys.exit(f"the result differs from {theirs}")


def in_time_units(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"


def faster(work: str, ours: float, theirs: float, least: float, peer: str = "bgolly") -> Row:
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
