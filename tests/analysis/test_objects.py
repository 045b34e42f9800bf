import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from incubator import ArgumentError, Pattern, advance, analyze, loads, named, read
from incubator.formats import apgcode
from tests.support import oracle
from tests.support.peers import CORPUS, needs_corpus
from tests.support.strategies import seeds

DRAWN = {
    "block": "xs4_33",
    "blinker": "xp2_7",
    "beehive": "xs6_696",
    "glider": "xq4_153",
    "loaf": "xs7_2596",
    "boat": "xs5_253",
    "tub": "xs4_252",
    "toad": "xp2_7e",
    "beacon": "xp2_318c",
    "eater": "xs7_178c",
    "lwss": "xq4_6frc",
    "mwss": "xq4_27dee6",
    "hwss": "xq4_27deee6",
    "quadpole": "xp2_0g0k053z32",
    "figure-eight": "xp8_gk2gb3z11",
    "pentadecathlon": "xp15_4r4z4r4",
    "pulsar": "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401",
}


@pytest.mark.parametrize(("name", "code"), DRAWN.items())
def test_published_apgcodes(name, code):
    assert analyze(named(name)).apgcode == code


@pytest.mark.parametrize("code", apgcode.COMMON_NAMES)
def test_a_code_is_the_same_in_any_phase_and_orientation(code):
    for generation in range(4):
        cells = np.rot90(advance(named(code), generation).to_array(), generation)
        found = analyze(Pattern.from_array(cells.T if generation % 2 else cells))
        assert (found.apgcode, found.census) == (code, {code: 1})


@given(seeds, st.integers(1, 100), st.integers(1, 12), st.sampled_from([0.02, 0.5]))
def test_any_cells_survive_being_spelt(seed, width, height, density):
    cells = Pattern.from_array(oracle.random_grid(seed, width, height, density)).to_array()
    code = f"xp2_{apgcode.shortest([cells])}"
    assert np.array_equal(named(code).to_array(), cells)


def test_runs_of_zeros():
    rows = [np.array([[1, *[0] * gap, 1]], np.uint8) for gap in (1, 2, 3, 4, 39, 40, 41)]
    assert [apgcode.shortest([row]) for row in rows] == [
        "101", "1w1", "1x1", "1y01", "1yz1", "1yz01", "1yzw1"
    ]  # fmt: skip
    assert analyze(named("xs0_0")).apgcode == "xs0_0"


@pytest.mark.parametrize("code", ["xs4_", "xs4_3y", "xs5_33", "xq4_15!3", "ov_p46"])
def test_a_damaged_code_is_refused(code):
    with pytest.raises(ArgumentError, match=code[:4]):
        named(code)


@pytest.mark.parametrize(
    ("rle", "census"),
    [
        ("2ob2o$2ob2o!", {"xs4_33": 2}),  # The bi-block.
        ("2b3o2$o5bo$o5bo$o5bo2$2b3o!", {"xp2_7": 4}),  # The traffic light.
        ("o2bo$4o2$2o$2o!", {"xs10_32qr": 1}),  # The table needs its block.
        ("2o$o$3bo$2b2o!", {"xp2_318c": 1}),  # The beacon's halves touch every other generation.
        ("2ob2o$2ob2o2$2ob2o$2ob2o!", {"xs4_33": 4}),
        ("bo5bo$2bo5bo$3o3b3o!", {"xq4_153": 2}),
    ],
)
def test_a_group_splits_when_its_parts_evolve_the_same_apart(rle, census):
    assert analyze(loads(rle)).census == census


def test_a_rule_with_a_handedness_keeps_an_orientation_that_works():
    for seed in range(30):
        soup = Pattern.from_array(oracle.random_grid(seed, 8, 8), "B2/S34H")
        for code in analyze(soup, 500).census:
            assert analyze(named(code), rule="B2/S34H").apgcode == code


@needs_corpus
def test_a_loop_of_gliders_is_one_object():
    loop = read(CORPUS / "lifewiki" / "p43gliderloop.rle")
    assert [code[:5] for code in analyze(loop).census] == ["xp43_"]
    escaping = named("glider").cells() + np.array([500, 500, 0])
    found = analyze(Pattern.from_cells(np.vstack([loop.cells(), escaping])))
    assert (found.lifespan, sorted(code[:5] for code in found.census)) == (0, ["xp43_", "xq4_1"])
