"""HashLife takes opposite streams apart, and that must never change a cell."""

import numpy as np
import pytest

from incubator import Pattern, advance, loads, named
from incubator.engines.hashlife import HashLife
from incubator.engines.hashlife.streams import HIGHEST_SPLIT

GLIDER, SPACESHIP = "x = 3, y = 3\nbo$2bo$3o!", "x = 5, y = 4\no2bo$4bo$o3bo$b4o!"
LENGTH = 700


def streams(seed, gaps, ship=GLIDER, rule="Life", length=LENGTH):
    """Ships in every phase, at random places on lanes so far apart, which alternate in heading."""
    random, along = np.random.default_rng(seed), np.array([1, ship == GLIDER])
    phases = [advance(loads(ship), age).cells()[:, :2] - (2, 2) for age in range(4)]
    cells = [
        phases[random.integers(4)] * (-1) ** index + place * along + (0, lane)
        for index, lane in enumerate(np.cumsum([0, *gaps]))
        for place in range(0, length, 35)
        if random.random() < 0.3 or place == 35 * (4 - 2 * (index % 2 == 0))
    ]
    cells = np.concatenate(cells) * random.choice([-1, 1], 2) + random.integers(64, size=2)
    return Pattern.from_cells(np.unique(cells[:, :: random.choice([-1, 1])], axis=0), rule)


def run(start, generations, threads=1, splits=True):
    """The cells, and the engine that made them."""
    engine = HashLife(start, threads)
    engine._splits_streams &= splits
    while engine.generation < generations:
        engine.step(generations - engine.generation)
    return engine.cells(), engine


def has_cut(engine):
    return any(worker.splitter.memo.any() for worker in engine._crew.workers)


@pytest.fixture(autouse=True)
def early_splits(monkeypatch):
    """Squares of every size are split from the start, when the first ships pass each other."""
    monkeypatch.setattr("incubator.engines.hashlife.highest_split", lambda _: HIGHEST_SPLIT)


@pytest.mark.usefixtures("each_way_to_compile")
@pytest.mark.parametrize("ship", [GLIDER, SPACESHIP])
def test_hits_and_near_misses(ship):
    survivals = []
    for seed in range(120):
        start = streams(seed, [seed % 40], ship, length=300)
        cells, _ = run(start, 512)
        assert cells == advance(start, 512, engine="tiles").packed, seed
        survivals.append(cells.population == start.population)
    assert 60 < sum(survivals) < 110


@pytest.mark.parametrize("rule", ["Life", "B36/S23"])
@pytest.mark.parametrize("ship", [GLIDER, SPACESHIP])
def test_many_lanes_with_something_in_the_way(ship, rule):
    cuts = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        start = streams(seed, random.integers(20, 100, 1 + seed % 10), ship, rule)
        if seed % 3:  # A block, or a glider that crosses the lanes or goes along them.
            other = named("block" if seed % 3 == 1 else "glider").cells()
            other[:, :2] = other[:, :2] * random.choice([-1, 1], 2) + start.cells()[0, :2] + 40
            start = start | Pattern.from_cells(other, rule)
        cells, engine = run(start, 1024 + seed)
        assert cells == run(start, 1024 + seed, splits=False)[0], seed
        cuts += has_cut(engine)
    assert cuts > 20


def test_streams_that_pass_make_far_fewer_squares():
    start = streams(1, [65, 65, 65], length=6000)
    (cells, engine), (expected, plain) = (run(start, 8192, splits=each) for each in (True, False))
    assert (cells, cells.population) == (expected, start.population)
    assert 2 * engine._store.counts[0] < plain._store.counts[0]


def test_streams_on_threads_in_a_store_that_keeps_filling(monkeypatch, calls_to):
    monkeypatch.setattr("incubator.engines.hashlife.WORK_PER_STEP", 2**22)
    monkeypatch.setattr("incubator.engines.hashlife.crew._ROOM_PER_THREAD", 1)
    monkeypatch.setattr("incubator.engines.hashlife.crew._PARTS_PER_CLAIMED", 0)
    monkeypatch.setattr("incubator.engines.hashlife.is_affordable", lambda *_: False)
    collections = calls_to("incubator.engines.hashlife.HashLife._collect_garbage")
    start = streams(1, [65, 70, 65, 3], length=3000)
    assert run(start, 4096, threads=3)[0] == advance(start, 4096, engine="tiles").packed
    assert len(collections) > 3


@pytest.mark.parametrize("rule", ["LifeHistory", "B013/S24"])
def test_other_kinds_of_rule_are_not_split(rule):
    assert not has_cut(run(streams(1, [65], rule=rule, length=300), 128)[1])
