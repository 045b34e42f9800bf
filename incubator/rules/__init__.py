"""Rules: one value, a module per notation, and the catalogue of names."""

from incubator.rules.rule import Rule

__all__ = ["Rule"]
