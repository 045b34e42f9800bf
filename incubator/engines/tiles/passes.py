"""Pass after pass over the tiles, shared among a crew."""

from incubator.engines.crew import (
    DISMISSED,
    SERIAL,
    Crew,
    dismiss,
    finish_turn,
    share_of,
    take_turn,
)
from incubator.engines.edges import Edges
from incubator.engines.tiles.stacks import Desk, Pass, advance_tiles
from incubator.engines.tiles.table import AWAKE, PASSES, WORK, Table
from incubator.engines.tiles.waking import keep_results, wake_the_disturbed
from incubator.native import driver

FULL = 1


@driver
def make_passes(
    table: Table,
    edges: Edges | None,
    pass_: Pass,
    passes: int,
    budget: int,
    crew: Crew,
    desk: Desk,
) -> int:
    """Stop early once `budget` tiles have been advanced, and count the passes made in the table.

    One thread gives `FULL` if they stopped for room, and then the table must be rebuilt.
    """
    counts = table.counts
    while True:
        made, share = take_turn(crew)
        if share == DISMISSED:
            return 0
        if share == SERIAL:
            if made:
                keep_results(table)
                counts[WORK] += counts[AWAKE] + 1
            counts[PASSES] = made if counts[AWAKE] else passes
            enough = counts[PASSES] == passes or counts[WORK] > budget
            if enough or not wake_the_disturbed(table, edges, pass_.length, desk.runs):
                dismiss(crew)
                return 0 if enough else FULL
        else:
            first, end = share_of(crew, share, counts[AWAKE])
            advance_tiles(table, edges, pass_, desk, first, end)
        finish_turn(crew)
