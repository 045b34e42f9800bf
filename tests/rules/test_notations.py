"""MAP, elementary, Wolfram and five-cell rules, and rules made from functions."""

import base64
import math
import re

import numpy as np
import pytest

import incubator
from incubator import Pattern, Rule, RuleError, advance, loads
from tests.engines.test_against_bgolly import GRIDS, assert_agrees
from tests.support import oracle
from tests.support.peers import needs_bgolly


def random_map(seed, bits):
    table = np.random.default_rng(seed).random(bits) < 0.3
    table[0] = False
    return "MAP" + base64.b64encode(np.packbits(table)).decode().rstrip("=")


def assert_steps_like(rule, naive, states=2, surface="torus"):
    grid = oracle.random_grid(3, 59, 59 if surface == "sphere" else 14, 0.5, states)
    result = advance(Pattern.from_array(grid, rule, surface), 8)
    assert np.array_equal(result.to_array(), oracle.run(grid, naive, oracle.SURFACES[surface], 8))


@needs_bgolly
@pytest.mark.parametrize("grid", ["", *GRIDS])
@pytest.mark.parametrize(
    "rule",
    [
        random_map(1, 512),
        random_map(2, 128),
        random_map(3, 32),
        random_map(4, 512) + "/5",
        random_map(5, 128) + "/3",
        "W110",
    ],
)
def test_against_bgolly(rule, grid, tmp_path):
    assert_agrees(rule, grid, 15, tmp_path)


@needs_bgolly
@pytest.mark.parametrize("rule", ["Rule30", "Rule110", "U2120804480", "U305419896"])
def test_bgolly_runs_our_spelling(rule, tmp_path):
    assert_agrees(rule, ":T61,37", 15, tmp_path)


def test_all_256_elementary_rules():
    for number in range(256):

        def naive(padded, number=number):
            left, cell, right = (oracle.around(padded, dx, 0).astype(int) for dx in (-1, 0, 1))
            return number >> 4 * left + 2 * cell + right & 1

        assert_steps_like(f"Rule{number}", naive)
        assert Rule.parse(str(Rule.parse(f"rule {number}"))) == Rule.parse(f"Rule{number}")


@pytest.mark.parametrize("number", [1, 305419896, 2120804480, 2**32 - 2])
def test_five_cell_numbers(number):
    def naive(padded):
        cells = [(-1, 0), (0, 0), (1, 0), (0, -1), (0, 1)]
        index = sum(
            oracle.around(padded, *cell).astype(int) << 4 - i for i, cell in enumerate(cells)
        )
        return number >> index & 1

    assert_steps_like(f"U{number}", naive, surface="sphere")


def test_equal_behaviour_is_an_equal_rule():
    assert Rule.parse("U1994975360") == Rule.parse("U2120804480") == Rule.parse("B3/S23V")
    life = "MAP" + base64.b64encode(np.packbits(list(Rule.parse("Life").table))).decode()
    assert life.endswith("==")
    assert loads(f"x = 1, y = 1, rule = {life}:T5,5\no!").rule == Rule.parse("Life")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Rule256", "from 0 to 255 at character 5"),
        ("W31", "even number"),
        ("U4294967296", "from 0 to 4294967295"),
        ("MAPabc", "86, 22 or 6"),
        ("MAPabc?ef", "at character 7, '?'"),
        ("3D4,7/5,8", "a 3D rule is not supported"),
        ("bundle.zip", "a .zip bundle as a rule is not supported"),
        ("Turmite", "unknown rule 'Turmite'; see `incubate rules`"),
        ("B2x/S34H", "one of the letters omp after 2 at character 3"),
        ("B5o/S34H", "no letter applies here, at character 3"),
        ("B39/S23History", "from 0 to 8 at character 3"),
        ("WireHistory", "put WireHistory.rule beside"),
        ("Super", "goes after a rule"),
        ("345/2/4Super", "goes after a two-state rule"),
        ("W110History", "goes after a two-state rule"),
        ("R501,C0,M1,S3..5,B3..4,NM", "a range from 1 to 500 at character 2"),
        ("R2,C257,S3,B3", "a number of states from 0 to 256 at character 5"),
        ("R2,C0,M2,S3..5,B3..4,NM", "from 0 to 1 at character 8"),
        ("R2,C0,M1,S3..26,B3..4,NM", "a count from 3 to 25 at character 14"),
        ("R2,C0,M1,S5..3,B3..4,NM", "a count from 5 to 25 at character 14"),
        ("R2,C0,M1,S3-5,B3..4,NM", ".. and the highest count at character 12"),
        ("R2,C0,S3,B13,NN", "a count from 0 to 12 at character 11"),
        ("R2,C0,B3,S3", ",S and its counts at character 6"),
        ("R2,C0,S3,B3;NM", ",N and a neighbourhood at character 12"),
        ("R2,C0,S3,B3,NQ", "one of the neighbourhoods M N C 2"),
        ("R2,C0,S3,B3,NMx", "the end of the rule at character 15"),
        ("R51,C0,S3,B3,NG", "goes up to range 50"),
        ("R2,C0,S3,B3,N@123", "6 hexadecimal digits, not 3"),
        ("R1,C3,S3,B3,NW111101111,01", "a hexadecimal digit for each of the 3 states"),
        ("5,34,45,34", "five numbers in all, at the end"),
    ],
)
def test_errors(text, message):
    with pytest.raises(RuleError, match=re.escape(message)):
        Rule.parse(text)


