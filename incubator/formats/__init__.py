"""Patterns as text and as files."""

import os
from pathlib import Path

from incubator.errors import ArgumentError
from incubator.formats import shipped, table
from incubator.formats.draft import Style
from incubator.pattern import Pattern, rule_and_grid
from incubator.rules import Rule
from incubator.storage import files
from incubator.storage.source import Source


def read(
    path: str | os.PathLike[str], format: str | None = None, *, rule: Rule | str | None = None
) -> Pattern:
    """The pattern in a file, under `rule` if that is given. Its content gives the format."""
    return _only_pattern(files.read_source(Path(path)), format, rule)


def loads(text: str, format: str | None = None, *, rule: Rule | str | None = None) -> Pattern:
    """The pattern in a piece of text, whose content gives the format."""
    return _only_pattern(Source.of(text, "<text>"), format, rule)


def named(name: str) -> Pattern:
    """A shipped pattern, such as `glider`, or the object that an apgcode spells."""
    return shipped.draft_of(name).pattern()


def dumps(pattern: Pattern, format: str = "rle", *, bare: bool = False) -> str:
    """A pattern as text. `bare` leaves out its comments, position and generation."""
    if (chosen := table.writable(format)).is_picture:
        raise ArgumentError(f"{format} is not text; use write")
    return b"".join(chosen.chunks(pattern, Style(bare))).decode()


def write(
    pattern: Pattern, path: str | os.PathLike[str], format: str | None = None, *, bare: bool = False
) -> None:
    """Save a pattern in the format that the extension names. An old file stays whole on failure."""
    chosen = table.writable(format) if format else table.for_output(Path(path))
    files.save(Path(path), chosen.chunks(pattern, Style(bare)))


def _only_pattern(source: Source, format: str | None, rule: Rule | str | None) -> Pattern:
    chosen = table.named(format) if format else table.for_input(source)
    first, *others = chosen.split(source)
    if others:
        others[0].warn(0, "only the first of several patterns was read")
    return chosen.read(first).pattern(*rule_and_grid(rule))
