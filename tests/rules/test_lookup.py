"""The one order in which a rule's text is looked up, and that results name the rule that ran."""

import os
from pathlib import Path
from zipfile import ZipFile

import pytest

import incubator
from incubator import IncubatorWarning, Rule, RuleError
from incubator.formats import shipped
from incubator.jobs.rates import Workload
from incubator.rules import catalogue
from incubator.rules.parser import built_in, parse_as_typed

NAMES = ["Mine", "Life", "HighLife", "WireWorld", "Majority", "Rho", "2x2", "HighLifeHistory"]
NOTATIONS = [
    *("B3S23", "23B3", "B2oS2H", "W110", "5,34,45,34,58"),
    *("LifeHistory", "LifeSuper", "LifeInvestigator", "B36S23History", "LifeVHistory"),
    *("JvN29", "Nobili32", "Hutton32"),
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("INCUBATOR_RULES", raising=False)


def rule_text(name, mark):
    """A rule of nine states, as none of ours has, in which a lone cell goes to the state `mark`."""
    head = f"@RULE {name}\n@TABLE\nn_states:9\nneighborhood:vonNeumann\nsymmetries:none\n"
    return f"{head}1,0,0,0,0,{mark}\n"


def put(name, mark, folder="."):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, f"{name}.rule").write_text(rule_text(name, mark))


def lone_cell(rule):
    return f"x = 1, y = 1, rule = {rule}\nA!\n"


def mark_of(pattern):
    (state,) = incubator.advance(pattern, 1).counts()
    return state


def read_elsewhere(text):
    """In a folder with no rule files."""
    Path("elsewhere").mkdir(exist_ok=True)
    os.chdir("elsewhere")
    try:
        return incubator.loads(text)
    finally:
        os.chdir("..")


@pytest.mark.parametrize("given", [False, True], ids=["header", "rule="])
@pytest.mark.parametrize("name", NAMES)
def test_each_place_wins_over_the_later_ones(name, given, monkeypatch):
    def marks(inside="", bundled=None):
        with ZipFile("patterns/p.zip", "w") as bundle:
            bundle.writestr("p.rle", lone_cell(name) + inside)
            if bundled:
                bundle.writestr(f"{name}.rule", bundled)
        rule = name if given else None
        read = [incubator.read("patterns/p.zip", rule=rule)]
        return {*map(mark_of, [*read, *incubator.read_many("patterns/p.zip", rule=rule)])}

    Path("patterns").mkdir()
    monkeypatch.setenv("INCUBATOR_RULES", os.pathsep.join(["first", "second"]))
    for mark, folder in enumerate(["second", "first", ".", "patterns"], 2):
        put(name, mark, folder)
        assert marks() == {mark}
    assert marks(bundled=rule_text(name, 6)) == {6}
    assert marks(rule_text(name, 7), rule_text(name, 6)) == {7}


@pytest.mark.parametrize("name", NAMES)
def test_every_way_to_name_a_rule_finds_the_file(name, incubate):
    put(name, 5)
    theirs, cell = Rule.parse(f"{name}.rule"), incubator.named("cell")
    assert theirs.states == 9
    assert Rule.parse(name) == parse_as_typed(name) == theirs
    assert incubator.loads(lone_cell(name)).rule == theirs
    assert incubator.advance(cell, 0, rule=name).rule == theirs
    assert incubator.loads(incubate("-p cell -R", name).out).rule == theirs
    Path("list.txt").write_text(name)
    sweep = "sweep -S 8 -n 1 --densities 0.5 --seed 1 --by-state --rules list.txt"
    assert "state_8" in incubate(sweep).out


@pytest.mark.parametrize("name", NAMES)
def test_a_given_rule_is_sought_beside_the_pattern(name, incubate):
    put(name, 5, "patterns")
    Path("patterns/p.rle").write_text("x = 1, y = 1\no!\n")
    assert mark_of(incubator.read("patterns/p.rle", rule=name)) == 5
    assert [*map(mark_of, incubator.read_many("patterns/p.rle", rule=name))] == [5]
    assert "\nE!" in incubate("patterns/p.rle -n 1 -R", name).out


@pytest.mark.parametrize("text", NOTATIONS)
def test_a_notation_wins_over_a_file_but_not_over_the_patterns_own_rule(text):
    ours = Rule.parse(text)
    put(text, 5)
    Path("p.rle").write_text(lone_cell(text))
    assert Rule.parse(text) == incubator.read("p.rle").rule == ours
    assert mark_of(incubator.loads(lone_cell(text) + rule_text(text, 7))) == 7


