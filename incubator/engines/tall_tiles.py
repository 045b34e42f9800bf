"""Tall tiles: the plane as a soup needs it, with the least bookkeeping for a small active area.

A pass over a soup steps only a hundred rows or so. On the square tiles of `tiles`, deciding which
rows those are takes longer than stepping them. A tall tile is as wide as a square one, and has
`_BANDS` bands of `BAND` rows. A band is one vector, and a set of bands is the bits of one word. So
a soup lies in a few tiles side by side, and a few shifts wake all that its changes can reach.

A pass copies each band that is awake into a column, with those above and below it as its margin. It
steps them all together, and stores them where they were.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from incubator.cells import Blocks
from incubator.cells.blocks import BLOCK, pack, sort_and_count_rows
from incubator.cells.spans import PLANES, X, Y, live_bits, low_bits, shifted
from incubator.engines.column import COLUMN_ROWS, Kernels, aligned_words, row_of, step_rows
from incubator.engines.tile_table import (
    AWAKE,
    CORE,
    CORE_MASK,
    EAST_MARGIN,
    ITSELF,
    MARGIN,
    TILES,
    WEST_MARGIN,
    TileTable,
    find,
    find_or_add,
    forget_tiles,
)
from incubator.kernels import PLANE_STRIDE
from incubator.native import Ints, Ints2D, Ints3D
from incubator.native.primitives import (
    OCTET,
    count_ones,
    highest_bit,
    load_octet,
    lowest_bit,
    nonzero_words,
    ones_in_each,
    store_octet,
    sum_of_words,
)

BAND, _BANDS = OCTET, 63
HEIGHT = BAND * _BANDS
POPULATION, IS_FULL = range(2)  # The entries of `TallTiles.state`.

_ALL_BANDS, _LAST_BAND = low_bits(_BANDS), _BANDS - 1
_ABOVE, _BELOW = ITSELF - 3, ITSELF + 3
_MOST_WORDS, _MOST_COLUMN_WORDS = 2**21, 2**19
_TILE, _WOKEN, _COLUMN, _START, _PLACED_FIELDS = range(5)
MOST_CELLS = 2**14  # That can be put out.
MOST_BYTES = 8 * (_MOST_WORDS + _MOST_COLUMN_WORDS)


class TallTiles(NamedTuple):
    """The `table` finds the tiles. Its `words` are [tile * `_BANDS` + band, plane, row], its
    `nearby_changes` are the bands of each tile that are awake, and `awake[0]` lists those tiles.

    Once the tiles or the columns have been full, the cells are wrong until they are cleared.
    """

    table: TileTable
    occupied: Ints  # The bands of each tile that have cells.
    state: Ints
    columns: Ints3D  # [column, plane, row]
    placed: Ints2D  # For each tile of a pass: its bands that were awake, and where they went.
    places: Ints2D  # For listing the bands as blocks.

    @classmethod
    def empty(cls, planes: int) -> "TallTiles":
        capacity = _MOST_WORDS // (planes * HEIGHT)
        words = aligned_words(capacity * _BANDS, planes, BAND)
        table = TileTable.allocated(capacity, 0)._replace(words=words)
        columns = aligned_words(_MOST_COLUMN_WORDS // (planes * PLANE_STRIDE), planes, PLANE_STRIDE)
        shapes = (capacity, _PLACED_FIELDS), (MOST_CELLS, 3)
        lists = (np.empty(shape, np.int64) for shape in shapes)
        return cls(table, np.zeros(capacity, np.int64), np.zeros(2, np.int64), columns, *lists)


_spares: defaultdict[int, list[TallTiles]] = defaultdict(list)  # By their number of planes.


@contextmanager
def borrowed(planes: int) -> Iterator[TallTiles]:
    """Tiles with no cells, which no other thread has meanwhile. They must be left clear."""
    try:
        tiles = _spares[planes].pop()
    except IndexError:
        tiles = TallTiles.empty(planes)
    yield tiles
    _spares[planes].append(tiles)


# Putting cells on the tiles, and taking them off.


def add_spans(tiles: TallTiles, spans: Ints, left: int, top: int) -> None:
    """Add spans where there are no cells, with (left, top) as the origin."""
    table = tiles.table
    for index in range(len(spans)):
        x, y, live = spans[index, X] - left, spans[index, Y] - top, live_bits(spans, index)
        band, row = divmod(y % HEIGHT, BAND)
        tiles.state[POPULATION] += count_ones(live)
        for column in range(x // CORE, (x + highest_bit(live)) // CORE + 1):
            tile, offset = _tile_at(tiles, column, y // HEIGHT), x - column * CORE + MARGIN
            if not tile:
                return
            for plane in range(spans.shape[1] - PLANES):
                piece = shifted(spans[index, PLANES + plane], offset) & CORE_MASK
                table.words[tile * _BANDS + band, plane, row] |= piece
            cells = shifted(live, offset) & CORE_MASK
            west, east = (cells & WEST_MARGIN != 0) << band, (cells & EAST_MARGIN != 0) << band
            tiles.occupied[tile] |= (cells != 0) << band
            _wake_near(tiles, tile, west, 1 << band, east)


def row_at(tiles: TallTiles, tile: int, row: int) -> int:
    """A row of a tile's first plane."""
    return int(tiles.table.words[tile * _BANDS + row // BAND, 0, row % BAND])


def empty_bands(tiles: TallTiles, tile: int, bands: int) -> None:
    """Remove the cells of these bands, which must be too far from others to affect them."""
    tiles.occupied[tile] &= ~bands
    while bands:
        for rows in tiles.table.words[tile * _BANDS + lowest_bit(bands)]:
            store_octet(rows, 0, load_octet(rows, 0) & 0)
        bands &= bands - 1


def has_cells(tiles: TallTiles, left: int, top: int, right: int, bottom: int) -> bool:
    """Whether any band that overlaps a box has cells. The box includes its right and bottom."""
    bands = 0
    for row in range(top // HEIGHT, bottom // HEIGHT + 1):
        first = max(top - row * HEIGHT, 0) // BAND
        last = min(bottom - row * HEIGHT, HEIGHT - 1) // BAND
        for column in range(left // CORE, right // CORE + 1):
            bands |= tiles.occupied[find(tiles.table, column, row)] & (2 << last) - (1 << first)
    return bands != 0


def put_out(tiles: TallTiles, left: int, top: int, room: Ints) -> int:
    """Write the cells as spans, with the origin at (left, top), and count those.

    The cells must be no more than `MOST_CELLS`, nor than the rows of `room`.
    """
    table, places, count = tiles.table, tiles.places, 0
    for tile in range(1, table.counts[TILES]):
        bands = tiles.occupied[tile]
        while bands:
            places[count, X] = left + table.places[tile, X] * CORE - MARGIN
            places[count, Y] = top + table.places[tile, Y] * HEIGHT + lowest_bit(bands) * BAND
            places[count, BLOCK] = tile * _BANDS + lowest_bit(bands)
            bands, count = bands & bands - 1, count + 1
    blocks = Blocks(table.words, places[:count], 0, 1)
    for index in range(min(sort_and_count_rows(blocks), len(room))):
        for column in range(PLANES, room.shape[1]):
            room[index, column] = 0
    return pack(blocks, room)


def clear_tiles(tiles: TallTiles) -> None:
    for tile in range(1, tiles.table.counts[TILES]):
        empty_bands(tiles, tile, tiles.occupied[tile])
    forget_tiles(tiles.table)
    tiles.state[POPULATION] = tiles.state[IS_FULL] = 0


def _tile_at(tiles: TallTiles, x: int, y: int) -> int:
    tile = find_or_add(tiles.table, x, y)
    tiles.state[IS_FULL] |= not tile
    return tile


# Waking the bands that a change can reach.


def _with_neighbours(bands: int) -> int:
    return (bands | bands << 1 | bands >> 1) & _ALL_BANDS


def _wake_near(tiles: TallTiles, tile: int, west: int, anywhere: int, east: int) -> None:
    """These bands of a tile have changed in its west margin, anywhere, and in its east margin."""
    _wake(tiles, tile, ITSELF - 1, _with_neighbours(west))
    _wake(tiles, tile, ITSELF, _with_neighbours(anywhere))
    _wake(tiles, tile, ITSELF + 1, _with_neighbours(east))
    if anywhere & (1 | 1 << _LAST_BAND):
        for side, bands in enumerate((west, anywhere, east)):
            _wake(tiles, tile, _ABOVE - 1 + side, (bands & 1) << _LAST_BAND)
            _wake(tiles, tile, _BELOW - 1 + side, bands >> _LAST_BAND)


def _wake(tiles: TallTiles, tile: int, direction: int, bands: int) -> None:
    """Wake these bands of the tile in a direction. There are often none, which takes no branch."""
    table = tiles.table
    woken = table.links[tile, direction]
    if (woken == 0) & (bands != 0):
        x, y = table.places[tile, X], table.places[tile, Y]
        woken = _tile_at(tiles, x + direction % 3 - 1, y + direction // 3 - 1)
        bands *= woken != 0
    table.awake[0, table.counts[AWAKE]] = woken
    table.counts[AWAKE] += (table.nearby_changes[woken] == 0) & (bands != 0)
    table.nearby_changes[woken] |= bands


# A pass.


def step_tall_tiles(tiles: TallTiles, kernels: Kernels, generations: int) -> bool:
    """Step under a 3×3 rule that is the same at each generation. False if the cells are too many.

    A band sleeps only through whole passes of `MARGIN` generations, so any shorter one goes first,
    and must follow `add_spans` at once.
    """
    while generations:
        length = (generations - 1) % MARGIN + 1
        _make_pass(tiles, kernels, length)
        for tile in range(1, tiles.table.counts[TILES] if length < MARGIN else 0):
            bands = tiles.occupied[tile]
            _wake_near(tiles, tile, bands, bands, bands)
        if tiles.state[IS_FULL] or tiles.state[POPULATION] > MOST_CELLS:
            return False
        generations -= length
    return True


def _make_pass(tiles: TallTiles, kernels: Kernels, length: int) -> None:
    table, placed = tiles.table, tiles.placed[: tiles.table.counts[AWAKE]]
    column = rows = table.counts[AWAKE] = 0
    for index in range(len(placed)):
        if rows > COLUMN_ROWS - HEIGHT - 2 * BAND:
            _step(kernels, length, tiles.columns[column], rows)
            column, rows = column + 1, 0
            if column == len(tiles.columns):
                tiles.state[IS_FULL] = True
                return
        tile = int(table.awake[0, index])
        woken, table.nearby_changes[tile] = table.nearby_changes[tile], 0
        placed[index, _TILE], placed[index, _WOKEN], placed[index, _COLUMN] = tile, woken, column
        if woken & 1:
            rows = _gather(table, tile, _ABOVE, 1 << _LAST_BAND, tiles.columns[column], rows)
        placed[index, _START] = rows
        rows = _gather(table, tile, ITSELF, _with_neighbours(woken), tiles.columns[column], rows)
        if woken >> _LAST_BAND:
            rows = _gather(table, tile, _BELOW, 1, tiles.columns[column], rows)
    if rows:
        _step(kernels, length, tiles.columns[column], rows)
    for index in range(len(placed)):
        tile, woken = placed[index, _TILE], placed[index, _WOKEN]
        start = row_of(MARGIN - length) + placed[index, _START]
        _store(tiles, tile, woken, tiles.columns[placed[index, _COLUMN]], start)


def _gather(
    table: TileTable, tile: int, direction: int, bands: int, column: Ints, rows: int
) -> int:
    """Add bands of the tile in this direction to the rows of a column, and count those.

    Their margins come from the tiles on either side.
    """
    words, planes, links = table.words, len(column), table.links[tile]
    for plane in range(planes):
        west = (links[direction - 1] * _BANDS * planes + plane) * BAND
        middle = (links[direction] * _BANDS * planes + plane) * BAND
        east = (links[direction + 1] * _BANDS * planes + plane) * BAND
        left, target = bands, plane * PLANE_STRIDE + row_of(MARGIN) + rows
        while left:
            band = lowest_bit(left) * planes * BAND
            sides = load_octet(words, west + band) >> CORE | load_octet(words, east + band) << CORE
            store_octet(column, target, load_octet(words, middle + band) | sides)
            left, target = left & left - 1, target + BAND
    return rows + BAND * count_ones(bands)


def _step(kernels: Kernels, length: int, column: Ints, rows: int) -> None:
    for age in range(length):
        step_rows(kernels, age, column, row_of(MARGIN - age), rows, 0, 0)


def _store(tiles: TallTiles, tile: int, woken: int, column: Ints, start: int) -> None:
    """Take a tile's bands back from a column, count their cells, and wake what they can change."""
    words, planes, gathered = tiles.table.words, len(column), _with_neighbours(woken)
    west = anywhere = east = 0
    occupied, gained = tiles.occupied[tile] & ~woken, load_octet(words, 0) & 0
    while woken:
        band = lowest_bit(woken)
        source = start + BAND * count_ones(gathered & (1 << band) - 1)
        target = (tile * _BANDS + band) * planes * BAND
        before, after = load_octet(words, target), load_octet(column, source) & CORE_MASK
        changed = before ^ after
        store_octet(words, target, after)
        plane = 1
        while plane < planes:
            old = load_octet(words, target + plane * BAND)
            new = load_octet(column, source + plane * PLANE_STRIDE) & CORE_MASK
            store_octet(words, target + plane * BAND, new)
            before, after, changed, plane = (
                before | old,
                after | new,
                changed | old ^ new,
                plane + 1,
            )
        gained = gained + ones_in_each(after) - ones_in_each(before)
        occupied |= (nonzero_words(after) != 0) << band
        west |= (nonzero_words(changed & WEST_MARGIN) != 0) << band
        anywhere |= (nonzero_words(changed) != 0) << band
        east |= (nonzero_words(changed & EAST_MARGIN) != 0) << band
        woken &= woken - 1
    tiles.occupied[tile] = occupied
    tiles.state[POPULATION] += sum_of_words(gained)
    _wake_near(tiles, tile, west, anywhere, east)
