"""The middle of the window: the grid, its cells, the stamp's ghost and the active cell.

A `Layer` draws one pattern on a thread of its own, and the canvas scales its picture up. The
`Board` has a layer for the cells and one for the ghost, and draws the rest around them.
"""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pygame

from incubator.errors import IncubatorError
from incubator.pattern import Pattern
from incubator.render.look import GAP, OUTSIDE
from incubator.render.pixels import SQUARES, View, draw_unscaled
from incubator.topology import Topology
from incubator.viewer.canvas import Canvas, Polygon
from incubator.viewer.scene import Cell, placed
from incubator.viewer.state import State

# One pattern's picture.

_MOST_OFFSET = 10_000  # Pixels. A view can be panned further than SDL's coordinates reach.


class _Frame(NamedTuple):
    pattern: Pattern
    view: View
    surface: pygame.Surface | None = None  # None if no cell is in view.
    x: int = 0
    y: int = 0
    scale: int = 1


class Layer:
    """A pattern's latest finished picture. An `alpha` below 255 makes a ghost of it."""

    def __init__(self, alpha: int = 255) -> None:
        self._alpha = alpha
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[_Frame] | None = None
        self._frame: _Frame | None = None

    def update(
        self, pattern: Pattern, view: View, colours: list[list[int]], timeout: float | None
    ) -> None:
        self._collect(0)
        is_current = self._frame and self._frame.pattern is pattern and self._frame.view == view
        if not self._job and not is_current:
            self._job = self._worker.submit(self._new_frame, pattern, view, colours)
        self._collect(timeout)

    def _collect(self, timeout: float | None) -> None:
        if self._job and wait([self._job], timeout).done:
            self._frame, self._job = self._job.result(), None

    def _new_frame(self, pattern: Pattern, view: View, colours: list[list[int]]) -> _Frame:
        if not (drawn := draw_unscaled(pattern, view)):
            return _Frame(pattern, view)
        is_ghost = self._alpha < 255
        pixels = np.where(drawn.pixels < GAP, drawn.pixels, 0) if is_ghost else drawn.pixels
        surface = pygame.image.frombuffer(pixels.data, pixels.shape[::-1], "P")
        surface.set_palette(colours)
        if is_ghost:
            surface.set_colorkey(0)
            surface.set_alpha(self._alpha)
        return _Frame(pattern, view, surface, drawn.x, drawn.y, drawn.scale)

    def view_shown(self, wanted: View) -> View:
        """A late picture follows panning at once, but keeps its own scale."""
        if not self._frame:
            return wanted
        drawn = self._frame.view
        is_near = max(abs(drawn.left - wanted.left), abs(drawn.top - wanted.top)) < _MOST_OFFSET
        same_scale = (drawn.pitch, drawn.shrink) == (wanted.pitch, wanted.shrink)
        return wanted if is_near and same_scale else drawn

    def area(self, wanted: View) -> pygame.Rect:
        """The pixels of the view that its picture covers."""
        if not ((frame := self._frame) and frame.surface):
            return pygame.Rect()
        view, (width, height) = self.view_shown(wanted), frame.surface.size
        x, y = frame.x + frame.view.left - view.left, frame.y + frame.view.top - view.top
        return pygame.Rect(x, y, width * frame.scale, height * frame.scale)

    def draw(self, canvas: Canvas, wanted: View, top: int) -> None:
        if (frame := self._frame) and frame.surface:
            x, y = self.area(wanted).topleft
            canvas.put_scaled(frame.surface, x, y + top, frame.scale)

    def close(self) -> None:
        self._worker.shutdown()


# The whole board.

_ACTIVE_CELL_TINT = (128, 128, 128, 130)
_GHOST_ALPHA = 130


