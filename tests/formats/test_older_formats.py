import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import incubator
from incubator import Pattern, dumps, loads, named, read
from incubator.formats import life
from incubator.memory import memory_limit
from tests.support.peers import shape
from tests.support.strategies import patterns

GLIDERS = {
    "g.rle": "#C A glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n",
    "g.cells": "!A glider\n.O.\n..O\nOOO\n",
    "g105.lif": "#Life 1.05\n#D A glider\n#N\n#P -1 -1\n.*\n..*\n#P -1 1\n***\n",
    "g106.lif": "#Life 1.06\n#D A glider\n0 -1\n1 0\n-1 1\n0 1\n1 1\n",
    "headless.lif": "#C A glider\n#P 0 0\n.*\n..*\n***\n",
    "bell.lif": "!A glider\n1k1h@!\n.O\n2.O\n3O\n",
    "g.mc": "[M2]\n#C A glider\n.*$..*$***$\n4 0 0 0 1\n5 2 0 0 0\n",
    "g.mcl": "#MCell 4.00\n#GAME Life\n#RULE 23/3\n#D A glider\n#L .A$..\n#L A$3A\n",
    "g.tdsl": "// A glider\nGrid {\n(1, 0) Alive\n(2, 1) Alive\n"
    "(0, 2) Alive (1, 2) Alive (2, 2) Alive\n}\n",
}
WAYS_TO_SAVE = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "latin-1": lambda text: text.replace("A glider", "A glider é").encode("latin-1"),
    "indented": lambda text: re.sub("(?m)^", "\t ", text).encode(),
    "trailing blanks": lambda text: text.replace("\n", "  \n").encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("name", GLIDERS)
def test_every_format_however_it_is_saved_or_named(tmp_path, name, way):
    for file_name in (name, name.upper(), "wrong.rle", "wrong.cells", "né à Paris.txt"):
        (tmp_path / file_name).write_bytes(WAYS_TO_SAVE[way](GLIDERS[name]))
        pattern = read(tmp_path / file_name)
        assert shape(pattern) == shape(named("glider"))
        assert pattern.comments[0].startswith("#C A glider")


@given(patterns())
def test_life_106_round_trips(pattern):
    plain = Pattern.from_cells(pattern.cells())
    assert loads(dumps(plain, "life106")) == plain


@given(patterns())
def test_games_round_trip(pattern):
    again = loads(dumps(Pattern.from_cells(pattern.cells(), pattern.rule), "tdsl"))
    assert (again.cells().tolist(), again.rule) == (shape(pattern), pattern.rule)


def test_positions_and_rules():
    assert loads(GLIDERS["g105.lif"]).bounds == loads(GLIDERS["g106.lif"]).bounds == (-1, -1, 3, 3)
    assert str(loads("#Life 1.05\n#R 23/36\n#P\n*\n").rule) == "B36/S23"
    board = loads("#MCell 2.0\n#GAME Generations\n#RULE /2/30\n#BOARD 9x6\n#WRAP 1\n#L 2AaB$B")
    assert (f"{board.rule}{board.topology}", board.bounds) == ("/2/30:T9,6", (-1, -1, 3, 2))
    assert board.cells()[:, 2].tolist() == [1, 1, 26, 2]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (GLIDERS["g.rle"].encode("utf-16"), "UTF-16"),
        (GLIDERS["g.rle"].encode("utf-16-le"), "UTF-16"),
        (b"PK\x03\x04\0\0", "zip archive"),
        (b"\x89PNG\r\n\x1a\n\0\0", "picture"),
        (gzip.compress(b"3o!", mtime=0)[:-5], "gzip data is damaged"),
        (b"#Life 1.06\n1 2\n3\n", ":3:1: expected a row"),
        (b"#Life 1.06\n1 " + b"9" * 19, "2^60"),
        (b"#Life 1.05\n#P one two\n*\n", ":2:1: expected #P"),
        (b"@RULE Mine\n@TABLE\nn_states:2\n", "this is a rule file"),
        (b"#MCell 4\n#GAME Cyclic CA\n#L A", "'Cyclic CA' is not supported"),
        (b"#MCell 4\n#BOARD big\n#L A", ":2:8: expected a board's size"),
        (b"#MCell 4\n#L A?", ":2:5: unexpected '?'"),
    ],
)
def test_errors(tmp_path, data, message):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(incubator.IncubatorError, match=re.escape(message)):
        read(tmp_path / "file")


def test_a_gzip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("incubator.storage.files.MAX_INPUT_BYTES", 10**6)
    (tmp_path / "bomb.rle.gz").write_bytes(gzip.compress(b" " * 10**7))
    with pytest.raises(incubator.LimitError, match="once unzipped"):
        read(tmp_path / "bomb.rle.gz")


def test_a_format_that_drops_the_rule_warns_and_cannot_be_rewritten_in_place(incubate):
    assert "does not record B36/S23" in incubate("-p replicator -o r.lif").err
    for name, options in (("g105.lif", "-R Seeds"), ("g.tdsl", "-S 9"), ("g.mcl", "")):
        Path(name).write_text(GLIDERS[name])
        assert incubate(f"-f {name} -n 1 {options}").status == 1
        assert Path(name).read_text() == GLIDERS[name]
    assert incubate("-f g105.lif -n 4").status == 1
    Path("g105.lif").write_text(GLIDERS["g105.lif"].replace("#D A glider\n", ""))
    assert incubate("-f g105.lif -n 4").status == 0
    assert Path("g105.lif").read_text() == "#Life 1.06\n1 0\n2 1\n0 2\n1 2\n2 2\n"


def test_a_long_list_of_cells_needs_little_memory():
    places = np.random.default_rng(1).integers(-300, 300, (4 * life._CELLS_AT_A_TIME, 2))
    text = "#Life 1.06\n" + "".join(f"{x} {y}\n" for x, y in places.tolist())
    with memory_limit(30 * len(text)):
        assert loads(text) == Pattern.from_cells(places)


def test_a_block_of_many_rows():
    rows = np.random.default_rng(1).integers(0, 2, (5000, 20))
    text = "#Life 1.05\n#P 0 0\n" + "\n".join(map("".join, np.array([".", "*"])[rows]))
    assert loads(text) == Pattern.from_array(rows)
