"""Deciding which rows of which tiles take part in the next pass."""

from incubator.cells.spans import low_bits
from incubator.engines.edges import WALLED, Edges, crosses_edge, halo_runs, is_inside
from incubator.engines.tiles.table import (
    ANYWHERE,
    AWAKE,
    CORE,
    CORE_MASK,
    EASTWARD,
    MARGIN,
    TILES,
    WESTWARD,
    Table,
    obtain,
)
from incubator.native import Ints, driver
from incubator.native.primitives import (
    QUAD,
    highest_bit,
    load_quad,
    lowest_bit,
    nonzero_words,
    shift_down,
    store_quad,
)

WINDOW_ROWS = CORE + 2 * MARGIN
_WEST_MARGIN = low_bits(MARGIN) << MARGIN
_EAST_MARGIN = low_bits(MARGIN) << CORE
_SOUTH_MARGIN = CORE - MARGIN  # The first of the rows that the tile below can see.
_MOSTLY_AWAKE = 16  # With more than one tile in this many awake, memory order pays for a scan.


def put_back(table: Table, tile: int, source: Ints, top: int, first: int, end: int) -> None:
    """Put these rows of `source[plane, top + row]` in the spare slot, and record which differ."""
    slot, west, anywhere, east = table.slots[tile], 0, 0, 0
    for plane in range(len(source)):
        old, new, given = table.words[slot, plane], table.words[slot ^ 1, plane], source[plane]
        for next_row in range(first, end, QUAD):
            row = min(next_row, end - QUAD)
            rows = load_quad(given, top + row) & CORE_MASK
            store_quad(new, row, rows)
            difference = rows ^ load_quad(old, row)
            west |= nonzero_words(difference & _WEST_MARGIN) << row
            anywhere |= nonzero_words(difference) << row
            east |= nonzero_words(difference & _EAST_MARGIN) << row
    changes = table.changes[tile]
    changes[WESTWARD], changes[ANYWHERE], changes[EASTWARD] = west, anywhere, east


@driver
def disturb_all(table: Table) -> int:
    """Treat every cell as newly born, for when the next pass is unlike the last."""
    for tile in range(1, table.counts[TILES]):
        slot = table.slots[tile]
        for plane in range(table.words.shape[1]):
            for row in range(CORE):
                table.words[slot ^ 1, plane, row] = 0
        table.slots[tile], table.awake[0, tile - 1] = slot ^ 1, tile
        put_back(table, tile, table.words[slot], 0, 0, CORE)
        table.slots[tile] = slot
    table.counts[AWAKE] = table.counts[TILES] - 1
    return 0


def rows_awake(table: Table, tile: int) -> tuple[int, int]:
    """The first row of a tile that a change can reach, and the row after the last.

    There are a quad of them at least, and each margin lies wholly in one tile.
    """
    seen = table.disturbed[tile]
    first, end = lowest_bit(seen) - 2 * MARGIN, highest_bit(seen) + 1
    first = min(first, CORE - QUAD) if first >= MARGIN else 0
    return first, max(end, QUAD) if end <= CORE - MARGIN else CORE


def window_corner(table: Table, tile: int) -> tuple[int, int]:
    return table.places[tile, 0] * CORE - MARGIN, table.places[tile, 1] * CORE - MARGIN


def is_at_edge(table: Table, tile: int, edges: Edges | None) -> bool:
    if edges is None:
        return False
    left, top = window_corner(table, tile)
    return crosses_edge(edges, left, top, 64, WINDOW_ROWS)


def halo_of_tile(table: Table, tile: int, edges: Edges, depth: int, runs: Ints) -> int:
    """List the runs of halo within `depth` cells of the part of a tile that is on the grid."""
    if edges.kind == WALLED or not is_at_edge(table, tile, edges):
        return 0
    left, top = table.places[tile, 0] * CORE, table.places[tile, 1] * CORE
    right = min(left + CORE, edges.width) if edges.width else left + CORE
    bottom = min(top + CORE, edges.height) if edges.height else top + CORE
    return halo_runs(edges, left - depth, top - depth, right + depth, bottom + depth, CORE, runs)


def wake_the_disturbed(table: Table, edges: Edges | None, depth: int, runs: Ints) -> bool:
    """List the tiles that can see a change of the latest pass, unless the table fills."""
    count = 0
    for tile in table.awake[0, : table.counts[AWAKE]]:
        if edges is not None and table.changes[tile, ANYWHERE]:
            for run in range(halo_of_tile(table, tile, edges, depth, runs)):
                across_edge = obtain(table, runs[run, 2] // CORE, runs[run, 3] // CORE)
                if not across_edge:
                    return False
                count = _wake(table, across_edge, -1, count)
        directions = 0
        for side in range(3):
            rows = table.changes[tile, side]
            levels = (
                (rows & low_bits(MARGIN) != 0) + 8 * (rows != 0) + 64 * (rows >> _SOUTH_MARGIN != 0)
            )
            directions |= levels << side
        while directions:
            direction = lowest_bit(directions)
            directions &= directions - 1
            level = (direction > 2) + (direction > 5)
            side, neighbour = direction - 3 * level, int(table.links[tile, direction])
            if not neighbour:
                x, y = table.places[tile, 0] + side - 1, table.places[tile, 1] + level - 1
                if edges is not None and not is_inside(edges, x * CORE, y * CORE):
                    continue
                neighbour = obtain(table, x, y)
                if not neighbour:
                    return False
            rows = table.changes[tile, side] << MARGIN
            seen = shift_down(rows << CORE * (level == 0), CORE * (level == 2))
            count = _wake(table, neighbour, seen, count)

    table.counts[AWAKE] = count
    if count * _MOSTLY_AWAKE > table.counts[TILES] > 4 * _MOSTLY_AWAKE:
        position = 0
        for tile in range(1, table.counts[TILES]):
            table.awake[0, position] = tile
            position += table.disturbed[tile] != 0
    else:
        for position in range(count):
            table.awake[0, position] = table.awake[1, position]
    return True


def _wake(table: Table, tile: int, rows: int, count: int) -> int:
    wakes: bool = table.disturbed[tile] == 0
    table.disturbed[tile] |= rows
    table.awake[1, count] = tile
    return count + wakes


def keep_results(table: Table) -> None:
    """Make the slots that a pass wrote the current ones."""
    for tile in table.awake[0, : table.counts[AWAKE]]:
        table.slots[tile] ^= 1
        table.disturbed[tile] = 0
