"""Partitioned rules, BSFKL, extended Generations, and Catagolue's spellings."""

import re

import numpy as np
import pytest

from incubator import Pattern, Rule, RuleError, advance
from incubator.kernels.rule_circuits import circuit_for
from tests.support import family_oracles, oracle

LISTED = [0, 2, 4, 12, 6, 1, 7, 3, 13, 14, 10, 9, 5, 15, 11, 8]
PARTITIONED = "2PCA4," + ",".join(map(str, LISTED))
ORACLES = {
    PARTITIONED: family_oracles.partitioned(LISTED),
    "B23/S23/F012/K34/L03": family_oracles.bsfkl([2, 3], [2, 3], [0, 1, 2], [3, 4], [0, 3]),
    "b3s23d1-2-1": family_oracles.extended_generations([3], [2, 3], [1, 4], 5),
    "b2s34d0-1-2": family_oracles.extended_generations([2], [3, 4], [2, 3], 4),
}


@pytest.mark.parametrize("text", ORACLES)
def test_a_family_runs_as_its_oracle_does_and_as_a_circuit(text):
    rule = Rule.parse(text)
    assert str(rule) == text
    assert circuit_for(rule).cost < 200
    cells = oracle.random_grid(1, 41, 30, 0.5, rule.states)
    on_torus = advance(Pattern.from_array(cells, rule, "torus"), 9).to_array()
    assert np.array_equal(on_torus, oracle.run(cells, ORACLES[text], oracle.torus, 9))
    expected = oracle.run_on_plane(cells, ORACLES[text], 9)
    for engine in ("tiles", "hashlife"):
        later = advance(Pattern.from_array(cells, rule), 9, engine=engine)
        assert later.cells().tolist() == expected


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("b32s23f012k34l03", "B23/S23/F012/K34/L03"),
        ("B3/S/F/K/L", "B3/S/F/K/L"),
        ("B3/S2-a3/D1-2-1", "b3s2-a3d1-2-1"),
        ("b2s34hd2-1", "b2s34hd2-1"),
        ("b2s345d1-2", "345/2/4"),
        ("b3s23d1", "B3/S23"),
        ("r5b34t45s34t58", "R5,C0,M1,S34..58,B34..45,NM"),
        ("g3r2b7t9s6t11", "R2,C3,M1,S6..11,B7..9,NM"),
        ("r2b0000c0s0001e0", "R2,C0,S6-9,B7-8"),
        ("g4r2b800001s000000z", "R2,C4,S0,B1,24"),
        ("History", "LifeHistory"),
    ],
)
def test_spellings(text, spelling):
    assert str(Rule.parse(text)) == spelling
    assert Rule.parse(text) == Rule.parse(spelling)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2PCA4,0,1,2", "16 numbers in all, at the end"),
        (PARTITIONED.replace(",12", ",16"), "a state from 0 to 15 at character 13, '16'"),
        ("B3/S23/F9/K/L", "at character 9, '9'"),
        ("B3/S23/F0/L1", "or K, at character 11"),
        ("b3s23d0-1", "a number of states from 1 to 255 at the end"),
        ("b3s23d200-56", "no more than 256 states in all at character 11"),
        ("b3s29d1-1-1", "a neighbour count from 0 to 8 at character 5"),
        ("r2b7t9s6t26", "a count from 6 to 25 at character 10"),
        ("r2b00c0s0001e0", "6 hexadecimal digits, not 4, at character 4"),
    ],
)
def test_an_error_points_at_the_place(text, message):
    with pytest.raises(RuleError, match=re.escape(message)):
        Rule.parse(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PARTITIONED, "for each sum of arrivals. It is reversible."),
        ("B23/S23/F012/K34/L03", "born (1) with 2 or 3 live neighbours if it has 0, 1 or 2"),
        ("b3s23d1-2-1", "state 1 or 4 are active, and are born and survive as under B3/S23"),
    ],
)
def test_each_is_explained(incubate, text, words):
    assert words in incubate("rules", text).out
