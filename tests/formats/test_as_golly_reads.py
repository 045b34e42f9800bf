"""Files that are untidy in ways that Golly accepts give the cells that Golly gives."""

from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import incubator
from incubator import Pattern, Rule, advance, loads, read
from tests.support import oracle
from tests.support.peers import bgolly, needs_bgolly, needs_golly_files, shape
from tests.support.rule_files import parsed

HEAD = "@RULE Mine\n@TABLE\nn_states:4\nneighborhood:vonNeumann\n"
SPROUT = HEAD + "symmetries:rotate4\nvar a={1,2}\n0,a,0,0,0,3\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@needs_bgolly
@pytest.mark.parametrize("symmetry", ["rotate4", "rotate4reflect", "permute"])
@pytest.mark.parametrize("names", [*permutations(["b", "Z", "a10"])], ids="-".join)
def test_bound_variables_expand_in_gollys_order(names, symmetry, tmp_path):
    lists = zip(names, ["3,1,2", "2,0,3,1", "1,3,2"], strict=True)
    variables = "".join(f"var {name}={{{states}}}\n" for name, states in lists)
    a, b, c = names
    lines = f"0,{a},{a},{b},{b},{b}\n1,{a},{b},{c},{a},{c}\n{c},{b},{c},{a},{b},{a}\n"
    rule = parsed(f"{HEAD}symmetries:{symmetry}\n{variables}{lines}")
    start = Pattern.from_array(oracle.random_grid(1, 60, 60, 0.75, 4), rule)
    incubator.write(start, "start.rle")
    assert shape(advance(start, 2)) == shape(
        bgolly("start.rle", 2, tmp_path, "RuleLoader", tmp_path)
    )


def test_the_last_symmetries_line_governs_the_whole_table():
    twice = HEAD + "symmetries:none\nvar a={1,2}\n0,a,0,0,0,3\nsymmetries:rotate4\n"
    assert parsed(twice) == parsed(SPROUT) != parsed(SPROUT.replace("rotate4", "none"))


@pytest.mark.parametrize(
    "text",
    [
        SPROUT.replace(",3\n", ",3;\n"),
        SPROUT.replace(",3\n", ",3 note: it sprouts\n"),
        SPROUT.replace("}", "]"),
        SPROUT + "@COLORS\n1 FF0000\n2 0 0\n",
        HEAD + "symmetries:rotate4\n010003 sprouts\n020003;\n",
        HEAD + "symmetries:rotate4\n010003 note: it sprouts\n0 2 0 0 0 3 so: does this\n",
        SPROUT.replace("var", "VAR"),
        SPROUT + "n_states:4\nneighborhood:vonNeumann\nsymmetries:rotate4\n",
        SPROUT.replace("n_states:4", "n_states:3").replace("0,a", "n_states:4\n0,a"),
        SPROUT + "@ notes\n1,0,0,0,0,2\n",
        SPROUT.replace("@TABLE", "@table of contents\n@TREE is too big\n  @TABLE\nis next\n@TABLE"),
    ],
)
def test_harmless_slips_in_a_table(text):
    assert parsed(text) == parsed(SPROUT)


def test_text_after_a_trees_setting_is_warned_of():
    life = Rule.parse("Life")
    with pytest.warns(incubator.IncubatorWarning, match="'2 states' is read as 2"):
        assert parsed(life.export().replace("num_states=2", "num_states=2 states")) == life


def test_a_transition_with_too_many_states_is_warned_of():
    with pytest.warns(incubator.IncubatorWarning, match="Mine.rule:7: .* only the first 6"):
        assert parsed(SPROUT.replace(",3\n", ",3,1\n")) == parsed(SPROUT)


@pytest.mark.parametrize(
    ("lines", "rule", "generation", "comments"),
    [
        ("(x)\n#RB36/S23\n#G100", "B36/S23", 100, ()),
        ("(x)\n#RHighLife:T20,20", "B36/S23", 0, ()),
        (
            "(x)\n#Glider of 1969\n#Richard's glider",
            "B3/S23",
            0,
            ("#Glider of 1969", "#Richard's glider"),
        ),
        ("(x)\n#R B3/S23\n#RB36/S23", "B36/S23", 0, ()),
        ("(incubator)\n#R B3/S23\n#G100\n#RB36/S23", "B3/S23", 0, ("#G100", "#RB36/S23")),
    ],
)
def test_macrocell_directives_need_no_space(lines, rule, generation, comments):
    pattern = loads(f"[M2] {lines}\n$.***$\n4 0 0 0 1\n")
    assert (str(pattern.rule), pattern.generation, pattern.comments) == (rule, generation, comments)


