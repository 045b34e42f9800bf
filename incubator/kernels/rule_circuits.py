"""A circuit for any rule: adders where only the count of neighbours matters, else multiplexers.

`circuit_for` tries each way that suits the kind of rule, and keeps the smallest. Once the
neighbours are counted, the outcome is a function of five bits, and the searches in the second half
of the file find a small formula for it.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.kernels.circuit import Builder, Circuit, Gate, Shortcut, Wire, full_adder
from incubator.rules import Rule
from incubator.rules.chance import ChanceTable, Modified
from incubator.rules.diagram import Diagram
from incubator.rules.diagram_rule import DiagramRule
from incubator.rules.formula import FormulaRule, any_of
from incubator.rules.line_rule import Line, LineForm, LineRule
from incubator.rules.margolus import BLOCKS, BlockRule
from incubator.rules.neighbourhood import (
    CENTRE,
    CENTRE_BIT,
    NEIGHBOURHOODS,
    PATCHES,
    N,
    Offset,
    S,
    bits,
)
from incubator.rules.transitions import TransitionRule
from incubator.rules.triangular import TriangularRule

_Rows: TypeAlias = dict[int, Wire]  # The row above, this row and the row below, by dy.
_Sum: TypeAlias = list[tuple[Wire, int]]  # A number, as wires and the weight of each.
_Digits: TypeAlias = list[tuple[list[Wire], int]]  # Each digit's bits and base, from the lowest.

_FEW_CELLS = 7  # A rule that reads no more cells gains nothing from counting all nine.
_WHOLE_PATCH = PATCHES[-1]
_COSTLY = 300  # Beside so many gates, a test for a shortcut costs little.
_MOST_GATES = 1500  # A larger circuit is slow to compile, and no faster than walking the diagram.
_MOST_GATES_FOR_TRANSITIONS = 4500  # Matching those cell by cell is slower than a walk.


@lru_cache(maxsize=16, typed=True)
def circuit_for(rule: Rule) -> Circuit | None:
    """The smallest circuit that a quick search finds, or None if the rule is too complex."""
    builder, states = _new_circuit(rule)
    if isinstance(rule, Modified):
        base = circuit_for(rule.base)
        return base and builder.finish(rule.result(builder, states[0], builder.include(base)))
    if isinstance(rule, ChanceTable):
        return _with_odds(rule, builder, states)
    if isinstance(rule, DiagramRule):
        if sum(level.size for level in rule.diagram.questions.values()) > 4 * _MOST_GATES:
            return None
        circuit = builder.finish(_multiplexers(rule.diagram, states))
        return circuit if circuit.cost <= _MOST_GATES else None
    if isinstance(rule, LineRule):
        return line_circuit(rule.line)
    if isinstance(rule, FormulaRule):
        return builder.finish(_first_case(rule, states, range(rule.states)))
    if isinstance(rule, TransitionRule):
        if len(rule.transitions.results) > _MOST_GATES:
            return None
        circuit = builder.finish(_first_case(rule, states, range(rule.states)))
        return circuit if circuit.cost <= _MOST_GATES_FOR_TRANSITIONS else None
    alive = {dy: _equals(state, 1) for dy, state in states.items()}
    if isinstance(rule, BlockRule):
        return builder.finish([_in_blocks(rule, alive)])
    if isinstance(rule, TriangularRule):
        return builder.finish(_aged(states[0], _on_triangles(rule, alive), rule.states))
    circuits = (
        builder.finish(_aged(states[0], lives, rule.states)) for lives in _candidates(rule, alive)
    )
    return min(circuits, key=lambda circuit: circuit.cost)


def shortcuts_for(rule: Rule, circuit: Circuit) -> list[Shortcut]:
    """A costly rule gets a shortcut for empty rows, and one for rows of only its usual states."""
    builder, states = _new_circuit(rule)
    simpler: dict[Container[int], list[Wire]] = {}
    if circuit.cost > _COSTLY and not rule.fills_empty_space:
        simpler[range(1)] = [builder.zero] * len(states[0])
    if circuit.cost > _COSTLY and isinstance(rule, FormulaRule):
        simpler[rule.usual_states] = _first_case(rule, states, rule.usual_states)
    patch = _WirePatch(states, rule.states, range(rule.states))

    def test(usual: Container[int]) -> Wire:
        return patch.has([each for each in range(rule.states) if each not in usual], N, CENTRE, S)

    return [
        Shortcut(builder.finish([test(usual)]), builder.finish(outputs))
        for usual, outputs in simpler.items()
    ]


def _new_circuit(rule: Rule) -> tuple[Builder, dict[int, list[Wire]]]:
    """A builder, and the wires for the planes of each row, by dy."""
    builder, planes = Builder(), range((rule.states - 1).bit_length())
    return builder, {dy: [builder.row(plane, dy) for plane in planes] for dy in (-1, 0, 1)}


class _WirePatch:
    """What a formula sees, as wires, if only the states that are `present` can occur."""

    def __init__(self, rows: dict[int, list[Wire]], states: int, present: Container[int]) -> None:
        self._rows, self._builder = rows, rows[0][0].builder
        self._states, self._present = states, present

    def has(self, states: Container[int], *offsets: Offset) -> Wire:
        """Each column is joined before it is shifted, which saves shifts."""
        columns: dict[int, list[Wire]] = {}
        for dx, dy in sorted(offsets, key=lambda offset: offset[1] == 0):
            columns.setdefault(dx, []).append(self._is_in(states, dy))
        wire: Wire = any_of(any_of(column).beside(dx) for dx, column in columns.items())
        return wire

    def lives(self, rule: Rule, alive: Container[int]) -> Wire:
        rows = {dy: self._is_in(alive, dy) for dy in self._rows}
        return min(_candidates(rule, rows), key=lambda wire: self._builder.finish([wire]).cost)

    def _is_in(self, states: Container[int], dy: int) -> Wire:
        constants = self._builder.zero, self._builder.one
        answers = (each in states and each in self._present for each in range(self._states))
        return _select(self._rows[dy], [constants[answer] for answer in answers])


def _first_case(
    rule: FormulaRule | TransitionRule, states: dict[int, list[Wire]], present: Container[int]
) -> list[Wire]:
    cell = states[0]
    undecided = cell[0].builder.one
    becomes: dict[int, list[Wire]] = {}
    for condition, state in rule.cases(_WirePatch(states, rule.states, present)):
        becomes.setdefault(state, []).append(condition & undecided)
        undecided &= ~condition
    return [
        any_of(
            [kept & undecided, *(any_of(becomes[each]) for each in becomes if each >> plane & 1)]
        )
        for plane, kept in enumerate(cell)
    ]


def _with_odds(rule: ChanceTable, builder: Builder, states: dict[int, list[Wire]]) -> Circuit:
    """The diagram's multiplexers choose among outcomes that the chances have decided."""
    constants = builder.zero, builder.one

    def outcomes(plane: int) -> Iterator[Wire]:
        for by_chance, otherwise in rule.choices:
            wire = constants[otherwise >> plane & 1]
            for state, index in reversed(by_chance):
                wire = builder.chance(index).choose(wire, constants[state >> plane & 1])
            yield wire

    return builder.finish(_multiplexers(rule.diagram, states, outcomes))


