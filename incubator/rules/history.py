"""Golly's History, Super and Investigator, which add states to any two-state 3×3 rule."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from incubator.errors import RuleError, excerpt
from incubator.rules import birth_survival, map_notation
from incubator.rules.formula import Bit, Cases, FormulaRule, Patch, any_of
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS, Offset
from incubator.rules.rule import Rule, colours_from_hex
from incubator.rules.table_rule import TableRule

_ODD, _EVEN, _HIGH = range(1, 26, 2), range(0, 26, 2), range(13, 26, 2)
BARRIER = 6


def _super(patch: Patch, base: Rule, around: tuple[Offset, ...]) -> Cases:
    """Odd states are alive. History is the same, on states 0 to 6."""

    def cell(*states: int) -> Bit:
        return patch.has(states, CENTRE)

    def beside(*states: int) -> Bit:
        return patch.has(states, *around)

    lives, is_walled = patch.lives(base, _ODD), beside(BARRIER)
    yield is_walled & cell(7, 8, *range(13, 26)), 0
    dies = is_walled | ~lives
    for states, dead in (((1,), 2), ((3, 5), 4), ((7,), 8), ((9,), 10), ((11,), 12), (_HIGH, 0)):
        yield dies & cell(*states), dead

    yield lives & cell(4), 3
    yield lives & cell(8), 7
    is_born = lives & cell(*set(_EVEN) - {BARRIER})
    has_high, has_two_high = beside(_HIGH[0]), cell()
    for state in _HIGH[1:]:
        has_two_high = has_two_high | (has_high & beside(state))
        has_high = has_high | beside(state)
    has_plain, has_3, has_7, has_9, has_11 = beside(1, 5), *map(beside, (3, 7, 9, 11))
    inherits_high = is_born & ~any_of([has_two_high, has_plain, has_7, has_9, has_11])
    for state in _HIGH:
        yield inherits_high & beside(state), state
    may_inherit = is_born & ~has_plain & ~has_3
    yield may_inherit & has_9 & ~has_11 & ~has_high, 9
    yield may_inherit & has_11 & ~has_9 & ~has_high, 11
    yield may_inherit & ~has_9 & ~has_11 & (has_7 | has_high), 13
    yield is_born, 1

    yield cell(14), 0
    yield cell(16) & (beside(*_ODD) | beside(14)), 14
    yield cell(24) & (beside(*_ODD) | beside(14) | beside(18)), 18
    for state, neighbour in ((18, 22), (20, 18), (22, 20)):
        yield cell(state) & beside(neighbour), neighbour


def _without_notes(patch: Patch, base: Rule, around: tuple[Offset, ...]) -> Cases:
    """History's live cells and walls, with every dead cell in state 0."""
    lives = patch.lives(base, [1])
    yield patch.has([1], CENTRE) & (patch.has([BARRIER], *around) | ~lives), 0
    yield patch.has([0], CENTRE) & lives, 1


def _investigator(patch: Patch, base: Rule, around: tuple[Offset, ...]) -> Cases:
    """States 0 and 1 follow the base rule, among fixed and blinking cells that sway them."""
    for one, other in ((6, 7), (10, 11), (12, 13), (19, 20)):
        yield patch.has([one], CENTRE), other
        yield patch.has([other], CENTRE), one
    alive = (1, 2, 4, 6, 8, 10, 12, 15, 16)
    is_killed = patch.has((2, 3, 6, 7, 14, 16), *around)
    yield patch.has([1], CENTRE) & (is_killed | ~patch.lives(base, (*alive, 18, 20))), 0
    is_forced = patch.has((8, 9, 12, 13, 14), *around)
    is_held_back = patch.has((15, 16), *around) & ~patch.has([1], *around)
    is_born = is_forced | (~is_held_back & patch.lives(base, (*alive, 17, 19)))
    yield patch.has([0], CENTRE) & is_born, 1


class Family(NamedTuple):
    formula: Callable[[Patch, Rule, tuple[Offset, ...]], Cases]
    colours: str  # For each state, in hexadecimal.
    summary: str


