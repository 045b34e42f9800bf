"""`incubate sweep`."""

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Annotated

from incubator import arguments
from incubator.errors import ArgumentError, LimitError, excerpt
from incubator.jobs.rule_lists import Entry
from incubator.jobs.runner import run_job
from incubator.jobs.setup import Setup, note_b0
from incubator.jobs.streams import STANDARD_STREAM
from incubator.jobs.sweep_job import SweepJob
from incubator.jobs.sweeps import DEFAULT_SURFACE, Sweep, checked_space
from incubator.jobs.workers import Workers
from incubator.memory import confined
from incubator.rules.parser import LIFE
from incubator.shell import console, options, values
from incubator.shell.console import TERMINAL
from incubator.shell.options import GRID, OUTPUT, RUN, flag, takes_groups
from incubator.shell.rule_options import ManyRules
from incubator.shell.start import GridOptions

EPILOG = """[bold]Examples[/bold]
incubate sweep -R Life -R HighLife --densities 0.1:0.9:0.1 --trials 10 -S 256 -W -n 5000 --seed 1
incubate sweep --rules rules.txt --densities 0.3,0.5 -S 64 -W -o table.csv --plot table.png
incubate sweep --rule-range B/S B012345678/S012345678 -S 64 -W -o survey.csv --plot survey.png
incubate sweep -R 'Glauber(1.5:3:0.05)' --densities 1 -S 256 -W -o magnet.csv --plot magnet.png
"""
_MOST_DENSITIES = 10**6


@takes_groups
def command(
    *,
    rules: Annotated[
        list[str] | None,
        flag(
            GRID,
            "-R --rule",
            "May be repeated. Default: Life.",
            "RULE",
            autocompletion=values.rule_names,
        ),
    ] = None,
    many: ManyRules,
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
    max_memory: options.MaxMemory = None,
    output: Annotated[
        str, flag(OUTPUT, "-o --output-file", "CSV, .jsonl or .json. Default: stdout.", "FILE")
    ] = STANDARD_STREAM,
    plot: Annotated[
        str | None, flag(OUTPUT, "--plot", "A chart of the final densities: PNG or SVG.", "FILE")
    ] = None,
    log: options.LogAxes = None,
    by_state: options.ByState = False,
    quiet: options.Quiet = False,
) -> None:
    """Run soups of several densities under several rules. Each run gets a row."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    workers, levels = Workers(threads, scheduler), _densities(densities)
    repeats = values.count("--trials", trials, least=1)
    length = arguments.generations(values.count("-n", generations))
    if "" in (output, plot):
        raise ArgumentError("a file name is empty")
    request, sample, spaces = grid.request(), many.sample_size(), {}

    def check(entry: Entry) -> None:
        asked = request if entry.suffix else request._replace(kind=request.kind or DEFAULT_SURFACE)
        space = checked_space(*Setup(entry.rule, entry.suffix, asked).soup_space())
        note_b0(entry.rule, space.grid, TERMINAL)
        spaces[entry.suffix] = space

    listed = many.after(rules or ([] if many.are_given else [LIFE]), check)

    def sweep_for(seed: int) -> Sweep:
        return Sweep(listed.chosen(sample, seed), spaces, levels, repeats, seed, length, by_state)

    reads = [Path(name) for name in (many.rules_file, *listed.files) if name]
    chart, axes = Path(plot) if plot else None, values.log_axes(log, plot)
    with confined(values.byte_size("--max-memory", max_memory), threads):
        run_job(SweepJob(sweep_for, seed, output, chart, axes, reads, workers, TERMINAL), TERMINAL)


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
