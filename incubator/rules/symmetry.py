"""The rotations and reflections under which a rule that has apgcodes is the same.

An apgcode is the shortest over those. Hexagons are stored as sheared squares, so each of their 12
symmetries is a matrix of integers, as each of the square's 8 is.
"""

from functools import lru_cache
from typing import TypeAlias

import numpy as np

from incubator.geometry import TRANSFORMS
from incubator.rules import birth_survival
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS, PATCHES, bits
from incubator.rules.rule import Rule
from incubator.rules.wide_rule import WideRule

Matrix: TypeAlias = tuple[tuple[int, int], tuple[int, int]]  # The images of (1, 0) and (0, 1).

_HEXAGON = NEIGHBOURHOODS["hexagonal"]
# East and south are two steps apart round the hexagon, and so are their images.
_HEXAGONAL = [(_HEXAGON[k], _HEXAGON[(k + way) % 6]) for k in range(6) for way in (2, -2)]
_SQUARE = [(each.of_point(1, 0), each.of_point(0, 1)) for each in TRANSFORMS.values()]


@lru_cache(maxsize=256)
def symmetries_of(rule: Rule) -> tuple[Matrix, ...]:
    """A rule that ignores every neighbour would fit hexagons too, but it counts as square."""
    square = [matrix for matrix in _SQUARE if _keeps(matrix, rule)]
    others = [each for each in _HEXAGONAL if square != _SQUARE and each not in _SQUARE]
    return *square, *(matrix for matrix in others if _keeps(matrix, rule))


def _keeps(matrix: Matrix, rule: Rule) -> bool:
    if isinstance(rule, WideRule):
        weights = rule.weights.T
        places = np.argwhere(weights)
        images = (places - rule.range) @ matrix + rule.range
        fits = ((images >= 0) & (images < len(weights))).all()
        return bool(fits) and np.array_equal(weights[*images.T], weights[*places.T])
    table, patches = np.frombuffer(rule.two_state_table(), np.uint8), np.array(PATCHES)
    images = patches & bits([CENTRE])
    for cell in NEIGHBOURHOODS["moore" if matrix in _SQUARE else "hexagonal"]:
        images |= np.sign(patches & bits([cell])) * bits([(np.array(cell) @ matrix).tolist()])
    return np.array_equal(table, table[images])


def is_hexagonal(rule: Rule) -> bool:
    """Whether the rule has a symmetry that the square grid lacks."""
    return rule.has_apgcodes and not {*symmetries_of(rule)} <= {*_SQUARE}


def has_every_symmetry(rule: Rule) -> bool:
    """Whether the rule is isotropic, on squares or on hexagons."""
    return {*symmetries_of(rule)} in ({*_SQUARE}, {*_HEXAGONAL})


def touching_cells(rule: Rule) -> int:
    """The patch of the cells that touch its centre, or are the centre."""
    return bits([*_HEXAGON, CENTRE]) if is_hexagonal(rule) else PATCHES[-1]


def isotropic_spelling(rule: Rule) -> str:
    """The spelling of a rule that has every symmetry, which needs no rule file."""
    if rule.is_wide:
        return str(rule)
    neighbourhood = "hexagonal" if is_hexagonal(rule) else "moore"
    return birth_survival.spell(rule.two_state_table(), rule.states, neighbourhood)
