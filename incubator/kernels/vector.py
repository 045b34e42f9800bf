"""A circuit as vector code, in two layouts: for a column of cells, and for a batch of worlds.

The IR is generic, and LLVM picks AVX2, SSE2 or NEON instructions for the target. It finds few of
AVX-512's three-input gates by itself, so those are named.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial, reduce
from typing import Any

from llvmlite import ir

from incubator.kernels.circuit import Circuit, Shortcut
from incubator.native import processor

# The part of a kernel that is the same for every rule: its arguments, and its loop over rows.

WORD, NODE = ir.IntType(64), ir.IntType(32)


class KernelFrame:
    """`emit` adds to the body of the loop, and `setup` to what runs once before it."""

    def __init__(self, plane_stride: int) -> None:
        self._plane_stride = plane_stride
        self._module = ir.Module()
        arguments = [WORD.as_pointer(), WORD.as_pointer(), WORD, NODE.as_pointer(), *[WORD] * 3]
        kernel = ir.Function(
            self._module, ir.FunctionType(ir.VoidType(), arguments), processor.ENTRY
        )
        kernel.attributes.add("nounwind")
        self._source, self._target, self._rows, self.lookup, *place = kernel.args
        self.x, self.y, self.generation = place
        self.setup = ir.IRBuilder(kernel.append_basic_block("setup"))
        self.emit = ir.IRBuilder(kernel.append_basic_block("loop"))
        self._row = self.carried(WORD(0))

    def load(self, kind: Any, plane: int, dy: int) -> Any:
        return self.emit.load(self._address(self._source, kind, plane, dy), align=8)

    def store(self, value: Any, plane: int) -> None:
        self.emit.store(value, self._address(self._target, value.type, plane, 0), align=8)

    def looked_up(self, kind: Any, index: int) -> Any:
        """A 64-bit word of the kernel's data, in every lane."""
        emit = self.emit
        word = emit.load(emit.gep(emit.bitcast(self.lookup, WORD.as_pointer()), [WORD(index)]))
        return in_every_lane(emit, kind, word)

    def in_odd_rows(self, kind: Any) -> Any:
        """A value of this `kind`, all ones in each lane whose y is odd, and else all zeros."""
        if kind == WORD:
            emit, y = self.emit, self.emit.add(self.y, self._row)
        else:  # The loop moves on by an even number of rows.
            emit = self.setup
            y = emit.add(in_every_lane(emit, kind, self.y), kind([*range(kind.count)]))
        return emit.neg(emit.and_(y, kind(1)))

    def constant(self, kind: Any, plane: int) -> Any:
        """The first rows of a plane, loaded once before the loop."""
        address = self.setup.gep(self._source, [WORD(plane * self._plane_stride)])
        return self.setup.load(self.setup.bitcast(address, kind.as_pointer()), align=8)

    def carried(self, first: Any) -> Any:
        """A loop-carried value. The caller adds its value for the next iteration."""
        value = self.emit.phi(first.type)
        value.add_incoming(first, self.setup.block)
        return value

    def finish(self, rows_at_a_time: int, results: Sequence[Any] = ()) -> str:
        """Close the loop, store any `results` of it in the first rows, and give the IR."""
        emit, loop = self.emit, self._row.parent
        self.setup.branch(loop)
        next_row = emit.add(self._row, WORD(rows_at_a_time))
        self._row.add_incoming(next_row, emit.block)
        done = emit.append_basic_block("done")
        emit.cbranch(emit.icmp_signed("<", next_row, self._rows), loop, done)
        emit.position_at_end(done)
        self._row = WORD(0)
        for plane, result in enumerate(results):
            self.store(result, plane)
        emit.ret_void()
        return str(self._module)

    def _address(self, column: Any, kind: Any, plane: int, dy: int) -> Any:
        index = self.emit.add(self._row, WORD(plane * self._plane_stride + dy))
        return self.emit.bitcast(self.emit.gep(column, [index]), kind.as_pointer())


def in_every_lane(emit: Any, kind: Any, word: Any) -> Any:
    if kind == WORD:
        return word
    first = emit.insert_element(kind(None), word, NODE(0))
    return emit.shuffle_vector(first, first, ir.VectorType(NODE, kind.count)(None))


# A circuit as a kernel for a column. Each lane is one row, so the rows above and below are plain
# loads.

TERNARY_GATE = "llvm.x86.avx512.pternlog.q.512"
# These have instructions that read one register less, and on Zen 4 those reads set the pace.
_TWO_INPUT_TABLES = {0xC0: "and", 0xFC: "or", 0x3C: "xor"}


def vector_type(target: processor.Target) -> Any:
    return ir.VectorType(WORD, target.lanes) if target.lanes > 1 else WORD


