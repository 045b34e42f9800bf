"""How a rule depends on time and place.

Places count from the top-left cell of a grid, as in Golly, or from the origin of the plane.
"""

from typing import NamedTuple


class Period(NamedTuple):
    """A rule is the same `t` generations later, `x` cells to the right, and `y` cells down and
    `skew` to the right. Each of the first three is 1 or 2, so any even move keeps any rule.
    """

    t: int = 1
    x: int = 1
    y: int = 1
    skew: int = 0

    def phase(self, generation: int, x: int, y: int) -> tuple[int, int, int]:
        """The least generation, x and y at which the rule is as it is at the given ones."""
        return generation % self.t, (x - y // self.y * self.skew) % self.x, y % self.y

    def keeps(self, generations: int, dx: int, dy: int) -> bool:
        """Whether the rule is the same so many `generations` later, and moved by (dx, dy)."""
        return not any(self.phase(generations, dx, dy))

    @property
    def depends_on_place(self) -> bool:
        """Whether cells that are moved may run differently."""
        return self.x * self.y > 1


UNIFORM = Period()
CHECKERBOARD = Period(x=2, skew=1)
"""That of a rule that depends on whether x + y is odd, as a triangle's direction does."""
