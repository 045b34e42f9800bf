"""Random soups that are the same on every machine and in every release."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from incubator import arguments
from incubator.cells import SpanList
from incubator.cells.cell_set import planes_for
from incubator.cells.span_list import from_array
from incubator.cells.spans import PLANES, SPAN
from incubator.errors import LimitError
from incubator.geometry import Box
from incubator.limits import MAX_COORDINATE
from incubator.memory import require_memory
from incubator.pattern import Pattern, moved_in_phase, require_on_grid, rule_and_topology
from incubator.rules import Rule
from incubator.rules.parser import LIFE
from incubator.topology import PLANE, Topology

DEFAULT_SIDE = 64
_CELLS_AT_A_TIME = 2**18


def soup(
    density: float,
    width: int,
    height: int | None = None,
    *,
    seed: int | None = None,
    rule: Rule | str = LIFE,
    topology: Topology | str | None = None,
) -> Pattern:
    """Return `width` by `height` random cells, each alive with the chance `density`.

    With no height it is square. It starts at (0, 0) on the plane, and is centred on a grid. The
    same `seed` gives the same soup, and a comment records it. It also decides the draws of a rule
    with chance. `rule` is a `Rule` or its text, which may have a grid's suffix. `topology` is a
    `Topology`, a suffix, or a name such as `torus`, which is sized to the cells.

    >>> soup(0.5, 16, seed=1, topology="torus").to_array().shape
    (16, 16)
    """
    density, seed = arguments.number_between("density", density, 0, 1), checked_seed(seed)
    width, height = checked_size(width, width if height is None else height)
    rule, grid = rule_and_topology(rule, topology, PLANE, (width, height))
    box = Box(*grid.centred(width, height), width, height)
    require_on_grid(box, grid)
    # The comment gives the options that make this soup again.
    comment = f"#C A {width}x{height} soup from --random {density} --seed {seed}"
    cells = moved_in_phase(rule, grid, random_cells(box, density, seed, rule), (0, 0), box[:2])
    return Pattern(cells, rule, grid, comments=(comment,), seed=seed)


def checked_seed(seed: int | None) -> int:
    """The seed, or else a new one."""
    if seed is None:
        return int.from_bytes(os.urandom(6))
    return arguments.printable_number("seed", seed, 0)


def seeded(pattern: Pattern, seed: int | None = None) -> Pattern:
    """Under a rule with chance, the `pattern` with this `seed`, or else its own, or a new one."""
    if seed is None and (pattern.seed is not None or not pattern.rule.chances):
        return pattern
    return replace(pattern, seed=checked_seed(seed))


def checked_size(width: int, height: int) -> tuple[int, int]:
    size = arguments.whole_number("width", width, 1), arguments.whole_number("height", height, 1)
    if max(size) > MAX_COORDINATE:
        raise LimitError("a soup's width and height are limited to 2^60")
    return size


def random_cells(box: Box, density: float, seed: int, rule: Rule) -> SpanList:
    width, height = box.width, box.height
    states: Sequence[int] = rule.soup_states or range(1, rule.states)
    spans = min(width * height * density, -(-width // SPAN) * height)
    span_bytes = (PLANES + planes_for(max(states))) * 8
    # The second term keeps a thin soup from drawing for longer than a dense one could.
    needed = max(2 * spans * span_bytes, width * height / 8) + width * 32
    require_memory(int(needed), f"a soup of {width}x{height} cells")

    stream = np.random.PCG64(seed)
    rows = max(1, _CELLS_AT_A_TIME // width)
    bands = []
    for top in range(0, height, rows):
        cells = random_states(stream, min(rows, height - top) * width, density, states)
        bands.append(from_array(cells.reshape(-1, width), box.x, box.y + top))
    return SpanList.stacked(bands)


def random_states(
    stream: "np.random.PCG64", count: int, density: float, states: Sequence[int] = (1,)
) -> NDArray[np.uint8]:
    """Each cell is alive with chance `density`, in any of these states with equal chance.

    Each cell, in reading order, takes one 64-bit word of PCG64's raw stream, which NumPy keeps
    stable. Its top 53 bits say whether the cell is alive, and its remainder says in which state.
    """
    draws, choices = stream.random_raw(count), np.array(states, np.uint8)
    alive = draws >> 11 < round(density * 2**53)
    cells: NDArray[np.uint8] = alive * choices[draws % len(choices) if len(choices) > 1 else 0]
    return cells
