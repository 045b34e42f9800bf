"""What the CUDA engine needs of a GPU, as `Device`, and a real `Card` that provides it.

A card goes through NVIDIA's bindings to its driver. The driver is called directly, since numba can
launch only what it has compiled or cached itself, and takes a second to import. The other device is
in `simulator`.
"""

import os
import weakref
from contextlib import suppress
from ctypes import c_uint64
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from incubator.errors import EngineError, IncubatorError, LimitError
from incubator.kernels.gpu.compiler import INSTALL_THE_EXTRA, compiled
from incubator.kernels.gpu.recipes import BLOCK, Recipe
from incubator.memory import uncounted

Buffer: TypeAlias = Any  # A flat array on a device, in that device's own form.


class Device(Protocol):
    """Work is done in the order asked for. `start` counts a buffer's items, and not its bytes."""

    name: str

    def free_memory(self) -> float: ...

    def allocate(self, count: int, kind: DTypeLike) -> Buffer:
        """An uninitialised buffer, which is freed with its last reference."""

    def upload(self, array: NDArray[Any], buffer: Buffer, start: int = 0) -> None: ...

    def download(self, array: NDArray[Any], buffer: Buffer, start: int = 0) -> None: ...

    def load(self, recipe: Recipe) -> object:
        """Compile and load a kernel, so that a later launch cannot fail to load it."""

    def launch(self, recipe: Recipe, blocks: int, *arguments: Buffer | int) -> None: ...

    def wait(self) -> None:
        """Return when all that was launched is done."""


# A real GPU.

_OLDEST_CUDA = 12
_NO_DRIVER = "no NVIDIA driver was found; install one, or use `engine=auto`"
_NO_GPU = "the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES, or use `engine=auto`"
_FORKED = "CUDA cannot be used in a fork of a process that has used it; spawn the process instead"
_NO_ROOM = (
    "the NVIDIA driver has too little of the host's memory to start; "
    "check ulimit -v and ulimit -d, or use `engine=auto`"
)


@dataclass
class _Allocation:
    address: int
    item_size: int

    def at(self, start: int) -> int:
        return self.address + start * self.item_size


class Card:
    """The first GPU that the driver shows.

    The driver takes much of the host's memory to start, to load code and to map the card's memory.
    That is `uncounted`, since the driver would report a refusal as the card's.
    """

    @uncounted()
    def __init__(self) -> None:
        self._process = os.getpid()
        try:
            self._driver = import_module("cuda.bindings.driver")
            self._check("cuInit", 0)
        except ImportError:
            raise EngineError(f"cuda-bindings is not installed; {INSTALL_THE_EXTRA}") from None
        except RuntimeError:  # The first call looks for the driver's library.
            raise EngineError(_NO_DRIVER) from None
        if self._check("cuDriverGetVersion")[0] // 1000 < _OLDEST_CUDA:
            raise EngineError(f"the NVIDIA driver is older than CUDA {_OLDEST_CUDA}; update it")

        (device,) = self._check("cuDeviceGet", 0)
        (self._context,) = self._check("cuDevicePrimaryCtxRetain", device)
        (name,) = self._check("cuDeviceGetName", 256, device)
        self.name = name.partition(b"\0")[0].decode(errors="replace")
        major = self._driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
        minor = self._driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
        numbers = [self._check("cuDeviceGetAttribute", part, device)[0] for part in (major, minor)]
        self._capability = numbers[0], numbers[1]
        self._functions: dict[Recipe, object] = {}

    def free_memory(self) -> float:
        return float(self._call("cuMemGetInfo")[0])

    @uncounted()
    def allocate(self, count: int, kind: DTypeLike) -> _Allocation:
        item_size = np.dtype(kind).itemsize
        allocation = _Allocation(int(self._call("cuMemAlloc", count * item_size)[0]), item_size)
        weakref.finalize(allocation, self._free, allocation.address)
        return allocation

    def upload(self, array: NDArray[Any], buffer: _Allocation, start: int = 0) -> None:
        self._call("cuMemcpyHtoD", buffer.at(start), array.ctypes.data, array.nbytes)

    def download(self, array: NDArray[Any], buffer: _Allocation, start: int = 0) -> None:
        self._call("cuMemcpyDtoH", array.ctypes.data, buffer.at(start), array.nbytes)

    def launch(self, recipe: Recipe, blocks: int, *arguments: _Allocation | int) -> None:
        values = tuple(
            each.address if isinstance(each, _Allocation) else each for each in arguments
        )
        shape, typed = (blocks, 1, 1, BLOCK, 1, 1), (values, (c_uint64,) * len(values))
        shared_bytes = stream = extra = 0
        self._call("cuLaunchKernel", self.load(recipe), *shape, shared_bytes, stream, typed, extra)

    def wait(self) -> None:
        self._call("cuCtxSynchronize")

    def load(self, recipe: Recipe) -> object:
        if recipe not in self._functions:
            with uncounted():
                entry, cubin = compiled(recipe, self._capability)
                (module,) = self._call("cuModuleLoadData", cubin)
                (self._functions[recipe],) = self._call("cuModuleGetFunction", module, entry)
        return self._functions[recipe]

    def _free(self, address: int) -> None:
        with suppress(IncubatorError):  # A failure of the card has already been raised.
            self._call("cuMemFree", address)

    def _call(self, name: str, *arguments: object) -> list[Any]:
        """Each thread has a current context of its own, and any thread may step an engine."""
        if os.getpid() != self._process:
            raise EngineError(_FORKED)
        self._check("cuCtxSetCurrent", self._context)
        return self._check(name, *arguments)

    def _check(self, name: str, *arguments: object) -> list[Any]:
        status, *results = getattr(self._driver, name)(*arguments)
        match status.name.removeprefix("CUDA_"):
            case "SUCCESS":
                return [*results]
            case "ERROR_STUB_LIBRARY":
                raise EngineError(_NO_DRIVER)
            case "ERROR_NO_DEVICE":
                raise EngineError(_NO_GPU)
            case "ERROR_OUT_OF_MEMORY" if name == "cuInit":  # It puts nothing on a card.
                raise LimitError(_NO_ROOM)
            case "ERROR_OUT_OF_MEMORY":
                raise LimitError("the GPU has run out of memory; free some, or use `engine=auto`")
        raise EngineError(
            f"the NVIDIA driver failed in {name} ({status.name}); "
            "see what nvidia-smi says, or use `engine=auto`"
        )
