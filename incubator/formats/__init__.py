"""Patterns as text and as files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, starmap
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from incubator import arguments
from incubator.errors import ArgumentError, FormatError, Place
from incubator.formats import registry, shipped
from incubator.formats.parsed import B0_READINGS, Parsed
from incubator.formats.registry import Format, Frames
from incubator.formats.style import Style
from incubator.pattern import Pattern, checked_pattern, rule_and_suffix
from incubator.render.look import Look
from incubator.rules import Rule
from incubator.rules.parser import parse
from incubator.rules.rule import Colour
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


def write(
    pattern: Pattern | Iterable[Pattern],
    path: FileName,
    format: str | None = None,
    *,
    bare: bool = False,
    alive_char: str = "O",
    cell_size: int | None = None,
    border: int | None = None,
    theme: str | None = None,
    colors: str | Sequence[str | Colour] | None = None,
    update_rate: float | None = None,
    view: Sequence[int] | str | None = None,
    label: bool = False,
) -> None:
    """Save a `pattern` at `path`, or several as a GIF, an RLE series or a `.npy` array.

    The extension gives the format, unless `format` does. An old file stays whole on failure. `bare`
    leaves out the comments, position and generation. `alive_char` is plaintext's live cell: O, @ or
    *.

    In a picture, `cell_size` is in pixels, and includes the `border` between cells. `theme` is
    light, dark or phosphor. `colors` has a name, a hex code or a triple for each state, or for each
    live one. `update_rate` is a GIF's frames a second. `view` is the x, y, width and height of the
    box to draw; or `core`, to leave out ships that have escaped; or `follow`, to keep the pattern
    in the middle. `label` shows the generation.

    >>> film = [advance(named("lwss"), age) for age in range(5)]
    >>> write(film, "lwss.gif", view="follow", theme="dark")
    """
    if isinstance(path, Pattern):
        raise arguments.wrong_type("path", "a file name", path, "the pattern comes first")
    target = arguments.path("path", path)
    style = Style.checked(
        bare, alive_char, Look.checked(cell_size, border, theme, colors, update_rate, view, label)
    )
    chosen = registry.writable(format) if _is_given(format) else registry.for_output(target)
    chosen.check_look(style)
    if isinstance(pattern, Pattern | str | np.ndarray):
        files.save(target, chosen.chunks(checked_pattern(pattern), style))
    else:
        files.save(target, _series(pattern, chosen, style))


def _series(given: Any, chosen: Format, style: Style) -> Iterator[bytes]:
    patterns = map(checked_pattern, arguments.items("pattern", given, "a Pattern, or several"))
    if (first := next(patterns, None)) is None:
        raise ArgumentError("there are no patterns to write")
    if chosen is registry.RLE:
        for pattern in chain([first], patterns):
            yield from chosen.chunks(pattern, style)
    elif chosen.write_series:
        frames = Frames(chosen)
        for pattern in chain([first], patterns):
            frames.add(pattern)
        yield from frames.chunks(style)
    elif next(patterns, None) is not None:
        raise ArgumentError(f"{chosen.names[0]} holds one pattern; use .rle, .gif or .npy")
    else:
        yield from chosen.chunks(first, style)


def checked_b0(b0: str | None) -> str | None:
    return None if b0 is None else arguments.choice("b0", b0, B0_READINGS)


def _is_given(format: str | None) -> TypeGuard[str]:
    return format is not None and arguments.text("format", format) != ""


def _forced(format: str | None) -> Format | None:
    return registry.named(format) if _is_given(format) else None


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
