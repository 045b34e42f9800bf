"""A topology in numbers, for drivers. Coordinates here count from the grid's top-left cell.

Every joined surface is the plane folded by a group of symmetries, so each cell outside the grid,
however far, is a copy of one inside.
"""

from typing import NamedTuple

from incubator.topology.topology import Topology

WALLED, JOINED, SPHERE, UNREACHED = range(4)  # No cell ever comes near an edge of the last kind.


class Edges(NamedTuple):
    """Crossing the top or bottom mirrors x if `twist_x`, then shifts it."""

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


def is_inside(edges: Edges, x: int, y: int) -> bool:
    across, down = 0 <= x < edges.width, 0 <= y < edges.height
    return (across or edges.width == 0) and (down or edges.height == 0)


def original(edges: Edges, x: int, y: int) -> tuple[int, int, int]:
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