def _in_blocks(rule: BlockRule, alive: _Rows) -> Wire:
    """Each cell sees its block mirrored, with itself at the top left.

    So under a table with no handedness, one formula serves all four cells.
    """
    builder = alive[0].builder
    is_right, is_lower = (~odd if rule.origin else odd for odd in builder.parities())
    column = [alive[0], is_lower.choose(alive[1], alive[-1])]
    across = [is_right.choose(cell.beside(1), cell.beside(-1)) for cell in column]
    seen = [column[0], across[0], column[1], across[1], builder.zero]

    def lives(corner: int) -> Wire:
        blocks = (
            sum((view >> cell & 1) << (cell ^ corner) for cell in range(4)) for view in BLOCKS
        )
        target = sum((rule.table[block] >> corner & 1) << view for view, block in enumerate(blocks))
        return synthesize(seen, target, 2 ** len(BLOCKS) - 1)

    return _select([is_right, is_lower], [*map(lives, range(4))])


def _on_triangles(rule: TriangularRule, alive: _Rows) -> Wire:
    """Each column is added up before it is shifted, so one sum serves the cells on both sides."""
    odd_x, odd_y = alive[0].builder.parities()
    points_up, terms = odd_x ^ odd_y, []
    for dx in sorted({dx for dx, _ in rule.neighbours}):
        rows = sorted((dy for x, dy in rule.neighbours if x == dx), key=lambda dy: dy == 0)
        column = [alive[dy] for dy in rows]
        for index, dy in enumerate(rows):
            if -dy not in rows:  # A column an odd distance away points the other way.
                column[index] = (~points_up if dx % 2 else points_up).choose(alive[-dy], alive[dy])
        total = _binary([(cell, 1) for cell in column])
        terms += [(wire.beside(dx), weight) for wire, weight in total]
    outcomes = {
        (centre, count): int(count in counts)
        for centre, counts in enumerate((rule.births, rule.survivals))
        for count in range(len(rule.neighbours) + 1)
    }
    return _decide(alive[0], _binary(terms)[: len(rule.neighbours).bit_length()], outcomes)


