"""What every engine offers."""

from typing import ClassVar, Protocol

from incubator.cells import Cells
from incubator.geometry import Box
from incubator.pattern import Pattern


class Engine(Protocol):
    """Holds a pattern in its own layout from one step to the next."""

    name: ClassVar[str]

    def __init__(self, pattern: Pattern, threads: int) -> None: ...

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        """Why this engine cannot run the pattern, if it cannot."""

    def step(self, generations: int) -> int:
        """Work toward this many generations, for a fraction of a second. Say how many are done."""

    @property
    def underway(self) -> int:
        """About how many generations' worth of work it has that no step has finished yet."""

    def measure(self) -> tuple[int, Box]:
        """The population and the bounding box."""

    def cells(self) -> Cells: ...
