"""All that a driver's machine code is made from, as a value that can be part of a cache key."""

import os
from collections.abc import Iterator
from contextlib import suppress
from enum import EnumType
from functools import cache
from importlib.util import find_spec, source_hash
from inspect import unwrap
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

PINNED_SETTINGS = {"BOUNDSCHECK": None, "DISABLE_JIT": 0}
"""Drivers are compiled with these values, whatever a program chose for its own numba code."""

_HARMLESS_SETTINGS = "CACHE_DIR", "ENABLE_CUDASIM", "NUM_THREADS", "THREADING_LAYER"


@cache
def numba_identity() -> object:
    """numba's version and settings, found without importing it."""
    spec = find_spec("numba")
    folder = Path(spec.origin).parent.parent if spec and spec.origin else Path()
    installed = sorted(path.name for path in folder.glob("numba-*-info"))
    ignored = {f"NUMBA_{name}" for name in (*PINNED_SETTINGS, *_HARMLESS_SETTINGS)}
    names = sorted(name for name in os.environ.keys() - ignored if name.startswith("NUMBA_"))
    settings: list[object] = [(name, os.environ[name]) for name in names]
    with suppress(OSError):
        settings.append(Path(".numba_config.yaml").read_bytes())
    return installed, np.__version__, settings


def described(function: FunctionType) -> str:
    """A digest of its bytecode and of every value that it names, and the same of its helpers."""
    functions, found = [function], []

    def value_of(value: Any, names: list[str]) -> object:
        if isinstance(value, FunctionType):
            if (helper := unwrap(value)) not in functions:
                functions.append(helper)
            return "helper", functions.index(helper)
        if isinstance(value, ModuleType):
            return [(name, _constant(vars(value)[name])) for name in names if name in vars(value)]
        return _constant(value)

    for each in functions:  # The list grows as helpers are found.
        names, scope = list(names_in(each.__code__)), each.__globals__
        values = [scope.get(name) for name in names]
        values += [cell.cell_contents for cell in each.__closure__ or ()]
        own = each.__qualname__, _constant(each.__code__), _constant(each.__defaults__)
        found.append((own, [value_of(value, names) for value in values]))
    return source_hash(repr(found).encode()).hex()


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that it uses, in its inner functions too."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def _constant(value: Any) -> object:
    """numba copies a value of any of these types into the code. Of others it uses only the name."""
    if value is None or isinstance(value, int | float | complex | str | bytes | np.generic):
        return value
    if isinstance(value, tuple):
        return getattr(value, "_fields", None), *map(_constant, value)
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, source_hash(value.tobytes())
    if isinstance(value, CodeType):
        arguments = value.co_varnames[: value.co_argcount]
        return value.co_code, value.co_names, arguments, _constant(value.co_consts)
    if isinstance(value, EnumType):
        return list(value)
    return getattr(value, "_fields", None), getattr(value, "__name__", None)
