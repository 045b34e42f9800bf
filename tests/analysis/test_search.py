import gc
import hashlib
import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from incubator import (
    ArgumentError,
    Census,
    FileError,
    IncubatorWarning,
    Pattern,
    Rule,
    advance,
    analyze,
    loads,
    named,
    read,
    search,
)
from incubator.analysis.census import merge
from incubator.analysis.seeded_soups import SeededSoups
from incubator.analysis.tally import Search, Task
from tests.analysis.test_growth import BLOCK_LAYER, GLIDER_PRODUCER, YL144, YL384
from tests.support.peers import CORPUS, GOLLY, needs_corpus, needs_golly_files

LIFE = Search(Rule.parse("Life"), SeededSoups("C1", "test"))
APGSEARCH = {  # In 100,000 soups, from apgsearch 4.2.
    "xs4_33": 674940, "xp2_7": 628654, "xs6_696": 359402, "xq4_153": 191635, "xs7_2596": 105901,
    "xs5_253": 97693, "xs6_356": 67276, "xs4_252": 21201, "xs8_6996": 20821, "xs7_25ac": 6882,
    "xp2_7e": 4703, "xs12_g8o653z11": 3460, "xp2_318c": 1521, "xs6_25a4": 1495,
    "xs14_g88m952z121": 1269, "xs8_69ic": 516, "xs7_178c": 316, "xq4_6frc": 289,
    "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401": 152,
}  # fmt: skip
# The side of each symmetry's box, and how many of the square's 8 symmetries its soups have.
SYMMETRIES = {
    "C1": (16, 16, 1), "8x32": (32, 8, 1), "4x64": (64, 4, 1), "2x128": (128, 2, 1),
    "1x256": (256, 1, 2), "C2_1": (31, 31, 2), "C2_2": (32, 31, 2), "C2_4": (32, 32, 2),
    "C4_1": (31, 31, 4), "C4_4": (32, 32, 4), "D2_+1": (16, 31, 2), "D2_+2": (16, 32, 2),
    "D2_x": (16, 16, 2), "D4_+1": (31, 31, 4), "D4_+2": (32, 31, 4), "D4_+4": (32, 32, 4),
    "D4_x1": (31, 31, 4), "D4_x4": (32, 32, 4), "D8_1": (31, 31, 8), "D8_4": (32, 32, 8),
    "D2_+1_gO1s0": (16, 33, 2), "D2_+1_gO1s1": (17, 33, 1), "D2_+1_gO1s2": (18, 33, 1),
    "iC1": (32, 32, 1), "iiD8_1": (124, 124, 8),
}  # fmt: skip


def soup_of(symmetry, seed="k_test", number=0):
    return Census(rule="Life", symmetry=symmetry, seed=seed).soup(number)


def test_frequencies_are_those_of_apgsearch():
    census = search(5000, seed="test")
    for code, count in APGSEARCH.items():
        expected = count / 20
        # Objects come in crowds, so the common ones vary by more than Poisson's law says.
        assert abs(census.census[code] - expected) < 4 * expected**0.5 + 0.05 * expected, code
    assert sum(census.census.values()) == pytest.approx(2_189_233 / 20, rel=0.05)
    assert census.unsettled == []


@needs_corpus
def test_fifty_thousand_soups_agree_with_apgsearch():
    """It takes about one boat in 450 for a glider, and miscounts a rare soup."""
    rows = (line.split() for line in (CORPUS.parent / "apgsearch.tsv").read_text().splitlines()[1:])
    theirs = Counter({code: int(count) for code, count in rows})
    ours = Counter(search(50_000, seed="k_test").census)
    for counts in (ours, theirs):
        counts["xs5_253"] += counts.pop("xq4_153")
    for code in ours | theirs:
        assert abs(ours[code] - theirs[code]) <= max(theirs[code] // 10_000, theirs[code] > 500), (
            code
        )


