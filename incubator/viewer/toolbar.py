"""The toolbar: its icons, where its controls are, what they do, and how they are drawn."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pygame

from incubator.render.look import LAST_STATE
from incubator.viewer.canvas import (
    ACCENT,
    BAR,
    BUTTON,
    DIM,
    DISABLED,
    HOVER,
    TEXT,
    Canvas,
    Polygon,
    box,
    icon,
    label,
)
from incubator.viewer.language import _, later, number
from incubator.viewer.state import ERASER, FASTEST_RATE, FRAMES_A_SECOND, PLAIN, RING, State

# The toolbar's icons, each as polygons in a square of 32.


def _square(x: float, y: float, width: float, height: float) -> Polygon:
    return (x, y), (x + width, y), (x + width, y + height), (x, y + height)


def _squares(side: float, *corners: tuple[float, float]) -> tuple[Polygon, ...]:
    return tuple(_square(x, y, side, side) for x, y in corners)


def _arc(radius: float) -> Polygon:
    """The right half of a circle, from its top."""
    angles = (math.pi * step / 12 for step in range(13))
    return tuple((17 + radius * math.sin(a), 18 - radius * math.cos(a)) for a in angles)


_UNDO: tuple[Polygon, ...] = (
    ((6, 12.5), (13, 7), (13, 18)),
    ((12, 11), *_arc(7), (12, 25), (12, 22), *_arc(4)[::-1], (12, 14)),
)
_AROUND = [(x, y) for x in (8, 14, 20) for y in (8, 14, 20) if (x, y) != (14, 14)]

ICONS: dict[str, tuple[Polygon, ...]] = {
    "play": (((11, 8), (24, 16), (11, 24)),),
    "pause": (_square(10, 9, 4, 14), _square(18, 9, 4, 14)),
    "step": (((9, 9), (19, 16), (9, 23)), _square(20, 9, 3, 14)),
    "undo": _UNDO,
    "redo": tuple(tuple((32 - x, y) for x, y in shape) for shape in _UNDO),
    "clear": (((9, 11), (11, 9), (23, 21), (21, 23)), ((21, 9), (23, 11), (11, 23), (9, 21))),
    "randomize": _squares(4, (8, 8), (20, 8), (14, 14), (8, 20), (20, 20)),
    "plain": _squares(8, (12, 12)),
    "ring": _squares(4.5, *_AROUND),
    "eraser": (
        ((18, 7), (26, 15), (19, 22), (11, 14)),
        ((10, 15), (18, 23), (16, 25), (11, 25), (6, 19)),
    ),
    "diagram": tuple(
        ((x, y), (x + 5, y + 8), (x - 5, y + 8)) for x, y in [(16, 8), (11, 16), (21, 16)]
    ),
}


# The controls, and what each does.

HEIGHT, LEAST_WIDTH = 44, 940
_SIDE, _TOP = 32, 6
SLIDER = pygame.Rect(256, _TOP, 110, _SIDE)


class Button(NamedTuple):
    """It shows its `text`, or with none, the icon of its name."""

    name: str
    rect: pygame.Rect
    hint: str
    press: Callable[[State], None]
    text: str = ""


def _at(left: int, width: int = _SIDE, row: int = 0) -> pygame.Rect:
    return pygame.Rect(left, _TOP + row * HEIGHT, width, _SIDE)


def _brush(name: str, left: int, hint: str) -> Button:
    return Button(name, _at(left), hint, partial(State.choose_brush, brush=name))


def _turn(move: str, place: int, hint: str, text: str) -> Button:
    rect = _at(8 + 164 * place, 160, row=1)
    return Button(move, rect, hint, partial(State.turn_stamp, move=move), text)


_ALWAYS = (
    Button("play", _at(8), later("Run or pause (Space)"), State.toggle_running),
    Button("step", _at(44), later("One generation (Enter)"), State.step),
    Button("undo", _at(88), later("Undo (Ctrl+Z)"), State.undo),
    Button("redo", _at(124), later("Redo (Ctrl+Y)"), State.redo),
    Button("clear", _at(168), later("Clear (C)"), State.clear),
    Button("randomize", _at(204), later("Randomize"), State.randomize),
    _brush(PLAIN, 492, later("Plain brush: toggle cells")),
    _brush(RING, 528, later("Ring brush: paint around cells")),
    _brush(ERASER, 564, later("Eraser")),
    Button("stamp", _at(676, 72), later("Stamp a pattern (P)"), State.pick_stamp, later("Stamp")),
    Button("rule", _at(760, 60), later("Change the rule (L)"), State.pick_rule, later("Rule")),
    Button("open", _at(824, 64), later("Open a pattern (O)"), State.pick_pattern, later("Open")),
    Button("help", _at(900), later("Help (H)"), State.toggle_help, "?"),
)
_STATE = Button("state", _at(600, 64), later("The state to paint (S)"), State.pick_state)
_DIAGRAM = Button("diagram", _at(600), later("Spacetime diagram (D)"), State.toggle_diagram)
_WITH_A_STAMP = (
    _turn("clockwise", 0, later("Turn the stamp (> and <)"), later("Turn")),
    _turn("flip_x", 1, later("Flip the stamp (X)"), later("Flip left-right")),
    _turn("flip_y", 2, later("Flip the stamp (Y)"), later("Flip top-bottom")),
)


def buttons(state: State) -> list[Button]:
    """Those that are shown now."""
    rule, shown = state.pattern.rule, list(_ALWAYS)
    if rule.states > 2:
        shown.append(_STATE)
    elif state.scene.is_diagram or rule.neighbourhood == "one-dimensional":
        shown.append(_DIAGRAM)
    if state.stamp is not None and not (state.picker or state.shows_help):
        shown += _WITH_A_STAMP
    return shown


def button_at(state: State, position: tuple[int, int]) -> Button | None:
    return next((each for each in buttons(state) if each.rect.collidepoint(position)), None)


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


# Drawing the toolbar.


def draw(canvas: Canvas, state: State, colours: list[list[int]], hovered: Button | None) -> None:
    canvas.fill(BAR, (0, 0, canvas.rect.width, HEIGHT))
    history = state.thread.history
    is_lit = {
        state.brush if state.stamp is None else "stamp": True,
        "play": state.is_running,
        "diagram": state.scene.is_diagram,
        "help": state.shows_help,
    }
    is_usable = {"undo": history.can_undo, "redo": history.can_redo}
    for button in buttons(state):
        name, rect = button.name, button.rect
        box(canvas, ACCENT if is_lit.get(name) else HOVER if button is hovered else BUTTON, rect)
        if button.text:
            canvas.put(label(_(button.text)), center=rect.move(0, 1).center)
        elif button is _STATE:
            swatch = pygame.Rect(rect.left + 6, rect.top + 6, 20, 20)
            canvas.fill(colours[min(state.paint_state, LAST_STATE)], swatch)
            canvas.put(label(str(state.paint_state)), center=(rect.left + 45, rect.centery + 1))
        else:
            shapes = ICONS["pause" if name == "play" and state.is_running else name]
            ink = TEXT if is_usable.get(name, True) else DISABLED
            canvas.put(icon(shapes, _SIDE, ink), topleft=rect.topleft)
    _draw_slider(canvas, state.rate)


def _draw_slider(canvas: Canvas, rate: float) -> None:
    knob, track = _knob_at(rate), SLIDER.inflate(0, 4 - _SIDE)
    canvas.fill(HOVER, track)
    canvas.fill(ACCENT, (*track.topleft, knob - track.left + 1, track.height))
    box(canvas, TEXT, pygame.Rect(knob - 7, track.centery - 7, 14, 14), 7)
    if rate > FRAMES_A_SECOND:
        speed = _("{count} a frame").format(count=number(round(rate / FRAMES_A_SECOND, 1)))
    else:
        speed = _("{count} a second").format(count=number(rate))
    canvas.put(label(speed, DIM), midleft=(SLIDER.right + 14, HEIGHT // 2 + 1))
