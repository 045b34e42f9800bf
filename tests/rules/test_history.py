"""History, Super and Investigator, against a naive program and bgolly."""

import numpy as np
import pytest

import incubator
from incubator import Pattern, Rule, advance
from tests.support import oracle
from tests.support.rule_files import parsed


def naive_super(cell, around, lives):
    on = lives(cell % 2, [state % 2 for state in around])
    dead = {1: 2, 3: 4, 5: 4, 7: 8, 9: 10, 11: 12}
    if 6 in around and (cell in (7, 8) or cell >= 13):
        return 0
    if cell % 2:
        return cell if on and 6 not in around else dead.get(cell, 0)
    live = {state for state in around if state % 2}
    if on and cell in (4, 6, 8):
        return {4: 3, 6: 6, 8: 7}[cell]
    if on:
        top = max(live, default=0)
        if (live == {top} and top >= 9) or (live == {3, top} and top >= 13):
            return top
        if live in ({7, 9}, {7, 11}):
            return top
        return 13 if live and all(state == 7 or state >= 13 for state in live) else 1
    if cell == 16 and (live or 14 in around):
        return 14
    if cell == 24 and (live or 14 in around or 18 in around):
        return 18
    follows = {18: 22, 20: 18, 22: 20}.get(cell)
    return follows if follows in around else 0 if cell == 14 else cell


def naive_investigator(cell, around, lives):
    if cell > 1:
        return {6: 7, 7: 6, 10: 11, 11: 10, 12: 13, 13: 12, 19: 20, 20: 19}.get(cell, cell)
    if {*around} & ({2, 3, 6, 7, 14, 16} if cell else {8, 9, 12, 13, 14}):
        return 1 - cell
    if not cell and {*around} & {15, 16} and 1 not in around:
        return 0
    alive = (1, 2, 4, 6, 8, 10, 12, 15, 16, 17 + cell, 19 + cell)
    return int(lives(cell, [state in alive for state in around]))


@pytest.mark.parametrize(
    ("text", "naive", "offsets"),
    [
        ("B23/S234Super", naive_super, oracle.MOORE),
        ("B23/S234HHistory", naive_super, oracle.HEXAGONAL),
        ("B23/S234Investigator", naive_investigator, oracle.MOORE),
    ],
)
def test_against_a_naive_program(text, naive, offsets):
    states = Rule.parse(text).states
    grid = oracle.random_grid(1, 130, 110, 0.45, states)
    grid[:40] *= oracle.random_grid(2, 130, 40, 0.5)
    grid[80:] |= oracle.random_grid(3, 130, 30, 0.3) * (grid[80:] == 0)
    start = Pattern.from_array(grid, text, "torus")

    def lives(cell, around):
        return sum(around) in ((2, 3, 4) if cell else (2, 3))

    def rule(padded):
        cells = (oracle.around(padded, *at).ravel().tolist() for at in [(0, 0), *offsets])
        later = [naive(cell, around, lives) for cell, *around in zip(*cells, strict=True)]
        return np.reshape(later, grid.shape)

    expected = oracle.run(grid, rule, oracle.torus, 2)
    for engine in ("dense", "tiles"):
        assert np.array_equal(advance(start, 2, engine=engine).to_array(), expected)


@pytest.mark.parametrize("base", ["B2-a/S12", "B0123478/S01234678", "B2o/S2m34H"])
def test_the_live_cells_follow_the_base_rule_on_the_plane(base):
    soup = incubator.soup(0.4, 30, seed=1, rule=base)
    rule = Rule.parse(f"{base}History")
    assert Rule.parse(str(rule)) == rule
    for engine in ("tiles", "hashlife"):
        later = advance(soup, 33, rule=rule, engine=engine)
        assert 2 in later.counts()
        assert advance(later, 0, rule=base) == advance(soup, 33)


def test_b0_without_the_top_survival_count_needs_a_grid():
    with pytest.raises(incubator.EngineError, match="brings empty space to life"):
        advance(incubator.named("glider"), 1, rule="B0/SHistory")
    assert advance(Pattern.from_cells([], "B0/SHistory:T9,9"), 2).counts() == {2: 81}


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("b3s23history", "LifeHistory"),
        ("life super", "LifeSuper"),
        ("HighLifeInvestigator", "B36/S23Investigator"),
        ("LifeVHistory", "B3/S23VHistory"),
        ("23/36 Super", "B36/S23Super"),
    ],
)
def test_spellings(text, spelling):
    assert str(Rule.parse(text)) == spelling


def test_a_hexagonal_map_is_read_from_the_top_as_under_generations():
    digits = "MAPAAAAAAAAAAAAAAAA8PDw8A"
    soup = incubator.soup(0.5, 20, seed=1, rule=f"{digits}/2")
    later = advance(soup, 1, rule=f"{digits}History")
    assert str(later.rule) == f"{digits}History"
    assert advance(later, 0, rule="Life").packed == advance(soup, 1).packed
    assert advance(soup, 1, rule=digits).packed != advance(soup, 1).packed


def test_a_two_state_rule_keeps_the_odd_states(incubate):
    marked = "x = 7, y = 1, rule = LifeSuper\nBABCDEQ!"
    for text in (marked, incubate("--to mc", stdin=marked).out):
        result = incubator.loads(incubate("-R Life --to rle", stdin=text).out)
        assert result.cells().tolist() == [[x, 0, 1] for x in (1, 3, 5, 6)]
    refused = incubate("-R Life", stdin=marked.replace("Super", "Investigator"))
    assert "a cell is in state 17" in refused.err


def test_history_can_be_exported_and_super_says_why_not(incubate):
    rule = Rule.parse("B2-a/S12History")
    assert {parsed(rule.export())} == {rule}
    assert "Golly 5 has it built in" in incubate("rules LifeSuper --export").err
