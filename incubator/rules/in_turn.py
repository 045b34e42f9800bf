"""Two rules in turn: one takes even generations to odd ones, and the other takes those on.

`A|B` spells such a pair. Margolus's blocks make one too, and so does B0 on the plane.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache

from incubator.errors import RuleError, excerpt
from incubator.geometry import Transform
from incubator.rules.period import Period
from incubator.rules.rule import Rule


@dataclass(frozen=True, repr=False)
class InTurn(Rule):
    """`even` and `odd` are of one kind, and neither depends on time."""

    even: Rule
    odd: Rule

    @classmethod
    def of(cls, spelling: str, even: Rule, odd: Rule) -> "InTurn":
        """The rules `even` and `odd` in turn, as one rule with this `spelling`."""
        return cls(
            spelling,
            even,
            odd,
            states=even.states,
            neighbourhood=even.neighbourhood,
            least_side=max(even.least_side, odd.least_side),
        )

    @property
    def turns(self) -> tuple[Rule, Rule]:
        return self.even, self.odd

    @property
    def period(self) -> Period:
        return max(self.even.period, self.odd.period)._replace(t=2)

    @property
    def engines(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(name for name in self.even.engines if name != "cuda")

    @property
    def is_wide(self) -> bool:
        return self.even.is_wide

    @property
    def range(self) -> int:
        return max(self.even.range, self.odd.range)

    @property
    def fingerprint(self) -> Hashable:
        return self.even.fingerprint, self.odd.fingerprint

    @property
    def fills_empty_space(self) -> bool:
        return self.even.fills_empty_space

    @property
    def needs_finite_grid(self) -> bool:
        return self.even.needs_finite_grid

    @property
    def background_alternates(self) -> bool:
        return self.even.background_alternates

    def inverted(self, cells: bool, result: bool) -> "InTurn":
        even, odd = (each.inverted(cells, result) for each in self.turns)
        return replace(self, even=even, odd=odd)

    def offset_after(self, transform: Transform) -> tuple[int, int] | None:
        return self.even.offset_after(transform)

    @property
    def symmetries(self) -> tuple[Transform, ...]:
        return tuple(each for each in self.even.symmetries if each in self.odd.symmetries)

    @property
    def looks_only_along_the_row(self) -> bool:
        return all(each.looks_only_along_the_row for each in self.turns)


@lru_cache(maxsize=256)
def relative_to_background(rule: Rule) -> Rule:
    """What the cells unlike the background follow on the plane, if `rule` fills empty space."""
    if rule.needs_finite_grid:
        return rule
    if not rule.background_alternates:
        return rule.inverted(cells=True, result=True)
    even, odd = rule.turns
    to_live, from_live = even.inverted(cells=False, result=True), odd.inverted(True, False)
    return InTurn.of(rule.spelling, to_live, from_live)


def parse(text: str, parse_half: Callable[[str], Rule]) -> Rule:
    """The rule of a `text` such as `B3/S23|B36/S125`. `parse_half` reads each side of the bar."""
    halves = [half.strip() for half in text.split("|")]
    if len(halves) > 2 or not all(halves):
        bar = text.index("|", text.index("|") + 1 if len(halves) > 2 else 0)
        raise RuleError(
            f"cannot read the rule {excerpt(text)}: expected just one rule on each side "
            f"at character {bar + 1}, '|'"
        )
    first, second = map(parse_half, halves)
    if reason := _why_not(first, second):
        raise RuleError(f"the two rules of {excerpt(text)} cannot alternate: {reason}")
    if first == second:
        return first
    return InTurn.of(f"{first}|{second}", first.turns[0], second.turns[1])


def _why_not(first: Rule, second: Rule) -> str | None:
    for rule in (first, second):
        if not rule.turns[0].can_alternate:
            return f"{rule} is not a birth/survival, Larger than Life, triangular or Margolus rule"
        if rule.fills_empty_space:
            return f"{rule} brings empty space to life"
    if first.states != second.states:
        return f"{first} has {first.states} states, and {second} has {second.states}"
    is_one_kind = type(first.turns[0]) is type(second.turns[0])
    if not is_one_kind or first.neighbourhood != second.neighbourhood:
        return f"{first} and {second} are of different families or neighbourhoods"
    if first.is_wide and first.range != second.range:
        return f"{first} has range {first.range}, and {second} has range {second.range}"
    return None
