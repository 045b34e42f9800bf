"""Golly's extended RLE: comments and a header, then runs of cells.

Reading splits a file into its patterns, and takes all that surrounds each body; `runs.py` scans the
body itself. Writing encodes spans in compiled code. Last comes a quick way to read and write many
small patterns at once, for `--many`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells import NO_CELLS
from incubator.cells.spans import (
    LEFT_OUT,
    PLANES,
    SPAN,
    SUMMARY_BOX,
    Batch,
    X,
    Y,
    low_bits,
    state_at,
)
from incubator.errors import excerpt
from incubator.formats import comments, runs
from incubator.formats.parsed import Parsed
from incubator.formats.runs import LETTERS_PER_PREFIX
from incubator.formats.style import Style
from incubator.limits import MAX_COORDINATE, MAX_STATES
from incubator.memory import require_memory
from incubator.native import Array2D, Ints, Ints2D, driver
from incubator.native.primitives import lowest_bit
from incubator.pattern import Pattern, aligned_bounds, rule_with_grid
from incubator.rules import Rule
from incubator.rules.parser import innermost, split_suffix
from incubator.storage.source import BLANKS, Source, blanked

# What the parts of a file look like. A tidy file needs few of these, so they are compiled on use.

_BYTES_PER_PIECE = 300  # What Python spends on each pattern of a file, however small.
_KEY = rf"[a-z_]\w*+{BLANKS}=(?!=)"  # A MAP rule may end in ==.
_COMMENT = "(?<!,[Nn])#.*"  # In a rule, N# is the hash neighbourhood.
_REMARK = r"\s\([^()]*+\)$"  # After a rule. Golly stops reading at the space.
_COMMENT_LINES = rf"(?:{BLANKS}(?:#.*)?\n)*+"
_HEADER = rf"(?i)(?:{BLANKS}{_KEY}.*\n?(?:{_COMMENT_LINES}(?={BLANKS}{_KEY}))?)++"
# Chat programs join lines, which leaves the body after the header's last value.
_BODY_IN_HEADER = (
    rf"(?im)^[^#\n]*?(?:rule{BLANKS}={BLANKS}\S++|y{BLANKS}={BLANKS}[0-9]++)(?= [^=#\n]*?[$!])"
)
_LAST_LINE = rf"{BLANKS}([0-9bo.$A-Xp-z ]*+)!"
_WHOLE_BODY = rf"(?m)^{BLANKS}[0-9bo.$](?:[0-9bo.$]|[^\S\n])*+!"
_BODY_LINE = rf"(?m){_COMMENT_LINES}{BLANKS}[0-9bo.$A-Xp-z](?:[0-9bo.$A-Xp-z]|[^\S\n])*+(?:[!#]|$)"
_MARK_OF_RLE = rf"(?m)^{BLANKS}(?!!)[^!#\n0-9$b]*+[!0-9$b]"

# A small pattern just as programs write it. One match reads all that the general code would find.
TIDY = re.compile(
    r"(?P<comments>(?:#.*\n)*+)x = (?P<x>[0-9]{1,9}), y = (?P<y>[0-9]{1,9})"
    r"(?:, rule = (?P<rule>[\w/:,+*-]{0,200}[\w*]))?\n(?P<body>[0-9bo.$A-Xp-y\n]{0,5000}+!)\n*+"
)

DIALECT = runs.dialect(
    "RLE has counts, b, o, $ and a final !",
    {b"b.": 0, b"oz": 1, b"pqrstuvwxy": runs.PREFIX, **runs.CAPITALS}
    | {b"$": runs.ROW_END, b"#": runs.COMMENT, b"!": runs.END},
)
_POSITION = r"#[PR]\s+([-+]?[0-9]{1,30})[\s,]+([-+]?[0-9]{1,30})(?:\s+#.*)?"
_RULE_HEADING = rf"(?m)^{BLANKS}@RULE[^\S\n]"
# The description that opens an embedded rule file, which may show example patterns.
_DESCRIPTION = rf"{_RULE_HEADING}.*(?:\n(?!{BLANKS}@).*)*+(?=\n{BLANKS}@)"
_RULE = r"#r\s+(\S.*)|#(?:R\s+|r)([BbSs0-9]*/\S*)"
_HIDDEN_ORDER = r"#CXRLE\s|#[PRr]\s*+[-+BbSs]?[0-9/]"  # In a title, after HTML or a quoting mark.
_TAGS = "#P", "#R", "#r"  # How a position or a rule starts.


# Recognising RLE, and splitting a file into its patterns.


def claims(text: str) -> bool:
    """Whether there is a header, or else a body that ends as only RLE does."""
    has_header = bool(TIDY.match(text)) or any(_headers(text))
    return has_header or (resembles(text) and bool(re.search(_WHOLE_BODY, text)))


def resembles(text: str) -> bool:
    """Whether text with no header starts like a body, and has something that plaintext lacks."""
    return bool(re.match(_BODY_LINE, text) and re.search(_MARK_OF_RLE, text))


def ends_whole(data: bytearray) -> bool:
    """Whether some text ends with the line that ends a body, and no rule file is due after it.

    A rule file is due if an earlier pattern of that rule has brought its own.
    """
    if not re.search(rb"[\r\n][0-9bo.$A-Xp-z ]*+!(?i:\[/code\]|`*)\r?\n\Z", data[-200:]):
        return False
    name = re.compile(rb"=\s*([^\s:]+)").match(data, max(data.rfind(b"="), 0))
    return not (name and re.search(rb"@RULE\s+%b\s" % re.escape(bytes(name[1])), data))


def _headers(text: str) -> Iterator[re.Match[str]]:
    """Each run of `key = value` lines that gives a size, and the first if it gives only a rule."""
    header_at, last_line_at = re.compile(_HEADER).match, re.compile(_LAST_LINE).match
    found, position = False, 0
    while (equals := text.find("=", position)) >= 0:  # Far quicker than a search line by line.
        start = text.rfind("\n", 0, equals) + 1
        # Where files with no last line end were joined, a header follows the ! on its line.
        ending = last_line_at(text, start, equals)
        lines = header_at(text, ending.end() if ending and (found or ending[1]) else start)
        position = lines.end() if lines else text.find("\n", equals) + 1 or len(text)
        if lines:
            keys = {key.lower() for key in re.findall(r"\b(\w++)\s*+=", lines[0])}
            if keys >= {"x", "y"} or (not found and keys & {"x", "y", "rule"}):
                body = "!" in lines[0] or "$" in lines[0]
                cut = re.search(_BODY_IN_HEADER, lines[0]) if body else None
                shorter = cut and header_at(text, lines.start(), lines.start() + cut.end())
                found = True
                yield shorter or lines


def split(source: Source) -> list[Source]:
    """A piece of text for each pattern. One starts at its header, or at the `#` lines above it."""
    text, name, path, line, member, *_, left_out = source
    pieces, starts = [], _tidy_starts(text) or _starts(text)
    require_memory(len(starts) * _BYTES_PER_PIECE, f"a batch of {len(starts) - 1:,} patterns")
    for start, end in pairwise(starts):
        pieces.append(Source(text[start:end], name, path, line, member, None, 0, left_out))
        line += text.count("\n", start, end) if end < len(text) else 0
    return pieces


def _tidy_starts(text: str) -> list[int] | None:
    starts = [0]
    while tidy := TIDY.match(text, starts[-1]):
        starts.append(tidy.end())
    return starts if starts[-1] == len(text) > 0 else None


def _starts(text: str) -> list[int]:
    """Where each pattern starts, and then where the text ends."""
    has_a_rule = "@" in text and "@RULE" in text  # One character is found far sooner than five.
    headers = list(_headers(blanked(_DESCRIPTION, text) if has_a_rule else text))
    if headers and not re.search(_WHOLE_BODY, text[: headers[0].start()]):
        del headers[0]
    return [0, *(_start_of_comments(text, header.start()) for header in headers), len(text)]


def _start_of_comments(text: str, header: int) -> int:
    start = line = header
    while line:
        end, line = line, text.rfind("\n", 0, line - 1) + 1
        if text[line:end].lstrip().startswith("#"):
            start = line
        elif text[line:end].strip():
            ending = re.compile(_LAST_LINE).match(text, line, end)
            return ending.end() if ending and text[ending.end()] == "#" else start
    return start


# Reading one pattern: its titles, comments, directives, header and any rule file.


def read(source: Source) -> Parsed:
    text = source.text
    if tidy := TIDY.fullmatch(text):
        scanned = runs.scan(source, tidy.start("body"), text, DIALECT)
        parsed = around_body(source, tidy)
        parsed.cells, parsed.highest_state_offset = scanned.cells, scanned.highest_state_offset
        _require_whole(parsed, scanned, tidy.start("body"))
        return parsed
    parsed = Parsed(source, may_be_gollys=True)
    header = next(_headers(text), None)
    if (joined := text.find("\n!Generation: ", max(text.find("!") - 1, 0))) >= 0:
        raise source.error(
            joined + 1, "a plaintext pattern is joined to an RLE one; keep them apart"
        )
    if header:
        _take_prose(parsed, 0, header.start())
    elif not resembles(text):
        first = re.match(rf"{_COMMENT_LINES}{BLANKS}", text)
        message = "this is not RLE: expected a header such as x = 3, y = 3, or runs such as 2bo$3o!"
        raise source.error(first.end() if first else 0, message)

    body = header.end() if header else 0
    scanned = runs.scan(source, body, text, DIALECT)
    parsed.cells, parsed.highest_state_offset = scanned.cells, scanned.highest_state_offset

    end = len(text) if scanned.end is None else scanned.end
    mark = text.find("#", header.start() if header else 0)  # Far quicker than the search below.
    for comment in re.compile(_COMMENT).finditer(text, mark, end) if mark >= 0 else ():
        _take_comment(parsed, comment[0].rstrip(), comment.start())
    if header:
        _take_header(parsed, header)
    _require_whole(parsed, scanned, body)
    _take_trailer(parsed, end)
    return parsed


def _require_whole(parsed: Parsed, scanned: runs.Scanned, start: int) -> None:
    """Much text that is not RLE can be scanned as runs, and so can a file that was cut short."""
    source, height = parsed.source, parsed.stated_size[1]
    if scanned.end is not None and scanned.cells.population:
        return
    body = blanked(_COMMENT, source.text[start : scanned.end]).strip()
    is_empty, end = not scanned.cells.population, len(source.text.rstrip())
    if is_empty and not (parsed.has_header or scanned.rows):
        raise source.error(0, "this is not a pattern: it has no header and no cells")
    if is_empty and re.fullmatch(r"[\s.]*+[01][\s01.]*+!?", body):
        message = "these rows of digits are not RLE; a board has 0 and 1, and no header"
        raise source.error(start, f"this is not a pattern: {message}")
    if scanned.end is not None:
        return
    if not parsed.has_header and (is_empty or ("\n" in body and "$" not in body)):
        raise source.error(0, "this is not a pattern: RLE has $ between its rows, and a final !")
    if scanned.rows < height:
        message = f"it has no final !, and {scanned.rows:,} of the {height:,} rows in its header"
        raise source.error(end, f"the file was cut short: {message}")
    if scanned.has_loose_count or (is_empty and not re.search(r"y\s*=", source.text[:start])):
        raise source.error(end, "the file was cut short: it stops before its cells are whole")
    source.warn(end, "there is no final !, so the file may be cut short")


def _take_trailer(parsed: Parsed, start: int) -> None:
    """After the `!` come comments, and perhaps rule files, one of which the header names."""
    source, name = parsed.source, innermost(split_suffix(parsed.rule)[0].strip())
    trailer = source.text[start:]
    comments.require_room(trailer.count("\n"), source)
    starts = [heading.start() for heading in re.finditer(_RULE_HEADING, trailer)]
    for first, end in pairwise([0, *starts, len(trailer)]):
        part = trailer[first:end]
        if part.split(maxsplit=2)[:2] == ["@RULE", name] and not parsed.embedded_rule:
            parsed.embedded_rule = Source(part, source.name, None, source.place(start + first).line)
        else:
            parsed.comments += [as_comment(line) for line in part.split("\n") if line.strip()]


def around_body(source: Source, tidy: re.Match[str]) -> Parsed:
    """All that a tidy pattern says, but for its cells."""
    prose, width, height, rule, _ = tidy.groups()
    parsed = Parsed(
        source, NO_CELLS, (int(width), int(height)), has_header=True, may_be_gollys=True
    )
    if prose:
        _take_prose(parsed, 0, len(prose))
    if rule:
        parsed.rule, parsed.rule_offset = rule, tidy.start("rule")
    return parsed


def as_comment(line: str) -> str:
    """A line of text as one that RLE will take for a comment and nothing more."""
    line = line.strip()
    return line if line.startswith("#") and not _is_directive(line) else f"#C {line}".rstrip()


def _is_directive(line: str) -> bool:
    is_setting = line.startswith(_TAGS) and re.fullmatch(f"{_POSITION}|{_RULE}", line)
    return bool(is_setting) or line[:6].upper() == "#CXRLE"


def _is_order(line: str) -> bool:
    """Whether we, or Golly, would obey a line. Golly takes any word after #r for a rule."""
    return line.startswith("#r") or _is_directive(line.rstrip())


