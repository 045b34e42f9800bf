"""Processors that lack a feature, and systems that will not run compiled code."""

import errno
import subprocess
import sys

import pytest

from incubator import EngineError
from incubator.native import processor
from tests.support.peers import spawn

# Each level of the x86-64 psABI, as Linux names its features and as LLVM does.
V3 = {"pni": "sse3", "sse4_1": "sse4.1", "sse4_2": "sse4.2", "lahf_lm": "sahf", "abm": "lzcnt"}
V3 |= {"bmi1": "bmi", "bmi2": "bmi2", "fma": "fma", "f16c": "f16c", "movbe": "movbe"}
V3 |= {name: name for name in ("ssse3", "cx16", "popcnt", "xsave", "avx", "avx2")}
V4 = V3 | {f"avx512{part}": f"avx512{part}" for part in ("f", "bw", "cd", "dq", "vl")}


@pytest.fixture
def become(tmp_path, monkeypatch):
    """Have Linux and LLVM describe a processor with these features."""
    llvm = processor.llvm()
    monkeypatch.setattr(processor, "_CPU_INFO", tmp_path / "cpuinfo")

    def describe(features, model=1):
        (tmp_path / "cpuinfo").write_text(f"model : {model}\nflags : sse2 {' '.join(features)}\n")
        listed = llvm.FeatureMap.fromkeys(["sse2", *features.values()], True)
        monkeypatch.setattr(llvm, "get_host_cpu_features", lambda: listed)
        return processor.identity.__wrapped__()

    return describe


@pytest.mark.parametrize(("simd", "level"), [("avx2", V3), ("avx512", V4)])
def test_a_level_needs_every_feature_that_it_turns_on(become, monkeypatch, simd, level):
    monkeypatch.setenv("INCUBATOR_SIMD", simd)
    shared = become(level)
    assert (become(V4, model=2), processor.target.__wrapped__().simd) == (shared, simd)
    for lacking in level:
        assert become({name: level[name] for name in level if name != lacking}) != shared
        with pytest.raises(EngineError, match=f"which needs {level[lacking]};"):
            processor.target.__wrapped__()


@pytest.mark.parametrize("simd", ["", "avx2"])
def test_the_key_has_the_architecture(become, monkeypatch, simd):
    monkeypatch.setenv("INCUBATOR_SIMD", simd)
    ours = become(V4)
    monkeypatch.setattr("platform.machine", lambda: "emulated")
    assert become(V4) != ours


DENY = "import ctypes; assert not ctypes.CDLL(None).prctl(65, *map(ctypes.c_ulong, (1, 0, 0, 0)))"
"""PR_SET_MDWE, which is what systemd's MemoryDenyWriteExecute asks of Linux 6.3 and later."""


@pytest.mark.parametrize("way", ["ours", "llvm", "cold", "numba"])
def test_a_system_that_denies_executable_memory(tmp_path, monkeypatch, way):
    if subprocess.run([sys.executable, "-c", DENY], capture_output=True).returncode:
        pytest.skip("this system has no PR_SET_MDWE")
    job, script = ["-p", "glider", "--to", "plain"], DENY
    if way == "cold":
        monkeypatch.setenv("INCUBATOR_CACHE", str(tmp_path))
    elif way == "numba":
        monkeypatch.setenv("INCUBATOR_JIT", "numba")
    else:
        assert spawn(*job).returncode == 0
    if way == "llvm":
        script += "; from incubator.native import processor; processor.load_elf = lambda *_: None"
    command = [sys.executable, "-c", f"{script}; from incubator.__main__ import main; main()", *job]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert done.stderr.startswith("error: this system denies executable memory")


@pytest.mark.parametrize(
    ("number", "error"), [(errno.EPERM, EngineError), (errno.ENOMEM, MemoryError)]
)
def test_a_refusal_is_told_from_a_lack_of_memory(monkeypatch, number, error):
    def refuse():
        raise OSError(number, "cannot allocate executable memory")

    monkeypatch.setattr(processor.llvm(), "check_jit_execution", refuse)
    with pytest.raises(error):
        processor.load_with_llvm(b"")
