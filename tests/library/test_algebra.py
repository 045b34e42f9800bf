"""Composing patterns, against dictionaries of cells, for both forms that cells can have."""

import operator
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incubator
from incubator import GridError, LimitError, Pattern, RuleError, Topology, advance, loads, named
from incubator.cells.quadtree import Quadtree
from tests.support import oracle
from tests.support.strategies import seeds, sides

IMAGES = {
    "identity": lambda x, y: (x, y),
    "rcw": lambda x, y: (-y, x),
    "rccw": lambda x, y: (y, -x),
    "flip": lambda x, y: (-x, -y),
    "flip_x": lambda x, y: (-x, y),
    "flip_y": lambda x, y: (x, -y),
    "swap_xy": lambda x, y: (y, x),
    "swap_xy_flip": lambda x, y: (-y, -x),
}
near = st.integers(-120, 120)
offsets = near | st.integers(-(2**58), 2**58)


def as_dict(pattern):
    return {(x, y): state for x, y, state in pattern.cells().tolist()}


def like(pattern, cells):
    """Built from scratch, so that `==` also checks that the result is in its one true form."""
    rows = [(*place, state) for place, state in cells.items()]
    return replace(pattern, packed=Pattern.from_cells(rows, pattern.rule).packed)


@st.composite
def shapes(draw, corner=offsets):
    states, density = draw(st.sampled_from([2, 3, 256])), draw(st.sampled_from([0, 0.02, 0.5, 1]))
    grid = oracle.random_grid(draw(seeds), draw(sides), draw(sides) % 40 + 1, density, states)
    rows = Pattern.from_array(grid, "//256").cells() + np.array([draw(corner), draw(corner), 0])
    return replace(Pattern.from_cells(rows, "//256"), generation=7, comments=("#C Mine",))


@pytest.fixture(params=["spans", "vast tree"])
def stored(request, monkeypatch):
    """Gives a pattern one of the forms. The tree is treated as too vast to list."""
    if request.param == "spans":
        return lambda pattern: pattern
    monkeypatch.setattr("incubator.cells.span_list.FEW_SPANS", 0)
    return lambda pattern: replace(pattern, packed=Quadtree.of(pattern.packed))


@settings(max_examples=40)
@given(shapes(), offsets, offsets, st.sampled_from(list(IMAGES)))
def test_shift_and_transform(each_way_to_compile, stored, pattern, dx, dy, name):
    cells = as_dict(pattern)
    shifted = {(x + dx, y + dy): state for (x, y), state in cells.items()}
    assert stored(pattern).shift(dx, dy) == like(pattern, shifted)
    turned = {IMAGES[name](*place): state for place, state in cells.items()}
    assert stored(pattern).transform(name) == like(pattern, turned)
    assert stored(pattern).counts() == dict(sorted(Counter(cells.values()).items()))


def test_transform_at_each_small_population(each_way_to_compile):
    """Few cells and many are sorted in different ways."""
    rows = np.random.default_rng(1).integers((-40, -4, 1), (40, 4, 256), (70, 3))
    rows = rows[np.sort(np.unique(rows[:, :2], axis=0, return_index=True)[1])]
    for count in range(len(rows)):
        pattern = Pattern.from_cells(rows[:count], "//256")
        for name, image in IMAGES.items():
            turned = {image(*place): state for place, state in as_dict(pattern).items()}
            assert pattern.transform(name) == like(pattern, turned)


@settings(max_examples=40)
@given(shapes(st.integers(-30, 30)), shapes(st.integers(-30, 30)), offsets, st.booleans())
def test_the_four_operators(each_way_to_compile, stored, first, second, far, both_stored):
    first, second = first.shift(far, -far), replace(second.shift(far, -far), generation=3)
    a, b = as_dict(first), as_dict(second)
    for combine, expected in [
        (operator.or_, a | b),
        (operator.and_, {place: a[place] for place in a.keys() & b.keys()}),
        (operator.sub, {place: a[place] for place in a.keys() - b.keys()}),
        (operator.xor, {place: (a | b)[place] for place in a.keys() ^ b.keys()}),
    ]:
        result = combine(stored(first) if both_stored else first, stored(second))
        assert result == like(first, expected)


@settings(max_examples=40)
@given(shapes(), near, near, st.integers(0, 150), st.integers(0, 150))
def test_crop(each_way_to_compile, stored, pattern, dx, dy, width, height):
    left, top = pattern.bounds.x + dx // 3, pattern.bounds.y + dy // 9
    inside = {
        (x, y): state
        for (x, y), state in as_dict(pattern).items()
        if left <= x < left + width and top <= y < top + height
    }
    assert stored(pattern).crop(left, top, width, height) == like(pattern, inside)
    assert stored(pattern).crop(-(10**30), -(10**30), 10**31, 10**31) == pattern


