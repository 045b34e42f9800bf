"""A pattern as a vector picture.

It shows what the PNG would, at that size, but every cell has its own outline however small it is.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from incubator.cells.span_list import rows_of
from incubator.geometry import Box
from incubator.memory import require_memory
from incubator.render.framing import views_of
from incubator.render.look import GAP, LAST_STATE, OUTSIDE, Look, palette
from incubator.render.pictures import STILL_SIDES, Label
from incubator.render.pixels import SQUARES, Drawable, View

_UNITS = 30  # To a pitch. At this, the rows of every shape are all but a whole number apart.
_BYTES_PER_CELL = 200
_CELLS_AT_A_TIME = 4096  # In one path, since readers of XML limit an attribute's length.


def svg(pattern: Drawable, look: Look) -> Iterator[bytes]:
    [view] = views_of([pattern], look, STILL_SIDES)
    fine, colours = _in_units(view), [f"#{bytes(rgb).hex()}" for rgb in palette(pattern.rule, look)]
    seen = _cells_in(fine)
    cells = pattern.packed.cropped(seen)
    require_memory(cells.population * _BYTES_PER_CELL, "an SVG, which unlike a PNG has every cell,")
    rows, ground = rows_of(cells), _ground(fine, seen)

    label = Label.of([pattern], view) if look.label else Label(view.width, 0, 0)
    size = f'width="{label.width}" height="{view.height + label.height}"'
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
        f'viewBox="0 0 {label.width} {view.height + label.height}">\n'
        f'<rect {size} fill="{colours[0]}"/>\n'
        f'<svg x="{(label.width - view.width) // 2}" width="{view.width}" height="{view.height}" '
        f'viewBox="0 0 {fine.width} {fine.height}" preserveAspectRatio="none">\n'
    ).encode()
    if pattern.topology.has_edges:
        yield from _paths([_rectangle(Box(0, 0, fine.width, fine.height))], colours[OUTSIDE])
        yield from _paths(ground, colours[0])
    for state in np.unique(rows[:, 2]).tolist():
        outlines = [_outline(fine, x, y) for x, y, _ in rows[rows[:, 2] == state].tolist()]
        yield from _paths(outlines, colours[min(state, LAST_STATE)])
    if view.gap:
        yield _gaps(fine, _UNITS * view.gap / view.pitch, colours[GAP]).encode()
        yield from _paths(ground, "url(#gaps)")
    yield b"</svg>\n"
    if look.label:
        yield (
            f'<text x="{label.indent}" y="{view.height + label.baseline}" fill="{colours[1]}" '
            f'font-family="sans-serif" font-size="{label.size}">{label.text(pattern)}</text>\n'
        ).encode()
    yield b"</svg>\n"


def _in_units(view: View) -> View:
    """The same cells, with `_UNITS` pixels for each."""
    fine = replace(view, pitch=_UNITS, shrink=1)
    left, width = (n * view.shrink * _UNITS // view.pitch for n in (view.left, view.width))
    top, height = (n * view.shrink * fine.rise // view.rise for n in (view.top, view.height))
    return replace(fine, left=left, top=top, width=width, height=height)


def _cells_in(view: View) -> Box:
    corners = product((0, view.width - 1), (0, view.height - 1))
    box = Box.around([Box(*view.block_at(x, y), 1, 1) for x, y in corners])
    box = box.padded(view.shape != SQUARES)
    return box._replace(x=view.grid.x, width=view.grid.width) if view.rolled else box


def _ground(view: View, seen: Box) -> list[str]:
    """The outlines of as much of the grid as is in view."""
    grid, whole = view.grid, Box(0, 0, view.width, view.height)
    if not (grid.width or grid.height):
        return [_rectangle(whole)]
    x, width = (grid.x, grid.width) if grid.width else (seen.x, seen.width)
    y, height = (grid.y, grid.height) if grid.height else (seen.y, seen.height)
    if not (box := seen.overlap(Box(x, y, width, height))):
        return []
    if view.shape == SQUARES:
        return [_rectangle(view.extent(box).moved(-view.left, -view.top))]
    require_memory(box.width * box.height * _BYTES_PER_CELL, "the picture")
    cells = product(range(box.y, box.bottom + 1), range(box.x, box.right + 1))
    return [_outline(view, x, y) for y, x in cells]


def _gaps(view: View, width: float, colour: str) -> str:
    """A fill of the lines between cells, from one repeat of the tiling."""
    flat = view.at_origin()
    across, down = view.shape.span * view.pitch, 2 * view.rise
    lines = "".join(_outline(flat, x, y) for x, y in product(range(-1, 3), repeat=2))
    return (
        f'<pattern id="gaps" patternUnits="userSpaceOnUse" width="{across}" height="{down}" '
        f'x="{-view.left % across}" y="{-view.top % down}">'
        f'<path fill="none" stroke="{colour}" stroke-width="{width:.3g}" d="{lines}"/></pattern>\n'
    )


def _paths(outlines: list[str], fill: str) -> Iterator[bytes]:
    for start in range(0, len(outlines), _CELLS_AT_A_TIME):
        data = "".join(outlines[start : start + _CELLS_AT_A_TIME])
        yield f'<path fill="{fill}" d="{data}"/>\n'.encode()


def _rectangle(box: Box) -> str:
    return f"M{box.x} {box.y}h{box.width}v{box.height}h{-box.width}z"


def _outline(view: View, x: int, y: int) -> str:
    (across, down), (dx, dy, rest) = view.middle_of(x, y), _steps(view.outline(x, y))
    return f"M{round(across + dx)} {round(down + dy)}{rest}"


@lru_cache(maxsize=4)
def _steps(corners: tuple[tuple[float, float], ...]) -> tuple[int, int, str]:
    """The first corner, and the path from there round the others."""
    whole = [(round(x), round(y)) for x, y in corners]
    steps = " ".join(f"{u - x} {v - y}" for (x, y), (u, v) in pairwise(whole))
    return *whole[0], f"l{steps}z"
