"""Bit-packed stepping on the plane: tiles, or an enclosure while the whole pattern is busy."""

from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from incubator.cells import Cells
from incubator.cells.spans import SPAN
from incubator.engines.enclosure import LEAST_BUSY, Enclosure, can_enclose, with_room
from incubator.engines.tiles import Tiles
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.pattern import Pattern

_LEAST_AREA, _LEAST_GENERATIONS = 512 * 512, 200  # Less would not repay the moving.
_LEAST_AREA_AT_ONCE = 2048 * 2048  # A smaller pattern may calm down within one step of tiles.
_BUSY_TO_ENTER = 1.5 * LEAST_BUSY  # So that a pattern near the line does not go to and fro.


class Plane:
    name: ClassVar[str] = "tiles"
    underway = 0

    @staticmethod
    def objection(pattern: Pattern) -> str | None:
        return Tiles.objection(pattern)

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self._start, self._threads = pattern, threads
        self._age = self._next_look = 0
        self.inner: Tiles | Enclosure | None = None  # Chosen when the length of the run is known.

    @property
    def most_spans(self) -> int:
        return (self.inner or self._start.packed).most_spans

    def step(self, generations: int) -> int:
        inner, is_long = self.inner, generations >= _LEAST_GENERATIONS
        if inner is None:
            box, spans = self._start.bounds, self._start.packed.most_spans
            is_large = box.width * box.height >= _LEAST_AREA_AT_ONCE
            inner = self._move(is_long and is_large and self._is_crowded(box, spans * SPAN))
        elif isinstance(inner, Enclosure):
            if inner.is_spent:
                inner = self._move(is_long and inner.is_busy)
        elif is_long and self._age > self._next_look and inner.cells_awake > _LEAST_AREA:
            self._next_look = 2 * self._age
            if self._is_crowded(inner.measure()[1], inner.cells_awake):
                with suppress(LimitError):  # With no room for both, tiles carry on.
                    inner = self._move(True)
        done = inner.step(generations)
        self._age += done
        return done

    def measure(self) -> tuple[int, Box]:
        return self.inner.measure() if self.inner else (self._start.population, self._start.bounds)

    def cells(self) -> Cells:
        return self.inner.cells() if self.inner else self._start.packed

    def _is_crowded(self, box: Box, busy_cells: int) -> bool:
        grid = with_room(box)
        return _LEAST_AREA <= grid.width * grid.height < busy_cells / _BUSY_TO_ENTER

    def _move(self, is_busy: bool) -> Tiles | Enclosure:
        now = self._start
        if self.inner:
            now = replace(now, packed=self.cells(), generation=now.generation + self._age)
        self._next_look = 2 * self._age
        self.inner = (Enclosure if is_busy and can_enclose(now) else Tiles)(now, self._threads)
        return self.inner
