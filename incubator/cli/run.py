"""`incubate run`, the default command."""

import sys
from typing import Annotated

from incubator.errors import ArgumentError
from incubator.formats import registry
from incubator.formats.style import Style
from incubator.jobs.run_job import main_job
from incubator.jobs.run_settings import RunSettings
from incubator.jobs.runner import run_job
from incubator.jobs.streams import STANDARD_STREAM
from incubator.memory import confined
from incubator.shell import console, options, values
from incubator.shell.console import TERMINAL
from incubator.shell.options import MESSAGES, OUTPUT, PICTURE, RUN, Picture, flag, takes_groups
from incubator.shell.start import Start

_NOT_SETTLED = 3  # An exit status.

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

[bold]Also[/bold]
incubate-view                  Open a window (needs the extra viewer)
incubate --install-completion  Have Tab complete commands, options and names
incubate --version
"""


@takes_groups
def command(
    *,
    start: Start,
    generations: Annotated[
        str | None,
        flag(RUN, "-n --generations", "How many more: 1000, 1e9, 2^40. Default 0.", "N"),
    ] = None,
    stop_at: Annotated[
        str | None, flag(RUN, "--stop-at", "Run until the pattern's own count is G.", "G")
    ] = None,
    spacetime: Annotated[
        bool, flag(RUN, "--spacetime", "Write generation g of one row as row g. Default -n 100.")
    ] = False,
    until_stable: Annotated[
        bool, flag(RUN, "--until-stable", "Stop once it has settled, within -n. Default -n 1e6.")
    ] = False,
    engine: options.EngineName = "auto",
    threads: options.Threads = None,
    max_memory: options.MaxMemory = None,
    output: Annotated[
        str | None,
        flag(OUTPUT, "-o --output-file", "Default: stdout. May hold {gen} and {name}.", "FILE"),
    ] = None,
    both: options.InputAndOutput = None,
    to: Annotated[
        str | None, flag(OUTPUT, "--to", "The format. Default: by extension.", "FORMAT")
    ] = None,
    bare: Annotated[
        bool, flag(OUTPUT, "--bare", "No comments, position or generation, for diff.")
    ] = False,
    alive_char: Annotated[
        str, flag(OUTPUT, "--alive-char", "The live cell of plaintext: O, @ or *.", "C")
    ] = "O",
    every: Annotated[
        str | None,
        flag(OUTPUT, "--every", "Take every Kth generation for stdout, {gen} or --stats.", "K"),
    ] = None,
    stats: Annotated[
        str | None,
        flag(
            OUTPUT, "--stats", "Population and box, as CSV, .jsonl or .json; - is stdout.", "FILE"
        ),
    ] = None,
    plot: Annotated[
        str | None, flag(OUTPUT, "--plot", "Population against generation: PNG or SVG.", "FILE")
    ] = None,
    log: options.LogAxes = None,
    by_state: options.ByState = False,
    picture: Picture,
    label: Annotated[bool, flag(PICTURE, "--label", "Show the generation on each frame.")] = False,
    quiet: options.Quiet = False,
    verbose: Annotated[bool, flag(MESSAGES, "-v --verbose", "Add the engine and timing.")] = False,
) -> int:
    """Read a pattern, advance it exactly, and write it. Several FILEs are run in order."""
    console.verbosity = console.QUIET if quiet else console.VERBOSE if verbose else console.NORMAL
    if both is not None:
        start, output = start.in_place(both, output), both
    with values.option("--to"):
        chosen = None if to is None else registry.writable(to)
    with confined(values.byte_size("--max-memory", max_memory), threads):
        settings = RunSettings(
            generations=values.optional_count("-n", generations),
            stop_at=values.optional_count("--stop-at", stop_at),
            every=values.optional_count("--every", every, least=1),
            spacetime=spacetime,
            until_stable=until_stable,
            output=STANDARD_STREAM if output is None else output,
            in_place=both is not None,
            format=chosen,
            style=Style.checked(bare, alive_char, picture.look._replace(label=label)),
            stats=stats,
            plot=plot,
            log=values.log_axes(log, plot),
            by_state=by_state,
            engine=values.engine(engine),
            threads=threads,
            inputs=start.inputs(start.setup(), one_row=spacetime),
        )
        (settings.output_format() or registry.RLE).check_look(settings.style)
        job = main_job(settings, TERMINAL)
        is_binary = chosen and not chosen.is_text
        if is_binary and settings.output == STANDARD_STREAM and console.is_terminal(sys.stdout):
            raise ArgumentError("a terminal cannot show that format; use -o, or `incubate watch`")
        run_job(job, TERMINAL)
    return 1 if job.failed else _NOT_SETTLED if job.unsettled else 0
