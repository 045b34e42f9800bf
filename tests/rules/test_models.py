import numpy as np
import pytest

from incubator import Pattern, Rule, Simulation, advance, loads, named
from incubator.rules import catalogue, models
from tests.support import oracle
from tests.support.peers import GOLLY, needs_golly_files, shape

WALL = 16


def test_the_catalogue_lists_every_model():
    assert set(models.MODELS) == set(catalogue.MODEL_NAMES)


@pytest.mark.parametrize("name", catalogue.MODEL_NAMES)
def test_each_has_colours_and_a_soup_that_does_something(incubate, name):
    rule = Rule.parse(name)
    assert [state for state, _ in rule.colours] == list(range(rule.states))
    start = loads(incubate(f"-R {name} --random 0.5 --seed 1 -W").out)
    assert advance(start, 20).packed not in (start.packed, advance(start, 21).packed)


@needs_golly_files
@pytest.mark.parametrize("name", ["WireWorld", "LifeHistory", "Langtons-Ant"])
def test_equal_to_gollys_in_every_case(name):
    assert Rule.parse(str(GOLLY / "Rules" / f"{name}.rule")) == Rule.parse(name)


@pytest.mark.parametrize("surface", oracle.SURFACES)
def test_painter(surface):
    def naive(padded):
        cell = oracle.around(padded, 0, 0)
        h = sum(oracle.around(padded, *at).astype(int) for at in oracle.HEXAGONAL)
        ones = ((cell == 0) & (h == 4)) | ((cell == 2) & np.isin(h, [2, 4]))
        twos = ((cell == 1) & np.isin(h, [1, 2, 3, 4, 6])) | ((cell == 2) & (h == 1))
        return ones + 2 * twos

    grid = oracle.random_grid(1, 57, 57, 0.5, 3)
    for engine in ("dense", "tiles"):
        result = advance(Pattern.from_array(grid, "Painter", surface), 15, engine=engine)
        assert np.array_equal(
            result.to_array(), oracle.run(grid, naive, oracle.SURFACES[surface], 15)
        )


def test_the_painter_seed_grows():
    assert advance(named("painter-seed"), 100).population > 20 * named("painter-seed").population


def test_the_clock_ticks_every_10_generations():
    running = advance(named("wireworld-clock"), 20)
    assert [n for n in range(1, 21) if advance(running, n).packed == running.packed] == [10, 20]


def test_life_history_is_life_with_a_trace():
    cells = advance(named("lifehistory-r"), 300).cells()
    assert np.array_equal(cells[cells[:, 2] == 1], advance(named("r-pentomino"), 300).cells())
    assert (cells[:, 2] == 2).sum() > 1000


def test_the_ant_builds_a_highway_of_period_104():
    def ant(pattern):
        (row,) = pattern.cells()[pattern.cells()[:, 2] >= 2]
        return row

    start = advance(named("langtons-ant"), 11_000)
    for periods in (1, 2, 50):
        later = advance(start, 104 * periods)
        assert (ant(later) - ant(start)).tolist() == [-2 * periods, 2 * periods, 0]
        assert later.population == start.population + 12 * periods


def moving(pattern):
    """How many particles move north, east, south and west."""
    states = pattern.cells()[:, 2]
    return [int((states >> side & 1).sum()) for side in range(4)]


def test_the_gas_conserves_particles_and_momentum():
    start = Pattern.from_array(oracle.random_grid(1, 61, 47, 0.6, 16), "LatticeGas", "torus")
    (north, east, south, west), later = moving(start), moving(advance(start, 200))
    assert later != [north, east, south, west]
    assert sum(later) == north + east + south + west
    assert (later[0] - later[2], later[1] - later[3]) == (north - south, east - west)


def test_the_gas_fills_the_second_chamber_and_stays_inside():
    start = named("gas-chambers")
    later = advance(start, 2000)
    assert (sum(moving(later)), later.bounds) == (sum(moving(start)), start.bounds)
    assert np.array_equal(later.to_array() == WALL, start.to_array() == WALL)
    assert (later.to_array()[1:-1, 40:-1] > 0).mean() > 0.3


