"""A fast, exact engine for Life and other cellular automata.

    gun = incubator.named("gosper-glider-gun")
    incubator.write(incubator.advance(gun, 1000), "out.rle")

`__all__` is the whole public API.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from incubator.errors import (
    ArgumentError,
    EngineError,
    FileError,
    FormatError,
    GridError,
    IncubatorError,
    IncubatorWarning,
    LimitError,
    RuleError,
)

if TYPE_CHECKING:
    from incubator.analysis import Analysis, analyze
    from incubator.engines import advance
    from incubator.formats import dumps, loads, named, read, write
    from incubator.pattern import Pattern
    from incubator.rules import Rule
    from incubator.topology import Topology

__version__ = "0.1.0"

__all__ = [
    "Analysis",
    "ArgumentError",
    "EngineError",
    "FileError",
    "FormatError",
    "GridError",
    "IncubatorError",
    "IncubatorWarning",
    "LimitError",
    "Pattern",
    "Rule",
    "RuleError",
    "Topology",
    "advance",
    "analyze",
    "dumps",
    "loads",
    "named",
    "read",
    "write",
]

# These are imported on first use, so that the command can set up the process before NumPy loads.
_HOMES = {
    "advance": "engines",
    "Pattern": "pattern",
    "Rule": "rules",
    "Topology": "topology",
    **dict.fromkeys(["Analysis", "analyze"], "analysis"),
    **dict.fromkeys(["dumps", "loads", "named", "read", "write"], "formats"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'incubator' has no attribute {name!r}")
    return getattr(import_module(f"incubator.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
