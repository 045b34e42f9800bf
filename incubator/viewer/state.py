"""What the viewer shows and what each action does. It needs no window."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from incubator.cells import NO_CELLS
from incubator.geometry import Box
from incubator.pattern import Pattern, frame
from incubator.pattern.soups import checked_seed, random_cells
from incubator.render.look import Look
from incubator.render.view import View
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS
from incubator.viewer.documents import Documents
from incubator.viewer.workers import Outcome, Stepper

FRAMES_A_SECOND = 60
FASTEST_RATE = FRAMES_A_SECOND * 1024
CELL_SIZE = 16
BRUSHES = PLAIN, RING, ERASER = "plain", "ring", "eraser"

_MESSAGE_SECONDS = 4.0
_CELLS_PER_MARGIN_CELL = 50
_SOUP_DENSITY, _LONGEST_SOUP_SIDE = 0.35, 4096

Cell: TypeAlias = tuple[int, int]
Pixel: TypeAlias = tuple[int, int]


class State:
    def __init__(
        self, start: Pattern, documents: Documents, look: Look, size: tuple[int, int]
    ) -> None:
        self.pattern = start
        self.documents = documents
        self.look = look
        self.is_open = True
        self.is_running = self.shows_help = False
        self.rate = look.update_rate
        self.brush, self.paint_state = PLAIN, 1
        self.message, self.message_is_error = "", False
        self.view = self._first_view(size)
        self.active: Cell | None = None
        self.stepper = Stepper(start)
        self._message_seconds = self._generations_due = 0.0
        self._stroke: set[Cell] | None = None  # The cells that this drag has passed.
        self._stroke_end: Pixel = 0, 0

    def tick(self, seconds: float, timeout: float | None = 0) -> None:
        """Advance the clock, collect the stepper's results, and submit the generations now due."""
        self._message_seconds -= seconds
        if self._message_seconds <= 0 and not self.message_is_error:
            self.message = ""
        for outcome in self.stepper.outcomes(timeout):
            self._accept(outcome)
        if self.is_running:
            most_due = 2 * math.ceil(self.rate / FRAMES_A_SECOND)
            self._generations_due = min(self._generations_due + self.rate * seconds, most_due)
            if self._generations_due >= 1 and not self.stepper.is_busy:
                generations, self._generations_due = divmod(self._generations_due, 1)
                self.stepper.advance(int(generations))

    def _accept(self, outcome: Outcome) -> None:
        before, self.pattern = self.pattern, outcome.pattern
        if outcome.message:
            self.show_message(outcome.message, outcome.failed)
        if outcome.failed or outcome.is_new:
            self.is_running = False
        if outcome.is_new:
            self.view = self._first_view((self.view.width, self.view.height))
            self.active = self.active if self.pattern.topology == before.topology else None
            self.paint_state = min(self.paint_state, self.pattern.rule.states - 1)

    def show_message(self, message: str, is_error: bool = False) -> None:
        """An error stays until the next message, or until the pattern is run."""
        self.message, self.message_is_error = message, is_error
        self._message_seconds = _MESSAGE_SECONDS

    def quit(self) -> None:
        self.is_open = False

    def toggle_running(self) -> None:
        self.is_running = not self.is_running
        self.show_message("")

    def step(self) -> None:
        if not self.is_running:
            self.stepper.advance(1)

    def toggle_help(self) -> None:
        self.shows_help = not self.shows_help

    def reload(self) -> None:
        self.stepper.submit(self.documents.reload)

    def write(self) -> None:
        self.stepper.submit(self.documents.write)

    def open(self, path: Path) -> None:
        self.stepper.submit(lambda _: self.documents.open(path))

    def clear(self) -> None:
        self.is_running = False
        self.stepper.submit(lambda old: Outcome(Pattern(NO_CELLS, old.rule, old.topology)))

    def randomize(self) -> None:
        """Fill the grid, or if that is infinite or huge, what is in view."""
        view, seed = self.view, checked_seed(None)
        middle = view.block_at(view.width // 2, view.height // 2)
        seen = view.width * view.shrink // view.pitch, view.height * view.shrink // view.rise

        def extent(start: int, length: int, axis: int) -> tuple[int, int]:
            if 0 < length <= _LONGEST_SOUP_SIDE:
                return start, length
            side = max(1, min(seen[axis], _LONGEST_SOUP_SIDE))
            first = middle[axis] * view.shrink - side // 2
            return (min(max(first, start), start + length - side) if length else first), side

        def job(old: Pattern) -> Outcome:
            grid = old.topology.box
            (x, width), (y, height) = extent(grid.x, grid.width, 0), extent(grid.y, grid.height, 1)
            cells = random_cells(Box(x, y, width, height), _SOUP_DENSITY, seed, old.rule)
            return Outcome(Pattern(cells, old.rule, old.topology))

        self.stepper.submit(job)

    def choose_brush(self, brush: str) -> None:
        self.brush = brush

    def choose_state(self, state: int) -> None:
        if 0 < state < self.pattern.rule.states:
            self.paint_state = state

    def cycle_state(self, step: int = 1) -> None:
        self.paint_state = 1 + (self.paint_state - 1 + step) % (self.pattern.rule.states - 1)

    def _first_view(self, size: tuple[int, int]) -> View:
        view = View.of(self.pattern, self.look.border, *size)
        box = frame(self.pattern)
        if view.hexagonal and not view.rolled and not self.pattern.population:
            return view.filled(box, self.look.cell_size or CELL_SIZE)
        if self.look.cell_size:
            return replace(view, pitch=self.look.cell_size).centred(box)
        return view.fitted(self._with_margin(box), CELL_SIZE)

    def fit(self) -> None:
        """Show the whole grid, or just the cells if the grid is huge."""
        grid = self.pattern.topology
        is_small = max(grid.width, grid.height) <= _LONGEST_SOUP_SIDE
        box = frame(self.pattern) if is_small else self.pattern.bounds
        self.view = self.view.fitted(self._with_margin(box), 2 * CELL_SIZE)

    def _with_margin(self, box: Box) -> Box:
        margin = 1 + max(box[2:]) // _CELLS_PER_MARGIN_CELL
        return box if self.pattern.topology.is_finite else box.padded(margin)

    def resize(self, width: int, height: int) -> None:
        moved = self.view.panned((width - self.view.width) // 2, (height - self.view.height) // 2)
        self.view = replace(moved, width=width, height=height)

    def zoom(self, notches: int, pixel: Pixel) -> None:
        for _ in range(abs(notches)):
            self.view = self.view.zoomed(notches > 0, *pixel)

    def pan(self, dx: int, dy: int) -> None:
        self.view = self.view.panned(dx, dy)

    def point_at(self, pixel: Pixel) -> None:
        self.active = self.view.cell_at(*pixel)
        if self._stroke is not None:
            self._continue_stroke(self._stroke, pixel)

    def move_active(self, dx: int, dy: int) -> None:
        """By one cell, taking the view along if need be."""
        view = self.view
        if self.active is None:
            self.active = view.cell_at(view.width // 2, view.height // 2)
        else:
            self.active = view.beside(self.active, dx, dy) or self.active
        if self.active:
            x, y = view.middle_of(*self.active)
            inside_x = min(max(x, view.pitch / 2), view.width - view.pitch / 2)
            inside_y = min(max(y, view.rise / 2), view.height - view.rise / 2)
            self.pan(round(inside_x - x), round(inside_y - y))

    def toggle_active(self) -> None:
        if self.active:
            self._paint([self.active], PLAIN)

    def begin_stroke(self, pixel: Pixel) -> None:
        if self.view.shrink > 1:
            self.show_message("Zoom in to paint")
            return
        self._stroke, self._stroke_end = set(), pixel
        self.point_at(pixel)

    def end_stroke(self) -> None:
        self._stroke = None

    def _continue_stroke(self, stroke: set[Cell], pixel: Pixel) -> None:
        """Follow the line pixel by pixel, so that a fast drag skips nothing."""
        (x, y), self._stroke_end = self._stroke_end, pixel
        dx, dy = pixel[0] - x, pixel[1] - y
        steps = max(abs(dx), abs(dy), 1)
        line = ((x + round(dx * k / steps), y + round(dy * k / steps)) for k in range(steps + 1))
        passed = {cell for at in line if (cell := self.view.cell_at(*at))} - stroke
        stroke |= passed
        self._paint(passed, self.brush)

    def _paint(self, cells: Iterable[Cell], brush: str) -> None:
        ring = NEIGHBOURHOODS["hexagonal" if self.view.hexagonal else "moore"]
        offsets = {PLAIN: [CENTRE], RING: ring, ERASER: [CENTRE, *ring]}[brush]
        near = (self.view.beside(cell, dx, dy) for cell in cells for dx, dy in offsets)
        if places := {place for place in near if place}:
            self.stepper.paint(places, 0 if brush == ERASER else self.paint_state, brush == PLAIN)
