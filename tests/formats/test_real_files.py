"""LifeWiki's collection and Golly's, where they are installed."""

import csv
import hashlib
import json
import re
from pathlib import Path

import pytest

import incubator
from tests.support.peers import CORPUS, GOLLY, bgolly, needs_corpus, needs_golly_files, shape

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
def test_the_cases_that_other_programs_got_wrong(incubate):
    for case in json.loads((CORPUS.parent / "cases.json").read_text()):
        result = incubate("--to rle", *case["options"], stdin=case["input"])
        if case["cells"] is None:
            assert (result.status, result.out) == (1, ""), case["name"]
        else:
            assert shape(result.out) == shape(case["cells"]), case["name"]


@needs_golly_files
@pytest.mark.parametrize("path", GOLLY_FILES, ids=lambda path: path.name)
def test_gollys_patterns_agree_or_are_refused_by_name(path, monkeypatch, tmp_path):
    monkeypatch.setenv("INCUBATOR_RULES", str(GOLLY / "Rules"))
    try:
        start = incubator.read(path)
    except incubator.IncubatorError as error:
        assert "not supported" in str(error)
        return
    rule = start.rule
    by_notation = "Generations" if rule.states > 2 else "QuickLife"
    algorithm = "RuleLoader" if (GOLLY / f"Rules/{rule}.rule").exists() else by_notation
    if ".mc" in path.suffixes:
        algorithm = "HashLife" if rule.states == 2 else algorithm
        last = start.generation + 1024
        theirs = incubator.loads(bgolly(path, last, tmp_path, algorithm, extension="mc"))
        assert incubator.advance(start, 1024, engine="hashlife").packed == theirs.packed
        return
    # At an even generation, B0's background is as it began, whichever way Golly emulates it.
    assert shape(incubator.advance(start, 20)) == shape(bgolly(path, 20, tmp_path, algorithm))


NOT_YET_RUN = "HROT|custom|weights|History|Super|Investigator|JvN|Nobili|Hutton|resists|Bosco"
NOT_YET_RUN += "|Evans|circular|decay|counts past"


@needs_corpus
def test_what_golly_5_made_of_small_inputs(incubate):
    cases = json.loads((CORPUS.parent / "recorded.json").read_text())
    cases = [case for case in cases if not re.search(NOT_YET_RUN, case["name"])]
    assert len(cases) > 10
    for number, case in enumerate(cases):
        (folder := Path(str(number))).mkdir()
        for name, text in (case.get("files", {}) | {"input": case["input"]}).items():
            (folder / name).write_text(text)
        result = incubate("--to rle", folder / "input", *case["options"])
        assert result.status == 0, (case["name"], result.err)
        assert shape(result.out.partition("!")[0] + "!") == shape(case["cells"]), case["name"]
