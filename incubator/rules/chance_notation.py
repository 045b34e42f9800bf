"""The notations with chance: `Async(RULE,P)`, `Noisy(RULE,P)`, `Glauber(T)` and `ForestFire(G,S)`.

The first two are built around another rule, which the caller looks up as it would any other.
"""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from decimal import Context, Decimal
from typing import Any, NamedTuple

import numpy as np

from incubator.errors import LimitError, RuleError, excerpt
from incubator.rules.chance import Async, Checkerboard, Noisy, OddsList, threshold_of
from incubator.rules.diagram import tabulate
from incubator.rules.rule import Rule, colours_from_hex
from incubator.rules.words import Description, Translate

MOST_DRAWS = 8
_FORMS = {
    "Async": ("RULE", "CHANCE"),
    "Noisy": ("RULE", "CHANCE"),
    "Glauber": ("TEMPERATURE",),
    "ForestFire": ("GROW", "STRIKE"),
}
_MEANINGS = {
    "Async": ("Chance of an update",),
    "Noisy": ("Chance of a flip",),
    "Glauber": ("Temperature",),
    "ForestFire": ("Chance of growth", "Chance of lightning"),
}
_MOST_IN_A_FAMILY = 10_000
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_EMPTY, _TREE, _BURNING = range(3)


def _name_in(text: str) -> str | None:
    start = re.sub(r"[\s_-]", "", text.partition("(")[0]).lower()
    return next((name for name in _FORMS if name.lower() == start), None)


def form_of(text: str) -> str | None:
    """How the notation that `text` starts with is written, if it is one of these."""
    return (name := _name_in(text)) and f"{name}({','.join(_FORMS[name])})"


def parts_of(text: str) -> tuple[str, list[str]]:
    """The notation's name, and the text of each of its arguments."""
    name, rest = _name_in(text), text.partition("(")[2]
    assert name
    form = _FORMS[name]
    given = [each.strip() for each in rest.removesuffix(")").rsplit(",", len(form) - 1)]
    if not (rest.endswith(")") and len(given) == len(form) and all(given)):
        raise RuleError(f"cannot read the rule {excerpt(text)}: expected {form_of(text)}")
    return name, given


def parse(text: str, look_up: Callable[[str], Rule] | None = None) -> Rule:
    """The rule that `text` spells. `look_up` gives the rule inside it, if it has one."""
    name, given = parts_of(text)
    if name == "Glauber":
        return _glauber(_number(text, given[0], "a temperature of at least 0", math.inf))
    if name == "ForestFire":
        return _forest_fire(*(_number(text, each) for each in given))
    assert look_up
    if re.search(r"(?i):\s*[PTKCS]\s*[0-9]", given[0]):
        raise RuleError(f"in {excerpt(text)}, the grid's suffix must come last, after the bracket")
    chance = _number(text, given[1])
    return _around(name, look_up(given[0]), chance)


def _number(text: str, word: str, what: str = "a chance from 0 to 1", most: float = 1) -> float:
    if not (re.fullmatch(_NUMBER, word) and 0 <= float(word) <= most and float(word) < math.inf):
        raise RuleError(
            f"cannot read the rule {excerpt(text)}: expected {what}, not {excerpt(word)}"
        )
    return abs(float(word))


def _spelled(number: float) -> str:
    """In full if that is short, as it is for any chance that differs from 0."""
    is_short = not number or 1e-12 < number < 1e12
    return np.format_float_positional(number, trim="-") if is_short else repr(number)


def _around(name: str, base: Rule, chance: float) -> Rule:
    kind, shown = Async if name == "Async" else Noisy, base.name or base
    if base.is_wide:
        raise RuleError(f"{name} takes a 3x3 rule or one along a line, and {shown} looks further")
    if kind is Noisy and base.states > 2:
        raise RuleError(f"Noisy flips cells between two states, and {shown} has {base.states}")
    if threshold_of(chance) == kind.does_nothing_at:
        return base
    spelling = f"{name}({base.narrow_spelling or base},{_spelled(chance)})"
    rule = kind.of(spelling, base, threshold_of(chance))
    if rule.chances[-1].draw >= MOST_DRAWS:
        raise RuleError(f"rules with chance nest up to {MOST_DRAWS} deep")
    return rule


def _model(
    spelling: str,
    function: Callable[[int, Any], Mapping[int, float]],
    states: int,
    sees: Callable[[int, int], Hashable] | None = None,
) -> Rule:
    odds = OddsList(states)
    diagram = tabulate(function, states, "von-neumann", True, sees, answer_for=odds.answer_for)
    return replace(odds.rule(spelling, diagram, "von-neumann"), name=None)


