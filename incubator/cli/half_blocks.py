"""Pixels as half blocks, two to a character, for Rich."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from incubator.render.pixels import Pixels


class HalfBlocks:
    """Unless `themed`, states 0 and 1 are the terminal's own background and text colours."""

    def __init__(self, colours: NDArray[np.uint8], themed: bool) -> None:
        self._themed = themed
        self._colours = [Color.from_rgb(*colour) for colour in colours.tolist()]
        self._background = self._colours[0] if themed else None
        self._pieces: dict[tuple[int, int], tuple[str, Style]] = {}

    def segments(self, pixels: Pixels) -> Iterator[Segment]:
        for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
            for pair, run in groupby(zip(upper, lower, strict=True)):
                if pair not in self._pieces:
                    self._pieces[pair] = self._piece(*pair)
                character, style = self._pieces[pair]
                yield Segment(character * len(list(run)), style)
            yield Segment.line()

    def _piece(self, upper: int, lower: int) -> tuple[str, Style]:
        if upper == lower or not (upper and lower):
            character = " ▄▀█"[2 * bool(upper) + bool(lower)]
            ink, paper = upper or lower, self._background
        elif lower == 1:  # A terminal's own text colour cannot be a background.
            character, ink, paper = "▄", lower, self._colours[upper]
        else:
            character, ink, paper = "▀", upper, self._colours[lower]
        return character, Style(
            color=None if ink == 1 and not self._themed else self._colours[ink], bgcolor=paper
        )