def line_circuit(line: Line) -> Circuit:
    """The multiplexers of a `line`, which ask about the cell itself first or last, or count it."""
    form, outcomes, builder = line.form, line.outcomes, Builder()
    cell = [builder.row(plane, 0) for plane in range((form.states - 1).bit_length())]
    around, own = _neighbours_along(form, cell), (cell, form.states)
    ways = [([own, *around], outcomes), ([*around, own], outcomes.T)]
    if form.values:
        values, totals = np.array(form.values), form.size + max(form.values)
        by_total = np.zeros((totals, form.states), np.uint8)
        places = np.arange(form.size)[:, None] + values, np.arange(form.states)
        by_total[places[0]] = outcomes[..., None]  # A case that cannot occur copies one that can.
        by_total[places] = outcomes
        ways.append(([own, (_sum_along(form, cell, with_own=True), totals)], by_total))
    constants = np.array([builder.zero, builder.one])
    circuits = (
        builder.finish(
            [
                _looked_up(digits, constants[table.ravel() >> plane & 1])
                for plane in range(len(cell))
            ]
        )
        for digits, table in ways
    )
    return min(circuits, key=lambda circuit: circuit.cost)


def line_mask_circuit(form: LineForm) -> Circuit:
    """The circuit of every line of a `form`. Its masks are each plane of the outcomes in turn."""
    builder, size = Builder(), form.size * form.states
    cell = [builder.row(plane, 0) for plane in range((form.states - 1).bit_length())]
    digits = [(cell, form.states), *_neighbours_along(form, cell)]
    masks = [builder.add(Gate("mask", plane=index)) for index in range(size * len(cell))]
    firsts = range(0, len(masks), size)
    return builder.finish([_looked_up(digits, masks[first : first + size]) for first in firsts])


def _neighbours_along(form: LineForm, cell: list[Wire]) -> _Digits:
    """The number that a cell's neighbours make."""
    if form.values:
        return [(_sum_along(form, cell, with_own=False), form.size)]
    offsets = range(form.radius, -form.radius - 1, -1)
    return [([wire.beside(dx) for wire in cell], form.states) for dx in offsets if dx]


def _sum_along(form: LineForm, cell: list[Wire], with_own: bool) -> list[Wire]:
    value = cell if max(form.values) > 1 else [_equals(cell, 1)]
    offsets = [dx for dx in range(-form.radius, form.radius + 1) if dx or with_own]
    terms = [(wire.beside(dx), 1 << place) for dx in offsets for place, wire in enumerate(value)]
    return [wire for wire, _ in _binary(terms)]


