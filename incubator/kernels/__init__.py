"""From a rule to a circuit of gates, and from a circuit to machine code.

Every CPU engine runs a rule through one contract:

    kernel(source, target, rows, lookup, x, y, generation)

`source` and `target` are the addresses of columns. A column is a stack of 64-bit words, each a row
of 64 cells with the leftmost in the lowest bit; further bit planes follow, `PLANE_STRIDE` words
apart. The kernel writes the next generation of `rows` rows. It reads one row above and one below,
and may run on to the next multiple of `WIDEST_LANES` rows. The target may be the source, that many
rows higher up. `lookup` is the address of its own data: a rule too large for a circuit has its
decision diagram or its transitions there.

`x` and `y` are the place of the source's first cell, and `x` is even. A circuit's inputs other than
cells are made from those and `generation`. An engine that shares a column among many places, or a
result among many times, gives them only modulo the rule's period.

A column may be woven from several strands, whose planes follow one another. The cells of a row are
dealt out to the strands in turn, so a cell's neighbours are the same bit of the strands beside its
own, and only the first and last strand need shifts. A weave of 1 is the plain column above.

A rule's chances are further planes of the source, after those of the cells: all the chances of the
first strand, and then those of the next. They serve for one generation, and `draws.py` makes them.

A kernel knows nothing of what lies beside its column, so each generation invalidates as many more
cells as the rule's range. An engine gives it a margin, and keeps the middle.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.native import cache, processor
from incubator.rules import Rule

PLANE_STRIDE = 1576  # 3 pages and 5 cache lines, so planes do not evict or stall each other.
WIDEST_LANES = processor.WIDEST_LANES
MOST_WEAVE = 24
# The instructions for a row in a circuit's loop, and in a kernel that looks up each cell.
_LOOP_COST, _WALK_COST = 4, 5000


class Kernel(NamedTuple):
    """A kernel's address, roughly how many instructions it spends on a row, and its data."""

    address: int
    cost: int
    lookup: NDArray[np.int32]


_takes_data = ContextVar("whether kernels take rules as data", default=False)


@contextmanager
def rules_as_data(wanted: bool = True) -> Iterator[None]:
    """Within this, a rule that can be data runs on a shared, slower kernel, and is not compiled."""
    token = _takes_data.set(wanted)
    try:
        yield
    finally:
        _takes_data.reset(token)


def can_be_data(rule: Rule) -> bool:
    return rule.has_table


def is_data(rule: Rule) -> bool:
    return _takes_data.get() and can_be_data(rule)


@lru_cache(maxsize=4096, typed=True)
def cost_of(rule: Rule) -> int:
    """Roughly how many instructions the rule's own kernel spends on one strand of a row."""

    def build() -> bytes:
        from incubator.kernels.rule_circuits import circuit_for

        circuit = circuit_for(rule)
        return (len(circuit.gates) + _LOOP_COST if circuit else _WALK_COST).to_bytes(4)

    return int.from_bytes(cached(rule, "cost", build))


def has_circuit(rule: Rule) -> bool:
    """Whether its kernel is vector code, and does not look up each cell."""
    return cost_of(rule.turns[0]) != _WALK_COST


@lru_cache(maxsize=4096, typed=True)
def kernel_for(rule: Rule, weave: int = 1) -> Kernel:
    def build() -> bytes:
        from incubator.kernels import cell_by_cell, rule_circuits, vector
        from incubator.kernels.circuit import Shortcut, with_three_input_gates

        target, circuit = processor.target(), rule_circuits.circuit_for(rule)
        if not circuit:
            assert weave == 1
            return processor.assemble(cell_by_cell.kernel_ir(rule, PLANE_STRIDE))
        shortcuts = rule_circuits.shortcuts_for(rule, circuit)
        if target.has_ternary_gates:
            covered = with_three_input_gates
            circuit = covered(circuit)
            shortcuts = [Shortcut(*map(covered, each)) for each in shortcuts]
        layout = target, PLANE_STRIDE, weave
        return processor.assemble(vector.kernel_ir(circuit, *layout, shortcuts, len(rule.chances)))

    return Kernel(processor.load(cached(rule, weave, build)), weave * cost_of(rule), rule.lookup())


def cached(rule: Rule, part: object, build: Callable[[], bytes]) -> bytes:
    return cache.fetch((rule.wiring, rule.states, part), ["kernels", "rules", "native"], build)
