import itertools
import re
from pathlib import Path

import numpy as np
import pytest

import incubator
from incubator import Rule
from tests.engines.test_against_bgolly import GRIDS, assert_agrees
from tests.support.peers import GOLLY, bgolly, needs_bgolly, needs_golly_files, shape
from tests.support.rule_files import parsed

HEAD = "@RULE Mine\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"
FALLING = HEAD + "var a={0,1,2}\nvar b={a}\nvar c={a}\nvar d={a}\nvar e={a}\na,b,c,d,e,b\n"
SYMMETRIES = {
    ("Moore", 8): "none rotate4 rotate8 rotate4reflect rotate8reflect reflect_horizontal permute",
    ("hexagonal", 6): "none rotate2 rotate3 rotate6 rotate6reflect permute",
    ("vonNeumann", 4): "none rotate4 rotate4reflect reflect_horizontal permute",
    ("oneDimensional", 2): "none reflect permute",
}


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@needs_bgolly
@pytest.mark.parametrize(
    ("neighbourhood", "size", "symmetry"),
    [(*key, symmetry) for key, names in SYMMETRIES.items() for symmetry in names.split()],
)
def test_random_tables_against_bgolly(neighbourhood, size, symmetry, tmp_path):
    choose = np.random.default_rng(size).choice
    lines = [f"@RULE Mine\n@TABLE\nn_states:4\nneighborhood:{neighbourhood}\nsymmetries:{symmetry}"]
    lines += ["var twice={1,3}", *(f"var any{i}={{0,1,2,3}}\nvar low{i}={{0,1}}" for i in range(9))]
    for _ in range(12):
        inputs = [
            str(choose([f"any{i}", f"any{i}", f"low{i}", f"low{i}", "0", "2"]))
            for i in range(size + 1)
        ]
        inputs[choose(size + 1)] = inputs[choose(size + 1)] = "twice"
        lines.append(",".join([*inputs, str(choose(["0", "1", "2", "3", "twice"]))]))
    parsed("\n".join(lines) + "\n")
    assert_agrees("Mine", ":T61,37", 5, tmp_path, "RuleLoader", rules=tmp_path)


@needs_golly_files
@pytest.mark.parametrize("name", sorted(path.stem for path in GOLLY.glob("Rules/*.rule")))
def test_gollys_rule_files(name, monkeypatch, tmp_path):
    monkeypatch.setenv("INCUBATOR_RULES", str(GOLLY / "Rules"))
    if name in ("Life", "BriansBrain", "StarWars", "Banks-I", "Banks-III", "Caterpillars"):
        monkeypatch.delenv("INCUBATOR_RULES")  # These are names of ours too.
        assert Rule.parse(f"{GOLLY}/Rules/{name}.rule") == Rule.parse(name)
    else:
        assert_agrees(name, ":T61,37", 8, tmp_path, "RuleLoader")


@needs_golly_files
@pytest.mark.parametrize("grid", ["", *GRIDS])
@pytest.mark.parametrize("name", ["WireWorld", "Tempesti"])
def test_tables_on_every_surface(name, grid, monkeypatch, tmp_path):
    monkeypatch.setenv("INCUBATOR_RULES", str(GOLLY / "Rules"))
    assert_agrees(name, grid, 13, tmp_path, "RuleLoader")


@needs_bgolly
@pytest.mark.parametrize(
    "text",
    [
        "B36/S23",
        "tlife",
        "B2/S34H",
        "Star Wars",
        "Rule30",
        "Painter",
        "LatticeGas",
        "Ising",
        "RockPaperScissors",
    ],
)
def test_bgolly_runs_what_we_export(incubate, text, tmp_path):
    exported = incubate("rules --export", text).out
    name = exported.split()[1]
    Path(f"{name}.rule").write_text(exported)
    assert Rule.parse(f"{name}.rule") == Rule.parse(text)
    start = incubate("--random 0.5 --seed 1 -S 40 -W -R", text).out
    Path("start.rle").write_text(re.sub("rule = .*:", f"rule = {name}:", start))
    expected = bgolly("start.rle", 10, tmp_path, "RuleLoader", rules=tmp_path)
    assert shape(incubate("-n 10", stdin=start).out) == shape(expected)


