"""Every argument of every public function, given every kind of wrong value."""

import contextlib
import itertools
import random
import warnings

import numpy as np
import pytest

import incubator
from incubator import ArgumentError, Pattern, Rule, Simulation, Topology, advance, named
from incubator.memory import new_array

GLIDER = named("glider")
ODD_VALUES = [
    *(None, True, -1, 2**70, -(10**5000), 1.5, float("nan"), float("inf"), 1j, np.uint8(3)),
    *("", "nonsense", "a\0b", b"bytes", [], [1], [[None]], (1, 2), {"a": 1}, {1, 2}),
    *(np.zeros((2, 2)), np.array(3), object(), int, GLIDER, Rule.parse("Life"), Topology()),
]
RUNNING = {"rule": None, "topology": None, "engine": "auto", "threads": 1}
PICTURE = dict.fromkeys(["cell_size", "border", "theme", "colors", "update_rate", "view", "label"])


def simulation():
    return Simulation(GLIDER, topology="T8,8")


def sweep(**given):
    return next(incubator.sweep(**given), None)


def within_limit(size):
    with incubator.memory_limit(size):
        return advance(GLIDER, 1)


CALLS = {
    "advance": (advance, {"pattern": GLIDER, "generations": 1, **RUNNING}),
    "analyze": (incubator.analyze, {"pattern": GLIDER, "generations": 9, **RUNNING}),
    "advance_batch": (
        incubator.advance_batch,
        {"worlds": np.ones((2, 3, 3), bool), "generations": 1, "rule": "Life"}
        | {"topology": "torus", "every": 1, "threads": 1},
    ),
    "rule_range": (
        lambda **given: incubator.rule_range(**given)[0],
        {"least": "B3/S", "most": "Life", "sample": 2, "seed": 1},
    ),
    "analyze_rules": (
        lambda **given: list(incubator.analyze_rules(**given)),
        {"pattern": GLIDER, "rules": ["Life"], "generations": 9}
        | {"topology": None, "engine": "auto", "threads": 1},
    ),
    "Simulation": (Simulation, {"pattern": GLIDER, **RUNNING}),
    "read": (incubator.read, {"path": "in.rle", "format": None, "rule": None}),
    "read_many": (
        lambda **given: list(incubator.read_many(**given)),
        {"path": "in.rle", "format": None, "rule": None},
    ),
    "loads": (incubator.loads, {"text": "3o!", "format": None, "rule": None}),
    "named": (named, {"name": "glider"}),
    "dumps": (incubator.dumps, {"pattern": GLIDER, "format": "rle", "bare": False}),
    "write": (
        incubator.write,
        {"pattern": GLIDER, "path": "o.gif", "format": None, "bare": 0, "alive_char": "O"}
        | PICTURE,
    ),
    "soup": (
        incubator.soup,
        {"density": 0.5, "width": 4, "height": 4, "seed": 1, "rule": "Life", "topology": None},
    ),
    "spacetime": (
        incubator.spacetime,
        {"pattern": named("cell"), "generations": 2, "rule": "Rule30"},
    ),
    "search": (
        lambda **given: incubator.search(0, **given),
        {
            "seed": "s",
            "rule": "Life",
            "symmetry": "C1",
            "threads": 1,
            "progress": None,
            "path": None,
        },
    ),
    "sweep": (
        sweep,
        {"rules": "Life", "densities": 0.5, "trials": 1, "seed": 1, "size": 4, "topology": "torus"}
        | {"generations": 2, "by_state": False, "threads": 1, "progress": None},
    ),
    "memory_limit": (within_limit, {"size": 10**9}),
    "Pattern": (Pattern, {"packed": GLIDER.packed, "rule": GLIDER.rule, "topology": Topology()}),
    "from_cells": (Pattern.from_cells, {"rows": [(0, 0)], "rule": "Life", "topology": None}),
    "from_array": (Pattern.from_array, {"array": [[1]], "rule": "Life", "topology": None}),
    "shift": (GLIDER.shift, {"dx": 1, "dy": 1}),
    "shift on a torus": (advance(GLIDER, 0, topology="T8,8").shift, {"dx": 1, "dy": 1}),
    "transform": (GLIDER.transform, {"name": "flip"}),
    "crop": (GLIDER.crop, {"x": 0, "y": 0, "width": 2, "height": 2}),
    "same_cells": (GLIDER.same_cells, {"other": GLIDER}),
    "find": (GLIDER.find, {"small": GLIDER}),
    "operators": (lambda other: (GLIDER | other) ^ other, {"other": GLIDER}),
    "step": (lambda **given: simulation().step(**given), {"generations": 1}),
    "set_cells": (lambda **given: simulation().set_cells(**given), {"rows": [(0, 0, 1)]}),
    "to_array": (lambda **given: simulation().to_array(**given), {"box": None}),
    "a box": (lambda x, w: simulation().frames(1, box=(x, x, w, w)), {"x": 0, "w": 2}),
    "frames": (
        lambda **given: simulation().frames(**given),
        {"generations": 2, "every": 1, "box": None},
    ),
    "stats": (
        lambda **given: simulation().stats(**given),
        {"generations": 2, "every": 1, "by_state": False},
    ),
    "Census.soup": (lambda number: incubator.search(0, seed="s").soup(number), {"number": 1}),
    "Rule.parse": (Rule.parse, {"text": "Life"}),
    "from_function": (
        Rule.from_function,
        {"function": lambda cell, around: cell, "states": 2, "neighbourhood": "one-dimensional"}
        | {"name": None, "symmetric": False, "sees": None},
    ),
    "Topology": (
        Topology,
        {"kind": "torus", "width": 4, "height": 4, "shift_x": 0, "twisted_sides": False},
    ),
    "Topology.parse": (Topology.parse, {"suffix": "T5"}),
}


