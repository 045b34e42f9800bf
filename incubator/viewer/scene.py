"""All that undo restores, as one immutable value, and the edits that make one from another."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from incubator.cells import NO_CELLS, Cells
from incubator.cells.span_list import from_rows
from incubator.errors import EngineError, GridError
from incubator.formats import registry
from incubator.formats.style import Style
from incubator.geometry import Box
from incubator.jobs.outputs import named_by
from incubator.jobs.run_job import RunJob
from incubator.jobs.run_settings import RunSettings
from incubator.jobs.runner import run_job
from incubator.jobs.setup import Setup
from incubator.jobs.sources import Input, Inputs, from_file
from incubator.jobs.streams import STANDARD_STREAM
from incubator.pattern import Pattern, cells_under, widened_for, with_rule, wrapped
from incubator.render.pixels import HEXAGONS, SQUARES, TRIANGLES, Shape
from incubator.rules import Rule
from incubator.shell.console import TERMINAL
from incubator.simulation import Stepper
from incubator.simulation.spacetime import as_diagram, present_row
from incubator.soups import random_cells, seeded
from incubator.storage import files
from incubator.topology import PLANE, Topology
from incubator.viewer.language import _

# The viewer's files: what R reloads, and what W writes.


class Document(NamedTuple):
    item: Input
    setup: Setup = Setup()
    style: Style = Style()
    output: str | None = None
    is_its_own_output: bool = False  # As with -f, whose file need not exist yet.
    is_blank: bool = False  # Whether it is a new drawing, with no input.

    def reread(self) -> "Document | None":
        """With its file as that is now, or None if there is nothing to reload."""
        if not self.is_blank:
            path = self.item.path
        elif not (self.is_its_own_output and self.output and (path := Path(self.output)).exists()):
            return None
        return self._replace(item=file_input(path, self.setup), is_blank=False) if path else self

    def replaced_by(self, item: Input) -> "Document":
        """Another input has its own rule and grid, and W must not write it over this one."""
        return Document(item, style=self.style, output=self.with_input_kept().output)

    def with_input_kept(self) -> "Document":
        return self.with_no_output() if self.is_its_own_output else self

    def with_no_output(self) -> "Document":
        return self._replace(output=None, is_its_own_output=False)

    def check_output(self) -> None:
        """Raise for a name that can never work."""
        RunJob(self._settings(self.item, self.output or STANDARD_STREAM), TERMINAL)

    def write(self, pattern: Pattern) -> Path | None:
        """Give the file's name, or None for stdout."""
        name, now = self.item.name, pattern.generation
        extension = registry.for_keeping(pattern).extensions[0]
        output = self.output or str(files.beside(Path(), name, f".gen{now}", extension))
        settings = self._settings(self.item._replace(load=lambda: pattern), output)
        run_job(RunJob(settings, TERMINAL), TERMINAL)
        if output == STANDARD_STREAM:
            return None
        return Path(output) if settings.in_place else named_by(output, name, now, now)

    def _settings(self, item: Input, output: str) -> RunSettings:
        """Writing is the main job, for no generations."""
        in_place = self.is_its_own_output and not self.is_blank
        inputs = Inputs(given=item)
        return RunSettings(
            inputs, generations=0, output=output, in_place=in_place, style=self.style
        )


def file_input(path: Path, setup: Setup) -> Input:
    return next(from_file(str(path), setup, TERMINAL))


# A stamp is a pattern on the plane, with its middle at the origin, that a click puts down.

# For each move, the images of (1, 0) and (0, 1). On hexagons and triangles a turn is a sixth of a
# circle, and Golly's transforms would change the pattern's shape.
_MOVES = "clockwise", "anticlockwise", "flip_x", "flip_y"
_IMAGES: dict[Shape, list[list[tuple[float, float]]]] = {
    SQUARES: [[(0, 1), (-1, 0)], [(0, -1), (1, 0)], [(-1, 0), (0, 1)], [(1, 0), (0, -1)]],
    HEXAGONS: [[(1, 1), (-1, 0)], [(0, -1), (1, 1)], [(-1, 0), (1, 1)], [(1, 0), (-1, -1)]],
    TRIANGLES: [
        [(0.5, 1.5), (-0.5, 0.5)],
        [(0.5, -1.5), (0.5, 0.5)],
        [(-1, 0), (0, 1)],
        [(1, 0), (0, -1)],
    ],
}


