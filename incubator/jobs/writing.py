"""The library's `write`. It is above `analysis`, which finds the core that a picture may frame."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from incubator import arguments
from incubator.errors import ArgumentError
from incubator.formats import FileName, is_given, registry
from incubator.formats.registry import Format, Frames
from incubator.formats.style import Style
from incubator.pattern import Pattern, checked_pattern
from incubator.render.look import CORE, Look
from incubator.rules.rule import Colour
from incubator.storage import files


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
    look = Look.checked(cell_size, border, theme, colors, update_rate, view, label)
    style = Style.checked(bare, alive_char, with_core_finder(look))
    chosen = registry.writable(format) if is_given(format) else registry.for_output(target)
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


def with_core_finder(look: Look) -> Look:
    """The `look`, with the view `core` replaced by what finds cores, which `render` cannot do."""
    if look.view != CORE:
        return look
    from incubator.analysis.cores import CoreFinder  # Most runs never need to import it.

    return look._replace(view=CoreFinder())
