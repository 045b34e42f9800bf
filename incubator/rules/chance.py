"""Rules with chance, which are ordinary rules with some further inputs: their `chances`.

In each generation a cell has a number below 2^32 for each of its rule's draws, which
`kernels/draws.py` defines. A `Chance` is an input that is set where one of those is below a
threshold. A rule's `wiring` leaves the thresholds out, so one circuit serves a whole family.

A `ChanceTable` lists the odds of each case. The other kinds modify the result of a `base` rule.
"""

import math
from abc import abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from numbers import Real
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.errors import LimitError, RuleError
from incubator.geometry import Transform
from incubator.rules.diagram import Diagram
from incubator.rules.diagram_rule import from_diagram
from incubator.rules.period import CHECKERBOARD, Period
from incubator.rules.rule import CERTAIN, Chance, Rule

MOST_CHANCES = 256  # Each is a further plane of the grid, in every generation.
_MOST_ENTRIES = 6000  # In the diagram of a table, all of which becomes a circuit.
_SUM_TOLERANCE = 1e-6  # Chances that were worked out in single precision still pass.

Odds: TypeAlias = tuple[tuple[int, int], ...]
"""States from the highest down, each with a threshold. A cell takes the first whose threshold is
above its number, and the last threshold is `CERTAIN`."""


def threshold_of(chance: float) -> int:
    return round(chance * CERTAIN)


def odds_of(chances: Mapping[Any, Any], states: int) -> Odds:
    """From a chance for each of some states. An error's message says what those are not."""
    for state, chance in chances.items():
        if state not in range(states):
            raise RuleError(f"{state!r} is not a state from 0 to {states - 1}")
        if not (isinstance(chance, Real | np.bool_) and 0 <= float(chance) <= 1):
            raise RuleError(f"{chance!r} is not a chance from 0 to 1")
    listed = sorted((int(state), float(chance)) for state, chance in chances.items() if chance)
    if abs((total := math.fsum(chance for _, chance in listed)) - 1) > _SUM_TOLERANCE:
        raise RuleError(f"the chances sum to {total:.9g}, and not to 1")
    # What the sum is off by is taken from the likeliest state, so that a rare one keeps its chance.
    state, _ = likeliest = max(listed, key=lambda each: each[1])
    others = math.fsum(each[1] for each in listed if each != likeliest)
    listed[listed.index(likeliest)] = state, 1 - others
    sums = [*accumulate(chance for _, chance in reversed(listed))]
    ends = [*(min(threshold_of(each), CERTAIN) for each in sums[:-1]), CERTAIN]
    steps = zip(reversed(listed), [0, *ends], ends, strict=False)
    return tuple((state, end) for (state, _), start, end in steps if start < end)


@dataclass(frozen=True, repr=False)
class ChanceRule(Rule):
    engines = ("dense",)

    @property
    def fingerprint(self) -> Hashable:
        return self.wiring, self.chances

    @property
    def needs_finite_grid(self) -> bool:
        return True

    def as_diagram(self) -> Diagram:
        raise RuleError(f"{self} has chances, which no table or tree of Golly's can hold")


@dataclass(frozen=True, repr=False)
class ChanceTable(ChanceRule):
    """A 3×3 rule with one draw. An answer of its `diagram` beyond the states is one of `odds`."""

    diagram: Diagram
    odds: tuple[Odds, ...]

    range = 1

    @cached_property
    def chances(self) -> tuple[Chance, ...]:
        thresholds = {threshold for each in self.odds for _, threshold in each[:-1]}
        return tuple(Chance(0, threshold) for threshold in sorted(thresholds))

    @cached_property
    def choices(self) -> list[tuple[list[tuple[int, int]], int]]:
        """For each answer, the states that an input decides, with its index, and the last state."""
        index = {chance.threshold: place for place, chance in enumerate(self.chances)}
        return [([], state) for state in range(self.states)] + [
            ([(state, index[threshold]) for state, threshold in each[:-1]], each[-1][0])
            for each in self.odds
        ]

    @property
    def wiring(self) -> Hashable:
        return self.diagram.digest, repr(self.choices)

    @cached_property
    def fills_empty_space(self) -> bool:
        return self.diagram.in_empty_space() != 0

    @property
    def looks_only_along_the_row(self) -> bool:
        return not any(dy for _, dy in self.diagram.questions)


