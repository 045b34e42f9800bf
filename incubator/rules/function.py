"""A rule from a user's function, spelled so that its pattern files can be read again."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import product
from typing import Any

from incubator import arguments
from incubator.errors import ArgumentError, LimitError, RuleError, excerpt
from incubator.rules import birth_survival, parser
from incubator.rules.chance import OddsList
from incubator.rules.diagram import answers_of, checked_states, tabulate
from incubator.rules.line_notation import Numbering
from incubator.rules.line_rule import MOST_CASES, MOST_RADIUS, NEIGHBOURHOOD
from incubator.rules.neighbourhood import neighbourhood_named
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule


def from_function(
    function: Callable[[int, Any], object],
    states: int,
    neighbourhood: str | None,
    name: str | None,
    symmetric: bool,
    sees: Callable[[int, int], Hashable] | None,
    radius: int | None,
) -> Rule:
    function = arguments.function("function", function)
    symmetric = arguments.flag("symmetric", symmetric)
    sees = None if sees is None else arguments.function("sees", sees)
    name = None if name is None else arguments.text("name", name)
    name = name or re.sub(r"\W", "", getattr(function, "__name__", "")) or "Custom"
    if neighbourhood is None:
        neighbourhood = "moore" if radius is None else NEIGHBOURHOOD
    neighbourhood = neighbourhood_named(arguments.text("neighbourhood", neighbourhood))
    if radius is not None:
        radius = arguments.whole_number("radius", radius, 1)
        if neighbourhood != NEIGHBOURHOOD:
            raise ArgumentError(f"`radius` is for a one-dimensional rule, not {neighbourhood}")
        if radius > 1:
            return _along_a_line(function, checked_states(states), radius, sees)
    odds = OddsList(checked_states(states))
    diagram = tabulate(function, states, neighbourhood, symmetric, sees, True, odds.answer_for)
    rule = odds.rule(name, diagram, neighbourhood)
    if isinstance(rule, TableRule):  # A notation can say it, so its patterns need no rule file.
        return replace(rule, spelling=birth_survival.notation_for(rule))
    if not re.fullmatch(r"\w[\w+.-]{0,200}", name):
        raise RuleError(f"a rule's name has letters, digits, - and _, unlike {excerpt(name)}")
    if rule.chances or parser.differs_from_built_in(rule) or parser.is_hidden(rule):
        return replace(rule, text=parser.renamed(rule.export(), name))
    return rule


def _along_a_line(
    function: Callable[[int, Any], object],
    states: int,
    radius: int,
    sees: Callable[[int, int], Hashable] | None,
) -> Rule:
    """The rule is spelled by its number, so its patterns need no rule file."""
    numbering = Numbering("Rule", states, radius)
    if radius > MOST_RADIUS or numbering.digits > MOST_CASES:
        raise LimitError(
            f"a rule with a `radius` r and k states may have up to {MOST_CASES:,} cases, which is "
            "k^(2r+1); a totalistic one can be written as a Code"
        )
    surroundings = [
        tuple(map(sees, cells, range(len(cells)))) if sees else cells
        for cells in product(range(states), repeat=2 * radius)
    ]
    answers = answers_of(function, surroundings, states, True, OddsList(states).answer_for)
    if answers.max() >= states:
        raise RuleError(
            "a function that returns chances may look one cell each way; for a larger `radius`, "
            "put a rule with no chances inside Async or Noisy"
        )
    side = states**radius
    digits = answers.reshape(side, side, states).swapaxes(1, 2).ravel().tolist()
    return numbering.rule(sum(digit * states**place for place, digit in enumerate(digits)))
