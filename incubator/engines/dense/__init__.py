"""The dense engine: every cell of a bounded grid, every generation."""

from incubator.engines.dense.engine import Dense

__all__ = ["Dense"]
