"""Alan Hensel's Life 1.05, which is blocks of `.` and `*` rows, and 1.06, a cell to a line.

One reader takes both, with or without the `#Life` line, as Golly's does.
"""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from incubator.cells import NO_CELLS, Cells
from incubator.cells.cell_set import UNION
from incubator.cells.span_list import at_origin, from_rows
from incubator.errors import FormatError, LimitError, excerpt
from incubator.formats import comments
from incubator.formats.parsed import Parsed
from incubator.formats.plaintext import require_even_indents
from incubator.formats.style import Style
from incubator.limits import MAX_COORDINATE
from incubator.native import Ints
from incubator.pattern import Pattern, is_plain_life
from incubator.storage.source import BLANKS, Source

_PAIR = r"[-+]?[0-9]{1,30}[^\S\n]++[-+]?[0-9]{1,30}"
_LINES = "{1,4096}+"  # No more are taken at a time, since Python spends much on each.
_PART = (
    rf"\s*+(?:(?P<tag>#.*)|(?P<rows>(?:[.*O]++{BLANKS}(?:\n\s*+|$)){_LINES})"
    rf"|(?P<pairs>(?:(?:{_PAIR}){BLANKS}(?:\n\s*+|$)){_LINES})|(?P<stray>.+))"
)
_BLOCK = rf"#P(?:\b|(?={_PAIR}$))\s*+(.*)"  # Golly needs no space after the letter.
_CELLS_AT_A_TIME = 2**15


def claims_105(text: str) -> bool:
    start = r"(?i:#Life)|(?:#(?!P\b).*\s*+)*+#P\b.*+\s*+(?:#.*\s*+)*+[.*]++[^\S\n]*+(?:\n|$)"
    return bool(re.match(rf"\s*+(?:{start})", text))


def claims_106(text: str) -> bool:
    return bool(re.match(r"(?i)\s*+#Life\s*1\.06", text))


def lists_pairs(text: str) -> bool:
    """Whether it starts like Life 1.06 with no `#Life` line."""
    return bool(re.match(rf"(?:\s|#.*)*+{_PAIR}{BLANKS}(?:\n|$)", text))


class _Gathered:
    """Cells in any order. They are packed as they come, and sets of like sizes are merged."""

    def __init__(self) -> None:
        self.has_begun = False
        self._loose: list[Ints] = []
        self._count = 0
        self._packed: list[Cells] = []

    def add(self, places: Ints) -> None:
        self._loose.append(places)
        self.has_begun, self._count = True, self._count + len(places) + 1
        if self._count >= _CELLS_AT_A_TIME:
            self._pack(is_last=False)

    def cells(self) -> Cells:
        self._pack(is_last=True)
        return self._packed[0]

    def _pack(self, is_last: bool) -> None:
        cells: Cells = from_rows(np.concatenate(self._loose)) if self._loose else NO_CELLS
        while self._packed and (is_last or self._packed[-1].most_spans < 2 * cells.most_spans):
            cells = self._packed.pop().combined(cells, UNION)
        self._packed.append(cells)
        self._loose, self._count = [], 0


def read(source: Source) -> Parsed:
    comments.require_room(source.text.count("#") - source.text.count("#P"), source)
    parsed, gathered = Parsed(source, is_in_place=True), _Gathered()
    x = y = 0
    block = None
    for part in re.finditer(_PART, source.text.rstrip()):
        offset = part.start(part.lastgroup or 0)
        block = None
        if part["stray"]:
            found = excerpt(part["stray"].strip())
            raise source.error(offset, f"expected a row of . and *, or an x and a y, not {found}")
        if part["pairs"]:
            gathered.add(_listed(part["pairs"].split(), source, offset).reshape(-1, 2))
        elif part["rows"]:
            indent = source.text[source.text.rfind("\n", 0, offset) + 1 : offset]
            require_even_indents(indent + part["rows"], partial(source.place, offset))
            rows = part["rows"].split()
            for places in _drawn(rows):
                gathered.add(places + np.array([x, y]))
            y += len(rows)
        elif block := re.fullmatch(_BLOCK, part["tag"].rstrip()):
            if block[1] and not re.fullmatch(_PAIR, block[1]):
                raise source.error(offset, "expected #P and then an x and a y")
            x, y = _listed(block[1].split(), source, offset).tolist() or (x, y)
        elif gathered.has_begun and part["tag"].lower().startswith("#life"):
            raise source.error(offset, "this is several patterns; only RLE can hold those")
        else:
            _take_tag(parsed, part["tag"].rstrip(), offset)
    if not gathered.has_begun and not re.match(r"(?i)\s*#Life", source.text):
        raise source.error(0, "this is not a pattern: it has no #Life line and no cells")
    if block and gathered.has_begun:
        raise source.error(offset, "no rows follow this #P, so the file is cut short")

    parsed.cells = gathered.cells()
    return parsed


def _take_tag(parsed: Parsed, line: str, offset: int) -> None:
    if rule := re.fullmatch(r"#R\s+(\S.*)", line):
        parsed.rule, parsed.rule_offset = rule[1], offset + rule.start(1)
    elif word := comments.unspaced_rule(line, "#R", parsed.source):
        parsed.rule, parsed.rule_offset = word, offset + 2
    elif line == "#N":  # It means the normal rule, which is Life.
        if parsed.rule:
            parsed.source.warn(offset, "as in Golly, this #N replaces the #R above with Life")
            parsed.leave_out("its #R line")
        parsed.rule = ""
    elif not re.fullmatch(r"(?i:#Life[\s0-9.]*)|#R", line):
        parsed.comments.append(comments.from_prose(comments.to_prose(line)))


def _listed(words: list[str], source: Source, offset: int) -> Ints:
    numbers = list(map(int, words))
    if numbers and max(max(numbers), -min(numbers)) > MAX_COORDINATE:
        raise LimitError("a coordinate is beyond the limit of 2^60", source.place(offset))
    return np.array(numbers, np.int64)


def _drawn(rows: list[str]) -> Iterator[Ints]:
    """The x and y of the live cells in rows of any lengths."""
    starts = np.cumsum([0, *map(len, rows)])
    characters = np.frombuffer("".join(rows).encode(), np.uint8)
    for first in range(0, len(characters), _CELLS_AT_A_TIME):
        alive = first + np.flatnonzero(characters[first : first + _CELLS_AT_A_TIME] != ord("."))
        y = np.searchsorted(starts, alive, side="right") - 1
        yield np.column_stack([alive - starts[y], y])


def check(pattern: Pattern) -> None:
    if pattern.rule.states > 2:
        raise FormatError(
            f"Life 1.06 holds two states, and {pattern.rule} has {pattern.rule.states}; use RLE"
        )


def keeps_rule(pattern: Pattern, style: Style) -> bool:
    return is_plain_life(pattern)


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    yield b"#Life 1.06\n"
    cells = at_origin(pattern.packed) if style.bare else pattern.packed
    for rows in cells.listed().rows_in_batches():
        yield comments.encode([f"{x} {y}" for x, y, _ in rows])
