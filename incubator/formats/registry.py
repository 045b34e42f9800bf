"""The one table of formats, and choosing among them.

A `Format` names the functions of a format's module, and says what the format can hold. An input's
content chooses its format, and an output's extension does. `Frames` gathers patterns for a format
that writes several as one whole.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from incubator import arguments
from incubator.cells.span_list import is_vast
from incubator.errors import ArgumentError, FormatError, LimitError, Place, excerpt, warn
from incubator.formats import rle
from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.memory import require_memory
from incubator.pattern import Pattern, background_alternates, phase_of, require_true_states
from incubator.storage.source import Source


class Format(NamedTuple):
    """How a format is recognised, read and written, and what it keeps."""

    names: tuple[str, ...]
    extensions: tuple[str, ...]
    claims: Callable[[str], bool]  # Whether a text is plainly in this format.
    read: Callable[[Source], Parsed]
    write: Callable[[Pattern, Style], Iterator[bytes]] | None = None
    check: Callable[[Pattern], None] = lambda pattern: None  # Raises if it cannot hold the pattern.
    keeps_rule: Callable[[Pattern, Style], bool] = lambda pattern, style: True  # And the grid.
    split: Callable[[Source], list[Source]] = lambda source: [source]  # A piece for each pattern.
    keeps_generation: bool = True
    keeps_comments: bool = True
    holds_anything: bool = False
    is_array: bool = False  # If so, it is known to hold only states.
    # For a format that makes one whole of several patterns. Each is checked against the first.
    write_series: Callable[[Sequence[Pattern], Style], Iterator[bytes]] | None = None
    check_series: Callable[[Pattern, Pattern], None] = lambda first, later: None
    is_animated: bool = False  # Whether it takes every generation of a run, unless told otherwise.
    is_text: bool = True

    @property
    def is_picture(self) -> bool:
        return self.read is _refuse_picture

    @property
    def lists_cells(self) -> bool:
        return self is not MACROCELL and self.is_text

    def loses(self, pattern: Pattern, style: Style) -> str | None:
        """What is left out that a later run would need."""
        if self.is_array:  # Whoever reads one gives the rule and the grid, but no generation.
            return _odd_generation(pattern) if pattern.generation % pattern.rule.period.t else None
        if pattern.rule.text and self.is_text and self is not RLE:
            return f"the definition of {pattern.rule}"
        if not self.keeps_rule(pattern, style):
            return f"{pattern.rule}{pattern.topology}"
        drops_generation = style.bare or not self.keeps_generation
        if drops_generation and pattern.seed is not None and self.is_text:
            return f"the seed, {pattern.seed}, or the generation, which decide later draws"
        alternates = background_alternates(pattern) or (
            pattern.b0_is_undecided and pattern.rule.background_alternates
        )
        if drops_generation and pattern.generation % 2 and alternates and self.is_text:
            return "that the generation is odd, when the background is alive"
        generation, x, y = phase_of(pattern) if self.is_text else (0, 0, 0)
        if drops_generation and generation:
            return _odd_generation(pattern)
        grid = pattern.topology
        keeps_place = (self is PLAINTEXT and grid.is_finite) or (
            self is MACROCELL and grid.has_edges
        )
        if style.bare and (x or y) and not (keeps_place or self is RLE):
            return f"that the position is odd, which matters under {pattern.rule}"
        return None

    def check_b0(self, pattern: Pattern, style: Style) -> None:
        """Golly's formats can leave open which cells are listed, and bare rows claim nothing."""
        if not (self.holds_anything or (self is PLAINTEXT and style.bare)):
            require_true_states(pattern)

    def check_look(self, style: Style) -> None:
        """A view that did nothing could be taken for a crop."""
        if (style.look.view or style.look.label) and not self.is_picture:
            raise ArgumentError("`view` and `label` go with a picture: .png, .gif or .svg")

    def chunks(self, pattern: Pattern, style: Style) -> Iterator[bytes]:
        """The pattern's text, a piece at a time. Any error is raised before the first."""
        assert self.write
        self.check_b0(pattern, style)
        self.check(pattern)
        if self.lists_cells:
            require_listable(pattern)
        self.warn_of_loss(pattern, style)
        return self.write(pattern, style)

    def warn_of_loss(self, pattern: Pattern, style: Style) -> None:
        if lost := self.loses(pattern, style):
            warn(f"this {self.names[0]} output does not record {lost}")


