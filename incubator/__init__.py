"""A fast, exact engine for Life and other cellular automata.

    gun = incubator.named("gosper-glider-gun")
    incubator.write(incubator.advance(gun, 1000), "out.rle")

`__all__` is the whole public API.
"""

from incubator.engines import advance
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
from incubator.formats import dumps, loads, named, read, write
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.topology import Topology

__version__ = "0.1.0"

__all__ = [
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
    "dumps",
    "loads",
    "named",
    "read",
    "write",
]