@needs_bgolly
@pytest.mark.parametrize(
    "text",
    [
        "#rW110\nx = 3, y = 3\nb2o$2o$bo!\n",
        "#rB36S23 replicates\nx = 3, y = 3\nb2o$2o$bo!\n",
        "#Life 1.05\n#R23/36\n#P-1 -1\n.**\n**\n.*\n#P5 5\n***\n",
        "#Life 1.06\n#RB36/S23:T9,9\n0 0\n1 0\n2 0\n1 1\n",
        "[M2]\n#RB36/S23 replicates\n$.***$..*$\n4 0 0 0 1\n",
    ],
)
def test_no_format_needs_a_space_after_a_directives_letter(text, tmp_path):
    Path("in").write_text(text)
    theirs = loads(bgolly("in", 4, tmp_path, "HashLife", extension="mc"))
    assert advance(read("in"), 4) == theirs


def test_prose_after_such_a_letter_stays_a_comment():
    assert loads("#replicates\nx = 1, y = 1\no!").comments == ("#replicates",)
    prose = loads("#Life 1.05\n#Richard's\n#P30 gun\n#P 0 0\n*\n").comments
    assert prose == ("#C Richard's", "#C P30 gun")


ORDERS = [
    "#Glider of 1969",
    "#Richard's glider",
    "#replicates",
    "#r 23/36",
    "#FRAMES 2 0 2^0",
    "#FRAME 0 99",
    "#CXRLE Gen=9",
    "#C two\n3o$ lines",
    "no mark",
    pytest.param("#C " + "é" * 10_000 + "9o$O" * 9, id="long"),
]


@needs_bgolly
@pytest.mark.parametrize("name", ["ours.rle", "ours.mc", "ours.cells"])
@pytest.mark.parametrize("comment", ORDERS)
def test_golly_obeys_no_comment_that_we_write(tmp_path, name, comment):
    first = 0 if name == "ours.cells" else 8  # Golly reads no generation from plaintext.
    glider = replace(incubator.named("glider"), generation=first, comments=(comment,))
    incubator.write(glider, tmp_path / name)
    theirs = bgolly(tmp_path / name, 9, tmp_path, "HashLife", extension="mc")
    assert "#FRAME" not in theirs
    assert (loads(theirs).generation, shape(loads(theirs))) == (
        9,
        shape(incubator.advance(glider, 1)),
    )
    again = incubator.read(tmp_path / name)
    assert replace(again, comments=()) == replace(glider, comments=())
    assert comment.split()[-1][-9:] in "".join(again.comments)


def test_a_word_after_r_that_is_no_rule_stays_a_comment():
    with pytest.warns(incubator.IncubatorWarning, match="the rule 'emark'"):
        assert loads("[M2]\n#Remark\n$.***$\n4 0 0 0 1\n").comments == ("#Remark",)


@needs_bgolly
@pytest.mark.parametrize("grid", ["P12,11", "P11,0", "K12*,11"])
@pytest.mark.parametrize(
    "size", [(0, 0), (0, 3), (1, 1), (2, 5), (3, 3), (9, 10), (40, 2), (99, 99)]
)
def test_a_header_of_the_wrong_size_places_cells_as_in_golly(size, grid, tmp_path):
    Path("in.rle").write_text(f"x = {size[0]}, y = {size[1]}, rule = B3/S23:{grid}\nb2o$2o$bo!\n")
    theirs = loads(bgolly("in.rle", 0, tmp_path, "HashLife", extension="mc"))
    assert np.array_equal(read("in.rle").cells(), theirs.cells())


def test_a_header_that_would_put_a_cell_off_the_grid_is_not_followed():
    assert loads("x = 1, y = 1, rule = B3/S23:T6,6\n5o!").bounds == (-2, 0, 5, 1)


