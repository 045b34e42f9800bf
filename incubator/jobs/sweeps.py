"""A sweep: a trial for each rule, density and seed, in order and in parts that suit a thread."""

from collections import deque, namedtuple
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, islice
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from incubator import arguments
from incubator.analysis.trials import SETTING_UP, Result, Row, Space, Trial, Trials
from incubator.cells import NO_CELLS
from incubator.errors import ArgumentError
from incubator.jobs.rule_lists import Entry, RuleList, listed
from incubator.jobs.workers import Workers, checked_progress
from incubator.pattern import Pattern, rule_and_topology
from incubator.rules import Rule
from incubator.simulation import Stepper, many
from incubator.simulation.stats import state_columns
from incubator.soups import DEFAULT_SIDE, checked_seed, checked_size
from incubator.topology import PLANE, Topology

DEFAULT_SURFACE = "bordered"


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
) -> Iterator[Row]:
    """Run soups under each of `rules` at each of `densities`.

    Return a named tuple for each, in order. Each pair has so many `trials`, of which trial t uses
    the seed `seed` + t, and runs for `generations`. `size` is a side, or a width and a height. The
    grid is bordered, unless `topology` or a rule's suffix names another. `by_state` adds each
    state's final density. The work is shared among `threads`, by default one for each core, or sent
    to the Dask cluster at the address `scheduler`. `progress` is called with the number of rows
    done.

    >>> [row.final_population for row in sweep("Life", [0, 1], size=8, generations=1)]
    [0, 4]
    """
    workers, report = Workers(threads, scheduler), checked_progress(progress)
    chosen = listed(rules)
    if not isinstance(densities, Real):
        densities = [*arguments.items("densities", densities, "a number, or several")]
    sides = (size, size) if isinstance(size, Real) else size
    sides = tuple(arguments.items("size", sides, "a whole number, or a width and a height"))
    if len(sides) != 2:
        raise ArgumentError("`size` must be a whole number, or a width and a height")
    levels = densities if isinstance(densities, list) else [densities]
    job = Sweep(
        chosen,
        {each.suffix: _space(each, topology, checked_size(*sides)) for each in chosen.examples},
        [arguments.number_between("density", each, 0, 1) for each in levels],
        arguments.whole_number("trials", trials, 1),
        checked_seed(seed),
        arguments.generations(generations),
        arguments.flag("by_state", by_state),
    )

    def rows() -> Iterator[Row]:
        done = 0
        with workers.started() as pool:
            for part in job.parts(pool.results, pool.threads()):
                for values in job.rows(part):
                    report(done := done + 1)
                    yield _row(values)

    return rows()


def _space(entry: Entry, topology: Topology | str | None, size: tuple[int, int]) -> Space:
    topology = DEFAULT_SURFACE if topology is None and not entry.suffix else topology
    rule, grid = rule_and_topology(entry.rule, topology, entry.suffix or PLANE, size)
    return checked_space(rule, grid, grid.width or size[0], grid.height or size[1])


def checked_space(rule: Rule, grid: Topology, width: int, height: int) -> Space:
    """A rule that cannot run on its grid is refused now, and not in the middle of the sweep."""
    Stepper(Pattern(NO_CELLS, rule, grid))
    return Space(grid, width, height)


Mapper: TypeAlias = Callable[
    [Callable[[Trials], list[Result]], Iterable[Trials]], Iterator[list[Result]]
]


class SweepRun(NamedTuple):
    entry: Entry
    density: float
    seed: int


class Part(NamedTuple):
    """Some consecutive runs of a sweep, with their results."""

    runs: list[SweepRun]
    results: list[Result]


class Sweep(NamedTuple):
    rules: RuleList
    spaces: dict[Topology | None, Space]  # By a rule's suffix.
    densities: Sequence[float]
    trials: int
    seed: int
    generations: int
    by_state: bool

    @property
    def per_rule(self) -> int:
        return len(self.densities) * self.trials

    @property
    def total(self) -> int:
        return len(self.rules) * self.per_rule

    @property
    def states(self) -> int:
        """The states that have a column are those from 1 up to, and not including, this."""
        most = max((each.rule.states for each in self.rules.examples), default=0)
        return most if self.by_state else 0

    @property
    def columns(self) -> tuple[str, ...]:
        return _columns(self.states)

    def rows(self, part: Part) -> list[tuple[Any, ...]]:
        grids = {suffix: str(space.grid) for suffix, space in self.spaces.items()}
        return [
            (
                f"{rule}{suffix or ''}",
                density,
                seed,
                self.generations,
                *result,
                grids[suffix],
                typed.strip(),
            )
            for ((rule, suffix, typed), density, seed), result in zip(*part, strict=True)
        ]

    def identity(self) -> object:
        """All that decides the rows, but for the seed."""
        runs = self.spaces, self.densities, self.trials, self.generations, self.by_state
        return runs, [*self.rules.identity()]

    def parts(self, results_of: Mapper, threads: int, first: int = 0) -> Iterator[Part]:
        """The sweep in order, from the run with this number."""
        runs, states = self.runs(first), self.states
        waiting: deque[list[SweepRun]] = deque()

        def task(part: list[SweepRun]) -> Trials:
            waiting.append(part)
            trials = [Trial(entry.rule, density, seed) for entry, density, seed in part]
            space = self.spaces[part[0].entry.suffix]
            return Trials(trials, space, self.generations, states, self.per_rule)

        for results in results_of(Trials.run, map(task, self._split(runs, threads))):
            yield Part(waiting.popleft(), results)

    def runs(self, first: int = 0) -> Iterator[SweepRun]:
        rules, others = divmod(first, self.per_rule or 1)
        runs = (
            SweepRun(entry, density, self.seed + repeat)
            for entry in self.rules.sliced(slice(rules, None))
            for density in self.densities
            for repeat in range(self.trials)
        )
        return islice(runs, others, None)

    def _split(self, runs: Iterator[SweepRun], threads: int) -> Iterator[list[SweepRun]]:
        """As many runs as suit a batch, or else one, for each task."""
        share = -(-self.total // threads)
        for (suffix, _), alike in groupby(
            runs, lambda run: (run.entry.suffix, many.can_be_data(run.entry.rule))
        ):
            grid = self.spaces[suffix].grid
            for first in alike:
                family = many.family_of(first.entry.rule)
                size = many.batch_size(family, grid, share, self.generations)
                part = [first, *islice(alike, size - 1)]  # noqa: B031 - The loop goes on after them.
                count = min(len(part), share)  # A batch would leave other threads idle.
                if many.suits_a_batch(family, grid, count, self.generations, SETTING_UP):
                    yield part
                else:
                    yield from ([run] for run in part)


def _columns(states: int) -> tuple[str, ...]:
    at = Row._fields.index("final_population")
    return Row._fields[:at] + state_columns(states) + Row._fields[at:]


def _row(values: tuple[Any, ...]) -> Any:
    return _row_type(len(values) - len(Row._fields))(*values)


@cache
def _row_type(live_states: int) -> Any:
    if not live_states:
        return Row
    base = namedtuple("Row", _columns(live_states + 1))  # type: ignore[misc]
    # Pickle cannot find this class by its name.
    return type("Row", (base,), {"__slots__": (), "__reduce__": lambda row: (_row, (tuple(row),))})
