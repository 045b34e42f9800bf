"""Separating cells into the smallest groups that evolve the same apart, for some generations.

Each cell of the first generation starts a group, and `parents` is a union-find forest over those. A
later cell belongs to the group around it. Groups merge if they touch or share a birth.

That leaves contacts: empty cells that lie between groups and stay empty. A contact is a row with
the group at each of the nine bits of its patch, or `_NO_GROUP`. If one group alone would give birth
there, it depends on the others, and they merge. So a table and its block are one object, and a
bi-block is two.

The file has the patch that slides past the cells, then the trace that merges groups, and then the
listing of the groups as objects.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.object_types import touching_cells
from incubator.cells.span_list import of_pieces
from incubator.cells.touching import first_cells, flatten, root_of, unite
from incubator.geometry import Box
from incubator.memory import require_memory
from incubator.native import Array2D, Ints, Ints2D, driver
from incubator.native.primitives import lowest_bit, shift_down
from incubator.pattern import Pattern, with_cells
from incubator.rules import Rule
from incubator.rules.neighbourhood import CENTRE_BIT, PATCHES
from incubator.simulation import Simulation
from incubator.topology import PLANE

# Sliding a 3×3 patch past a list of cells, so that empty space costs nothing.
#
# The cells are rows of x, y, state in reading order. The patch moves east along a row of centres,
# and jumps when it is empty. `passed` counts the cells that have entered its bottom, middle and top
# row.

WESTERN_CELLS = 0b110110110
FAR = 2**62


def next_column(cells: Ints, passed: Ints) -> tuple[int, int]:
    """The next column of three, in reading order, that holds a cell. Its y is `FAR` at the end."""
    x, y = FAR, FAR
    for row in range(3):
        if passed[row] < len(cells):
            its_x, its_y = cells[passed[row], 0], cells[passed[row], 1] - 1 + row
            if its_y < y or (its_y == y and its_x < x):
                x, y = its_x, its_y
    return x, y


def enters(cells: Ints, passed: Ints, row: int, x: int, y: int) -> bool:
    """Whether the next cell for this row of the patch is in the column of three at (x, y)."""
    cell = passed[row]
    return bool(cell < len(cells) and cells[cell, 0] == x and cells[cell, 1] == y + 1 - row)


@driver
def note_patches(cells: Ints2D, centres: Box, passed: Ints, seen: NDArray[np.uint8]) -> int:
    """Mark each patch of cells in state 1 whose centre is in a box, and in no higher state."""
    x = y = occupied = alive = 0
    passed[0] = passed[1] = passed[2] = 0
    while True:
        x, occupied, alive = x + 1, occupied << 1 & WESTERN_CELLS, alive << 1 & WESTERN_CELLS
        if not occupied:
            x, y = next_column(cells, passed)
            if y == FAR:
                return 0
        for row in range(3):
            if enters(cells, passed, row, x, y):
                occupied |= 1 << 3 * row
                alive |= (cells[passed[row], 2] == 1) << 3 * row
                passed[row] += 1
        is_inside = 0 <= x - 1 - centres.x < centres.width and 0 <= y - centres.y < centres.height
        if is_inside and not (occupied ^ alive) & CENTRE_BIT:
            seen[alive] = 1


# Tracing the groups from one generation to the next.

_NO_GROUP = -1
_PATCH_CELLS = 9
_LEAD_DIVISOR = 4  # A trace starts this much of its length early.
_BYTES_PER_CELL = 200  # For tracing a cell, and for listing its object.
_FULL = -1


class _Generation(NamedTuple):
    """Rows of x, y, state in reading order, and the group of each."""

    cells: Ints2D
    groups: Ints


class _PatchTables(NamedTuple):
    lives: NDArray[np.uint8]  # For each patch, whether its centre is alive next.
    part_lives: NDArray[np.uint8]  # Whether it would be with only some of the patch's cells.
    touching: int  # The cells of a patch that count.


class _Trace(NamedTuple):
    tables: _PatchTables
    parents: Ints
    passed: Ints
    made: Ints  # One number: the cells that the next generation has.


def separate(
    pattern: Pattern, trace_length: int, on_progress: Callable[[], None]
) -> tuple[Pattern, Ints, Ints]:
    """A slightly later pattern, its rows of x, y, state, and a number for the group of each.

    Those groups do not interact for the next `trace_length` generations. The generations before
    are traced so that each detached spark joins the group that made it.
    """
    require_memory(_BYTES_PER_CELL * pattern.population, "telling the objects apart")
    rule, lead = pattern.rule, trace_length // _LEAD_DIVISOR
    if pattern.topology.has_edges:
        return pattern, *_cut_at_gaps(pattern, trace_length)
    if rule.range > 1:
        return _group_by_distance(pattern, lead, trace_length)
    cells, tables = pattern.cells(), _patch_tables(rule)
    # Groups that start whole are traced much faster. On hexagons, not all that seem to touch do.
    is_square = tables.touching == PATCHES[-1]
    now = _Generation(cells, first_cells(cells, PLANE)[1] if is_square else np.arange(len(cells)))
    trace = _Trace(tables, now.groups.copy(), np.empty(3, np.int64), np.empty(1, np.int64))
    run = None if rule.has_apgcodes else Simulation(pattern, engine="tiles", threads=1)
    contacts = []
    for age in range(-lead, trace_length):
        if age == 0:
            chosen = now
            later = run.pattern() if run else pattern
        now, found = _traced_step(now, trace, run)
        contacts.append(found)
        on_progress()
    _unite_dependent(np.concatenate(contacts), trace.parents, tables.lives)
    if lead and not run:
        later = with_cells(pattern, of_pieces(chosen.cells.copy()), pattern.generation + lead)
    return later, chosen.cells, trace.parents[chosen.groups]


@lru_cache(maxsize=256)
def _patch_tables(rule: Rule) -> _PatchTables:
    """With no table to say what a group would do alone, every contact merges its groups."""
    table = rule.two_state_table() if rule.has_apgcodes else bytes([1] * len(PATCHES))
    lives, patches = np.frombuffer(table, np.uint8).copy(), np.array(PATCHES)
    part_lives = np.zeros_like(lives)
    for bit in (1 << place for place in range(_PATCH_CELLS)):
        part_lives |= (lives | part_lives)[patches & ~bit] & (patches & bit != 0)
    return _PatchTables(lives, part_lives, touching_cells(rule))


def _traced_step(
    now: _Generation, trace: _Trace, run: Simulation | None
) -> tuple[_Generation, NDArray[np.int32]]:
    """The next generation, from a run if there is one or else from the table, and the contacts."""
    if run:
        run.step()
    room = len(now.cells) * 5 // 4 + 64
    while True:
        cells = run.pattern().cells() if run else np.empty((room, 3), np.int64)
        after = _Generation(cells, np.empty(len(cells), np.int64))
        contacts = np.empty((room, _PATCH_CELLS), np.int32)
        if (count := _trace(now, after, run is not None, trace, contacts)) != _FULL:
            made = trace.made[0]
            return _Generation(cells[:made], after.groups[:made]), contacts[:count].copy()
        room *= 2


def _group_by_distance(
    pattern: Pattern, lead: int, trace_length: int
) -> tuple[Pattern, Ints, Ints]:
    """In squares of twice the range, cells can interact only if their squares touch."""
    side, run = 2 * pattern.rule.range, Simulation(pattern, threads=1)
    visited = set()
    for age in range(-lead, trace_length + 1):
        if age == 0:
            chosen = run.pattern()
        visited |= {
            *map(tuple, np.unique(run.pattern().cells()[:, 1::-1] // side, axis=0).tolist())
        }
        run.step()
    rows, squares = chosen.cells(), np.array(sorted(visited), np.int64).reshape(-1, 2)
    _, groups = first_cells(squares[:, ::-1].copy(), pattern.topology)
    _, numbers = np.unique(
        np.vstack([squares, rows[:, 1::-1] // side]), axis=0, return_inverse=True
    )
    return chosen, rows, groups[numbers.reshape(-1)[len(squares) :]]


def _cut_at_gaps(pattern: Pattern, trace_length: int) -> tuple[Ints, Ints]:
    """On a tube or a strip, cut at each gap too wide for the two sides to interact in time."""
    rows = pattern.cells()
    along = rows[:, 1 if pattern.topology.width else 0]
    used = np.unique(along)
    cuts = used[1:][np.diff(used) > 2 * (trace_length + 1) * pattern.rule.range]
    return rows, np.searchsorted(cuts, along, "right")


@driver
def _trace(
    before: _Generation,
    after: _Generation,
    is_given: int,
    trace: _Trace,
    contacts: Array2D[np.int32],
) -> int:
    """Give the next generation its groups, and its cells unless they are given. List the contacts,
    and count them. If either has no room it gives `_FULL`, and may be tried again.
    """
    cells, passed, later = before.cells, trace.passed, after.cells
    x = y = patch = born = count = passed[0] = passed[1] = passed[2] = 0
    # The group that entered the patch last, and the last x at which the patch holds another.
    latest, mixed_until = _NO_GROUP, -FAR
    while True:
        x, patch = x + 1, patch << 1 & WESTERN_CELLS
        if not patch:
            x, y = next_column(cells, passed)
            latest, mixed_until = _NO_GROUP, -FAR
            if y == FAR:
                trace.made[0] = born
                return count
        for row in range(3):
            if enters(cells, passed, row, x, y):
                patch |= 1 << 3 * row
                entering = before.groups[passed[row]]
                passed[row] += 1
                if latest != entering and latest != _NO_GROUP:
                    mixed_until = x + 2
                latest = entering

        lives, group = trace.tables.lives[patch] != 0, latest
        if is_given:
            lives = born < len(later) and later[born, 0] == x - 1 and later[born, 1] == y
        if count == len(contacts) or (lives and born == len(later)):
            return _FULL
        touch = lives or patch & CENTRE_BIT != 0
        if x <= mixed_until and (touch or trace.tables.part_lives[patch]):
            group, is_contact = _unite_or_record(
                patch, before.groups, trace, touch, contacts[count]
            )
            count += is_contact
        if lives:
            if not is_given:
                later[born, 0], later[born, 1], later[born, 2] = x - 1, y, 1
            after.groups[born] = root_of(trace.parents, group)
            born += 1


def _unite_or_record(
    patch: int, groups: Ints, trace: _Trace, touch: bool, contact: NDArray[np.int32]
) -> tuple[int, bool]:
    """Unite the groups in a patch if they touch, or else note them.

    Give one of them, and say if they are still several.
    """
    group, are_several = _NO_GROUP, False
    for row in range(3):
        cell = trace.passed[row]
        for bit in range(3 * row, 3 * row + 3):
            contact[bit] = _NO_GROUP
            cell -= patch >> bit & 1
            if (patch & trace.tables.touching) >> bit & 1:
                contact[bit] = other = root_of(trace.parents, groups[cell])
                if group != _NO_GROUP and other != group:
                    are_several = not touch
                    other = unite(trace.parents, group, other) if touch else other
                group = other
    return group, are_several


@driver
def _unite_dependent(contacts: Array2D[np.int32], parents: Ints, table: NDArray[np.uint8]) -> int:
    """Unite groups that depend on others. Contacts of two go first, since those are unambiguous."""
    most_groups = 2
    while most_groups:
        changed = False
        for contact in contacts:
            changed |= _unite_if_dependent(contact, parents, table, most_groups)
        most_groups = 2 if changed else _PATCH_CELLS * (most_groups == 2)
    return flatten(parents)


def _unite_if_dependent(
    contact: NDArray[np.int32], parents: Ints, table: NDArray[np.uint8], most_groups: int
) -> bool:
    unseen = 0
    for bit in range(_PATCH_CELLS):
        if contact[bit] != _NO_GROUP:
            contact[bit] = root_of(parents, contact[bit])
            unseen |= 1 << bit
    group, groups, depends = 0, 0, False
    while unseen:
        group, alone = contact[lowest_bit(unseen)], 0
        for bit in range(_PATCH_CELLS):
            alone |= (contact[bit] == group) << bit
        unseen, groups, depends = unseen ^ alone, groups + 1, depends or table[alone] != 0
    if not (depends and 1 < groups <= most_groups):
        return False
    for other in contact:
        if other != _NO_GROUP:
            unite(parents, group, other)
    return True


# From groups of cells to objects, each of which is a place and one of a few distinct shapes.

_END = -1
_MIXER = 0x5851F42D4C957F2D
_ROW_BYTES = 24


class Objects(NamedTuple):
    """Object k is `shapes[shape_ids[k]]` at `places[k]`, in the order of their first cells.

    A shape is the bytes of rows of x, y, state. A place is such a row too, with 0 for its state.
    """

    shapes: list[bytes]
    shape_ids: Ints
    places: Ints


class _ShapeTables(NamedTuple):
    heads: Ints  # The first cell of each group.
    nexts: Ints  # The next cell in the group of each.
    buckets: Ints  # A hash table of shape numbers, counted from 1.
    shape_rows: Ints2D  # The rows of each shape in turn.
    shape_starts: Ints  # Where each begins, and where the last ends.
    shape_ids: Ints
    places: Ints2D


def objects_of(pattern: Pattern, cells: Ints, groups: Ints) -> Objects:
    """The objects, from rows of x, y, state in reading order and the group of each."""
    count, grid = len(cells), pattern.topology
    tables = _ShapeTables(
        np.full(groups.max(initial=0) + 1, _END),
        np.empty(count, np.int64),
        np.zeros(2 << count.bit_length(), np.int64),
        np.empty((count, 3), np.int64),
        np.zeros(count + 2, np.int64),
        np.empty(count, np.int64),
        np.empty((count, 3), np.int64),
    )
    # A shape keeps its place across a grid, and in the rule's period, which an even move keeps.
    freedom = not grid.width, not grid.height, -2 if pattern.rule.period.depends_on_place else -1
    objects = _list_objects(cells, groups, freedom, tables)
    shape_ids = tables.shape_ids[:objects]
    starts = tables.shape_starts[: shape_ids.max(initial=-1) + 2].tolist()
    rows = tables.shape_rows[: starts[-1]].tobytes()
    shapes = [rows[_ROW_BYTES * start : _ROW_BYTES * end] for start, end in pairwise(starts)]
    return Objects(shapes, shape_ids, tables.places[:objects])


@driver
def _list_objects(
    cells: Ints2D, groups: Ints, freedom: tuple[int, int, int], tables: _ShapeTables
) -> int:
    heads, nexts, buckets, rows, starts, shape_ids, places = tables
    for cell in range(len(cells) - 1, -1, -1):
        nexts[cell], heads[groups[cell]] = heads[groups[cell]], cell
    objects = shapes = 0
    for first in range(len(cells)):
        if heads[groups[first]] != first:
            continue
        x, y = cells[first, 0] * freedom[0] & freedom[2], cells[first, 1] * freedom[1] & freedom[2]
        # Its rows go where the next new shape's would, and stay there if it is one.
        cell, end, mixed = first, starts[shapes], 0
        while cell != _END:
            rows[end, 0], rows[end, 1], rows[end, 2] = (
                cells[cell, 0] - x,
                cells[cell, 1] - y,
                cells[cell, 2],
            )
            mixed = (mixed + rows[end, 0] + (rows[end, 1] << 20) + (rows[end, 2] << 40)) * _MIXER
            cell, end = nexts[cell], end + 1
        starts[shapes + 1] = end
        bucket = shift_down(mixed, 32) & len(buckets) - 1
        while buckets[bucket] and not _are_equal(rows, starts, buckets[bucket] - 1, shapes):
            bucket = bucket + 1 & len(buckets) - 1
        if not buckets[bucket]:
            shapes += 1
            buckets[bucket] = shapes
        shape_ids[objects] = buckets[bucket] - 1
        places[objects, 0], places[objects, 1], places[objects, 2] = x, y, 0
        objects += 1
    return objects


def _are_equal(rows: Ints, starts: Ints, one: int, other: int) -> bool:
    length = starts[one + 1] - starts[one]
    differs = length ^ starts[other + 1] - starts[other]
    for row in range(0 if differs else length):
        for column in range(3):
            differs |= rows[starts[one] + row, column] ^ rows[starts[other] + row, column]
    return not differs
