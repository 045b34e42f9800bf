"""`incubate sweep`."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated

from incubator import arguments
from incubator.analysis.sweep import Space
from incubator.errors import ArgumentError, LimitError, excerpt
from incubator.jobs.setup import note_b0
from incubator.jobs.sources import STANDARD_STREAM
from incubator.jobs.sweep import SweepJob, checked_space
from incubator.jobs.sweep_files import listed_rules, write_sweep
from incubator.jobs.workers import Workers
from incubator.pattern.soups import checked_seed
from incubator.render import plots
from incubator.rules.parser import LIFE
from incubator.shell import console, options, values
from incubator.shell.groups import takes_groups
from incubator.shell.options import GRID, OUTPUT, RUN, flag
from incubator.shell.reporter import TERMINAL
from incubator.shell.start import GridOptions
from incubator.storage import files

EPILOG = """[bold]Examples[/bold]
incubate sweep -R Life -R HighLife --densities 0.1:0.9:0.1 --trials 10 -S 256 -W -n 5000 --seed 1
incubate sweep --rules rules.txt --densities 0.3,0.5 -S 64 -W -o table.csv --plot table.png
"""
_MOST_DENSITIES = 10**6


@takes_groups
def command(
    *,
    rules: Annotated[
        list[str] | None, flag(GRID, "-R --rule", "May be repeated. Default: Life.", "RULE")
    ] = None,
    rules_file: Annotated[
        str | None, flag(GRID, "--rules", "A rule a line; # starts a comment.", "FILE")
    ] = None,
    grid: GridOptions,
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
    by_state: options.ByState = False,
    quiet: options.Quiet = False,
) -> None:
    """Run soups of several densities under several rules, and write a row for each run."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    workers, levels = Workers(threads, scheduler), _densities(densities)
    repeats = values.count("--trials", trials, least=1)
    length = arguments.generations(values.count("-n", generations))
    names = [name for name in (rules_file, output, plot) if name not in (None, STANDARD_STREAM)]
    if "" in names or len({files.identity(name or "") for name in names}) < len(names):
        raise ArgumentError("--rules, -o and --plot each need a file name of their own")
    if plot:
        plots.require_drawable(Path(plot))

    grid.request()  # A bad grid is the fault of the command line, and not of the list of rules.
    spaces = [_space(grid, rule, None) for rule in rules or ([] if rules_file else [LIFE])]
    if rules_file:
        spaces += listed_rules(rules_file, lambda rule: _space(grid, rule, rules_file))
    job = SweepJob(spaces, levels, repeats, checked_seed(seed), length, by_state)
    write_sweep(job, workers, output, Path(plot) if plot else None, TERMINAL)


def _space(grid: GridOptions, rule: str, beside: str | None) -> Space:
    setup = grid.setup(rule, beside)
    space = checked_space(*setup.soup_space(), setup.grid)
    note_b0(space.rule, space.grid, TERMINAL)
    return space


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
