"""The notations of Larger than Life: Wojtowicz's, Evans' five numbers, and HROT."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.limits import MAX_STATES
from incubator.rules.birth_survival import notation_for
from incubator.rules.cursor import Cursor
from incubator.rules.neighbourhood import PATCHES
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule
from incubator.rules.wide_rule import Counts, WideRule, counts_within, includes, sum_limits

_MOST_RANGE = 500


class Shape(NamedTuple):
    """`weight(x, y, r)` is that of the cell at an offset, for x and y up to `stretch` * r."""

    name: str
    weight: Callable[[Any, Any, int], Any]
    most_range: int = _MOST_RANGE
    stretch: int = 1


def _triangle(x: Any, y: Any, r: int) -> Any:
    return (abs(y) <= r) & (abs(x) <= np.where(y < 0, 2 * r + 1 + y, 2 * r - y))


def _tripod(x: Any, y: Any, _: int) -> Any:
    return ((x == 0) & (y < 0)) | ((y == 0) & (x < 0)) | ((x == y) & (x > 0))


SHAPES = {
    "M": Shape("Moore", lambda x, y, r: abs(x) <= r),
    "N": Shape("von Neumann", lambda x, y, r: abs(x) + abs(y) <= r),
    "C": Shape("circular", lambda x, y, r: x * x + y * y <= r * r + r),
    "2": Shape("Euclidean", lambda x, y, r: x * x + y * y <= r * r),
    "B": Shape("checkerboard", lambda x, y, r: (x + y) % 2 == 1),
    "D": Shape("aligned checkerboard", lambda x, y, r: (x + y) % 2 == 0),
    "+": Shape("cross", lambda x, y, r: x * y == 0),
    "X": Shape("saltire", lambda x, y, r: abs(x) == abs(y)),
    "*": Shape("star", lambda x, y, r: (x * y == 0) | (abs(x) == abs(y))),
    "#": Shape("hash", lambda x, y, r: (abs(x) == 1) | (abs(y) == 1)),
    "H": Shape("hexagonal", lambda x, y, r: abs(x - y) <= r),
    "A": Shape("asterisk", lambda x, y, r: (x * y == 0) | (x == y)),
    "3": Shape("tripod", _tripod),
    "L": Shape("triangular", _triangle, _MOST_RANGE // 2, stretch=2),
    "G": Shape("Gaussian", lambda x, y, r: (r + 1 - abs(x)) * (r + 1 - abs(y)), most_range=50),
}


class Neighbourhood(NamedTuple):
    """`text` follows the N. `weights` is a square, and `values` has a weight for each state."""

    text: str
    weights: NDArray[np.int64]
    values: tuple[int, ...]
    tiling: str = ""  # H for hexagons, or L for triangles.

    @property
    def name(self) -> str:
        letter = self.text[0]
        return SHAPES[letter].name if letter in SHAPES else {"@": "custom", "W": "weighted"}[letter]


class Notation(NamedTuple):
    """A rule as it is written. `middle` is 1 if a cell counts itself, and None in HROT."""

    range: int
    states: int
    middle: int | None
    survivals: Counts
    births: Counts
    around: Neighbourhood

    def __str__(self) -> str:
        start = f"R{self.range},C{self.states if self.states > 2 else 0}"
        if self.middle is None:
            survivals, births = (",".join(runs_in(each)) for each in (self.survivals, self.births))
            return f"{start},S{survivals},B{births},N{self.around.text}".removesuffix(",NM")
        survivals, births = ("{}..{}".format(*each[0]) for each in (self.survivals, self.births))
        return f"{start},M{self.middle},S{survivals},B{births},N{self.around.text}"

    def for_golly(self) -> "Notation":
        """The same rule with no `M1,S0..`, which Golly refuses, since a live cell counts itself."""
        if self.middle != 1 or self.survivals[0][0]:
            return self
        if self.around.text[0] != "W" and (last := self.survivals[0][1]):
            return self._replace(survivals=((1, last),))
        # Only HROT can say that no cell survives, and under weights the middle means nothing.
        most = sum_limits(self.around.weights, (0, *self.around.values))[1]
        survivals = counts_within(self.survivals if self.around.text[0] == "W" else (), 0, most)
        births = counts_within(self.births, 0, most)
        return self._replace(middle=None, survivals=survivals, births=births)


def runs_in(counts: Counts, dash: str = "-") -> list[str]:
    return [f"{first}{dash}{last}" if last > first else str(first) for first, last in counts]


def parse(text: str) -> Rule:
    """Read `R5,C0,M1,S34..58,B34..45,NM`, `5,34,45,34,58` or `R2,C2,S6-9,B7-8,NN`."""
    written = read(text).for_golly()
    around, states = written.around, written.states
    # Leave out what the centre and empty space add, so that rules that behave alike are equal.
    weights, middle = around.weights.copy(), len(around.weights) // 2
    empty, live = around.values[:2]
    own = weights[middle, middle] + (0 if around.text[0] == "W" else written.middle or 0)
    weights[middle, middle] = 0
    values = tuple(value - empty for value in around.values)
    base, own = int(weights.sum()) * empty, int(own)
    if states == 2:
        weights, values = weights * values[1], (0, 1)
    births, survivals = (
        counts_within(((a - known, b - known) for a, b in counts), *sum_limits(weights, values))
        for counts, known in (
            (written.births, base + own * empty),
            (written.survivals, base + own * live),
        )
    )

    reach = int(abs(np.argwhere(weights) - middle).max(initial=1))
    is_triangular = around.tiling == "L" and not np.array_equal(weights, weights[::-1])
    neighbourhood = "hexagonal" if around.tiling == "H" else "moore"
    rule: Rule
    if reach == 1 and not is_triangular and values == _only_state_1(states):
        square = _square(weights, 1)
        table = _table(square, births, survivals)
        drawn = "moore" if square[0, 2] or square[2, 0] else neighbourhood  # Hexagons lack those.
        narrow = notation_for(TableRule("", table, states=states, neighbourhood=drawn))
        rule = TableRule(str(written), table, narrow_spelling=narrow)
    else:
        packed = _square(weights, max(reach, 2)).astype("<i2").tobytes()
        rule = WideRule(str(written), packed, values, births, survivals, is_triangular)
        neighbourhood = "triangular" if around.tiling == "L" else neighbourhood
    return replace(rule, states=states, neighbourhood=neighbourhood, least_side=2 * middle)


def read(text: str) -> Notation:
    cursor = Cursor(text)
    if not cursor.take("R"):
        return _take_evans(cursor)
    reach = cursor.take_number("a range", 1, _MOST_RANGE)
    cursor.require(r",\s*C", ",C and the number of states")
    states = max(cursor.take_number("a number of states", 0, MAX_STATES), 2)
    middle = cursor.take_number("a middle", 0, 1) if cursor.take(r",\s*M") else None

    # The counts come first, but only the neighbourhood says how high they may go.
    before, found = cursor.position, text.upper().find("N")
    cursor.position = found + 1
    around = _take_neighbourhood(cursor, reach, states) if found > 0 else _named("M", reach, states)
    end, cursor.position = cursor.position, before
    most = sum_limits(around.weights, (0, *around.values))[1] + (middle or 0)
    survivals, births = (_take_counts(cursor, letter, most, middle is None) for letter in "SB")
    if cursor.take(r",\s*N"):
        cursor.position = end
    elif middle is None:
        cursor.take(",")
    cursor.finish("the end of the rule" if cursor.position == end else ",N and a neighbourhood")
    return Notation(reach, states, middle, survivals, births, around)


def _take_evans(cursor: Cursor) -> Notation:
    reach = cursor.take_number("a range", 1, _MOST_RANGE)
    limits: list[int] = []
    for index in range(4):
        cursor.require(",", "a comma, and five numbers in all,")
        least = limits[-1] if index % 2 else 0
        limits.append(cursor.take_number("a count", least, (2 * reach + 1) ** 2))
    cursor.finish()
    births, survivals = ((limits[0], limits[1]),), ((limits[2], limits[3]),)
    return Notation(reach, 2, 1, survivals, births, _named("M", reach, 2))


def _take_counts(cursor: Cursor, letter: str, most: int, is_list: bool) -> Counts:
    cursor.require(rf",\s*{letter}", f",{letter} and its counts")
    runs: list[tuple[int, int]] = []
    while cursor.take(r",(?=\s*[0-9])") if runs else not is_list or cursor.sees("[0-9]"):
        first = cursor.take_number("a count", 0, most)
        if not is_list:
            cursor.require(r"\.\.", ".. and the highest count")
            return ((first, cursor.take_number("a count", first, most)),)
        runs.append(
            (first, cursor.take_number("a count", first, most) if cursor.take("-") else first)
        )
    return counts_within(runs, 0, most)


def _take_neighbourhood(cursor: Cursor, reach: int, states: int) -> Neighbourhood:
    letter, side = cursor.take(r"\S").upper(), 2 * reach + 1
    if letter in SHAPES:
        if reach > (most := SHAPES[letter].most_range):
            raise cursor.error(f"another neighbourhood, since this one goes up to range {most},")
        return _named(letter, reach, states)
    if letter not in ("@", "W"):
        raise cursor.error(f"one of the neighbourhoods {' '.join(SHAPES)} @ W")

    digits, values, suffix = cursor.take("[0-9a-f]*").upper(), _only_state_1(states), ""
    lengths = [side**2 // 4] if letter == "@" else [side**2, 2 * side**2]
    if len(digits) not in lengths:
        wanted = " or ".join(map(str, lengths))
        raise cursor.error(f"{wanted} hexadecimal digits, not {len(digits)},")
    if letter == "@":
        weights = np.array([int(bit) for digit in digits for bit in f"{int(digit, 16):04b}"])
        weights = np.insert(weights, side**2 // 2, 0)
    else:
        size = len(digits) // side**2
        numbers = np.array([int(digits[at : at + size], 16) for at in range(0, len(digits), size)])
        sign = 16**size // 2
        weights = np.where(numbers < sign, numbers, sign - numbers)
        if cursor.take(","):
            suffix = "," + cursor.take("[0-9a-f]*").upper()
            if len(values := tuple(int(digit, 16) for digit in suffix[1:])) != states:
                raise cursor.error(f"a hexadecimal digit for each of the {states} states")
    tiling = cursor.take("[HL]").upper()
    text = letter + digits + suffix + tiling
    return Neighbourhood(text, weights.reshape(side, side), values, tiling)


def _named(letter: str, reach: int, states: int) -> Neighbourhood:
    middle = reach * SHAPES[letter].stretch
    y, x = np.mgrid[-middle : middle + 1, -middle : middle + 1]
    weights = SHAPES[letter].weight(x, y, reach).astype(np.int64)
    weights[middle, middle] *= letter == "G"  # Golly counts that centre, whatever M says.
    tiling = "H" if letter in "HA3" else "L" if letter == "L" else ""
    return Neighbourhood(letter, weights, _only_state_1(states), tiling)


def _only_state_1(states: int) -> tuple[int, ...]:
    return tuple(int(state == 1) for state in range(states))


def _square(weights: NDArray[np.int64], reach: int) -> NDArray[np.int64]:
    """The weights, cut or padded to this range."""
    kept = slice(len(weights) // 2 + 1 - reach, len(weights) // 2 + 2 + reach)
    return np.pad(weights, 1)[kept, kept]


def _table(weights: NDArray[np.int64], births: Counts, survivals: Counts) -> bytes:
    cells = np.array(PATCHES)[:, None] >> np.arange(8, -1, -1) & 1
    pairs = zip(cells[:, 4].tolist(), (cells @ weights.reshape(-1)).tolist(), strict=True)
    return bytes(includes(survivals if centre else births, count) for centre, count in pairs)
