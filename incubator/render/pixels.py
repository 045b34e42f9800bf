"""A pattern as pixels.

A `View` says where cells fall among pixels, at any zoom, on squares, hexagons or triangles.
`draw` then gives the view's pixels as indexes into the palette of `look.py`.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.cells import Cells
from incubator.geometry import Box
from incubator.native import Ints
from incubator.render.look import FIRST_SHADE, GAP, LAST_STATE, OUTSIDE, SHADES
from incubator.rules import Rule
from incubator.topology import Topology


class Drawable(Protocol):
    """What a picture needs of a `Pattern`, which imports this package to show itself."""

    @property
    def packed(self) -> Cells: ...

    @property
    def rule(self) -> Rule: ...

    @property
    def topology(self) -> Topology: ...

    @property
    def generation(self) -> int: ...


# Where cells fall among pixels.
#
# The surface is cut into blocks of `shrink` × `shrink` cells, and each block is drawn `pitch`
# pixels wide; at least one of the two is 1. `left` and `top` are whole pixels of that endless
# picture, so a view is as exact at 2^60 as at the origin. Hexagons are pointy-topped, and each row
# lies half a cell to the left of the one above, which puts a cell's six neighbours around it.
# Triangles point up and down in turn, so each is two pitches wide and overlaps its neighbours.


class Shape(NamedTuple):
    """How cells tile the picture. The tiling repeats after `span` columns, and after two rows."""

    height: float  # From row to row, for a pitch of 1.
    span: int = 1
    lean: int = 0  # How many columns to the left a row lies than the one two above.


SQUARES = Shape(1)
HEXAGONS = Shape(math.sqrt(3) / 2, lean=1)
TRIANGLES = Shape(math.sqrt(3), span=2)
_SHAPES = {"hexagonal": HEXAGONS, "triangular": TRIANGLES}
_LEAST_PITCH_WITH_GAPS = 5
_MOST_PITCH, _MOST_SHRINK = 128, 2**56
_WIDEST_ROLLED_GRID = 4096


@dataclass(frozen=True)
class View:
    """If `rolled`, a hexagonal grid's sides join, so its rhombus is shown as a rectangle."""

    grid: Box
    shape: Shape
    rolled: bool
    border: int | None
    width: int = 0
    height: int = 0
    left: int = 0
    top: int = 0
    pitch: int = 1
    shrink: int = 1

    @classmethod
    def of(cls, pattern: Drawable, border: int | None, width: int = 0, height: int = 0) -> "View":
        grid, shape = pattern.topology, _SHAPES.get(pattern.rule.neighbourhood, SQUARES)
        sides_join = grid.kind in ("torus", "klein") and not (grid.twisted_sides or grid.shift_y)
        rolled = shape == HEXAGONS and sides_join and 0 < grid.width <= _WIDEST_ROLLED_GRID
        return cls(grid.box, shape, rolled, border, width, height)

    @property
    def rise(self) -> int:
        """Pixels from one row to the next."""
        return round(self.pitch * self.shape.height)

    @property
    def gap(self) -> int:
        if self.border is None:
            return int(self.pitch >= _LEAST_PITCH_WITH_GAPS)
        return self.border if self.border < self.pitch else self.pitch // 4

    def blocks(self, cells: Box) -> Box:
        corners = cells.x, cells.y, cells.right, cells.bottom
        return Box.spanning(*(coordinate // self.shrink for coordinate in corners))

    def extent(self, cells: Box) -> Box:
        """The pixels that a box of cells takes."""
        box, pitch, rise = self.blocks(cells), self.pitch, self.rise
        if self.shape != HEXAGONS:
            tip = pitch // 2 if self.shape == TRIANGLES else 0
            return Box(
                box.x * pitch - tip, box.y * rise, box.width * pitch + 2 * tip, box.height * rise
            )
        tip = round(rise / 6)
        left, width = box.x * pitch - box.bottom * pitch // 2, box.width * pitch
        width += -(-(box.height - 1) * pitch // 2)
        if self.rolled:
            grid = self.blocks(self.grid)
            left, width = grid.x * pitch, grid.width * pitch + pitch // 2
        return Box(left, box.y * rise - tip, width, box.height * rise + 2 * tip)

    def fitted(self, cells: Box, most_pitch: int) -> "View":
        """The closest view of this size that shows all these cells, in its middle."""
        view = replace(self, pitch=most_pitch, shrink=1)
        while (extent := view.extent(cells)).width > self.width or extent.height > self.height:
            excess = max(extent.width / self.width, extent.height / self.height)
            if view.pitch > 1:
                view = replace(view, pitch=max(1, int(view.pitch / excess)))
            elif view.shrink < _MOST_SHRINK:
                view = replace(view, shrink=max(view.shrink + 1, int(view.shrink * excess)))
            else:
                break
        return view.centred(cells)

    def filled(self, cells: Box, least_pitch: int) -> "View":
        """A view from the middle of a grid, close enough that no corner of it is outside."""
        view = replace(self, pitch=least_pitch, shrink=1).centred(cells)
        corners = [(x, y) for x in (0, self.width - 1) for y in (0, self.height - 1)]
        while view.pitch < _MOST_PITCH and not all(view.cell_at(*corner) for corner in corners):
            view = replace(view, pitch=view.pitch + 1).centred(cells)
        return view

    def centred(self, cells: Box) -> "View":
        extent = self.extent(cells)
        left = extent.x + (extent.width - self.width) // 2
        return replace(self, left=left, top=extent.y + (extent.height - self.height) // 2)

    def shows(self, cells: Box) -> bool:
        extent = self.extent(cells)
        across = self.left <= extent.x and extent.right < self.left + self.width
        return across and self.top <= extent.y and extent.bottom < self.top + self.height

    def panned(self, dx: int, dy: int) -> "View":
        return replace(self, left=self.left - dx, top=self.top - dy)

    def zoomed(self, closer: bool, x: int, y: int) -> "View":
        """One notch in or out, with the pixel (x, y) still over the same cell."""
        if self.shrink > 1 or (self.pitch == 1 and not closer):
            new = replace(self, shrink=min(_notch(self.shrink, not closer), _MOST_SHRINK))
        else:
            new = replace(self, pitch=min(_notch(self.pitch, closer), max(_MOST_PITCH, self.pitch)))
        left = (2 * (self.left + x) + 1) * new.pitch * self.shrink // (2 * self.pitch * new.shrink)
        top = (2 * (self.top + y) + 1) * new.rise * self.shrink // (2 * self.rise * new.shrink)
        return replace(new, left=left - x, top=top - y)

    def block_at(self, x: int, y: int) -> tuple[int, int]:
        """The block under a pixel of the view, before any rolling."""
        if self.shape == SQUARES:
            return (self.left + x) // self.pitch, (self.top + y) // self.pitch
        column, row, right, down = self.repeat_at(x, y)
        dx, dy, _ = _tiling(self.at_origin())
        return column + int(dx[down, right]), row + int(dy[down, right])

    def repeat_at(self, x: int, y: int) -> tuple[int, int, int, int]:
        """The first block of the tiling's repeat under a pixel, and the pixel's place in that."""
        across, right = divmod(self.left + x, self.shape.span * self.pitch)
        pairs, down = divmod(self.top + y, 2 * self.rise)
        return self.shape.span * across + self.shape.lean * pairs, 2 * pairs, right, down

    def at_origin(self) -> "View":
        """A view with the same tiling, which is the same however this one is panned or sized."""
        return View(self.grid, self.shape, False, self.gap, pitch=self.pitch)

    def cell_at(self, x: int, y: int) -> tuple[int, int] | None:
        """The cell under a pixel of the view, or None outside the grid."""
        column, row = (self.shrink * block for block in self.block_at(x, y))
        start = self._row_start(row)
        return self.beside((column, row), 0, 0) if self._is_on_grid(column - start, row) else None

    def beside(self, cell: tuple[int, int], dx: int, dy: int) -> tuple[int, int] | None:
        """A nearby cell, or None outside the grid."""
        x, y = cell[0] + dx, cell[1] + dy
        if self.rolled:
            x = self.grid.x + (x - self.grid.x) % self.grid.width
        return (x, y) if self._is_on_grid(x, y) else None

    def _is_on_grid(self, x: int, y: int) -> bool:
        grid = self.grid
        across = not grid.width or grid.x <= x <= grid.right
        return across and (not grid.height or grid.y <= y <= grid.bottom)

    def middle_of(self, x: int, y: int) -> tuple[float, float]:
        """The pixel of the view at the middle of a cell."""
        if self.rolled:
            start = self.grid.x + self._row_start(y)
            x = start + (x - start) % self.grid.width
        column, row = x // self.shrink, y // self.shrink
        half_cells = 2 * column + 1 - self.shape.lean * row
        across = (half_cells * self.pitch - 2 * self.left) / 2
        return across, row * self.rise - self.top + self.rise / 2

    def points_up(self, x: int, y: int) -> bool:
        """Whether the triangle of a cell does. As in Golly, that counts from the grid's corner."""
        return (x - self.grid.x + y - self.grid.y) % 2 == 1

    def outline(self, x: int, y: int) -> tuple[tuple[float, float], ...]:
        """The corners of a cell, in pixels from its middle."""
        half, level = self.pitch / 2, self.rise / 2
        if self.shape == TRIANGLES:
            base = level if self.points_up(x, y) else -level
            return (0, -base), (self.pitch, base), (-self.pitch, base)
        if self.shape == SQUARES:
            return (-half, -half), (half, -half), (half, half), (-half, half)
        tip, side = self.rise * 2 / 3, self.rise / 3
        return (0, -tip), (half, -side), (half, side), (0, tip), (-half, side), (-half, -side)

    def _row_start(self, y: int) -> int:
        """How far along a rolled row its picture begins."""
        return (y + 1) // 2 if self.rolled else 0


def _notch(value: int, up: bool) -> int:
    return max(value + 1, value * 5 // 4) if up else max(1, min(value - 1, -(-value * 4 // 5)))


class _Tiling(NamedTuple):
    """One repeat of hexagons or triangles: each pixel's cell, and whether it is a gap."""

    dx: Ints
    dy: Ints
    is_gap: NDArray[np.bool_]


@lru_cache(maxsize=8)
def _tiling(view: View) -> _Tiling:
    if view.shape == HEXAGONS:
        return _hexagon_tiling(view.pitch, view.rise, view.gap)
    return _triangle_tiling(view.pitch, view.rise, view.gap, view.points_up(0, 0))


def _triangle_tiling(pitch: int, rise: int, gap: int, starts_up: bool) -> _Tiling:
    y, x = np.mgrid[: 2 * rise, : 2 * pitch] + 0.5
    dy, down = np.divmod(y / rise, 1)
    # Between the middles of two triangles, one slanted edge parts the first from the second.
    first, along = np.divmod(x / pitch - 0.5, 1)
    edge = np.where((first + dy + starts_up) % 2, down, 1 - down)
    from_edge = (along - edge) * pitch * HEXAGONS.height
    is_gap = (abs(from_edge) < gap / 2) | (abs(y % rise - rise / 2 + 0.25) > (rise - gap) / 2)
    return _Tiling(
        (first + (along > edge)).astype(np.int64), dy.astype(np.int64), is_gap & (gap > 0)
    )


def _hexagon_tiling(pitch: int, rise: int, gap: int) -> _Tiling:
    y, x = np.mgrid[: 2 * rise, :pitch] + 0.5
    dy, dx = np.mgrid[-1:3, -1:3].reshape(2, -1)
    # The 0.01 breaks ties the same way in each row.
    across = x[..., None] - (dx - dy / 2 + 0.5) * pitch + 0.01
    down = (y[..., None] / rise - dy - 0.5) * pitch * HEXAGONS.height
    squared = across**2 + down**2
    nearest, two_least = squared.argmin(axis=2), np.sort(squared, axis=2)[..., :2]
    from_edge = np.diff(two_least)[..., 0] / (2 * pitch)
    return _Tiling(dx[nearest], dy[nearest], from_edge < gap / 2)


# Drawing a view.

Pixels: TypeAlias = NDArray[np.uint8]

_FULLNESS_STEPS = 255
_SHADE_OF_FULLNESS = np.array(  # A soup is seldom more than half full, so that is the darkest.
    [0, *(FIRST_SHADE + min(SHADES - 1, step // 8) for step in range(_FULLNESS_STEPS))], np.uint8
)


def draw(pattern: Drawable, view: View) -> Pixels:
    """Palette indexes, as [y, x]."""
    return _squares(pattern, view) if view.shape == SQUARES else _tiles(pattern, view)


class Unscaled(NamedTuple):
    """Pixels that belong at (x, y) in a view, each as a square of `scale`."""

    pixels: Pixels
    x: int
    y: int
    scale: int


def draw_unscaled(pattern: Drawable, view: View) -> Unscaled | None:
    """For a GPU to scale. Squares are a pixel each, with no gaps, and only in the pattern's box."""
    if view.shape != SQUARES:
        return Unscaled(_tiles(pattern, view), 0, 0, 1)
    box = _squares_in(view).overlap(view.blocks(pattern.packed.bounds))
    if not (box and pattern.packed.population):
        return None
    x, y = box.x * view.pitch - view.left, box.y * view.pitch - view.top
    return Unscaled(_sampled(pattern, view.shrink, box), x, y, view.pitch)


def _squares_in(view: View) -> Box:
    return Box.spanning(*view.block_at(0, 0), *view.block_at(view.width - 1, view.height - 1))


def _squares(pattern: Drawable, view: View) -> Pixels:
    box = _squares_in(view)
    colours = _block_colours(pattern, view, box)
    if view.pitch == 1:
        return colours
    gaps = np.where(colours == OUTSIDE, OUTSIDE, GAP).astype(np.uint8)
    solid = view.pitch - view.gap
    lines = np.empty((box.height, 2, box.width, view.pitch), np.uint8)  # Through cells, and below.
    lines[:] = gaps[:, None, :, None]
    lines[:, 0, :, :solid] = colours[:, :, None]
    left = view.left % view.pitch
    visible = lines.reshape(2 * box.height, -1)[:, left : left + view.width]
    row, down = np.divmod(view.top % view.pitch + np.arange(view.height), view.pitch)
    pixels: Pixels = visible[2 * row + (down >= solid)]
    return pixels


def _tiles(pattern: Drawable, view: View) -> Pixels:
    column, row, right, down = view.repeat_at(0, 0)
    first_repeat = replace(view.at_origin(), left=right, top=down)
    columns, rows, places, lines = _places(first_repeat, view.width, view.height)
    colours = _block_colours(pattern, view, Box(column - 1, row - 1, columns, rows))
    gaps = np.where(colours == OUTSIDE, OUTSIDE, GAP).astype(np.uint8)
    return np.stack([colours, gaps], axis=2).take(places).take(lines, axis=0)


@lru_cache(maxsize=2)
def _places(
    view: View, width: int, height: int
) -> tuple[int, int, NDArray[np.intp], NDArray[np.intp]]:
    """The columns and rows of blocks in view, and each pixel's place in [row, column, is gap].

    Lines of pixels through a hexagon's middle are alike. So the places are those of the distinct
    lines, and the last array says which of them each line is.
    """
    tiling, (_, span, lean) = _tiling(view.at_origin()), view.shape
    across, x = np.divmod(view.left + np.arange(width), span * view.pitch)
    pairs, y = np.divmod(view.top + np.arange(height), 2 * view.rise)
    columns, rows = int(span * across[-1] + lean * pairs[-1]) + 4, 2 * int(pairs[-1]) + 4
    repeat = 2 * ((tiling.dy + 1) * columns + tiling.dx + 1) + tiling.is_gap
    differs = (repeat != np.roll(repeat, 1, axis=0)).any(axis=1)[y]
    differs[0] = True
    y, pairs = y[differs], pairs[differs]
    places = (repeat[:, x] + 2 * span * across)[y] + (2 * pairs * (2 * columns + lean))[:, None]
    return columns, rows, places, differs.cumsum() - 1


def _block_colours(pattern: Drawable, view: View, box: Box) -> Pixels:
    """The colour of each block in a box of blocks."""
    grid = view.blocks(view.grid)
    if view.rolled:
        whole = _sampled(pattern, view.shrink, Box(grid.x, box.y, grid.width, box.height))
        along = np.arange(box.width) + _clamped(box.x - grid.x)
        colours = whole[:, along % grid.width]
        along = along - (np.arange(box.height)[:, None] + _clamped(box.y) + 1) // 2
        colours[(along < 0) | (along >= grid.width)] = OUTSIDE
    else:
        colours = _sampled(pattern, view.shrink, box)
        if view.grid.width:
            colours[:, : max(0, grid.x - box.x)] = OUTSIDE
            colours[:, max(0, grid.right + 1 - box.x) :] = OUTSIDE
    if view.grid.height:
        colours[: max(0, grid.y - box.y)] = colours[max(0, grid.bottom + 1 - box.y) :] = OUTSIDE
    return colours


def _clamped(coordinate: int) -> int:
    """A view can be panned beyond what 64 bits hold, where there is nothing to see."""
    return max(-(2**62), min(coordinate, 2**62))


def _sampled(pattern: Drawable, shrink: int, box: Box) -> Pixels:
    if shrink > 1 and pattern.rule.states == 2:
        counts = pattern.packed.populations(box, shrink)
        counts *= np.float32(_FULLNESS_STEPS / shrink**2)
        return _SHADE_OF_FULLNESS.take(np.ceil(counts, out=counts).astype(np.intp), mode="clip")
    states = pattern.packed.states(box, shrink)
    return np.minimum(states, LAST_STATE, out=states)
