"""A kernel for a rule too complex for a circuit, which looks up a cell at a time.

For each row it spreads three rows of bit planes into 64 bytes each, looks up the next state of each
cell near a live one, and packs the results into planes again.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir

from incubator.kernels.vector import WORD, KernelFrame
from incubator.rules import Rule
from incubator.rules.chance import Async
from incubator.rules.diagram import Diagram
from incubator.rules.neighbourhood import Offset
from incubator.rules.transitions import TransitionRule, Transitions

_BYTE, _BIT = ir.IntType(8), ir.IntType(1)
_BYTES, _BITS = ir.VectorType(_BYTE, 64), ir.VectorType(_BIT, 64)
_INNER_CELLS = 2**63 - 2  # The two outermost lack a neighbour, so their results are never used.


def kernel_ir(rule: Rule, plane_stride: int) -> str:
    frame = KernelFrame(plane_stride)
    emit, planes = frame.emit, range((rule.states - 1).bit_length())
    follows = WORD(-1)
    while isinstance(rule, Async):  # No other kind of rule with chance can be so complex.
        follows = emit.and_(follows, frame.load(WORD, len(planes) + len(rule.chances) - 1, 0))
        rule = rule.base
    spread = {dy: frame.setup.alloca(_BYTES) for dy in (-1, 0, 1)}
    answers = frame.setup.alloca(_BYTES)

    def byte(row: Any, index: Any) -> Any:
        return emit.gep(emit.bitcast(row, _BYTE.as_pointer()), [index])

    def state_at(x: Any, offset: Offset) -> Any:
        return emit.zext(emit.load(byte(spread[offset[1]], emit.add(x, WORD(offset[0])))), WORD)

    words = {dy: [frame.load(WORD, plane, dy) for plane in planes] for dy in spread}
    live = reduce(emit.or_, [word for row in words.values() for word in row])
    near = reduce(emit.or_, [live, emit.shl(live, WORD(1)), emit.lshr(live, WORD(1))])
    wanted = emit.and_(WORD(-1) if rule.fills_empty_space else near, WORD(_INNER_CELLS))
    emit.store(_BYTES(0), answers)

    with emit.if_then(emit.icmp_unsigned("!=", wanted, WORD(0))):
        for dy, row in words.items():
            states = (
                emit.select(emit.bitcast(word, _BITS), _BYTES(1 << plane), _BYTES(0))
                for plane, word in enumerate(row)
            )
            emit.store(reduce(emit.or_, states), spread[dy])

        before, walk, after = emit.block, emit.append_basic_block(), emit.append_basic_block()
        emit.branch(walk)
        emit.position_at_end(walk)
        left = emit.phi(WORD)
        x = emit.cttz(left, _BIT(1))
        if isinstance(rule, TransitionRule):
            answer = _first_match(frame, rule.transitions, partial(state_at, x))
        else:
            answer = _walk(frame, rule.as_diagram(), partial(state_at, x))
        emit.store(answer, byte(answers, x))
        rest = emit.and_(left, emit.sub(left, WORD(1)))
        left.add_incoming(wanted, before)
        left.add_incoming(rest, emit.block)
        emit.cbranch(emit.icmp_unsigned("!=", rest, WORD(0)), walk, after)
        emit.position_at_end(after)

    states = emit.load(answers)
    for plane in planes:
        bits = emit.icmp_unsigned("!=", emit.and_(states, _BYTES(1 << plane)), _BYTES(0))
        change = emit.xor(emit.bitcast(bits, WORD), words[0][plane])
        frame.store(emit.xor(words[0][plane], emit.and_(change, follows)), plane)
    return frame.finish(1)


def _walk(frame: KernelFrame, diagram: Diagram, state_at: Callable[[Offset], Any]) -> Any:
    """Find a cell's next state by walking the array of `Diagram.flattened`."""
    emit, node = frame.emit, WORD(0)
    for offset in diagram.questions:
        node = emit.zext(
            emit.load(emit.gep(frame.lookup, [emit.add(node, state_at(offset))])), WORD
        )
    return emit.trunc(node, _BYTE)


def _first_match(
    frame: KernelFrame, transitions: Transitions, state_at: Callable[[Offset], Any]
) -> Any:
    """Find a cell's next state in `Transitions.flattened`, whose summaries say what to read."""
    emit, (cells, states, words) = frame.emit, transitions.masks.shape
    table, length = emit.bitcast(frame.lookup, WORD.as_pointer()), transitions.summary_words + words
    rows = [
        emit.gep(table, [emit.mul(emit.add(state_at(offset), WORD(cell * states)), WORD(length))])
        for cell, offset in enumerate(transitions.cells)
    ]

    def in_every_row(index: Any) -> Any:
        return reduce(emit.and_, [emit.load(emit.gep(row, [index]), align=4) for row in rows])

    def number_of_lowest(word: Any, index: Any) -> Any:
        return emit.add(emit.shl(index, WORD(6)), emit.cttz(word, _BIT(1)))

    before = emit.block
    next_summary, next_word, test, found = (emit.append_basic_block() for _ in range(4))
    emit.branch(next_summary)

    emit.position_at_end(next_summary)
    summary = emit.phi(WORD)
    all_candidates, later_summary = in_every_row(summary), emit.add(summary, WORD(1))
    summary.add_incoming(WORD(0), before)
    summary.add_incoming(later_summary, next_word)
    emit.branch(next_word)

    emit.position_at_end(next_word)
    candidates = emit.phi(WORD)
    emit.cbranch(emit.icmp_unsigned("!=", candidates, WORD(0)), test, next_summary)

    emit.position_at_end(test)
    word = number_of_lowest(candidates, summary)
    matches = in_every_row(emit.add(word, WORD(transitions.summary_words)))
    candidates.add_incoming(all_candidates, next_summary)
    candidates.add_incoming(emit.and_(candidates, emit.sub(candidates, WORD(1))), test)
    emit.cbranch(emit.icmp_unsigned("!=", matches, WORD(0)), found, next_word)

    emit.position_at_end(found)
    results = emit.bitcast(emit.gep(table, [WORD(cells * states * length)]), _BYTE.as_pointer())
    return emit.load(emit.gep(results, [number_of_lowest(matches, word)]))
