"""A rule in words."""

import re

from incubator.rules import birth_survival, catalogue, models
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS
from incubator.rules.rule import Rule
from incubator.rules.table import TableRule


def names(rule: Rule) -> list[str]:
    """Its own name, and every name in the catalogue for a rule that behaves like it."""
    entries = dict.fromkeys(catalogue.BY_NAME.values())
    alike = (entry for entry in entries if Rule.parse(entry.name) == rule)
    listed = [name for entry in alike for name in (entry.name, *entry.aliases)]
    return list(dict.fromkeys(filter(None, [*listed, rule.name])))


def family(rule: Rule) -> str:
    if not isinstance(rule, TableRule):
        kind = "built-in model" if _model(rule) else "rule table"
    elif _totalistic_neighbourhood(rule):
        kind = "birth/survival" if rule.states == 2 else "Generations"
    else:
        kind = "isotropic non-totalistic" if rule.is_isotropic else "any function of the patch"
        kind = "Wolfram" if re.fullmatch("W[0-9]+", rule.spelling) else kind
        kind = "elementary" if rule.neighbourhood == "one-dimensional" else kind
        kind = kind if rule.states == 2 else f"Generations, {kind}"
    neighbourhood = _totalistic_neighbourhood(rule) or rule.neighbourhood
    return f"{kind} ({neighbourhood.replace('von-n', 'von N').replace('moore', 'Moore')})"


def in_words(rule: Rule) -> str:
    if model := _model(rule):
        return model.summary
    if re.fullmatch("W[0-9]+", rule.spelling):
        return f"Live cells stay, and each row is born of the one above by Rule{rule.spelling[1:]}."
    neighbourhood = _totalistic_neighbourhood(rule) or (rule.is_isotropic and "moore")
    if neighbourhood:
        sentence = _births_and_survivals(rule.two_state_table(), neighbourhood)
    elif rule.neighbourhood == "one-dimensional" and isinstance(rule, TableRule):
        triples = [f"{n:03b}" for n in reversed(range(8)) if rule.table[n << 3]]
        reads = f"it and its two neighbours read {_either(triples)}" if triples else "nothing"
        sentence = f"Each row runs alone, and a cell is alive next after {reads}."
    else:
        seen = len(rule.as_diagram().questions) - 1
        sentence = f"A table gives a cell's next state from its own and {seen} neighbours' states."
    if isinstance(rule, TableRule) and rule.states > 2:
        fading = "state 2" if rule.states == 3 else f"states 2 to {rule.states - 1}"
        sentence += f" A cell that dies fades through {fading} before it can be born again."
    return sentence


def _model(rule: Rule) -> models.Model | None:
    model = models.MODELS.get(rule.spelling)
    return model if model and models.build(rule.spelling) == rule else None


def _totalistic_neighbourhood(rule: Rule) -> str | None:
    """The neighbourhood whose count of live cells is all that matters, if there is one."""
    choices = (rule.neighbourhood, "moore", "hexagonal", "von-neumann")
    counted = (name for name in choices if rule.by_count(name))
    return None if rule.neighbourhood == "one-dimensional" else next(counted, None)


def _births_and_survivals(table: bytes, neighbourhood: str) -> str:
    births, survivals = (
        re.findall("[0-8][-a-z]*", birth_survival.conditions(table, centre, neighbourhood))
        for centre in (0, CENTRE_BIT)
    )
    among = f"of its {len(NEIGHBOURHOODS[neighbourhood])} neighbours alive"
    birth = f"A cell is born with {_either(births)} {among}" if births else "No cell is born"
    survival = f"survives with {_either(survivals)}" if survivals else "never survives"
    lettered = re.search("[a-z]", "".join(births + survivals))
    key = " Letters name arrangements of those neighbours, and a minus sign leaves them out."
    return f"{birth}, and a live cell {survival}.{key if lettered else ''}"


def _either(choices: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(choices[:-1]), choices[-1]]))
