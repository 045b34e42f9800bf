"""How to run many worlds: together or one at a time, and with their rules compiled or as data.

The choice changes the time, and never the cells. Work is counted in instructions on one cell, and a
core does about 10^12 of those in a second.

The end of the file runs the resulting tasks on threads.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import copy_context
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from incubator import kernels
from incubator.engines import probe as probe
from incubator.engines.worlds import WORD_BITS, Bytes, Program, Worlds
from incubator.kernels import can_be_data as can_be_data
from incubator.kernels import rule_data
from incubator.kernels.rule_data import FAMILIES, Family, FamilyOfOne, TableFamily
from incubator.memory import is_affordable
from incubator.native import Ints
from incubator.pattern import require_fit
from incubator.rules import Rule
from incubator.topology import Topology

if TYPE_CHECKING:
    from incubator.engines.chance import WorldsWithChance

_COMPILING = 2**36  # The work that compiling a rule's own kernel is worth.
_LOADING = 2**9  # For each cell, on its way into a group and out again.
_MOST_AREA = 2**19  # A group of larger worlds is far outside the caches, and no faster.
_BYTES_PER_CELL = 64  # For a group's generations, and the copies that a search for periods makes.
_CELLS_PER_TASK, _MOST_PER_TASK = 2**23, 2**12  # So that what is copied on the way stays small,
_WORK_PER_TASK = 2**38  # and the first results come soon.
_MARGINS = 2  # An engine for one world steps about this many cells for each that it keeps,
_EACH_GENERATION = 2**17  # and takes this long for a generation of even the smallest.
_ROW_PADDING = 8  # A world of one row takes the room of so many.
_CACHED_AREA, _UNCACHED = 2**16, 2  # A batch of larger worlds is this many times slower.


class Kind(NamedTuple):
    """Some worlds, by their indexes, whose rules have one family, or else cannot be data."""

    indexes: Ints
    family: TableFamily | None


def kinds_of(rules: Sequence[Rule]) -> Iterator[Kind]:
    is_data = np.array([*map(can_be_data, rules)], bool)
    numbers = np.full(len(rules), len(FAMILIES))
    tables = rule_data.tables_of([rules[index] for index in np.flatnonzero(is_data).tolist()])
    numbers[is_data] = rule_data.narrowest_families(tables)
    for number in np.unique(numbers).tolist():
        yield Kind(np.flatnonzero(numbers == number), (*FAMILIES, None)[number])


def batch_kinds(rules: Sequence[Rule]) -> Iterator[tuple[Ints, Family | None]]:
    """As `kinds_of`, but those of the `rules` that have a special family are grouped by it."""
    special: dict[Family | None, list[int]] = {}
    for index, rule in enumerate(rules):
        special.setdefault(rule_data.special_family_of(rule), []).append(index)
    others = np.array(special.pop(None, []), np.int64)
    for indexes, family in kinds_of([rules[index] for index in others.tolist()]):
        yield others[indexes], family
    yield from ((np.array(indexes), family) for family, indexes in special.items())


def work_of(family: Family | None, area: int, generations: int) -> int:
    """The work for one world. A rule with no family is taken to cost as an isotropic one does."""
    return area * (generations * (family or rule_data.ISOTROPIC).cost + _LOADING)


def suits_a_batch(
    family: Family | None, grid: Topology, count: int, generations: int, setting_up: int
) -> bool:
    """Whether a batch is faster, if running one world alone takes this much work to set up."""
    area = grid.width * grid.height * (_ROW_PADDING if grid.height == 1 else 1)
    if not (family and 0 < area <= _MOST_AREA and is_affordable(area * _BYTES_PER_CELL)):
        return False
    work = work_of(family, grid.width * grid.height, generations)
    alone = _MARGINS * work + _EACH_GENERATION * generations + setting_up
    return max(count, WORD_BITS) * work * (_UNCACHED if area > _CACHED_AREA else 1) < count * alone


def batch_size(family: Family | None, grid: Topology, share: int, generations: int) -> int:
    """How many worlds make a good task, if each thread has this share of them in all."""
    area = grid.width * grid.height or _MOST_AREA
    most = min(share, _CELLS_PER_TASK // area, _WORK_PER_TASK // work_of(family, area, generations))
    return min(max(WORD_BITS, 1 << (most - 1).bit_length()), _MOST_PER_TASK)


def family_of(rule: Rule) -> Family | None:
    special = rule_data.special_family_of(rule)
    return special or (rule_data.family_of(rule) if can_be_data(rule) else None)


def repays_compiling(work: int) -> bool:
    return work > _COMPILING


def compiling_only_for(work: int) -> AbstractContextManager[None]:
    """Within this, a `Stepper` compiles its rule only if so much work under it repays that."""
    return kernels.rules_as_data(not repays_compiling(work))


def as_batch(
    cells: Bytes,
    rules: Sequence[Rule],
    family: Family,
    grid: Topology,
    *,
    compiled: bool = False,
    poll: Callable[[], None] = lambda: None,
) -> Worlds:
    """Worlds from `cells[world, cell]`, with a rule each, or one that may be `compiled`."""
    require_fit(rules[0], grid)
    compiled = compiled or isinstance(family, FamilyOfOne)
    masks = family.masks_of(rules)[:, : 0 if compiled else None]
    # Two addresses mean two turns. So ask once for each, since a racing thread may load another.
    turns = [each if compiled else None for each in rules[0].turns]
    addresses = {turn: rule_data.batch_kernel(family, turn) for turn in dict.fromkeys(turns)}
    even, odd = (addresses[turn] for turn in turns)
    for_each = np.broadcast_to(masks, (len(cells), masks.shape[1]))
    program = Program(grid, (even, odd), family.cost, family.states, family.reach, poll)
    return Worlds(program, cells, for_each)


def with_chance(worlds: Worlds, rule: Rule, seeds: Sequence[int]) -> "WorldsWithChance":
    """A batch whose one `rule` has chances, with one of the `seeds` for each of its `worlds`."""
    from incubator.engines.chance import WorldsWithChance  # Most batches never need it.

    return WorldsWithChance(worlds, rule.chances, seeds)


# Independent tasks on threads, which all stop as soon as one fails or Ctrl-C is pressed.

Poll: TypeAlias = Callable[[], None]
"""A task calls this often, and it raises once the task is no longer wanted."""


class _Cancelled(Exception):  # noqa: N818
    pass


def run_tasks(tasks: Iterator[Callable[[Poll], None]], threads: int) -> None:
    """The calling thread is one of the threads, and the others get its memory limit."""
    failures: list[BaseException] = []
    taking = threading.Lock()

    def poll() -> None:
        if failures:
            raise _Cancelled

    def work() -> None:
        try:
            while not failures:
                with taking:
                    task = next(tasks, None)
                if task is None:
                    return
                task(poll)
        except BaseException as failure:
            failures.append(failure)

    others = [threading.Thread(target=copy_context().run, args=(work,)) for _ in range(threads - 1)]
    try:
        for thread in others:
            thread.start()
        work()
        for thread in others:
            thread.join()
    except BaseException as interruption:
        failures.append(interruption)
    if failures:
        raise failures[0]
