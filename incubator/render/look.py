"""How a user wants a pattern to look, and the palette that follows from it.

A picture is an array of indexes into a palette of 256 colours. The low indexes are states. Under a
two-state rule, `SHADES` more show how full a pixel is when it covers many cells.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.errors import ArgumentError, excerpt
from incubator.rules.rule import Colour, Rule

LAST_STATE, GAP, OUTSIDE = 253, 254, 255  # The last two of 256 states share the colour before.
FIRST_SHADE, SHADES = 2, 16
_FAINTEST_SHADE = 0.45  # Enough to see one cell in a million.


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
    """None means whatever suits the pattern."""

    cell_size: int | None = None
    border: int | None = None
    theme: str | None = None
    colours: tuple[Colour, ...] = ()
    update_rate: float = 25


def parse_colours(text: str) -> tuple[Colour, ...]:
    """From a list such as `black,#1ca5b8,ff404c`."""
    from PIL import ImageColor

    colours = []
    for word in text.replace(",", " ").split() or [text]:
        is_hex = len(word) in (3, 6) and not word.strip("0123456789abcdefABCDEF")
        try:
            red, green, blue, *_ = ImageColor.getrgb(f"#{word}" if is_hex else word)
        except ValueError:
            raise ArgumentError(
                f"{excerpt(word)} is not a colour such as teal or #1ca5b8"
            ) from None
        colours.append((red, green, blue))
    return tuple(colours)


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
    colours[GAP] = background + 0.26 * (128 - background)
    colours[OUTSIDE] = background + 0.45 * (128 - background)
    return colours.round().astype(np.uint8)


def _spread(stops: tuple[Colour, ...], count: int) -> NDArray[np.float64]:
    places = np.linspace(0, len(stops) - 1, count)
    channels = zip(*stops, strict=True)
    return np.column_stack([np.interp(places, range(len(stops)), values) for values in channels])