def _looked_up(digits: _Digits, options: Any) -> Wire:
    for wires, base in digits:
        options = [_select(wires, options[at : at + base]) for at in range(0, len(options), base)]
    wire: Wire = options[0]
    return wire


def _candidates(rule: Rule, alive: _Rows) -> Iterator[Wire]:
    """Wires that each compute a two-state table, in different ways."""
    centre, table = alive[0], rule.two_state_table()
    diagram = None if rule.by_count("moore") else Diagram.from_table(table)
    if not diagram or len(diagram.questions) > _FEW_CELLS:
        for counted_cells in (_WHOLE_PATCH, _WHOLE_PATCH ^ CENTRE_BIT):
            total = _patch_sum(alive, with_centre=counted_cells == _WHOLE_PATCH)
            yield _counted(table, alive, total, counted_cells)
            yield _counted(table, alive, _binary(total), counted_cells)
    if not diagram:
        return
    for neighbourhood in ("hexagonal", "von-neumann"):
        if counted := rule.by_count(neighbourhood):
            cells = [(alive[dy].beside(dx), 1) for dx, dy in NEIGHBOURHOODS[neighbourhood]]
            yield _decide(centre, _binary(cells), counted)
    yield from _multiplexers(diagram, {dy: [alive[dy]] for dy in alive})


def _counted(table: bytes, alive: _Rows, total: _Sum, counted_cells: int) -> Wire:
    """The majority outcome for each centre and count, flipped for the patches that differ."""
    outcomes: dict[tuple[int, int], tuple[list[int], list[int]]] = {}  # Patches that die, and live.
    for patch in PATCHES:
        key = int(patch & CENTRE_BIT != 0), (patch & counted_cells).bit_count()
        outcomes.setdefault(key, ([], []))[table[patch]].append(patch)
    majority = {key: int(len(living) > len(dying)) for key, (dying, living) in outcomes.items()}
    lives = _decide(alive[0], total, majority)

    cells = {bits([(dx, dy)]): alive[dy].beside(dx) for dx, dy in NEIGHBOURHOODS["moore"]}
    for key, patches in outcomes.items():
        if all(patches):
            applies = _decide(alive[0], total, {other: int(other == key) for other in outcomes})
            lives ^= applies & _separating_wire(
                cells, patches[1 - majority[key]], patches[majority[key]]
            )
    return lives


def _patch_sum(alive: _Rows, with_centre: bool) -> _Sum:
    """The live cells of a patch. Rules differ in which way of counting them suits them best.

    Each column is added once, and then shifted to serve the cells on either side.
    """
    low, high = full_adder(alive[-1], alive[1], alive[0])
    middle = (low, high) if with_centre else (alive[-1] ^ alive[1], alive[-1] & alive[1])
    ones, carry = full_adder(low.beside(-1), middle[0], low.beside(1))
    twos, fours = full_adder(high.beside(-1), middle[1], high.beside(1))
    return [(ones, 1), (carry, 2), (twos, 2), (fours, 4)]


def _binary(terms: _Sum) -> _Sum:
    """The same number with one wire of each weight."""
    digits: _Sum = []
    weight = 1
    while terms:
        column = [wire for wire, worth in terms if worth == weight]
        terms = [term for term in terms if term[1] != weight]
        while len(column) > 1:
            third = column.pop(2) if len(column) > 2 else column[0].builder.zero
            low, carry = full_adder(column.pop(0), column.pop(0), third)
            column.append(low)
            terms.append((carry, 2 * weight))
        digits += [(wire, weight) for wire in column]
        weight *= 2
    return digits


def _decide(centre: Wire, total: _Sum, outcomes: dict[tuple[int, int], int]) -> Wire:
    """A wire for `outcomes[centre, total]`, which lists all that can occur."""
    target = care = 0
    for row in range(2**INPUTS):
        count = sum(weight for index, (_, weight) in enumerate(total, 1) if row >> index & 1)
        if row >> (len(total) + 1) == 0 and (lives := outcomes.get((row & 1, count))) is not None:
            care |= 1 << row
            target |= lives << row
    unused = [centre.builder.zero] * (INPUTS - 1 - len(total))
    return synthesize([centre, *(wire for wire, _ in total), *unused], target, care)


