"""Births and survivals along a line, as in `LineR2,C0,M1,S2,S4,B2,B4`.

After the word Line, this is the notation of MCell's game "1-D totalistic". A cell counts those in
state 1 within R cells, and itself if M is 1. With C above 2, one that dies fades as in Generations.
"""

from typing import NamedTuple

import numpy as np

from incubator.limits import MAX_STATES
from incubator.rules.cursor import Cursor
from incubator.rules.line_rule import MOST_RADIUS, Line, LineForm, from_line
from incubator.rules.rule import Rule
from incubator.rules.words import Description, Translate, either


class _Written(NamedTuple):
    radius: int
    states: int
    middle: int
    survivals: list[int]
    births: list[int]


def parse(text: str) -> Rule:
    """The rule that `text` spells."""
    radius, states, middle, survivals, births = _read(text)
    form = LineForm(states, radius, tuple(int(state == 1) for state in range(states)))
    counts = np.arange(form.size)
    outcomes = np.tile(np.arange(1, states + 1) % states, (form.size, 1)).astype(np.uint8)
    outcomes[:, 0] = np.isin(counts, births)
    outcomes[np.isin(counts + middle, survivals), 1] = 1
    parts = [f"LineR{radius}", f"C{states if states > 2 else 0}", f"M{middle}"]
    parts += [*(f"S{count}" for count in survivals), *(f"B{count}" for count in births)]
    return from_line(",".join(parts), Line.of(form, outcomes))


def _read(text: str) -> _Written:
    cursor = Cursor(text)
    cursor.take(r"line\s*r")
    radius = cursor.take_number("a radius", 1, MOST_RADIUS)
    cursor.require(r",\s*C", ",C and the number of states")
    states = max(cursor.take_number("a number of states", 0, MAX_STATES), 2)
    cursor.require(r",\s*M", ",M and a middle")
    middle, counts = cursor.take_number("a middle", 0, 1), {"S": set[int](), "B": set[int]()}
    while letter := cursor.take(r",\s*[SB]")[-1:].upper():
        counts[letter].add(cursor.take_number("a count", 0, 2 * MOST_RADIUS + 1))
    cursor.finish(",S or ,B and a count")
    return _Written(radius, states, middle, sorted(counts["S"]), sorted(counts["B"]))


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    radius, states, middle, *counts = _read(spelling)
    survivals, births = (either([*map(str, each)], _) or _("no number of") for each in counts)
    words = _(
        "Each row runs alone. A cell is born with {births} live cells among the {cells} nearest, "
        "and survives with {survivals} live ones."
    ).format(births=births, cells=2 * radius + middle, survivals=survivals)
    if middle:
        words += " " + _("It counts itself.")
    if states > 2:
        words += " " + _("A cell that dies fades as under Generations.")
    return Description(f"births and survivals along a line (radius {radius})", words)
