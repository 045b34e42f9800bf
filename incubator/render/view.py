"""Where cells fall among pixels.

The surface is cut into blocks of `shrink` × `shrink` cells, and each block is drawn `pitch` pixels
wide; at least one of the two is 1. `left` and `top` are whole pixels of that endless picture, so a
view is as exact at 2^60 as at the origin. Hexagons are pointy-topped, and each row lies half a
cell to the left of the one above, which puts a cell's six neighbours around it.
"""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.geometry import Box
from incubator.native import Ints
from incubator.pattern import Pattern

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
    def of(cls, pattern: Pattern, border: int | None, width: int = 0, height: int = 0) -> "View":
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
