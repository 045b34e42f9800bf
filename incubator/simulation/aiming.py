"""Aiming gliders so that they collide, with each other and perhaps with a target.

A collision is made of pieces, which are its gliders and its target. Each piece starts as a group of
its own. Two groups at a time are run to a drawn generation, and one is moved so that a drawn cell
of it is then near a drawn cell of the other. Any collision can be built that way, by joining its
groups in the order in which they meet. A join is drawn again unless its pieces can come from
infinity, have met in time, and all take part. Most draws for two lone gliders would fail, so all
their ways to meet are listed once.

The file has the pieces in free flight, then the run of a group, and then the drawing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from incubator.cells import SpanList
from incubator.cells.spans import LEFT_OUT, PLANES, SPAN, X, Y, shifted
from incubator.engines.column import Kernels
from incubator.engines.tall_tiles import (
    HEIGHT,
    MOST_CELLS,
    TallTiles,
    add_spans,
    borrowed,
    clear_tiles,
    put_out,
    step_tall_tiles,
)
from incubator.engines.tile_table import CORE
from incubator.errors import LimitError
from incubator.native import Array3D, Ints, Ints2D, Ints3D, driver
from incubator.native.primitives import count_ones, highest_bit, lowest_bit, shift_down
from incubator.pattern import Pattern

# Pieces in free flight, as if each were alone.

GLIDER_PERIOD = 4
_HEADINGS = _TARGET = 4  # The kinds of piece are a glider for each heading, and then the target.
_NEVER = 2**40
_GLIDER_FRAMES = _HEADINGS * GLIDER_PERIOD

# A kind's row starts with the box of the cells that can see any of its phases.
_WIDTH, _HEIGHT, _FIRST_FRAME, _PERIOD, _DX, _DY = range(2, 8)
# A piece's row starts with its shift at generation 0. The last three are from the latest `_fly`.
_KIND, _PHASE, _GROUP, _FRAME, _NOW_X, _NOW_Y, _PIECE_FIELDS = range(2, 9)


class Kinds(NamedTuple):
    """What the pieces can be. A frame is one phase of one kind."""

    rows: Ints2D
    patches: Array3D[np.uint16]  # [frame, y, x] is the patch around that cell of its kind's box.
    spans: Ints2D  # Those of each frame in turn.
    starts: Ints  # Where each frame's spans begin, and where the last ends.
    lives: Ints  # For each patch, whether its centre is alive next.
    meetings: Ints3D  # Each pair of gliders, as pieces, that first interact in generation 0.

    @classmethod
    def of(cls, kinds: Sequence[tuple[Sequence[Pattern], int, int]]) -> "Kinds":
        """From the phases of each kind, and the dx and dy that it moves in its period."""
        rows, frames = [], list[Pattern]()
        for phases, dx, dy in kinds:
            boxes = np.array([phase.bounds for phase in phases])
            corner, end = boxes[:, :2].min(0) - 1, (boxes[:, :2] + boxes[:, 2:]).max(0) + 1
            rows.append((*corner, *(end - corner), len(frames), len(phases), dx, dy))
            frames += phases
        table = np.array(rows, np.int64)
        shape = len(frames), table[:, _HEIGHT].max(), table[:, _WIDTH].max()
        patches = np.zeros(shape, np.uint16)
        corners = table[:, :2].repeat(table[:, _PERIOD], axis=0)
        for image, frame, corner in zip(patches, frames, corners, strict=True):
            x, y = (frame.cells()[:, :2] - corner).T
            for bit in range(9):
                image[y + bit // 3 - 1, x + bit % 3 - 1] |= 1 << bit
        spans = [frame.packed.listed().spans for frame in frames]
        lives = np.frombuffer(frames[0].rule.two_state_table(), np.uint8).astype(np.int64)
        starts = np.cumsum([0, *map(len, spans)])
        side = int(table[:_HEADINGS, _WIDTH : _HEIGHT + 1].max())
        pairs = np.zeros(((2 * side * _GLIDER_FRAMES) ** 2, 2, _PIECE_FIELDS), np.int64)
        made = cls(table, patches, np.concatenate(spans), starts, lives, pairs)
        return made._replace(meetings=pairs[: _list_meetings(made, side)].copy())


@driver
def _list_meetings(kinds: Kinds, side: int) -> int:
    """Try each two frames wherever their boxes, of at most this side, overlap."""
    count, shifts = 0, 2 * side - 1
    for frames in range(_GLIDER_FRAMES**2):
        for place in range(shifts * shifts):
            pair = kinds.meetings[count]
            for index, frame in enumerate(divmod(frames, _GLIDER_FRAMES)):
                pair[index, _KIND], pair[index, _PHASE] = divmod(frame, GLIDER_PERIOD)
            ours, theirs = kinds.rows[pair[0, _KIND]], kinds.rows[pair[1, _KIND]]
            for axis, shift in enumerate(divmod(place, shifts)):
                pair[1, axis] = ours[axis] - theirs[axis] + shift + 1 - side
            count += _generations_clear(kinds, pair, 0) == 0 and _have_flown_freely(kinds, pair, 0)
    return count


def _fly(kinds: Kinds, pieces: Ints, generation: int) -> None:
    for piece in pieces:
        kind = kinds.rows[piece[_KIND]]
        age = piece[_PHASE] + generation  # Dividing by a constant is much quicker.
        cycles = age // kind[_PERIOD] if piece[_KIND] == _TARGET else age // GLIDER_PERIOD
        piece[_FRAME] = kind[_FIRST_FRAME] + age - cycles * kind[_PERIOD]
        piece[_NOW_X], piece[_NOW_Y] = piece[X] + cycles * kind[_DX], piece[Y] + cycles * kind[_DY]


def _have_flown_freely(kinds: Kinds, pieces: Ints, until: int) -> bool:
    """Whether the pieces can come from infinity, and do not interact before this generation."""
    furthest = 0
    for piece in pieces:
        furthest = max(furthest, abs(piece[X] - pieces[0, X]), abs(piece[Y] - pieces[0, Y]))
    # Before this generation, only gliders with one heading can be near, and those repeat.
    apart = -2 * GLIDER_PERIOD * (furthest + kinds.patches.shape[1] + kinds.patches.shape[2])
    generation = until - 1
    while generation >= apart:
        clear = _generations_clear(kinds, pieces, generation)
        if clear == 0:
            return False
        generation -= clear if generation <= until - GLIDER_PERIOD else 1
    return True


def _generations_clear(kinds: Kinds, pieces: Ints, generation: int) -> int:
    """For how long back from this generation no two kinds can meet, or 0 if any interact now."""
    _fly(kinds, pieces, generation)
    clear = _NEVER
    for one in range(len(pieces)):
        for other in range(one):
            gap = _gap(kinds, pieces[one], pieces[other])
            if gap < 0 and _interact(kinds, pieces, one, other):
                return 0
            if pieces[one, _KIND] != pieces[other, _KIND]:  # Each box moves once in a period.
                clear = min(clear, GLIDER_PERIOD * (gap >> 1))
    return max(clear, 1)


def _gap(kinds: Kinds, one: Ints, other: Ints) -> int:
    """The cells between the boxes of two pieces, which is negative if those overlap."""
    ours, theirs, gap = kinds.rows[one[_KIND]], kinds.rows[other[_KIND]], -_NEVER
    for axis in range(2):
        ahead = theirs[axis] + other[_NOW_X + axis] - ours[axis] - one[_NOW_X + axis]
        gap = max(gap, ahead - ours[_WIDTH + axis], -ahead - theirs[_WIDTH + axis])
    return gap


def _interact(kinds: Kinds, pieces: Ints, one: int, other: int) -> bool:
    """Whether a cell that sees both pieces does not do what the pieces would have it do alone."""
    ours, theirs = kinds.rows[pieces[one, _KIND]], kinds.rows[pieces[other, _KIND]]
    x, y = ours[X] + pieces[one, _NOW_X], ours[Y] + pieces[one, _NOW_Y]
    left, top = theirs[X] + pieces[other, _NOW_X], theirs[Y] + pieces[other, _NOW_Y]
    for row in range(max(y, top), min(y + ours[_HEIGHT], top + theirs[_HEIGHT])):
        for column in range(max(x, left), min(x + ours[_WIDTH], left + theirs[_WIDTH])):
            is_seen = kinds.patches[pieces[one, _FRAME], row - y, column - x] != 0
            if is_seen and kinds.patches[pieces[other, _FRAME], row - top, column - left]:
                together = lives = 0
                for index in range(len(pieces)):
                    patch = _patch(kinds, pieces, index, column, row)
                    together, lives = together | patch, lives + kinds.lives[patch]
                if kinds.lives[together] != lives:
                    return True
    return False


def _patch(kinds: Kinds, pieces: Ints, index: int, x: int, y: int) -> int:
    kind = pieces[index, _KIND]
    column = x - kinds.rows[kind, X] - pieces[index, _NOW_X]
    row = y - kinds.rows[kind, Y] - pieces[index, _NOW_Y]
    is_inside = 0 <= column < kinds.rows[kind, _WIDTH] and 0 <= row < kinds.rows[kind, _HEIGHT]
    return int(kinds.patches[pieces[index, _FRAME], row, column]) if is_inside else 0


# Running a group, from a generation at which its pieces are still in free flight.

_NONE = -1
_MIXERS = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


class _Workspace(NamedTuple):
    tiles: TallTiles
    kernels: Kernels
    pieces: Ints2D  # The collision so far, with any target first.
    starts: Ints  # The generation of each group's first join.
    gathered: Ints2D  # The pieces of one group, or of two that are being joined.
    laid: Ints2D  # Their spans in free flight, in the order of their rows.
    whole: Ints2D  # The spans that those become.
    rest: Ints2D  # The same for all but one of the pieces.
    counter: Ints  # One number, from which the next random one is made.


def _gather(work: _Workspace, one: int, other: int) -> int:
    """Copy out the pieces of two groups, and count them."""
    count = 0
    for piece in work.pieces:
        if piece[_GROUP] == one or piece[_GROUP] == other:
            for field in range(_PIECE_FIELDS):
                work.gathered[count, field] = piece[field]
            count += 1
    return count


def _lay(kinds: Kinds, pieces: Ints, generation: int, without: int, laid: Ints) -> int:
    """List the spans of the pieces in free flight, perhaps without one, and count them."""
    _fly(kinds, pieces, generation)
    count = 0
    for index in range(len(pieces)):
        frame = pieces[index, _FRAME]
        for span in range(kinds.starts[frame], kinds.starts[frame + (index != without)]):
            y, place = kinds.spans[span, Y] + pieces[index, _NOW_Y], count
            while place and laid[place - 1, Y] > y:
                for column in range(PLANES + 1):
                    laid[place, column] = laid[place - 1, column]
                place -= 1
            laid[place, X], laid[place, Y] = kinds.spans[span, X] + pieces[index, _NOW_X], y
            laid[place, PLANES] = kinds.spans[span, PLANES]
            count += 1
    return count


def _run_laid(work: _Workspace, count: int, generations: int, room: Ints) -> int:
    """Put what so many laid spans become in `room`, and count the spans, or give `LEFT_OUT`."""
    left, top = work.laid[0, X] - CORE // 2, work.laid[0, Y] - HEIGHT // 2
    add_spans(work.tiles, work.laid[:count], left, top)
    fits = step_tall_tiles(work.tiles, work.kernels, generations)
    count = put_out(work.tiles, left, top, room) if fits else LEFT_OUT
    clear_tiles(work.tiles)
    return count


def _all_take_part(kinds: Kinds, work: _Workspace, pieces: Ints, start: int, end: int) -> bool:
    """Whether each piece has changed by `end`, or has changed what the others do."""
    if len(pieces) == 2 and end == start + 1:
        return _generations_clear(kinds, pieces, start) == 0
    count = _run_laid(work, _lay(kinds, pieces, start, _NONE, work.laid), end - start, work.whole)
    if count == LEFT_OUT:
        return False
    whole = work.whole[:count]
    for index in range(len(pieces)):
        alone = work.laid[: _lay(kinds, pieces[index : index + 1], end, _NONE, work.laid)]
        if _holds(whole, alone):
            expected = _checksum(whole) - _checksum(alone)
            count = _lay(kinds, pieces, start, index, work.laid)
            count = _run_laid(work, count, end - start, work.rest)
            if count == LEFT_OUT or _checksum(work.rest[:count]) == expected:
                return False
    return True


def _holds(spans: Ints, part: Ints) -> bool:
    first = 0
    for wanted in range(len(part)):
        while first < len(spans) and spans[first, Y] < part[wanted, Y]:
            first += 1
        missing, span = part[wanted, PLANES], first
        while span < len(spans) and spans[span, Y] == part[wanted, Y]:
            if abs(spans[span, X] - part[wanted, X]) < SPAN:
                missing &= ~shifted(spans[span, PLANES], spans[span, X] - part[wanted, X])
            span += 1
        if missing:
            return False
    return True


def _checksum(spans: Ints) -> int:
    """That of two separate sets of cells is the sum of theirs."""
    total = 0
    for span in range(len(spans)):
        live = spans[span, PLANES]
        while live:
            total += _mixed(spans[span, X] + lowest_bit(live) + (spans[span, Y] << 32) + _NEVER)
            live &= live - 1
    return total


def _mixed(number: int) -> int:
    for mixer in _MIXERS:
        number = (number ^ shift_down(number, 32)) * mixer
    return number ^ shift_down(number, 32)


# Drawing collisions. Any change here renumbers them, and so spoils the censuses that users keep.

_NEAR = 2  # Cells that are further apart have no neighbour in common.
_TRIES_PER_JOIN, _TRIES_PER_COLLISION = 64, 2**14


def draw_collisions(
    like: Pattern, kinds: Kinds, gliders: int, within: int, keys: Ints, spacing: int
) -> SpanList:
    """A collision for each random key, each `spacing` rows below the one before.

    It is the last generation in which its pieces have neither interacted nor touched. They have the
    rule of `like`, and a target stays where its kind has it.
    """
    count = gliders + len(kinds.rows) - _HEADINGS
    most = count * int(np.diff(kinds.starts[: _GLIDER_FRAMES + 1]).max())
    most += int(np.diff(kinds.starts).max())
    pieces, spans = (count, _PIECE_FIELDS), (MOST_CELLS, PLANES + 1)
    shapes = pieces, count, pieces, (most, PLANES + 1), spans, spans, 1
    room = np.empty((most * len(keys), PLANES + 1), np.int64)
    with borrowed(1) as tiles:
        work = _Workspace(tiles, Kernels.of(like), *(np.empty(shape, np.int64) for shape in shapes))
        made = _draw_all(kinds, work, within, keys, spacing, room)
    if made == _NONE:
        raise LimitError(
            f"too few collisions of {gliders} gliders fit in {within} generations to draw one; "
            "give fewer `gliders`, or a longer `within`"
        )
    return SpanList(room[:made].copy())


@driver
def _draw_all(
    kinds: Kinds, work: _Workspace, within: int, keys: Ints, spacing: int, room: Ints2D
) -> int:
    made, pieces = 0, work.pieces
    for index in range(len(keys)):
        work.counter[0], tries = keys[index], 1
        while not _draw(kinds, work, within):
            tries += 1
            if tries > _TRIES_PER_COLLISION:
                return _NONE
        start = 0
        while start > -GLIDER_PERIOD and _touch(kinds, work, start):
            start -= 1
        count = _lay(kinds, pieces, start, _NONE, work.laid)
        for span in work.whole[: _run_laid(work, count, 0, work.whole)]:
            room[made, X] = span[X] - pieces[0, _NOW_X]
            room[made, Y] = span[Y] - pieces[0, _NOW_Y] + index * spacing
            room[made, PLANES] = span[PLANES]
            made += 1
    return made


def _touch(kinds: Kinds, work: _Workspace, generation: int) -> bool:
    """Whether the cells of two pieces touch, as they may just before they interact."""
    pieces = work.pieces
    _fly(kinds, pieces, generation)
    for one in range(len(pieces)):
        for other in range(one):
            if _gap(kinds, pieces[one], pieces[other]) < 0:
                count = _lay(kinds, pieces[one : one + 1], generation, _NONE, work.laid)
                for span in work.laid[:count]:
                    for bit in range(highest_bit(span[PLANES]) + 1):
                        is_alive = span[PLANES] >> bit & 1
                        if is_alive and _patch(kinds, pieces, other, span[X] + bit, span[Y]):
                            return True
    return False


def _below(work: _Workspace, count: int) -> int:
    """A random number from 0 up to `count`."""
    work.counter[0] += _MIXERS[1]
    return shift_down(_mixed(work.counter[0]), 32) * count >> 32


def _draw(kinds: Kinds, work: _Workspace, within: int) -> bool:
    """Join all the pieces into group 0, unless a group dies or a join fails again and again."""
    pieces, groups = work.pieces, len(work.pieces)
    for index in range(groups):
        pieces[index, X] = pieces[index, Y] = 0
        pieces[index, _KIND] = _TARGET if index == 0 and len(kinds.rows) > _TARGET else 0
        pieces[index, _GROUP], work.starts[index] = index, _NEVER
    generation = tries = 0
    while groups > 1 and tries < _TRIES_PER_JOIN:
        tries += 1
        one, other = _below(work, groups), _below(work, groups - 1)
        one, other = min(one, other), max(one, other + (other >= one))
        following = within + 1  # The next join is the earliest of those that are left.
        for _ in range(groups - 2):
            following = min(following, generation + _below(work, within + 1 - generation))
        start = min(work.starts[one], work.starts[other], generation)
        # Joins in one generation are judged together, since three groups may touch as no two do.
        is_judged = following != generation
        joined = work.gathered[: _gather(work, one, other)]
        if is_judged and len(joined) == 2 and joined[0, _KIND] != _TARGET:
            _aim_two_gliders(kinds, work, one, other, generation)
            is_sound = True
        elif _bring_near(kinds, work, one, other, generation):
            _gather(work, one, other)
            is_sound = _have_flown_freely(kinds, joined, start) and (
                not is_judged or _all_take_part(kinds, work, joined, start, generation + 1)
            )
        else:
            return False
        if is_sound:
            groups -= 1
            work.starts[one], work.starts[other] = start, work.starts[groups]
            for piece in pieces:
                group = one if piece[_GROUP] == other else piece[_GROUP]
                piece[_GROUP] = other if group == groups else group
            generation, tries = following, 0
    return groups == 1


def _aim_two_gliders(kinds: Kinds, work: _Workspace, one: int, other: int, generation: int) -> None:
    """Draw a way for the gliders that are these two groups to meet in this generation."""
    pair = kinds.meetings[_below(work, len(kinds.meetings))]
    for piece in work.pieces:
        if piece[_GROUP] == one or piece[_GROUP] == other:
            drawn = pair[int(piece[_GROUP] == other)]
            cycles, piece[_PHASE] = divmod(drawn[_PHASE] - generation, GLIDER_PERIOD)
            piece[_KIND], kind = drawn[_KIND], kinds.rows[drawn[_KIND]]
            piece[X], piece[Y] = drawn[X] + cycles * kind[_DX], drawn[Y] + cycles * kind[_DY]


def _bring_near(kinds: Kinds, work: _Workspace, one: int, other: int, generation: int) -> bool:
    """Move the other group near the one in this generation, unless either has died by then."""
    dx, dy = _below(work, 2 * _NEAR + 1) - _NEAR, _below(work, 2 * _NEAR + 1) - _NEAR
    for group, sign in ((one, 1), (other, -1)):
        x, y = _drawn_cell(kinds, work, group, generation)
        if x == _NEVER:
            return False
        dx, dy = dx + sign * x, dy + sign * y
    for piece in work.pieces:
        if piece[_GROUP] == other:
            piece[X], piece[Y] = piece[X] + dx, piece[Y] + dy
    return True


def _drawn_cell(kinds: Kinds, work: _Workspace, group: int, generation: int) -> tuple[int, int]:
    """A live cell of a group. A piece that is still alone first gets a new heading and phase."""
    if _gather(work, group, _NONE) == 1:
        for piece in work.pieces:
            if piece[_GROUP] == group:
                piece[_KIND] = _TARGET if piece[_KIND] == _TARGET else _below(work, _HEADINGS)
                piece[_PHASE] = _below(work, kinds.rows[piece[_KIND], _PERIOD])
    pieces, start = work.gathered[: _gather(work, group, _NONE)], work.starts[group]
    spans = work.laid[: _lay(kinds, pieces, min(start, generation), _NONE, work.laid)]
    if start < generation:
        spans = work.whole[: max(_run_laid(work, len(spans), generation - start, work.whole), 0)]
    population = 0
    for span in range(len(spans)):
        population += count_ones(spans[span, PLANES])
    before = _below(work, population)
    for span in range(len(spans)):
        live = spans[span, PLANES]
        if before < count_ones(live):
            for _ in range(before):
                live &= live - 1
            return spans[span, X] + lowest_bit(live), spans[span, Y]
        before -= count_ones(live)
    return _NEVER, _NEVER
