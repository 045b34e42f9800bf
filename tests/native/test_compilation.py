"""The compile cache and its fallbacks, as separate processes meet them."""

import ctypes
import os
import platform
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from numba import TypingError

import incubator
from incubator import interrupts
from incubator.kernels import kernel_for
from incubator.kernels.wide_kernel import wide_kernels
from incubator.native import cache, driver, processor
from incubator.native.processor import load_elf
from tests.support.peers import spawn

JOB = ["-p", "r-pentomino", "-n", "1103"]
SMALL_JOB = ["-p", "glider", "--to", "plain"]  # It needs only two drivers.


@pytest.fixture(scope="module")
def expected():
    return incubator.dumps(incubator.advance(incubator.named("r-pentomino"), 1103))


@pytest.fixture(scope="module")
def glider():
    return incubator.dumps(incubator.named("glider"), "plain")


def test_cold_starts_at_once(tmp_path, glider):
    env = {"INCUBATOR_CACHE": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}  # That is for others' code.
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: spawn(*SMALL_JOB, env=env), range(2)))
    assert [result.stdout for result in results] == [glider] * 2
    assert any("compiling" in result.stderr for result in results)
    assert not any("warning" in result.stderr for result in results)
    assert {path.suffix for path in tmp_path.iterdir()} == {".code"}
    assert spawn(*SMALL_JOB, env=env).stderr == ""


def test_a_warm_start_imports_little(expected):
    assert spawn(*JOB).stdout == expected
    warm = spawn(*JOB, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert warm.stdout == expected
    imported = {line.split("|")[-1].strip().split(".")[0] for line in warm.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "rich", "pygame", "PIL", "psutil", "pydantic"}
    if (sys.platform, platform.machine()) == ("linux", "x86_64"):
        assert "llvmlite.binding" not in warm.stderr


def test_code_that_we_cannot_load_ourselves_is_loaded_by_llvm(monkeypatch):
    code = processor.assemble(
        f"""@count = global i64 41
        define i64 @{processor.ENTRY}() {{
          %old = load i64, i64* @count
          %new = add i64 %old, 1
          store i64 %new, i64* @count
          ret i64 %new
        }}"""
    )
    assert load_elf(code, processor.ENTRY) is None
    assert ctypes.CFUNCTYPE(ctypes.c_int64)(processor.load(code))() == 42

    monkeypatch.setattr(processor, "load_elf", lambda *_: None)
    assert driver(lambda number: number + 1)(41) == 42


def test_a_driver_has_a_version_for_each_kind_of_argument():
    @driver
    def total(pair, extra):
        return pair[0].sum() + pair[1] + (0 if extra is None else extra[0])

    for _ in range(2):
        assert total((np.arange(5), 1), None) == 11
        assert total((np.arange(5, dtype=np.uint8), np.int32(-2)), None) == 8
        assert total((np.ones((2, 3), np.int64), True), None) == 7
        assert total((np.arange(5), 1), np.array([100])) == 111
    with pytest.raises(OverflowError):
        total((np.arange(5), 2**63), None)
    with pytest.raises(AssertionError):
        total((np.arange(10)[::2], 1), None)


@pytest.mark.parametrize("index", [-1, 3])
def test_checked_code_catches_a_bad_index(monkeypatch, index):
    monkeypatch.setattr(sys.modules["incubator.native.driver"], "_mode", "checked")
    item = driver(lambda array, index: array[index])
    assert item(np.arange(3), 2) == 2
    with pytest.raises(IndexError):
        item(np.arange(3), index)


def adding_one():
    """As a new process meets it: it has not been loaded yet."""
    return driver(lambda number: number + 1)


def test_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "read-only").mkdir(0o500)
    (tmp_path / "file").touch()  # Nothing can be made under a file, even by root.
    for folder in ("read-only", "file/cache"):
        monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path / folder))
        assert adding_one()(41) == 42


