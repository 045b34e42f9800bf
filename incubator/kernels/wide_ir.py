"""The instructions of a wide rule's kernel. Cells are counted as small integers, 64 to a vector.

The first half of the file plans how to count a neighbourhood in few additions, and the second half
writes the IR that follows a plan.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from incubator.kernels.tile_size import TileSize
from incubator.kernels.vector import NODE, WORD
from incubator.native import Ints, processor
from incubator.rules.wide_rule import Counts, WideRule, sum_limits

# How to count a wide neighbourhood in few additions.
#
# A cell's count differs little from that of the cell above. For a square, one row enters and one
# leaves. Their difference is summed along the row, so two prefix sums do at any range. Each way
# below is tried on the weights, and the one with the fewest terms is kept. All arithmetic wraps, so
# a sum needs only the bits that its own result does.

# The multiples of the counts one and two rows up: none, for most shapes, for a checkerboard or
# triangles, and for weights that rise evenly.
_RECURRENCES = (0, 0), (1, 0), (0, 1), (2, -1)
# What terms read: each cell's value, the sum of its row so far, or that of the last 2r + 1 cells.
VALUES, PREFIX_SUMS, ROW_SUMS = range(3)
_READING_COSTS = 0, 7, 4  # In terms.
_LEAVING_ROW = 1  # The row of a step that lies just above the neighbourhood.


class CountingPlan(NamedTuple):
    """A count is `recurrence` times the two counts above it, plus a step.

    A step is the sum of `terms`, which are rows of dx, dy and a factor. A triangular rule has
    a second list, for odd cells. The count includes the cell itself `centre` times.

    A step that `is_of_changes` reads one row: the one that enters less the one that leaves. So no
    earlier rows are kept, which at a great range would not fit in the cache.
    """

    terms: list[Ints]
    recurrence: tuple[int, int]
    reads: int
    centre: int
    step_bits: int
    count_bits: int
    is_of_changes: bool

    @property
    def term_bits(self) -> int:
        return self.step_bits if self.reads == PREFIX_SUMS else 8

    @property
    def cost(self) -> int:
        """Roughly the vector instructions for 64 cells."""
        return (sum(map(len, self.terms)) + _READING_COSTS[self.reads]) * self.term_bits // 8


def plan_for(rule: WideRule) -> CountingPlan:
    return min(_plans(rule), key=lambda plan: plan.cost)


def _plans(rule: WideRule) -> Iterator[CountingPlan]:
    reach, weights = rule.range, rule.weights
    for centre, recurrence in product((0, 1), _RECURRENCES):
        weights[reach, reach] = centre  # A hole in the middle may cost more terms than it saves.
        least, most = sum_limits(weights, rule.values)
        count_bits = _bits_for(most - least)
        squares = [weights, weights[::-1]] if rule.is_triangular else [weights]
        steps = [_step(square, recurrence) for square in squares]
        largest = max(abs(limit) for step in steps for limit in sum_limits(step, rule.values))
        bits = min(_bits_for(2 * largest), count_bits), count_bits
        ways = {VALUES: steps, PREFIX_SUMS: [-np.diff(step, axis=1, append=0) for step in steps]}
        fits_a_vector = (2 * reach + 1) * max(map(abs, rule.values)) <= 64
        if fits_a_vector and (weights == weights[:, :1]).all():
            ways[ROW_SUMS] = [step * (np.arange(2 * reach + 2) > 2 * reach) for step in steps]
        for reads, factors in ways.items():
            is_of_changes = reads == PREFIX_SUMS and all(map(_swaps_a_row, factors))
            if is_of_changes:
                for each in factors:
                    each[_LEAVING_ROW] = 0
            terms = [_terms(each, reach) for each in factors]
            yield CountingPlan(terms, recurrence, reads, centre, *bits, is_of_changes)


def _step(weights: Ints, recurrence: tuple[int, int]) -> Ints:
    """The factor of each cell in a step, with two more rows above and a column to the left."""
    padded = np.pad(weights.astype(np.int32), ((2, 2), (1, 0)))
    step: Ints = padded[:-2] - recurrence[0] * padded[1:-1] - recurrence[1] * padded[2:]
    return step


def _swaps_a_row(step: Ints) -> bool:
    """Whether it only adds the row that enters, and takes off the row that leaves."""
    rows = np.flatnonzero(step.any(axis=1)).tolist()
    return rows == [_LEAVING_ROW, len(step) - 1] and not step[rows].sum(axis=0).any()


def _terms(factors: Ints, reach: int) -> Ints:
    y, x = np.nonzero(factors)
    return np.column_stack([x - reach - 1, y - reach - 2, factors[y, x]])


def _bits_for(largest: int) -> int:
    return next(bits for bits in (8, 16, 32) if largest < 2**bits)


# The IR of a plan.
#
# The scratch space has, for each column, the counts of the last two rows. Then comes a ring of the
# latest rows of the window, in the form that the plan's terms read.

_LANES = 64
_BYTES = ir.IntType(8).as_pointer()
_FLAGS = ir.VectorType(ir.IntType(1), _LANES)
_EVEN_CELLS = 0x5555_5555_5555_5555


class WideStep:
    """The kernel of one rule. `str` gives its IR, and `scratch_bytes` the space that it needs."""

    def __init__(self, rule: WideRule, tile: TileSize) -> None:
        self._rule, self._tile = rule, tile
        self.plan = plan = plan_for(rule)
        self._column_bytes = 2 * len(plan.terms) * 8 * plan.count_bits
        self._ring_bits = plan.term_bits
        self._ring_at = self._column_bytes << tile.column_bits
        self._ring_rows = 1 if plan.is_of_changes else 1 << (2 * tile.range + 2).bit_length()
        # An odd number of vectors, so that rows do not crowd into a few sets of the cache.
        self._ring_stride = 8 * self._ring_bits * (tile.window_columns | 1)
        self.scratch_bytes = self._ring_at + self._ring_rows * self._ring_stride

    def __str__(self) -> str:
        module, plan, reach = ir.Module(), self.plan, self._tile.range
        words = WORD.as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [words, words, WORD, WORD, words, _BYTES])
        kernel = ir.Function(module, kind, processor.ENTRY)
        kernel.attributes.add("nounwind")
        self._source, self._target, rows, columns, self._window, self._scratch = kernel.args
        self._emit = emit = ir.IRBuilder(kernel.append_basic_block())
        in_window = emit.add(columns, WORD(self._tile.margin_columns))

        # Running sums start where all that they cover is above the window, and is taken as 0.
        self._clear(self._scratch, emit.mul(columns, WORD(self._column_bytes // _LANES)))
        if not plan.is_of_changes:  # A ring of one row is written before it is read.
            with _loop(emit, -3 * reach - 2, WORD(-reach)) as y:
                self._clear(self._in_ring(y, 0), emit.mul(in_window, WORD(self._ring_bits // 8)))
        with _loop(emit, -2 * reach, rows) as y:
            self._take_row(y, in_window)
            wanted = sorted({dy for terms in plan.terms for dy in terms[:, 1].tolist()})
            starts = {dy: self._in_ring(y, dy) for dy in wanted}
            with _loop(emit, 0, columns) as column:
                counts = [self._count(index, starts, column) for index in range(len(plan.terms))]
                with emit.if_then(emit.icmp_signed(">=", y, WORD(0)), likely=True):
                    self._decide(counts, column, y)
        emit.ret_void()
        return str(module)

    def _clear(self, address: Any, vectors: Any) -> None:
        with _loop(self._emit, 0, vectors) as index:
            _store(self._emit, _vector(8)(0), _moved(self._emit, address, index, _LANES), 0)

    def _in_ring(self, y: Any, dy: int) -> Any:
        emit = self._emit
        place = emit.and_(emit.add(y, WORD(dy)), WORD(self._ring_rows - 1))
        return _moved(
            emit, emit.gep(self._scratch, [WORD(self._ring_at)]), place, self._ring_stride
        )

    def _planes(self, words: Any, rows: int, column: Any, y: Any, dy: int = 0) -> list[Any]:
        """The addresses of `words[column, :, y + dy]`."""
        emit, planes = self._emit, (self._rule.states - 1).bit_length()
        first = emit.gep(_moved(emit, words, column, planes * rows), [y])
        return [emit.gep(first, [WORD(plane * rows + dy)]) for plane in range(planes)]

    def _take_row(self, y: Any, columns: Any) -> None:
        """Put the lowest row that row y sees in the ring."""
        emit, tile, kind = self._emit, self._tile, _vector(self._ring_bits)
        row, before = self._in_ring(y, tile.range), emit.block
        with _loop(emit, 0, columns) as column:

            def earlier(value_of: Callable[[Any], Any]) -> Any:
                """What a vector was in the column before. It may be worked out from that."""
                emit.position_at_start(emit.block)
                last = emit.phi(kind)
                emit.position_at_end(emit.block)
                last.add_incoming(kind(0), before)
                last.add_incoming(value_of(last), emit.block)
                return last

            addresses = self._planes(self._window, tile.window_rows, column, y, 2 * tile.range)
            lanes = _values(emit, [*map(emit.load, addresses)], self._rule.values, kind)
            if self.plan.is_of_changes:
                lanes = emit.sub(lanes, self._leaving(y, column, kind))
            if self.plan.reads == PREFIX_SUMS:
                sums, whole = _prefix_sums(emit, lanes)
                lanes = emit.add(sums, earlier(lambda total: emit.add(total, whole)))
            elif self.plan.reads == ROW_SUMS:
                lanes = _row_sums(
                    emit, lanes, 2 * tile.range + 1, lambda now: earlier(lambda _: now)
                )
            _store(emit, lanes, _moved(emit, row, column, 8 * self._ring_bits), 0)

    def _leaving(self, y: Any, column: Any, kind: Any) -> Any:
        """The values of the row just above those that row y sees, or 0 above the window."""
        emit = self._emit
        is_inside = emit.icmp_signed(">", y, WORD(0))
        row = emit.select(is_inside, y, WORD(1))
        addresses = self._planes(self._window, self._tile.window_rows, column, row, -1)
        words = [emit.and_(emit.load(each), emit.sext(is_inside, WORD)) for each in addresses]
        return _values(emit, words, self._rule.values, kind)

    def _count(self, index: int, starts: dict[int, Any], column: Any) -> Any:
        emit, plan, size = self._emit, self.plan, 8 * self.plan.count_bits
        step = self._sum_of_terms(plan.terms[index], starts, column)
        count = emit.sext(step, _vector(plan.count_bits))
        kept = _moved(emit, self._scratch, column, self._column_bytes)
        depth = 2 if plan.recurrence[1] else plan.recurrence[0]
        offsets = [(2 * index + up) * size for up in range(depth)]
        above = [_load(emit, plan.count_bits, kept, offset) for offset in offsets]
        for earlier, factor in zip(above, plan.recurrence, strict=False):
            count = _plus(emit, count, earlier, factor)
        for offset, value in zip(offsets, [count, *above], strict=False):
            _store(emit, value, kept, offset)
        return count

    def _sum_of_terms(self, terms: Ints, starts: dict[int, Any], column: Any) -> Any:
        """Terms with one factor are added first, as bytes for as long as those cannot overflow."""
        emit, step = self._emit, _vector(self.plan.step_bits)(0)
        bits = self._ring_bits
        cells = 2 * self._tile.range + 1 if self.plan.reads == ROW_SUMS else 1
        largest = cells * max(map(abs, self._rule.values))
        most = 127 // largest if step.type != _vector(bits) else 2**31
        rows = {dy: _moved(emit, row, column, 8 * bits) for dy, row in starts.items()}
        by_size: dict[int, list[tuple[int, int, int]]] = {}
        for dx, dy, factor in terms.tolist():
            by_size.setdefault(abs(factor), []).append((dx, dy, factor))
        for size, group in by_size.items():
            for first in range(0, len(group), most):
                part = _vector(bits)(0)
                for dx, dy, factor in group[first : first + most]:
                    term = _load(emit, bits, rows[dy], (self._tile.left_margin + dx) * bits // 8)
                    part = _plus(emit, part, term, factor // size)
                step = _plus(emit, step, emit.sext(part, step.type), size)
        return step

    def _decide(self, counts: list[Any], column: Any, y: Any) -> None:
        emit, rule, count = self._emit, self._rule, counts[0]
        if rule.is_triangular:
            parity = emit.and_(y, WORD(1))
            count = emit.select(emit.bitcast(emit.shl(WORD(_EVEN_CELLS), parity), _FLAGS), *counts)
        is_born = _is_among(emit, count, rule.births, 0)
        survives = _is_among(emit, count, rule.survivals, self.plan.centre * rule.values[1])
        sources, targets = (
            self._planes(words, self._tile.rows, column, y)
            for words in (self._source, self._target)
        )
        later = _next_planes(emit, [*map(emit.load, sources)], is_born, survives, rule.states)
        for word, target in zip(later, targets, strict=True):
            emit.store(word, target)


@contextmanager
def _loop(emit: Any, first: int, end: Any) -> Iterator[Any]:
    """A counted loop, whose body runs at least once."""
    before, body, after = emit.block, emit.append_basic_block(), emit.append_basic_block()
    emit.branch(body)
    emit.position_at_end(body)
    index = emit.phi(WORD)
    yield index
    following = emit.add(index, WORD(1))
    index.add_incoming(WORD(first), before)
    index.add_incoming(following, emit.block)
    emit.cbranch(emit.icmp_signed("<", following, end), body, after)
    emit.position_at_end(after)


def _vector(bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), _LANES)


def _constant(kind: Any, value: int) -> Any:
    """The same in every lane, wrapped to fit."""
    half = 1 << kind.element.width - 1
    return kind((value + half) % (2 * half) - half)


def _moved(emit: Any, address: Any, index: Any, stride: int) -> Any:
    return emit.gep(address, [emit.mul(index, WORD(stride))])


def _load(emit: Any, bits: int, address: Any, offset: int) -> Any:
    pointer = emit.bitcast(emit.gep(address, [WORD(offset)]), _vector(bits).as_pointer())
    return emit.load(pointer, align=1)


def _store(emit: Any, lanes: Any, address: Any, offset: int) -> None:
    pointer = emit.bitcast(emit.gep(address, [WORD(offset)]), lanes.type.as_pointer())
    emit.store(lanes, pointer, align=1)


def _plus(emit: Any, total: Any, term: Any, factor: int) -> Any:
    if abs(factor) > 1:
        return emit.add(total, emit.mul(term, _constant(term.type, factor)))
    return (emit.add if factor > 0 else emit.sub)(total, term) if factor else total


def _shuffled(emit: Any, one: Any, other: Any, places: list[int]) -> Any:
    return emit.shuffle_vector(one, other, ir.VectorType(NODE, _LANES)(places))


def _shifted(emit: Any, before: Any, lanes: Any, distance: int) -> Any:
    """Each lane gets what lies so far to its left."""
    return _shuffled(emit, before, lanes, [*range(_LANES - distance, 2 * _LANES - distance)])


def _row_sums(emit: Any, lanes: Any, width: int, earlier: Callable[[Any], Any]) -> Any:
    """The sum of each lane and those to its left, from sums of 1, 2, 4... lanes."""
    sums = {1: lanes}
    while 2 * (length := max(sums)) <= width:
        sums[2 * length] = emit.add(
            sums[length], _shifted(emit, earlier(sums[length]), sums[length], length)
        )
    total = sums.pop(length)
    for size, part in reversed(sums.items()):
        if width & size:
            total, length = (
                emit.add(total, _shifted(emit, earlier(part), part, length)),
                length + size,
            )
    return total


def _prefix_sums(emit: Any, lanes: Any) -> tuple[Any, Any]:
    """The sums, and the last of them in every lane. Within a word, shifts beat shuffles."""
    kind, bits = lanes.type, lanes.type.element.width
    words, per_word = ir.VectorType(WORD, bits), 64 // bits

    for shift in (each for each in (8, 16, 32) if each >= bits):
        moved = emit.shl(emit.bitcast(lanes, words), words(shift))
        lanes = emit.add(lanes, emit.bitcast(moved, kind))
    totals = own = _shuffled(emit, lanes, lanes, [lane | per_word - 1 for lane in range(_LANES)])
    for distance in (each for each in (2, 4, 8, 16, 32) if each >= per_word):
        totals = emit.add(totals, _shifted(emit, kind(0), totals, distance))
    last_word = [_LANES - per_word + lane % per_word for lane in range(_LANES)]
    return emit.add(emit.sub(lanes, own), totals), _shuffled(emit, totals, totals, last_word)


def _is_among(emit: Any, count: Any, counts: Counts, extra: int) -> Any:
    """A word with a bit for each lane whose count is in one of the runs of `counts`.

    One comparison tests a run: less its first, a count below it wraps round to one above it.
    """
    flags = _FLAGS(0)
    for first, last in counts:
        beyond_first = emit.sub(count, _constant(count.type, first + extra))
        is_within = emit.icmp_unsigned("<=", beyond_first, _constant(count.type, last - first))
        flags = emit.or_(flags, is_within)
    return emit.bitcast(flags, WORD) if counts else WORD(0)


def _in_state(emit: Any, planes: list[Any], state: int) -> Any:
    bits = (word if state >> plane & 1 else emit.not_(word) for plane, word in enumerate(planes))
    return reduce(emit.and_, bits)


def _values(emit: Any, planes: list[Any], values: tuple[int, ...], kind: Any) -> Any:
    lanes = kind(0)
    for value in sorted(set(values) - {0}):
        states = (state for state, its in enumerate(values) if its == value)
        cells = reduce(emit.or_, [_in_state(emit, planes, state) for state in states])
        lanes = emit.select(emit.bitcast(cells, _FLAGS), kind(value), lanes)
    return lanes


def _next_planes(
    emit: Any, planes: list[Any], is_born: Any, survives: Any, states: int
) -> list[Any]:
    """1 if the cell lives, else one more, or 0 after the last state."""
    is_empty, is_alive = _in_state(emit, planes, 0), _in_state(emit, planes, 1)
    lives = emit.or_(emit.and_(is_empty, is_born), emit.and_(is_alive, survives))
    if states == 2:
        return [lives]
    ages = emit.not_(reduce(emit.or_, [is_empty, lives, _in_state(emit, planes, states - 1)]))
    carry, aged = WORD(-1), []
    for word in planes:
        aged.append(emit.and_(emit.xor(word, carry), ages))
        carry = emit.and_(carry, word)
    return [emit.or_(aged[0], lives), *aged[1:]]
