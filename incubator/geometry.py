"""Rectangles of cells. x grows to the right and y downward."""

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

    @property
    def right(self) -> int:
        return self.x + self.width - 1

    @property
    def bottom(self) -> int:
        return self.y + self.height - 1
