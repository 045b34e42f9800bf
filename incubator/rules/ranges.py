"""Every rule that has all the transitions of one rule, and only those of another."""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

from incubator.errors import RuleError
from incubator.rules.birth_survival import SUFFIXES, Condition, condition, rule_of, transitions
from incubator.rules.neighbourhood import NEIGHBOURHOODS
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule


class _Digit(NamedTuple):
    """The part of a rule's number that decides one condition, with a bit for each of `free`.

    `fixed` and `free` are indexes into `transitions(*key)`, and `shift` is the lowest bit's place.
    """

    key: tuple[bool, int, str, bool]
    fixed: tuple[int, ...]
    free: tuple[int, ...]
    shift: int


class RuleRange:
    """Rule k has the free transitions that the bits of k say, from the highest bit down.

    They are the births and then the survivals, in the order of their spelling. They are Hensel's if
    the range is `lettered` or either end needs letters, and else they are whole counts.
    """

    def __init__(self, least: Rule, most: Rule, lettered: bool = False) -> None:
        if least.states != most.states:
            raise RuleError(f"{least} and {most} have different numbers of states")
        neighbourhood, lettered = _notation(least, most, lettered)
        low, high = (int.from_bytes(rule.two_state_table(), "little") for rule in (least, most))
        self._digits: list[_Digit] = []
        self.bits = self.survival_bits = 0
        counts = range(len(NEIGHBOURHOODS[neighbourhood]) + 1)
        for is_survival, count in product((True, False), reversed(counts)):
            listed = transitions(*(key := (is_survival, count, neighbourhood, lettered)))
            for letter, patches in listed:
                if patches & low & ~high:
                    name = f"{'BS'[is_survival]}{count}{letter}"
                    raise RuleError(f"the least rule, {least}, has {name}, but {most} does not")
            fixed = tuple(n for n, each in enumerate(listed) if each.patches & low)
            free = tuple(n for n, each in enumerate(listed) if each.patches & high & ~low)
            if fixed or free:
                self._digits.insert(0, _Digit(key, fixed, free, self.bits))
            self.bits += len(free)
            self.survival_bits += len(free) * is_survival
        self._states, self._neighbourhood = least.states, neighbourhood
        self._condition = lru_cache(maxsize=2**14)(self._new_condition)
        self._fields = [(n, d.shift, 2 ** len(d.free) - 1) for n, d in enumerate(self._digits)]

    @property
    def size(self) -> int:
        return 1 << self.bits

    def rule(self, number: int) -> Rule:
        parts = [self._condition(n, number >> shift & mask) for n, shift, mask in self._fields]
        return rule_of(parts, self._states, self._neighbourhood)

    def half(self, number: int, is_survival: bool) -> str:
        """The births or the survivals of a rule, as in `S23`."""
        parts = (self._condition(n, number >> shift & mask) for n, shift, mask in self._fields)
        words = (part.spelling for part in parts if part.is_survival == is_survival)
        return "BS"[is_survival] + "".join(words)

    def __repr__(self) -> str:
        return f"<RuleRange of 2^{self.bits} from {self.rule(0)} to {self.rule(self.size - 1)}>"

    def _new_condition(self, place: int, value: int) -> Condition:
        key, fixed, free, _ = self._digits[place]
        chosen = [*fixed, *(n for bit, n in enumerate(reversed(free)) if value >> bit & 1)]
        return condition(*key[:2], (transitions(*key)[n] for n in chosen))


def _notation(least: Rule, most: Rule, lettered: bool) -> tuple[str, bool]:
    """The neighbourhood in which both are spelled, and whether that takes letters."""
    for rule in (least, most):
        is_spelled = isinstance(rule, TableRule) and rule.neighbourhood in SUFFIXES
        is_moore = rule.neighbourhood == "moore"
        if not (
            is_spelled and (rule.is_isotropic if is_moore else rule.by_count(rule.neighbourhood))
        ):
            raise RuleError(
                f"{rule.name or rule} is neither outer-totalistic nor isotropic on the square grid"
            )
        lettered = lettered or not rule.by_count(rule.neighbourhood)
    if least.neighbourhood != most.neighbourhood:
        raise RuleError(f"{least} and {most} have different neighbourhoods")
    return least.neighbourhood, lettered


def ends_keeping(rule: Rule, seen: bytes, lettered: bool) -> tuple[str, str] | None:
    """The range of the rules that treat some patches as this one does, if it is not empty.

    `seen` has a 1 for each of those patches.
    """
    neighbourhood = rule.neighbourhood
    if not isinstance(rule, TableRule) or neighbourhood not in (
        ["moore"] if lettered else SUFFIXES
    ):
        return None
    patches, table = int.from_bytes(seen, "little"), int.from_bytes(rule.table, "little")
    lived, died = patches & table, patches & ~table
    least, most = [], []
    for is_survival, count in product((False, True), range(len(NEIGHBOURHOODS[neighbourhood]) + 1)):
        listed = transitions(is_survival, count, neighbourhood, lettered)
        needed = [each for each in listed if each.patches & lived]
        if any(each.patches & died for each in needed):
            return None
        least.append(condition(is_survival, count, needed))
        most.append(condition(is_survival, count, (e for e in listed if not e.patches & died)))
    low, high = (str(rule_of(end, rule.states, neighbourhood)) for end in (least, most))
    return low, high
