"""LifeWiki's collection and Golly's, where they are installed."""

import csv
import hashlib
import json
import re
import zipfile
from pathlib import Path

import pytest

import incubator
from tests.support.peers import (
    CORPUS,
    GOLLY,
    algorithm_for,
    bgolly,
    needs_corpus,
    needs_golly_files,
    normalized,
    shape,
)

pytestmark = pytest.mark.filterwarnings("ignore::incubator.IncubatorWarning")
GOLLY_FILES = sorted(path for path in GOLLY.glob("Patterns/**/*.*") if path.suffix != ".lua")


def digest(pattern):
    lines = "".join(f"{x} {y} {state}\n" for x, y, state in shape(pattern))
    return [str(pattern.population), hashlib.sha256(lines.encode()).hexdigest()[:12]]


@needs_corpus
def test_the_corpus():
    with (CORPUS / "expected.tsv").open() as file:
        _, *rows = csv.reader(file, delimiter="\t")
    assert len(rows) > 1000
    for name, _, *expected in rows:
        start = incubator.read(CORPUS / "lifewiki" / name)
        assert digest(start) + digest(incubator.advance(start, 100)) == expected, name


@needs_corpus
@pytest.mark.parametrize("name", ["cases.json", "pasted.json"])
def test_the_cases_that_other_programs_got_wrong(incubate, name):
    for case in json.loads((CORPUS.parent / name).read_text()):
        result = incubate("--to rle", *case["options"], stdin=case["input"])
        if case["cells"] is None:
            assert (result.status, result.out) == (1, ""), case["name"]
        else:
            assert shape(result.out) == shape(case["cells"]), case["name"]


@needs_golly_files
@pytest.mark.parametrize("path", GOLLY_FILES, ids=lambda path: path.name)
def test_gollys_patterns_agree(path, monkeypatch, tmp_path):
    monkeypatch.setenv("INCUBATOR_RULES", str(GOLLY / "Rules"))
    if path.suffix != ".zip":
        assert_runs_as_in_bgolly(incubator.read(path), path, GOLLY / "Rules", tmp_path)
        return
    with zipfile.ZipFile(path) as bundle:
        names = [name for name in bundle.namelist() if name.endswith((".rle", ".mc"))]
        bundle.extractall(tmp_path)
    if not names:
        with pytest.raises(incubator.FormatError, match="holds no pattern"):
            incubator.read(path)
        return
    rules = tmp_path if any(tmp_path.glob("*.rule")) else GOLLY / "Rules"
    for name, start in zip(names, incubator.read_many(path), strict=True):
        assert_runs_as_in_bgolly(start, tmp_path / name, rules, tmp_path)


def assert_runs_as_in_bgolly(start, path, rules, folder):
    # A rule file that equals a rule of ours has that rule's notation, but bgolly gets its name.
    named = re.search(rb"(?m)^x.*rule = ([\w-]+)\s*$", path.read_bytes())
    is_a_file = named and (rules / f"{named[1].decode()}.rule").exists()
    algorithm = "RuleLoader" if is_a_file else algorithm_for(start.rule, rules)
    if ".mc" in path.suffixes:
        algorithm = "HashLife" if start.rule.states == 2 else algorithm
        last = start.generation + 1024
        theirs = bgolly(path, last, folder, algorithm, rules, extension="mc")
        ours = incubator.advance(start, 1024, engine="hashlife")
        assert ours.packed == incubator.loads(theirs, rule=start.rule).packed
        return
    # At an even generation, B0's background is as it began, whichever way Golly emulates it.
    generations = 20 if start.rule.range < 100 else 4
    theirs = bgolly(path, start.generation + generations, folder, algorithm, rules)
    assert incubator.advance(start, generations).normalized().packed == normalized(theirs).packed


@needs_corpus
def test_what_golly_5_made_of_small_inputs(incubate):
    cases = json.loads((CORPUS.parent / "recorded.json").read_text())
    assert len(cases) > 50
    for number, case in enumerate(cases):
        (folder := Path(str(number))).mkdir()
        for name, text in (case.get("files", {}) | {"input": case["input"]}).items():
            (folder / name).write_text(text)
        result = incubate("--to rle", folder / "input", *case["options"])
        assert result.status == 0, (case["name"], result.err)
        assert shape(result.out.partition("!")[0] + "!") == shape(case["cells"]), case["name"]
        if "rule" in case:
            assert f"rule = {case['rule']}\n" in result.out, case["name"]
