"""Golly's macrocell format, a quadtree with a node to a line, children first, numbered from 1.

A line is a level and four earlier lines, or 0 for empty. Two-state trees stop at pictures of 8×8,
and others at level 1, whose four numbers are states. Up to our own 16×16 leaves, a square is one
Python integer here: 16 bits to a row, and 256 to a bit plane.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from incubator.cells import Cells
from incubator.cells.cell_set import planes_for
from incubator.cells.nodes import LEAF_LEVEL, LEVEL, MOST_LEVELS, NW, Store
from incubator.cells.quadtree import Quadtree
from incubator.cells.span_list import at_origin, from_array
from incubator.errors import LimitError, excerpt
from incubator.formats import comments
from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.limits import MAX_STATES
from incubator.memory import require_memory
from incubator.pattern import Pattern, rule_with_grid
from incubator.storage.source import Source

_NODE = re.compile(r"([0-9]{1,9})" + r"\s++([0-9]{1,18})" * 4)
_PICTURE = re.compile(r"(?:[.*]{0,8}\$){0,7}[.*]{0,8}\$?")
_DIRECTIVE = re.compile(r"#([RG])\s++(\S.*)")
_ORDERS = re.compile("#[RG]|#FRAME")  # Golly looks no further than that.
_OUR_FIRST_LINE = "[M2] (incubator)"
_BITS = str.maketrans(".*", "01")
_ROW_TEXTS = [
    f"{row:08b}"[::-1].rstrip("0").translate(str.maketrans("01", ".*")) for row in range(256)
]
_BYTES_PER_LINE = 400  # What Python spends on a node while the file is read.


def _quarter_shifts(level: int) -> tuple[int, int, int, int]:
    half = 1 << level - 1
    return 0, half, 16 * half, 17 * half


def _single(state: int) -> int:
    return sum((state >> plane & 1) << 256 * plane for plane in range(state.bit_length()))


# Reading.


class _Tree:
    """The nodes so far. `squares` has the cells of each up to leaf level, and 0 for the rest."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.rows = [(0, 0, 0, 0, 0)]  # Children, then level, as a store has them.
        self.squares = [0]

    def take(self, line: str, offset: int) -> None:
        if node := _NODE.fullmatch(line):
            level, nw, ne, sw, se = map(int, node.groups())
            self.squares.append(self._square(level, (nw, ne, sw, se), offset))
            self.rows.append((nw, ne, sw, se, level))
        elif _PICTURE.fullmatch(line):
            rows = enumerate(line.translate(_BITS).split("$"))
            self.squares.append(sum(int(row[::-1], 2) << 16 * y for y, row in rows if row))
            self.rows.append((0, 0, 0, 0, 3))
        else:
            message = f"expected a level and four nodes, or an 8x8 picture, not {excerpt(line)}"
            raise self._source.error(offset, message)

    def _square(self, level: int, children: tuple[int, ...], offset: int) -> int:
        if level >= MOST_LEVELS:
            raise LimitError("this square is beyond the limit of 2^60", self._source.place(offset))
        if level == 0 or (level == 1 and max(children) >= MAX_STATES):
            raise self._source.error(offset, "levels start at 1, where states are from 0 to 255")
        for child in children if level > 1 else ():
            if child >= len(self.rows):
                raise self._source.error(offset, f"node {child} has not been defined yet")
            if child and self.rows[child][LEVEL] != level - 1:
                message = f"node {child} has level {self.rows[child][LEVEL]}, not {level - 1}"
                raise self._source.error(offset, message)
        if level > LEAF_LEVEL:
            return 0
        parts = (_single(child) if level == 1 else self.squares[child] for child in children)
        return sum(part << shift for part, shift in zip(parts, _quarter_shifts(level), strict=True))

    def cells(self) -> Cells:
        nodes = np.pad(np.array(self.rows, np.int32), ((0, 0), (0, 3)))
        level = int(nodes[-1, LEVEL])
        planes = max(1, -(-max(self.squares).bit_length() // 256))
        is_leaf = np.flatnonzero(nodes[:, LEVEL] == LEAF_LEVEL) if level > LEAF_LEVEL else [-1]
        data = b"".join(
            self.squares[node].to_bytes(32 * planes, "little") for node in (0, *is_leaf)
        )
        leaves = np.frombuffer(data, "<u2").astype(np.uint16).reshape(-1, planes, 16)
        if level <= LEAF_LEVEL:
            bits = leaves[1, :, :, None] >> np.arange(16) & 1
            states, corner = (
                (bits << np.arange(planes)[:, None, None]).sum(axis=0),
                -(2**level // 2),
            )
            return from_array(states, corner, corner + 1)
        nodes[is_leaf, NW] = range(1, len(leaves))
        return Quadtree(Store.read_only(nodes, leaves), len(nodes) - 1, level)


def read(source: Source) -> Parsed:
    require_memory(source.text.count("\n") * _BYTES_PER_LINE, f"reading {source.name}")
    parsed, tree = Parsed(source, is_in_place=True, may_be_gollys=True), _Tree(source)
    has_timeline = False
    lines = re.finditer(r"\S.*", source.text)
    next(lines)
    for match in lines:
        line, offset = match[0].rstrip(), match.start()
        if not line.startswith("#"):
            tree.take(line, offset)
        elif re.match(r"#FRAMES?\s+[0-9]", line):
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
    *others, root = (row[LEVEL] for row in tree.rows)
    if others and max(others) >= root and not has_timeline:  # Each frame has a root of its own.
        message = "the last node is not the largest, so the file has been cut short"
        raise source.error(len(source.text.rstrip()), message)
    parsed.cells = tree.cells()
    return parsed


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


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    rule, tree = (
        pattern.rule,
        Quadtree.of(at_origin(pattern.packed) if style.bare else pattern.packed),
    )
    lines = [_OUR_FIRST_LINE, f"#R {rule_with_grid(pattern)}", *comments.literal_mark(pattern)]
    if not style.bare:
        lines += [f"#G {pattern.generation}"] * bool(pattern.generation)
        lines += comments.tagged_lines(pattern.comments, _ORDERS)
    yield comments.encode(lines)

    # Golly runs every rule file as multi-state, and cannot read pictures then.
    writer = _Writer(
        planes_for(tree.highest_state),
        with_pictures=rule.states == 2 and not (rule.file or rule.text),
    )
    numbers = [0]
    for nw, ne, sw, se, level in tree.store.nodes[1:, :5].tolist():
        if level == LEAF_LEVEL:
            square = int.from_bytes(tree.store.leaves[nw].astype("<u2").tobytes(), "little")
            numbers.append(writer.square(square, level))
        else:
            numbers.append(writer.line(level, *(numbers[child] for child in (nw, ne, sw, se))))
        if len(writer.lines) > 10_000:
            yield writer.flush()
    yield writer.flush()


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
        self._count = 0
        self._numbers: dict[tuple[int, int], int] = {}
        self._masks = _masks(planes)

    def line(self, *words: object) -> int:
        self.lines.append(" ".join(map(str, words)))
        self._count += 1
        return self._count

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
