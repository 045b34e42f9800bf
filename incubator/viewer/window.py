"""The window: its size and its loop."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pygame

from incubator.errors import IncubatorError
from incubator.native import compile_listeners
from incubator.pattern import Pattern, frame
from incubator.render.look import Look, palette
from incubator.render.pixels import View
from incubator.rules import Rule
from incubator.storage import files
from incubator.viewer import toolbar
from incubator.viewer.board import Board
from incubator.viewer.canvas import Canvas
from incubator.viewer.events import Controls
from incubator.viewer.language import _
from incubator.viewer.panels import STATUS_HEIGHT, draw_help, draw_picker, draw_status
from incubator.viewer.state import CELL_SIZE, FRAMES_A_SECOND, State

_BARS = toolbar.HEIGHT + STATUS_HEIGHT
_LARGEST_BOARD, _LEAST_BOARD_HEIGHT = (1280, 960), 500
_DESKTOP_MARGIN = 80
_DRAW_TIMEOUT_SECONDS = 0.012  # How long a frame waits for its picture before reusing the last.
_KEY_REPEAT_DELAY_MS, _KEY_REPEAT_INTERVAL_MS = 300, 40


def start_display(needs_screen: bool) -> None:
    chosen = os.environ.get("SDL_VIDEODRIVER")
    if not needs_screen and not chosen:
        os.environ["SDL_VIDEODRIVER"] = chosen = "dummy"
    # With no display, SDL would print errors and fall back on an offscreen driver.
    found = chosen or sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if found:
        with suppress(pygame.error):
            pygame.display.init()
    driver = pygame.display.get_driver() if pygame.display.get_init() else None
    if not driver or (driver in ("dummy", "offscreen") and not chosen):
        raise IncubatorError("there is no display; try `incubate watch`, or --screenshot FILE")
    # Windows and macOS set none of the variables that gettext reads, of which LANG is the last.
    for locale in pygame.system.get_pref_locales()[:1]:
        os.environ.setdefault("LANG", locale["language"])
    pygame.font.init()
    pygame.key.set_repeat(_KEY_REPEAT_DELAY_MS, _KEY_REPEAT_INTERVAL_MS)


def board_size(pattern: Pattern, look: Look) -> tuple[int, int]:
    """A size that is large enough for the grid, if the desktop has room."""
    width, height = _LARGEST_BOARD
    if pygame.display.get_driver() != "dummy":
        desktop = pygame.display.get_desktop_sizes()[0]
        width = min(width, desktop[0] - _DESKTOP_MARGIN)
        height = min(height, desktop[1] - _DESKTOP_MARGIN - _BARS)
    if pattern.topology.is_finite:
        view = View.of(pattern, look.border, width, height).fitted(frame(pattern), CELL_SIZE)
        view = replace(view, pitch=look.cell_size, shrink=1) if look.cell_size else view
        extent = view.extent(frame(pattern))
        if view.shrink == 1:
            width, height = min(width, extent.width), min(height, extent.height)
    return max(width, toolbar.LEAST_WIDTH), max(height, _LEAST_BOARD_HEIGHT)


class Window:
    def __init__(self, state: State) -> None:
        self.state = state
        size = state.view.width, state.view.height + _BARS
        self.canvas = Canvas(size, (toolbar.LEAST_WIDTH, _LEAST_BOARD_HEIGHT + _BARS))
        self._board = Board(self.canvas, toolbar.HEIGHT)
        self._controls = Controls(state)
        self._title = ""
        self._palette: tuple[Rule | None, list[list[int]]] = None, []

    def run(self) -> None:
        clock = pygame.time.Clock()
        compile_listeners.append(self._note_compilation)
        try:
            while self.state.is_open:
                self.show_frame(clock.tick(FRAMES_A_SECOND) / 1000)
        finally:
            compile_listeners.remove(self._note_compilation)

    def _note_compilation(self) -> None:
        if not self.state.message_is_error:
            self.state.show_message(_("Compiling for this processor, the first time only"))

    def show_frame(self, seconds: float, timeout: float | None = _DRAW_TIMEOUT_SECONDS) -> None:
        """Handle events, let `seconds` pass, and draw. A `timeout` of None waits for all work."""
        state = self.state
        for event in pygame.event.get():
            self._controls.handle(event)
        width, height = self.canvas.rect.size
        size = max(width, 1), max(height - _BARS, 1)
        if size != (state.view.width, state.view.height):
            state.resize(*size)
        state.tick(seconds, 0 if timeout else None)
        self._draw(timeout)
        self.canvas.present()

    def _draw(self, timeout: float | None) -> None:
        state, canvas = self.state, self.canvas
        if self._palette[0] is not (rule := state.pattern.rule):
            self._palette = rule, palette(rule, state.look).tolist()
        colours = self._palette[1]
        self._board.draw(state, colours, timeout)
        hovered = toolbar.button_at(state, self._controls.pointer)
        toolbar.draw(canvas, state, colours, hovered)
        if state.shows_help:
            board = pygame.Rect(0, toolbar.HEIGHT, state.view.width, state.view.height)
            draw_help(canvas, board, state.pattern.rule)
        if state.picker:
            draw_picker(canvas, state.picker, colours)
        draw_status(canvas, state, _(hovered.hint) if hovered else "")
        if (title := f"{state.scene.document.item.name} - Incubator") != self._title:
            self._title = title
            canvas.window.title = title.encode(errors="replace").decode()

    def picture(self) -> pygame.Surface:
        self._draw(timeout=None)
        return self.canvas.picture()

    def screenshot(self, path: Path) -> None:
        picture = BytesIO()
        pygame.image.save(self.picture(), picture, path.suffix)
        files.save(path, [picture.getvalue()])

    def close(self) -> None:
        self.state.thread.close()
        self._board.close()
        self.canvas.close()
        pygame.display.quit()
