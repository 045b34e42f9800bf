"""Numba's CUDA simulator as a device. It runs the kernels' source in Python, and is for tests."""

import sys
from typing import Any

import numpy as np
from numba import cuda
from numpy.typing import DTypeLike, NDArray

from incubator import forks
from incubator.engines.devices import Buffer
from incubator.errors import EngineError
from incubator.kernels.gpu import shim
from incubator.kernels.gpu.recipes import BLOCK, Recipe
from incubator.limits import usable_memory

_SWITCH_SECONDS = 1e-4  # The simulator polls its threads, and would hold the GIL at each shuffle.


class Simulator:
    name = "CUDA simulator"

    def __init__(self) -> None:
        if not hasattr(cuda, "simulator_init"):
            raise EngineError("NUMBA_ENABLE_CUDASIM=1 must be set before numba is imported")

    def free_memory(self) -> float:
        return usable_memory() // 2

    def allocate(self, count: int, kind: DTypeLike) -> Buffer:
        return cuda.to_device(~np.zeros(count, kind))  # A card's new memory is not clear either.

    def upload(self, array: NDArray[Any], buffer: Buffer, start: int = 0) -> None:
        buffer[start : start + array.size].copy_to_device(array.reshape(-1))

    def download(self, array: NDArray[Any], buffer: Buffer, start: int = 0) -> None:
        buffer[start : start + array.size].copy_to_host(array.reshape(-1))

    def load(self, recipe: Recipe) -> Any:
        return cuda.jit(recipe.kernel(shim))

    @forks.postponed()
    def launch(self, recipe: Recipe, blocks: int, *arguments: Buffer | int) -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            shim.begin_launch()
            self.load(recipe)[blocks, BLOCK](*arguments)
        finally:
            sys.setswitchinterval(usual)

    def wait(self) -> None:
        cuda.synchronize()
