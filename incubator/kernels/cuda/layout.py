"""How a grid lies in a GPU's memory, and how threads share it.

The grid is `words[row, plane, column]`, flattened. Each word holds 32 cells, with the leftmost in
its lowest bit, so the cell x is bit x % 32 of column 1 + x // 32. The first and last columns are
halo. Between launches their contents are undefined, and the bits past the end of a row are clear.

A warp takes a strip of 32 columns, a column for each thread, and works down a band of rows. Its
two outer threads are its margin, so it writes `STRIP` columns.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

WORD = 32
WARP = 32
STRIP = WARP - 2
BLOCK = 4 * WARP

POPULATION, LEFT, TOP, RIGHT, BOTTOM = range(5)  # The totals that measuring gives.

Words: TypeAlias = NDArray[np.uint32]
