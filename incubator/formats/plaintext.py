"""Plaintext: a picture of the cells, with `!` lines for comments and for our own facts."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from incubator.cells import SpanList
from incubator.cells.spans import PLANES, SPAN, append_run
from incubator.errors import FormatError, LimitError, Place, excerpt, warn
from incubator.formats import comments
from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.geometry import Box
from incubator.limits import MAX_PLAINTEXT_CELLS
from incubator.memory import require_memory
from incubator.native import Ints, Ints2D, driver
from incubator.pattern import Pattern, frame, is_plain_life, rule_with_grid
from incubator.rules.parser import built_in_or_none, split_suffix
from incubator.storage.source import BLANKS, Source

ALIVE_CHARS = "O@*oX"
_DOT, _NEWLINE, _SPACE = b".\n "
_CELLS_AT_A_TIME = 2**22

_COMMENT = rf"(?m)^{BLANKS}!(.*)\n?"
_ROW = rf"(?m)^({BLANKS})[.O@*oX]"
_STRAY = rf"(?m)^{BLANKS}(?!!)[.O@*oX]*+(?!{BLANKS}$)(.)"
_FACT = (
    r"(?i)rule: *+(\S.*)|position: *+(-?[0-9]{1,30}) *+, *+(-?[0-9]{1,30})"
    r"|generation: *+([0-9]{1,100})"
)


def claims(text: str) -> bool:
    return not re.search(_STRAY, text) and bool(re.search(_ROW, text))


def read(source: Source) -> Parsed:
    text = source.text
    if stray := re.search(_STRAY, text):
        message = f"unexpected {excerpt(stray[1])}; a row of plaintext has only . and O, @, * or X"
        first_row = re.search(_ROW, text)
        if not (first_row and first_row.start() <= stray.start()):
            message = f"this is not a pattern: {message}"
        raise source.error(stray.start(1), message)

    parsed = Parsed(source)
    comments.require_room(text.count("\n!"), source)
    for comment in re.finditer(_COMMENT, text):
        _take_comment(parsed, comment[1].rstrip(), comment.start(1))
    if len(counts := list(re.finditer(rf"(?m)^{BLANKS}!Generation: [0-9]+$", text))) > 1:
        raise source.error(counts[1].start(), "this is several patterns; only RLE can hold those")
    rows = re.sub(_COMMENT, "", text) if "!" in text else text
    require_even_indents(rows, lambda: Place(source.name))
    rows = rows.strip()
    if not rows:
        raise FormatError("this is not a pattern: it has no rows of cells", Place(source.name))
    if len(used := [char for char in ALIVE_CHARS if char in rows]) > 1:
        both = " and ".join(used)
        if "." not in rows:
            message = f"one of {both} may stand for dead cells; write . for those"
            raise FormatError(message, Place(source.name))
        warn(f"live cells are written as both {both}", Place(source.name))
        parsed.leave_out(f"which cells are {' and which are '.join(used)}")

    height = rows.count("\n") + 1
    most_spans = min(len(rows) // SPAN + height, len(rows) - rows.count(".") - height + 1)
    require_memory(most_spans * 48, "the pattern")
    spans, width = np.zeros((most_spans, PLANES + 1), np.int64), np.zeros(1, np.int64)
    data = np.frombuffer(rows.encode("ascii", "ignore"), np.uint8)  # Only blanks are not ASCII.
    parsed.cells = SpanList(spans[: _scan(data, spans, width)])
    parsed.stated_size = int(width[0]), height
    if counts and parsed.position and _is_cut_short(parsed, rows):
        message = "this has fewer cells than were written with these facts, so it is cut short"
        raise source.error(len(text.rstrip()), message)
    return parsed


def _is_cut_short(parsed: Parsed, rows: str) -> bool:
    """With the three facts we write a whole rectangle, which on a finite grid is all of it."""
    (width, height), grid = parsed.stated_size, parsed.own_grid()
    last = len(rows) - rows.rfind("\n") - 1
    if not parsed.rule or len(rows) - last != (width + 1) * (height - 1):  # Someone has edited it.
        return False
    ends_in_a_row = not parsed.source.text.endswith("\n")
    is_the_grid = grid.is_finite and parsed.position == grid.box[:2]
    if is_the_grid and height < grid.height and (width == grid.width or ends_in_a_row):
        return True
    return ends_in_a_row and last < width


def require_even_indents(rows: str, place: Callable[[], Place]) -> None:
    """Uneven indents may be untidiness or may be dead cells, and nothing says which."""
    if (" " in rows or "\t" in rows or not rows.isascii()) and len(set(re.findall(_ROW, rows))) > 1:
        message = "rows are indented unevenly; if spaces stand for dead cells, write . instead"
        raise FormatError(message, place())


def _take_comment(parsed: Parsed, text: str, offset: int) -> None:
    fact = re.fullmatch(_FACT, text)
    is_prose = fact and " " in (fact[1] or "") and not built_in_or_none(split_suffix(fact[1])[0])
    if not fact or is_prose:
        parsed.comments.append(comments.from_prose(text))
    elif fact[1]:
        parsed.rule, parsed.rule_offset = fact[1], offset + fact.start(1)
    elif fact[2]:
        parsed.position = int(fact[2]), int(fact[3])
    else:
        parsed.generation = int(fact[4])


@driver
def _scan(rows: NDArray[np.uint8], spans: Ints2D, width: Ints) -> int:
    count = x = y = widest = 0
    for char in rows:
        if char == _NEWLINE:
            x, y = 0, y + 1
        elif char > _SPACE:
            if char != _DOT:
                count = append_run(spans, count, x, y, 1, 1)
            x += 1
            widest = max(widest, x)
    width[0] = widest
    return count


def check(pattern: Pattern) -> None:
    if pattern.rule.states > 2:
        raise FormatError(
            f"plaintext holds two states, and {pattern.rule} has {pattern.rule.states}; use RLE"
        )
    box = frame(pattern)
    if box.width * box.height > MAX_PLAINTEXT_CELLS:
        raise LimitError(
            f"plaintext holds up to 2^30 cells, not {box.width}x{box.height}; use .rle or .mc"
        )


def keeps_rule(pattern: Pattern, style: Style) -> bool:
    return not style.bare or is_plain_life(pattern)


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    box = frame(pattern)
    box = box._replace(width=max(box.width, 1), height=max(box.height, 1))
    if not style.bare:
        prose = comments.prose_lines(pattern.comments)
        # A space keeps a comment that looks like a fact from being read as one.
        lines = [f"! {text}" if re.fullmatch(_FACT, text) else f"!{text}" for text in prose]
        lines.append(f"!Rule: {rule_with_grid(pattern)}")
        lines += [f"!Position: {box.x},{box.y}", f"!Generation: {pattern.generation}"]
        lines += [] if pattern.seed is None else [f"!Seed: {pattern.seed}"]
        yield comments.encode(lines)

    rows = max(1, _CELLS_AT_A_TIME // box.width)
    for top in range(box.y, box.bottom + 1, rows):
        band = pattern.packed.states(
            Box(box.x, top, box.width + 1, min(rows, box.bottom + 1 - top))
        )
        band *= ord(style.alive_char) ^ _DOT
        band ^= _DOT
        band[:, -1] = _NEWLINE
        yield band.tobytes()
