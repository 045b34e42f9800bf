"""From a batch in an array to a stack of results, with `advance_batch`.

Whatever that cannot do, errors in single worlds included, is left for the ordinary way.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

import numpy as np

from incubator.errors import RuleError
from incubator.jobs.destination import Destination
from incubator.jobs.reporter import Reporter
from incubator.jobs.run_options import RunOptions
from incubator.jobs.setup import note_b0
from incubator.jobs.sources import Input
from incubator.memory import require_memory
from incubator.simulation import checked_threads, count_stops
from incubator.simulation.world_arrays import advance_batch

_CELLS_PER_THREAD = 2**21  # In one call, between which progress is shown.


def run_arrays(
    items: Iterable[Input],
    destination: Destination,
    options: RunOptions,
    generations: int,
    is_plain: bool,
    reporter: Reporter,
) -> Iterator[Input]:
    """Yield each input that is left in its turn, which is all of them unless the job `is_plain`.

    What would fail for every world of a batch is raised once, and ends the job.
    """
    stack, every, threads = destination.stack, options.every, checked_threads(options.threads)
    assert stack
    for (count, shape), group in groupby(items, _batch_of):
        inputs = iter(group)
        if not count:
            yield from inputs
            continue
        try:
            start = (first := next(inputs)).load()
        except RuleError:
            yield from chain([first], inputs)
            continue
        destination.prepare(first, start, generations)
        inputs, rule, grid = chain([first], inputs), start.rule, start.topology
        area, before = grid.width * grid.height, stack.count
        frames = count_stops(0, generations, every) if every else 1
        require_memory(count * frames * area, "the array of results")
        if not is_plain or shape != (grid.height, grid.width):
            yield from inputs
            continue

        note_b0(rule, grid, reporter)
        with reporter.progress(first.name, count, "worlds") as show:
            while part := [*islice(inputs, threads * (_CELLS_PER_THREAD // area + 1))]:
                worlds = np.array([each.source.array for each in part if each.source])
                if worlds.max() < rule.states:
                    later = advance_batch(
                        worlds, generations, rule=rule, topology=grid, every=every, threads=threads
                    )
                    stack.add(later, grid)
                else:
                    yield from part
                show(stack.count - before)


def _batch_of(item: Input) -> tuple[int, tuple[int, ...]]:
    """How many worlds its batch has, if it is in one, and their shape."""
    source = item.source
    return (source.batch, source.array.shape) if source and source.array is not None else (0, ())
