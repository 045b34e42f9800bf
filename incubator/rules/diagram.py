"""Decision diagrams: any function of a 3×3 patch, with up to 256 states.

A diagram asks for the state of each cell of `ORDER` in turn. `levels[i][node, state]` is the node
of the next level to go on from, and in the last level it is the answer. The first level has one
node. No level holds a node twice or one that cannot be reached, and nodes are sorted, so equal
functions have equal diagrams. An answer is a state, but `chance.py` gives a meaning to higher ones.

`tabulate` makes a diagram from a Python function, and `diagram_rule.py` makes a rule of one.
"""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.arguments import as_int, shown
from incubator.errors import LimitError, RuleError, RuleTypeError
from incubator.limits import MAX_STATES
from incubator.rules.neighbourhood import (
    CENTRE,
    NE,
    NEIGHBOURHOODS,
    NW,
    SE,
    SW,
    E,
    N,
    Offset,
    S,
    W,
    bits,
)

ORDER = (NW, NE, SW, SE, N, W, E, S, CENTRE)  # Golly's rule trees ask in this order too.
MOST_ENTRIES = 2**24
"""How large a diagram may be, in nodes times states, on its way to being reduced."""


class Diagram:
    def __init__(self, levels: Mapping[Offset, NDArray[Any]]) -> None:
        """`levels` has the centre and each cell that matters, and no node that is out of reach."""
        self.states: int = levels[CENTRE].shape[1]
        self.levels: list[NDArray[np.int32]] = []
        nodes_below = max(self.states, int(levels[CENTRE].max()) + 1)
        renumbered = np.arange(nodes_below)
        for offset in reversed(ORDER):
            if offset in levels:
                # Big-endian rows sort as bytes do, which is far quicker than sorting by columns.
                rows = np.ascontiguousarray(renumbered[levels[offset]], ">i4")
                as_bytes = rows.view(f"V{4 * self.states}").reshape(-1)
                _, first, renumbered = np.unique(as_bytes, return_index=True, return_inverse=True)
                nodes = rows[first]
            else:
                nodes = np.arange(nodes_below).repeat(self.states).reshape(-1, self.states)
            self.levels.insert(0, nodes.astype(np.int32))
            nodes_below = len(nodes)

    @classmethod
    def from_table(cls, table: bytes, states: int = 2) -> "Diagram":
        """The diagram of a table of 512 patches, which with more states is a Generations rule."""
        is_alive = np.arange(states) == 1
        levels = {
            offset: 2 * np.arange(2**depth)[:, None] + is_alive
            for depth, offset in enumerate(ORDER[:-1])
        }
        lives = np.frombuffer(table, np.uint8)[_patches()].reshape(-1, 2)
        answers = np.tile(np.arange(1, states + 1) % states, (len(lives), 1))
        answers[:, 0] = lives[:, 0]
        answers[lives[:, 1] == 1, 1] = 1
        return cls(levels | {CENTRE: answers})

    @cached_property
    def two_state_table(self) -> bytes:
        """Which patches of states 0 and 1 give state 1."""
        nodes = np.zeros(1, np.int32)
        for level in self.levels:
            nodes = level[nodes, :2].reshape(-1)
        return bytes((nodes == 1)[np.argsort(_patches())])

    def with_answers(self, answers: NDArray[Any]) -> "Diagram":
        """The diagram that gives `answers[a]` where this one gives a."""
        levels = dict(zip(ORDER, self.levels, strict=True))
        return Diagram(levels | {CENTRE: answers[levels[CENTRE]]})

    def in_empty_space(self) -> int:
        node = 0
        for level in self.levels:
            node = level[node, 0]
        return int(node)

    @cached_property
    def questions(self) -> dict[Offset, NDArray[np.int32]]:
        """The centre's level and those that decide something. Each other passes node i on as i."""
        levels = zip(ORDER, self.levels, strict=True)
        return {at: level for at, level in levels if at == CENTRE or (level != level[:, :1]).any()}

    def flattened(self) -> NDArray[np.int32]:
        """The questions as one array, in which `node = array[node + state]` leads to the answer."""
        *inner, answers = self.questions.values()
        ends = np.cumsum([level.size for level in inner], dtype=np.int64)
        linked = [end + level * self.states for level, end in zip(inner, ends, strict=True)]
        return np.concatenate([*linked, answers], axis=None, dtype=np.int32)

    @cached_property
    def digest(self) -> str:
        shapes = repr([level.shape for level in self.levels]).encode()
        from hashlib import sha256  # It loads OpenSSL, which most runs can do without.

        return sha256(b"".join([shapes, *map(bytes, self.levels)])).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Diagram) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def _patches() -> NDArray[np.int64]:
    """The 512 patches, in the order in which a two-state diagram's paths reach them."""
    patches = np.zeros(1, np.int64)
    for offset in ORDER:
        patches = (patches[:, None] | [0, bits([offset])]).reshape(-1)
    return patches


