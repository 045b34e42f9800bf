"""What the viewer shows and what each action does. It needs no window.

The functions at the top choose the view, which is the part of a scene that is shown. `State` holds
the view, the tools and the latest scene. It never changes a scene itself, but submits a job to the
`SceneThread`, and takes the result at a later `tick`.
"""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

from incubator.errors import IncubatorError
from incubator.formats import named
from incubator.geometry import Box
from incubator.pattern import Pattern, frame
from incubator.render.framing import blank_view, subjects
from incubator.render.look import FOLLOW, Look
from incubator.render.pixels import HEXAGONS, TRIANGLES, View
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS
from incubator.rules.parser import names_a_file
from incubator.soups import checked_seed
from incubator.viewer import picker
from incubator.viewer.language import _
from incubator.viewer.picker import Choice, Picker
from incubator.viewer.scene import Cell, Scene, stamp_of, turned
from incubator.viewer.scene_thread import (
    Change,
    JobResult,
    SceneThread,
    change_rule,
    change_to_our_rule,
    open_file,
    open_named,
    reload,
    toggle_diagram,
    write,
)

# Which part of a scene the view shows.

CELL_SIZE = 16
_DIAGRAM_CELL_SIZE, _DIAGRAM_MARGIN = 4, 12  # Pixels.
_CELLS_PER_MARGIN_CELL = 50
_LONGEST_SIDE = 4096  # A grid with a longer side is never fitted or filled as a whole.


def first_view(scene: Scene, look: Look, size: tuple[int, int]) -> View:
    pattern = scene.pattern
    view, [box] = blank_view(pattern, look, *size), subjects([pattern], look.view)
    if scene.row_grid:
        pitch = view.width // box.width if scene.row_grid.width else _DIAGRAM_CELL_SIZE
        view = replace(view, pitch=look.cell_size or min(max(pitch, 1), CELL_SIZE))
        return _showing_the_present(view.centred(box), pattern)
    if view.shape == HEXAGONS and not (view.rolled or pattern.population or look.view):
        return view.filled(box, look.cell_size or CELL_SIZE)
    if look.cell_size:
        return replace(view, pitch=look.cell_size).centred(box)
    return view.fitted(_with_margin(box, pattern), CELL_SIZE)


def next_view(view: View, before: Scene, after: Scene, look: Look) -> View:
    """The view once a scene has changed. It follows a diagram's present row, if that was shown."""
    surfaces = {(View.of(each.pattern, None), each.is_diagram) for each in (before, after)}
    if len(surfaces) > 1 or before.document.item is not after.document.item:
        return first_view(after, look, (view.width, view.height))
    if after.is_diagram and _shows_the_present(view, before.pattern):
        has_run = after.pattern.generation >= before.pattern.generation
        if not (has_run and _shows_the_present(view, after.pattern, _DIAGRAM_MARGIN)):
            return _showing_the_present(view, after.pattern)
    return view


def _shows_the_present(view: View, diagram: Pattern, margin: int = 0) -> bool:
    row = view.extent(Box(0, diagram.generation, 1, 1))
    return view.top <= row.bottom < view.top + view.height - margin


def _showing_the_present(view: View, diagram: Pattern) -> View:
    """Scroll the first row to the top, or if the rows do not fit, the last to the bottom."""
    first = diagram.bounds.y if diagram.population else diagram.generation
    rows = view.extent(Box.spanning(0, first, 0, diagram.generation))
    lowest = rows.bottom + 1 + _DIAGRAM_MARGIN - view.height
    return replace(view, top=max(rows.y - _DIAGRAM_MARGIN, lowest))


def fitted_view(view: View, pattern: Pattern) -> View:
    """A view of the whole grid, or of just the cells if the grid is huge."""
    grid = pattern.topology
    box = frame(pattern) if max(grid.width, grid.height) <= _LONGEST_SIDE else pattern.bounds
    return view.fitted(_with_margin(box, pattern), 2 * CELL_SIZE)


def _with_margin(box: Box, pattern: Pattern) -> Box:
    margin = 1 + max(box[2:]) // _CELLS_PER_MARGIN_CELL
    return box if pattern.topology.is_finite else box.padded(margin)


def showing_cell(view: View, cell: Cell) -> View:
    x, y = view.middle_of(*cell)
    inside_x = min(max(x, view.pitch / 2), view.width - view.pitch / 2)
    inside_y = min(max(y, view.rise / 2), view.height - view.rise / 2)
    return view.panned(round(inside_x - x), round(inside_y - y))


