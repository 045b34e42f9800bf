"""The core of a pattern: all of it but the ships that have escaped.

In a series, only the last generation is separated into objects. Each ship that has escaped there
is followed back, for as long as its cells are where its course would put them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.objects import Copies, Separated
from incubator.geometry import Box
from incubator.native import Ints
from incubator.pattern import Pattern, with_cells
from incubator.topology import PLANE


@dataclass(frozen=True)
class CoreFinder:
    """`cores` as a picture's view. Unlike a function's, its text can identify a job's settings."""

    def __call__(self, series: Sequence[Pattern]) -> list[Box]:
        return cores(series)


def cores(series: Sequence[Pattern]) -> list[Box]:
    """The box around the core of each generation in `series`, which is one run in order."""
    if series[-1].topology.has_edges:
        return [each.bounds for each in series]
    last = Separated.of(series[-1])
    fleets, boxes = _escaped(last), []
    for pattern in reversed(series):
        core, age = pattern, pattern.generation - last.pattern.generation
        if pattern.rule.odd_states_are_alive:  # A ship's trail would reach as far as the ship.
            core = with_cells(pattern, pattern.packed.odd_cells())
        for index, fleet in enumerate(fleets):
            are_there = _are_in(pattern, ships := fleet.rows_at(age, PLANE))
            fleets[index] = fleet._replace(places=fleet.places[are_there])
            core -= _cells_of(ships[are_there])
        fleets = [each for each in fleets if len(each.places)]
        boxes.append(core.bounds)
    return boxes[::-1]


def _escaped(found: Separated) -> list[Copies]:
    """The ships that are outside the box of all else, and will never enter it."""
    fleets = [each for each in found.repeating if each.type.cycle.moves]
    rest = found.pattern
    for fleet in fleets:
        rest -= _cells_of(fleet.rows_at(0, PLANE))
    box, escaped = rest.bounds, []
    for fleet in fleets if rest else ():
        ships, way = fleet.rows_at(0, PLANE)[..., :2], np.array(fleet.type.cycle[1:])
        is_past = (ships.min(axis=1) > (box.right, box.bottom)) & (way >= 0)
        is_before = (ships.max(axis=1) < (box.x, box.y)) & (way <= 0)
        escaped.append(fleet._replace(places=fleet.places[(is_past | is_before).any(axis=1)]))
    return [each for each in escaped if len(each.places)]


def _cells_of(ships: Ints) -> Pattern:
    return Pattern.from_cells(ships.reshape(-1, 3)[:, :2])


def _are_in(pattern: Pattern, ships: Ints) -> NDArray[np.bool_]:
    """For each of `ships[ship, cell]`, whether all its cells are alive in the pattern."""
    missing = (_cells_of(ships) - pattern).cells()
    row = np.dtype((np.void, 2 * ships.itemsize))
    own, lacking = (np.ascontiguousarray(each[..., :2]).view(row) for each in (ships, missing))
    return np.asarray(~np.isin(own, lacking).any(axis=(1, 2)))