def energy(pattern):
    before, now = divmod(pattern.to_array().astype(int), 2)
    return sum((np.roll(now, step, axis) != before).sum() for step in (-1, 1) for axis in (0, 1))


@pytest.mark.parametrize(
    "start",
    [
        lambda: named("ising-droplet"),
        lambda: Pattern.from_array(3 * oracle.random_grid(1, 61, 47, 0.1), "Ising", "torus"),
    ],
)
def test_the_ising_model_conserves_energy_and_runs_backward(start):
    def reversed_in_time(pattern):
        return Pattern.from_array(np.array([0, 2, 1, 3])[pattern.to_array()], "Ising", "torus")

    later = advance(start(), 300)
    assert later.packed != start().packed
    assert energy(later) == energy(start())
    assert reversed_in_time(advance(reversed_in_time(later), 300)).packed == start().packed


def test_each_species_displaces_the_one_before():
    for prey, predator in ((1, 2), (2, 3), (3, 1)):
        start = Pattern.from_array([[prey] * 4 + [predator] * 4] * 5, "RockPaperScissors", "torus")
        assert shape(advance(start, 2)) == [[x, y, predator] for y in range(5) for x in range(8)]


def test_the_spiral_winds():
    radius = advance(named("rps-spiral"), 200).to_array()[48, 52:]
    assert np.count_nonzero(np.diff(radius)) >= 6


def rho_fronts(*fronts, width=12):
    """On a torus. Each is its leading row, and 1 if it heads down or -1 if up."""
    grid = np.zeros((60, width), int)
    for row, heading in fronts:
        grid[row - heading * np.arange(7)] = np.arange(1, 8)[:, None]
    return Pattern.from_array(grid, "Rho", "torus")


def test_rho_has_a_threshold_and_a_patch_sends_out_one_ring():
    assert advance(Pattern.from_cells([(0, 0)], "Rho"), 7).population == 0
    ring = advance(Pattern.from_array(np.ones((3, 3), int), "Rho"), 60)
    assert (len(ring.components()), ring.bounds.width > 60) == (1, True)
    assert ring.crop(-10, -10, 20, 20).population == 0


def test_a_rho_wave_travels_with_its_inhibitor_behind_it():
    assert advance(rho_fronts((10, 1)), 25).packed == rho_fronts((35, 1)).packed


@pytest.mark.parametrize("gap", [20, 21])
def test_rho_waves_annihilate_when_they_meet(gap):
    start = rho_fronts((20, 1), (20 + gap, -1))
    assert advance(start, 9).population == start.population
    assert advance(start, 18).population == 0


def tips(pattern):
    """For each triangle of cells, the turns that the cycle of 8 states makes around it."""
    here = pattern.to_array().astype(int)
    east, south, south_east = (np.roll(here, by, (0, 1)) for by in ((0, -1), (-1, 0), (-1, -1)))

    def turns(*corners):
        def change(a, b):  # A change of half the cycle goes forward from the lower state.
            return np.where(abs(b - a) > 4, b - a - 8 * np.sign(b - a), b - a)

        return sum(map(change, corners, corners[1:] + corners[:1])) // 8

    return np.stack([turns(here, east, south_east), turns(here, south_east, south)])


def test_each_end_of_a_broken_rho_front_winds_into_a_spiral():
    later = advance(named("rho-spirals"), 400)
    turns = tips(later)
    assert (turns[..., :56].sum(), turns[..., 56:].sum()) in ((1, -1), (-1, 1))
    assert not tips(advance(rho_fronts((10, 1)), 400)).any()
    # The spirals keep firing every site, and each arm is crossed on the way out from them.
    film = Simulation(later).frames(60)
    assert ((film == 1).sum(axis=0) >= 2).mean() > 0.99
    assert (film[0, :40, 34] == 1).sum() >= 2


def test_a_users_file_named_rho_still_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Rho.rule").write_text(Rule.parse("WireWorld").export())
    assert Rule.parse("Rho") == Rule.parse("WireWorld")