def box_to_fill(view: View, grid: Box) -> Box:
    """The grid, or if that is infinite or huge, what is in view."""
    middle = view.block_at(view.width // 2, view.height // 2)
    seen = view.width * view.shrink // view.pitch, view.height * view.shrink // view.rise

    def extent(start: int, length: int, axis: int) -> tuple[int, int]:
        if 0 < length <= _LONGEST_SIDE:
            return start, length
        side = max(1, min(seen[axis], _LONGEST_SIDE))
        first = middle[axis] * view.shrink - side // 2
        return (min(max(first, start), start + length - side) if length else first), side

    (x, width), (y, height) = extent(grid.x, grid.width, 0), extent(grid.y, grid.height, 1)
    return Box(x, y, width, height)


# The viewer's state, and the actions on it.

FRAMES_A_SECOND = 60
FASTEST_RATE = FRAMES_A_SECOND * 1024
PLAIN, RING, ERASER = "plain", "ring", "eraser"
_MESSAGE_SECONDS = 4.0
_AROUND_AN_UPWARD_TRIANGLE = [
    (dx, dy) for dy in (-1, 0, 1) for dx in range(-2, 3) if (dx or dy) and (dy >= 0 or abs(dx) < 2)
]

Pixel: TypeAlias = tuple[int, int]


@dataclass
class _Stroke:
    end: Pixel
    passed: set[Cell] = field(default_factory=set)
    change: Change = field(default_factory=Change)


class State:
    def __init__(self, start: Scene, look: Look, size: tuple[int, int]) -> None:
        self.scene = start
        self.look = look._replace(view=None)  # That was meant for the first pattern alone.
        self.view = first_view(start, look, size)
        self.thread = SceneThread(start)
        self.is_open, self.shows_help = True, False
        self.rate, self.is_following = look.update_rate, look.view == FOLLOW
        self.brush, self.paint_state = PLAIN, 1
        self.stamp: Pattern | None = None  # A stamp takes the brush's place.
        self.picker: Picker | None = None
        self.active: Cell | None = None
        self.message, self.message_is_error = "", False
        self._message_seconds = self._generations_due = 0.0
        self._has_drawn = False  # Since the last write, or since the pattern was opened.
        self._run: Change | None = None
        self._stroke: _Stroke | None = None
        self._choice: Future[JobResult] | None = None  # The picker stays open unless this works.

    @property
    def pattern(self) -> Pattern:
        return self.scene.pattern

    @property
    def is_running(self) -> bool:
        return self._run is not None

    def tick(self, seconds: float, timeout: float | None = 0) -> None:
        """Advance the clock, collect the thread's results, and submit the generations now due."""
        self._message_seconds -= seconds
        if self._message_seconds <= 0 and not self.message_is_error:
            self.message = ""
        for result in self.thread.results(timeout):
            self._accept(result)
        if self._choice and self._choice.done():
            self.picker = self.picker if self._choice.result().failed else None
            self._choice = None
        if self._run:
            most_due = 2 * math.ceil(self.rate / FRAMES_A_SECOND)
            self._generations_due = min(self._generations_due + self.rate * seconds, most_due)
            if self._generations_due >= 1 and not self.thread.is_busy:
                generations, self._generations_due = divmod(self._generations_due, 1)
                self.thread.advance(int(generations), self._run)

    def _accept(self, result: JobResult) -> None:
        before, self.scene, view = self.scene, result.scene, self.view
        if result.message or (self.message_is_error and before is not self.scene):
            self.show_message(result.message, result.failed)
        if result.failed or result.is_new:
            self._run = None
        if result.is_new:
            self._has_drawn = False
            self.view = first_view(self.scene, self.look, (view.width, view.height))
        else:
            self.view = next_view(view, before, self.scene, self.look)
        if self.is_following and self.pattern.generation != before.pattern.generation:
            self._centre()
        is_reframed = result.is_new or self.scene.is_diagram != before.is_diagram
        if is_reframed or self.pattern.topology != before.pattern.topology:
            self.active = None  # The active cell may now be far out of view.
        if self.pattern.rule != before.pattern.rule:
            self.paint_state, self.stamp = 1, None

    def show_message(self, message: str, is_error: bool = False) -> None:
        """An error stays until the next message or change."""
        self.message, self.message_is_error = message, is_error
        self._message_seconds = _MESSAGE_SECONDS

    def quit(self) -> None:
        self.is_open = False

    def escape(self) -> None:
        """Close the list or the help, or put the stamp away. With none of those, quit.

        One press too many must not cost a drawing, so that gets a warning first.
        """
        warning = _("The drawing is not saved. W writes it, and Esc again quits")
        if self.picker or self.shows_help:
            self.picker, self.shows_help = None, False
        elif self.stamp is not None:
            self.stamp = None
        elif self._has_drawn and self.pattern.population and self.message != warning:
            self.show_message(warning)
            return
        else:
            self.quit()
        self.show_message("")

    def toggle_help(self) -> None:
        self.picker, self.shows_help = None, not self.shows_help

    # Running, and changes to the whole scene.

    def toggle_running(self) -> None:
        self._run = None if self._run else Change()
        self.show_message("")

    def step(self) -> None:
        if not self._run:
            self.thread.advance(1)

    def undo(self) -> None:
        self._run = self._stroke = None
        self.thread.undo()

    def redo(self) -> None:
        self._run = self._stroke = None
        self.thread.redo()

    def reload(self) -> None:
        self.thread.submit(reload)

    def write(self) -> None:
        self._has_drawn = False
        self.thread.submit(write)

    def open(self, path: Path) -> None:
        self.picker = None
        self.thread.submit(partial(open_file, path))

    def clear(self) -> None:
        self._run = None
        self.thread.edit(Scene.cleared)

    def randomize(self) -> None:
        view, seed = self.view, checked_seed(None)
        self.thread.edit(
            lambda old: old.randomized(box_to_fill(view, old.pattern.topology.box), seed)
        )

    def toggle_diagram(self) -> None:
        self.thread.submit(toggle_diagram)

    # The lists.

    def pick_rule(self) -> None:
        title = _("Choose a rule, or type any name or notation")
        path = self.scene.document.item.path
        has_a_file = partial(names_a_file, folder=path.parent if path else None)
        self._show(Picker(title, picker.rules(), self._take_rule, cache(has_a_file)))

    def pick_pattern(self) -> None:
        title = _("Open a pattern with its own rule, or type a file's name")
        self._show(Picker(title, picker.patterns(), self._take_pattern))

    def pick_stamp(self) -> None:
        title = _("Choose a pattern to stamp, or type an apgcode")
        self._show(Picker(title, picker.patterns(), self._take_stamp))

    def pick_state(self) -> None:
        choices = picker.states(self.pattern.rule.states)
        self._show(opened := Picker(_("Choose the state to paint"), choices, self._take_state))
        opened.move(self.paint_state - 1)

    def _show(self, opened: Picker) -> None:
        self.picker, self.shows_help, self._stroke, self._choice = opened, False, None, None
        self.show_message("")

    def _submit_choice(self, job: Callable[[str, Scene], JobResult], choice: Choice) -> None:
        self._choice = self._choice or self.thread.submit(partial(job, choice.name))

    def _take_rule(self, choice: Choice) -> None:
        self._submit_choice(change_rule if choice.is_typed else change_to_our_rule, choice)

    def _take_pattern(self, choice: Choice) -> None:
        self._submit_choice(open_named, choice)

    def _take_stamp(self, choice: Choice) -> None:
        try:
            stamp = stamp_of(named(choice.name))
        except IncubatorError as error:
            self.show_message(str(error), is_error=True)
            return
        has_its_states = stamp.packed.highest_state < self.pattern.rule.states
        if has_its_states:
            self.picker, self.stamp = None, stamp
        advice = _("{name} was made for another rule. Open (O) gives it its own")
        is_foreign = stamp.rule != self.pattern.rule
        self.show_message(advice.format(name=choice.name) * is_foreign, is_error=not has_its_states)

    def _take_state(self, choice: Choice) -> None:
        self.choose_state(int(choice.name) if choice.name.isdecimal() else 0)

    def choose_state(self, state: int) -> None:
        last = self.pattern.rule.states - 1
        if 0 < state <= last:
            self.paint_state, self.picker = state, None
            self.show_message("")
        else:
            message = _("This rule's last state is {last}, and the eraser paints state 0")
            self.show_message(message.format(last=last), is_error=bool(self.picker))

    def cycle_state(self, step: int = 1) -> None:
        self.paint_state = 1 + (self.paint_state - 1 + step) % (self.pattern.rule.states - 1)

    # The view.

    def fit(self) -> None:
        self.view = fitted_view(self.view, self.pattern)

    def toggle_following(self) -> None:
        self.is_following = not self.is_following
        if self.is_following:
            self._centre()
        self.show_message(_("Following the pattern") * self.is_following)

    def _centre(self) -> None:
        if self.pattern.population and not self.scene.is_diagram:
            self.view = self.view.centred(self.pattern.bounds)

    def resize(self, width: int, height: int) -> None:
        moved = self.view.panned((width - self.view.width) // 2, (height - self.view.height) // 2)
        if self.scene.is_diagram:  # A diagram grows from the top.
            moved = replace(moved, top=self.view.top)
        self.view = replace(moved, width=width, height=height)

    def zoom(self, notches: int, pixel: Pixel) -> None:
        for _notch in range(abs(notches)):
            self.view = self.view.zoomed(notches > 0, *pixel)

    def pan(self, dx: int, dy: int) -> None:
        self.view, self.is_following = self.view.panned(dx, dy), False

    # Drawing.

    def choose_brush(self, brush: str) -> None:
        self.brush, self.stamp = brush, None

    def turn_stamp(self, move: str) -> None:
        if self.stamp is not None:
            self.stamp = turned(self.stamp, move, self.view.shape)

    def point_at(self, pixel: Pixel) -> None:
        self.active = self.view.cell_at(*pixel)
        if self._stroke:
            self._continue_stroke(self._stroke, pixel)

    def move_active(self, dx: int, dy: int) -> None:
        """Move the active cell by one, taking the view along if need be."""
        view = self.view
        if self.active is None:
            self.active = view.cell_at(view.width // 2, view.height // 2)
        else:
            self.active = view.beside(self.active, dx, dy) or self.active
        if self.active:
            self.view = showing_cell(view, self.scene.editable(self.active))

    def use_active(self) -> None:
        """Put the stamp on the active cell, or with none, toggle that cell."""
        if self.active and self.stamp is not None:
            self._has_drawn = True
            self.thread.edit(partial(Scene.stamped, stamp=self.stamp, cell=self.active))
        elif self.active:
            self._paint([self.active], PLAIN, Change())

    def begin_stroke(self, pixel: Pixel) -> None:
        if self.stamp is not None:
            self.point_at(pixel)
            self.use_active()
        elif self.view.shrink > 1:
            self.show_message(_("Zoom in to paint"))
        else:
            self._stroke = _Stroke(pixel)
            self.point_at(pixel)

    def end_stroke(self) -> None:
        self._stroke = None

    def _continue_stroke(self, stroke: _Stroke, pixel: Pixel) -> None:
        """Follow the line pixel by pixel, so that a fast drag skips nothing."""
        (x, y), stroke.end = stroke.end, pixel
        dx, dy = pixel[0] - x, pixel[1] - y
        steps = max(abs(dx), abs(dy), 1)
        line = ((x + round(dx * k / steps), y + round(dy * k / steps)) for k in range(steps + 1))
        passed = {self.scene.editable(cell) for at in line if (cell := self.view.cell_at(*at))}
        self._paint(passed - stroke.passed, self.brush, stroke.change)
        stroke.passed |= passed

    def _paint(self, cells: Iterable[Cell], brush: str, change: Change) -> None:
        near = (self.view.beside(cell, *to) for cell in cells for to in self._reach(brush, cell))
        if places := {place for place in near if place}:
            self._has_drawn = True
            state = 0 if brush == ERASER else self.paint_state
            self.thread.edit(lambda old: old.painted(places, state, brush == PLAIN), change)

    def _reach(self, brush: str, cell: Cell) -> list[Cell]:
        """The offsets of the cells that a brush paints around this one."""
        if self.scene.is_diagram:
            ring = [*NEIGHBOURHOODS["one-dimensional"]]
        elif self.view.shape == TRIANGLES:
            down = 1 if self.view.points_up(*cell) else -1
            ring = [(dx, dy * down) for dx, dy in _AROUND_AN_UPWARD_TRIANGLE]
        else:
            ring = [*NEIGHBOURHOODS["hexagonal" if self.view.shape == HEXAGONS else "moore"]]
        return {PLAIN: [CENTRE], RING: ring, ERASER: [CENTRE, *ring]}[brush]
