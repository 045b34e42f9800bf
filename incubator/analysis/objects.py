"""The objects of any pattern, where they are now, whether or not it has settled.

A census traces its ash for longer and longer, until every group repeats and none collide. Here no
trace may get that far, so each proposes the groups that do repeat, and the longest has first choice
of the cells. A ship would drag whatever it hits into its own group. So the ships that are found are
taken away, and the rest is traced again without them. What no trace claims is active.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.ash import LEAST_TRACE_LENGTH, TRACE_GROWTH, Ash
from incubator.analysis.cycles import find_cycle
from incubator.analysis.measures import is_plain_torus, unrolled
from incubator.analysis.object_types import LONGEST_LISTED_PERIOD, ObjectType, identify
from incubator.analysis.report import has_walls, kind_of, without_notes
from incubator.analysis.separation import objects_of, separate
from incubator.cells import NO_CELLS
from incubator.cells.span_list import SpanList, from_rows
from incubator.cells.touching import components, first_cells
from incubator.errors import GridError, RuleError
from incubator.geometry import Box
from incubator.limits import MAX_COORDINATE
from incubator.native import Ints
from incubator.pattern import Pattern, checked_pattern, require_true_states, rule_period, with_cells
from incubator.rules.symmetry import touching_cells
from incubator.simulation import advance
from incubator.topology import PLANE, Topology

_USUAL_TRACE, _PERIODS_TRACED = 512, 8  # A pattern that repeats as a whole is traced for longer.
_MOST_CELLS_TRACED = 2**24  # Over all the generations of one trace.
_LONGEST_LONE_PERIOD = 8  # Of a group of touching cells that is watched with no trace.
_MOST_PASSES = 4


class Part(NamedTuple):
    """One object of a pattern.

    `kind` is still_life, oscillator, spaceship or active, and `pattern` has its cells where they
    are. A ship moves by `displacement` in each `period`. An active part has none of those two, and
    no `apgcode`.
    """

    apgcode: str | None
    kind: str
    period: int | None
    displacement: tuple[int, int] | None
    pattern: Pattern


def objects(pattern: Pattern) -> list[Part]:
    """Split a `pattern` as a census does. Return its parts, in the order of their first cells.

    Each part repeats when it is alone, even if it will later hit another, or else is `active`.

    >>> [part.apgcode for part in objects(named("toad") | named("glider").shift(9, 9))]
    ['xp2_7e', 'xq4_153']
    """
    return Separated.of(pattern).parts()


class Copies(NamedTuple):
    """Objects of one type that are now `age` generations past its first phase.

    Each of `places` is a row of x, y, 0, by which one of them is moved.
    """

    type: ObjectType
    age: int
    places: Ints

    def rows_at(self, age: int, grid: Topology) -> Ints:
        """[object, cell] is an x, y and state, so many generations on. They wrap on a torus."""
        rows: Ints = self.places[:, None] + self.type.rows_at(self.age + age)
        for axis, side in enumerate((grid.width, grid.height) if grid.kind == "torus" else ()):
            if side:
                rows[..., axis] = (rows[..., axis] - grid.box[axis]) % side + grid.box[axis]
        return rows

    def can_repeat_on(self, grid: Topology) -> NDArray[np.bool_]:
        """Whether each repeats on a grid as it does on the plane. A ship may yet hit a wall."""
        can, cycle = np.ones(len(self.places), bool), self.type.cycle
        if grid.kind == "torus" and len(can):  # On a small one, an object meets itself.
            one = self._replace(places=self.places[:1])
            now, then = (from_rows(one.rows_at(age, grid)[0]) for age in (0, cycle.period))
            alone = Pattern(now, self.type.phases[0].rule, grid)
            can &= advance(alone, cycle.period, engine="tiles", threads=1).packed == then
        elif grid.has_edges and not cycle.moves:
            for axis, side in enumerate((grid.width, grid.height)):
                _, least, most = self.type.trajectory[3 * axis : 3 * axis + 3]
                offsets = self.places[:, axis] - grid.box[axis]
                can &= (not side) | ((offsets + least >= 0) & (offsets + most < side))
        return can


class Separated(NamedTuple):
    """A `pattern` as the objects that repeat, and the cells that are left."""

    pattern: Pattern
    repeating: list[Copies]
    active: Pattern

    @classmethod
    def of(cls, pattern: Pattern) -> "Separated":
        """A History or Super pattern with no walls is taken as its live cells."""
        require_true_states(checked_pattern(pattern))
        plain = without_notes(pattern)
        rest = pattern = replace(pattern if has_walls(plain) else plain, comments=())
        _require_separable(pattern)
        found: list[Copies] = []
        for passes_left in reversed(range(_MOST_PASSES if pattern else 0)):
            claimed, is_whole = _claimed(rest)
            ships = [each for each in claimed if each.type.cycle.moves]
            if is_whole:
                return cls(pattern, found + claimed, with_cells(pattern, NO_CELLS))
            if not (taken := ships if ships and passes_left else claimed):
                break
            found += taken
            rows = [each.rows_at(0, pattern.topology).reshape(-1, 3) for each in taken]
            rest -= with_cells(rest, from_rows(np.concatenate(rows)))
        return cls(pattern, found, rest)

    def parts(self) -> list[Part]:
        parts = [part for copies in self.repeating for part in self.parts_of(copies)]
        rows = [copies.rows_at(0, self.pattern.topology) for copies in self.repeating]
        for part in self.active_parts():
            parts.append(part)
            rows.append(part.pattern.cells()[None])
        order = np.lexsort(np.hstack([*map(_first_cells, rows)])).tolist() if rows else []
        return [parts[index] for index in order]

    def parts_of(self, copies: Copies) -> list[Part]:
        (kind, age, places), rule, grid = copies, self.pattern.rule, self.pattern.topology
        code, cycle = kind.apgcode if rule.has_apgcodes else None, kind.cycle
        name, displacement = kind_of(kind.phases[0], cycle), cycle[1:] if cycle.moves else None
        placed = _moved_to_each(from_rows(kind.rows_at(age)), places)
        if grid.kind == "torus":
            rows = copies.rows_at(0, grid)
            placed = [
                cells if grid.holds(cells.bounds) else from_rows(wrapped)
                for cells, wrapped in zip(placed, rows, strict=True)
            ]
        now = self.pattern.generation
        return [
            Part(code, name, cycle.period, displacement, Pattern(cells, rule, grid, now))
            for cells in placed
        ]

    def active_parts(self) -> list[Part]:
        """Cells that will interact at once are in one, and so are those that touch over a seam."""
        if not (active := self.active):
            return []
        joined = separate(replace(active, topology=PLANE), LEAST_TRACE_LENGTH, lambda: None)[2]
        groups = components(active.packed, active.topology, joined)
        return [Part(None, "active", None, None, with_cells(active, each)) for each in groups]


def _first_cells(rows: Ints) -> Ints:
    """From [object, cell], a row of the x of each object's first cell, and a row of its y."""
    top = rows[..., 1].min(axis=1)
    left = rows[..., 0].min(axis=1, where=rows[..., 1] == top[:, None], initial=MAX_COORDINATE)
    return np.array([left, top])


