from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incubator
from incubator import Pattern, Rule, Simulation, advance, dumps, loads, named
from incubator.cells.quadtree import Quadtree
from incubator.engines.column import Kernels
from incubator.engines.hashlife import HashLife
from incubator.engines.hashlife.patches import COSTLY
from incubator.geometry import Box
from incubator.memory import memory_limit
from incubator.simulation import Stepper
from tests.rules.test_notations import random_map
from tests.support import oracle
from tests.support.peers import GOLLY, bgolly, needs_golly_files, shape
from tests.support.strategies import counts, patterns, seeds, sides, spelling
from tests.test_patterns import LONG_LIVED

rules = st.builds(spelling, counts, counts) | st.sampled_from(
    [
        "Life",
        "tlife",
        "B013/S24",
        "Star Wars",
        "2/3/200",
        "Painter",
        "RockPaperScissors",
        random_map(1, 512),
    ]
)


@pytest.fixture
def constant_collection(monkeypatch):
    """Stop every few squares, and collect the garbage each time."""
    step, shares = HashLife.step, cycle([0, 0.002, 0.05, 0.5])

    def step_and_collect(engine, generations):
        step(engine, generations)
        engine._collect_garbage(next(shares))

    monkeypatch.setattr("incubator.engines.hashlife.WORK_PER_STEP", 60_000)
    monkeypatch.setattr("incubator.engines.hashlife._AMPLE_ROOM", 2**12)
    monkeypatch.setattr(HashLife, "step", step_and_collect)


@pytest.mark.usefixtures("each_way_to_compile", "constant_collection")
@settings(max_examples=80)
@given(rules, sides, sides, seeds, st.integers(0, 70), st.integers(0, 70))
def test_it_agrees_with_tiles(rule, width, height, seed, n, m):
    start = Pattern.from_array(
        oracle.random_grid(seed, width, height, 0.4, Rule.parse(rule).states), rule
    )
    result, expected = (
        advance(advance(start, n, engine="hashlife"), m, engine="hashlife"),
        advance(start, n + m, engine="tiles"),
    )
    assert (result.population, result.bounds) == (expected.population, expected.bounds)
    assert np.array_equal(result.cells(), expected.cells())
    assert result == expected


@pytest.fixture
def early_threads(monkeypatch, calls_to):
    """Tiny leaps get threads too. Give the calls that start them."""
    monkeypatch.setattr("incubator.engines.hashlife.WORK_PER_STEP", 2**22)
    monkeypatch.setattr("incubator.engines.hashlife.crew._ROOM_PER_THREAD", 1)
    monkeypatch.setattr("incubator.engines.hashlife.crew._PARTS_PER_CLAIMED", 0)
    return calls_to("incubator.engines.thread_pool._on_threads")


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize(("threads", "limit"), [(2, None), (3, 2_000_000), (16, None)])
def test_threads_change_no_cell(early_threads, calls_to, threads, limit):
    collections = calls_to("incubator.engines.hashlife.HashLife._collect_garbage")
    start = Pattern.from_array(oracle.random_grid(threads, 200, 200))
    with memory_limit(limit):
        result = advance(start, 1501, engine="hashlife", threads=threads)
    assert result == advance(start, 1501, engine="tiles")
    assert max(len(call[-1]) for call in early_threads) == threads
    assert bool(collections) == bool(limit)


@pytest.mark.parametrize("rule", ["B013/S24", "Critters", "B3/S23|B36/S125", "B456/S34L"])
def test_threads_keep_a_rules_phase(early_threads, rule):
    start = Pattern.from_array(oracle.random_grid(1, 150, 150), rule)
    ours = Simulation(start, engine="hashlife", threads=3)
    theirs = Simulation(start, engine="tiles")
    for generations in (1, 90, 3, 101, 90):
        ours.step(generations)
        theirs.step(generations)
        assert ours.pattern() == theirs.pattern()
    assert early_threads


