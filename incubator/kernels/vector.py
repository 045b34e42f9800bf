"""A circuit as vector code. Each lane is one row, so the rows above and below are plain loads.

The IR is generic: LLVM picks AVX-512, AVX2, SSE2 or NEON instructions for the target.
"""

from typing import Any

from llvmlite import ir

from incubator.kernels.circuit import Circuit, Gate
from incubator.native import machine

_WORD = ir.IntType(64)


def object_code(circuit: Circuit, target: machine.Target, plane_stride: int) -> bytes:
    with machine.llvm_lock:
        module = machine.llvm().parse_assembly(kernel_ir(circuit, target, plane_stride))
        return bytes(machine.target_machine(target).emit_object(module))


def kernel_ir(circuit: Circuit, target: machine.Target, plane_stride: int) -> str:
    vector = ir.VectorType(_WORD, target.lanes) if target.lanes > 1 else _WORD
    module = ir.Module()
    module.triple = target.triple
    kind = ir.FunctionType(ir.VoidType(), [_WORD.as_pointer(), _WORD.as_pointer(), _WORD])
    kernel = ir.Function(module, kind, machine.ENTRY)
    kernel.attributes.add("nounwind")
    source, destination, rows = kernel.args
    start, loop, done = (kernel.append_basic_block(name) for name in ("start", "loop", "done"))
    ir.IRBuilder(start).branch(loop)
    ir.IRBuilder(done).ret_void()

    emit = ir.IRBuilder(loop)
    row = emit.phi(_WORD)

    def at(column: Any, plane: int, dy: int) -> Any:
        index = emit.add(row, _WORD(plane * plane_stride + dy))
        return emit.bitcast(emit.gep(column, [index]), vector.as_pointer())

    def value_of(gate: Gate, inputs: list[Any]) -> Any:
        match gate.operation:
            case "zero":
                return vector(0)
            case "row":
                return emit.load(at(source, gate.plane, gate.dy), align=8)
            case "west":
                return emit.add(inputs[0], inputs[0])  # A shift that any vector port can do.
            case "east":
                return emit.lshr(inputs[0], vector(1))
            case "not":
                return emit.xor(inputs[0], vector(-1))
        return {"and": emit.and_, "or": emit.or_, "xor": emit.xor}[gate.operation](*inputs)

    values: list[Any] = []
    for gate in circuit.gates:
        values.append(value_of(gate, [values[number] for number in gate.inputs]))
    for plane, number in enumerate(circuit.outputs):
        emit.store(values[number], at(destination, plane, 0), align=8)

    next_row = emit.add(row, _WORD(target.lanes))
    row.add_incoming(_WORD(0), start)
    row.add_incoming(next_row, loop)
    emit.cbranch(emit.icmp_signed("<", next_row, rows), loop, done)
    return str(module)
