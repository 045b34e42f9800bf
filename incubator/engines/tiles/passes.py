"""Advancing the tiles that are awake, a columnful at a time."""

from typing import NamedTuple

from incubator.cells.spans import low_bits
from incubator.engines.column import COLUMN_ROWS, Kernels, row_of, step_rows
from incubator.engines.crew import (
    DISMISSED,
    SERIAL,
    Crew,
    dismiss,
    finish_turn,
    share_of,
    take_turn,
)
from incubator.engines.edges import WALLED, Edges, clip, crosses_edge
from incubator.engines.tiles.table import AWAKE, CORE, CORE_MASK, MARGIN, PASSES, WORK, Table, find
from incubator.engines.tiles.waking import (
    WINDOW_ROWS,
    directions_of_change,
    halo_of_tile,
    keep_results,
    wake_the_disturbed,
    window_corner,
)
from incubator.native import Ints, driver
from incubator.native.primitives import shift_down

FULL = 1
_BATCH = COLUMN_ROWS // WINDOW_ROWS


class Plan(NamedTuple):
    """Up to `passes` of `length` generations, until `budget` tiles have been advanced in all."""

    kernels: Kernels
    parity: int
    length: int
    passes: int
    budget: int


@driver
def make_passes(
    table: Table, edges: Edges | None, plan: Plan, crew: Crew, columns: Ints, runs: Ints
) -> int:
    """Count the passes made in the table. One thread gives `FULL` if they stopped for room."""
    counts = table.counts
    while True:
        made, share = take_turn(crew)
        if share == DISMISSED:
            return 0
        if share == SERIAL:
            if made:
                keep_results(table)
                counts[WORK] += counts[AWAKE] + 1
            counts[PASSES] = made if counts[AWAKE] else plan.passes
            enough = counts[PASSES] == plan.passes or counts[WORK] > plan.budget
            if enough or not wake_the_disturbed(table, edges, plan.length, runs):
                dismiss(crew)
                return 0 if enough else FULL
        else:
            first, end = share_of(crew, share, counts[AWAKE])
            advance_tiles(table, edges, plan, columns, runs, first, end)
        finish_turn(crew)


def advance_tiles(
    table: Table, edges: Edges | None, plan: Plan, columns: Ints, runs: Ints, first: int, end: int
) -> None:
    for start in range(first, end, _BATCH):
        _advance_batch(table, edges, plan, columns, runs, start, min(end - start, _BATCH))


def _advance_batch(
    table: Table, edges: Edges | None, plan: Plan, columns: Ints, runs: Ints, first: int, size: int
) -> None:
    """Advance `size` tiles of the list, from position `first`, into their spare slots."""
    for k in range(size):
        tile, start = table.awake[0, first + k], row_of(plan.length) + k * WINDOW_ROWS
        _gather(table, tile, columns, start)
        if edges is not None:
            count = halo_of_tile(table, tile, edges, plan.length, runs)
            _gather_halo(table, tile, columns, start, runs[:count])

    for age in range(1, plan.length + 1):
        step_rows(
            plan.kernels,
            plan.parity + age - 1,
            columns,
            row_of(plan.length - age + 1),
            size * WINDOW_ROWS,
        )
        if edges is not None and (edges.kind == WALLED or age == plan.length):
            for k in range(size):
                left, top = window_corner(table, table.awake[0, first + k])
                if crosses_edge(edges, left, top, 64, WINDOW_ROWS):
                    start = row_of(plan.length - age) + k * WINDOW_ROWS
                    clip(edges, columns, 1, start, left, top, WINDOW_ROWS)

    for k in range(size):
        tile, start = table.awake[0, first + k], row_of(0) + k * WINDOW_ROWS + MARGIN
        slot = int(table.slots[tile])
        for plane in range(len(columns)):
            middle = columns[plane, start:]
            for row in range(CORE):
                table.words[slot ^ 1, plane, row] = middle[row] & CORE_MASK
        table.changes[tile] = directions_of_change(table.words, slot, slot ^ 1)


def _gather(table: Table, tile: int, columns: Ints, start: int) -> None:
    """Copy a tile and its margins into the window that begins at row `start`."""
    words, slots, links = table.words, table.slots, table.links
    nw, n, ne = slots[links[tile, 0]], slots[links[tile, 1]], slots[links[tile, 2]]
    w, own, e = slots[links[tile, 3]], slots[tile], slots[links[tile, 5]]
    sw, s, se = slots[links[tile, 6]], slots[links[tile, 7]], slots[links[tile, 8]]
    for p in range(len(columns)):
        window = columns[p, start:]
        for row in range(CORE - MARGIN, CORE):
            window[row + MARGIN - CORE] = _joined(
                words[nw, p, row], words[n, p, row], words[ne, p, row]
            )
        for row in range(CORE):
            window[row + MARGIN] = _joined(words[w, p, row], words[own, p, row], words[e, p, row])
        for row in range(MARGIN):
            window[row + MARGIN + CORE] = _joined(
                words[sw, p, row], words[s, p, row], words[se, p, row]
            )


def _joined(west: int, middle: int, east: int) -> int:
    return shift_down(west, CORE) | middle | east << CORE


def _gather_halo(table: Table, tile: int, columns: Ints, start: int, runs: Ints) -> None:
    left, top = window_corner(table, tile)
    for run in range(len(runs)):
        x, y, from_x, from_y = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        slot = table.slots[find(table, from_x // CORE, from_y // CORE)]
        for plane in range(len(columns)):
            copied = table.words[slot, plane, from_y % CORE] >> MARGIN + from_x % CORE
            columns[plane, start + y - top] |= (copied & low_bits(runs[run, 4])) << x - left