def stamp_of(pattern: Pattern) -> Pattern:
    box = pattern.bounds
    x, y = _in_step(pattern, (box.x + box.width // 2, box.y + box.height // 2), pattern.topology)
    return Pattern(pattern.packed.moved(-x, -y), pattern.rule, PLANE)


def _in_step(stamp: Pattern, cell: tuple[int, int], grid: Topology) -> tuple[int, int]:
    """That cell, or the next if the stamp's triangles would point the other way from there."""
    is_odd = (cell[0] - grid.box.x + cell[1] - grid.box.y) % 2
    return cell[0] + (is_odd if stamp.rule.neighbourhood == "triangular" else 0), cell[1]


def turned(stamp: Pattern, move: str, shape: Shape) -> Pattern:
    rows, images = stamp.cells(), np.array(_IMAGES[shape][_MOVES.index(move)])
    if shape == TRIANGLES:  # These turn about a corner, by their centroids in thirds of a row.
        x, y = rows[:, 0], rows[:, 1]
        across, down = (np.column_stack([x - 1, 3 * y + 1 + (x + y) % 2]) @ images).T
        rows[:, 0], rows[:, 1] = across + 1, down // 3
    else:
        rows[:, :2] = rows[:, :2] @ images
    return Pattern.from_cells(rows, stamp.rule)


def placed(stamp: Pattern, cell: tuple[int, int], grid: Topology) -> Pattern:
    """With its middle on this cell. It wraps on a torus, and must fit inside any other grid."""
    cell = _in_step(stamp, cell, grid)
    centred = stamp_of(stamp)
    if grid.kind == "torus" and grid.holds(centred.bounds):
        dx, dy = stamp.bounds.x - centred.bounds.x, stamp.bounds.y - centred.bounds.y
        return replace(stamp, packed=wrapped(grid, centred.packed, cell[0] + dx, cell[1] + dy))
    if not grid.holds(stamp.bounds.moved(*cell)):
        raise GridError(_("The stamp does not fit on the grid there"))
    return stamp.shift(*cell)


Cell: TypeAlias = tuple[int, int]

_SOUP_DENSITY = 0.35


class Scene(NamedTuple):
    pattern: Pattern
    document: Document
    # If the pattern is a spacetime diagram, the grid that its row came from and goes back to.
    row_grid: Topology | None = None
    # A rule that was chosen in the window, and any grid in its suffix. A reload keeps them.
    chosen: tuple[Rule, Topology | None] | None = None

    @property
    def is_diagram(self) -> bool:
        return self.row_grid is not None

    @property
    def population(self) -> int:
        return (present_row(self.pattern) if self.is_diagram else self.pattern).population

    def editable(self, cell: Cell) -> Cell:
        """A diagram's past cannot be changed, so an edit goes to its present row."""
        return (cell[0], self.pattern.generation) if self.is_diagram else cell

    def painted(self, cells: Collection[Cell], state: int, toggles: bool) -> "Scene":
        """With these cells in this state. If it `toggles`, those that already have it die."""
        pattern = self.pattern
        before = {
            cell: pattern.packed.states(Box(*cell, 1, 1)).item()
            for cell in map(self.editable, cells)
        }
        after = {cell: 0 if toggles and old == state else state for cell, old in before.items()}
        if after == before:
            return self
        rows = [(*cell, new) for cell, new in after.items()]
        cleared = pattern - Pattern.from_cells(list(after))
        return self._replace(pattern=cleared | Pattern.from_cells(rows, pattern.rule))

    def stamped(self, stamp: Pattern, cell: Cell) -> "Scene":
        if self.is_diagram and stamp.bounds.height > 1:
            raise EngineError(_("A stamp in a spacetime diagram must be a single row"))
        added = placed(stamp, self.editable(cell), self.pattern.topology)
        return self._replace(pattern=self.pattern | added)

    def cleared(self) -> "Scene":
        is_clear = not (self.pattern.population or self.pattern.generation)
        return self if is_clear else self._starting_from(NO_CELLS)

    def randomized(self, box: Box, seed: int) -> "Scene":
        box = box._replace(y=0, height=1) if self.is_diagram else box
        return self._starting_from(random_cells(box, _SOUP_DENSITY, seed, self.pattern.rule))

    def _starting_from(self, cells: Cells) -> "Scene":
        old = self.pattern
        return self._replace(pattern=Pattern(cells, old.rule, old.topology, seed=old.seed))

    def under(self, rule: Rule, grid: Topology | None) -> "Scene":
        """Cells in states that the rule lacks are left out."""
        pattern = self.without_diagram().pattern
        cells = cells_under(rule, pattern.packed, pattern.rule)
        if cells.highest_state >= rule.states:
            rows = pattern.cells()
            cells = from_rows(rows[rows[:, 2] < rule.states])
        pattern = replace(pattern, packed=cells, rule=rule)
        pattern = with_rule(pattern, None, grid and widened_for(rule, grid))
        pattern = seeded(pattern, self.document.setup.seed)
        chosen = rule, grid or (self.chosen[1] if self.chosen else None)
        scene = self._showing(Scene(pattern, self.document, chosen=chosen))
        if not scene.is_diagram:
            Stepper(pattern)  # It raises if no engine runs this rule on this grid.
        return scene

    def reloaded(self, document: Document) -> "Scene":
        scene = Scene(document.item.load(), document)
        return self._showing(scene.under(*self.chosen) if self.chosen else scene)

    def opened(self, document: Document) -> "Scene":
        return self._showing(Scene(document.item.load(), document))

    def _showing(self, scene: "Scene") -> "Scene":
        """That scene, as a diagram if this is one and that can be."""
        with suppress(EngineError):
            return scene.with_diagram() if self.is_diagram else scene
        return scene

    def with_diagram(self) -> "Scene":
        return self._replace(pattern=as_diagram(self.pattern), row_grid=self.pattern.topology)

    def without_diagram(self) -> "Scene":
        if self.row_grid is None:
            return self
        row = replace(present_row(self.pattern), topology=self.row_grid)
        return self._replace(pattern=row, row_grid=None)
