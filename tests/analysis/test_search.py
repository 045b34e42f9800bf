import hashlib
from collections import Counter

import numpy as np
import pytest

from incubator import Rule, analyze
from incubator.analysis.search import Search, batches
from incubator.analysis.soups import SYMMETRIES, make_soups

LIFE = Search(Rule.parse("Life"), "C1", "test")
APGSEARCH = {  # In 100,000 soups, from apgsearch 4.2.
    "xs4_33": 674940, "xp2_7": 628654, "xs6_696": 359402, "xq4_153": 191635, "xs7_2596": 105901,
    "xs5_253": 97693, "xs6_356": 67276, "xs4_252": 21201, "xs8_6996": 20821, "xs7_25ac": 6882,
    "xp2_7e": 4703, "xs12_g8o653z11": 3460, "xp2_318c": 1521, "xs6_25a4": 1495,
    "xs14_g88m952z121": 1269, "xs8_69ic": 516, "xs7_178c": 316, "xq4_6frc": 289,
    "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401": 152,
}  # fmt: skip


def census_of(search, ranges):
    total = search.empty_census()
    for numbers in ranges:
        total.add(search.census(numbers))
    return total


def test_frequencies_are_those_of_apgsearch():
    census = census_of(LIFE, batches(0, 5000))
    for code, count in APGSEARCH.items():
        expected = count / 20
        # Objects come in crowds, so the common ones vary by more than Poisson's law says.
        assert abs(census.census[code] - expected) < 4 * expected**0.5 + 0.05 * expected, code
    assert sum(census.census.values()) == pytest.approx(2_189_233 / 20, rel=0.05)
    assert len(census.unsettled) < 5


def test_a_soup_is_the_digest_of_its_seed_and_number():
    bits = f"{int(hashlib.sha256(b'test12').hexdigest(), 16):0256b}"
    assert "".join(map(str, make_soups("test", [12], "C1").ravel())) == bits


@pytest.mark.parametrize(("symmetry", "order"), [*zip(SYMMETRIES, [1, 2, 4, 2, 4, 8], strict=True)])
def test_soups_have_just_their_symmetry(symmetry, order):
    soup = make_soups("test", [0], symmetry)[0]
    images = [np.rot90(side, turns) for side in (soup, soup.T) for turns in range(4)]
    assert sum(np.array_equal(image, soup) for image in images) == order
    assert np.array_equal(soup, np.rot90(soup)) == (symmetry in ("C4_4", "D8_4"))
    assert np.array_equal(soup, soup[::-1]) == symmetry.startswith("D")


@pytest.mark.parametrize(
    ("rule", "symmetry"), [("Life", "C1"), ("Life", "D8_4"), ("tlife", "C2_4"), ("2x2", "D2_+2")]
)
def test_a_batch_finds_what_analysing_each_soup_finds(rule, symmetry, each_way_to_compile):
    search = Search(Rule.parse(rule), symmetry, "test")
    alone = [analyze(search.soup(number)).census for number in range(100, 120)]
    census = search.census(range(100, 120))
    assert census.census == sum(map(Counter, alone), Counter())
    for code, numbers in census.samples.items():
        assert numbers == [100 + k for k, found in enumerate(alone) if code in found][:5]


def test_the_split_into_batches_changes_nothing():
    pieces = [range(1), range(1, 250), range(250, 400)]
    assert census_of(LIFE, pieces) == census_of(LIFE, [range(400)])


def test_exploding_soups_are_listed_and_dying_ones_are_not():
    assert Search(Rule.parse("Seeds"), "C1", "").census(range(3, 6)).unsettled == [3, 4, 5]
    dying = Search(Rule.parse("B8/S"), "C1", "").census(range(3))
    assert (dying.soups, dying.census, dying.samples, dying.unsettled) == (3, {}, {}, [])
