"""The tiles engine: it steps only the parts of a surface that change.

A tile is a square of `CORE` × `CORE` cells. If a pass changed nothing within reach of a row,
another pass of that length cannot change it, so it sleeps. A full pass is six generations, so
still lifes and oscillators of period 2, 3 and 6 cost nothing.
"""

from incubator.engines.tiles.engine import Tiles

__all__ = ["Tiles"]