@settings(max_examples=60)
@given(
    st.sampled_from(["T9,8", "T60,3", "T1,1", "T9+4,8", "T9,8-3", "T7,0", "T0,7"]),
    seeds,
    offsets,
    offsets,
)
def test_a_shift_wraps_on_a_torus_and_commutes_with_stepping(stored, suffix, seed, dx, dy):
    grid = Topology.parse(suffix)
    cells = oracle.random_grid(seed, grid.width or 6, grid.height or 6)
    pattern = Pattern.from_array(cells, topology=grid)
    shifted = stored(pattern).shift(dx, dy)
    assert shifted.shift(-dx, -dy) == pattern
    assert advance(shifted, 3) == advance(pattern, 3).shift(dx, dy)
    if not (grid.shift_x or grid.shift_y):
        roll = dy % grid.height if grid.height else 0, dx % grid.width if grid.width else 0
        assert np.array_equal(shifted.to_array(), np.roll(pattern.to_array(), roll, (0, 1)))


@pytest.mark.parametrize("suffix", ["T20,20", "T20+3,20", "T20,20-7"])
def test_a_shift_takes_a_glider_where_it_would_fly(suffix):
    glider = advance(named("glider"), 0, topology=suffix)
    for cells in (1, 9, 10, 11, 35, 200):
        assert glider.shift(cells, cells).packed == advance(glider, 4 * cells).packed


def test_a_shift_on_the_widest_torus():
    edge = 2**59 - 1
    pattern = Pattern.from_cells([(edge, edge), (0, 0)], topology=Topology("torus", 2**60, 2**60))
    assert as_dict(pattern.shift(2**60 - 1, 1)) == {(edge - 1, -(2**59)): 1, (-1, 1): 1}


@pytest.mark.parametrize("suffix", ["P9,9", "K9*,9", "C9,9", "S9", "P9,0"])
def test_no_cell_may_leave_another_grid(suffix):
    block = Pattern.from_cells(named("block").cells(), topology=suffix)
    assert block.shift(3, 0).bounds.x == 3
    with pytest.raises(GridError, match="outside"):
        block.shift(4, 0)


@pytest.mark.parametrize("name", IMAGES)
@pytest.mark.parametrize(
    "suffix", ["P8,5", "T8,5", "T7+2,6", "T8,5-1", "K8*,5", "K8,5*", "K8*+1,5", "C8,5", "S6", "S7"]
)
def test_a_grid_turns_with_its_cells(suffix, name):
    grid = Topology.parse(suffix)
    cells = oracle.random_grid(3, grid.width, grid.height)
    pattern = Pattern.from_array(cells, topology=grid)
    (xx, xy), (yx, yy) = IMAGES[name](1, 0), IMAGES[name](0, 1)
    if (grid.kind == "sphere" and xx + xy != yx + yy) or (suffix == "K8*+1,5" and xx + xy < 0):
        with pytest.raises(GridError, match="no grid has the joins"):
            pattern.transform(name)
        return
    turned = pattern.transform(name)
    assert np.array_equal(turned.to_array(), (cells.T if yx else cells)[:: xy + yy, :: xx + yx])
    assert advance(turned, 4) == advance(pattern, 4).transform(name)


@pytest.mark.parametrize("rule", ["B03/S23", "B0123478/S34678", "Life", "R2,C0,S3-5,B0-1,NN"])
@pytest.mark.parametrize("age", [2, 3])
def test_a_shape_runs_as_its_pattern_does(rule, age):
    pattern = advance(named("r-pentomino"), age, rule=rule)
    assert pattern.normalized().generation == (age % 2 if rule[:3] in ("B03", "R2,") else 0)
    later = advance(pattern, 3)
    assert advance(pattern.normalized(), 3).normalized() == later.normalized()
    for image in (pattern.canonical(), *pattern.orientations()):
        assert advance(image, 3).canonical() == later.canonical()


def test_on_a_grid_b0_is_literal_so_a_shape_has_no_parity():
    assert advance(named("glider"), 1, rule="B03/S23:T8,8").normalized().generation == 0


def test_an_empty_pattern_is_false_but_is_still_a_pattern(tmp_path):
    cell = named("cell")
    empty = advance(cell, 1)
    assert (bool(cell), bool(empty), bool(cell - cell)) == (True, False, False)
    assert advance(empty, 2).generation == 3
    with pytest.raises(incubator.ArgumentError, match="holds one pattern"):
        incubator.write([cell, empty], tmp_path / "two.mc")


def test_the_first_pattern_decides_what_a_result_may_hold():
    with pytest.raises(RuleError, match="state 3"):
        named("glider") | named("wireworld-clock")
    with pytest.raises(GridError):
        advance(named("glider"), 0, topology="T9,9") | named("block").shift(50, 0)
    with pytest.raises(LimitError, match="2\\^60"):
        named("glider").shift(2**60, 0)
    with pytest.raises(LimitError, match="2\\^60"):
        named("glider").shift(0, -(10**30))


