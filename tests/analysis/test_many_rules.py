"""Sweeps and analyses under many rules give what each rule gives alone."""

import numpy as np
import pytest

from incubator import Pattern, Rule, analyze, analyze_rules, named, rule_range, soup, sweep
from incubator.analysis.under_rules import GIVEN_UP
from incubator.kernels import kernel_for, rule_data, rules_as_data
from tests.support import oracle

LIFE_LIKE = "B/S", "B012345678/S012345678"
MOVES_RIGHT = Rule.from_function(lambda _, around: around[0], 2, "one-dimensional", name="Right")


def row_by_oracle(row, start, surface):
    """On a grid so small that no period is too long to be found."""
    rule, grid = oracle.tabulated(list(start.rule.two_state_table())), start.to_array()
    ages, populations = {}, []
    while (key := grid.astype(bool).tobytes()) not in ages:
        ages[key] = len(populations)
        populations.append(grid.sum())
        grid = rule(oracle.SURFACES[surface](grid))
    first, period = ages[key], len(populations) - ages[key]
    if first > row.generations:
        return populations[row.generations] / grid.size, None, None
    return populations[first + (row.generations - first) % period] / grid.size, first, period


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize(
    ("surface", "generations"), [("torus", 0), ("klein", 9), ("bordered", 401), ("torus", 10**4)]
)
def test_a_sweep_agrees_with_the_oracle(surface, generations):
    rules = [*rule_range(*LIFE_LIKE, sample=150, seed=1), "tlife", "B2-a/S12", "B2/S34H"]
    options = {"size": (4, 3), "topology": surface, "generations": generations}
    rows = list(sweep(rules, [0.3, 0.6], seed=7, **options))
    assert len(rows) == 306
    for row in rows[::-5]:
        start = soup(row.density, 4, 3, seed=7, rule=row.rule, topology=surface)
        assert row[4:7] == row_by_oracle(row, start, surface)


def test_a_sweep_together_gives_the_rows_of_trials_run_alone(monkeypatch):
    def rows():
        rules = [*rule_range("B3/S2", "B3678/S0235678", sample=12, seed=2), "/2/3", "B0/S8"]
        options = {"size": 20, "topology": "torus", "generations": 450, "by_state": True}
        return list(sweep(rules, 0.4, trials=3, seed=1, **options))

    together = rows()
    monkeypatch.setattr("incubator.simulation.many._MOST_AREA", 0)
    assert together == rows()
    assert len({row.period for row in together}) > 3


@pytest.mark.parametrize(
    ("size", "density", "period"),
    [((1044, 1), 0.5, 1044), ((1045, 1), 0.5, None), ((700, 1), 0.003, 700), ((700, 1), 0.5, 700)],
)
def test_a_sweep_finds_just_the_periods_that_analyze_finds(size, density, period):
    """The longest that a short run can prove is 1,044."""
    options = {"size": size, "topology": "torus", "generations": 5}
    row = next(sweep(MOVES_RIGHT, density, trials=64, seed=1, **options))
    start = soup(density, *size, seed=1, rule=MOVES_RIGHT, topology="torus")
    with rules_as_data():
        assert row.period == analyze(start, 5).period == period


def test_a_survey_starts_without_making_its_rules_and_compiles_none():
    before = kernel_for.cache_info().misses
    rules = rule_range("B/S", "B01ce2345678/S012345678", sample=2**32, seed=1)
    for topology in "torus", None:
        row = next(sweep(rules, 0.5, size=8, topology=topology, generations=3, threads=1))
        assert row.rule == str(rules[0])
    assert kernel_for.cache_info().misses == before


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize(
    ("pattern", "ends", "kinds"),
    [
        (named("glider"), ("B/S", "B2-a34/S01234"), {"dies", "settles"}),
        (named("glider"), ("B3aijn/S2ae3jnr", "B34-r/S234-k"), {"spaceship"}),
        (named("blinker").shift(9, -9), ("B0/S", "B0123478/S01238"), {"settles", "unknown"}),
        (named("beacon"), ("B/SH", "B3456/S0123456H"), {"settles"}),
    ],
)
def test_many_analyses_agree_with_analyze(pattern, ends, kinds):
    before = kernel_for.cache_info().misses
    findings = list(analyze_rules(pattern, rule_range(*ends, sample=25, seed=1), 40))
    assert kernel_for.cache_info().misses == before
    assert kinds <= {finding.analysis.kind for finding in findings}
    with rules_as_data():
        for rule, _, analysis in findings:
            alone = analysis if analysis is GIVEN_UP else analyze(pattern, 40, rule=rule)
            assert vars(analysis) == vars(alone), rule


def test_a_rule_that_ignores_every_neighbour_is_not_hexagonal():
    for _, _, found in analyze_rules(named("loaf"), ["B/S012345678", "Life"], 9):
        assert (found.apgcode, found.census, found.mod) == ("xs7_2596", {"xs7_2596": 1}, 1)


def test_a_census_is_not_reused_where_a_transition_that_it_asks_about_differs():
    """The pattern never shows B1c, but each of its halves would alone."""
    bi_block = Pattern.from_array(np.array([[1, 1, 0, 1, 1]] * 2))
    table = Pattern.from_array(np.array([[1, 1, 1, 1], [1, 0, 0, 1]]))
    pattern = table | table.transform("flip_y").shift(0, -2) | bi_block.shift(20, 0)
    rules = ["B3/S23", "B3-i/S23", "B3/S23"]
    censuses = [finding.analysis.census for finding in analyze_rules(pattern, rules, 9)]
    with rules_as_data():
        assert censuses == [analyze(pattern, 9, rule=rule).census for rule in rules]
    assert censuses[0] != censuses[1]


@pytest.mark.parametrize(
    ("name", "limit", "options", "kind"),
    [
        ("r-pentomino", 100, {}, "unknown"),
        ("diehard", 129, {}, "unknown"),
        ("diehard", 130, {}, "dies"),
        ("b-heptomino", 200, {}, "settles"),
        ("gosper-glider-gun", 300, {}, "grows"),
        ("gosper-glider-gun", 10**4, {}, "grows"),
        ("glider", 99, {"topology": "T8,8"}, "oscillator"),
    ],
)
def test_what_a_probe_cannot_tell_is_still_found(name, limit, options, kind):
    (finding,) = analyze_rules(named(name), "Life", limit, **options)
    assert finding.analysis == analyze(named(name), limit, **options)
    assert (finding.analysis.kind, finding.analysis is GIVEN_UP) == (kind, False)


def test_a_range_of_generations_rules_is_analysed_too():
    rules = rule_range("/3/3", "23/3/3")
    findings = analyze_rules(named("block"), rules, 9, topology="T6,6")
    alone = [analyze(named("block"), 9, rule=rule, topology="T6,6") for rule in rules]
    assert [finding.analysis for finding in findings] == alone
    assert [analysis.kind for analysis in alone] == ["dies", "still_life"] * 2


@pytest.mark.parametrize("side", [8, 70])
def test_a_rule_that_explodes_is_given_up(side):
    (finding,) = analyze_rules(soup(0.3, side, seed=1), "Seeds")
    assert finding.analysis is GIVEN_UP


def test_an_odd_period_is_found_even_if_a_kernel_is_loaded_twice(monkeypatch):
    """Threads that want a kernel at once may each load it, at different addresses."""
    monkeypatch.setattr(rule_data, "batch_kernel", rule_data.batch_kernel.__wrapped__)
    rows = sweep(["B/S012345678"], [0.5], trials=64, seed=1, size=(4, 3), generations=9)
    assert {row.period for row in rows} == {1}
