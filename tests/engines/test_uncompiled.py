import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator import Pattern, Rule, advance, named
from incubator.engines import short_run as uncompiled
from incubator.engines.short_run import run_uncompiled
from incubator.rules.table_rule import TableRule
from tests.support import oracle
from tests.support.strategies import seeds, sides


@pytest.fixture(autouse=True)
def with_nothing_compiled(monkeypatch):
    monkeypatch.setattr(uncompiled, "_cells_left", 10**9)
    monkeypatch.setattr("incubator.simulation.is_compiled", lambda: False)
    monkeypatch.setattr("incubator.simulation._spares", {})


@settings(max_examples=30)
@given(seeds, sides, sides, st.integers(1, 35))
def test_it_agrees_with_the_oracle(seed, width, height, n):
    table = [0, *np.random.default_rng(seed).integers(0, 2, 511).tolist()]
    grid = oracle.random_grid(seed, width, height)
    start = Pattern.from_array(grid, TableRule("random", bytes(table)))
    cells = run_uncompiled(start.packed, start.rule, n)
    expected = oracle.run_on_plane(grid, oracle.tabulated(table), n)
    assert cells == Pattern.from_cells(np.reshape(expected, (-1, 3)).astype(int)).packed


def test_a_small_run_uses_it_until_it_has_had_its_share(monkeypatch):
    assert advance(named("acorn"), 1000).population == 457
    assert uncompiled._cells_left < 10**9
    monkeypatch.setattr(uncompiled, "_cells_left", 10**6)
    assert advance(named("acorn"), 1000).population == 457
    assert uncompiled._cells_left < 0


def test_what_it_leaves_to_tiles():
    glider = named("glider")
    for rule in ("B013/S24", "Star Wars"):
        assert run_uncompiled(glider.packed, Rule.parse(rule), 4) is None
    assert run_uncompiled((glider | glider.shift(2**59, 2**59)).packed, glider.rule, 4) is None
