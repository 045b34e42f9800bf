import ctypes
import re

import numpy as np
import pytest
from hypothesis import given, settings

from incubator import Rule
from incubator.kernels import vector
from incubator.kernels.rule_circuits import circuit_for
from incubator.native import machine
from tests.support import oracle
from tests.support.strategies import counts, spelling

# Every 3×3 patch, one below another, in the lowest three bits of a column.
PATCHES = np.array([[patch >> 8 - place & 1 for place in range(9)] for patch in range(512)])
ROWS = PATCHES.reshape(-1, 3) @ [1, 2, 4]


def table_computed_by(rule, lanes):
    code = machine.assemble(
        vector.kernel_ir(circuit_for(rule), machine.target()._replace(lanes=lanes), 0)
    )
    kernel = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(machine.load(code))
    source = np.pad(ROWS, 16)
    target = np.zeros_like(source)
    kernel(source[16:].ctypes.data, target[16:].ctypes.data, len(ROWS), 0)
    return (target[17:-16:3] >> 1 & 1).tolist()


@settings(max_examples=100)
@given(counts, counts)
def test_a_kernel_is_right_on_every_patch(births, survivals):
    expected = oracle.life_like(births, survivals)(PATCHES.reshape(-1, 3))[::3, 0]
    assert table_computed_by(Rule.parse(spelling(births, survivals)), 4) == expected.tolist()


@pytest.mark.parametrize("lanes", [1, 2, 4, 8])
@pytest.mark.parametrize(
    "text", ["Life", "tlife", "B/S", "B012345678/S012345678", "B2/S34H", "B1/S1V"]
)
def test_every_vector_width_computes_the_table(text, lanes):
    assert table_computed_by(Rule.parse(text), lanes) == list(Rule.parse(text).table)


@pytest.mark.parametrize(
    ("target", "instruction"),
    [
        (("x86_64-unknown-linux-gnu", "x86-64-v4", "", "avx512", 8), r"vpternlog.*zmm"),
        (("x86_64-unknown-linux-gnu", "x86-64-v3", "", "avx2", 4), r"vpxor.*ymm"),
        (("aarch64-unknown-linux-gnu", "generic", "+neon", "neon", 2), r"eor.*\.16b"),
    ],
)
def test_one_source_gives_each_processor_its_own_instructions(target, instruction):
    llvm, target = machine.llvm(), machine.Target(*target)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module = llvm.parse_assembly(vector.kernel_ir(circuit_for(Rule.parse("Life")), target, 0))
    assert re.search(instruction, machine.target_machine(target).emit_assembly(module))


def test_lifes_circuit_stays_small():
    assert circuit_for(Rule.parse("Life")).cost <= 27