@pytest.mark.parametrize("damage", ["flipped", "cut", "swapped"])
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    compiled = []
    monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path))
    listeners = [lambda: compiled.append(True)]
    monkeypatch.setattr(sys.modules["incubator.native.driver"], "compile_listeners", listeners)
    assert adding_one()(41) == 42
    (path,) = tmp_path.iterdir()
    assert driver(lambda number, less: number - less)(41, 1) == 40
    own, (other,) = (
        path.read_bytes(),
        (each.read_bytes() for each in tmp_path.iterdir() if each != path),
    )
    flipped = own[:200] + bytes(byte ^ 0xFF for byte in own[200:])
    path.write_bytes({"flipped": flipped, "cut": own[: len(own) // 2], "swapped": other}[damage])
    for _ in range(2):
        assert (adding_one()(41), len(compiled)) == (42, 3)


@pytest.mark.parametrize("simd", ["avx2", "none"])
def test_narrower_vectors_give_the_same_cells(simd, monkeypatch):
    """The drivers are already loaded, so only the kernels are made again."""
    if simd == "avx2" and processor.target().simd not in ("avx2", "avx512"):
        pytest.skip("this processor has no AVX2")
    rules = ["Life", "Star Wars", "JvN29", "R2,C3,S3-7,B4-5,NL", "R10,C0,S100-200,B100-170"]
    soups = [incubator.soup(0.4, 131, seed=1, rule=rule, topology="torus") for rule in rules]
    expected = [incubator.advance(soup, 30) for soup in soups]
    memos = processor.target, processor.identity, kernel_for, wide_kernels
    try:
        monkeypatch.setenv("INCUBATOR_SIMD", simd)
        for memo in memos:
            memo.cache_clear()
        assert [incubator.advance(soup, 30) for soup in soups] == expected
        assert processor.target().simd == simd
    finally:
        monkeypatch.undo()
        for memo in memos:
            memo.cache_clear()


def test_the_choice_of_vectors_is_obeyed():
    script = "from incubator.native import processor; print(processor.target().lanes)"
    env = os.environ | {"INCUBATOR_SIMD": "none"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "1\n"
    refused = spawn(*SMALL_JOB, env={"INCUBATOR_SIMD": "mmx"})
    assert ("this processor has" in refused.stderr, "warning" in refused.stderr) == (True, False)


@pytest.mark.parametrize("failure", [AttributeError, TypingError, AssertionError])
def test_a_driver_falls_back_to_ordinary_numba(monkeypatch, tmp_path, failure):
    def fail(*_, **__):
        raise failure("numba has changed")

    monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path))
    monkeypatch.setattr("incubator.native.standalone.compiler", SimpleNamespace(Flags=fail))
    with pytest.warns(incubator.IncubatorWarning, match="start slowly"):
        assert driver(lambda number: number + 1)(41) == 42
    assert not any(tmp_path.iterdir())  # The next run may fare better.


def test_the_fallback_needs_none_of_numbas_internals(tmp_path):
    """It runs where importing any of them fails, and where numba is told not to compile."""
    (tmp_path / "job.py").write_text(
        """
import builtins, numpy
from incubator.native import driver
from incubator.native.primitives import count_ones, load_quad, nonzero_words

def public_only(name, scope=None, *rest, usual=builtins.__import__, **more):
    is_ours = (scope or {}).get("__name__", "").startswith("incubator")
    if is_ours and name.startswith("numba.") and name != "numba.extending":
        raise ImportError(f"{name} has moved")
    return usual(name, scope, *rest, **more)

builtins.__import__ = public_only
print(driver(lambda words: count_ones(nonzero_words(load_quad(words, 0) & 1)))(numpy.arange(4)))
"""
    )
    env = os.environ | {"INCUBATOR_CACHE": str(tmp_path), "NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, tmp_path / "job.py"]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (result.stdout, "has moved" in result.stderr) == ("2\n", True)


def test_a_driver_that_numba_cannot_compile_either_way():
    with pytest.warns(match="start slowly"), pytest.raises(incubator.EngineError, match="numba"):
        driver(lambda number: number.no_such_field)(41)


def test_a_signal_does_not_wait_for_a_compiler():
    is_over, finished = threading.Event(), []

    def build():
        signal.raise_signal(signal.SIGINT)
        finished.append(is_over.wait(20))
        return b""

    for block in (nullcontext(), interrupts.polled()):
        with pytest.raises(KeyboardInterrupt), block:
            cache.fetch("never stored", [], build)
    assert not finished
    is_over.set()


def test_a_numba_that_cannot_be_imported(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs an older NumPy')")
    result = spawn(*JOB, env={"PYTHONPATH": str(tmp_path), "INCUBATOR_CACHE": str(tmp_path)})
    assert (result.returncode, result.stderr.endswith("needs an older NumPy\n")) == (1, True)
    assert "Traceback" not in result.stderr
