"""Sparse, bit-packed sets of cells."""

from incubator.cells.blocks import Blocks
from incubator.cells.cells import Cells

__all__ = ["Blocks", "Cells"]
