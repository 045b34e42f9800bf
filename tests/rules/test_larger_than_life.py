"""The notations of wide rules, and all that users do with them. `test_wide` has their stepping."""

import pickle
from pathlib import Path

import pytest
from PIL import Image

import incubator
from incubator import Pattern, Rule, advance, analyze, named
from tests.engines.test_against_bgolly import assert_agrees
from tests.support.peers import algorithm_for, bgolly, needs_bgolly, shape


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("5,34,45,34,58", "R5,C0,M1,S34..58,B34..45,NM"),
        ("bosco", "R5,C0,M1,S34..58,B34..45,NM"),
        ("r2, c1, m1, s0..9, b3..25, nm", "R2,C0,M1,S1..9,B3..25,NM"),
        ("2,3,4,0,9", "R2,C0,M1,S1..9,B3..4,NM"),
        ("R2,C0,M1,S0..0,B3..25,NM", "R2,C0,S,B3-24"),
        ("R1,C0,M1,S0..2,B1..1,NW010101010", "R1,C0,S0-2,B1,NW010101010"),
        ("R3,C2,S27,7-12,0,13,B8,N2", "R3,C0,S0,7-13,27,B8,N2"),
        ("R2,C3,S,B,NM", "R2,C3,S,B"),
        ("R2,C3,S1,B2,", "R2,C3,S1,B2"),
        ("R1,C2,S1,B2,N@c0h", "R1,C0,S1,B2,N@C0H"),
        ("R2,C0,M1,S1..2,B2..3,N@891891L", "R2,C0,M1,S1..2,B2..3,N@891891L"),
    ],
)
def test_spellings(text, spelling):
    rule = Rule.parse(text)
    assert str(rule) == spelling
    assert Rule.parse(spelling) == rule == pickle.loads(pickle.dumps(rule))


@pytest.mark.parametrize(
    "texts",
    [
        ("Bosco", "R5,C2,S33-57,B34-45"),
        ("Life", "1,3,3,3,4", "R2,C0,S2-3,B3,N@0399C0", "R1,C2,S5-6,B3,NW111131111"),
        ("B2/S34H", "R1,C0,S3-4,B2,NH"),
        ("/2/3", "R1,C3,S,B2"),
    ],
)
def test_rules_that_behave_alike_are_equal(texts):
    assert len({*map(Rule.parse, texts)}) == 1
    assert Rule.parse(texts[0]) != Rule.parse("R5,C2,S33-57,B34-45,NC")


@needs_bgolly
@pytest.mark.parametrize("grid", ["", ":T61,37", ":P61,37"])
@pytest.mark.parametrize(
    "rule",
    ["R5,C0,M1,S26..44,B26..35,NC", "R3,C4,M0,S1..5,B3..4,NN", "R10,C0,M1,S100..200,B100..170,NM"],
)
def test_against_bgolly(rule, grid, tmp_path):
    assert_agrees(rule, grid, 9, tmp_path, "Larger than Life")


@pytest.mark.parametrize("format", ["rle", "mc", "plain"])
@pytest.mark.parametrize(
    "rule", ["R2,C0,S3-5,B4,N#", "R2,C0,S3-5,B4,N*:T30,20", "R2,C0,S1,B2,N@891891"]
)
def test_files_keep_the_rule(rule, format):
    start = incubator.soup(0.5, 9, seed=1, rule=rule)
    assert incubator.loads(incubator.dumps(start, format)) == start


def test_a_small_grid_is_widened_as_in_golly(incubate):
    for result in (
        incubate("", stdin="x = 1, y = 1, rule = R5,C0,S1,B1:T4,0\no!"),
        incubate("-p cell -R R5,C0,S1,B1:T4"),
        incubate("--random 0.5 -R R5,C0,S1,B1:T4"),
    ):
        assert ":T10,10" in result.out
        assert "twice the rule's range" in result.err


def test_many_patterns_in_a_pipeline(incubate):
    bug = incubator.dumps(named("bug"))
    assert incubate("--many -n 6", stdin=bug * 3).out == incubate("-n 6", stdin=bug).out * 3


