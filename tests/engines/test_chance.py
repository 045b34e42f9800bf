"""Rules with chance, cell by cell against the oracle, in each layout."""

from dataclasses import replace

import numpy as np
import pytest

from incubator import Pattern, Rule, Simulation, advance, advance_batch, soup, spacetime
from incubator.kernels import has_circuit
from tests.support import chance_oracle as plain
from tests.support import oracle

LIFE = plain.certain(oracle.life_like([3], [2, 3]))
BRAIN = plain.certain(oracle.life_like([2], [], 3))
STILL = "B/S012345678"


def epidemic(cell, neighbours):
    """Nine thresholds, which is more than one call of the kernel compares."""
    if cell == 0:
        spared = 0.8 ** neighbours.count(1)
        return {0: spared, 1: 1 - spared}
    return {0: 0.05, 1: 0.7, 2: 0.25} if cell == 1 else {2: 1}


RULES = {
    "Async(Life,0.7)": plain.asynchronous(LIFE, 0.7),
    "Noisy(Async(Life,0.5),0.01)": plain.noisy(plain.asynchronous(LIFE, 0.5), 0.01, draw=1),
    "Async(Noisy(Life,0.3),0.5)": plain.asynchronous(plain.noisy(LIFE, 0.3), 0.5, draw=1),
    "Async(B2/S/3,0.9)": plain.asynchronous(BRAIN, 0.9),
    "Glauber(2.269)": plain.glauber(2.269),
    "Async(Glauber(3),0.5)": plain.asynchronous(plain.glauber(3), 0.5, draw=1),
    "ForestFire(0.2,0.01)": plain.forest_fire(0.2, 0.01),
}


def start_of(rule, width, height, surface="torus", seed=1):
    rule = Rule.parse(rule) if isinstance(rule, str) else rule
    grid = oracle.random_grid(seed, width, height, states=rule.states)
    return grid, Pattern.from_array(grid, rule, surface)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("surface", "size"), [("torus", (198, 14)), ("bordered", (61, 9))])
def test_one_grid_agrees_with_the_oracle(rule, surface, size):
    grid, start = start_of(rule, *size, surface)
    later = advance(replace(start, generation=3), 5, seed=7)
    assert np.array_equal(later.to_array(), plain.run(grid, RULES[rule], surface, 7, 5, first=3))


@pytest.mark.parametrize("surface", oracle.SURFACES)
def test_every_surface_in_both_layouts(surface, each_way_to_compile, calls_to):
    rule, batches = "Async(Life,0.7)", calls_to("incubator.simulation.many.with_chance")
    worlds = np.array([oracle.random_grid(seed, 67, 67) for seed in range(70)])
    later = advance_batch(worlds, 4, rule=rule, topology=surface, seed=5, threads=1)
    assert batches
    for index in (0, 69):
        expected = plain.run(worlds[index], RULES[rule], surface, 5 + index, 4)
        alone = advance(Pattern.from_array(worlds[index], rule, surface), 4, seed=5 + index)
        assert np.array_equal(alone.to_array(), expected)
        assert np.array_equal(later[index], expected)


@pytest.mark.parametrize("rule", RULES)
def test_world_i_of_a_batch_uses_the_seed_plus_i(rule, calls_to):
    batches, states = calls_to("incubator.simulation.many.with_chance"), Rule.parse(rule).states
    worlds = np.array([oracle.random_grid(seed, 10, 6, states=states) for seed in range(700)])
    film = advance_batch(worlds, 5, rule=rule, seed=2**64 - 3, every=3, threads=1)
    assert batches
    for index in (0, 3, 64, 511, 699):
        for frame, age in enumerate((0, 3, 5)):
            expected = plain.run(worlds[index], RULES[rule], "torus", 2**64 - 3 + index, age)
            assert np.array_equal(film[index, frame], expected)


