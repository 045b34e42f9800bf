"""Rules beyond the 3×3 patch give the cells that the naive stepper gives."""

import copy

import numpy as np
import pytest

import incubator
from incubator import Pattern, Rule, Simulation, advance, named
from incubator.kernels.wide_ir import plan_for
from tests.support import oracle, wide_oracle

pytestmark = pytest.mark.usefixtures("all_threads")


def busy_runs(counts, seed):
    """Two runs that each hold some of these counts, so that the rule neither dies nor fills."""
    shares = np.sort(np.random.default_rng(seed).uniform(0.05, 0.95, 4))
    a, b, c, d = np.maximum(np.quantile(counts, shares).astype(int), 1).tolist()
    return [(a, b), (c, d)]


def assert_agrees(text, weights, size, surface, values=(0, 1), flips=False, births=(), n=4):
    """`text` is a rule with {} for its counts. The plane is a torus that no cell reaches round."""
    states, reach = len(values), max(max(map(abs, offset)) for offset in weights)
    grid = oracle.random_grid(1, *size, 0.5, min(states, 4))
    grid[::5, ::3] = states - 1
    runs = [busy_runs(wide_oracle.counts(grid, weights, values, True), seed) for seed in (2, 3)]
    survivals, births = runs[0], runs[1] + list(births)
    lists = (",".join(f"{a}-{b}" for a, b in each) for each in (survivals, births))
    start = Pattern.from_array(grid, text.format(*lists), surface)
    margin = 0 if surface else reach * (n + 1)
    grid, (x, y) = np.pad(grid, margin), np.subtract(start.topology.box[:2], margin).tolist()
    run = Simulation(start, threads=2)
    for generations in (1, n - 1):
        for _ in range(generations):
            corner = ((0, 0) if start.topology.has_edges else (x, y)) if flips else None
            count = wide_oracle.counts(grid, weights, values, surface != "bordered", corner)
            grid = wide_oracle.step(grid, count, births, survivals, states)
        run.step(generations)
        shown = grid if surface else grid ^ grid[0, 0]
        assert shown.any()
        assert np.array_equal(run.to_array((x, y, *grid.shape[::-1])), shown)
        assert run.population == np.count_nonzero(shown)
        assert (run.population, run.bounds) == (run.pattern().population, run.pattern().bounds)
        assert run.counts() == run.pattern().counts()


@pytest.mark.parametrize("letter", [*wide_oracle.SHAPES, "L", "G"])
def test_each_neighbourhood(letter):
    for reach, size, surface in ((1, (9, 7), "torus"), (5, (70, 67), "bordered")):
        weights, text = wide_oracle.weights(letter, reach), f"R{reach},C2,S{{}},B{{}},N{letter}"
        assert_agrees(text, weights, size, surface, flips=letter == "L", n=2)


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize("surface", ["torus", "bordered", None])
@pytest.mark.parametrize(
    ("letter", "reach", "states", "size"),
    [
        ("M", 2, 2, (513, 129)),
        ("M", 2, 9, (4, 4)),
        ("M", 8, 256, (63, 65)),
        ("L", 2, 5, (577, 66)),
        ("+", 70, 2, (515, 141)),
    ],
)
def test_each_surface_around_the_edges_of_words_and_tiles(letter, reach, states, size, surface):
    weights, values = wide_oracle.weights(letter, reach), np.arange(states) == 1
    text = f"R{reach},C{states},S{{}},B{{}},N{letter}"
    assert_agrees(text, weights, size, surface, values, flips=letter == "L", n=3)


