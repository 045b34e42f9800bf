"""From a rule's text to the name or notation that it uses."""

import re
from dataclasses import replace
from functools import lru_cache

from incubator.errors import RuleError, excerpt, warn
from incubator.rules import birth_survival, catalogue
from incubator.rules.rule import Rule

LIFE = "B3/S23"
_LONGEST = 1000


@lru_cache(maxsize=256)
def parse(text: str) -> Rule:
    text = text.strip()
    if len(text) > _LONGEST:
        raise RuleError(f"the rule {excerpt(text)} is longer than {_LONGEST} characters")
    if ":" in text:
        raise RuleError(f"{excerpt(text)} has a grid suffix, which Topology.parse reads")
    if entry := catalogue.BY_NAME.get(catalogue.plain_name(text)):
        return replace(birth_survival.parse(entry.notation), name=entry.name)
    if re.match(birth_survival.LOOKS_LIKE, text, re.IGNORECASE):
        return birth_survival.parse(text)
    raise unknown_name(text)


def parse_as_typed(text: str) -> Rule:
    """Like `parse`, but for a person, who may mean `3/23` in either order."""
    rule = parse(text)
    halves = re.fullmatch(r"\s*([0-8]*)\s*/\s*([0-8]*)\s*", text)
    if not halves:
        return rule
    birth_first = parse(f"B{halves[1]}/S{halves[2]}")
    classics = {entry.notation for entry in catalogue.CLASSICS}
    if birth_first.spelling in classics or birth_first == rule:
        return birth_first
    if rule.spelling in classics:
        return rule
    warn(f"reading the rule {text.strip()} as {birth_first}; if you meant {rule}, write that")
    return birth_first


def split_suffix(text: str) -> tuple[str, str | None]:
    """A rule's own text, and its grid suffix if it has one."""
    rule, colon, suffix = text.rpartition(":")
    return (rule, suffix) if colon else (text, None)


def unknown_name(text: str) -> RuleError:
    from difflib import get_close_matches

    close = get_close_matches(catalogue.plain_name(text), catalogue.BY_NAME, cutoff=0.5)
    names = dict.fromkeys(catalogue.BY_NAME[key].name for key in close)
    advice = f"did you mean {' or '.join(names)}?" if names else "`incubate rules` lists the names"
    return RuleError(f"unknown rule {excerpt(text)}; {advice}")