@pytest.mark.parametrize("name", CALLS)
def test_only_our_own_errors_escape(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    incubator.write(GLIDER, "in.rle")
    function, good = CALLS[name]
    function(**good)
    escaped = []
    for argument, (index, value) in itertools.product(good, enumerate(ODD_VALUES)):
        if value is int and argument in ("function", "sees"):  # A function's own errors are its.
            continue
        try:
            with warnings.catch_warnings(), contextlib.suppress(incubator.IncubatorError):
                warnings.simplefilter("ignore", incubator.IncubatorWarning)
                function(**good | {argument: value})
        except Exception as error:
            escaped.append((argument, index, repr(error)))
    assert escaped == []


@pytest.mark.parametrize("name", CALLS)
def test_a_whole_float_will_do_for_any_whole_number(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    incubator.write(GLIDER, "in.rle")
    function, good = CALLS[name]
    floats = {key: np.float32(value) for key, value in good.items() if type(value) is int}
    assert repr(function(**good | floats)) == repr(function(**good))


@pytest.mark.parametrize(
    ("misuse", "advice"),
    [
        (lambda: advance(np.ones((3, 3)), 1), "not an array; Pattern.from_array.*advance_batch"),
        (lambda: incubator.analyze("glider"), "must be a Pattern, not a str; named"),
        (lambda: Rule.parse(Rule.parse("Life")), "name, notation or file"),
        (lambda: incubator.write("o.rle", GLIDER), "the pattern comes first"),
        (lambda: advance(GLIDER, 2.5), "`generations` must be a whole number, not 2.5"),
        (lambda: Pattern.from_cells(GLIDER), r"its cells\(\) gives those"),
        (lambda: simulation().set_cells(GLIDER), r"its cells\(\) gives those"),
        (lambda: incubator.search("many"), "`soups` must be a whole number"),
        (lambda: incubator.search(1, scheduler=8786), "`scheduler` must be text"),
        (lambda: incubator.sweep(5, 0.5), "`rules` must be a rule, or several"),
        (lambda: GLIDER | 1, "must be a Pattern"),
    ],
)
def test_a_wrong_type_says_what_was_wanted(misuse, advice):
    with pytest.raises(ArgumentError, match=advice) as raised:
        misuse()
    assert isinstance(raised.value, TypeError)


def test_numpy_integers_are_whole_numbers():
    def cycle(cell, _neighbours):
        return (cell + 1) % 3

    assert Rule.from_function(cycle, np.uint8(3)) == Rule.from_function(cycle, 3)
    later = advance(GLIDER.shift(np.int8(127), np.uint64(5)), np.uint8(252), threads=np.int16(2))
    assert (later.bounds, type(later.generation)) == ((190, 68, 3, 3), int)


@pytest.mark.parametrize(("states", "noise"), [(2, 0.5), (2, 0.001), (4, 0.001)])
def test_a_noisy_function_is_refused(states, noise):
    draw = random.Random(1).random
    with pytest.raises(incubator.RuleError, match=r"gave both.*chances"):
        Rule.from_function(lambda cell, _: int(draw() < noise) or cell, states, name="Noisy")


@pytest.mark.parametrize("shape", [(2**18,), (2**9, 2**9), (0, 2**70), (2**70, 2**70)])
def test_an_array_is_checked_by_its_shape_and_type_before_it_is_made(shape):
    with incubator.memory_limit(2**20):
        assert not new_array((2**9, 2**9), np.uint8, "bytes").any()
        with pytest.raises(incubator.LimitError, match=r"^words needs"):
            new_array(shape, np.int64, "words")
