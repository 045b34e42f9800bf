"""Which cells a picture shows, and at what scale."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from incubator.geometry import Box
from incubator.render.look import FOLLOW, Finder, Look
from incubator.render.pixels import Drawable, View

_USUAL_CELL_SIZE, _SMALL_SIDE, _LARGEST_CELL_SIZE = 16, 240, 48
_CELLS_PER_MARGIN_CELL = 50
_MOST_WOBBLE = 3  # Cells. The middle of a ship's box strays less than this from its course.


def subjects(patterns: Sequence[Drawable], wanted: Box | str | Finder | None) -> list[Box]:
    """The cells to show of each generation in a series, for a `Look.view`."""
    if isinstance(wanted, Box):
        return [wanted] * len(patterns)
    if callable(wanted):
        return wanted(patterns)
    if wanted == FOLLOW:
        return [each.packed.bounds for each in patterns]
    assert wanted is None  # A `Finder` has taken the place of `CORE`.
    return [each.topology.frame(each.packed.bounds) for each in patterns]


def blank_view(pattern: Drawable, look: Look, width: int = 0, height: int = 0) -> View:
    """A view that is not yet placed. Only a whole grid is shown rolled."""
    view = View.of(pattern, look.border, width, height)
    return replace(view, rolled=False) if look.view else view


def views_of(patterns: Sequence[Drawable], look: Look, sides: tuple[int, int]) -> list[View]:
    """A view of each pattern, all of one size and scale.

    With no cell size given, they have a margin and fit the first of `sides`. They may grow to the
    second to keep a pixel for each cell.
    """
    boxes = subjects(patterns, look.view)
    present = [box for box in boxes if box.width or box.height] or [Box()]
    if look.view == FOLLOW:
        cells = Box(0, 0, max(box.width for box in present), max(box.height for box in present))
    else:
        cells = Box.around(present)
    cells = cells._replace(width=max(cells.width, 1), height=max(cells.height, 1))

    view, margin = blank_view(patterns[0], look, sides[0], sides[0]), 0
    if look.cell_size:
        view = replace(view, pitch=look.cell_size)
    else:
        longest = max(cells.width, cells.height)
        is_exact = isinstance(look.view, Box) if look.view else patterns[0].topology.has_edges
        margin = 0 if is_exact else 1 + longest // _CELLS_PER_MARGIN_CELL
        cells = cells.padded(margin)
        size = min(max(_USUAL_CELL_SIZE, _SMALL_SIDE // (longest + 2 * margin)), _LARGEST_CELL_SIZE)
        view = view.fitted(cells, size)
        if view.shrink > 1:
            view = replace(view, width=sides[1], height=sides[1]).fitted(cells, 1)

    if look.view != FOLLOW or present == [Box()]:
        return [_of_pixels(view, view.extent(cells))] * len(patterns)
    # A frame with no cells stays where the one before it was.
    _, *boxes = accumulate(boxes, lambda old, new: new if new.width else old, initial=present[0])
    return _following(view, [view.extent(box.padded(margin)) for box in boxes])


def _following(view: View, extents: list[Box]) -> list[View]:
    """Each view has its extent in the middle. If those keep to a line, they glide along it."""
    path = [(each.x + each.width // 2, each.y + each.height // 2) for each in extents]
    (x0, y0), (x1, y1), steps = path[0], path[-1], max(len(path) - 1, 1)
    line = [(x0 + (x1 - x0) * k // steps, y0 + (y1 - y0) * k // steps) for k in range(len(path))]
    wobble = max(max(abs(x - u), abs(y - v)) for (x, y), (u, v) in zip(path, line, strict=True))
    path = line if wobble <= _MOST_WOBBLE * view.pitch else path
    whole = Box.around([each.moved(-x, -y) for each, (x, y) in zip(extents, path, strict=True)])
    return [_of_pixels(view, whole.moved(x, y)) for x, y in path]


def _of_pixels(view: View, pixels: Box) -> View:
    return replace(view, left=pixels.x, top=pixels.y, width=pixels.width, height=pixels.height)