def test_rule_90_draws_sierpinskis_triangle(incubate):
    cells = loads(incubate("-p cell -R Rule90 --spacetime -n 70").out).cells().tolist()
    assert cells == [
        [2 * k - n, n, 1] for n in range(71) for k in range(n + 1) if math.comb(n, k) % 2
    ]


@pytest.mark.parametrize("number", [1, 30, 57, 177, 255])
@pytest.mark.parametrize("options", ["", "-w 9 -W", "-S 9"])
def test_spacetime_shows_true_states_from_a_dead_background(incubate, number, options):
    width = 9 if options else 21
    rows = [np.eye(width, dtype=int)[[width // 2]]]
    for _ in range(10):
        padded = np.pad(rows[-1], 1, mode="constant" if "-S" in options else "wrap")
        rows.append(number >> 4 * padded[1:2, :-2] + 2 * padded[1:2, 1:-1] + padded[1:2, 2:] & 1)
    y, x = np.nonzero(np.vstack(rows))
    result = loads(incubate(f"-p cell -R Rule{number} --spacetime -n 10 {options}").out)
    assert result.cells()[:, :2].tolist() == np.column_stack([x - width // 2, y]).tolist()


def test_spacetime_defaults_and_refusals(incubate):
    assert loads(incubate("--random 1 -R Rule204 --spacetime").out).bounds == (0, 0, 64, 101)
    assert "looks up or down" in incubate("-p cell --spacetime").err
    assert "one row" in incubate("-p block -R Rule30 --spacetime").err
    assert "memory" in incubate("-p cell -R Rule30 --spacetime -n 1e12").err


def test_a_two_state_function_becomes_its_notation():
    life = Rule.from_function(lambda cell, around: sum(around) == 3 or (cell and sum(around) == 2))
    assert (str(life), life) == ("B3/S23", Rule.parse("Life"))
    drift = Rule.from_function(lambda cell, around: around[0], neighbourhood="von-neumann")
    assert loads(incubator.dumps(advance(Pattern.from_cells([(0, 0)], drift), 3))).bounds == (
        0,
        3,
        1,
        1,
    )


@pytest.mark.parametrize("surface", ["torus", "klein", "bordered"])
@pytest.mark.parametrize(
    ("neighbourhood", "states", "ring"),
    [
        ("moore", 3, [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]),
        ("hexagonal", 4, [(0, -1), (1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1)]),
        ("von-neumann", 9, [(0, -1), (1, 0), (0, 1), (-1, 0)]),
        ("one-dimensional", 40, [(-1, 0), (1, 0)]),
    ],
)
def test_arbitrary_functions(neighbourhood, states, ring, surface):
    table = np.random.default_rng(states).integers(0, states, [states] * (len(ring) + 1))
    rule = Rule.from_function(
        lambda cell, around: table[cell, *around], states, neighbourhood, name="Mine"
    )
    assert_steps_like(
        rule,
        lambda padded: table[*(oracle.around(padded, *at) for at in [(0, 0), *ring])],
        states,
        surface,
    )


def test_256_states_that_see_little():
    def ageing(cell, alive):
        return min(cell + 1, 255) if sum(alive) == 3 or (cell and sum(alive) == 2) else 0

    rule = Rule.from_function(ageing, 256, symmetric=True, sees=lambda state, _: state > 0)
    assert advance(incubator.named("blinker"), 200, rule=rule).cells()[:, 2].tolist() == [1, 201, 1]
    assert str(rule) == "ageing"


def test_bad_functions():
    with pytest.raises(RuleError, match="gave 7"):
        Rule.from_function(lambda cell, around: 7, 3)
    with pytest.raises(incubator.LimitError, match="symmetric"):
        Rule.from_function(lambda cell, around: 0, 256)
