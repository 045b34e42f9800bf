"""Two-state rules as data, so that one kernel runs any number of them with no compiling.

A rule becomes a list of masks, each all ones or all zeros, and a circuit picks among those. The
narrower a rule's family is, the fewer masks it has and the faster its circuit is.

A rule along a line may have more states, and has a family for each form of line.

The file has the families, then their kernels, and then the circuit of each family.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.kernels import PLANE_STRIDE, cost_of, has_circuit
from incubator.kernels.circuit import (
    Builder,
    Circuit,
    Gate,
    Wire,
    full_adder,
    with_three_input_gates,
)
from incubator.native import cache as code_cache
from incubator.native import processor
from incubator.rules import Rule, hensel
from incubator.rules.line_rule import LineForm, line_of
from incubator.rules.neighbourhood import CENTRE, CENTRE_BIT, NEIGHBOURHOODS, PATCHES, Offset, bits

Tables: TypeAlias = NDArray[np.uint8]  # [rule, patch]


class TableFamily(NamedTuple):
    """The rules whose tables agree on all patches with the same entry in `classes`.

    Mask k starts as the outcome of class k. For each of the lowest `differenced` bits of k that is
    set, it then becomes its difference from the mask without that bit, which saves the circuit a
    gate. `cost` is about how many instructions the circuit takes.
    """

    name: str
    classes: tuple[int, ...]
    differenced: int
    cost: int

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def size(self) -> int:
        return len(_examples(self))

    def holds(self, tables: Tables) -> NDArray[np.bool_]:
        alike: Tables = tables.take(_first_of_each_class(self), axis=1)
        return np.asarray((alike.view(np.int64) == tables.view(np.int64)).all(axis=1))

    @property
    def states(self) -> int:
        return 2

    @property
    def reach(self) -> tuple[int, int]:
        """How far a cell looks across, and up and down."""
        return 1, 1

    def masks_of(self, rules: Sequence[Rule]) -> NDArray[np.uint8]:
        """The masks of these `rules`, as 0 or 1, indexed [rule, mask]."""
        return self.masks(tables_of(rules))

    def masks(self, tables: Tables) -> NDArray[np.uint8]:
        """0 or 1, indexed [rule, mask]."""
        masks = tables.take(_examples(self), axis=1)
        for higher, lower in _differences(self):
            masks[:, higher] ^= masks[:, lower]
        return masks


class LineFamily(NamedTuple):
    """The rules along a line that have one form. It offers a batch what a `TableFamily` does."""

    form: LineForm

    @property
    def name(self) -> str:
        return repr(self.form)

    @property
    def states(self) -> int:
        return self.form.states

    @property
    def reach(self) -> tuple[int, int]:
        return self.form.radius, 0

    @property
    def cost(self) -> int:
        """About an instruction for each mask."""
        return self.form.size * self.states * (self.states - 1).bit_length()

    def masks_of(self, rules: Sequence[Rule]) -> NDArray[np.uint8]:
        joined = b"".join([line.packed for line in map(line_of, rules) if line])
        outcomes = np.frombuffer(joined, np.uint8).reshape(len(rules), -1)
        return np.hstack([outcomes >> plane & 1 for plane in range((self.states - 1).bit_length())])


class FamilyOfOne(NamedTuple):
    """A rule that depends on time, place or chance. A batch runs its own circuits, and no masks."""

    rule: Rule

    @property
    def name(self) -> str:
        return f"one rule of {self.states} states"

    @property
    def states(self) -> int:
        return self.rule.states

    @property
    def reach(self) -> tuple[int, int]:
        return self.rule.range, 1

    @property
    def cost(self) -> int:
        return max(map(cost_of, self.rule.turns))

    def masks_of(self, rules: Sequence[Rule]) -> NDArray[np.uint8]:
        return np.zeros((1, 0), np.uint8)


Family: TypeAlias = TableFamily | LineFamily | FamilyOfOne
_MOST_MASKS = 4500  # A circuit for more would take too long to compile.


def line_family_of(rule: Rule) -> LineFamily | None:
    """The family of a `rule` along a line, or None if it is no such rule or is too large."""
    family = LineFamily(line.form) if (line := line_of(rule)) else None
    return family if family and family.cost <= _MOST_MASKS else None


def special_family_of(rule: Rule) -> LineFamily | FamilyOfOne | None:
    """The family of a `rule` that has one other than a `TableFamily`, or else None."""
    if rule.chances:
        return FamilyOfOne(rule) if has_circuit(rule) else None
    return line_family_of(rule) if rule.is_uniform or rule.is_wide else FamilyOfOne(rule)


def _classes(of_patch: Callable[[int], int]) -> tuple[int, ...]:
    return tuple(2 * of_patch(patch) + bool(patch & CENTRE_BIT) for patch in PATCHES)


_SHAPES = {ring: shape for shape, rings in enumerate(hensel.classes().values()) for ring in rings}

TOTALISTIC = TableFamily("totalistic", _classes(int.bit_count), 5, 30)
ISOTROPIC = TableFamily("isotropic", _classes(lambda patch: _SHAPES[patch & ~CENTRE_BIT]), 1, 150)
GENERAL = TableFamily("general", tuple(PATCHES), 9, 520)
FAMILIES = TOTALISTIC, ISOTROPIC, GENERAL
"""Each family includes the one before it."""


@cache
def _examples(family: TableFamily) -> NDArray[np.intp]:
    """A patch of each class. No patch has a live centre and a total of 0, so any will do there."""
    first = {number: patch for patch, number in reversed([*enumerate(family.classes)])}
    return np.array([first.get(number, 0) for number in range(max(first) + 1)])


@cache
def _first_of_each_class(family: TableFamily) -> NDArray[np.intp]:
    return _examples(family).take(family.classes)


@cache
def _differences(family: TableFamily) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    numbers = np.arange(family.size)
    with_bit = (np.flatnonzero(numbers >> bit & 1) for bit in range(family.differenced))
    return [(higher, higher - (1 << bit)) for bit, higher in enumerate(with_bit)]


def tables_of(rules: Sequence[Rule]) -> Tables:
    joined = b"".join([rule.two_state_table() for rule in rules])
    return np.frombuffer(joined, np.uint8).reshape(len(rules), len(PATCHES))


def relative_to_background(tables: Tables) -> Tables:
    """What `in_turn.relative_to_background` gives, for many rules: [rule, parity, patch]."""
    fills, stays = tables[:, :1], tables[:, :1] & tables[:, -1:]
    from_live = tables[:, ::-1] ^ stays
    even, odd = np.where(stays, from_live, tables ^ fills), np.where(fills, from_live, tables)
    return np.stack([even, odd], axis=1)


def narrowest_families(tables: Tables) -> NDArray[np.intp]:
    """For each rule, an index into `FAMILIES`."""
    found = np.zeros(len(tables), np.intp)
    for number, family in enumerate(FAMILIES[:-1]):
        left = np.flatnonzero(found == number)
        found[left] += ~family.holds(tables[left])
    return found


@lru_cache(maxsize=256)
def family_of(rule: Rule) -> TableFamily:
    return next(family for family in FAMILIES if family.holds(tables_of([rule])))


# The kernels that take rules as data. LLVM is imported only if one is not in the cache.


@lru_cache(maxsize=256)
def column_kernels(even: Rule, odd: Rule, weave: int) -> tuple[int, int, int, NDArray[np.int32]]:
    """Kernels for even and odd generations, their cost, and the data that both read."""
    family = family_of(even)
    masks = -family.masks(tables_of([even, odd])).astype(np.int64)
    addresses = column_kernel(family, 0, weave), column_kernel(family, int(odd != even), weave)
    return *addresses, weave * family.cost, masks.ravel().view(np.int32)


@cache
def column_kernel(family: TableFamily, place: int = 0, weave: int = 1) -> int:
    """A kernel with the usual contract. Its data is a word for each mask of each of some rules,
    and it runs the one at `place`.
    """

    def build(circuit: Circuit) -> str:
        from incubator.kernels import vector

        return vector.kernel_ir(circuit, processor.target(), PLANE_STRIDE, weave)

    return _loaded(
        ("column", family.name, place, weave), lambda: _mask_circuit(family, place), build
    )


@lru_cache(maxsize=256)
def batch_kernel(family: Family, rule: Rule | None = None) -> int:
    """A kernel for a batch, as `vector` describes: for a `family`'s masks, or one `rule` of it."""

    def circuit() -> Circuit:
        from incubator.kernels.rule_circuits import circuit_for, line_circuit, line_mask_circuit

        if isinstance(family, LineFamily):
            line = line_of(rule) if rule else None
            return line_circuit(line) if line else line_mask_circuit(family.form)
        if isinstance(family, TableFamily) and not rule:
            return _mask_circuit(family, 0)
        found = circuit_for(rule)
        assert found  # Only a rule with many states can lack one.
        return found

    def build(circuit: Circuit) -> str:
        from incubator.kernels.vector import batch_kernel_ir

        return batch_kernel_ir(circuit, processor.target())

    return _loaded(("batch", family.name, rule and rule.wiring), circuit, build)


