import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incubator
from incubator import Pattern, advance, named
from tests.support import oracle
from tests.support.peers import shape
from tests.support.strategies import counts, seeds, spelling

rules = st.builds(spelling, counts, counts) | st.sampled_from(["tlife", "Star Wars"])
generations = st.integers(0, 40)
far = st.integers(-(2**59), 2**59)


@settings(max_examples=40)
@given(rules, seeds, generations, generations, st.sampled_from([None, "torus", "bordered"]))
def test_n_then_m_is_n_plus_m(rule, seed, n, m, topology):
    start = Pattern.from_array(oracle.random_grid(seed, 60, 30), rule, topology)
    assert advance(advance(start, n), m) == advance(start, n + m)


@settings(max_examples=30)
@given(rules, seeds, generations, far, far)
def test_stepping_commutes_with_translation(rule, seed, n, dx, dy):
    start = Pattern.from_array(oracle.random_grid(seed, 20, 20), rule)
    moved = Pattern.from_cells(start.cells() + np.array([dx, dy, 0]), rule)
    assert np.array_equal(
        advance(moved, n).cells(), advance(start, n).cells() + np.array([dx, dy, 0])
    )


@settings(max_examples=30)
@given(rules, seeds, generations)
def test_stepping_commutes_with_rotation(rule, seed, n):
    grid = oracle.random_grid(seed, 70, 25)
    straight, turned = (advance(Pattern.from_array(a, rule), n) for a in (grid, np.rot90(grid)))
    assert np.array_equal(np.rot90(straight.to_array()), turned.to_array())


def test_cost_follows_the_cells_and_not_their_box():
    glider = named("glider").cells()
    start = Pattern.from_cells(np.vstack([glider, glider + np.array([10**15, -(10**15), 0])]))
    assert advance(start, 4000).bounds == (1000, 1000 - 10**15, 10**15 + 3, 10**15 + 3)


def test_sleeping_tiles_cost_nothing():
    assert shape(advance(named("pulsar"), 2**60, engine="tiles")) == shape(
        advance(named("pulsar"), 2**60 % 3)
    )


def test_a_glider_outlives_many_rebuilds_of_the_table():
    assert advance(named("glider"), 10**6, engine="tiles").bounds == (250_000, 250_000, 3, 3)


def test_a_glider_crosses_the_seam_of_a_huge_torus():
    start = Pattern.from_cells(
        named("glider").cells() + 499_990 * np.array([1, 1, 0]), "Life:T1000000,1000000"
    )
    assert advance(start, 400).bounds == (-499_910, -499_910, 3, 3)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"engine": "dense"}, incubator.EngineError, "needs a grid"),
        ({"engine": "warp"}, incubator.ArgumentError, "choose from auto"),
        ({"threads": 0}, incubator.ArgumentError, "threads"),
        ({"rule": "B0/S:T8,8", "engine": "tiles"}, incubator.EngineError, "empty space"),
        ({"rule": "B0/S:T0,8"}, incubator.EngineError, "empty space"),
        ({"rule": "B0/S/C3"}, incubator.EngineError, "empty space"),
        ({"rule": "B0/S:T10000000,10000000"}, incubator.LimitError, "memory"),
        ({"topology": "T2,2"}, incubator.GridError, "outside"),
    ],
)
def test_refusals(options, error, words):
    with pytest.raises(error, match=words):
        advance(named("glider"), 1, **options)


@pytest.mark.parametrize("generations", [-1, 1.5, "3", 2**60 + 1])
def test_bad_generation_counts(generations):
    with pytest.raises(incubator.IncubatorError, match="generations"):
        advance(named("glider"), generations)


def test_flying_past_the_limit_is_an_error():
    start = Pattern.from_cells(named("glider").cells() + np.array([2**60 - 2, 0, 0]))
    with pytest.raises(incubator.LimitError, match=r"2\^60"):
        advance(start, 8)