@needs_bgolly
@pytest.mark.parametrize("text", ["B3/S23-", "B3-/S2-3", "23-/36-"])
def test_a_bare_minus_sign(text, tmp_path):
    Path("in.rle").write_text(f"x = 3, y = 3, rule = {text}\nb2o$2o$bo!\n")
    theirs = loads(bgolly("in.rle", 0, tmp_path))
    assert str(read("in.rle").rule) == str(theirs.rule)


@pytest.mark.parametrize("text", ["B2-c2-e/S", "B3/S2a32", "B2c2-e/S"])
def test_a_repeated_count_that_golly_reads_otherwise_is_refused(text):
    with pytest.raises(incubator.RuleError, match="repeats the count 2"):
        Rule.parse(text)
    assert str(Rule.parse("B2c32e3/S")) == "B2ce3/S"


def test_one_letter_and_no_slash():
    """As in Golly 5. bgolly 3.3 takes all the counts for that letter's."""
    spelled = [str(Rule.parse(text)) for text in ("23B3", "3s23", "2-a3b3-")]
    assert spelled == ["B3/S23", "B3/S23", "B3/S2-a3"]


HISTORICAL = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"


@needs_golly_files
@pytest.mark.parametrize(
    ("table", "cells"),
    [
        (HISTORICAL, "3AB$.B2A"),
        (HISTORICAL + ",0,3,3", "ABC.EH$3A2H"),
        ("1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1", "3A$A"),
    ],
)
def test_the_tables_of_mcell_that_golly_knows(table, cells, tmp_path):
    Path("in.mcl").write_text(f"#MCell 4.20\n#GAME Rules table\n#RULE {table}\n#L {cells}\n")
    for age in (0, 3):
        assert shape(advance(read("in.mcl"), age)) == shape(
            bgolly("in.mcl", age, tmp_path, "RuleLoader")
        )


def test_a_table_of_mcell_that_only_starts_like_lifes_is_refused():
    with pytest.raises(incubator.FormatError, match="'Rules table' is not supported"):
        loads("#MCell 4\n#GAME Rules table\n#RULE 1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1,1\n#L 3A\n")


@needs_bgolly
@pytest.mark.parametrize(
    ("game", "rule", "algorithm"),
    [
        ("Life", "23/3", "QuickLife"),
        ("Generations", "345/2/4", "Generations"),
        ("Larger than Life", "R2,C0,M1,S3..8,B3..4,NM", "Larger than Life"),
    ],
)
def test_in_mcell_a_state_that_the_rule_lacks_is_alive(game, rule, algorithm, tmp_path):
    Path("in.mcl").write_text(f"#MCell 4\n#GAME {game}\n#RULE {rule}\n#BOARD 30x20\n#L .AB$CA$.E\n")
    with pytest.warns(incubator.IncubatorWarning, match="in.mcl:5:12: .* read as 1"):
        start = read("in.mcl")
    for age in (0, 3):
        assert shape(advance(start, age)) == shape(bgolly("in.mcl", age, tmp_path, algorithm))


def test_mcells_board_replaces_a_suffix():
    assert str(loads("#MCell 4\n#GOLLY B3/S23:T9,9\n#BOARD 20x10\n#L 3A\n").topology) == ":P20,10"


@pytest.mark.parametrize("name", ["A&B", "Bob's", "Loop(2)", "~Life", "a,b", "[x]", "é%"])
def test_punctuation_in_the_name_of_a_rule_file(name):
    Path(f"{name}.rule").write_text(SPROUT)
    pattern = loads(f"x = 1, y = 1, rule = {name}:T9,9\nA!")
    assert (str(pattern.rule), pattern.rule) == (name, parsed(SPROUT))
    assert loads(incubator.dumps(pattern)) == loads(incubator.dumps(pattern, "mc")) == pattern


def test_a_rule_file_that_golly_would_use_does_not_lose_to_a_notation_in_silence():
    Path("Rule110.rule").write_text(SPROUT)
    Path("p.rle").write_text("x = 1, y = 1, rule = Rule110\no!")
    with pytest.warns(incubator.IncubatorWarning, match="Rule110.rule is not used"):
        assert read("p.rle").rule == Rule.parse("Rule110")


def test_a_slash_in_a_rules_name_is_an_underscore_in_its_files():
    Path("B2_S3sprout.rule").write_text(SPROUT)
    assert loads("x = 1, y = 1, rule = B2/S3sprout\nA!").rule == parsed(SPROUT)


