"""Text as people really write it gives the clean result, or an error that names the cause."""

import re

import pytest

import incubator
from incubator import IncubatorWarning, loads, named
from tests.support.peers import shape

GLIDER = shape(named("glider"))


@pytest.mark.parametrize(
    "text",
    [
        "bo$2bo$3o!",
        "x=3,y=3\nbo$2bo$3o!",
        "RULE = b3/s23, Y = 3, X = 3, zoom = 4\nbo$2bo$3o!",
        "x = 3, y = 3,\nrule = B3/S23\nbo$2bo$3o!",
        "x = 3 y = 3 rule = Life # a note\nbo$2bo$3o!",
        "x = 1, y = 1\nbo$2bo$3o!",
        "x = 3, y = 3, rule =\nbo$2bo$3o!",
        "\ufeffx = 3, y = 3\r\nbo$\r\n2bo$3o!\r\n\x1a",
        "#C old Mac\rx = 3, y = 3\rbo$2bo$3o!",
        "\n\n   #N indented\n\tx = 3, y = 3\n\n   bo$2bo$\n   3o!",
        "My glider, found in 1969!\nx = 3, y = 3\nbo$2bo$3o!",
        "101\nx = 3, y = 3\nbo$2bo$3o!",
        "x\u00a0=\u00a03, y = 3\nbo$\u00a02bo$\u200b3o!",
        "x = 3, y = 3\nb o $ 2\nb o # 5o! is no run\n$3o!\nand 5o$ is none",
        "x = 3, y = 3\n.A$2.x$yzo!",
        "x = 3, y = 3\nbob$bbo$ooo$$!",
        ".O.\n..O\nOOO",
        ".X.\n..X\nXXX",
        "!Name: x = 3, y = 3\n.@\n! between\n..@\n@@@\n\n\n",
        "\n  .*.  \n  ..*\n  ***\n",
        "!Rule: this one is famous\n.o\n..o\nooo\n",
        "x = 3, y = 3, rule = B3/S23 bo$2bo$3o!",
        "x = 3, y = 3 bo$2bo$3o!",
        "rule = B3/S23\n\n# a note\nx = 3, y = 3\nbo$2bo$3o!",
    ],
)
def test_a_glider_however_it_is_written(text):
    assert shape(loads(text)) == GLIDER


def test_counts_may_be_split():
    assert loads("x = 12, y = 1\n1\n2o!").population == 12


def test_an_empty_line_is_an_empty_row():
    assert shape(loads("OO\nO\n\nO.O\n")) == shape("2o$o2$obo!")


@pytest.mark.parametrize(
    ("text", "corner"),
    [
        ("x = 2, y = 1\n2o!", (0, 0)),
        ("x = 5, y = 5\n2$3b2o!", (3, 2)),
        ("#cxrle pos=5,5\n2o!", (5, 5)),
        ("!Position: 5, -5\nOO", (5, -5)),
        ("#P 1 2 # here\n2o!", (1, 2)),
        ("#P -4 7\nx = 2, y = 1\n2o!", (-4, 7)),
        ("x = 2, y = 1\n#R 3 -2\n2o!", (3, -2)),
        ("#CXRLE Gen=3 Pos=5,6\n#P 1 1\nx = 2, y = 1\n2o!", (5, 6)),
        ("x = 5, y = 3, rule = B3/S23:T9,9\n2o!", (-2, -1)),
        ("x = 0, y = 0, rule = B3/S23:T9,9\n5o!", (-4, -4)),
        ("x = 50, y = 50, rule = B3/S23:T9,9\n2o!", (-4, -4)),
    ],
)
def test_positions(text, corner):
    assert loads(text).bounds[:2] == corner


