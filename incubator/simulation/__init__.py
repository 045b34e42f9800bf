"""The one way in to the engines."""

from incubator.engines.tiles import soup_batch
from incubator.simulation.advancing import advance
from incubator.simulation.simulation import ENGINE_NAMES, Simulation

__all__ = ["ENGINE_NAMES", "Simulation", "advance", "soup_batch"]
