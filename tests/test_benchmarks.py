"""Every benchmark runs at a toy size, where it still checks its results, and no timing counts."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from benchmarks.__main__ import NEED_GOLLY, SUITES
from benchmarks.harness import HAS_GOLLY
from tests.support.peers import needs_unix

ROOT = Path(__file__).parent.parent

pytestmark = needs_unix


def run_as_a_toy(*words, **variables):
    def docs():
        return {path: path.stat().st_mtime_ns for path in ROOT.glob("docs/*")}

    before, env = docs(), os.environ | variables | {"BENCHMARK_TOY": "1"}
    command = [sys.executable, "-m", *words]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert docs() == before
    return done.stdout


@pytest.mark.parametrize("name", SUITES)
def test_a_suite(name):
    if name in NEED_GOLLY and not HAS_GOLLY:
        pytest.skip("Golly is not installed")
    if name == "viewer" and not find_spec("pygame"):
        pytest.skip("pygame is not installed")
    lines = run_as_a_toy("benchmarks", name, SDL_VIDEODRIVER="dummy").splitlines()
    assert lines[-1].endswith(("| yes |", "| **no** |"))


@pytest.mark.skipif(not find_spec("numba_cuda"), reason="numba-cuda is not installed")
def test_the_gpu_on_its_simulator():
    assert "equal to the CPU" in run_as_a_toy("benchmarks.gpu", NUMBA_ENABLE_CUDASIM="1")
