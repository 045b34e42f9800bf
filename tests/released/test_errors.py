"""The class of error that each misuse raised at b23c68d, which callers may be catching."""

import pytest

from incubator import (
    ArgumentError,
    EngineError,
    FileError,
    FormatError,
    GridError,
    IncubatorError,
    IncubatorWarning,
    LimitError,
    Pattern,
    Rule,
    RuleError,
    Topology,
    advance,
    analyze,
    dumps,
    loads,
    named,
    read,
    write,
)
from tests.released.results import FILES

GLIDER_FILE = FILES / "glider.rle"
GLIDER = named("glider")
BRAIN = Pattern.from_array([[1, 2]], "/2/3")


def dead(cell, neighbours):
    return 0


MISUSES = {
    ArgumentError: [
        lambda: read(GLIDER_FILE, "nonsense"),
        lambda: loads("3o!", "nonsense"),
        lambda: loads("3o!", rule=5),
        lambda: named("nonsense"),
        lambda: named("xq4_!"),
        lambda: advance(GLIDER, -1),
        lambda: advance(GLIDER, 1.5),
        lambda: advance(GLIDER, "1"),
        lambda: advance(GLIDER, None),
        lambda: advance(GLIDER, 1, rule=5),
        lambda: advance(GLIDER, 1, topology=5),
        lambda: advance(GLIDER, 1, engine="nonsense"),
        lambda: advance(GLIDER, 1, engine=None),
        lambda: advance(GLIDER, 1, threads=0),
        lambda: advance(GLIDER, 1, threads=1.5),
        lambda: advance(GLIDER, 1, threads="2"),
        lambda: analyze(GLIDER, -1),
        lambda: analyze(GLIDER, 1.5),
        lambda: analyze(GLIDER, engine="nonsense"),
        lambda: analyze(GLIDER, threads=0),
        lambda: write(GLIDER, "a.rle", "nonsense"),
        lambda: dumps(GLIDER, "nonsense"),
        lambda: Pattern.from_cells([1, 2, 3]),
        lambda: Pattern.from_cells([[1, 2, 3, 4]]),
        lambda: Pattern.from_cells([[0, 0], [1]]),
        lambda: Pattern.from_cells([[0.5, 0]]),
        lambda: Pattern.from_cells("text"),
        lambda: Pattern.from_cells(None),
        lambda: Pattern.from_cells([[0, 0, -1]]),
        lambda: Pattern.from_cells([[0, 0, 256]]),
        lambda: Pattern.from_cells([[0, 0]], rule=5),
        lambda: Pattern.from_cells([[0, 0]], topology=5),
        lambda: Pattern.from_array([1, 0]),
        lambda: Pattern.from_array([[0.5]]),
        lambda: Pattern.from_array([[-1]]),
        lambda: Pattern.from_array([[256]]),
        lambda: Pattern.from_array(None),
    ],
    RuleError: [
        lambda: read(GLIDER_FILE, rule="nonsense"),
        lambda: loads("x = 1, y = 1\nB!"),
        lambda: loads("x = 1, y = 1, rule = nonsense\no!"),
        lambda: loads("3o!", rule="nonsense"),
        lambda: advance(GLIDER, 1, rule="nonsense"),
        lambda: advance(BRAIN, 1, rule="Life"),
        lambda: analyze(GLIDER, rule="nonsense"),
        lambda: Pattern.from_cells([[0, 0, 2]]),
        lambda: Pattern.from_cells([[0, 0]], rule="nonsense"),
        lambda: Pattern.from_array([[2]]),
        lambda: Rule.parse("nonsense"),
        lambda: Rule.parse(""),
        lambda: Rule.parse("B9/S23"),
        lambda: Rule.parse("B3/S23:T8,8"),
        lambda: Rule.parse("Rule256"),
        lambda: Rule.parse("2/3/257"),
        lambda: Rule.parse("MAPabc"),
        lambda: Rule.from_function(dead, 1),
        lambda: Rule.from_function(dead, 257),
        lambda: Rule.from_function(dead, 2.5),
        lambda: Rule.from_function(dead, "2"),
        lambda: Rule.from_function(dead, 2, "nonsense"),
        lambda: Rule.from_function(dead, 3, name="two words"),
        lambda: Rule.from_function(lambda cell, neighbours: 2),
        lambda: Rule.from_function(lambda cell, neighbours: None),
    ],
    GridError: [
        lambda: loads("x = 5, y = 1, rule = B3/S23:T2,2\n5o!"),
        lambda: loads("x = 1, y = 1, rule = B3/S23:Q2,2\no!"),
        lambda: advance(GLIDER, 1, rule="B3/S23:T2,2"),
        lambda: advance(GLIDER, 1, topology="nonsense"),
        lambda: advance(GLIDER, 1, topology="T2,2"),
        lambda: analyze(GLIDER, topology="T2,2"),
        lambda: Pattern.from_cells([[9, 9]], topology="T4,4"),
        lambda: Pattern.from_array([[1, 1, 1]], topology="T2,2"),
        lambda: Topology("nonsense", 4, 4),
        lambda: Topology("torus"),
        lambda: Topology("torus", -1, 4),
        lambda: Topology("torus", 1.5, 4),
        lambda: Topology("torus", "4", 4),
        lambda: Topology("torus", None, 4),
        lambda: Topology("torus", 2**61, 4),
        lambda: Topology("sphere", 4, 5),
        lambda: Topology("infinite", 4, 4),
        lambda: Topology.parse("nonsense"),
        lambda: Topology.parse(":T4,4,4"),
        lambda: Topology.parse(":K5*+1,4"),
    ],
    FormatError: [
        lambda: loads(""),
        lambda: loads("This is only prose."),
        lambda: loads("x = 1, y = 1\no?!"),
        lambda: loads("3o!", "mc"),
        lambda: write(BRAIN, "a.cells"),
        lambda: dumps(BRAIN, "plain"),
        lambda: dumps(BRAIN, "life106"),
    ],
    FileError: [
        lambda: read("missing.rle"),
        lambda: read("."),
        lambda: write(GLIDER, "missing/a.rle"),
        lambda: Rule.parse("./missing.rule"),
    ],
    LimitError: [
        lambda: advance(GLIDER, 2**61),
        lambda: dumps(Pattern.from_cells([[0, 0], [10**6, 10**6]]), "plain"),
        lambda: Pattern.from_cells([[2**61, 0]]),
        lambda: Rule.from_function(dead, 6),
    ],
    EngineError: [
        lambda: advance(GLIDER, 1, engine="dense"),
    ],
    TypeError: [
        lambda: read(None),
        lambda: read(5),
        lambda: read(GLIDER_FILE, None, "HighLife"),
        lambda: loads("3o!", None, "HighLife"),
        lambda: loads(None),
        lambda: loads(5),
        lambda: loads(b"3o!"),
        lambda: advance(GLIDER),
        lambda: advance(GLIDER, 1, "HighLife"),
        lambda: analyze(GLIDER, 9, "HighLife"),
        lambda: write(GLIDER, "a.rle", "rle", True),
        lambda: write(GLIDER, None),
        lambda: write(GLIDER, 5),
        lambda: write("a.rle", GLIDER),
        lambda: dumps(GLIDER, "rle", True),
        lambda: Rule.from_function(dead, 2, "moore", "Name"),
        lambda: Rule.from_function(dead, 3, name=5),
        lambda: Rule.from_function(dead, sees=5),
        lambda: Rule.from_function(lambda cell: 0),
        lambda: Rule.from_function(None),
        lambda: Topology(5, 4, 4),
        lambda: Topology(None),
    ],
    # The caller's own failure comes through as it is.
    ZeroDivisionError: [
        lambda: Rule.from_function(lambda cell, neighbours: 1 // 0),
    ],
}


@pytest.mark.parametrize(
    ("error", "misuse"),
    [
        pytest.param(error, misuse, id=f"{error.__name__}-{index}")
        for error, misuses in MISUSES.items()
        for index, misuse in enumerate(misuses)
    ],
)
def test_a_misuse(error, misuse):
    with pytest.raises(error):
        misuse()


def test_the_classes():
    for error in (ArgumentError, RuleError, GridError, FormatError):
        assert issubclass(error, IncubatorError) and issubclass(error, ValueError)
    for error in (FileError, LimitError, EngineError):
        assert issubclass(error, IncubatorError) and not issubclass(error, ValueError)
    assert issubclass(IncubatorError, Exception) and issubclass(IncubatorWarning, UserWarning)


def test_doubts_are_warnings():
    with pytest.warns(IncubatorWarning):
        assert loads("x = 3, y = 1\n3o").population == 3
    with pytest.warns(IncubatorWarning):
        dumps(advance(GLIDER, 0, rule="HighLife"), "life106")
