"""A circuit as vector code. Each lane is one row, so the rows above and below are plain loads.

The IR is generic: LLVM picks AVX-512, AVX2, SSE2 or NEON instructions for the target.
"""

from typing import Any

from llvmlite import ir

from incubator.kernels.circuit import Circuit, Gate
from incubator.kernels.frame import WORD, Frame
from incubator.native import machine


def kernel_ir(circuit: Circuit, target: machine.Target, plane_stride: int) -> str:
    vector = ir.VectorType(WORD, target.lanes) if target.lanes > 1 else WORD
    frame = Frame(plane_stride)
    emit = frame.emit

    def value_of(gate: Gate, inputs: list[Any]) -> Any:
        match gate.operation:
            case "zero":
                return vector(0)
            case "row":
                return frame.load(vector, gate.plane, gate.dy)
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
        frame.store(values[number], plane)
    return frame.finish(target.lanes)
