"""The tiles engine: it steps only the parts of a surface that change.

A tile is a square of `CORE` × `CORE` cells. If a pass changed nothing within reach of a row,
another pass of that length cannot change it, so it sleeps. A full pass is six generations, so still
lifes and oscillators of period 2, 3 and 6 cost nothing.

`tile_table` holds the cells. A pass wakes the rows near the last pass's changes, stacks them in a
column, steps them together, and stores them with a note of what changed. The file has those parts
first, then the loop over passes, and then `Tiles` itself.
"""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from incubator.cells import Blocks, SpanList
from incubator.cells.blocks import put_measures
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import low_bits
from incubator.engines.column import (
    RUN_FIELDS,
    Kernels,
    clip,
    crosses_edge,
    halo_runs,
    new_columns,
    pass_length,
    row_of,
    step_rows,
)
from incubator.engines.engine import MEASURES, NO_ROWS, Engine
from incubator.engines.thread_pool import (
    DONE,
    FULL,
    READY,
    WORK_PER_STEP,
    ThreadPool,
    WorkQueue,
    pass_driver,
    share_of,
)
from incubator.engines.tile_table import (
    ANYWHERE,
    AWAKE,
    CORE,
    CORE_MASK,
    EAST_MARGIN,
    EASTWARD,
    ITSELF,
    MARGIN,
    PASS_KIND,
    TILES,
    WEST_MARGIN,
    WESTWARD,
    TileTable,
    find,
    find_or_add,
    list_tiles,
    load,
)
from incubator.geometry import Box
from incubator.memory import new_array
from incubator.native import Ints, Ints2D, Ints3D, was_compiled
from incubator.native.primitives import (
    QUAD,
    address_of,
    count_ones,
    highest_bit,
    load_quad,
    lowest_bit,
    nonzero_words,
    prefetch,
    shift_down,
    store_quad,
)
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.topology import WALLED, Edges, is_inside

# A tile's window, which includes its margins: where it lies, and taking results from it.

WINDOW_ROWS = CORE + 2 * MARGIN


def store_rows(table: TileTable, tile: int, source: Ints, top: int, first: int, end: int) -> None:
    """Put these rows of `source[plane, top + row]` in the spare slot, and record which differ."""
    slot, west, anywhere, east = table.slots[tile], 0, 0, 0
    for plane in range(len(source)):
        old, new, given = table.words[slot, plane], table.words[slot ^ 1, plane], source[plane]
        row = first - QUAD
        while row < end - QUAD:
            row = min(row + QUAD, end - QUAD)
            rows = load_quad(given, top + row) & CORE_MASK
            store_quad(new, row, rows)
            difference = rows ^ load_quad(old, row)
            west |= nonzero_words(difference & WEST_MARGIN) << row
            anywhere |= nonzero_words(difference) << row
            east |= nonzero_words(difference & EAST_MARGIN) << row
    changes = table.changes[tile]
    changes[WESTWARD], changes[ANYWHERE], changes[EASTWARD] = west, anywhere, east


def window_corner(table: TileTable, tile: int) -> tuple[int, int]:
    return table.places[tile, 0] * CORE - MARGIN, table.places[tile, 1] * CORE - MARGIN


def is_at_edge(table: TileTable, tile: int, edges: Edges | None) -> bool:
    if edges is None:
        return False
    left, top = window_corner(table, tile)
    return crosses_edge(edges, left, top, 64, WINDOW_ROWS)


def halo_of_tile(table: TileTable, tile: int, edges: Edges, depth: int, runs: Ints) -> int:
    """List the runs of halo within `depth` cells of the part of a tile that is on the grid."""
    if edges.kind == WALLED or not is_at_edge(table, tile, edges):
        return 0
    left, top = table.places[tile, 0] * CORE, table.places[tile, 1] * CORE
    right = min(left + CORE, edges.width) if edges.width else left + CORE
    bottom = min(top + CORE, edges.height) if edges.height else top + CORE
    return halo_runs(edges, left - depth, top - depth, right + depth, bottom + depth, CORE, runs)


# Deciding which rows of which tiles take part in the next pass.

