"""Rules with chance as docs/chance.md states them, a whole number for each cell.

A rule here takes a padded grid and `numbers(draw)`, which gives each cell's number in that draw.
"""

import math

import numpy as np

from tests.support.oracle import SURFACES, around

BESIDE = (0, -1), (1, 0), (0, 1), (-1, 0)


def fold(key, n):
    z = key + (n + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


def xoroshiro(a, b):
    """The outputs of xoroshiro128+ from the state (a, b)."""
    while True:
        yield a + b
        b = a ^ b
        a, b = (a << 24 | a >> 40) ^ b ^ b << 16, b << 37 | b >> 27


def numbers(seed, generation, width, height, draw=0):
    """Indexed [y, x]."""
    y, x = np.indices((height, width), np.uint64)
    key = np.zeros((1, 1), np.uint64)
    for n in (seed % 2**64, generation % 2**64, x // 64, draw):
        key = fold(key, np.array(n, "u8", ndmin=2))
    number, words = np.zeros_like(x), xoroshiro(fold(key, 2 * y), fold(key, 2 * y + 1))
    for _ in range(32):
        number = 2 * number + (next(words) >> x % 64 & 1)
    return number.astype(np.int64)


def comes_up(number, chance):
    return number < np.round(np.asarray(chance) * 2**32)


def certain(rule):
    """One of the oracle's deterministic rules."""
    return lambda padded, numbers, generation: rule(padded)


def asynchronous(rule, chance, draw=0):
    def step(padded, numbers, generation):
        follows = comes_up(numbers(draw), chance)
        return np.where(follows, rule(padded, numbers, generation), around(padded, 0, 0))

    return step


def noisy(rule, chance, draw=0):
    def step(padded, numbers, generation):
        return rule(padded, numbers, generation) ^ comes_up(numbers(draw), chance)

    return step


def glauber(temperature):
    ups = np.array([1 / (1 + math.exp(-2 * (2 * count - 4) / temperature)) for count in range(5)])

    def step(padded, numbers, generation):
        cells, count = around(padded, 0, 0), sum(around(padded, *each) for each in BESIDE)
        is_due = (np.indices(cells.shape).sum(axis=0) + generation % 2) % 2 == 0
        shared = numbers(0)[np.arange(len(cells)) // 2]
        return np.where(is_due, comes_up(shared, ups[count]), cells)

    return step


def forest_fire(grow, strike):
    def step(padded, numbers, generation):
        cells, number = around(padded, 0, 0), numbers(0)
        burns = sum(around(padded, *each) == 2 for each in BESIDE) | comes_up(number, strike)
        return np.select([cells == 0, cells == 1], [comes_up(number, grow), 1 + (burns > 0)], 0)

    return step


def by_function(function, offsets):
    """`function(cell, neighbours)` gives chances. The highest state has the lowest numbers."""

    def step(padded, numbers, generation):
        cells, result = around(padded, 0, 0), []
        seen = np.stack([around(padded, *each).ravel() for each in offsets], 1).tolist()
        for cell, neighbours, number in zip(cells.flat, seen, numbers(0).flat, strict=True):
            total = 0
            for state, chance in sorted(function(cell, tuple(neighbours)).items(), reverse=True):
                if number < round((total := total + chance) * 2**32):
                    result.append(state)
                    break
        return np.reshape(result, cells.shape)

    return step


def run(grid, rule, surface, seed, generations, first=0):
    height, width = grid.shape
    for generation in range(first, first + generations):

        def drawn(draw, generation=generation):
            return numbers(seed, generation, width, height, draw)

        grid = rule(SURFACES[surface](grid), drawn, generation).astype(np.uint8)
    return grid
