"""Boards of digits, and arrays of other shapes than [y, x]."""

import re

import numpy as np
import pytest

from incubator import FormatError, Pattern, dumps, loads, read, read_many, write

BOARD = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [1, 1, 1, 0], [0, 0, 0, 0]])
GLIDER = Pattern.from_array(BOARD)


@pytest.mark.parametrize("delimiter", [",", ", ", ";", "\t", " ", "   "])
@pytest.mark.parametrize("form", ["%d", "%3d", "%.1f", "%.18e", '"%d"'])
def test_as_savetxt_writes_it(tmp_path, delimiter, form):
    np.savetxt(tmp_path / "b.txt", BOARD, form, delimiter, header="mine")
    pattern = read(tmp_path / "b.txt")
    assert (pattern.packed, pattern.comments) == (GLIDER.packed, ("#C mine",))


@pytest.mark.parametrize(
    "text",
    [
        "010\n001\n111",
        "\n  010 \n  001\n  111\n\n",
        "\ufeff0,1,0,\r\n0,0,1,\r\n1,1,1,\r\n,,,\r\n",
        "0,1,0\r\r\n0,0,1\r\r\n1,1,1\r\r\n",
        "0,00;1,00;0,00\n0,00;0,00;1,00\n1,00;1,00;1,00\n",
        ",1,\n,,1\n1,1,1\n",
        "\t1\t\n\t\t1\n1\t1\t1\n",
        "\t0,1,0\n\t0,0,1\n\t1,1,1\n",
    ],
)
def test_as_people_and_spreadsheets_write_it(text):
    assert loads(text) == GLIDER


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,0\n0,0,1\n1,1", "3:1: this row has 2 cells, but the first has 3"),
        ("0,1\n0.5,1\n", "2:1: '0.5' is not a state"),
        ("0,1\n1,-1\n", "2:3: '-1' is not a state"),
        ("a,b\n0,1\n", "1:1: 'a' is not a state"),
        ("Mine\n\n0,1\n1,0\n", "1:1: 'Mine' is not a state"),
        (",0,1\n0,1,0\n1,0,1\n", "1:1: a cell of this row is empty"),
        ("0,1,2,3\n0,1,0,0\n", "numbers the columns"),
        ("01\n10\n\n01\n10\n", "4:1: an empty line parts these rows"),
        (" 1\n1\n", "indented unevenly"),
        (",,\n", "no rows of numbers"),
    ],
)
def test_errors(text, message):
    with pytest.raises(FormatError, match=re.escape(message)):
        loads(text, "board")


@pytest.mark.parametrize("states", [[[0, 12, 255], [1, 0, 0]], [[12], [0], [10]], [[0]]])
def test_round_trips(tmp_path, states):
    pattern = Pattern.from_array(states, "//256")
    write(pattern, tmp_path / "b.csv")
    assert np.loadtxt(tmp_path / "b.csv", delimiter=",", ndmin=2).tolist() == states
    assert read(tmp_path / "b.csv", rule="//256") == pattern


def test_it_is_its_whole_grid_as_an_array_is(incubate):
    np.savetxt("b.csv", BOARD, "%d", ",")
    np.save("b.npy", BOARD)
    assert incubate("b.csv -W -n 5") == incubate("b.npy -W -n 5")
    assert incubate("-f b.csv -W -n 4") == (0, "", "")
    assert incubate("-f b.npy -W -n 4") == (0, "", "")
    assert (
        np.loadtxt("b.csv", delimiter=",").tolist() == np.load("b.npy").tolist() != BOARD.tolist()
    )
    assert dumps(GLIDER, "board") == "0,1,0\n0,0,1\n1,1,1\n"


def test_pairs_in_a_life_file_are_cells(tmp_path):
    (tmp_path / "a.lif").write_text("0 1\n5 1\n")
    assert read(tmp_path / "a.lif").cells().tolist() == [[0, 1, 1], [5, 1, 1]]


def test_an_array_of_one_axis_is_a_row(tmp_path):
    np.save(tmp_path / "a.npy", [1, 0, 1])
    assert read(tmp_path / "a.npy").to_array().tolist() == [[1, 0, 1]]


def test_a_last_axis_of_one_is_a_channel_unless_many_are_asked_for(incubate):
    np.save("a.npy", BOARD[:, :, None])
    assert read("a.npy") == loads(incubate("a.npy").out) == GLIDER
    assert len([*read_many("a.npy")]) == 4
    assert incubate("-f a.npy --many -W").status == 0
    assert np.load("a.npy").tolist() == BOARD[:, :, None].tolist()