def _multiplexers(
    diagram: Diagram,
    states: dict[int, list[Wire]],
    outcomes: Callable[[int], Iterator[Wire]] | None = None,
) -> list[Wire]:
    """Each plane of a diagram's answer, with a tree of multiplexers for each node.

    An answer is a state, unless `outcomes(plane)` has a wire for each.
    """
    builder = states[0][0].builder
    outputs = []
    for plane in range(len(states[0])):
        below = [(builder.zero, builder.one)[state >> plane & 1] for state in range(diagram.states)]
        below = [*outcomes(plane)] if outcomes else below
        for (dx, dy), level in reversed(diagram.questions.items()):
            state = [wire.beside(dx) for wire in states[dy]]
            below = [_select(state, [below[child] for child in node]) for node in level.tolist()]
        outputs.append(below[0])
    return outputs


def _select(state: Sequence[Wire], options: Sequence[Wire]) -> Wire:
    """`options[state]`, where `state` is given as bits and is always in range."""
    for bit in state:
        options = [
            bit.choose(*options[index : index + 2]) if index + 1 < len(options) else options[index]
            for index in range(0, len(options), 2)
        ]
    return options[0]


def _equals(state: Sequence[Wire], value: int) -> Wire:
    same = state[0].builder.one
    for plane, wire in enumerate(state):
        same &= wire if value >> plane & 1 else ~wire
    return same


def _aged(state: Sequence[Wire], lives: Wire, states: int) -> list[Wire]:
    """The next state under Generations: 1 if the cell lives, else one more, or 0 after the last."""
    if states == 2:
        return [lives]
    dying = state[0].builder.zero
    for wire in state[1:]:
        dying |= wire
    lives &= ~dying
    ages = (dying | state[0]) & ~lives & ~_equals(state, states - 1)
    carry, result = state[0].builder.one, []
    for wire in state:
        result.append((wire ^ carry) & ages)
        carry &= wire
    result[0] |= lives
    return result


# Quick, bounded searches for small formulas.
#
# A function of five inputs is its 32-bit truth table. A pool lists every function that takes up to
# three gates. A target is then one of those, or one gate on two of those, or else is split in two
# on its first input. Only the rows in `care` have to be right.

INPUTS = 5
_ALL_ROWS = 2**2**INPUTS - 1
_INPUT_TABLES = [
    sum((row >> index & 1) << row for row in range(2**INPUTS)) for index in range(INPUTS)
]
_POOL_GATES = 3
_MOST_CANDIDATES = 600  # Bounds the pairs that one search tries.

_GATES: list[Callable[[Any, Any], Any]] = [  # These work on truth tables and on wires alike.
    lambda a, b: a & b,
    lambda a, b: a | b,
    lambda a, b: a ^ b,
    lambda a, b: a & ~b,
    lambda a, b: ~a & b,
]
_AND, _OR, _XOR, _AND_NOT, _ = range(len(_GATES))


class _FormulaPool(NamedTuple):
    """Functions from cheapest up. `recipes[i]` is a gate and the two functions that feed it.

    The first few have no recipe: they are the inputs, then the constants 0 and 1.
    """

    tables: NDArray[np.uint32]
    costs: NDArray[np.int64]
    recipes: NDArray[np.int64]


def synthesize(inputs: Sequence[Wire], target: int, care: int) -> Wire:
    """A wire that computes the truth table `target`. Bit i of a row's number is `inputs[i]`."""
    leaves = [*inputs, inputs[0].builder.zero, inputs[0].builder.one]

    def build(gate: int, left: int, right: int) -> Wire:
        feeds = (
            leaves[index] if index < len(leaves) else build(*_pool().recipes[index])
            for index in (left, right)
        )
        wire: Wire = _GATES[gate](*feeds)
        return wire

    def solve(care: int, split: int) -> Wire:
        if recipe := _search(target, care):
            return build(*recipe)
        halves = (care & ~_INPUT_TABLES[split], care & _INPUT_TABLES[split])
        return inputs[split].choose(*(solve(half, split + 1) for half in halves))

    return solve(care, 0)


