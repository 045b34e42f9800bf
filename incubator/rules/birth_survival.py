"""Birth/survival notation, with Hensel's letters, other neighbourhoods and Generations.

There are two ways from text to a table. `parse` reads any spelling, a character at a time. Jobs
that make very many rules put each together from remembered conditions instead, as `parse` does
too when the spelling is the usual one. `spell` goes back from a table to its text.
"""

import re
from collections.abc import Iterable, Set
from functools import cache, lru_cache
from typing import NamedTuple

from incubator.errors import RuleError, excerpt
from incubator.rules import hensel
from incubator.rules.cursor import Cursor
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS, PATCHES, bits
from incubator.rules.table_rule import TableRule

SUFFIXES = {"moore": "", "hexagonal": "H", "von-neumann": "V"}

# Rules put together from conditions.
#
# A condition is what a rule says of one centre and one count of neighbours, such as `B3` or `S2-a`.
# It is a set of transitions: Hensel's letters for that count, or else the count as a whole.

_letters = cache(hensel.letters)


class Transition(NamedTuple):
    """`patches` is a table, as a number with a byte for each patch. A whole count has no letter."""

    letter: str
    patches: int


class Condition(NamedTuple):
    is_survival: bool
    spelling: str
    patches: int


@cache
def transitions(
    is_survival: bool, count: int, neighbourhood: str, lettered: bool
) -> tuple[Transition, ...]:
    """The transitions of one centre and count, in the order in which they are spelled."""
    around = bits(NEIGHBOURHOODS[neighbourhood])
    rings = {"": [p for p in PATCHES if (p & around).bit_count() == count and not p & CENTRE_BIT]}
    if lettered and _letters(count):
        rings = {letter: [*hensel.classes()[count, letter]] for letter in _letters(count)}
    return tuple(
        Transition(letter, sum(1 << 8 * (patch | CENTRE_BIT * is_survival) for patch in patches))
        for letter, patches in rings.items()
    )


def condition(is_survival: bool, count: int, chosen: Iterable[Transition]) -> Condition:
    """The condition of these transitions, with the shorter of the two spellings of its letters."""
    present = dict(sorted(chosen))
    if letters := "".join(present):
        absent = "".join(letter for letter in _letters(count) if letter not in present)
        letters = absent and min(letters, f"-{absent}", key=len)
    return Condition(is_survival, f"{count}{letters}" if present else "", sum(present.values()))


def rule_of(conditions: Iterable[Condition], states: int, neighbourhood: str) -> TableRule:
    """The rule of conditions for distinct counts, with each half in rising order."""
    halves, patches = ["", ""], 0
    for is_survival, spelling, its_patches in conditions:
        halves[is_survival] += spelling
        patches |= its_patches
    births, survivals = halves
    body = f"B{births}/S{survivals}" if states == 2 else f"{survivals}/{births}/{states}"
    table = patches.to_bytes(len(PATCHES), "little")
    return TableRule(
        body + SUFFIXES[neighbourhood], table, states=states, neighbourhood=neighbourhood
    )


def plain_halves(text: str) -> tuple[str, ...] | None:
    """The births and survivals, if this is a sound two-state rule in its usual spelling."""
    if not (match := re.fullmatch("B([-0-8a-z]{0,120})/S([-0-8a-z]{0,120})", text)):
        return None
    halves = match.groups()
    is_sound = all(half.isdigit() or not half or _lettered().fullmatch(half) for half in halves)
    return halves if is_sound else None


@cache
def _lettered() -> re.Pattern[str]:
    """A half with letters. Compiling this at import would add milliseconds to every start."""
    words = (f"{n}(?:-?[{_letters(n)}]+)?" for n in range(1, 8))
    return re.compile(f"(?:0|8|{'|'.join(words)})*")


def parse_plain(text: str) -> TableRule | None:
    """The rule, if it has `plain_halves` whose counts rise. This is far quicker than a parser."""
    if not (halves := plain_halves(text)):
        return None
    found = []
    for is_survival, half in zip((False, True), halves, strict=True):
        before = ""
        for word in re.findall("[0-8][-a-z]*", half):
            if word[0] <= before:
                return None
            found.append(_spelled(is_survival, word))
            before = word[0]
    return rule_of(found, 2, "moore")


@lru_cache(maxsize=2**14)
def _spelled(is_survival: bool, word: str) -> Condition:
    count, letters = int(word[0]), word[1:]
    listed = transitions(is_survival, count, "moore", bool(letters))
    chosen = (each for each in listed if not letters or (each.letter in letters) != ("-" in word))
    return condition(is_survival, count, chosen)


# Reading any spelling.

_SLASH = "[/_]"


