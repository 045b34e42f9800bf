"""Hensel's letters, which name each arrangement of live neighbours up to symmetry."""

from functools import cache

from incubator.geometry import TRANSFORMS
from incubator.rules.neighbourhood import NE, NEIGHBOURHOODS, NW, SE, SW, E, N, S, W, bits

# One example of each letter. Five, six and seven neighbours are the negatives of three, two, one.
_EXAMPLES = {
    1: {"c": [NW], "e": [N]},
    2: {"a": [NW, N], "c": [NW, NE], "e": [N, W], "i": [N, S], "k": [N, SE], "n": [NW, SE]},
    3: {
        "a": [NW, N, W],
        "c": [NW, NE, SW],
        "e": [N, W, E],
        "i": [NW, N, NE],
        "j": [N, NE, W],
        "k": [N, W, SE],
        "n": [NW, NE, W],
        "q": [NW, W, SE],
        "r": [NW, N, S],
        "y": [NW, NE, S],
    },
    4: {
        "a": [NW, N, NE, W],
        "c": [NW, NE, SW, SE],
        "e": [N, W, E, S],
        "i": [NW, NE, W, E],
        "j": [N, NE, W, S],
        "k": [N, NE, W, SE],
        "n": [NW, N, NE, SE],
        "q": [NW, N, W, SE],
        "r": [NW, N, W, E],
        "t": [NW, N, NE, S],
        "w": [NW, W, S, SE],
        "y": [NW, NE, W, SE],
        "z": [NW, N, S, SE],
    },
}


def letters(count: int) -> str:
    """The letters for this many live neighbours, in order. There are none for 0 and 8."""
    return "".join(_EXAMPLES.get(min(count, 8 - count), {}))


@cache
def classes() -> dict[tuple[int, str], frozenset[int]]:
    """The patches, with a dead centre, that each count and letter stands for."""
    ring = bits(NEIGHBOURHOODS["moore"])
    found = {(0, ""): frozenset([0]), (8, ""): frozenset([ring])}
    for count, examples in _EXAMPLES.items():
        for letter, example in examples.items():
            images = ([each.of_point(*cell) for cell in example] for each in TRANSFORMS.values())
            found[count, letter] = frozenset(map(bits, images))
            if count < 4:
                found[8 - count, letter] = frozenset(ring ^ patch for patch in found[count, letter])
    return found