def test_a_notation_that_golly_lacks_warns_of_another_rules_file():
    Path("p.rle").write_text(lone_cell("Rule110"))
    Path("Rule110.rule").write_text(Rule.parse("Rule110").export())
    assert incubator.read("p.rle").rule == Rule.parse("Rule110")
    put("Rule110", 5)
    with pytest.warns(IncubatorWarning, match="is a notation here"):
        assert incubator.read("p.rle").rule == Rule.parse("Rule110")


@pytest.mark.parametrize("name", ["Life", "WireWorld", "Painter", "BriansBrain"])
def test_a_file_equal_to_our_rule_is_our_rule(name, incubate):
    ours, before = Rule.parse(name), incubate("-p cell -R", name)
    Path(f"{name}.rule").write_text(ours.export().partition("@COLORS")[0])
    with ZipFile("p.zip", "w") as bundle:
        bundle.writestr("p.rle", lone_cell(name))
        bundle.write(f"{name}.rule")
    for rule in (Rule.parse(name), incubator.read("p.zip").rule):
        assert (str(rule), rule.colours, rule.text) == (str(ours), ours.colours, None)
    assert incubate("-p cell -R", name) == before


def test_a_file_of_only_colours_leaves_our_rule_and_a_damaged_one_is_an_error():
    ours = Rule.parse("WireWorld")
    Path("WireWorld.rule").write_text("@RULE WireWorld\n@COLORS\n1 9 9 9\n")
    assert Rule.parse("WireWorld") == ours
    Path("WireWorld.rule").write_text("@RULE WireWorld\n@TABLE\n0,0\n")
    with pytest.raises(RuleError, match=r"WireWorld\.rule:3"):
        Rule.parse("WireWorld")
    assert incubator.loads(incubator.dumps(incubator.named("wireworld-clock"))).rule == ours


@pytest.mark.parametrize("name", NAMES[1:-1])
@pytest.mark.parametrize("way", ["-p cell -R {}", "-p cell -R {}.rule", "p.rle", "p.zip"])
def test_a_file_that_differs_from_ours_gets_a_note_and_travels(name, way, incubate):
    put(name, 5)
    Path("p.rle").write_text(lone_cell(name))
    with ZipFile("p.zip", "w") as bundle:
        bundle.write("p.rle")
        bundle.write(f"{name}.rule")
    outcome = incubate(way.format(name))
    assert f"{name}.rule, which differs from the built-in {name}" in outcome.err
    assert mark_of(read_elsewhere(outcome.out)) == 5


@pytest.mark.parametrize("stem", ["B3S23", "B3_S23", "Rule90", "LifeHistory", "JvN29", "wireworld"])
def test_a_file_given_by_path_travels_if_its_stem_means_another_rule(stem):
    put(stem, 5)
    cell = incubator.Pattern.from_array([[1]], f"{stem}.rule")
    assert mark_of(read_elsewhere(incubator.dumps(cell))) == 5
    with pytest.warns(IncubatorWarning, match="does not record the definition"):
        incubator.dumps(cell, "mc")


def test_a_file_travels_only_if_another_of_its_name_would_be_found_first():
    put("Mine", 5, "far")
    assert Rule.parse("far/Mine.rule").text is None
    put("Mine", 5)
    assert Rule.parse("far/Mine.rule").text is None
    put("Mine", 6)
    Path("far/p.rle").write_text(lone_cell("Mine"))
    for cell in (incubator.read("far/p.rle"), incubator.Pattern.from_array([[1]], "far/Mine.rule")):
        assert mark_of(incubator.loads(incubator.dumps(cell))) == 5


def test_a_pattern_under_our_rule_is_read_under_anothers_file_only_with_a_note(incubate):
    incubator.write(incubator.named("wireworld-clock"), "clock.rle")
    put("WireWorld", 5)
    outcome = incubate("clock.rle")
    assert "differs from the built-in WireWorld" in outcome.err
    assert read_elsewhere(outcome.out).rule == Rule.parse("WireWorld.rule")


def test_shipped_patterns_and_our_own_jobs_keep_our_rules():
    patterns = {path.stem: incubator.named(path.stem) for path in shipped.paths()}
    soup = Workload("Life", "torus", 8, "dense").soup()
    for entry in catalogue.entries():
        put(entry.name, 5)
    for name, pattern in patterns.items():
        assert incubator.named(name) == pattern
        assert incubator.loads(incubator.dumps(incubator.named(name))).rule == pattern.rule
    assert Workload("Life", "torus", 8, "dense").soup() == soup
    assert incubator.loads("3o!").rule == soup.rule


