"""Circuits: straight-line programs of bitwise gates, in which each bit of a word is one cell.

A `Builder` grows a circuit from Python's operators on `Wire`s, and drops the gates that a constant
decides. The second half of the file covers a finished circuit with three-input gates, for the
processors that have those.
"""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import and_, or_, xor
from typing import Literal, NamedTuple, TypeAlias

Operation: TypeAlias = Literal[
    "zero", "row", "mask", "parity", "chance", "west", "east", "not", "and", "or", "xor", "ternary"
]


class Gate(NamedTuple):
    """One operation on the gates numbered `inputs`.

    `row` reads bit plane `plane` of the row `dy` below. `west` and `east` give each cell the value
    that its neighbour on that side has. `ternary` is any function of three inputs: its value is
    bit 4a + 2b + c of `table`. `mask` reads word `plane` of a rule that is given as data.
    `parity` is set where a cell's x is odd, or its y if `plane` is 1. `chance` is set where the
    rule's chance number `plane` has come up.
    """

    operation: Operation
    inputs: tuple[int, ...] = ()
    plane: int = 0
    dy: int = 0
    table: int = 0


class Circuit(NamedTuple):
    """Gates that each read only earlier ones, and the gate that gives each plane of the result."""

    gates: tuple[Gate, ...]
    outputs: tuple[int, ...]

    @property
    def cost(self) -> int:
        """The instructions that it needs. A `not` is free, since processors have and-not."""
        free = "zero", "row", "mask", "parity", "chance", "not"
        return sum(gate.operation not in free for gate in self.gates)


class Shortcut(NamedTuple):
    """A smaller circuit that gives the same results for rows in which `test` gives only zeros."""

    test: Circuit
    circuit: Circuit


class Builder:
    """Grows a circuit. It shares equal gates, and drops those that a constant decides."""

    def __init__(self) -> None:
        self._wires: dict[Gate, Wire] = {}
        self.zero = self.add(Gate("zero"))
        self.one = self.add(Gate("not", (self.zero.number,)))
        self.zero.opposite, self.one.opposite = self.one, self.zero

    def add(self, gate: Gate) -> "Wire":
        if gate not in self._wires:
            self._wires[gate] = Wire(self, len(self._wires))
        return self._wires[gate]

    def row(self, plane: int, dy: int) -> "Wire":
        return self.add(Gate("row", (), plane, dy))

    def parities(self) -> tuple["Wire", "Wire"]:
        """Wires that are set where x is odd, and where y is odd."""
        return self.add(Gate("parity", plane=0)), self.add(Gate("parity", plane=1))

    def chance(self, index: int) -> "Wire":
        return self.add(Gate("chance", plane=index))

    def include(self, circuit: Circuit) -> list["Wire"]:
        """Add the gates of a finished circuit, and give its outputs."""
        wires: list[Wire] = []
        for gate in circuit.gates:
            inputs = tuple(wires[source].number for source in gate.inputs)
            wires.append(self.add(gate._replace(inputs=inputs)))
        return [wires[number] for number in circuit.outputs]

    def finish(self, outputs: Sequence["Wire"]) -> Circuit:
        """The gates that these outputs depend on."""
        gates = list(self._wires)
        needed = {wire.number for wire in outputs}
        for number in reversed(range(len(gates))):
            if number in needed:
                needed.update(gates[number].inputs)
        renumbered = {old: new for new, old in enumerate(sorted(needed))}
        kept = (
            gates[old]._replace(inputs=tuple(renumbered[source] for source in gates[old].inputs))
            for old in renumbered
        )
        return Circuit(tuple(kept), tuple(renumbered[wire.number] for wire in outputs))


class Wire:
    """The output of a gate. Python's bitwise operators on wires add gates."""

    def __init__(self, builder: Builder, number: int) -> None:
        self.builder = builder
        self.number = number
        self.opposite: Wire | None = None

    def __invert__(self) -> "Wire":
        if self.opposite is None:
            self.opposite = self.builder.add(Gate("not", (self.number,)))
            self.opposite.opposite = self
        return self.opposite

    def __and__(self, other: "Wire") -> "Wire":
        return self._absorbing("and", other, self.builder.zero)

    def __or__(self, other: "Wire") -> "Wire":
        return self._absorbing("or", other, self.builder.one)

    def __xor__(self, other: "Wire") -> "Wire":
        for a, b in ((self, other), (other, self)):
            if a is self.builder.zero or a is self.builder.one:
                return b if a is self.builder.zero else ~b
        if other is self or other is self.opposite:
            return self.builder.zero if other is self else self.builder.one
        return self._joined("xor", other)

    def beside(self, dx: int) -> "Wire":
        """This wire's value at the cell `dx` to the right."""
        if not dx or self in (self.builder.zero, self.builder.one):
            return self
        nearer = self.beside(dx + 1 if dx < 0 else dx - 1)
        return self.builder.add(Gate("west" if dx < 0 else "east", (nearer.number,)))

    def choose(self, if_clear: "Wire", if_set: "Wire") -> "Wire":
        """A multiplexer, with this wire as its selector."""
        if if_clear is if_set:
            return if_set
        if if_set is if_clear.opposite:
            return self ^ if_clear
        if if_clear is self.builder.one:
            return ~self | if_set
        if if_set is self.builder.one:
            return self | if_clear
        return (self & if_set) | (~self & if_clear)

    def _absorbing(self, operation: Operation, other: "Wire", decisive: "Wire") -> "Wire":
        if decisive in (self, other) or other is self.opposite:
            return decisive
        if other is self or other is ~decisive:
            return self
        return other if self is ~decisive else self._joined(operation, other)

    def _joined(self, operation: Operation, other: "Wire") -> "Wire":
        return self.builder.add(Gate(operation, tuple(sorted((self.number, other.number)))))


