"""`incubate run`, the default command: its options, and the loop over its inputs."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from incubator.cli import console, options, values
from incubator.cli.batch import run_all
from incubator.cli.destination import INPUT, Destination, identity
from incubator.cli.job import Job
from incubator.cli.options import MESSAGES, OUTPUT, RUN, flag
from incubator.cli.series import open_series
from incubator.cli.start import STANDARD_STREAM
from incubator.cli.start_options import Start, takes_start
from incubator.errors import ArgumentError, excerpt
from incubator.formats import table
from incubator.formats.draft import Style
from incubator.limits import memory_limit
from incubator.storage.files import is_stream

EPILOG = """[bold]Examples[/bold]
incubate -i in.rle -o out.rle -n 1000
incubate -p acorn -n 5206 --stats - --every 1000
incubate --random 0.4 -S 256 -W -R HighLife -n 1e4 -o soup.rle
incubate *.rle -n 100 -o 'out/{name}.rle'
incubate -p gosper-glider-gun -n 1e12 -o gun.mc
incubate -p r-pentomino --until-stable --plot population.png
incubate -p gosper-glider-gun -o gun.gif
incubate -p glider -n 4 | incubate --to plain

[bold]Other commands[/bold], each with its own --help
incubate rules      List the named rules, or describe one
incubate patterns   List the shipped patterns, or print one
incubate check      Parse files, and report every error and warning
incubate analyze    Say what a pattern is, and what becomes of it
incubate search     Run many soups, and count the objects that they leave
incubate sweep      Run a table of rules and densities
incubate watch      Animate a pattern in the terminal
incubate bench      Measure this machine
incubate-view       Open a window (needs the extra viewer)
incubate --version
"""
_ALIVE_CHARS = ("O", "@", "*")


@takes_start
def command(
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
    both: Annotated[str | None, flag(OUTPUT, "-f --file", "Both -i and -o.", "FILE")] = None,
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
        flag(OUTPUT, "--stats", "Population and box, as CSV or .jsonl; - for stdout.", "FILE"),
    ] = None,
    plot: Annotated[
        str | None, flag(OUTPUT, "--plot", "Population against generation: PNG or SVG.", "FILE")
    ] = None,
    cell_size: options.CellSize = None,
    border: options.Border = None,
    theme: options.ThemeName = None,
    colours: options.Colours = None,
    update_rate: options.UpdateRate = None,
    quiet: options.Quiet = False,
    verbose: Annotated[bool, flag(MESSAGES, "-v --verbose", "Add the engine and timing.")] = False,
) -> int:
    """Read a pattern, advance it exactly, and write it. Several FILEs are run in order."""
    console.verbosity = console.QUIET if quiet else console.VERBOSE if verbose else console.NORMAL
    if both is not None:
        start, output = start.in_place(both, output), both
    paths = start.paths
    if generations is not None and stop_at is not None:
        raise ArgumentError("give -n or --stop-at, not both")
    engine = values.engine(engine)
    if alive_char not in _ALIVE_CHARS:
        raise ArgumentError(f"--alive-char: choose O, @ or *, not {excerpt(alive_char)}")
    if "" in (*paths, output, stats, plot):
        raise ArgumentError("a file name is empty")
    more = None if generations is None else values.count("-n", generations)
    last = None if stop_at is None else values.count("--stop-at", stop_at)
    interval = None if every is None else values.count("--every", every, least=1)
    memory = values.byte_size("--max-memory", max_memory)

    items = start.inputs(one_row=spacetime)
    several = start.may_be_several
    style = Style(bare, alive_char, values.look(cell_size, border, theme, colours, update_rate))
    destination = _destination(output, to, style, both is not None, several, bool(interval))
    if spacetime and (interval or destination.is_numbered or both is not None):
        raise ArgumentError("--spacetime makes one diagram, so it takes no --every, {gen} or -f")
    if more is None and not until_stable:
        more = 100 if spacetime or destination.is_animated else 0
    _reserve(destination, paths, {"--stats": stats, "--plot": plot})
    resume = {
        "--to": to,
        "--every": every,
        "--alive-char": None if alive_char == "O" else alive_char,
    }
    resume |= {"--theme": theme, "--colors": colours}
    numbers = {"--cell-size": cell_size, "--border": border, "--update-rate": update_rate}
    given = (pair for pair in (resume | numbers).items() if pair[1] is not None)
    resume_options = [str(word) for pair in given for word in pair]
    resume_options += ["--bare"] * bare + ["--until-stable"] * until_stable

    with ExitStack() as stack:
        stack.enter_context(memory_limit(memory))
        stack.enter_context(closing(destination))
        series = stack.enter_context(open_series(stats, plot, named=several))
        replaced = stats == STANDARD_STREAM and destination.template is None
        receiver = None if replaced else destination
        job = Job(
            more,
            last,
            interval,
            spacetime,
            until_stable,
            engine,
            threads,
            receiver,
            series,
            several,
            resume_options,
        )
        return run_all(job.run, items, several)


def _destination(
    output: str | None, to: str | None, style: Style, in_place: bool, several: bool, series: bool
) -> Destination:
    with values.option("--to"):
        chosen = None if to is None else table.writable(to)
    template = None if output == STANDARD_STREAM else output
    with values.option("-o"):
        destination = Destination(template, chosen, style, in_place, several or series)
    if in_place and chosen and chosen.is_picture:
        raise ArgumentError("-f would replace the pattern with a picture; use -i and -o")
    if destination.format and destination.format.is_picture and destination.is_stream:
        if several or (series and not destination.is_animated):
            raise ArgumentError("pictures cannot share a stream; put {name} or {gen} in -o")
        if template is None and console.is_terminal(sys.stdout):
            raise ArgumentError("a terminal cannot show a picture; use -o, or `incubate watch`")
    elif destination.is_stream and series and chosen not in (None, table.RLE):
        console.warning("a series on one stream is always RLE; put {gen} in -o for other formats")
        destination.format = table.RLE
    return destination


def _reserve(destination: Destination, paths: list[str], extras: dict[str, str | None]) -> None:
    """Keep results off one another, off inputs still to be read, and off the table and chart."""
    if len(paths) > 1 and not (destination.is_stream or destination.is_named):
        raise ArgumentError("-o: several results would overwrite one file; put {name} in its name")
    for path in paths:
        destination.reserve(path, INPUT)
    taken = {identity(path) for path in (*paths, destination.template) if path}
    for option, path_given in extras.items():
        if path_given and path_given != STANDARD_STREAM and not is_stream(Path(path_given)):
            if identity(path_given) in taken:
                raise ArgumentError(f"{option} would overwrite the input or the output")
            taken.add(identity(path_given))
            destination.reserve(path_given, f"the result of {option}")