def _moved_to_each(shape: SpanList, places: Ints) -> list[SpanList]:
    """What `moved` gives for each place, in a third of its time."""
    spans = np.repeat(shape.spans[None], len(places), axis=0)
    spans[..., :2] += places[:, None, :2]
    xs, ys = (places[:, :2] + shape.bounds[:2]).T.tolist()
    population, highest, (_, _, width, height) = shape.population, shape.highest_state, shape.bounds
    return [
        SpanList(its, (population, highest, x, y, width, height))
        for its, x, y in zip(spans, xs, ys, strict=True)
    ]


def _require_separable(pattern: Pattern) -> None:
    rule, grid = pattern.rule, pattern.topology
    if rule.chances:
        raise RuleError(f"{rule} has no objects, since what its cells do is left to chance")
    if grid.kind not in ("infinite", "bordered") and not is_plain_torus(grid):
        raise GridError(
            f"objects are told apart on the plane, a bordered grid or a plain torus, not on {grid}"
        )
    if grid.has_edges and (rule.fills_empty_space or not rule.is_uniform):
        raise RuleError(
            f"on a grid, {rule} has no objects, since it fills empty space or depends on time or "
            "place"
        )


def _claimed(pattern: Pattern) -> tuple[list[Copies], bool]:
    """Objects that share no cell, and whether they are the whole pattern."""
    ashes, is_settled = _traces(pattern)
    ages = [pattern.generation - ash.pattern.generation for ash in ashes]

    def objects_in(ash: Ash, age: int) -> Iterator[Copies]:
        return _by_type([(each, age) for each in ash.types], ash.type_ids, ash.places)

    last, age = ashes[-1], ages[-1]
    is_free_ash = is_settled and not pattern.topology.has_edges and last.last_collision(age) is None
    if is_free_ash and last.at(age) == pattern.packed.listed():
        return [*objects_in(last, age)], True
    unclaimed, claimed = _Unclaimed(pattern), []
    for proposed in chain(*map(objects_in, ashes[::-1], ages[::-1]), _lone_groups(pattern)):
        if len((copies := unclaimed.take(proposed)).places):
            claimed.append(copies)
        if not unclaimed.count:
            break
    return claimed, not unclaimed.count


def _on_the_plane(pattern: Pattern) -> tuple[Pattern, Box | None]:
    """The same cells, and for a torus, its copies too and the box that holds one of them."""
    grid = pattern.topology
    if grid.kind != "torus":
        return replace(pattern, topology=PLANE), None
    x, width = (grid.box.x, grid.width) if grid.width else (-MAX_COORDINATE, 2 * MAX_COORDINATE)
    y, height = (grid.box.y, grid.height) if grid.height else (-MAX_COORDINATE, 2 * MAX_COORDINATE)
    return replace(unrolled(pattern), generation=pattern.generation), Box(x, y, width, height)


