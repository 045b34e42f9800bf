import sys
import tempfile
from collections.abc import Iterator

from benchmarks.harness import (
    GOLLY,
    INCUBATE,
    Row,
    bgolly,
    faster,
    incubate,
    medians,
    peak_megabytes,
    require_same_shape,
    run,
    under,
    within,
)
from incubator.rules.catalogue import CLASSICS

TITLE = "The main job, whole process"
TURING_MACHINE = GOLLY / "Patterns/Life/Signal-Circuitry/Turing-Machine-3-state.rle"


def rows() -> Iterator[Row]:
    incubate("--random 0.5 --seed 1 -S 4096 -t infinite -o soup.rle")
    incubate("--random 0.5 --seed 1 -S 1024 -W -o torus.rle")
    yield against_bgolly("4096² soup on the plane, 1,000 generations", "soup.rle", 1000, 3)
    peak = peak_megabytes(INCUBATE, "soup.rle", "-n", 1000, "-o", "ours.rle")
    yield under("Its peak memory", peak, 500, "MB")
    yield against_bgolly(
        "Turing machine, 20,000 generations, `tiles`", TURING_MACHINE, 20_000, 1, "--engine=tiles"
    )
    yield against_bgolly("1024² torus, 10,000 generations", "torus.rle", 10_000, 20)

    glider, floor = medians(
        lambda: incubate("-p glider -n 100"),
        lambda: run(sys.executable, "-c", "import numpy, typer"),
        rounds=31,
    )
    yield within("A glider, 100 generations", glider, floor, 1.5, "`import numpy, typer`")

    incubate("-p acorn -o acorn.rle")
    yield under("The first run after install", *medians(first_run), 10)
    unseen = (entry.notation for entry in CLASSICS[1:])
    new, known = medians(
        lambda: incubate("-p glider -n 10 -R", next(unseen)),
        lambda: incubate("-p glider -n 10"),
        rounds=15,
    )
    yield under("A rule not seen before: the extra time", new - known, 0.3)


def against_bgolly(work: str, path: object, generations: int, least: float, *options: str) -> Row:
    ours, theirs = medians(
        lambda: incubate(f"-n {generations} -o ours.rle -i", path, *options),
        lambda: bgolly(f"-m {generations} -o theirs.rle", path),
    )
    require_same_shape("ours.rle", "theirs.rle")
    return faster(work, ours, theirs, least)


def first_run() -> None:
    with tempfile.TemporaryDirectory() as cache:
        notes = incubate("-i acorn.rle -o ours.rle -n 1000", env={"INCUBATOR_CACHE": cache})
    if "compiling" not in notes:
        sys.exit("the first run did not say that it was compiling")
