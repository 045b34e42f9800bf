"""The class of error that docs/library.md gives for each cause, which callers may be catching."""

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
    dumps,
    loads,
    named,
    read,
    write,
)

GLIDER = named("glider")
BRAIN = Pattern.from_array([[1, 2]], "/2/3")


def dead(cell, neighbours):
    return 0


MISUSES = {
    ArgumentError: [
        lambda: named("nonsense"),
        lambda: advance(GLIDER, -1),
        lambda: advance(GLIDER, 1, engine="nonsense"),
        lambda: dumps(GLIDER, "nonsense"),
        lambda: loads(None),
    ],
    TypeError: [lambda: loads(None), lambda: advance(GLIDER, 1, rule=5)],
    RuleError: [
        lambda: Rule.parse("B9/S23"),
        lambda: loads("x = 1, y = 1, rule = nonsense\no!"),
        lambda: advance(BRAIN, 1, rule="Life"),
    ],
    GridError: [lambda: Topology("sphere", 4, 5), lambda: advance(GLIDER, 1, topology="T2,2")],
    FormatError: [lambda: loads("This is only prose."), lambda: write(BRAIN, "a.cells")],
    FileError: [lambda: read("missing.rle"), lambda: write(GLIDER, "missing/a.rle")],
    LimitError: [lambda: advance(GLIDER, 2**61), lambda: Rule.from_function(dead, 6)],
    EngineError: [lambda: advance(GLIDER, 1, engine="dense")],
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
        assert issubclass(error, IncubatorError)
    assert issubclass(IncubatorError, Exception) and issubclass(IncubatorWarning, Warning)


def test_doubts_are_warnings():
    with pytest.warns(IncubatorWarning):
        assert loads("x = 3, y = 1\n3o").population == 3
    with pytest.warns(IncubatorWarning):
        dumps(advance(GLIDER, 0, rule="HighLife"), "life106")
