"""What the CUDA engine refuses, and what it says to the driver, for which a fake stands in."""

import ctypes
import gc
import subprocess
import sys
from enum import IntEnum
from unittest.mock import Mock

import numpy as np
import pytest

from incubator import EngineError
from incubator.engines.cuda import find_device
from incubator.engines.devices import Card
from incubator.kernels.gpu.compiler import Compiled
from incubator.kernels.gpu.recipes import Recipe, wrapping

JOB = "-p glider --rule Life:T64,64 -n 4 --engine cuda"


Status = IntEnum(
    "Status",
    {"CUDA_SUCCESS": 0, "CUDA_ERROR_INVALID_VALUE": 1, "CUDA_ERROR_OUT_OF_MEMORY": 2}
    | {"CUDA_ERROR_STUB_LIBRARY": 34, "CUDA_ERROR_NO_DEVICE": 100, "CUDA_ERROR_LAUNCH_FAILED": 719},
)


class FakeDriver:
    """Bindings to a card whose memory is the host's. It records launches, and runs nothing."""

    CUdevice_attribute = Mock()

    def __init__(self):
        self.version, self.free, self.is_installed = 12040, 2**20, True
        self.statuses, self.memory, self.launches = {}, {}, []

    def __getattr__(self, name):
        if not name.startswith("cu"):
            raise AttributeError(name)

        def call(*arguments):
            if not self.is_installed:
                raise RuntimeError("no library")
            status = Status(self.statuses.get(name, 0))
            return status, None if status else self.perform(name, *arguments)

        return call

    def perform(self, name, *arguments):
        match name, *arguments:
            case ("cuDriverGetVersion",):
                return self.version
            case "cuDeviceGetName", _, _:
                return b"Fake 9000\0   "
            case ("cuMemGetInfo",):
                return self.free
            case "cuMemAlloc", size:
                block = ctypes.create_string_buffer(size)
                self.memory[ctypes.addressof(block)] = block
                return ctypes.addressof(block)
            case "cuMemFree", address:
                self.memory.pop(address)
            case "cuMemcpyHtoD" | "cuMemcpyDtoH", target, source, size:
                ctypes.memmove(target, source, size)
            case "cuLaunchKernel", _, *shape, 0, 0, (values, _), 0:
                self.launches.append((shape, [*values]))
        return 0


@pytest.fixture(autouse=True)
def driver(monkeypatch):
    monkeypatch.delenv("NUMBA_ENABLE_CUDASIM", raising=False)
    monkeypatch.setattr("incubator.engines.cuda.compiler_version", lambda: "1")
    monkeypatch.setattr(
        "incubator.engines.devices.compiled", lambda *_: Compiled(b"entry", b"cubin")
    )
    fake = FakeDriver()
    monkeypatch.setattr("incubator.engines.devices.import_module", lambda name: fake)
    monkeypatch.setattr("incubator.engines.cuda.find_library", lambda name: fake.is_installed)
    find_device.cache_clear()
    yield fake
    find_device.cache_clear()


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


def test_no_driver(incubate, driver):
    driver.is_installed = False
    assert "no NVIDIA driver" in complaint(incubate(JOB))


def test_no_extra(incubate, driver, monkeypatch):
    monkeypatch.setattr("incubator.engines.cuda.compiler_version", lambda: None)
    said = complaint(incubate(JOB))
    assert "pip install '.[cuda]'" in said
    assert "driver" not in said


def test_no_extra_and_no_driver(incubate, driver, monkeypatch):
    driver.is_installed = False
    monkeypatch.setattr("incubator.engines.cuda.compiler_version", lambda: None)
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
        ("cuInit", 2, "too little of the host's memory"),
        ("cuMemAlloc", 2, "run out of memory"),
        ("cuCtxSynchronize", 719, "failed in cuCtxSynchronize (CUDA_ERROR_LAUNCH_FAILED)"),
    ],
)
def test_what_the_driver_reports(incubate, driver, call, status, reason):
    driver.statuses[call] = status
    assert reason in complaint(incubate(JOB))


@pytest.mark.parametrize(
    "call", ["cuInit", "cuDevicePrimaryCtxRetain", "cuMemAlloc", "cuModuleLoadData"]
)
def test_the_drivers_own_memory_is_outside_the_limit(incubate, driver, call):
    held, usual = [], getattr(driver, call)

    def hungry(*arguments):
        try:
            held.append(np.empty(2**28, np.uint8))
        except MemoryError:
            return Status.CUDA_ERROR_OUT_OF_MEMORY, None
        return usual(*arguments)

    setattr(driver, call, hungry)
    result = incubate(f"{JOB} --max-memory 64M")
    assert (result.status, bool(held)) == (0, True), result.err


def test_a_fork_does_not_touch_its_parents_card(driver, monkeypatch):
    device = Card()
    buffer = device.allocate(6, np.uint32)
    monkeypatch.setattr("os.getpid", lambda: -1)
    with pytest.raises(EngineError, match="spawn"):
        device.wait()
    del buffer
    assert driver.memory


def test_a_grid_too_large_is_refused_before_it_is_allocated(incubate, driver):
    driver.statuses["cuMemAlloc"] = 1
    said = complaint(incubate("-p glider --rule Life:T4032,4096 -n 1 --engine cuda"))
    assert "needs 4 MiB on the GPU, and the Fake 9000 has 1 MiB free" in said


def test_buffers_are_filled_passed_and_freed(driver):
    device = Card()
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
