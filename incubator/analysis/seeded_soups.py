"""The soups of a search, which are Catagolue's own in each of its square-grid symmetries."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from hashlib import sha256
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator import arguments
from incubator.cells.span_list import SpanList, from_array
from incubator.cells.spans import Y
from incubator.errors import ArgumentError
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.symmetry import is_hexagonal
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


def digests_of(seed: str, numbers: Iterable[int]) -> bytes:
    """For each number, the 32 bytes of the SHA-256 of the seed followed by it."""
    return b"".join([sha256(f"{seed}{number}".encode()).digest() for number in numbers])


def make_soups(seed: str, numbers: Iterable[int], symmetry: str) -> Soups:
    """Soup K is its digest, as 16 rows of 16 bits, high bit first."""
    soups = np.unpackbits(np.frombuffer(digests_of(seed, numbers), np.uint8)).reshape(
        -1, _SIDE, _SIDE
    )
    plain = symmetry.lstrip("i")
    if plain == "C2_2" and not seed.startswith("l_"):  # As in Catagolue.
        soups = _swapped(soups)
    soups = SYMMETRIES[plain](soups)
    for _ in symmetry.removesuffix(plain):
        soups = soups.repeat(2, axis=1).repeat(2, axis=2)
    return soups


class SeededSoups(NamedTuple):
    """The starts of an ordinary search. Its fields are keys of the census file."""

    symmetry: str
    seed: str

    @property
    def area(self) -> int:
        return make_soups(self.seed, [0], self.symmetry).size

    def pattern(self, rule: Rule, number: int) -> Pattern:
        cells = from_array(self._under(rule, [number])[0])
        comment = f"#C Soup {number} of the seed {self.seed}, in {self.symmetry}"
        return Pattern(cells, rule, PLANE, comments=(comment,))

    def stacked(self, rule: Rule, numbers: Sequence[int], spacing: int) -> SpanList:
        """These soups in one set of cells, each `spacing` rows below the one before."""
        soups = self._under(rule, numbers)
        _, height, width = soups.shape
        spans = from_array(soups.reshape(-1, width)).spans
        spans[:, Y] += spans[:, Y] // height * (spacing - height)
        return SpanList(spans)

    def _under(self, rule: Rule, numbers: Sequence[int]) -> Soups:
        """Catagolue's soups are the mirror images of ours, which matters only on hexagons."""
        soups = make_soups(self.seed, numbers, self.symmetry)
        return soups[:, :, ::-1] if is_hexagonal(rule) else soups