def test_a_soup_is_the_digest_of_its_seed_and_number():
    bits = f"{int(hashlib.sha256(b'test12').hexdigest(), 16):0256b}"
    assert "".join(map(str, soup_of("C1", "test", 12).to_array().ravel())) == bits


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_soups_have_just_their_box_and_symmetry(symmetry):
    soups = [soup_of(symmetry, number=number) for number in range(8)]
    width, height = np.max([soup.bounds[2:] for soup in soups], axis=0)
    assert (width, height, 8 // len(soups[0].orientations())) == SYMMETRIES[symmetry]


@needs_corpus
def test_soups_are_those_of_lifelib():
    for symmetry, rle in json.loads((CORPUS.parent / "soups.json").read_text()).items():
        assert soup_of(symmetry).normalized() == loads(rle).normalized(), symmetry


def test_the_seeds_that_c2_2_does_not_transpose():
    for seed, name in (("l_a", "identity"), ("k_a", "swap_xy")):
        corner = soup_of("C2_2", seed).crop(16, 15, 16, 16).normalized()
        assert corner == soup_of("C1", seed).transform(name).normalized()


@pytest.mark.parametrize("symmetry", ["C3", "i", "iiiiiC1", "stdin"])
def test_an_unknown_symmetry_is_refused(symmetry):
    with pytest.raises(ArgumentError, match="symmetry"):
        search(1, symmetry=symmetry)


@pytest.mark.parametrize(
    ("rule", "symmetry"), [("Life", "C1"), ("Life", "D8_4"), ("tlife", "C2_1"), ("2x2", "1x256")]
)
def test_a_search_finds_what_analysing_each_soup_finds(rule, symmetry, each_way_to_compile):
    census = search(30, seed="test", rule=rule, symmetry=symmetry)
    # HashLife takes no batch, so this is also the other way to a proof.
    alone = [analyze(census.soup(number), engine="hashlife") for number in range(30)]
    assert alone == [analyze(census.soup(number)) for number in range(30)]
    assert census.census == sum((Counter(each.census) for each in alone), Counter())
    for code, numbers in census.samples.items():
        assert numbers == [k for k, found in enumerate(alone) if code in found.census][:5]


def test_records_are_the_best_five_of_analyze():
    census = search(300, seed="test", symmetry="D2_x")
    alone = [*enumerate(analyze(census.soup(number)) for number in range(300))]
    values = {
        "lifespan": [[k, each.lifespan] for k, each in alone],
        "final_population": [[k, each.final_population] for k, each in alone],
        "diehard": [[k, each.lifespan] for k, each in alone if each.kind == "dies"],
    }
    best = {name: sorted(each, key=lambda pair: -pair[1])[:5] for name, each in values.items()}
    assert census.records == best
    assert best["diehard"]


def test_the_split_into_batches_changes_nothing():
    total = LIFE.empty_census()
    for numbers in (range(1), range(1, 250), range(250, 400)):
        merge(total, LIFE.batch(Task(numbers, total.records)).census)
    assert total == LIFE.batch(Task(range(400))).census


def test_exploding_soups_are_listed_and_dying_ones_are_not():
    assert search(3, seed="", rule="Seeds").unsettled == [0, 1, 2]
    dying = search(3, seed="", rule="B8/S")
    assert (dying.soups, dying.census, dying.samples, dying.unsettled) == (3, {}, {}, [])
    with pytest.warns(IncubatorWarning, match="explode"):
        search(40, seed="", rule="Seeds")


def test_a_switch_engine_is_counted_with_the_rest_of_its_soup():
    census = search([soup_of("C1", number=95_146)])
    assert (census.census[YL144], census.unsettled) == (1, [])
    assert census.census["xs4_33"] > 1 < census.census["xp2_7"]


def test_a_soup_that_is_run_alone_is_freed_at_once():
    """The command line collects cycles rarely, so many such soups would pile up in memory."""
    patterns = [named("gosper-glider-gun")]
    search(patterns, threads=1)  # Imports and compilation leave cycles of their own.
    gc.collect()
    gc.disable()
    try:
        search(patterns, threads=1)
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize("age", [0, 5001])
def test_what_a_gun_or_a_puffer_makes_is_not_counted(age):
    gun, beacon = named("gosper-glider-gun"), named("beacon").shift(-30, -30)
    gun_code = analyze(gun, 2000).growth["code"]
    two_guns = gun | gun.transform("flip").shift(-50, -50)
    found = search([advance(two_guns | beacon, age)]).census
    assert found == {gun_code: 2, "xp2_318c": 1}
    for rle, code in ((BLOCK_LAYER, YL144), (GLIDER_PRODUCER, YL384)):
        early, late = (search([advance(loads(rle), later)]).census for later in (age, 9000))
        assert early == late
        assert early[code] == 1


def test_a_replicator_has_a_zz_code():
    replicator = loads("2b3o$bo2bo$o3bo$o2bo$3o!", rule="HighLife")
    census = search([replicator | named("block").shift(50, -50)])
    assert census.census == {"zz_REPLICATOR": 1, "xs4_33": 1}


@needs_golly_files
def test_a_spacefiller_is_quadratic():
    census = search([read(GOLLY / "Patterns/Life/Breeders/spacefiller.rle")])
    assert census.census == {"zz_QUADRATIC": 1}


def test_given_patterns_of_any_size_and_age():
    far = named("glider") | named("block").shift(-(10**9), 10**9)
    patterns = [advance(named("diehard"), 30), far, Pattern.from_cells([]), named("beehive")]
    census = search(iter(patterns))
    assert census.census == {"xq4_153": 1, "xs4_33": 1, "xs6_696": 1}
    assert (census.soups, census.samples["xs6_696"]) == (4, [3])
    assert census.records["diehard"] == [[0, 100], [2, 0]]


def test_given_patterns_go_on_only_from_their_own_census(tmp_path):
    path, patterns = tmp_path / "c.json", [soup_of("C1", number=k) for k in range(100)]
    with pytest.raises(ArgumentError, match="pattern 70 is under B36/S23"):
        search([*patterns[:70], replace(patterns[70], rule=Rule.parse("HighLife"))], path=path)
    assert json.loads(path.read_text())["soups"] == 70
    for others in (patterns[1:], patterns[:69]):
        with pytest.raises(FileError, match="70 other patterns"):
            search(others, path=path)
    assert search(patterns, path=path) == search(patterns)
    assert search(patterns).census == search(100, seed="k_test").census


def test_a_given_pattern_with_walls_needs_a_two_state_rule():
    walled = loads("x = 9, y = 3, rule = LifeHistory\n.A6.F$2.AB$3A!")
    with pytest.raises(ArgumentError, match="pattern 1 has walls"):
        search([named("block"), walled])
    assert search([walled], rule="Life").census == {"xq4_153": 1}


def test_patterns_from_a_pipe(incubate):
    text = "x = 0, y = 0, rule = LifeHistory\nBA$2.A$3AD!\nx = 0, y = 0\n6bo$2o$bo3b3o!\n"
    rows = [line.split() for line in incubate("search -i -", stdin=text).out.splitlines()]
    assert rows[1] == ["1", "glider", "0", "xq4_153"]
    assert rows[-3:] == [
        ["lifespan", "130", "1"],
        ["final", "population", "5", "0"],
        ["diehard", "130", "1"],
    ]
    assert incubate("search -i - --show 1", stdin=text).out.endswith("6bo$2o$bo3b3o!\n")
    for words, cause in (("--show 2", "only 2 patterns"), ("--seed a", "--seed")):
        assert cause in incubate(f"search -i - {words}", stdin=text).err
    assert "on a grid" in incubate("search -i -", stdin="x=1,y=1,rule=B3/S23:T9,9\no!").err


def test_a_version_1_census_is_migrated(tmp_path):
    """The file was written by b23c68d, and its one unsettled soup has a switch engine."""
    path = Path(shutil.copy(Path(__file__).parents[1] / "released/files/unsettled.json", tmp_path))
    migrated, unbroken = search(150, path=path), search(150, seed="winter508")
    assert json.loads(path.read_text()) == vars(migrated)
    assert (migrated.version, migrated.unsettled, migrated.records_from) == (2, [], 130)
    assert (migrated.census, migrated.samples) == (unbroken.census, unbroken.samples)
    assert min(soup for soup, _ in migrated.records["lifespan"]) >= 130
