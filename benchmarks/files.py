from collections.abc import Iterator
from pathlib import Path

import numpy as np

import incubator
from benchmarks.harness import (
    INCUBATE,
    Row,
    bgolly,
    faster,
    incubate,
    medians,
    peak_megabytes,
    require_same_shape,
    run,
    within,
)

TITLE = "Files, whole process"


def rows() -> Iterator[Row]:
    incubate("--random 0.5 --seed 1 -S 4096 -t infinite -o soup.rle")
    incubate("--random 0.5 --seed 1 -w 4096 -h 40960 -t infinite -o tenfold.rle")
    ours, theirs, tenfold = medians(
        lambda: incubate("soup.rle -o ours.rle"),
        lambda: bgolly("-m 0 -o theirs.rle soup.rle"),
        lambda: incubate("tenfold.rle -o large.rle"),
        rounds=7,
    )
    require_same_shape("ours.rle", "theirs.rle")
    yield faster("Read and write a 4096² soup's RLE", ours, theirs, 2)
    yield within("A file ten times that size: time", tenfold, ours, 12, "4096²")
    peaks = [
        peak_megabytes(INCUBATE, name, "-o", "large.rle") for name in ("tenfold.rle", "soup.rle")
    ]
    yield within("A file ten times that size: peak memory", peaks[0], peaks[1], 12, "4096²", "MB")

    soups = np.random.default_rng(1).integers(0, 2, (1000, 16, 16))
    texts = [incubator.dumps(incubator.Pattern.from_array(soup), bare=True) for soup in soups]
    Path("all.rle").write_text("".join(texts))
    for number, text in enumerate(texts):
        Path(f"small{number}.rle").write_text(text)
    ours, theirs = medians(
        lambda: run("sh", "-c", f"'{INCUBATE}' --many -n 100 --bare < all.rle > results.rle"),
        lambda: run("sh", "-c", "for f in small*.rle; do bgolly -q -q -m 100 -o out-$f $f; done"),
        rounds=7,
    )
    results = Path("results.rle").read_text().split("!\n")[:-1]
    for number, result in zip(range(len(texts)), results, strict=True):
        require_same_shape(incubator.loads(result + "!"), f"out-small{number}.rle")
    yield faster("1,000 16² soups, `--many -n 100`", ours, theirs, 5, "a loop over bgolly")
