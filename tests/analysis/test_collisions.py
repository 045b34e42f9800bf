import json
from collections import Counter
from functools import reduce
from itertools import count, product
from operator import or_
from pathlib import Path

import pytest

from incubator import (
    ArgumentError,
    FileError,
    LimitError,
    RuleError,
    advance,
    analyze,
    loads,
    named,
    objects,
    read_many,
    rewind,
    search,
    write,
)
from incubator.formats.apgcode import COMMON_NAMES

GLIDER = named("glider")


def drawn(number, **options):
    census = search(0, seed="test", **options)
    return [*map(census.soup, range(number))]


def at_first_contact(pieces, longest):
    """The last generation of free flight, if that ends in time."""
    for _ in range(longest):
        whole, pieces = reduce(or_, pieces), [advance(each, 1) for each in pieces]
        if advance(whole, 1) != reduce(or_, pieces):
            return whole
    return None


def shapes_at_contact(collisions, shape):
    distinct = {each.normalized() for each in collisions}
    return {shape(at_first_contact([p.pattern for p in objects(each)], 5)) for each in distinct}


def test_two_gliders_give_all_71_collisions_and_just_ten_objects():
    collisions = {each.canonical() for each in drawn(1000, gliders=2)}
    assert len(shapes_at_contact(collisions, lambda each: each.canonical())) == 71
    census = search(1000, seed="test", gliders=2)
    names = "block,blinker,beehive,glider,pond,loaf,ship,boat,tub,eater 1"
    assert {COMMON_NAMES[code] for code in census.census} == {*names.split(",")}
    assert census.records["lifespan"][0][1] == 530


def test_a_glider_hits_a_target_in_every_way():
    blinker, expected = named("blinker"), set()
    for phase, lane in product(range(2), range(-9, 10)):
        pieces = [advance(blinker, phase), GLIDER.shift(lane - 16, -16)]
        pieces = [each.normalized().shift(*each.bounds[:2]) for each in pieces]
        if met := at_first_contact(pieces, 120):
            expected.add(met.canonical())
    collisions = {each.canonical() for each in drawn(300, gliders=1, target=blinker)}
    assert shapes_at_contact(collisions, lambda each: each.canonical()) == expected


@pytest.mark.parametrize(
    ("gliders", "target", "within"),
    [(3, None, 40), (3, None, 0), (5, None, 12), (2, "pentadecathlon", 20)],
)
def test_gliders_come_from_infinity_and_all_take_part_in_time(gliders, target, within):
    target = target and named(target)
    for start in drawn(25, gliders=gliders, target=target, within=within):
        parts = objects(start)
        codes = Counter(part.apgcode for part in parts)
        assert (codes["xq4_153"], codes.total()) == (gliders, gliders + bool(target))
        assert advance(rewind(start, 600), 600).packed == start.packed
        contact = at_first_contact([part.pattern for part in parts], 5).generation
        for piece in (part.pattern for part in parts):
            assert any(
                advance(start, age) != advance(start - piece, age) | advance(piece, age)
                for age in range(contact + within + 1, contact, -1)
            )


def test_the_last_glider_may_come_at_any_time_in_the_window():
    def delay(start):
        pieces = [part.pattern for part in objects(start)]
        contact = at_first_contact(pieces, 5).generation

        def takes_part(piece, age):
            return advance(start, age + 1) != advance(start - piece, age + 1) | advance(
                piece, age + 1
            )

        return max(next(age for age in count() if takes_part(p, age)) for p in pieces) - contact

    assert {*map(delay, drawn(200, gliders=3, within=6))} == {*range(7)}


def test_collisions_are_numbered_as_they_always_were():
    """A stored census names its collisions only by number."""
    collision = search(0, seed="test", gliders=3).soup(12)
    assert (
        collision.packed == loads("9bo$9bobo$9b2o18$obo$b2o$bo2$b2o$obo$2bo!").shift(0, -24).packed
    )


def test_a_census_of_collisions_goes_on_only_as_the_same_search(tmp_path):
    options = {"seed": "s", "gliders": 2, "target": named("block").shift(5, 5), "within": 9}
    search(70, path=(path := tmp_path / "census.json"), threads=2, **options)
    whole = search(200, threads=1, **options)
    assert search(200, path=path, **options) == whole
    assert [*json.loads(path.read_text()).values()][-3:] == [2, "2o$2o!", 9]
    left = sum((Counter(analyze(whole.soup(k)).census) for k in range(200)), Counter())
    assert left == whole.census
    for name, other in ("gliders", 3), ("target", named("tub")), ("target", None), ("within", 8):
        with pytest.raises(FileError, match=f"whose {name} is"):
            search(300, path=path, **options | {name: other})
    with pytest.raises(FileError, match="whose gliders is 2, not none"):
        search(300, path=path, seed="s")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"gliders": 1}, ArgumentError, "nothing to hit"),
        ({"gliders": 17}, LimitError, "limited to 16"),
        ({"gliders": 2, "within": 10**30}, LimitError, "limited to 1,000"),
        ({"gliders": 2, "rule": "Seeds"}, RuleError, "Life's glider"),
        ({"gliders": 2, "rule": "StarWars"}, RuleError, "Life's glider"),
        ({"gliders": 2, "rule": "B2/S34H"}, RuleError, "Life's glider"),
        ({"gliders": 2, "symmetry": "C2_1"}, ArgumentError, "is for soups"),
        ({"gliders": 1, "target": named("acorn")}, ArgumentError, "does not repeat"),
        ({"gliders": 1, "target": GLIDER}, ArgumentError, "it moves"),
        ({"gliders": 1, "target": GLIDER - GLIDER}, ArgumentError, "is empty"),
        ({"gliders": 1, "target": "block"}, TypeError, "must be a Pattern"),
        ({"within": 3}, ArgumentError, "go with `gliders`"),
    ],
)
def test_what_cannot_collide_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        search(1, **options)


@pytest.mark.parametrize("starts", ["--gliders 2 --seed s", "given.rle"])
def test_find_prints_each_start_that_leaves_an_object(incubate, starts):
    census = search(0, seed="s", gliders=2)
    write(collisions := [*map(census.soup, range(150))], "given.rle")
    out = incubate(f"search {starts} --soups 150 --find xs6_696").out
    Path("found.rle").write_text(out)
    expected = [each for each in collisions if "xs6_696" in analyze(each).census]
    assert [*read_many("found.rle")] == expected and len(expected) > 10
    incubate(f"search {starts} --soups 100 -o census.json")
    assert incubate(f"search {starts} --soups 150 -o census.json --find beehive").out == out
    assert incubate(f"search {starts} --soups 150 --find xs6_2552").out == out
    assert "none of the 9" in incubate(f"search {starts} --soups 9 --find pulsar").err


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("xs4_3!", "not a whole apgcode"),
        ("acorn", "not an object"),
        ("xs8_rr", "as its parts"),
        ("yl144_1_16_afb5", "not a whole code"),
        ("ov_p5x", "not a whole code"),
        ("zz_LINE", "zz_LINEAR"),
    ],
)
def test_find_refuses_what_no_census_could_count(incubate, code, message):
    status, out, err = incubate(f"search --find {code}")
    assert (status, out) == (2, "") and message in err


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ("Mango", "xs8_69ic"),
        ("zz_linear", "zz_LINEAR"),
        (f"YL144_1_16_{'A' * 32}", f"yl144_1_16_{'a' * 32}"),
    ],
)
def test_find_takes_what_a_table_prints_in_either_case(incubate, typed, code):
    assert f"leaves {code}" in incubate(f"search --gliders 2 --soups 1 --find {typed}").err
