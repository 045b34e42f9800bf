"""What each key and mouse action does."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from incubator.rules.description import in_words
from incubator.shell import console
from incubator.viewer import toolbar
from incubator.viewer.state import State

HELP = (
    ("Space", "Run or pause"),
    ("Enter", "One generation, while paused"),
    ("Click, drag", "Paint with the brush"),
    ("Mouse, arrows", "Move the active cell"),
    ("T", "Toggle the active cell"),
    ("1 to 9, [ and ]", "Choose the state to paint"),
    ("Wheel, + and -", "Zoom"),
    ("Right drag", "Pan"),
    ("F", "Fit the pattern in the window"),
    ("R", "Reload the input"),
    ("W", "Write the output"),
    ("C", "Clear"),
    ("H", "Show or hide this help"),
    ("Esc, Ctrl+Q, Ctrl+W", "Quit"),
)


def _help(state: State) -> None:
    state.toggle_help()
    if state.shows_help:
        for keys, action in HELP:
            console.urgent(f"{keys:21}{action}")
        console.urgent(f"{state.pattern.rule}: {in_words(state.pattern.rule)}")


def _zoom_on_middle(state: State, notches: int) -> None:
    state.zoom(notches, (state.view.width // 2, state.view.height // 2))


_KEYS: dict[int, Callable[[State], None]] = {
    pygame.K_ESCAPE: State.quit,
    pygame.K_SPACE: State.toggle_running,
    pygame.K_t: State.toggle_active,
    pygame.K_r: State.reload,
    pygame.K_w: State.write,
    pygame.K_c: State.clear,
    pygame.K_f: State.fit,
    pygame.K_h: _help,
    pygame.K_LEFTBRACKET: partial(State.cycle_state, step=-1),
    pygame.K_RIGHTBRACKET: State.cycle_state,
    **{pygame.K_0 + digit: partial(State.choose_state, state=digit) for digit in range(1, 10)},
}
_REPEATING_KEYS: dict[int, Callable[[State], None]] = {
    **dict.fromkeys([pygame.K_RETURN, pygame.K_KP_ENTER], State.step),
    **dict.fromkeys([pygame.K_PLUS, pygame.K_EQUALS], partial(_zoom_on_middle, notches=1)),
    pygame.K_MINUS: partial(_zoom_on_middle, notches=-1),
    pygame.K_LEFT: partial(State.move_active, dx=-1, dy=0),
    pygame.K_RIGHT: partial(State.move_active, dx=1, dy=0),
    pygame.K_UP: partial(State.move_active, dx=0, dy=-1),
    pygame.K_DOWN: partial(State.move_active, dx=0, dy=1),
}


class Controls:
    """Turns pygame's events into actions on the state."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.pointer = -1, -1
        self._dragging: str | None = None
        self._held: int | None = None

    def handle(self, event: pygame.event.Event) -> None:
        state = self._state
        if event.type == pygame.QUIT:
            state.quit()
        elif event.type == pygame.DROPFILE:
            state.open(Path(event.file))
        elif event.type == pygame.KEYDOWN:
            self._press_key(event.key, getattr(event, "mod", 0))
        elif event.type == pygame.KEYUP:
            self._held = None
        elif event.type == pygame.MOUSEWHEEL:
            state.zoom(event.y, self._on_canvas())
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self.pointer = event.pos
            self._press_button(event.button)
        elif event.type == pygame.MOUSEMOTION:
            self._move(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            self._move(event.pos)
            self._dragging = None
            state.end_stroke()

    def _press_key(self, key: int, modifiers: int) -> None:
        repeated, self._held = key == self._held and pygame.key.get_pressed()[key], key
        if modifiers & (pygame.KMOD_CTRL | pygame.KMOD_META):
            if key in (pygame.K_q, pygame.K_w):
                self._state.quit()
        elif action := _REPEATING_KEYS.get(key) or (not repeated and _KEYS.get(key)):
            action(self._state)

    def _press_button(self, button: int) -> None:
        state = self._state
        if button in (pygame.BUTTON_RIGHT, pygame.BUTTON_MIDDLE):
            self._dragging = "view"
        elif button != pygame.BUTTON_LEFT:
            return
        elif pressed := toolbar.button_at(state, self.pointer):
            (_help if pressed.name == "help" else pressed.press)(state)
        elif toolbar.SLIDER.inflate(16, 0).collidepoint(self.pointer):
            self._dragging = "slider"
            self._move(self.pointer)
        elif state.shows_help:
            state.toggle_help()
        elif self._is_over_canvas():
            self._dragging = "brush"
            state.begin_stroke(self._on_canvas())

    def _move(self, position: tuple[int, int]) -> None:
        (x, y), self.pointer = self.pointer, position
        if self._dragging == "slider":
            self._state.rate = toolbar.rate_at(position[0])
        elif self._dragging == "view":
            self._state.pan(position[0] - x, position[1] - y)
        elif self._dragging == "brush" or self._is_over_canvas():
            self._state.point_at(self._on_canvas())

    def _is_over_canvas(self) -> bool:
        return 0 <= self.pointer[1] - toolbar.HEIGHT < self._state.view.height

    def _on_canvas(self) -> tuple[int, int]:
        """The pointer among the view's pixels, or at their edge if it has left them."""
        view, (x, y) = self._state.view, self.pointer
        return min(max(x, 0), view.width - 1), min(max(y - toolbar.HEIGHT, 0), view.height - 1)