@pytest.mark.parametrize("reach", [7, 31, 32, 63, 64, 128])
def test_moore_where_its_sums_change_their_form(reach):
    grid = oracle.random_grid(reach, 2 * reach + 70, 2 * reach + 3, 0.97)
    grid[: reach // 2] = 0
    sums = np.pad(np.pad(grid, reach, "wrap"), (1, 0)).cumsum(0, int).cumsum(1)
    side = 2 * reach + 1
    count = sums[side:, side:] - sums[side:, :-side] - sums[:-side, side:] + sums[:-side, :-side]
    runs = [busy_runs(count, seed)[:1] for seed in (1, 2)]
    rule = "R{},C0,M1,S{}..{},B{}..{},NM".format(reach, *runs[0][0], *runs[1][0])
    expected = wide_oracle.step(grid, count, runs[1], runs[0], 2)
    assert np.array_equal(advance(Pattern.from_array(grid, rule, "torus"), 1).to_array(), expected)


@pytest.mark.parametrize(
    ("values", "suffix"),
    [((0, 1), ""), ((0, 1, 0), "L"), ((2, 15, 0, 7), ",2F07"), ((3, 1), ",31L")],
)
def test_weights_of_either_sign_and_for_states(values, suffix):
    numbers = np.random.default_rng(len(suffix)).integers(-40, 128, 25).tolist()
    weights = {(index % 5 - 2, index // 5 - 2): number for index, number in enumerate(numbers)}
    digits = "".join(f"{number if number >= 0 else 128 - number:02x}" for number in numbers)
    text = f"R2,C{len(values)},S{{}},B{{}},NW{digits}{suffix}"
    assert_agrees(text, weights, (67, 70), "bordered", values, flips="L" in suffix)


def test_weights_that_are_even_along_each_row():
    rows = [1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3]
    weights = {(x, y): rows[10 + y] for x in range(-10, 11) for y in range(-10, 11)}
    digits = "".join(str(weight) * 21 for weight in rows)
    assert_agrees(f"R10,C3,S{{}},B{{}},NW{digits},030", weights, (90, 40), "torus", (0, 3, 0), n=2)


@pytest.mark.parametrize("surface", ["torus", "bordered", None])
def test_b0_alternates_on_the_plane_and_is_literal_on_a_grid(surface):
    weights = wide_oracle.weights("N", 3)
    assert_agrees("R3,C2,S{},B{},NN", weights, (40, 30), surface, births=[(0, 0)], n=6)


def test_b0_fills_all_of_a_grid_and_leaves_a_live_background_alone():
    assert advance(Pattern.from_cells([], "R2,C2,S24,B0:T600,200"), 3).population == 600 * 200
    inverse = "R5,C0,S0-74,87-120,B0-62,88-120"
    bug = incubator.named("bug")
    assert advance(bug, 12, rule=inverse).packed == advance(bug, 12).packed
    with pytest.raises(incubator.EngineError, match="needs a grid"):
        advance(bug, 1, rule="R2,C3,S24,B0")


def test_two_bugs_far_apart_fly_on_in_little_memory():
    bug = incubator.named("bug")
    both = bug | bug.transform("flip").shift(10**6, -(10**15))
    with incubator.memory_limit(2**22):
        later = advance(both, 6000)
    expected = bug.shift(-5000, 0) | bug.transform("flip").shift(10**6 + 5000, -(10**15))
    assert later.packed == expected.packed


def test_a_still_life_costs_nothing():
    settled = advance(incubator.soup(0.6, 90, seed=1, rule="Majority"), 500)
    assert settled.population
    assert advance(settled, 10**18).packed == settled.packed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "hashlife"}, "cannot run R5,C0,M1,S34..58,B34..45,NM; these can: tiles"),
        ({"engine": "dense", "topology": "T40,40"}, "these can: tiles"),
        ({"topology": "K40*,40"}, "only where Golly defines it"),
        ({"topology": "T40+1,40"}, "with no shift"),
        ({"topology": "T0,40"}, "finite"),
        ({"topology": "T9,40"}, "sides are at least 10, not 9x40"),
    ],
)
def test_other_engines_and_surfaces_say_why_not(options, message):
    with pytest.raises(incubator.EngineError, match=message):
        advance(Pattern.from_array([[1]], Rule.parse("Bosco")), 1, **options)


@pytest.mark.parametrize("surface", ["torus", "bordered", None])
def test_a_count_from_the_difference_of_two_rows(surface):
    """Equal rows of weights, which are not all 1, over states that count differently."""
    row = [2] * 8 + [1] * 5 + [2] * 8
    weights = {(x, y): row[10 + x] for x in range(-10, 11) for y in range(-10, 11)}
    text = f"R10,C3,S{{}},B{{}},NW{''.join(map(str, row)) * 21},021"
    assert plan_for(Rule.parse(text.format(5, 5))).is_of_changes
    assert_agrees(text, weights, (150, 140), surface, (0, 2, 1), n=2)


@pytest.mark.parametrize("engine", ["auto", "tiles"])
def test_the_wide_engine_has_its_own_name_in_a_report(engine):
    run = copy.copy(Simulation(named("glider"), rule="R2,C2,S6-9,B7-8,NN", engine=engine))
    run.step()
    assert run.engines_used == "wide"
