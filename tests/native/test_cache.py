"""What the cache's key covers, and what the cache keeps."""

import os
from collections import namedtuple
from enum import IntEnum
from importlib.machinery import ModuleSpec
from types import ModuleType

import numba
import numpy as np
import pytest

from incubator.native import cache, driver


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path))


def module_with(value):
    module = ModuleType("settings")
    module.VALUE = value
    return module


@pytest.mark.parametrize(
    ("use", "holding"),
    [
        ("imported", int),
        ("imported", np.uint8),
        ("int(imported)", float),
        ("imported[1]", lambda value: (0, value)),
        ("imported[1]", lambda value: np.array([0, value])),
        ("imported.VALUE", module_with),
        ("imported.VALUE + 0", lambda value: IntEnum("Kind", {"VALUE": value})),
        ("imported(1, 2).x", lambda value: namedtuple("Pair", "x y" if value == 1 else "y x")),
        ("(lambda: imported)()", int),
        ("imported()", lambda value: lambda: value),
    ],
)
def test_a_changed_constant_is_never_run_stale(use, holding):
    def result_with(value):
        return driver(eval(f"lambda zero: zero + {use}", {"imported": holding(value)}))(0)

    assert [result_with(1), result_with(2)] == [1, 2]


def test_the_key_has_numbas_version_and_settings(tmp_path, monkeypatch):
    origin = tmp_path / "numba" / "__init__.py"
    monkeypatch.setattr(cache, "find_spec", lambda _: ModuleSpec("", None, origin=str(origin)))
    monkeypatch.setattr(cache, "numba_identity", cache.numba_identity.__wrapped__)
    monkeypatch.chdir(tmp_path)

    def versions_stored():
        assert driver(lambda number: number + 1)(41) == 42
        return len([*tmp_path.glob("*.code")])

    installed = tmp_path / "numba-1.0.dist-info"
    installed.mkdir()
    assert versions_stored() == 1
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert versions_stored() == 1
    installed.rename("numba-1.1.dist-info")
    assert versions_stored() == 2
    monkeypatch.setenv("NUMBA_EXTEND_VARIABLE_LIFETIMES", "0")
    assert versions_stored() == 3
    (tmp_path / ".numba_config.yaml").write_text("")
    assert versions_stored() == 4


def test_a_programs_own_bounds_checks_do_not_reach_the_cache(monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    assert driver(lambda array: array[3])(np.arange(5)[:2]) == 3
    assert numba.config.BOUNDSCHECK == 1


def test_the_code_used_longest_ago_is_dropped(tmp_path):
    built, other = [], tmp_path / "not ours.code"
    other.write_text("mine")
    os.utime(other, (0, 0))

    def use(key):
        cache.fetch(key, [], lambda: built.append(key) or bytes(cache.MOST_BYTES // 4))
        for path in tmp_path.iterdir():  # A file system's clock may not have ticked.
            os.utime(path, (0, max(0, path.stat().st_mtime - 10)))

    for key in "abcadab":
        use(key)
    assert "".join(built) == "abcdb"
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= cache.MOST_BYTES
    cache.trim(0)
    assert [*tmp_path.iterdir()] == [other]
