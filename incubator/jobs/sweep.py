"""A sweep: a trial for each rule, density and seed, on threads or a cluster."""

from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple

from incubator import arguments
from incubator.analysis.sweep import Row, Space, Trial
from incubator.cells import NO_CELLS
from incubator.errors import ArgumentError
from incubator.jobs.workers import Workers, checked_progress
from incubator.pattern import Pattern
from incubator.pattern.settings import rule_and_suffix, rule_and_topology
from incubator.pattern.soups import DEFAULT_SIDE, checked_seed, checked_size
from incubator.rules import Rule
from incubator.simulation import Simulation
from incubator.simulation.stats import state_columns
from incubator.topology import PLANE, Topology


def sweep(
    rules: Rule | str | Iterable[Rule | str],
    densities: float | Iterable[float],
    *,
    trials: int = 1,
    seed: int | None = None,
    size: int | tuple[int, int] = DEFAULT_SIDE,
    topology: Topology | str | None = None,
    generations: int = 1000,
    by_state: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Iterator[Any]:
    """Run soups under each rule at each density, and give a named tuple for each run, in order.

    Trial t uses the seed `seed` + t. `progress` is called with the number of rows done.
    """
    workers, progress = Workers(threads, scheduler), checked_progress(progress)
    if not isinstance(rules, Rule | str):
        rules = [*arguments.items("rules", rules, "a rule, or several")]
    if not isinstance(densities, Real):
        densities = [*arguments.items("densities", densities, "a number, or several")]
    sides = (size, size) if isinstance(size, Integral) else size
    sides = tuple(arguments.items("size", sides, "a whole number, or a width and a height"))
    if len(sides) != 2:
        raise ArgumentError("`size` must be a whole number, or a width and a height")
    job = SweepJob(
        [_space(rule, topology, checked_size(*sides)) for rule in _as_list(rules)],
        [arguments.number_between("density", each, 0, 1) for each in _as_list(densities)],
        arguments.whole_number("trials", trials, 1),
        checked_seed(seed),
        arguments.generations(generations),
        arguments.flag("by_state", by_state),
    )
    return job.rows(workers, progress)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _space(rule: Rule | str, topology: Topology | str | None, size: tuple[int, int]) -> Space:
    if rule is None:
        raise arguments.wrong_type("rule", "a Rule or text", rule)
    chosen, grid = rule_and_topology(rule, topology, PLANE, size)
    width, height = grid.width or size[0], grid.height or size[1]
    return checked_space(chosen, grid, width, height, rule_and_suffix(rule)[1])


def checked_space(
    rule: Rule, grid: Topology, width: int, height: int, suffix: Topology | None
) -> Space:
    """A rule that cannot run on its grid is refused now, and not in the middle of the sweep."""
    Simulation(Pattern(NO_CELLS, rule, grid))
    return Space(f"{rule}{suffix or ''}", rule, grid, width, height)


class SweepJob(NamedTuple):
    spaces: Sequence[Space]
    densities: Sequence[float]
    trials: int
    seed: int
    generations: int
    by_state: bool

    @property
    def total(self) -> int:
        return len(self.spaces) * len(self.densities) * self.trials

    @property
    def states(self) -> int:
        """The states that have a column are those from 1 up to, and not including, this."""
        return max((space.rule.states for space in self.spaces), default=0) if self.by_state else 0

    @property
    def columns(self) -> tuple[str, ...]:
        return Row._fields + state_columns(self.states)

    def rows(self, workers: Workers, progress: Callable[[int], object]) -> Iterator[Any]:
        states = self.states
        trials = (
            Trial(space, density, self.seed + repeat, self.generations, states)
            for space in self.spaces
            for density in self.densities
            for repeat in range(self.trials)
        )
        with workers.started() as pool:
            for done, values in enumerate(pool.results(Trial.run, trials), 1):
                progress(done)
                yield _row(values)


def _row(values: tuple[Any, ...]) -> Any:
    return _row_type(len(values) - len(Row._fields))(*values)


@cache
def _row_type(live_states: int) -> Any:
    if not live_states:
        return Row
    base = namedtuple("Row", Row._fields + state_columns(live_states + 1))  # type: ignore[misc]
    # Pickle cannot find this class by its name.
    return type("Row", (base,), {"__slots__": (), "__reduce__": lambda row: (_row, (tuple(row),))})