_SOUTH_MARGIN = CORE - MARGIN  # The first of the rows that the tile below can see.
_MOSTLY_AWAKE = 16  # With more than one tile in this many awake, memory order pays for a scan.


def begin_pass(table: TileTable, kernels: Kernels, generation: int, length: int) -> bool:
    """A tile may sleep only while passes keep the length and kernel that left it unchanged.

    Say whether this pass is of a new kind.
    """
    kind = length + MARGIN * (generation & (kernels.odd != kernels.even))
    if table.counts[PASS_KIND] == kind:
        return False
    table.counts[PASS_KIND] = kind
    mark_all_changed(table)
    return True


def mark_all_changed(table: TileTable) -> None:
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


def rows_awake(table: TileTable, tile: int) -> tuple[int, int]:
    """The first row of a tile that a change can reach, and the row after the last.

    They span at least `QUAD` rows, and each margin lies wholly in one tile.
    """
    seen = table.nearby_changes[tile]
    first, end = lowest_bit(seen) - 2 * MARGIN, highest_bit(seen) + 1
    first = min(first, CORE - QUAD) if first >= MARGIN else 0
    return first, max(end, QUAD) if end <= CORE - MARGIN else CORE


def wake_near_changes(table: TileTable, edges: Edges | None, depth: int, runs: Ints) -> bool:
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


def _wake(table: TileTable, tile: int, rows: int, count: int) -> int:
    wakes: bool = table.nearby_changes[tile] == 0
    table.nearby_changes[tile] |= rows
    table.awake[1, count] = tile
    return count + wakes


def keep_results(table: TileTable) -> None:
    """Make the slots that a pass wrote the current ones."""
    for tile in table.awake[0, : table.counts[AWAKE]]:
        table.slots[tile] ^= 1
        table.nearby_changes[tile] = 0


# The population and box at every generation, without giving up long passes or sleep.
#
# A tile that is awake is advanced whole, and measured after each generation of the pass. While it
# sleeps it repeats that pass exactly, so those measures stay true.

_POPULATION, _LEFT, _TOP, _RIGHT, _BOTTOM = range(MEASURES)
_FAR = 2**62


class Log(NamedTuple):
    """A row is due after each `every` generations.

    `of_tiles[step, tile]` is a population and the corners of its box, after that step of a pass.
    The corners count from the top-left cell of `grid`.
    """

    rows: Ints2D
    every: int
    of_tiles: Ints3D
    grid: Box


NO_LOG = Log(NO_ROWS, 0, np.zeros((MARGIN, 0, MEASURES), np.int64), Box())


def new_measures(table: TileTable) -> Ints:
    shape = MARGIN, len(table.slots), MEASURES
    return new_array(shape, np.int64, "the pattern", beside=table.words.nbytes)


def forget_measures(table: TileTable, log: Log) -> None:
    """Clear the log for a new kind of pass. Only empty tiles sleep through the first such pass."""
    for step in range(MARGIN):
        for tile in range(table.counts[TILES]):
            log.of_tiles[step, tile, _POPULATION] = 0


def wake_whole_tiles(table: TileTable) -> None:
    for position in range(table.counts[AWAKE]):
        table.nearby_changes[table.awake[0, position]] = -1


def measure_tile(
    table: TileTable, log: Log, tile: int, step: int, columns: Ints, start: int
) -> None:
    """Measure the tile whose rows begin at `start` in the columns, without any halo."""
    x, y = table.places[tile, 0] * CORE, table.places[tile, 1] * CORE
    width = min(log.grid.width - x, CORE) if log.grid.width else CORE
    height = min(log.grid.height - y, CORE) if log.grid.height else CORE
    inside = low_bits(width) << MARGIN
    rows = across = population = 0
    for plane in range(len(columns)):
        for row in range(height):
            live = columns[plane, start + row] & inside
            rows |= (live != 0) << row
            across |= live
    measures = log.of_tiles[step, tile]
    if rows:
        measures[_LEFT], measures[_TOP] = x + lowest_bit(across) - MARGIN, y + lowest_bit(rows)
        measures[_RIGHT] = x + highest_bit(across) - MARGIN
        measures[_BOTTOM] = y + highest_bit(rows)
    while rows:
        live = 0
        for plane in range(len(columns)):
            live |= columns[plane, start + lowest_bit(rows)]
        population += count_ones(live & inside)
        rows &= rows - 1
    measures[_POPULATION] = population


