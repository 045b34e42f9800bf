"""Wolfram's numbers for rules along a line, as in `Rule90`, `Rule5407067979,k3` and `Code20,r2`.

Digit n of the number, in base k, is the next state. For a `Rule`, n is the 2r + 1 cells read as a
number in base k, left first. For a `Code`, n is their sum.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.errors import RuleError
from incubator.rules import map_notation
from incubator.rules.cursor import Cursor
from incubator.rules.line_rule import (
    MOST_CASES,
    MOST_RADIUS,
    MOST_STATES,
    Line,
    LineForm,
    from_line,
)
from incubator.rules.rule import Rule
from incubator.rules.words import Description, Translate, either

_LONGEST_SHOWN = 20  # A longer number says more as a power, and a longer table is not listed.


class Numbering(NamedTuple):
    """The rules that share a `word`, which is Rule or Code, a number of states and a radius."""

    word: str
    states: int
    radius: int

    @property
    def digits(self) -> int:
        """How many digits a rule's number has, in the base `states`."""
        cells = 2 * self.radius + 1
        return cells * (self.states - 1) + 1 if self.word == "Code" else int(self.states**cells)

    def spelling(self, number: int) -> str:
        """The text of the rule with this `number`."""
        states, radius = f",k{self.states}" * (self.states > 2), f",r{self.radius}"
        return f"{self.word}{number}{states}{radius * (self.radius > 1)}"

    def rule(self, number: int) -> Rule:
        """The rule with this `number`. An elementary one is spelled as a MAP, which Golly runs."""
        word, states, radius = self
        digits = self.digits_of(number)
        if word == "Code":
            form = LineForm(states, radius, (*range(states),))
            outcomes = digits[np.arange(form.size)[:, None] + np.arange(states)]
        else:
            form, side = LineForm(states, radius), states**radius
            outcomes = digits.reshape(side, states, side).swapaxes(1, 2).reshape(-1, states)
        rule = from_line(self.spelling(number), Line.of(form, outcomes))
        if (states, radius) != (2, 1):
            return rule
        as_map = map_notation.spell(rule.two_state_table(), 2, "moore")
        return replace(rule, spelling=as_map, name=rule.spelling)

    def digits_of(self, number: int) -> NDArray[np.uint8]:
        """The digits of a rule's `number`, from the lowest."""
        digits = bytearray(self.digits)
        for place in range(len(digits)):
            number, digits[place] = divmod(number, self.states)
        return np.frombuffer(digits, np.uint8)


def parse(text: str) -> Rule:
    """The rule that `text` spells."""
    numbering, number = read(text)
    return numbering.rule(number)


def read(text: str) -> tuple[Numbering, int]:
    """The numbering and the number that `text` gives."""
    cursor = Cursor(text)
    word = cursor.take("rule|code").title()
    cursor.take("[ _-]*")
    start, given = cursor.position, dict[str, int]()
    cursor.require("[0-9]+", "a number")
    while len(given) < 2 and cursor.take(","):
        wanted = [letter for letter in "kr" if letter not in given]
        if not (letter := cursor.take("|".join(wanted)).lower()):
            raise cursor.error(" or ".join(wanted))
        given[letter] = (
            cursor.take_number("a number of states", 2, MOST_STATES)
            if letter == "k"
            else cursor.take_number("a radius", 1, MOST_RADIUS)
        )
        numbering = Numbering(word, given.get("k", 2), given.get("r", 1))
        if numbering.digits > MOST_CASES:
            raise cursor.error(f"a smaller k or r, since k^(2r+1) may be up to {MOST_CASES:,},")
    cursor.finish()

    numbering, cursor.position = Numbering(word, given.get("k", 2), given.get("r", 1)), start
    number, most = int(cursor.take("[0-9]+")), numbering.states**numbering.digits - 1
    if number > most:
        shown = most if most < 10**_LONGEST_SHOWN else f"{numbering.states}^{numbering.digits} - 1"
        raise cursor.error(
            f"for k = {numbering.states} and r = {numbering.radius} a number from 0 to {shown}"
        )
    return numbering, number


class NumberRange:
    """The rules of one numbering from `least` to `most`, which are their spellings."""

    def __init__(self, least: str, most: str) -> None:
        (self._numbering, self._first), (other, last) = read(least), read(most)
        if other != self._numbering:
            raise RuleError(f"{least} and {most} must both be a Rule or a Code, with one k and r")
        if last < self._first:
            raise RuleError(f"the least rule, {least}, has a higher number than {most}")
        self.size = last - self._first + 1
        self.bits = self.size.bit_length() - 1

    def rule(self, number: int) -> Rule:
        """The rule that is `number` places after the least."""
        return self._numbering.rule(self._first + number)

    def __repr__(self) -> str:
        least, most = (self._numbering.spelling(self._first + n) for n in (0, self.size - 1))
        return f"<NumberRange from {least} to {most}>"


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    numbering, number = read(spelling)
    word, states, radius = numbering
    if word == "Code":
        words = _(
            "Each row runs alone. If the {cells} cells at and around a cell add up to n, its next "
            "state is digit n of the rule's number in base {states}."
        )
    else:
        words = _(
            "Each row runs alone. If the {cells} cells at and around a cell read as n in base "
            "{states}, its next state is digit n of the rule's number in that base."
        )
    words = words.format(cells=2 * radius + 1, states=states)
    if numbering.digits <= _LONGEST_SHOWN:
        digits = numbering.digits_of(number)
        for state in np.unique(digits[digits > 0]).tolist():
            sums = either([*map(str, np.flatnonzero(digits == state))], _)
            words += " " + _("That is {state} if n is {sums}.").format(state=state, sums=sums)
    return Description(f"{'totalistic, ' * (word == 'Code')}along a line (radius {radius})", words)
