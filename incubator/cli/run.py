"""`incubate run`, the default command: its options, and the loop over its inputs."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from incubator.cli import console, options, signals, values
from incubator.cli.destination import INPUT, Destination, identity
from incubator.cli.job import Job
from incubator.cli.options import MESSAGES, OUTPUT, RUN, flag
from incubator.cli.start import STANDARD_STREAM, Input
from incubator.cli.start_options import Start, takes_start
from incubator.cli.stats import open_stats
from incubator.engines import ENGINE_NAMES
from incubator.errors import ArgumentError, IncubatorError, excerpt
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
incubate -p gosper-glider-gun -o gun.gif
incubate -p glider -n 4 | incubate --to plain

[bold]Other commands[/bold], each with its own --help
incubate rules      List the named rules, or describe one
incubate patterns   List the shipped patterns, or print one
incubate check      Parse files, and report every error and warning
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
    engine: Annotated[str, flag(RUN, "--engine", f"{', '.join(ENGINE_NAMES)}.", "NAME")] = "auto",
    threads: options.Threads = None,
    max_memory: Annotated[
        str | None, flag(RUN, "--max-memory", "512M, 8G. Default: half of what there is.", "SIZE")
    ] = None,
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
    cell_size: options.CellSize = None,
    border: options.Border = None,
    theme: options.ThemeName = None,
    colours: options.Colours = None,
    update_rate: options.UpdateRate = None,
    quiet: Annotated[bool, flag(MESSAGES, "-q --quiet", "Errors only.")] = False,
    verbose: Annotated[bool, flag(MESSAGES, "-v --verbose", "Add the engine and timing.")] = False,
) -> int:
    """Read a pattern, advance it exactly, and write it. Several FILEs are run in order."""
    console.verbosity = console.QUIET if quiet else console.VERBOSE if verbose else console.NORMAL
    if both is not None:
        start, output = start.in_place(both, output), both
    paths = start.paths
    if generations is not None and stop_at is not None:
        raise ArgumentError("give -n or --stop-at, not both")
    if engine.lower() not in ENGINE_NAMES:
        raise ArgumentError(
            f"--engine: choose from {', '.join(ENGINE_NAMES)}, not {excerpt(engine)}"
        )
    if alive_char not in _ALIVE_CHARS:
        raise ArgumentError(f"--alive-char: choose O, @ or *, not {excerpt(alive_char)}")
    if "" in (*paths, output, stats):
        raise ArgumentError("a file name is empty")
    more = None if generations is None else values.count("-n", generations)
    last = None if stop_at is None else values.count("--stop-at", stop_at)
    interval = None if every is None else values.count("--every", every, least=1)
    memory = None if max_memory is None else values.byte_size("--max-memory", max_memory)

    items = start.inputs(one_row=spacetime)
    several = start.many or len(paths) > 1
    style = Style(bare, alive_char, values.look(cell_size, border, theme, colours, update_rate))
    destination = _destination(output, to, style, both is not None, several, bool(interval))
    if spacetime and (interval or destination.is_numbered or both is not None):
        raise ArgumentError("--spacetime makes one diagram, so it takes no --every, {gen} or -f")
    if more is None:
        more = 100 if spacetime or destination.is_animated else 0
    _reserve(destination, paths, stats)
    resume = {
        "--to": to,
        "--every": every,
        "--alive-char": None if alive_char == "O" else alive_char,
    }
    resume |= {"--theme": theme, "--colors": colours}
    numbers = {"--cell-size": cell_size, "--border": border, "--update-rate": update_rate}
    given = (pair for pair in (resume | numbers).items() if pair[1] is not None)
    resume_options = [str(word) for pair in given for word in pair] + ["--bare"] * bare

    with ExitStack() as stack:
        stack.enter_context(memory_limit(memory))
        stack.enter_context(closing(destination))
        table_of_stats = stack.enter_context(open_stats(stats, named=several))
        replaced = stats == STANDARD_STREAM and destination.template is None
        receiver = None if replaced else destination
        job = Job(
            more,
            last,
            interval,
            spacetime,
            engine.lower(),
            threads,
            receiver,
            table_of_stats,
            several,
            resume_options,
        )
        return _run_all(job, items)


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


def _reserve(destination: Destination, paths: list[str], stats: str | None) -> None:
    """Keep results off one another, off inputs still to be read, and off the table."""
    if len(paths) > 1 and not (destination.is_stream or destination.is_named):
        raise ArgumentError("-o: several results would overwrite one file; put {name} in its name")
    for path in paths:
        destination.reserve(path, INPUT)
    if stats and stats != STANDARD_STREAM and not is_stream(Path(stats)):
        if any(
            path and identity(path) == identity(stats) for path in (*paths, destination.template)
        ):
            raise ArgumentError("--stats would overwrite the input or the output")
        destination.reserve(stats, "the table of --stats")


def _run_all(job: Job, items: Iterator[Input]) -> int:
    """A bad pattern is reported, and the rest still run."""
    status = 0
    for item in items:
        try:
            job.run(item)
        except (IncubatorError, MemoryError, signals.Interrupted) as failure:
            if isinstance(failure, IncubatorError):
                console.error(
                    f"{item.name}: {failure}" if job.in_batch and not failure.place else failure
                )
            elif isinstance(failure, MemoryError):
                console.error("the system has run out of memory")
            for advice in getattr(failure, "__notes__", ()):
                console.urgent(advice)
            if isinstance(failure, signals.Interrupted):
                if job.in_batch:
                    console.urgent(f"stopped at {item.name}; any patterns after it were not run")
                return failure.status
            status = 1
    return status
