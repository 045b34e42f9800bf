"""Boards: rows of states as numbers, as `numpy.savetxt`, a spreadsheet or a textbook has them."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from incubator.cells.span_list import from_array
from incubator.errors import FormatError, LimitError, Place, excerpt
from incubator.formats import comments
from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.geometry import Box
from incubator.limits import MAX_PLAINTEXT_CELLS, MAX_STATES
from incubator.memory import new_array, require_memory
from incubator.pattern import Pattern, frame
from incubator.storage.source import BLANKS, Source, blanked

_COMMENT = rf"(?m)^{BLANKS}#(?!\S)(.*)"  # As the header of `savetxt` is.
_NUMBER = r"[-+]?[0-9]{1,30}(?:[.,][0-9]{1,60})?(?:[eE][-+]?[0-9]{1,3})?"
_BYTES_PER_ROW, _BYTES_PER_FIELD = 250, 70  # What Python spends on them, however short.
_CELLS_AT_A_TIME = 2**20


def claims(text: str) -> bool:
    rows = re.sub(_COMMENT, "", text)
    return bool(re.fullmatch(r'[\s,;".+-]*+[0-9][\s0-9,;".eE+-]*+', rows))


class _States(dict[str, int]):
    """The state of each spelling, which is worked out once. An empty cell is dead."""

    def __missing__(self, field: str) -> int:
        word = field.strip().strip('"').strip() or "0"
        value = float(word.replace(",", ".")) if re.fullmatch(_NUMBER, word) else -1.0
        if not (0 <= value < MAX_STATES and value.is_integer()):
            raise KeyError(field)
        self[field] = int(value)
        return int(value)


def read(source: Source) -> Parsed:
    require_memory(source.text.count("\n") * _BYTES_PER_ROW, f"reading {source.name}")
    text = blanked(_COMMENT, source.text)
    has_zeros = bool(re.search(r'(?<![^\s,;"])0', text))
    separator = _separator(text)
    rows = _rows(source, text, separator, has_zeros)
    require_memory(max(len(row) for _, row in rows) * _BYTES_PER_FIELD // 2, "a row of the board")

    states, width = _States(), len(_fields(rows[0][1], separator))
    board = new_array((min(len(rows), len(text) // width + 1), width), np.uint8, "the board")
    for y, (offset, row) in enumerate(rows):
        fields = _fields(row, separator)
        try:
            cells = bytes(map(states.__getitem__, fields))
        except KeyError as error:
            word = error.args[0].strip()
            message = f"{excerpt(word)} is not a state; a board has whole numbers from 0 to 255"
            advice = ", and plaintext has . and O" if "." in word else ", and no titles"
            raise source.error(offset + row.find(word), message + advice) from None
        if len(cells) != width:
            message = f"this row has {len(cells):,} cells, but the first has {width:,}"
            raise source.error(offset, f"{message}; the board may be cut short")
        if has_zeros and separator and any(not field.strip('" ') for field in set(fields)):
            message = "a cell of this row is empty, though others are 0; leave out any labels"
            raise source.error(offset, message)
        board[y] = np.frombuffer(cells, np.uint8)
    if len(rows) > 1 and width > board[1:].max() + 2 and (board[0] == np.arange(width)).all():
        raise source.error(rows[0][0], "this row numbers the columns; leave out any labels")

    notes = [comments.from_prose(line.strip()) for line in re.findall(_COMMENT, source.text)]
    return Parsed(source, from_array(board), (width, len(rows)), comments=notes, is_array=True)


def _separator(text: str) -> str | None:
    """It is None for spaces, and empty if each digit is a cell. A comma may be a decimal point."""
    if ";" in text:
        return ";"
    if "\t" in text and re.search(r"[^\s,] *+\t[^\S\n]*+\S", text):
        return "\t"
    if "," in text:
        return ","
    return None if re.search(r"\S[^\S\n]++\S|[^\s0-9]", text) else ""


def _fields(row: str, separator: str | None) -> list[str]:
    return list(row) if separator == "" else row.split(separator)


def _rows(
    source: Source, text: str, separator: str | None, has_zeros: bool
) -> list[tuple[int, str]]:
    """Each row's offset and text. A spreadsheet with no zeros has empty cells for dead ones."""
    tab = r"|\t" if separator == "\t" and not has_zeros else ""
    cell = r'[^\s,;"]' if has_zeros else rf"\S{tab}"
    lines = [line for line in re.finditer(".+", text) if re.search(cell, line[0])]
    if not re.search("[0-9]", text):
        raise FormatError("this is not a board: it has no rows of numbers", Place(source.name))
    # Some programs put an empty line after every row, but one among others parts two boards.
    gaps = [
        (len(re.findall(r'\n[ \t,;"]*+(?=\n)', source.text[a.end() : b.start()])), b.start())
        for a, b in pairwise(lines)
    ]
    least = min(gaps, default=(0, 0))[0]
    after_gap = next((offset for gap, offset in gaps if gap > least), 0)
    if claims(text[:after_gap]):  # If a title comes before the gap, that is the first fault.
        message = "an empty line parts these rows; remove it, or give each board its own file"
        raise source.error(after_gap, message)
    indents = {len(line[0]) - len(line[0].lstrip()) for line in lines}
    if len(indents) > 1 and not separator and "0" not in text:
        message = "rows are indented unevenly; if spaces stand for dead cells, write 0 instead"
        raise FormatError(message, Place(source.name))

    rows = [(line.start(), line[0] if tab else line[0].strip()) for line in lines]
    if has_zeros and separator:  # A separator may end each row, and so may empty columns.
        return [(offset, row.rstrip(f"{separator} ")) for offset, row in rows]
    return rows


def check(pattern: Pattern) -> None:
    box = frame(pattern)
    if box.width * box.height > MAX_PLAINTEXT_CELLS:
        raise LimitError(
            f"a board holds up to 2^30 cells, not {box.width}x{box.height}; use .rle or .mc"
        )


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    box = frame(pattern)
    width, height = max(box.width, 1), max(box.height, 1)
    # In a single column, 12 would be read as two cells.
    last = b"%d.0\n" if width == 1 and pattern.packed.highest_state > 9 else b"%d\n"
    inner, ending = (
        np.array([form % state for state in range(pattern.rule.states)]) for form in (b"%d,", last)
    )
    rows = max(1, _CELLS_AT_A_TIME // width)
    for top in range(box.y, box.y + height, rows):
        band = pattern.packed.states(Box(box.x, top, width, min(rows, box.y + height - top)))
        yield np.hstack([inner[band[:, :-1]], ending[band[:, -1:]]]).tobytes().replace(b"\0", b"")
