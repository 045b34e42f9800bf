"""The population and box of the tiles, again and again, looking only at those that have changed."""

from typing import NamedTuple

import numpy as np

from incubator.cells.blocks import put_measures
from incubator.engines.engine import MEASURES, NO_ROWS
from incubator.engines.tiles.table import ANYWHERE, AWAKE, CORE, MARGIN, TILES, Table
from incubator.geometry import Box
from incubator.native import Ints
from incubator.native.primitives import count_ones, highest_bit, lowest_bit

_POPULATION, _LEFT, _TOP, _RIGHT, _BOTTOM = range(MEASURES)
_UNKNOWN, _FAR = -1, 2**62


class Log(NamedTuple):
    """A row is due after each `every` generations. `of_tiles[tile]` is a population and corners."""

    rows: Ints
    every: int
    of_tiles: Ints
    left: int  # Of the cells of the tile at (0, 0).
    top: int

    @classmethod
    def of(cls, table: Table, origin: Box, every: int, rows: Ints) -> "Log":
        of_tiles = np.full((len(table.slots), MEASURES), _UNKNOWN, np.int64)
        return cls(rows, every, of_tiles, origin.x, origin.y)


NO_LOG = Log(NO_ROWS, 0, NO_ROWS, 0, 0)


def forget_changed(table: Table, log: Log) -> None:
    for position in range(table.counts[AWAKE] if len(log.rows) else 0):
        tile = table.awake[0, position]
        if table.changes[tile, ANYWHERE]:
            log.of_tiles[tile, _POPULATION] = _UNKNOWN


def measure_tiles(table: Table, log: Log, row: int) -> None:
    population, left, top, right, bottom = 0, _FAR, _FAR, -_FAR, -_FAR
    of_tiles = log.of_tiles
    for tile in range(1, table.counts[TILES]):
        if of_tiles[tile, _POPULATION] == _UNKNOWN:
            _measure_tile(table, log, tile)
        if of_tiles[tile, _POPULATION]:
            population += of_tiles[tile, _POPULATION]
            left, top = min(left, of_tiles[tile, _LEFT]), min(top, of_tiles[tile, _TOP])
            right, bottom = max(right, of_tiles[tile, _RIGHT]), max(bottom, of_tiles[tile, _BOTTOM])
    put_measures(log.rows[row], population, left, top, right, bottom)


def _measure_tile(table: Table, log: Log, tile: int) -> None:
    words, slot = table.words, table.slots[tile]
    rows = columns = population = 0
    for plane in range(words.shape[1]):
        for row in range(CORE):
            rows |= (words[slot, plane, row] != 0) << row
            columns |= words[slot, plane, row]
    if rows:
        x, y = log.left + table.places[tile, 0] * CORE, log.top + table.places[tile, 1] * CORE
        log.of_tiles[tile, _LEFT] = x + lowest_bit(columns) - MARGIN
        log.of_tiles[tile, _RIGHT] = x + highest_bit(columns) - MARGIN
        log.of_tiles[tile, _TOP] = y + lowest_bit(rows)
        log.of_tiles[tile, _BOTTOM] = y + highest_bit(rows)
    while rows:
        live = 0
        for plane in range(words.shape[1]):
            live |= words[slot, plane, lowest_bit(rows)]
        population += count_ones(live)
        rows &= rows - 1
    log.of_tiles[tile, _POPULATION] = population
