import itertools

import numpy as np
import pytest

from incubator import Pattern, Simulation, advance, named
from incubator.memory import memory_limit
from incubator.simulation import Stepper
from tests.support import oracle


def tick(monkeypatch, seconds):
    """On this clock every step, and every reading of the cells, takes the same time."""
    clock = itertools.count(0, seconds).__next__
    monkeypatch.setattr("incubator.simulation.chooser.thread_time", clock)
    monkeypatch.setattr("incubator.simulation.chooser._SECONDS_WORTH_COMPILING", 0)


def finished(pattern, generations):
    run = Stepper(pattern)
    while run.generation < generations:
        run.step_toward(generations)
    return run


@pytest.mark.parametrize(
    ("topology", "engine"),
    [(None, "tiles"), ("T64,64", "dense"), ("T99999,99999", "tiles"), ("T0,9", "tiles")],
)
def test_a_short_run_takes_one_engine(topology, engine):
    assert finished(advance(named("glider"), 0, topology=topology), 10).engines_used == engine


@pytest.mark.parametrize(("pitch", "engine"), [(6, "tiles"), (100, "hashlife")])
def test_a_large_thin_pattern_starts_on_hashlife(pitch, engine):
    places = np.indices((1000, 20, 1)).reshape(3, -1).T * [100, pitch, 0]
    start = Pattern.from_cells((places[:, None] + named("glider").cells()).reshape(-1, 3))
    run = finished(start, 4)
    assert run.engines_used.startswith(engine)
    assert run.pattern().same_cells(start.shift(1, 1))


@pytest.mark.parametrize("rule", ["B34/S34", "B013/S24"])
def test_chaos_goes_back_to_tiles_and_the_cells_never_show_it(monkeypatch, rule):
    """HashLife's steps do little."""
    tick(monkeypatch, 1)
    monkeypatch.setattr("incubator.engines.tiles.WORK_PER_STEP", 10**6)
    monkeypatch.setattr("incubator.engines.hashlife.WORK_PER_STEP", 10**5)
    start = Pattern.from_array(oracle.random_grid(1, 100, 100), rule)
    run = finished(start, 401)
    assert run.engines_used.startswith("tiles, then hashlife, then tiles")
    assert run.pattern() == advance(start, 401, engine="tiles")


@pytest.mark.parametrize(
    ("name", "rule", "grid", "engines"),
    [
        ("langtons-ant", None, "T300,300", "dense, then tiles"),
        ("acorn", "Seeds", "T600,600", "tiles, then dense"),
        ("acorn", "Seeds", "K600*,600", "tiles, then dense"),
    ],
)
@pytest.mark.parametrize("every", [1, 50, 3000])
def test_a_grid_moves_to_the_engine_that_suits_it(monkeypatch, name, rule, grid, engines, every):
    tick(monkeypatch, 0.01)
    monkeypatch.setattr("incubator.engines.tiles.WORK_PER_STEP", 10**7)
    start = advance(named(name), 0, rule=rule, topology=grid)
    run, dense = Simulation(start), Simulation(start, engine="dense")
    assert np.array_equal(run.stats(3000, every), dense.stats(3000, every))
    assert run.engines_used.startswith(engines)
    assert run.pattern() == dense.pattern()


@pytest.mark.parametrize("asks", ["stats", "step"])
def test_a_long_job_in_short_strides_goes_to_hashlife(monkeypatch, asks):
    tick(monkeypatch, 0.01)
    run = Simulation(named("gosper-glider-gun"))
    if asks == "stats":
        run.stats(60_000, 600)
    while run.generation < 60_000:
        run.step(600)
    assert run.engines_used.startswith("tiles, then hashlife")
    assert run.pattern() == advance(named("gosper-glider-gun"), 60_000, engine="hashlife")


def test_a_rival_that_is_behind_may_not_take_much_memory(monkeypatch):
    """With its stake alone, HashLife would make several steps."""
    tick(monkeypatch, 0.01)
    monkeypatch.setattr("incubator.engines.tiles.WORK_PER_STEP", 10**5)
    monkeypatch.setattr("incubator.engines.hashlife.WORK_PER_STEP", 10**4)

    def steps_on_trial(growth):
        sizes = (growth**power for power in itertools.count())
        monkeypatch.setattr("incubator.simulation.chooser.resident_bytes", sizes.__next__)
        run, steps = Stepper(Pattern.from_array(oracle.random_grid(1, 100, 100), "B34/S34")), 0
        while run.engines_used.count("tiles") < 2:
            run.step_toward(5000)
            steps += run.engines_used.endswith("hashlife")
        return steps

    assert 0 < steps_on_trial(2) < steps_on_trial(1)


