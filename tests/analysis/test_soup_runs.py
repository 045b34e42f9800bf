"""A soup's run on tall tiles, with its gliders taken off, leaves the cells that an engine gives."""

import numpy as np
import pytest

import incubator
from incubator.analysis.joint_proofs import JointProof
from incubator.engines.tall_tiles import HEIGHT, TallTiles
from incubator.engines.tile_table import CORE
from incubator.simulation import soup_runs


@pytest.mark.parametrize("rule", ["B3/S23", "B36/S23", "B2/S34H", "23/3/3"])
@pytest.mark.parametrize(("width", "height"), [(16, 16), (12, 2 * HEIGHT + 9), (150, HEIGHT - 9)])
def test_the_ash_is_the_pattern_at_its_age(rule, width, height):
    compared = 0
    for seed in range(2 if height > 16 else 40):
        density = 0.4 if width < 100 else 0.08
        soup = incubator.soup(density, width, height, seed=seed, rule=rule)
        joint = JointProof(soup, 1, soup.bounds.y)
        for ash, _ in joint.proofs(20_000):
            age = ash.pattern.generation + int(joint.records[0, soup_runs.AGE])
            later = incubator.advance(soup, age, engine="tiles", threads=1)
            assert np.array_equal(ash.pattern.cells(), later.cells())
            compared += 1
    assert compared


def test_a_pattern_that_fills_the_tiles_is_cut_off_and_spoils_no_later_run():
    tiles = len(TallTiles.empty(1).occupied)
    places = [(k % 100 * CORE, k // 100 * HEIGHT) for k in range(tiles)]
    dots = incubator.Pattern.from_cells(places)
    for pattern, is_cut_off in (dots, True), (incubator.named("r-pentomino"), False):
        joint = JointProof(pattern, 1, pattern.bounds.y)
        censuses = [ash.census() for ash, settled in joint.proofs(2000) if settled[0]]
        assert [sum(each.values()) for each in censuses] == ([] if is_cut_off else [25])
