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

    def padded(self, margin: int) -> "Box":
        return Box.spanning(
            self.x - margin, self.y - margin, self.right + margin, self.bottom + margin
        )

    def overlap(self, other: "Box") -> "Box | None":
        left, top = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Box.spanning(left, top, right, bottom) if left <= right and top <= bottom else None
