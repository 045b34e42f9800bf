import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator import Pattern, analyze, named, objects
from incubator.analysis.encounters import encounters_of
from incubator.analysis.object_types import ObjectType
from tests.support.strategies import seeds

NAMES = ["glider", "lwss", "loafer", "block", "pentadecathlon"]
TRACE_LENGTH = 8


@pytest.fixture(scope="module")
def types():
    turns = "identity", "rcw", "flip", "rccw"
    return [ObjectType.of(named(name).transform(turn), 16) for name in NAMES for turn in turns]


def overlap(one, other, gap):
    """The ages at which two boxes are within two cells, give or take rounding."""
    first, last = -np.inf, np.inf
    for axis in range(2):
        ours, theirs = (each.trajectory[3 * axis : 3 * axis + 3] for each in (one, other))
        ends = gap[axis] + np.array([theirs[1] - ours[2] - 2.001, theirs[2] - ours[1] + 2.001])
        if closing := ours[0] - theirs[0]:
            first, last = max(first, min(ends / closing)), min(last, max(ends / closing))
        elif ends[0] > 0 or ends[1] < 0:
            return None
    return (first, last) if first <= last else None


@settings(max_examples=20)
@given(seeds, st.sampled_from([30, 300]), st.sampled_from([0, -(2**40), 2**59]))
def test_lanes_miss_no_pair(each_way_to_compile, types, seed, side, offset):
    random, count = np.random.default_rng(seed), 60
    type_ids, soups = random.integers(len(types), size=count), np.arange(count) // 40
    places = (random.integers(-side, side, (count, 3)) + offset) * (1, 1, 0)
    found, _ = encounters_of(types, type_ids, places, soups, 1, TRACE_LENGTH)

    expected = []
    for one, other in np.argwhere(soups[:, None] == soups).tolist():
        ours, theirs = types[type_ids[one]], types[type_ids[other]]
        ages = overlap(ours, theirs, places[other] - places[one])
        if ages and ages[1] < np.inf and (ours.cycle.moves or TRACE_LENGTH % ours.cycle.period):
            expected.append([one, other, int(ages[0]) - 1, int(ages[1])])
    assert expected
    assert sorted(found.tolist()) == expected


def test_neighbours_of_one_velocity_need_a_trace_of_their_joint_period(types):
    type_ids = np.array([4 * NAMES.index(name) for name in ["pentadecathlon", "block", "block"]])
    for x in range(-40, 40):
        places = np.array([[x, 0, 0], [x + 4, 4, 0], [x + 40, 0, 0]])
        _, unproved = encounters_of(types, type_ids, places, 0 * type_ids, 1, TRACE_LENGTH)
        assert unproved.tolist() == [0, 1]


def test_one_block_is_found_in_the_way_of_a_large_fleet():
    corners = np.argwhere(np.ones((100, 100))) * 10
    fleet = Pattern.from_cells((corners[:, None] + named("glider").cells()[:, :2]).reshape(-1, 2))
    assert len(objects(fleet)) == 10_000
    beside, ahead = (fleet | named("block").shift(5000 + x, 5000) for x in (1020, 990))
    assert analyze(beside).census == {"xq4_153": 10_000, "xs4_33": 1}
    assert analyze(ahead).census["xq4_153"] == 9_999
