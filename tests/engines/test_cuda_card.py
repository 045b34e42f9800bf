"""What the CUDA engine refuses, and what it says to the driver, for which a fake stands in."""

import ctypes
import gc
import subprocess
import sys

import numpy as np
import pytest

from incubator.engines.cuda import card, discovery
from incubator.kernels.cuda.compiler import Compiled
from incubator.kernels.cuda.kernels import Recipe, wrapping

JOB = "-p glider --rule Life:T64,64 -n 4 --engine cuda"


class FakeDriver:
    """A card whose memory is the host's. It records launches, and runs nothing."""

    def __init__(self):
        self.version, self.free = 12040, 2**20
        self.statuses, self.memory, self.launches = {}, {}, []

    def __getattr__(self, name):
        def call(*arguments):
            if name not in self.statuses:
                self.perform(name, *arguments)
            return self.statuses.get(name, 0)

        return call

    def perform(self, name, *arguments):
        match name, *arguments:
            case "cuDriverGetVersion", version:
                version[0] = self.version
            case "cuDeviceGetName", text, _, _:
                text.value = b"Fake 9000"
            case "cuGetErrorString", _, text:
                text[0] = b"it fell off the bus"
            case "cuMemGetInfo_v2", free, _:
                free[0] = self.free
            case "cuMemAlloc_v2", address, size:
                block = ctypes.create_string_buffer(size.value)
                address[0] = ctypes.addressof(block)
                self.memory[address[0]] = block
            case "cuMemFree_v2", address:
                self.memory.pop(address.value)
            case "cuMemcpyHtoD_v2" | "cuMemcpyDtoH_v2", target, source, size:
                ctypes.memmove(target.value, source.value, size.value)
            case "cuLaunchKernel", _, *shape, 0, None, places, None:
                values = [ctypes.c_uint64.from_address(place).value for place in places]
                self.launches.append((shape, values))


@pytest.fixture(autouse=True)
def with_the_extra_and_no_driver(monkeypatch):
    monkeypatch.delenv("NUMBA_ENABLE_CUDASIM", raising=False)
    monkeypatch.setattr(discovery, "compiler_version", lambda: "1")
    monkeypatch.setattr(card, "compiled", lambda *_: Compiled(b"entry", b"cubin"))
    monkeypatch.setattr(card, "_LIBRARY", "no-such-library")
    discovery.find_device.cache_clear()
    yield
    discovery.find_device.cache_clear()


@pytest.fixture
def driver(monkeypatch):
    fake = FakeDriver()
    monkeypatch.setattr(card, "CDLL", lambda name: fake)
    return fake


def complaint(outcome):
    assert (outcome.status, outcome.out) == (1, "")
    return outcome.err


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("Life", "needs a grid with a width and a height"),
        ("Life:T0,20", "needs a grid with a width and a height"),
        ("Life:K20*,20", "not on a klein grid"),
        ("Life:C20,20", "not on a projective grid"),
        ("Life:S20", "not on a sphere grid"),
        ("Life:T20+1,20", "cannot shift the edges"),
        ("WireWorld:T20,20", "cannot run WireWorld"),
    ],
)
def test_other_jobs_are_refused(incubate, rule, reason):
    assert reason in complaint(incubate(f"-p glider -n 1 --engine cuda --rule {rule}"))


def test_no_driver(incubate):
    assert "no NVIDIA driver" in complaint(incubate(JOB))


def test_no_extra(incubate, driver, monkeypatch):
    monkeypatch.setattr(discovery, "compiler_version", lambda: None)
    said = complaint(incubate(JOB))
    assert "pip install '.[cuda]'" in said
    assert "driver" not in said


def test_no_extra_and_no_driver(incubate, monkeypatch):
    monkeypatch.setattr(discovery, "compiler_version", lambda: None)
    said = complaint(incubate(JOB))
    assert "extra is not installed" in said
    assert "no NVIDIA driver" in said


def test_an_old_driver(incubate, driver):
    driver.version = 11080
    assert "older than CUDA 12" in complaint(incubate(JOB))


@pytest.mark.parametrize(
    ("call", "status", "reason"),
    [
        ("cuInit", 100, "sees no GPU"),
        ("cuInit", 34, "no NVIDIA driver"),
        ("cuDevicePrimaryCtxRetain", 2, "run out of memory"),
        ("cuMemAlloc_v2", 2, "run out of memory"),
        ("cuCtxSynchronize", 719, "it fell off the bus"),
    ],
)
def test_what_the_driver_reports(incubate, driver, call, status, reason):
    driver.statuses[call] = status
    assert reason in complaint(incubate(JOB))


def test_a_grid_too_large_is_refused_before_it_is_allocated(incubate, driver):
    driver.statuses["cuMemAlloc_v2"] = 1
    said = complaint(incubate("-p glider --rule Life:T4032,4096 -n 1 --engine cuda"))
    assert "needs 4 MiB on the GPU, and the Fake 9000 has 1 MiB free" in said


def test_buffers_are_filled_passed_and_freed(driver):
    device = card.Card()
    buffer = device.allocate(6, np.uint32)
    device.upload(np.array([7, 8, 9], np.uint32), buffer, 2)
    device.download(back := np.empty(4, np.uint32), buffer, 1)
    assert back.tolist() == [0, 7, 8, 9]

    device.launch(Recipe(wrapping, ()), 5, buffer, 2**40, 3, 8)
    assert driver.launches == [([5, 1, 1, 128, 1, 1], [*driver.memory, 2**40, 3, 8])]
    del buffer
    gc.collect()
    assert not driver.memory


def imported_by(code):
    script = f"import sys, incubator; {code}; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return done.stdout.split()


def test_nothing_else_imports_cuda():
    job = "incubator.advance(incubator.named('glider'), 4, topology='T64,64')"
    imported_by(job)  # The first run compiles, and so imports numba.
    modules = imported_by(f"import incubator.cli.run; {job}")
    assert not [name for name in modules if name.startswith(("numba", "cuda."))]
    assert not [name for name in modules if name.startswith("incubator") and "cuda" in name]


def test_the_engine_imports_numba_only_to_compile():
    assert "numba" not in imported_by("import incubator.engines.cuda")
