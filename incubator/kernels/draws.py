"""The random numbers of rules with chance, and the kernel that compares them with thresholds.

The function is fixed for good, and docs/chance.md states it. `_folded(key, n)` is output n of
SplitMix64 (Steele, Lea and Flood, 2014) from the state `key`. A key is 0 folded with the seed, the
generation, x // 64 and the draw, in turn. Its outputs 2y and 2y + 1 start xoroshiro128+ (Blackman
and Vigna, 2018), which needs no 64-bit multiplication, as AVX2 and NEON have none. Bit x % 64 of
each word from that is a digit of the cell's number, from the highest down.

So 64 cells are compared with a threshold at once, a digit at a time. Each digit decides half of the
cells that are left, and about a dozen of the 32 are ever made.

    kernel(seeds, generation, block, top, depth, words, draw, digits, target, stride)

It writes so many `words` at `target` for each threshold, `stride` words apart, and may run on to
the next multiple of `WIDEST_LANES`. A word has a bit for each cell with x // 64 equal to `block`.
Word i is for the seed `seeds[i % WIDEST_LANES]` and the row `top + i // depth`, where the depth is
a power of two. `digits` has a row for each threshold, of words that are all ones or all zeros. It
has two for each digit, from the one worth 2^32 down: the digit, and whether the next one differs.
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
_TURN, _SHIFT, _LAST_TURN = 24, 16, 37  # Of xoroshiro128+.
_MOST_IN_A_CALL = 6  # Each threshold keeps two vectors in registers.
_LEVELS_MADE, _COST_OF_A_LEVEL, _COST_OF_A_DIGIT = 12, 8, 2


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
        words = np.stack([thresholds, thresholds ^ thresholds << 1], axis=1)[:, None]
        digits = -(words >> np.arange(DIGITS)[::-1, None] & 1).reshape(len(chances), -1)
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
        return processor.assemble(_kernel_ir(thresholds))

    return processor.load(code_cache.fetch(("draws", thresholds), ["kernels", "native"], build))


def _folded(emit: Any, key: Any, number: Any) -> Any:
    kind = key.type
    return _mixed(emit, emit.add(key, emit.mul(emit.add(number, kind(1)), kind(_GAMMA))))


def _mixed(emit: Any, word: Any) -> Any:
    kind = word.type
    for shift, factor in _MIXING:
        word = emit.mul(emit.xor(word, emit.lshr(word, kind(shift))), kind(factor))
    return emit.xor(word, emit.lshr(word, kind(_LAST_SHIFT)))


def _xoroshiro(emit: Any, first: Any, second: Any) -> tuple[Any, Any, Any]:
    """The generator's output in this state, and the two words of its next state."""
    kind, both = first.type, emit.xor(first, second)

    def turned(word: Any, bits: int) -> Any:
        return emit.or_(emit.shl(word, kind(bits)), emit.lshr(word, kind(64 - bits)))

    following = emit.xor(emit.xor(turned(first, _TURN), both), emit.shl(both, kind(_SHIFT)))
    return emit.add(first, second), following, turned(both, _LAST_TURN)


