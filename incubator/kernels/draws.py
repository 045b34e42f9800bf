"""The random numbers of rules with chance, and the kernel that compares them with thresholds.

The function is fixed for good, and docs/chance.md states it. `_folded(key, n)` is output n of
SplitMix64 (Steele, Lea and Flood, 2014) from the state `key`. A word of random bits is 0 folded
with the seed, the generation, x // 64, y, and 32 * draw + level, in turn. Bit x % 64 of that word
is a digit of the cell's number, and level 0 gives the highest.

So 64 cells are compared with a threshold at once, a digit at a time. Each digit decides half of the
cells that are left, and about a dozen of the 32 are ever made.

    kernel(seeds, generation, block, top, depth, words, draw, digits, target, stride)

It writes so many `words` at `target` for each threshold, `stride` words apart, and may run on to
the next multiple of `WIDEST_LANES`. A word has a bit for each cell with x // 64 equal to `block`.
Word i is for the seed `seeds[i % WIDEST_LANES]` and the row `top + i // depth`, where the depth is
a power of two. `digits` has a row of `DIGITS` words for each threshold, each all ones or all zeros,
from the digit worth 2^32 down.
"""

from collections.abc import Sequence
from functools import cache, reduce
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from incubator.kernels import WIDEST_LANES
from incubator.native import Ints, Ints2D, processor
from incubator.native import cache as code_cache
from incubator.native.primitives import address_of, call
from incubator.rules.rule import Chance

LEVELS = 32
DIGITS = LEVELS + 1
_GAMMA = 0x9E3779B97F4A7C15
_MIXING = (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)
_LAST_SHIFT = 31
# The tables of "if tied, whether the digit is 0, else below", and "tied, and the digits agree".
_BELOW, _TIED = 0x74, 0x90
_MOST_IN_A_CALL = 6  # Each threshold keeps two vectors in registers.
_LEVELS_MADE, _COST_OF_A_LEVEL, _COST_OF_A_DIGIT = 12, 9, 2


