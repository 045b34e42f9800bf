import copy
import pickle
import signal
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incubator
from incubator import Pattern, Simulation, advance, named, soup
from tests.support import oracle
from tests.support.peers import needs_unix
from tests.support.strategies import seeds

LIFE = oracle.life_like([3], [2, 3])
ENGINES = [
    (None, "auto"),
    (None, "tiles"),
    (None, "hashlife"),
    ("T70,41", "auto"),
    ("T70,41", "tiles"),
    ("K70*,41", "dense"),
    ("P0,41", "auto"),
]


def measures(pattern, by_state=False):
    counts = [pattern.counts().get(state, 0) for state in range(1, pattern.rule.states)]
    return (pattern.generation, pattern.population, *pattern.bounds, *counts * by_state)


@pytest.mark.parametrize(("topology", "engine"), ENGINES)
@pytest.mark.parametrize("rule", ["Life", "Star Wars"])
def test_it_reads_as_its_pattern_does(topology, engine, rule):
    start = soup(0.4, 30, seed=1, rule=rule, topology=topology)
    simulation, total = Simulation(start, engine=engine), 0
    for step in (0, 1, 1, 5, 12, 0, 31):
        simulation.step(step)
        expected = advance(start, total := total + step)
        assert (simulation.generation, simulation.population) == (total, expected.population)
        assert (simulation.bounds, simulation.counts()) == (expected.bounds, expected.counts())
        assert np.array_equal(simulation.to_array(), expected.to_array())
        assert simulation.pattern() == expected


@pytest.mark.usefixtures("each_way_to_compile", "all_threads")
@settings(max_examples=60)
@given(
    st.sampled_from(ENGINES),
    st.sampled_from(["Life", "B013/S24", "Star Wars", "B/S012345678", "B/S"]),
    seeds,
    st.integers(0, 60),
    st.sampled_from([1, 1, 2, 5, 6, 7, 12, 16, 17]),
    st.booleans(),
    st.integers(1, 3),
)
def test_stats_are_those_of_each_generation(place, rule, seed, n, every, by_state, threads):
    topology, engine = place
    rule = "Life" if topology and "B0" in rule else rule
    start = advance(soup(0.4, 40, seed=seed, rule=rule, topology=topology), 3)
    simulation = Simulation(start, engine=engine, threads=threads)
    table = simulation.stats(n, every, by_state=by_state)
    taken = [*range(0, n, every), n]
    assert table.tolist() == [measures(advance(start, age), by_state) for age in taken]
    assert table.dtype.names[:6] == ("generation", "population", "x", "y", "width", "height")
    assert simulation.pattern() == advance(start, n)


def test_stats_go_on_while_the_table_of_tiles_grows(calls_to):
    rebuilt = calls_to("incubator.engines.tile_table.TileTable.rebuilt")
    table = Simulation(named("cell"), rule="Gnarl").stats(600)
    assert rebuilt
    for age in (0, 255, 256, 411, 600):
        assert table[age].item() == measures(advance(named("cell"), age, rule="Gnarl"))


def test_stats_past_64_bits_are_exact():
    old = replace(named("blinker"), generation=2**63 - 2)
    assert Simulation(old).stats(3)["generation"].tolist() == [2**63 + n for n in range(-2, 2)]
    table = Simulation(named("cell"), rule="B12345678/S012345678").stats(2**40, 2**39)
    assert table["population"].tolist() == [1, (2**40 + 1) ** 2, (2**41 + 1) ** 2]
    assert table["width"].dtype == np.int64


@pytest.mark.parametrize("width", [1, 63, 64, 65, 190, 900, 1600])
def test_frames_of_a_grid(each_way_to_compile, width):
    grid = oracle.random_grid(width, width, 11)
    simulation = Simulation(Pattern.from_array(grid), topology=f"T{width},11")
    grid = simulation.to_array()
    expected = [oracle.run(grid, LIFE, oracle.torus, age) for age in (0, 3, 6, 7)]
    frames = simulation.frames(7, every=3)
    assert (frames.dtype, simulation.generation) == (np.uint8, 7)
    assert np.array_equal(frames, expected)


def test_frames_of_the_plane_need_a_box():
    simulation = Simulation(named("glider"))
    with pytest.raises(incubator.ArgumentError, match="box="):
        simulation.frames(4)
    with pytest.raises(incubator.LimitError):
        simulation.frames(10**9, box=(0, 0, 10**4, 10**4))
    assert simulation.generation == 0
    first, last = simulation.frames(4, 4, box=(-1, 0, 5, 4))
    assert np.array_equal(first[:3, 1:4], named("glider").to_array())
    assert np.array_equal(last, np.roll(first, (1, 1), (0, 1)))


