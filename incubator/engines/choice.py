"""The engines by name."""

from incubator.engines.auto import Auto
from incubator.engines.dense import Dense
from incubator.engines.engine import Engine
from incubator.engines.tiles import Tiles
from incubator.errors import ArgumentError, EngineError, excerpt
from incubator.pattern import Pattern

ENGINE_NAMES = ("auto", "dense", "tiles", "hashlife", "cuda")


def choose(pattern: Pattern, name: str) -> type[Engine]:
    """The engine with this name, if it takes the pattern."""
    engines: dict[str, type[Engine]] = {"auto": Auto, "dense": Dense, "tiles": Tiles}
    if name == "hashlife":  # Most runs never need to import it.
        from incubator.engines.hashlife import HashLife

        engines[name] = HashLife
    if name == "cuda":
        from incubator.engines.cuda import Cuda

        engines[name] = Cuda
    if name not in engines:
        choices = ", ".join(ENGINE_NAMES)
        raise ArgumentError(f"unknown engine {excerpt(str(name))}; choose from {choices}")
    if objection := engines[name].objection(pattern):
        raise EngineError(objection)
    return engines[name]
