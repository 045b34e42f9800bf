"""--crop, --transform, --shift, --add and --by-state."""

import csv
import json
import re
from pathlib import Path

import pytest

from incubator import Simulation, advance, dumps, loads, named, read, write

GLIDER = named("glider")


def test_edits_are_made_in_one_order_however_they_are_typed(incubate):
    write(named("block").shift(40, 0), "block.rle")
    write(named("tub").shift(0, 40), "tub.mc")
    result = incubate(
        "-p acorn --add block.rle --shift -7,1e3 --add tub.mc --transform RCW --crop 1,0,5,3 -n 2"
    )
    edited = named("acorn").crop(1, 0, 5, 3).transform("rcw").shift(-7, 1000)
    assert loads(result.out) == advance(edited | read("block.rle") | read("tub.mc"), 2)


def test_two_gliders_meet_in_a_pipeline(incubate):
    other = incubate("-p glider --transform flip --shift 9,11").out
    expected = advance(GLIDER | GLIDER.transform("flip").shift(9, 11), 100)
    assert expected.normalized() == named("block").normalized()
    assert loads(incubate("-p glider --add - -n 100", stdin=other).out) == expected
    assert json.loads(incubate("analyze -p glider --add - --json", stdin=other).out)["lifespan"]


def test_edits_apply_to_each_pattern_and_on_the_grid(incubate):
    write([GLIDER, named("block")], "two.rle")
    result = incubate("--many two.rle -S 10 -W --shift 5,0 --add -", stdin="o!")
    on_grid = (advance(named(name), 0, topology="T10,10") for name in ("glider", "block"))
    assert result.out == "".join(dumps(each.shift(5, 0) | loads("o!")) for each in on_grid)


def test_every_pattern_of_an_added_file_is_added(incubate):
    blocks = [named("block").shift(x, 0) for x in (10, 20)]
    write(blocks, "two.rle")
    assert loads(incubate("-p glider --add two.rle").out) == GLIDER | blocks[0] | blocks[1]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("-p glider --shift 1", 2, "--shift: expected whole numbers as DX,DY"),
        ("-p glider --shift 1.5,2", 2, "--shift: expected"),
        ("-p glider --crop 0,0,-1,5", 2, "--crop: a width and a height cannot"),
        ("-p glider --transform left", 2, "--transform: choose from identity, rcw"),
        ("--add -", 2, "needs a pattern to add to"),
        ("-i - --add -", 2, "only once"),
        ("-p glider --add missing.rle", 1, "missing.rle: cannot read"),
        ("-p glider --add wire.rle", 1, "wire.rle:"),
        ("-p glider --add wire.rle --stats wire.rle", 2, "would overwrite"),
        ("-p glider -S 9 --shift 9,0", 1, "outside the 9x9 grid"),
        ("-p glider -S 4 -R WireWorld --add wire.rle", 1, "wire.rle: a live cell is outside"),
        ("-p glider --by-state", 2, "--by-state goes with --stats or --plot"),
    ],
)
def test_mistakes(incubate, options, status, message):
    write(named("wireworld-clock"), "wire.rle")
    result = incubate(options, stdin="o!")
    assert (result.status, result.out, message in result.err) == (status, "", True), result.err


def test_stats_by_state(incubate):
    expected = Simulation(named("rps-spiral")).stats(5, 2, by_state=True)
    rows = list(
        csv.reader(incubate("-p rps-spiral -n 5 --every 2 --stats - --by-state").out.split())
    )
    assert rows[0][6:] == ["state_1", "state_2", "state_3"]
    assert [tuple(map(int, row)) for row in rows[1:]] == expected.tolist()


def test_patterns_with_different_states_in_one_table(incubate):
    write(GLIDER, "100%.rle")
    write(named("wireworld-clock"), "wire.rle")
    assert incubate("wire.rle 100%.rle --stats - --by-state").out.endswith(
        "\n100%,0,5,0,0,3,3,5,0,0\n"
    )
    refused = incubate("100%.rle wire.rle --stats - --by-state")
    assert (refused.status, ".jsonl" in refused.err) == (1, True)
    assert incubate("100%.rle wire.rle --stats s.jsonl --by-state").status == 0
    life, wire = map(json.loads, Path("s.jsonl").read_text().splitlines())
    assert (life["name"], list(life)[-1], list(wire)[-1]) == ("100%", "state_1", "state_3")


@pytest.mark.parametrize("job", ["-p rps-spiral -n 5", "sweep -R RockPaperScissors -S 16 -n 5"])
def test_a_chart_has_a_line_for_each_state(incubate, job):
    assert incubate(f"{job} --by-state --plot states.svg").status == 0
    labels = re.findall(">(state [0-9])<", Path("states.svg").read_text())
    assert labels == ["state 1", "state 2", "state 3"]