def ternary_gate(emit: Any, inputs: Sequence[Any], table: int) -> Any:
    vector = inputs[0].type
    kind = ir.FunctionType(vector, [vector, vector, vector, NODE])
    gate = emit.module.globals.get(TERNARY_GATE) or ir.Function(emit.module, kind, TERNARY_GATE)
    return emit.call(gate, [*inputs, NODE(table)])


def kernel_ir(
    circuit: Circuit,
    target: processor.Target,
    plane_stride: int,
    weave: int = 1,
    shortcuts: Sequence[Shortcut] = (),
    chances: int = 0,
) -> str:
    """For each vector of rows, the first of the `shortcuts` that applies replaces the circuit.

    Each strand has so many planes of `chances`.
    """
    vector, planes = vector_type(target), len(circuit.outputs)
    frame = KernelFrame(plane_stride)
    emit = frame.emit
    outputs_of = partial(_outputs, frame, vector, planes, chances, weave)

    def step(chosen: Circuit) -> None:
        for strand, outputs in enumerate(outputs_of(chosen)):
            for plane, output in enumerate(outputs):
                frame.store(output, strand * planes + plane)

    with ExitStack() as branches:
        for test, simpler in shortcuts:
            found = reduce(emit.or_, [each for (each,) in outputs_of(test)])
            bits = emit.bitcast(found, ir.IntType(64 * target.lanes))
            applies = emit.icmp_unsigned("==", bits, bits.type(0))
            then, otherwise = branches.enter_context(emit.if_else(applies))
            with then:
                step(simpler)
            branches.enter_context(otherwise)
        step(circuit)
    return frame.finish(target.lanes)


def _outputs(
    frame: KernelFrame, vector: Any, planes: int, chances: int, weave: int, circuit: Circuit
) -> Iterator[list[Any]]:
    """The circuit's outputs on each strand in turn."""
    emit = frame.emit

    @cache
    def value(number: int, strand: int) -> Any:
        """A gate's output on a strand. Beyond the last lies the first, one bit further on."""
        gate = circuit.gates[number]
        if strand < 0:
            last = value(number, weave - 1)
            return emit.add(last, last)  # A shift that any vector port can do.
        if strand == weave:
            return emit.lshr(value(number, 0), vector(1))
        step = {"west": -1, "east": 1}.get(gate.operation, 0)
        inputs = [value(source, strand + step) for source in gate.inputs]
        match gate.operation:
            case "zero":
                return vector(0)
            case "row":
                return frame.load(vector, strand * planes + gate.plane, gate.dy)
            case "mask":
                return frame.looked_up(vector, gate.plane)
            case "chance":
                return frame.load(vector, weave * planes + strand * chances + gate.plane, 0)
            case "parity" if gate.plane:
                return frame.in_odd_rows(vector)
            case "parity":
                return vector(sum((bit * weave + strand) % 2 << bit for bit in range(64)))
            case "west" | "east":
                return inputs[0]
            case "not":
                return emit.xor(inputs[0], vector(-1))
            case "ternary" if gate.table not in _TWO_INPUT_TABLES:
                return ternary_gate(emit, inputs, gate.table)
        operation = _TWO_INPUT_TABLES.get(gate.table, gate.operation)
        return {"and": emit.and_, "or": emit.or_, "xor": emit.xor}[operation](*inputs[:2])

    for strand in range(weave):
        for number in range(len(circuit.gates)):  # In order, so that the recursion stays shallow.
            value(number, strand)
        yield [value(number, strand) for number in circuit.outputs]


# A circuit as a kernel for a batch, in which each bit of a word is a cell of another world.
#
#     kernel(source, target, columns, words, stride, depth, masks)
#
# A cell is `depth` words, and a column is its cells from the top down, `words` in all. Columns are
# `stride` words apart, and their bit planes share that stride equally. So no neighbour needs a
# shift. The kernel writes the next generation of so many `columns`. It reads as far beyond them as
# the rule looks, and may run on to the next multiple of `WIDEST_LANES` words. Each of `masks` is
# that many words, which line up with those of a column. The first column's x is even.
# A rule with chance has no masks. In their place it has 64 columns for each chance in turn.
#
# It takes one vector of a column at a time and walks to the right, so that what it works out for a
# column serves those beside it too.

_SIDES = {"west": -1, "east": 1}


