"""The main job's memory, and the time that it takes to start, with and without a compile cache."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import (
    INCUBATE,
    Row,
    incubate,
    medians,
    peak_megabytes,
    run,
    seconds,
    sized,
    under,
    within,
)
from incubator.rules.catalogue import classics

TITLE = "Start-up and memory, whole process"
# A baseline gets the shortcuts that `incubate` takes: one BLAS thread, no collection, room for
# Python's frames, and a quick exit.
WITH_SHORTCUTS = """import gc, os; os.environ['OPENBLAS_NUM_THREADS'] = '1'; gc.disable()
def main(): {}; os._exit(0)
main.__code__ = main.__code__.replace(co_stacksize=2**15); main()"""
ONE_LINE_WITH_NUMBA = "import numba; numba.njit(lambda x: x + 1)(1)"
OTHER_FEATURES = (
    "-p acorn -n 1e5 --engine hashlife -o a.mc",
    "--random 0.5 -S 64 -t klein -n 9 -o a.png",
    "-p bosco -n 3",
    "analyze -p r-pentomino",
    "search --soups 3 --seed 1",
)


def rows() -> Iterator[Row]:
    incubate(f"--random 0.5 --seed 1 -S {sized(4096, 64)} -t infinite -o soup.rle")
    incubate("soup.rle -n 1000 -o ours.rle")
    peak = peak_megabytes(INCUBATE, "soup.rle", "-n", 1000, "-o", "ours.rle")
    yield under("Peak memory for a 4096² soup to 1,000", peak, 500, "MB")

    glider, floor = medians(
        lambda: incubate("-p glider -n 100"),
        lambda: run(sys.executable, "-c", WITH_SHORTCUTS.format("import numpy, typer")),
        rounds=31,
    )
    yield within("A glider, 100 generations", glider, floor, 1.25, "`import numpy, typer`")

    incubate("-p acorn -o acorn.rle")
    first, plain, quickest = medians(
        first_run,
        lambda: run(sys.executable, "-c", ONE_LINE_WITH_NUMBA),
        lambda: run(sys.executable, "-c", WITH_SHORTCUTS.format(ONE_LINE_WITH_NUMBA)),
    )
    yield within("The first run after install", first, plain, 4, "numba on one line")
    yield within("The same, with our shortcuts for numba", first, quickest, 4, "numba on one line")

    # The cache was filled by `incubate compile`. A rule's own kernel is all that is left.
    jobs = (partial(incubate, each) for each in sized(OTHER_FEATURES, OTHER_FEATURES[:1]))
    extra = max(seconds(job) - seconds(job) for job in jobs)
    yield under("A feature's first use after `incubate compile`: the most extra time", extra, 0.3)
    unseen = (entry.notation for entry in classics()[1:])
    new, known = medians(
        lambda: incubate("-p glider -n 10 -R", next(unseen)),
        lambda: incubate("-p glider -n 10"),
        rounds=7,
    )
    yield under("A rule not seen before: the extra time", new - known, 0.3)


def first_run() -> None:
    with tempfile.TemporaryDirectory() as cache:
        job = f"-i acorn.rle -o ours.rle -n {sized(1000, 0)}"
        notes = incubate(job, env={"INCUBATOR_CACHE": cache})
    if "compiling" not in notes:
        sys.exit("the first run did not say that it was compiling")
