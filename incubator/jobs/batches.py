"""Many small RLE patterns to one stream, with a few driver calls for each batch of them.

Taken one at a time, three quarters of such a pattern's time goes on Python's objects and calls.
Whatever a batch cannot do, errors and warnings included, is left for the ordinary way.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from incubator.errors import IncubatorError
from incubator.formats.rle import read_batch, write_batch
from incubator.formats.style import Style
from incubator.jobs.sources import Input
from incubator.rules import Rule
from incubator.simulation import short_runs

_BATCH = 256


def run_in_batches(
    items: Iterable[Input],
    rule: Rule | None,
    generations: int,
    style: Style,
    write: Callable[[list[bytes]], None],
) -> Iterator[Input]:
    """Write the results that batches give, and yield each other input in its turn."""
    for batch in _batches(items):
        texts = _results(batch, rule, generations, style) if len(batch) > 1 else None
        pairs = zip(batch, texts or [b""] * len(batch), strict=True)
        for is_done, group in groupby(pairs, lambda pair: pair[1] != b""):
            if is_done:
                write([text for _, text in group])
            else:
                yield from (item for item, _ in group)


def _batches(items: Iterable[Input]) -> Iterator[list[Input]]:
    """A batch never waits for input, so results come while a pipe is still open."""
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == _BATCH or not item.is_followed:
            yield batch
            batch = []


def _results(
    batch: list[Input], rule: Rule | None, generations: int, style: Style
) -> list[bytes] | None:
    try:
        read = read_batch([item.source for item in batch if item.source], rule)
        # B0 and a rule that must be carried each need a note, and more in the output.
        if read is None or read.rule.fills_empty_space or read.rule.text or read.rule.range > 1:
            return None
        later = short_runs(read.cells, read.rule, generations, "auto")
        if later is None:
            return None
    except IncubatorError:
        return None
    return write_batch(read._replace(cells=later), generations, style)
