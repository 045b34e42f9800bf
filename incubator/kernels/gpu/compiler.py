"""From a recipe to a cubin, which is machine code for one kind of card. This needs no card.

The cache holds cubins and not PTX, since a driver refuses PTX that is newer than itself.
"""

import re
from contextlib import suppress
from functools import cache as once
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, TypeAlias, get_type_hints

from incubator.errors import EngineError
from incubator.kernels.gpu.recipes import BLOCK, Recipe, Words
from incubator.native import Ints, cache, compile_listeners
from incubator.native.cache import numba_identity

Capability: TypeAlias = tuple[int, int]  # As NVIDIA numbers its cards: an H100 is (9, 0).

INSTALL_THE_EXTRA = "run pip install '.[cuda]' in Incubator's source folder"


class Compiled(NamedTuple):
    entry: bytes
    cubin: bytes


@once
def compiler_version() -> str | None:
    """The version of numba-cuda, if it is installed, without the second that importing takes."""
    try:
        return metadata.version("numba-cuda")
    except metadata.PackageNotFoundError:
        return None


@once
def _toolkit() -> list[tuple[str, int]]:
    """The name and size of NVVM and of the linker. NVVM calls itself 2.0 in every release."""
    with suppress(ImportError, RuntimeError):  # Compiling fails too, and says why.
        from cuda.pathfinder import load_nvidia_dynamic_lib

        paths = [load_nvidia_dynamic_lib(name).abs_path for name in ("nvvm", "nvJitLink")]
        return [(Path(path).resolve().name, Path(path).stat().st_size) for path in paths]
    return []


def compiled(recipe: Recipe, capability: Capability) -> Compiled:
    def build() -> bytes:
        for listener in compile_listeners:
            listener()
        try:
            ptx = to_ptx(recipe, capability)
            cubin, _ = to_cubin(ptx, capability)
        except Exception as failure:  # The compiler's parts have no error in common.
            cause = str(failure).strip().partition("\n")[0] or type(failure).__name__
            raise EngineError(
                f"the CUDA compiler failed for this GPU, of compute capability {capability[0]}."
                f"{capability[1]} ({cause}); {INSTALL_THE_EXTRA}, or use `engine=auto`"
            ) from failure
        (entry,) = re.findall(r"\.entry\s+([\w$]+)", ptx)
        return f"{entry}\n".encode() + cubin

    compiler = compiler_version(), numba_identity(), _toolkit()
    key = recipe.make.__name__, recipe.settings, capability, compiler
    return Compiled(*cache.fetch(key, ["kernels/gpu"], build).split(b"\n", 1))


def to_ptx(recipe: Recipe, capability: Capability) -> str:
    from numba import cuda
    from numba.cuda import types

    from incubator.kernels.gpu import instructions

    kernel = recipe.kernel(instructions)
    kinds = {
        Words: types.CPointer(types.uint32),
        Ints: types.CPointer(types.int64),
        int: types.int64,
    }
    hints = get_type_hints(kernel)
    signature = types.void(*(kinds[hint] for name, hint in hints.items() if name != "return"))
    ptx, _ = cuda.compile_ptx(kernel, signature, cc=capability, launch_bounds=BLOCK)
    return str(ptx)


def to_cubin(ptx: str, capability: Capability) -> tuple[bytes, str]:
    """The machine code, and the assembler's account of the registers and memory that it uses."""
    from cuda.bindings import nvjitlink

    options = [f"-arch=sm_{capability[0]}{capability[1]}", "-verbose", "-Xptxas=-v", "-no-cache"]
    linker = nvjitlink.create(len(options), options)
    try:
        text = ptx.encode() + b"\0"
        nvjitlink.add_data(linker, nvjitlink.InputType.PTX, text, len(text), "kernel")
        nvjitlink.complete(linker)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(linker))
        nvjitlink.get_linked_cubin(linker, cubin)
        log = bytearray(nvjitlink.get_info_log_size(linker))
        nvjitlink.get_info_log(linker, log)
    finally:
        nvjitlink.destroy(linker)
    return bytes(cubin), log.decode().rstrip("\0")
