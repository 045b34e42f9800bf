"""Partitioned rules, as in `2PCA4,0,2,4,…`, whose cells have four parts that each move one way.

A state's bits 1, 2, 4 and 8 are the parts that move down, left, up and right. Each arrives as the
opposite part, and the sum of a cell's arrivals is an index into the rule's list.
"""

from dataclasses import replace

from incubator.rules.cursor import Cursor
from incubator.rules.diagram import tabulate
from incubator.rules.diagram_rule import from_diagram
from incubator.rules.rule import Rule
from incubator.rules.words import Description, Translate

_STATES = 16


def parse(text: str) -> Rule:
    """The rule that `text` spells."""
    listed = _read(text)
    diagram = tabulate(
        lambda _, arrivals: listed[sum(arrivals)], _STATES, "von-neumann", sees=_arrival
    )
    rule = from_diagram(",".join(["2PCA4", *map(str, listed)]), diagram, "von-neumann")
    return replace(rule, name=None)


def _arrival(state: int, side: int) -> int:
    """Sides go clockwise from the north, so part n comes from side n."""
    return (state >> side & 1) << (side + 2) % 4


def _read(text: str) -> list[int]:
    cursor, listed = Cursor(text), []
    cursor.take("2PCA")
    cursor.require("4", "4, the number of parts,")
    for _ in range(_STATES):
        cursor.require(",", f"a comma, and {_STATES} numbers in all,")
        listed.append(cursor.take_number("a state", 0, _STATES - 1))
    cursor.finish()
    return listed


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    words = _(
        "Each cell has four parts (1, 2, 4 and 8), which move down, left, up and right and arrive "
        "as their opposites. A list gives the next state for each sum of arrivals."
    )
    if len({*_read(spelling)}) == _STATES:
        words += " " + _("It is reversible.")
    return Description("partitioned (von Neumann)", words)
