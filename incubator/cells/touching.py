"""Which cells touch: a pattern's components, and the places where a small pattern stands alone.

Cells touch at their sides and corners, and across the joined edges of a grid.

Components come from a union-find forest, which is at the end of the file, and which `analysis` uses
too.
"""

from itertools import pairwise

import numpy as np

from incubator.cells import Cells, SpanList
from incubator.cells.span_list import of_pieces, rows_of
from incubator.cells.spans import PLANES, SPAN, X, Y, state_at
from incubator.memory import new_array, require_memory
from incubator.native import Ints, Ints2D, driver
from incubator.topology import PLANE, WALLED, Edges, Topology, is_inside, original

_WHOLE_PATCH = 0b111111111
_BYTES_PER_CELL, _BYTES_PER_COMPONENT = 120, 800


def components(cells: Cells, grid: Topology, joined: Ints | None = None) -> list[SpanList]:
    """The groups of touching cells, in the reading order of their first cells.

    `joined` is a forest of cells that belong together even if they do not touch. It is used up.
    """
    require_memory(cells.population * _BYTES_PER_CELL, f"grouping {cells.population:,} cells")
    rows = rows_of(cells)
    count, parents = first_cells(rows, grid, joined)
    require_memory(count * _BYTES_PER_COMPONENT, f"a list of {count:,} patterns")

    order = np.argsort(parents, kind="stable")
    planes = np.arange(cells.listed().spans.shape[1] - PLANES)
    pieces = np.hstack([rows[:, :2], rows[:, 2:] >> planes & 1]).take(order, axis=0)
    starts = np.flatnonzero(np.diff(parents[order], prepend=-1, append=-1)).tolist()
    return [of_pieces(pieces[start:end]) for start, end in pairwise(starts)]


def first_cells(
    rows: Ints, grid: Topology, joined: Ints | None = None, touching: int = _WHOLE_PATCH
) -> tuple[int, Ints]:
    """For cells in reading order, the number of components, and the first cell of each cell's.

    A cell touches those whose bits of its 3×3 patch are in `touching`.
    """
    parents = np.arange(len(rows)) if joined is None else joined
    return _unite_neighbours(rows, Edges.of(grid), touching, parents), parents


def find(cells: Cells, grid: Topology, small: Cells, wraps: bool) -> Ints:
    """The shifts, as rows of dx, dy, at which `small` stands alone among the cells.

    If `small` `wraps`, it is on the same torus, and may straddle an edge.
    """
    if small.population > cells.population:
        return np.zeros((0, 2), np.int64)
    count = cells.population
    shifts = new_array((count, 2), np.int64, f"searching {count:,} cells", cleared=False)
    rows = rows_of(cells)
    whole = cells.listed().spans, Edges.of(grid)
    part = small.listed().spans, Edges.of(grid if wraps else PLANE)
    return shifts[: _list_matches(rows, *whole, rows_of(small), *part, shifts)].copy()


def _on_grid(edges: Edges, x: int, y: int) -> tuple[int, int]:
    """The cell that (x, y) is joined to, or else (x, y) itself."""
    left, top = -(edges.width // 2), -(edges.height // 2)
    if edges.kind == WALLED or is_inside(edges, x - left, y - top):
        return x, y
    x, y, _ = original(edges, x - left, y - top)
    return x + left, y + top


def last_up_to(rows: Ints, x: int, y: int) -> int:
    """The last of some cells or spans that starts at or before (x, y), or -1."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        if rows[middle, Y] < y or (rows[middle, Y] == y and rows[middle, X] <= x):
            low = middle + 1
        else:
            high = middle
    return low - 1


def _state(spans: Ints, x: int, y: int) -> int:
    index = last_up_to(spans, x, y)
    if index < 0 or spans[index, Y] != y or x >= spans[index, X] + SPAN:
        return 0
    return state_at(spans, index, x - spans[index, X])


@driver
def _unite_neighbours(rows: Ints2D, edges: Edges, touching: int, parents: Ints) -> int:
    """Give each cell the first cell of its component as its parent, and count the components."""
    above = 0  # The first cell that is not before this one's north-west neighbour.
    for cell in range(len(rows)):
        x, y = rows[cell, X], rows[cell, Y]
        while rows[above, Y] < y - 1 or (rows[above, Y] == y - 1 and rows[above, X] < x - 1):
            above += 1
        for other in (above, above + 1, above + 2, cell - 1):
            if 0 <= other < cell:
                west, north = x - rows[other, X], y - rows[other, Y]
                if max(abs(west), north) <= 1 and touching >> 4 + 3 * north + west & 1:
                    unite(parents, cell, other)
        for side in range(9 if edges.width or edges.height else 0):
            near = x + side % 3 - 1, y + side // 3 - 1
            joined_x, joined_y = _on_grid(edges, near[0], near[1])
            if (joined_x != near[0] or joined_y != near[1]) and touching >> 8 - side & 1:
                other = last_up_to(rows, joined_x, joined_y)
                if other >= 0 and rows[other, X] == joined_x and rows[other, Y] == joined_y:
                    unite(parents, cell, other)
    return flatten(parents)


@driver
def _list_matches(
    rows: Ints2D,
    spans: Ints2D,
    edges: Edges,
    small_rows: Ints2D,
    small_spans: Ints2D,
    small_edges: Edges,
    shifts: Ints2D,
) -> int:
    """Try the small pattern's first cell on each cell of the whole."""
    count = 0
    for cell in range(len(rows)):
        dx, dy = rows[cell, X] - small_rows[0, X], rows[cell, Y] - small_rows[0, Y]
        shifts[count, 0], shifts[count, 1] = dx, dy
        count += _matches(spans, edges, small_rows, small_spans, small_edges, dx, dy)
    return count


def _matches(
    spans: Ints,
    edges: Edges,
    small_rows: Ints,
    small_spans: Ints,
    small_edges: Edges,
    dx: int,
    dy: int,
) -> bool:
    for cell in range(len(small_rows)):
        x, y = _on_grid(small_edges, small_rows[cell, X] + dx, small_rows[cell, Y] + dy)
        if _state(spans, x, y) != small_rows[cell, 2]:
            return False
        for side in range(9):
            near_x, near_y = _on_grid(edges, x + side % 3 - 1, y + side // 3 - 1)
            if _state(spans, near_x, near_y):
                own_x, own_y = _on_grid(small_edges, near_x - dx, near_y - dy)
                if not _state(small_spans, own_x, own_y):
                    return False
    return True


# Union-find, for drivers. `parents[item]` leads to the least item of its set, its root.


def root_of(parents: Ints, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


def unite(parents: Ints, one: int, other: int) -> int:
    """Join the sets of two items, and give the root."""
    one, other = root_of(parents, one), root_of(parents, other)
    parents[max(one, other)] = min(one, other)
    return min(one, other)


def flatten(parents: Ints) -> int:
    """Make every item's parent its root, and count the sets."""
    count = 0
    for item in range(len(parents)):
        parents[item] = parents[parents[item]]
        count += parents[item] == item
    return count
