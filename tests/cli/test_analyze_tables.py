import csv
import json
import threading
from pathlib import Path

import pytest

from incubator import analyze, named, write
from incubator.jobs import analyze_job


@pytest.mark.parametrize("threads", [1, 2])
def test_a_table_has_a_row_for_every_pattern_in_order(incubate, threads):
    Path("in").mkdir()
    write(named("acorn"), "in/acorn.rle")
    write(named("toad"), "in/toad.rle")
    Path("bad.rle").write_text("x = 1, y = 1\no?!")
    paths = ["in/acorn.rle", "bad.rle", "in/toad.rle", "missing.rle"]
    status, _, err = incubate(f"analyze -n 300 --threads {threads} -o all.csv", *paths)
    rows = [*csv.DictReader(Path("all.csv").read_text().splitlines())]
    assert [*rows[0]][-4:] == ["growth", "path", "reason", "error"]
    assert [row["path"] for row in rows] == [*map(str, map(Path, paths))]
    assert [row["kind"] for row in rows] == ["unknown", "", "oscillator", ""]
    assert [row["reason"] for row in rows] == ["generation limit", "", "", ""]
    assert status == 1
    assert err.splitlines() == [f"error: {row['error']}" for row in rows[1::2]]
    assert incubate("analyze bad.rle -o one.jsonl").status == 1
    assert json.loads(Path("one.jsonl").read_text())["error"] == rows[1]["error"]
    assert analyze(named("acorn"), 300).reason == "generation limit"


def test_a_time_limit_is_for_each_pattern(incubate):
    write([named("gosper-glider-gun"), named("block")], "two.rle")
    out = incubate("analyze two.rle --many --json -n 2^60 -R B38/S23 --time-limit 1e-9").out
    first, _ = map(json.loads, out.splitlines())
    assert (first["kind"], first["reason"]) == ("unknown", "time limit")
    out = incubate("analyze two.rle --many --json -n 2000 --time-limit 600").out
    assert [json.loads(line)["kind"] for line in out.splitlines()] == ["grows", "still_life"]
    assert "time limit" in incubate("analyze -p acorn -S 64 -W --time-limit 1e-9").out
    for wrong in ("0", "-1", "nan", "soon"):
        assert incubate(f"analyze -p block --time-limit {wrong}").status == 2


def test_later_patterns_do_not_wait_for_a_slow_one(incubate, monkeypatch):
    write([named("toad"), *[named("block")] * 20, named("tub")], "many.rle")
    analyzed, has_reached_the_last = analyze_job.analyzed, threading.Event()

    def slow_toad(start, *arguments, **keywords):
        if start.packed == named("tub").packed:
            has_reached_the_last.set()
        if start.population == 6:
            if keywords["seconds"]:
                return analyze_job.OUT_OF_TIME, start
            assert has_reached_the_last.wait(60)
        return analyzed(start, *arguments, **keywords)

    monkeypatch.setattr(analyze_job, "analyzed", slow_toad)
    lines = incubate("analyze many.rle --many --json --threads 2").out.splitlines()
    assert [json.loads(line)["apgcode"] for line in lines] == [
        "xp2_7e",
        *["xs4_33"] * 20,
        "xs4_252",
    ]


@pytest.mark.parametrize(
    "inputs", ["blok.rle", "blok.rle bad.rle", "blok.rle --rule-range B3/S B3/S2"]
)
def test_a_mistyped_input_costs_no_table(incubate, inputs):
    Path("bad.rle").write_text("x = 1, y = 1\no?!")
    incubate("analyze -p block -o all.csv")
    table = Path("all.csv").read_text()
    status, _, err = incubate(f"analyze {inputs} -o all.csv")
    assert status == 1 and "all.csv is left as it was" in err
    assert Path("all.csv").read_text() == table
    assert sorted(each.name for each in Path().iterdir()) == ["all.csv", "bad.rle"]


@pytest.mark.parametrize(
    "command", ["analyze -p tub -o", "objects -p tub -o", "sweep -o", "-p tub --stats"]
)
def test_a_table_never_takes_the_place_of_a_pattern(incubate, command):
    Path("first.rle").write_text("2o$2o!")
    status, _, err = incubate(f"{command} first.rle")
    assert status == 2 and "a table needs one such as .csv" in err
    assert Path("first.rle").read_text() == "2o$2o!"
