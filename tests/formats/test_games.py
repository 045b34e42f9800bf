from pathlib import Path

import pytest

import incubator
from incubator import Rule, advance, dumps, loads, named
from tests.support.peers import shape

BLINKER = """// A blinker
Grid {
    (0, 1) Alive
    (1, 1) Alive  // the middle
    (2,1) Alive (5, 5) Dead
}
Rules {
    Dead  (== 3) Alive
    Alive (< 2) Dead
    Alive (== 2) Alive
    Alive (== 3) Alive
}
"""
FAULTY = """Grid {
    (0, -1) Alive
    (1, 1) Alive
    (1, 1) Dead
    (1, 1) Alive
    (2 2) Alive
}
Rules {
    Dead (> 3) Alive
    Dead (< 7) Dead
    Alive (== 9) Alive
    Alive (> 8) Alive
    Alive (> 8) Alive
"""


def test_reading():
    pattern = loads(BLINKER)
    assert (pattern.bounds, str(pattern.rule)) == ((0, 1, 3, 1), "B3/S23")
    assert pattern.comments == ("#C A blinker", "#C the middle")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Grid {}", "B3/S23"),
        ("Rules {}", "B/S"),
        ("rules{dead(>6)alive alive(<2)alive}", "B78/S01"),
    ],
)
def test_either_block_may_be_left_out(text, rule):
    assert (str(loads(text).rule), loads(text).population) == (rule, 0)


def test_a_written_game_is_at_the_origin():
    pattern = advance(named("replicator"), 30)
    again = loads(dumps(pattern, "tdsl"))
    assert (again.cells().tolist(), again.rule) == (shape(pattern), pattern.rule)
    with pytest.raises(incubator.FormatError, match="birth/survival"):
        dumps(advance(pattern, 0, rule="tlife"), "tdsl")


def test_a_game_as_a_rule_gives_its_rules_alone(incubate):
    Path("game.tdsl").write_text("Grid { (0, -1) Alive }\nRules { Dead (== 2) Alive }")
    result = loads(incubate("-p glider -R game.tdsl").out)
    assert (result.rule, result.population) == (Rule.parse("Seeds"), 5)


def test_check_reports_every_finding_with_its_lines(incubate):
    Path("bad.tdsl").write_text(FAULTY)
    result = incubate("check bad.tdsl")
    assert (result.status, result.out) == (1, "")
    assert result.err.splitlines() == [
        "warning: bad.tdsl:5:5: the cell (1, 1) is already listed on line 3",
        "error: bad.tdsl:2:5: the cell (0, -1) has a negative coordinate",
        "error: bad.tdsl:4:5: the cell (1, 1) has the other state on line 3",
        "error: bad.tdsl:6:5: expected a cell such as (0, 1) Alive, or }, not '(2 2) Alive'",
        "error: bad.tdsl:10:5: this Dead rule overlaps the one on line 9, at 4, 5, 6",
        "error: bad.tdsl:11:5: the threshold 9 is outside 0 to 8",
        "error: bad.tdsl:13:5: this Alive rule repeats the one on line 12",
        "error: bad.tdsl:13:5: the Rules block of line 8 has no closing }",
    ]


def test_check_takes_every_kind_of_file(incubate):
    Path("good.tdsl").write_text(BLINKER)
    Path("cut.rle").write_text("x = 1, y = 1\no")
    Path("Good.rule").write_text(Rule.parse("Painter").export())
    Path("bad.rule").write_text("@RULE bad")
    Path("two.rle").write_text("x = 1, y = 1\no!\nx = 1, y = 1\n?!")
    fine = incubate("check good.tdsl cut.rle Good.rule")
    assert (fine.status, fine.err.count("warning")) == (0, 1)
    assert fine.err.endswith("of 3 files, none has errors\n")
    faulty = incubate("check bad.rule two.rle missing.rle good.tdsl")
    assert (faulty.status, faulty.err.count("error: "), "two.rle:4:1" in faulty.err) == (1, 3, True)