def _loaded(key: object, circuit: Callable[[], Circuit], ir: Callable[[Circuit], str]) -> int:
    def build() -> bytes:
        is_ternary = processor.target().has_ternary_gates
        return processor.assemble(
            ir(with_three_input_gates(circuit()) if is_ternary else circuit())
        )

    return processor.load(code_cache.fetch(key, ["kernels", "rules", "native"], build))


# For each family of rules, the circuit that picks a cell's next state from a rule's masks.

_Cells: TypeAlias = dict[Offset, Wire]
_EDGES, _CORNERS = NEIGHBOURHOODS["moore"][::2], NEIGHBOURHOODS["moore"][1::2]  # Each clockwise.


def _mask_circuit(family: TableFamily, place: int) -> Circuit:
    """The circuit that reads the masks of the rule at this `place` in a kernel's data."""
    builder, first_mask = Builder(), place * family.size
    cells = {(dx, dy): builder.row(0, dy).beside(dx) for dy in (1, 0, -1) for dx in (1, 0, -1)}
    masks = [builder.add(Gate("mask", plane=first_mask + index)) for index in range(family.size)]
    if family is TOTALISTIC:
        lives = _summed([cells[CENTRE], *_total(builder)], masks)
    elif family is GENERAL:
        lives = _summed([*cells.values()], masks)  # They are in the order of a patch's bits.
    else:
        lives = _isotropic(cells, masks, family.classes)
    return builder.finish([lives])