def test_a_leap_on_threads_can_be_left_for_a_shorter_one(early_threads):
    start = Pattern.from_array(oracle.random_grid(1, 200, 200))
    engine = HashLife(start, 4)
    while engine.generation < 256 or engine.underway < 50:
        engine.step(2048 - engine.generation)
    last = engine.generation + 7
    while engine.generation < last:
        engine.step(last - engine.generation)
    assert early_threads
    assert engine.cells() == advance(start, last, engine="tiles").packed


def test_a_crew_grows_only_while_its_threads_find_work_of_their_own():
    crew, sizes = HashLife(named("glider"), 6)._crew, []
    for claimed in (0, 0, 0, 50, 50, 0, 0, 0, 0):
        crew.workers[0].taken[:] = 100, claimed
        crew._resize(crew._size)
        sizes.append(crew._size)
    assert sizes == [4, 6, 6, 3, 1, 1, 1, 2, 4]


def test_each_step_of_a_series_is_one_leap(calls_to):
    run = Simulation(named("gosper-glider-gun"), engine="hashlife")
    run.step(3000)
    leaps = calls_to("incubator.engines.hashlife.crew.work_on")
    assert run.stats(9000, 1000)["population"][-1] == 36 + 5 * 12000 // 30
    assert len(leaps) == 9


def test_leaps_of_more_lengths_than_there_are_tags(monkeypatch):
    monkeypatch.setattr("incubator.engines.hashlife.MOST_TAGS", 2)
    start = named("pulsar")
    run = Simulation(start, engine="hashlife")
    for generations in (3, 1, 2, 3, 4, 5, 3, 1, 7, 2):
        run.step(generations)
        assert run.pattern() == advance(start, run.generation, engine="tiles")


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize("memo_bytes", [500, 2**20])
@pytest.mark.parametrize("rule", ["Life", "Star Wars", "Critters", random_map(1, 512)])
def test_a_costly_rule_runs_by_patches(monkeypatch, rule, memo_bytes):
    monkeypatch.setattr("incubator.engines.hashlife.patches._MEMO_BYTES", memo_bytes)
    start = Pattern.from_array(oracle.random_grid(1, 90, 70, 0.4, Rule.parse(rule).states), rule)
    kernels = Kernels.of(start)._replace(cost=COSTLY)
    with monkeypatch.context() as patched:
        patched.setattr(Kernels, "of", lambda _: kernels)
        engine = HashLife(start, 1)
    while engine.generation < 75:
        engine.step(75 - engine.generation)
    assert engine.cells() == advance(start, 75, engine="tiles").packed
    assert engine._crew.workers[0].patches.memo.any()


@pytest.mark.parametrize("name", LONG_LIVED)
def test_known_populations(name):
    lifespan, population = LONG_LIVED[name]
    assert advance(named(name), lifespan, engine="hashlife").population == population


@pytest.mark.parametrize("engine", ["hashlife", "auto"])
def test_a_glider_far_in_the_future(engine):
    assert advance(named("glider"), 2**50, engine=engine).bounds == (2**48, 2**48, 3, 3)
    assert shape(advance(named("glider"), 2**60, engine=engine)) == shape(named("glider"))


def test_populations_past_64_bits_are_exact():
    # Under this rule every live cell stays and every neighbour is born, so a square grows.
    square = advance(named("cell"), 2**40, rule="B12345678/S012345678", engine="hashlife")
    assert square.population == loads(dumps(square, "mc")).population == (2**41 + 1) ** 2
    with pytest.raises(incubator.LimitError, match=r"2\^60"):
        advance(advance(square, 2**60 - 2**40), 1)


def test_tight_memory_is_slower_but_right(calls_to):
    collections = calls_to("incubator.engines.hashlife.HashLife._collect_garbage")
    start = Pattern.from_array(oracle.random_grid(1, 200, 200))
    with memory_limit(2_000_000):
        result = advance(start, 3000, engine="hashlife")
    assert (result, len(collections) > 1) == (advance(start, 3000, engine="tiles"), True)
    with memory_limit(3_000_000), pytest.raises(incubator.LimitError, match="memory"):
        advance(start, 4096, rule="B2/S", engine="hashlife")


