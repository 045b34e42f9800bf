"""The toolbar: where its controls are, what they do, and how they are drawn."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import pygame

from incubator.viewer.chrome import ACCENT, BAR, BUTTON, DIM, HOVER, TEXT, label
from incubator.viewer.state import BRUSHES, FASTEST_RATE, FRAMES_A_SECOND, State

HEIGHT, LEAST_WIDTH = 44, 720
_SIDE, _TOP = 32, 6
SLIDER = pygame.Rect(178, _TOP, 150, _SIDE)
_OVERSAMPLING = 4


class Button(NamedTuple):
    name: str
    left: int
    hint: str
    press: Callable[[State], None]

    @property
    def rect(self) -> pygame.Rect:
        return pygame.Rect(self.left, _TOP, _SIDE, _SIDE)


_BRUSH_HINTS = ("Plain brush: toggle cells", "Ring brush: paint around cells", "Eraser")
BUTTONS = (
    Button("play", 8, "Run or pause (Space)", State.toggle_running),
    Button("step", 44, "One generation (Enter)", State.step),
    Button("clear", 88, "Clear (C)", State.clear),
    Button("randomize", 124, "Randomize", State.randomize),
    *(
        Button(brush, 452 + 36 * place, hint, partial(State.choose_brush, brush=brush))
        for place, (brush, hint) in enumerate(zip(BRUSHES, _BRUSH_HINTS, strict=True))
    ),
    Button("state", 568, "The state to paint (1 to 9, [ and ])", State.cycle_state),
    Button("help", 680, "Help (H)", State.toggle_help),
)


def shown_buttons(state: State) -> list[Button]:
    return [each for each in BUTTONS if each.name != "state" or state.pattern.rule.states > 2]


def button_at(state: State, position: tuple[int, int]) -> Button | None:
    return next((each for each in shown_buttons(state) if each.rect.collidepoint(position)), None)


def rate_at(x: int) -> float:
    """The slider's left half goes up to a generation a frame, and its right half far beyond."""
    along = 2 * min(max((x - SLIDER.left) / SLIDER.width, 0), 1)
    if along <= 1:
        return float(round(FRAMES_A_SECOND**along))
    return float(FRAMES_A_SECOND * round((FASTEST_RATE / FRAMES_A_SECOND) ** (along - 1)))


def _knob_at(rate: float) -> int:
    along = math.log(max(rate, 1), FRAMES_A_SECOND)
    if along > 1:
        along = 1 + math.log(rate / FRAMES_A_SECOND, FASTEST_RATE / FRAMES_A_SECOND)
    return SLIDER.left + round(SLIDER.width * min(along / 2, 1))


def draw(
    screen: pygame.Surface, state: State, paint_colour: pygame.Color, hovered: Button | None
) -> None:
    screen.fill(BAR, (0, 0, screen.width, HEIGHT))
    lit = {state.brush, "play" * state.is_running, "help" * state.shows_help}
    for button in shown_buttons(state):
        face = ACCENT if button.name in lit else HOVER if button is hovered else BUTTON
        pygame.draw.rect(screen, face, button.rect, border_radius=6)
        if button.name == "state":
            pygame.draw.rect(screen, paint_colour, button.rect.inflate(-10, -10), border_radius=3)
            text = label(f"state {state.paint_state}", DIM)
            screen.blit(text, text.get_rect(midleft=(button.rect.right + 8, HEIGHT // 2)))
        else:
            paused = button.name == "play" and state.is_running
            screen.blit(_icon("pause" if paused else button.name), button.rect)

    knob, track = _knob_at(state.rate), SLIDER.inflate(0, 4 - _SIDE)
    pygame.draw.rect(screen, HOVER, track, border_radius=2)
    pygame.draw.rect(screen, ACCENT, (*track.topleft, knob - track.left, 4), border_radius=2)
    pygame.draw.aacircle(screen, TEXT, (knob, track.centery), 7)
    is_fast = state.rate > FRAMES_A_SECOND
    speed = (
        f"{state.rate / FRAMES_A_SECOND:,.4g} a frame" if is_fast else f"{state.rate:g} a second"
    )
    text = label(speed, DIM)
    screen.blit(text, text.get_rect(midleft=(SLIDER.right + 16, HEIGHT // 2)))


def _square(x: float, y: float, width: float, height: float) -> list[tuple[float, float]]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


_AROUND = [(x, y) for x in (8, 14, 20) for y in (8, 14, 20) if (x, y) != (14, 14)]
_SHAPES: dict[str, list[list[tuple[float, float]]]] = {  # Polygons, in a square of 32.
    "play": [[(11, 8), (24, 16), (11, 24)]],
    "pause": [_square(10, 9, 4, 14), _square(18, 9, 4, 14)],
    "step": [[(9, 9), (19, 16), (9, 23)], _square(20, 9, 3, 14)],
    "clear": [[(9, 11), (11, 9), (23, 21), (21, 23)], [(21, 9), (23, 11), (11, 23), (9, 21)]],
    "randomize": [_square(x, y, 4, 4) for x, y in [(8, 8), (20, 8), (14, 14), (8, 20), (20, 20)]],
    "plain": [_square(12, 12, 8, 8)],
    "ring": [_square(x, y, 4.5, 4.5) for x, y in _AROUND],
    "eraser": [
        [(18, 7), (26, 15), (19, 22), (11, 14)],
        [(10, 15), (18, 23), (16, 25), (11, 25), (6, 19)],
    ],
}


@cache
def _icon(name: str) -> pygame.Surface:
    large = pygame.Surface((_SIDE * _OVERSAMPLING,) * 2, pygame.SRCALPHA)
    large.fill((*TEXT, 0))
    for shape in _SHAPES.get(name, []):
        pygame.draw.polygon(large, TEXT, [(x * _OVERSAMPLING, y * _OVERSAMPLING) for x, y in shape])
    icon = pygame.transform.smoothscale(large, (_SIDE, _SIDE))
    if name == "help":
        mark = label("?", TEXT, 28)
        icon.blit(mark, mark.get_rect(center=(_SIDE // 2, _SIDE // 2 + 1)))
    return icon
