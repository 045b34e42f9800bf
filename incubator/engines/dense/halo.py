"""A dense grid's halo, as a list of copies that is worked out once and made before every pass.

A copy is a row of `TO, FROM, SHIFT, MASK, COUNT, STEP`. It shifts `COUNT` words, each `STEP` after
the last, into the masked bits of as many that lie one after another. So a torus needs few.
"""

from functools import lru_cache
from math import prod

import numpy as np

from incubator.engines.dense.layout import CORE_BITS, Layout, place_of
from incubator.engines.edges import RUN_FIELDS, halo_runs
from incubator.limits import require_memory
from incubator.native import Ints, driver
from incubator.native.primitives import shift_down
from incubator.topology.edges import UNREACHED, WALLED, Edges

TO, FROM, SHIFT, MASK, COUNT, STEP = range(6)
_BYTES_PER_PIECE = 200  # While the list is being made.


@lru_cache(maxsize=64)
def plan_halo(edges: Edges, layout: Layout, depth: int, shape: tuple[int, ...]) -> Ints:
    """The copies for one of a grid's two buffers, whose words have this shape."""
    if edges.kind in (WALLED, UNREACHED):
        return np.zeros((0, STEP + 1), np.int64)
    stored = CORE_BITS * layout.weave
    count = _list_runs(edges, depth, stored, np.zeros((0, RUN_FIELDS), np.int64))
    most_pieces = min(count * layout.weave, 2 * depth * (edges.width + edges.height + 2 * depth))
    # The grid is two buffers of 8-byte words.
    require_memory(16 * prod(shape) + most_pieces * _BYTES_PER_PIECE, "the grid with its halo")
    runs = np.zeros((count, RUN_FIELDS), np.int64)
    _list_runs(edges, depth, stored, runs)

    # A run has a piece in each strand that it reaches.
    run, skipped = np.nonzero(runs[:, -1:] > np.arange(layout.weave))
    x, y, from_x, from_y, length = runs[run].T
    to, to_bit = _word_and_bit(layout, x + skipped, y, shape)
    source, source_bit = _word_and_bit(layout, from_x + skipped, from_y, shape)
    mask = (1 << -((skipped - length) // layout.weave)) - 1 << to_bit
    pieces = np.column_stack([to, source, to_bit - source_bit, mask])
    return _joined(pieces[np.lexsort((to, mask))])


def _word_and_bit(layout: Layout, x: Ints, y: Ints, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    strip, plane, bit = place_of(layout, x)
    return np.asarray(np.ravel_multi_index((strip, plane, layout.depth + y), shape)), bit


def _joined(pieces: Ints) -> Ints:
    """Make one copy of pieces that go down a column, from words that go up or down another."""
    to, source, shift, mask = np.diff(pieces, axis=0).T
    steps = np.where((to == 1) & (abs(source) == 1) & (shift == 0) & (mask == 0), source, 0)
    carries_on = (steps != 0) & (steps != -np.append(0, steps[:-1]))
    starts = np.flatnonzero(np.append(True, ~carries_on))
    counts = np.diff(starts, append=len(pieces))
    return np.column_stack([pieces[starts], counts, np.append(steps, 0)[starts]])


@driver
def _list_runs(edges: Edges, depth: int, stored: int, runs: Ints) -> int:
    right, bottom = edges.width + depth, edges.height + depth
    return halo_runs(edges, -depth, -depth, right, bottom, stored, runs)


def fill_halo(words: Ints, layout: Layout, rows: int, halo: Ints) -> None:
    """`words` is one of the grid's two buffers, flattened, with so many `rows` in each plane."""
    for plane in range(layout.planes):
        for copy in halo:
            to, source = plane * rows + copy[TO], plane * rows + copy[FROM]
            up, down, mask = max(copy[SHIFT], 0), max(-copy[SHIFT], 0), copy[MASK]
            # A twisted edge has a copy for each cell, so those must start quickly.
            if copy[COUNT] == 1:
                _copy(words, to, source, up, down, mask)
            elif copy[STEP] > 0:  # The loop vectorises only if its direction is fixed.
                for index in range(copy[COUNT]):
                    _copy(words, to + index, source + index, up, down, mask)
            else:
                for index in range(copy[COUNT]):
                    _copy(words, to + index, source - index, up, down, mask)


def _copy(words: Ints, to: int, source: int, up: int, down: int, mask: int) -> None:
    words[to] ^= (words[to] ^ shift_down(words[source] << up, down)) & mask
