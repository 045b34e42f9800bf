"""`Simulation`: a `Stepper` as users see it, with edits, frames and tables."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from incubator import arguments
from incubator.cells.cell_set import DIFFERENCE, UNION
from incubator.cells.span_list import checked_rows, from_rows, is_overridden
from incubator.errors import ArgumentError
from incubator.geometry import Box
from incubator.memory import new_array, require_memory
from incubator.pattern import Pattern, checked_not_a_pattern
from incubator.rules import Rule
from incubator.simulation import Stepper, count_stops, stats, stops
from incubator.topology import Topology


class Simulation:
    """A `pattern` that changes. Its engine is kept between steps, so a short step is cheap.

    `rule` and `topology` replace the pattern's own. `engine` is auto, dense, tiles, hashlife or
    cuda, and `threads` is by default one for each core. Neither changes a result. Under a rule with
    chance, `seed` replaces the pattern's own, and with neither one is drawn. After a
    `KeyboardInterrupt` it is whole, at whatever generation it had reached.

    >>> run = Simulation(named("acorn"))
    >>> run.step(5206)
    >>> run.generation, run.population
    (5206, 633)
    """

    def __init__(
        self,
        pattern: Pattern,
        *,
        rule: Rule | str | None = None,
        topology: Topology | str | None = None,
        engine: str = "auto",
        threads: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._run = Stepper(
            pattern, rule=rule, topology=topology, engine=engine, threads=threads, seed=seed
        )
        start, self._engine = self._run.pattern(), engine
        self._rule, self._grid = start.rule, start.topology

    @property
    def generation(self) -> int:
        """The generation that it has reached."""
        return self._run.generation

    @property
    def population(self) -> int:
        """The number of cells in any state but 0."""
        return self._run.population

    @property
    def bounds(self) -> Box:
        """The least box around the live cells: x, y, width, height."""
        return self._run.bounds

    @property
    def engines_used(self) -> str:
        """The engines that have run it so far, in words."""
        return self._run.engines_used

    def counts(self) -> dict[int, int]:
        """Return the number of cells in each live state that is present."""
        return self._run.counts()

    def pattern(self) -> Pattern:
        """Return the present generation, as a value that later steps leave alone."""
        return self._run.pattern()

    def to_array(self, box: tuple[int, int, int, int] | None = None) -> NDArray[np.uint8]:
        """Return the states, indexed [y, x], in a `box` of x, y, width and height.

        By default that is the whole grid if it is bounded, else the box of the live cells.
        """
        if box is not None:
            return self._run.states(arguments.box("box", box))
        grid = self._grid
        return self._run.states(grid.box if grid.is_finite else grid.frame(self.bounds))

    def step(self, generations: int = 1) -> None:
        """Advance by so many `generations`."""
        self._run.step(generations)

    def set_cells(self, rows: ArrayLike) -> None:
        """Set cells from `rows` of x, y, state. State 0 erases, and a cell's last row counts."""
        table = checked_rows(checked_not_a_pattern(rows))
        table = table[~is_overridden(table)]
        cleared = self.pattern().packed.combined(from_rows(table[:, :2]), DIFFERENCE)
        self._run.replace_cells(cleared.combined(from_rows(table), UNION))

    def frames(
        self, generations: int, every: int = 1, *, box: tuple[int, int, int, int] | None = None
    ) -> NDArray[np.uint8]:
        """Step on for `generations`, and return the states as [t, y, x].

        There is a frame now, after each `every`, and at the end. Each shows the `box` of x, y,
        width and height, which on a finite grid is by default all of it.

        >>> Simulation(named("glider"), topology="T8,6").frames(10, every=5).shape
        (3, 6, 8)
        """
        last, every = self._last_and_stride(generations, every)
        if box is None and not self._grid.is_finite:
            raise ArgumentError("frames on an infinite surface need `box=(x, y, width, height)`")
        view = self._grid.box if box is None else arguments.box("box", box)
        count = count_stops(self.generation, last, every)
        shape = count, view.height, view.width
        frames = new_array(shape, np.uint8, f"an array of {count:,} frames", cleared=False)
        self._run.expect(last)
        for index, stop in enumerate(stops(self.generation, last, every)):
            self._run.step_to(stop)
            frames[index] = self._run.states(view)
        return frames

    def stats(
        self, generations: int, every: int = 1, *, by_state: bool = False
    ) -> NDArray[np.void]:
        """Step on for `generations`, and return a structured array of measures.

        There is a row now, after each `every`, and at the end. Its fields are generation,
        population, x, y, width and height. `by_state` adds state_1, state_2 and so on.

        >>> Simulation(named("r-pentomino")).stats(3)["population"].tolist()
        [5, 6, 7, 9]
        """
        last, every = self._last_and_stride(generations, every)
        by_state = arguments.flag("by_state", by_state)
        first, columns = self.generation, stats.columns(self._rule, by_state)
        count = count_stops(first, last, every)
        require_memory(16 * count * len(columns), f"a table of {count:,} rows")
        self._run.expect(last)
        batches = [self._run.measured_row(by_state)]
        while self.generation < last:
            batches.append(self._run.record_toward(last, first, every, by_state))
        return stats.structured(batches, columns)

    def _last_and_stride(self, generations: int, every: int) -> tuple[int, int]:
        last = self.generation + arguments.generations(generations)
        return last, arguments.whole_number("every", every, 1)

    def __repr__(self) -> str:
        return f"<Simulation {self._rule}{self._grid}, generation {self.generation}>"

    def __reduce__(self) -> tuple[object, ...]:
        """A copy or a pickle starts from the pattern, since engines cannot be copied."""
        again = partial(Simulation, engine=self._engine, threads=self._run.threads)
        return again, (self.pattern(),)
