"""Extended Generations, as in `b3s23d1-2-1`, where a fading cell may count as alive again.

The numbers after `d` are the lengths of runs of states from 1 upward, active and inactive in turn.
"""

from dataclasses import dataclass

from incubator.errors import RuleError, excerpt
from incubator.limits import MAX_STATES
from incubator.rules import birth_survival
from incubator.rules.cursor import Cursor
from incubator.rules.formula import Cases, FormulaRule, Patch
from incubator.rules.neighbourhood import CENTRE
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule
from incubator.rules.words import Description, Translate, either


@dataclass(frozen=True, repr=False, eq=False)
class ExtendedGenerationsRule(FormulaRule):
    """Cells in the `active` states are the live ones of `base`."""

    base: TableRule
    active: tuple[int, ...]

    usual_states = frozenset(range(16))

    def cases(self, patch: Patch) -> Cases:
        lives = patch.lives(self.base, self.active)
        yield patch.has([0], CENTRE) & lives, 1
        for state in range(1, self.states):
            has_it = patch.has([state], CENTRE)
            yield has_it & ~lives if state in self.active else has_it, (state + 1) % self.states

    @property
    def fingerprint(self) -> tuple[bytes, tuple[int, ...]]:
        return self.base.table, self.active

    @property
    def fills_empty_space(self) -> bool:
        return self.base.fills_empty_space


def parse(text: str) -> Rule:
    """The rule that `text` spells. One with only state 1 active is plain Generations."""
    cursor = Cursor(text)
    base = birth_survival.parse(cursor.take("[^d]*").rstrip("/_ "))
    if base.states > 2:
        raise RuleError(f"the rule {excerpt(text)} gives its states twice; keep only those after d")
    cursor.take("d")
    runs = [cursor.take_number("a number of states", 0, MAX_STATES - 1)]
    while cursor.take("-") or not any(runs[::2]):  # Some state must be active.
        runs.append(cursor.take_number("a number of states", 1, MAX_STATES - 1))
        if sum(runs) >= MAX_STATES:
            raise cursor.error(f"no more than {MAX_STATES} states in all")
    cursor.finish("- and a number of states")

    are_active = [place % 2 == 0 for place, length in enumerate(runs) for _ in range(length)]
    active = tuple(state for state, is_active in enumerate(are_active, 1) if is_active)
    states = len(are_active) + 1
    if active == (1,):
        return birth_survival.parse(birth_survival.spell(base.table, states, base.neighbourhood))
    start = (base.name or base.spelling).replace("/", "").lower()
    spelling = f"{start}d{'-'.join(map(str, runs))}"
    return ExtendedGenerationsRule(
        spelling, base, active, states=states, neighbourhood=base.neighbourhood
    )


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    rule = parse(spelling)
    assert isinstance(rule, ExtendedGenerationsRule)
    words = _(
        "Cells in state {active} are active, and are born and survive as under {base}. Any other "
        "cell that is not empty goes up a state, and after state {last} is empty."
    )
    active, base = either([*map(str, rule.active)], _), rule.base.name or rule.base
    return Description(
        "extended Generations", words.format(active=active, base=base, last=rule.states - 1)
    )
