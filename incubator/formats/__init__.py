"""Patterns as text and as files."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import starmap
from typing import TypeAlias, TypeGuard

from incubator import arguments
from incubator.errors import ArgumentError, FormatError, Place
from incubator.formats import registry, shipped
from incubator.formats.parsed import B0_READINGS, Parsed
from incubator.formats.registry import Format
from incubator.formats.style import Style
from incubator.pattern import Pattern, checked_pattern, rule_and_suffix
from incubator.rules import Rule
from incubator.rules.parser import parse
from incubator.storage import files
from incubator.storage.source import Source

FileName: TypeAlias = str | os.PathLike[str]


def read(
    path: FileName,
    format: str | None = None,
    *,
    rule: Rule | str | None = None,
    b0: str | None = None,
) -> Pattern:
    """Return the pattern in the file at `path`.

    `format`, such as `rle`, is needed only if the content does not show it. `rule` replaces the one
    that is written. `b0` is `literal` or `golly`, for a pattern on a finite grid that may list its
    dead cells.

    >>> write(named("glider"), "glider.rle")
    >>> read("glider.rle", rule="HighLife")
    <Pattern B36/S23, generation 0, population 5, 3x3>
    """
    return _first_pattern(*_sources(path), format, rule, b0)


def read_many(
    path: FileName,
    format: str | None = None,
    *,
    rule: Rule | str | None = None,
    b0: str | None = None,
) -> Iterator[Pattern]:
    """Return an iterator over each pattern in the file at `path`.

    A bad one raises in its turn, and the iterator can then go on. `format`, such as `rle`, is
    needed only if the content does not show it. `rule` replaces the one that is written. `b0` is
    `literal` or `golly`, for a pattern on a finite grid that may list its dead cells.
    """
    b0 = checked_b0(b0)
    found = registry.patterns_in(*_sources(path), _forced(format), many=True)
    if isinstance(rule, str) and any(each.member or "@RULE" in each.text for _, each in found):
        return starmap(lambda chosen, piece: _under(chosen.read(piece), rule, b0), found)
    # No pattern has a rule of its own to offer, so one look-up serves them all.
    settings = rule_and_suffix(rule, partial(parse, folder=arguments.path("path", path).parent))
    return starmap(lambda chosen, piece: chosen.read(piece).pattern(*settings, b0=b0), found)


def loads(
    text: str, format: str | None = None, *, rule: Rule | str | None = None, b0: str | None = None
) -> Pattern:
    """Return the pattern in a piece of `text`.

    `format`, such as `rle`, is needed only if the content does not show it. `rule` replaces the one
    that is written. `b0` is `literal` or `golly`, for a pattern on a finite grid that may list its
    dead cells.

    >>> print(loads("bo$2bo$3o!"))
    .O.
    ..O
    OOO
    """
    source = Source.of(arguments.text("text", text), "<text>")
    return _first_pattern([source], source.name, format, rule, b0)


def named(name: str, *, rule: Rule | str | None = None) -> Pattern:
    """Return the shipped pattern with this `name`, or the object that an apgcode spells.

    `rule` replaces the pattern's own, which for a code is Life. A Generations code needs it.

    >>> named("glider").population, named("xs4_33").population
    (5, 4)
    """
    chosen, grid = rule_and_suffix(rule)
    return shipped.parsed(arguments.text("name", name), chosen).pattern(chosen, grid)


def dumps(pattern: Pattern, format: str = "rle", *, bare: bool = False) -> str:
    """Return a `pattern` as text, in a `format` such as `rle`, `plain`, `mc` or `svg`.

    `bare` leaves out its comments, position and generation.

    >>> dumps(named("blinker"), bare=True).splitlines()
    ['x = 3, y = 1, rule = B3/S23', '3o!']
    """
    if not ((chosen := registry.writable(format)).is_text or chosen is registry.SVG):
        raise ArgumentError(f"{format} is not text; use write")
    style = Style(arguments.flag("bare", bare))
    return b"".join(chosen.chunks(checked_pattern(pattern), style)).decode()


def checked_b0(b0: str | None) -> str | None:
    return None if b0 is None else arguments.choice("b0", b0, B0_READINGS)


def is_given(format: str | None) -> TypeGuard[str]:
    return format is not None and arguments.text("format", format) != ""


def _forced(format: str | None) -> Format | None:
    return registry.named(format) if is_given(format) else None


def _sources(given: FileName) -> tuple[list[Source], str]:
    path = arguments.path("path", given)
    return files.sources_in(files.read_bytes(path), str(path), path), str(path)


def _first_pattern(
    sources: list[Source], name: str, format: str | None, rule: Rule | str | None, b0: str | None
) -> Pattern:
    if not (found := registry.patterns_in(sources, name, _forced(format), many=False)):
        raise FormatError("this batch has no patterns", Place(name))
    (chosen, first), *others = found
    if others:
        registry.require_one_member(found, name, "read_many reads them all")
        message = "only the first of several patterns was read; read_many reads them all"
        others[0][1].warn(0, message)
    return _under(chosen.read(first), rule, checked_b0(b0))


def _under(parsed: Parsed, rule: Rule | str | None, b0: str | None) -> Pattern:
    return parsed.pattern(*rule_and_suffix(rule, parsed.rule_called), b0=b0)
