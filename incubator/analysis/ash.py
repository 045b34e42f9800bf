"""A pattern as separate objects, each on its course, and when any of those would meet."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import lcm

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.cycles import Cycle
from incubator.analysis.separation import separate
from incubator.analysis.species import Species, identify
from incubator.cells import Cells, arrays
from incubator.geometry import Box
from incubator.native import Ints, driver
from incubator.pattern import Pattern
from incubator.pattern.pattern import background_alternates
from incubator.simulation import advance

LEAST_WATCH = 4  # Most periods divide it, and objects that it has shown apart need no more proof.
ONE, OTHER, FIRST, LAST = range(4)  # An encounter: two objects, and the ages when they are near.
_ALWAYS = 2**62
_NEAR = 2.001  # Cells this far apart have a neighbour in common. The excess is for rounding.
_ROUNDING = 1e-15


@dataclass(frozen=True)
class Ash:
    """Object k is `species[kinds[k]]` at `places[k]`, roughly in reading order.

    The objects left each other alone for `watch` generations. A species is None if it did not
    repeat in that time. Objects of different `families` are in different worlds, and never meet.
    An age counts generations from the pattern's own, and may be negative.
    """

    pattern: Pattern
    watch: int
    species: list[Species | None]
    kinds: Ints
    places: Ints
    families: Ints

    @classmethod
    def of(cls, pattern: Pattern, watch: int, within: Box | None = None) -> "Ash":
        """The objects of a slightly later pattern, or those whose first cell is `within` a box."""
        pattern, rows, groups = separate(pattern, watch)
        if within:
            _, firsts, numbered = np.unique(groups, return_index=True, return_inverse=True)
            offsets = rows[firsts[numbered], :2] - within[:2]
            wanted = ((offsets >= 0) & (offsets < within[2:])).all(axis=1)
            rows, groups = rows[wanted], groups[wanted]
        order = np.argsort(groups, kind="stable")
        rows = rows.take(order, axis=0)
        limits = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))
        grid = pattern.topology
        places = rows[limits[:-1]] * (not grid.width, not grid.height, 0)
        shapes = (rows - np.repeat(places, np.diff(limits), axis=0)).tobytes()

        numbers: dict[bytes, int] = {}
        kinds = [
            numbers.setdefault(shapes[start:end], len(numbers))
            for start, end in pairwise((limits * rows.strides[0]).tolist())
        ]
        parity = pattern.generation % 2 if background_alternates(pattern) else 0
        species = [identify(shape, pattern.rule, grid, parity, watch) for shape in numbers]
        families = np.zeros(len(kinds), np.int64)
        return cls(pattern, watch, species, np.array(kinds, np.int64), places, families)

    @cached_property
    def periods(self) -> Ints:
        """Of each object, with 0 for one that did not repeat."""
        periods = [species.cycle.period if species else 0 for species in self.species]
        return np.array(periods, np.int64)[self.kinds]

    @property
    def period(self) -> int:
        return lcm(*set(self.periods.tolist()))

    @property
    def cycle(self) -> Cycle | None:
        """Of the whole, if all its objects keep pace."""
        period, cycles = self.period, (each.cycle for each in self.species if each)
        wholes = {Cycle(period, dx * period // own, dy * period // own) for own, dx, dy in cycles}
        return wholes.pop() if len(wholes) == 1 else None

    @cached_property
    def doubtful(self) -> NDArray[np.bool_]:
        """The objects that did not repeat, or whose every phase has not been seen by a fellow's."""
        joint = self.periods.copy()
        fellows = self._nearness[self._nearness[:, LAST] == _ALWAYS]
        for one, other in ((ONE, OTHER), (OTHER, ONE)):
            np.lcm.at(joint, fellows[:, one], self.periods[fellows[:, other]])
        return np.asarray((joint == 0) | (joint > self.watch))

    @cached_property
    def encounters(self) -> Ints:
        """Every passing, past and future, in which objects come near enough that they may touch."""
        return self._nearness.compress(self._nearness[:, LAST] != _ALWAYS, axis=0)

    @cached_property
    def _nearness(self) -> Ints:
        courses = np.array([each.course if each else np.zeros((2, 3)) for each in self.species])
        courses = courses.reshape(-1, 2, 3)[self.kinds]
        is_plain = (LEAST_WATCH % np.maximum(self.periods, 1) == 0) & ~courses[:, :, 0].any(axis=1)
        watched = np.flatnonzero(~is_plain)
        relatives = np.searchsorted(self.families, self.families[watched, None] + (0, 1))
        pairings = np.column_stack([watched, relatives])
        found = np.empty((len(self.kinds), 4), np.int64)
        while (count := _pair(pairings, courses, self.places, self.periods, found)) > len(found):
            found = np.empty((count, 4), np.int64)
        return found[:count]

    def census(self) -> dict[str, int]:
        """How many there are of each apgcode, commonest first."""
        counts: Counter[str] = Counter()
        for species, count in zip(self.species, np.bincount(self.kinds).tolist(), strict=True):
            assert species
            counts[species.apgcode] += count
        return dict(sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))

    def at(self, age: int, objects: Ints | slice = np.s_[:]) -> Cells:
        """Where these objects' cells would be, if nothing ever disturbed them."""
        kinds, places = self.kinds[objects], self.places[objects]
        parts = [np.zeros((0, 3), np.int64)]
        for kind in set(kinds.tolist()):
            species = self.species[kind]
            assert species
            parts.append((places[kinds == kind, None] + species.rows_at(age)).reshape(-1, 3))
        rows = np.concatenate(parts)
        if self.pattern.rule.states > 2:  # Objects that overlap may disagree on a cell's state.
            rows = rows[np.unique(rows[:, :2], axis=0, return_index=True)[1]]
        return arrays.from_rows(rows)

    def last_clash(self, earliest: int, latest: int = _ALWAYS) -> int | None:
        """The last age in a range at which the rule would not keep every object on its course."""
        passings, age = self.encounters, latest
        while (passings := passings[passings[:, FIRST] <= age]).size:
            age = min(age, int(passings[:, LAST].max()))
            if age < earliest:
                break
            near = np.unique(passings[passings[:, LAST] >= age, :FIRST])
            if not (self._keeps_course(age, near) or self._keeps_course(age, np.s_[:])):
                return age
            age -= 1
        return None

    def _keeps_course(self, age: int, objects: Ints | slice) -> bool:
        parity = (self.pattern.generation + age) % 2
        now = replace(self.pattern, packed=self.at(age, objects), generation=parity)
        return advance(now, 1, engine="tiles", threads=1).packed == self.at(age + 1, objects)


@driver
def _pair(
    pairings: Ints, courses: NDArray[np.float64], places: Ints, periods: Ints, found: Ints
) -> int:
    """List the encounters of some objects, each with a range of others, and count them all.

    Objects that keep pace with each other are near always or never.
    """
    count = 0
    for pairing in pairings:
        one = pairing[0]
        for other in range(pairing[1], pairing[2]):
            first, last = -float(_ALWAYS), float(_ALWAYS)
            for axis in range(2):
                ours, theirs = courses[one, axis], courses[other, axis]
                gap, closing = places[other, axis] - places[one, axis], ours[0] - theirs[0]
                near = _NEAR + _ROUNDING * abs(gap)
                least, most = gap + theirs[1] - ours[2] - near, gap + theirs[2] - ours[1] + near
                if closing:
                    first = max(first, min(least / closing, most / closing))
                    last = min(last, max(least / closing, most / closing))
                elif least > 0 or most < 0:
                    last = -np.inf
            if first <= last and one != other and periods[one] and periods[other]:
                if count < len(found):
                    found[count, ONE], found[count, OTHER] = one, other
                    found[count, FIRST], found[count, LAST] = int(first) - 1, int(last)
                count += 1
    return count
