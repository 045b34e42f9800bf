"""Every engine gives the cells that the naive stepper gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator import Pattern, Rule, Simulation, advance
from incubator.engines.column import COLUMN_ROWS
from incubator.engines.dense import CORE_BITS, StripLayout
from incubator.rules.table_rule import TableRule
from incubator.simulation import Stepper
from tests.support import oracle
from tests.support.strategies import counts, seeds, sides, spelling

pytestmark = pytest.mark.usefixtures("each_way_to_compile", "all_threads")
LIFE = Rule.parse("Life")
generations = st.integers(0, 20)
threads = st.integers(1, 4)
surfaces = st.sampled_from(list(oracle.SURFACES))
states = st.sampled_from([2, 2, 2, 3, 4, 7, 256])


def on_tiles(start, generations, threads):
    """`advance` has a shorter way for a small job, which has no threads and no table that grows."""
    run = Simulation(start, engine="tiles", threads=threads)
    run.step(generations)
    return run.pattern()


def engines_for(births):
    return ["dense"] if 0 in births else ["dense", "tiles"]


@settings(max_examples=150)
@given(counts, counts, states, surfaces, sides, sides, seeds, generations, threads)
def test_bounded_grids(births, survivals, states, surface, width, height, seed, n, threads):
    grid = oracle.random_grid(seed, width, width if surface == "sphere" else height, 0.4, states)
    rule = oracle.life_like(births, survivals, states)
    expected = oracle.run(grid, rule, oracle.SURFACES[surface], n)
    start = Pattern.from_array(grid, spelling(births, survivals, states), surface)
    for engine in engines_for(births):
        result = advance(start, n, engine=engine, threads=threads)
        assert np.array_equal(result.to_array(), expected), engine


@settings(max_examples=40)
@given(seeds, surfaces, sides, sides, generations, threads)
def test_rules_with_a_handedness_on_twisted_grids(seed, surface, width, height, n, threads):
    table = [0, *np.random.default_rng(seed).integers(0, 2, 511).tolist()]
    grid = oracle.random_grid(seed, width, width if surface == "sphere" else height)
    expected = oracle.run(grid, oracle.tabulated(table), oracle.SURFACES[surface], n)
    start = Pattern.from_array(grid, TableRule("random", bytes(table)), surface)
    for engine in ("dense", "tiles"):
        result = advance(start, n, engine=engine, threads=threads)
        assert np.array_equal(result.to_array(), expected), engine


@settings(max_examples=100)
@given(counts, counts, sides, sides, seeds, generations, threads)
def test_the_plane(births, survivals, width, height, seed, n, threads):
    grid = oracle.random_grid(seed, width, height)
    start = Pattern.from_array(grid, spelling(births, survivals))
    rule = oracle.life_like(births, survivals)
    if 0 in births and 8 in survivals:  # The background is alive from the start.
        plain = rule
        rule = lambda padded: 1 - plain(1 - padded)  # noqa: E731
    expected = oracle.run_on_plane(grid, rule, n)
    assert advance(start, n).cells().tolist() == expected
    assert on_tiles(start, n, threads).cells().tolist() == expected


def check_dense_life(grid, surface, generations, threads):
    expected = oracle.run(
        grid, oracle.life_like([3], [2, 3]), oracle.SURFACES[surface], generations
    )
    start = Pattern.from_array(grid, topology=surface)
    result = advance(start, generations, engine="dense", threads=threads)
    assert np.array_equal(result.to_array(), expected)


@pytest.mark.parametrize("beyond", [0, 1, COLUMN_ROWS])
@pytest.mark.parametrize("surface", ["bordered", "torus", "klein"])
def test_grids_taller_than_a_column(calls_to, surface, beyond):
    """The first just fills one, with its margins."""
    layout, plans = StripLayout.of(70, LIFE), calls_to("incubator.engines.dense.plan_halo")
    height = COLUMN_ROWS - 2 * layout.depth + beyond
    check_dense_life(
        oracle.random_grid(height, 70, height), surface, 2 * layout.depth + 1, threads=1
    )
    assert (max(windows.bands for _, _, windows, _ in plans) > 1) == (beyond > 0)


@pytest.mark.parametrize("engine", ["dense", "tiles"])
def test_grids_as_small_as_these_are_shared_among_threads(calls_to, engine):
    shared = calls_to("incubator.engines.thread_pool._on_threads")
    start = Pattern.from_array(oracle.random_grid(1, 104, 104), topology="torus")
    advance(start, 20, engine=engine, threads=3)
    assert any(queue.threads == 3 and queue.shares >= 3 for _, _, queue, _ in shared)


@settings(max_examples=25)
@given(seeds, surfaces, st.lists(st.sampled_from([1, 1, 2, 5, 6, 7, 12, 50]), max_size=12))
def test_uneven_steps_wake_sleeping_tiles(seed, surface, steps):
    grid = np.zeros((130, 130), np.uint8)
    grid[:12, :12], grid[48:58, -9:] = (
        oracle.random_grid(seed, 12, 12),
        oracle.random_grid(seed, 9, 10),
    )
    for engine in ("dense", "tiles"):
        run, expected = Stepper(Pattern.from_array(grid, topology=surface), engine=engine), grid
        for step in steps:
            last = run.generation + step
            while run.generation < last:
                run.step_toward(last)
            expected = oracle.run(
                expected, oracle.life_like([3], [2, 3]), oracle.SURFACES[surface], step
            )
            result = run.pattern()
            assert np.array_equal(result.to_array(), expected)
            assert run.measure() == (result.population, result.bounds)


@pytest.mark.parametrize("rule", ["B3/S23", "B2/S", "B013/S24"])
def test_a_tile_table_that_keeps_filling(monkeypatch, calls_to, rule):
    start = Pattern.from_array(oracle.random_grid(1, 160, 110), rule)
    expected = advance(start, 301, engine="hashlife")
    monkeypatch.setattr("incubator.engines.tiles._LEAST_CAPACITY", 2)
    rebuilt = calls_to("incubator.engines.tile_table.TileTable.rebuilt")
    assert on_tiles(start, 301, threads=2) == expected
    assert len(rebuilt) > 1


@pytest.mark.parametrize("surface", oracle.SURFACES)
@pytest.mark.parametrize("beyond", [-1, 0, 1])
@pytest.mark.parametrize("strips", ["narrowest", "widest"])
def test_grids_around_the_width_of_a_strip(surface, strips, beyond):
    layouts = {width: StripLayout.of(width, LIFE) for width in range(2, 2000)}
    full = [width for width, each in layouts.items() if width == each.weave * CORE_BITS]
    width = (full[0] if strips == "narrowest" else full[-1]) + beyond
    assert (layouts[width].strips > 1) == (strips == "widest" and beyond > 0)
    grid = oracle.random_grid(width, width, width if surface == "sphere" else 290)
    check_dense_life(grid, surface, 35, threads=3)


@settings(max_examples=60)
@given(seeds, surfaces, states, st.integers(30, 200), st.integers(30, 300), threads)
def test_windows_of_many_slices(seed, surface, states, width, height, threads):
    grid = oracle.random_grid(seed, width, width if surface == "sphere" else height, 0.4, states)
    n, rule = 5 + seed % 15, oracle.life_like([3], [2, 3], states)
    start = Pattern.from_array(grid, spelling([3], [2, 3], states), surface)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("incubator.engines.dense._SLICE_WORDS", 1)
        patch.setattr("incubator.engines.dense._LEAST_SLICE_ROWS", 8 + seed % 40)
        result = advance(start, n, engine="dense", threads=threads)
    assert np.array_equal(result.to_array(), oracle.run(grid, rule, oracle.SURFACES[surface], n))