def _traces(pattern: Pattern) -> tuple[list[Ash], bool]:
    """The ash of each length of trace, and whether the last has settled."""
    plane, box = _on_the_plane(pattern)
    ashes, length, longest = [], LEAST_TRACE_LENGTH, _USUAL_TRACE
    while True:
        ashes.append(ash := Ash.of(plane, length, within=box))
        if not len(ash.unproved) and ash.last_collision(0) is None:
            return ashes, True
        if length == _USUAL_TRACE and not pattern.topology.has_edges:
            cycle = find_cycle(pattern, LONGEST_LISTED_PERIOD, lambda: None)
            longest = min(_PERIODS_TRACED * cycle.period, LONGEST_LISTED_PERIOD) if cycle else 0
        if length >= longest:
            return ashes, False
        length *= TRACE_GROWTH
        # A pattern that explodes is far larger by the end of a trace.
        if plane.population * length > _MOST_CELLS_TRACED or (
            advance(plane, length, threads=1).population * length > _MOST_CELLS_TRACED
        ):
            return ashes, False


def _lone_groups(pattern: Pattern) -> Iterator[Copies]:
    """The groups that repeat alone, however soon something will hit them.

    Those of cells that interact now are tried first, and then those of cells that touch.
    """
    plane, box = _on_the_plane(pattern)
    _, cells, interacting = separate(plane, 1, lambda: None)
    for groups in interacting, _touching(cells, plane):
        offsets = cells[groups, :2] - (box or plane.bounds)[:2]
        is_inside = ((offsets >= 0) & (offsets < (box or plane.bounds)[2:])).all(axis=1)
        shapes, shape_ids, places = objects_of(plane, cells[is_inside], groups[is_inside])
        yield from _by_type([_alone(shape, plane) for shape in shapes], shape_ids, places)


def _touching(cells: Ints, like: Pattern) -> Ints:
    """For each cell, the first of its component. On hexagons, not all that seem to touch do."""
    return first_cells(cells, like.topology, touching=touching_cells(like.rule))[1]


def _alone(shape: bytes, like: Pattern) -> tuple[ObjectType | None, int]:
    """A group's type and age. One that lacks a detached spark has it again a generation later."""
    parity = like.generation % rule_period(like).t
    if kind := identify(shape, like.rule, PLANE, parity, _LONGEST_LONE_PERIOD):
        return kind, 0
    cells = from_rows(np.frombuffer(shape, np.int64).reshape(-1, 3))
    later = advance(with_cells(like, cells), 1, threads=1)
    return ObjectType.of(later, _LONGEST_LONE_PERIOD), -1


def _by_type(
    types: list[tuple[ObjectType | None, int]], type_ids: Ints, places: Ints
) -> Iterator[Copies]:
    order = type_ids.argsort(kind="stable")
    starts = np.searchsorted(type_ids[order], np.arange(len(types) + 1)).tolist()
    for type_id, (kind, age) in enumerate(types):
        if kind and kind.population_range[0]:
            yield Copies(kind, age, places[order[starts[type_id] : starts[type_id + 1]]])


class _Unclaimed:
    """The cells of a pattern that no object has yet. A cell's key is its rank in reading order."""

    def __init__(self, pattern: Pattern) -> None:
        self._grid, self._cells = pattern.topology, pattern.cells()
        self._xs, self._ys = (np.unique(self._cells[:, axis]) for axis in range(2))
        self._keys, self.count = self._keys_of(self._cells), len(self._cells)
        self._is_free = np.ones(self.count, bool)
        self._groups = _touching(self._cells, pattern)
        self._sizes = np.bincount(self._groups)

    def take(self, copies: Copies) -> Copies:
        """The copies whose cells are all here and free, touch no others, and can repeat here."""
        rows = copies.rows_at(0, self._grid)
        indexes = self._keys.searchsorted(self._keys_of(rows)).clip(max=len(self._keys) - 1)
        fits = ((self._cells[indexes] == rows).all(axis=2) & self._is_free[indexes]).all(axis=1)
        groups = np.sort(self._groups[indexes], axis=1)
        is_first = np.diff(groups, axis=1, prepend=-1) != 0
        fits &= (self._sizes[groups] * is_first).sum(axis=1) == rows.shape[1]
        used = np.sort(indexes[fits], axis=None)
        if len(shared := used[1:][used[1:] == used[:-1]]):  # Two ships may want one spark.
            fits &= ~np.isin(indexes, shared).any(axis=1)
        fits[fits] = copies._replace(places=copies.places[fits]).can_repeat_on(self._grid)
        self._is_free[indexes[fits]] = False
        self.count -= indexes[fits].size
        return copies._replace(places=copies.places[fits])

    def _keys_of(self, rows: Ints) -> Ints:
        across, down = self._xs.searchsorted(rows[..., 0]), self._ys.searchsorted(rows[..., 1])
        keys: Ints = down * len(self._xs) + across
        return keys
