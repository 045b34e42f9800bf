"""Any bytes give a pattern or an IncubatorError, with the scanners' array indexes checked."""

import contextlib
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incubator
from incubator.formats import registry
from incubator.memory import memory_limit
from tests.formats.test_older_formats import GLIDERS
from tests.rules.test_rule_files import FALLING

SAMPLES = [
    *GLIDERS.values(),
    "#CXRLE Pos=-4,-4 Gen=7\nx = 9, y = 2, rule = 345/2/60:K80*+1,70\n2.A57pB$qA.C!\ntail",
    "!Rule: B2/S:T9,9\n!Position: -2,-2\n!Generation: 3\n.O\nO.\n",
    "# mine\n0,1.0,0\n1,1,2\n",
    "[code]x = 2, y = 1\n[[ ZOOM 4 ]]\n`2o!`[/code]",
    "#MCell 2.0\n#GAME Generations\n#RULE /2/30\n#BOARD 9x6\n#WRAP 1\n#L 2AaB$B",
]
PIECES = [
    *(bytes([byte]) for byte in b"0159$!#bopyAX.*O =,:-/\n\r\xff(){}@"),
    b"9" * 7,
    b"9" * 25,
    b"",
]


@st.composite
def damaged(draw, samples):
    data = draw(st.sampled_from(samples)).encode()
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        removed = draw(st.sampled_from([0, 0, 1, 1, 5, 1000]))
        data = data[:at] + draw(st.sampled_from(PIECES)) + data[at + removed :]
    return data


@pytest.fixture(autouse=True)
def checked(monkeypatch):
    monkeypatch.setenv("INCUBATOR_JIT", "checked")
    with memory_limit(2**23):
        yield


@settings(max_examples=2000)
@given(damaged(SAMPLES), st.sampled_from([None] * 7 + [each.names[0] for each in registry.FORMATS]))
def test_patterns(tmp_path, data, format_name):
    (tmp_path / "file").write_bytes(data)
    with warnings.catch_warnings(action="ignore"):
        try:
            pattern = incubator.read(tmp_path / "file", format_name)
        except incubator.IncubatorError:
            return
    assert incubator.loads(incubator.dumps(pattern)).packed == pattern.packed


@pytest.mark.filterwarnings("ignore::incubator.IncubatorWarning")
@settings(max_examples=400)
@given(damaged([FALLING + "@COLORS\n1 2 3 4\n", incubator.Rule.parse("Ising").export()]))
def test_rule_files(tmp_path, data):
    (tmp_path / "Mine.rule").write_bytes(data)
    with contextlib.suppress(incubator.IncubatorError):
        assert incubator.Rule.parse(str(tmp_path / "Mine.rule")).export().startswith("@RULE Mine")


@pytest.mark.parametrize(
    "piece",
    [
        " ",
        "\n",
        "#\n",
        "=",
        "x=",
        "a=1\n",
        "!\n",
        "1",
        "1 ",
        "p ",
        "#P\n",
        "#P ",
        "[[ A ",
        "//",
        "(",
        ". ",
        "1h",
    ],
)
@pytest.mark.parametrize(
    "start",
    [
        "",
        "!",
        "x = 1, y = 1\n",
        "#Life 1.05\n#P 1",
        "#Life 1.05\n",
        "x = 1, y = 1 $",
        "#MCell\n",
        "Grid {",
    ],
)
def test_long_repeats_end(start, piece):
    """A reader that is quadratic on any of these would take minutes."""
    with warnings.catch_warnings(action="ignore"), memory_limit(None):
        try:
            population = incubator.loads(start + piece * 60_000 + "?").population
        except incubator.IncubatorError:
            return
    assert population == 0
