"""The documented members of Pattern, Rule and Topology, and how they behave as values."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from incubator import Pattern, Rule, Topology, advance, loads, named, read
from tests.released.results import FILES
from tests.released.samples import GLIDER, epidemic, values_of


def test_a_pattern():
    pattern = Pattern.from_cells([[5, -1, 2], [3, -1, 1], [4, -2, 1]], "/2/3")
    assert (pattern.population, pattern.generation, pattern.comments) == (3, 0, ())
    assert type(pattern.population) is type(pattern.generation) is int
    assert (pattern.rule, pattern.topology) == (Rule.parse("/2/3"), Topology())
    box = pattern.bounds
    assert (box.x, box.y, box.width, box.height) == box == (3, -2, 3, 2)
    assert pattern.cells().tolist() == [[4, -2, 1], [3, -1, 1], [5, -1, 2]]
    assert pattern.to_array().tolist() == [[0, 1, 0], [1, 0, 2]]
    assert (pattern.cells().dtype, pattern.to_array().dtype) == (np.int64, np.uint8)


def test_an_empty_pattern():
    empty = Pattern.from_cells([])
    assert (empty.population, empty.bounds) == (0, (0, 0, 0, 0))
    assert (empty.cells().shape, empty.to_array().shape) == ((0, 3), (0, 0))


def test_from_cells():
    assert values_of(Pattern.from_cells(np.array([[7, 2]]))) == {
        "cells": [[7, 2, 1]],
        "rule": "B3/S23",
        "grid": "",
        "generation": 0,
        "comments": [],
    }
    pattern = Pattern.from_cells([[1, 0]], "HighLife", "T4,2")
    assert pattern.to_array().tolist() == [[0, 0, 0, 0], [0, 0, 0, 1]]
    assert pattern == Pattern.from_cells(
        rows=[[1, 0]], rule=Rule.parse("B36/S23"), topology=Topology("torus", 4, 2)
    )


def test_from_array():
    assert Pattern.from_array([[0, 0], [0, 1]]) == Pattern.from_cells([[1, 1]])
    assert Pattern.from_array(np.array([[False, True]])) == Pattern.from_cells([[1, 0]])
    states = [[2, 0, 0], [0, 0, 1]]
    pattern = Pattern.from_array(states, "/2/3", "torus")
    assert pattern.cells().tolist() == [[-1, -1, 2], [1, 0, 1]]
    assert pattern == Pattern.from_array(array=states, rule="/2/3", topology="T3,2")


def test_equal_patterns():
    start = Pattern.from_cells(GLIDER)
    tiled, tree = (advance(start, 8, engine=engine) for engine in ("tiles", "hashlife"))
    assert tiled == tree == loads("#CXRLE Pos=2,2 Gen=8\nbo$2bo$3o!")
    assert len({tiled, tree, start}) == 2


@pytest.mark.parametrize(
    "text",
    [
        "obo!",
        "#CXRLE Pos=1,0\n3o!",
        "#CXRLE Pos=0,0 Gen=2\n3o!",
        "#C A comment\n3o!",
        "x = 3, y = 1, rule = B36/S23\n3o!",
        "#CXRLE Pos=0,0\nx = 3, y = 1, rule = B3/S23:T9,9\n3o!",
    ],
)
def test_unequal_patterns(text):
    assert loads(text) != loads("3o!") != text


@pytest.mark.parametrize("name", ["torus.rle", "brain.mc", "outbreak.rle", "empty.rle", "vast.mc"])
def test_pickling(name):
    pattern = read(FILES / name)
    copy = pickle.loads(pickle.dumps(pattern))
    assert copy == pattern and hash(copy) == hash(pattern)
    assert (copy.bounds, str(copy.rule)) == (pattern.bounds, str(pattern.rule))


@pytest.mark.parametrize(
    ("value", "member"),
    [(named("glider"), "generation"), (Rule.parse("Life"), "states"), (Topology(), "width")],
)
def test_values_are_immutable(value, member):
    with pytest.raises(AttributeError):
        setattr(value, member, 3)


def test_a_notebook_gets_a_picture():
    assert Image.open(io.BytesIO(named("glider")._repr_png_())).format == "PNG"


@pytest.mark.parametrize(
    ("text", "members"),
    [
        ("conways life", ("B3/S23", "Life", 2, "moore")),
        ("b36s23", ("B36/S23", None, 2, "moore")),
        ("3/23", ("B23/S3", None, 2, "moore")),
        ("B2/S34H", ("B2/S34H", None, 2, "hexagonal")),
        ("B2/S013V", ("B2/S013V", None, 2, "von-neumann")),
        ("B2/S345/C4", ("345/2/4", None, 4, "moore")),
        ("painter", ("Painter", "Painter", 3, "hexagonal")),
    ],
)
def test_a_rule(text, members):
    rule = Rule.parse(text=text)
    assert (str(rule), rule.name, rule.states, rule.neighbourhood) == members


def test_rules_that_behave_alike_are_equal():
    assert len({Rule.parse(text) for text in ("Life", "23/3", "S23/B3")}) == 1
    assert Rule.parse("Life") != Rule.parse("HighLife")


def test_export():
    Path("Copy.rule").write_text(Rule.parse("WireWorld").export())
    assert Rule.parse("./Copy.rule") == Rule.parse("WireWorld")


def test_from_function():
    life = Rule.from_function(lambda cell, near: int(sum(near) == 3 or cell + sum(near) == 3))
    assert (life, str(life)) == (Rule.parse("Life"), "B3/S23")
    rule = Rule.from_function(epidemic, 5, "hexagonal", symmetric=True)
    assert (str(rule), rule.states, rule.neighbourhood) == ("epidemic", 5, "hexagonal")
    same = Rule.from_function(
        function=epidemic,
        states=5,
        neighbourhood="hexagonal",
        name="Epidemic",
        symmetric=False,
        sees=lambda state, index: int(state == 1),
    )
    assert (same, str(same), same.name) == (rule, "Epidemic", "Epidemic")


@pytest.mark.parametrize(
    ("neighbourhood", "second"),
    [
        ("moore", [1, -1]),
        ("hexagonal", [1, 0]),
        ("von-neumann", [1, 0]),
        ("one-dimensional", [1, 0]),
    ],
)
def test_the_order_of_neighbours(neighbourhood, second):
    """A cell that copies its second neighbour brings that neighbour to the origin."""
    rule = Rule.from_function(lambda cell, near: near[1], 2, neighbourhood)
    assert advance(Pattern.from_cells([second], rule), 1).cells().tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("suffix", "kind", "width", "height"),
    [
        ("", "infinite", 0, 0),
        (":P80,60", "bordered", 80, 60),
        (":T80,60", "torus", 80, 60),
        (":T0,60", "torus", 0, 60),
        (":K80*,60", "klein", 80, 60),
        (":C80,60", "projective", 80, 60),
        (":S80", "sphere", 80, 80),
    ],
)
def test_a_topology(suffix, kind, width, height):
    grid = Topology.parse(suffix)
    assert (str(grid), grid.kind, grid.width, grid.height) == (suffix, kind, width, height)
    by_name = Topology(kind=kind, width=width, height=height)
    assert len({grid, by_name, Topology(kind, width, height), Topology.parse(suffix=suffix)}) == 1
    assert (grid == Topology()) == (not suffix)