def fill_rows(table: TileTable, log: Log, before: int, after: int, length: int) -> None:
    """Fill the log's rows that fall due between two generations, over passes that are alike."""
    first = before // log.every
    for row in range(first, after // log.every):
        if row - length >= first:  # The same step of an earlier pass.
            for column in range(MEASURES):
                log.rows[row, column] = log.rows[row - length, column]
        else:
            step = ((row + 1) * log.every - before - 1) % length
            _add_up(log.of_tiles[step, : table.counts[TILES]], log.grid, log.rows[row])


def _add_up(of_tiles: Ints, grid: Box, row: Ints) -> None:
    population, left, top, right, bottom = 0, _FAR, _FAR, -_FAR, -_FAR
    for tile in range(len(of_tiles)):
        if of_tiles[tile, _POPULATION]:
            population += of_tiles[tile, _POPULATION]
            left, top = min(left, of_tiles[tile, _LEFT]), min(top, of_tiles[tile, _TOP])
            right, bottom = max(right, of_tiles[tile, _RIGHT]), max(bottom, of_tiles[tile, _BOTTOM])
    put_measures(row, population, grid.x + left, grid.y + top, grid.x + right, grid.y + bottom)


# Advancing the rows that are awake: they are stacked in a column, stepped together, and stored.
#
# Each stretch of rows needs a margin above and below. Where a stretch carries on into the tile
# below, the two are stacked as one and need none between them.

_ABOVE, _EAST, _BELOW = ITSELF - 3, ITSELF + 1, ITSELF + 3
_LONGEST_STACK = 16  # The most tiles in a stack, which must be a power of two.
_ENOUGH_ROWS = 384  # With one more stack, so many rows still fit in a column.
_CACHED_TILES = 512  # More tiles do not stay in a second-level cache from pass to pass.
_TILES_AHEAD, _WORDS_PER_LINE = 4, 8
_MOST_HALO_RUNS = WINDOW_ROWS**2 - CORE**2


class Pass(NamedTuple):
    """`length` generations, of which the first is even or odd."""

    kernels: Kernels
    parity: int
    length: int


class TileWorkspace(NamedTuple):
    """A thread's buffers. `placed` has each tile in the columns, and where its row 0 is."""

    columns: Ints2D
    placed: Ints2D
    runs: Ints2D

    @classmethod
    def of(cls, planes: int) -> "TileWorkspace":
        placed = np.empty((_ENOUGH_ROWS, 2), np.int64)
        return cls(new_columns(planes), placed, np.empty((_MOST_HALO_RUNS, RUN_FIELDS), np.int64))


def advance_tiles(
    table: TileTable,
    edges: Edges | None,
    pass_: Pass,
    workspace: TileWorkspace,
    first: int,
    end: int,
    log: Log | None,
) -> None:
    """Advance the stacks whose top tiles are in this part of the list, into their spare slots."""
    rows = placed = 0
    for position in range(first, end):
        if table.counts[TILES] > _CACHED_TILES:
            _prefetch_east(table, table.awake[0, min(position + _TILES_AHEAD, end - 1)])
        tile = int(table.awake[0, position])
        if not _are_stacked(table, edges, table.links[tile, _ABOVE], tile):
            rows, placed = _stack(table, edges, pass_, workspace, tile, rows, placed)
        if rows >= _ENOUGH_ROWS or (rows and position == end - 1):
            _step(table, edges, pass_, workspace, rows, placed, log)
            for tile, offset in workspace.placed[:placed]:
                low, high = rows_awake(table, tile)
                store_rows(table, tile, workspace.columns, row_of(0) + offset, low, high)
            rows = placed = 0


def _prefetch_east(table: TileTable, tile: int) -> None:
    """Tiles mostly lie by column from the west, so the one to the east is not yet in cache."""
    words = address_of(table.words[table.slots[table.links[tile, _EAST]]])
    for row in range(0, CORE + _WORDS_PER_LINE - 1, _WORDS_PER_LINE):
        prefetch(words + 8 * row)


def _are_stacked(table: TileTable, edges: Edges | None, upper: int, lower: int) -> bool:
    """Whether both tiles are awake, with no more than two margins of rows between them."""
    near_bottom = shift_down(table.nearby_changes[upper], CORE - MARGIN) != 0
    near_top = table.nearby_changes[lower] & low_bits(3 * MARGIN) != 0
    if not near_bottom & near_top & (table.places[lower, 1] & _LONGEST_STACK - 1 != 0):
        return False
    return not (is_at_edge(table, upper, edges) or is_at_edge(table, lower, edges))


def _stack(
    table: TileTable,
    edges: Edges | None,
    pass_: Pass,
    workspace: TileWorkspace,
    tile: int,
    rows: int,
    placed: int,
) -> tuple[int, int]:
    """Add a tile and those stacked below it, and give the new counts of rows and tiles."""
    is_whole = is_at_edge(table, tile, edges)
    first = -MARGIN if is_whole else rows_awake(table, tile)[0] - MARGIN
    # Tiles start at even places, so the kernel's rows must be odd and even as theirs are.
    rows += rows - first & pass_.kernels.row_period - 1
    while True:
        below = int(table.links[tile, _BELOW])
        goes_on = _are_stacked(table, edges, tile, below)
        end = CORE if goes_on else MARGIN + (CORE if is_whole else rows_awake(table, tile)[1])
        start = row_of(pass_.length) + rows - first
        if first < 0:
            _gather(table, tile, _ABOVE, CORE - MARGIN, CORE, workspace.columns, start - CORE)
        _gather(table, tile, ITSELF, max(first, 0), min(end, CORE), workspace.columns, start)
        if end > CORE:
            _gather(table, tile, _BELOW, 0, MARGIN, workspace.columns, start + CORE)
        if edges is not None:
            depth = pass_.length * pass_.kernels.range
            count = halo_of_tile(table, tile, edges, depth, workspace.runs)
            _gather_halo(table, tile, workspace.columns, start - MARGIN, workspace.runs[:count])
        workspace.placed[placed, 0], workspace.placed[placed, 1] = tile, rows - first
        rows, placed = rows + end - first, placed + 1
        if not goes_on:
            return rows, placed
        tile, first = below, 0


def _gather(
    table: TileTable, tile: int, direction: int, first: int, end: int, columns: Ints, start: int
) -> None:
    """Copy rows of the tile in this direction, with margins from the tiles on either side of it."""
    links, slots = table.links[tile], table.slots
    for plane in range(len(columns)):
        west = table.words[slots[links[direction - 1]], plane]
        middle = table.words[slots[links[direction]], plane]
        east = table.words[slots[links[direction + 1]], plane]
        row = first - QUAD
        while row < end - QUAD:  # LLVM would unroll a `for`, and these loops are short.
            row = min(row + QUAD, end - QUAD)
            margins = load_quad(west, row) >> CORE | load_quad(east, row) << CORE
            store_quad(columns[plane], start + row, load_quad(middle, row) | margins)


def _gather_halo(table: TileTable, tile: int, columns: Ints, start: int, runs: Ints) -> None:
    left, top = window_corner(table, tile)
    for run in range(len(runs)):
        x, y, from_x, from_y = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        slot = table.slots[find(table, from_x // CORE, from_y // CORE)]
        for plane in range(len(columns)):
            copied = table.words[slot, plane, from_y % CORE] >> MARGIN + from_x % CORE
            columns[plane, start + y - top] |= (copied & low_bits(runs[run, 4])) << x - left


def _step(
    table: TileTable,
    edges: Edges | None,
    pass_: Pass,
    workspace: TileWorkspace,
    rows: int,
    placed: int,
    log: Log | None,
) -> None:
    for age in range(pass_.length):
        left_after = pass_.length - age - 1
        source = row_of(left_after + 1)
        step_rows(pass_.kernels, pass_.parity + age, workspace.columns, source, rows, 0, 0)
        if edges is not None and (edges.kind == WALLED or not left_after):
            for tile, offset in workspace.placed[:placed]:
                if is_at_edge(table, tile, edges):
                    left, top = window_corner(table, tile)
                    start = row_of(left_after) + offset - MARGIN
                    clip(edges, workspace.columns, 1, start, left, top, WINDOW_ROWS)
        if log is not None and len(log.rows):
            for tile, offset in workspace.placed[:placed]:
                measure_tile(table, log, tile, age, workspace.columns, row_of(left_after) + offset)


# Pass after pass over the tiles, shared among threads.

MADE, LENGTH, WORK = range(3)  # The entries of `TileJob.progress`.
_TILES_ADDED_PER_WORK = 32  # Adding up so many tiles' measures costs as much as advancing one.


class TileJob(NamedTuple):
    """So many `generations` from an even or odd one, or fewer once `budget` tiles have advanced.

    `progress` has the generations made in this call, those in this pass, and the work done.
    """

    table: TileTable
    edges: Edges | None
    kernels: Kernels
    longest_pass: int
    progress: Ints
    parity: int
    generations: int
    budget: int
    log: Log


def _between_passes(job: TileJob, workspace: TileWorkspace, passes: int) -> int:
    """Count the generations that have just passed, and wake the tiles for the next pass.

    After `FULL`, the table must be rebuilt.
    """
    table, edges, kernels, longest_pass, progress, parity, generations, budget, log = job
    counts, passed = table.counts, progress[LENGTH] if passes else 0
    if passes:
        keep_results(table)
    while True:
        if passed and len(log.rows):
            fill_rows(table, log, progress[MADE], progress[MADE] + passed, progress[LENGTH])
            progress[WORK] += counts[AWAKE] + counts[TILES] // _TILES_ADDED_PER_WORK
        progress[MADE] += passed
        progress[WORK] += counts[AWAKE] + 1
        left = generations - progress[MADE]
        if not left or (passed and progress[WORK] > budget):
            return DONE

        progress[LENGTH] = length = min(left, longest_pass)
        if begin_pass(table, kernels, parity + progress[MADE], length) and len(log.rows):
            forget_measures(table, log)
        if counts[AWAKE]:
            if not wake_near_changes(table, edges, length * kernels.range, workspace.runs):
                return FULL
            if len(log.rows):
                wake_whole_tiles(table)
            return READY
        passed = left - left % length  # Every tile sleeps through all the passes of this length.


def _advance_share(job: TileJob, workspace: TileWorkspace, queue: WorkQueue, share: int) -> None:
    first, end = share_of(queue, share, job.table.counts[AWAKE])
    pass_ = Pass(job.kernels, job.parity + job.progress[MADE], job.progress[LENGTH])
    advance_tiles(job.table, job.edges, pass_, workspace, first, end, job.log)


make_passes = pass_driver(_between_passes, _advance_share)


def pass_alone(table: TileTable, pass_: Pass, workspace: TileWorkspace) -> bool:
    """One pass of a small run on the plane, on this thread alone. False if the table fills."""
    if not wake_near_changes(table, None, pass_.length, workspace.runs):
        return False
    advance_tiles(table, None, pass_, workspace, 0, table.counts[AWAKE], None)
    keep_results(table)
    return True


# The Python side of the tiles engine: it sizes each step, and makes room when the table fills.

_FIRST_CAPACITY = 64  # Enough for most small patterns, and quick to allocate.
_LEAST_CAPACITY = 1024  # For a table that has filled, so that a spaceship seldom fills it again.
_FEW_TILES = 1024  # Measuring this many takes about as long as Python spends on a row.


class Tiles(Engine):
    name: ClassVar[str] = "tiles"

    @classmethod
    def supports(cls, rule: Rule) -> bool:
        return not (rule.is_wide or rule.chances)

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        rule, grid = pattern.rule, pattern.topology
        remedy = "use the dense engine" if grid.is_finite else "give it a width and a height"
        if rule.range > MARGIN:
            return f"{rule} looks further than {MARGIN} cells, so it needs a finite grid; {remedy}"
        if not rule.fills_empty_space or not (rule.needs_finite_grid or grid.has_edges):
            return None
        return f"{rule} brings empty space to life, so every cell of a grid is needed; {remedy}"

    @staticmethod
    def is_compiled() -> bool:
        return was_compiled(make_passes)

    def __init__(self, pattern: Pattern, threads: int) -> None:
        grid, planes = pattern.topology, planes_for(pattern.rule.states - 1)
        self._origin, self._edges = grid.box, Edges.of(grid) if grid.has_edges else None
        kernels, progress = Kernels.of(pattern), np.zeros(WORK + 1, np.int64)
        self._longest_pass = pass_length(pattern, MARGIN)
        self._stepping = self._edges, kernels, self._longest_pass, progress
        self._progress = progress.data
        self._work_per_tile = WINDOW_ROWS * kernels.cost  # For each generation.
        self._pool = ThreadPool(threads, partial(TileWorkspace.of, planes))
        capacity = _FIRST_CAPACITY + pattern.packed.most_spans // 8
        self._table = TileTable.empty(min(capacity, _LEAST_CAPACITY), planes)
        self.generation, self._is_full = pattern.generation, False
        self._tile_measures: Ints | None = None  # While every pass is being recorded.
        spans, origin = pattern.packed.listed().spans, self._origin
        while (loaded := load(self._table, spans, origin.x, origin.y)) < len(spans):
            self._table, spans = self._table.rebuilt(2 * len(self._table.slots)), spans[loaded:]

    def step(self, generations: int) -> None:
        self._tile_measures = None
        self._advance(generations, 0, NO_ROWS)

    def record(self, every: int, rows: Ints) -> None:
        """Every generation is measured, which a large pattern repays only if most are wanted."""
        if every <= 2 or self._table.counts[TILES] <= _FEW_TILES:
            self._advance(every * len(rows), every, rows)

    def _advance(self, generations: int, every: int, rows: Ints) -> None:
        progress, capacity = self._progress, _LEAST_CAPACITY
        length = min(generations, self._longest_pass)
        work_per_tile = self._work_per_tile * length
        progress[MADE] = progress[WORK] = 0
        try:
            while not progress[MADE]:
                if self._is_full:  # Dropping dead tiles may be enough. If not, the table doubles.
                    self._table, self._tile_measures = self._table.rebuilt(capacity), None
                    capacity = 2 * len(self._table.slots)
                table, log = self._table, self._log(every, rows) if every else NO_LOG
                awake = table.counts.item(AWAKE)
                threads = self._pool.threads_for(awake * work_per_tile, generations // length)
                budget = WORK_PER_STEP * threads // work_per_tile
                job = TileJob(table, *self._stepping, self.generation & 1, generations, budget, log)
                self._is_full = True  # If the next call is interrupted, its answer is not known.
                self._is_full = self._pool.run(threads, make_passes, job) == FULL
        finally:
            self.generation += progress[MADE]

    def _log(self, every: int, rows: Ints) -> Log:
        if self._tile_measures is None:
            self._table.counts[PASS_KIND] = 0  # So that every tile wakes, and is measured.
            self._tile_measures = new_measures(self._table)
        return Log(rows, every, self._tile_measures, self._origin)

    @property
    def most_spans(self) -> int:
        return CORE * int(self._table.counts[TILES])

    @property
    def cells_awake(self) -> int:
        return CORE**2 * int(self._table.counts[AWAKE])

    def measure(self) -> tuple[int, Box]:
        return self._blocks().measure()

    def counts(self) -> dict[int, int]:
        return self._blocks().counts()

    def cells(self) -> SpanList:
        return SpanList(self._blocks().spans())

    def _blocks(self) -> Blocks:
        table = self._table
        places = np.empty((table.counts.item(TILES) - 1, 3), np.int64)
        list_tiles(table, self._origin.x, self._origin.y, places)
        return Blocks(table.words, places)
