"""What every engine offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from incubator.cells import Cells
from incubator.geometry import Box
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.rules import Rule

MEASURES = 5  # In a row that `record` fills: the population, x, y, width and height.
NO_ROWS = np.zeros((0, MEASURES), np.int64)


class Engine(ABC):
    """Holds a pattern in its own layout from one step to the next.

    Its cells are always those of `generation`, even after a `KeyboardInterrupt`. Python raises that
    only at a call or a loop, so an engine has neither between changing the one and the other.
    """

    name: ClassVar[str]  # As a run's report gives it.
    generation: int

    @abstractmethod
    def __init__(self, pattern: Pattern, threads: int) -> None: ...

    @classmethod
    def supports(cls, rule: Rule) -> bool:
        """Whether it runs this kind of rule, on at least some surfaces."""
        return cls.name in rule.engines

    @staticmethod
    @abstractmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        """Why this engine cannot run a pattern whose rule it supports, if it cannot."""

    @staticmethod
    def is_compiled() -> bool:
        """Whether its first step would start at once."""
        return True

    @abstractmethod
    def step(self, generations: int) -> None:
        """Work toward this many more generations, for a fraction of a second at most."""

    def record(self, every: int, rows: Ints) -> None:  # noqa: B027
        """Step as above, and fill the next row each time that `every` generations have passed.

        An engine that cannot do that sooner than `step` and `measure` can does nothing.
        """

    @abstractmethod
    def cells(self) -> Cells: ...

    def share_changed(self, generations: int) -> float:
        """About how much of what it steps would change in a pass so long, if it can tell."""
        return 1.0

    @property
    def underway(self) -> int:
        """About how many generations' worth of work it has done beyond `generation`."""
        return 0

    @property
    def most_spans(self) -> int:
        """An upper bound on the spans of its cells."""
        return self.cells().most_spans

    def measure(self) -> tuple[int, Box]:
        """The population and the bounding box."""
        cells = self.cells()
        return cells.population, cells.bounds

    def counts(self) -> dict[int, int]:
        return self.cells().counts()

    def states(self, box: Box) -> NDArray[np.uint8]:
        return self.cells().states(box)