def test_our_rule_travels_from_a_folder_where_a_file_hides_it(incubate):
    expected = incubate("-p wireworld-clock -n 9 --bare").out
    put("WireWorld", 5)
    for start in ("-p wireworld-clock", "-p wireworld-clock -R wire-world"):
        piped = incubate("-n 9 --bare", stdin=incubate(start).out)
        assert piped.out.partition("@RULE")[0] == expected
        assert "differs" not in piped.err


@pytest.mark.parametrize("base", ["B36/S23", "B2-a/S12", "B2/S34H", "B2/S013V", "Rule30"])
def test_the_base_of_history_may_be_a_file_and_is_then_spelled_out(base):
    Path("Mine.rule").write_text(Rule.parse(base).export())
    rule = Rule.parse("MineHistory")
    assert rule.base == Rule.parse(base)
    assert rule.text is None
    assert read_elsewhere(lone_cell(rule)).rule == rule


def test_the_base_of_history_follows_the_order_unless_it_is_life():
    assert str(Rule.parse("HighLifeSuper")) == "B36/S23Super"
    for name in ("Life", "HighLife"):
        Path(f"{name}.rule").write_text(Rule.parse("B2/S").export())
    assert Rule.parse("LifeSuper").base == built_in("Life")
    with pytest.warns(IncubatorWarning, match="differs from the built-in HighLife"):
        assert str(Rule.parse("HighLifeSuper")) == "B2/SSuper"
    put("Many", 5)
    with pytest.raises(RuleError, match="goes after a two-state rule"):
        Rule.parse("ManySuper")
    with pytest.raises(RuleError, match="unknown rule"):
        Rule.parse("Life" + "Super" * 390)


@pytest.mark.parametrize("name", ["Life", "WireWorld", "Rho", "Rule90", "LifeSuper", "Mine"])
def test_a_function_whose_name_means_another_rule_travels(name):
    put("Mine", 5)
    rule = Rule.from_function(lambda cell, _: 2 * (cell > 0), 3, "von-neumann", name=name)
    text = incubator.dumps(incubator.Pattern.from_array([[1]], rule))
    assert incubator.loads(text).rule == read_elsewhere(text).rule == rule


@pytest.mark.parametrize("name", ["\ud800", "a\0b", "é" * 200, "../Mine"], ids=ascii)
def test_a_name_that_no_file_can_have_is_unknown(name):
    with pytest.raises(RuleError, match="unknown rule"):
        Rule.parse(name)


@pytest.mark.parametrize("extension", [".table", ".tree"])
@pytest.mark.parametrize("folder", [".", "patterns", "listed"])
def test_a_loose_table_or_tree_is_a_rule_file(incubate, monkeypatch, folder, extension):
    put("Model", 5)
    text = rule_text("Old", 5) if extension == ".table" else Rule.parse("Model").export()
    for each in ("patterns", "listed"):
        Path(each).mkdir()
    monkeypatch.setenv("INCUBATOR_RULES", "listed")
    (path := Path(folder, f"Old{extension}")).write_text(
        text.split(f"@{extension[1:].upper()}\n")[1]
    )
    path.with_suffix(".colors").write_text("# Ours.\ncolor = 5 10 20 30\n")
    Path("patterns/in.rle").write_text("x = 1, y = 1, rule = Old\nA!")
    assert incubate("patterns/in.rle -n 1 --bare") == (0, "x = 1, y = 1, rule = Old\nE!\n", "")
    assert incubate("-p cell -n 1 --bare -R", path).out == "x = 1, y = 1, rule = Old\nE!\n"
    assert incubate("check", path).status == 0
    assert Rule.parse(path).colours == ((5, (10, 20, 30)),)
    put("Old", 6, folder)
    assert "F!" in incubate("patterns/in.rle -n 1").out


def test_a_fault_in_a_loose_table_has_its_own_line():
    Path("Old.table").write_text("n_states:2\nneighborhood:Moore\nsymmetries:odd\n")
    with pytest.raises(RuleError, match=r"Old.table(:|, line )3\b"):
        Rule.parse("Old")


@pytest.mark.parametrize("name", ["my rule.rule", "Mine.RULE"])
def test_a_rule_travels_if_no_name_would_find_its_file(name):
    Path(name).write_text(rule_text("Mine", 5))
    start = incubator.Pattern.from_cells([(0, 0)], name)
    text = incubator.dumps(start)
    Path(name).unlink()
    assert incubator.loads(text) == start
