"""`incubate bench`."""

import json
from typing import Annotated

import typer

from incubator.jobs.rates import Workload, measure
from incubator.limits import usable_cores
from incubator.native import processor
from incubator.shell import console

EPILOG = """A rate is the cells of the soup, times generations, over the seconds spent stepping.

The ceiling is the rate that Life would reach if its gates were all that it cost.
"""

_ROUNDS = 7
_WORKLOADS = (
    Workload("Life", "torus", 1024, "dense"),
    Workload("Life", "torus", 4096, "dense"),
    Workload("Life", "torus", 16384, "dense"),
    Workload("Day & Night", "torus", 4096, "dense"),
    Workload("tlife", "torus", 4096, "dense"),
    Workload("Star Wars", "torus", 4096, "dense"),
    Workload("Life", "infinite", 4096, "tiles"),
)


def command(
    as_json: Annotated[
        bool, typer.Option("--json", metavar=" ", help="Print JSON, not a table.")
    ] = False,
    threads: Annotated[
        int | None, typer.Option(min=1, max=1024, metavar="N", help="Default: 1, then every core.")
    ] = None,
) -> None:
    """Measure how fast this machine steps 50% soups."""
    counts = [threads] if threads else sorted({1, usable_cores()})
    workloads = [each._replace(threads=count) for each in _WORKLOADS for count in counts]
    results = [*zip(workloads, measure(workloads, _ROUNDS), strict=True)]

    target = processor.target()
    if as_json:
        objects = [
            workload._asdict()
            | {
                "cell_updates_per_second": round(rate.cells),
                "gate_ceiling": round(rate.ceiling),
                "share_of_ceiling": round(rate.share, 3),
            }
            for workload, rate in results
        ]
        document = {"cpu": target.cpu, "simd": target.simd, "results": objects}
        console.write(json.dumps(document) + "\n")
        return
    console.write(f"Processor {target.cpu}, vector code for {target.simd}\n\n")
    console.table(
        ["Rule", "Surface", "Side", "Engine", "Threads", "Billion cells/s", "Ceiling", "Share"],
        (
            [*workload, f"{rate.cells / 1e9:.1f}", f"{rate.ceiling / 1e9:.1f}", f"{rate.share:.0%}"]
            for workload, rate in results
        ),
    )
