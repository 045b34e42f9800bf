"""What each key and mouse action does."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from incubator.viewer import toolbar
from incubator.viewer.panels import picker_rect, picker_row_at, print_help
from incubator.viewer.picker import ROWS_SHOWN, Picker
from incubator.viewer.state import State

_ROWS_A_NOTCH = 3


def _help(state: State) -> None:
    state.toggle_help()
    if state.shows_help:
        print_help(state.pattern.rule)


def _zoom_on_middle(state: State, notches: int) -> None:
    state.zoom(notches, (state.view.width // 2, state.view.height // 2))


# A key is named by the character that it types, so that these work on any layout, or else as
# pygame names it.
_KEYS: dict[str, Callable[[State], None]] = {
    "escape": State.escape,
    "space": State.toggle_running,
    "t": State.use_active,
    "r": State.reload,
    "w": State.write,
    "c": State.clear,
    "f": State.fit,
    "m": State.toggle_following,
    "d": State.toggle_diagram,
    "l": State.pick_rule,
    "o": State.pick_pattern,
    "p": State.pick_stamp,
    "s": State.pick_state,
    "h": _help,
    ">": partial(State.turn_stamp, move="clockwise"),
    "<": partial(State.turn_stamp, move="anticlockwise"),
    "x": partial(State.turn_stamp, move="flip_x"),
    "y": partial(State.turn_stamp, move="flip_y"),
    "[": partial(State.cycle_state, step=-1),
    "]": State.cycle_state,
    **{str(digit): partial(State.choose_state, state=digit) for digit in range(1, 10)},
    **dict.fromkeys(["ctrl+q", "ctrl+w"], State.quit),
}
_REPEATING_KEYS: dict[str, Callable[[State], None]] = {
    **dict.fromkeys(["return", "enter"], State.step),
    **dict.fromkeys(["+", "="], partial(_zoom_on_middle, notches=1)),
    "-": partial(_zoom_on_middle, notches=-1),
    "left": partial(State.move_active, dx=-1, dy=0),
    "right": partial(State.move_active, dx=1, dy=0),
    "up": partial(State.move_active, dx=0, dy=-1),
    "down": partial(State.move_active, dx=0, dy=1),
    "ctrl+z": State.undo,
    **dict.fromkeys(["ctrl+y", "ctrl+shift+z"], State.redo),
}
_PICKER_KEYS: dict[str, Callable[[Picker], None]] = {
    **dict.fromkeys(["return", "enter"], Picker.confirm),
    "backspace": Picker.erase,
    "up": partial(Picker.move, rows=-1),
    "down": partial(Picker.move, rows=1),
    "page up": partial(Picker.move, rows=-ROWS_SHOWN),
    "page down": partial(Picker.move, rows=ROWS_SHOWN),
    "ctrl+v": lambda picker: picker.type(pygame.scrap.get_text()),
}


def _name_of(event: pygame.event.Event) -> str:
    name, typed = pygame.key.name(event.key), getattr(event, "unicode", "").lower()
    modifiers = getattr(event, "mod", 0)
    # Windows reports AltGr, which some layouts need for brackets, as Ctrl and Alt.
    if modifiers & (pygame.KMOD_CTRL | pygame.KMOD_META) and not modifiers & pygame.KMOD_ALT:
        return f"ctrl+shift+{name}" if modifiers & pygame.KMOD_SHIFT else f"ctrl+{name}"
    return typed if typed in _KEYS or typed in _REPEATING_KEYS else name


class Controls:
    """Turns pygame's events into actions on the state."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.pointer = -1, -1
        self._dragging: str | None = None
        self._held: int | None = None
        self._is_typing = True  # Unless the key that opened the picker is still down.
        self._chose_at: tuple[int, int] | None = None  # A double click on a list must not paint.

    def handle(self, event: pygame.event.Event) -> None:
        state = self._state
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            state.quit()
        elif event.type == pygame.DROPFILE:
            state.open(Path(event.file))
        elif event.type == pygame.KEYDOWN:
            self._press_key(event)
        elif event.type == pygame.KEYUP:
            self._held, self._is_typing = None, True
        elif event.type == pygame.TEXTINPUT and state.picker and self._is_typing:
            state.picker.type(event.text)
        elif event.type == pygame.MOUSEWHEEL and state.picker:
            state.picker.scroll(-_ROWS_A_NOTCH * event.y)
        elif event.type == pygame.MOUSEWHEEL:
            state.zoom(event.y, self._on_board())
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self.pointer = event.pos
            self._press_button(event.button)
        elif event.type == pygame.MOUSEMOTION:
            self._move(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            self._move(event.pos)
            self._dragging = None
            state.end_stroke()

    def _press_key(self, event: pygame.event.Event) -> None:
        state, name = self._state, _name_of(event)
        is_repeat, self._held = event.key == self._held, event.key
        if state.picker and name not in ("escape", "ctrl+q", "ctrl+w"):
            self._is_typing |= not is_repeat
            if edit := _PICKER_KEYS.get(name):
                edit(state.picker)
        elif action := _REPEATING_KEYS.get(name) or (not is_repeat and _KEYS.get(name)):
            action(state)
            self._is_typing = False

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
        elif state.picker and picker_rect(state.view.width).collidepoint(self.pointer):
            if self._highlight_row(state.picker):
                self._chose_at = self.pointer
                state.picker.confirm()
        elif state.picker or state.shows_help:
            state.escape()
        elif self._is_over_board() and self.pointer != self._chose_at:
            self._dragging = "brush"
            state.begin_stroke(self._on_board())

    def _move(self, position: tuple[int, int]) -> None:
        state, (x, y), self.pointer = self._state, self.pointer, position
        self._chose_at = position if position == self._chose_at else None
        if self._dragging == "slider":
            state.rate = toolbar.rate_at(position[0])
        elif self._dragging == "view":
            state.pan(position[0] - x, position[1] - y)
        elif state.picker:
            self._highlight_row(state.picker)
        elif self._dragging == "brush" or self._is_over_board():
            state.point_at(self._on_board())

    def _highlight_row(self, picker: Picker) -> bool:
        """Whether there is one under the pointer."""
        row = picker_row_at(picker, self._state.view.width, self.pointer)
        picker.highlighted = picker.highlighted if row is None else row
        return row is not None

    def _is_over_board(self) -> bool:
        is_inside = 0 <= self.pointer[1] - toolbar.HEIGHT < self._state.view.height
        return is_inside and not toolbar.button_at(self._state, self.pointer)

    def _on_board(self) -> tuple[int, int]:
        """The pointer among the view's pixels, or at their edge if it has left them."""
        view, (x, y) = self._state.view, self.pointer
        return min(max(x, 0), view.width - 1), min(max(y - toolbar.HEIGHT, 0), view.height - 1)
