"""The cells around a cell, and how a 3×3 patch is numbered.

A patch of two-state cells is a 9-bit number, read like a page as in Golly's MAP rules:

    256 128  64
     32  16   8
      4   2   1
"""

import re
from collections.abc import Iterable
from typing import TypeAlias

from incubator.errors import RuleError, excerpt

Offset: TypeAlias = tuple[int, int]

NW, N, NE = (-1, -1), (0, -1), (1, -1)
W, CENTRE, E = (-1, 0), (0, 0), (1, 0)
SW, S, SE = (-1, 1), (0, 1), (1, 1)

PATCHES = range(512)

NEIGHBOURHOODS: dict[str, tuple[Offset, ...]] = {  # Each clockwise, as in Golly's rule tables.
    "moore": (N, NE, E, SE, S, SW, W, NW),
    "hexagonal": (N, E, SE, S, W, NW),
    "von-neumann": (N, E, S, W),
    "one-dimensional": (W, E),
}


def neighbourhood_named(name: str) -> str:
    """Our name for a neighbourhood, from ours or Golly's."""
    for ours in NEIGHBOURHOODS:
        if ours.replace("-", "") == re.sub(r"[\s_-]", "", name.lower()):
            return ours
    choices = ", ".join(NEIGHBOURHOODS)
    raise RuleError(f"unknown neighbourhood {excerpt(name)}; choose from {choices}")


def bits(offsets: Iterable[Offset]) -> int:
    """The patch in which just these cells are alive."""
    return sum(1 << (4 - dx - 3 * dy) for dx, dy in offsets)


CENTRE_BIT = bits([CENTRE])


def patches_as_numbers(*cells: Offset) -> list[int]:
    """For each patch, these cells of it read as a binary number, highest bit first."""
    weights = [(bits([cell]), 1 << place) for place, cell in enumerate(reversed(cells))]
    return [sum(weight for bit, weight in weights if patch & bit) for patch in PATCHES]
