"""Golly's macrocell format, a quadtree with a node to a line, children first, numbered from 1.

A line is a level and four earlier lines, or 0 for empty. Two-state trees stop at pictures of 8×8,
and others at level 1, whose four numbers are states. A driver reads the lines of nodes, and Python
only the comments, and a line that the driver refuses.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from incubator.cells import Cells
from incubator.cells.cell_set import planes_for
from incubator.cells.nodes import LEAF_LEVEL, LEAF_SIDE, LEVEL, MOST_LEVELS, NW, Store
from incubator.cells.quadtree import Quadtree
from incubator.cells.span_list import at_origin, from_array
from incubator.errors import IncubatorError, LimitError, excerpt
from incubator.formats import comments
from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.limits import MAX_STATES
from incubator.memory import new_array, require_memory
from incubator.native import Array2D, Array3D, Ints, driver
from incubator.pattern import Pattern, rule_with_grid
from incubator.storage.source import Source

_NODE = re.compile(r"([0-9]{1,9})" + r"\s++([0-9]{1,18})" * 4)
_LINE = re.compile(r"\S.*")
_PLAIN_SPACES = bytes.maketrans(b"\t\v\f\r\x1c\x1d\x1e\x1f", b" " * 8)
_DIRECTIVE = re.compile(r"#([RG])\s++(\S.*)")
_ORDERS = re.compile("#[RG]|#FRAME")  # Golly looks no further than that.
_OUR_FIRST_LINE = "[M2] (incubator)"
_ROW_TEXTS = [
    f"{row:08b}"[::-1].rstrip("0").translate(str.maketrans("01", ".*")) for row in range(256)
]
_BYTES_PER_LINE = 200  # Its row, and the copies that a `Quadtree` makes.
_LINES_AT_A_TIME = 10_000


# Reading.
#
# Each node's line becomes a row as a store has them: four children, then the level. A picture has
# level 3 and `_IS_PICTURE` set, and in place of each child two of its rows, 8 bits to each.

_IS_PICTURE, _PICTURE_LEVEL, _PICTURE_SIDE = LEVEL + 1, 3, 8
_ROWS, _PLACE, _STATES = range(3)  # The entries of `found`: a count, an offset, and every bit used.
_NEWLINE, _SPACE, _HASH, _ZERO, _DEAD, _LIVE, _ROW_END = b"\n #0.*$"
_MOST_LEVEL_DIGITS, _MOST_DIGITS = 9, 18


def read(source: Source) -> Parsed:
    text = source.text
    require_memory(text.count("\n") * _BYTES_PER_LINE, f"reading {source.name}")
    parsed, has_timeline = Parsed(source, is_in_place=True, may_be_gollys=True), False
    rows, found = np.zeros((text.count("\n") + 1, 8), np.int32), np.array([1, 0, 1])
    codes = _as_ascii(text + "\n")
    header = _LINE.search(text)
    found[_PLACE] = header.end() if header else len(text)
    while _read_nodes(codes, rows, found):
        offset = int(found[_PLACE])
        match = _LINE.match(text, offset)
        assert match, "the driver stops only at the start of a line's text"
        line, found[_PLACE] = match[0].rstrip(), match.end()
        if not line.startswith("#"):
            raise _fault(line, offset, rows[: found[_ROWS]], source)
        if re.match(r"#FRAMES?\s+[0-9]", line):
            has_timeline = True
            parsed.leave_out("its timeline")
        elif not (directive := _directive(line, offset, source)):
            parsed.comments.append(line)
        elif directive[1] == "R":
            parsed.rule, parsed.rule_offset = directive[2], offset + directive.start(2)
        elif re.fullmatch("[0-9]{1,100}", directive[2]):
            parsed.generation = int(directive[2])
        else:
            raise source.error(offset, "#G must give a generation from 0 up")
    rows = rows[: found[_ROWS]]
    # Each frame of a timeline has a root of its own.
    if len(rows) > 1 and rows[:-1, LEVEL].max() >= rows[-1, LEVEL] and not has_timeline:
        message = "the last node is not the largest, so the file has been cut short"
        raise source.error(len(text.rstrip()), message)
    parsed.cells = _cells(rows, planes_for(int(found[_STATES])))
    return parsed


def _as_ascii(text: str) -> NDArray[np.uint8]:
    """A byte for each character, with every kind of space as a plain one."""
    if not text.isascii():
        text = re.sub(r"[^\S\n ]", " ", text)
    return np.frombuffer(bytearray(text, "ascii", "replace").translate(_PLAIN_SPACES), np.uint8)


@driver
def _read_nodes(codes: NDArray[np.uint8], rows: Array2D[np.int32], found: Ints) -> int:
    """Read on from `found[_PLACE]`, and say whether a line that is no good node stopped that."""
    place = found[_PLACE]
    while True:
        while place < len(codes) and (codes[place] == _SPACE or codes[place] == _NEWLINE):
            place += 1
        if place == len(codes):
            return 0
        found[_PLACE] = place
        if codes[place] == _HASH:
            return 1
        if _ZERO <= codes[place] <= _ZERO + 9:
            place = _read_node(codes, place, rows, found)
        else:
            place = _read_picture(codes, place, rows[found[_ROWS]])
        while place > 0 and codes[place] == _SPACE:
            place += 1
        if place <= 0 or codes[place] != _NEWLINE:
            return 1
        found[_ROWS] += 1


def _read_node(codes: NDArray[np.uint8], place: int, rows: NDArray[np.int32], found: Ints) -> int:
    """Fill the next row, and give the place after its last number, or 0 for a fault."""
    count, level = found[_ROWS], 0
    for index in range(5):
        while codes[place] == _SPACE:
            place += 1
        start, number = place, 0
        while _ZERO <= codes[place] <= _ZERO + 9:
            number, place = 10 * number + codes[place] - _ZERO, place + 1
        if not 0 < place - start <= (_MOST_DIGITS if index else _MOST_LEVEL_DIGITS):
            return 0
        if index == 0:
            level, is_good = number, 0 < number < MOST_LEVELS
        elif level == 1:
            found[_STATES] |= number
            is_good = number < MAX_STATES
        else:
            is_good = number == 0 or (number < count and rows[number, LEVEL] == level - 1)
        if not is_good:
            return 0
        rows[count, index - 1 if index else LEVEL] = number
    return place


def _read_picture(codes: NDArray[np.uint8], place: int, row: NDArray[np.int32]) -> int:
    """Fill a row, and give the place of the first character that cannot be part of it."""
    row[LEVEL], row[_IS_PICTURE] = _PICTURE_LEVEL, 1
    for y in range(_PICTURE_SIDE):
        for x in range(_PICTURE_SIDE):
            if codes[place] == _LIVE or codes[place] == _DEAD:
                row[y >> 1] |= (codes[place] == _LIVE) << x + _PICTURE_SIDE * (y & 1)
                place += 1
        if codes[place] != _ROW_END:
            break
        place += 1
    return place


def _fault(line: str, offset: int, rows: NDArray[np.int32], source: Source) -> IncubatorError:
    """Why a line that follows these rows is no node."""
    if not (node := _NODE.fullmatch(line)):
        message = f"expected a level and four nodes, or an 8x8 picture, not {excerpt(line)}"
        return source.error(offset, message)
    level, *children = map(int, node.groups())
    if level >= MOST_LEVELS:
        return LimitError("this square is beyond the limit of 2^60", source.place(offset))
    if level <= 1:
        return source.error(offset, "levels start at 1, where states are from 0 to 255")
    child = next(n for n in children if n >= len(rows) or (n and rows[n, LEVEL] != level - 1))
    if child >= len(rows):
        return source.error(offset, f"node {child} has not been defined yet")
    return source.error(offset, f"node {child} has level {rows[child, LEVEL]}, not {level - 1}")


def _cells(rows: NDArray[np.int32], planes: int) -> Cells:
    root, level = len(rows) - 1, int(rows[-1, LEVEL])
    drawn = np.flatnonzero(rows[:, LEVEL] == LEAF_LEVEL) if level > LEAF_LEVEL else np.array([root])
    leaves = new_array((1 + len(drawn), planes, LEAF_SIDE), np.uint16, "the pattern as a quadtree")
    _draw(rows, drawn, leaves)
    if level <= LEAF_LEVEL:
        bits = leaves[1, :, :, None] >> np.arange(LEAF_SIDE) & 1
        corner = -(2**level // 2)
        states = (bits << np.arange(planes)[:, None, None]).sum(axis=0)
        return from_array(states, corner, corner + 1)
    rows[drawn, NW] = np.arange(1, len(leaves))
    return Quadtree(Store.read_only(rows, leaves), root, level)


@driver
def _draw(rows: Array2D[np.int32], drawn: Ints, leaves: Array3D[np.uint16]) -> int:
    """Put the cells of each of these nodes in a leaf, from the second on."""
    for index in range(len(drawn)):
        top = rows[drawn[index], LEVEL]
        for y in range(1 << top):
            for x in range(1 << top):
                found, level = drawn[index], top  # A node, and at level 0 a state.
                while found and level and not rows[found, _IS_PICTURE]:
                    level -= 1
                    found = rows[found, (x >> level & 1) + 2 * (y >> level & 1)]
                if found and level:
                    found = rows[found, y >> 1 & 3] >> (x & 7) + _PICTURE_SIDE * (y & 1) & 1
                for plane in range(leaves.shape[1] if found else 0):
                    leaves[1 + index, plane, y] |= (found >> plane & 1) << x
    return 0


def _directive(line: str, offset: int, source: Source) -> re.Match[str] | None:
    """Golly needs no space after the letter, but prose such as #Glider is still a comment here.

    We always write the space, so our own files need no guessing.
    """
    if (spaced := _DIRECTIVE.fullmatch(line)) or source.text.startswith(_OUR_FIRST_LINE):
        return spaced
    if comments.unspaced_rule(line, "#R", source):
        return re.match(r"#(R)(\S++)", line)
    if not (rule := re.fullmatch(r"#(R)(\S++)", line)):
        return re.fullmatch("#(G)([0-9]++)", line)
    if re.search("[/:]", rule[2]):
        return rule
    source.warn(offset, f"Golly reads this as the rule {excerpt(rule[2])}, which is not known here")
    return None


# Writing.
#
# The leaves go first, with the smaller squares in them. Each of those is one Python integer here:
# 16 bits to a row, and 256 to a bit plane.


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    is_moved = style.bare and not pattern.topology.has_edges  # Or cells could leave their grid.
    rule, tree = (
        pattern.rule,
        Quadtree.of(at_origin(pattern.packed) if is_moved else pattern.packed),
    )
    lines = [_OUR_FIRST_LINE, f"#R {rule_with_grid(pattern)}", *comments.literal_mark(pattern)]
    if not style.bare:
        lines += [f"#G {pattern.generation}"] * bool(pattern.generation)
        lines += comments.tagged_lines(comments.with_seed(pattern), _ORDERS.match)
    yield comments.encode(lines)

    # Golly runs every rule file as multi-state, and cannot read pictures then.
    writer = _Writer(
        planes_for(tree.highest_state),
        with_pictures=rule.states == 2 and not (rule.file or rule.text),
    )
    nodes = tree.store.nodes
    numbers = np.zeros(len(nodes), np.int64)  # Of each node's line.
    for leaf in np.flatnonzero(nodes[:, LEVEL] == LEAF_LEVEL):
        cells = tree.store.leaves[nodes[leaf, NW]].astype("<u2").tobytes()
        numbers[leaf] = writer.square(int.from_bytes(cells, "little"), LEAF_LEVEL)
        if len(writer.lines) > _LINES_AT_A_TIME:
            yield writer.flush()
    yield writer.flush()

    larger = np.flatnonzero(nodes[:, LEVEL] > LEAF_LEVEL)
    numbers[larger] = writer.count + 1 + np.arange(len(larger))
    for start in range(0, len(larger), _LINES_AT_A_TIME):
        rows = nodes[larger[start : start + _LINES_AT_A_TIME]]
        words = np.column_stack([rows[:, LEVEL], numbers[rows[:, :4]]]).ravel().tolist()
        yield b"%d %d %d %d %d\n" * len(rows) % tuple(words)


def _quarter_shifts(level: int) -> tuple[int, int, int, int]:
    half = 1 << level - 1
    return 0, half, 16 * half, 17 * half


@cache
def _masks(planes: int) -> list[int]:
    """For each level below a leaf's, the bits of the square at a leaf's corner."""
    rows = [(y, plane) for y in range(2**LEAF_LEVEL) for plane in range(planes)]
    return [
        sum((2**2**level - 1) << 16 * y + 256 * plane for y, plane in rows if y < 2**level)
        for level in range(LEAF_LEVEL)
    ]


class _Writer:
    def __init__(self, planes: int, with_pictures: bool) -> None:
        self.lines: list[str] = []
        self._planes = range(planes)
        self._with_pictures = with_pictures
        self.count = 0
        self._numbers: dict[tuple[int, int], int] = {}
        self._masks = _masks(planes)

    def line(self, *words: object) -> int:
        self.lines.append(" ".join(map(str, words)))
        self.count += 1
        return self.count

    def flush(self) -> bytes:
        text, self.lines = comments.encode(self.lines), []
        return text

    def square(self, square: int, level: int) -> int:
        """The number of a square's line, which is written if it is new. A cell is its state."""
        if not (square and level):
            return sum((square >> 256 * plane & 1) << plane for plane in self._planes)
        if (square, level) not in self._numbers:
            if level == 3 and self._with_pictures:
                rows = "$".join(_ROW_TEXTS[square >> 16 * y & 255] for y in range(8))
                number = self.line(rows.rstrip("$") + "$")
            else:
                parts = (
                    square >> shift & self._masks[level - 1] for shift in _quarter_shifts(level)
                )
                number = self.line(level, *[self.square(part, level - 1) for part in parts])
            self._numbers[square, level] = number
        return self._numbers[square, level]
