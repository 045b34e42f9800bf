"""What the engine needs of a GPU."""

from typing import Any, Protocol, TypeAlias

from numpy.typing import DTypeLike, NDArray

from incubator.kernels.cuda.kernels import Recipe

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
