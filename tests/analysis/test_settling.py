from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator import ArgumentError, Pattern, Topology, advance, analyze, loads, named
from tests.support import oracle
from tests.support.strategies import seeds

GLIDER = named("glider").cells()
BLOCK = named("block").cells()


def together(*parts, **options):
    return Pattern.from_cells(np.vstack(parts), **options)


@pytest.mark.parametrize(
    ("rle", "lifespan", "population"),
    [
        ("6bo$2o$bo3b3o!", 130, 0),
        ("ob2o$3o$bo!", 148, 28),
        ("3o$obo$obo!", 173, 55),
        ("b2o$2o$bo!", 1103, 116),
        ("bo$3bo$2o2b3o!", 5206, 633),
        ("o3b3o$3o2bo$bo!", 17331, 1744),
        ("bo$obo$bo8$8bo$6bobo$5b2obo2$4b3o!", 29055, 1625),
    ],
)
def test_published_lifespans(rle, lifespan, population):
    found = analyze(loads(rle))
    assert (found.lifespan, found.final_population) == (lifespan, population)
    assert found.kind == ("settles" if population else "dies")


def test_published_ash():
    assert analyze(named("r-pentomino")).census == {
        "xs4_33": 8, "xq4_153": 6, "xs6_696": 4, "xp2_7": 4, "xs6_356": 1, "xs7_2596": 1,
        "xs5_253": 1,
    }  # fmt: skip
    assert analyze(named("acorn")).census == {
        "xp2_7": 41, "xs4_33": 34, "xs6_696": 30, "xq4_153": 13, "xs5_253": 8, "xs7_2596": 5,
        "xs6_356": 3, "xs8_6996": 2, "xs6_25a4": 2, "xs8_69ic": 1,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("name", "kind", "period", "speed"),
    [
        ("block", "still_life", 1, None),
        ("pentadecathlon", "oscillator", 15, None),
        ("glider", "spaceship", 4, "c/4 diagonal"),
        ("hwss", "spaceship", 4, "c/2 orthogonal"),
        ("xq7_3nw17862z6952", "spaceship", 7, "c/7 orthogonal"),
        ("gosper-glider-gun", "grows", 30, None),
        ("langtons-ant", "grows", 104, None),
    ],
)
def test_kinds(name, kind, period, speed):
    found = analyze(named(name), 10**5)
    assert (found.kind, found.period, found.speed) == (kind, period, speed)


def test_the_limit_is_exact():
    assert analyze(named("r-pentomino"), 1103).lifespan == 1103
    assert analyze(named("r-pentomino"), 1102).kind == "unknown"
    assert analyze(named("glider"), 0).displacement == (1, 1)
    with pytest.raises(ArgumentError):
        analyze(named("glider"), -1)


@pytest.mark.parametrize("target", [BLOCK, GLIDER * [-1, -1, 1]], ids=["block", "glider"])
@pytest.mark.parametrize("distance", [5000, 10**15])
def test_a_collision_to_come_is_not_settled(target, distance):
    doomed = together(GLIDER, target + np.array([distance, distance + 1, 0]))
    assert analyze(doomed, 2000).kind == "unknown"
    if distance < 10**6:
        assert analyze(doomed).lifespan > distance


def test_a_gun_aimed_at_an_eater_does_not_grow_for_ever():
    gun = named("gosper-glider-gun").cells()
    eater = loads("2o$obo$2bo$2b2o!").cells()
    fates = {}
    for shift in range(10, 18):
        pair = together(gun, eater + np.array([300 + shift, 300, 0]))
        assert analyze(pair, 900).kind == "unknown"
        if advance(pair, 3000).packed == advance(pair, 3030).packed:
            fates[shift] = analyze(pair)
    assert {(fate.kind, fate.period) for fate in fates.values()} == {("settles", 30)}


@pytest.mark.parametrize("lane", range(-9, 10))
@pytest.mark.parametrize("bystander", ["block", "blinker", "beehive"])
def test_a_near_miss_counts_only_if_a_cell_changes(bystander, lane):
    glider = named("glider")
    other = Pattern.from_cells(named(bystander).cells() + np.array([40 + lane, 40, 0]))
    both = together(glider.cells(), other.cells())

    def is_undisturbed(generation):
        apart = together(*(advance(each, generation).cells() for each in (glider, other)))
        return advance(both, generation).packed == apart.packed

    assert (analyze(both).lifespan == 0) == all(map(is_undisturbed, range(130, 200)))


@settings(max_examples=40)
@given(
    seeds,
    st.sampled_from(list(oracle.SURFACES)),
    st.integers(3, 12),
    st.sampled_from([([3], [2, 3], 2), ([0, 3], [2, 3], 2), ([2], [3, 4, 5], 4)]),
)
def test_on_a_grid_it_is_the_first_state_that_comes_again(seed, surface, side, rule):
    births, survivals, states = rule
    grid = oracle.random_grid(seed, side, side, states=states).astype(int)
    spelling = f"B{''.join(map(str, births))}/S{''.join(map(str, survivals))}/C{states}"
    found = analyze(Pattern.from_array(grid, spelling, Topology(surface, side, side)), 1000)

    seen = {}
    while grid.tobytes() not in seen and len(seen) < 1000:
        seen[grid.tobytes()] = len(seen)
        grid = oracle.run(grid, oracle.life_like(*rule), oracle.SURFACES[surface], 1).astype(int)
    if (first := seen.get(grid.tobytes())) is not None:
        assert (found.lifespan, found.period or 1) == (first, len(seen) - first)
    else:
        assert found.kind == "unknown" or found.lifespan + found.period >= 1000


