"""Engines decide which cells to hand to a rule's kernel, and `Run` drives them."""

from incubator.engines.choice import ENGINE_NAMES
from incubator.engines.run import Run, advance

__all__ = ["ENGINE_NAMES", "Run", "advance"]