def test_a_rule_with_an_equals_sign_is_not_taken_for_a_key():
    text = "x = 1, y = 1, rule = a=b\nA!\n"
    assert loads(text + SPROUT.replace("Mine", "a=b")).rule == parsed(SPROUT)
    with pytest.raises(incubator.RuleError, match="unknown rule 'a=b'"):
        loads(text)


EXAMPLE = "For example:\nx = 3, y = 1, rule = Mine\n3A!\n"
EMBEDDED = "x = 1, y = 1, rule = Mine\nA!\nA remark\n" + SPROUT.replace(
    "@TABLE", EXAMPLE + "@TABLE"
)


@pytest.mark.parametrize("name", ["Mine", "Coral", "B3/S23"])
def test_a_rule_inside_the_file_wins_and_is_written_again(incubate, name):
    expected = parsed(SPROUT)
    Path("Mine.rule").write_text(SPROUT.replace(",3\n", ",2\n"))
    series = incubate("-n 2 --every 1", stdin=EMBEDDED.replace("Mine", name))
    Path("series.rle").write_text(incubate("--many --bare", stdin=series.out).out)
    patterns = list(incubator.read_many("series.rle"))
    assert [(each.rule, each.population) for each in patterns] == [(expected, n) for n in (1, 5, 5)]
    assert (series.err, loads(EMBEDDED).comments) == ("", ("#C A remark",))


@pytest.mark.parametrize("name", ["Mine", "Coral"])
def test_a_stream_is_not_cut_between_a_pattern_and_its_rule(incubate, name):
    cells, rule = f"x = 1, y = 1, rule = {name}\nA!\n", SPROUT.replace("Mine", name)
    padding = "#C".ljust(2**16 - len(cells + rule + cells) - 1) + "\n"  # A read ends after the !.
    result = incubate("--many -n 1 --bare", stdin=padding + (cells + rule) * 2)
    assert result.out == f"x = 3, y = 3, rule = {name}\n.C$CAC$.C!\n{rule}" * 2


def test_an_embedded_rule_that_is_not_used_is_kept_as_comments():
    for pattern in (loads(EMBEDDED, rule="Life"), loads(SPROUT.join(["x = 1, y = 1\no!\n", ""]))):
        assert (str(pattern.rule), "#C 0,a,0,0,0,3" in pattern.comments) == ("B3/S23", True)


def test_an_error_in_an_embedded_rule_has_its_line_in_the_file():
    with pytest.raises(incubator.RuleError, match="<text>:13: expected a variable"):
        loads(EMBEDDED.replace(",3\n", ",9\n"))


def test_no_format_drops_an_embedded_rule_in_silence(incubate):
    assert "does not record the definition of Mine" in incubate("--to mc", stdin=EMBEDDED).err
    spreading = EMBEDDED.replace(",3\n", ",1\n").replace("{1,2}", "{1}").replace("rotate4", "none")
    Path("Mine.rule").write_text(Rule.parse("Seeds").export())
    assert incubate("-n 2^40 -o out.rle", stdin=spreading).status == 1
    saved = incubator.read(f"out.gen{2**40}.mc")
    assert saved == incubator.advance(loads(spreading), 2**40)


def test_in_life_105_the_last_of_two_rules_wins():
    with pytest.warns(incubator.IncubatorWarning, match="replaces the #R above"):
        assert loads("#Life 1.05\n#R 23/36\n#N\n#P 0 0\n***\n").rule == Rule.parse("Life")
    assert loads("#Life 1.05\n#N\n#R 23/36\n#P 0 0\n***\n").rule == Rule.parse("HighLife")


def test_a_remark_after_the_rule_is_ignored():
    pattern = loads("x = 3, y = 1, rule = B36/S23:T8,8 (HighLife)\n3o!")
    assert (pattern.rule, str(pattern.topology)) == (Rule.parse("HighLife"), ":T8,8")


@pytest.mark.parametrize("key", ["rule= ", "rule =  ", "Rule\t=\t"])
def test_an_equals_sign_belongs_to_the_rule_however_its_key_is_spaced(key):
    with pytest.raises(incubator.RuleError, match="unknown rule 'a=b'"):
        loads(f"x = 3, y = 1, {key}a=b\n3o!")
