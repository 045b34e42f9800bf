"""The gate ceiling: the cells a second that Life would reach if its gates were all that it cost.

It is measured by a loop of independent vector gates on registers, and the fewest gates known for
Life's sums and rule in this layout: 9 with three inputs, or 19 with two.
"""

import ctypes
import threading
import time
from functools import cache

import numpy as np

from incubator.kernels.vector import KernelFrame, ternary_gate, vector_type
from incubator.native import processor

_CHAINS = 12  # Enough to keep every port busy, and few enough for 16 registers.
_GATES_PER_ITERATION = 2 * _CHAINS
_ITERATIONS = 2**23
_XOR_OF_THREE, _MAJORITY = 0x96, 0xE8
_LIFE_TERNARY_GATES, _LIFE_BINARY_GATES = 9, 19


def loop_ir(target: processor.Target) -> str:
    """The loop of gates, which follows a kernel's contract, with an iteration for each row."""
    vector, frame = vector_type(target), KernelFrame(target.lanes)
    emit = frame.emit
    one, other, *starts = (frame.constant(vector, plane) for plane in range(_CHAINS + 2))
    chains = [frame.carried(start) for start in starts]
    if target.has_ternary_gates:
        ends = [ternary_gate(emit, [chain, one, other], _XOR_OF_THREE) for chain in chains]
        ends = [ternary_gate(emit, [chain, one, other], _MAJORITY) for chain in ends]
    else:
        ends = [emit.and_(chain, other) for chain in [emit.xor(chain, one) for chain in chains]]
    for chain, end in zip(chains, ends, strict=True):
        chain.add_incoming(end, emit.block)
    return frame.finish(1, results=ends)


@cache
def _loop_address() -> int:
    return processor.load(processor.assemble(loop_ir(processor.target())))


def gate_ceiling(threads: int = 1) -> float:
    """The ceiling in cell updates a second, from one short burst on so many threads at once."""
    target = processor.target()
    loop = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(_loop_address())
    words = np.arange(threads * (_CHAINS + 2) * target.lanes).reshape(threads, -1)
    runners = [
        threading.Thread(target=loop, args=(own.ctypes.data, own.ctypes.data, _ITERATIONS, 0))
        for own in words
    ]
    began = time.perf_counter()
    for runner in runners:
        runner.start()
    for runner in runners:
        runner.join()
    gates_a_second = threads * _ITERATIONS * _GATES_PER_ITERATION / (time.perf_counter() - began)
    life_gates = _LIFE_TERNARY_GATES if target.has_ternary_gates else _LIFE_BINARY_GATES
    return gates_a_second * 64 * target.lanes / life_gates
