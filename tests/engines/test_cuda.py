"""The CUDA engine against the oracle: on numba's simulator, and on a card if there is one."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np
import pytest

from incubator import EngineError, LimitError, Pattern, Rule, advance, named
from incubator.engines import engine_named
from incubator.engines.devices import Card
from incubator.kernels.gpu.compiler import compiler_version
from incubator.rules.table_rule import TableRule
from incubator.simulation import Stepper
from tests.support import oracle

pytestmark = pytest.mark.skipif(not compiler_version(), reason="numba-cuda is not installed")

LIFE = "Life", oracle.life_like([3], [2, 3])
B0 = "B013/S25", oracle.life_like([0, 1, 3], [2, 5])
STAR_WARS = "B2/S345/C4", oracle.life_like([2], [3, 4, 5], 4)
AGEING_B0 = "B03/S23/C37", oracle.life_like([0, 3], [2, 3], 37)
HEXAGONAL = "B2/S34H", oracle.life_like([2], [3, 4], neighbours=oracle.HEXAGONAL)
TABLE = np.random.default_rng(5).integers(0, 2, 512, np.uint8)
MAP = TableRule("random", TABLE.tobytes()), oracle.tabulated(TABLE)
ELEMENTARY = "W110", oracle.tabulated(list(Rule.parse("W110").table))


def require_card():
    try:
        Card()
    except EngineError as missing:
        pytest.skip(str(missing))


def use_simulator(setting):
    os.environ["NUMBA_ENABLE_CUDASIM"] = setting


@pytest.fixture(scope="module", params=["simulator", pytest.param("card", marks=pytest.mark.gpu)])
def simulating(request):
    if request.param == "card":
        require_card()
    return str(int(request.param == "simulator"))


@pytest.fixture(scope="module")
def on_device(simulating):
    """Call a function in a process of its own, since numba chooses its device once, on import."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, use_simulator, (simulating,)) as pool:
        yield lambda function, *arguments: pool.submit(function, *arguments).result()


def finished(start, generations):
    run = Stepper(start, engine="cuda")
    while run.generation < generations:
        run.step_toward(generations)
    with mock.patch("incubator.engines.cuda._WORDS_IN_A_BATCH", 20):
        return run.pattern(), run.measure()


def check(on_device, rules, surface, width, height, generations):
    rule, naive = rules
    states = (rule if isinstance(rule, Rule) else Rule.parse(rule)).states
    grid = oracle.random_grid(width + height, width, height, 0.4, states)
    start = Pattern.from_array(grid, rule, surface)
    result, measures = on_device(finished, start, generations)
    expected = oracle.run(grid, naive, oracle.SURFACES[surface], generations)
    assert np.array_equal(result.to_array(), expected)
    assert measures == (np.count_nonzero(expected), result.bounds)


# A word has 32 cells, a warp writes 960 of each of 16 rows, and a block has four warps.
@pytest.mark.parametrize("surface", ["torus", "bordered"])
@pytest.mark.parametrize(
    ("rules", "width", "height", "generations"),
    [
        pytest.param(LIFE, 33, 5, 15, id="every depth"),
        pytest.param(LIFE, 31, 18, 8, id="a deep pass across bands"),
        pytest.param(LIFE, 960, 3, 2, id="one whole strip"),
        pytest.param(LIFE, 961, 4, 8, id="one cell of a second strip"),
        pytest.param(LIFE, 1950, 17, 2, id="two blocks"),
        pytest.param(B0, 1, 1, 3, id="one cell"),
        pytest.param(B0, 3, 2, 8, id="smaller than the halo"),
        pytest.param(B0, 64, 4, 5, id="B0"),
        pytest.param(STAR_WARS, 70, 17, 3, id="Generations"),
        pytest.param(AGEING_B0, 45, 4, 2, id="six planes"),
        pytest.param(HEXAGONAL, 40, 6, 3, id="hexagonal"),
        pytest.param(ELEMENTARY, 63, 4, 2, id="elementary"),
        pytest.param(MAP, 35, 4, 2, id="MAP"),
    ],
)
def test_agrees_with_the_oracle(on_device, rules, surface, width, height, generations):
    check(on_device, rules, surface, width, height, generations)


def test_a_torus_with_more_lines_than_a_block_has_threads(on_device):
    check(on_device, STAR_WARS, "torus", 5, 67, 1)


@pytest.mark.parametrize("name", ["glider", "cell"])
def test_the_box_of_a_few_cells_or_none(on_device, name):
    start = Pattern.from_cells(named(name).cells() + np.array([13, 4, 0]), "Life:P100,20")
    expected = advance(start, 1, engine="dense")
    assert on_device(finished, start, 1) == (expected, (expected.population, expected.bounds))


def loaded_in_small_batches(start):
    with mock.patch("incubator.engines.cuda._WORDS_IN_A_BATCH", 40):
        return engine_named("cuda")(start, 1).cells()


def test_cells_survive_the_trip_there_and_back(on_device):
    start = Pattern.from_array(oracle.random_grid(1, 130, 9, 0.1, 4), "Star Wars", "T200,15")
    assert on_device(loaded_in_small_batches, start) == start.packed


def first_step(start):
    run = Stepper(start, engine="cuda")
    run.step_toward(10**12)
    return run.pattern()


def test_a_long_run_returns_to_its_caller(on_device):
    start = Pattern.from_array(oracle.random_grid(2, 20, 4), "Life", "torus")
    reached = on_device(first_step, start)
    assert 0 < reached.generation < 10**9
    assert reached == advance(start, reached.generation, engine="dense")


def test_a_grid_too_large_is_refused(on_device):
    start = Pattern.from_cells(named("glider").cells(), "Life:T100000000,100000000")
    with pytest.raises(LimitError, match=r"needs 2\.2\d* PiB on the GPU"):
        on_device(finished, start, 1)


def test_the_command_gives_the_same_files(simulating, incubate, tmp_path):
    job = "-p glider --rule Life:T34,6 -n 6 --every 3 --stats {0}.csv -o {0}.rle --engine {0}"
    assert incubate(job.format("dense")).status == 0
    command = [sys.executable, "-m", "incubator", *job.format("cuda").split()]
    env = os.environ | {"NUMBA_ENABLE_CUDASIM": simulating}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for kind in ("csv", "rle"):
        assert (tmp_path / f"cuda.{kind}").read_text() == (tmp_path / f"dense.{kind}").read_text()


@pytest.mark.gpu
@pytest.mark.parametrize("surface", ["torus", "bordered"])
@pytest.mark.parametrize("rule", ["Life", "tlife", "Star Wars"])
def test_a_large_grid_on_a_card(rule, surface):
    require_card()
    grid = oracle.random_grid(3, 8191, 4099, 0.4, Rule.parse(rule).states)
    start = Pattern.from_array(grid, rule, surface)
    assert advance(start, 255, engine="cuda") == advance(start, 255, engine="dense")