def _glauber(temperature: float) -> Rule:
    """Decimal's `exp` is rounded correctly, so the thresholds are the same on every machine."""

    def spin(_: int, spins: tuple[int, ...]) -> dict[int, float]:
        field, exact = 2 * sum(spins) - len(spins), Context(prec=40, traps=[])
        ratio = exact.exp(exact.divide(-2 * field, Decimal(temperature))) if field else 1
        up = float(exact.divide(1, exact.add(1, ratio)))
        return {1: up, 0: 1 - up}

    spelling = f"Glauber({_spelled(temperature)})"
    return Checkerboard.of(spelling, _model(spelling, spin, 2))


def _forest_fire(grow: float, strike: float) -> Rule:
    def cell(state: int, fires: tuple[bool, ...]) -> dict[int, float]:
        if state == _EMPTY:
            return {_TREE: grow, _EMPTY: 1 - grow}
        burns = 1 if any(fires) else strike
        return {_BURNING: burns, _TREE: 1 - burns} if state == _TREE else {_EMPTY: 1}

    spelling = f"ForestFire({_spelled(grow)},{_spelled(strike)})"
    rule = _model(spelling, cell, 3, lambda state, _: state == _BURNING)
    return replace(rule, colours=colours_from_hex("14100c 2f8f46 ffb020"), soup_states=(_TREE,))


# Families, whose rules differ in one number.


def members_of(text: str) -> list[str]:
    """The text of each rule, if a number in `text` is FIRST:LAST:STEP, and else just `text`.

    The steps are taken in decimal, so that 0.1:0.3:0.1 ends at exactly 0.3.
    """
    number = rf"\s*({_NUMBER})\s*"
    if not (found := re.search(f"(?<=[(,]){number}:{number}:{number}(?=[,)])", text[:2000])):
        return [text]
    first, last, step = map(float, found.groups())
    if not (first <= last < math.inf and 0 < step < math.inf):
        raise RuleError(f"expected FIRST:LAST:STEP with rising numbers, not {excerpt(found[0])}")
    members: list[str] = []
    value, end, stride = map(Decimal, found.groups())
    while value <= end:
        members += members_of(text[: found.start()] + _spelled(float(value)) + text[found.end() :])
        value += stride
        if len(members) > _MOST_IN_A_FAMILY:
            raise LimitError(f"a family is limited to {_MOST_IN_A_FAMILY:,} rules")
    return members


class Parameter(NamedTuple):
    """The number in which some rules differ. `family` is their text, with a letter in its place."""

    meaning: str
    family: str
    values: dict[str, float]  # By each rule's text.


def parameter_of(texts: Sequence[str]) -> Parameter | None:
    """The one number that tells apart the rules with these `texts`, if just one does."""
    split = [_without_numbers(text) for text in texts]
    if len({form for form, _ in split}) != 1:
        return None
    columns = [*zip(*(numbers for _, numbers in split), strict=True)]
    if len(varying := [column for column in columns if len({*column}) > 1]) != 1:
        return None
    meaning = varying[0][0][0]
    letter = "T" if meaning == "Temperature" else "P"
    words = (letter if column is varying[0] else _spelled(column[0][1]) for column in columns)
    values = {text: value for text, (_, value) in zip(texts, varying[0], strict=True)}
    return Parameter(meaning, split[0][0].format(*words), values)


def _without_numbers(text: str) -> tuple[str, list[tuple[str, float]]]:
    """A rule's text with {} for each of its numbers, and the meaning and the value of each."""
    if not (_name_in(text) and text.endswith(")")):
        return text.replace("{", "{{").replace("}", "}}"), []
    name, given = parts_of(text)
    inner, numbers = _without_numbers(given.pop(0)) if _FORMS[name][0] == "RULE" else ("", [])
    form = f"{name}({','.join(filter(None, [inner, *['{}'] * len(given)]))})"
    return form, [*numbers, *zip(_MEANINGS[name], map(float, given), strict=True)]


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    name, given = parts_of(spelling)
    if name == "Async":
        words = _("Each cell follows {0} with chance {1}, and otherwise keeps its state.")
    elif name == "Noisy":
        words = _("After each generation of {0}, each cell flips with chance {1}.")
    elif name == "Glauber":
        words = _(
            "The Ising magnet at temperature {0}. The two colours of a checkerboard take turns, "
            "and each spin goes up (1) or down by chance, leaning toward its four neighbours."
        )
    else:
        words = _(
            "An empty cell grows a tree (1) with chance {0}. A tree burns (2) if one of its four "
            "neighbours does, or else with chance {1}, and then its cell is empty."
        )
    return Description("with chance", words.format(*given))
