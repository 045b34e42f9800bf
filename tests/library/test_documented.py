"""What an editor shows of the public API: its docstrings, their examples and its types."""

import doctest
import inspect
import re
from functools import cached_property
from pathlib import Path
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest

import incubator

MAIN = """Pattern Simulation Topology Rule.parse Rule.from_function advance advance_batch analyze
dumps loads named read search soup spacetime sweep write"""


def public():
    for name in incubator.__all__:
        yield name, (value := getattr(incubator, name))
        if inspect.isclass(value) and not issubclass(value, BaseException):
            for member, held in vars(value).items():
                is_code = callable(getattr(value, member, None)) or isinstance(
                    held, property | cached_property
                )
                if is_code and not member.startswith("_"):
                    yield f"{name}.{member}", getattr(value, member)


PUBLIC = dict(public())


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_names_each_argument_and_the_result(name):
    value = PUBLIC[name]
    text = (value.__doc__ or "").split(">>>")[0]
    assert text.strip() and not text.startswith(f"{name}(")  # A dataclass makes that one up.
    is_failure = inspect.isclass(value) and issubclass(value, BaseException)
    if not callable(value) or (is_failure and "__init__" not in vars(value)):
        return
    signature = inspect.signature(value)
    unnamed = [each for each in signature.parameters if not re.search(rf"`{each}\b", text)]
    assert set(unnamed) <= {"self"}
    if not inspect.isclass(value):
        result = signature.return_annotation
        assert result is None or re.search(r"\b[Rr]eturn\b", text)
        assert result is not signature.empty
        assert not any(
            re.fullmatch(r"(typing\.)?Any", str(each)) for each in (result, *get_args(result))
        )


@pytest.mark.parametrize(
    "name", [name for name, each in PUBLIC.items() if ">>>" in (each.__doc__ or "")]
)
def test_the_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {each: PUBLIC[each] for each in incubator.__all__} | {"np": np}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def test_a_notebook_offers_only_the_members_that_the_manual_has():
    page = (Path(__file__).parents[2] / "docs/library.md").read_text("utf-8")
    glider = incubator.named("glider")
    for value in (glider, glider.rule, glider.topology, incubator.Simulation(glider)):
        names = [name for name in dir(value) if not name.startswith("_")]
        assert names and all(hasattr(value, name) for name in names)
        assert [name for name in names if not re.search(rf"[`.]{name}\b", page)] == []
    for name in re.findall(r"`p\.(\w+)", page):
        assert name in dir(glider)


def test_the_main_names_have_examples():
    assert [name for name in MAIN.split() if ">>>" not in PUBLIC[name].__doc__] == []


def test_a_notebook_shows_a_census_as_a_table_and_its_text_stays_text():
    counts = {f"<b>xs{number}": 1000 * number for number in range(1, 101)}
    census = incubator.Census(rule="a<b", symmetry="C1", seed="", soups=7, census=counts)
    census.samples = {code: [3, 5] for code in counts}
    caption, *rows = ElementTree.fromstring(census._repr_html_())
    rows = [[cell.text for cell in row] for row in rows]
    assert caption.text == "7 soups under a<b"
    assert (rows[1], rows[31][0], rows[-1][0]) == (
        ["<b>xs100", "100,000", "3, 5"],
        "40 more",
        "<b>xs1",
    )