def test_a_collection_keeps_results():
    engine = HashLife(named("pulsar"), 1)
    for _ in range(4):  # By now it has been in each of its three phases.
        engine.step(1024)
    engine._collect_garbage(0.5)
    nodes = engine._store.counts.tolist()
    engine.step(1024)
    assert (engine.generation, engine._store.counts.tolist()) == (5120, nodes)


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize("rule", ["Life", "Star Wars"])
@pytest.mark.parametrize("collects", [False, True])
def test_it_measures_as_tiles_do(request, monkeypatch, rule, collects):
    if collects:
        request.getfixturevalue("constant_collection")
    monkeypatch.setattr("incubator.engines.hashlife._LEAST_SUMMARIES", 2)
    start = Pattern.from_array(oracle.random_grid(1, 60, 40, 0.4, Rule.parse(rule).states), rule)
    ours, expected = (
        Simulation(start, engine=name).stats(200, 7) for name in ("hashlife", "tiles")
    )
    assert ours.tolist() == expected.tolist()


def test_measuring_a_vast_pattern_and_an_empty_one():
    run = Stepper(named("cell"), rule="B12345678/S012345678", engine="hashlife")
    run.step(2**59)
    assert run.measure() == ((2**60 + 1) ** 2, (-(2**59), -(2**59), 2**60 + 1, 2**60 + 1))
    run = Stepper(named("cell"), engine="hashlife")
    run.step(5)
    assert run.measure() == (0, Box())


def test_one_huge_leap_returns_often_and_shows_progress(monkeypatch):
    monkeypatch.setattr("incubator.engines.hashlife.WORK_PER_STEP", 10**6)
    run, seen = Stepper(named("acorn"), engine="hashlife"), []
    while run.generation < 4096:
        run.step_toward(4096)
        seen.append((run.generation, run.progress))
    within = [progress for generation, progress in seen if generation == 2048]
    assert (len(set(within)) > 10, within == sorted(within), max(within) < 4096) == (
        True,
        True,
        True,
    )


