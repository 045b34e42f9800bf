"""Many small patterns of the main job at once, from RLE to a stream or from an array to an array.

Taken one at a time, three quarters of such a pattern's time goes on Python's objects and calls. So
a lot of them is read, advanced and written in a few calls. Whatever that cannot do, errors and
warnings included, is left to be done one by one.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator import interrupts
from incubator.errors import IncubatorError, RuleError
from incubator.formats import registry, rle
from incubator.formats.parsed import Parsed
from incubator.jobs.outputs import Film, Run, RunSink, Stack, StreamOutput
from incubator.jobs.run_settings import RunSettings
from incubator.jobs.runner import Runner
from incubator.jobs.sources import Input
from incubator.simulation import checked_threads
from incubator.simulation.world_arrays import advance_many
from incubator.topology import PLANE

Numbered: TypeAlias = tuple[int, Input]

_TEXTS_PER_LOT = 256
_CELLS_PER_THREAD = 2**21  # In a lot of worlds.


class _Job(Protocol):
    runner: Runner
    sinks: list[RunSink]
    failed: dict[int, str]

    def begin(self, index: int, item: Input) -> Run: ...


def left_after_bulk(job: _Job, asked: RunSettings, items: Iterator[Numbered]) -> Iterator[Numbered]:
    """Hand over the results that come in bulk, and yield each other input in its turn."""
    setup, (*others, output) = asked.inputs.setup, job.sinks
    is_plain = not (asked.until_stable or asked.spacetime or setup.has_edits)
    if isinstance(output, Stack):
        is_plain = is_plain and all(isinstance(sink, Film) for sink in others)
        return _stacked(job, asked, output, is_plain, items)
    has_grid = setup.grid or any(setup.request)
    is_plain = is_plain and asked.stop_at is None and not (has_grid or others or asked.every)
    is_rle = isinstance(output, StreamOutput) and output.format is registry.RLE
    if is_plain and is_rle and not job.runner.reporter.wants_timings:
        assert isinstance(output, StreamOutput)
        return _streamed(job, asked, output, items)
    return items


def _lots(items: Iterator[Numbered], threads: int) -> Iterator[list[Numbered]]:
    """A lot is from one file and never waits for input, so results come while a pipe is open."""
    lot: list[Numbered] = []
    for numbered in items:
        item = numbered[1]
        if not lot:
            array = item.source.array if item.source else None
            most = (
                _TEXTS_PER_LOT if array is None else threads * _CELLS_PER_THREAD // (array.size + 1)
            )
        lot.append(numbered)
        if len(lot) >= most or not item.is_followed:
            yield lot
            lot = []
    if lot:
        yield lot


def _streamed(
    job: _Job, asked: RunSettings, output: StreamOutput, items: Iterator[Numbered]
) -> Iterator[Numbered]:
    for lot in _lots(items, 1):
        job.runner.between_steps()
        texts = _texts(lot, asked) if len(lot) > 1 else None
        pairs = zip(lot, texts or [b""] * len(lot), strict=True)
        for is_done, group in groupby(pairs, lambda pair: pair[1] != b""):
            if is_done:
                output.stream.write([b"".join(text for _, text in group)])
            else:
                yield from (numbered for numbered, _ in group)


def _texts(lot: list[Numbered], asked: RunSettings) -> list[bytes] | None:
    sources, generations = [item.source for _, item in lot if item.source], asked.length()
    try:
        if sources[0].member:  # Each file of a bundle may have other rules beside it.
            return None
        read = rle.read_batch(sources, asked.inputs.setup.rule_for(Parsed(sources[0])))
        if read is None or read.rule.text:  # A rule that must be carried needs more in the output.
            return None
        later = advance_many(read.cells, read.rule, PLANE, generations, None, asked.engine, 1)
    except IncubatorError:
        return None
    return later and rle.write_batch(read._replace(cells=later), generations, asked.style)


def _stacked(
    job: _Job, asked: RunSettings, stack: Stack, is_plain: bool, items: Iterator[Numbered]
) -> Iterator[Numbered]:
    """What would fail for every world of a batch is raised once, and ends the job."""
    threads = checked_threads(asked.threads)
    with job.runner.progress("Running", 0, "worlds") as after_step:
        for lot in _lots(items, threads):
            number, first = lot[0]
            run = None
            if first.source and first.source.batch and number not in job.failed:
                with suppress(RuleError):
                    run = job.begin(number, first)
            later = None
            if run and is_plain and job.failed.keys().isdisjoint(number for number, _ in lot):
                later = _advanced([item for _, item in lot], run, asked, threads)
            if later is None:
                yield from lot
            else:
                stack.take_many(number, later)
                after_step(number + len(lot))


def _advanced(
    items: list[Input], run: Run, asked: RunSettings, threads: int
) -> NDArray[np.uint8] | None:
    sources = (item.source for item in items if item.source)
    arrays = [source.array for source in sources if source.array is not None]
    if len(arrays) < len(items) or len({each.shape for each in arrays}) > 1:
        return None  # A zip bundle may hold several arrays.
    rule, grid, seed = run.origin.rule, run.origin.topology, run.origin.seed
    with interrupts.allowed():
        return advance_many(
            np.array(arrays), rule, grid, run.last, asked.every, asked.engine, threads, seed
        )
