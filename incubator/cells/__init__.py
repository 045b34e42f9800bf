"""Sparse, bit-packed sets of cells."""

from incubator.cells.blocks import Blocks
from incubator.cells.cells import NO_CELLS, Cells

__all__ = ["NO_CELLS", "Blocks", "Cells"]