def _take_prose(parsed: Parsed, start: int, end: int) -> None:
    comments.require_room(parsed.source.text.count("\n", start, end), parsed.source)
    for line in re.compile(r"\S.*").finditer(parsed.source.text, start, end):
        if line[0][0] != "#" and (hidden := re.search(_HIDDEN_ORDER, line[0])):
            message = f"{excerpt(line[0][: hidden.start()])} hides this line; remove that"
            raise parsed.source.error(line.start(), message)
        _take_comment(parsed, line[0].rstrip(), line.start())


def _take_comment(parsed: Parsed, line: str, offset: int) -> None:
    if line[:6].upper() == "#CXRLE":
        _take_extension(parsed, line, offset)
    elif not line.startswith(_TAGS):
        parsed.comments.append(as_comment(line))
    elif position := re.fullmatch(_POSITION, line):
        parsed.position = parsed.position or (int(position[1]), int(position[2]))
        if "#" in line[1:]:
            parsed.leave_out("the remark on its position", is_remark=True)
    elif rule := re.fullmatch(_RULE, line):
        parsed.rule, parsed.rule_offset = rule[1] or rule[2], offset
    elif word := comments.unspaced_rule(line, "#r", parsed.source):
        parsed.rule, parsed.rule_offset = word, offset
    else:
        parsed.comments.append(as_comment(line))


