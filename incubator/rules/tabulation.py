"""A diagram from a Python function, by calling it on every case."""

import math
from collections.abc import Callable, Hashable
from numbers import Integral
from typing import Any

import numpy as np

from incubator.arguments import shown
from incubator.errors import LimitError, RuleError, RuleTypeError, warn
from incubator.limits import MAX_STATES
from incubator.rules.diagram import ORDER, Diagram
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS

MOST_CASES = 2**22
_RECHECKED_CASES = 2**14  # Enough to catch noise of one part in a thousand, in milliseconds.


def tabulate(
    function: Callable[[int, Any], int],
    states: int,
    neighbourhood: str,
    symmetric: bool = False,
    sees: Callable[[int, int], Hashable] | None = None,
    check_determinism: bool = False,
) -> Diagram:
    """A diagram with a node for each distinct sequence of the neighbours read so far.

    With `check_determinism`, some cases are evaluated again, and a different result is a warning.
    """
    if not isinstance(states, Integral):
        raise RuleTypeError(f"a rule has from 2 to {MAX_STATES} states, not {states!r}")
    states = int(states)
    if not 2 <= states <= MAX_STATES:
        raise RuleError(f"a rule has from 2 to {MAX_STATES} states, not {shown(states)}")
    around = NEIGHBOURHOODS[neighbourhood]
    numbers: dict[Hashable, int] = {}  # For each value that a neighbour can be seen as.
    views = {
        offset: [
            numbers.setdefault(sees(state, around.index(offset)) if sees else state, len(numbers))
            for state in range(states)
        ]
        for offset in ORDER
        if offset in around
    }
    cases = math.prod(len(set(view)) for view in views.values())
    if symmetric:
        cases = min(cases, math.comb(len(numbers) + len(around) - 1, len(around)))
    if cases * states > MOST_CASES:
        raise LimitError(
            f"this rule has {cases * states:.3g} cases, and the limit is {MOST_CASES:,}; "
            "pass symmetric=True or sees= to make fewer"
        )

    levels = {}
    nodes: dict[tuple[int, ...], int] = {(): 0}
    for offset, view in views.items():
        value_ids, column_of_state = np.unique(view, return_inverse=True)
        longer = ((*seen, value_id) for seen in nodes for value_id in value_ids.tolist())
        nodes = {}
        children = [
            nodes.setdefault(tuple(sorted(seen)) if symmetric else seen, len(nodes))
            for seen in longer
        ]
        levels[offset] = np.reshape(children, (-1, len(value_ids)))[:, column_of_state]

    values, offsets = list(numbers), list(views)
    places = range(len(around)) if symmetric else [offsets.index(offset) for offset in around]
    surroundings = [tuple([values[seen[place]] for place in places]) for seen in nodes]
    answers = bytearray(
        _evaluate(function, cell, neighbours, states)
        for neighbours in surroundings
        for cell in range(states)
    )
    if check_determinism:
        _warn_if_nondeterministic(function, surroundings, answers, states)
    return Diagram(levels | {CENTRE: np.frombuffer(answers, np.uint8).reshape(-1, states)})


def _evaluate(
    function: Callable[[int, Any], int], cell: int, neighbours: object, states: int
) -> int:
    answer = function(cell, neighbours)
    if getattr(answer, "size", 1) != 1 or answer not in range(states):
        raise RuleError(
            f"for the cell {cell} with neighbours {neighbours} the function gave "
            f"{answer!r}, which is not a state from 0 to {states - 1}"
        )
    return int(answer)


def _warn_if_nondeterministic(
    function: Callable[[int, Any], int], surroundings: list[Any], answers: bytearray, states: int
) -> None:
    """Evaluate a fixed sample of cases again. In a small rule, each comes up many times."""
    for case in np.random.default_rng(0).integers(len(answers), size=_RECHECKED_CASES).tolist():
        neighbours, cell = surroundings[case // states], case % states
        if (answer := _evaluate(function, cell, neighbours, states)) != answers[case]:
            warn(
                f"for the cell {cell} with neighbours {neighbours} the function gave both "
                f"{answers[case]} and {answer}; a rule is fixed, so it keeps the first answer"
            )
            return
