"""Rules along a line, with k states and radius r."""

import csv
import random
import re

import numpy as np
import pytest

import incubator
from incubator import Pattern, Rule, RuleError, Simulation, advance, advance_batch, named, spacetime
from tests.support.family_oracles import along_a_line

GKL = 333636105325236971337806416870490831360
# Each rule's number, k, r, and whether it is totalistic.
RULES = {
    "Rule1436965290,r2": (1436965290, 2, 2, False),
    "Rule5407067979,k3": (5407067979, 3, 1, False),
    "Code1599,k3": (1599, 3, 1, True),
    "Code20,r2": (20, 2, 2, True),
    "Code1234567890123,k3,r6": (1234567890123, 3, 6, True),
    f"Rule{GKL},r3": (GKL, 2, 3, False),
}


def rows_of(states, *shape):
    return np.random.default_rng(1).integers(0, states, shape, np.uint8)


@pytest.mark.parametrize("text", RULES)
def test_each_row_runs_as_the_oracle_says_on_grids_and_on_the_plane(text):
    number, *form = RULES[text]
    assert str(Rule.parse(text)) == text
    for shape, kind, mode in [
        ((3, 131), "torus", "wrap"),
        ((1, 5), "torus", "wrap"),
        ((9, 70), "bordered", "constant"),
    ]:
        cells = rows_of(form[0], *shape)
        expected = along_a_line(cells, number, 15, *form, mode)
        for engine in ("dense", "tiles"):
            later = advance(Pattern.from_array(cells, text, kind), 15, engine=engine)
            assert np.array_equal(later.to_array(), expected), (shape, engine)
    padded = np.pad(cells, ((0, 0), (90, 90)))
    expected = Pattern.from_array(along_a_line(padded, number, 15, *form), text).packed
    for engine in ("tiles", "hashlife"):
        assert advance(Pattern.from_array(padded, text), 15, engine=engine).packed == expected


def test_the_widest_rule_needs_a_finite_grid():
    cells, text = rows_of(2, 2, 300), "Code1234566,r10"
    later = advance(Pattern.from_array(cells, text, "torus"), 9).to_array()
    assert np.array_equal(later, along_a_line(cells, 1234566, 9, 2, 10, True))
    with pytest.raises(incubator.EngineError, match="further than 6 cells"):
        advance(Pattern.from_array(cells, text), 9)


@pytest.mark.parametrize("number", [1436965291, 1436965291 + 2**31], ids=["strobes", "stays"])
def test_a_rule_that_fills_empty_space(number):
    start, cells = Pattern.from_array([[1, 0, 1, 1]], f"Rule{number},r2"), np.array([[1, 0, 1, 1]])
    rows = [along_a_line(np.pad(cells, ((0, 0), (42, 42))), number, n, 2, 2) for n in range(22)]
    assert np.array_equal(
        Simulation(spacetime(start, 21)).to_array((-42, 0, 88, 22)), np.vstack(rows)
    )
    if number < 2**31:
        for age in (19, 20):
            later = Simulation(advance(start, age)).to_array((-42, 0, 88, 1))
            assert np.array_equal(later, rows[age] ^ rows[age][0, 0])


def test_code_1599_settles_after_8282_rows():
    assert incubator.analyze(named("cell"), 20_000, rule="Code1599,k3").lifespan == 8281


def test_gkl_finds_the_majority_in_four_rings_of_five():
    rings = rows_of(2, 20_000, 1, 149)
    ends = advance_batch(rings, 298, rule="GKL")
    assert np.array_equal(ends[:50], along_a_line(rings[:50], GKL, 298, 2, 3))
    majority = rings.sum(axis=2, keepdims=True) > 74
    assert (ends == majority).all(axis=2).mean() == pytest.approx(0.816, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "topology", "mode"), [((1, 37), "torus", "wrap"), ((3, 7), "bordered", "constant")]
)
def test_a_rule_for_each_world(shape, topology, mode, calls_to):
    alone = calls_to("incubator.simulation.world_arrays.Stepper")
    draw, cases = random.Random(1).randrange, []
    for _ in range(70):
        cases += [(draw(2**32), 2, 2, False), (draw(3**7), 3, 1, True), (draw(3**27), 3, 1, False)]
    cases += [(n, 2, 1, False) for n in range(256)]
    rules = [f"{'Code' if total else 'Rule'}{n},k{k},r{r}" for n, k, r, total in cases]
    worlds = rows_of(6, len(cases), *shape) % np.array([case[1] for case in cases])[:, None, None]
    later = advance_batch(worlds, 11, rule=rules, topology=topology)
    for world, end, (number, *form) in zip(worlds, later, cases, strict=True):
        assert np.array_equal(end, along_a_line(world, number, 11, *form, mode)), number
    assert len(alone) < 5


def test_a_batch_with_more_states_refuses_a_state_that_it_lacks():
    worlds = rows_of(3, 100, 1, 40)
    worlds[7, 0, 0] = 3
    with pytest.raises(RuleError, match="in world 7, a cell is in state 3"):
        advance_batch(worlds, 2, rule="Code1599,k3")


