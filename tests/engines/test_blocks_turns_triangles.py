"""Rules that depend on time and place, on every engine and surface."""

from dataclasses import replace

import numpy as np
import pytest

from incubator import GridError, Pattern, Topology, advance, advance_batch
from tests.support import oracle
from tests.support import phase_oracle as plain

CRITTERS = [15, 14, 13, 3, 11, 5, 6, 1, 7, 9, 10, 2, 12, 4, 8, 0]
LOPSIDED = [0, 10, 1, 7, 8, 15, 14, 4, 12, 13, 9, 3, 2, 11, 6, 5]
BILLIARDS = [0, 8, 4, 3, 2, 5, 9, 7, 1, 6, 10, 11, 12, 13, 14, 15]
STAYS_LIT = [15, *LOPSIDED[1:-1], 15]


def spelled(table):
    return "M" + ",".join(map(str, table))


RULES = {
    **{spelled(table): plain.margolus(table) for table in (CRITTERS, LOPSIDED, STAYS_LIT)},
    f"{spelled(LOPSIDED)}|{spelled(BILLIARDS)}": plain.in_turn(
        plain.margolus(LOPSIDED), plain.margolus(BILLIARDS)
    ),
    "B3/S23|B36/S125": plain.in_turn(
        plain.life_like([3], [2, 3]), plain.life_like([3, 6], [1, 2, 5])
    ),
    "B146/S34xL": plain.triangular([1, 4, 6], [3, 4, 10], "L"),
    "B034/S245LV": plain.triangular([0, 3, 4], [2, 4, 5], "LV"),
    "B1/S12/3LE|B23/S13/3LI": plain.in_turn(
        plain.triangular([1], [1, 2], "LE", 3), plain.triangular([2, 3], [1, 3], "LI", 3)
    ),
}


def soup_for(rule, seed, width, height):
    return oracle.random_grid(seed, width, height, states=3 if "/3L" in rule else 2)


@pytest.mark.parametrize("engine", ["auto", "tiles", "hashlife"])
@pytest.mark.parametrize("rule", RULES)
def test_the_plane_agrees_with_the_oracle_from_every_phase(rule, engine):
    for phase in range(8):
        first, dx, dy = phase & 1, phase >> 1 & 1, phase >> 2
        cells = np.pad(soup_for(rule, phase, 61, 57), ((dy, 0), (dx, 0)))
        start = replace(Pattern.from_array(cells, rule), generation=first).shift(-40, -18)
        later = advance(start, 19 + 2 * dx + dy, engine=engine).shift(40, 18)
        expected = plain.run_on_plane(cells, RULES[rule], first, 19 + 2 * dx + dy)
        assert later.cells().tolist() == expected


@pytest.mark.parametrize(
    ("kind", "width", "height"),
    [("torus", 2, 4), ("torus", 126, 58), ("bordered", 59, 107), ("torus", 14, 1302)],
)
@pytest.mark.parametrize("rule", RULES)
def test_grids_agree_with_the_oracle(rule, kind, width, height):
    cells = soup_for(rule, width, width, height)
    start = Pattern.from_array(cells, rule, Topology(kind, width, height))
    for first in (0, 1):
        expected = plain.run(cells, RULES[rule], kind, first, 23)
        for engine in ["dense"] if start.rule.fills_empty_space else ["dense", "tiles"]:
            later = advance(replace(start, generation=first), 23, engine=engine)
            assert np.array_equal(later.to_array(), expected), (engine, first)


def test_a_batch_may_have_a_rule_for_each_world():
    rules = [rule for rule in RULES if "/3L" not in rule]
    worlds = np.array([soup_for("", seed, 14, 6) for seed in range(len(rules))])
    for world, rule, later in zip(worlds, rules, advance_batch(worlds, 9, rule=rules), strict=True):
        assert np.array_equal(later, plain.run(world, RULES[rule], "torus", 0, 9))


@pytest.mark.parametrize(
    ("kind", "width", "height", "count"), [("torus", 38, 6, 70), ("bordered", 5, 7, 600)]
)
@pytest.mark.parametrize("rule", RULES)
def test_worlds_that_run_together_agree_with_the_oracle(rule, kind, width, height, count, calls_to):
    batches = calls_to("incubator.simulation.many.as_batch")
    worlds = soup_for(rule, 1, width, height * count).reshape(count, height, width)
    later = advance_batch(worlds, 9, rule=rule, topology=kind, threads=1)
    assert batches
    for index in (0, 65, count - 1):
        assert np.array_equal(later[index], plain.run(worlds[index], RULES[rule], kind, 0, 9))


@pytest.mark.parametrize("rule", ["B3/S23|B36/S125", spelled(CRITTERS)])
def test_a_batch_skips_only_whole_periods_of_its_rule(rule):
    worlds, stride = soup_for(rule, 2, 4, 4 * 64).reshape(64, 4, 4), 2**13 + 1
    skipping = advance_batch(worlds, 2 * stride, rule=rule, every=stride)
    stepping = advance_batch(worlds, 2 * stride, rule=rule, every=stride // 3)
    assert np.array_equal(skipping, stepping[:, ::3])


def test_a_batch_needs_a_torus_that_fits():
    with pytest.raises(GridError, match="odd width, 5"):
        advance_batch(np.ones((200, 4, 5), bool), 1, rule=spelled(CRITTERS))


@pytest.mark.parametrize("rule", ["B3/S23|B36/S125", spelled(CRITTERS), "B146/S34xL"])
def test_a_sweep_gives_the_same_together_as_alone(rule, incubate, monkeypatch, calls_to):
    command = "sweep -S 4 -W --trials 64 --seed 1 -n 200 --threads 1 -R"
    batches = calls_to("incubator.simulation.many.as_batch")
    together = incubate(command, rule)
    assert batches
    monkeypatch.setattr("incubator.simulation.many.suits_a_batch", lambda *_: False)
    assert together.out == incubate(command, rule).out
