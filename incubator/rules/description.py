"""A rule in words. Where a function takes `_`, that translates each phrase, as gettext does.

A notation's module may speak for its own rules, with a function `describe(spelling, _)` that gives
a `Description`. The rest are described here, by what they do.
"""

import re

from incubator.rules import (
    birth_survival,
    catalogue,
    chance_notation,
    history,
    larger_than_life,
    models,
    von_neumann,
)
from incubator.rules.chance import ChanceTable, Modified
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS
from incubator.rules.parser import built_in, built_in_or_none, notation_of
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule
from incubator.rules.transitions import TransitionRule
from incubator.rules.wide_rule import WideRule
from incubator.rules.words import Description, Translate, either, fading, fates, survival


def names(rule: Rule) -> list[str]:
    """Its own name, and every name in the catalogue for a rule that behaves like it."""
    alike = (entry for entry in catalogue.entries() if _rule_of(entry) == rule)
    listed = [name for entry in alike for name in (entry.name, *entry.aliases)]
    return list(dict.fromkeys(filter(None, [*listed, rule.name])))


def in_brief(entry: catalogue.NamedRule) -> str:
    return f"{_rule_of(entry).states} states" if entry.notation == entry.name else entry.notation


def _rule_of(entry: catalogue.NamedRule) -> Rule:
    """Our rule of that name, and never a user's file."""
    rule = built_in_or_none(entry.name)
    assert rule
    return rule


def _own_description(rule: Rule, _: Translate) -> Description | None:
    if isinstance(rule, Modified):
        return chance_notation.describe(rule.spelling, _)
    if isinstance(rule, ChanceTable) and not notation_of(rule.spelling):
        words = _(
            "A table gives the chances of a cell's next states, from the 3x3 patch around it."
        )
        return Description("with chance", words)
    if "|" in rule.spelling and built_in_or_none(rule.spelling) == rule:
        even, odd = map(built_in, rule.spelling.split("|"))
        words = _("From an even generation: {even} From an odd one: {odd}")
        both = words.format(even=in_words(even, _), odd=in_words(odd, _))
        return Description(f"two rules in turn, {family(even)}", both)
    describe = getattr(notation_of(rule.spelling), "describe", None)
    is_spelled = describe and built_in_or_none(rule.spelling) == rule  # A file may have any name.
    return describe(rule.spelling, _) if describe and is_spelled else None


def family(rule: Rule) -> str:
    if own := _own_description(rule, str):
        return own.family
    if isinstance(rule, WideRule):
        written = larger_than_life.read(rule.spelling)
        kind = "HROT" if written.middle is None else "Larger than Life"
        return f"{kind} ({written.around.name}, range {written.range})"
    if isinstance(rule, history.HistoryRule):
        return f"{rule.suffix}, on {family(rule.base)}"
    if not isinstance(rule, TableRule):
        kind = "built-in model" if _summary(rule, str) else "rule table"
    elif _totalistic_neighbourhood(rule):
        kind = "birth/survival" if rule.states == 2 else "Generations"
    else:
        kind = (
            "isotropic non-totalistic"
            if _isotropic_neighbourhood(rule)
            else "any function of the patch"
        )
        kind = "Wolfram" if re.fullmatch("W[0-9]+", rule.spelling) else kind
        kind = "elementary" if rule.neighbourhood == "one-dimensional" else kind
        kind = kind if rule.states == 2 else f"Generations, {kind}"
    neighbourhood = _totalistic_neighbourhood(rule) or rule.neighbourhood
    return f"{kind} ({neighbourhood.replace('von-n', 'von N').replace('moore', 'Moore')})"