def _odd_generation(pattern: Pattern) -> str:
    return f"that the generation is odd, which matters under {pattern.rule}"


# Most runs need only RLE. The code of any other format is imported when it is first called.


def _late(name: str) -> Callable[..., Any]:
    """The function that `module.function` names in this package."""
    module, function = f"incubator.formats.{name}".rsplit(".", 1)
    return lambda *given: getattr(import_module(module), function)(*given)


def _opens_with(start: str) -> Callable[[str], bool]:
    """The claim of a format that its first words show, which then needs none of its code."""
    return lambda text: bool(re.match(start, text))


def _read_macrocell(source: Source) -> Parsed:
    from incubator.formats.macrocell import read

    if not MACROCELL.claims(source.text):
        raise source.error(0, "this is not a macrocell file, which starts with [M2]")
    return read(source)


def check_picture(pattern: Pattern, style: Style, is_gif: bool) -> None:
    """Raise if a picture of the pattern would be too large."""
    from incubator.render.pictures import layout

    layout([pattern], style.look, is_gif)


def _write_png(pattern: Pattern, style: Style) -> Iterator[bytes]:
    from incubator.render.pictures import png

    yield png(pattern, style.look)


def _write_svg(pattern: Pattern, style: Style) -> Iterator[bytes]:
    from incubator.render.svg import svg

    return svg(pattern, style.look)


def _write_gif(pattern: Pattern, style: Style) -> Iterator[bytes]:
    return _write_gif_frames([pattern], style)


def _write_gif_frames(patterns: Sequence[Pattern], style: Style) -> Iterator[bytes]:
    from incubator.render.pictures import gif

    return gif(patterns, style.look)


def _refuse_picture(source: Source) -> Parsed:
    raise FormatError("pictures are written but not read", Place(source.name))


# The table.

RLE = Format(
    ("rle",), (".rle",), rle.claims, rle.read, rle.write, split=rle.split, holds_anything=True
)
PLAINTEXT = Format(
    ("plaintext", "plain", "cells"),
    (".cells",),
    _late("plaintext.claims"),
    _late("plaintext.read"),
    _late("plaintext.write"),
    _late("plaintext.check"),
    _late("plaintext.keeps_rule"),
)
TDSL = Format(
    ("tdsl",),
    (".tdsl",),
    _opens_with(r"(?i)(?:\s|//.*)*+(?:grid|rules)(?:\s|//.*)*+\{"),
    _late("tdsl.read"),
    _late("tdsl.write"),
    _late("tdsl.check"),
    _late("tdsl.keeps_rule"),
    keeps_generation=False,
)
LIFE_106 = Format(
    ("life106", "lif"),
    (".lif", ".life"),
    _late("life.claims_106"),
    _late("life.read"),
    _late("life.write"),
    _late("life.check"),
    _late("life.keeps_rule"),
    keeps_generation=False,
    keeps_comments=False,
)
LIFE_105 = Format(("life105",), (".lif",), _late("life.claims_105"), _late("life.read"))
DBLIFE = Format(("dblife",), (".lif",), _late("dblife.claims"), _late("dblife.read"))
MCELL = Format(("mcell", "mcl"), (".mcl",), _opens_with(r"(?i)\s*#MCell"), _late("mcell.read"))
BOARD = Format(
    ("board", "csv"),
    (".csv",),
    _late("board.claims"),
    _late("board.read"),
    _late("board.write"),
    _late("board.check"),
    keeps_generation=False,
    keeps_comments=False,
    is_array=True,
)
NPY = Format(
    ("npy",),
    (".npy",),
    lambda text: False,
    _late("npy.read"),
    _late("npy.write"),
    split=_late("npy.split"),
    write_series=_late("npy.write_series"),
    check_series=_late("npy.check_series"),
    keeps_generation=False,
    keeps_comments=False,
    is_array=True,
    is_text=False,
)
PNG = Format(("png",), (".png",), lambda text: False, _refuse_picture, _write_png, is_text=False)
SVG = Format(("svg",), (".svg",), lambda text: False, _refuse_picture, _write_svg, is_text=False)
GIF = Format(
    ("gif",),
    (".gif",),
    lambda text: False,
    _refuse_picture,
    _write_gif,
    write_series=_write_gif_frames,
    is_animated=True,
    is_text=False,
)
MACROCELL = Format(
    ("mc", "macrocell"),
    (".mc",),
    _opens_with(r"\s*+\[M2\]"),
    _read_macrocell,
    _late("macrocell.write"),
    holds_anything=True,
)