@pytest.mark.parametrize(("is_compiled", "engines"), [(False, "tiles"), (True, "tiles, then hash")])
def test_a_short_job_does_not_wait_for_a_rival_to_compile(monkeypatch, is_compiled, engines):
    clock = itertools.count(0, 0.01).__next__
    monkeypatch.setattr("incubator.simulation.chooser.thread_time", clock)
    monkeypatch.setattr("incubator.engines.hashlife.was_compiled", lambda _: is_compiled)
    run = Stepper(named("gosper-glider-gun"))
    run.expect(12_000)
    while run.generation < 12_000:
        run.step(600)
    assert run.engines_used[: len("tiles, then hash")] == engines


def test_a_long_row_is_not_taken_for_a_filled_box(monkeypatch):
    tick(monkeypatch, 0.01)
    run = finished(Pattern.from_array(oracle.random_grid(1, 9000, 1), "Rule30"), 2000)
    assert run.engines_used.startswith("tiles")
    assert "dense" not in run.engines_used


def test_ash_goes_to_hashlife():
    run = finished(named("acorn"), 10**12)
    assert run.engines_used.endswith("hashlife")
    assert run.pattern() == advance(named("acorn"), 10**12, engine="hashlife")


@pytest.mark.parametrize(
    ("name", "topology", "period"),
    [
        ("glider", "T31,17", 4 * 31 * 17),
        ("pentadecathlon", "P40,40", 15),
        ("glider", "K50*,50", 400),
        ("lwss", "T997,997", 4 * 997),
    ],
)
def test_a_grid_that_repeats_skips_whole_periods(name, topology, period):
    start, generations = advance(named(name), 0, topology=topology), 10**15 + 7
    run = finished(start, generations)
    assert "skipping repeats" in run.engines_used
    assert run.pattern().packed == advance(start, generations % period, engine="dense").packed


def test_short_steps_add_up_to_a_run_worth_watching():
    run = Stepper(advance(named("glider"), 0, topology="T64,64"))
    for stop in range(0, 10**9 + 1, 10**5):
        while run.generation < stop:
            run.step_toward(stop)
        assert stop < 10**8 or "skipping repeats of 256" in run.engines_used
    assert run.pattern().packed == advance(named("glider"), 0, topology="T64,64").packed


@pytest.mark.parametrize(
    ("rule", "generations", "engines"),
    [("B34/S34", 700, "dense"), ("/2/3", 400, "dense"), ("B38/S2", 900, "dense, then tiles")],
)
def test_a_busy_pattern_is_enclosed_and_the_cells_never_show_it(
    monkeypatch, rule, generations, engines
):
    tick(monkeypatch, 0.01)
    monkeypatch.setattr("incubator.simulation.chooser._LARGE_AREA", 0)
    monkeypatch.setattr("incubator.simulation.chooser._SECONDS_TO_MOVE_A_SPAN", 0)
    cells = Pattern.from_array(oracle.random_grid(1, 1300, 1200)).cells() + np.array(
        [10**15, -77, 0]
    )
    start = Pattern.from_cells(cells, rule)
    run, expected = finished(start, generations), advance(start, generations, engine="tiles")
    assert engines in run.engines_used
    assert (run.pattern(), run.measure()) == (expected, (expected.population, expected.bounds))


def test_an_explosion_is_enclosed_once_it_is_large(monkeypatch):
    tick(monkeypatch, 0.01)
    monkeypatch.setattr("incubator.simulation.chooser._SECONDS_A_LEAP", float("inf"))
    monkeypatch.setattr("incubator.simulation.chooser._SECONDS_TO_MOVE_A_SPAN", 0)
    monkeypatch.setattr("incubator.engines.tiles.WORK_PER_STEP", 10**7)
    start = Pattern.from_array(oracle.random_grid(1, 20, 20), "Gnarl")
    run = finished(start, 1500)
    assert run.engines_used.startswith("tiles, then dense")
    assert run.pattern() == advance(start, 1500, engine="tiles")


def test_a_traveller_leaves_no_tiles_behind_however_short_its_steps():
    run = Stepper(named("lwss"), engine="tiles")
    with memory_limit(2 * 2**20):
        for generation in range(6, 120_001, 6):
            run.step_to(generation)
    assert run.pattern().packed == named("lwss").packed.moved(60_000, 0)