def test_progress_along_a_thin_pattern_is_roughly_right(monkeypatch):
    """`auto` goes by it. Nearly all parts of these squares are empty, and are known at once."""
    monkeypatch.setattr("incubator.engines.hashlife.WORK_PER_STEP", 2**22)
    soups = [incubator.soup(0.5, 16, seed=seed).cells()[:, :2] + 3000 * seed for seed in range(300)]
    engine, seen = HashLife(Pattern.from_cells(np.concatenate(soups)), 1), []
    while not engine.generation:
        seen.append(engine.underway)
        engine.step(64)
    assert 64 / 8 < seen[len(seen) // 2] < 64 * 3 / 4


def test_it_refuses_a_grid():
    with pytest.raises(incubator.EngineError, match="infinite plane"):
        advance(named("glider"), 1, topology="T9,9", engine="hashlife")


@needs_golly_files
@pytest.mark.parametrize(
    ("name", "population"),
    [
        ("Life/Signal-Circuitry/Turing-Machine-3-state.rle", 36_606),
        ("HashLife/metacatacryst.mc", 6_493_591_742),
    ],
)
def test_known_populations_at_2_to_the_30(name, population):
    assert advance(incubator.read(GOLLY / "Patterns" / name), 2**30).population == population


@needs_golly_files
@pytest.mark.parametrize("rule", ["Life", "B2/S34H", "Star Wars", "WireWorld"])
def test_golly_opens_what_we_write_where_we_put_it(rule, tmp_path):
    cells = Pattern.from_array(
        oracle.random_grid(1, 40, 30, 0.4, Rule.parse(rule).states), rule
    ).cells()
    start = advance(Pattern.from_cells(cells + np.array([-7, 100, 0]), rule), 3)
    incubator.write(start, tmp_path / "start.mc.gz")
    algorithm = {"Star Wars": "Generations", "WireWorld": "RuleLoader"}.get(rule, "HashLife")
    theirs = loads(bgolly(tmp_path / "start.mc.gz", 40, tmp_path, algorithm, extension="mc"))
    assert (theirs.packed, theirs.generation) == (advance(start, 37).packed, 40)


@pytest.mark.usefixtures("each_way_to_compile")
@settings(max_examples=50)
@given(patterns(states=(2, 2, 3, 256)))
def test_macrocell_round_trips(pattern):
    text = dumps(pattern, "mc")
    assert loads(text) == pattern
    assert dumps(loads(text), "mc") == text
    assert dumps(loads(text)) == dumps(pattern)


def test_a_rule_with_a_handedness_survives_a_macrocell_file():
    start = Pattern.from_array(oracle.random_grid(1, 30, 20), random_map(1, 512))
    assert advance(loads(dumps(advance(start, 9), "mc")), 20) == advance(start, 29, engine="tiles")


@pytest.mark.parametrize(
    ("body", "cells"),
    [
        ("", []),
        ("$$$$$$$*$\n4 0 1 0 0", [[0, 0, 1]]),
        ("#R //9\n1 0 0 0 7", [[0, 1, 7]]),
        ("*$", [[-4, -3, 1]]),
        (" $$$$$$$*\t\r\n\n#C \xe9\n4\xa00  1\t0 0 ", [[0, 0, 1]]),
    ],
)
def test_small_macrocell_files(body, cells):
    assert loads(f"[M2] (golly 3.3)\n{body}\n").cells().tolist() == cells


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("*$\n4 1 2 0 0", "3:1: node 2 has not been defined"),
        ("*$\n5 1 0 0 0", "3:1: node 1 has level 3, not 4"),
        ("*********$", "2:1: expected a level"),
        ("$$$$$$$$*", "2:1: expected a level"),
        ("*$ *", "2:1: expected a level"),
        ("1 0 0 0", "2:1: expected a level"),
        ("1 0 0 0 1 1", "2:1: expected a level"),
        ("*$\n4 1 0 0 18446744073709551617", "3:1: expected a level"),
        ("*$\n4 1 0 0 4294967297", "3:1: node 4294967297 has not been defined"),
        ("#C \xe9\n  \xe9", "3:3: expected a level"),
        ("0 0 0 0 0", "levels start at 1"),
        ("1 0 0 0 256", "from 0 to 255"),
        ("1 0 0 0 2", "state 2"),
        ("*$\n4 1 0 0 0\n**$", "cut short"),
        ("#G soon", "#G must"),
        ("999 0 0 0 0", r"2\^60"),
    ],
)
def test_malformed_macrocell_files(body, message):
    with pytest.raises(incubator.IncubatorError, match=message):
        loads(f"[M2]\n{body}\n")


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize("shrink", [1, 3, 16, 64])
def test_a_vast_tree_is_sampled_as_it_is(monkeypatch, shrink):
    cells = Pattern.from_array(oracle.random_grid(1, 200, 150, 0.2, 3), "//3").packed.moved(
        -64, -63
    )
    monkeypatch.setattr("incubator.cells.span_list.FEW_SPANS", 0)
    tree, blocks = Quadtree.of(cells), Box(-70, -70, 220, 220)
    assert tree.populations(blocks, shrink).sum() == cells.population
    if shrink < 32:
        assert np.array_equal(tree.populations(blocks, shrink), cells.populations(blocks, shrink))
    assert np.array_equal(tree.states(blocks, 1), cells.states(blocks, 1))
    assert tree._listed is None


def test_a_trillion_generations_from_the_command_line(incubate):
    result = incubate("-p gosper-glider-gun -n 1e12 -o out.mc --stats s.csv --every 5e11 -v")
    assert (result.status, "tiles, then hashlife" in result.err) == (0, True)
    assert incubator.read("out.mc").population == 166_666_666_713
    assert incubate("out.mc -o out.png").status == 0
    assert (
        incubate("out.mc -n 30").out
        == incubate("-p gosper-glider-gun -n 1000000000030 --to mc").out
    )
    assert "outside the 100x100 grid" in incubate("out.mc -S 100").err
    bare = loads(incubate("-p cell -R B1/S012345678 -n 2^30 --to mc --bare").out)
    assert bare.bounds == (0, 0, 2**31 + 1, 2**31 + 1)
    refused = incubate("-p gosper-glider-gun -n 1e12 -o big.rle")
    assert (refused.status, "(.mc)" in refused.err, "big.gen1000000000000.mc" in refused.err) == (
        1,
        True,
        True,
    )
