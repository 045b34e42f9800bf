"""PNG and GIF."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.limits import MAX_PIXELS
from incubator.memory import require_memory
from incubator.render.look import Look, palette
from incubator.render.pixels import Drawable, Pixels, View, draw

# A picture with no cell size given is drawn to fit the first of these sides. It may grow to
# the second to keep a pixel for each cell.
_PNG_SIDES, _GIF_SIDES = (1024, 2048), (640, 1024)
_USUAL_CELL_SIZE, _SMALL_SIDE, _LARGEST_CELL_SIZE = 16, 240, 48
_LONGEST_GIF_SIDE = 65535
_SHORTEST_GIF_DELAY = 20  # Milliseconds. Browsers slow down anything faster.
_LONGEST_GIF_DELAY = 655_350  # The field is 16 bits, in hundredths of a second.
_CELLS_PER_MARGIN_CELL = 50


def png(pattern: Drawable, look: Look) -> bytes:
    view = view_of([pattern], look, is_gif=False)
    file = BytesIO()
    _image(draw(pattern, view), palette(pattern.rule, look)).save(file, "PNG")
    return file.getvalue()


def gif(patterns: Sequence[Drawable], look: Look) -> Iterator[bytes]:
    """A frame for each pattern, written one at a time, with only the part that changed."""
    view = view_of(patterns, look, is_gif=True)
    colours = palette(patterns[0].rule, look)
    delay = min(max(_SHORTEST_GIF_DELAY, round(1000 / look.update_rate, -1)), _LONGEST_GIF_DELAY)
    shown = None
    for pattern in patterns:
        pixels = draw(pattern, view)
        if shown is None:
            yield b"".join(GifImagePlugin.getheader(_image(pixels, colours), info={"loop": 0})[0])
        rows, columns = _changed(shown, pixels)
        part, corner = _image(pixels[rows, columns], colours), (columns.start, rows.start)
        yield b"".join(GifImagePlugin.getdata(part, corner, duration=delay, disposal=1))
        shown = pixels
    yield b";"


def view_of(patterns: Sequence[Drawable], look: Look, is_gif: bool) -> View:
    """One view of all the patterns. It has a margin unless a cell size is given."""
    frames = (each.topology.frame(each.packed.bounds) for each in patterns)
    boxes = [box for box in frames if box.width or box.height] or [Box()]
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.right for box in boxes), max(box.bottom for box in boxes)
    cells = Box.spanning(left, top, max(left, right), max(top, bottom))

    sides = _GIF_SIDES if is_gif else _PNG_SIDES
    view = View.of(patterns[0], look.border, sides[0], sides[0])
    if look.cell_size:
        view = replace(view, pitch=look.cell_size)
    else:
        longest = max(cells.width, cells.height)
        margin = 0 if patterns[0].topology.has_edges else 1 + longest // _CELLS_PER_MARGIN_CELL
        cells = cells.padded(margin)
        size = min(max(_USUAL_CELL_SIZE, _SMALL_SIDE // (longest + 2 * margin)), _LARGEST_CELL_SIZE)
        view = view.fitted(cells, size)
        if view.shrink > 1:
            view = replace(view, width=sides[1], height=sides[1]).fitted(cells, 1)

    extent = view.extent(cells)
    if extent.width * extent.height > MAX_PIXELS:
        raise LimitError(
            f"a picture is limited to 2^30 pixels, and this is {extent.width}x{extent.height}; "
            "leave the cell size out, and it is shrunk to fit"
        )
    if is_gif and max(extent.width, extent.height) > _LONGEST_GIF_SIDE:
        raise LimitError(
            f"a GIF's sides are limited to 65,535 pixels, not {extent.width}x{extent.height}"
        )
    bytes_per_pixel = 20 if view.hexagonal else 4
    require_memory(extent.width * extent.height * bytes_per_pixel, "the picture")
    return replace(view, left=extent.x, top=extent.y, width=extent.width, height=extent.height)


def _changed(before: Pixels | None, after: Pixels) -> tuple[slice, slice]:
    """The rows and columns to draw again. A frame needs at least one pixel."""
    differs = np.ones(after.shape, bool) if before is None else before != after
    rows, columns = (np.flatnonzero(differs.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _image(pixels: Pixels, colours: NDArray[np.uint8]) -> Image.Image:
    image = Image.fromarray(pixels)
    image.putpalette(colours.tobytes())
    return image
