"""The dense engine on the plane, for a pattern that is busy all over its box.

The pattern runs on a grid with room all round, and never for longer than light needs to cross
that room. So it cannot tell the difference. It gets a larger grid when the room runs out.
"""

from dataclasses import replace
from typing import ClassVar

from incubator.cells import Cells
from incubator.cells.spans import SPAN
from incubator.engines.dense import Dense
from incubator.engines.dense.layout import Layout
from incubator.engines.tiles.table import MARGIN
from incubator.geometry import Box
from incubator.limits import is_affordable
from incubator.pattern import Pattern
from incubator.rules.rule import fills_empty_space
from incubator.topology import Topology

LEAST_BUSY = 0.4  # Tiles spend about two and a half times as much on a cell that is awake.
_LEAST_ROOM, _SIDES_PER_ROOM = 32, 12


def can_enclose(pattern: Pattern) -> bool:
    """A rule too costly to weave would gain little, and its passes are too short to watch."""
    grid = with_room(pattern.bounds)
    layout = Layout.of(grid.width, pattern.rule)
    size = grid.width * grid.height * layout.planes  # A byte a cell covers every copy in a move.
    return layout.depth >= MARGIN and not fills_empty_space(pattern.rule) and is_affordable(size)


def with_room(box: Box) -> Box:
    return box.padded(2 * _LEAST_ROOM + min(box.width, box.height) // _SIDES_PER_ROOM)


class Enclosure:
    name: ClassVar[str] = "dense"

    def __init__(self, pattern: Pattern, threads: int) -> None:
        box = with_room(pattern.bounds)
        grid = Topology("bordered", box.width, box.height)
        self._grid = grid.box
        self._dx, self._dy = box.x - grid.box.x, box.y - grid.box.y
        cells = pattern.packed.moved(-self._dx, -self._dy)
        self._dense = Dense(
            replace(pattern, packed=cells, topology=grid), threads, reaches_edges=False
        )
        self._room, self.is_busy = pattern.bounds.x - box.x - 1, True
        self._is_due_a_look = True
        self.most_spans = box.width * box.height // SPAN

    @property
    def is_spent(self) -> bool:
        """Whether the pattern should move out, to tiles or to more room."""
        return self._room < _LEAST_ROOM or not self.is_busy

    def step(self, generations: int) -> int:
        """Every other step is one pass of tiles long, to see how much they could sleep through."""
        done = self._dense.step(min(generations, MARGIN if self._is_due_a_look else self._room))
        if done == MARGIN and self._is_due_a_look:
            self.is_busy = self._dense.share_changed() >= LEAST_BUSY
        self._is_due_a_look = not self._is_due_a_look
        self._room -= done
        if self._room < 4 * _LEAST_ROOM:
            box, grid = self._dense.measure()[1], self._grid
            gaps = box.x - grid.x, box.y - grid.y, grid.right - box.right, grid.bottom - box.bottom
            self._room = min(gaps) - 1
        return done

    def measure(self) -> tuple[int, Box]:
        population, box = self._dense.measure()
        moved = box._replace(x=box.x + self._dx, y=box.y + self._dy)
        return population, moved if population else box

    def cells(self) -> Cells:
        return self._dense.cells().moved(self._dx, self._dy)
