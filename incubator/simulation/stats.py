"""The table of `Stepper.stats`: a generation's population and box in each row.

Rows come in batches, as 2-D arrays of `int64`, or of Python's integers if any is too large.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.geometry import Box
from incubator.native import Ints
from incubator.rules import Rule

Rows: TypeAlias = NDArray[Any]
COLUMNS = ("generation", "population", *Box._fields)
NO_ROWS: Rows = np.zeros((0, len(COLUMNS)), np.int64)


def state_columns(states: int) -> tuple[str, ...]:
    return tuple(f"state_{state}" for state in range(1, states))


def columns(rule: Rule, by_state: bool) -> tuple[str, ...]:
    return COLUMNS + state_columns(rule.states if by_state else 0)


def row(generation: int, population: int, box: Box, counts: dict[int, int], states: int) -> Rows:
    values = [generation, population, *box, *(counts.get(state, 0) for state in range(1, states))]
    return np.array([values], _kind(max(generation, population)))


def rows(first: int, every: int, measures: Ints, by_state: bool) -> Rows:
    """Rows from an engine's measures. With `by_state`, the rule must have one live state."""
    count = len(measures)
    generations: Rows = first + every * np.arange(count).astype(_kind(first + every * count))
    state_1 = [measures[:, 0]] if by_state else []
    return np.column_stack([generations, measures, *state_1])


def structured(batches: Sequence[Rows], names: Sequence[str]) -> NDArray[Any]:
    """Each field is `int64`, unless it has a value that is too large for that."""
    table = np.concatenate([batch for batch in batches if len(batch)])
    fields = [(name, _kind(column.max())) for name, column in zip(names, table.T, strict=True)]
    result = np.empty(len(table), fields)
    for name, column in zip(names, table.T, strict=True):
        result[name] = column
    return result


def _kind(highest: int) -> type:
    return np.int64 if highest < 2**63 else object
