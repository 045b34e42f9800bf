"""Decision diagrams: any function of a 3×3 patch, with up to 256 states.

A diagram asks for the state of each cell of `ORDER` in turn. `levels[i][node, state]` is the node
of the next level to go on from, and in the last level it is the answer. The first level has one
node. No level holds a node twice or one that cannot be reached, and nodes are sorted, so equal
functions have equal diagrams.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incubator.rules.neighbourhood import CENTRE, NE, NW, SE, SW, E, N, S, W, bits

ORDER = (NW, NE, SW, SE, N, W, E, S, CENTRE)  # Golly's rule trees ask in this order too.


class Diagram:
    def __init__(self, levels: Sequence[NDArray[Any]]) -> None:
        """From levels of the right shape, in which every node can be reached."""
        self.states: int = levels[0].shape[1]
        self.levels: list[NDArray[np.int32]] = []
        renumbered = np.arange(self.states)
        for level in reversed(levels):
            nodes, renumbered = np.unique(renumbered[level], axis=0, return_inverse=True)
            renumbered = renumbered.reshape(-1)
            self.levels.insert(0, nodes.astype(np.int32))

    @classmethod
    def from_table(cls, table: bytes) -> "Diagram":
        """From a two-state rule's table of 512 patches."""
        patches = np.zeros(1, np.int64)
        levels: list[NDArray[Any]] = []
        for offset in ORDER:
            patches = (patches[:, None] | [0, bits([offset])]).reshape(-1)
            levels.append(np.arange(len(patches)).reshape(-1, 2))
        levels[-1] = np.frombuffer(table, np.uint8)[patches].reshape(-1, 2)
        return cls(levels)
