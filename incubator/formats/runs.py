"""Scanning runs such as `2bo$3o!` into spans, at compiled speed, for RLE and its relatives."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells import Cells, SpanList
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import (
    LEFT_OUT,
    PLANES,
    SPAN,
    Batch,
    X,
    append_run,
    low_bits,
    move,
    spans_for_run,
    summarise,
)
from incubator.errors import LimitError, excerpt
from incubator.limits import MAX_COORDINATE, MAX_STATES
from incubator.memory import require_memory
from incubator.native import Ints, Ints2D, driver
from incubator.storage.source import Source

LETTERS_PER_PREFIX = 24  # States 1 to 24 are A to X, 25 to 48 are pA to pX, and so on to yO.

# What a byte means. From 0 up, it is a state.
ROW_END, COMMENT, END, PREFIX, _DIGIT, _BLANK, _STRAY = range(-1, -8, -1)
CAPITALS = {bytes([ord("A") + index]): 1 + index for index in range(LETTERS_PER_PREFIX)}
_ZERO, _NEWLINE, _A, _X, _FIRST_PREFIX, _FIRST_LIVE_PREFIX = b"0\nAXpx"

_FINISHED, _RAN_OUT, _NEEDS_ROOM, _UNEXPECTED, _TOO_FAR, _EMPTY_RUN = range(6)
_BYTES_PER_DENSE_SPAN = 36  # A guess at the room needed, which is never larger than the text.
_FURTHEST = 2 * MAX_COORDINATE + 1


class Dialect(NamedTuple):
    hint: str  # What to tell a user who wrote something else.
    meanings: Ints


def dialect(hint: str, meanings: dict[bytes, int]) -> Dialect:
    table = np.full(256, _STRAY, np.int64)
    for characters, meaning in {b"0123456789": _DIGIT, b" \t\n\v\f": _BLANK, **meanings}.items():
        table[list(characters)] = meaning
    return Dialect(hint, table)


class Scanned(NamedTuple):
    cells: Cells
    end: int | None  # The offset after the `!`.
    rows: int  # Those that have a run or an end.
    has_loose_count: bool  # Whether a count comes last, with nothing to count.
    highest_state_offset: int


class _Progress(NamedTuple):
    """Where a scan stands. At a stop, `offset` is the letter of the run that it could not take."""

    offset: int = 0
    x: int = 0
    y: int = 0
    run: int = -1  # The count so far, or -1 before its first digit.
    spans: int = 0
    highest_state: int = 0
    highest_offset: int = 0


_START = np.array(_Progress(), np.int64)


def scan(source: Source, start: int, text: str, dialect: Dialect) -> Scanned:
    """Scan from offset `start` of a text whose offsets are those of the source."""
    if not (text.isascii() or text[start:].isascii()):
        text = re.sub(r"[^\S\n]|\u200b", " ", text)  # Web pages add no-break and zero-width spaces.
    data = np.frombuffer(text.encode("ascii", "replace"), np.uint8)[start:]  # A byte a character.

    rows = min(len(data), max(4096, len(data) // _BYTES_PER_DENSE_SPAN))
    spans = np.zeros((rows, PLANES + 1), np.int64)
    state = _START.copy()
    while (status := _scan(data, dialect.meanings, spans, state)) > _RAN_OUT:
        progress = _Progress._make(state.tolist())
        offset = start + progress.offset
        if status == _NEEDS_ROOM:
            spans = _enlarged(spans, progress, source, offset)
        elif status == _TOO_FAR:
            raise LimitError("this run goes beyond the limit of 2^60", source.place(offset))
        elif status == _EMPTY_RUN:
            raise source.error(offset, "a run cannot have a count of 0")
        else:
            raise source.error(offset, f"unexpected {excerpt(source.text[offset])}; {dialect.hint}")
    offset, x, y, run, count, _, highest_offset = state.tolist()
    spans.resize((count, spans.shape[1]), refcheck=False)
    end = start + offset + 1 if status == _FINISHED else None
    return Scanned(SpanList(spans), end, y + (x > 0), run >= 0, start + highest_offset)


def scan_batch(bodies: list[str], corners: Ints, dialect: Dialect, states: int) -> Batch:
    """Scan ASCII bodies, each from its corner. One with a fault or a very long run is left out."""
    data = np.frombuffer("".join(bodies).encode(), np.uint8)
    batch = Batch.empty(len(bodies), len(data) + 1, planes_for(states - 1))
    offsets = np.cumsum([0, *map(len, bodies)], dtype=np.int64)
    _scan_each(
        data, offsets, corners, dialect.meanings, states, np.tile(_START, (len(bodies), 1)), batch
    )
    return batch


def _enlarged(spans: Ints, progress: _Progress, source: Source, offset: int) -> Ints:
    needed = progress.spans + spans_for_run(max(progress.run, 1)) + 1
    rows = len(spans) if needed <= len(spans) else max(needed, 2 * len(spans))
    columns = PLANES + planes_for(progress.highest_state)
    try:
        require_memory(2 * rows * columns * 8, "the pattern")
    except LimitError as error:
        raise LimitError(error.message, source.place(offset)) from None
    larger = np.zeros((rows, columns), np.int64)
    larger[: progress.spans, : spans.shape[1]] = spans[: progress.spans]
    return larger


@driver
def _scan_each(
    data: NDArray[np.uint8],
    offsets: Ints,
    corners: Ints2D,
    meanings: Ints,
    states: int,
    progress: Ints2D,
    batch: Batch,
) -> int:
    for index in range(len(corners)):
        body, room = data[offsets[index] : offsets[index + 1]], batch.spans[batch.starts[index] :]
        status = _scan(body, meanings, room, progress[index])
        spans, summary = room[: progress[index, 4]], batch.summaries[index]
        batch.starts[index + 1] = batch.starts[index] + len(spans)
        move(spans, corners[index, 0], corners[index, 1])
        if not summarise(spans, summary) or status != _FINISHED or summary[1] >= states:
            summary[0] = LEFT_OUT
    return 0


@driver
def _scan(data: NDArray[np.uint8], meanings: Ints, spans: Ints2D, state: Ints) -> int:
    offset, x, y, run, count, highest = state[0], state[1], state[2], state[3], state[4], state[5]
    status = _RAN_OUT
    span_x = -_FURTHEST  # Where the last span starts, if it is in this row.
    while offset < len(data):
        if run < 0 and x < span_x + SPAN:
            offset, reached, bits = _short_runs(data, meanings, offset, x - span_x)
            spans[count - 1, PLANES] |= bits
            x = span_x + reached
        meaning, width = meanings[data[offset]], 1
        if meaning == PREFIX:
            meaning, width = _prefixed(data, offset)
        if meaning >= 0 or meaning == ROW_END:
            length = 1 if run < 0 else run
            if length == 0 or (y if meaning == ROW_END else x) + length > _FURTHEST:
                status = _TOO_FAR if length else _EMPTY_RUN
                break
            if meaning > 0:
                if meaning > highest:
                    highest, state[6] = meaning, offset
                full = count + spans_for_run(length) >= len(spans)
                if full or meaning >> spans.shape[1] - PLANES:
                    status = _NEEDS_ROOM
                    break
                count = append_run(spans, count, x, y, length, meaning)
                span_x = spans[count - 1, X]
            x += length
            if meaning == ROW_END:
                x, y, span_x = 0, y + length, -_FURTHEST
            run = -1
        elif meaning == _DIGIT:
            run = min(max(run, 0), _FURTHEST // 10 + 1) * 10 + (int(data[offset]) - _ZERO)
        elif meaning == COMMENT:
            while offset + 1 < len(data) and data[offset + 1] != _NEWLINE:
                offset += 1
        elif meaning != _BLANK:
            status = _FINISHED if meaning == END else _UNEXPECTED
            break
        offset += width
    state[0], state[1], state[2], state[3], state[4], state[5] = offset, x, y, run, count, highest
    return status


def _short_runs(
    data: NDArray[np.uint8], meanings: Ints, offset: int, bit: int
) -> tuple[int, int, int]:
    """Take runs like `3o` and `b` while they fit in a span, from `bit` of it onward.

    Nearly all of a dense pattern is such runs. Taking them with no branch that depends on whether
    there is a digit doubles the speed of reading it.
    """
    word = 0
    while offset + 2 < len(data):
        digit = data[offset] - _ZERO
        counted = (digit > 0) & (digit < 10)
        state, length = meanings[data[offset + counted]], 1 + (digit - 1) * counted
        if state >> 1 or bit + length > SPAN:
            break
        word |= low_bits(length) << bit & -state
        offset, bit = offset + 1 + counted, bit + length
    return offset, bit, word


def _prefixed(data: NDArray[np.uint8], offset: int) -> tuple[int, int]:
    """The meaning and the length of what starts with a letter from p to y."""
    prefix, after = np.int64(data[offset]), offset + 1
    while after < len(data) and data[after] <= 32:  # A line may be wrapped between the two.
        after += 1
    if after < len(data) and _A <= data[after] <= _X:
        state = (prefix - _FIRST_PREFIX + 1) * LETTERS_PER_PREFIX + (data[after] - _A + 1)
        return int(state) if state < MAX_STATES else _STRAY, after - offset + 1
    return 1 if prefix >= _FIRST_LIVE_PREFIX else _STRAY, 1
