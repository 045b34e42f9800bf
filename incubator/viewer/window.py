"""The window: its size, its loop, and all that is drawn in it but the toolbar."""

import math
import os
import sys
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pygame

from incubator.errors import IncubatorError
from incubator.pattern import Pattern, frame
from incubator.render.look import LAST_STATE, OUTSIDE, Look, palette
from incubator.render.view import View
from incubator.rules.description import in_words
from incubator.storage import files
from incubator.viewer import toolbar
from incubator.viewer.chrome import ALARM, BAR, DIM, TEXT, label
from incubator.viewer.events import HELP, Controls
from incubator.viewer.state import CELL_SIZE, FRAMES_A_SECOND, State
from incubator.viewer.workers import Frame, Painter

STATUS_HEIGHT = 26
_BARS = toolbar.HEIGHT + STATUS_HEIGHT
_LARGEST_CANVAS, _LEAST_CANVAS_HEIGHT = (1280, 960), 420
_DESKTOP_MARGIN = 80
_DRAW_TIMEOUT_SECONDS = 0.012  # How long a frame waits for its picture before reusing the last.
_ACTIVE_CELL_TINT = (128, 128, 128, 130)
_KEY_REPEAT_DELAY_MS, _KEY_REPEAT_INTERVAL_MS = 300, 40
_MOST_BLIT_OFFSET = 10_000  # Pixels. A view can be panned further than SDL's coordinates reach.


def start_display(needs_screen: bool) -> None:
    chosen = os.environ.get("SDL_VIDEODRIVER")
    if not needs_screen and not chosen:
        os.environ["SDL_VIDEODRIVER"] = chosen = "dummy"
    # With no display, SDL would print errors and fall back on an offscreen driver.
    found = chosen or sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if found:
        with suppress(pygame.error):
            pygame.display.init()
    is_offscreen = pygame.display.get_init() and pygame.display.get_driver() in (
        "dummy",
        "offscreen",
    )
    if not pygame.display.get_init() or (is_offscreen and not chosen):
        raise IncubatorError("there is no display; try `incubate watch`, or --screenshot FILE")
    pygame.font.init()
    pygame.key.set_repeat(_KEY_REPEAT_DELAY_MS, _KEY_REPEAT_INTERVAL_MS)


def canvas_size(pattern: Pattern, look: Look) -> tuple[int, int]:
    """Large enough for the grid, if the desktop has room."""
    width, height = _LARGEST_CANVAS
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
    return max(width, toolbar.LEAST_WIDTH), max(height, _LEAST_CANVAS_HEIGHT)


