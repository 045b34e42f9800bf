"""When periodic objects come near enough to interact, found from their trajectories.

An object stays in a box that moves at its velocity. As one object sees them, the others fly along
straight lanes or keep their places. So they are filed by lane, and it is compared only with those
of its own lane and the next.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.object_types import ObjectType
from incubator.native import Array2D, Ints, Ints2D, driver
from incubator.native.primitives import OTHER_MIXER, shift_down

ONE, OTHER, FIRST, LAST = range(4)  # An encounter: two objects, and the ages when they are near.
ALWAYS = 2**62

_PERIOD, _AXES = 0, 1  # A type's row: its period or 0, and then its trajectory along each axis.
_NO_TRAJECTORY = (0.0,) * 7
_NEAR = 2.001  # Cells so many ranges apart have a neighbour in common. The excess is for rounding.
_ROUNDING = 1e-15  # Bounds the relative error of a distance held as a float.
_END = -1


class _Trajectories(NamedTuple):
    types: Array2D[np.float64]
    type_ids: Ints
    places: Ints2D
    soup_ids: Ints
    reach: int
    trace_length: int


class _Lanes(NamedTuple):
    """A hash table of one soup's objects, by their velocities and lanes as seen from one velocity.

    The soup has the same stretch of each of the last three arrays as it has of the objects.
    """

    velocities: Array2D[np.float64]  # The distinct ones, as rows of x, y.
    velocity_ids: Ints  # Of each type.
    scale: NDArray[np.float64]  # For x and y. It brings objects that are near within 1.
    keys: Ints
    heads: Ints  # The first object in each bucket.
    nexts: Ints  # The next object in the bucket of each.


class _Findings(NamedTuple):
    encounters: Ints2D
    joint: Ints  # For each object, the period that it has with all that are always near it.


def encounters_of(
    types: list[ObjectType | None],
    type_ids: Ints,
    places: Ints,
    soup_ids: Ints,
    reach: int,
    trace_length: int,
) -> tuple[Ints, Ints]:
    """Every encounter, past or future, and the objects that the trace says too little about.

    Such an object has no period, or is always near others with a joint period beyond the trace.
    """
    rows = [(each.cycle.period, *each.trajectory) if each else _NO_TRAJECTORY for each in types]
    table = np.array(rows, float).reshape(-1, 7)
    objects = _Trajectories(table, type_ids, places, soup_ids, reach, trace_length)
    numbers: dict[tuple[float, ...], int] = {}
    velocity_ids = [numbers.setdefault(row[_AXES::3], len(numbers)) for row in rows]
    lanes = _Lanes(
        np.array([*numbers], float).reshape(-1, 2),
        np.array(velocity_ids, np.int64),
        np.empty(2),
        *np.empty((3, len(places)), np.int64),
    )
    found = _Findings(np.empty((len(places), 4), np.int64), np.empty(len(places), np.int64))
    while (count := _list_encounters(objects, lanes, found)) > len(found.encounters):
        found = found._replace(encounters=np.empty((count, 4), np.int64))
    return found.encounters[:count], (found.joint > trace_length).nonzero()[0]


@driver
def _list_encounters(objects: _Trajectories, lanes: _Lanes, found: _Findings) -> int:
    """Count the encounters, and list those that fit."""
    soup_ids, total = objects.soup_ids, len(objects.places)
    for axis in range(2):
        lanes.scale[axis] = 1 / _lane_width(objects, axis)
    for one in range(total):
        found.joint[one] = 1 if objects.types[objects.type_ids[one], _PERIOD] else ALWAYS
    count = start = 0
    for end in range(1, total + 1):
        if end == total or soup_ids[end] != soup_ids[start]:
            count, start = _list_in_soup(objects, lanes, start, end, found, count), end
    return count


def _list_in_soup(
    objects: _Trajectories, lanes: _Lanes, start: int, end: int, found: _Findings, count: int
) -> int:
    """Give the new count. The soup is filed once for each velocity that outlasts the trace."""
    for velocity in range(len(lanes.velocities)):
        is_filed = False
        for one in range(start, end):
            type_id = objects.type_ids[one]
            if lanes.velocity_ids[type_id] != velocity or not _outlasts_trace(objects, type_id):
                continue
            if not is_filed:
                _file(objects, lanes, start, end, velocity)
                is_filed = True
            count = _visit(objects, lanes, start, end, one, found, count)
    return count


def _outlasts_trace(objects: _Trajectories, type_id: int) -> bool:
    """If neither of two objects does, the trace has shown all that they do together."""
    row = objects.types[type_id]
    period, moves = int(row[_PERIOD]), row[_AXES] != 0 or row[_AXES + 3] != 0
    return period != 0 and (moves or objects.trace_length % period != 0)


def _lane_width(objects: _Trajectories, axis: int) -> float:
    """More than the distance along an axis between the places of any objects that are near."""
    least = most = farthest = 0.0
    for row in objects.types:
        least, most = min(least, row[_AXES + 3 * axis + 1]), max(most, row[_AXES + 3 * axis + 2])
    for place in objects.places:
        farthest = max(farthest, abs(float(place[axis])))
    return (most - least + _NEAR * objects.reach) * 1.001 + 16 * _ROUNDING * farthest


def _lane(lanes: _Lanes, place: Ints, ours: int, theirs: int) -> tuple[int, int, int]:
    """The lane through a place that one velocity takes as seen from another, and how far along it.

    Last is how many steps along the lane to look each way. Only equal velocities need to.
    """
    scale, velocities = lanes.scale, lanes.velocities
    x, y = place[0] * scale[0], place[1] * scale[1]
    dx = (velocities[ours, 0] - velocities[theirs, 0]) * scale[0]
    dy = (velocities[ours, 1] - velocities[theirs, 1]) * scale[1]
    if ours == theirs:
        return int(x), int(y), 1
    return int((x * dy - y * dx) / (abs(dx) + abs(dy))), 0, 0


def _key(velocity: int, lane: int, along: int) -> int:
    return ((velocity * OTHER_MIXER + lane) * OTHER_MIXER + along) * OTHER_MIXER


def _bucket(key: int, start: int, end: int) -> int:
    return start + (shift_down(key, 33) * (end - start) >> 31)


def _file(objects: _Trajectories, lanes: _Lanes, start: int, end: int, ours: int) -> None:
    for bucket in range(start, end):
        lanes.heads[bucket] = _END
    for other in range(start, end):
        theirs = lanes.velocity_ids[objects.type_ids[other]]
        lane, along, _ = _lane(lanes, objects.places[other], ours, theirs)
        lanes.keys[other] = _key(theirs, lane, along)
        bucket = _bucket(lanes.keys[other], start, end)
        lanes.nexts[other], lanes.heads[bucket] = lanes.heads[bucket], other


def _visit(
    objects: _Trajectories,
    lanes: _Lanes,
    start: int,
    end: int,
    one: int,
    found: _Findings,
    count: int,
) -> int:
    """Compare an object with all in the lanes around it. Give the new count of encounters."""
    ours = lanes.velocity_ids[objects.type_ids[one]]
    for theirs in range(len(lanes.velocities)):
        lane, along, steps = _lane(lanes, objects.places[one], ours, theirs)
        for its_lane in range(lane - 1, lane + 2):
            for its_along in range(along - steps, along + steps + 1):
                key = _key(theirs, its_lane, its_along)
                other = lanes.heads[_bucket(key, start, end)]
                while other != _END:
                    if lanes.keys[other] == key and other != one:
                        count += _compare(objects, one, other, found, count)
                    other = lanes.nexts[other]
    return count


def _compare(objects: _Trajectories, one: int, other: int, found: _Findings, row: int) -> bool:
    """Whether two have an encounter. Objects of one velocity are near either always or never."""
    encounters, joint = found
    period = int(objects.types[objects.type_ids[one], _PERIOD])
    their_period = int(objects.types[objects.type_ids[other], _PERIOD])
    first, last = _interval(objects, one, other)
    if first > last or not their_period:
        return False
    if last == ALWAYS:
        together = _multiple(period, their_period, objects.trace_length)
        joint[one] = _multiple(joint[one], together, objects.trace_length)
        joint[other] = _multiple(joint[other], together, objects.trace_length)
        return False
    if row < len(encounters):
        encounters[row, ONE], encounters[row, OTHER] = one, other
        encounters[row, FIRST], encounters[row, LAST] = int(first) - 1, int(last)
    return True


def _interval(objects: _Trajectories, one: int, other: int) -> tuple[float, float]:
    first, last = -float(ALWAYS), float(ALWAYS)
    for axis in range(2):
        ours = objects.types[objects.type_ids[one], _AXES + 3 * axis :]
        theirs = objects.types[objects.type_ids[other], _AXES + 3 * axis :]
        gap, closing = objects.places[other, axis] - objects.places[one, axis], ours[0] - theirs[0]
        near = _NEAR * objects.reach + _ROUNDING * abs(gap)
        least, most = gap + theirs[1] - ours[2] - near, gap + theirs[2] - ours[1] + near
        if closing:
            first = max(first, min(least / closing, most / closing))
            last = min(last, max(least / closing, most / closing))
        elif least > 0 or most < 0:
            last = -np.inf
    return first, last


def _multiple(one: int, other: int, most: int) -> int:
    """The least common multiple, or else any number above `most`."""
    multiple = one
    while multiple <= most and multiple % other:
        multiple += one
    return multiple