class OddsList:
    """It gives a diagram's answer for each set of chances, and then makes the rule."""

    def __init__(self, states: int) -> None:
        self._states = states
        self._answers: dict[Odds, int] = {}

    def answer_for(self, chances: Mapping[Any, Any]) -> int:
        if len(odds := odds_of(chances, self._states)) == 1:
            return odds[0][0]
        return self._answers.setdefault(odds, self._states + len(self._answers))

    def rule(self, name: str, diagram: Diagram, neighbourhood: str) -> Rule:
        """The odds are sorted, so that rules that behave alike are equal."""
        states, used = self._states, {*diagram.levels[-1].ravel().tolist()}
        odds = sorted(each for each, answer in self._answers.items() if answer in used)
        if not odds:
            return from_diagram(name, diagram, neighbourhood)
        answers = np.arange(states + len(self._answers))
        answers[[self._answers[each] for each in odds]] = states + np.arange(len(odds))
        rule = ChanceTable(
            name,
            diagram.with_answers(answers),
            (*odds,),
            states=states,
            neighbourhood=neighbourhood,
            name=name,
        )
        if len(rule.chances) > MOST_CHANCES:
            raise LimitError(
                f"this rule has {len(rule.chances):,} different chances, and the limit is "
                f"{MOST_CHANCES}; round them to make fewer"
            )
        if (entries := sum(level.size for level in diagram.questions.values())) > _MOST_ENTRIES:
            raise LimitError(
                f"this rule's decision diagram has {entries:,} entries, and with chances the limit "
                f"is {_MOST_ENTRIES:,}; let it tell fewer cases apart"
            )
        return rule


Bit: TypeAlias = Any  # A wire of a circuit.


class Inputs(Protocol):
    """What a circuit may read besides cells."""

    def chance(self, index: int) -> Bit: ...
    def parities(self) -> tuple[Bit, Bit]: ...


@dataclass(frozen=True, repr=False)
class Modified(ChanceRule):
    """A rule that changes what its `base` makes of each cell, and is otherwise like that."""

    base: Rule

    @classmethod
    def of(cls, spelling: str, base: Rule, *fields: Any) -> Self:
        looks = "states", "neighbourhood", "colours", "file", "text", "soup_states"
        return cls(spelling, base, *fields, **{name: getattr(base, name) for name in looks})

    @abstractmethod
    def result(self, inputs: Inputs, before: list[Bit], after: list[Bit]) -> list[Bit]:
        """The planes of a cell's next state, from those `before` and `after` the base rule."""

    @property
    def range(self) -> int:
        return self.base.range

    @property
    def fills_empty_space(self) -> bool:
        return any(each.fills_empty_space for each in self.base.turns)

    @property
    def looks_only_along_the_row(self) -> bool:
        return self.base.looks_only_along_the_row

    def lookup(self) -> NDArray[np.int32]:
        return self.base.lookup()


@dataclass(frozen=True, repr=False)
class Drawing(Modified):
    """It adds a draw to any that its base has, and an input for that with this `threshold`."""

    threshold: int

    does_nothing_at: ClassVar[int]

    @cached_property
    def chances(self) -> tuple[Chance, ...]:
        inner = self.base.chances
        return (*inner, Chance(inner[-1].draw + 1 if inner else 0, self.threshold))

    @property
    def wiring(self) -> Hashable:
        return type(self).__name__, self.base.wiring

    @property
    def period(self) -> Period:
        return self.base.period

    @cached_property
    def turns(self) -> tuple[Rule, Rule]:
        even, odd = (replace(self, base=each) for each in self.base.turns)
        return even, odd

    @property
    def origin(self) -> int:
        return self.base.origin

    def offset_after(self, transform: Transform) -> tuple[int, int] | None:
        return self.base.offset_after(transform)


class Async(Drawing):
    """A cell follows the base where its chance comes up, and elsewhere keeps its state."""

    does_nothing_at = CERTAIN

    def result(self, inputs: Inputs, before: list[Bit], after: list[Bit]) -> list[Bit]:
        return _where(inputs.chance(len(self.chances) - 1), before, after)


class Noisy(Drawing):
    """After the base, a cell flips where its chance comes up."""

    does_nothing_at = 0

    def result(self, inputs: Inputs, before: list[Bit], after: list[Bit]) -> list[Bit]:
        return [after[0] ^ inputs.chance(len(self.chances) - 1)]

    @property
    def fills_empty_space(self) -> bool:
        return True


@dataclass(frozen=True, repr=False)
class Checkerboard(Modified):
    """Only cells with x + y + generation even follow the base. In one turn, `parity` is fixed."""

    parity: int | None = None

    @cached_property
    def chances(self) -> tuple[Chance, ...]:
        return tuple(each._replace(rows=2) for each in self.base.chances)

    @property
    def wiring(self) -> Hashable:
        return "Checkerboard", self.parity, self.base.wiring

    @property
    def period(self) -> Period:
        return CHECKERBOARD._replace(t=2 if self.parity is None else 1)

    @cached_property
    def turns(self) -> tuple[Rule, Rule]:
        is_a_turn = self.parity is not None
        return (self, self) if is_a_turn else (replace(self, parity=0), replace(self, parity=1))

    def result(self, inputs: Inputs, before: list[Bit], after: list[Bit]) -> list[Bit]:
        odd_x, odd_y = inputs.parities()
        return _where(odd_x ^ odd_y if self.parity else ~(odd_x ^ odd_y), before, after)


def _where(follows: Bit, before: list[Bit], after: list[Bit]) -> list[Bit]:
    return [follows.choose(old, new) for old, new in zip(before, after, strict=True)]
