"""`incubate search`."""

import os
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

from incubator.analysis import census as census_file
from incubator.analysis.census import Census, Identity
from incubator.analysis.search import Search, batches, require_searchable
from incubator.analysis.soups import SYMMETRIES
from incubator.analysis.workers import Workers, workers
from incubator.cli import console, options, signals, values
from incubator.cli.options import OUTPUT, flag
from incubator.cli.progress import Bar
from incubator.cli.start import STANDARD_STREAM
from incubator.engines.tiles.nursery import MOST_CELLS, MOST_GENERATIONS
from incubator.errors import ArgumentError, FileError, Place, excerpt
from incubator.formats import dumps
from incubator.formats.apgcode import common_name
from incubator.native import working_seconds
from incubator.rules import Rule
from incubator.rules.parser import LIFE, parse_as_typed, split_suffix
from incubator.storage import files

EPILOG = """[bold]Examples[/bold]
incubate search --soups 1e5 --seed spring -o census.json
incubate search --soups 1e4 --seed spring -R HighLife --symmetry D8_4
incubate search --seed spring --show 1234 | incubate analyze
"""
SOUPS = "Soups"
_DEFAULT_SOUPS = 10_000
_SECONDS_BETWEEN_SAVES = 2
_NEARLY_ALL, _ENOUGH_TO_TELL = 0.9, 32


def command(
    soups: Annotated[
        str | None, flag(SOUPS, "--soups", "How many in all: 1000, 1e6. Default 10,000.", "N")
    ] = None,
    seed: Annotated[
        str | None, flag(SOUPS, "--seed", "Any text. Default: the file's, or a new one.", "TEXT")
    ] = None,
    rule: Annotated[
        str, flag(SOUPS, "-R --rule", "Isotropic, two states, no B0. Default: Life.", "RULE")
    ] = LIFE,
    symmetry: Annotated[str, flag(SOUPS, "--symmetry", f"{', '.join(SYMMETRIES)}.", "NAME")] = "C1",
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    output: Annotated[
        str | None, flag(OUTPUT, "-o --output-file", "The census as JSON, to go on from.", "FILE")
    ] = None,
    show: Annotated[
        str | None, flag(OUTPUT, "--show", "Print soup K as RLE, and search nothing.", "K")
    ] = None,
    quiet: options.Quiet = False,
) -> None:
    """Run many soups, and count the objects that they leave."""
    console.verbosity = console.QUIET if quiet else console.NORMAL
    values.require_one_place(threads, scheduler)
    total = None if soups is None else values.count("--soups", soups)
    if symmetry.upper() not in SYMMETRIES:
        choices = ", ".join(SYMMETRIES)
        raise ArgumentError(f"--symmetry: choose from {choices}, not {excerpt(symmetry)}")
    if seed is not None and not seed.isprintable():
        raise ArgumentError(f"--seed: expected printable text, not {excerpt(seed)}")
    path = None if output is None else _census_path(output)
    saved, census = census_file.load(path) if path and path.exists() else (None, Census())
    if seed is None and show is not None and not saved:
        raise ArgumentError("--show needs the --seed of the search")
    if seed is None:
        seed = saved.seed if saved else os.urandom(6).hex()
        console.note(f"the seed is {seed}")
    search = Search(_searchable(rule), symmetry.upper(), seed)
    total = max(_DEFAULT_SOUPS, census.soups) if total is None else total
    if saved:
        _require_same_search(saved, search.identity, census.soups, total, Place(str(path)))
    if show is not None:
        console.write(dumps(search.soup(values.count("--show", show))))
        return

    with workers(threads, scheduler) as pool:
        _continue(search, census, total, pool, path)
    rows = (
        (census.counts[code], common_name(code, search.rule), census.samples[code][0], code)
        for code in census.rarest_first()
    )
    console.table(["Count", "Name", "First soup", "apgcode"], rows)
    if census.unsettled:
        some = ", ".join(map(str, census.unsettled[:5])) + ", ..." * (len(census.unsettled) > 5)
        console.note(f"{len(census.unsettled):,} soups were cut off, and are not counted: {some}")


def _searchable(text: str) -> Rule:
    if split_suffix(text)[1] is not None:
        raise ArgumentError("-R: a search runs on the infinite plane, so it takes no grid")
    with values.option("-R"):
        require_searchable(rule := parse_as_typed(text))
    return rule


def _census_path(name: str) -> Path:
    if name in ("", STANDARD_STREAM) or files.is_stream(Path(name)):
        raise ArgumentError("-o: a census is saved again and again, so it needs a file")
    files.require_writable(Path(name))
    return Path(name)


def _require_same_search(
    saved: Identity, wanted: Identity, done: int, total: int, place: Place
) -> None:
    for name, theirs, ours in zip(Identity._fields, saved, wanted, strict=True):
        if theirs != ours:
            clash = f"whose {name} is {excerpt(theirs)}, not {excerpt(ours)}"
            raise FileError(f"it holds another search, {clash}; choose another file", place)
    if done > total:
        raise FileError(f"it already holds {done:,} soups, and --soups is the total", place)


def _continue(search: Search, census: Census, total: int, pool: Workers, path: Path | None) -> None:
    first, began = census.soups, working_seconds()
    last_save = -float("inf")
    try:
        with closing(Bar("Searching", total, unit="soups")) as bar:
            for found in pool.results(search.census, batches(first, total)):
                with signals.held_back():
                    census.add(found)
                bar.show(census.soups)
                if len(census.unsettled) >= _NEARLY_ALL * max(census.soups, _ENOUGH_TO_TELL):
                    console.warning(
                        f"nearly all soups explode under {search.rule}, so this search will find "
                        f"little; each is cut off at {MOST_CELLS:,} cells or "
                        f"{MOST_GENERATIONS:,} generations"
                    )
                if path and time.monotonic() > last_save + _SECONDS_BETWEEN_SAVES:
                    census_file.save(path, search.identity, census)
                    last_save = time.monotonic()
    finally:
        if path:
            with signals.held_back():
                census_file.save(path, search.identity, census)
            if census.soups < total:
                console.urgent(f"saved {census.soups:,} soups in {path}; the same command goes on")
    if done := census.soups - first:
        seconds = max(working_seconds() - began, 1e-3)
        console.note(f"{done:,} soups in {seconds:.1f} s, {done / seconds:,.0f} soups a second")
