"""A fast, exact engine for Life and other cellular automata.

    gun = incubator.named("gosper-glider-gun")
    incubator.write(incubator.advance(gun, 1000), "out.rle")

`__all__` is the whole public API.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from incubator import forks  # noqa: F401  Its hooks must be in place before any lazy import.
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
    from incubator.analysis.census import Census
    from incubator.analysis.objects import objects
    from incubator.analysis.rewinding import rewind
    from incubator.formats import dumps, loads, named, read, read_many
    from incubator.jobs.analyze_job import analyze_rules
    from incubator.jobs.rule_lists import rule_range
    from incubator.jobs.search_job import search
    from incubator.jobs.sweeps import sweep
    from incubator.jobs.writing import write
    from incubator.memory import memory_limit
    from incubator.pattern import Pattern
    from incubator.rules import Rule
    from incubator.simulation import advance
    from incubator.simulation.public import Simulation
    from incubator.simulation.spacetime import spacetime
    from incubator.simulation.world_arrays import advance_batch
    from incubator.soups import soup
    from incubator.topology import Topology

__version__ = "0.2.0"

__all__ = [
    "Analysis",
    "ArgumentError",
    "Census",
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
    "Simulation",
    "Topology",
    "advance",
    "advance_batch",
    "analyze",
    "analyze_rules",
    "dumps",
    "loads",
    "memory_limit",
    "named",
    "objects",
    "read",
    "read_many",
    "rewind",
    "rule_range",
    "search",
    "soup",
    "spacetime",
    "sweep",
    "write",
]

# These are imported on first use, so that the command can set up the process before NumPy loads.
_HOMES = {
    "Census": "analysis.census",
    "Pattern": "pattern",
    "Rule": "rules",
    "Simulation": "simulation.public",
    "Topology": "topology",
    "advance": "simulation",
    "advance_batch": "simulation.world_arrays",
    "analyze_rules": "jobs.analyze_job",
    "memory_limit": "memory",
    "objects": "analysis.objects",
    "rewind": "analysis.rewinding",
    "rule_range": "jobs.rule_lists",
    "search": "jobs.search_job",
    "soup": "soups",
    "spacetime": "simulation.spacetime",
    "sweep": "jobs.sweeps",
    "write": "jobs.writing",
    **dict.fromkeys(["Analysis", "analyze"], "analysis"),
    **dict.fromkeys(["dumps", "loads", "named", "read", "read_many"], "formats"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'incubator' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"incubator.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
