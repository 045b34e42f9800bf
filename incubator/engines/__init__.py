"""Engines decide which cells to hand to a rule's kernel. Only `simulation` drives them."""

from importlib import import_module

from incubator.engines.engine import Engine
from incubator.errors import EngineError
from incubator.pattern import Pattern
from incubator.rules import Rule

__all__ = ["ENGINES", "Engine", "engine_named", "require_support"]

# The class in each engine's package, which is imported only when a run needs it.
ENGINES = {"dense": "Dense", "tiles": "Tiles", "hashlife": "HashLife", "cuda": "Cuda"}


def engine_named(name: str, rule: Rule | None = None) -> type[Engine]:
    is_wide = name == "tiles" and rule is not None and rule.range > 1
    package, kind = ("wide_tiles", "WideTiles") if is_wide else (name, ENGINES[name])
    engine: type[Engine] = getattr(import_module(f"{__name__}.{package}"), kind)
    return engine


def require_support(engine: type[Engine], pattern: Pattern) -> None:
    rule = pattern.rule
    if engine.name not in rule.engines:
        able = ", ".join(rule.engines)
        raise EngineError(f"the {engine.name} engine cannot run {rule}; these can: {able}")
    if reason := engine.why_unsupported(pattern):
        raise EngineError(reason)
