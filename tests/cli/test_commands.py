import json
import re
from pathlib import Path

import pytest

import incubator
from incubator.cli.dispatch import COMMANDS
from incubator.jobs.rates import Workload
from incubator.rules.parser import is_known
from incubator.shell import values
from incubator.shell.invocation import execute_module
from incubator.storage.source import Source


def test_version(incubate):
    assert incubate("--version").out == f"incubate {incubator.__version__}\n"


def test_help_is_grouped_and_has_examples(incubate):
    result = incubate("--help")
    assert result.status == 0
    for words in ("Starting pattern", "Rule and grid", "Output", "Examples", "incubate rules"):
        assert words in result.out


def test_the_help_lists_each_command_in_its_own_words(incubate, monkeypatch):
    monkeypatch.setattr("incubator.cli.bench.command.__doc__", "Time things. Then stop.")
    text = incubate("--help").out
    assert all(f"incubate {name} " in text for name in COMMANDS if name != "run")
    assert re.search(r"incubate bench +Time things *\n", text)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ana", ["analyze"]),
        ("--stop", ["--stop-at"]),
        ("a.rle --until", ["--until-stable"]),
        ("sweep --dens", ["--densities"]),
        ("-p gosp", ["gosper-glider-gun"]),
        ("watch -p sna", ["snark"]),
        ("patterns loaf", ["loaf", "loafer"]),
        ("-p glider -R starwar", ["starwars"]),
        ("rules WireW", ["WireWorld"]),
        ("sweep -R DayAndN", ["DayAndNight"]),
        ("-o ", []),
    ],
)
def test_tab_completion(incubate, monkeypatch, typed, offered):
    monkeypatch.setenv("_INCUBATE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"incubate {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split(" "))))
    assert incubate("").out.split() == offered


def test_every_rule_that_is_offered_is_known():
    assert len(names := values.rule_names("")) > 40
    assert [name for name in names if not is_known(name, Source("", ""))] == []


def test_the_viewer_says_what_its_n_means(capsys):
    assert (
        execute_module("incubator.viewer.command", "incubate-view", ["-p", "acorn", "-n", "1e3"])
        == 2
    )
    assert "-n means --no-border" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["out/{name}.png", "out/{name}/{gen}.rle"])
def test_a_missing_folder_is_one_error(incubate, name):
    for each in ("glider", "block"):
        incubator.write(incubator.named(each), f"{each}.rle")
    status, _, err = incubate(f"glider.rle block.rle -o {name}")
    assert (status, err.count("\n"), "the folder out does not exist" in err) == (1, 1, True)


def test_check_gives_the_faults_and_one_summary(incubate):
    for name, text in {"a": "3o!", "b": "x = 1, y = 1\no?!", "c": "2o!"}.items():
        Path(f"{name}.rle").write_text(text)
    status, _, err = incubate("check a.rle b.rle c.rle")
    fault, summary = err.splitlines()
    assert (status, fault[:14], summary) == (1, "error: b.rle:2", "note: of 3 files, 1 has errors")
    assert incubate("check a.rle c.rle") == (0, "", "note: of 2 files, none has errors\n")


def test_rules(incubate):
    assert "Day & Night" in incubate("rules").out
    described = incubate("rules b63s32").out
    assert "B36/S23" in described
    assert "HighLife" in described
    assert "born with 3 or 6 of its 8 neighbours" in described
    assert incubate("rules nonsense").status == 2


def test_patterns(incubate):
    assert "gosper-glider-gun" in incubate("patterns").out
    assert incubator.loads(incubate("patterns acorn").out) == incubator.named("acorn")
    assert incubate("patterns nonsense").status == 2


def test_bench(incubate, monkeypatch):
    monkeypatch.setattr("incubator.cli.bench._WORKLOADS", [Workload("Life", "torus", 64, "dense")])
    (result,) = json.loads(incubate("bench --json --threads 1").out)["results"]
    share = result["cell_updates_per_second"] / result["gate_ceiling"]
    assert result["share_of_ceiling"] == pytest.approx(share, abs=1e-3)
    assert "Life  torus" in incubate("bench").out


@pytest.mark.parametrize(
    ("words", "status", "advice"),
    [
        ("glider", 1, "use -p glider"),
        ("watch gosper-glider-gun", 1, "use -p gosper-glider-gun"),
        ("analyze -i xq4_153", 1, "use -p xq4_153"),
        ("analyse -p glider", 1, "did you mean `incubate analyze`?"),
        ("Search", 1, "did you mean `incubate search`?"),
        ("-h", 2, "the grid's height; for help, use `incubate --help`"),
        ("watch -h -p glider", 2, "for help, use `incubate watch --help`"),
        ("-p glider -h 0", 2, "not in the range"),
        ("help", 1, "`incubate --help`"),
        ("view -p glider", 1, "`incubate-view`"),
        ("-p glider -R 1994975360", 2, "write U1994975360 "),
        ("-p cell -R 30", 2, "write Rule30 "),
        ("-i a.png", 1, "pictures are written but not read"),
        ("-i a.gif", 1, "pictures are written but not read"),
    ],
)
def test_a_likely_mistake_points_to_what_was_meant(incubate, words, status, advice):
    if words.startswith("-i"):
        incubator.write(incubator.named("glider"), words.split()[1])
    result = incubate(words)
    assert (result.status, result.out) == (status, "")
    assert advice in result.err


@pytest.mark.parametrize("name", ["glider", "help"])
def test_a_file_of_such_a_name_is_still_read(incubate, name):
    incubator.write(incubator.named("block"), name, format="rle")
    assert incubator.loads(incubate(name).out).population == 4