def _kernel_ir(thresholds: int) -> str:
    """Two loops: over lines of words, and over the later levels.

    Each level waits for the one before. So a vector is a whole line on any processor, which LLVM
    splits into parts that overlap in time, and the next line's generators are started early.
    """
    from llvmlite import ir  # A warm run never needs LLVM.

    from incubator.kernels.vector import WORD, in_every_lane

    module, pointer, vector = ir.Module(), WORD.as_pointer(), ir.VectorType(WORD, WIDEST_LANES)
    signature = ir.FunctionType(ir.VoidType(), [pointer, *[WORD] * 6, pointer, pointer, WORD])
    kernel = ir.Function(module, signature, processor.ENTRY)
    kernel.attributes.add("nounwind")
    seeds, generation, block, top, depth, words, draw, digits, target, stride = kernel.args
    entry, line, test, later, store, done = (
        ir.IRBuilder(kernel.append_basic_block()) for _ in range(6)
    )

    def spread(emit: Any, word: Any) -> Any:
        return in_every_lane(emit, vector, word)

    def at(emit: Any, array: Any, index: Any) -> Any:
        return emit.bitcast(emit.gep(array, [index]), vector.as_pointer())

    def wanted(emit: Any, threshold: int, level: Any) -> list[Any]:
        """The threshold's digit, and whether its next one differs."""
        pair = emit.gep(digits, [emit.mul(emit.add(level, WORD(threshold * DIGITS + 1)), WORD(2))])
        return [spread(emit, emit.load(emit.gep(pair, [WORD(n)]))) for n in (0, 1)]

    def compared(emit: Any, state: list[Any], level: Any) -> list[Any]:
        """The state is the generator's, and for each threshold the cells below it and those tied.

        A tied cell counts as below if the threshold's next digit is 1, as it is if the tie breaks.
        """
        ones, *following = _xoroshiro(emit, *state[:2])
        for threshold, (below, tied) in enumerate(zip(state[2::2], state[3::2], strict=True)):
            digit, changes = wanted(emit, threshold, level)
            still = emit.and_(tied, emit.not_(emit.xor(ones, digit)))
            following += emit.xor(below, emit.and_(still, changes)), still
        return following

    key = _folded(entry, vector(0), entry.load(at(entry, seeds, WORD(0)), align=8))
    for number in (generation, block, draw):
        key = _folded(entry, key, spread(entry, number))
    shift = spread(entry, entry.cttz(depth, ir.IntType(1)(1)))
    top_key = entry.add(key, spread(entry, entry.mul(top, WORD(2 * _GAMMA % 2**64))))

    def started(emit: Any, index: Any) -> list[Any]:
        """The generators of the line at this index."""
        rows = emit.lshr(emit.add(spread(emit, index), vector([*range(WIDEST_LANES)])), shift)
        counter = emit.add(top_key, emit.mul(rows, vector(2 * _GAMMA % 2**64)))
        return [_mixed(emit, emit.add(counter, vector(n * _GAMMA % 2**64))) for n in (1, 2)]

    index, level = line.phi(WORD), test.phi(WORD)
    carried = [line.phi(vector), line.phi(vector)]
    next_index = line.add(index, WORD(WIDEST_LANES))
    first, upcoming = [*carried], started(line, next_index)
    for threshold in range(thresholds):
        is_certain, changes = wanted(line, threshold, WORD(-1))
        first += changes, line.not_(is_certain)
    # After so many levels seven lines in eight are decided, so the branch is mostly foreseen.
    untested = (64 * WIDEST_LANES * thresholds - 1).bit_length() + 3
    for number in range(untested):
        first = compared(line, first, WORD(number))

    state = [test.phi(vector) for _ in first]
    any_tied = test.bitcast(reduce(test.or_, state[3::2]), ir.IntType(64 * WIDEST_LANES))
    goes_on = test.icmp_unsigned("!=", any_tied, any_tied.type(0))
    goes_on = test.and_(goes_on, test.icmp_unsigned("<", level, WORD(LEVELS)))
    second = compared(later, state, level)

    for threshold, below in enumerate(state[2::2]):
        place = at(store, target, store.add(index, store.mul(stride, WORD(threshold))))
        store.store(below, place, align=8)

    def loop(before: Any, end: Any, *columns: list[Any]) -> None:
        """The columns have a loop's variables, what they start as, and what they become."""
        for value, start, following in zip(*columns, strict=True):
            value.add_incoming(start, before.block)
            value.add_incoming(following, end.block)

    first_generators, next_level = started(entry, WORD(0)), later.add(level, WORD(1))
    loop(entry, store, [index, *carried], [WORD(0), *first_generators], [next_index, *upcoming])
    loop(line, later, [level, *state], [WORD(untested), *first], [next_level, *second])
    for emit, following in (entry, line), (line, test), (later, test):
        emit.branch(following.block)
    test.cbranch(goes_on, later.block, store.block)
    store.cbranch(store.icmp_signed("<", next_index, words), line.block, done.block)
    done.ret_void()
    return str(module)