def _total(builder: Builder) -> list[Wire]:
    """The live cells of a patch, in binary from the lowest digit."""
    low, high = full_adder(*(builder.row(0, dy) for dy in (-1, 0, 1)))
    ones, carry = full_adder(low.beside(-1), low, low.beside(1))
    twos, fours = full_adder(high.beside(-1), high, high.beside(1))
    return [ones, twos ^ carry, fours ^ (twos & carry), fours & (twos & carry)]


def _summed(number: Sequence[Wire], masks: Sequence[Wire]) -> Wire:
    """The outcome for a number given in binary, from masks that are differenced in every bit."""
    if len(masks) == 1:
        return masks[0]
    bit = (len(masks) - 1).bit_length() - 1
    lower, difference = _summed(number, masks[: 1 << bit]), _summed(number, masks[1 << bit :])
    return lower ^ (number[bit] & difference)


def _chosen(number: Sequence[Wire], options: Sequence[Wire]) -> Wire:
    for bit in number:
        options = [bit.choose(*options[index : index + 2]) for index in range(0, len(options), 2)]
    return options[0]


def _isotropic(cells: _Cells, masks: Sequence[Wire], classes: Sequence[int]) -> Wire:
    """The patch is turned until its edges are one of six arrangements, which halves the gates."""
    builder = masks[0].builder
    edges, corners = ([cells[offset] for offset in ring] for ring in (_EDGES, _CORNERS))
    # For each arrangement of the edges, the least of its turns, and the quarter turns to that.
    least = [min(((each * 17 >> turns) & 15, turns) for turns in range(4)) for each in range(16)]
    for step in (1, 2):
        applies = _chosen(edges, [builder.one if t & step else builder.zero for _, t in least])
        corners = [applies.choose(corners[n], corners[(n + step) % 4]) for n in range(4)]

    def outcome(edge_bits: int, corner_bits: int) -> Wire:
        ring = corner_bits << 4 | edge_bits
        birth = classes[bits(at for n, at in enumerate(_EDGES + _CORNERS) if ring >> n & 1)]
        return _summed([cells[CENTRE]], masks[birth : birth + 2])

    by_edges = [_chosen(corners, [outcome(turned, n) for n in range(16)]) for turned, _ in least]
    return _chosen(edges, by_edges)
