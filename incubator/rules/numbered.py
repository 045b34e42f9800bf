"""Notations in which the bits of one number are the next states: W110 and U2120804480."""

from incubator.rules import birth_survival, map_notation
from incubator.rules.cursor import Cursor
from incubator.rules.neighbourhood import (
    CENTRE,
    CENTRE_BIT,
    NE,
    NW,
    PATCHES,
    E,
    N,
    Offset,
    S,
    W,
    patches_as_numbers,
)
from incubator.rules.table_rule import TableRule

# The number published for Life on four neighbours orders the five cells differently.
_PUBLISHED_LIFE = 1994975360


def parse(text: str) -> TableRule:
    cursor = Cursor(text)
    letter = cursor.take("[wu]").upper()
    number = cursor.take_number("a number", 0, {"W": 254, "U": 2**32 - 1}[letter])
    if letter == "W" and number % 2:
        raise cursor.error(f"an even number (Rule{number} is the elementary rule)")
    cursor.finish()

    if letter == "W":  # Live cells stay, and each row is born from the one above.
        births = _table(number, NW, N, NE)
        table = bytes(1 if patch & CENTRE_BIT else births[patch] for patch in PATCHES)
        return TableRule(f"W{number}", table)
    if number == _PUBLISHED_LIFE:
        return birth_survival.parse("B3/S23V")
    table = _table(number, W, CENTRE, E, N, S)
    spelling = map_notation.spell(table, 2, "moore")
    return TableRule(spelling, table, neighbourhood="von-neumann", name=f"U{number}")


def _table(number: int, *cells: Offset) -> bytes:
    return bytes(number >> place & 1 for place in patches_as_numbers(*cells))
