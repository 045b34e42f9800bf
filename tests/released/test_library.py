"""The functions of docs/library.md, with their arguments by position and by name."""

import gzip
from pathlib import Path

import pytest

import incubator
from incubator import Pattern, Rule, Topology, advance, analyze, dumps, loads, named, read, write
from tests.released.samples import GLIDER

NAMES = """Analysis ArgumentError Census EngineError FileError FormatError GridError IncubatorError
IncubatorWarning LimitError Pattern Rule RuleError Simulation Topology advance advance_batch analyze
analyze_rules dumps loads memory_limit named read read_many rule_range search soup spacetime sweep
write"""
FIELDS = "kind period displacement speed apgcode lifespan final_population census"
RLE = "#CXRLE Pos=1,1 Gen=4\n#N Glider\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
BARE = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
PLAIN = "!Name: Glider\n!Rule: B3/S23\n!Position: 1,1\n!Generation: 4\n.O.\n..O\nOOO\n"


@pytest.mark.parametrize("name", NAMES.split())
def test_a_public_name(name):
    assert name in incubator.__all__
    assert getattr(incubator, name).__name__ == name


def test_loads():
    glider = loads(RLE)
    assert (glider.bounds, glider.generation, glider.comments) == ((1, 1, 3, 3), 4, ("#N Glider",))
    assert loads(PLAIN) == loads(PLAIN, "plain") == loads(RLE, None) == glider
    other = loads(text=RLE, format="rle", rule="HighLife:T20,10")
    assert (str(other.rule), str(other.topology)) == ("B36/S23", ":T20,10")
    assert str(loads(RLE, rule=Rule.parse("HighLife")).rule) == "B36/S23"


def test_read():
    Path("a.cells").write_text(RLE)  # The content decides the format.
    assert read("a.cells") == read(Path("a.cells"), "rle") == loads(RLE)
    assert str(read(path="a.cells", format=None, rule="HighLife").rule) == "B36/S23"


def test_named():
    assert named("glider").cells().tolist() == GLIDER
    assert named(name="xs4_33").to_array().tolist() == [[1, 1], [1, 1]]


def test_dumps():
    glider = loads(RLE)
    assert dumps(glider) == RLE
    assert dumps(glider, "plain") == dumps(glider, "plaintext") == PLAIN
    assert dumps(pattern=glider, format="rle", bare=True) == BARE


def test_write():
    glider = loads(RLE)
    assert write(glider, "a.rle") is None
    write(glider, Path("b.cells"))
    write(glider, "c.rle", "plain")
    write(pattern=glider, path="d.cells", format="rle", bare=True)
    write(glider, "e.rle.gz")
    texts = [Path(name).read_text() for name in ("a.rle", "b.cells", "c.rle", "d.cells")]
    assert texts == [RLE, PLAIN, PLAIN, BARE]
    assert gzip.decompress(Path("e.rle.gz").read_bytes()).decode() == RLE


def test_advance(capsys):
    glider = loads(RLE)
    later = advance(glider, 8)
    assert (later.bounds, later.generation, later.comments) == ((3, 3, 3, 3), 12, ("#N Glider",))
    assert glider == loads(RLE) == advance(glider, 0)
    assert later == advance(
        pattern=glider, generations=8, rule=None, topology=None, engine="auto", threads=None
    )
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("engine", "grid"), [("tiles", None), ("hashlife", None), ("dense", "T64,64")]
)
def test_engines(engine, grid):
    assert (
        advance(named("r-pentomino"), 20, topology=grid, engine=engine, threads=2).population == 32
    )


@pytest.mark.parametrize(
    ("keywords", "setting", "corner"),
    [
        ({"rule": "HighLife"}, "B36/S23", 1),
        ({"rule": Rule.parse("HighLife")}, "B36/S23", 1),
        ({"rule": "B36/S23:T80,60"}, "B36/S23:T80,60", -1),
        ({"topology": "T80,60"}, "B3/S23:T80,60", -1),
        ({"topology": ":P80,60"}, "B3/S23:P80,60", -1),
        ({"topology": "torus"}, "B3/S23:T3,3", -1),
        ({"topology": Topology("torus", 80, 60)}, "B3/S23:T80,60", -1),
    ],
)
def test_another_rule_or_grid(keywords, setting, corner):
    moved = advance(loads(RLE), 0, **keywords)
    assert (f"{moved.rule}{moved.topology}", moved.bounds) == (setting, (corner, corner, 3, 3))


@pytest.mark.parametrize(
    ("name", "limit", "fields"),
    [
        ("block", 99, ("still_life", 1, None, None, "xs4_33", 0, 4, {"xs4_33": 1})),
        ("blinker", 99, ("oscillator", 2, None, None, "xp2_7", 0, 3, {"xp2_7": 1})),
        ("glider", 99, ("spaceship", 4, (1, 1), "c/4 diagonal", "xq4_153", 0, 5, {"xq4_153": 1})),
        ("diehard", 999, ("dies", None, None, None, None, 130, 0, {})),
        ("gosper-glider-gun", 2000, ("grows", 30, None, None, None, None, None, None)),
        ("acorn", 99, ("unknown", None, None, None, None, None, None, None)),
    ],
)
def test_the_fields_of_an_analysis(name, limit, fields):
    analysis = analyze(named(name), limit)
    assert isinstance(analysis, incubator.Analysis)
    assert tuple(getattr(analysis, field) for field in FIELDS.split()) == fields


def test_analyze():
    ash = analyze(named("r-pentomino"))
    assert (ash.kind, ash.lifespan, ash.final_population) == ("settles", 1103, 116)
    assert (ash.census["xs4_33"], ash.census["xq4_153"]) == (8, 6)
    assert ash == analyze(named("r-pentomino"), 10**6)
    assert analyze(named("r-pentomino"), rule="HighLife").kind == "dies"
    glider = Pattern.from_cells(GLIDER)
    lap = analyze(pattern=glider, generations=99, topology="T10,10", engine="dense", threads=1)
    assert (lap.kind, lap.period) == ("oscillator", 40)
