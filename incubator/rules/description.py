"""A rule in words."""

import re

from incubator.rules import birth_survival, catalogue
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS
from incubator.rules.rule import Rule, by_count


def names(rule: Rule) -> list[str]:
    """Every name in the catalogue for a rule that behaves like this one."""
    entries = (entry for entry in catalogue.ENTRIES if Rule.parse(entry.name) == rule)
    return [name for entry in entries for name in (entry.name, *entry.aliases)]


def family(rule: Rule) -> str:
    counted = by_count(rule.table, rule.neighbourhood)
    kind = "birth/survival" if counted else "isotropic non-totalistic"
    return kind if rule.states == 2 else f"Generations, {kind}"


def in_words(rule: Rule) -> str:
    births, survivals = (
        re.findall(
            "[0-8][-a-z]*", birth_survival.conditions(rule.table, centre, rule.neighbourhood)
        )
        for centre in (0, CENTRE_BIT)
    )
    among = f"of its {len(NEIGHBOURHOODS[rule.neighbourhood])} neighbours alive"
    birth = f"A cell is born with {_either(births)} {among}" if births else "No cell is born"
    survival = f"survives with {_either(survivals)}" if survivals else "never survives"
    sentence = f"{birth}, and a live cell {survival}."
    if rule.states > 2:
        sentence += f" A cell that dies takes {rule.states - 2} more generations to clear."
    return sentence


def _either(choices: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