def test_rules_explains_them(incubate):
    assert incubate("rules Bosco").out.splitlines()[2:] == [
        "Family: Larger than Life (Moore, range 5)",
        "States: 2",
        "A cell counts the live cells among the 120 around it, and itself. It is born with 34 to "
        "45, and survives with 34 to 58.",
    ]
    assert "the 36 around it. It is born with 2 or 4 to 6, and never survives. A cell that" in (
        incubate("rules R3,C4,S,B2,4-6,NH").out
    )
    assert "only a 3x3 patch" in incubate("rules Bosco --export").err
    assert "no generation or position" in incubate("rules Critters --export").err
    assert "Bosco looks up or down" in incubate("-p cell -R Bosco --spacetime").err


def test_pictures(incubate):
    assert incubate("-p bosco -n 20 -o b.gif").status == 0
    with Image.open(Path("b.gif")) as gif:
        assert gif.n_frames == 21


def test_period_and_speed():
    assert (analyze(named("bosco")).kind, analyze(named("bosco")).period) == ("oscillator", 166)
    assert analyze(named("bug")).speed == "5c/6 orthogonal"


def test_bugs_settle_only_if_they_will_never_meet():
    westward, eastward = named("bug"), named("bug").transform("flip_x")
    parting = analyze(westward | eastward.shift(60, 0))
    assert (parting.kind, parting.period, parting.lifespan) == ("settles", 6, 0)
    # Their boxes stay 4 cells apart, which under a 3×3 rule would be clear.
    passing = westward.shift(3000, 14) | eastward
    assert advance(passing, 2400).packed != (
        (advance(westward.shift(3000, 14), 2400) | advance(eastward, 2400)).packed
    )
    assert analyze(passing, 1000).kind == "unknown"


def test_on_triangles_a_shift_to_the_other_kind_of_cell_is_not_a_repeat():
    """A lone cell moves to the right, and every other one would also see the cell above."""
    rule = "R1,C0,S,B2,NW010200000L"
    found = analyze(Pattern.from_cells([(0, 0)], rule))
    assert (found.period, found.displacement) == (2, (2, 0))
    pair = Pattern.from_cells([(0, 0), (-41, 30)], rule)
    assert analyze(pair).displacement == (2, 0)


@pytest.mark.parametrize("suffix", ["T22,20", "P20,22", "P21,23", "T20,20", "P22,22"])
def test_triangles_count_from_a_grids_corner(suffix):
    cell = Pattern.from_cells([(0, 0)], f"R1,C0,S,B1,NL:{suffix}")
    rows = "b3o$2ob2o$5o!" if sum(cell.topology.box[:2]) % 2 else "5o$2ob2o$b3o!"
    assert shape(advance(cell, 1)) == shape(rows)


@needs_bgolly
@pytest.mark.parametrize("grid", ["K12*,10", "T12+3,10", "S10", "C12,10", "T12,0", "T12,10"])
@pytest.mark.parametrize("rule", ["1,3,3,3,4", "R1,C3,M1,S0..2,B2..2,NN"])
def test_golly_opens_a_wide_spelling_of_a_3x3_rule_on_any_grid(rule, grid, tmp_path):
    start = incubator.soup(0.4, 10, seed=1, rule=rule, topology=grid)
    incubator.write(start, path := tmp_path / "in.rle")
    again = incubator.read(path)
    assert again == start
    assert ("," in str(again.rule)) == (grid == "T12,10")
    assert shape(bgolly(path, 3, tmp_path, algorithm_for(again.rule))) == shape(advance(start, 3))


@pytest.mark.parametrize("format", ["rle", "mc", "plain"])
@pytest.mark.parametrize("rule", ["1,3,3,3,4", "R1,C0,S1,B2,NH", "R1,C0,S1,B1,N@21H"])
def test_a_grid_that_a_wide_spelling_would_widen_is_kept(rule, format):
    start = incubator.soup(0.5, 9, 1, seed=1, rule=rule, topology="T9,1")
    assert incubator.loads(incubator.dumps(start, format)) == start


def test_a_sweep():
    (row,) = incubator.sweep("Majority", 0.5, seed=1, size=40, topology="torus", generations=200)
    start = incubator.soup(0.5, 40, seed=1, rule="Majority", topology="torus")
    settled = advance(start, row.settled_at)
    assert (row.period, row.final_density) == (1, settled.population / 1600)
    assert advance(start, row.settled_at - 1).packed != settled.packed == advance(settled, 1).packed
