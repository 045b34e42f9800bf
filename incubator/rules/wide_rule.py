"""Rules that add up the cells of a neighbourhood wider than 3×3: Larger than Life and HROT."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.rules.period import CHECKERBOARD, UNIFORM, Period
from incubator.rules.rule import Rule

Counts: TypeAlias = tuple[tuple[int, int], ...]
"""A set of counts, as the first and last of each run of them, in order."""


def counts_within(runs: Iterable[tuple[int, int]], least: int, most: int) -> Counts:
    merged: list[tuple[int, int]] = []
    for first, last in sorted((max(first, least), min(last, most)) for first, last in runs):
        if first > last:
            continue
        if merged and first <= merged[-1][1] + 1:
            first, earlier_last = merged.pop()
            last = max(last, earlier_last)
        merged.append((first, last))
    return tuple(merged)


def includes(counts: Counts, count: int) -> bool:
    return any(first <= count <= last for first, last in counts)


def sum_limits(weights: NDArray[np.int64], values: tuple[int, ...]) -> tuple[int, int]:
    """The least and the greatest sum of these weights, each times one of these values."""
    up, down = int(weights[weights > 0].sum()), int(weights[weights < 0].sum())
    return up * min(values) + down * max(values), up * max(values) + down * min(values)


@dataclass(frozen=True, repr=False)
class WideRule(Rule):
    """A cell's count is the sum, over the cells around it, of a weight times its state's value.

    `packed_weights` is a square of `int16` in reading order. Its centre and the value of state 0
    are 0. If `is_triangular`, a cell whose coordinates have an odd sum turns it upside down.
    As in Golly, those count from a grid's top-left cell.
    State 0 is born and state 1 survives at these counts. Other live cells age as in Generations.
    """

    packed_weights: bytes
    values: tuple[int, ...]
    births: Counts
    survivals: Counts
    is_triangular: bool

    engines = ("tiles",)
    is_wide = can_alternate = True

    @cached_property
    def range(self) -> int:
        return math.isqrt(len(self.packed_weights) // 2) // 2

    @property
    def weights(self) -> NDArray[np.int64]:
        """The weights, indexed [range + dy, range + dx]."""
        square = np.frombuffer(self.packed_weights, "<i2").reshape(2 * self.range + 1, -1)
        return square.astype(np.int64)

    @cached_property
    def fingerprint(self) -> Hashable:
        digest = sha256(self.packed_weights).hexdigest()
        return digest, self.values, self.births, self.survivals, self.is_triangular

    @property
    def fills_empty_space(self) -> bool:
        return includes(self.births, 0)

    @property
    def has_apgcodes(self) -> bool:
        return self.is_uniform and not self.fills_empty_space

    @cached_property
    def background_alternates(self) -> bool:
        return self.fills_empty_space and not includes(self.survivals, int(self.weights.sum()))

    def inverted(self, cells: bool, result: bool) -> "WideRule":
        rule = self._with_cells_inverted() if cells else self
        return rule._with_result_inverted() if result else rule

    def _with_cells_inverted(self) -> "WideRule":
        total = int(self.weights.sum())
        births, survivals = (
            tuple((total - last, total - first) for first, last in reversed(counts))
            for counts in (self.survivals, self.births)
        )
        return replace(self, births=births, survivals=survivals)

    def _with_result_inverted(self) -> "WideRule":
        least, most = sum_limits(self.weights, self.values)

        def others(counts: Counts) -> Counts:
            firsts = [least, *(last + 1 for _, last in counts)]
            lasts = [*(first - 1 for first, _ in counts), most]
            return counts_within(zip(firsts, lasts, strict=True), least, most)

        return replace(self, births=others(self.births), survivals=others(self.survivals))

    @property
    def period(self) -> Period:
        return CHECKERBOARD if self.is_triangular else UNIFORM

    @property
    def looks_only_along_the_row(self) -> bool:
        return False