class Board:
    def __init__(self, canvas: Canvas, top: int) -> None:
        self._canvas, self._top = canvas, top
        self._cells, self._ghost = Layer(), Layer(_GHOST_ALPHA)

    def draw(self, state: State, colours: list[list[int]], timeout: float | None) -> None:
        canvas = self._canvas
        self._cells.update(state.pattern, state.view, colours, timeout)
        view = self._cells.view_shown(state.view)
        grid = _grid_in(view).move(0, self._top)
        whole = pygame.Rect(0, self._top, state.view.width, state.view.height)
        cells = self._cells.area(state.view).move(0, self._top)
        if view.shape != SQUARES:  # Such a picture has the grid's shape in it.
            canvas.fill(colours[OUTSIDE if view.grid.width else 0], *_around(cells, whole))
        else:
            canvas.fill(colours[OUTSIDE], *_around(grid, whole))
            canvas.fill(colours[0], *_around(cells, grid))
        self._cells.draw(canvas, state.view, self._top)
        active = state.active and state.scene.editable(state.active)
        stamp, surface = state.stamp, state.pattern.topology
        ghost = _ghost(stamp, active, surface) if active and stamp is not None else None
        if ghost is not None:
            self._ghost.update(ghost, state.view, colours, timeout)
            self._ghost.draw(canvas, state.view, self._top)
        if view.gap and view.shape == SQUARES:
            canvas.fill(colours[GAP], *self._gaps(view, grid))
        if active and ghost is None:
            self._draw_active_cell(state.view, active)

    def _gaps(self, view: View, grid: pygame.Rect) -> list[pygame.Rect]:
        """The lines to the right of each square, and below it."""
        pitch, gap = view.pitch, view.gap
        xs = range(pitch - gap - view.left % pitch, grid.right, pitch)
        ys = range(pitch - gap - view.top % pitch + self._top, grid.bottom, pitch)
        lines = [grid.clip(x, grid.top, gap, grid.height) for x in xs]
        return lines + [grid.clip(grid.left, y, grid.width, gap) for y in ys]

    def _draw_active_cell(self, view: View, cell: Cell) -> None:
        x, y = view.middle_of(*cell)
        side = max(view.pitch - view.gap, 3)
        if -side < x < view.width + side and -side < y < view.height + side:
            mask = _mask(replace(view, pitch=side).outline(*cell))
            gap = view.gap if view.shape == SQUARES else 0
            corner = round(x - (mask.width + gap) / 2), round(y - (mask.height + gap) / 2)
            self._canvas.put(mask, topleft=(corner[0], corner[1] + self._top))

    def close(self) -> None:
        self._cells.close()
        self._ghost.close()


def _around(hole: pygame.Rect, whole: pygame.Rect) -> list[pygame.Rect]:
    """The rest of a rectangle. With no GPU, it is slow to fill what is then covered."""
    if not (hole := hole.clip(whole)):
        return [whole]
    return [
        pygame.Rect(whole.left, whole.top, whole.width, hole.top - whole.top),
        pygame.Rect(whole.left, hole.bottom, whole.width, whole.bottom - hole.bottom),
        pygame.Rect(whole.left, hole.top, hole.left - whole.left, hole.height),
        pygame.Rect(hole.right, hole.top, whole.right - hole.right, hole.height),
    ]


def _grid_in(view: View) -> pygame.Rect:
    """The pixels of the view that a grid of squares covers."""
    box = view.extent(view.grid).moved(-view.left, -view.top)

    def within(start: int, length: int, limit: int, is_bounded: int) -> tuple[int, int]:
        first, end = (min(max(edge, 0), limit) for edge in (start, start + length))
        return (first, end - first) if is_bounded else (0, limit)

    x, width = within(box.x, box.width, view.width, view.grid.width)
    y, height = within(box.y, box.height, view.height, view.grid.height)
    return pygame.Rect(x, y, width, height)


@lru_cache(maxsize=1)
def _ghost(stamp: Pattern, cell: Cell, grid: Topology) -> Pattern | None:
    """The stamp where a click would put it. If it does not fit, it lies across the grid's edge."""
    for surface in (grid, stamp.topology):
        with suppress(IncubatorError):
            return placed(stamp, cell, surface)
    return None


@lru_cache(maxsize=2)
def _mask(outline: Polygon) -> pygame.Surface:
    corners = np.array(outline) - np.min(outline, axis=0)
    size = corners.max(axis=0).round()
    mask = pygame.Surface(size.tolist(), pygame.SRCALPHA)
    pygame.draw.polygon(mask, _ACTIVE_CELL_TINT, np.minimum(corners, size - 1).tolist())
    return mask
