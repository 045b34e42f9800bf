"""Rules with chance on the command line: seeds in pipelines and batches, and sweeps of families."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest

from incubator import IncubatorError, advance, advance_batch, analyze, loads, soup, sweep
from incubator.rules.chance_notation import parameter_of

NOISY = "-p glider -R Noisy(Life,0.05):T16,16"


def test_a_pipeline_goes_on_with_the_seed_that_was_drawn(incubate):
    first = incubate(f"{NOISY} -n 5 --to plain").out
    piped, seed = loads(incubate("-n 6", stdin=first).out), loads(first).seed
    assert piped == loads(incubate(f"{NOISY} -n 11 --seed {seed}").out)
    assert loads(incubate(f"{NOISY} -n 5").out).seed != seed


@pytest.mark.parametrize("start", [NOISY, "--random 0.5 -R Noisy(Life,0.05):T16,16"])
@pytest.mark.parametrize("output", ["-o out.npy", "-o out.png", "-o out.gif", "-o out.rle --bare"])
def test_a_drawn_seed_is_noted_if_no_output_records_it(incubate, start, output):
    job, path = f"{start} -n 3 {output}", Path(output.split()[1])
    (seed,) = re.findall(r"the seed is (\d+)", incubate(job).err)
    first = path.read_bytes()
    path.unlink()
    assert "the seed is" not in incubate(f"{job} --seed {seed}").err
    assert path.read_bytes() == first


def test_a_seed_that_is_on_record_is_not_noted(incubate):
    assert not incubate(f"{NOISY} -n 3").err + incubate(f"{NOISY} -n 3 -o out.rle").err
    assert not incubate("out.rle -n 3 -o out.npy").err
    assert not incubate("-p glider -n 3 -o out.png").err


def test_analyze_and_watch_tell_the_seed_that_they_drew(incubate):
    start = "-p blinker -R Async(Life,0.5):T8,8"
    first = incubate(f"analyze {start} --json")
    seed = re.search(r"the seed is (\d+)", first.err)[1]
    assert incubate(f"analyze {start} --json --seed {seed}").out == first.out
    assert re.search(r"seed \d+", incubate(f"watch {start} -n 1 -r 1e6").out)


def test_a_seed_that_is_given_wins(incubate):
    text = incubate(f"{NOISY} -n 5 --seed 1").out
    later = loads(incubate("-n 6 --seed 2", stdin=text).out)
    assert later == advance(loads(text), 6, seed=2)
    assert later.seed == 2


def test_a_seed_that_changes_nothing_gets_a_note(incubate):
    assert "changes nothing" in incubate("-p glider --seed 1").err
    assert not incubate(f"{NOISY} --seed 1").err


@pytest.mark.parametrize("way", ["", "--engine dense"])
def test_world_i_of_an_array_uses_the_seed_plus_i(incubate, monkeypatch, way):
    monkeypatch.setattr("incubator.jobs.bulk._CELLS_PER_THREAD", 2000)  # So there are several lots.
    worlds = np.random.default_rng(0).integers(0, 2, (70, 8, 8), np.uint8)
    np.save("in.npy", worlds)
    assert not incubate(f"in.npy -R Glauber(3) -W -n 4 --seed 5 {way} -o out.npy").status
    assert np.array_equal(np.load("out.npy"), advance_batch(worlds, 4, rule="Glauber(3)", seed=5))


def test_a_typed_pair_inside_a_rule_must_not_be_ambiguous(incubate):
    assert "may mean" in incubate("-p glider -S 8 -R Async(23/38,0.5)").err
    assert "Async(B3/S23,0.5)" in incubate("-p glider -S 8 -R Async(3/23,0.5)").out


@pytest.mark.parametrize("trials", [2, 70])
def test_a_sweep_s_rows_are_those_of_its_runs_alone(trials, calls_to):
    batches = calls_to("incubator.simulation.many.with_chance")
    rule = "Async(Life,0.5:0.9:0.4)"
    rows = [*sweep(rule, 0.3, trials=trials, seed=3, size=8, topology="torus", generations=60)]
    assert [row.name for row in rows[::trials]] == ["Async(Life,0.5)", "Async(Life,0.9)"]
    assert trials == 2 or (batches and {row.period for row in rows} == {None, 1})
    for row in rows[:: 1 + trials // 10]:
        start = soup(0.3, 8, seed=row.seed, rule=row.rule + row.grid)
        assert row.final_population == advance(start, 60).population
        assert row.settled_at == analyze(start, 60).lifespan


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("Glauber(0:3:1.5)", ["Temperature", "Magnetisation", "Onsager"]),
        ("Async(Life,0:1:0.5):T8,8", ["Chance of an update", "Async(Life,P):T8,8"]),
        ("ForestFire(0.1,0.1:0.3:0.1)", ["Chance of lightning", "ForestFire(0.1,P)"]),
    ],
)
def test_a_family_is_drawn_against_its_parameter(incubate, tmp_path, rule, words):
    result = incubate(f"sweep -R {rule} -S 8 -W -n 4 --seed 1 --plot chart.svg")
    assert len([*csv.DictReader(io.StringIO(result.out))]) == 3
    assert all(word in (tmp_path / "chart.svg").read_text() for word in words)


def test_rules_are_a_family_only_if_one_number_differs():
    nested = parameter_of(["Noisy(Async(Life,0.5),0.1)", "Noisy(Async(Life,1),0.1)"])
    assert nested[:2] == ("Chance of an update", "Noisy(Async(Life,P),0.1)")
    assert not parameter_of(["ForestFire(0.1,0.1)", "ForestFire(0.2,0.2)"])
    assert not parameter_of(["Async(Life,0.1)", "Async(HighLife,0.2)"])
    assert not parameter_of(["Life", "Life"])


@pytest.mark.parametrize("steps", ["1:0:1", "0:1:0", "0:1:1e-9", "0:1e999:1"])
def test_a_bad_family_is_refused(steps):
    with pytest.raises(IncubatorError, match=r"FIRST:LAST:STEP|limited to"):
        sweep(f"Glauber({steps})", 1)
