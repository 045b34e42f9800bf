"""Pass after pass over the tiles, shared among threads."""

from typing import NamedTuple

from incubator.engines.column import Kernels
from incubator.engines.thread_pool import (
    CLOSED,
    SERIAL,
    WorkQueue,
    close,
    finish_turn,
    share_of,
    take_turn,
)
from incubator.engines.tiles.measures import Log, forget_changed, measure_tiles
from incubator.engines.tiles.stacks import Pass, Workspace, advance_tiles
from incubator.engines.tiles.table import AWAKE, MARGIN, PASS_KIND, TILES, Table
from incubator.engines.tiles.waking import disturb_all, keep_results, wake_the_disturbed
from incubator.native import Ints, driver
from incubator.topology.edges import Edges

_DONE, FULL, _READY = range(3)
MADE, LENGTH, WORK = range(3)  # The entries of `Stepper.progress`.
_TILES_MEASURED_PER_WORK = 32  # Adding up so many tiles' measures costs as much as advancing one.


class Stepper(NamedTuple):
    """`progress` has the generations made in this call, those in this pass, and the work done."""

    kernels: Kernels
    longest_pass: int
    progress: Ints


@driver
def make_passes(
    table: Table,
    edges: Edges | None,
    stepper: Stepper,
    parity: int,
    generations: int,
    budget: int,
    log: Log,
    queue: WorkQueue,
    workspace: Workspace,
) -> int:
    """Start at an even or odd generation, and stop early once `budget` tiles have been advanced.

    One thread gives `FULL` if they stopped for room, and then the table must be rebuilt.
    """
    progress = stepper.progress
    while True:
        made, share = take_turn(queue)
        if share == CLOSED:
            return _DONE
        if share == SERIAL:
            if made:
                keep_results(table)
                forget_changed(table, log)
            length = progress[LENGTH] if made else 0
            status = _begin_pass(
                table, edges, stepper, parity, length, generations, budget, log, workspace
            )
            if status != _READY:
                close(queue)
                return status
        else:
            first, end = share_of(queue, share, table.counts[AWAKE])
            pass_ = Pass(stepper.kernels, parity + progress[MADE], progress[LENGTH])
            advance_tiles(table, edges, pass_, workspace, first, end)
        finish_turn(queue)


def _begin_pass(
    table: Table,
    edges: Edges | None,
    stepper: Stepper,
    parity: int,
    passed: int,
    generations: int,
    budget: int,
    log: Log,
    workspace: Workspace,
) -> int:
    """Count the generations that have just `passed`, and wake the tiles for the next pass."""
    counts, progress, kernels = table.counts, stepper.progress, stepper.kernels
    while True:
        progress[MADE] += passed
        progress[WORK] += counts[AWAKE] + 1
        left = generations - progress[MADE]
        if len(log.rows):
            rows, beyond = divmod(progress[MADE], log.every)
            if passed and not beyond:
                measure_tiles(table, log, rows - 1)
                progress[WORK] += counts[TILES] // _TILES_MEASURED_PER_WORK
            left = min(left, log.every - beyond)
        if not left or (passed and progress[WORK] > budget):
            return _DONE

        # A tile may sleep only while every pass is like the one that left it unchanged.
        progress[LENGTH] = length = min(left, stepper.longest_pass)
        starts_odd = (parity + progress[MADE]) & (kernels.odd != kernels.even)
        if counts[PASS_KIND] != length + MARGIN * starts_odd:
            counts[PASS_KIND] = length + MARGIN * starts_odd
            disturb_all(table)
        if counts[AWAKE]:
            return _READY if wake_the_disturbed(table, edges, length, workspace.runs) else FULL
        passed = left - left % length
