"""The tiles that exist, and how to find them.

A tile stores `CORE` rows of `CORE` cells, each in the middle of a word. A pass fills the rest from
the tiles on either side:

    bit   0 .. 5   6 ............ 57   58 .. 63
          west     the cells stored    east

Tile (x, y) holds the cells from (x * CORE, y * CORE). A tile that is not in the table is empty and
asleep. Tile 0 stands for all of those, so that reading a neighbour needs no test.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.cells.blocks import BLOCK
from incubator.cells.spans import PLANES, X, Y, live_bits, low_bits, shifted
from incubator.memory import require_memory
from incubator.native import Array2D, Ints, Ints2D, Ints3D, driver
from incubator.native.primitives import MIXER, OTHER_MIXER, highest_bit

# A hash table of tiles by their place, with linear probing. Tile 0 marks an empty bucket. The wide
# engine keeps its own tiles, which are of another shape, in the same kind of hash table.


def new_buckets(capacity: int) -> NDArray[np.int32]:
    return np.zeros(2 << capacity.bit_length(), np.int32)


def bucket_of(buckets: NDArray[np.int32], places: Ints, x: int, y: int) -> int:
    """The bucket that holds the tile at this place, or the empty one where it would go."""
    last = len(buckets) - 1
    mixed = x * MIXER + y * OTHER_MIXER
    bucket = (mixed ^ mixed >> 32) * MIXER >> 32 & last
    while True:
        tile = buckets[bucket]
        if tile == 0 or (places[tile, 0] == x and places[tile, 1] == y):
            return bucket
        bucket = bucket + 1 & last


# The table of tiles.

MARGIN = 6  # Also the period that a tile sleeps through, so that 1, 2 and 3 all divide it.
CORE = 64 - 2 * MARGIN
CORE_MASK = low_bits(CORE) << MARGIN
# The cells that are in the margin of the tile on that side.
WEST_MARGIN, EAST_MARGIN = low_bits(MARGIN) << MARGIN, low_bits(MARGIN) << CORE

ITSELF = 4  # Directions are 3 * (dy + 1) + dx + 1, so the opposite of d is 8 - d.
WESTWARD, ANYWHERE, EASTWARD = range(3)  # A row's west margin, all of it, and its east margin.
# The entries of `TileTable.counts`. The kind of the latest pass is 0 if there has been none.
TILES, AWAKE, PASS_KIND = range(3)
_BOOKKEEPING_BYTES = 120  # A tile's share of the arrays other than `words`.


class TileTable(NamedTuple):
    """The first five arrays are indexed by tile.

    A tile has two slots in `words`. A pass reads one and writes the other, and they differ only in
    the rows that it changed.
    """

    places: Ints2D  # [tile] is x, y.
    links: Array2D[np.int32]  # [tile, direction] is the tile there.
    slots: NDArray[np.int32]  # Where in `words` a tile is: 2 * tile, or the slot after, by turns.
    changes: Ints2D  # [tile, where] has a bit for each row that its latest pass changed.
    nearby_changes: Ints  # A bit for each changed row in its window, from `MARGIN` rows above it.
    awake: Array2D[np.int32]  # [0] lists the tiles of the latest pass. [1] is scratch space.
    words: Ints3D  # [slot, plane, row]
    buckets: NDArray[np.int32]
    counts: Ints

    @classmethod
    def empty(cls, capacity: int, planes: int, besides: int = 0) -> "TileTable":
        """A table with room for `capacity` tiles, if memory has that beside `besides` bytes."""
        size = capacity * (2 * planes * CORE * 8 + _BOOKKEEPING_BYTES)
        require_memory(besides + size, "the pattern", held=besides)
        return cls.allocated(capacity, planes)

    @classmethod
    def allocated(cls, capacity: int, planes: int) -> "TileTable":
        return cls(
            places=np.zeros((capacity, 2), np.int64),
            links=np.zeros((capacity, 9), np.int32),
            slots=np.arange(0, 2 * capacity, 2, dtype=np.int32),
            changes=np.zeros((capacity, 3), np.int64),
            nearby_changes=np.zeros(capacity, np.int64),
            awake=np.zeros((2, capacity), np.int32),
            words=np.zeros((2 * capacity, planes, CORE), np.int64),
            buckets=new_buckets(capacity),
            counts=np.array([1, 0, 0], np.int64),
        )

    def rebuilt(self, least_capacity: int) -> "TileTable":
        """The tiles that are occupied or just changed, by column, in a table twice their number."""
        tiles = np.arange(1, self.counts[TILES])
        occupied = np.asarray(self.words[: 2 * self.counts[TILES]].any(axis=(1, 2)))
        kept = tiles[occupied[self.slots[tiles]] | (self.changes[tiles, ANYWHERE] != 0)]
        kept = kept[np.lexsort(self.places[kept].T[::-1])]
        table = TileTable.empty(
            max(least_capacity, 2 * len(kept)), self.words.shape[1], self.words.nbytes
        )
        _copy_tiles(self, kept, table)
        return table


def _bucket(table: TileTable, x: int, y: int) -> int:
    return bucket_of(table.buckets, table.places, x, y)


def find(table: TileTable, x: int, y: int) -> int:
    return int(table.buckets[_bucket(table, x, y)])


def find_or_add(table: TileTable, x: int, y: int) -> int:
    """The tile at this place, added if need be, or 0 if the table is full."""
    bucket = _bucket(table, x, y)
    tile: int = table.counts[TILES]
    if table.buckets[bucket] or tile == len(table.slots):
        return int(table.buckets[bucket])
    table.counts[TILES] += 1
    table.buckets[bucket] = tile
    table.places[tile, 0], table.places[tile, 1] = x, y
    for direction in range(9):
        neighbour = find(table, x + direction % 3 - 1, y + direction // 3 - 1)
        if neighbour:
            table.links[tile, direction] = neighbour
            table.links[neighbour, 8 - direction] = tile
    return tile


def clear(table: TileTable) -> None:
    """Remove every tile, and its cells."""
    for slot in range(2, 2 * table.counts[TILES]):
        for plane in range(table.words.shape[1]):
            for row in range(CORE):
                table.words[slot, plane, row] = 0
    forget_tiles(table)


def forget_tiles(table: TileTable) -> None:
    """Remove every tile. The latest goes first, so that the others can still be found."""
    for tile in range(table.counts[TILES] - 1, 0, -1):
        table.buckets[_bucket(table, table.places[tile, 0], table.places[tile, 1])] = 0
        table.nearby_changes[tile] = 0
        for direction in range(9):
            table.links[tile, direction] = 0
    table.counts[TILES], table.counts[AWAKE], table.counts[PASS_KIND] = 1, 0, 0


@driver
def load(table: TileTable, spans: Ints2D, left: int, top: int) -> int:
    """Add spans, with (left, top) as the origin, until the table is full. Say how many."""
    for index in range(len(spans)):
        x, y = spans[index, X] - left, spans[index, Y] - top
        for column in range(x // CORE, (x + highest_bit(live_bits(spans, index))) // CORE + 1):
            tile = find_or_add(table, column, y // CORE)
            if not tile:
                return index
            for plane in range(spans.shape[1] - PLANES):
                piece = shifted(spans[index, PLANES + plane], x - column * CORE + MARGIN)
                table.words[table.slots[tile], plane, y % CORE] |= piece & CORE_MASK
    return len(spans)


@driver
def list_tiles(table: TileTable, left: int, top: int, places: Ints2D) -> int:
    """Fill in the `places` of `Blocks`, with (left, top) as the origin."""
    for tile in range(1, table.counts[TILES]):
        places[tile - 1, X] = left + table.places[tile, 0] * CORE - MARGIN
        places[tile - 1, Y] = top + table.places[tile, 1] * CORE
        places[tile - 1, BLOCK] = table.slots[tile]
    return 0


@driver
def _copy_tiles(old: TileTable, kept: Ints, new: TileTable) -> int:
    for position in range(len(kept)):
        was = kept[position]
        tile = find_or_add(new, old.places[was, 0], old.places[was, 1])
        for where in range(3):
            new.changes[tile, where] = old.changes[was, where]
        new.awake[0, position] = tile
        for plane in range(old.words.shape[1]):
            for row in range(CORE):
                word = old.words[old.slots[was], plane, row]
                new.words[2 * tile, plane, row] = new.words[2 * tile + 1, plane, row] = word
    new.counts[AWAKE], new.counts[PASS_KIND] = len(kept), old.counts[PASS_KIND]
    return 0