def test_a_batch_of_mixed_rules_gives_what_each_world_does_alone():
    rules = ["Async(Life,0.7)", "Life", "Async(Life,0.2)"] * 70 + ["Noisy(Life,0.1)"]
    worlds = np.array([oracle.random_grid(seed, 8, 8) for seed in range(len(rules))])
    later = advance_batch(worlds, 6, rule=rules, seed=9)
    for index in (0, 1, 2, 207, 209, 210):
        start = Pattern.from_array(worlds[index], rules[index], "torus")
        assert np.array_equal(later[index], advance(start, 6, seed=9 + index).to_array())


@pytest.mark.parametrize("height", range(1, 9))
def test_a_batch_with_two_planes_keeps_its_halo_at_any_height(height):
    grid, start = start_of(rule := "Async(B2/S/3,0.9)", 20, height)
    later = advance_batch([grid] * 64, 2, rule=rule, seed=1)
    assert np.array_equal(later[0], advance(start, 2, seed=1).to_array())


def test_a_function_that_returns_chances():
    rule = Rule.from_function(epidemic, 3, symmetric=True)
    assert len(rule.chances) > 6
    grid, start = start_of(rule, 70, 5)
    expected = plain.run(grid, plain.by_function(epidemic, oracle.MOORE), "torus", 4, 3)
    assert np.array_equal(advance(start, 3, seed=4).to_array(), expected)
    assert np.array_equal(advance_batch([grid] * 64, 3, rule=rule, seed=4)[0], expected)


@pytest.mark.parametrize(
    ("base", "size"),
    [
        ("Rule30,r2", (150, 1)),
        ("Code20,r7", (300, 3)),
        ("Critters", (130, 6)),
        ("B3/S23|B36/S125", (70, 5)),
        ("B456/S34L", (70, 6)),
        ("B013/S2", (70, 5)),
    ],
)
def test_async_takes_the_base_s_result_just_where_the_chance_comes_up(base, size):
    check_async(Rule.parse(base), f"Async({base},0.5)", size)


def test_async_around_a_rule_with_no_circuit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answers = np.random.default_rng(0).integers(5, size=(5,) * 5)
    base = Rule.from_function(lambda cell, four: answers[cell, *four], 5, "von-neumann", name="Odd")
    (tmp_path / "Odd.rule").write_text(base.export())
    assert not has_circuit(base)
    check_async(base, "Async(Odd,0.5)", (70, 4))


def check_async(base, rule, size):
    now = start_of(base, *size)[1]
    run = Simulation(now, rule=rule, seed=3)
    worlds = advance_batch([now.to_array()] * 200, 3, rule=rule, seed=3, every=1)
    for generation in range(3):
        follows = plain.comes_up(plain.numbers(3, generation, *size), 0.5)
        expected = np.where(follows, advance(now, 1).to_array(), now.to_array())
        run.step()
        assert np.array_equal(run.to_array(), expected)
        assert np.array_equal(worlds[0, generation + 1], expected)
        now = replace(run.pattern(), rule=base)


@pytest.mark.parametrize("rule", ["ForestFire(0.2,0.01)", "Async(Glauber(3),0.5)"])
def test_threads_and_tall_grids_change_nothing(all_threads, each_way_to_compile, rule):
    grid, start = start_of(rule, 130, 1402)  # Its bands start on odd and even rows.
    expected = plain.run(grid, RULES[rule], "torus", 1, 2)
    for threads in (1, 3):
        later = advance(start, 2, seed=1, threads=threads, engine="dense")
        assert np.array_equal(later.to_array(), expected)


def test_n_and_then_m_generations_are_n_plus_m():
    start = soup(0.5, 40, rule="Glauber(2)", topology="torus")
    assert advance(advance(start, 7), 6) == advance(start, 13)
    assert advance(start, 13, seed=start.seed + 1).packed != advance(start, 13).packed
    unseeded = replace(start, seed=None)
    drawn = advance(unseeded, 5)
    assert drawn == advance(unseeded, 5, seed=drawn.seed) != advance(unseeded, 5)


def test_a_spacetime_diagram_has_the_rows_of_the_run():
    start = start_of("Async(Rule30,r2,0.5)", 64, 1)[1]
    rows = Simulation(start, seed=2).frames(9)[:, 0]
    assert np.array_equal(spacetime(start, 9, seed=2).to_array(), rows)


# The draw function.


