import json
from dataclasses import fields, replace
from functools import reduce
from itertools import product
from operator import or_

import numpy as np
import pytest

from incubator import Analysis, Pattern, Rule, advance, analyze, loads, named, rule_range

SHUTTLE = "9bo$7bobo$6bobo$2o3bo2bo11b2o$2o4bobo11b2o$7bobo$9bo!"
MOLD = "3b2o$2bo2bo$o2bobo$4bo$ob2o$bo!"


def pattern_of(text):
    return loads(text) if text.endswith("!") else named(text)


@pytest.mark.parametrize(
    ("name", "mod", "populations", "heat", "ratios", "box", "rules"),
    [
        ("blinker", 1, (3, 3), 4, (0.8, 0.8, 0.8), (3, 3), "B3/S2 B345678/S02345678"),
        ("toad", 2, (6, 6), 8, (0.8, 0.8, 0.8), (4, 4), "B3/S2 B345678/S0235678"),
        ("beacon", 2, (6, 8), 2, (0.25, 0.25, 0.25), (4, 4), "B3/S23 B35678/S01235678"),
        ("pulsar", 3, (48, 72), 42.7, (0.73, 0.73, 0.48), (15, 15), "B3/S23 B3578/S023678"),
        ("pentadecathlon", 15, (12, 40), 22.4, (1, 1, 0.28), (9, 16), "B3/S23 B3/S023"),
        ("figure-eight", 8, (12, 26), 16.5, (1, 1, 0.39), (10, 10), "B3/S23 B378/S237"),
        (SHUTTLE, 15, (20, 33), 17.9, (0.96, 0.96, 0.17), (7, 22), "B3/S23 B38/S238"),
        (MOLD, 2, (12, 14), 7, (0.63, 0.53, 0.37), (6, 6), "B3/S23 B3678/S2378"),
        ("glider", 2, (5, 5), 4, None, (3, 3), "B3/S23 B3678/S0235678"),
        ("lwss", 2, (9, 12), 11, None, (4, 5), "B3/S23 B3468/S2378"),
        ("mwss", 2, (11, 15), 15, None, (5, 6), "B3/S23 B3468/S238"),
        ("hwss", 2, (13, 18), 19, None, (5, 7), "B3/S23 B3468/S23"),
        ("block", 1, (4, 4), 0, None, (2, 2), "B/S3 B345678/S012345678"),
    ],
)
def test_known_values(name, mod, populations, heat, ratios, box, rules):
    found = analyze(advance(pattern_of(name), 1))
    assert (found.mod, found.population_range, round(found.heat, 1)) == (mod, populations, heat)
    assert (tuple(sorted(found.box)), " ".join(found.rule_range)) == (box, rules)
    ours = found.volatility, found.strict_volatility, found.temperature
    assert ours == (pytest.approx(ratios, abs=0.005) if ratios else (None,) * 3)


def test_the_gliders_isotropic_range():
    ends = "B3aijn/S2ae3jnr", "B2ikn34-r5-n678/S0234-k5678"
    assert analyze(named("glider")).isotropic_range == ends


@pytest.mark.parametrize(
    ("rle", "rule", "topology"),
    [
        ("bo$2bo$3o!", "Life", None),
        ("bo$2bo$3o!", "Life", "T5,5"),
        ("bo$2bo$3o!", "B0123478/S01234678", None),
        ("2o$2o!", "Life", "P2,2"),
        ("2B$2A!", "/2/3", None),
        ("2o!", "B2/S34H", None),
        ("2o!", "B03/S3", None),
    ],
)
def test_a_range_is_just_the_rules_that_give_the_same_phases(rle, rule, topology):
    start = advance(loads(rle, rule=rule), 0, topology=topology)
    found = analyze(start)

    def phases(other):
        return [advance(start, age + 1, rule=other).packed for age in range(found.period)]

    least, most = map(Rule.parse, found.rule_range)
    assert phases(least) == phases(most) == phases(rule)
    for end, count in product((least, most), "123456"):
        lives = end.by_count(end.neighbourhood)
        births, survivals = (
            {str(n) for c, n in lives if lives[c, n] and c == own} for own in (0, 1)
        )
        if (count in births) == (end is least):  # One step outside the range.
            other = f"B{''.join(births ^ {count})}/S{''.join(survivals)}/C{end.states}"
            assert phases(other + "H" * rule.endswith("H")) != phases(rule)