def _take_extension(parsed: Parsed, line: str, offset: int) -> None:
    if re.sub(r"(?i)\b(?:pos\s*=[^,]*,|gen\s*=)\s*\S+", "", line[6:]).strip():
        parsed.leave_out("the rest of its #CXRLE line", is_remark=True)
    for key in re.finditer(r"(?i)\b(pos|gen)\s*=\s*", line):
        rest = line[key.end() :]
        if key[1].lower() == "gen":
            if not (value := re.match(r"[0-9]{1,100}(?!\S)", rest)):
                raise parsed.source.error(
                    offset + key.end(), "Gen must be a whole number from 0 up"
                )
            parsed.generation = int(value[0])
        else:
            if not (
                value := re.match(r"([-+]?[0-9]{1,100})\s*,\s*([-+]?[0-9]{1,100})(?!\S)", rest)
            ):
                raise parsed.source.error(offset + key.end(), "Pos must be two whole numbers: x,y")
            parsed.position = int(value[1]), int(value[2])


def _take_header(parsed: Parsed, header: re.Match[str]) -> None:
    lines = blanked(_COMMENT, header[0])
    # The word after `rule =` on its line is the rule, even if it has an = of its own.
    rule_starts = {key.end() for key in re.finditer(rf"(?i)rule{BLANKS}={BLANKS}", lines)}
    found = re.finditer(rf"(?i)(?<![^\s,;])({_KEY})\s*+", lines)
    keys = [key for key in found if key.start() not in rule_starts]
    size = {"x": 0, "y": 0}
    for key, end in zip(keys, [*(key.start() for key in keys[1:]), len(lines)], strict=True):
        name, offset = key[1][:-1].strip().lower(), header.start() + key.end()
        value = lines[key.end() : end].strip().rstrip(",;").strip()
        if name == "rule" and value:
            rule = re.sub(_REMARK, "", value) if value.endswith(")") else value
            parsed.rule, parsed.rule_offset = rule, offset
            if rule != value:
                parsed.leave_out("the remark on its rule", is_remark=True)
        elif name in size:
            digits = "".join(value.split())
            if not re.fullmatch("[0-9]{1,30}", digits):
                message = f"{name} in the header must be a size, not {excerpt(value)}"
                raise parsed.source.error(offset, message)
            size[name] = int(digits)
        elif name != "rule":
            parsed.leave_out(f"{excerpt(name)} in its header", is_remark=True)
    parsed.stated_size, parsed.has_header = (size["x"], size["y"]), True


