"""Rectangles of cells, and the symmetries of the square. x grows to the right and y downward."""

from collections.abc import Sequence
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle, by its top-left cell and its size. The box of nothing is all zeros."""

    x: int = 0
    y: int = 0
    width: int = 0
    height: int = 0

    @classmethod
    def spanning(cls, left: int, top: int, right: int, bottom: int) -> "Box":
        """The box from one corner cell to the other, both included."""
        return cls(left, top, right - left + 1, bottom - top + 1)

    @classmethod
    def around(cls, boxes: Sequence["Box"]) -> "Box":
        """The least box that holds all of `boxes`."""
        left, top = min(box.x for box in boxes), min(box.y for box in boxes)
        right, bottom = max(box.right for box in boxes), max(box.bottom for box in boxes)
        return cls.spanning(left, top, right, bottom)

    @property
    def right(self) -> int:
        return self.x + self.width - 1

    @property
    def bottom(self) -> int:
        return self.y + self.height - 1

    def padded(self, margin: int) -> "Box":
        return Box.spanning(
            self.x - margin, self.y - margin, self.right + margin, self.bottom + margin
        )

    def moved(self, dx: int, dy: int) -> "Box":
        return Box(self.x + dx, self.y + dy, self.width, self.height)

    def overlap(self, other: "Box") -> "Box | None":
        left, top = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box.spanning(left, top, right, bottom) if left <= right and top <= bottom else None


class Transform(NamedTuple):
    """Exchange x and y if `swaps`, and then multiply each by its sign."""

    swaps: bool
    sign_x: int
    sign_y: int

    def of_point(self, x: int, y: int) -> tuple[int, int]:
        x, y = (y, x) if self.swaps else (x, y)
        return self.sign_x * x, self.sign_y * y

    def of_box(self, box: Box) -> Box:
        xs, ys = zip(self.of_point(box.x, box.y), self.of_point(box.right, box.bottom), strict=True)
        return Box.spanning(min(xs), min(ys), max(xs), max(ys))


TRANSFORMS = {  # By Golly's names.
    "identity": Transform(False, 1, 1),
    "rcw": Transform(True, -1, 1),
    "rccw": Transform(True, 1, -1),
    "flip": Transform(False, -1, -1),
    "flip_x": Transform(False, -1, 1),
    "flip_y": Transform(False, 1, -1),
    "swap_xy": Transform(True, 1, 1),
    "swap_xy_flip": Transform(True, -1, -1),
}