@pytest.mark.parametrize(
    ("rule", "topology"),
    [("Life", None), ("tlife", None), ("Life", "T0,30"), ("Life", "P40,0"), ("23/3/3", None),
     ("B0123478/S01234678", None), ("B01245/S0125", None)],
)  # fmt: skip
def test_the_population_keeps_its_rhythm_from_the_lifespan_on(rule, topology):
    settled = 0
    for seed in range(6):
        soup = Pattern.from_array(oracle.random_grid(seed, 8, 8), rule, topology)
        found = analyze(soup, 2000)
        if found.kind == "settles":
            settled += 1
            ash = advance(soup, found.lifespan)
            later = [advance(ash, laps * found.period).population for laps in (0, 1, 2, 50)]
            assert later == [found.final_population] * 4
            assert analyze(ash).lifespan == 0
            assert found.lifespan == 0 or analyze(advance(soup, found.lifespan - 1)).lifespan == 1
    assert settled


def test_a_glider_escapes_along_a_tube():
    found = analyze(together(GLIDER, BLOCK - [20, 0, 0], topology="T0,16"))
    assert (found.kind, found.lifespan, found.period) == ("settles", 0, 64)
    assert found.census == {"xq4_153": 1, "xs4_33": 1}
    assert (
        analyze(together(GLIDER, BLOCK + np.array([1600, 0, 0]), topology="T0,16"), 99).period
        is None
    )


def test_a_long_period_is_found_and_an_object_on_a_seam_is_whole():
    found = analyze(named("glider"), topology="T101,103")
    assert (found.kind, found.period, found.apgcode) == ("oscillator", 4 * 101 * 103, None)
    corners = Pattern.from_cells([(-5, -5), (4, -5), (-5, 4), (4, 4)], topology="T10,10")
    assert analyze(corners).census == {"xs4_33": 1}
    ring = analyze(Pattern.from_array([[1, 1, 0], [0, 1, 0], [0, 1, 0]], topology="T3,3"))
    assert (ring.kind, ring.census, ring.mod) == ("still_life", None, None)
    assert analyze(named("blinker"), topology="T9,9").mod == 1


def test_objects_that_keep_pace_are_one_ship_however_it_was_proved():
    pair = together(GLIDER, named("glider").cells() + np.array([30, 0, 0]))
    expected = analyze(pair)
    assert (
        analyze(pair, engine="hashlife") == expected
    )  # It is proved as a whole, and not by objects.
    assert (expected.kind, expected.census) == ("spaceship", {"xq4_153": 2})


@pytest.mark.parametrize("engine", ["auto", "hashlife"])
@pytest.mark.parametrize(
    ("rle", "census"),
    [("o2bo$o2bo$obo$obo!", {"xs4_33": 2}), ("o4bo$bobobo$o4bo$obo2bo!", {"xs5_253": 2})],
)
def test_objects_that_came_from_one_group_are_counted_apart(rle, census, engine):
    """Their population is constant from the start, so a proof is tried before they have parted."""
    assert analyze(loads(rle), engine=engine).census == census
    far_apart = loads(rle) | loads(rle).shift(10**5, 0)  # Too wide for a batch.
    assert analyze(far_apart, engine=engine).census == dict.fromkeys(census, 4)


@pytest.mark.parametrize("distance", [10**6, 10**15])
def test_the_flight_to_a_far_collision_is_skipped(distance):
    near, far = (together(GLIDER, BLOCK + np.array([d, d + 1, 0])) for d in (100, distance))
    expected = analyze(near)
    later = replace(expected, lifespan=expected.lifespan + 4 * (distance - 100))
    assert analyze(far, 10 * distance) == later


@pytest.mark.parametrize("lane", range(-6, 7, 3))
@pytest.mark.parametrize("other", ["block", "lwss", "r-pentomino"])
def test_a_glider_that_flies_alone_still_meets_what_is_in_its_way(other, lane):
    """A batch moves such a glider by arithmetic, and HashLife steps it."""
    x = 640 if other == "lwss" else 200
    chaos = named("diehard").shift(-x, -200)  # It keeps the batch going, and centres it.
    start = chaos | named("glider").shift(30, 30) | named(other).shift(x + lane, 230)
    assert analyze(start) == analyze(start, engine="hashlife")


def test_a_period_is_found_however_much_the_box_grows_on_a_finite_grid():
    """As the glider crosses the edges, its box is as large as the torus."""
    found = analyze(named("glider"), 2000, topology="T300,300")
    assert (found.kind, found.period, found.lifespan) == ("oscillator", 4 * 300, 0)
