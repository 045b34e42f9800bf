"""The source of the GPU's kernels, which advance, wrap and measure a grid.

The file has the grid's layout, then a rule as one stage of a pipeline, and then the kernels. Each
kernel is made from `ops`, a module of instructions: `instructions` for a card, or `shim` for the
simulator. So both run the same source, and a run that finds its kernels in the cache never imports
numba. A kernel takes only addresses and 64-bit integers.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.geometry import TRANSFORMS
from incubator.kernels.circuit import Circuit, with_three_input_gates
from incubator.kernels.rule_circuits import circuit_for
from incubator.native import Ints
from incubator.rules import Rule
from incubator.rules.table_rule import TableRule

# How a grid lies in a GPU's memory, and how threads share it.
#
# The grid is `words[row, plane, column]`, flattened. Each word holds 32 cells, with the leftmost in
# its lowest bit, so the cell x is bit x % 32 of column 1 + x // 32. The first and last columns are
# halo. Between launches their contents are undefined, and the bits past the end of a row are clear.
#
# A warp takes a strip of 32 columns, a column for each thread, and works down a band of rows. Its
# two outer threads are its margin, so it writes `STRIP` columns.

WORD = 32
WARP = 32
STRIP = WARP - 2
BLOCK = 4 * WARP

POPULATION, LEFT, TOP, RIGHT, BOTTOM = range(5)  # The totals that measuring gives.

Words: TypeAlias = NDArray[np.uint32]


# A rule as a stage: a function that is fed rows from the top down, and gives each one's successor.
#
#     memory, row, inside = stage(memory, row, inside)
#
# `row` is a thread's word of each plane, and the answer is for the row before the one fed. `memory`
# is what the stage keeps of earlier rows, which the compiler holds in registers. `inside` marks the
# cells that are within the walls, and stays in step with `row`.
#
# A circuit adds up columns and shifts the sums sideways, but here a shift needs a warp shuffle. So
# a stage is the circuit of the transposed rule, with its axes swapped back. Only raw rows are then
# shifted, and the sums of a row are kept to serve the next two.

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
    return _StageWriter(with_three_input_gates(circuit, narrows=False), walled).stage()


class _StageWriter:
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


# The kernels.

Function: TypeAlias = Callable[..., Any]


class Recipe(NamedTuple):
    """A kernel that is yet to be made, as `make(ops, *settings)`."""

    make: Callable[..., Function]
    settings: tuple[Hashable, ...]

    def kernel(self, ops: ModuleType) -> Function:
        return self.make(ops, *self.settings)


def advancing(ops: ModuleType, planes: int, stage: Stage, depth: int) -> Function:
    """A kernel that makes `depth` generations, by passing each row through that many stages."""
    defined: dict[str, Any] = {"ops": ops, "__name__": __name__}
    exec(compile(stage.source, "<stage>", "exec"), defined)
    load, stages = ops.inline(defined["load"]), ops.inline(defined["stage"])
    blank: tuple[Any, ...] = (ops.word(0),) * stage.kept
    for _ in range(depth.bit_length() - 1):
        stages, blank = _twice(ops, stages), (blank, blank)

    def advance(source: Words, target: Words, width: int, height: int, band: int) -> None:
        columns = (width + WORD - 1) // WORD
        strips, pitch = (columns + STRIP - 1) // STRIP, columns + 2
        warp, lane = ops.thread_number() // WARP, ops.thread_number() % WARP
        top = warp // strips * band
        if top >= height:
            return
        column = min(warp % strips * STRIP + lane, columns + 1)
        writes = 0 < lane <= STRIP and column <= columns
        cell_count = min(max(width - (column - 1) * WORD, 0), WORD) if column else 0
        cells = ops.word((1 << cell_count) - 1)

        # Reading wraps from the bottom to the top. If there are walls, the stages kill those rows.
        stride = planes * pitch
        reading, writing = (top - depth) % height * stride + column, top * stride + column
        memory, ahead = blank, load(source, reading, pitch)
        y, end = top - depth, min(top + band, height) + depth
        while y < end:  # A range would keep three 64-bit counters.
            reading = reading + stride if reading < (height - 1) * stride else column
            row, ahead = ahead, load(source, reading, pitch)  # It arrives while the stages work.
            memory, row, _ = stages(memory, row, cells if 0 <= y < height else ops.word(0))
            if writes and y >= top + depth:
                for plane in range(planes):
                    target[writing + plane * pitch] = row[plane] & cells
                writing += stride
            y += 1

    return advance


def _twice(ops: ModuleType, stage: Function) -> Any:
    """A stage that does the work of two. Numba unrolls no loop on request, but it does inline."""

    def both(memory: Any, row: Any, inside: int) -> Any:
        first, row, inside = stage(memory[0], row, inside)
        second, row, inside = stage(memory[1], row, inside)
        return (first, second), row, inside

    return ops.inline(both)


def wrapping(ops: ModuleType) -> Function:
    """A kernel that fills the halo of a torus, with a thread for each plane of each row."""

    def wrap(words: Words, width: int, lines: int, depth: int) -> None:
        if ops.thread_number() >= lines:
            return
        first = ops.thread_number() * ((width + WORD - 1) // WORD + 2) + 1
        west = east = near = 0
        for reach in range(depth):  # Cell by cell, since a narrow grid goes around many times.
            far = width - 1 - near
            west |= (ops.word(words[first + far // WORD]) >> far % WORD & 1) << WORD - 1 - reach
            east |= (ops.word(words[first + near // WORD]) >> near % WORD & 1) << reach
            near = near + 1 if far else 0
        words[first - 1] = west
        end, taken = first + width // WORD, width % WORD
        if taken:
            words[end] |= ops.word(east << taken)
            words[end + 1] = east >> WORD - taken
        else:
            words[end] = east

    return wrap


def measuring(ops: ModuleType, planes: int) -> Function:
    """A kernel that finds the population and the box, with a thread for each column of a band."""

    def measure(words: Words, totals: Ints, columns: int, height: int, band: int) -> None:
        column, top = ops.thread_number() % columns, ops.thread_number() // columns * band
        population, first, last, seen = 0, height, 0, ops.word(0)
        for y in range(top, min(top + band, height)):
            live = ops.word(0)
            for plane in range(planes):
                live = ops.word(live | words[(y * planes + plane) * (columns + 2) + 1 + column])
            if live:
                population += ops.count_ones(live)
                first, last, seen = min(first, y), y, ops.word(seen | live)
        if population:
            ops.add_to(totals, POPULATION, population)
            ops.lower_to(totals, LEFT, column * WORD + ops.lowest_bit(seen))
            ops.lower_to(totals, TOP, first)
            ops.raise_to(totals, RIGHT, column * WORD + ops.highest_bit(seen))
            ops.raise_to(totals, BOTTOM, last)

    return measure
