"""A rule from a user's function, spelled so that its pattern files can be read again."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from incubator.errors import RuleError, excerpt
from incubator.rules import birth_survival, map_notation, parser
from incubator.rules.neighbourhood import neighbourhood_named
from incubator.rules.rule import Rule, by_count, from_diagram, is_isotropic
from incubator.rules.tabulation import tabulate


def from_function(
    function: Callable[[int, Any], int],
    states: int,
    neighbourhood: str,
    name: str | None,
    symmetric: bool,
    sees: Callable[[int, int], Hashable] | None,
) -> Rule:
    name = name or re.sub(r"\W", "", getattr(function, "__name__", "")) or "Custom"
    neighbourhood = neighbourhood_named(neighbourhood)
    rule = from_diagram(
        name, tabulate(function, states, neighbourhood, symmetric, sees), neighbourhood
    )
    if rule.table:  # A notation can say it, so its pattern files need no rule file.
        return replace(rule, spelling=_notation(rule))
    if not re.fullmatch(parser.BARE_NAME, name):
        raise RuleError(f"a rule's name has letters, digits, - and _, unlike {excerpt(name)}")
    if parser.built_in_or_none(name) not in (None, rule):
        raise RuleError(f"the name {name} already means another rule; pass name= for this one")
    return rule


def _notation(rule: Rule) -> str:
    for neighbourhood in (rule.neighbourhood, "moore"):
        counted = neighbourhood != "one-dimensional" and by_count(rule.table, neighbourhood)
        if counted or (neighbourhood == "moore" and is_isotropic(rule)):
            return birth_survival.spell(rule.table, rule.states, neighbourhood)
    return map_notation.spell(rule.table, rule.states, rule.neighbourhood)