def test_a_sweep_of_a_range_equals_its_rules_run_alone(incubate):
    words = "sweep --rule-range Code1500,k3 Code1599,k3 -w 13 -h 1 -W -n 200 --seed 1 -q"
    table = [*csv.DictReader(incubate(words).out.splitlines())]
    assert [row["name"] for row in table] == [f"Code{n},k3" for n in range(1500, 1600)]
    alone = incubate("sweep -R Code1599,k3 -w 13 -h 1 -W -n 200 --seed 1 -q").out
    assert [*csv.DictReader(alone.splitlines())] == table[-1:]


def test_an_analysis_of_a_range_calls_elementary_rules_by_their_numbers(incubate):
    _, *lines = incubate("analyze -p cell -n 20 --rule-range Rule2 Rule4").out.splitlines()
    kinds = {line.split()[-1]: line.split()[0] for line in lines}
    assert kinds == {"Rule2": "spaceship", "Rule3": "spaceship", "Rule4": "still_life"}


def test_ranges_go_by_number():
    assert [rule.name for rule in incubator.rule_range("Rule0", "Rule255")] == [
        f"Rule{n}" for n in range(256)
    ]
    sample = incubator.rule_range("Rule0,r4", f"Rule{2**512 - 1},r4", sample=40, seed=1)
    numbers = [int(str(rule)[4:-3]) for rule in sample]
    assert all(0 < sum(number >> bit & 1 for number in numbers) < 40 for bit in range(512))
    with pytest.raises(RuleError, match="with one k and r"):
        incubator.rule_range("Rule0", "Rule255,r2")
    with pytest.raises(RuleError, match="has a higher number"):
        incubator.rule_range("Rule9", "Rule8")


def test_rules_that_behave_alike_are_equal():
    def gkl(cell, around):
        return int(cell + (around[3] + around[5] if cell else around[0] + around[2]) > 1)

    assert str(Rule.from_function(gkl, radius=3)) == str(Rule.parse("GKL"))
    code_20 = Rule.from_function(lambda cell, around: int(cell + sum(around) in (2, 4)), radius=2)
    assert code_20 == Rule.parse("Code20,r2") == Rule.parse("LineR2,C0,M1,S2,S4,B2,B4")
    assert Rule.from_function(lambda _, around: around[1] ^ around[2], radius=2) == Rule.parse(
        "Rule90"
    )
    assert Rule.parse("code 10, r1, k2") == Rule.parse("Rule150")
    by_function = Rule.from_function(
        lambda cell, around: 1599 // 3 ** (cell + sum(around)) % 3, 3, radius=1
    )
    assert by_function == Rule.parse("Code1599,k3")
    with pytest.raises(incubator.LimitError, match="2,187 cases"):
        Rule.from_function(gkl, radius=6)
    with pytest.raises(incubator.ArgumentError, match="one-dimensional rule, not moore"):
        Rule.from_function(gkl, 2, "moore", radius=3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Rule4294967296,r2", "r = 2 a number from 0 to 4294967295 at character 5"),
        (f"Rule{2**128},r3", "from 0 to 2^128 - 1 at character 5"),
        ("Code2187,k3", "from 0 to 2186 at character 5"),
        ("Rule1,r6", "k^(2r+1) may be up to 2,187, at character 8, '6'"),
        ("Rule1,r2,k5", "may be up to 2,187, at character 11, '5'"),
        ("Code1,r11", "a radius from 1 to 10 at character 8"),
        ("Code1,k17", "a number of states from 2 to 16 at character 8"),
        ("Code1,k3,k3", "expected r at character 10"),
        ("Rule30,x", "expected k or r at character 8"),
        ("LineR2,C0,M1,S2..4", "expected ,S or ,B and a count at character 16"),
    ],
)
def test_an_error_points_at_the_place(text, message):
    with pytest.raises(RuleError, match=re.escape(message)):
        Rule.parse(text)


def test_mcells_games_open():
    def opened(game, rule, cells):
        return incubator.loads(
            f"#MCell 4.00\n#GAME {game}\n#RULE {rule}\n#BOARD 40x4\n#WRAP 1\n#L {cells}\n"
        )

    assert str(opened("1-D binary", "R2,W55A65FAA", "A.A").rule) == f"Rule{0x55A65FAA},r2"
    assert opened("1-D binary", "R1,W6E", "A").rule == Rule.parse("Rule110")
    fading = opened("1-D totalistic", "R2,C4,M0,S1,B1,B3", "2A.B.AC.A")
    row = fading.to_array()
    for _ in range(9):
        count = sum(np.roll(row == 1, dx, 1) for dx in (-2, -1, 1, 2))
        aged = np.where((row == 1) & (count == 1), 1, (row + 1) % 4)
        row = np.where(row == 0, count % 2, aged)
    assert np.array_equal(advance(fading, 9).to_array(), row)
    assert incubator.loads(incubator.dumps(fading)).rule == fading.rule


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Code1599,k3", "That is 1 if n is 4. That is 2 if n is 1, 3 or 6."),
        ("GKL", "If the 7 cells at and around a cell read as n in base 2"),
        ("LineR2,C4,M0,S1,B1,B3", "born with 1 or 3 live cells among the 4 nearest"),
    ],
)
def test_each_is_explained(incubate, text, words):
    assert words in incubate("rules", text).out
