"""Random soups that are the same on every machine and in every release."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from incubator.cells import Cells
from incubator.cells.cells import planes_for
from incubator.cells.spans import PLANES, SPAN
from incubator.limits import require_memory
from incubator.pattern import Pattern
from incubator.rules.rule import soup_states

_CELLS_AT_A_TIME = 2**18


def filled(empty: Pattern, width: int, height: int, density: float, seed: int) -> Pattern:
    """With a soup in its rule's states, centred on its grid."""
    cells = soup(width, height, density, seed, soup_states(empty.rule))
    return replace(empty, packed=cells.moved(*empty.topology.centred(width, height)))


def soup(width: int, height: int, density: float, seed: int, states: Sequence[int] = (1,)) -> Cells:
    """Cells from (0, 0), each alive with chance `density`, in any of `states` with equal chance.

    Each cell, in reading order, takes one 64-bit word of PCG64's raw stream, which NumPy keeps
    stable. Its top 53 bits say whether the cell is alive, and its remainder says in which state.
    """
    spans = min(width * height * density, -(-width // SPAN) * height)
    span_bytes = (PLANES + planes_for(max(states))) * 8
    # The second term keeps a thin soup from drawing for longer than a dense one could.
    needed = max(2 * spans * span_bytes, width * height / 8) + width * 32
    require_memory(int(needed), f"a soup of {width}x{height} cells")

    choices = np.array(states, np.uint8)
    stream = np.random.PCG64(seed)
    rows = max(1, _CELLS_AT_A_TIME // width)
    bands = []
    for top in range(0, height, rows):
        draws = stream.random_raw((min(rows, height - top), width))
        alive = draws >> 11 < round(density * 2**53)
        cells = alive * (choices[draws % len(choices)] if len(choices) > 1 else choices[0])
        bands.append(Cells.from_array(cells, 0, top))
    return Cells.stacked(bands)
