from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator import Rule
from incubator.kernels.circuit import Builder, full_adder, with_three_input_gates
from incubator.kernels.rule_circuits import circuit_for


def truth_tables(circuit, planes=1):
    """Each output's value in every case at once, with a bit for each arrangement of the patch."""
    cells = list(product(range(planes), (-1, 0, 1), (-1, 0, 1)))
    ones = 2**2 ** len(cells) - 1
    known = {(None, *cell): ones // (2**2**place + 1) for place, cell in enumerate(cells)}

    def value(number, dx):
        if (number, dx) not in known:
            known[number, dx] = worked_out(circuit.gates[number], dx)
        return known[number, dx]

    def worked_out(gate, dx):
        dx += {"west": -1, "east": 1}.get(gate.operation, 0)
        match gate.operation, [value(source, dx) for source in gate.inputs]:
            case "zero", []:
                return 0
            case "row", []:
                return known[None, gate.plane, dx, gate.dy]
            case "west" | "east", [a]:
                return a
            case "not", [a]:
                return a ^ ones
            case "ternary", [a, b, c]:
                cases = enumerate(product(*((x ^ ones, x) for x in (a, b, c))))
                return sum(x & y & z for case, (x, y, z) in cases if gate.table >> case & 1)
            case operation, [a, b]:
                return {"and": a & b, "or": a | b, "xor": a ^ b}[operation]

    return [value(number, 0) for number in circuit.outputs]


def tables_of(circuit):
    assert {gate.operation for gate in circuit.gates} <= {"zero", "row", "west", "east", "ternary"}
    return [gate.table for gate in circuit.gates if gate.operation == "ternary"]


def three_rows():
    builder = Builder()
    return builder, [builder.row(0, dy) for dy in (-1, 0, 1)]


def test_a_full_adder_is_two_gates():
    builder, rows = three_rows()
    assert tables_of(with_three_input_gates(builder.finish(full_adder(*rows)))) == [0x96, 0xE8]


@pytest.mark.parametrize("table", range(256))
def test_every_function_of_three_inputs_is_at_most_one_gate(table):
    builder, (a, b, c) = three_rows()
    wires = [(builder.zero, builder.one)[table >> case & 1] for case in range(8)]
    for steering in (c, b, a):
        wires = [steering.choose(*wires[at : at + 2]) for at in range(0, len(wires), 2)]
    circuit = builder.finish(wires)
    mapped = with_three_input_gates(circuit)
    assert truth_tables(mapped) == truth_tables(circuit)
    assert len(tables_of(mapped)) <= 1
    if len(set(mapped.gates[-1].inputs)) == 3:
        assert tables_of(mapped) == [table]


@settings(max_examples=150)
@given(st.randoms(use_true_random=False), st.integers(1, 40))
def test_any_circuit_keeps_its_function(random, size):
    builder, wires = three_rows()
    for step in range(size):
        a, b = random.choice(wires), random.choice(wires)
        wires.append(random.choice([a & b, a | b, a ^ b, ~a, a & ~b]))
        if step == size // 2:
            wires += [wire.beside(random.choice((-1, 1))) for wire in wires]
    circuit = builder.finish([random.choice(wires) for _ in range(3)])
    mapped = with_three_input_gates(circuit)
    assert truth_tables(mapped) == truth_tables(circuit)
    assert len(tables_of(mapped)) <= len(circuit.gates)


@pytest.mark.parametrize("name", ["Life", "tlife", "B2/S34H", "W110", "B/S", "Star Wars"])
def test_a_rule_keeps_its_function_in_no_more_gates(name):
    circuit = circuit_for(Rule.parse(name))
    mapped = with_three_input_gates(circuit)
    assert truth_tables(mapped, len(mapped.outputs)) == truth_tables(circuit, len(mapped.outputs))
    assert mapped.cost <= circuit.cost


def test_life_takes_at_most_ten_gates():
    assert len(tables_of(with_three_input_gates(circuit_for(Rule.parse("Life"))))) <= 10
