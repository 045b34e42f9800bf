import pytest
from hypothesis import given

from incubator import Pattern, dumps, loads, named, read, write
from incubator.formats import registry
from incubator.formats.style import Style
from tests.support import oracle
from tests.support.strategies import patterns

pytestmark = pytest.mark.usefixtures("each_way_to_compile")


@given(patterns(states=(2, 2, 3, 30, 256)))
def test_rle(pattern):
    text = dumps(pattern, "rle")
    assert loads(text) == pattern
    assert text.startswith(f"#CXRLE Pos={pattern.bounds.x},{pattern.bounds.y} Gen=")
    assert max(map(len, text.splitlines()[2 + len(pattern.comments) :])) <= 70


@given(patterns())
def test_plaintext(pattern):
    text = dumps(pattern, "plaintext")
    again = loads(text)
    assert (again.packed, again.rule, again.topology) == (
        pattern.packed,
        pattern.rule,
        pattern.topology,
    )
    assert (again.generation, len(again.comments)) == (pattern.generation, len(pattern.comments))
    assert dumps(again, "plaintext") == text


@pytest.mark.parametrize("name", ["big.rle", "big.cells", "big.rle.gz", "big.mc"])
def test_files_larger_than_any_buffer(tmp_path, name):
    side = 2100 if name == "big.cells" else 1000
    pattern = Pattern.from_array(oracle.random_grid(1, side + 100, side))
    write(pattern, tmp_path / name)
    assert len([*registry.for_output(tmp_path / name).chunks(pattern, Style())]) > 2
    assert read(tmp_path / name) == pattern


def test_runs_are_as_long_as_they_can_be():
    row = Pattern.from_cells([(x, 0) for x in range(500_000)] + [(10**12, 10**13)])
    assert dumps(row, bare=True).splitlines()[1] == "500000o10000000000000$1000000000000bo!"


def test_exact_text():
    assert dumps(loads("#N Two\n#P -3 4\nx=0,y=0,rule=HighLife\n2o2$bo!the end")) == (
        "#CXRLE Pos=-3,4 Gen=0\n#N Two\n#C the end\nx = 2, y = 3, rule = B36/S23\n2o2$bo!\n"
    )
    assert dumps(named("glider"), "plain", bare=True) == ".O.\n..O\nOOO\n"
    assert dumps(Pattern.from_cells([]), "plain", bare=True) == ".\n"
    assert dumps(Pattern.from_cells([]), bare=True) == "x = 0, y = 0, rule = B3/S23\n!\n"
    many = Pattern.from_array([[1, 0, 24, 25, 255, 255]], "//256")
    assert dumps(many, bare=True).splitlines()[1] == "A.XpA2yO!"


def test_names_and_authors_cross_between_formats():
    assert loads(dumps(named("glider"), "plain")) == named("glider")
    assert dumps(named("glider"), "plain").startswith("!Name: Glider\n!Author: Richard Guy\n")
