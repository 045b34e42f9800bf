"""What the commands do, from Python, with the same results."""

import csv
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import incubator
from incubator import advance, dumps, loads, named, read_many, search, soup, spacetime, sweep, write


@pytest.mark.parametrize(
    ("options", "size", "settings"),
    [
        ("-t infinite -w 9 -h 7", (9, 7), {}),
        ("-S 12 -W -R WireWorld", (12,), {"rule": "WireWorld", "topology": "torus"}),
        ("-R Life:K10*,6", (10, 6), {"rule": "Life:K10*,6"}),
    ],
)
def test_soup_is_random(incubate, options, size, settings):
    expected = loads(incubate(f"--random 0.3 --seed 5 {options}").out)
    assert soup(0.3, *size, seed=5, **settings) == expected


def test_a_soup_records_the_seed_that_it_drew():
    first, second = soup(0.5, 16), soup(0.5, 16)
    assert first.packed != second.packed
    assert soup(0.5, 16, seed=int(first.comments[0].split()[-1])) == first


@pytest.mark.parametrize("rule", ["Rule30", "Rule1", "Rule90:T11,1"])
def test_spacetime(incubate, rule):
    expected = incubate(f"-p cell -R {rule} --spacetime -n 9").out
    assert dumps(spacetime(named("cell"), 9, rule=rule)) == expected


def test_a_series_is_written_and_read_back(incubate):
    series = [advance(named("glider"), age) for age in (0, 2, 4)]
    write(iter(series), "series.rle")
    assert Path("series.rle").read_text() == incubate("-p glider -n 4 --every 2").out
    assert list(read_many("series.rle")) == series
    assert {str(each.rule) for each in read_many("series.rle", rule="HighLife")} == {"B36/S23"}


def test_read_many_goes_on_after_a_bad_pattern(tmp_path):
    (path := tmp_path / "three.rle").write_text("x = 1, y = 1\no!\nx = 1, y = 1\n?!\nx=2,y=1\n2o!")
    patterns = read_many(path)
    assert next(patterns).population == 1
    with pytest.raises(incubator.FormatError, match=r"three\.rle:4:1"):
        next(patterns)
    assert [pattern.population for pattern in patterns] == [2]


def test_pictures_take_the_options_of_the_command(incubate):
    options = "-c 5 -b 2 --theme dark --colors navy,#ffd700 -r 10"
    keywords = {"cell_size": 5, "border": 2, "theme": "dark", "update_rate": 10}
    incubate(f"-p glider -n 3 {options} -o theirs.gif")
    series = (advance(named("glider"), age) for age in range(4))
    write(series, "ours.gif", colors=["navy", (255, 215, 0)], **keywords)
    assert Path("ours.gif").read_bytes() == Path("theirs.gif").read_bytes()
    assert Image.open("ours.gif").n_frames == 4


def test_arrays(incubate):
    series = [advance(named("glider"), age, topology="T6,5") for age in (0, 2, 3)]
    write(series[1], "one.npy")
    write(series, "all.npy")
    assert np.array_equal(np.load("one.npy"), series[1].to_array())
    assert np.array_equal(np.load("all.npy"), [each.to_array() for each in series])
    incubate("-p glider -R Life:T6,5 -n 2 -o last.npy")
    incubate("-p glider -R Life:T6,5 -n 3 --every 2 -o series.npy")
    assert Path("last.npy").read_bytes() == Path("one.npy").read_bytes()
    assert Path("series.npy").read_bytes() == Path("all.npy").read_bytes()


