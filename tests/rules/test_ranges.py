import itertools

import pytest

import incubator
from incubator import Rule, rule_range

ISOTROPIC = "B/S", "B01ce2345678/S012345678"


def spellings(*ends, **options):
    return [*map(str, rule_range(*ends, **options))]


def test_rules_count_up_with_the_last_transition_changing_fastest():
    births, survivals = ("B3", "B36"), ("S2", "S23", "S02", "S023")
    assert spellings("B3/S2", "B36/S023") == [*map("/".join, itertools.product(births, survivals))]
    whole = rule_range("B/S", "B012345678/S012345678")
    assert len(whole) == 262_144
    assert [*map(str, (whole[1], whole[512], whole[-1], *whole[2**17 :][:2]))] == [
        *("B/S8", "B8/S", "B012345678/S012345678", "B0/S", "B0/S8")
    ]


def test_letters_at_either_end_make_a_range_isotropic():
    assert spellings("B3/S2-ak", "B2c3/S2") == [
        *("B3/S2-ak", "B3/S2-a", "B3/S2-k", "B3/S2"),
        *("B2c3/S2-ak", "B2c3/S2-a", "B2c3/S2-k", "B2c3/S2"),
    ]
    assert spellings("B/S", "B1ce/S") == ["B/S", "B1e/S", "B1c/S", "B1/S"]
    assert len(rule_range("tlife", "B3/S234")) == 2**13


def test_ranges_of_other_neighbourhoods_and_of_generations():
    assert spellings("B2/S3H", "B2/S34H") == ["B2/S3H", "B2/S34H"]
    assert spellings("/2/3", "1/23/3") == ["/2/3", "1/2/3", "/23/3", "1/23/3"]


@pytest.mark.parametrize("ends", [ISOTROPIC, ("B/SV", "B01234/S01234V"), ("//4", "2a34/1c28/4")])
def test_a_rule_is_what_its_spelling_says(ends):
    for rule in rule_range(*ends, sample=60, seed=1):
        # A space keeps the text from the parser for plain spellings.
        for parsed in Rule.parse(str(rule).replace("/", " /", 1)), Rule.parse(str(rule)):
            assert (parsed, str(parsed)) == (rule, str(rule))


@pytest.mark.parametrize("text", ["B32/S", "B2aa/S1-ce", "B2a2c/S", "B2-aceikn/S2nkieca"])
def test_unusual_spellings_are_read_alike_by_both_parsers(text):
    plain, spaced = Rule.parse(text), Rule.parse(text.replace("/", " /"))
    assert (plain, str(plain)) == (spaced, str(spaced))


def test_a_sample_has_no_repeats_and_never_changes():
    ends = "B3/S23", "B3678/S0235678"
    assert sorted(spellings(*ends, sample=256, seed=5)) == sorted(spellings(*ends))
    assert (first := spellings(*ends, sample=3, seed=1)) == [
        "B368/S0235678",
        "B37/S237",
        "B37/S2356",
    ]
    assert spellings(*ends, sample=9, seed=2)[:3] == spellings(*ends, sample=3, seed=2) != first
    assert spellings(*ISOTROPIC, sample=1, seed=1) == [
        "B2-ei3aeky4cijny5-acnq6i7c/S01e2ein3aei4-cet5-aejk6-en7c"
    ]


def test_a_sample_draws_each_transition_half_of_the_time():
    tables = [rule.two_state_table() for rule in rule_range(*ISOTROPIC, sample=600, seed=3)]
    assert all(240 < sum(outcomes) < 360 for outcomes in zip(*tables, strict=True))


@pytest.mark.parametrize(
    ("ends", "options", "cause"),
    [
        (("HighLife", "Life"), {}, "has B6, but B3/S23 does not"),
        (("B3/S2", "B3/S2-i"), {}, "has S2i"),
        (("Life", "23/3/3"), {}, "numbers of states"),
        (("B2/SH", "B23/S"), {}, "neighbourhoods"),
        (("Rule30", "Life"), {}, "Rule30 is neither"),
        (("WireWorld", "WireWorld"), {}, "neither"),
        (("Life", "HighLife:T5"), {}, "no grid"),
        (ISOTROPIC, {}, r"2\^102 rules.*`sample`"),
        (("Life", "HighLife"), {"sample": 3}, "more than the 2 rules"),
    ],
)
def test_an_impossible_range_says_why(ends, options, cause):
    with pytest.raises(incubator.IncubatorError, match=cause):
        rule_range(*ends, **options)
