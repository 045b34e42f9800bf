"""A batch gives what its worlds give one by one."""

import os
import signal
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incubator
from incubator import Pattern, Rule, advance, advance_batch, rule_range
from tests.support import oracle
from tests.support.peers import needs_unix
from tests.support.strategies import seeds

LIFE = oracle.life_like([3], [2, 3])
EVERYTHING = "B012345678/S012345678"
LETTERED = "B01ce2345678/S012345678"


def random_worlds(count, height, width, states=2, seed=1):
    return np.random.default_rng(seed).integers(0, states, (count, height, width), np.uint8)


def by_oracle(world, rule, generations, surface="torus"):
    table = oracle.tabulated(list(rule.two_state_table()))
    return oracle.run(world, table, oracle.SURFACES[surface], generations)


def mixed_rules(count, seed):
    """Outer-totalistic, isotropic and hexagonal, in turn."""
    ranges = ("B/S", EVERYTHING), ("B/S", LETTERED), ("B/SH", "B0123456/S0123456H")
    samples = [rule_range(*ends, sample=count, seed=seed) for ends in ranges]
    return [samples[index % 3][index] for index in range(count)]


@pytest.mark.usefixtures("each_way_to_compile")
@settings(max_examples=30)
@given(
    seeds,
    st.sampled_from([1, 7, 64, 65, 200, 400, 800, 1600]),
    st.sampled_from([1, 2, 5, 8, 33]),
    st.sampled_from([1, 3, 6, 7, 34]),
    st.sampled_from([*oracle.SURFACES]),
)
def test_each_world_with_its_own_rule_agrees_with_the_oracle(seed, count, height, width, surface):
    worlds = random_worlds(count, width if surface == "sphere" else height, width, seed=seed)
    rules = (mixed_rules(min(count, 50), seed) * 32)[:count]
    film = advance_batch(worlds, 5, rule=rules, topology=surface, every=2)
    for index in {0, count // 2, count - 1, *np.random.default_rng(seed).integers(0, count, 4)}:
        expected = [by_oracle(worlds[index], rules[index], age, surface) for age in (0, 2, 4, 5)]
        assert np.array_equal(film[index], expected)


@pytest.mark.usefixtures("each_way_to_compile")
def test_a_long_run_skips_the_periods_of_worlds_that_repeat():
    worlds = random_worlds(150, 6, 5)
    film = advance_batch(worlds, 10**15 + 7, every=10**15 // 2)
    for world, frames in zip(worlds[::10], film[::10], strict=True):
        history = [world.tobytes()]
        while history[-1] not in history[:-1]:
            history.append(
                (world := oracle.run(world, LIFE, oracle.torus, 1).astype("u1")).tobytes()
            )
        start = history.index(history.pop())
        ages = 10**15 // 2, 10**15, 10**15 + 7
        expected = [history[start + (age - start) % (len(history) - start)] for age in ages]
        assert [frame.tobytes() for frame in frames[1:]] == expected


@pytest.mark.parametrize("rule", ["Life", "tlife", "B2/S34H"])
def test_a_large_job_under_one_rule_compiles_it_and_uses_threads(monkeypatch, calls_to, rule):
    monkeypatch.setattr("incubator.simulation.many._COMPILING", 0)
    monkeypatch.setattr("incubator.simulation.world_arrays._LEAST_WORK_PER_THREAD", 1)
    worlds = random_worlds(700, 9, 40)
    started = calls_to("threading.Thread.start")
    later = advance_batch(worlds, 6, rule=rule, threads=3)
    assert len(started) >= 2
    for index in range(0, 700, 63):
        assert np.array_equal(later[index], by_oracle(worlds[index], Rule.parse(rule), 6))


def test_new_rules_leave_nothing_in_the_cache():
    def run(rules):
        advance_batch(random_worlds(len(rules), 8, 8), 3, rule=rules)
        for rule in rules[:3]:
            advance_batch(random_worlds(1, 700, 700), 3, rule=rule)  # It is too large for a batch.
        return incubator.kernels.kernel_for.cache_info().misses

    assert run(mixed_rules(90, 1)) == run(mixed_rules(90, 2))


@pytest.mark.parametrize("grid", ["T12+5,14", "K12,14*", "K12*+1,14", "P12,14"])
def test_any_rule_and_surface_gives_what_advance_gives(grid):
    names = ["Life", "Brian's Brain", "WireWorld", "Rule30", "B0/S8", "Life"]
    names.append("R2,C2,S6-9,B7-8" if grid == "P12,14" else "tlife")
    worlds = random_worlds(len(names), 14, 12) * np.array([1, 2, 3, 1, 1, 1, 1])[:, None, None]
    later = advance_batch(worlds, 4, rule=names, topology=grid)
    for world, name, result in zip(worlds, names, later, strict=True):
        assert np.array_equal(result, advance(Pattern.from_array(world, name, grid), 4).to_array())


def test_any_layout_of_array_works_and_is_left_alone():
    worlds = random_worlds(70, 6, 9)
    expected = np.array([oracle.run(world, LIFE, oracle.torus, 2) for world in worlds])
    wide, frozen = np.repeat(worlds, 2, axis=2), worlds.copy()
    frozen.flags.writeable = False
    for layout in (
        *(worlds.astype(kind) for kind in ("?", "i1", ">i4", "u8", "f2", "f8")),
        *(np.asfortranarray(worlds), wide[:, :, ::2], worlds[::-1].copy()[::-1]),
        *(frozen, worlds.tolist(), np.ma.array(worlds)),
    ):
        later = advance_batch(layout, 2)
        assert (later.dtype, type(later), later.tolist()) == ("u1", np.ndarray, expected.tolist())
        assert np.array_equal(layout, worlds)
    assert not np.shares_memory(advance_batch(worlds, 0), worlds)
    assert np.array_equal(advance_batch(worlds[3], 2), expected[3])
    assert np.array_equal(advance_batch(worlds[3], 2, every=5), [worlds[3], expected[3]])


def test_an_empty_batch_gives_an_empty_batch():
    assert advance_batch(np.zeros((0, 4, 5), int), 3, rule=[]).shape == (0, 4, 5)
    assert advance_batch(np.zeros((0, 4, 5)), 3, every=1).shape == (0, 4, 4, 5)
    assert advance_batch(np.zeros((2, 0, 5), bool), 3).shape == (2, 0, 5)
    assert advance_batch([], 3).shape == (0, 0, 0)


ONES = np.ones((2, 4, 5), int)


@pytest.mark.parametrize(
    ("worlds", "options", "error", "cause"),
    [
        (ONES / 2, {}, TypeError, "whole numbers"),
        (ONES * np.nan, {}, TypeError, "whole numbers"),
        (ONES * -1.0, {}, ValueError, "state -1"),
        (ONES * 257.0, {}, ValueError, "state 257"),
        (ONES * [[[1]], [[2]]], {}, incubator.RuleError, "in world 1, a cell is in state 2"),
        (ONES * 2, {"rule": ["/2/3", "Life"]}, incubator.RuleError, "world 1.*B3/S23"),
        (np.tri(99, 20, -97, "u1").reshape(-1, 4, 5) * 128, {}, ValueError, "world 97.* 128"),
        (ONES * 257, {}, incubator.RuleError, "state 257"),
        (-ONES, {}, incubator.RuleError, "state -1"),
        (ONES, {"rule": ["Life"] * 3}, incubator.ArgumentError, "each of 2 worlds, not 3"),
        (ONES, {"rule": iter(["Life"])}, incubator.ArgumentError, "each of 2 worlds, not 1"),
        (ONES[None], {}, incubator.ArgumentError, "3 dimensions"),
        ([[[1]], [[1, 1]]], {}, incubator.ArgumentError, "one size"),
        (ONES, {"topology": "infinite"}, incubator.GridError, "finite"),
        (ONES, {"topology": "sphere"}, incubator.GridError, "square"),
        (ONES, {"rule": "Life:T4,5"}, incubator.GridError, "the worlds are 5x4"),
        (ONES, {"generations": 10**15, "every": 1}, incubator.LimitError, "the result needs"),
    ],
)
def test_bad_input_names_its_cause(worlds, options, error, cause):
    with pytest.raises(error, match=cause):
        advance_batch(worlds, **{"generations": 1} | options)


@needs_unix
def test_an_interruption_stops_every_thread():
    worlds, before = random_worlds(128, 40, 40), set(threading.enumerate())
    advance_batch(worlds, 10**4, rule="B34/S34")  # So that the signal does not come in a compile.
    (timer := threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))).start()
    with pytest.raises(KeyboardInterrupt):
        advance_batch(worlds, 10**15, rule="B34/S34", threads=2)
    timer.join()
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()
