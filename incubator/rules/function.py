"""A rule from a user's function, spelled so that its pattern files can be read again."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from incubator import arguments
from incubator.errors import RuleError, excerpt
from incubator.rules import birth_survival, parser
from incubator.rules.diagram import tabulate
from incubator.rules.diagram_rule import from_diagram
from incubator.rules.neighbourhood import neighbourhood_named
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule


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
    if isinstance(rule, TableRule):  # A notation can say it, so its patterns need no rule file.
        return replace(rule, spelling=birth_survival.notation_for(rule))
    if not re.fullmatch(r"\w[\w+.-]{0,200}", name):
        raise RuleError(f"a rule's name has letters, digits, - and _, unlike {excerpt(name)}")
    if parser.differs_from_built_in(rule) or parser.is_hidden(rule):
        return replace(rule, text=parser.renamed(rule.export(), name))
    return rule
