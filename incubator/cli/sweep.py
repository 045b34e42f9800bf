"""`incubate sweep`."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from decimal import Decimal, InvalidOperation
from pathlib import Path
from statistics import fmean
from typing import Annotated

from incubator.analysis.sweep import Row, Trial
from incubator.analysis.workers import workers
from incubator.cli import console, options, values
from incubator.cli.destination import identity
from incubator.cli.options import GRID, OUTPUT, RUN, flag
from incubator.cli.progress import Bar
from incubator.cli.rows import open_rows
from incubator.cli.start import STANDARD_STREAM, Setting, note_b0, read_sources
from incubator.engines import Run
from incubator.engines.run import checked_generations
from incubator.errors import ArgumentError, IncubatorError, LimitError, excerpt
from incubator.render import plots
from incubator.rules.parser import LIFE

EPILOG = """[bold]Examples[/bold]
incubate sweep -R Life -R HighLife --densities 0.1:0.9:0.1 --trials 10 -S 256 -W -n 5000 --seed 1
incubate sweep --rules rules.txt --densities 0.3,0.5 -S 64 -W -o table.csv --plot table.png
"""
_MOST_DENSITIES = 10**6


def command(
    rules: Annotated[
        list[str] | None, flag(GRID, "-R --rule", "May be repeated. Default: Life.", "RULE")
    ] = None,
    rules_file: Annotated[
        str | None, flag(GRID, "--rules", "A rule a line; # starts a comment.", "FILE")
    ] = None,
    width: options.Width = None,
    height: options.Height = None,
    square_size: options.SquareSize = None,
    topology: options.TopologyName = None,
    wrap: options.Wrap = False,
    densities: Annotated[
        str, flag(RUN, "--densities", "0.3,0.5 or FIRST:LAST:STEP. Default 0.5.", "LIST")
    ] = "0.5",
    trials: Annotated[
        str, flag(RUN, "--trials", "For each rule and density. Default 1.", "N")
    ] = "1",
    generations: Annotated[str, flag(RUN, "-n --generations", "Default 1,000.", "N")] = "1000",
    seed: Annotated[
        int | None, flag(RUN, "--seed", "Of the first trial; each next adds 1.", "N", min=0)
    ] = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    output: Annotated[
        str, flag(OUTPUT, "-o --output-file", "CSV, or .jsonl. Default: stdout.", "FILE")
    ] = STANDARD_STREAM,
    plot: Annotated[
        str | None, flag(OUTPUT, "--plot", "Final against starting density: PNG or SVG.", "FILE")
    ] = None,
    quiet: options.Quiet = False,
) -> None:
    """Run soups of several densities under several rules, and write a row for each run."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    values.require_one_place(threads, scheduler)
    levels, repeats = _densities(densities), values.count("--trials", trials, least=1)
    length = checked_generations(values.count("-n", generations))
    first_seed = int.from_bytes(os.urandom(6)) if seed is None else seed
    names = [name for name in (rules_file, output, plot) if name not in (None, STANDARD_STREAM)]
    if "" in names or len({identity(name or "") for name in names}) < len(names):
        raise ArgumentError("--rules, -o and --plot each need a file name of their own")
    if plot:
        plots.require_drawable(Path(plot))

    def setting_of(rule: str, beside: list[str]) -> Setting:
        setting = Setting.of(rule, topology, wrap, width, height, square_size, beside)
        Run(empty := setting.empty_soup())  # A rule that cannot run here stops nothing midway.
        note_b0(empty)
        return setting

    settings = [setting_of(rule, []) for rule in rules or ([] if rules_file else [LIFE])]
    if rules_file:
        settings += _listed(rules_file, lambda rule: setting_of(rule, [rules_file]))
    tasks = (
        _trial(setting, density, first_seed + repeat, length)
        for setting in settings
        for density in levels
        for repeat in range(repeats)
    )

    finals: dict[str, dict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    total = len(settings) * len(levels) * repeats
    with (
        open_rows(output, Row._fields) as table,
        workers(threads, scheduler) as pool,
        closing(Bar("Sweeping", total, not table.is_on_screen, "runs")) as bar,
    ):
        for row in pool.results(Trial.run, tasks):
            table.add(row)
            bar.show(table.count)
            if plot:
                finals[row.rule][row.density].append(row.final_density)
    if plot:
        _draw(Path(plot), finals, length)


def _trial(setting: Setting, density: float, seed: int, generations: int) -> Trial:
    empty = setting.empty_soup()
    label = f"{empty.rule}{setting.grid or ''}"
    return Trial(label, empty, setting.soup_size, density, seed, generations)


def _densities(text: str) -> list[float]:
    """In decimal, so that 0.1:0.3:0.1 ends at exactly 0.3."""
    found: list[float] = []
    for part in text.split(","):
        try:
            numbers = [Decimal(number) for number in part.split(":")]
            first, last, step = numbers if len(numbers) > 1 else (*numbers, *numbers, Decimal(1))
            is_sound = 0 <= first <= last <= 1 and 0 < step <= 1
        except (InvalidOperation, ValueError):
            is_sound = False
        if not is_sound:
            raise ArgumentError(
                "--densities: expected numbers from 0 to 1, as in 0.3,0.5 or 0.1:0.9:0.1, "
                f"not {excerpt(part)}"
            )
        if last - first > step * (_MOST_DENSITIES - len(found)):
            raise LimitError(f"a sweep is limited to {_MOST_DENSITIES:,} densities")
        found += (float(first + index * step) for index in range(int((last - first) / step) + 1))
    return found


def _listed(name: str, setting_of: Callable[[str], Setting]) -> Iterator[Setting]:
    source = next(read_sources(name, many=False))
    lines = [line for line in re.finditer(r"(?m)^[^#\n]+", source.text) if line[0].strip(' \t",')]
    if not lines:
        raise source.error(0, "it lists no rule")
    for line in lines:
        try:
            yield setting_of(line[0].strip().strip('",'))  # A spreadsheet quotes what has a comma.
        except IncubatorError as error:
            if error.place:
                raise
            raise source.error(line.start(), error.message.removeprefix("-R: ")) from None


def _draw(path: Path, finals: dict[str, dict[float, list[float]]], generations: int) -> None:
    lines = []
    for rule, by_density in finals.items():
        densities, runs = zip(*sorted(by_density.items()), strict=True)
        spread = [*map(min, runs)], [*map(max, runs)]
        lines.append(plots.Line(console.plain(rule), densities, [*map(fmean, runs)], spread))
    subject = lines[0].label if len(lines) == 1 else f"{len(lines)} rules"
    title = f"{subject}: the mean and range of the trials"
    plots.draw(path, title, "Starting density", f"Density at generation {generations:,}", lines)
