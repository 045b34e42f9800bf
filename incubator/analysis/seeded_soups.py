"""The soups of a search, which are Catagolue's own in each of its square-grid symmetries."""

from collections.abc import Callable, Iterable
from functools import partial
from hashlib import sha256
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator import arguments
from incubator.cells.span_list import from_array
from incubator.errors import ArgumentError
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.topology import PLANE

_SIDE = 16
_MOST_INFLATIONS = 4
Soups: TypeAlias = NDArray[np.uint8]  # [soup, y, x]


def _padded(soups: Soups, left: int, top: int) -> Soups:
    return np.pad(soups, ((0, 0), (top, 0), (left, 0)))


def _swapped(soups: Soups) -> Soups:
    return soups.swapaxes(1, 2)


def _upper(soups: Soups) -> Soups:
    """The cells on and above the diagonal, and their mirror images."""
    return np.triu(soups) | _swapped(np.triu(soups))


def _around(centre: int, turned: Soups, mirrored: Soups) -> Soups:
    """One square in the south-east and north-west, and another in the other two corners.

    They meet at a cell, an edge or a corner of cells, which Catagolue calls 1, 2 and 4.
    """
    left, top = _SIDE - (centre == 1), _SIDE - (centre < 4)
    both = _padded(turned, left, top) | _padded(mirrored, left, top)[:, ::-1]
    return both | both[:, ::-1, ::-1]


def _mirrored(gap: int, skew: int, soups: Soups) -> Soups:
    """With an image above them, after a gap of so many rows, which may be -1."""
    below = _padded(soups, skew, _SIDE + gap)
    return below | np.roll(below[:, ::-1], -skew, axis=2)


def _in_rows(width: int, soups: Soups) -> Soups:
    return soups.reshape(len(soups), -1, width)


def _centred(centre: int) -> dict[str, Callable[[Soups], Soups]]:
    around = partial(_around, centre)
    on_an_edge = {
        f"C2_{centre}": lambda soups: around(soups, 0 * soups),
        f"D4_+{centre}": lambda soups: around(soups, soups),
    }
    with_diagonals = {
        f"C4_{centre}": lambda soups: around(soups, _swapped(soups)),
        f"D4_x{centre}": lambda soups: around(_upper(soups), _upper(_swapped(soups))),
        f"D8_{centre}": lambda soups: around(_upper(soups), _upper(soups)),
    }
    return on_an_edge if centre == 2 else on_an_edge | with_diagonals


SYMMETRIES: dict[str, Callable[[Soups], Soups]] = {
    "C1": lambda soups: soups,
    **{f"{_SIDE**2 // width}x{width}": partial(_in_rows, width) for width in (32, 64, 128, 256)},
    "D2_+1": partial(_mirrored, -1, 0),
    "D2_+2": partial(_mirrored, 0, 0),
    "D2_x": _upper,
    **{f"D2_+1_gO1s{skew}": partial(_mirrored, 1, skew) for skew in range(3)},
    **dict(sorted((_centred(1) | _centred(2) | _centred(4)).items())),
}


def checked_symmetry(name: str) -> str:
    """One of `SYMMETRIES`, after an `i` for each time that its cells become 2×2 blocks."""
    plain = arguments.text("symmetry", name).lstrip("iI")
    if len(name) - len(plain) > _MOST_INFLATIONS:
        raise ArgumentError(f"`symmetry` may start with i at most {_MOST_INFLATIONS} times")
    known = plain.lower() in map(str.lower, SYMMETRIES)
    return "i" * (len(name) - len(plain)) + arguments.choice(
        "symmetry", plain if known else name, SYMMETRIES
    )


def make_soups(seed: str, numbers: Iterable[int], symmetry: str) -> Soups:
    """Soup K is the SHA-256 of the seed followed by K, as 16 rows of 16 bits, high bit first."""
    digests = b"".join(sha256(f"{seed}{number}".encode()).digest() for number in numbers)
    soups = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, _SIDE, _SIDE)
    plain = symmetry.lstrip("i")
    if plain == "C2_2" and not seed.startswith("l_"):  # As in Catagolue.
        soups = _swapped(soups)
    soups = SYMMETRIES[plain](soups)
    for _ in symmetry.removesuffix(plain):
        soups = soups.repeat(2, axis=1).repeat(2, axis=2)
    return soups


def soup_as_pattern(rule: Rule, seed: str, number: int, symmetry: str) -> Pattern:
    cells = from_array(make_soups(seed, [number], symmetry)[0])
    comment = f"#C Soup {number} of the seed {seed}, in {symmetry}"
    return Pattern(cells, rule, PLANE, comments=(comment,))
