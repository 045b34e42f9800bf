import sys
import tempfile
from collections.abc import Iterator

from benchmarks.harness import (
    INCUBATE,
    Row,
    incubate,
    medians,
    peak_megabytes,
    run,
    under,
    within,
)
from incubator.rules.catalogue import CLASSICS

TITLE = "Start-up and memory, whole process"


def rows() -> Iterator[Row]:
    incubate("--random 0.5 --seed 1 -S 4096 -t infinite -o soup.rle")
    incubate("soup.rle -n 1000 -o ours.rle")
    peak = peak_megabytes(INCUBATE, "soup.rle", "-n", 1000, "-o", "ours.rle")
    yield under("Peak memory for a 4096² soup to 1,000", peak, 500, "MB")

    glider, floor = medians(
        lambda: incubate("-p glider -n 100"),
        lambda: run(sys.executable, "-c", "import numpy, typer"),
        rounds=31,
    )
    yield within("A glider, 100 generations", glider, floor, 1.2, "`import numpy, typer`")

    incubate("-p acorn -o acorn.rle")
    yield under("The first run after install", *medians(first_run), 10)
    unseen = (entry.notation for entry in CLASSICS[1:])
    new, known = medians(
        lambda: incubate("-p glider -n 10 -R", next(unseen)),
        lambda: incubate("-p glider -n 10"),
        rounds=15,
    )
    yield under("A rule not seen before: the extra time", new - known, 0.3)


def first_run() -> None:
    with tempfile.TemporaryDirectory() as cache:
        notes = incubate("-i acorn.rle -o ours.rle -n 1000", env={"INCUBATOR_CACHE": cache})
    if "compiling" not in notes:
        sys.exit("the first run did not say that it was compiling")
