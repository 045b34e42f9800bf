"""The trials of a sweep: each is a soup of some density under some rule, run for a set time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.settling import SettlingRun, longest_period_proved
from incubator.kernels.rule_data import Family
from incubator.rules import Rule
from incubator.simulation import advance, many
from incubator.soups import random_states, soup
from incubator.topology import Topology

Result: TypeAlias = Sequence[Any]  # A row's columns from `final_density` to `final_population`.
SETTING_UP = 2**32  # The work that Python does for a trial that is run alone.


class Row(NamedTuple):
    """Any columns for states come after `period`. An infinite surface has no densities."""

    rule: str
    density: float
    seed: int
    generations: int
    final_density: float | None
    settled_at: int | None
    period: int | None
    final_population: int
    grid: str
    name: str


class Space(NamedTuple):
    """A soup's grid and its size, which is that of the grid if that is finite."""

    grid: Topology
    width: int
    height: int

    def area_reached(self, generations: int) -> int:
        """A guess at the cells in a generation, where a soup may spread."""
        grid, spread = self.grid, generations // 2
        return (grid.width or self.width + spread) * (grid.height or self.height + spread)


class Trial(NamedTuple):
    rule: Rule
    density: float
    seed: int


class Trials(NamedTuple):
    """Some trials in one space, which are one task for a thread."""

    trials: list[Trial]
    space: Space
    generations: int
    states: int  # A result has the final density of each state from 1 up to below this.
    per_rule: int  # How many trials each rule has in the whole sweep.

    def run(self) -> list[Result]:
        results: dict[int, Result] = {}
        grid, generations = self.space.grid, self.generations
        area = self.space.area_reached(generations)
        for indexes, family in many.batch_kinds([trial.rule for trial in self.trials]):
            chosen = [self.trials[index] for index in indexes.tolist()]
            work = self.per_rule * many.work_of(family, area, generations)
            is_batch = many.suits_a_batch(family, grid, len(chosen), generations, SETTING_UP)
            with many.compiling_only_for(work):
                if family and is_batch:
                    found = self._run_together(chosen, family, many.repays_compiling(work))
                else:
                    found = [*map(self._run_alone, chosen)]
            results.update(zip(indexes.tolist(), found, strict=True))
        return [results[index] for index in range(len(results))]

    def _run_alone(self, trial: Trial) -> Result:
        (rule, density, seed), (grid, width, height) = trial, self.space
        start = soup(density, width, height, seed=seed, rule=rule, topology=grid)
        end, proof, _ = SettlingRun(start, threads=1).settle(self.generations)
        settled = (end.generation, proof.period) if proof else (None, None)
        if proof:
            end = advance(end, (self.generations - end.generation) % proof.period, threads=1)
        counts = end.counts() if self.states else {}
        final, *by_state = (
            count / (width * height) if grid.is_finite else None
            for count in (end.population, *(counts.get(each, 0) for each in range(1, self.states)))
        )
        return final, *settled, *by_state, end.population

    def _run_together(self, trials: list[Trial], family: Family, may_compile: bool) -> list[Result]:
        """Run the trials as one batch of worlds, which gives the results that each does alone."""
        grid, width, height = self.space
        area, rules = width * height, [trial.rule for trial in trials]
        live = range(1, family.states)

        @cache
        def made(density: float, seed: int, states: Sequence[int]) -> NDArray[np.uint8]:
            return random_states(np.random.PCG64(seed), area, density, states)

        soups = np.array(
            [made(density, seed, rule.soup_states or live) for rule, density, seed in trials]
        )
        compiled = may_compile and len(set(rules)) == 1
        worlds = many.as_batch(soups, rules, family, grid, compiled=compiled)
        absorbed: list[int] = []
        if rules[0].chances:
            seeds, starts = [trial.seed for trial in trials], [0] * len(trials)
            cells, periods = (
                many.with_chance(worlds, rules[0], seeds).after(self.generations),
                starts,
            )
            ended = many.with_chance(replace(worlds, cells=cells), rules[0], seeds)
            absorbed = ended.absorbing().tolist()
        else:
            ending = worlds.ending(self.generations, longest_period_proved(self.generations))
            cells, starts = ending.cells, worlds.cycle_starts(ending).tolist()
            periods = ending.periods.tolist()

        counts = np.zeros((len(trials), max(self.states, family.states)), np.int64)
        for state in live:
            is_in_state = cells == state if len(live) > 1 else cells
            counts[:, state] = is_in_state.sum(axis=1, dtype=np.uint32)
        results: list[Result] = []
        for rule, each, start, period in zip(rules, counts.tolist(), starts, periods, strict=True):
            population = sum(each)
            stays_empty = not (population or rule.fills_empty_space)  # So at either of its turns.
            settled = (start, 1 if stays_empty else period) if period else (None, None)
            by_state = (count / area for count in each[1 : self.states])
            results.append((population / area, *settled, *by_state, population))
        for index in absorbed:  # Only a run of its own tells since when.
            results[index] = self._run_alone(trials[index])
        return results
