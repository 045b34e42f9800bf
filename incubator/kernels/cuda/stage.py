"""A rule as a stage: a function that is fed rows from the top down, and gives each one's successor.

    memory, row, inside = stage(memory, row, inside)

`row` is a thread's word of each plane, and the answer is for the row before the one fed. `memory`
is what the stage keeps of earlier rows, which the compiler holds in registers. `inside` marks the
cells that are within the walls, and stays in step with `row`.

A circuit adds up columns and shifts the sums sideways, but here a shift needs a warp
shuffle. So a stage is the circuit of the transposed rule, with its axes swapped back. Only raw rows
are then shifted, and the sums of a row are kept to serve the next two.
"""

from functools import lru_cache
from typing import NamedTuple

from incubator.geometry import TRANSFORMS
from incubator.kernels.circuit import Circuit, with_three_input_gates
from incubator.kernels.cuda.layout import WORD
from incubator.kernels.rule_circuits import circuit_for
from incubator.rules import Rule
from incubator.rules.table_rule import TableRule

_DEPTHS = (8, 4, 2)  # Each generation invalidates a cell of the margin, which has `WORD`.
_MOST_KEPT = 72  # More registers than this would leave room for too few threads.
_MOST_GATES = 400  # Beyond this a pass is not memory-bound, and only compiles more slowly.

_MODULE = """\
def load(words, at, pitch):
    return {loads}

def stage(memory, row, inside):
    {body}
    return {memory}, {row}, {inside}
"""


class Stage(NamedTuple):
    """Source that defines `stage` and `load`, the words in its memory, and its gates."""

    source: str
    kept: int
    gates: int

    @property
    def deepest(self) -> int:
        """The most generations that one launch should make, which is a power of two."""
        most = min(_MOST_KEPT // max(self.kept, 1), _MOST_GATES // max(self.gates, 1))
        return next((depth for depth in _DEPTHS if depth <= most), 1)


@lru_cache(maxsize=256)
def stage_for(rule: Rule, walled: bool) -> Stage:
    """The stage of a rule that has a table. If `walled`, it kills what is not `inside`."""
    assert isinstance(rule, TableRule)
    circuit = circuit_for(rule.transformed(TRANSFORMS["swap_xy"]))
    assert circuit, "every table has a circuit"
    return _Writer(with_three_input_gates(circuit, narrows=False), walled).stage()


class _Writer:
    """Writes a stage, an assignment for each distinct expression.

    A gate's value has an age: 0 in the row just fed, 1 in the row being decided, and 2 in the row
    above that. Raw rows and the gates that the circuit shifts are worked out at age 0, and kept.
    """

    def __init__(self, circuit: Circuit, walled: bool) -> None:
        self._circuit = circuit
        self._walled = walled
        self._shifted = {g.inputs[0] for g in circuit.gates if g.operation in ("west", "east")}
        self._values: dict[tuple[int, int], str] = {}  # By gate and age.
        self._names: dict[str, str] = {}  # By expression.
        self._kept: list[str] = []

    def stage(self) -> Stage:
        row = [self._value(number, 1) for number in self._circuit.outputs]
        inside = self._earlier("inside") if self._walled else "inside"
        source = _MODULE.format(
            loads=_tuple([f"ops.word(words[at + {plane} * pitch])" for plane in range(len(row))]),
            body="\n    ".join(f"{name} = {value}" for value, name in self._names.items()),
            memory=_tuple(self._kept),
            row=_tuple(row),
            inside=inside,
        )
        return Stage(source, len(self._kept), self._circuit.cost)

    def _value(self, number: int, age: int) -> str:
        assert 0 <= age <= 2, "a circuit sees only its own patch"
        if (number, age) not in self._values:
            self._values[number, age] = self._worked_out(number, age)
        return self._values[number, age]

    def _worked_out(self, number: int, age: int) -> str:
        gate = self._circuit.gates[number]
        match gate.operation:
            case "zero":
                return self._named("ops.word(0)")
            case "west":
                return self._value(gate.inputs[0], age + 1)
            case "east":
                return self._value(gate.inputs[0], age - 1)
            case _ if age and (gate.operation == "row" or number in self._shifted):
                return self._earlier(self._value(number, age - 1))
            case "row":
                return self._fed(gate.plane, dx=gate.dy)
        inputs = ", ".join(self._value(source, age) for source in gate.inputs)
        return self._named(f"ops.lop3({inputs}, {gate.table:#04x})")

    def _fed(self, plane: int, dx: int) -> str:
        """The cells `dx` to the right of this thread's, in the row just fed."""
        word = self._named(f"ops.word(row[{plane}] & inside)" if self._walled else f"row[{plane}]")
        if not dx:
            return word
        pair = self._named(f"ops.neighbours({word})")
        if dx < 0:
            return self._named(f"ops.funnel({pair}[0], {word}, {WORD - 1})")
        return self._named(f"ops.funnel({word}, {pair}[1], 1)")

    def _earlier(self, name: str) -> str:
        """The value that a variable had when the last row was fed."""
        if name not in self._kept:
            self._kept.append(name)
        return self._named(f"memory[{self._kept.index(name)}]")

    def _named(self, expression: str) -> str:
        return self._names.setdefault(expression, f"v{len(self._names)}")


def _tuple(items: list[str]) -> str:
    return f"({''.join(f'{item}, ' for item in items).rstrip()})"
