"""`incubate bench`."""

import json
import time
from typing import Annotated

import typer

from incubator.cli import console
from incubator.engines import Run
from incubator.limits import usable_cores
from incubator.native import machine
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.rule import soup_states
from incubator.soup import soup
from incubator.topology import Topology

EPILOG = "A rate is the cells of the soup, times generations, over the seconds spent stepping."

_SECONDS_EACH = 0.4
_WORKLOADS = (
    ("Life", "torus", 1024, "dense"),
    ("Life", "torus", 4096, "dense"),
    ("Day & Night", "torus", 4096, "dense"),
    ("tlife", "torus", 4096, "dense"),
    ("Star Wars", "torus", 4096, "dense"),
    ("Life", "infinite", 4096, "tiles"),
)


def command(
    as_json: Annotated[
        bool, typer.Option("--json", metavar=" ", help="Print JSON, not a table.")
    ] = False,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: 1, then one for each core.")
    ] = None,
) -> None:
    """Measure how fast this machine steps 50% soups."""
    results = []
    for rule_name, kind, side, engine in _WORKLOADS:
        rule = Rule.parse(rule_name)
        grid = Topology() if kind == "infinite" else Topology(kind, side, side)
        cells = soup(side, side, 0.5, 1, soup_states(rule)).moved(*grid.centred(side, side))
        for count in [threads] if threads else sorted({1, usable_cores()}):
            rate = (
                side * side * _generations_a_second(Run(Pattern(cells, rule, grid), engine, count))
            )
            settings = {"rule": rule_name, "topology": kind, "side": side, "engine": engine}
            results.append(settings | {"threads": count, "cell_updates_per_second": round(rate)})

    target = machine.target()
    if as_json:
        console.write(
            json.dumps({"cpu": target.cpu, "simd": target.simd, "results": results}) + "\n"
        )
        return
    console.write(f"Processor {target.cpu}, vector code for {target.simd}\n\n")
    rows = [[*result.values()] for result in results]
    console.table(
        ["Rule", "Surface", "Side", "Engine", "Threads", "Billion cells/s"],
        ([*row[:-1], f"{float(str(row[-1])) / 1e9:.1f}"] for row in rows),
    )


def _generations_a_second(run: Run) -> float:
    """The median rate of the steps, so that one which has to compile does not count."""
    rates: list[float] = []
    began = time.perf_counter()
    while len(rates) < 5 or time.perf_counter() - began < _SECONDS_EACH:
        before, start = run.generation, time.perf_counter()
        run.step_toward(before + 10**9)
        rates.append((run.generation - before) / (time.perf_counter() - start))
    return sorted(rates)[len(rates) // 2]
