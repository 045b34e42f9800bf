import csv
import json
from collections import Counter
from functools import reduce
from operator import or_
from pathlib import Path

import pytest

from incubator import (
    GridError,
    IncubatorError,
    Pattern,
    RuleError,
    advance,
    analyze,
    loads,
    named,
    objects,
    rewind,
    soup,
    write,
)

GLIDER, BLOCK = named("glider"), named("block")
SHUTTLE = loads("9bo$7bobo$6bobo$2o3bo2bo11b2o$2o4bobo11b2o$7bobo$9bo!")


def codes(pattern):
    """They are checked to be the pattern, with no cell twice, in reading order."""
    parts = objects(pattern)
    assert reduce(or_, (part.pattern for part in parts)).packed == pattern.packed
    assert sum(part.pattern.population for part in parts) == pattern.population
    firsts = [part.pattern.cells()[0, 1::-1].tolist() for part in parts]
    assert firsts == sorted(firsts)
    return [part.apgcode or part.kind for part in parts]


@pytest.mark.parametrize("name", ["toad", "beacon", "lwss", "hwss", "pulsar", "pentadecathlon"])
def test_an_object_is_one_part_in_every_phase(name):
    whole = analyze(named(name))
    for age in range(whole.period):
        phase = advance(named(name), age)
        (part,) = objects(phase)
        assert part[:4] == (whole.apgcode, whole.kind, whole.period, whole.displacement)
        assert (part.pattern.packed, part.pattern.generation) == (phase.packed, age)


@pytest.mark.parametrize("topology", [None, "T96,96", "P96,96"])
def test_the_objects_of_ash_are_its_census(topology):
    ash = advance(soup(0.5, 96, seed=4, topology=topology), 12_000)
    found = Counter(codes(ash))
    if topology != "P96,96":  # Its walls may hold an object up.
        assert found == analyze(ash).census
    assert found.total() > 20


def test_an_object_may_straddle_the_corner_of_a_torus():
    toad = advance(named("toad"), 1, topology="T20,20").shift(10, 10)
    assert codes(toad) == ["xp2_7e"]
    assert rewind(advance(GLIDER, 1000, topology="T9,7"), 1000) == advance(
        GLIDER, 0, topology="T9,7"
    )


@pytest.mark.parametrize(
    ("ship", "other"),
    [
        (GLIDER, named("pulsar").shift(12, 12)),
        (GLIDER, named("pentadecathlon").shift(12, 14)),
        (GLIDER, SHUTTLE.shift(3, 12)),
        (named("lwss"), named("lwss").transform("flip_x").shift(24, 1)),
    ],
)
def test_objects_are_apart_until_the_generation_in_which_they_meet(ship, other):
    expected, met = sorted([*codes(ship), *codes(other)]), False
    assert len(expected) == 2
    for _ in range(80):
        if len((ship | other).components()) == len(ship.components()) + len(other.components()):
            assert sorted(codes(ship | other)) == expected
        later = advance(ship | other, 1)
        ship, other = advance(ship, 1), advance(other, 1)
        if met := later != ship | other:
            break
    assert met


def test_what_does_not_repeat_is_active():
    assert objects(BLOCK - BLOCK) == []
    assert codes(named("r-pentomino") | BLOCK.shift(6, 0)) == ["active", "xs4_33"]
    assert objects(named("r-pentomino"))[0][:4] == (None, "active", None, None)
    assert Counter(codes(advance(named("gosper-glider-gun"), 300)))["xq4_153"] == 10
    assert "active" in codes(soup(0.5, 32, seed=1, rule="Seeds"))


@pytest.mark.parametrize(
    "rle", ["o2bo$4o2$4o3b2obo$o2bo4b2o$7b3o!", "4b2o3bob2o$3bo2bo2b4o$3bobo5bo$b2obo$o2bo$obo$bo!"]
)
def test_a_heap_is_active_even_if_it_has_the_cells_of_an_object_that_it_will_leave(rle):
    assert sorted(code[:2] for code in codes(loads(rle))) == ["ac", "xs"]


def test_an_object_in_pieces_is_found_just_before_something_reaches_it():
    assert codes(loads("o2bo$4o2$4o2b3o$o2bo2b4o$6bob2o!")) == ["xs12_raar", "active"]


def test_an_object_must_repeat_on_its_grid():
    blinker = advance(loads("3o!"), 0, topology="P10,10")
    for dx, dy, kind in (0, -4, "xp2_7"), (0, -5, "active"), (-4, 3, "xp2_7"), (0, 4, "active"):
        placed = blinker.shift(dx, dy)
        assert codes(placed) == [kind]
        assert (advance(placed, 2).packed == placed.packed) == (kind != "active")
    for side, kind in (4, "active"), (5, "xq4_153"):
        assert codes(advance(GLIDER.shift(-1, -1), 0, topology=f"T{side},{side}")) == [kind]


