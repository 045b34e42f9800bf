"""On a finite grid Golly lists the cells unlike the background, and we list the live ones."""

from pathlib import Path

import pytest

import incubator
from incubator import FormatError, advance, dumps, loads
from tests.support.peers import bgolly, needs_bgolly, shape

MARK = "#C Cells=literal"
ANTILIFE, STROBE = "B0123478/S01234678", "B03/S23"


def gollys(rule=ANTILIFE, grid="T6,6", generation=0):
    return f"#CXRLE Pos=-3,-3 Gen={generation}\nx = 3, y = 3, rule = {rule}:{grid}\nbo$2bo$3o!\n"


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize("name", ["rle", "mc"])
def test_our_files_are_marked(name, bare):
    ours = incubator.Pattern.from_cells([(0, 0), (1, 0)], f"{ANTILIFE}:T6,6")
    text = dumps(ours, name, bare=bare)
    assert text.splitlines().count(MARK) == 1
    again = loads(text, b0="golly")
    assert (again.comments, advance(again, 1).population) == ((), advance(ours, 1).population)
    assert MARK not in dumps(incubator.Pattern.from_cells([(0, 0)], ANTILIFE), name)


@pytest.mark.parametrize("text", [gollys(), gollys(STROBE, generation=3)])
def test_an_unmarked_file_opens_and_converts(incubate, text):
    for options in ("", "--to mc", "--transform flip_x", "--shift 1,1", "--bare --to plain"):
        result = incubate(options, stdin=text)
        assert result.status == 0
        assert MARK not in result.out
    assert loads(dumps(loads(text), "mc")).b0_is_undecided


@pytest.mark.parametrize(
    "options",
    [
        "-n 1",
        "-n 1 -S 9",
        f"-n 1 -R {ANTILIFE}",
        "--until-stable",
        "--stats -",
        "--to plain",
        "-o a.npy",
        "-o a.csv",
        "-o a.lif",
        "-o a.png",
        "analyze",
        f"analyze --rule-range B012347/S01234678 {ANTILIFE}",
    ],
)
def test_running_it_or_writing_it_literally_needs_a_reading(incubate, options):
    result = incubate(options, stdin=gollys())
    assert (result.status, result.out, [*Path().iterdir()]) == (1, "", [])
    assert "--b0 literal" in result.err
    assert "--b0 golly" in result.err
    assert incubate(f"{options} --b0 literal", stdin=gollys()).status == 0


def test_the_parity_that_makes_it_doubtful_is_kept(incubate):
    Path("a.rle").write_text(gollys(STROBE, generation=3))
    assert "the generation is odd" in incubate("-f a.rle --bare").err
    assert Path("a.rle").read_text() == gollys(STROBE, generation=3)


def test_the_library():
    for use in (lambda p: advance(p, 1), incubator.analyze, lambda p: dumps(p, "plain")):
        with pytest.raises(FormatError, match=r"`b0=literal`.*`b0=golly`"):
            use(loads(gollys()).crop(-3, -3, 5, 5))
    assert [loads(gollys(), b0=b0).population for b0 in ("literal", "golly")] == [5, 31]
    with pytest.raises(incubator.ArgumentError, match="b0"):
        loads(gollys(), b0="other")
    with pytest.raises(incubator.GridError, match="no walls"):
        loads(gollys(grid="P6,6"), b0="golly")


def test_other_files_need_no_reading():
    for text, rule in ((gollys(STROBE), None), (gollys("B3/S23"), ANTILIFE)):
        assert advance(loads(text, rule=rule), 1) == advance(loads(text, rule=rule, b0="golly"), 1)


@needs_bgolly
@pytest.mark.parametrize("grid", ["T6,6", "T6+1,6", "K6*,6", "C6,6", "S6"])
@pytest.mark.parametrize(("rule", "generation"), [(ANTILIFE, 0), ("B026/S1358", 0), (STROBE, 1)])
def test_the_true_states_run_as_in_golly(tmp_path, rule, generation, grid):
    (tmp_path / "a.rle").write_text(gollys(rule, grid, generation))
    later = advance(incubator.read(tmp_path / "a.rle", b0="golly"), 6)
    dead = incubator.Pattern.from_array(1 - later.to_array())
    assert shape(dead) == shape(bgolly(tmp_path / "a.rle", generation + 6, tmp_path))
