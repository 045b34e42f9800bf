"""The soups of a search. In C1 they are Catagolue's own, and the other symmetries repeat those."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.cells import arrays
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.topology import PLANE

_SIDE = 16
Soups: TypeAlias = NDArray[np.uint8]  # [soup, y, x]


def _quarters(nw: Soups, ne: Soups, sw: Soups, se: Soups) -> Soups:
    return np.block([[nw, ne], [sw, se]])


def _turned(soups: Soups, quarter_turns: int) -> Soups:
    return np.rot90(soups, quarter_turns, axes=(1, 2))


def _mirrored_both_ways(soups: Soups) -> Soups:
    return _quarters(soups[:, ::-1, ::-1], soups[:, ::-1], soups[:, :, ::-1], soups)


# Each puts the soup in the south-east, and images of it around a corner or an edge of cells.
SYMMETRIES: dict[str, Callable[[Soups], Soups]] = {
    "C1": lambda soups: soups,
    "C2_4": lambda soups: _quarters(_turned(soups, 2), 0 * soups, 0 * soups, soups),
    "C4_4": lambda soups: _quarters(_turned(soups, 2), _turned(soups, 1), _turned(soups, 3), soups),
    "D2_+2": lambda soups: np.concatenate([soups[:, ::-1], soups], axis=1),
    "D4_+4": _mirrored_both_ways,
    "D8_4": lambda soups: _mirrored_both_ways(np.triu(soups) | np.triu(soups).swapaxes(1, 2)),
}


def make_soups(seed: str, numbers: Iterable[int], symmetry: str) -> Soups:
    """Soup K is the SHA-256 of the seed followed by K, as 16 rows of 16 bits, high bit first."""
    digests = b"".join(sha256(f"{seed}{number}".encode()).digest() for number in numbers)
    bits = np.unpackbits(np.frombuffer(digests, np.uint8))
    return SYMMETRIES[symmetry](bits.reshape(-1, _SIDE, _SIDE))


def soup_as_pattern(rule: Rule, seed: str, number: int, symmetry: str) -> Pattern:
    cells = arrays.from_array(make_soups(seed, [number], symmetry)[0])
    comment = f"#C Soup {number} of the seed {seed}, in {symmetry}"
    return Pattern(cells, rule, PLANE, comments=(comment,))
