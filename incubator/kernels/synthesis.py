"""Quick, bounded searches for small formulas.

A function of five inputs is its 32-bit truth table. A pool lists every function that takes up to
three gates. A target is then one of those, or one gate on two of those, or else is split in two
on its first input. Only the rows in `care` have to be right.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.kernels.circuit import Wire

INPUTS = 5
_ALL_ROWS = 2**2**INPUTS - 1
_INPUT_TABLES = [
    sum((row >> index & 1) << row for row in range(2**INPUTS)) for index in range(INPUTS)
]
_POOL_GATES = 3
_MOST_CANDIDATES = 600  # Bounds the pairs that one search tries.

_GATES: list[Callable[[Any, Any], Any]] = [  # These work on truth tables and on wires alike.
    lambda a, b: a & b,
    lambda a, b: a | b,
    lambda a, b: a ^ b,
    lambda a, b: a & ~b,
    lambda a, b: ~a & b,
]
_AND, _OR, _XOR, _AND_NOT, _ = range(len(_GATES))


class _Pool(NamedTuple):
    """Functions from cheapest up. `recipes[i]` is a gate and the two functions that feed it.

    The first few have no recipe: they are the inputs, then the constants 0 and 1.
    """

    tables: NDArray[np.uint32]
    costs: NDArray[np.int64]
    recipes: NDArray[np.int64]


def synthesize(inputs: Sequence[Wire], target: int, care: int) -> Wire:
    """A wire that computes the truth table `target`. Bit i of a row's number is `inputs[i]`."""
    leaves = [*inputs, inputs[0].builder.zero, inputs[0].builder.one]

    def build(gate: int, left: int, right: int) -> Wire:
        feeds = (
            leaves[index] if index < len(leaves) else build(*_pool().recipes[index])
            for index in (left, right)
        )
        wire: Wire = _GATES[gate](*feeds)
        return wire

    def solve(care: int, split: int) -> Wire:
        if recipe := _search(target, care):
            return build(*recipe)
        halves = (care & ~_INPUT_TABLES[split], care & _INPUT_TABLES[split])
        return inputs[split].choose(*(solve(half, split + 1) for half in halves))

    return solve(care, 0)


def separate(cells: dict[int, Wire], wanted: list[int], unwanted: list[int]) -> Wire:
    """A wire that is set for the wanted patches and clear for the unwanted. No other can occur.

    `cells` has a wire for each bit of a patch. The search is greedy: it takes the cell that best
    tells the two lists apart, covers the wanted patches that agree with it, and then the rest.
    """
    builder = next(iter(cells.values())).builder
    if not (wanted and unwanted):
        return builder.one if wanted else builder.zero

    def agreeing(patches: list[int], bit: int, value: int) -> list[int]:
        return [patch for patch in patches if patch & bit == value]

    def score(test: tuple[int, int]) -> float:
        kept, false_positives = (len(agreeing(patches, *test)) for patches in (wanted, unwanted))
        return (
            kept * (kept / (kept + false_positives))
            if kept and false_positives < len(unwanted)
            else 0
        )

    bit, value = max(((bit, value) for bit in cells for value in (bit, 0)), key=score)
    covered = separate(cells, agreeing(wanted, bit, value), agreeing(unwanted, bit, value))
    others = separate(cells, agreeing(wanted, bit, bit ^ value), unwanted)
    return ((cells[bit] if value else ~cells[bit]) & covered) | others


def _search(target: int, care: int) -> tuple[int, int, int] | None:
    """The cheapest gate on two functions of the pool that gives the target."""
    costs = _pool().costs
    tables, first = np.unique(_pool().tables & care, return_index=True)
    ones, zeros = target & care, ~target & care
    if (same := first[tables == ones]).size:
        return _AND, same[0], same[0]

    partner = np.searchsorted(tables, tables ^ ones).clip(max=len(tables) - 1)
    found = tables[partner] == tables ^ ones
    pairs = [(_XOR, first[found], first[partner[found]])]

    def cheapest(fits: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.sort(first[fits])[:_MOST_CANDIDATES]

    covers, within = cheapest(tables & ones == ones), cheapest(tables & zeros == 0)
    for gate, lefts, rights in (
        (_AND, covers, covers),
        (_OR, within, within),
        (_AND_NOT, covers, cheapest(tables & ones == 0)),
    ):
        results = _GATES[gate](_pool().tables[lefts, None], _pool().tables[rights])
        left, right = np.nonzero(results & care == ones)
        pairs.append((gate, lefts[left], rights[right]))

    options = []
    for gate, lefts, rights in pairs:
        if lefts.size:
            best = np.argmin(costs[lefts] + costs[rights])
            options.append((gate, lefts[best], rights[best]))
    return min(options, key=lambda option: costs[option[1]] + costs[option[2]], default=None)


@cache
def _pool() -> _Pool:
    tables = np.array([*_INPUT_TABLES, 0, _ALL_ROWS], np.uint32)
    costs = np.zeros(len(tables), np.int64)
    recipes = np.zeros((len(tables), 3), np.int64)
    for cost in range(1, _POOL_GATES + 1):
        left, right = np.nonzero(np.triu(costs[:, None] + costs == cost - 1))
        made = [apply(tables[left], tables[right]) for apply in _GATES]
        ways = [np.stack([np.full(len(left), gate), left, right], 1) for gate in range(len(made))]
        tables = np.concatenate([tables, *made])
        recipes = np.concatenate([recipes, *ways])
        costs = np.pad(costs, (0, len(tables) - len(costs)), constant_values=cost)
        new = np.sort(np.unique(tables, return_index=True)[1])
        tables, costs, recipes = tables[new], costs[new], recipes[new]
    return _Pool(tables, costs, recipes)