def batch_kernel_ir(circuit: Circuit, target: processor.Target) -> str:
    module, vector, pointer = ir.Module(), vector_type(target), WORD.as_pointer()
    signature = ir.FunctionType(ir.VoidType(), [pointer, pointer, *[WORD] * 4, pointer])
    kernel = ir.Function(module, signature, processor.ENTRY)
    kernel.attributes.add("nounwind")
    source, result, columns, words, stride, depth, masks = kernel.args
    entry, row, walk, next_row, done = (ir.IRBuilder(kernel.append_basic_block()) for _ in range(5))
    offsets = {-1: entry.neg(depth), 0: WORD(0), 1: depth}  # Of the cells above and below.
    length, plane_stride = (
        entry.mul(columns, stride),
        entry.udiv(stride, WORD(len(circuit.outputs))),
    )
    planes = [entry.mul(plane_stride, WORD(plane)) for plane in range(len(circuit.outputs))]
    first, index = row.phi(WORD), walk.phi(WORD)
    own_masks = row.gep(masks, [row.and_(first, WORD(processor.WIDEST_LANES - 1))])
    odd_x = walk.phi(vector)
    onward, next_odd_x = walk.add(index, stride), walk.xor(odd_x, vector(-1))
    lanes = vector([*range(target.lanes)]) if target.lanes > 1 else WORD(0)
    in_column = row.add(in_every_lane(row, vector, first), lanes)
    odd_y = row.and_(in_column, in_every_lane(row, vector, depth))  # The depth is a power of two.
    odd_y = row.sext(row.icmp_unsigned("!=", odd_y, vector(0)), vector)

    def unshifted(number: int) -> tuple[int, int]:
        """The gate whose value this one has, and how far to the right it takes that from."""
        if (gate := circuit.gates[number]).operation not in _SIDES:
            return number, 0
        origin, dx = unshifted(gate.inputs[0])
        return origin, dx + _SIDES[gate.operation]

    sides = [unshifted(n) for n, gate in enumerate(circuit.gates) if gate.operation in _SIDES]
    shifted, lead = {origin for origin, _ in sides}, max([0, *(dx for _, dx in sides)])

    def load(emit: Any, array: Any, at: Any) -> Any:
        return emit.load(emit.bitcast(emit.gep(array, [at]), vector.as_pointer()), align=8)

    def apply(emit: Any, number: int, inputs: list[Any], dx: int = 0) -> Any:
        match (gate := circuit.gates[number]).operation:
            case "zero":
                return vector(0)
            case "mask":
                return load(emit, own_masks, WORD(gate.plane * processor.WIDEST_LANES))
            case "chance":
                return load(emit, masks, emit.add(index, emit.mul(stride, WORD(64 * gate.plane))))
            case "parity" if gate.plane:
                return odd_y
            case "parity":
                return emit.xor(odd_x if emit is walk else vector(0), vector(-(dx % 2)))
            case "not":
                return emit.xor(inputs[0], vector(-1))
            case "ternary":
                return ternary_gate(emit, inputs, gate.table)
        return {"and": emit.and_, "or": emit.or_, "xor": emit.xor}[gate.operation](*inputs)

    @cache
    def fresh(number: int, dx: int) -> Any:
        """A gate that reads one column: the leading one, or one that a walk starts with."""
        gate, (emit, start) = circuit.gates[number], (walk, index) if dx == lead else (row, first)
        if gate.operation == "row":
            column = emit.add(emit.add(start, emit.mul(stride, WORD(dx))), planes[gate.plane])
            return load(emit, source, emit.add(column, offsets[gate.dy]))
        return apply(emit, number, [fresh(each, dx) for each in gate.inputs], dx)

    @cache
    def carried(number: int, dx: int) -> Any:
        """The same gate `dx` to the right of the cell, kept from the steps before."""
        if dx == lead:
            return fresh(number, dx)
        kept = carried(number, dx + 1)
        walk.position_at_start(walk.block)
        value = walk.phi(vector)
        walk.position_at_end(walk.block)
        value.add_incoming(fresh(number, dx), row.block)
        value.add_incoming(kept, walk.block)
        return value

    @cache
    def value(number: int) -> Any:
        gate = circuit.gates[number]
        if gate.operation in _SIDES:
            return carried(*unshifted(number))
        if gate.operation == "row" or number in shifted:
            return carried(number, 0)
        return apply(walk, number, [*map(value, gate.inputs)])

    for plane, output in zip(planes, [*map(value, circuit.outputs)], strict=True):
        address = walk.gep(result, [walk.add(index, plane)])
        walk.store(output, walk.bitcast(address, vector.as_pointer()), align=8)

    following, end = next_row.add(first, WORD(target.lanes)), row.add(first, length)
    for counter, pairs in (
        (first, [(WORD(0), entry), (following, next_row)]),
        (index, [(first, row), (onward, walk)]),
        (odd_x, [(vector(0), row), (next_odd_x, walk)]),
    ):
        for number, emit in pairs:
            counter.add_incoming(number, emit.block)
    entry.branch(row.block)
    row.branch(walk.block)
    walk.cbranch(walk.icmp_signed("<", onward, end), walk.block, next_row.block)
    next_row.cbranch(next_row.icmp_signed("<", following, words), row.block, done.block)
    done.ret_void()
    return str(module)