def in_words(rule: Rule, _: Translate = str) -> str:
    if own := _own_description(rule, _):
        return own.words
    if summary := _summary(rule, _):
        return summary
    if isinstance(rule, WideRule):
        sentences = _counts_in_words(larger_than_life.read(rule.spelling), _)
    elif re.fullmatch("W[0-9]+", rule.spelling):
        words = _("Live cells stay, and each row is born of the one above by Rule{number}.")
        sentences = [words.format(number=rule.spelling[1:])]
    elif neighbourhood := _totalistic_neighbourhood(rule) or _isotropic_neighbourhood(rule):
        sentences = _births_and_survivals(rule.two_state_table(), neighbourhood, _)
    elif rule.neighbourhood == "one-dimensional" and isinstance(rule, TableRule):
        triples = [f"{n:03b}" for n in reversed(range(8)) if rule.table[n << 3]]
        reads = _("it and its two neighbours read {triples}").format(triples=either(triples, _))
        words = _("Each row runs alone, and a cell is alive next after {reads}.")
        sentences = [words.format(reads=reads if triples else _("nothing"))]
    else:
        is_listed = isinstance(rule, TransitionRule)
        seen = len(NEIGHBOURHOODS[rule.neighbourhood]) if is_listed else _cells_asked(rule) - 1
        words = _("A table gives a cell's next state from its own and {count} neighbours' states.")
        sentences = [words.format(count=seen)]
    if isinstance(rule, TableRule | WideRule) and rule.states > 2:
        sentences.append(fading(rule.states - 1, _))
    return " ".join(sentences)


def _cells_asked(rule: Rule) -> int:
    return len(rule.as_diagram().questions)


def _summary(rule: Rule, _: Translate) -> str | None:
    if isinstance(rule, history.HistoryRule):
        base = rule.spelling.removesuffix(rule.suffix)
        return f"{base} {_(history.FAMILIES[rule.suffix].summary)}"
    if isinstance(rule, von_neumann.VonNeumannRule):
        return _(von_neumann.SUMMARIES[rule.spelling])
    model = models.MODELS.get(rule.spelling)
    return _(model.summary) if model and models.build(rule.spelling) == rule else None


def _counts_in_words(written: larger_than_life.Notation, _: Translate) -> list[str]:
    around = written.around
    if around.text[0] in "GW" and "," in around.text:
        count = _(
            "A cell adds up the weights of the cells among the {cells} at and around it, each "
            "times a weight for its state."
        )
    elif around.text[0] in "GW":
        count = _(
            "A cell adds up the weights of the live cells among the {cells} at and around it."
        )
    elif written.middle:
        count = _("A cell counts the live cells among the {cells} around it, and itself.")
    else:
        count = _("A cell counts the live cells among the {cells} around it.")
    births, survivals = (
        either(larger_than_life.runs_in(counts, _(" to ")), _)
        for counts in (written.births, written.survivals)
    )
    cells = f"{int((around.weights != 0).sum()):,}".replace(",", _(","))
    return [count.format(cells=cells), fates(births, survivals, _)]


def _isotropic_neighbourhood(rule: Rule) -> str | None:
    """The neighbourhood whose letters can spell the rule, if there is one."""
    if isinstance(rule, TableRule) and rule.neighbourhood == "hexagonal":
        hexagonal = birth_survival.spell(rule.table, rule.states, "hexagonal")
        if birth_survival.parse(hexagonal) == rule:
            return "hexagonal"
    return "moore" if rule.is_isotropic else None


def _totalistic_neighbourhood(rule: Rule) -> str | None:
    """The neighbourhood whose count of live cells is all that matters, if there is one."""
    choices = (rule.neighbourhood, "moore", "hexagonal", "von-neumann")
    counted = (name for name in choices if rule.by_count(name))
    return None if rule.neighbourhood == "one-dimensional" else next(counted, None)


def _births_and_survivals(table: bytes, neighbourhood: str, _: Translate) -> list[str]:
    births, survivals = (
        re.findall("[0-8][-a-z]*", birth_survival.spell_half(table, centre, neighbourhood))
        for centre in (0, CENTRE_BIT)
    )
    birth = _("A cell is born with {counts} of its {all} neighbours alive").format(
        counts=either(births, _), all=len(NEIGHBOURHOODS[neighbourhood])
    )
    sentence = _("{birth}, and a live cell {survival}.").format(
        birth=birth if births else _("No cell is born"),
        survival=survival(either(survivals, _), _),
    )
    key = _("Letters name arrangements of those neighbours, and a minus sign leaves them out.")
    return [sentence, key] if re.search("[a-z]", "".join(births + survivals)) else [sentence]
