"""What lies beyond a grid's edge: a wall, or a copy of cells from elsewhere, called the halo.

Coordinates here count from the grid's top-left cell. Every joined surface is the plane folded by
a group of symmetries, so each cell outside the grid, however far, is a copy of one inside.
"""

from typing import NamedTuple

from incubator.cells.spans import low_bits
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.rules.rule import is_isotropic
from incubator.topology import Topology

WALLED, JOINED, SPHERE, UNREACHED = range(4)  # No cell ever comes near an edge of the last kind.
RUN_FIELDS = 5


class Edges(NamedTuple):
    """A topology in numbers. Crossing the top or bottom mirrors x if `twist_x`, then shifts it."""

    kind: int
    width: int
    height: int
    twist_x: int
    twist_y: int
    shift_x: int
    shift_y: int

    @classmethod
    def of(cls, grid: Topology) -> "Edges":
        kind = {"bordered": WALLED, "sphere": SPHERE}.get(grid.kind, JOINED)
        twist_x = grid.kind == "projective" or (grid.kind == "klein" and not grid.twisted_sides)
        twist_y = grid.kind == "projective" or grid.twisted_sides
        size = grid.width, grid.height
        return cls(kind, *size, int(twist_x), int(twist_y), grid.shift_x, grid.shift_y)


def pass_length(pattern: Pattern, depth: int) -> int:
    """The most generations between two fillings of a halo this deep.

    A mirrored or turned copy evolves like its original only under a rule that has no handedness.
    """
    turned = pattern.topology.kind in ("klein", "projective", "sphere")
    return 1 if turned and not is_isotropic(pattern.rule) else depth


def is_inside(edges: Edges, x: int, y: int) -> bool:
    across, down = 0 <= x < edges.width, 0 <= y < edges.height
    return (across or edges.width == 0) and (down or edges.height == 0)


def crosses_edge(edges: Edges, left: int, top: int, width: int, rows: int) -> bool:
    """Whether a window, given by its top-left cell and its size, reaches outside the grid."""
    return not (is_inside(edges, left, top) and is_inside(edges, left + width - 1, top + rows - 1))


def clip(
    edges: Edges, columns: Ints, weave: int, start: int, left: int, top: int, rows: int
) -> None:
    """Kill the cells outside the grid in the window that begins at row `start` of the columns."""
    for plane in range(len(columns)):
        inside = -1
        if edges.width:
            first_x = left + plane * weave // len(columns)
            inside <<= max(0, -(first_x // weave))
            end = -((first_x - edges.width) // weave)
            if end < 64:
                inside &= low_bits(end)
        window = columns[plane, start : start + rows]
        if inside != -1:
            for row in range(rows):
                window[row] &= inside
        if edges.height:
            for row in range(-top):
                window[row] = 0
            for row in range(edges.height - top, rows):
                window[row] = 0


def _original(edges: Edges, x: int, y: int) -> tuple[int, int, int]:
    """The cell that (x, y) is a copy of, and how many from there rightward are copied in order."""
    width, height = edges.width, edges.height
    if edges.kind == SPHERE:  # Quarter turns about two corners fill a square of twice the side.
        last = 2 * width - 1
        x, y = x % (last + 1), y % (last + 1)
        if x >= width:
            x, y = (last - x, last - y) if y >= width else (y, last - x)
        elif y >= width:
            x, y = last - y, x
        return x, y, 1
    across = x // width if width else 0
    down = y // height if height else 0
    mirrored = edges.twist_x & down
    if mirrored:
        x = -1 - x - edges.shift_x  # As Golly runs it. Its help draws the shift the other way.
    elif not edges.twist_x:
        x += down * edges.shift_x
    if edges.twist_y & across:
        y = -1 - y - edges.shift_y
    elif not edges.twist_y:
        y += across * edges.shift_y
    x, y = x % width if width else x, y % height if height else y
    return x, y, 1 if mirrored else width - x if width else 64


def halo_runs(
    edges: Edges, left: int, top: int, right: int, bottom: int, stored: int, runs: Ints
) -> int:
    """List the halo within a rectangle, which excludes its right and bottom, and count the runs.

    A run is x, y, the x and y of its original, and a length. Neither it nor its original straddles
    a multiple of `stored`. Runs that do not fit in the list are only counted.
    """
    count = 0
    for y in range(top, bottom):
        x = left
        while x < right:
            if is_inside(edges, x, y):
                x = edges.width if edges.width else right
                continue
            from_x, from_y, length = _original(edges, x, y)
            length = min(length, right - x, stored - x % stored, stored - from_x % stored)
            if count < len(runs):
                runs[count, 0], runs[count, 1] = x, y
                runs[count, 2], runs[count, 3], runs[count, 4] = from_x, from_y, length
            count += 1
            x += length
    return count
