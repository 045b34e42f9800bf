"""A kernel for a rule too complex for a circuit: it walks the diagram, a cell at a time.

For each row it spreads three rows of bit planes into 64 bytes each, looks up the next state of each
cell near a live one, and packs the results into planes again.
"""

from functools import reduce
from typing import Any

from llvmlite import ir

from incubator.kernels.frame import NODE, WORD, Frame
from incubator.rules.diagram import Diagram

_BYTE, _BIT = ir.IntType(8), ir.IntType(1)
_BYTES, _BITS = ir.VectorType(_BYTE, 64), ir.VectorType(_BIT, 64)
_INNER_CELLS = 2**63 - 2  # The two outermost lack a neighbour, so their results are never used.


def kernel_ir(diagram: Diagram, plane_stride: int) -> str:
    frame = Frame(plane_stride)
    emit, planes = frame.emit, range((diagram.states - 1).bit_length())
    spread = {dy: frame.setup.alloca(_BYTES) for dy in (-1, 0, 1)}
    answers = frame.setup.alloca(_BYTES)

    def byte(row: Any, index: Any) -> Any:
        return emit.gep(emit.bitcast(row, _BYTE.as_pointer()), [index])

    words = {dy: [frame.load(WORD, plane, dy) for plane in planes] for dy in spread}
    live = reduce(emit.or_, [word for row in words.values() for word in row])
    near = reduce(emit.or_, [live, emit.shl(live, WORD(1)), emit.lshr(live, WORD(1))])
    wanted = emit.and_(WORD(-1) if diagram.in_empty_space() else near, WORD(_INNER_CELLS))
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
        x, node = emit.cttz(left, _BIT(1)), NODE(0)
        for dx, dy in diagram.questions:
            state = emit.zext(emit.load(byte(spread[dy], emit.add(x, WORD(dx)))), NODE)
            node = emit.load(emit.gep(frame.lookup, [emit.zext(emit.add(node, state), WORD)]))
        emit.store(emit.trunc(node, _BYTE), byte(answers, x))
        rest = emit.and_(left, emit.sub(left, WORD(1)))
        left.add_incoming(wanted, before)
        left.add_incoming(rest, walk)
        emit.cbranch(emit.icmp_unsigned("!=", rest, WORD(0)), walk, after)
        emit.position_at_end(after)

    states = emit.load(answers)
    for plane in planes:
        bits = emit.icmp_unsigned("!=", emit.and_(states, _BYTES(1 << plane)), _BYTES(0))
        frame.store(emit.bitcast(bits, WORD), plane)
    return frame.finish(1)