def full_adder(a: Wire, b: Wire, c: Wire) -> tuple[Wire, Wire]:
    """The sum of three bits, as its low bit and its carry."""
    partial = a ^ b
    return partial ^ c, (a & b) | (partial & c)


# Covering a circuit with three-input gates, which are one instruction on a GPU or with AVX-512.
#
# A cut of a gate is a set of at most three earlier gates that decide its value. A cover picks a cut
# for each gate that the results need, and so needs the gates in that cut too. The smallest cover is
# hard to find. This starts from a good guess, and changes one cut at a time if that adds no gates.

INPUT_TABLES = (0xF0, 0xCC, 0xAA)  # A function's table is its value on these, as for lop3.

_Cut: TypeAlias = tuple[int, ...]
_JOINS = {"and": and_, "or": or_, "xor": xor}
_LOGIC = ("not", *_JOINS)
_ROUNDS = 3


def with_three_input_gates(circuit: Circuit, narrows: bool = True) -> Circuit:
    """The same function, with `ternary` gates in place of every `not`, `and`, `or` and `xor`.

    Each has exactly three inputs, of which some may be the same. `narrows` prefers gates with fewer
    distinct inputs, which can cost a gate, and is no gain on a GPU.
    """
    cover = _Cover(circuit)
    for _ in range(_ROUNDS):
        cover.improve(narrows=False)
    cover.improve(narrows)

    builder = Builder()
    wires: dict[int, Wire] = {}
    for number, gate in enumerate(circuit.gates):
        if not cover.readers[number]:
            continue
        if gate.operation in _LOGIC:
            cut = cover.chosen[number]
            table = _table(circuit, number, dict(zip(cut, INPUT_TABLES, strict=False)))
            gate = Gate("ternary", (cut * 3)[:3], table=table)
        inputs = tuple(wires[source].number for source in gate.inputs)
        wires[number] = builder.add(gate._replace(inputs=inputs))
    return builder.finish([wires[number] for number in circuit.outputs])


class _Cover:
    """`chosen[gate]` is one of its `cuts`, and `readers[gate]` counts its uses in the cover.

    A gate that is not logic has one cut, which is its own inputs.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.cuts = _cuts(circuit)
        self.chosen = _first_guess(circuit, self.cuts)
        self.readers = [0] * len(circuit.gates)
        self._count(circuit.outputs, +1)

    def improve(self, narrows: bool) -> None:
        """Give each gate the cut that adds the fewest gates to the rest of the cover.

        With `narrows`, a tie goes to the cut with fewer inputs. Done early, that costs gates.
        """
        for number, cuts in enumerate(self.cuts):
            used = self.readers[number] > 0
            if used:
                self._count(self.chosen[number], -1)
            self.chosen[number] = min(
                cuts, key=lambda cut: (self._gates_added(cut), narrows * len(cut))
            )
            if used:
                self._count(self.chosen[number], +1)

    def _gates_added(self, cut: _Cut) -> int:
        self._count(cut, +1)
        return self._count(cut, -1)

    def _count(self, gates: tuple[int, ...], change: int) -> int:
        """Add or remove a reader of these gates, and say how many enter or leave the cover."""
        moved, pending = 0, list(gates)
        while pending:
            number = pending.pop()
            before = self.readers[number]
            self.readers[number] += change
            if not (before and self.readers[number]):
                moved += 1
                pending += self.chosen[number]
        return moved


def _cuts(circuit: Circuit) -> list[list[_Cut]]:
    """Every cut of every gate. None stops at a `not`, since a table can invert its inputs."""
    cuts: list[list[_Cut]] = []

    def ways_to_read(number: int) -> list[_Cut]:
        operation = circuit.gates[number].operation
        itself = [] if operation == "not" else [(number,)]
        return itself + (cuts[number] if operation in _LOGIC else [])

    for gate in circuit.gates:
        if gate.operation in _LOGIC:
            unions = (set().union(*ways) for ways in product(*map(ways_to_read, gate.inputs)))
            cuts.append(sorted({tuple(sorted(union)) for union in unions if len(union) <= 3}))
        else:
            cuts.append([gate.inputs])
    return cuts


def _first_guess(circuit: Circuit, cuts: list[list[_Cut]]) -> list[_Cut]:
    """The cheapest cut of each gate, if a gate's cost is shared among all that now read it."""
    readers = Counter(source for gate in circuit.gates for source in gate.inputs)
    shares: list[float] = []
    chosen = []

    def cost(cut: _Cut) -> float:
        return sum(shares[source] for source in cut)

    for number, gate in enumerate(circuit.gates):
        chosen.append(min(cuts[number], key=cost))
        is_logic = gate.operation in _LOGIC
        shares.append((1 + cost(chosen[-1])) / max(readers[number], 1) if is_logic else 0)
    return chosen


def _table(circuit: Circuit, number: int, known: dict[int, int]) -> int:
    """The truth table of a gate, from those of the gates in one of its cuts."""
    if number not in known:
        gate = circuit.gates[number]
        inputs = [_table(circuit, source, known) for source in gate.inputs]
        is_not = gate.operation == "not"
        known[number] = inputs[0] ^ 0xFF if is_not else reduce(_JOINS[gate.operation], inputs)
    return known[number]
