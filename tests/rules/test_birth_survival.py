import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incubator import FileError, Rule, RuleError
from incubator.rules import hensel
from incubator.rules.parser import parse_as_typed

SPELLINGS = {
    "B3/S23": [
        "b3s23",
        "S23/B3",
        "s32b3",
        "23/3",
        "B3_S23",
        " B3 / S23 ",
        "life",
        "CONWAY",
        "23/3/2",
    ],
    "B2/S": ["b2s", "/2", "S/B2", "B2", "seeds"],
    "B/S": ["/", "bs", "B/S"],
    "B3678/S34678": ["Day & Night", "day_and_night", "DayAndNight"],
    "B34/S34": ["34 Life", "life 3-4"],
    "B36/S125": ["2x2", "2X2"],
    "B3/S012345678": ["Flakes", "Life without Death", "lwod"],
    "B0123478/S34678": ["Inverse Life"],
    "B2-a/S12": ["B2cekin/S12", "b2-A/s12", "just-friends"],
    "B23/S": ["B2aceikn3/S"],
    "B4aceikny/S": ["B4-qjrtwz/S"],
    "B2/S34H": ["b2s34h", "34/2H"],
    "345/2/4": ["B2/S345/C4", "b2/s345/4", "B2S345C4", "g4b2s345", "Star Wars"],
    "/2/3": ["Brian's Brain", "briansbrain", "B2/S/C3"],
    "34/2/5H": ["B2/S34H/C5", "B2/S34/C5H"],
}


@pytest.mark.parametrize(
    ("text", "canonical"), [(text, key) for key, texts in SPELLINGS.items() for text in texts]
)
def test_spellings(text, canonical):
    assert str(Rule.parse(text)) == canonical
    assert Rule.parse(text) == Rule.parse(canonical)


def test_hensels_classes_partition_the_patches():
    assert len(hensel.classes()) == 51
    patches = sorted(patch for patches in hensel.classes().values() for patch in patches)
    assert patches == [patch for patch in range(512) if not patch & 16]


conditions = st.lists(st.sampled_from([f"{n}{letter}" for n, letter in hensel.classes()])).map(
    "".join
)


@given(conditions, conditions, st.integers(2, 256))
def test_a_rule_survives_being_spelled(births, survivals, states):
    rule = Rule.parse(f"B{births}/S{survivals}/C{states}")
    assert Rule.parse(str(rule)) == rule
    assert str(Rule.parse(str(rule))) == str(rule)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("3/23", "B3/S23"),
        ("23/3", "B3/S23"),
        ("2/", "B2/S"),
        ("12/12", "B12/S12"),
        ("3_23", "B3/S23"),
        ("36/23 history", "B36/S23History"),
        ("23/36Super", "B36/S23Super"),
        ("2/2H", "B2/S2H"),
        ("345/2/4", "345/2/4"),
        ("23B38", "B38/S23"),
    ],
)
def test_typed_without_letters(text, meant):
    assert str(parse_as_typed(text)) == meant


@pytest.mark.parametrize(
    ("text", "gollys", "other"),
    [
        ("23/38", "B38/S23", "B23/S38"),
        ("23_38", "B38/S23", "B23/S38"),
        ("/1", "B1/S", "B/S1"),
        ("34/2H", "B2/S34H", "B34/S2H"),
        ("12/2-a", "B2-a/S12", "B12/S2-a"),
        ("23/38History", "B38/S23History", "B23/S38History"),
        ("23/38investigator", "B38/S23Investigator", "B23/S38Investigator"),
    ],
)
def test_any_other_pair_is_refused_wherever_it_is_typed(incubate, tmp_path, text, gollys, other):
    (tmp_path / "list.txt").write_text(f"Life\n{text}\n")
    for words in (
        f"-p glider -R {text}:T9,9",
        f"rules {text}",
        f"search --soups 1 -R {text}",
        f"sweep --rule-range {text} {text}",
        "analyze -p glider --rules list.txt",
    ):
        status, out, err = incubate(words)
        assert (bool(status), out) == (True, "")
        assert f"{gollys}, as it does in Golly, or {other};" in " ".join(err.split())
    assert str(Rule.parse(text)) == gollys
    assert f"rule = {gollys}\n" in incubate("", stdin=f"x = 1, y = 1, rule = {text}\no!").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("B39/S23", "from 0 to 8 at character 3, '9'"),
        ("B2z/S", "aceikn after 2 at character 3"),
        ("B7/S2H", "from 0 to 6 at character 2"),
        ("B2a/S2V", "no letter applies"),
        ("B3/B2", "expected S at character 4"),
        ("23", "or / at the end"),
        ("2/3/257", "from 2 to 256 at character 5, '257'"),
        ("B3/S23?", "at character 7, '?'"),
        ("HiLife", "did you mean HighLife"),
        ("", "unknown rule"),
    ],
)
def test_errors_point_at_the_cause(text, message):
    with pytest.raises(RuleError, match=re.escape(message)):
        Rule.parse(text)


@given(st.text("BSbs012389/_-acekHVCGMAPWU ", max_size=10) | st.text(max_size=6))
def test_any_text_is_a_rule_or_a_rule_error(text):
    try:
        rule = Rule.parse(text)
    except RuleError:
        return
    except FileError:
        assert text.strip().lower().endswith((".rule", ".table", ".tree", ".tdsl"))
        return
    assert Rule.parse(str(rule)) == rule


@pytest.mark.parametrize(
    ("condition", "ring", "arrangements"),
    [
        *[("2o", "oo....", 6), ("2m", "o.o...", 6), ("2p", "o..o..", 3)],
        *[("3o", "ooo...", 6), ("3m", "oo.o..", 12), ("3p", "o.o.o.", 2)],
        *[("4o", "..oooo", 6), ("4m", ".o.ooo", 6), ("4p", ".oo.oo", 3)],
    ],
)
def test_hexagonal_letters(condition, ring, arrangements, incubate):
    images = {(way * 2)[turn : turn + 6] for way in (ring, ring[::-1]) for turn in range(6)}
    assert len(images) == arrangements

    def born(cell, neighbours):
        return int(not cell and "".join(".o"[each] for each in neighbours) in images)

    assert Rule.parse(f"B{condition}/SH") == Rule.from_function(born, 2, "hexagonal")
    assert f"born with {condition} of its 6 neighbours" in incubate(f"rules B{condition}/SH").out
