"""Stages on their own, fed whole rows by NumPy, which is quick enough to try many rules."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator import Rule
from incubator.kernels.gpu import shim
from incubator.kernels.gpu.recipes import stage_for
from incubator.rules.table_rule import TableRule
from tests.support import oracle
from tests.support.strategies import counts, seeds, spelling

WHOLE_ROWS = SimpleNamespace(
    word=lambda value: value,
    lop3=shim.lop3,
    funnel=shim.funnel,
    neighbours=lambda words: (np.roll(words, 1), np.roll(words, -1)),
)
BITS = np.arange(32)


def successor(grid, rule, walled):
    """One generation of a grid that is two words wide."""
    stage, defined = stage_for(rule, walled), {"ops": WHOLE_ROWS}
    exec(stage.source, defined)
    planes = range((rule.states - 1).bit_length())
    memory, rows = (0,) * stage.kept, []
    for y in range(-1, len(grid) + 1):
        cells = np.pad(grid[y % len(grid)], (0, 32 * walled), constant_values=1).reshape(-1, 32)
        row = [((cells >> plane & 1) << BITS).sum(1) for plane in planes]
        inside = np.array([2**32 - 1, 2**32 - 1, 0]) * (0 <= y < len(grid))
        memory, row, _ = defined["stage"](memory, row, inside)
        words = [np.broadcast_to(word, len(cells))[:2, None] for word in row]
        rows.append(sum((words[plane] >> BITS & 1) << plane for plane in planes).ravel())
    return np.array(rows[2:])


def check(rule, naive, seed, walled):
    grid = oracle.random_grid(seed, 64, 40, 0.5, rule.states)
    expected = oracle.run(grid, naive, oracle.bordered if walled else oracle.torus, 1)
    assert np.array_equal(successor(grid, rule, walled), expected)


@settings(max_examples=30)
@given(counts, counts, st.sampled_from([2, 3, 4, 7, 256]), seeds, st.booleans())
def test_counting_rules(births, survivals, states, seed, walled):
    rule = Rule.parse(spelling(births, survivals, states))
    check(rule, oracle.life_like(births, survivals, states), seed, walled)


@settings(max_examples=6)
@given(seeds, st.booleans())
def test_rules_with_no_symmetry(seed, walled):
    table = np.random.default_rng(seed).integers(0, 2, 512, np.uint8)
    check(TableRule("random", table.tobytes()), oracle.tabulated(table), seed, walled)


def test_each_neighbour_is_found_on_its_own_side():
    for place in range(9):
        table = (np.arange(512) >> place & 1).astype(np.uint8)
        check(TableRule("copy", table.tobytes()), oracle.tabulated(table), place, walled=place % 2)


def test_only_raw_rows_are_shuffled():
    assert stage_for(Rule.parse("Life"), False).source.count("neighbours") == 1
