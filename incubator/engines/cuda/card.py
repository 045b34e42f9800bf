"""A real GPU, through the library of NVIDIA's driver.

The driver is called directly, since numba can launch only what it has compiled or cached itself,
and takes a second to import.
"""

import sys
import weakref
from contextlib import suppress
from ctypes import (
    CDLL,
    addressof,
    c_char_p,
    c_int,
    c_size_t,
    c_uint64,
    c_void_p,
    create_string_buffer,
    pointer,
)
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from incubator.errors import EngineError, IncubatorError, LimitError
from incubator.kernels.cuda.compiler import compiled
from incubator.kernels.cuda.kernels import Recipe
from incubator.kernels.cuda.layout import BLOCK

_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_OLDEST_CUDA = 12

# The driver's numbers for two attributes of a device, and for three errors.
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76
_OUT_OF_MEMORY, _STUB_LIBRARY, _NO_DEVICE = 2, 34, 100

_NO_DRIVER = "no NVIDIA driver was found; install one, or use `engine=auto`"
_NO_GPU = "the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES, or use `engine=auto`"


class _Allocation:
    def __init__(self, address: int, item_size: int) -> None:
        self._address, self._item_size = address, item_size

    def at(self, start: int) -> c_uint64:
        return c_uint64(self._address + start * self._item_size)


class Card:
    """The first GPU that the driver shows."""

    def __init__(self) -> None:
        try:
            self._driver = CDLL(_LIBRARY)
        except OSError:
            raise EngineError(_NO_DRIVER) from None
        self._check("cuInit", 0)
        version, device, major, minor = c_int(), c_int(), c_int(), c_int()
        self._check("cuDriverGetVersion", pointer(version))
        if version.value // 1000 < _OLDEST_CUDA:
            raise EngineError(f"the NVIDIA driver is older than CUDA {_OLDEST_CUDA}; update it")

        name = create_string_buffer(256)
        self._context = c_void_p()
        self._check("cuDeviceGet", pointer(device), 0)
        self._check("cuDeviceGetName", name, len(name), device)
        self._check("cuDeviceGetAttribute", pointer(major), _CAPABILITY_MAJOR, device)
        self._check("cuDeviceGetAttribute", pointer(minor), _CAPABILITY_MINOR, device)
        self._check("cuDevicePrimaryCtxRetain", pointer(self._context), device)
        self.name = name.value.decode(errors="replace")
        self._capability = major.value, minor.value
        self._functions: dict[Recipe, c_void_p] = {}

    def free_memory(self) -> float:
        free, total = c_size_t(), c_size_t()
        self._call("cuMemGetInfo_v2", pointer(free), pointer(total))
        return free.value

    def allocate(self, count: int, kind: DTypeLike) -> _Allocation:
        address, item_size = c_uint64(), np.dtype(kind).itemsize
        self._call("cuMemAlloc_v2", pointer(address), c_size_t(count * item_size))
        allocation = _Allocation(address.value, item_size)
        weakref.finalize(allocation, self._free, address)
        return allocation

    def upload(self, array: NDArray[Any], buffer: _Allocation, start: int = 0) -> None:
        host = c_void_p(array.ctypes.data)
        self._call("cuMemcpyHtoD_v2", buffer.at(start), host, c_size_t(array.nbytes))

    def download(self, array: NDArray[Any], buffer: _Allocation, start: int = 0) -> None:
        host = c_void_p(array.ctypes.data)
        self._call("cuMemcpyDtoH_v2", host, buffer.at(start), c_size_t(array.nbytes))

    def launch(self, recipe: Recipe, blocks: int, *arguments: _Allocation | int) -> None:
        values = [
            each.at(0) if isinstance(each, _Allocation) else c_uint64(each) for each in arguments
        ]
        places = (c_void_p * len(values))(*map(addressof, values))
        shape = blocks, 1, 1, BLOCK, 1, 1
        shared_bytes, stream, extra = 0, None, None
        self._call("cuLaunchKernel", self.load(recipe), *shape, shared_bytes, stream, places, extra)

    def wait(self) -> None:
        self._call("cuCtxSynchronize")

    def load(self, recipe: Recipe) -> c_void_p:
        if recipe not in self._functions:
            entry, cubin = compiled(recipe, self._capability)
            module, function = c_void_p(), c_void_p()
            self._call("cuModuleLoadData", pointer(module), cubin)
            self._call("cuModuleGetFunction", pointer(function), module, entry)
            self._functions[recipe] = function
        return self._functions[recipe]

    def _free(self, address: c_uint64) -> None:
        with suppress(IncubatorError):  # A failure of the card has already been raised.
            self._call("cuMemFree_v2", address)

    def _call(self, name: str, *arguments: object) -> None:
        """Each thread has a current context of its own, and any thread may step an engine."""
        self._check("cuCtxSetCurrent", self._context)
        self._check(name, *arguments)

    def _check(self, name: str, *arguments: object) -> None:
        status = getattr(self._driver, name)(*arguments)
        if status in (_STUB_LIBRARY, _NO_DEVICE):
            raise EngineError(_NO_GPU if status == _NO_DEVICE else _NO_DRIVER)
        if status == _OUT_OF_MEMORY:
            raise LimitError("the GPU has run out of memory; free some, or use `engine=auto`")
        if status:
            text = c_char_p()
            self._driver.cuGetErrorString(status, pointer(text))
            cause = text.value.decode(errors="replace") if text.value else f"error {status}"
            raise EngineError(
                f"the NVIDIA driver failed in {name} ({cause}); "
                "see what nvidia-smi says, or use `engine=auto`"
            )