def test_an_active_part_may_straddle_the_corner_of_a_torus():
    assert codes(advance(named("r-pentomino"), 0, topology="T20,20").shift(9, 9)) == ["active"]


def test_objects_that_only_brush_sparks_can_be_rewound():
    start = loads("19bo2bo$18bo$18bo3bo$18b4o5$2bo4bo$2ob4ob2o$2bo4bo!")
    assert rewind(advance(start, 97), 97) == start
    with pytest.raises(IncubatorError, match="would have met 63 generations earlier"):
        rewind(advance(start, 97), 63)


def test_an_object_of_a_history_rule_is_its_live_cells():
    trail = advance(GLIDER, 40, rule="LifeHistory")
    assert [(part.apgcode, part.pattern.population) for part in objects(trail)] == [("xq4_153", 5)]
    assert rewind(trail, 40) == advance(GLIDER, 0, rule="LifeHistory")


@pytest.mark.parametrize(
    ("rule", "rle"),
    [
        ("Life", "bo$2bo$3o8b3o!"),
        ("BriansBrain", "2A$2B!"),
        ("BBM", "o!"),
        ("B3/S23|B36/S23", "bo$2bo$3o!"),
        ("B0123478/S01234678", "bo$2bo$3o!"),
    ],
)
@pytest.mark.parametrize("generations", [1, 6, 51])
def test_rewinding_undoes_advancing(rule, rle, generations):
    start = loads(rle, rule=rule).shift(4, -2)
    assert rewind(advance(start, generations), generations) == start
    earlier = rewind(start, generations)
    assert earlier.generation <= 1 and advance(earlier, generations).packed == start.packed


def test_a_long_rewinding_is_quick_and_stops_at_generation_0():
    earlier = rewind(GLIDER | BLOCK.shift(9, 9), 4 * 10**12)
    assert earlier == GLIDER.shift(-(10**12), -(10**12)) | BLOCK.shift(9, 9)


def test_rewinding_through_a_collision_names_the_objects():
    pattern = GLIDER.shift(30, 30) | BLOCK | named("tub").shift(0, 20)
    met = r"the (glider at \(30, 30\)|block at \(0, 0\)| and |the )+ would have met (\d+) gen"
    with pytest.raises(IncubatorError, match=met) as failure:
        rewind(pattern, 10**9)
    ago = int(failure.value.message.split()[-3])
    assert advance(rewind(pattern, ago - 1), ago - 1).packed == pattern.packed
    with pytest.raises(IncubatorError, match="would have met"):
        rewind(pattern, ago)
    with pytest.raises(IncubatorError, match=r"the active part at \(0, 0\) does not repeat"):
        rewind(named("r-pentomino"), 1)
    with pytest.raises(IncubatorError, match=r"the glider at \(-1, -1\) would"):
        rewind(advance(GLIDER, 0, topology="P20,20"), 400)


def test_a_surface_that_has_no_objects_says_so():
    with pytest.raises(GridError, match="plain torus"):
        objects(advance(GLIDER, 0, topology="K20*,20"))
    with pytest.raises(RuleError, match="left to chance"):
        objects(Pattern.from_cells([(0, 0)], "Async(Life,0.5):T8,8"))
    with pytest.raises(RuleError, match="on a grid"):
        rewind(Pattern.from_cells([(0, 0)], "BBM:T8,8"), 2)


def test_the_command_lists_objects_and_rewinds_first(incubate):
    write(named("toad") | GLIDER.shift(9, 9), "two.rle")
    assert [
        " ".join(line.split()) for line in incubate("objects two.rle").out.splitlines()[1:]
    ] == [
        "xp2_7e toad oscillator 2 - 6 0 0 4 2",
        "xq4_153 glider spaceship 4 1,1 5 9 9 3 3",
    ]
    glider = json.loads(
        incubate("objects two.rle --json --shift 100,0 --rewind 4").out.splitlines()[1]
    )
    assert (glider["displacement"], glider["x"], glider["y"]) == ([1, 1], 108, 8)
    incubate("objects two.rle two.rle -o all.csv")
    rows = csv.DictReader(Path("all.csv").read_text().splitlines())
    assert [row["common_name"] for row in rows] == ["toad", "glider"] * 2
    incubate("objects two.rle two.rle --crop 50,50,1,1 -o all.csv")
    assert Path("all.csv").read_text().splitlines() == [",".join(rows.fieldnames)]
    failed = incubate("two.rle --rewind 100")
    assert failed.status == 1 and "toad at (0, 0)" in failed.err and not failed.out
