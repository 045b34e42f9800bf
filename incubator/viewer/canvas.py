"""What the window is drawn on and with.

A `Canvas` is a window drawn by SDL's renderer, which uses the GPU if there is one. The colours,
text and shapes after it give the toolbar and the panels one look.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from weakref import WeakKeyDictionary

import pygame
from pygame._sdl2.video import Renderer, Texture
from pygame.typing import ColorLike, RectLike

from incubator.errors import printable
from incubator.rules.rule import Colour

_EXACT_SCALING = 2**15


class Canvas:
    def __init__(self, size: tuple[int, int], least_size: tuple[int, int]) -> None:
        self.window = pygame.Window("Incubator", size, resizable=True, hidden=True)
        self.window.minimum_size = least_size
        self._renderer = Renderer(self.window)  # This may make the window afresh, for OpenGL.
        self.window.show()
        self._textures: WeakKeyDictionary[pygame.Surface, Texture] = WeakKeyDictionary()

    @property
    def rect(self) -> pygame.Rect:
        return pygame.Rect((0, 0), self.window.size)

    def fill(self, colour: ColorLike, *rects: RectLike) -> None:
        self._renderer.draw_color = colour
        for rect in filter(None, map(pygame.Rect, rects)):  # SDL would draw an empty one.
            self._renderer.fill_rect(rect)

    def put(self, surface: pygame.Surface, **anchor: object) -> pygame.Rect:
        """Draw a surface at a place such as `midleft=(x, y)`. It must never change afterward."""
        rect = surface.get_rect(**anchor)
        if rect:
            self._texture(surface).draw(dstrect=rect)
        return rect

    def put_scaled(self, surface: pygame.Surface, x: int, y: int, scale: int) -> None:
        """Draw a surface with each of its pixels as a square of `scale`."""
        texture, (width, height) = self._texture(surface), self.window.size
        for top, bottom in _pieces(y, surface.height, scale, height):
            for left, right in _pieces(x, surface.width, scale, width):
                part = left, top, right - left, bottom - top
                corner = x + left * scale, y + top * scale
                texture.draw(part, (*corner, part[2] * scale, part[3] * scale))

    def _texture(self, surface: pygame.Surface) -> Texture:
        """A surface is uploaded once, and its texture goes when it does."""
        if surface not in self._textures:
            self._textures[surface] = Texture.from_surface(self._renderer, surface)
        return self._textures[surface]

    def picture(self) -> pygame.Surface:
        """What has been drawn since the last `present`."""
        return self._renderer.to_surface()

    def present(self) -> None:
        self._renderer.present()

    def close(self) -> None:
        """Textures must go before their renderer, and that before its window."""
        self._textures.clear()
        del self._renderer
        self.window.destroy()


def _pieces(start: int, length: int, scale: int, limit: int) -> Iterator[tuple[int, int]]:
    """How to cut one side of a texture, for the sake of SDL's software renderer.

    That steps through a texture in 16.16 fixed point, so it is exact only while a copy's pixels
    times the scale are under `_EXACT_SCALING`. It also draws a copy twice if that is clipped.
    """
    edges = -(start // scale), (limit - start) // scale
    cuts = {*range(0, length, max(1, _EXACT_SCALING // scale**2)), length}
    return pairwise(sorted(cuts | {edge for edge in edges if 0 < edge < length}))


# The colours, text and shapes of the toolbar, the status bar and the panels.

BAR, BUTTON, HOVER = (30, 33, 40), (48, 52, 62), (70, 76, 90)
TEXT, DIM, DISABLED = (235, 238, 243), (165, 172, 185), (100, 106, 120)
ACCENT, ALARM = (45, 120, 230), (170, 40, 45)
_OVERSAMPLING = 4

Polygon = tuple[tuple[float, float], ...]


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)


@lru_cache(maxsize=256)
def label(text: str, colour: Colour = TEXT, size: int = 20, width: int = 0) -> pygame.Surface:
    """Text, wrapped if a width is given."""
    shown = printable(text[:1000]).encode(errors="replace").decode()
    return _font(size).render(shown, True, colour, wraplength=width)


@lru_cache(maxsize=64)
def shortened(text: str, width: int, keeps_end: bool = False) -> str:
    """As much of the text as fits in this many pixels, at the usual size."""
    for length in range(min(len(text), width // 4), 0, -1):
        part = f"...{text[-length:]}" if keeps_end else f"{text[:length]}..."
        part = text if length == len(text) else part
        if _font(20).size(printable(part).encode(errors="replace").decode())[0] <= width:
            return part
    return ""


def box(canvas: Canvas, colour: Colour, rect: pygame.Rect, radius: int = 6) -> None:
    """A rectangle with round corners."""
    canvas.put(_rounded(colour, rect.size, radius), topleft=rect.topleft)


@lru_cache(maxsize=64)
def _rounded(colour: Colour, size: tuple[int, int], radius: int) -> pygame.Surface:
    large = pygame.Surface((2 * size[0], 2 * size[1]), pygame.SRCALPHA)
    large.fill((*colour, 0))
    pygame.draw.rect(large, colour, large.get_rect(), border_radius=2 * radius)
    return pygame.transform.smoothscale(large, size)


@cache
def icon(shapes: tuple[Polygon, ...], side: int, colour: Colour) -> pygame.Surface:
    large = pygame.Surface((side * _OVERSAMPLING,) * 2, pygame.SRCALPHA)
    large.fill((*colour, 0))
    for shape in shapes:
        corners = [(x * _OVERSAMPLING, y * _OVERSAMPLING) for x, y in shape]
        pygame.draw.polygon(large, colour, corners)
    return pygame.transform.smoothscale(large, (side, side))
