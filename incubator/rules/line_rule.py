"""Rules under which each row is its own automaton, with k states and radius r.

A `Line` is what such a rule does, however it is spelled. One of radius 1 is also a 3×3 rule, and
becomes a rule of that kind, which every engine runs. Any other is a `LineRule`.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.rules.diagram import Diagram
from incubator.rules.diagram_rule import DiagramRule, from_diagram
from incubator.rules.neighbourhood import CENTRE, E, W
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule

NEIGHBOURHOOD = "one-dimensional"
MOST_RADIUS, MOST_STATES, MOST_CASES = 10, 16, 3**7
"""The limits on a numbered rule. A number with more digits would not fit in a rule's text."""
_MOST_ON_THE_PLANE = 6  # A tile has no wider margin.


class LineForm(NamedTuple):
    """How a cell makes one number of its 2r neighbours, which leave out the cell itself.

    It adds up the `values` of their states. With no values, it reads them as digits, left first.
    """

    states: int
    radius: int
    values: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        """How many such numbers there are."""
        around = 2 * self.radius
        return around * max(self.values) + 1 if self.values else int(self.states**around)


class Line(NamedTuple):
    """`packed` has the next state for each number that the neighbours make, and each own state."""

    form: LineForm
    packed: bytes

    @classmethod
    def of(cls, form: LineForm, outcomes: NDArray[np.uint8]) -> "Line":
        """The line with these `outcomes`, in the simplest form, so that those alike are equal."""
        states, radius, values = form
        if (outcomes == outcomes[0]).all():
            form = LineForm(states, 1, (*range(states),))
            return cls(form, outcomes[0].tobytes() * form.size)
        if values:
            return cls(form, outcomes.tobytes())
        by_ends = outcomes.reshape(states, -1, states, states)
        if (by_ends == by_ends[:1, :, :1]).all():
            return cls.of(LineForm(states, radius - 1), by_ends[0, :, 0])
        for summed, sums, examples in _ways_to_sum(form):
            if (outcomes[examples[sums]] == outcomes).all():
                return cls(summed, outcomes[examples].tobytes())
        return cls(form, outcomes.tobytes())

    @property
    def outcomes(self) -> NDArray[np.uint8]:
        """The next states, indexed [neighbours' number, own state]."""
        return np.frombuffer(self.packed, np.uint8).reshape(-1, self.form.states)


@cache
def _ways_to_sum(form: LineForm) -> list[tuple[LineForm, NDArray[np.intp], NDArray[np.intp]]]:
    """Forms that add up states, or count state 1, with each number's sum and a number for each."""
    states, ways = np.arange(form.states), []
    digits = np.indices((form.states,) * (2 * form.radius)).reshape(2 * form.radius, -1)
    for values in (states, (states == 1) * 1)[: form.states - 1]:
        sums = values[digits].sum(axis=0)
        examples = np.unique(sums, return_index=True)[1]
        ways.append((form._replace(values=(*values.tolist(),)), sums, examples))
    return ways


@dataclass(frozen=True, repr=False)
class LineRule(Rule):
    """A rule along a line whose radius is at least 2."""

    line: Line

    @property
    def engines(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("dense", "tiles", "hashlife") if self.range <= _MOST_ON_THE_PLANE else ("dense",)

    @property
    def range(self) -> int:
        return self.line.form.radius

    @property
    def fingerprint(self) -> Line:
        return self.line

    @property
    def fills_empty_space(self) -> bool:
        return self.line.packed[0] != 0

    @property
    def background_alternates(self) -> bool:
        return self.states == 2 and self.fills_empty_space and self.line.packed[-1] == 0

    def inverted(self, cells: bool, result: bool) -> "LineRule":
        packed = bytes(state ^ result for state in self.line.packed[:: -1 if cells else 1])
        return replace(self, line=self.line._replace(packed=packed))

    @property
    def looks_only_along_the_row(self) -> bool:
        return True


def from_line(spelling: str, line: Line) -> Rule:
    """The rule with this `spelling` that does what `line` says."""
    states, radius, values = line.form
    if radius > 1:
        return LineRule(spelling, line, states=states, neighbourhood=NEIGHBOURHOOD)
    seen = np.array(values or range(states))
    pairs = np.arange(seen.max() + 1)[:, None] * (1 if values else states) + seen
    diagram = Diagram({W: seen[None], E: pairs, CENTRE: line.outcomes})
    return replace(from_diagram(spelling, diagram, NEIGHBOURHOOD), name=None)


def line_of(rule: Rule) -> Line | None:
    """What `rule` does along a line, or None if it is not given as such a rule."""
    if isinstance(rule, LineRule):
        return rule.line
    is_narrow = rule.neighbourhood == NEIGHBOURHOOD and isinstance(rule, TableRule | DiagramRule)
    return _narrow_line(rule) if is_narrow and rule.states <= MOST_STATES else None


@lru_cache(maxsize=4096)
def _narrow_line(rule: Rule) -> Line:
    nodes, questions = np.zeros(1, np.int32), rule.as_diagram().questions
    for cell in (W, E, CENTRE):
        nodes = questions[cell][nodes].ravel() if cell in questions else nodes.repeat(rule.states)
    return Line.of(LineForm(rule.states, 1), nodes.astype(np.uint8).reshape(-1, rule.states))
