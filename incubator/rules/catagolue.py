"""Catagolue's spellings of wide rules, which fit in a web address. Results use Golly's."""

from incubator.rules import larger_than_life
from incubator.rules.cursor import Cursor
from incubator.rules.rule import Rule
from incubator.rules.wide_rule import counts_within

_MOST_RANGE = 500


def parse(text: str) -> Rule:
    """The rule that `text` spells, as in `r5b34t45s34t58` or `g3r2b0000c0s0001e0`."""
    cursor = Cursor(text)
    states = cursor.take_states() if cursor.take("g") else 2
    cursor.take("r")
    reach = cursor.take_number("a range", 1, _MOST_RANGE)
    take = _take_interval if "t" in text.lower() else _take_bits
    births, survivals = (take(cursor, letter, reach) for letter in "bs")
    cursor.finish()
    middle = "M1," * (take is _take_interval)
    return larger_than_life.parse(f"R{reach},C{states},{middle}S{survivals},B{births},NM")


def _take_interval(cursor: Cursor, letter: str, reach: int) -> str:
    """The cell itself is counted."""
    cursor.require(letter, f"{letter} and its counts")
    most = (2 * reach + 1) ** 2
    first = cursor.take_number("a count", 0, most)
    cursor.require("t", "t and the highest count")
    return f"{first}..{cursor.take_number('a count', first, most)}"


def _take_bits(cursor: Cursor, letter: str, reach: int) -> str:
    """A number whose lowest bit is a count of 1. A `z` after the survivals adds the count 0."""
    cursor.require(letter, f"{letter} and its counts")
    length = reach * (reach + 1)
    if len(digits := cursor.take("[0-9a-f]*")) != length:
        raise cursor.error(f"{length} hexadecimal digits, not {len(digits)},")
    bits = int(digits, 16) << 1 | bool(letter == "s" and cursor.take("z"))
    counts = ((count, count) for count in range(bits.bit_length()) if bits >> count & 1)
    return ",".join(larger_than_life.runs_in(counts_within(counts, 0, 4 * length)))
