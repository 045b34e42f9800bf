import pytest

import incubator
from incubator import Pattern, Rule, advance
from incubator.rules import catalogue, hensel
from tests.support import oracle
from tests.support.peers import GOLLY, bgolly, needs_bgolly, needs_golly_files, shape

pytestmark = needs_bgolly

NAMED = [entry.notation for entry in catalogue.classics() if not entry.notation.startswith("B0")]
NAMED += ["Anneal", "DryLife", "Pedestrian Life", "Just Friends", "tlife", "/2/3", "Star Wars"]
GRIDS = [
    *[":P61,37", ":T61,37", ":T61+5,37", ":T61,37-2", ":K61*,37", ":K61,37*", ":K62*+1,37"],
    *[":K61,38*+1", ":C61,37", ":S57", ":T0,37", ":T61,0", ":P0,37", ":P61,0"],
]


def assert_agrees(rule, grid, generations, folder, algorithm=None, **options):
    """On a soup with cells in its corners, for each engine that applies."""
    parsed, topology = Rule.parse(rule), incubator.Topology.parse(grid)
    cells = oracle.random_grid(7, topology.width or 45, topology.height or 39, 0.4, parsed.states)
    cells[:: len(cells) - 1, :: cells.shape[1] - 1] = 1
    start = Pattern.from_array(cells, parsed, topology)
    incubator.write(start, folder / "start.rle")
    algorithm = algorithm or ("QuickLife" if parsed.states == 2 else "Generations")
    expected = bgolly(folder / "start.rle", generations, folder, algorithm, **options)
    assert expected.splitlines()[0].endswith(f"rule = {parsed}{topology}")
    for engine in ["tiles", "dense"] if topology.is_finite and parsed.range == 1 else ["tiles"]:
        assert shape(advance(start, generations, engine=engine)) == shape(expected), engine


@pytest.mark.parametrize("rule", NAMED)
def test_named_rules_on_the_plane(rule, tmp_path):
    assert_agrees(rule, "", 50, tmp_path)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize(
    "rule", ["B3/S23", "B2-a/S12", "B2/S34H", "B13/S012V", "345/2/4", "34/2/5H"]
)
def test_families_on_every_surface(rule, grid, tmp_path):
    assert_agrees(rule, grid, 41, tmp_path)


@pytest.mark.parametrize("count", range(1, 8))
def test_every_one_of_hensels_letters(count, tmp_path):
    dense = count > 4
    cells = oracle.random_grid(count, 80, 80, 0.65 if dense else 0.4)
    for letter in hensel.letters(count):
        start = Pattern.from_array(cells, f"B{count}{letter}/S{count}-{letter}")
        incubator.write(start, tmp_path / "start.rle")
        assert shape(advance(start, 1)) == shape(bgolly(tmp_path / "start.rle", 1, tmp_path)), (
            letter
        )


@needs_golly_files
def test_a_turing_machine(tmp_path):
    path = GOLLY / "Patterns/Life/Signal-Circuitry/Turing-Machine-3-state.rle"
    assert shape(advance(incubator.read(path), 1000)) == shape(bgolly(path, 1000, tmp_path))


@pytest.mark.parametrize("text", ["B2o/S2m34H", "B2p3-m4o/S3o4-pH", "B2m3m4m/S2-o3p4p/C4H"])
def test_hexagonal_letters_are_written_as_a_map_that_golly_runs(text, tmp_path):
    assert str(Rule.parse(text)).startswith("MAP")
    assert_agrees(text, "", 20, tmp_path)
