"""From a rule to a circuit of gates, and from a circuit to machine code.

Every engine runs a rule through one contract:

    kernel(source, target, rows)

`source` and `target` are the addresses of columns. A column is a stack of 64-bit words, each a row
of 64 cells with the leftmost in the lowest bit; further bit planes follow, `PLANE_STRIDE` words
apart. The kernel writes the next generation of `rows` rows. It reads one row above and one below,
and may run on to the next multiple of `WIDEST_LANES` rows.

A kernel knows nothing of what lies beside its column, so each generation spoils one more cell on
every side. An engine gives it a margin, and keeps the middle.
"""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from incubator.native import cache, machine
from incubator.rules import Rule

PLANE_STRIDE = 1552
WIDEST_LANES = machine.WIDEST_LANES


class Kernel(NamedTuple):
    """The address of a kernel, and roughly how many instructions it spends on a vector."""

    address: int
    cost: int


@lru_cache(maxsize=4096)
def kernel_for(rule: Rule) -> Kernel:
    def build() -> bytes:
        from incubator.kernels.rule_circuits import circuit_for
        from incubator.kernels.vector import object_code

        circuit = circuit_for(rule)
        code = object_code(circuit, machine.target(), PLANE_STRIDE)
        return len(circuit.gates).to_bytes(4) + code

    stored = cache.fetch((rule.table, rule.states), Path(__file__).parent, build)
    return Kernel(machine.load(stored[4:]), cost=int.from_bytes(stored[:4]))
