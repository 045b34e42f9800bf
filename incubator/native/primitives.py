"""Operations that drivers need and numba lacks. `intrinsics` gives each its machine code."""

from typing import Any, Protocol

from numpy.typing import NDArray

_COMPILED_ONLY = "this runs only inside a driver"


QUAD, OCTET = 4, 8
MIXER, OTHER_MIXER = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D  # Odd multipliers for hashing.


class Vector(Protocol):
    """Four or eight words. LLVM makes vectors for a long loop, but a short one needs these."""

    def __add__(self, other: "Vector | int") -> "Vector": ...
    def __sub__(self, other: "Vector | int") -> "Vector": ...
    def __and__(self, other: "Vector | int") -> "Vector": ...
    def __or__(self, other: "Vector | int") -> "Vector": ...
    def __xor__(self, other: "Vector | int") -> "Vector": ...
    def __lshift__(self, distance: int) -> "Vector": ...
    def __rshift__(self, distance: "Vector | int") -> "Vector":
        """The shift brings in zeros."""


def load_quad(words: NDArray[Any], index: int) -> Vector:
    """The 32 bytes from this element on, whatever the type of the array is."""
    raise TypeError(_COMPILED_ONLY)


def load_octet(words: NDArray[Any], index: int) -> Vector:
    """The 64 bytes from this element on."""
    raise TypeError(_COMPILED_ONLY)


def store_quad(words: NDArray[Any], index: int, vector: Vector) -> None:
    raise TypeError(_COMPILED_ONLY)


def store_octet(words: NDArray[Any], index: int, vector: Vector) -> None:
    raise TypeError(_COMPILED_ONLY)


def ones_in_each(vector: Vector) -> Vector:
    """The number of set bits in each word."""
    raise TypeError(_COMPILED_ONLY)


def sum_of_words(vector: Vector) -> int:
    raise TypeError(_COMPILED_ONLY)


def nonzero_words(vector: Vector) -> int:
    """A bit for each word that is not zero."""
    raise TypeError(_COMPILED_ONLY)


def count_ones(word: int) -> int:
    """The number of set bits in a word."""
    raise TypeError(_COMPILED_ONLY)


def lowest_bit(word: int) -> int:
    """The index of the lowest set bit of a word that is not zero."""
    raise TypeError(_COMPILED_ONLY)


def highest_bit(word: int) -> int:
    """The index of the highest set bit of a word that is not zero."""
    raise TypeError(_COMPILED_ONLY)


def shift_down(word: int, distance: int) -> int:
    """`>>` that brings in zeros, which takes AVX2 one instruction where `>>` takes four."""
    raise TypeError(_COMPILED_ONLY)


def fetch_add(counters: NDArray[Any], index: int, amount: int) -> int:
    """Add to a counter atomically, and give the value that it had."""
    raise TypeError(_COMPILED_ONLY)


def replace_if(counters: NDArray[Any], index: int, expected: int, new: int) -> bool:
    """Set a counter atomically if it still has the expected value, and say whether it had."""
    raise TypeError(_COMPILED_ONLY)


def fetch(counters: NDArray[Any], index: int) -> int:
    """Read a counter, and so see all that other threads wrote before they changed it."""
    raise TypeError(_COMPILED_ONLY)


def publish(counters: NDArray[Any], index: int, value: int) -> None:
    """Set a counter, so that a thread that fetches `value` sees all that this one wrote before."""
    raise TypeError(_COMPILED_ONLY)


def address_of(array: NDArray[Any]) -> int:
    """Where an array's first element is in memory."""
    raise TypeError(_COMPILED_ONLY)


def prefetch(address: int) -> None:
    """Start bringing memory into the cache, without waiting for it."""
    raise TypeError(_COMPILED_ONLY)


def call(address: int, arguments: tuple[int, ...]) -> None:
    """Call the C function at `address` with 64-bit arguments."""
    raise TypeError(_COMPILED_ONLY)
