"""Codes, censuses and searches under Generations, hexagonal and wide rules."""

import json
from collections import Counter

import pytest

from incubator import ArgumentError, Census, Pattern, Rule, RuleError, analyze, loads, named, search
from tests.support.peers import CORPUS, needs_corpus

STAR_WARS, BRAIN, HEXAGONAL = "345/2/4", "/2/3", "B2/S34H"
RANGE_2 = "R2,C0,M1,S6..11,B7..9,NM"


@needs_corpus
def test_codes_are_those_of_lifelib():
    for case in json.loads((CORPUS.parent / "apgcodes.json").read_text()):
        pattern, code = loads(case["input"]), case["apgcode"]
        assert analyze(pattern).apgcode == code
        assert analyze(named(code, rule=pattern.rule)).apgcode == code


@pytest.mark.parametrize(
    ("rle", "rule", "code"),
    [("BA$BA!", BRAIN, "xq1_03_3"), ("ABC$ABC!", STAR_WARS, "xq1_11_66_22")],
)
def test_a_generations_code_has_layers(incubate, rle, rule, code):
    ship = loads(f"x = 0, y = 0, rule = {rule}\n{rle}")
    for image in ship.orientations():
        found = analyze(image)
        assert (found.apgcode, found.census) == (code, {code: 1})
    assert loads(incubate(f"-p {code} -R {rule} -n 0").out).normalized() in ship.orientations()


@pytest.mark.parametrize(
    ("code", "rule", "cause"),
    [
        ("xq1_03_3", None, "Generations rule of at least 3 states; give its `?rule"),
        ("xq1_11_66_22", BRAIN, "at least 4 states, not /2/3"),
        ("xq1_03_3", "WireWorld", "needs a Generations rule"),
        ("xq1_3_3", BRAIN, "spell no state"),
        ("xq1_03__3", BRAIN, "not a whole apgcode"),
        ("xq1" + "_1" * 11, BRAIN, "not a whole apgcode"),
    ],
)
def test_a_code_that_does_not_fit_its_rule_is_refused(code, rule, cause):
    with pytest.raises(ArgumentError, match=cause):
        named(code, rule=rule)


@pytest.mark.parametrize(
    ("rle", "rule", "census"),
    [
        ("ABC$ABC3$ABC$ABC!", STAR_WARS, {"xq1_11_66_22": 2}),
        ("3o6b3o$3o6b3o$3o6b3o!", RANGE_2, {"xs9_777": 2}),
    ],
)
def test_neighbours_that_do_not_interact_are_counted_apart(rle, rule, census):
    assert analyze(loads(f"x = 0, y = 0, rule = {rule}\n{rle}")).census == census


@pytest.mark.parametrize(
    "rle", ["2ob2o$2ob2o!", "o2bo$4o2$2o$2o!", "2b3o2$o5bo$o5bo$o5bo2$2b3o!", "bo$2bo$3o3b2o$6b2o!"]
)
def test_life_on_every_other_cell_separates_as_life_does(rle):
    """The wide rule has Life's neighbours at twice their distance."""
    life = loads(rle)
    spread = Pattern.from_cells(
        life.cells()[:, :2] * 2, "R2,C0,S2-3,B3,NW1010100000100010000010101"
    )

    def objects(pattern):
        census = analyze(pattern).census
        return sorted((code.split("_")[0], count) for code, count in census.items())

    assert objects(spread) == objects(life)


@pytest.mark.parametrize(("rule", "soups"), [(HEXAGONAL, 30), ("Bosco", 8)])
def test_a_search_finds_what_analysing_each_soup_finds(rule, soups):
    census = search(soups, seed="k_test", rule=rule)
    assert Rule.parse(census.rule) == Rule.parse(rule)
    engine = "auto" if rule == "Bosco" else "hashlife"  # That takes no batch.
    alone = [analyze(census.soup(number), engine=engine) for number in range(soups)]
    assert census.census == sum((Counter(each.census) for each in alone), Counter())
    assert census.census
    for code in census.census:
        assert analyze(named(code, rule=rule)).census == {code: 1}


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("B03/S23", "has B0"),
        ("WireWorld", "is of another kind"),
        ("Rule30", "is not isotropic"),
        ("R2,C0,S2-3,B3,NW1110100000100010000010101", "is not isotropic"),
        ("B456/S34L", "depends on time or place"),
    ],
)
def test_a_rule_that_cannot_be_searched_is_refused(rule, fault):
    with pytest.raises(RuleError, match=fault):
        search(1, rule=rule)


def test_star_wars_soups_settle_grow_or_are_given_up():
    soups = Census(rule=STAR_WARS, symmetry="C1", seed="k_test")
    settling = [soups.soup(number) for number in (0, 6, 7, 10, 11, 13, 16)]
    alone = (Counter(analyze(soup, engine="hashlife").census) for soup in settling)
    assert search(settling).census == sum(alone, Counter())
    rake, breeder, chaos = (search([soups.soup(number)]) for number in (1, 5, 12))
    assert [code[:7] for code in rake.census if code[0] != "x"] == ["yl4_1_6"]
    assert (breeder.census, chaos.census, chaos.unsettled) == ({"zz_QUADRATIC": 1}, {}, [0])


@pytest.mark.parametrize(("number", "code"), [(323, "zz_LINEAR"), (3157, "zz_REPLICATOR")])
def test_a_replicator_soup_has_the_code_of_a_million_generations(number, code):
    """Catagolue's own test, which runs that far, gives these codes."""
    soup = Census(rule="HighLife", symmetry="C1", seed="k_test").soup(number)
    assert [each for each in search([soup]).census if each[0] != "x"] == [code]


def test_hexagonal_soups_are_those_of_apgsearch():
    """These are the first soups in which apgsearch 5.2 finds each object."""
    samples = search(30, seed="k_benchmark", rule=HEXAGONAL).samples
    assert (samples["xp4_29"], samples["xp3_356"]) == ([1, 2, 5, 7, 10], [12, 23, 24])


def test_a_wide_soup_is_counted_though_its_objects_have_a_long_joint_period():
    census = search([Census(rule="Bosco", symmetry="C1", seed="a").soup(5)]).census
    assert sorted(code.split("_")[0] for code in census) == ["xp166", "xq16", "xq6"]