def test_an_object_that_needs_letters_has_no_totalistic_range():
    found = analyze(loads("3o$bo!", rule="tlife"))
    assert (found.kind, found.rule_range) == ("spaceship", None)
    for rule in rule_range(*found.isotropic_range, sample=3, seed=1):
        assert analyze(loads("3o$bo!", rule=rule)).apgcode == found.apgcode


def test_heat_counts_every_change_of_state():
    found = analyze(loads("2B$2A!", rule="/2/3"))
    assert (found.speed, found.heat, found.box) == ("c orthogonal", 6, (2, 2))


def test_the_new_fields_are_in_the_table_and_in_json(incubate):
    fields = json.loads(incubate("analyze -p pulsar --json").out)
    assert (fields["population_range"], fields["heat"], fields["growth"]) == (
        [48, 72],
        128 / 3,
        None,
    )
    lines = {" ".join(line.split()) for line in incubate("analyze -p pulsar").out.splitlines()}
    assert {"Box 15x15", "Heat 42.7", "Rule range B3/S23 B3578/S023678"} <= lines
    assert "Growth type" in incubate("analyze -p gosper-glider-gun -n 2000").out


@pytest.mark.parametrize("name", ["glider", "r-pentomino", "gosper-glider-gun"])
def test_an_analysis_is_a_value_in_all_its_fields(name):
    found, again = (analyze(named(name), 2000) for _ in range(2))
    assert len({found, again}) == 1
    for each in fields(Analysis):
        assert replace(found, **{each.name: "other"}) != found
    written = json.loads(json.dumps(vars(found)))
    assert written["census"] == found.census
    assert bool(written["growth"]) == (found.kind == "grows")


@pytest.mark.parametrize("rule", ["LifeHistory", "LifeSuper"])
@pytest.mark.parametrize("name", ["glider", "r-pentomino", "diehard", "gosper-glider-gun"])
def test_history_is_judged_by_its_live_cells(name, rule):
    plain = advance(named(name), 10)
    noted = advance(named(name), 10, rule=rule)
    assert noted.packed != plain.packed
    assert vars(analyze(noted, 2000)) == vars(analyze(plain, 2000))


def test_walls_count_only_where_they_kill():
    def with_wall(pattern, x, y):
        return Pattern.from_cells([*pattern.cells(), (x, y, 6)], "LifeHistory")

    assert vars(analyze(with_wall(named("glider"), -9, -9))) == vars(analyze(named("glider")))
    gun = named("gosper-glider-gun")
    fates = [analyze(with_wall(gun, x, 30), 2000) for x in range(38, 50)]
    assert fates[0].kind == "grows"
    stopped = next(each for each in fates if each.period == 30 and each.kind == "settles")
    ash = advance(with_wall(gun, 38 + fates.index(stopped), 30), stopped.lifespan)
    live = [advance(advance(ash, age), 0, rule="Life").population for age in range(30)]
    found = analyze(ash)
    assert (found.kind, found.apgcode, stopped.final_population) == ("oscillator", None, live[0])
    assert found.population_range == (min(live), max(live))


def test_a_hexagonal_object_has_one_code():
    assert (
        analyze(loads("2o!", rule="B2/S34H")).apgcode
        == analyze(loads("o$bo!", rule="B2/S34H")).apgcode
    )
    random = np.random.default_rng(1)
    for _ in range(30):
        soup = Pattern.from_array(random.random((8, 8)) < 0.4, "B2/S34H")
        x, y, _ = soup.cells().T
        turned = Pattern.from_cells(np.column_stack([x - y, x]), "B2/S34H")
        assert analyze(turned, 2000) == replace(analyze(soup, 2000), displacement=None)


def test_an_object_is_oversized_as_in_catagolue():
    def blocks(*places):
        return analyze(reduce(or_, (named("block").shift(*place) for place in places))).apgcode

    assert blocks((0, 0), (198, 198)).startswith("xs8_")
    assert blocks((0, 0), (199, 198)) == "ov_s8"
    # Upright, a row of blocks takes 9 characters for each 5, so the limit falls just past 710.
    assert len(blocks(*((3 * n, 0) for n in range(710)))) == len("xs2840_") + 9 * 710 // 5 - 1
    assert blocks(*((3 * n, 0) for n in range(715))) == "ov_s2860"
