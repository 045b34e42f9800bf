"""The colours and fonts of the toolbar, the status bar and the panels."""

from functools import cache, lru_cache

import pygame

from incubator.errors import printable
from incubator.rules.rule import Colour

BAR, BUTTON, HOVER = (30, 33, 40), (48, 52, 62), (70, 76, 90)
TEXT, DIM = (235, 238, 243), (165, 172, 185)
ACCENT, ALARM = (45, 120, 230), (170, 40, 45)


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)


@lru_cache(maxsize=256)
def label(text: str, colour: Colour = TEXT, size: int = 20, width: int = 0) -> pygame.Surface:
    """Text, wrapped if a width is given."""
    shown = printable(text[:1000]).encode(errors="replace").decode()
    return _font(size).render(shown, True, colour, wraplength=width)