_HISTORY_COLOURS = "101014 3ddc64 1d2a78 d8ffe0 e03c3c f5e04a 6a6a6a"
FAMILIES = {
    "History": Family(
        _super,
        _HISTORY_COLOURS,
        "(1) that remembers where it has been (2), with marks (3-5) and walls (6).",
    ),
    "Super": Family(
        _super,
        f"{_HISTORY_COLOURS} ff8ad8 7a2458 5ac8ff 1c4a66 c0a0ff 43306e ffffff 3a3a44 ffa040 5c4020"
        " 40e8d0 1c5c54 ff6a6a 5c2424 b8f050 405418 8c9cff 34345c ffd8a8",
        "with History's states, and live states (the odd ones) that births inherit.",
    ),
    "Investigator": Family(
        _investigator,
        "101014 f0f2f5 ff5a5a 8c2424 5ac8ff 24506e ff9a40 8c5220 50e070 207034 c0a0ff 54408c"
        " c8f050 647828 ff60d0 40e8d0 c07878 f5e04a 8c9cff ffd8a8 a08868",
        "(0 and 1) among fixed or blinking cells (2-20) that count, kill or give birth.",
    ),
}


@dataclass(frozen=True, repr=False, eq=False)
class HistoryRule(FormulaRule):
    base: TableRule
    suffix: str
    keeps_notes: bool = True

    usual_states = frozenset(range(7))

    def cases(self, patch: Patch) -> Cases:
        formula = FAMILIES[self.suffix].formula if self.keeps_notes else _without_notes
        return formula(patch, self.base, NEIGHBOURHOODS[self.neighbourhood])

    def without_notes(self) -> "HistoryRule":
        return replace(self, suffix="History", states=BARRIER + 1, keeps_notes=False)

    @property
    def fingerprint(self) -> Hashable:
        return self.suffix, self.base.table, self.neighbourhood, self.keeps_notes

    @property
    def odd_states_are_alive(self) -> bool:
        return self.suffix != "Investigator"

    @property
    def fills_empty_space(self) -> bool:
        return self.base.fills_empty_space

    @property
    def needs_finite_grid(self) -> bool:
        return self.base.background_alternates

    def inverted(self, cells: bool, result: bool) -> Rule:
        return replace(self, base=self.base.inverted(cells, result))


def parse(text: str, parse_base: Callable[[str], Rule]) -> HistoryRule:
    """Read `LifeHistory` or `B36/S23Super`. `parse_base` reads any base other than Life."""
    suffix = next(name for name in FAMILIES if text.lower().endswith(name.lower()))
    written = re.sub(r"(?i)^life(?=[hv]?$)", "B3/S23", text[: -len(suffix)].rstrip(" _-"))
    if not written:
        raise RuleError(f"{suffix} goes after a rule, as in Life{suffix} or B36/S23{suffix}")
    # Golly reads the rows of a hexagonal MAP from the top here, as it does under Generations.
    base = parse_base(f"{written}/2" if re.fullmatch(r"(?i)map\S{22}(==)?", written) else written)
    file = base.file
    if isinstance(base, TableRule) and (file or base.text):
        base = _spelled_out(base)
    if not isinstance(base, TableRule) or base.states > 2 or base.spelling[0] in "WR":
        raise RuleError(
            f"{suffix} goes after a two-state rule in birth/survival or MAP notation, "
            f"unlike {excerpt(written)}"
        )
    spelling = "Life" if base.spelling == "B3/S23" else base.spelling
    if spelling.startswith("MAP"):
        base = base if len(spelling) < 30 else replace(base, neighbourhood="moore")
        spelling = map_notation.spell(base.table, 3, base.neighbourhood).removesuffix("/3")
    colours = colours_from_hex(FAMILIES[suffix].colours)
    return HistoryRule(
        spelling + suffix,
        base,
        suffix,
        states=len(colours),
        neighbourhood=base.neighbourhood,
        name=spelling + suffix if spelling == "Life" else None,
        colours=colours,
        soup_states=(1,),
        file=file,
    )


def _spelled_out(base: TableRule) -> TableRule:
    """A rule file's table under a notation, whose neighbourhood is the one that barriers use."""
    spelling = birth_survival.notation_for(base)
    is_map = spelling.startswith("MAP")
    return replace(base, spelling=spelling) if is_map else birth_survival.parse(spelling)