@pytest.mark.parametrize(
    ("patterns", "name", "why"),
    [
        ([], "old.rle", "no patterns"),
        ([named("glider")] * 2, "old.mc", "one pattern"),
        ([named("glider")] * 2, "old.npy", "finite grids"),
        ([named("glider"), "block"], "old.rle", "must be a Pattern"),
    ],
)
def test_a_series_that_cannot_be_written_leaves_the_old_file(tmp_path, patterns, name, why):
    (tmp_path / name).write_text("old")
    with pytest.raises(incubator.IncubatorError, match=why):
        write(patterns, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_search_gives_the_census_file(incubate):
    incubate("search --soups 100 --seed spring --symmetry c2_4 -R HighLife -o theirs.json")
    seen, settings = [], {"seed": "spring", "rule": "HighLife", "symmetry": "C2_4"}
    census = search(100, **settings, threads=1, progress=seen.append)
    assert vars(census) == json.loads(Path("theirs.json").read_text())
    assert (seen, list(census.census.values())) == ([64, 100], sorted(census.census.values()))

    search(30, **settings, path="ours.json")
    assert search(100, **settings | {"seed": None}, path="ours.json") == census
    assert Path("ours.json").read_bytes() == Path("theirs.json").read_bytes()
    code, (number, *_) = next(iter(census.samples.items()))
    assert code in incubator.analyze(census.soup(number)).census


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("", {}),
        ("-S 9", {"size": 9}),
        ("-t infinite --by-state", {"topology": "infinite", "by_state": True}),
        ("-w 20 -h 12 -W --by-state", {"size": (20, 12), "topology": "torus", "by_state": True}),
    ],
)
def test_sweep_gives_the_rows_of_the_table(incubate, options, settings):
    table = incubate(
        f"sweep -R Life -R /2/3 --densities 0.1,0.4 --trials 2 --seed 3 -n 40 {options}"
    )
    seen, common = [], {"trials": 2, "seed": 3, "generations": 40}
    rows = list(sweep(["Life", "/2/3"], [0.1, 0.4], **common, **settings, progress=seen.append))
    as_text = [["" if value is None else str(value) for value in row] for row in rows]
    assert [list(rows[0]._fields), *as_text] == list(csv.reader(table.out.splitlines()))
    assert (seen, pickle.loads(pickle.dumps(rows))) == (list(range(1, 9)), rows)


@pytest.mark.parametrize(
    ("rule", "topology", "grid", "area"),
    [
        ("gnarl", None, ":P64,64", 4096),
        ("Gnarl:T8,9", None, ":T8,9", 72),
        ("Gnarl", "infinite", "", None),
        ("Gnarl", "T8,0", ":T8,0", None),
    ],
)
def test_only_a_finite_grid_has_a_final_density(rule, topology, grid, area):
    (row,) = sweep(rule, 0.5, seed=1, topology=topology, generations=30, by_state=True)
    width, height = {":T8,9": (8, 9), ":T8,0": (8, 64)}.get(grid, (64, 64))
    end = advance(soup(0.5, width, height, seed=1, rule="Gnarl", topology=grid or None), 30)
    density = area and end.population / area
    assert row._fields[6:] == ("period", "state_1", "final_population", "grid", "name")
    assert (row.final_density, *row[7:]) == (density, density, end.population, grid, rule)


def test_a_grid_is_widened_only_for_the_rule_that_needs_it(incubate):
    table = csv.DictReader(incubate("sweep -R Life:T4 -R Bosco:T4 -n 1").out.splitlines())
    assert [row["grid"] for row in table] == [":T4,4", ":T10,10"]


def test_a_sweep_by_state_adds_up():
    (row,) = sweep(
        "RockPaperScissors", 0.9, seed=1, size=30, topology="torus", generations=9, by_state=True
    )
    end = advance(soup(0.9, 30, seed=1, rule="RockPaperScissors", topology="torus"), 9)
    assert [row.state_1, row.state_2, row.state_3] == [n / 900 for n in end.counts().values()]


def test_the_memory_limit_is_named_as_python_knows_it():
    with incubator.memory_limit(10**6), pytest.raises(incubator.LimitError, match="`memory_limit`"):
        soup(0.5, 5000)


def test_a_whole_job_needs_no_shell(tmp_path):
    script = """
import sys
from incubator.jobs import reporter, run_job, run_settings, runner, sources
inputs = sources.Inputs(name="glider")
settings = run_settings.RunSettings(inputs, 4, output="out.rle", stats="out.csv")
runner.run_job(run_job.RunJob(settings, reporter.SILENT))
assert not {"typer", "rich", "incubator.shell", "incubator.cli"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert incubator.read(tmp_path / "out.rle") == advance(named("glider"), 4)
    assert (tmp_path / "out.csv").read_text().endswith("4,5,1,1,3,3\n")
