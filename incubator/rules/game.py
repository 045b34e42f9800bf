"""The .tdsl game language: a Grid block of cells and a Rules block of tests on neighbours."""

import re
from typing import NamedTuple

from incubator.errors import FormatError, ManyFormatErrors, Place, excerpt, warn
from incubator.limits import MAX_COORDINATE
from incubator.rules import birth_survival
from incubator.rules.rule import Rule
from incubator.storage.source import Source, blanked

_NUMBER, _STATE = r"\s*([-+]?[0-9]{1,30})\s*", r"(alive|dead)\b"
_OPENING = re.compile(r"(grid|rules)\s*\{", re.IGNORECASE)
_ITEMS = {
    "Grid": re.compile(rf"\({_NUMBER},{_NUMBER}\)\s*{_STATE}", re.IGNORECASE),
    "Rules": re.compile(rf"{_STATE}\s*\(\s*(==|<|>){_NUMBER}\)\s*{_STATE}", re.IGNORECASE),
}
_EXPECTED = {
    "": "Grid { or Rules {",
    "Grid": "a cell such as (0, 1) Alive, or }",
    "Rules": "a rule such as Dead (== 3) Alive, with ==, < or >, or }",
}
_VISIBLE, _REST_OF_ITEM = re.compile(r"\S"), re.compile(r".[^\n}]*")


class Game(NamedTuple):
    cells: dict[tuple[int, int], bool]  # Those listed as dead too.
    rule: Rule
    comments: list[str]


class _Test(NamedTuple):
    state: str
    written: tuple[str, int]
    counts: set[int]
    lives: bool
    line: int


def read_rule(source: Source) -> Rule:
    return _Parser(source, with_cells=False).game().rule


def read_game(source: Source) -> Game:
    return _Parser(source, with_cells=True).game()


class _Parser:
    """Goes on after each finding, so that they are all reported at once."""

    def __init__(self, source: Source, with_cells: bool) -> None:
        self._source = source
        self._with_cells = with_cells
        self._findings: list[FormatError] = []
        self._blocks: dict[str, int] = {}  # The line on which each opens.
        self._cells: dict[tuple[int, int], tuple[bool, int]] = {}  # With the line that set it.
        self._tests: list[_Test] = []
        self._place = Place(source.name, 1, 1)

    def game(self) -> Game:
        text = blanked("//.*", self._source.text)
        block, position, line, line_start = "", 0, 1, 0
        while visible := _VISIBLE.search(text, position):
            line += text.count("\n", position, visible.start())
            line_start = text.rfind("\n", position, visible.start()) + 1 or line_start
            self._place = Place(self._source.name, line, visible.start() - line_start + 1)
            block, position = self._take(text, visible.start(), block)
            line += text.count("\n", visible.start(), position)
            line_start = text.rfind("\n", visible.start(), position) + 1 or line_start
        if block:
            self._unclosed(block)
        if not self._blocks and not self._findings:
            self._report("a game needs a Grid block or a Rules block")
        if self._findings:
            raise ManyFormatErrors(self._findings)

        cells = {place: alive for place, (alive, _) in self._cells.items()}
        comments = [comment.strip() for comment in re.findall("//(.*)", self._source.text)]
        return Game(cells, self._rule(), comments)

    def _take(self, text: str, position: int, block: str) -> tuple[str, int]:
        """Take one item, and give the block that is open after it, and where it ends."""
        if opening := _OPENING.match(text, position):
            if block:
                self._unclosed(block)
            block = opening[1].title()
            if block in self._blocks:
                self._report(f"there is already a {block} block, on line {self._blocks[block]}")
            self._blocks[block] = self._place.line
            return block, opening.end()
        if block and text[position] == "}":
            return "", position + 1
        if block and (item := _ITEMS[block].match(text, position)):
            if block == "Rules":
                self._take_test(item)
            elif self._with_cells:
                self._take_cell(item)
            return block, item.end()
        rest = _REST_OF_ITEM.match(text, position)
        assert rest
        self._report(f"expected {_EXPECTED[block]}, not {excerpt(rest[0].strip())}")
        return block, rest.end()

    def _take_cell(self, item: re.Match[str]) -> None:
        place, alive = (int(item[1]), int(item[2])), item[3].lower() == "alive"
        if min(place) < 0:
            self._report(f"the cell {place} has a negative coordinate")
        elif max(place) > MAX_COORDINATE:
            self._report(f"the cell {place} is beyond the limit of 2^60")
        elif place not in self._cells:
            self._cells[place] = alive, self._place.line
        elif self._cells[place][0] != alive:
            self._report(f"the cell {place} has the other state on line {self._cells[place][1]}")
        else:
            warn(f"the cell {place} is already listed on line {self._cells[place][1]}", self._place)

    def _take_test(self, item: re.Match[str]) -> None:
        state, sign, threshold = item[1].title(), item[2], int(item[3])
        if not 0 <= threshold <= 8:
            self._report(f"the threshold {threshold} is outside 0 to 8")
            return
        counts = {"==": [threshold], "<": range(threshold), ">": range(threshold + 1, 9)}[sign]
        test = _Test(
            state, (sign, threshold), set(counts), item[4].lower() == "alive", self._place.line
        )
        earlier = [other for other in self._tests if other.state == state]
        for other in earlier:
            if shared := other.counts & test.counts:
                listed = ", ".join(map(str, sorted(shared)))
                self._report(
                    f"this {state} rule overlaps the one on line {other.line}, at {listed}"
                )
            elif other.written == test.written:
                self._report(f"this {state} rule repeats the one on line {other.line}")
        if all(other.written != test.written for other in earlier):
            self._tests.append(test)

    def _rule(self) -> Rule:
        if "Rules" not in self._blocks:
            return birth_survival.parse("B3/S23")
        digits = {"Dead": "", "Alive": ""}
        for test in self._tests:
            digits[test.state] += "".join(map(str, test.counts)) if test.lives else ""
        return birth_survival.parse(f"B{digits['Dead']}/S{digits['Alive']}")

    def _unclosed(self, block: str) -> None:
        self._report(f"the {block} block of line {self._blocks[block]} has no closing }}")

    def _report(self, message: str) -> None:
        self._findings.append(FormatError(message, self._place))
