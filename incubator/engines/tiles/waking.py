"""Deciding which tiles take part in the next pass."""

from incubator.cells.spans import low_bits
from incubator.engines.edges import WALLED, Edges, crosses_edge, halo_runs, is_inside
from incubator.engines.tiles.table import AWAKE, CORE, ITSELF, MARGIN, STAMP, TILES, Table, obtain
from incubator.native import Ints, driver
from incubator.native.primitives import lowest_bit

WINDOW_ROWS = CORE + 2 * MARGIN
_WEST_MARGIN = low_bits(MARGIN) << MARGIN
_EAST_MARGIN = low_bits(MARGIN) << CORE
_MOSTLY_AWAKE = 16  # With more than one tile in this many awake, memory order pays for a scan.


def directions_of_change(words: Ints, before: int, after: int) -> int:
    """A bit for each direction from which a difference between two slots can be seen."""
    north = anywhere = south = 0
    for plane in range(words.shape[1]):
        for row in range(CORE):
            anywhere |= words[before, plane, row] ^ words[after, plane, row]
        for row in range(MARGIN):
            north |= words[before, plane, row] ^ words[after, plane, row]
        for row in range(CORE - MARGIN, CORE):
            south |= words[before, plane, row] ^ words[after, plane, row]
    return _across(north) | _across(anywhere) << 3 | _across(south) << 6


def _across(difference: int) -> int:
    west, east = difference & _WEST_MARGIN != 0, difference & _EAST_MARGIN != 0
    return west + 2 * (difference != 0) + 4 * east


@driver
def disturb_all(table: Table) -> int:
    """Treat every cell as newly born, for when the next pass is unlike the last."""
    for tile in range(1, table.counts[TILES]):
        table.changes[tile] = directions_of_change(table.words, 0, table.slots[tile])
        table.awake[0, tile - 1] = tile
    table.counts[AWAKE] = table.counts[TILES] - 1
    return 0


def window_corner(table: Table, tile: int) -> tuple[int, int]:
    return table.places[tile, 0] * CORE - MARGIN, table.places[tile, 1] * CORE - MARGIN


def halo_of_tile(table: Table, tile: int, edges: Edges, depth: int, runs: Ints) -> int:
    """List the runs of halo within `depth` cells of the part of a tile that is on the grid."""
    left, top = window_corner(table, tile)
    if edges.kind == WALLED or not crosses_edge(edges, left, top, 64, WINDOW_ROWS):
        return 0
    left, top = left + MARGIN, top + MARGIN
    right = min(left + CORE, edges.width) if edges.width else left + CORE
    bottom = min(top + CORE, edges.height) if edges.height else top + CORE
    return halo_runs(edges, left - depth, top - depth, right + depth, bottom + depth, CORE, runs)


def wake_the_disturbed(table: Table, edges: Edges | None, depth: int, runs: Ints) -> bool:
    """List the tiles that can see a change of the latest pass. If the table fills, list none."""
    table.counts[STAMP] += 1
    count = 0
    for position in range(table.counts[AWAKE]):
        tile = table.awake[0, position]
        directions = int(table.changes[tile])
        if edges is not None and directions:
            for run in range(halo_of_tile(table, tile, edges, depth, runs)):
                across_edge = obtain(table, runs[run, 2] // CORE, runs[run, 3] // CORE)
                if not across_edge:
                    return False
                count = _wake(table, across_edge, count)
        while directions:
            direction = lowest_bit(directions)
            directions &= directions - 1
            neighbour = int(table.links[tile, direction])
            if not neighbour:
                x = table.places[tile, 0] + direction % 3 - 1
                y = table.places[tile, 1] + direction // 3 - 1
                if edges is not None and not is_inside(edges, x * CORE, y * CORE):
                    continue
                neighbour = obtain(table, x, y)
                if not neighbour:
                    return False
            count = _wake(table, neighbour, count)

    table.counts[AWAKE] = count
    if count * _MOSTLY_AWAKE > table.counts[TILES]:
        position = 0
        for tile in range(1, table.counts[TILES]):
            table.awake[0, position] = tile
            position += table.stamps[tile] == table.counts[STAMP]
    else:
        for position in range(count):
            table.awake[0, position] = table.awake[1, position]
    return True


def _wake(table: Table, tile: int, count: int) -> int:
    asleep: bool = table.stamps[tile] != table.counts[STAMP]
    table.stamps[tile] = table.counts[STAMP]
    table.awake[1, count] = tile
    return count + asleep


def keep_results(table: Table) -> None:
    """Make the slots that a pass wrote the current ones."""
    for position in range(table.counts[AWAKE]):
        tile = table.awake[0, position]
        table.slots[tile] ^= table.changes[tile] >> ITSELF & 1