FORMATS = (
    MACROCELL,
    TDSL,
    MCELL,
    PLAINTEXT,
    RLE,
    LIFE_106,
    LIFE_105,
    DBLIFE,
    BOARD,
    NPY,
    PNG,
    GIF,
    SVG,
)
"""The formats, in the order in which they may claim a text."""

# An unknown extension gets plaintext, but these promise another kind of file.
_FOREIGN_EXTENSIONS = (
    ".apng .avi .bmp .doc .docx .htm .html .jpeg .jpg .json .jsonl .mcl "
    ".mkv .mov .mp4 .npz .pbm .pdf .pgm .ppm .rule .tif .tiff .webm .webp "
    ".xml .7z .bz2 .tar .xz .zip .zst"
)


# In a position, where a dash would otherwise make the line a comment, or in a cell of Life 1.06.
_DASHED_NUMBER = (
    r"(?im)^[^\S\n]*+(?:#CXRLE[\w =,-]*+|(?:#[PR]|!Position:)?[ \t]*+(?:-?[0-9]++[ \t,]++)?)"
    r"(?=[\u2010-\u2015\u2212][0-9]++(?:[ \t,]++(?:\W?[0-9]++|Gen=.*))*+[ \t]*+$)"
)


# Choosing a format.


def for_keeping(pattern: Pattern) -> Format:
    """The format for a file that no one has named, which must hold all of the pattern."""
    return MACROCELL if is_vast(pattern.packed) else RLE


def require_listable(pattern: Pattern) -> None:
    try:
        pattern.packed.listed()
    except LimitError as error:
        raise LimitError(f"{error}; write a macrocell file (.mc) instead") from None


def named(name: str, offered: Sequence[Format] = FORMATS) -> Format:
    """Find a format by name. An unknown name is an error that lists those offered."""
    for candidate in FORMATS:
        if arguments.text("format", name).lower() in candidate.names:
            return candidate
    choices = ", ".join(candidate.names[0] for candidate in offered)
    raise ArgumentError(f"unknown format {excerpt(name)}; choose from {choices}")


def writable(name: str) -> Format:
    if not (chosen := named(name, [each for each in FORMATS if each.write])).write:
        raise ArgumentError(f"{chosen.names[0]} can be read but not written")
    return chosen


def rewritable(read_as: Format) -> Format:
    """The format that replaces a file that was read in this one."""
    if read_as.write:
        return read_as
    if read_as.extensions[0] in LIFE_106.extensions:
        return LIFE_106
    raise FormatError(
        f"{read_as.names[0]} can be read but not written, so use `output` and not `in_place`"
    )


def stem_and_extension(path: Path) -> tuple[str, str]:
    """A file's name in two parts, without any `.gz`, and with the extension in lower case."""
    if path.suffix.lower() == ".gz":
        path = path.with_suffix("")
    return path.stem, path.suffix.lower()


def patterns_in(
    sources: list[Source], name: str, format: Format | None, many: bool
) -> list[tuple[Format, Source]]:
    """The format and the text of each pattern in a file, from the sources that it holds."""
    kinds = [(each, _by_content_or_name(each) if each.member else RLE) for each in sources]
    # Beside a bundle's patterns, a table of numbers is only data about them.
    wanted = [each for each, kind in kinds if kind not in (None, BOARD)]
    wanted = wanted or [each for each, kind in kinds if kind]
    if not wanted:
        raise FormatError("this zip bundle holds no pattern; scripts are not run", Place(name))
    for source in wanted:
        if source.array is not None and format not in (None, NPY):
            raise FormatError(f"this is a NumPy array, not {format.names[0]}", Place(source.name))
        if not source.text.isascii() and (dash := re.search(_DASHED_NUMBER, source.text)):
            raise source.error(dash.end(), "this is a word processor's dash; write - instead")
    wanted = wanted if many else [*map(_without_channel, wanted)]
    chosen = ((format or for_input(source), source) for source in wanted)
    return [(each, piece) for each, source in chosen for piece in each.split(source)]


