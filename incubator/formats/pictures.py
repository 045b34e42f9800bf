"""Pictures as formats. The renderer and Pillow are imported only when one is written."""

from collections.abc import Iterator, Sequence

from incubator.formats.draft import Style
from incubator.limits import require_memory
from incubator.pattern import Pattern

_BYTES_PER_FRAME = 1000


class Film:
    """The frames of a GIF. Its view holds the whole run, so nothing is drawn until the end."""

    def __init__(self) -> None:
        self.frames: list[Pattern] = []
        self._bytes = 0

    def add(self, pattern: Pattern) -> None:
        self.frames.append(pattern)
        self._bytes += pattern.packed.nbytes + _BYTES_PER_FRAME
        require_memory(self._bytes, "keeping the GIF's frames")


def check(pattern: Pattern, style: Style) -> None:
    """Raise if a picture of the pattern would be too large."""
    from incubator.render.pictures import view_of

    view_of([pattern], style.look)


def write_png(pattern: Pattern, style: Style) -> Iterator[bytes]:
    from incubator.render.pictures import png

    yield png(pattern, style.look)


def write_gif(pattern: Pattern, style: Style) -> Iterator[bytes]:
    return animate([pattern], style)


def animate(patterns: Sequence[Pattern], style: Style) -> Iterator[bytes]:
    from incubator.render.pictures import gif

    return gif(patterns, style.look)
