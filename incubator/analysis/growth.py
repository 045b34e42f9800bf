"""Steady growth: what `analyze` says of it, and Catagolue's `yl` codes.

The first half of the file finds the guns and puffers in a pattern. `Steady`, in the second half,
describes them and gives their codes.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from hashlib import md5
from math import gcd, isclose, lcm
from typing import NamedTuple, TypeAlias, TypedDict, TypeVar

import numpy as np

from incubator.analysis.ash import Ash
from incubator.analysis.cycles import Trend, prime_factors
from incubator.cells.cell_set import DIFFERENCE
from incubator.cells.span_list import from_rows
from incubator.native import Ints
from incubator.pattern import Pattern, with_cells
from incubator.simulation import advance
from incubator.simulation.repeats import Cycle

# The guns and puffers in a pattern that grows steadily, and the objects that are no part of them.
#
# A mechanism is in the groups of cells that do not repeat alone. Its cycle is the least time after
# which such a group is there again, perhaps moved, among all that has been made meanwhile. Its
# output matches under the same cycle, since each object is replaced by the next. What does not is
# the rest.

Cell: TypeAlias = tuple[int, int, int]

_LEAST_TRACE_LENGTH, _MOST_CELLS_TRACED = 32, 2**25  # The second is over all the generations.
_MOST_CELLS = 2**17  # In a pattern that is searched for a group.
_MULTIPLES = (2, 12, 240)  # Of the population's period. One of them is a multiple of the cycle's.
_CONFIRMING_CYCLES = 2
_END_DIVISOR = 4  # An end is this much of a group's length.


class Mechanism(NamedTuple):
    """The groups that have one velocity, each as rows of x, y, state, and their joint cycle."""

    cycle: Cycle
    groups: list[Ints]


class Growing(NamedTuple):
    """`rest` lists the objects of `ash` that are neither in a mechanism nor made by one."""

    ash: Ash
    mechanisms: list[Mechanism]
    rest: Ints


def mechanisms_of(trend: Trend, on_progress: Callable[[], None]) -> Growing | None:
    """The guns and puffers, or None if they are too large to trace or a part has no cycle."""
    pattern = trend.pattern
    if pattern.topology.has_edges:
        return None
    # A wick holds both of its ends in one group. They are told apart once it is most of the group.
    tripled = trend.period * int(1 + 2 * pattern.population / (trend.rate * trend.period))
    for wait in (0, tripled):
        if pattern.population + wait * trend.rate > _MOST_CELLS:
            break
        pattern = advance(pattern, wait, threads=1)
        most = _MOST_CELLS_TRACED // pattern.population
        trace_length = min(max(trend.period, _LEAST_TRACE_LENGTH), most)
        while _LEAST_TRACE_LENGTH <= trace_length <= most:
            ash = Ash.of(pattern, trace_length, on_progress=on_progress)
            matcher = _Matcher(ash, trend, on_progress)
            if not (found := matcher.mechanisms(by_ends=wait > 0)):
                break
            if (longest := max(each.cycle.period for each in found)) <= trace_length:
                return Growing(matcher.ash, found, np.array([*matcher.rest(found)], np.int64))
            trace_length = longest  # A part may have been idle, and so been taken for an object.
    return None


class _Matcher:
    """Looks for the groups of an ash in its later generations."""

    def __init__(self, ash: Ash, trend: Trend, on_progress: Callable[[], None]) -> None:
        self._on_progress = on_progress
        self.ash, self._pattern, self._trend = ash, ash.pattern, trend
        self._after = cache(partial(_cells_after, ash.pattern, trend.rate))

    def mechanisms(self, by_ends: bool) -> list[Mechanism] | None:
        ash, found = self.ash, list[Mechanism]()
        groups = (ash.rows_of(one) for one, kind in enumerate(ash.type_ids) if not ash.types[kind])
        for group in sorted(groups, key=len, reverse=True):  # A small one may match by chance.
            alone = with_cells(self._pattern, from_rows(group))
            made = advance(alone, ash.trace_length, threads=1).cells()
            known = (each.cycle for each in found if self._fits(group, made, each.cycle))
            cycle = next(known, None) or self._cycle_of(group, made)
            if not (cycle := cycle or (self._by_an_end(group) if by_ends else None)):
                return None
            alike = [each for each in found if _keep_pace(each.cycle, cycle)]
            period = lcm(cycle.period, *(each.cycle.period for each in alike))
            found = [each for each in found if not _keep_pace(each.cycle, cycle)]
            members = [rows for each in alike for rows in each.groups]
            found.append(Mechanism(_repeated(cycle, period // cycle.period), [*members, group]))
        return found

    def rest(self, found: list[Mechanism]) -> Iterator[int]:
        ash = self.ash
        for one, type_id in enumerate(ash.type_ids.tolist()):
            if kind := ash.types[type_id]:
                makers = (each.cycle for each in found if not _keep_pace(each.cycle, kind.cycle))
                if not any(self._matches(ash.rows_of(one), cycle) for cycle in makers):
                    yield one

    def _matches(self, rows: Ints, cycle: Cycle, age: int = 0) -> bool:
        """Whether these cells, of this age, are there again a cycle later."""
        self._on_progress()
        x, y, state = (rows + np.array([cycle.dx, cycle.dy, 0])).T.tolist()
        return self._after(age + cycle.period).issuperset(zip(x, y, state, strict=True))

    def _fits(self, rows: Ints, made: Ints, cycle: Cycle) -> bool:
        """`made` is what the group becomes by the end of the trace, with any output."""
        return (
            self._pattern.rule.period.keeps(*cycle)
            and self._matches(rows, cycle)
            and (not len(made) or self._matches(made, cycle, self.ash.trace_length))
        )

    def _cycle_of(self, rows: Ints, made: Ints) -> Cycle | None:
        (left, top, state), *others = rows.tolist()
        for period in (multiple * self._trend.period for multiple in _MULTIPLES):
            later = self._after(period)
            moves = [(x - left, y - top) for x, y, its_state in later if its_state == state]
            for x, y, its_state in reversed(others):
                self._on_progress()
                moves = [(dx, dy) for dx, dy in moves if (x + dx, y + dy, its_state) in later]
            for dx, dy in sorted(moves, key=lambda move: (abs(move[0]) + abs(move[1]), move)):
                cycle = Cycle(period, dx, dy)
                again = _repeated(cycle, _CONFIRMING_CYCLES)
                if self._fits(rows, made, cycle) and self._matches(rows, again):
                    for prime in prime_factors(gcd(*cycle)):
                        shorter = Cycle(*(number // prime for number in cycle))
                        cycle = shorter if self._fits(rows, made, shorter) else cycle
                    return cycle
        return None

    def _by_an_end(self, rows: Ints) -> Cycle | None:
        """The cycle of a stretcher, which is that of the end that moves, or else of the faster."""
        along = rows[:, np.ptp(rows[:, :2], axis=0).argmax()]
        length = np.ptp(along) // _END_DIVISOR
        ends = rows[along <= along.min() + length], rows[along >= along.max() - length]
        cycles = (self._cycle_of(end, rows[:0]) for end in ends)
        moving = (cycle for cycle in cycles if cycle and cycle.moves)
        return max(moving, key=lambda c: max(abs(c.dx), abs(c.dy)) / c.period, default=None)


def _cells_after(pattern: Pattern, rate: float, generations: int) -> set[Cell]:
    if pattern.population + generations * rate > _MOST_CELLS:
        return set()
    x, y, state = advance(pattern, generations, threads=1).cells().T.tolist()
    return {*zip(x, y, state, strict=True)}


def _keep_pace(one: Cycle, other: Cycle) -> bool:
    return _repeated(one, other.period) == _repeated(other, one.period)


def _repeated(cycle: Cycle, times: int) -> Cycle:
    return Cycle(*(times * number for number in cycle))


# What is said of steady growth.

Value = TypeVar("Value")

# Catagolue's own: a period is below the first, and an object is watched from the second.
_PERIOD_LIMIT, _WARM_UP = 4800, 6000
_MOST_SEPARATE = 16  # With more guns or puffers than this, they are one object.
_PERIODS_WATCHED, _LEAST_PERIOD = 4, 32


class Growth(TypedDict):
    type: str | None
    period: int | None
    displacement: tuple[int, int] | None
    code: str | None


class Steady(NamedTuple):
    """A pattern that grows steadily: its parts, and a code for each object that grows, if known."""

    parts: Growing | None
    codes: list[str]

    @classmethod
    def of(cls, trend: Trend, on_progress: Callable[[], None]) -> "Steady":
        parts = mechanisms_of(trend, on_progress)
        if not (parts and trend.pattern.rule.has_apgcodes):
            return cls(parts, [])
        trends = _each_alone(parts, trend, on_progress) or [_together(parts, trend, on_progress)]
        are_known = all(each and each.rate and each.period < _PERIOD_LIMIT for each in trends)
        return cls(parts, [_linear_code(each) for each in trends if each and are_known])

    def growth(self) -> Growth:
        """A field is None if it is not known, or if the mechanisms differ in it."""
        cycles = [each.cycle for each in self.parts.mechanisms] if self.parts else []
        return {
            "type": _common([("puffer" if cycle.moves else "gun") for cycle in cycles]),
            "period": _common([cycle.period for cycle in cycles]),
            "displacement": _common([cycle[1:] for cycle in cycles]),
            "code": _common(self.codes),
        }

    def census(self) -> Counter[str] | None:
        """The objects that grow, and the others that they did not make."""
        if not (self.parts and self.codes):
            return None
        return Counter(self.codes) + Counter(self.parts.ash.census(self.parts.rest))


def _common(values: list[Value]) -> Value | None:
    return values[0] if len(set(values)) == 1 else None


def _each_alone(
    parts: Growing, trend: Trend, on_progress: Callable[[], None]
) -> list[Trend | None]:
    """The trends of the groups that keep going alone, if they are several and make all growth."""
    viable = []
    for (period, dx, dy), groups in parts.mechanisms:
        for rows in groups:
            alone = with_cells(trend.pattern, from_rows(rows))
            expected = alone.shift(2 * dx, 2 * dy).packed
            if (
                advance(alone, 2 * period, threads=1) & with_cells(alone, expected)
            ).packed == expected:
                viable.append(alone)
    if not 1 < len(viable) <= _MOST_SEPARATE:
        return []
    window = _window(parts, trend)
    trends = [Trend.of(advance(each, _WARM_UP, threads=1), window, on_progress) for each in viable]
    rates = [each.rate for each in trends if each and each.rate]
    return trends if len(rates) == len(trends) and isclose(sum(rates), trend.rate) else []


def _together(parts: Growing, trend: Trend, on_progress: Callable[[], None]) -> Trend | None:
    """The trend without the rest, which matters only if some population in that varies."""
    ash = parts.ash
    kinds = (ash.types[type_id] for type_id in set(ash.type_ids[parts.rest].tolist()))
    if all(len({*kind.population_range}) == 1 for kind in kinds if kind):
        return trend
    cells = ash.pattern.packed.combined(ash.at(0, parts.rest), DIFFERENCE)
    return Trend.of(with_cells(ash.pattern, cells), _window(parts, trend), on_progress)


def _window(parts: Growing, trend: Trend) -> int:
    period = lcm(trend.period, *(each.cycle.period for each in parts.mechanisms))
    return _PERIODS_WATCHED * min(max(period, _LEAST_PERIOD), _PERIOD_LIMIT)


def _linear_code(trend: Trend) -> str:
    period, rises = trend.period, trend.rises
    lag = next(lag for lag in range(1, period + 1) if rises[lag:] + rises[:lag] == rises)
    counts = np.concatenate([trend.populations, np.add(trend.populations, rises)])
    steps = (counts[lag : lag + period] - counts[:period]).astype(np.int32)
    total, squares, cubes = ((steps**power).sum(dtype=np.int32) for power in (1, 2, 3))
    digest = md5(f"{squares}#{cubes}".encode(), usedforsecurity=False).hexdigest()
    return f"yl{period}_{lag}_{total}_{digest}"
