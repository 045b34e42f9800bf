"""Deciding which rows of which tiles take part in the next pass."""

from incubator.cells.spans import low_bits
from incubator.engines.column import Kernels
from incubator.engines.tiles.table import (
    ANYWHERE,
    AWAKE,
    CORE,
    MARGIN,
    PASS_KIND,
    TILES,
    Table,
    find_or_add,
)
from incubator.engines.tiles.window import halo_of_tile, store_rows
from incubator.native import Ints
from incubator.native.primitives import (
    QUAD,
    highest_bit,
    lowest_bit,
    shift_down,
)
from incubator.topology.edges import Edges, is_inside

_SOUTH_MARGIN = CORE - MARGIN  # The first of the rows that the tile below can see.
_MOSTLY_AWAKE = 16  # With more than one tile in this many awake, memory order pays for a scan.


def begin_pass(table: Table, kernels: Kernels, generation: int, length: int) -> bool:
    """A tile may sleep only while passes keep the length and kernel that left it unchanged.

    Say whether this pass is of a new kind.
    """
    kind = length + MARGIN * (generation & (kernels.odd != kernels.even))
    if table.counts[PASS_KIND] == kind:
        return False
    table.counts[PASS_KIND] = kind
    mark_all_changed(table)
    return True


def mark_all_changed(table: Table) -> None:
    """Mark every row that has a live cell as changed."""
    for tile in range(1, table.counts[TILES]):
        slot = table.slots[tile]
        for plane in range(table.words.shape[1]):
            for row in range(CORE):
                table.words[slot ^ 1, plane, row] = 0
        # For a moment the empty spare is current, so that every live row counts as changed.
        table.slots[tile], table.awake[0, tile - 1] = slot ^ 1, tile
        store_rows(table, tile, table.words[slot], 0, 0, CORE)
        table.slots[tile] = slot
    table.counts[AWAKE] = table.counts[TILES] - 1


def rows_awake(table: Table, tile: int) -> tuple[int, int]:
    """The first row of a tile that a change can reach, and the row after the last.

    They span at least `QUAD` rows, and each margin lies wholly in one tile.
    """
    seen = table.nearby_changes[tile]
    first, end = lowest_bit(seen) - 2 * MARGIN, highest_bit(seen) + 1
    first = min(first, CORE - QUAD) if first >= MARGIN else 0
    return first, max(end, QUAD) if end <= CORE - MARGIN else CORE


def wake_near_changes(table: Table, edges: Edges | None, depth: int, runs: Ints) -> bool:
    """List the tiles within reach of the latest pass's changes. False if the table fills."""
    count = 0
    for tile in table.awake[0, : table.counts[AWAKE]]:
        if edges is not None and table.changes[tile, ANYWHERE]:
            for run in range(halo_of_tile(table, tile, edges, depth, runs)):
                across_edge = find_or_add(table, runs[run, 2] // CORE, runs[run, 3] // CORE)
                if not across_edge:
                    return False
                count = _wake(table, across_edge, -1, count)
        directions = 0  # A bit for each direction, so 8 and 64 move down one and two rows.
        for side in range(3):
            rows = table.changes[tile, side]
            north, south = rows & low_bits(MARGIN) != 0, rows >> _SOUTH_MARGIN != 0
            directions |= north + 8 * (rows != 0) + 64 * south << side
        while directions:
            direction = lowest_bit(directions)
            directions &= directions - 1
            level = (direction > 2) + (direction > 5)
            side, neighbour = direction - 3 * level, int(table.links[tile, direction])
            if not neighbour:
                x, y = table.places[tile, 0] + side - 1, table.places[tile, 1] + level - 1
                if edges is not None and not is_inside(edges, x * CORE, y * CORE):
                    continue
                neighbour = find_or_add(table, x, y)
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
            position += table.nearby_changes[tile] != 0
    else:
        for position in range(count):
            table.awake[0, position] = table.awake[1, position]
    return True


def _wake(table: Table, tile: int, rows: int, count: int) -> int:
    wakes: bool = table.nearby_changes[tile] == 0
    table.nearby_changes[tile] |= rows
    table.awake[1, count] = tile
    return count + wakes


def keep_results(table: Table) -> None:
    """Make the slots that a pass wrote the current ones."""
    for tile in table.awake[0, : table.counts[AWAKE]]:
        table.slots[tile] ^= 1
        table.nearby_changes[tile] = 0
