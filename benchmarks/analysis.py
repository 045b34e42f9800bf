import csv
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.harness import INCUBATE, Row, incubate, medians, over, peak_megabytes, within

TITLE = "Searches and sweeps, whole process"
ASH_DENSITY = 0.0287


def rows() -> Iterator[Row]:
    (taken,) = medians(lambda: incubate("search --soups 20000 --seed spring --threads 1"))
    yield over("Life soups on one core, census included", 20_000 / taken, 1000, "a second")
    few, many = (
        peak_megabytes(
            INCUBATE, "search", "--soups", soups, "--seed", "spring", "-o", f"{soups}.json"
        )
        for soups in (10**4, 10**6)
    )
    yield within("Peak memory for 10^6 soups", many, few, 1.25, "10^4 soups", "MB")

    incubate("sweep --densities 0.5 --trials 20 -S 1024 -W -n 20000 --seed 1 -o ash.csv")
    table = csv.DictReader(Path("ash.csv").read_text().splitlines())
    density = fmean(float(row["final_density"]) for row in table)
    error = abs(density / ASH_DENSITY - 1)
    figures = f"{density:.5f}", f"published {ASH_DENSITY}", f"{error:.1%} off", "at most 1% off"
    yield Row("The density of ash, from 20 tori of 1024²", *figures, error <= 0.01)
