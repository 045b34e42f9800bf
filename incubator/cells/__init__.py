"""Immutable, bit-packed sets of cells: a `SpanList` for most, and a `Quadtree` for vast ones."""

from incubator.cells.blocks import Blocks
from incubator.cells.span_list import NO_CELLS, Cells, SpanList

__all__ = ["NO_CELLS", "Blocks", "Cells", "SpanList"]
