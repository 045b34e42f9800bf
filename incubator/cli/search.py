"""`incubate search`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from incubator.analysis.census import RECORDS
from incubator.analysis.seeded_soups import SYMMETRIES
from incubator.errors import ArgumentError
from incubator.formats import dumps
from incubator.formats.apgcode import common_name
from incubator.jobs import sources
from incubator.jobs.runner import run_job
from incubator.jobs.search_job import SearchJob, SearchSettings, searchable
from incubator.jobs.setup import Setup
from incubator.jobs.workers import Workers
from incubator.memory import confined
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.shell import console, options, values
from incubator.shell.console import TERMINAL
from incubator.shell.options import OUTPUT, flag
from incubator.shell.start import typed_rule

EPILOG = """[bold]Examples[/bold]
incubate search --soups 1e5 --seed spring -o census.json
incubate search --soups 1e4 --seed spring -R HighLife --symmetry D8_4
incubate search --seed spring --show 1234 | incubate analyze
incubate search --gliders 3 --soups 1e6 --find pulsar
incubate search starts.rle more.rle
"""
SOUPS, COLLISIONS = "Soups", "Collisions, in place of soups"
_SYMMETRIES = f"{', '.join(SYMMETRIES)}. An i in front doubles the size."


def command(
    files: Annotated[list[str] | None, options.FILES] = None,
    soups: Annotated[
        str | None, flag(SOUPS, "--soups", "How many in all: 1000, 1e6. Default 10,000.", "N")
    ] = None,
    seed: Annotated[
        str | None, flag(SOUPS, "--seed", "Any text. Default: the file's, or a new one.", "TEXT")
    ] = None,
    rule: Annotated[
        str | None,
        flag(
            SOUPS, "-R --rule", "Two-state or Generations, isotropic, no B0. Default: Life.", "RULE"
        ),
    ] = None,
    symmetry: Annotated[str, flag(SOUPS, "--symmetry", _SYMMETRIES, "NAME")] = "C1",
    input_files: Annotated[
        list[str] | None,
        flag(
            SOUPS,
            "-i --input-file",
            "Patterns in place of soups, or - for stdin.",
            "FILE",
            callback=values.file_names,
        ),
    ] = None,
    gliders: Annotated[
        int | None, flag(COLLISIONS, "--gliders", "How many gliders collide.", "N", min=1)
    ] = None,
    target: Annotated[
        str | None, flag(COLLISIONS, "--target", "A still life or oscillator to hit.", "FILE")
    ] = None,
    within: Annotated[
        str | None,
        flag(COLLISIONS, "--within", "Generations for all first contacts. Default 40.", "G"),
    ] = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    max_memory: options.MaxMemory = None,
    output: Annotated[
        str | None, flag(OUTPUT, "-o --output-file", "The census as JSON, to go on from.", "FILE")
    ] = None,
    show: Annotated[
        str | None, flag(OUTPUT, "--show", "Print soup K as RLE, and search nothing.", "K")
    ] = None,
    find: Annotated[
        str | None, flag(OUTPUT, "--find", "Print as RLE each soup that leaves this.", "CODE")
    ] = None,
    quiet: options.Quiet = False,
) -> None:
    """Run many soups or collisions, and count the objects that they leave."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    workers, path = Workers(threads, scheduler), None if output is None else Path(output)
    paths = [*(input_files or []), *(files or [])]
    if show is not None and find is not None:
        raise ArgumentError("give --show or --find, not both")
    if seed is None and show is not None and not (paths or (path and path.exists())):
        raise ArgumentError("--show needs the --seed of the search")
    total, chosen = values.optional_count("--soups", soups), None if rule is None else _rule(rule)
    settings = SearchSettings(
        total,
        seed,
        chosen,
        symmetry,
        _patterns_in(paths, chosen) if paths else None,
        gliders,
        None if target is None else next(sources.from_file(target, Setup(chosen), TERMINAL)).load(),
        values.optional_count("--within", within),
        find,
    )
    job = SearchJob(settings, path, workers)
    if show is not None:
        job.begin(TERMINAL)
        console.write(dumps(job.pattern(values.count("--show", show))))
    else:
        with confined(values.byte_size("--max-memory", max_memory), threads):
            run_job(job, TERMINAL)
        if not job.wanted:
            _print_census(job)
        elif job.wanted not in job.census.census:
            console.note(f"none of the {job.census.soups:,} {job.unit} leaves {job.wanted}")


def _patterns_in(paths: list[str], rule: Rule | None) -> Iterator[Pattern]:
    for path in paths:
        for item in sources.from_file(path, Setup(rule), TERMINAL, many=True):
            yield item.load()


def _rule(text: str) -> Rule:
    with values.option("-R"):
        rule, grid = typed_rule(text, None)
        if grid is not None:
            raise ArgumentError("a search runs on the infinite plane, so it takes no grid")
        return searchable(rule)


def _print_census(job: SearchJob) -> None:
    census = job.census
    rows = (
        (count, common_name(code, job.search.rule), census.samples[code][0], code)
        for code, count in census.census.items()
    )
    console.table(["Count", "Name", "First soup", "apgcode"], rows)
    best = [
        (name.replace("_", " "), value, soup)
        for name in RECORDS
        for soup, value in census.records[name][:1]
    ]
    if best:
        console.write("\n")
        console.table(["Record", "Value", "Soup"], best)
        if census.records_from:
            console.note(f"the records are of the soups from {census.records_from:,} on")
    if census.unsettled:
        some = ", ".join(map(str, census.unsettled[:5])) + ", ..." * (len(census.unsettled) > 5)
        console.note(f"{len(census.unsettled):,} soups were cut off, and are not counted: {some}")
