"""Each shipped pattern is what it claims to be."""

import numpy as np
import pytest

import incubator
from incubator import advance, named
from incubator.formats import shipped
from tests.support.peers import shape

# Population, period, and how far it moves in that time.
PERIODIC = {
    "block": (4, 1, 0, 0),
    "tub": (4, 1, 0, 0),
    "boat": (5, 1, 0, 0),
    "beehive": (6, 1, 0, 0),
    "loaf": (7, 1, 0, 0),
    "eater": (7, 1, 0, 0),
    "blinker": (3, 2, 0, 0),
    "toad": (6, 2, 0, 0),
    "beacon": (6, 2, 0, 0),
    "bipole": (8, 2, 0, 0),
    "tripole": (9, 2, 0, 0),
    "quadpole": (10, 2, 0, 0),
    "pentapole": (11, 2, 0, 0),
    "pulsar": (48, 3, 0, 0),
    "figure-eight": (18, 8, 0, 0),
    "pentadecathlon": (12, 15, 0, 0),
    "glider": (5, 4, 1, 1),
    "lwss": (9, 4, 2, 0),
    "mwss": (11, 4, 2, 0),
    "hwss": (13, 4, 2, 0),
    "loafer": (20, 7, -1, 0),
    "copperhead": (28, 10, 0, -1),
    "critters-glider": (4, 4, 2, 0),
    "turn-ship": (6, 4, 0, 1),
    "triangle-glider": (15, 12, -2, 2),
    "code20-ship": (6, 9, 1, 0),
    "partitioned-ship": (2, 12, 1, 1),
    "bsfkl-ship": (6, 1, 1, 0),
    "relapsing-ship": (7, 30, 3, 3),
    "bug": (68, 6, -5, 0),
}
# The generation at which it settles, and its population there.
LONG_LIVED = {
    "cell": (1, 0),
    "herschel": (128, 24),
    "diehard": (130, 0),
    "b-heptomino": (148, 28),
    "pi-heptomino": (173, 55),
    "r-pentomino": (1103, 116),
    "acorn": (5206, 633),
    "rabbits": (17331, 1744),
    "lidka": (29055, 1625),
}
TESTED_ALONE = {
    "billiard-gate",
    "gosper-glider-gun",
    "simkin-glider-gun",
    "snark",
    "switch-engine",
    "puffer-train",
    "replicator",
}
TESTED_WITH_THEIR_MODELS = {
    "bosco",
    "gas-chambers",
    "growing-wire",
    "ising-droplet",
    "langtons-ant",
    "lifehistory-r",
    "painter-seed",
    "rho-spirals",
    "rps-spiral",
    "wireworld-clock",
}


def cell_set(pattern, dx=0, dy=0):
    return {(x + dx, y + dy) for x, y, _ in pattern.cells().tolist()}


def test_every_pattern_has_a_test():
    assert {path.stem for path in shipped.paths()} == {
        *PERIODIC,
        *LONG_LIVED,
        *TESTED_ALONE,
        *TESTED_WITH_THEIR_MODELS,
    }


@pytest.mark.parametrize("name", PERIODIC)
def test_periodic(name):
    population, period, dx, dy = PERIODIC[name]
    start = named(name)
    assert start.population == population
    assert cell_set(advance(start, period)) == cell_set(start, dx, dy)
    assert all(shape(advance(start, sooner)) != shape(start) for sooner in range(1, period))


@pytest.mark.parametrize("name", LONG_LIVED)
def test_long_lived(name):
    lifespan, population = LONG_LIVED[name]
    before = advance(named(name), lifespan - 1)
    populations = [advance(before, more).population for more in (0, 1, 60, 61)]
    assert populations[1] == populations[3] == population
    assert populations[0] != populations[2]


def test_known_boxes_and_populations():
    assert advance(named("r-pentomino"), 1103).bounds[2:] == (501, 525)
    assert advance(named("lidka"), 29056).population == 1623


@pytest.mark.parametrize(("name", "period"), [("gosper", 30), ("simkin", 120)])
def test_a_gun_fires_a_glider_in_each_period(name, period):
    gun = named(f"{name}-glider-gun")
    for shots in (1, 2, 10):
        assert cell_set(gun) < cell_set(advance(gun, period * shots))
        assert advance(gun, period * shots).population == 36 + 5 * shots


def test_the_snark_turns_its_glider_and_is_whole_again():
    start = named("snark")
    incoming = start.crop(2, 20, 3, 3)
    snark = start - incoming
    assert advance(snark, 1).packed == snark.packed
    later = advance(start, 200)
    assert cell_set(snark) < cell_set(later)
    before, after = (incubator.analyze(each) for each in (incoming, later - snark))
    assert before.apgcode == after.apgcode == "xq4_153"
    assert np.dot(before.displacement, after.displacement) == 0


def test_the_switch_engine_comes_back_further_on():
    engine = named("switch-engine")
    assert cell_set(engine, -8, -8) < cell_set(advance(engine, 96))
    fate = incubator.analyze(engine)
    assert (fate.lifespan, fate.final_population) == (3911, 842)


def test_the_b_heptomino_makes_a_herschel():
    later = advance(named("b-heptomino"), 20)
    assert any(len(later.find(each)) for each in named("herschel").orientations())


def test_the_puffer_flies_at_half_light_speed_and_leaves_debris():
    start = named("puffer-train")
    later = advance(start, 1400)
    assert later.bounds.right == start.bounds.right + 700
    assert later.bounds.x < 10
    assert later.population > 1000


def test_the_replicator_copies_itself():
    start = named("replicator")
    assert cell_set(advance(start, 12)) == cell_set(start, -2, -2) | cell_set(start, 2, 2)


def test_the_billiard_gate_sends_balls_down_its_and_tracks_only_if_both_come():
    both = named("billiard-gate")
    upper = both.crop(0, 0, 5, 10)

    def tracks(start):
        """The diagonal that each cell is on: a falling one below the gate, a rising one above."""
        return sorted(x - y if y > 10 else x + y for x, y in cell_set(advance(start, 100)))

    assert (tracks(upper), tracks(both - upper)) == ([0, 0], [19, 19])
    assert tracks(both) == [-4, -4, 15, 15]


@pytest.mark.parametrize("rule", ["B3/S23", "B36/S125"])
def test_the_turn_ship_needs_both_rules(rule):
    assert incubator.analyze(named("turn-ship"), rule=rule).kind != "spaceship"


def test_the_eater_swallows_a_glider():
    glider = named("glider").cells() - np.array([6, 6, 0])
    both = incubator.Pattern.from_cells(np.vstack([named("eater").cells(), glider]))
    assert cell_set(advance(both, 40)) == cell_set(named("eater"))


def test_names_are_forgiving_and_suggest():
    assert named("Gosper Glider_Gun") == named("gosper-glider-gun")
    with pytest.raises(incubator.ArgumentError, match="did you mean glider"):
        named("glidr")
