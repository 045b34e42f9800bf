"""A pattern as separate periodic objects, with their trajectories and collisions.

`Ash` says what the objects are, where they would be at any age, and whether they ever collide. Only
the ages of their `encounters` need stepping for that.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import lcm

import numpy as np

from incubator.analysis.encounters import ALWAYS, FIRST, LAST, encounters_of
from incubator.analysis.object_types import ObjectType, identify
from incubator.analysis.separation import objects_of, separate
from incubator.cells import NO_CELLS, SpanList
from incubator.cells.span_list import from_rows, of_pieces
from incubator.geometry import Box
from incubator.native import Ints
from incubator.pattern import Pattern, rule_period, with_cells
from incubator.simulation import advance
from incubator.simulation.repeats import Cycle

LEAST_TRACE_LENGTH = 2  # Most ash needs no more.
TRACE_GROWTH = 4  # A trace that proves nothing is retried this many times longer.
_PERIODS_PER_TRACE = 2  # An object is watched alone for this much longer, which finds a glider.


@dataclass(frozen=True)
class Ash:
    """Object k is `types[type_ids[k]]` at `places[k]`, roughly in reading order.

    The objects did not interact for `trace_length` generations. A type is None if it did not
    repeat alone, and `shapes` has its rows. Objects with different `soup_ids` never meet. An age
    counts generations from the pattern's own, and may be negative. `encounters_of` gives the rest.
    """

    pattern: Pattern
    trace_length: int
    shapes: list[bytes]
    types: list[ObjectType | None]
    type_ids: Ints
    places: Ints
    soup_ids: Ints
    encounters: Ints
    unproved: Ints

    @classmethod
    def of(
        cls,
        pattern: Pattern,
        trace_length: int,
        *,
        within: Box | None = None,
        soup_at: Callable[[Ints], Ints] = np.zeros_like,
        on_progress: Callable[[], None] = lambda: None,
    ) -> "Ash":
        """The objects of a slightly later pattern, or those whose first cell is `within` a box.

        `soup_at` gives the soup that each of some rows is in.
        """
        pattern, cells, groups = separate(pattern, trace_length, on_progress)
        rule, grid = pattern.rule, pattern.topology
        if within:
            _, firsts, numbered = np.unique(groups, return_index=True, return_inverse=True)
            offsets = cells[firsts[numbered], :2] - within[:2]
            wanted = ((offsets >= 0) & (offsets < within[2:])).all(axis=1)
            cells, groups = cells[wanted], groups[wanted]
        shapes, type_ids, places = objects_of(pattern, cells, groups)
        parity = pattern.generation % rule_period(pattern).t
        longest = _PERIODS_PER_TRACE * trace_length
        types = []
        for shape in shapes:
            on_progress()
            types.append(identify(shape, rule, grid, parity, longest))
        objects = types, type_ids, places, soup_at(places[:, 1])
        meetings = encounters_of(*objects, rule.range, trace_length)
        return cls(pattern, trace_length, shapes, *objects, *meetings)

    @property
    def period(self) -> int:
        return lcm(*(each.cycle.period for each in self.types if each))

    @property
    def cycle(self) -> Cycle | None:
        """The whole pattern's cycle, if all its objects have the same velocity."""
        period, cycles = self.period, (each.cycle for each in self.types if each)
        scaled = {Cycle(period, dx * period // own, dy * period // own) for own, dx, dy in cycles}
        return scaled.pop() if len(scaled) == 1 else None

    @property
    def encounters_ahead(self) -> Ints:
        return self.encounters.compress(self.encounters[:, LAST] >= 0, axis=0)

    def census(self, objects: Ints | slice = np.s_[:]) -> dict[str, int]:
        """How many of these objects there are of each apgcode, commonest first."""
        counts: Counter[str] = Counter()
        for type_id, count in enumerate(np.bincount(self.type_ids[objects]).tolist()):
            if count:
                counts[self._type(type_id).apgcode] += count
        return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))

    def rows_of(self, one: int) -> Ints:
        """The rows of x, y, state of one object, whether or not it repeats."""
        shape = np.frombuffer(self.shapes[self.type_ids[one]], np.int64).reshape(-1, 3)
        rows: Ints = shape + self.places[one]
        return rows

    def at(self, age: int, objects: Ints | None = None) -> SpanList:
        """Where the cells of these objects, or of all, would be if they never interacted."""
        still, others = self._still_and_others if objects is None else ([], self._by_type(objects))
        if not (still or others):
            return NO_CELLS
        rows = np.concatenate([*still, *_rows_at(age, others)])
        if self.pattern.rule.states > 2:  # Objects that overlap may disagree on a cell's state.
            return from_rows(rows[np.unique(rows[:, :2], axis=0, return_index=True)[1]])
        return of_pieces(rows.take(np.lexsort(rows.T[:2]), axis=0))

    def last_collision(self, earliest: int, latest: int = ALWAYS) -> int | None:
        """The last age in a range at which the objects would not evolve independently."""
        encounters, age = self.encounters, latest
        while len(encounters) and len(encounters := encounters[encounters[:, FIRST] <= age]):
            age = min(age, int(encounters[:, LAST].max()))
            if age < earliest:
                break
            near = np.unique(encounters[encounters[:, LAST] >= age, :FIRST])
            if not (self._are_independent(age, near) or self._are_independent(age, None)):
                return age
            age -= 1
        return None

    def _type(self, type_id: int) -> ObjectType:
        found = self.types[type_id]
        assert found
        return found

    def _by_type(self, objects: Ints | slice) -> list[tuple[ObjectType, Ints]]:
        type_ids, places = self.type_ids[objects], self.places[objects, None]
        return [(self._type(each), places[type_ids == each]) for each in set(type_ids.tolist())]

    @cached_property
    def _still_and_others(self) -> tuple[list[Ints], list[tuple[ObjectType, Ints]]]:
        """A bisection asks for many ages, and the rows of the still lifes are the same at each."""
        by_type = self._by_type(np.s_[:])
        still = [each for each in by_type if each[0].cycle == Cycle(1)]
        return _rows_at(0, still), [each for each in by_type if each[0].cycle != Cycle(1)]

    def _are_independent(self, age: int, objects: Ints | None) -> bool:
        now = with_cells(self.pattern, self.at(age, objects), (self.pattern.generation + age) % 2)
        return advance(now, 1, engine="tiles", threads=1).packed == self.at(age + 1, objects)


def _rows_at(age: int, by_type: list[tuple[ObjectType, Ints]]) -> list[Ints]:
    return [(places + kind.rows_at(age)).reshape(-1, 3) for kind, places in by_type]
