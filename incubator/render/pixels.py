"""A pattern as pixels.

A `View` says where cells fall among pixels, at any zoom, on squares or hexagons. `draw` then gives
the view's pixels as indexes into the palette of `look.py`.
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


# Where cells fall among pixels.
#
# The surface is cut into blocks of `shrink` × `shrink` cells, and each block is drawn `pitch`
# pixels wide; at least one of the two is 1. `left` and `top` are whole pixels of that endless
# picture, so a view is as exact at 2^60 as at the origin. Hexagons are pointy-topped, and each row
# lies half a cell to the left of the one above, which puts a cell's six neighbours around it.

HEXAGON_HEIGHT = math.sqrt(3) / 2  # From row to row, for a width of 1.
_LEAST_PITCH_WITH_GAPS = 5
_MOST_PITCH, _MOST_SHRINK = 128, 2**56
_WIDEST_ROLLED_GRID = 4096


@dataclass(frozen=True)
class View:
    """If `rolled`, a hexagonal grid's sides join, so its rhombus is shown as a rectangle."""

    grid: Box
    hexagonal: bool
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
        grid, hexagonal = pattern.topology, pattern.rule.neighbourhood == "hexagonal"
        sides_join = grid.kind in ("torus", "klein") and not (grid.twisted_sides or grid.shift_y)
        rolled = hexagonal and sides_join and 0 < grid.width <= _WIDEST_ROLLED_GRID
        return cls(grid.box, hexagonal, rolled, border, width, height)

    @property
    def rise(self) -> int:
        """Pixels from one row to the next."""
        return max(1, round(self.pitch * HEXAGON_HEIGHT)) if self.hexagonal else self.pitch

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
        if not self.hexagonal:
            return Box(box.x * pitch, box.y * pitch, box.width * pitch, box.height * pitch)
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
        across, right = divmod(self.left + x, self.pitch)
        if not self.hexagonal:
            return across, (self.top + y) // self.pitch
        pairs, down = divmod(self.top + y, 2 * self.rise)
        tiling = hexagon_tiling(self.pitch, self.rise, self.gap)
        return across + pairs + int(tiling.dx[down, right]), 2 * pairs + int(tiling.dy[down, right])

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
        half_cells = 2 * column + 1 - (row if self.hexagonal else 0)
        return (
            half_cells * self.pitch - 2 * self.left
        ) / 2, row * self.rise - self.top + self.rise / 2

    def _row_start(self, y: int) -> int:
        """How far along a rolled row its picture begins."""
        return (y + 1) // 2 if self.rolled else 0


def _notch(value: int, up: bool) -> int:
    return max(value + 1, value * 5 // 4) if up else max(1, min(value - 1, -(-value * 4 // 5)))


class Tiling(NamedTuple):
    """One repeat of the hexagons, two rows high: each pixel's cell, and whether it is a gap."""

    dx: Ints
    dy: Ints
    is_gap: NDArray[np.bool_]


@lru_cache(maxsize=8)
def hexagon_tiling(pitch: int, rise: int, gap: int) -> Tiling:
    y, x = np.mgrid[: 2 * rise, :pitch] + 0.5
    dy, dx = np.mgrid[-1:3, -1:3].reshape(2, -1)
    # The 0.01 breaks ties the same way in each row.
    across = x[..., None] - (dx - dy / 2 + 0.5) * pitch + 0.01
    down = (y[..., None] / rise - dy - 0.5) * pitch * HEXAGON_HEIGHT
    squared = across**2 + down**2
    nearest, two_least = squared.argmin(axis=2), np.sort(squared, axis=2)[..., :2]
    from_edge = np.diff(two_least)[..., 0] / (2 * pitch)
    return Tiling(dx[nearest], dy[nearest], from_edge < gap / 2)


# Drawing a view.

Pixels: TypeAlias = NDArray[np.uint8]

_FULLNESS_STEPS = 255
_SHADE_OF_FULLNESS = np.array(  # A soup is seldom more than half full, so that is the darkest.
    [0, *(FIRST_SHADE + min(SHADES - 1, step // 8) for step in range(_FULLNESS_STEPS))], np.uint8
)


def draw(pattern: Drawable, view: View) -> Pixels:
    """Palette indexes, as [y, x]."""
    return _hexagons(pattern, view) if view.hexagonal else _squares(pattern, view)


class Unscaled(NamedTuple):
    """Pixels that belong at (x, y) in a view, each as a square of `scale`."""

    pixels: Pixels
    x: int
    y: int
    scale: int


def draw_unscaled(pattern: Drawable, view: View) -> Unscaled | None:
    """For a GPU to scale. Squares are a pixel each, with no gaps, and only in the pattern's box."""
    if view.hexagonal:
        return Unscaled(_hexagons(pattern, view), 0, 0, 1)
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


def _hexagons(pattern: Drawable, view: View) -> Pixels:
    across, right = divmod(view.left, view.pitch)
    pairs, down = divmod(view.top, 2 * view.rise)
    columns, rows, places, lines = _hexagon_places(
        view.pitch, view.rise, view.gap, right, down, view.width, view.height
    )
    colours = _block_colours(pattern, view, Box(across + pairs - 1, 2 * pairs - 1, columns, rows))
    gaps = np.where(colours == OUTSIDE, OUTSIDE, GAP).astype(np.uint8)
    return np.stack([colours, gaps], axis=2).take(places).take(lines, axis=0)


@lru_cache(maxsize=2)
def _hexagon_places(
    pitch: int, rise: int, gap: int, right: int, down: int, width: int, height: int
) -> tuple[int, int, NDArray[np.intp], NDArray[np.intp]]:
    """The columns and rows of blocks in view, and each pixel's place in [row, column, is gap].

    The lines of pixels through a row's middle are alike. So the places are those of the distinct
    lines, and the last array says which of them each line is.
    """
    tiling = hexagon_tiling(pitch, rise, gap)
    across, x = np.divmod(right + np.arange(width), pitch)
    pairs, y = np.divmod(down + np.arange(height), 2 * rise)
    columns, rows = int(across[-1] + pairs[-1]) + 4, 2 * int(pairs[-1]) + 4
    repeat = 2 * ((tiling.dy + 1) * columns + tiling.dx + 1) + tiling.is_gap
    differs = (repeat != np.roll(repeat, 1, axis=0)).any(axis=1)[y]
    differs[0] = True
    y, pairs = y[differs], pairs[differs]
    places = (repeat[:, x] + 2 * across)[y] + (2 * pairs * (2 * columns + 1))[:, None]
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