@pytest.mark.parametrize(
    "text",
    [
        "#r 23/36\n3o!",
        "#R B36/S23\n3o!",
        "#r 23/3\nx=3,y=1,rule=23/36\n3o!",
        "!rule: High Life\nOOO",
        "#rB36/S23\n3o!",
    ],
)
def test_ways_to_name_the_rule(text):
    assert str(loads(text).rule) == "B36/S23"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 3, y = 3\nbo$2bo$3o", "cut short"),
        (".O\n..@\nOOO", "both O and @"),
        ("x = 3, y = 3\nbo$2bo$3o!\n#N next\nx = 1, y = 1\no!", "<text>:3:1: only the first"),
    ],
)
def test_warnings(text, message):
    with pytest.warns(IncubatorWarning, match=message):
        assert shape(loads(text)) == GLIDER


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("hello world", "1:1: this is not a pattern"),
        ("Buy 2 boxes!", "not a pattern"),
        ("42", "a cell is in state 4"),
        ("!", "not a pattern"),
        ("#C only a comment", "not a pattern"),
        ("!Name: only a comment", "no rows"),
        ("<!DOCTYPE html>\n<pre>\nx = 1, y = 1\no!", "web page"),
        ("o\0!", "binary"),
        ("x = 3, y = 1\noo?!", "2:3: unexpected '?'"),
        ("x = 3, y = 1\n0o!", "count of 0"),
        ("x = three, y = 1\no!", "1:5: x in the header"),
        ("x = 3, y = 1, rule = Lief\no!", "1:22: unknown rule 'Lief'; did you mean Life"),
        ("x = 3, y = 1\n\n2oB!", "3:3: a cell is in state 2"),
        ("x = 3, y = 1, rule = //256\nyP!", "unexpected 'y'"),
        ("x = 9, y = 1, rule = B3/S23:T4,4\n9o!", "outside the 4x4 grid"),
        ("#CXRLE Pos=1\nx = 1, y = 1\no!", "Pos must be"),
        ("#CXRLE Gen=-1\nx = 1, y = 1\no!", "Gen must be"),
        (f"#CXRLE Pos={2**60},0\nx = 2, y = 1\n2o!", "2^60"),
        ("9" * 30 + "bo!", "2^60"),
        ("999999999999999o!", "memory"),
        (".O.\n.Y.\n", "2:2: unexpected 'Y'"),
        (" O\n  O\nOOO\n", "indented unevenly"),
        ("OO.OO\n    O\n", "indented unevenly"),
        ("#Life 1.05\n#P 0 0\n *\n  *\n***\n", "indented unevenly"),
        ("!Generation: 0\nO\n!Generation: 0\nO\n", "3:1: this is several patterns"),
        ("#Life 1.06\n0 0\n#Life 1.06\n1 1\n", "3:1: this is several patterns"),
        ("x = 1, y = 1\no!\n!Generation: 0\nO\n", "3:1: a plaintext pattern is joined"),
        ("> x = 1, y = 1\n> o!", "1:1: this is quoted"),
        ("Ann wrote:\n> .O\n> OO", "2:1: this is quoted"),
        ("see x = 1, y = 1\no!", "this is not RLE"),
        ("<code>x = 1, y = 1\no!</code>", "web page"),
        ("<b>#r 23/36\nx = 1, y = 1\no!", "'<b>' hides this line"),
        ("#P \u20133 4\nx = 1, y = 1\no!", "1:4: this is a word processor's dash"),
        ("#CXRLE Pos=3,\u22124 Gen=1\nx = 1, y = 1\no!", "word processor's dash"),
        ("!Position: 3,\u20134\nO", "word processor's dash"),
        ("#Life 1.06\n1 \u20132\n", "word processor's dash"),
        (".1.\n..1\n111\n", "'.1.' is not a state"),
        ("1.\n1.\n", "'1.' is not a state"),
        ("#N Mine\n.1.\n..1\n111\n", "not a pattern"),
        ("x = 3, y = 3\n.1.\n..1\n111!", "rows of digits"),
        ("bob\nbbo\nooo\n", "RLE has $ between its rows"),
        ("OXO\nOOX\nXXX\n", "one of O and X may stand for dead cells"),
        ("x = 3, y = 3\nbo$2bo$", "cut short: it has no final !, and 2 of the 3 rows"),
        ("x = 3, y = 3, rule = B3/S2", "cut short"),
        ("x = 3", "cut short"),
        ("x = 3, y = 1\no2", "cut short"),
        ("#Life 1.05\n#P 0 0\n**\n#P 5 5\n", "cut short"),
        ("#MCell 4\n#L 2A$3", "cut short"),
        ("[M2]\n*$\n4 1 0 0 0\n4 0 1 0 0\n", "cut short"),
        ("!Rule: B3/S23\n!Position: 0,0\n!Generation: 0\n.O.\n..O\nO", "cut short"),
        ("!Rule: B3/S23:T3,3\n!Position: -1,-1\n!Generation: 0\n.O.\n..O\n", "cut short"),
        ("O O\n", "unexpected ' '"),
    ],
)
def test_errors(text, message):
    with pytest.raises(incubator.IncubatorError, match=re.escape(message)):
        loads(text)


def test_a_given_rule_wins_even_over_an_unknown_one_and_keeps_the_grid():
    pattern = loads("x = 1, y = 1, rule = Unheard:T5,5\no!", rule="Seeds")
    assert f"{pattern.rule}{pattern.topology}" == "B2/S:T5,5"


@pytest.mark.parametrize(
    "text",
    [
        "x = 9, y = 9\n3o!",
        "#CXRLE Pos=-2,-2 Gen=5\n#C x = 1, y = 1\nx = 3, y = 1, rule = B3/S23:K6*+1,5\n3o!\n\n",
        "#r 23/36\n#P 1 2\nx = 3, y = 1\n2\no$\nbo!\n",
        "#r 23/36\nx = 3, y = 1, rule = //256\np\nA.yO!\n",
    ],
)
def test_a_tidy_pattern_reads_as_it_does_untidied(text):
    assert incubator.loads(text) == incubator.loads(
        text.replace("\nx = ", "\nx  = ").replace("x = 9", "x=9")
    )
