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
from incubator.engines.tiles.measures import Log, fill_rows, forget_measures, wake_whole_tiles
from incubator.engines.tiles.stacks import Pass, Workspace, advance_tiles
from incubator.engines.tiles.table import AWAKE, TILES, Table
from incubator.engines.tiles.waking import begin_pass, keep_results, wake_near_changes
from incubator.native import Ints, driver
from incubator.topology.edges import Edges

_DONE, FULL, _READY = range(3)
MADE, LENGTH, WORK = range(3)  # The entries of `Stepper.progress`.
_TILES_ADDED_PER_WORK = 32  # Adding up so many tiles' measures costs as much as advancing one.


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
            length = progress[LENGTH] if made else 0
            status = _between_passes(
                table, edges, stepper, parity, length, generations, budget, log, workspace
            )
            if status != _READY:
                close(queue)
                return status
        else:
            first, end = share_of(queue, share, table.counts[AWAKE])
            pass_ = Pass(stepper.kernels, parity + progress[MADE], progress[LENGTH])
            advance_tiles(table, edges, pass_, workspace, first, end, log)
        finish_turn(queue)


def _between_passes(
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
    counts, progress = table.counts, stepper.progress
    while True:
        if passed and len(log.rows):
            fill_rows(table, log, progress[MADE], progress[MADE] + passed, progress[LENGTH])
            progress[WORK] += counts[AWAKE] + counts[TILES] // _TILES_ADDED_PER_WORK
        progress[MADE] += passed
        progress[WORK] += counts[AWAKE] + 1
        left = generations - progress[MADE]
        if not left or (passed and progress[WORK] > budget):
            return _DONE

        progress[LENGTH] = length = min(left, stepper.longest_pass)
        if begin_pass(table, stepper.kernels, parity + progress[MADE], length) and len(log.rows):
            forget_measures(table, log)
        if counts[AWAKE]:
            if not wake_near_changes(table, edges, length, workspace.runs):
                return FULL
            if len(log.rows):
                wake_whole_tiles(table)
            return _READY
        passed = left - left % length  # Every tile sleeps through all the passes of this length.