def test_where_a_bare_name_is_looked_up(incubate, monkeypatch):
    for folder in ("patterns", "library"):
        Path(folder).mkdir()
    Path("patterns/p.rle").write_text("x = 1, y = 1, rule = Mine\nB!")
    assert "Mine.rule beside the pattern" in incubate("patterns/p.rle").err
    monkeypatch.setenv("INCUBATOR_RULES", "library")
    for folder, source, corner in (
        ("library", "b", (0, 1)),
        (".", "c", (-1, 0)),
        ("patterns", "d", (0, -1)),
    ):
        Path(folder, "Mine.rule").write_text(FALLING.replace("e,b\n", f"e,{source}\n"))
        assert incubator.advance(incubator.read("patterns/p.rle"), 1).bounds[:2] == corner


def test_a_pattern_cannot_name_a_path():
    parsed(FALLING)
    with pytest.raises(incubator.RuleError, match="unknown rule"):
        incubator.loads("x = 1, y = 1, rule = ./Mine.rule\nA!")


def test_files_as_people_save_them_and_colours():
    messy = "\ufeff" + FALLING.replace(",", " , ").replace(":", ": ").replace("\n", " # note\r\n  ")
    rule = parsed(messy + "@COLORS\n0 0 0 10 20 30\n0 1 2 3 dark\n")
    assert rule == parsed(FALLING)
    assert rule.colours == ((0, (1, 2, 3)), (1, (0, 0, 0)), (2, (10, 20, 30)))
    assert parsed(HEAD + "010002\n") == parsed(HEAD + "0,1,0,0,0,2\n") != parsed(HEAD)


def test_a_permuted_table_with_many_states_stays_small():
    head = "@TABLE\nn_states:9\nneighborhood:Moore\nsymmetries:permute\n"
    pairs = itertools.combinations(range(1, 9), 2)
    rule = parsed(head + "".join(f"0,{a},{b},0,0,0,0,0,0,{a}\n" for a, b in pairs))
    assert (
        incubator.advance(incubator.Pattern.from_array([[7, 0, 3]], rule), 1)
        .to_array()[:, 1]
        .tolist()
        == [3] * 3
    )


def test_a_table_too_large_is_refused():
    states = ",".join(map(str, range(256)))
    text = "@TABLE\nn_states:256\nneighborhood:Moore\nsymmetries:permute\n"
    text += "".join(f"var {name}={{{states}}}\n" for name in "abcd") + "0,a,a,b,b,c,c,d,d,1\n"
    with pytest.raises(incubator.LimitError, match="expands to"):
        parsed(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@RULE Mine\n", "needs a @TABLE or a @TREE"),
        ("@TABLE\n0,0,0,0\n", ":2: a table starts with"),
        (HEAD.replace("none", "rotate8"), ":5: unknown symmetries"),
        (HEAD.replace("vonNeumann", "Margolus"), ":4: unknown neighbourhood"),
        (HEAD + "0,1,0,0,3,1\n", ":6: expected a variable, or a state from 0 to 2, not '3'"),
        (HEAD + "010002\nn_states:2\n", ":7: expected n_states from 3 to 256"),
        (HEAD + "010002\nneighborhood:Moore\n", ":7: the neighborhood cannot change"),
        (HEAD + "0,1,0,1\n", ":6: expected 6 states"),
        (HEAD + "var a={1,2}\n0,1,0,0,0,a\n", ":7: the result 'a'"),
        (
            "@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=2\n1 0 1\n2 0 1\n",
            ":6: expected a node",
        ),
        (
            "@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=2\n1 0 1\n3 0 0\n",
            ":6: a node of height 3",
        ),
        ("@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=1\n1 0 1\n", "root last"),
    ],
)
def test_errors_name_the_line(text, message):
    with pytest.raises(incubator.RuleError, match=re.escape(message)):
        parsed(text)
