"""`incubate run`, the default command."""

import sys
from pathlib import Path
from typing import Annotated

from incubator.cli.batch import run_all
from incubator.cli.resume import ResumingReporter
from incubator.cli.run_options import Output, Running
from incubator.errors import ArgumentError
from incubator.formats import registry
from incubator.formats.style import Style
from incubator.jobs.checkpoint import Checkpoint
from incubator.jobs.run import open_run
from incubator.jobs.run_options import RunOptions
from incubator.memory import confined
from incubator.shell import console, options, values
from incubator.shell.options import MESSAGES, Picture, flag, takes_groups
from incubator.shell.start import Start

EPILOG = """[bold]Examples[/bold]
incubate -i in.rle -o out.rle -n 1000
incubate -p acorn -n 5206 --stats - --every 1000
incubate --random 0.4 -S 256 -W -R HighLife -n 1e4 -o soup.rle
incubate *.rle -n 100 -o 'out/{name}.rle'
incubate boards.npy -W -n 5 --every 1 -o films.npy
incubate -p gosper-glider-gun -n 1e12 -o gun.mc
incubate -p r-pentomino --until-stable --plot population.png
incubate -p gosper-glider-gun -o gun.gif
incubate -p glider -n 4 | incubate --to plain
incubate -p glider --transform flip --shift 9,11 | incubate -p glider --add - -n 100

[bold]Other commands[/bold], each with its own --help
incubate rules      List the named rules, or describe one
incubate patterns   List the shipped patterns, or print one
incubate check      Parse files, and report every error and warning
incubate analyze    Say what a pattern is, and what becomes of it
incubate search     Run many soups, and count the objects that they leave
incubate sweep      Run a table of rules and densities
incubate watch      Animate a pattern in the terminal
incubate bench      Measure this machine
incubate compile    Compile now all that any job needs
incubate-view       Open a window (needs the extra viewer)
incubate --version
"""


@takes_groups
def command(
    start: Start,
    running: Running,
    output: Output,
    picture: Picture,
    quiet: options.Quiet = False,
    verbose: Annotated[bool, flag(MESSAGES, "-v --verbose", "Add the engine and timing.")] = False,
) -> int:
    """Read a pattern, advance it exactly, and write it. Several FILEs are run in order."""
    console.verbosity = console.QUIET if quiet else console.VERBOSE if verbose else console.NORMAL
    if output.both is not None:
        start = start.in_place(output.both, output.output)
    asked = _run_options(running, output, picture)
    checkpoint = Checkpoint.read(Path(asked.resume)) if asked.resume else None
    if checkpoint and checkpoint.inputs:
        start = start._replace(files=checkpoint.inputs, input_files=None)
    several, reporter = start.may_be_several, ResumingReporter(start, running, output, picture)
    checkpoint = checkpoint or Checkpoint(start.paths if several else [])
    with confined(values.byte_size("--max-memory", running.max_memory), running.threads):
        items = start.inputs(setup := start.setup(), one_row=running.spacetime)
        destination = asked.destination(start.paths, start.add or [], several, reporter)
        is_binary = destination.format and not destination.format.is_text
        if is_binary and destination.template is None and console.is_terminal(sys.stdout):
            raise ArgumentError("a terminal cannot show that format; use -o, or `incubate watch`")
        with open_run(asked, destination, several, reporter, checkpoint) as job:
            in_batches = destination.stack or (start.many and not verbose)
            status = run_all(job.run, job.left_of(items, setup if in_batches else None), several)
        return status or int(checkpoint.failed > 0)


def _run_options(running: Running, output: Output, picture: Picture) -> RunOptions:
    with values.option("--to"):
        chosen = None if output.to is None else registry.writable(output.to)
    return RunOptions(
        generations=values.optional_count("-n", running.generations),
        stop_at=values.optional_count("--stop-at", running.stop_at),
        every=values.optional_count("--every", output.every, least=1),
        spacetime=running.spacetime,
        until_stable=running.until_stable,
        engine=values.engine(running.engine),
        threads=running.threads,
        output=output.output if output.both is None else output.both,
        in_place=output.both is not None,
        format=chosen,
        style=Style.checked(output.bare, output.alive_char, picture.look),
        stats=output.stats,
        plot=output.plot,
        by_state=output.by_state,
        resume=running.resume,
    )
