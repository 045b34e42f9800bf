"""The kernels compile for an H100, and stay in its registers. This needs no card."""

import os
import re
from types import SimpleNamespace

import numpy as np
import pytest

from incubator import EngineError, Rule
from incubator.kernels.gpu import compiler
from incubator.kernels.gpu.recipes import Recipe, advancing, measuring, stage_for, wrapping
from incubator.rules.table_rule import TableRule

H100 = 9, 0
LIFE = Rule.parse("Life")
RANDOM = TableRule("random", np.random.default_rng(1).integers(0, 2, 512, np.uint8).tobytes())


@pytest.fixture(scope="module", autouse=True)
def needs_the_compiler():
    if os.environ.get("NUMBA_ENABLE_CUDASIM"):
        pytest.skip("numba cannot compile while it simulates")
    pathfinder = pytest.importorskip("cuda.pathfinder")
    for library in ("nvvm", "nvJitLink"):
        try:
            pathfinder.load_nvidia_dynamic_lib(library)
        except pathfinder.DynamicLibNotFoundError:
            pytest.skip(f"the CUDA compiler's {library} is not installed")


def deepest(rule, walled=False):
    stage = stage_for(rule, walled)
    return Recipe(advancing, ((rule.states - 1).bit_length(), stage, stage.deepest))


def ptx_without_spills(recipe):
    ptx = compiler.to_ptx(recipe, H100)
    cubin, account = compiler.to_cubin(ptx, H100)
    assert cubin.startswith(b"\x7fELF")
    assert ".local" not in ptx
    assert not re.search(r"\bcall\b", ptx)
    assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", account)) == {"0"}
    return ptx


def test_life_is_gates_shifts_and_shuffles():
    ptx = ptx_without_spills(deepest(LIFE))
    generations = ptx.count("shfl.sync.up")
    assert generations >= 8
    assert ptx.count("shf.r.wrap") == 2 * generations
    assert 0 < ptx.count("lop3.b32") <= 10 * generations


@pytest.mark.parametrize(
    "rule", [Rule.parse("Star Wars"), Rule.parse("B2/S/C256"), RANDOM], ids=str
)
def test_larger_rules_do_not_spill(rule):
    assert "lop3.b32" in ptx_without_spills(deepest(rule, walled=True))


def test_measuring_does_not_spill():
    assert "popc" in ptx_without_spills(Recipe(measuring, (3,)))


def test_a_warm_cache_does_not_compile(monkeypatch, tmp_path):
    monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path))
    cold = compiler.compiled(Recipe(wrapping, ()), H100)
    assert cold.entry in cold.cubin
    monkeypatch.delattr(compiler, "to_ptx")
    assert compiler.compiled(Recipe(wrapping, ()), H100) == cold


def test_another_nvvm_compiles_again(monkeypatch, tmp_path):
    monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path))
    monkeypatch.setattr(compiler, "to_ptx", lambda *_: ".entry kernel")
    monkeypatch.setattr(compiler, "to_cubin", lambda *_: (b"cubin", ""))
    monkeypatch.setattr(compiler, "_toolkit", compiler._toolkit.__wrapped__)
    library = tmp_path / "libnvvm.so"
    found = SimpleNamespace(abs_path=str(library))
    monkeypatch.setattr("cuda.pathfinder.load_nvidia_dynamic_lib", lambda _: found)
    for content in ("old", "newer", "old"):
        library.write_text(content)
        compiler.compiled(Recipe(wrapping, ()), H100)
    assert len([*tmp_path.glob("*.code")]) == 2


def test_a_card_that_the_compiler_does_not_know():
    with pytest.raises(EngineError, match=r"compiler failed .* capability 3\.0"):
        compiler.compiled(Recipe(wrapping, ()), (3, 0))