# Writing, a batch of spans at a time, so that memory does not grow with the output.

LINE_LENGTH = 70
_ROW_END, _END = MAX_STATES, MAX_STATES + 1  # Symbols that follow the states.
_ZERO, _NEWLINE = b"0\n"
_SPANS_AT_A_TIME = 2**13
_MOST_BYTES_PER_SPAN = 3 * SPAN + 100  # Two letters a cell and line ends, and four long runs.


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    cells, rule = pattern.packed.listed(), pattern.rule
    spans, box = cells.spans, aligned_bounds(pattern)  # LifeViewer ignores a position.
    # A small pattern is one chunk, with its header and its rule, so a pipe gets it whole.
    space, mark = rule_with_grid(pattern), comments.literal_mark(pattern)
    before = header(box, pattern.generation, comments.with_seed(pattern), space, style, mark)
    letters, carried = symbols(rule.states > 2), np.array((box.x, box.x, box.y, 0, 0), np.int64)
    text = room_for(min(len(spans), _SPANS_AT_A_TIME) + 1)
    for start in range(0, len(spans) + 1, _SPANS_AT_A_TIME):
        batch = spans[start : start + _SPANS_AT_A_TIME]
        is_last = len(batch) < _SPANS_AT_A_TIME
        after = (rule.text or "").encode(errors="replace") if is_last else b""
        yield before + text.data[: encode(batch, box.x, is_last, letters, carried, text)] + after
        before = b""


