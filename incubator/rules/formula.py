"""Rules that are a list of cases, each a bitwise formula in the states of a 3×3 patch.

A formula is written once, with `&`, `|` and `~`. On wires it makes a circuit, and on NumPy arrays
it answers every patch at once.
"""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_
from typing import Any, ClassVar, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.errors import LimitError
from incubator.rules.diagram import MOST_CASES, ORDER, Diagram
from incubator.rules.diagram_rule import DiagramRule
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS, PATCHES, Offset, bits
from incubator.rules.rule import Rule

Bit: TypeAlias = Any  # A wire, or an array of booleans.
Cases: TypeAlias = Iterable[tuple[Bit, int]]
"""Conditions with their next states. The first that holds applies, or else the cell stays."""


class Patch(Protocol):
    def has(self, states: Container[int], *offsets: Offset) -> Bit:
        """Whether any of the cells at these offsets is in one of these states."""

    def lives(self, rule: Rule, alive: Container[int]) -> Bit:
        """Whether a two-state rule turns the centre on, if these states count as alive."""


def any_of(conditions: Iterable[Bit]) -> Bit:
    return reduce(or_, conditions)


@dataclass(frozen=True, repr=False, eq=False)
class FormulaRule(Rule):
    range = 1
    engines = ("dense", "tiles", "hashlife")

    usual_states: ClassVar[frozenset[int]]
    """Most rows of most patterns have only these, and so can take a smaller circuit."""

    @abstractmethod
    def cases(self, patch: Patch) -> Cases: ...

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FormulaRule | DiagramRule) or other.states != self.states:
            return False
        if isinstance(other, FormulaRule):
            return self.fingerprint == other.fingerprint
        return self._diagram == other.diagram

    def __hash__(self) -> int:
        return hash(self._two_state_table)  # As a `DiagramRule` that is equal to it does.

    def two_state_table(self) -> bytes:
        return self._two_state_table

    @cached_property
    def _two_state_table(self) -> bytes:
        cells = {at: np.sign(np.array(PATCHES) & bits([at])) for at in ORDER}
        return bytes(_Arrays(cells, self.states).answers(self) == 1)

    def as_diagram(self) -> Diagram:
        if not self._diagram:
            raise LimitError(
                f"{self} tells apart too many cases for a tree; Golly 5 has it built in"
            )
        return self._diagram

    @cached_property
    def _diagram(self) -> Diagram | None:
        """Each neighbour takes one state of each kind that the formula tells apart."""
        trial = _Arrays(dict.fromkeys(ORDER, np.array(0)), self.states)
        trial.answers(self)
        kinds = {
            at: np.unique(trial.asked[at], axis=1, return_index=True, return_inverse=True)[1:]
            for at in ORDER[:-1]
            if at in trial.asked
        }
        if math.prod(len(examples) for examples, _ in kinds.values()) * self.states > MOST_CASES:
            return None
        axes = np.ix_(*(examples for examples, _ in kinds.values()), np.arange(self.states))
        answers = _Arrays(dict(zip([*kinds, CENTRE], axes, strict=True)), self.states).answers(self)
        levels, nodes = {}, 1
        for at, (examples, kind_of_state) in kinds.items():
            levels[at] = len(examples) * np.arange(nodes)[:, None] + kind_of_state.reshape(-1)
            nodes *= len(examples)
        return Diagram(levels | {CENTRE: answers.reshape(nodes, self.states)})

    @property
    def looks_only_along_the_row(self) -> bool:
        return False


class _Arrays:
    """Many patches, as an array of states for each cell. `asked` has the tests made of each."""

    def __init__(self, cells: Mapping[Offset, NDArray[Any]], states: int) -> None:
        self._cells, self._states = cells, states
        self.asked: dict[Offset, list[NDArray[np.bool_]]] = defaultdict(list)

    def has(self, states: Container[int], *offsets: Offset) -> Bit:
        test = np.array([state in states for state in range(self._states)])
        for at in offsets:
            self.asked[at].append(test)
        return any_of(test[self._cells[at]] for at in offsets)

    def lives(self, rule: Rule, alive: Container[int]) -> Bit:
        cells = (*NEIGHBOURHOODS[rule.neighbourhood], CENTRE)
        patches = sum(self.has(alive, at) * bits([at]) for at in cells)
        return np.frombuffer(rule.two_state_table(), np.bool_)[patches]

    def answers(self, rule: FormulaRule) -> NDArray[np.uint8]:
        answers = np.empty(np.broadcast(*self._cells.values()).shape, np.uint8)
        answers[...] = self._cells[CENTRE]
        for condition, state in reversed([*rule.cases(self)]):
            np.copyto(answers, np.uint8(state), where=condition)
        return answers