def _without_channel(source: Source) -> Source:
    return source if source.array is None else cast(Source, _late("npy.without_channel")(source))


def require_one_member(patterns: list[tuple[Format, Source]], name: str, remedy: str) -> None:
    """A bundle's files have no order, so none of several is the first."""
    members = {id(piece.member): piece.member.name for _, piece in patterns if piece.member}
    if len(members) > 1:
        examples = " and ".join(map(excerpt, [*members.values()][:2]))
        message = f"this zip bundle holds {len(members):,} pattern files, such as {examples}"
        raise FormatError(f"{message}; {remedy}", Place(name))


def _by_content_or_name(source: Source) -> Format | None:
    if source.array is not None:
        return NPY
    path = Path(source.member.name) if source.member else source.path
    extension = stem_and_extension(path)[1] if path else ""
    if extension in LIFE_106.extensions and _late("life.lists_pairs")(source.text):
        return LIFE_106  # And so is no board.
    claiming = (each for each in FORMATS if each.claims(source.text))
    named = (each for each in FORMATS if extension in each.extensions)
    return next(chain(claiming, named), None)


def for_input(source: Source) -> Format:
    """The format that the content plainly is. Failing that, the one to report what is wrong."""
    if source.array is None and (not source.text or source.text.isspace()):
        raise FormatError("the input is empty", Place(source.name))
    if chosen := _by_content_or_name(source):
        return chosen
    if re.match(r"\s*@(?:RULE|TABLE|TREE)\b", source.text):
        raise FormatError(
            "this is a rule file, not a pattern; give it as `rule`", Place(source.name)
        )
    if quote := re.match(r"(?:[^>\n].*\n|\n){0,5}+>", source.text):
        message = "this is quoted, as in a mail; remove the > from the start of each line"
        raise source.error(quote.end() - 1, message)
    # A header with something before it, as in a quoted message, should get RLE's error.
    is_quoted = re.search(r"x ?= ?[0-9]+, ?y ?=", source.text)
    return RLE if is_quoted or rle.resembles(source.text) else PLAINTEXT


def for_output(path: Path) -> Format:
    extension = stem_and_extension(path)[1]
    for candidate in FORMATS:
        if extension in candidate.extensions and candidate.write:
            if candidate in (PNG, GIF) and path.suffix.lower() == ".gz":
                raise ArgumentError("a picture is already compressed; leave out the .gz")
            return candidate
    if extension in _FOREIGN_EXTENSIONS.split():
        choices = ", ".join(candidate.extensions[0] for candidate in FORMATS if candidate.write)
        raise ArgumentError(f"cannot write a pattern as {extension}; choose from {choices}")
    return PLAINTEXT


# Patterns gathered for one GIF or array, whose header needs all of them.

_BYTES_PER_FRAME = 1000  # What Python spends on a pattern, however empty.


class Frames:
    def __init__(self, format: Format) -> None:
        self._format = format
        self.patterns: list[Pattern] = []
        self._bytes = 0

    def add(self, pattern: Pattern) -> None:
        require_true_states(pattern)
        self.patterns.append(pattern)
        self._format.check_series(self.patterns[0], pattern)
        self._bytes += pattern.packed.nbytes + _BYTES_PER_FRAME
        require_memory(self._bytes, "keeping the frames", held=self._bytes)

    def to_array(self) -> NDArray[np.uint8]:
        """The frames' states, indexed `[t, y, x]`."""
        first = self.patterns[0].to_array()
        require_memory(len(self.patterns) * first.size, "the array of frames")
        frames = np.empty((len(self.patterns), *first.shape), np.uint8)
        for index, pattern in enumerate(self.patterns):
            frames[index] = pattern.to_array()
        return frames

    def chunks(self, style: Style) -> Iterator[bytes]:
        assert self._format.write_series
        return self._format.write_series(self.patterns, style)