def flipped(chance, seed, generation=0, width=128, height=8):
    empty = Pattern.from_array(np.zeros((height, width)), f"Noisy({STILL},{chance!r})", "torus")
    return advance(replace(empty, generation=generation), 1, seed=seed).to_array()


def test_the_fold_is_splitmix64():
    """The first outputs of the reference generator from the state 1234567."""
    outputs = plain.fold(np.array([1234567], "u8"), np.arange(3, dtype="u8"))
    assert outputs.tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_the_digits_come_from_xoroshiro128_plus():
    """The first outputs of the reference generator from the state (1, 2)."""
    words = plain.xoroshiro(np.array([1], "u8"), np.array([2], "u8"))
    outputs = [next(words).item() for _ in range(4)]
    assert outputs == [3, 412333834243, 2360170716294286339, 9295852285959843169]


@pytest.mark.parametrize(
    ("seed", "generation", "x", "y", "number"),
    [
        (0, 0, 0, 0, 4137015498),
        (7, 100, 70, 3, 160693106),
        (2**64 + 7, 2**64 - 1, 127, 7, 4019608568),
    ],
)
def test_the_numbers_are_fixed_for_good_and_every_digit_counts(seed, generation, x, y, number):
    assert plain.numbers(seed, generation, 128, 8)[y, x] == number
    assert not flipped(number / 2**32, seed, generation)[y, x]
    assert flipped((number + 1) / 2**32, seed, generation)[y, x]


def test_a_rare_event_has_its_rate():
    trees = Pattern.from_array(np.ones((1024, 1024)), "Noisy(B012345678/S012345678,1e-6)", "torus")
    struck = (2**20 - Simulation(trees, seed=1).stats(1000)["population"]).sum()
    assert abs(struck - 1048.6) < 4 * 1048.6**0.5


@pytest.mark.parametrize("chance", [0.5, 0.3])
def test_draws_are_uncorrelated_between_cells_generations_seeds_and_worlds(chance):
    empty, rule = np.zeros((64, 64, 192), np.uint8), f"Noisy(B/S,{chance})"
    events = advance_batch(empty, 6, rule=rule, seed=0, every=1)[:, 1:]
    events = (events.astype(np.float32) - chance) / (chance * (1 - chance)) ** 0.5
    lags = [(1, 0, 0, 0), (2, 0, 0, 0), (0, 1, 0, 0), (0, 2, 0, 0), (0, 0, 1, 0), (0, 0, 32, 0)]
    lags += [(0, 0, 0, dx) for dx in (1, 2, 32, 60, 64)]
    lags += [(1, -1, 0, 0), (0, 1, -1, 0), (0, 1, 0, -64), (0, 0, 1, -64), (1, 0, -1, 0)]
    products = [events * np.roll(events, lag, range(4)) for lag in lags]
    scores = [each.mean() * each.size**0.5 for each in (events, *products)]
    assert np.abs(scores).max() < 4


def test_nested_draws_are_independent():
    empty = Pattern.from_array(np.zeros((512, 512)), "Async(Noisy(B/S,0.5),0.5)", "torus")
    assert advance(empty, 1, seed=1).population / 512**2 == pytest.approx(0.25, abs=0.004)


# Known densities.


@pytest.mark.parametrize(
    ("chance", "density", "margin"),
    [(0.5, 0.385, 0.005), (0.7, 0.296, 0.005), (0.85, 0.15, 0.02), (0.95, 0.025, 0.005)],
)
def test_the_density_of_asynchronous_life(chance, density, margin):
    start = soup(0.5, 512, seed=1, rule=f"Async(Life,{chance})", topology="torus")
    assert advance(start, 5000).population / 512**2 == pytest.approx(density, abs=margin)


@pytest.mark.parametrize(("temperature", "density"), [(2, 0.9557), (3, 0.5)])
def test_the_magnet_follows_onsager_and_yang(temperature, density):
    up = soup(1, 256, seed=1, rule=f"Glauber({temperature})", topology="torus")
    populations = Simulation(advance(up, 1000)).stats(2000, 10)["population"]
    assert populations.mean() / 256**2 == pytest.approx(density, abs=0.002)
