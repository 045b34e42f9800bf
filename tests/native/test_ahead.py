"""`incubate compile`. The fixture `declared_types` checks that it misses no version of a driver."""

import os
import subprocess
import sys

import numpy as np

from incubator.geometry import Box
from incubator.native import Array2D, Ints, Ints3D, ahead
from incubator.native.driver import example_arguments

LATER_FEATURES = """
import sys
from incubator.cli.dispatch import execute
for job in (
    "-p acorn -n 1e5 --engine hashlife --stats s.csv --every 1e4 -o a.mc",
    "a.mc --transform flip -o a.png",
    "--random 0.5 -S 64 -t klein -n 9 -o a.cells",
    "-p bosco -n 3",
    "analyze -p r-pentomino",
    "search --soups 3 --seed 1",
):
    assert execute(job.split()) == 0, job
assert "numba" not in sys.modules
"""


def command(words, cache):
    environment = os.environ | {"INCUBATOR_CACHE": str(cache)}
    words = [sys.executable, "-m", "incubator", *words.split()]
    return subprocess.run(words, capture_output=True, text=True, env=environment)


def test_later_features_compile_no_driver(tmp_path):
    first = command("compile", os.environ["INCUBATOR_CACHE"])
    assert (first.returncode, first.stderr) == (0, "")
    assert not ahead.missing_versions()
    subprocess.run([sys.executable, "-c", LATER_FEATURES], cwd=tmp_path, check=True)


def test_clear_removes_only_compiled_code(incubate, monkeypatch, tmp_path):
    monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path))
    for name in ("0123456789abcdef.code", "mine.rle"):
        (tmp_path / name).write_text("x")
    assert incubate("compile --clear").out == f"Emptied the cache in {tmp_path}\n"
    assert [path.name for path in tmp_path.iterdir()] == ["mine.rle"]


def test_a_cache_that_cannot_be_written_is_refused_at_once(incubate, monkeypatch, tmp_path):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path / "file" / "cache"))
    outcome = incubate("compile")
    assert (outcome.status, "cannot write" in outcome.err) == (1, True)


def test_annotations_give_each_combination_of_types():
    def function(a: Ints, b: Ints3D, c: Array2D[np.uint8], box: Box | None, n: int) -> int: ...

    (a, b, c, box, n), (*_, nothing, _) = example_arguments(function)
    assert [(each.dtype, each.ndim) for each in (a, b, c)] == [("i8", 1), ("i8", 3), ("u1", 2)]
    assert (box, nothing, n) == (Box(0, 0, 0, 0), None, 0)