# A diagram from a Python function, by calling it on every case.

MOST_CASES = 2**22
_RECHECKED_CASES = 2**14  # Enough to catch noise of one part in a thousand, in milliseconds.


AnswerFor: TypeAlias = Callable[[Mapping[Any, Any]], int]
"""It gives a diagram's answer for a function's `{state: chance}`, or raises a `RuleError`."""


def tabulate(
    function: Callable[[int, Any], object],
    states: int,
    neighbourhood: str,
    symmetric: bool = False,
    sees: Callable[[int, int], Hashable] | None = None,
    check_determinism: bool = False,
    answer_for: AnswerFor | None = None,
) -> Diagram:
    """A diagram with a node for each distinct sequence of the neighbours read so far."""
    states, around = checked_states(states), NEIGHBOURHOODS[neighbourhood]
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
    answers = answers_of(function, surroundings, states, check_determinism, answer_for)
    return Diagram(levels | {CENTRE: answers})


def checked_states(states: object) -> int:
    """A user's number of `states` as an `int`, or an error if no rule can have so many."""
    if (number := as_int(states)) is None:
        raise RuleTypeError(f"a rule has from 2 to {MAX_STATES} states, not {states!r}")
    if not 2 <= number <= MAX_STATES:
        raise RuleError(f"a rule has from 2 to {MAX_STATES} states, not {shown(number)}")
    return number


def answers_of(
    function: Callable[[int, Any], object],
    surroundings: list[Any],
    states: int,
    check_determinism: bool,
    answer_for: AnswerFor | None = None,
) -> NDArray[np.int32]:
    """What `function` gives for each of the `surroundings` and each of the cell's `states`.

    With `check_determinism`, some cases are evaluated again, and a different result is an error.
    """

    def evaluate(cell: int, neighbours: object) -> int:
        answer: Any = function(cell, neighbours)
        if type(answer) is int and 0 <= answer < states:
            return answer
        if answer_for and isinstance(answer, Mapping):
            try:
                return answer_for(answer)
            except RuleError as error:
                fault = f"but {error.message}"
        elif getattr(answer, "size", 1) == 1 and answer in range(states):
            return int(answer)
        else:
            fault = f"which is not a state from 0 to {states - 1}"
        raise RuleError(f"{_case(cell, neighbours)} {answer!r}, {fault}")

    cases = (evaluate(cell, neighbours) for neighbours in surroundings for cell in range(states))
    answers = np.array([*cases], np.int32).reshape(-1, states)
    if check_determinism:
        _require_same_answers(evaluate, surroundings, answers)
    return answers


def _case(cell: int, neighbours: object) -> str:
    return f"for the cell {cell} with neighbours {neighbours} the function gave"


def _require_same_answers(
    evaluate: Callable[[int, Any], int], surroundings: list[Any], answers: NDArray[np.int32]
) -> None:
    """Evaluate a fixed sample of cases again. In a small rule, each comes up many times."""
    states = answers.shape[1]
    for case in np.random.default_rng(0).integers(answers.size, size=_RECHECKED_CASES).tolist():
        neighbours, cell = surroundings[case // states], case % states
        if (answer := evaluate(cell, neighbours)) != (first := answers.item(case)):
            both = f"both {first} and {answer}" if max(first, answer) < states else "two answers"
            raise RuleError(
                f"{_case(cell, neighbours)} {both}; a rule is worked out once, so its function "
                "cannot draw chances. Let it return them, as in {1: 0.3, 0: 0.7}"
            )