@pytest.mark.parametrize("engine", ["auto", "tiles"])
def test_edits_between_steps(engine):
    generator, grid = np.random.default_rng(1), np.zeros((20, 30), np.uint8)
    simulation = Simulation(Pattern.from_array(grid, topology="torus"), engine=engine)
    for turn in range(10):
        rows = generator.integers((-15, -10, 0), (15, 10, 2), (200, 3))
        for x, y, state in rows:
            grid[y + 10, x + 15] = state
        simulation.set_cells(rows)
        assert simulation.generation == 2 * turn
        simulation.step(2)
        grid = oracle.run(grid, LIFE, oracle.torus, 2)
        assert np.array_equal(simulation.to_array(), grid)


def test_a_bad_edit_changes_nothing():
    simulation = Simulation(named("glider"), topology="T9,9")
    simulation.step()
    before = simulation.pattern()
    with pytest.raises(incubator.GridError):
        simulation.set_cells([(0, 0, 0), (50, 0, 1)])
    with pytest.raises(incubator.RuleError):
        simulation.set_cells([(0, 0, 2)])
    simulation.set_cells([])
    assert simulation.pattern() == before


def test_an_edit_ends_the_skipping_of_repeats():
    simulation = Simulation(named("blinker"), topology="T16,16")
    simulation.step(10**12)
    simulation.set_cells(named("glider").shift(-7, -7).cells())
    edited = simulation.pattern()
    simulation.step(500)
    assert simulation.pattern() == advance(edited, 500, engine="dense") != advance(edited, 0)


def test_a_vast_pattern_can_be_edited():
    simulation = Simulation(named("gosper-glider-gun"))
    simulation.step(30 * 2**40)
    before = simulation.population
    simulation.set_cells(named("block").shift(-100, 0).cells())
    simulation.step(30)
    assert simulation.population == before + 4 + 5


def test_a_copy_goes_its_own_way():
    simulation = Simulation(named("acorn"))
    simulation.step(10)
    for twin in (copy.copy(simulation), pickle.loads(pickle.dumps(simulation))):
        twin.step(5)
        assert (twin.pattern(), simulation.generation) == (advance(named("acorn"), 15), 10)


@needs_unix
@pytest.mark.parametrize(("topology", "engine"), ENGINES)
@pytest.mark.parametrize("step", [1, 500])
def test_it_is_whole_after_ctrl_c(topology, engine, step):
    start = advance(named("lwss"), 0, topology=topology)
    simulation = Simulation(start, engine=engine)
    simulation.step(step)
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for turn in range(100):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 1e-4 + turn * 3e-6)
                while True:
                    simulation.step(step)
    finally:
        signal.signal(signal.SIGALRM, usual)
    assert simulation.pattern() == advance(start, simulation.generation)


def test_short_runs_share_nothing_between_patterns_or_threads():
    from concurrent.futures import ThreadPoolExecutor

    starts = [soup(0.4, 20, seed=n, rule=("Life", "B013/S24")[n % 2]) for n in range(200)]
    starts = [replace(start.shift(37 * n, -n), generation=n // 2) for n, start in enumerate(starts)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda start: advance(start, 21), starts))
    assert results == [advance(start, 21, engine="hashlife") for start in starts]


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize("topology", [None, "T700,600", "K120*,110", "T0,30"])
def test_stats_forget_cells_that_have_died(topology):
    """Tiles that have emptied sleep, also when the passes change in length."""
    generator = np.random.default_rng(1)
    for seed in range(40):
        start = soup(0.5, 3, seed=seed, topology=topology) | named("block").shift(55, 10)
        simulation, stepped = Simulation(start, engine="tiles"), Simulation(start, engine="tiles")
        for generations in generator.integers(1, 15, 4).tolist():
            for row in simulation.stats(generations)[1:].tolist():
                stepped.step()
                assert row == measures(stepped.pattern())
    assert Simulation(named("diehard")).stats(133)[-4:]["population"].tolist() == [0] * 4


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize("states", [2, 5, 256])
def test_a_dense_grid_is_read_whole_at_any_width(states):
    for width in (1, 7, 31, 32, 33, 63, 64, 65, 130):
        grid = np.random.default_rng(width).integers(0, states, (19, width), np.uint8)
        start = Pattern.from_array(grid, f"23/3/{states}", "torus")
        simulation = Simulation(start, engine="dense")
        simulation.step()
        assert np.array_equal(simulation.to_array(), simulation.pattern().to_array())
