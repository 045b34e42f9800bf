"""The notations with chance, their files and their errors, and what may be said to have settled."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from incubator import (
    IncubatorError,
    IncubatorWarning,
    Pattern,
    Rule,
    Simulation,
    advance,
    advance_batch,
    analyze,
    dumps,
    loads,
    named,
    soup,
    spacetime,
)


def epidemic(cell, neighbours):
    spared = 0.7 ** sum(neighbours)
    return [{0: spared, 1: 1 - spared}, {1: 0.9, 2: 0.1}, 2][cell]


def epidemic_rule(symmetric=True):
    return Rule.from_function(epidemic, 3, symmetric=symmetric, sees=lambda state, _: state == 1)


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("async( life , .70 )", "Async(B3/S23,0.7)"),
        ("Noisy(Async(HighLife,5e-1),1e-6)", "Noisy(Async(B36/S23,0.5),0.000001)"),
        ("Async(Rule30,r2,0.5)", "Async(Rule30,r2,0.5)"),
        ("Async(WireWorld,0.5)", "Async(WireWorld,0.5)"),
        ("Forest Fire(0.01,1e-5)", "ForestFire(0.01,0.00001)"),
        ("GLAUBER(2.0)", "Glauber(2)"),
        ("Glauber(1e-320)", "Glauber(1e-320)"),
        ("Async(Life,1)", "B3/S23"),
        ("Noisy(Life,0)", "B3/S23"),
    ],
)
def test_spellings(text, spelling):
    rule = Rule.parse(text)
    assert str(rule) == spelling
    assert Rule.parse(spelling) == rule == pickle.loads(pickle.dumps(rule))


def test_0_and_1_are_deterministic():
    start = soup(0.5, 20, seed=1, topology="torus")
    assert advance(start, 3, rule="Async(Life,0)").same_cells(start)
    flipped = advance(start, 1, rule="Noisy(Life,1)").to_array()
    assert np.array_equal(flipped, 1 - advance(start, 1).to_array())
    assert not Rule.parse("ForestFire(1,0)").chances
    certain = Rule.from_function(lambda cell, around: {int(sum(around) == 2 and not cell): 1.0})
    assert certain == Rule.parse("Seeds")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("Async(Life,1.5):T8,8", "a chance from 0 to 1, not '1.5'"),
        ("Noisy(Life,-0.1):T8,8", "a chance from 0 to 1"),
        ("ForestFire(0.1,nan):T8,8", "a chance from 0 to 1"),
        ("Glauber(-1):T8,8", "a temperature of at least 0"),
        ("Glauber(1e999):T8,8", "a temperature of at least 0"),
        ("Noisy(WireWorld,0.1):T8,8", "two states, and WireWorld has 4"),
        ("Glauber(2):T9,8", "odd width"),
        ("Async(Bugs,0.5):T40,40", "3x3 rule or one along a line"),
        ("Async(Life)", r"expected Async\(RULE,CHANCE\)"),
        ("Async(Life,0.5", r"expected Async\(RULE,CHANCE\)"),
        ("ForestFire", r"as in ForestFire\(GROW,STRIKE\)"),
        ("Async(Lif,0.5)", "did you mean Life"),
        ("Async(Life:T8,8,0.5)", "suffix must come last"),
        ("Async(" * 9 + "Life" + ",0.5)" * 9, "nest up to 8"),
        ("Async(" * 900 + "Life" + ",0.5)" * 900, "nested too deeply"),
        ("Async(Life,0.5)", "needs a grid with a width and a height"),
        ("Async(Life,0.5):T8,0", "needs a grid with a width and a height"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_rule_or_grid_is_refused(rule, message):
    with pytest.raises(IncubatorError, match=message):
        advance(named("glider"), 1, rule=rule)


@pytest.mark.parametrize("engine", ["tiles", "hashlife", "cuda"])
def test_other_engines_say_which_one_can(engine):
    with pytest.raises(IncubatorError, match="these can: dense"):
        advance(named("glider"), 1, rule="Async(Life,0.5):T8,8", engine=engine)


def test_a_spacetime_diagram_needs_a_width():
    with pytest.raises(IncubatorError, match="needs a grid with a width"):
        spacetime(named("cell"), 3, rule="Noisy(Rule30,0.1)")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({0: 0.5, 1: 0.4}, "sum to 0.9"),
        ({}, "sum to 0,"),
        ({0: 1.5, 1: -0.5}, "1.5 is not a chance"),
        ({0: "1"}, "'1' is not a chance"),
        ({0: 0.5, 2: 0.5}, "2 is not a state"),
    ],
)
def test_bad_chances_from_a_function_are_refused(answer, message):
    with pytest.raises(IncubatorError, match=f"for the cell 0 with neighbours .*{message}"):
        Rule.from_function(lambda cell, neighbours: answer)


def test_the_limits_of_a_function_with_chances():
    def each_its_own(cell, neighbours):
        chance = (1 + sum(bit << at for at, bit in enumerate((cell, *neighbours)))) / 600
        return {1: chance, 0: 1 - chance}

    with pytest.raises(IncubatorError, match="512 different chances"):
        Rule.from_function(each_its_own)
    with pytest.raises(IncubatorError, match="inside Async or Noisy"):
        Rule.from_function(lambda cell, neighbours: {0: 0.5, 1: 0.5}, radius=2)


def test_a_function_s_rule_is_the_same_however_it_was_made_or_stored(tmp_path):
    rule = epidemic_rule()
    (tmp_path / "SIR.rule").write_text(rule.export())
    assert rule == epidemic_rule(symmetric=False) == Rule.parse(tmp_path / "SIR.rule")


@pytest.mark.parametrize("format", ["rle", "plaintext", "mc"])
def test_a_file_carries_the_seed(format):
    start = soup(0.5, 12, seed=2**70, rule="Noisy(Async(Life,0.5),0.1)", topology="torus")
    text = dumps(advance(start, 3), format)
    assert (f"!Seed: {2**70}\n" if format == "plaintext" else f"#C Seed={2**70}\n") in text
    assert advance(loads(text), 4) == advance(start, 7)
    with pytest.warns(IncubatorWarning, match="does not record"):
        dumps(start, format, bare=True)


def test_under_a_deterministic_rule_a_seed_is_only_a_comment():
    pattern = loads("#C Seed=7\nx = 1, y = 1, rule = B3/S23:T8,8\no!")
    assert (pattern.seed, pattern.comments) == (None, ("#C Seed=7",))
    later = advance(pattern, 1, rule="Noisy(Life,0.5)", seed=3)
    assert loads(dumps(later)) == later
    assert advance(later, 1, rule="Life").seed is None


def test_a_pattern_carries_the_rule_of_a_function_even_inside_another(tmp_path):
    (path := tmp_path / "my model.rule").write_text(epidemic_rule().export())  # No name finds it.
    for rule in (epidemic_rule(), Rule.parse(f"Async({path},0.5)")):
        start = soup(0.1, 12, seed=1, rule=rule, topology="torus")
        assert advance(loads(dumps(advance(start, 2))), 3) == advance(start, 5)


def test_a_state_that_comes_back_is_not_skipped_as_a_period(monkeypatch):
    monkeypatch.setattr("incubator.simulation.repeats._LEAST_SECONDS_TO_SAVE", 0)
    start = Pattern.from_array([[0]], "Noisy(B/S012345678,0.00002)", "bordered")
    for seed in range(6):
        run = Simulation(start, seed=seed)
        run.step(100_000)
        assert "repeats" not in run.engines_used
        assert run.pattern() == advance(start, 100_000, seed=seed, engine="dense")


@pytest.mark.parametrize(
    ("name", "rule", "kind"),
    [
        ("cell", "Async(Life,0.01)", "dies"),
        ("block", "Async(Life,0.5)", "still_life"),
        ("block", "Noisy(Life,1e-9)", "unknown"),
        ("blinker", "Async(Life,1e-9)", "unknown"),
        ("block", "Glauber(0)", "dies"),
        ("block", "ForestFire(0,0.01)", "dies"),
        ("block", "ForestFire(1e-9,0.01)", "unknown"),
    ],
)
def test_only_what_chance_cannot_change_has_settled(name, rule, kind):
    start = advance(named(name), 0, rule=f"{rule}:T8,8", seed=1)
    found = analyze(start, 5000)
    assert found.kind == kind
    if kind == "dies":
        assert advance(start, found.lifespan - 1) and not advance(start, found.lifespan)


def test_an_absorbing_state_is_skipped():
    block = replace(named("block"), comments=())
    assert advance(block, 10**15, rule="Async(Life,0.5):T8,8").population == 4


@pytest.mark.parametrize("rare", [0, 1])
def test_a_rare_state_keeps_its_chance_when_the_sum_is_slightly_off(rare):
    loose = Rule.from_function(lambda *_: {rare: 5e-7, 1 - rare: 1}, 2, symmetric=True)
    (chance,) = loose.chances
    assert (chance.threshold if rare else 2**32 - chance.threshold) == round(5e-7 * 2**32)


def test_a_pattern_s_own_seed_is_checked():
    start = soup(0.5, 8, seed=3, rule="Async(Life,0.7)", topology="torus")
    assert advance(replace(start, seed=np.int64(3)), 2) == advance(start, 2)
    with pytest.raises(IncubatorError, match="from 0 up"):
        replace(start, seed=-3)


def test_a_batch_does_not_run_a_list_of_patterns_under_another_rule():
    with pytest.raises(IncubatorError, match="advance runs a pattern"):
        advance_batch([soup(0.5, 8, seed=3, rule="Async(Life,0.7)", topology="torus")], 2)


def test_the_plane_is_not_suggested_for_a_rule_that_needs_a_grid():
    with pytest.raises(IncubatorError, match=r"use a torus or a bordered grid$"):
        soup(0.5, 6, rule="Glauber(2):K6*,6")
