import json
from pathlib import Path

import pytest

import incubator
from incubator import advance, dumps, loads, named

BLINKER = "x = 3, y = 1\n3o!\n"


def test_file_to_file(incubate):
    incubator.write(named("acorn"), "in.rle")
    assert incubate("-i in.rle -o out.rle -n 1000") == (0, "", "")
    assert incubator.read("out.rle") == advance(named("acorn"), 1000)


@pytest.mark.parametrize("to", ["rle", "plain", "mc"])
@pytest.mark.parametrize("options", ["", "-R HighLife -S 40 -W", "-R B0134/S23", "-w 50 -h 20"])
def test_two_halves_of_a_pipeline_equal_the_whole(incubate, options, to):
    start = incubate(f"-p r-pentomino --to {to} {options}").out
    half = incubate("-n 51", stdin=start).out
    assert incubate("-n 49", stdin=half).out == incubate("-n 100", stdin=start).out
    assert incubate(f"--stop-at 100 {options}", stdin=half).out == incubate("-n 49", stdin=half).out
    assert half.startswith({"rle": "#CXRLE", "plain": "!Name", "mc": "[M2]"}[to])


@pytest.mark.parametrize("text", ["1000", "1e3", "1_000", "10^3", "1,000", "0.1E4"])
def test_ways_to_write_a_count(incubate, text):
    assert loads(incubate(f"run -p block -n {text}").out).generation == 1000


@pytest.mark.parametrize(
    ("options", "text", "grid", "corner"),
    [
        ("-S 9", BLINKER, ":P9,9", (-1, 0)),
        ("-w 9", BLINKER, ":P9,1", (-1, 0)),
        ("-W", BLINKER, ":T3,1", (-1, 0)),
        ("-t TORUS", "....\n.OO.\n", ":T4,2", (-1, 0)),
        ("-t KLEIN_BOTTLE -w 8 -h 6", BLINKER, ":K8*,6", (-1, 0)),
        ("-t projective_plane -S 6", BLINKER, ":C6,6", (-1, 0)),
        ("-t infinite -S 9", BLINKER, "", (0, 0)),
        ("-R Life:T8", "#P 90 90\n" + BLINKER, ":T8,8", (-1, 0)),
        ("-R Seeds", "#P -4 -4\nx=3,y=1,rule=Life:T8,8\n3o!", ":T8,8", (-4, -4)),
        ("-W -S 8", "#P -4 -4\nx=3,y=1,rule=Life:T8,8\n3o!", ":T8,8", (-4, -4)),
        ("-w 20", "#P -4 -4\nx=3,y=1,rule=Life:T8,8\n3o!", ":T20,8", (-1, 0)),
        ("-t infinite", "#P -4 -4\nx=3,y=1,rule=Life:T8,8\n3o!", "", (-4, -4)),
    ],
)
def test_grids_and_placement(incubate, options, text, grid, corner):
    result = loads(incubate(options, stdin=text).out)
    assert (str(result.topology), result.bounds[:2]) == (grid, corner)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-W", "note: the grid is the pattern's size, 3x1"),
        ("-R B0/S", "alive at odd generations"),
        ("-R InverseLife", "alive always"),
        ("-R B0/S -S 5", "literally"),
        ("-R Seeds --to plain --bare", "does not record B2/S"),
        ("-R B03/S23 -n 1 --bare", "the generation is odd"),
        ("-n 1 -v", "engine tiles"),
    ],
)
def test_notes_go_to_stderr_unless_quiet(incubate, options, words):
    loud, quiet = incubate(options, stdin=BLINKER), incubate(options, "-q", stdin=BLINKER)
    assert words in loud.err
    assert quiet == (0, loud.out, "")


