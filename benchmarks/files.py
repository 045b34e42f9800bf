"""Reading and writing large RLE files."""

from collections.abc import Iterator

from benchmarks.harness import (
    INCUBATE,
    Row,
    bgolly,
    faster,
    incubate,
    medians,
    peak_megabytes,
    require_same_shape,
    sized,
    within,
)

TITLE = "Files, whole process"
SIDE = sized(4096, 32)


def rows() -> Iterator[Row]:
    incubate(f"--random 0.5 --seed 1 -S {SIDE} -t infinite -o soup.rle")
    incubate(f"--random 0.5 --seed 1 -w {SIDE} -h {10 * SIDE} -t infinite -o tenfold.rle")
    peer = bgolly("-m 0 -o theirs.rle soup.rle")
    ours, theirs, tenfold = medians(
        lambda: incubate("soup.rle -o ours.rle"),
        peer,
        lambda: incubate("tenfold.rle -o large.rle"),
        rounds=7,
    )
    require_same_shape("ours.rle", "theirs.rle")
    yield faster("Read and write a 4096² soup's RLE", ours, theirs, 2, peer.name)
    yield within("A file ten times that size: time", tenfold, ours, 12, "4096²")
    peaks = [
        peak_megabytes(INCUBATE, name, "-o", "large.rle") for name in ("tenfold.rle", "soup.rle")
    ]
    yield within("A file ten times that size: peak memory", peaks[0], peaks[1], 12, "4096²", "MB")
