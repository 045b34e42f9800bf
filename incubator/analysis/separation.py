"""Separating cells into the smallest groups that evolve the same apart, for some generations.

Each cell of the first generation starts a group, and `parents` is a union-find forest over those. A
later cell belongs to the group around it. Groups merge if they touch or share a birth.

That leaves contacts: empty cells that lie between groups and stay empty. If one group alone would
give birth there, it depends on the others, and they merge. So a table and its block are one object,
and a bi-block is two. Under a wide rule, cells touch if they are within its range.

The file has the patch that slides past the cells, the trace that merges groups under a 3×3 rule,
the same for a wider one, and then the listing of the groups as objects.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.span_list import from_rows, of_ordered_rows
from incubator.cells.touching import first_cells, flatten, last_up_to, root_of, unite
from incubator.geometry import Box
from incubator.memory import require_memory
from incubator.native import Array2D, Ints, Ints2D, driver
from incubator.native.primitives import OTHER_MIXER, lowest_bit, shift_down
from incubator.pattern import Pattern, with_cells
from incubator.rules import Rule
from incubator.rules.neighbourhood import CENTRE_BIT, PATCHES
from incubator.rules.symmetry import is_hexagonal, touching_cells
from incubator.simulation import Stepper, advance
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
#
# A contact is a row with the group at each of the nine bits of its patch, or `_NO_GROUP` where the
# cell is not alive.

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
    states: int  # A cell that does not live passes through them, as in Generations.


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
        return _separate_widely(pattern, lead, trace_length, on_progress)
    cells, tables = pattern.cells(), _patch_tables(rule)
    # Groups that start whole are traced much faster.
    now = _Generation(cells, first_cells(cells, PLANE, touching=tables.touching)[1])
    trace = _Trace(tables, now.groups.copy(), np.empty(3, np.int64), np.empty(1, np.int64))
    run = None if rule.has_apgcodes else Stepper(pattern, engine="tiles", threads=1)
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
        later = with_cells(pattern, of_ordered_rows(chosen.cells), pattern.generation + lead)
    return later, chosen.cells, trace.parents[chosen.groups]


@lru_cache(maxsize=256)
def _patch_tables(rule: Rule) -> _PatchTables:
    """With no table to say what a group would do alone, every contact merges its groups."""
    table = rule.two_state_table() if rule.has_apgcodes else bytes([1] * len(PATCHES))
    lives, patches = np.frombuffer(table, np.uint8).copy(), np.array(PATCHES)
    part_lives = np.zeros_like(lives)
    for bit in (1 << place for place in range(_PATCH_CELLS)):
        part_lives |= (lives | part_lives)[patches & ~bit] & (patches & bit != 0)
    return _PatchTables(lives, part_lives, touching_cells(rule), rule.states)


def _traced_step(
    now: _Generation, trace: _Trace, run: Stepper | None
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
    x = y = patch = alive = born = count = passed[0] = passed[1] = passed[2] = 0
    # The group that entered the patch last, and the last x at which the patch holds another.
    latest, mixed_until = _NO_GROUP, -FAR
    while True:
        x, patch, alive = x + 1, patch << 1 & WESTERN_CELLS, alive << 1 & WESTERN_CELLS
        if not patch:
            x, y = next_column(cells, passed)
            latest, mixed_until = _NO_GROUP, -FAR
            if y == FAR:
                trace.made[0] = born
                return count
        for row in range(3):
            if enters(cells, passed, row, x, y):
                patch |= 1 << 3 * row
                alive |= (is_given | (cells[passed[row], 2] == 1)) << 3 * row
                entering = before.groups[passed[row]]
                passed[row] += 1
                if latest != entering and latest != _NO_GROUP:
                    mixed_until = x + 2
                latest = entering

        state, group = int(trace.tables.lives[alive]), latest
        if trace.tables.states > 2 and patch & CENTRE_BIT:
            was = cells[passed[1] - 1 - (patch >> 3 & 1), 2]
            state = 1 if was == 1 and state else (was + 1) % trace.tables.states
        lives = state != 0
        if is_given:
            lives = born < len(later) and later[born, 0] == x - 1 and later[born, 1] == y
        if count == len(contacts) or (lives and born == len(later)):
            return _FULL
        touch = lives or patch & CENTRE_BIT != 0
        if x <= mixed_until and (touch or trace.tables.part_lives[alive]):
            counted = trace.tables.touching & (patch if touch else alive)
            group, is_contact = _unite_or_record(
                patch, counted, before.groups, trace, touch, contacts[count]
            )
            count += is_contact
        if lives:
            if not is_given:
                later[born, 0], later[born, 1], later[born, 2] = x - 1, y, state
            after.groups[born] = root_of(trace.parents, group)
            born += 1


def _unite_or_record(
    patch: int, counted: int, groups: Ints, trace: _Trace, touch: bool, contact: NDArray[np.int32]
) -> tuple[int, bool]:
    """Unite the groups of the `counted` cells of a patch if they touch, or else note them.

    Give one of them, and say if they are still several.
    """
    group, are_several = _NO_GROUP, False
    for row in range(3):
        cell = trace.passed[row]
        for bit in range(3 * row, 3 * row + 3):
            contact[bit] = _NO_GROUP
            cell -= patch >> bit & 1
            if counted >> bit & 1:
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


# The same trace for a rule that looks further. It has no table, so an engine steps the cells.


class _Reach(NamedTuple):
    """The cells within so many of a centre. A hexagon lacks two corners of the square."""

    cells: int
    is_hexagon: int


def _separate_widely(
    pattern: Pattern, lead: int, trace_length: int, on_progress: Callable[[], None]
) -> tuple[Pattern, Ints, Ints]:
    """The first trace merges the groups that touch, and each further one those that depend.

    With no apgcodes to find, groups merge if they have any neighbour in common, which is enough.
    """
    rule, parents = pattern.rule, np.arange(pattern.population)
    reach = _Reach(rule.range * (1 if rule.has_apgcodes else 2), is_hexagonal(rule))
    groups_before = None
    while True:
        run, now = Stepper(pattern, threads=1), _Generation(pattern.cells(), parents.copy())
        for age in range(-lead, trace_length):
            if age == 0:
                later, chosen = run.pattern(), now
            _unite_within(now, now, reach, parents)
            if groups_before:
                _unite_within(_next_alone(run.pattern(), now, parents), now, reach, parents)
            run.step()
            after = _Generation(cells := run.pattern().cells(), np.full(len(cells), _NO_GROUP))
            groups, now = _unite_within(after, now, reach, parents), after
            on_progress()
        if groups <= 1 or groups == groups_before or not rule.has_apgcodes:
            return later, chosen.cells, parents[chosen.groups]
        groups_before = groups


def _next_alone(pattern: Pattern, now: _Generation, roots: Ints) -> _Generation:
    """What each group would become alone. They are stepped together, far apart in one column."""
    names, firsts, numbers = np.unique(roots[now.groups], return_index=True, return_inverse=True)
    corners = now.cells[firsts] * (1, 1, 0)
    apart, margin = now.cells - corners[numbers], 2 * pattern.rule.range
    spacing = int(apart[:, 1].max(initial=0)) + 2 * margin
    apart[:, 1] += margin + numbers * spacing
    cells = advance(with_cells(pattern, from_rows(apart)), 1, threads=1).cells()
    numbers = cells[:, 1] // spacing
    cells[:, 1] -= margin + numbers * spacing
    return _Generation(cells + corners[numbers], names[numbers])


@driver
def _unite_within(centres: _Generation, near: _Generation, reach: _Reach, parents: Ints) -> int:
    """Unite the group of each centre, if it has one, with all within reach. Count the groups.

    The stretch of a row that is within reach has room for only one gap that parts two cells, so its
    first and last cells stand for all.
    """
    cells, groups = near
    for cell in range(1, len(cells)):
        is_level = cells[cell, 1] == cells[cell - 1, 1]
        if is_level and cells[cell, 0] - cells[cell - 1, 0] <= reach.cells:
            unite(parents, groups[cell], groups[cell - 1])
    for centre in range(len(centres.cells)):
        x, y, group = centres.cells[centre, 0], centres.cells[centre, 1], centres.groups[centre]
        for dy in range(-reach.cells, reach.cells + 1):
            slant = dy * reach.is_hexagon
            first = last_up_to(cells, x + max(slant, 0) - reach.cells - 1, y + dy) + 1
            last = last_up_to(cells, x + min(slant, 0) + reach.cells, y + dy)
            if first <= last:
                ends = unite(parents, groups[first], groups[last])
                group = ends if group == _NO_GROUP else unite(parents, group, ends)
        centres.groups[centre] = group
    return flatten(parents)


# From groups of cells to objects, each of which is a place and one of a few distinct shapes.

_END = -1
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
            mixed += rows[end, 0] + (rows[end, 1] << 20) + (rows[end, 2] << 40)
            mixed *= OTHER_MIXER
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
