"""Many patterns some generations later, as one call, with no `Pattern` made for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from incubator import arguments
from incubator.cells.span_list import whole_numbers
from incubator.cells.spans import Batch
from incubator.engines.worlds import BadStateError
from incubator.errors import ArgumentError, GridError, RuleError
from incubator.kernels.rule_data import Family
from incubator.memory import new_array
from incubator.native import Ints
from incubator.pattern import Pattern, missing_state, rule_and_topology
from incubator.rules import Rule
from incubator.rules.parser import LIFE
from incubator.simulation import Stepper, checked_threads, count_stops, many, short_runs, stops
from incubator.simulation.many import Poll, run_tasks
from incubator.soups import checked_seed
from incubator.topology import Topology

_SETTING_UP = 2**29  # The work of making a `Stepper` from an array, and an array from it.
_LEAST_WORK_PER_THREAD = 2**31
_FEW_GENERATIONS = 100
_LONG_STRIDE = 2**13  # Over so many generations it pays to look for worlds that repeat.


Many = TypeVar("Many", Batch, NDArray[np.uint8])


def advance_many(
    cells: Many,
    rule: Rule,
    grid: Topology,
    generations: int,
    every: int | None,
    engine: str,
    threads: int | None,
    seed: int | None = None,
) -> Many | None:
    """The results in the same form, or None if the patterns must be run one by one.

    A `Batch` holds small patterns on the plane, and an array holds worlds that fill a finite grid.
    """
    if isinstance(cells, Batch):
        is_plain = rule.is_uniform and not (every or grid.has_edges or rule.fills_empty_space)
        return short_runs(cells, rule, generations, engine) if is_plain else None
    fills_grid = grid.is_finite and cells.shape[1:] == (grid.height, grid.width)
    if engine != "auto" or not fills_grid or cells.max() >= rule.states:
        return None
    return advance_batch(
        cells, generations, rule=rule, topology=grid, every=every, threads=threads, seed=seed
    )


def advance_batch(
    worlds: ArrayLike,
    generations: int,
    *,
    rule: Rule | str | Iterable[Rule | str] = LIFE,
    topology: Topology | str | None = None,
    every: int | None = None,
    threads: int | None = None,
    seed: int | None = None,
) -> NDArray[np.uint8]:
    """Return each of many `worlds` so many `generations` later, as a new array.

    `worlds` holds states, indexed [n, y, x], or [y, x] for one. `rule` is one for all, or a
    sequence with one for each. `topology` is a finite surface, which takes the array's width and
    height. `every` adds a time axis, as in [n, t, y, x], with generations 0, `every`, twice that
    and so on, and the last. `threads` is by default one for each core. Under a rule with chance,
    world i uses the `seed` plus i, and with none, one is drawn. Each call starts at generation 0,
    so one that goes on from an earlier call needs other seeds, or it makes the same draws again.

    >>> advance_batch(np.ones((100, 8, 8)), 10, every=5).shape
    (100, 3, 8, 8)
    """
    array, last = _checked_worlds(worlds), arguments.generations(generations)
    stride = None if every is None else arguments.whole_number("every", every, 1)
    threads, stack = checked_threads(threads), array if array.ndim == 3 else array[None]
    count, height, width = stack.shape
    rules, grid = _rules_and_grid(rule, topology, count, width or 1, height or 1)

    length = count_stops(0, last, stride) if stride else 1
    frames = new_array((count, length, height * width), np.uint8, "the result", cleared=False)
    job = _Job(stack, rules, grid, _Ages(last, stride), frames, checked_seed(seed))
    if stack.size:
        job.run(threads)
    return frames.reshape(*array.shape[:-2], *([length] if stride else []), height, width)


def _checked_worlds(worlds: ArrayLike) -> NDArray[Any]:
    for each in worlds if isinstance(worlds, list | tuple) else [worlds]:
        if isinstance(each, Pattern):  # As an array, it would lose its rule, grid and seed.
            raise arguments.wrong_type("worlds", "an array", each, "advance runs a pattern")
    try:
        array = np.asarray(worlds)
    except ValueError:
        raise ArgumentError("`worlds` must all have one size, with rows of one length") from None
    if array.shape == (0,):
        return array.reshape(0, 0, 0)
    if not array.ndim and not isinstance(worlds, np.ndarray):
        raise arguments.wrong_type("worlds", "an array", worlds)
    if array.size:
        whole_numbers(array, "`worlds`")
    if array.ndim not in (2, 3):
        raise ArgumentError(
            f"`worlds` must have 3 dimensions, [n, y, x], or 2 for one world, not {array.ndim}"
        )
    return array


def _rules_and_grid(
    given: Any, topology: Topology | str | None, count: int, width: int, height: int
) -> tuple[list[Rule], Topology]:
    """One rule for all, or one for each world."""
    if given is None or isinstance(given, Rule | str):
        listed = [given]
    else:
        wanted = "a Rule or text, or one for each world"
        listed = [*islice(arguments.items("rule", given, wanted), count + 1)]
        if len(listed) != count:
            is_unknown = len(listed) > count and not isinstance(given, Sized)
            found = "more" if is_unknown else len(given if isinstance(given, Sized) else listed)
            raise ArgumentError(f"`rule` needs one rule for each of {count} worlds, not {found}")
        for wrong in (each for each in listed if not isinstance(each, Rule | str)):
            raise arguments.wrong_type("rule", wanted, wrong)

    torus = Topology("torus", width, height)
    parsed = {
        each: rule_and_topology(each, topology, torus, (width, height))
        for each in dict.fromkeys(listed or [LIFE])
    }
    grid, *others = {grid for _, grid in parsed.values()}
    if others:
        raise GridError("the rules name different grids, but all worlds share one")
    if not grid.is_finite:
        raise GridError("a world is as large as its array, so `topology` must be a finite surface")
    if (grid.width, grid.height) != (width, height):
        raise GridError(f"the grid is {grid.size}, but the worlds are {torus.size}")
    rules = [rule for rule, _ in parsed.values()]
    return rules if len(rules) == 1 else [parsed[each][0] for each in listed], grid


def _require_states(stack: NDArray[Any], rules: Sequence[Rule]) -> None:
    if stack.dtype.kind in "if" and (least := int(stack.min())) < 0:
        raise RuleError(f"a cell is in state {least}, but states count from 0")
    if stack.dtype.kind == "b" or int(stack.max()) < min(rule.states for rule in rules):
        return
    for index, state in enumerate(stack.max(axis=(1, 2)).tolist()):
        if state >= (rule := rules[index % len(rules)]).states:
            raise RuleError(f"in world {index}, {missing_state(state, rule)}")


class _Ages:
    """The generations that are wanted. Each group of worlds goes through them anew."""

    def __init__(self, last: int, every: int | None) -> None:
        self.last, self.every = last, every

    def __iter__(self) -> Iterator[int]:
        return stops(0, self.last, self.every) if self.every else iter([self.last])


class _Job(NamedTuple):
    stack: NDArray[Any]
    rules: list[Rule]
    grid: Topology
    ages: _Ages
    frames: NDArray[np.uint8]
    seed: int

    def run(self, threads: int) -> None:
        count, _, area = self.frames.shape
        work = count * many.work_of(None, area, self.ages.last)
        threads = min(threads, 1 + work // _LEAST_WORK_PER_THREAD)
        # Over a few generations, a pass just to check the states would add a fifth to the time.
        if self.stack.dtype != np.uint8 or self.ages.last > _FEW_GENERATIONS:
            _require_states(self.stack, self.rules)
        try:
            run_tasks(self._tasks(threads), threads)
        except (BadStateError, RuleError):
            _require_states(self.stack, self.rules)
            raise

    def _tasks(self, threads: int) -> Iterator[Callable[[Poll], None]]:
        count, _, area = self.frames.shape
        is_shared = len(self.rules) == 1
        for indexes, family in many.batch_kinds(self.rules):
            indexes = np.arange(count) if is_shared else indexes
            work = many.work_of(family, area, self.ages.last) * (count if is_shared else 1)
            setting_up = _SETTING_UP + self.frames.shape[1] * _SETTING_UP // 16
            share = -(-len(indexes) // threads)
            if family and many.suits_a_batch(family, self.grid, share, self.ages.last, setting_up):
                size = many.batch_size(family, self.grid, share, 0)
                compiled = is_shared and many.repays_compiling(work)
                for first in range(0, len(indexes), size):
                    yield partial(self._run_batch, indexes[first : first + size], family, compiled)
            else:
                own_threads = max(1, threads // count)
                for index in indexes:
                    yield partial(self._run_alone, int(index), work, own_threads)

    def _run_batch(self, indexes: Ints, family: Family, compiled: bool, poll: Poll) -> None:
        is_a_run = indexes[-1] - indexes[0] == len(indexes) - 1  # Then nothing need be copied.
        part = slice(indexes[0], indexes[-1] + 1) if is_a_run else indexes
        cells = np.ascontiguousarray(self.stack[part], np.uint8).reshape(len(indexes), -1)
        rules = self.rules if len(self.rules) == 1 else [self.rules[n] for n in indexes.tolist()]
        worlds = many.as_batch(cells, rules, family, self.grid, compiled=compiled, poll=poll)
        frames = self.frames[part]
        if rules[0].chances:
            seeds = [self.seed + index for index in indexes.tolist()]
            many.with_chance(worlds, rules[0], seeds).film(self.ages, frames)
        elif min(self.ages.every or self.ages.last, self.ages.last) < _LONG_STRIDE:
            worlds.film(self.ages, frames)
        else:
            worlds.film_skipping_repeats(self.ages, frames)
        if not is_a_run:
            self.frames[part] = frames

    def _run_alone(self, index: int, work: int, threads: int, poll: Poll) -> None:
        rule = self.rules[index % len(self.rules)]
        start = Pattern.from_array(self.stack[index], rule, self.grid)
        with many.compiling_only_for(work):
            stepper = Stepper(start, threads=threads, seed=self.seed + index)
            for frame, age in enumerate(self.ages):
                stepper.step_to(age, poll)
                self.frames[index, frame] = stepper.states(start.topology.box).ravel()
