"""The files that releases wrote still open, and hold what was put in them."""

import json
import shutil
from pathlib import Path

import pytest

import incubator
from tests.released import compare, samples
from tests.released.results import FILES, recorded
from tests.released.samples import values_of


@pytest.mark.parametrize("name", recorded()["patterns"])
def test_a_pattern(name):
    assert values_of(incubator.read(FILES / name)) == recorded()["patterns"][name]


def test_a_series(incubate):
    assert incubate("--many -o {name}.rle", FILES / "series.rle").status == 0
    patterns = [incubator.read(f"series{part}.rle") for part in ("", "-2", "-3")]
    assert [values_of(pattern) for pattern in patterns] == list(recorded()["series"].values())


def test_a_vast_macrocell():
    gun, old = incubator.read(FILES / "vast.mc"), recorded()["vast"]
    assert (str(gun.rule), str(gun.topology), gun.generation) == ("B3/S23", "", samples.VAST)
    assert (gun.population, list(gun.bounds)) == (old["population"], old["bounds"])
    assert list(gun.comments) == old["comments"]
    later = incubator.advance(gun, 45)
    assert [later.population, list(later.bounds)] == old["45 later"]


def test_an_exported_rule():
    rule = incubator.Rule.from_function(samples.epidemic, 5, "hexagonal", symmetric=True)
    assert incubator.Rule.parse(str(FILES / "Epidemic.rule")) == rule
    named = incubator.read(FILES / "outbreak.rle").rule
    assert (named, str(named)) == (rule, "Epidemic")


def test_a_rule_that_a_pattern_carries():
    def majority(cell, near):
        return max(range(3), key=[cell, *near].count)

    rule = incubator.Rule.from_function(majority, 3, "von-neumann", symmetric=True)
    assert incubator.read(FILES / "carried.rle").rule == rule


def test_arrays():
    brain = incubator.read(FILES / "brain.npy", rule="/2/3")
    assert brain.to_array().tolist() == [[0, 1, 2], [2, 0, 1]]
    glider = incubator.Pattern.from_cells(samples.GLIDER, topology="T6,6")
    frames = incubator.read_many(FILES / "series.npy", rule="B3/S23:T6,6")
    for generation, frame in zip(range(3), frames, strict=True):
        assert frame.cells().tolist() == incubator.advance(glider, generation).cells().tolist()


def test_the_pattern_that_a_stopped_run_saved(incubate):
    old = recorded()["stopped"]
    assert values_of(incubator.read(FILES / old["name"])) == old["values"]
    last = old["values"]["generation"] + 100
    assert incubate(f"--stop-at {last} -o end.rle -i", FILES / old["name"]).status == 0
    assert Path("end.rle").read_text() == old["unbroken, 100 later"]


def continued(incubate, name):
    """The census once it has gone on, and what an unbroken search of its release gave."""
    shutil.copy(FILES / name, name)
    unbroken = recorded()["censuses"][name]
    assert incubate(f"search --soups {unbroken['soups']} -o {name}").status == 0
    return json.loads(Path(name).read_text()), unbroken


@pytest.mark.parametrize(("name", "version"), [("census.json", 1), ("records.json", 2)])
def test_a_census_goes_on(name, version, incubate):
    assert json.loads((FILES / name).read_text())["version"] == version
    compare.same_census(*continued(incubate, name))


def test_a_census_is_not_run_again_from_the_start(incubate):
    census = json.loads((FILES / "census.json").read_text())
    census["census"]["xs4_33"] += 10**6
    Path("marked.json").write_text(json.dumps(census))
    assert incubate("search --soups 40 -o marked.json").status == 0
    blocks = json.loads(Path("marked.json").read_text())["census"]["xs4_33"]
    assert blocks == recorded()["censuses"]["census.json"]["census"]["xs4_33"] + 10**6


def test_a_census_with_an_unsettled_soup_loses_nothing(incubate):
    """The soup is a switch engine. It must stay in the list, or else be counted."""
    new, old = continued(incubate, "unsettled.json")
    (soup,) = old["unsettled"]
    compare.same_keys(new, {key: old[key] for key in ("rule", "symmetry", "seed", "soups")})
    if soup in new["unsettled"]:
        compare.same_census(new, old)
        return
    assert any(soup in new["samples"][code] for code in new["census"].keys() - old["census"])
    for code, count in old["census"].items():
        assert new["census"][code] >= count
        assert new["samples"][code] in (
            old["samples"][code],
            sorted([*old["samples"][code], soup])[:5],
        )
