"""What every engine offers."""

from typing import ClassVar, Protocol

from incubator.cells import Blocks
from incubator.pattern import Pattern


class Engine(Protocol):
    """Holds a pattern in its own layout from one step to the next."""

    name: ClassVar[str]

    def __init__(self, pattern: Pattern, threads: int) -> None: ...

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        """Why this engine cannot run the pattern, if it cannot."""

    def step(self, generations: int) -> int:
        """Advance by at most this many generations, for a fraction of a second. Say how many."""

    def blocks(self) -> Blocks:
        """A view of the cells, good until the next step."""
