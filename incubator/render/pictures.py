"""PNG and GIF."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from incubator.errors import LimitError
from incubator.limits import MAX_PIXELS
from incubator.memory import require_memory
from incubator.render.framing import views_of
from incubator.render.look import Look, palette
from incubator.render.pixels import SQUARES, Drawable, Pixels, View, draw

STILL_SIDES, _GIF_SIDES = (1024, 2048), (640, 1024)  # As `views_of` takes them.
_LONGEST_GIF_SIDE = 65535
_SHORTEST_GIF_DELAY = 20  # Milliseconds. Browsers slow down anything faster.
_LONGEST_GIF_DELAY = 655_350  # The field is 16 bits, in hundredths of a second.
_LEAST_TEXT_SIZE, _MOST_TEXT_SIZE, _TEXT_SIZES_ACROSS = 16, 64, 32
_LETTER_WIDTH = 0.6  # Of the text's size. A digit takes no more.


class Label(NamedTuple):
    """A strip below the cells that gives the generation. A narrow picture is widened to hold it."""

    width: int
    height: int
    size: int  # Of its text.

    @classmethod
    def of(cls, patterns: Sequence[Drawable], view: View) -> "Label":
        size = min(max(view.width // _TEXT_SIZES_ACROSS, _LEAST_TEXT_SIZE), _MOST_TEXT_SIZE)
        letters = max(len(cls.text(each)) for each in patterns)
        return cls(
            max(view.width, round(size * (letters * _LETTER_WIDTH + 1))), size * 7 // 4, size
        )

    @staticmethod
    def text(pattern: Drawable) -> str:
        return f"Generation {pattern.generation:,}"

    @property
    def indent(self) -> int:
        return self.size // 2

    @property
    def baseline(self) -> int:
        return self.size * 5 // 4

    def below(self, pixels: Pixels, pattern: Drawable) -> Pixels:
        """The pixels with this strip added, in the colours of states 0 and 1."""
        from PIL import ImageDraw, ImageFont

        strip, spare = Image.new("1", (self.width, self.height)), self.width - pixels.shape[1]
        place, font = (self.indent, self.baseline), ImageFont.load_default(self.size)
        ImageDraw.Draw(strip).text(place, self.text(pattern), 1, font, anchor="ls")
        widened = np.pad(pixels, ((0, 0), (spare // 2, spare - spare // 2)))
        return np.vstack([widened, np.asarray(strip) != 0])


def png(pattern: Drawable, look: Look) -> bytes:
    [view], label = layout([pattern], look, is_gif=False)
    file, pixels = BytesIO(), draw(pattern, view)
    pixels = label.below(pixels, pattern) if label else pixels
    _image(pixels, palette(pattern.rule, look)).save(file, "PNG")
    return file.getvalue()


def gif(patterns: Sequence[Drawable], look: Look) -> Iterator[bytes]:
    """A frame for each pattern, written one at a time, with only the part that changed.

    A last frame that repeats the first is left out, since the loop shows it anyway.
    """
    views, label = layout(patterns, look, is_gif=True)
    frames = [*zip(patterns, views, strict=True)]
    if len(frames) > 1 and np.array_equal(draw(*frames[0]), draw(*frames[-1])):
        frames.pop()
    colours = palette(patterns[0].rule, look)
    delay = min(max(_SHORTEST_GIF_DELAY, round(1000 / look.update_rate, -1)), _LONGEST_GIF_DELAY)
    shown = None
    for pattern, view in frames:
        pixels = draw(pattern, view)
        pixels = label.below(pixels, pattern) if label else pixels
        if shown is None:
            yield b"".join(GifImagePlugin.getheader(_image(pixels, colours), info={"loop": 0})[0])
        rows, columns = _changed(shown, pixels)
        part, corner = _image(pixels[rows, columns], colours), (columns.start, rows.start)
        yield b"".join(GifImagePlugin.getdata(part, corner, duration=delay, disposal=1))
        shown = pixels
    yield b";"


def layout(
    patterns: Sequence[Drawable], look: Look, is_gif: bool
) -> tuple[list[View], Label | None]:
    """The view of each pattern, and any label. It raises if the picture would be too large."""
    views = views_of(patterns, look, _GIF_SIDES if is_gif else STILL_SIDES)
    view = views[0]
    label = Label.of(patterns, view) if look.label else None
    width, height = (
        (label.width, view.height + label.height) if label else (view.width, view.height)
    )
    if width * height > MAX_PIXELS:
        raise LimitError(
            f"a picture is limited to 2^30 pixels, and this is {width}x{height}; "
            "leave the cell size out, and it is shrunk to fit"
        )
    if is_gif and max(width, height) > _LONGEST_GIF_SIDE:
        raise LimitError(f"a GIF's sides are limited to 65,535 pixels, not {width}x{height}")
    require_memory(width * height * (4 if view.shape == SQUARES else 20), "the picture")
    return views, label


def _changed(before: Pixels | None, after: Pixels) -> tuple[slice, slice]:
    """The rows and columns to draw again. A frame needs at least one pixel."""
    differs = np.ones(after.shape, bool) if before is None else before != after
    rows, columns = (np.flatnonzero(differs.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _image(pixels: Pixels, colours: NDArray[np.uint8]) -> Image.Image:
    image = Image.fromarray(pixels)
    image.putpalette(colours.tobytes())
    return image
