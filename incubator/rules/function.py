"""A rule from a user's function, spelled so that its pattern files can be read again."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from incubator import arguments
from incubator.errors import RuleError, excerpt
from incubator.rules import birth_survival, map_notation, parser
from incubator.rules.diagram import tabulate
from incubator.rules.neighbourhood import neighbourhood_named
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule, from_diagram


def from_function(
    function: Callable[[int, Any], int],
    states: int,
    neighbourhood: str,
    name: str | None,
    symmetric: bool,
    sees: Callable[[int, int], Hashable] | None,
) -> Rule:
    function = arguments.function("function", function)
    symmetric = arguments.flag("symmetric", symmetric)
    sees = None if sees is None else arguments.function("sees", sees)
    name = None if name is None else arguments.text("name", name)
    name = name or re.sub(r"\W", "", getattr(function, "__name__", "")) or "Custom"
    neighbourhood = neighbourhood_named(arguments.text("neighbourhood", neighbourhood))
    rule = from_diagram(
        name,
        tabulate(function, states, neighbourhood, symmetric, sees, check_determinism=True),
        neighbourhood,
    )
    if isinstance(
        rule, TableRule
    ):  # A notation can say it, so its pattern files need no rule file.
        return replace(rule, spelling=_notation(rule))
    if not re.fullmatch(r"\w[\w+.-]{0,200}", name):
        raise RuleError(f"a rule's name has letters, digits, - and _, unlike {excerpt(name)}")
    if parser.built_in_or_none(name) in (None, rule):
        return rule
    if parser.came_later(name):  # Programs may already use it, so its patterns carry it instead.
        return replace(rule, text=rule.export())
    raise RuleError(f"the name {name} already means another rule; pass name= for this one")


def _notation(rule: TableRule) -> str:
    for neighbourhood in (rule.neighbourhood, "moore"):
        counted = neighbourhood != "one-dimensional" and rule.by_count(neighbourhood)
        if counted or (neighbourhood == "moore" and rule.is_isotropic):
            return birth_survival.spell(rule.table, rule.states, neighbourhood)
    return map_notation.spell(rule.table, rule.states, rule.neighbourhood)