class Window:
    def __init__(self, state: State) -> None:
        self.state = state
        self._controls = Controls(state)
        self._painter = Painter()
        self._canvas: tuple[Frame, pygame.Surface] | None = None
        self._title = ""
        pygame.display.set_mode((state.view.width, state.view.height + _BARS), pygame.RESIZABLE)

    @property
    def screen(self) -> pygame.Surface:
        screen = pygame.display.get_surface()
        assert screen
        return screen

    def run(self) -> None:
        clock = pygame.time.Clock()
        while self.state.is_open:
            self.show_frame(clock.tick(FRAMES_A_SECOND) / 1000)

    def show_frame(self, seconds: float, timeout: float | None = _DRAW_TIMEOUT_SECONDS) -> None:
        """Handle events, let `seconds` pass, and draw. A `timeout` of None waits for all work."""
        state = self.state
        for event in pygame.event.get():
            self._controls.handle(event)
        size = max(self.screen.width, 1), max(self.screen.height - _BARS, 1)
        if size != (state.view.width, state.view.height):
            state.resize(*size)
        state.tick(seconds, 0 if timeout else None)

        colours = palette(state.pattern.rule, state.look).tolist()
        self._draw_cells(self._painter.frame(state.pattern, state.view, timeout), colours)
        self._draw_active_cell()
        if state.shows_help:
            self._draw_help()
        hovered = toolbar.button_at(state, self._controls.pointer)
        paint = pygame.Color(colours[min(state.paint_state, LAST_STATE)])
        toolbar.draw(self.screen, state, paint, hovered)
        self._draw_status(hovered.hint if hovered else "")
        if (title := f"{state.documents.item.name} - Incubator") != self._title:
            self._title = title
            pygame.display.set_caption(title.encode(errors="replace").decode())
        pygame.display.flip()

    def screenshot(self, path: Path) -> None:
        self.show_frame(0, timeout=None)
        picture = BytesIO()
        pygame.image.save(self.screen, picture, path.suffix)
        files.save(path, [picture.getvalue()])

    def close(self) -> None:
        self.state.stepper.close()
        self._painter.close()
        pygame.display.quit()

    def _draw_cells(self, drawn: Frame | None, colours: list[list[int]]) -> None:
        view = self.state.view
        if not drawn or drawn.view != view:
            self.screen.fill(colours[OUTSIDE if view.grid.width else 0])
        if not drawn:
            return
        if not self._canvas or self._canvas[0] is not drawn:
            size = drawn.view.width, drawn.view.height
            surface = pygame.image.frombytes(drawn.pixels.tobytes(), size, "P")
            surface.set_palette(colours)
            self._canvas = drawn, surface
        # Shift a stale frame to follow the view's panning.
        dx, dy = drawn.view.left - view.left, drawn.view.top - view.top
        same_scale = (drawn.view.pitch, drawn.view.shrink) == (view.pitch, view.shrink)
        if not same_scale or max(abs(dx), abs(dy)) > _MOST_BLIT_OFFSET:
            dx = dy = 0
        self.screen.blit(self._canvas[1], (dx, dy + toolbar.HEIGHT))

    def _draw_active_cell(self) -> None:
        view = self.state.view
        if not self.state.active:
            return
        x, y = view.middle_of(*self.state.active)
        side = max(view.pitch - view.gap, 3)
        if not (-side < x < view.width + side and -side < y < view.height + side):
            return
        if view.hexagonal:
            radius = side / math.sqrt(3)
            mask = pygame.Surface((math.ceil(2 * radius),) * 2, pygame.SRCALPHA)
            angles = (math.pi * corner / 3 for corner in range(6))
            corners = [(radius * (1 + math.sin(a)), radius * (1 + math.cos(a))) for a in angles]
            pygame.draw.polygon(mask, _ACTIVE_CELL_TINT, corners)
        else:
            mask = pygame.Surface((side, side), pygame.SRCALPHA)
            mask.fill(_ACTIVE_CELL_TINT)
            x, y = x - view.gap / 2, y - view.gap / 2
        self.screen.blit(
            mask, (round(x - mask.width / 2), round(y - mask.height / 2) + toolbar.HEIGHT)
        )

    def _draw_status(self, hint: str) -> None:
        state, screen = self.state, self.screen
        pattern, view = state.pattern, state.view
        bar = pygame.Rect(0, screen.height - STATUS_HEIGHT, screen.width, STATUS_HEIGHT)
        screen.fill(BAR, bar)
        rule = str(pattern.rule.name or pattern.rule)
        facts = f"Generation {pattern.generation:,}     Population {pattern.population:,}     "
        left = label(
            facts + (rule if len(rule) < 40 else f"{rule[:20]}...") + str(pattern.topology)
        )
        screen.blit(left, left.get_rect(midleft=(10, bar.centery + 1)))
        scale = f"{view.shrink:,} cells a pixel" if view.shrink > 1 else f"{view.pitch} px"
        place = f"{state.active[0]}, {state.active[1]}     " if state.active else ""
        right = label(hint or place + scale, DIM)
        if left.width + right.width + 40 < screen.width:
            screen.blit(right, right.get_rect(midright=(bar.right - 10, bar.centery + 1)))
        if state.message:
            text = label(state.message, TEXT, 22, max(screen.width - 60, 50))
            box = text.get_rect(midbottom=(bar.centerx, bar.top - 20))
            colour = ALARM if state.message_is_error else BAR
            pygame.draw.rect(screen, colour, box.inflate(28, 18), border_radius=8)
            screen.blit(text, box)

    def _draw_help(self) -> None:
        rule, padding, line = self.state.pattern.rule, 22, 20
        words = label(f"{rule.name or rule}: {in_words(rule)}", TEXT, 21, 440)
        panel = pygame.Rect(
            0, 0, 440 + 2 * padding, line * (len(HELP) + 1) + words.height + 2 * padding
        )
        panel.center = self.screen.width // 2, toolbar.HEIGHT + self.state.view.height // 2
        pygame.draw.rect(self.screen, BAR, panel, border_radius=10)
        x, y = panel.left + padding, panel.top + padding
        self.screen.blit(words, (x, y))
        for number, (keys, action) in enumerate(HELP, 1):
            self.screen.blit(label(keys), (x, y + words.height + line * number))
            self.screen.blit(label(action, DIM), (x + 180, y + words.height + line * number))
