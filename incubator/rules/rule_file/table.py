"""@TABLE: reading transitions, and expanding their variables and symmetries."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

from incubator.errors import LimitError, RuleError, excerpt, warn
from incubator.limits import MAX_STATES
from incubator.rules.diagram import Diagram
from incubator.rules.neighbourhood import NEIGHBOURHOODS, neighbourhood_named
from incubator.rules.rule_file.first_match import States, Transition, diagram_of_transitions
from incubator.rules.rule_file.section import Line, Section

MOST_TRANSITIONS = 500_000

_SYMMETRIES = {
    "moore": "rotate4 rotate8 rotate4reflect rotate8reflect reflect_horizontal",
    "hexagonal": "rotate2 rotate3 rotate6 rotate6reflect",
    "von-neumann": "rotate4 rotate4reflect reflect_horizontal",
    "one-dimensional": "reflect",
}


class _Written(NamedTuple):
    """A transition as the file has it, with the states that each word stands for, in order.

    A variable that appears twice in it is `bound`. Those are listed in alphabetical order.
    """

    words: list[str]
    meanings: dict[str, tuple[int, ...]]
    bound: list[str]


class _Reader:
    def __init__(self) -> None:
        self.states = 0
        self.neighbourhood = self.symmetry = ""
        self.variables: dict[str, tuple[int, ...]] = {}
        self.written: list[_Written] = []

    def take(self, line: Line) -> None:
        if setting := re.fullmatch(r"([^,:]*):(.*)", line.text):
            self._take_setting(line, setting[1].strip().lower(), setting[2].strip())
        elif not (self.states and self.neighbourhood and self.symmetry):
            raise line.error("a table starts with n_states, neighborhood and symmetries")
        elif variable := re.fullmatch(r"var\s+([^\s=]+)\s*=(.*)", line.text):
            members = re.findall(r"[^\s,{}\];]+", variable[2])
            if not members:
                raise line.error("a variable needs at least one state")
            states = (state for word in members for state in self._meaning(line, word))
            self.variables[variable[1]] = tuple(dict.fromkeys(states))
        else:
            self._take_transition(line)

    def _take_setting(self, line: Line, key: str, value: str) -> None:
        if key == "symmetries" and self.neighbourhood:
            choices = ["none", *_SYMMETRIES[self.neighbourhood].split(), "permute"]
            if value not in choices:
                raise line.error(
                    f"unknown symmetries {excerpt(value)}; choose from {', '.join(choices)}"
                )
            self.symmetry = value  # As in Golly, the last one governs the whole table.
        elif key == "n_states" and not self.states:
            self.states = line.number(value, "n_states", 2, MAX_STATES)
        elif key in ("neighborhood", "neighbourhood") and not self.neighbourhood:
            try:
                self.neighbourhood = neighbourhood_named(value)
            except RuleError as error:
                raise line.error(error.message) from None
        else:
            raise line.error("expected n_states and neighborhood once each, and then symmetries")

    def _take_transition(self, line: Line) -> None:
        words = re.findall(r"[^\s,]+", line.text.partition(";")[0]) or [""]
        expected = len(NEIGHBOURHOODS[self.neighbourhood]) + 2
        if words[0].isdigit() and (len(words) == 1 or len(words[0]) >= expected):
            words[:1] = words[0]  # Commas are optional between single digits.
        if len(words) < expected:
            raise line.error(f"expected {expected} states or variables, not {len(words)}")
        words, ignored = words[:expected], words[expected:]
        if ignored and (ignored[0].isdigit() or ignored[0] in self.variables):
            warn(f"as in Golly, only the first {expected} states or variables count", line.place)
        meanings = {word: self._meaning(line, word) for word in words}
        bound = [word for word in meanings if words.count(word) > 1 and len(meanings[word]) > 1]
        if len(meanings[words[-1]]) > 1 and words[-1] not in bound:
            raise line.error(f"the result {excerpt(words[-1])} must also be among the inputs")
        self.written.append(_Written(words, meanings, sorted(bound)))

    def _meaning(self, line: Line, word: str) -> tuple[int, ...]:
        return self.variables.get(word) or (
            line.number(word, "a variable, or a state", 0, self.states - 1),
        )


def read(section: Section) -> tuple[Diagram, str]:
    reader = _Reader()
    for line in section.lines:
        reader.take(line)
    if not (reader.states and reader.neighbourhood):
        raise section.heading.error("a table needs n_states and neighborhood")
    place, symmetry = section.heading.place, reader.symmetry
    if (
        count := sum(_most_expansions(each, symmetry) for each in reader.written)
    ) > MOST_TRANSITIONS:
        message = f"the table expands to {count:.3g} transitions; the limit is {MOST_TRANSITIONS:,}"
        raise LimitError(message, place)

    transitions = [
        transition for each in reader.written for transition in _expanded(each, symmetry)
    ]
    unordered = symmetry == "permute"
    try:
        diagram = diagram_of_transitions(
            transitions, reader.states, reader.neighbourhood, unordered
        )
    except LimitError as error:
        raise LimitError(error.message, place) from None
    return diagram, reader.neighbourhood


def _most_expansions(written: _Written, symmetry: str) -> int:
    bindings = math.prod(len(written.meanings[word]) for word in written.bound)
    ring = [
        word if word in written.bound else frozenset(written.meanings[word])
        for word in written.words[1:-1]
    ]
    if symmetry != "permute":
        return bindings * len(
            {tuple(ring[i] for i in order) for order in _orders(symmetry, len(ring))}
        )
    repeats = math.prod(map(math.factorial, Counter(ring).values()))
    return bindings * math.factorial(len(ring)) // repeats


def _expanded(written: _Written, symmetry: str) -> Iterator[Transition]:
    """In Golly's order, in which the first bound variable changes fastest.

    The order decides the result where the symmetric images of two bindings overlap.
    """
    sets = {word: frozenset(states) for word, states in written.meanings.items()}
    bound = written.bound[::-1]
    for values in product(*(written.meanings[word] for word in bound)):
        fixed = {word: frozenset([value]) for word, value in zip(bound, values, strict=True)}
        centre, *ring, (result,) = (fixed.get(word, sets[word]) for word in written.words)
        if symmetry == "permute":
            rings = _permutations(Counter(ring))
        else:
            rings = {tuple(ring[i] for i in order) for order in _orders(symmetry, len(ring))}
        for arranged in rings:
            yield Transition((*arranged, centre), result)


def _orders(symmetry: str, size: int) -> list[list[int]]:
    """Each way that a symmetry takes a ring of neighbours, which starts at the north."""
    if symmetry == "reflect":
        return [[0, 1], [1, 0]]
    turns = int(symmetry[6]) if symmetry.startswith("rotate") else 1
    senses = (1, -1) if "reflect" in symmetry else (1,)
    starts = range(0, size, size // turns)
    return [
        [(start + sense * i) % size for i in range(size)] for start in starts for sense in senses
    ]


def _permutations(counts: Counter[States]) -> set[tuple[States, ...]]:
    """The distinct orders of some things, without trying those that differ only among repeats."""
    orders: set[tuple[States, ...]] = {()}
    length = 0
    for thing, count in counts.items():
        length += count
        shorter, orders = orders, set()
        for order, places in product(shorter, combinations(range(length), count)):
            longer = list(order)
            for place in places:
                longer.insert(place, thing)
            orders.add(tuple(longer))
    return orders
