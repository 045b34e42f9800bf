"""Engines decide which cells to hand to a rule's kernel. Only `simulation` drives them."""

from importlib import import_module

from incubator.engines.engine import Engine
from incubator.errors import EngineError
from incubator.pattern import Pattern
from incubator.rules import Rule

__all__ = ["ENGINES", "Engine", "engine_named", "require_support"]

# The module and the class of each engine that a user can name. A run imports only those it needs.
ENGINES = {"dense": "Dense", "tiles": "Tiles", "hashlife": "HashLife", "cuda": "Cuda"}


def engine_named(name: str, rule: Rule | None = None) -> type[Engine]:
    """To a user, `tiles` also names the wide engine, and `dense` the one that draws chances."""
    if name == "tiles" and rule is not None and rule.is_wide:
        from incubator.engines.wide_tiles import WideTiles

        return WideTiles
    if name == "dense" and rule is not None and rule.chances:
        from incubator.engines.chance import DenseWithChance

        return DenseWithChance
    engine: type[Engine] = getattr(import_module(f"{__name__}.{name}"), ENGINES[name])
    return engine


def require_support(engine: type[Engine], pattern: Pattern) -> None:
    rule = pattern.rule
    if not engine.supports(rule):
        able = ", ".join(rule.engines)
        raise EngineError(f"the {engine.name} engine cannot run {rule}; these can: {able}")
    if reason := engine.why_unsupported(pattern):
        raise EngineError(reason)
