"""Choosing an engine."""

from incubator.cells.spans import SPAN
from incubator.engines.dense import Dense
from incubator.engines.engine import Engine
from incubator.engines.tiles import Tiles
from incubator.errors import ArgumentError, EngineError, excerpt
from incubator.pattern import Pattern

_ENGINES: dict[str, type[Engine]] = {Dense.name: Dense, Tiles.name: Tiles}
ENGINE_NAMES = ("auto", *_ENGINES)

_SMALL_GRID = 512 * 512
_SPARSE = 16  # Tiles win when cells touch less than about one part in this many of a grid.


def choose(pattern: Pattern, name: str) -> type[Engine]:
    """The engine with this name, or for `auto` the one that suits the pattern."""
    if name not in ENGINE_NAMES:
        choices = ", ".join(ENGINE_NAMES)
        raise ArgumentError(f"unknown engine {excerpt(str(name))}; choose from {choices}")
    engine = _ENGINES.get(name) or _best(pattern)
    if objection := engine.objection(pattern):
        raise EngineError(objection)
    return engine


def _best(pattern: Pattern) -> type[Engine]:
    if Dense.objection(pattern):
        return Tiles
    area = pattern.topology.width * pattern.topology.height
    crowded = area <= max(_SMALL_GRID, len(pattern.packed.spans) * SPAN * _SPARSE)
    return Dense if crowded or Tiles.objection(pattern) else Tiles
