"""Golly's zip bundles."""

import gzip
import io
import sys
import zipfile
from pathlib import Path

import pytest

import incubator

TABLE = "n_states:3\nneighborhood:vonNeumann\nsymmetries:rotate4\n0,1,0,0,0,2\n"
SEED, SPROUTED = "x = 1, y = 1, rule = Sprout\nA!\n", ".B$BAB$.B!"
GLIDER = "x = 3, y = 3\nbo$2bo$3o!\n"
CLUTTER = {"go.lua": "x = 1, y = 1", "README": "3o!", "__MACOSX/._a.rle": "\0", "a.ruel": "Prose."}
CLUTTER |= {
    "a.rtf": "{\\rtf1 Prose.}",
    "a.svg": "<?xml?>",
    "a.js": "x = 1;",
    "README.1st": "Prose.",
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    Path("b.zip").write_bytes(data.getvalue())
    return data.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        {"seed.rle": SEED, "Sprout.rule": f"@RULE Other\n@TABLE\n{TABLE}"},
        {
            "a/b/seed": SEED.replace("\n", "\r\n"),
            "c/Sprout.table": TABLE,
            "Sprout.colors": "1 2 3 4",
        },
        {"a\\readme-seed.rle": SEED, "a\\Sprout.table": TABLE},
        {"seed.rle.gz": gzip.compress(SEED.encode(), mtime=0), "Sprout.table": TABLE},
    ],
)
def test_a_bundles_rule_goes_down_the_pipeline(incubate, files):
    data = zipped(files | CLUTTER, zipfile.ZIP_STORED)
    for first in (incubate("b.zip"), incubate("-", stdin=data), incubate("--many", stdin=data)):
        assert SPROUTED in incubate("-n 1", stdin=first.out).out
    assert incubator.read("b.zip").rule.states == 3
    assert [*Path().iterdir()] == [Path("b.zip")]


def test_a_bundles_rule_wins_over_a_name_but_not_over_a_notation(incubate):
    for name, states in (("Maze", 3), ("B3S23", 2)):
        zipped({"seed.rle": SEED.replace("Sprout", name), f"{name}.table": TABLE})
        assert incubator.read("b.zip").rule.states == states


def test_of_two_rules_with_one_name_a_pattern_takes_that_in_its_folder(incubate):
    rules = {f"{n}/Sprout.rule": "@TABLE\n" + TABLE.replace(":3", f":{n}") for n in (3, 4)}
    zipped(rules | {"4/a.rle": SEED, "3/a.rle": SEED, "a.rle": SEED})
    assert [each.rule.states for each in incubator.read_many("b.zip")] == [4, 3, 3]


def test_several_patterns_need_many_and_keep_their_names(incubate):
    zipped({"a/g.rle": GLIDER, "b/g.cells": "OOO", "../-x\x1b{gen}.rle": GLIDER})
    assert "3 pattern files, such as 'g.rle' and 'g.cells'; --many" in incubate("b.zip").err
    with pytest.raises(incubator.FormatError, match="read_many"):
        incubator.read("b.zip")
    assert [each.population for each in incubator.read_many("b.zip")] == [5, 3, 5]
    assert incubate("b.zip --many -o {name}.rle").status == 0
    assert sorted(map(str, Path().glob("*.rle"))) == ["_x__gen_.rle", "g-2.rle", "g.rle"]


def test_a_bundle_is_never_overwritten(incubate):
    data = zipped({"g.rle": GLIDER})
    for options in ("-f b.zip", "-i b.zip -o b.zip --to rle"):
        assert "it holds a zip bundle" in incubate(f"{options} -n 4").err
    assert Path("b.zip").read_bytes() == data


def test_errors_name_the_cause(incubate):
    assert "holds no pattern" in incubate("-", stdin=zipped(CLUTTER)).err
    data = zipped({"g.rle": GLIDER.replace("2b", "?")})
    assert "b.zip/g.rle:2:4" in incubate("b.zip").err
    assert "zip archive cannot be read" in incubate("-", stdin=data[:-30]).err
    flags = data.index(b"PK\1\2") + 8
    assert "needs a password" in incubate("-", stdin=data[:flags] + b"\1" + data[flags + 1 :]).err


@pytest.mark.parametrize(
    "content", [b" " * 600_000, gzip.compress(b" " * 600_000, mtime=0)], ids=len
)
def test_the_limit_on_input_counts_all_the_files(incubate, monkeypatch, content):
    monkeypatch.setattr("incubator.storage.files.MAX_INPUT_BYTES", 10**6)
    assert "once unzipped" in incubate("-", stdin=zipped({"a.rle": content, "b.rle": content})).err


def test_a_python_without_lzma(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("a.rle", "3o!")
        bundle.writestr("populations.csv", "0,3\n1,3\n")
    monkeypatch.setitem(sys.modules, "lzma", None)
    monkeypatch.delitem(sys.modules, "incubator.storage.bundles", raising=False)
    monkeypatch.delattr("incubator.storage.bundles", raising=False)
    assert incubator.read(tmp_path / "a.zip").population == 3