def test_soups(incubate):
    drawn = incubate("--random 0.3").out
    seed = drawn.split("--seed ")[1].split()[0]
    assert incubate(f"--random 0.3 --seed {seed}").out == drawn != incubate("--random 0.3").out
    for options, grid, box in [
        ("", "", (0, 0, 64, 64)),
        ("-S 10", ":P10,10", (-5, -5, 10, 10)),
        ("-w 10 -W", ":T10,64", (-5, -32, 10, 64)),
        ("-S 10 -t infinite", "", (0, 0, 10, 10)),
        ("-R Life:T7,5", ":T7,5", (-3, -2, 7, 5)),
    ]:
        full = loads(incubate(f"--random 1 {options}").out)
        assert (str(full.topology), full.bounds) == (grid, box)


def test_plaintext_shows_the_whole_grid(incubate):
    result = incubate("-q -w 5 -h 3 -n 1 --to PLAIN --bare --alive-char @", stdin=BLINKER)
    assert result.out == "..@..\n..@..\n..@..\n"


def test_plaintext_that_no_longer_fits_becomes_rle_on_stdout(incubate):
    assert incubate("-R /2/3", stdin="OO\n").out.startswith("#CXRLE")
    assert incubate("-n 200000", stdin=".OO\nOO\n.O\n").out.startswith("#CXRLE")


def test_in_place_keeps_the_format(incubate):
    Path("b.rle").write_text("OOO\n")
    assert incubate("-f b.rle -n 1 --bare").status == 0
    assert Path("b.rle").read_text() == "O\nO\nO\n"
    assert incubate("-f- -n 1 --bare", stdin="OOO\n").out == "O\nO\nO\n"


def test_a_series_on_stdout_is_rle(incubate):
    result = incubate("-n 5 --every 2", stdin="OOO\n")
    assert result.out == "".join(dumps(advance(loads("OOO"), n)) for n in (0, 2, 4, 5))


def test_a_series_of_files(incubate):
    assert incubate("-p glider -n 10 --every 4 -o g{gen}.rle").status == 0
    assert sorted(path.name for path in Path().iterdir()) == [
        "g00.rle",
        "g04.rle",
        "g08.rle",
        "g10.rle",
    ]
    assert incubator.read("g08.rle") == advance(named("glider"), 8)
    assert incubate("-p glider -n 10 --every 4 -o last.rle --stats s.csv").status == 0
    assert incubator.read("last.rle").generation == 10


def test_a_table_named_json_is_an_array(incubate):
    assert incubate("-p glider -n 2 --stats s.json -o o.rle") == (0, "", "")
    incubate("-p glider -n 2 --stats s.jsonl")
    rows = [*map(json.loads, Path("s.jsonl").read_text().splitlines())]
    assert (json.loads(Path("s.json").read_text()), len(rows)) == (rows, 3)


def test_a_pattern_that_does_not_settle_in_time_is_written_with_status_3(incubate):
    assert incubate("-p acorn --until-stable -n 99 -o o.rle").status == 3
    assert incubator.read("o.rle") == advance(named("acorn"), 99)
    assert incubate("-p diehard --until-stable -n 130").status == 0


def test_the_rule_option_looks_in_each_patterns_file_and_folder(incubate):
    def rule(notation):
        return "@RULE Mine\n" + incubator.Rule.parse(notation).export().partition("\n")[2]

    for folder, notation in (("a", "Seeds"), ("b", "Flakes")):
        Path(folder).mkdir()
        Path(folder, "Mine.rule").write_text(rule(notation))
        Path(folder, "x.rle").write_text(BLINKER)
    Path("c.rle").write_text(f"x = 3, y = 1, rule = Mine\n3o!\n{rule('Life')}")
    table = incubate("c.rle a/x.rle b/x.rle -R Mine -n 1 --stats -").out
    assert [row.split(",")[2] for row in table.split()[2::2]] == ["3", "4", "5"]


@pytest.mark.parametrize(
    "job",
    ["--random 0.5", "sweep -n 1", "search --soups 1", "analyze -p cell --rule-range B/S B/S"],
)
def test_every_command_notes_a_file_that_differs_from_our_rule(incubate, job):
    Path("Life.rule").write_text(incubator.Rule.parse("HighLife").export())
    assert "Life.rule, which differs from the built-in" in incubate(f"{job} -R Life").err