def _separating_wire(cells: dict[int, Wire], wanted: list[int], unwanted: list[int]) -> Wire:
    """A wire that is set for the wanted patches and clear for the unwanted. No other can occur.

    `cells` has a wire for each bit of a patch. The search is greedy: it takes the cell that best
    tells the two lists apart, covers the wanted patches that agree with it, and then the rest.
    """
    builder = next(iter(cells.values())).builder
    if not (wanted and unwanted):
        return builder.one if wanted else builder.zero

    def agreeing(patches: list[int], bit: int, value: int) -> list[int]:
        return [patch for patch in patches if patch & bit == value]

    def score(test: tuple[int, int]) -> float:
        kept, false_positives = (len(agreeing(patches, *test)) for patches in (wanted, unwanted))
        return (
            kept * (kept / (kept + false_positives))
            if kept and false_positives < len(unwanted)
            else 0
        )

    bit, value = max(((bit, value) for bit in cells for value in (bit, 0)), key=score)
    covered = _separating_wire(cells, agreeing(wanted, bit, value), agreeing(unwanted, bit, value))
    others = _separating_wire(cells, agreeing(wanted, bit, bit ^ value), unwanted)
    return ((cells[bit] if value else ~cells[bit]) & covered) | others


def _search(target: int, care: int) -> tuple[int, int, int] | None:
    """The cheapest gate on two functions of the pool that gives the target."""
    costs = _pool().costs
    tables, first = np.unique(_pool().tables & care, return_index=True)
    ones, zeros = target & care, ~target & care
    if (same := first[tables == ones]).size:
        return _AND, same[0], same[0]

    partner = np.searchsorted(tables, tables ^ ones).clip(max=len(tables) - 1)
    found = tables[partner] == tables ^ ones
    pairs = [(_XOR, first[found], first[partner[found]])]

    def cheapest(fits: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.sort(first[fits])[:_MOST_CANDIDATES]

    covers, within = cheapest(tables & ones == ones), cheapest(tables & zeros == 0)
    for gate, lefts, rights in (
        (_AND, covers, covers),
        (_OR, within, within),
        (_AND_NOT, covers, cheapest(tables & ones == 0)),
    ):
        results = _GATES[gate](_pool().tables[lefts, None], _pool().tables[rights])
        left, right = np.nonzero(results & care == ones)
        pairs.append((gate, lefts[left], rights[right]))

    options = []
    for gate, lefts, rights in pairs:
        if lefts.size:
            best = np.argmin(costs[lefts] + costs[rights])
            options.append((gate, lefts[best], rights[best]))
    return min(options, key=lambda option: costs[option[1]] + costs[option[2]], default=None)


@cache
def _pool() -> _FormulaPool:
    tables = np.array([*_INPUT_TABLES, 0, _ALL_ROWS], np.uint32)
    costs = np.zeros(len(tables), np.int64)
    recipes = np.zeros((len(tables), 3), np.int64)
    for cost in range(1, _POOL_GATES + 1):
        left, right = np.nonzero(np.triu(costs[:, None] + costs == cost - 1))
        made = [apply(tables[left], tables[right]) for apply in _GATES]
        ways = [np.stack([np.full(len(left), gate), left, right], 1) for gate in range(len(made))]
        tables = np.concatenate([tables, *made])
        recipes = np.concatenate([recipes, *ways])
        costs = np.pad(costs, (0, len(tables) - len(costs)), constant_values=cost)
        new = np.sort(np.unique(tables, return_index=True)[1])
        tables, costs, recipes = tables[new], costs[new], recipes[new]
    return _FormulaPool(tables, costs, recipes)
