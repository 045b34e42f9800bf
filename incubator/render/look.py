"""How a user wants a pattern to look, and the palette that follows from it.

A picture is an array of indexes into a palette of 256 colours. The low indexes are states. Under a
two-state rule, `SHADES` more show how full a pixel is when it covers many cells.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator import arguments
from incubator.errors import ArgumentError, excerpt
from incubator.geometry import Box
from incubator.limits import MAX_COORDINATE
from incubator.rules.rule import Colour, Rule

LAST_STATE, GAP, OUTSIDE = 253, 254, 255  # The last two of 256 states share the colour before.
FIRST_SHADE, SHADES = 2, 16
LARGEST_CELL_SIZE = 4096
CORE, FOLLOW = "core", "follow"  # The views that are not a box.
_FAINTEST_SHADE = 0.45  # Enough to see one cell in a million.
_GAP_GREYNESS, _OUTSIDE_GREYNESS = 0.26, 0.45  # How far from the background toward mid-grey.

Finder: TypeAlias = Callable[[Sequence[Any]], list[Box]]
"""It gives the cells to show of each pattern in a series. One replaces `CORE` before drawing."""


class Theme(NamedTuple):
    background: Colour
    alive: Colour
    higher_states: tuple[Colour, ...]  # Spread over states 2 and up.


THEMES = {
    "light": Theme((255, 255, 255), (0, 0, 0), ((33, 102, 220), (110, 200, 220), (250, 215, 140))),
    "dark": Theme((16, 18, 24), (240, 242, 245), ((255, 170, 60), (210, 60, 90), (60, 40, 120))),
    "phosphor": Theme((4, 14, 6), (90, 255, 120), ((40, 170, 80), (14, 70, 34))),
}


class Look(NamedTuple):
    """The picture options. Any that is None is chosen to suit the pattern."""

    cell_size: int | None = None
    border: int | None = None
    theme: str | None = None
    colours: tuple[Colour, ...] = ()
    update_rate: float = 25
    view: Box | str | Finder | None = None
    label: bool = False

    @classmethod
    def checked(
        cls,
        cell_size: int | None,
        border: int | None,
        theme: str | None,
        colours: str | Sequence[str | Colour] | None,
        update_rate: float | None,
        view: Sequence[int] | str | None = None,
        label: bool = False,
    ) -> "Look":
        look = cls(view=_checked_view(view), label=arguments.flag("label", label))
        if cell_size is not None:
            look = look._replace(cell_size=arguments.whole_number("cell_size", cell_size))
            arguments.number_between("cell_size", look.cell_size, 1, LARGEST_CELL_SIZE)
        if border is not None:
            look = look._replace(border=arguments.whole_number("border", border, 0))
        if look.cell_size and look.border and look.border >= look.cell_size:
            raise ArgumentError("`border` must be less than `cell_size`, which includes it")
        if theme is not None:
            look = look._replace(theme=arguments.choice("theme", theme, THEMES))
        if colours is not None:
            look = look._replace(colours=_checked_colours(colours))
        if update_rate is not None:
            rate = arguments.number_between("update_rate", update_rate, 0.001, 1e9)
            look = look._replace(update_rate=rate)
        return look


def _checked_view(view: Sequence[int] | str | None) -> Box | str | None:
    if view is None or isinstance(view, str):
        return view if view is None else arguments.choice("view", view, (CORE, FOLLOW))
    box = arguments.box("view", view)
    if not (box.width and box.height):
        raise ArgumentError("`view`: the width and the height must be at least 1")
    if max(map(abs, (box.x, box.y, box.right, box.bottom))) > MAX_COORDINATE:
        raise ArgumentError("`view` reaches past the limit of 2^60 from the origin")
    return box


def _checked_colours(colours: Any) -> tuple[Colour, ...]:
    """From text such as `black,#1ca5b8,ff404c`, or from a list of such words and of triples."""
    if isinstance(colours, str):
        colours = colours.replace(",", " ").split() or [colours]
    return tuple(map(_checked_colour, arguments.items("colors", colours, "text or a list")))


def _checked_colour(colour: Any) -> Colour:
    from PIL import ImageColor

    if not isinstance(colour, str):
        given = arguments.items("colors", colour, "names, or triples of red, green and blue")
        channels = [arguments.whole_number("colors", channel, 0) for channel in given]
        if len(channels) != 3 or max(channels) > 255:
            raise ArgumentError("`colors`: a triple has red, green and blue from 0 to 255")
        return channels[0], channels[1], channels[2]
    is_hex = len(colour) in (3, 6) and not colour.strip("0123456789abcdefABCDEF")
    try:
        red, green, blue, *_ = ImageColor.getrgb(f"#{colour}" if is_hex else colour)
    except ValueError:
        message = f"`colors`: {excerpt(colour)} is not a colour such as teal or #1ca5b8"
        raise ArgumentError(message) from None
    return red, green, blue


def palette(rule: Rule, look: Look) -> NDArray[np.uint8]:
    own = {} if look.theme else dict(rule.colours)
    # Golly draws on dark grey, so a rule's own colours expect that.
    theme = THEMES[look.theme or ("dark" if own else "light")]
    colours = np.zeros((256, 3))
    colours[:2] = theme.background, theme.alive
    colours[2 : rule.states] = _spread(theme.higher_states, rule.states - 2)
    for state, colour in own.items():
        colours[state] = colour
    if len(look.colours) >= rule.states:
        colours[: rule.states] = look.colours[: rule.states]
    elif look.colours:
        colours[1 : rule.states] = _spread(look.colours, rule.states - 1)

    background = colours[0].copy()
    if rule.states == 2:
        fullness = np.linspace(_FAINTEST_SHADE, 1, SHADES)[:, None]
        colours[FIRST_SHADE : FIRST_SHADE + SHADES] = background + fullness * (
            colours[1] - background
        )
    colours[GAP] = background + _GAP_GREYNESS * (128 - background)
    colours[OUTSIDE] = background + _OUTSIDE_GREYNESS * (128 - background)
    return colours.round().astype(np.uint8)


def _spread(stops: tuple[Colour, ...], count: int) -> NDArray[np.float64]:
    places = np.linspace(0, len(stops) - 1, count)
    channels = zip(*stops, strict=True)
    return np.column_stack([np.interp(places, range(len(stops)), values) for values in channels])