@pytest.mark.parametrize(
    ("name", "count"), [("block", 1), ("blinker", 2), ("boat", 4), ("r-pentomino", 8)]
)
def test_orientations_and_the_canonical_one(stored, name, count):
    pattern = stored(advance(named(name), 0, topology="T20,21").shift(3, 4))
    shapes = pattern.orientations()
    assert (len(shapes), len(set(shapes)), shapes[0]) == (count, count, pattern.normalized())
    assert {(s.bounds[:2], s.generation, s.comments, s.topology) for s in shapes} == {
        ((0, 0), 0, (), Topology())
    }
    assert {shape.shift(-9, 2**50).canonical() for shape in shapes} == {pattern.canonical()}
    assert pattern.canonical() in shapes


def test_canonical_forms_never_change():
    """Users keep them in files."""
    assert incubator.dumps(named("r-pentomino").canonical(), bare=True).endswith("\no$3o$bo!\n")


def groups_by_flooding(pattern, surface):
    labels = np.arange(1, pattern.to_array().size + 1).reshape(pattern.to_array().shape)
    labels = np.where(pattern.to_array(), labels.size + 1 - labels, 0)
    while True:
        padded = surface(labels)
        spread = np.max([labels, *(oracle.around(padded, *at) for at in oracle.MOORE)], 0)
        if np.array_equal(labels, spread := np.where(labels, spread, 0)):
            return [np.where(labels == k, pattern.to_array(), 0) for k in np.unique(labels)[:0:-1]]
        labels = spread


@settings(max_examples=40)
@given(seeds, st.sampled_from(list(oracle.SURFACES)), st.integers(2, 70))
def test_components(each_way_to_compile, seed, surface, width):
    cells = oracle.random_grid(seed, width, width if surface == "sphere" else 9, 0.25, 3)
    cells[0, 0] = 0
    pattern = Pattern.from_array(cells, "//3", surface)
    expected = groups_by_flooding(pattern, oracle.SURFACES[surface])
    assert [part.to_array().tolist() for part in pattern.components()] == [
        group.tolist() for group in expected
    ]


def test_components_and_find_cost_nothing_for_empty_space():
    block, places = named("block"), [(-(2**59), -(2**59)), (2**59, -5), (0, 2**59)]
    apart = block.shift(*places[0]) | block.shift(*places[1]) | block.shift(*places[2])
    assert apart.components() == [block.shift(*place) for place in places]
    assert apart.find(block).tolist() == [list(place) for place in places]
    assert (block - block).components() == []


@settings(max_examples=40)
@given(seeds, st.sampled_from(["o!", "2o!", "obo!", "o$bo!", "AB!", "o2$o!"]), near)
def test_find(each_way_to_compile, seed, text, dx):
    small = loads(f"x = 0, y = 0, rule = //3\n{text}").shift(dx, 5)
    whole = Pattern.from_array(oracle.random_grid(seed, 70, 12, 0.15, 3), "//3")
    cells, expected = as_dict(whole), []
    for x, y in cells:
        placed = as_dict(small.shift(x - dx, y - 5))
        around = {(x + i, y + j) for x, y in placed for i, j in oracle.MOORE} - placed.keys()
        if placed.items() <= cells.items() and not around & cells.keys():
            expected.append([x - dx, y - 5])
    assert whole.find(small).tolist() == expected


def test_find_on_a_torus():
    block = Pattern.from_cells(named("block").cells(), topology="T10,10")
    assert block.shift(4, 4).find(block).tolist() == [[4, 4]]  # It lies in all four corners.
    assert block.shift(4, 4).find(named("block")).shape == (0, 2)
    touched = block.shift(3, 0) | Pattern.from_cells([(-5, 2)])
    assert touched.find(named("block")).shape == (0, 2)


def test_a_vast_pattern_is_worked_on_as_a_tree_or_refused():
    gun = named("gosper-glider-gun")
    vast = advance(gun, 30 * 2**40)
    assert vast.crop(*gun.bounds).normalized() == advance(gun, 60).crop(*gun.bounds).normalized()
    assert vast.shift(7, -(10**15)).shift(-7, 10**15) == vast
    assert vast.transform("rcw").transform("rcw") == vast.transform("flip") != vast
    assert (vast | vast.shift(100, 0)).population == 2 * vast.population
    assert (vast ^ vast).population == (vast - vast).population == 0
    assert (vast & gun).counts() == {1: 36}
    assert len(vast.orientations()) == 8
    for refused in (vast.components, vast.canonical, vast.cells, lambda: vast.find(gun)):
        with pytest.raises(LimitError):
            refused()
