"""Compiling every driver in the package ahead of its use, on all cores."""

import multiprocessing
import re
import signal
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from incubator.native.driver import DRIVERS, example_arguments, is_cached, object_code

_PACKAGE = Path(__file__).parent.parent


class Version(NamedTuple):
    """A driver, for one of the combinations of types that it takes."""

    module: str
    name: str
    combination: int

    def found(self) -> tuple[FunctionType, tuple[Any, ...]]:
        import_module(self.module)
        function = DRIVERS[self.module, self.name]
        return function, example_arguments(function)[self.combination]


def all_versions() -> list[Version]:
    """Only the modules that mention drivers are imported, since others need extras."""
    for path in sorted(_PACKAGE.rglob("*.py")):
        if re.search(rb"@driver|= pass_driver", path.read_bytes()):
            parts = path.relative_to(_PACKAGE.parent).with_suffix("").parts
            import_module(".".join(parts).removesuffix(".__init__"))
    return [
        Version(module, name, combination)
        for (module, name), function in DRIVERS.items()
        if str(module).startswith(f"{_PACKAGE.name}.")
        for combination in range(len(example_arguments(function)))
    ]


def missing_versions() -> list[Version]:
    return [version for version in all_versions() if not is_cached(*version.found())]


def compile_each(versions: list[Version], processes: int) -> Iterator[None]:
    """Yield as each is done. numba compiles one thing at a time, so threads would not help."""
    if not versions:
        return
    # Engines have the largest drivers, which must not be left until last.
    versions = sorted(versions, key=lambda version: ".engines." not in version.module)
    context, ignoring = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    with context.Pool(min(processes, len(versions)), signal.signal, ignoring) as pool:
        yield from pool.imap_unordered(_compile, versions)


def _compile(version: Version) -> None:
    object_code(*version.found())
