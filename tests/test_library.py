import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given

import incubator
from incubator import Pattern, Topology, advance, named, soup
from tests.support.strategies import patterns


def test_every_public_name_exists():
    assert [name for name in incubator.__all__ if not hasattr(incubator, name)] == []


def test_advance_is_pure_and_silent(capsys):
    gun = named("gosper-glider-gun")
    later = advance(gun, 1000, rule="B3/S23")
    assert gun == named("gosper-glider-gun")
    assert (later.generation, str(later.rule), later.topology) == (1000, "B3/S23", Topology())
    assert capsys.readouterr() == ("", "")
    with pytest.raises(AttributeError):
        later.generation = 0


def test_arrays_are_never_shared():
    array = np.ones((2, 2), np.uint8)
    pattern = Pattern.from_array(array)
    array[:] = pattern.to_array()[:] = pattern.cells()[:] = 0
    assert pattern.population == pattern.to_array().sum() == 4


@pytest.mark.usefixtures("each_way_to_compile")
@given(patterns(states=(2, 3, 256)))
def test_cells_and_arrays_round_trip(pattern):
    rows = pattern.cells()
    assert len(rows) == pattern.population
    assert Pattern.from_cells(rows[::-1], pattern.rule, pattern.topology).packed == pattern.packed
    again = Pattern.from_array(pattern.to_array(), pattern.rule)
    assert np.array_equal(again.cells()[:, 2], rows[:, 2])
    assert pattern.packed.highest_state == rows[:, 2].max(initial=0)
    if len(rows):
        assert pattern.bounds == (*rows.min(0)[:2], *(np.ptp(rows, axis=0)[:2] + 1))
    assert pickle.loads(pickle.dumps(pattern)) == pattern


def test_a_bounded_array_is_the_whole_grid():
    pattern = advance(named("blinker"), 0, rule="Life:T5,4")
    assert pattern.bounds == (-1, 0, 3, 1)
    assert pattern.to_array().tolist() == [[0] * 5, [0] * 5, [0, 1, 1, 1, 0], [0] * 5]
    assert advance(pattern, 0, rule="HighLife").topology == Topology("torus", 5, 4)
    assert advance(pattern, 0, topology="infinite").bounds == pattern.bounds


def test_the_empty_pattern():
    empty = advance(Pattern.from_cells([]), 5)
    assert (empty.population, empty.bounds, empty.cells().shape) == (0, (0, 0, 0, 0), (0, 3))
    assert empty.to_array().shape == (0, 0)


@pytest.mark.parametrize(
    "rows",
    [
        [[0.5, 0]],
        [[0, 0, 2]],
        [[0, 0, -1]],
        [[0, 0, 1], [0, 0, 0]],
        [[0]],
        [[0, 0], [1]],
        [[2**61, 0]],
        "ab",
    ],
)
def test_bad_cells(rows):
    with pytest.raises(incubator.IncubatorError):
        Pattern.from_cells(rows)


def test_a_seed_gives_the_same_soup_for_good():
    words = np.random.PCG64(1).random_raw(40).reshape(5, 8)
    assert int(words[0, 0]) == 9441442522235856127
    assert np.array_equal(soup(0.5, 8, 5, seed=1, topology="torus").to_array(), words < 2**63)


def test_a_soup_has_its_density_and_even_states():
    states = soup(0.3, 700, 500, seed=2, rule="//4").cells()[:, 2]
    assert np.bincount(states)[1:] / (700 * 500) == pytest.approx([0.1] * 3, abs=0.003)
    assert (soup(0, 9).population, soup(1, 9).population) == (0, 81)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("t5", ":T5,5"),
        (":K6,6", ":K6,6*"),
        (":K6*+3,5", ":K6*+1,5"),
        (":T5-7,6", ":T5-2,6"),
        (":T5,6+6", ":T5,6"),
        (":S8,8", ":S8"),
        (":T0,60", ":T0,60"),
        (":P0,0", ""),
    ],
)
def test_grid_suffixes(text, canonical):
    assert str(Topology.parse(text)) == canonical


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("S8,9", "must be square"),
        ("K0,5", "infinite side"),
        ("T5+1,5+1", "only one pair"),
        ("T0,5+1", "finite torus"),
        ("K5*+1,5", "even length"),
        ("K6*,6+1", "twisted edges"),
        ("T5*,5", "Klein"),
        ("Q5", "not a grid"),
    ],
)
def test_impossible_grids_say_why(text, why):
    with pytest.raises(incubator.GridError, match=why):
        Topology.parse(text)


def test_a_small_pattern_prints_as_rows_and_a_large_one_as_a_summary():
    assert str(named("glider")) == ".O.\n..O\nOOO"
    assert str(advance(named("blinker"), 0, topology="T5,2")) == ".....\n.OOO."
    assert str(Pattern.from_array([[1, 0, 3]], "//4")) == "A.C"
    for rows in ([], [(0, 0), (80, 0)], [(0, 0, 25)]):
        assert str(large := Pattern.from_cells(rows, "//30")) == repr(large)


def test_numpy_takes_a_pattern_for_its_array():
    glider = advance(named("glider"), 0, topology="T6,4")
    assert np.array_equal(np.asarray(glider), glider.to_array())
    assert np.asarray(glider).dtype == np.uint8 and np.asarray(glider, float).dtype == float
    assert np.stack([glider, glider]).shape == (2, 4, 6)
    with pytest.raises(ValueError, match="always a copy"):
        np.asarray(glider, copy=False)


def test_same_cells_minds_only_states_and_places():
    block = Pattern.from_cells([(0, 0), (0, 1), (1, 0), (1, 1)])
    assert block.same_cells(named("block"))
    assert block.same_cells(advance(block, 10**9, rule="HighLife", engine="hashlife"))
    assert block.same_cells(Pattern.from_cells(block.cells(), "//3", "T8,8"))
    assert not block.same_cells(block.shift(1, 0))
    assert not block.same_cells(Pattern.from_cells(block.cells() * (1, 1, 2), "//3"))


def test_a_notebook_shows_an_analysis_as_a_table():
    table = ElementTree.fromstring(incubator.analyze(named("glider"))._repr_html_())
    rows = dict([cell.text for cell in row] for row in table)
    assert (rows["speed"], rows["displacement"], rows["census"]) == (
        "c/4 diagonal",
        "1, 1",
        "xq4_153: 1",
    )
    assert "growth" not in rows
