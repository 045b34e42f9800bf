"""The surface that a pattern lives on: the infinite plane, or a grid whose edges may be joined.

`Topology` is the value, with Golly's suffix notation for it, and `GridRequest` is a grid that a
user has described only in part. `Edges` is a topology in plain numbers, from which drivers find the
cell that lies across an edge.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from incubator import arguments
from incubator.errors import GridError, GridTypeError, excerpt
from incubator.geometry import Box
from incubator.limits import MAX_COORDINATE

_LETTERS = {"bordered": "P", "torus": "T", "klein": "K", "projective": "C", "sphere": "S"}
KINDS = ("infinite", *_LETTERS)
_ALIASES = {"kleinbottle": "klein", "projectiveplane": "projective"}

_SIDE = r"([0-9]{1,19})(\*?)([-+][0-9]{1,19})?"
_SUFFIX = rf":?([PTKCS]){_SIDE}(?:,{_SIDE})?"


@dataclass(frozen=True)
class Topology:
    """The infinite plane, or a grid whose top-left cell is (-(width // 2), -(height // 2)).

    `kind` is infinite, bordered, torus, klein, projective or sphere. A `width` or `height` of 0 is
    infinite, which makes a torus a tube. Crossing the top or bottom edge moves a cell sideways by
    `shift_x`, and crossing a side edge moves it by `shift_y`. A Klein bottle is twisted across its
    top and bottom edges, or across its sides if `twisted_sides`.

    >>> print(Topology("torus", 80, 60))
    :T80,60
    """

    kind: str = "infinite"
    width: int = 0
    height: int = 0
    shift_x: int = 0
    shift_y: int = 0
    twisted_sides: bool = False

    __dir__ = arguments.offering("height kind parse shift_x shift_y twisted_sides width")

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", kind_named(arguments.text("kind", self.kind)))
        object.__setattr__(
            self, "twisted_sides", arguments.flag("twisted_sides", self.twisted_sides)
        )
        for name in ("width", "height", "shift_x", "shift_y"):
            if (number := arguments.as_int(value := getattr(self, name))) is None:
                raise GridTypeError(f"a grid's {name} must be a whole number, not {value!r}")
            object.__setattr__(self, name, number)
        if problem := self._impossibility():
            raise GridError(problem)
        for name, length in (("shift_x", self.width), ("shift_y", self.height)):
            if shift := getattr(self, name):  # As in Golly, a Klein bottle's shift is always 1.
                least = 1 if self.kind == "klein" else shift % (length if shift > 0 else -length)
                object.__setattr__(self, name, least)

    def _impossibility(self) -> str | None:
        kind, width, height = self.kind, self.width, self.height
        if not (0 <= width <= MAX_COORDINATE and 0 <= height <= MAX_COORDINATE):
            return "a grid's width and height must be from 0 (infinite) to 2^60"
        if (kind == "infinite") != (width == height == 0):
            return "the infinite plane has no size" if width or height else "a grid needs a size"
        if kind in ("klein", "projective", "sphere") and not self.is_finite:
            return f"a {kind} grid cannot have an infinite side"
        if kind == "sphere" and width != height:
            return f"a sphere joins its top edge to its left, so it must be square, not {self.size}"
        if self.twisted_sides and kind != "klein":
            return "only a Klein bottle has one twisted pair of edges"
        if not (self.shift_x or self.shift_y):
            return None
        if kind not in ("torus", "klein") or not self.is_finite:
            return "only a finite torus or a Klein bottle can have shifted edges"
        if self.shift_x and self.shift_y:
            return "only one pair of edges can be shifted"
        if kind == "klein" and bool(self.shift_y) != self.twisted_sides:
            return "a Klein bottle can be shifted only along its twisted edges, marked by *"
        if kind == "klein" and (height if self.twisted_sides else width) % 2:
            return "a Klein bottle can be shifted only if its twisted edges have an even length"
        return None

    @classmethod
    def parse(cls, suffix: str) -> "Topology":
        """Return the grid of a `suffix` such as `:T80,60`.

        The colon is optional, and no text is the plane.
        """
        compact = "".join(arguments.text("suffix", suffix).split()).upper()
        if compact in ("", ":"):
            return PLANE
        match = re.fullmatch(_SUFFIX, compact)
        if not match:
            raise GridError(
                f"{excerpt(suffix)} is not a grid: expected P, T, K, C or S and a size, "
                "as in :T80,60, :K80*,60 or :S80"
            )
        letter, width, star_x, shift_x, height, star_y, shift_y = match.groups()
        kind = next(kind for kind, initial in _LETTERS.items() if initial == letter)
        size = int(width), int(height or width)
        if (star_x and star_y) or ((star_x or star_y) and kind != "klein"):
            raise GridError("a * marks the one twisted pair of edges of a Klein bottle (K)")
        if size == (0, 0) and kind in ("bordered", "torus"):
            return cls()
        twisted_sides = kind == "klein" and not star_x
        return cls(kind, *size, int(shift_x or 0), int(shift_y or 0), twisted_sides)

    def __str__(self) -> str:
        """Golly's suffix, which is empty for the plane."""
        if not self.has_edges:
            return ""
        if self.kind == "sphere":
            return f":S{self.width}"
        sides = [str(self.width), str(self.height)]
        if self.kind == "klein":
            sides[self.twisted_sides] += "*"
        for axis, shift in enumerate((self.shift_x, self.shift_y)):
            sides[axis] += f"{shift:+}" if shift else ""
        return f":{_LETTERS[self.kind]}{','.join(sides)}"

    @cached_property
    def has_edges(self) -> bool:
        """Whether it is any surface but the plane."""
        return self.kind != "infinite"

    @property
    def is_finite(self) -> bool:
        """Whether it has both a width and a height."""
        return bool(self.width and self.height)

    @property
    def is_plain(self) -> bool:
        """Whether it is a finite bordered grid, or a finite torus with no shift."""
        is_shifted = self.shift_x or self.shift_y
        return self.is_finite and self.kind in ("bordered", "torus") and not is_shifted

    @property
    def size(self) -> str:
        """The width and height as text, such as `80x60`."""
        return f"{self.width or 'infinite'}x{self.height or 'infinite'}"

    @cached_property
    def box(self) -> Box:
        """The grid's rectangle, with no extent along an infinite axis."""
        return Box(-(self.width // 2), -(self.height // 2), self.width, self.height)

    def frame(self, cells: Box) -> Box:
        """Return the grid along each bounded axis, and the box `cells` along any other."""
        grid = self.box
        across, down = grid if grid.width else cells, grid if grid.height else cells
        return Box(across.x, down.y, across.width, down.height)

    def holds(self, box: Box) -> bool:
        """Return whether all of `box` is on the grid."""
        grid = self.box
        fits_across = not grid.width or grid.x <= box.x <= box.right <= grid.right
        fits_down = not grid.height or grid.y <= box.y <= box.bottom <= grid.bottom
        return not box.width or (fits_across and fits_down)

    def centred(self, width: int, height: int) -> tuple[int, int]:
        """Return the top-left corner of a box of this `width` and `height` that has no position."""
        if not self.has_edges:
            return 0, 0
        return -(min(width, self.width or width) // 2), -(min(height, self.height or height) // 2)


class GridRequest(NamedTuple):
    """A grid as a user asks for it, with any part left for the pattern to supply."""

    kind: str | None = None
    width: int | None = None
    height: int | None = None

    def resolve(self, current: Topology, size: tuple[int, int]) -> Topology:
        """The grid for a pattern that is now on `current`, in a box of this size."""
        if not any(self):
            return current
        kind = kind_named(self.kind or (current.kind if current.has_edges else "bordered"))
        if kind == "infinite":
            return Topology()
        if current.has_edges:
            size = current.width, current.height
        wanted = self.width or size[0], self.height or size[1]
        if (kind, wanted) == (current.kind, size):
            return current
        if not all(wanted) and not current.has_edges:
            raise GridError("the pattern is empty, so its grid needs a width and a height")
        return Topology(kind, *wanted)


def kind_named(name: str) -> str:
    plain = re.sub(r"[\s_-]", "", name).lower()
    kind = _ALIASES.get(plain, plain)
    if kind not in KINDS:
        raise GridError(f"unknown topology {excerpt(name)}; choose from {', '.join(KINDS)}")
    return kind


PLANE = Topology()


# A topology in numbers, for drivers. Coordinates here count from the grid's top-left cell.
#
# Every joined surface is the plane folded by a group of symmetries, so each cell outside the grid,
# however far, is a copy of one inside.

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