def parse(text: str) -> TableRule:
    """Read `B3/S23`, `s23b3`, `23/3`, `B2-a/S12`, `B2/S34H`, `345/2/4` or `B2/S345/C4`."""
    if rule := parse_plain(text):
        return rule
    cursor = Cursor(text)
    marked = re.search("[hv]", text, re.IGNORECASE)
    suffix = marked[0].upper() if marked else ""
    neighbourhood = next(name for name, letter in SUFFIXES.items() if letter == suffix)

    states = 0
    if cursor.take("[cg]"):
        states = cursor.take_states()
        cursor.take(_SLASH)
    first = cursor.take("[bs]").upper()
    halves = [_take_conditions(cursor, neighbourhood)]
    slash, second = cursor.take(_SLASH), cursor.take("[bs]").upper()
    if not (slash or first or second):
        raise cursor.error("a neighbour count or /")
    if second and second == first:
        raise cursor.error("S" if first == "B" else "B")
    halves.append(_take_conditions(cursor, neighbourhood))
    births, survivals = halves if first == "B" or second == "S" else reversed(halves)

    suffix_taken = cursor.take(suffix)
    if not states and cursor.take(f"{_SLASH}[cg]?|[cg]"):
        states = cursor.take_states()
    if not suffix_taken:
        cursor.take(suffix)
    cursor.finish("the end of the rule" if states or suffix_taken else "a neighbour count")

    table = bytes(
        patch & ~CENTRE_BIT in (survivals if patch & CENTRE_BIT else births) for patch in PATCHES
    )
    states = states or 2
    spelling = spell(table, states, neighbourhood)
    if re.search("[omp]", spelling):  # Golly lacks these letters.
        from incubator.rules import map_notation  # Most runs never need it.

        name, spelling = spelling, map_notation.spell(table, states, neighbourhood)
        return TableRule(spelling, table, states=states, neighbourhood=neighbourhood, name=name)
    return TableRule(spelling, table, states=states, neighbourhood=neighbourhood)


def _take_conditions(cursor: Cursor, neighbourhood: str) -> set[int]:
    """The patches, with a dead centre, that one half of a rule lists."""
    patches: set[int] = set()
    written: dict[int, tuple[set[int], bool]] = {}  # Golly pools a count's letters and signs.
    most = len(NEIGHBOURHOODS[neighbourhood])
    while digit := cursor.take("[0-9]"):
        count = int(digit)
        if count > most:
            raise cursor.error(f"a neighbour count from 0 to {most}")
        excluding = cursor.take("-")
        named: set[int] = set()
        # In B2S345C4, with no slash to say so, the capital C begins the number of states.
        states_next = "" if "/" in cursor.text else r"(?!(?-i:C)[0-9]+\s*$)"
        while letter := cursor.take(f"{states_next}(?![bsghv])[a-z]").lower():
            if not (letters := hensel.letters(count, neighbourhood)):
                raise cursor.error("a neighbour count, since no letter applies here,")
            if letter not in letters:
                raise cursor.error(f"one of the letters {letters} after {count}")
            named |= hensel.classes(neighbourhood)[count, letter]
        patches |= _meant(count, named, bool(excluding), neighbourhood)
        pooled, was_excluding = written.get(count, (set(), False))
        written[count] = pooled | named, was_excluding or bool(excluding and named)
    for count, (named, is_excluding) in written.items():
        ours = patches & _with_count(count, neighbourhood)
        if ours != _meant(count, named, is_excluding, neighbourhood):
            raise RuleError(
                f"the rule {excerpt(cursor.text)} repeats the count {count}, which may mean what "
                "either mention allows, or their letters joined, as in Golly; write it once"
            )
    return patches


def _meant(count: int, named: set[int], is_excluding: bool, neighbourhood: str) -> Set[int]:
    return named if named and not is_excluding else _with_count(count, neighbourhood) - named


def _with_count(count: int, neighbourhood: str) -> frozenset[int]:
    return _patches_by_count(neighbourhood)[count]


@cache
def _patches_by_count(neighbourhood: str) -> list[frozenset[int]]:
    around = bits(NEIGHBOURHOODS[neighbourhood])
    groups: list[set[int]] = [set() for _ in range(around.bit_count() + 1)]
    for patch in PATCHES:
        groups[(patch & around).bit_count()].add(patch & ~CENTRE_BIT)
    return [*map(frozenset, groups)]


# Spelling a table.


def spell(table: bytes, states: int, neighbourhood: str) -> str:
    """Golly's spelling of a table that this notation can express."""
    births, survivals = (spell_half(table, centre, neighbourhood) for centre in (0, CENTRE_BIT))
    body = f"B{births}/S{survivals}" if states == 2 else f"{survivals}/{births}/{states}"
    return body + SUFFIXES[neighbourhood]


def spell_half(table: bytes, centre: int, neighbourhood: str) -> str:
    """The shortest list of counts and letters that says when this centre is alive next."""
    text = ""
    for count in range(len(NEIGHBOURHOODS[neighbourhood]) + 1):
        outcomes = {table[patch | centre] for patch in _with_count(count, neighbourhood)}
        if outcomes == {1}:
            text += str(count)
        elif 1 in outcomes:
            present, absent = "", "-"
            for letter in hensel.letters(count, neighbourhood):
                if table[min(hensel.classes(neighbourhood)[count, letter]) | centre]:
                    present += letter
                else:
                    absent += letter
            text += str(count) + min(present, absent, key=len)
    return text


def notation_for(rule: TableRule) -> str:
    """Any table's spelling: in this notation if that can express it, and otherwise as a MAP."""
    from incubator.rules import map_notation

    for neighbourhood in (rule.neighbourhood, "moore"):
        counted = neighbourhood != "one-dimensional" and rule.by_count(neighbourhood)
        if counted or (neighbourhood == "moore" and rule.is_isotropic):
            return spell(rule.table, rule.states, neighbourhood)
    return map_notation.spell(rule.table, rule.states, rule.neighbourhood)
