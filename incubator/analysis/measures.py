"""What hunters measure of a still life, an oscillator or a spaceship, as LifeViewer defines it.

`measures_of` gives the heat, volatility and the like, from the object's phases. `rule_ranges` gives
the rules in which it works, from the patches that occur in those phases.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import and_
from typing import NamedTuple

import numpy as np

from incubator.analysis.cycles import prime_factors
from incubator.analysis.object_types import ObjectType
from incubator.analysis.separation import FAR, note_patches
from incubator.cells import Cells
from incubator.cells.cell_set import SYMMETRIC_DIFFERENCE, UNION
from incubator.cells.span_list import at_origin, from_rows, of_pieces
from incubator.cells.spans import PLANES, X, Y
from incubator.geometry import TRANSFORMS, Box
from incubator.pattern import Pattern, rule_period, with_cells
from incubator.rules.neighbourhood import PATCHES
from incubator.rules.ranges import ends_keeping
from incubator.rules.symmetry import is_hexagonal
from incubator.topology import Topology


class Measures(NamedTuple):
    population_range: tuple[int, int]
    box: tuple[int, int]
    heat: float
    volatility: float | None
    strict_volatility: float | None
    temperature: float | None
    mod: int | None


def measures_of(kind: ObjectType) -> Measures:
    (period, dx, dy), phases = kind.cycle, kind.phases
    first, cells = phases[0], [phase.packed for phase in phases]
    changes = [_changed(*pair) for pair in pairwise([*cells, cells[0].moved(dx, dy)])]
    heat = sum(each.population for each in changes) / period
    volatility = strict = temperature = None
    if kind.cycle.moves:
        width, height = (max(each.bounds[axis] for each in cells) for axis in (2, 3))
    else:
        active = _union(cells)
        width, height = active.bounds[2:]
        if period > 1 and active.population:
            volatility = _union(changes).population / active.population
            strict = _with_the_full_period(phases).population / active.population
            temperature = None if first.topology.has_edges else heat / active.population
    box = width, height
    return Measures(kind.population_range, box, heat, volatility, strict, temperature, _mod(kind))


def _union(parts: list[Cells]) -> Cells:
    """By halves, so that the large unions are few."""
    if len(parts) == 1:
        return parts[0]
    return _union(parts[: len(parts) // 2]).combined(_union(parts[len(parts) // 2 :]), UNION)


def _changed(before: Cells, after: Cells) -> Cells:
    """The cells whose state differs."""
    planes = max(before.highest_state, after.highest_state).bit_length()
    if planes <= 1:
        return before.combined(after, SYMMETRIC_DIFFERENCE)
    pairs = ((_plane(before, plane), _plane(after, plane)) for plane in range(planes))
    return _union([_changed(*pair) for pair in pairs])


def _plane(cells: Cells, plane: int) -> Cells:
    spans = cells.listed().spans
    is_there = PLANES + plane < spans.shape[1]
    return of_pieces(spans[: len(spans) * is_there].take([X, Y, PLANES + plane * is_there], axis=1))


def _with_the_full_period(phases: tuple[Pattern, ...]) -> Pattern:
    """A cell has a shorter period only if it repeats after the period over one of its primes."""
    varying = []
    for prime in set(prime_factors(len(phases))):
        pairs = zip(phases, phases[len(phases) // prime :], strict=False)
        cells = _union([_changed(one.packed, other.packed) for one, other in pairs])
        varying.append(with_cells(phases[0], cells))
    return reduce(and_, varying)


def _mod(kind: ObjectType) -> int | None:
    (period, dx, dy), first = kind.cycle, kind.phases[0]
    rule = first.rule
    if rule.neighbourhood == "hexagonal" or is_hexagonal(rule) or rule.period.depends_on_place:
        return None
    turns = [each for each in TRANSFORMS.values() if each.of_point(dx, dy) == (dx, dy)]
    step = rule_period(first).t
    for parts in (4, 2):
        if period % (parts * step) == 0:
            later = at_origin(kind.phases[period // parts].packed)
            if any(at_origin(first.packed.transformed(turn)) == later for turn in turns):
                return period // parts
    return period


# The least and the most rule under which an object behaves just as it does under its own.

_EVERYWHERE = Box(-FAR // 2, -FAR // 2, FAR, FAR)
Ends = tuple[str, str]


def rule_ranges(phases: Sequence[Pattern]) -> tuple[Ends | None, Ends | None]:
    """The outer-totalistic range and the isotropic one, where there are such."""
    rule, grid = phases[0].rule, phases[0].topology
    is_a_patch_rule = rule.range == 1 and rule.is_uniform
    if not is_a_patch_rule or not (grid.kind in ("infinite", "bordered") or is_plain_torus(grid)):
        return None, None
    seen, passed = np.zeros((2, len(PATCHES)), np.uint8), np.empty(3, np.int64)
    for phase in phases:
        is_inverted = rule.fills_empty_space and not grid.has_edges
        if is_inverted and rule.background_alternates:
            is_inverted = phase.generation % 2 == 1
        cells = (unrolled(phase) if is_plain_torus(grid) else phase).cells()
        note_patches(cells, _centres(grid), passed, seen[int(is_inverted)])
        seen[int(is_inverted), 0] = 1
    seen[0, 0] = 1  # B0 decides what the background is.
    patches = (seen[0] | seen[1, ::-1]).tobytes()
    return ends_keeping(rule, patches, lettered=False), ends_keeping(rule, patches, lettered=True)


def _centres(grid: Topology) -> Box:
    x, width = grid.box[::2] if grid.width else _EVERYWHERE[::2]
    y, height = grid.box[1::2] if grid.height else _EVERYWHERE[1::2]
    return Box(x, y, width, height)


def is_plain_torus(grid: Topology) -> bool:
    return grid.kind == "torus" and grid == Topology("torus", grid.width, grid.height)


def unrolled(pattern: Pattern) -> Pattern:
    """A torus on the plane, with copies all round it, so that no object is cut by a seam."""
    width, height = pattern.topology.width, pattern.topology.height
    copies = [(x, y, 0) for x in {-width, 0, width} for y in {-height, 0, height}]
    rows = (np.array(copies)[:, None] + pattern.cells()).reshape(-1, 3)
    return Pattern(from_rows(rows), pattern.rule, Topology())
