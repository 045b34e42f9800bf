import ctypes
import re

import numpy as np
import pytest
from hypothesis import given, settings

from incubator import Rule
from incubator.kernels import ceiling, vector
from incubator.kernels.circuit import with_three_input_gates
from incubator.kernels.rule_circuits import circuit_for
from incubator.native import processor
from tests.support import oracle
from tests.support.strategies import counts, spelling

LIFE = circuit_for(Rule.parse("Life"))
# Every 3×3 patch, one below another, in the lowest three bits of a column.
PATCHES = np.array([[patch >> 8 - place & 1 for place in range(9)] for patch in range(512)])


# Intel's definition of the three-input gate, for a processor that lacks it.
TERNARY_GATE = """define <8 x i64> @gate(<8 x i64> %a, <8 x i64> %b, <8 x i64> %c, i32 %t) {
  %any0 = or <8 x i64> zeroinitializer, zeroinitializer
""" + "".join(
    f"""%bit{row} = and i32 %t, {1 << row}
    %on{row} = icmp ne i32 %bit{row}, 0
    %a{row} = xor <8 x i64> %a, splat (i64 {(row >> 2 & 1) - 1})
    %b{row} = xor <8 x i64> %b, splat (i64 {(row >> 1 & 1) - 1})
    %c{row} = xor <8 x i64> %c, splat (i64 {(row & 1) - 1})
    %ab{row} = and <8 x i64> %a{row}, %b{row}
    %abc{row} = and <8 x i64> %ab{row}, %c{row}
    %term{row} = select i1 %on{row}, <8 x i64> %abc{row}, <8 x i64> zeroinitializer
    %any{row + 1} = or <8 x i64> %any{row}, %term{row}
    """
    for row in range(8)
) + "ret <8 x i64> %any8 }"  # fmt: skip


def table_computed_by(rule, lanes, weave=1, x=0, ternary=False):
    """The patches lie from cell `x`, and each generation overwrites the last."""
    circuit = with_three_input_gates(circuit_for(rule)) if ternary else circuit_for(rule)
    text = vector.kernel_ir(circuit, processor.target()._replace(lanes=lanes), 2048, weave)
    text = re.sub("declare .*", "", text).replace(vector.TERNARY_GATE, "gate") + TERNARY_GATE
    kernel = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(processor.load(processor.assemble(text)))
    column = np.zeros((weave, 2048), np.int64)
    for place, cells in enumerate(PATCHES.reshape(-1, 3).T, x):
        column[place % weave, 16 : 16 + len(cells)] |= cells << place // weave
    kernel(column[0, 16:].ctypes.data, column[0, 8:].ctypes.data, 3 * len(PATCHES), 0)
    return (column[(x + 1) % weave, 9::3][:512] >> (x + 1) // weave & 1).tolist()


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


@pytest.mark.parametrize("ternary", [False, True])
@pytest.mark.parametrize("weave", [1, 2, 3, 5])
@pytest.mark.parametrize("text", ["Life", "B2/S34H", "Rule30"])
def test_every_strand_of_a_weave_computes_the_table(text, weave, ternary):
    rule = Rule.parse(text)
    for x in range(weave):
        assert table_computed_by(rule, 8, weave, x, ternary) == list(rule.table)


@pytest.mark.parametrize(
    ("target", "instruction"),
    [
        (("x86_64-unknown-linux-gnu", "x86-64-v4", "", "avx512", 8), r"vpternlog.*zmm"),
        (("x86_64-unknown-linux-gnu", "x86-64-v3", "", "avx2", 4), r"vpxor.*ymm"),
        (("aarch64-unknown-linux-gnu", "generic", "+neon", "neon", 2), r"eor.*\.16b"),
    ],
)
def test_one_source_gives_each_processor_its_own_instructions(target, instruction):
    target = processor.Target(*target)
    assert re.search(instruction, assembly(target, vector.kernel_ir(LIFE, target, 0)))
    loop = assembly(target, ceiling.loop_ir(target))
    assert len(re.findall(r"\t(vpternlog|vp?xor|vp?and|eor|and)", loop)) == 24


def assembly(target, ir_text):
    llvm = processor.llvm()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return processor.target_machine(target).emit_assembly(llvm.parse_assembly(ir_text))


def test_lifes_circuit_stays_small():
    assert LIFE.cost <= 19 + 4  # Gates and shifts.
    target = processor.Target("x86_64-unknown-linux-gnu", "x86-64-v4", "", "avx512", 8)
    code = assembly(target, vector.kernel_ir(with_three_input_gates(LIFE), target, 2048, 8))
    assert len(re.findall(r"\tvp", code)) <= 8 * 10 + 4