class Draws(NamedTuple):
    """A rule's chances as data. `calls` has rows of a kernel, its draw and its first chance.

    `digits` and `rows` have an entry for each chance.
    """

    calls: Ints2D
    digits: Ints2D
    rows: Ints
    cost: int  # Roughly how many instructions a word of all the chances takes.

    @classmethod
    def of(cls, chances: Sequence[Chance]) -> "Draws":
        calls = []
        for draw, group in groupby(range(len(chances)), lambda index: chances[index].draw):
            indexes = [*group]
            for first in indexes[::_MOST_IN_A_CALL]:
                calls.append((_kernel(min(_MOST_IN_A_CALL, indexes[-1] + 1 - first)), draw, first))
        thresholds = np.array([chance.threshold for chance in chances], np.int64)
        digits = -(thresholds[:, None] >> np.arange(DIGITS)[::-1] & 1)
        cost = _LEVELS_MADE * (_COST_OF_A_LEVEL * len(calls) + _COST_OF_A_DIGIT * len(chances))
        rows = np.array([chance.rows for chance in chances], np.int64)
        return cls(np.array(calls, np.int64), digits, rows, cost // int(rows.min()))


def draw_for_grid(
    draws: Draws, seeds: Ints, generation: int, block: int, top: int, rows: int, planes: Ints2D
) -> None:
    """Fill `planes[chance]` for some rows. Rows that share their numbers share a word too."""
    for each in draws.calls:
        shared = draws.rows[each[2]]
        words = (top + rows - 1) // shared - top // shared + 1
        _call(draws, each, seeds, (generation, block, top // shared, 1, words), planes, 0)


def draw_for_worlds(
    draws: Draws,
    seeds: Ints,
    generation: int,
    block: int,
    depth: int,
    words: int,
    planes: Ints2D,
    start: int,
) -> None:
    """Fill `planes[chance, start:]` with `depth` words for each row, from the grid's top."""
    for each in draws.calls:
        place = generation, block, 0, depth * draws.rows[each[2]], words
        _call(draws, each, seeds, place, planes, start)


def _call(
    draws: Draws, each: Ints, seeds: Ints, place: tuple[int, ...], planes: Ints2D, start: int
) -> None:
    kernel, draw, first = each[0], each[1], each[2]
    digits, target = address_of(draws.digits[first]), address_of(planes[first]) + 8 * start
    call(kernel, (address_of(seeds), *place, draw, digits, target, planes.shape[1]))


@cache
def _kernel(thresholds: int) -> int:
    def build() -> bytes:
        return processor.assemble(_kernel_ir(thresholds, processor.target()))

    return processor.load(code_cache.fetch(("draws", thresholds), ["kernels", "native"], build))


def _folded(emit: Any, key: Any, number: Any) -> Any:
    kind = key.type
    return _mixed(emit, emit.add(key, emit.mul(emit.add(number, kind(1)), kind(_GAMMA))))


def _mixed(emit: Any, word: Any) -> Any:
    kind = word.type
    for shift, factor in _MIXING:
        word = emit.mul(emit.xor(word, emit.lshr(word, kind(shift))), kind(factor))
    return emit.xor(word, emit.lshr(word, kind(_LAST_SHIFT)))


def _kernel_ir(thresholds: int, machine: processor.Target) -> str:
    """Three loops: over the vectors of a line of seeds, over rows, and over the later levels."""
    from llvmlite import ir  # A warm run never needs LLVM.

    from incubator.kernels.vector import WORD, in_every_lane, ternary_gate, vector_type

    module, pointer = ir.Module(), WORD.as_pointer()
    vector, lanes = vector_type(machine), machine.lanes
    signature = ir.FunctionType(ir.VoidType(), [pointer, *[WORD] * 6, pointer, pointer, WORD])
    kernel = ir.Function(module, signature, processor.ENTRY)
    kernel.attributes.add("nounwind")
    seeds, generation, block, top, depth, words, draw, digits, target, stride = kernel.args
    entry, line, row, test, later, store, next_line, done = (
        ir.IRBuilder(kernel.append_basic_block()) for _ in range(8)
    )

    def spread(emit: Any, word: Any) -> Any:
        return in_every_lane(emit, vector, word)

    def at(emit: Any, array: Any, index: Any) -> Any:
        return emit.bitcast(emit.gep(array, [index]), vector.as_pointer())

    def digit(emit: Any, threshold: int, level: Any) -> Any:
        index = emit.add(level, WORD(threshold * DIGITS + 1))
        return spread(emit, emit.load(emit.gep(digits, [index])))

    def compared(emit: Any, state: list[Any], level: Any) -> list[Any]:
        """The state is a counter, and for each threshold the cells below it and those still tied.

        `below` means nothing for a cell that is still tied.
        """
        counter, *pairs = state
        state = [counter := emit.add(counter, vector(_GAMMA))]
        ones = _mixed(emit, counter)
        for index, (below, tied) in enumerate(zip(pairs[::2], pairs[1::2], strict=True)):
            wanted = digit(emit, index, level)
            if machine.has_ternary_gates:  # LLVM finds only some of these by itself.
                state.append(ternary_gate(emit, [below, tied, ones], _BELOW))
                state.append(ternary_gate(emit, [tied, ones, wanted], _TIED))
            else:
                breaks = emit.and_(tied, emit.xor(ones, wanted))
                state += emit.or_(below, emit.and_(breaks, wanted)), emit.xor(tied, breaks)
        return state

    shift = spread(entry, entry.cttz(depth, ir.IntType(1)(1)))
    skipped = spread(entry, entry.mul(draw, WORD(LEVELS * _GAMMA % 2**64)))
    lane, index, level = line.phi(WORD), row.phi(WORD), test.phi(WORD)
    key = _folded(line, vector(0), line.load(at(line, seeds, lane), align=8))
    for number in (generation, block):
        key = _folded(line, key, spread(line, number))

    numbers = row.add(spread(row, index), vector([*range(lanes)]) if lanes > 1 else WORD(0))
    y = row.add(spread(row, top), row.lshr(numbers, shift))
    first = [row.add(_folded(row, key, y), skipped)]
    for threshold in range(thresholds):
        first += [is_certain := digit(row, threshold, WORD(-1)), row.not_(is_certain)]
    # After so many levels seven vectors in eight are decided, so the branch is mostly foreseen.
    untested = (64 * lanes * thresholds - 1).bit_length() + 3
    for number in range(untested):
        first = compared(row, first, WORD(number))

    state = [test.phi(vector) for _ in first]
    any_tied = test.bitcast(reduce(test.or_, state[2::2]), ir.IntType(64 * lanes))
    goes_on = test.icmp_unsigned("!=", any_tied, any_tied.type(0))
    goes_on = test.and_(goes_on, test.icmp_unsigned("<", level, WORD(LEVELS)))
    for value, start, following in zip(state, first, compared(later, state, level), strict=True):
        value.add_incoming(start, row.block)
        value.add_incoming(following, later.block)

    for threshold, (below, tied) in enumerate(zip(state[1::2], state[2::2], strict=True)):
        place = at(store, target, store.add(index, store.mul(stride, WORD(threshold))))
        store.store(store.and_(below, store.not_(tied)), place, align=8)

    next_index, next_lane = store.add(index, WORD(WIDEST_LANES)), next_line.add(lane, WORD(lanes))
    for counter, pairs in (
        (lane, [(WORD(0), entry), (next_lane, next_line)]),
        (index, [(lane, line), (next_index, store)]),
        (level, [(WORD(untested), row), (later.add(level, WORD(1)), later)]),
    ):
        for number, emit in pairs:
            counter.add_incoming(number, emit.block)
    for emit, following in (entry, line), (line, row), (row, test), (later, test):
        emit.branch(following.block)
    test.cbranch(goes_on, later.block, store.block)
    store.cbranch(store.icmp_signed("<", next_index, words), row.block, next_line.block)
    is_in_line = next_line.icmp_signed("<", next_lane, WORD(WIDEST_LANES))
    next_line.cbranch(is_in_line, line.block, done.block)
    done.ret_void()
    return str(module)