def test_stats(incubate):
    assert incubate("-n 2 --stats -", stdin=BLINKER).out == (
        "generation,population,x,y,width,height\n0,3,0,0,3,1\n1,3,1,-1,1,3\n2,3,0,0,3,1\n"
    )
    result = incubate("-p diehard -n 130 --every 100 --stats s.jsonl -o out.rle")
    rows = [json.loads(line) for line in Path("s.jsonl").read_text().splitlines()]
    assert (result.out, [row["generation"] for row in rows]) == ("", [0, 100, 130])
    assert rows[-1] == {"generation": 130, "population": 0, "x": 0, "y": 0, "width": 0, "height": 0}


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--frobnicate", 2, "--frobnicate"),
        ("-n", 2, "-n"),
        ("-n -1", 2, "whole number"),
        ("-n 1.5", 2, "whole number"),
        ("-n 1 --stop-at 2", 2, "not both"),
        ("--every 0", 2, "from 1 up"),
        ("-n 9 --every 3 -o out.rle", 2, "{gen}"),
        ("-n 1e15 --every 1 -W -S 9 -o o.npy", 1, "frames"),
        ("-n 1e6 --every 1 -W -S 30000 -o o.npy", 1, "its disk has"),
        ("-n 1e15 -S 10000000 -o o.npy", 1, "memory"),
        ("-n 1e15 --every 1 --plot p.png", 1, "points"),
        ("-n 1e9 --every 1 -o o.gif", 1, "frames"),
        ("-R Lief", 2, "did you mean Life"),
        ("-R B9/S", 2, "character 2"),
        ("-t donut", 2, "unknown topology"),
        ("-t sphere -w 4 -h 5", 2, "must be square"),
        ("-W -t klein", 2, "contradicts"),
        ("-S 0", 2, "-S"),
        ("-p glidr", 2, "did you mean glider"),
        ("-p glider --random 0.5", 2, "one kind of start"),
        ("--random 1.5", 2, "from 0 to 1"),
        ("--random nan", 2, "from 0 to 1"),
        ("-F doc", 2, "unknown format"),
        ("--to doc", 2, "choose from mc, tdsl, plaintext, rle, life106, board, npy"),
        ("--engine warp", 2, "choose from"),
        ("--alive-char X", 2, "O, @ or *"),
        ("--max-memory lots", 2, "512M"),
        ("-o out.pdf", 2, "cannot write a pattern as .pdf"),
        ("-o out.rle --stats out.rle", 2, "overwrite"),
        ("-n 2^61", 1, "2^60"),
        ("-n 9^999999999", 1, "2^60"),
        ("-i missing.rle", 1, "missing.rle: cannot read it"),
        ("-i .", 1, "cannot read it"),
        ("-F plain", 1, "stdin:1:1"),
        ("-n 1e15 -o nowhere/out.rle", 1, "nowhere does not exist"),
        ("-n 1e15 -R /2/3 -o out.cells", 1, "two states"),
        ("-S 2", 1, "outside the 2x2 grid"),
        ("--engine dense", 1, "needs a grid"),
        ("-n 5000 -o {gen}.rle", 1, "--every 10"),
        ("-n 1e9 --stats -", 1, "--every 10000"),
        ("-o new/", 1, "names a folder"),
        ("--random 0.5 -S 10000000", 1, "memory"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(incubate, options, status, words):
    result = incubate(options, stdin=BLINKER)
    assert (result.status, result.out, result.err.count("\n")) == (status, "", 1)
    assert words in result.err
    assert not list(Path().iterdir())


def test_stop_at_a_generation_already_passed(incubate):
    result = incubate("--stop-at 3", stdin="#CXRLE Gen=5\n" + BLINKER)
    assert (result.status, "already at generation 5" in result.err) == (1, True)