def header(
    box: Sequence[int],
    generation: int,
    remarks: Sequence[str],
    rule: str,
    style: Style,
    facts: Sequence[str] = (),
) -> bytes:
    x, y, width, height = box
    # Golly reads #CXRLE only as the first line.
    lines = (
        []
        if style.bare
        else [f"#CXRLE Pos={x},{y} Gen={generation}", *_as_comments(tuple(remarks))]
    )
    return comments.encode([*lines, *facts, f"x = {width}, y = {height}, rule = {rule}"])


@lru_cache(maxsize=1)  # Each generation of a series has the same ones.
def _as_comments(remarks: tuple[str, ...]) -> list[str]:
    return [*comments.tagged_lines(map(str.strip, remarks), _is_order)]


def room_for(spans: int) -> NDArray[np.uint8]:
    return np.empty(spans * _MOST_BYTES_PER_SPAN, np.uint8)


@cache
def symbols(multi_state: bool) -> NDArray[np.uint8]:
    """Each symbol's prefix, or 0 if it has none, and its letter."""
    states = [divmod(state, LETTERS_PER_PREFIX) for state in range(MAX_STATES - 1)]
    table = [(prefix and ord("o") + prefix, ord("A") + letter) for prefix, letter in states]
    table = [(0, ord(".")), *table, (0, ord("$")), (0, ord("!"))]
    if not multi_state:
        table[:2] = (0, ord("b")), (0, ord("o"))
    return np.array(table, np.uint8)


@driver
def encode(
    spans: Ints2D,
    left: int,
    is_last: int,
    symbols: Array2D[np.uint8],
    carried: Ints,
    text: NDArray[np.uint8],
) -> int:
    """Write the runs that end in these spans, and give their length in bytes.

    The run in hand has cells of one `state` from `start` up to `end`, in row `y`. It is carried
    from batch to batch, with the column of the line.
    """
    start, end, y, state = carried[0], carried[1], carried[2], carried[3]
    cursor = 0, -carried[4]
    for index in range(len(spans)):
        x = spans[index, X]
        if state and (x != end or spans[index, Y] != y):
            cursor = _put(text, cursor, end - start, symbols, state)
            start, state = end, 0
        if spans[index, Y] != y:
            cursor = _put(text, cursor, spans[index, Y] - y, symbols, _ROW_END)
            start, y = left, spans[index, Y]

        changes = 0
        for plane in range(spans.shape[1] - PLANES):
            bits = spans[index, PLANES + plane]
            changes |= (bits ^ (bits << 1 | state >> plane & 1)) & low_bits(SPAN)
        while changes:
            bit = lowest_bit(changes)
            changes &= changes - 1
            if x + bit > start:
                cursor = _put(text, cursor, x + bit - start, symbols, state)
            start, state = x + bit, state_at(spans, index, bit)
        end = x + SPAN

    if is_last:
        if state:
            cursor = _put(text, cursor, end - start, symbols, state)
        length = _put(text, cursor, 1, symbols, _END)[0]
        text[length] = _NEWLINE
        return length + 1
    carried[0], carried[1], carried[2], carried[3] = start, end, y, state
    carried[4] = cursor[0] - cursor[1]
    return cursor[0]


