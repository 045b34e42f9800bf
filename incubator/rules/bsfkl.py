"""Brian Prentice's BSFKL rules, as in `B23/S23/F012/K34/L03`, which add a destructive state.

B, S and L list counts of live neighbours, for birth, survival and the end of a destructive cell.
F and K list counts of destructive neighbours, which allow a birth and kill a live cell.
"""

from dataclasses import dataclass

from incubator.rules import birth_survival
from incubator.rules.cursor import Cursor
from incubator.rules.formula import Bit, Cases, FormulaRule, Patch
from incubator.rules.neighbourhood import CENTRE
from incubator.rules.rule import colours_from_hex
from incubator.rules.words import Description, Translate, either

DEAD, LIVE, DESTRUCTIVE = range(3)
_LETTERS = "BSFKL"


@dataclass(frozen=True, repr=False, eq=False)
class BsfklRule(FormulaRule):
    """`counts` has the digits after each of the five letters."""

    counts: tuple[str, ...]

    usual_states = frozenset(range(3))

    def cases(self, patch: Patch) -> Cases:
        def among(state: int, otherwise: str, if_so: str = "") -> Bit:
            """Whether the neighbours in a state have a listed count, by whether the cell has it."""
            return patch.lives(birth_survival.parse(f"B{otherwise}/S{if_so}"), [state])

        births, survivals, fertile, killing, ending = self.counts
        dead, live, destructive = (patch.has([state], CENTRE) for state in range(3))
        lives = among(LIVE, births, survivals)
        yield dead & lives & among(DESTRUCTIVE, fertile), LIVE
        yield live & among(DESTRUCTIVE, killing) | destructive & among(LIVE, ending), DEAD
        yield live & ~lives, DESTRUCTIVE

    @property
    def fingerprint(self) -> str:
        return "/".join(map(str.__add__, _LETTERS, self.counts))

    @property
    def fills_empty_space(self) -> bool:
        births, _, fertile, *_ = self.counts
        return "0" in births and "0" in fertile


def parse(text: str) -> BsfklRule:
    """The rule that `text` spells, with or without slashes."""
    cursor, counts = Cursor(text), []
    for letter in _LETTERS:
        cursor.take("[/_]")
        cursor.require(letter, f"a neighbour count from 0 to 8, or {letter},")
        counts.append("".join(sorted({*cursor.take("[0-8]+")})))
    cursor.finish("a neighbour count from 0 to 8")
    spelling = "/".join(map(str.__add__, _LETTERS, counts))
    colours = colours_from_hex("101014 f0f2f5 e4572e")
    return BsfklRule(spelling, tuple(counts), states=3, colours=colours, soup_states=(LIVE,))


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    words = _(
        "A cell is born (1) with {b} live neighbours if it has {f} destructive ones. A live cell "
        "dies with {k} destructive neighbours, or else survives with {s} live ones, or else turns "
        "destructive (2). A destructive cell dies with {l} live neighbours."
    )
    phrases = (either(digits, _) or _("no number of") for digits in parse(spelling).counts)
    by_letter = dict(zip(_LETTERS.lower(), phrases, strict=True))
    return Description("BSFKL (Moore)", words.format_map(by_letter))