def _put(
    text: NDArray[np.uint8],
    cursor: tuple[int, int],
    count: int,
    symbols: NDArray[np.uint8],
    symbol: int,
) -> tuple[int, int]:
    """Write one run. The cursor is the offset to write at, and the offset where its line began."""
    offset, line_start = cursor
    digits, rest = 0 + (count > 1), count
    while rest >= 10:
        digits, rest = digits + 1, rest // 10
    prefixed = symbols[symbol, 0] != 0
    if offset - line_start + digits + prefixed >= LINE_LENGTH:
        text[offset] = _NEWLINE
        offset = line_start = offset + 1

    # A digit and a prefix are always stored, and then written over if they are not wanted.
    # That is quicker than a branch that the processor cannot predict.
    text[offset] = _ZERO + rest
    place = digits - 1
    while place > 0:
        text[offset + place] = _ZERO + count % 10
        count, place = count // 10, place - 1
    text[offset + digits] = symbols[symbol, 0]
    text[offset + digits + prefixed] = symbols[symbol, 1]
    return offset + digits + prefixed + 1, line_start


# Reading and writing a batch of small, tidy RLE patterns that share a rule, on the plane.


class Patterns(NamedTuple):
    """`surroundings[k]` has the generation and comments of set k of `cells`."""

    rule: Rule
    cells: Batch
    surroundings: list[Parsed]


def read_batch(sources: list[Source], rule: Rule | None) -> Patterns | None:
    """The patterns of these sources, but for any that is not tidy or has a rule of its own."""
    matches = [TIDY.fullmatch(source.text) for source in sources]
    surroundings = [
        around_body(source, tidy) if tidy else Parsed(source)
        for source, tidy in zip(sources, matches, strict=True)
    ]
    first = next(compress(surroundings, matches), None)
    if first is None or first.own_grid().has_edges:
        return None

    bodies, corners = [""] * len(sources), [(0, 0)] * len(sources)
    for index, (tidy, parsed) in enumerate(zip(matches, surroundings, strict=True)):
        x, y = parsed.position or (0, 0)
        is_alike = parsed.rule == first.rule and abs(x) + abs(y) <= MAX_COORDINATE
        if tidy and is_alike and tidy["body"].strip("01.\n!"):  # Or else it needs an error.
            bodies[index], corners[index] = tidy["body"], (x, y)
    rule = rule or first.own_rule()
    cells = runs.scan_batch(bodies, np.array(corners, np.int64), DIALECT, rule.states)
    return Patterns(rule, cells, surroundings)


def write_batch(patterns: Patterns, generations: int, style: Style) -> list[bytes]:
    """Each pattern's text, so many generations on, or nothing if it was left out."""
    rule, cells, surroundings = patterns
    room = room_for(int(cells.starts[-1]) + len(surroundings))
    ends = np.zeros(len(cells.starts), np.int64)
    _encode_each(cells, symbols(rule.states > 2), np.empty(5, np.int64), room, ends)
    text, spelling, texts = room.data, str(rule), []
    rows = zip(cells.summaries.tolist(), surroundings, pairwise(ends.tolist()), strict=True)
    for (population, _, *box), parsed, (start, end) in rows:
        head = header(box, parsed.generation + generations, parsed.comments, spelling, style)
        texts.append(b"" if population == LEFT_OUT else head + text[start:end])
    return texts


@driver
def _encode_each(
    cells: Batch, symbols: Array2D[np.uint8], carried: Ints, text: NDArray[np.uint8], ends: Ints
) -> int:
    for index in range(len(cells.summaries)):
        x, y = cells.summaries[index, SUMMARY_BOX], cells.summaries[index, SUMMARY_BOX + 1]
        carried[0], carried[1], carried[2], carried[3], carried[4] = x, x, y, 0, 0
        spans = cells.spans[cells.starts[index] : cells.starts[index + 1]]
        length = encode(spans, x, 1, symbols, carried, text[ends[index] :])
        ends[index + 1] = ends[index] + length
    return 0
