"""The CUDA engine: every cell of a bordered grid or a torus, on an NVIDIA GPU.

The grid stays on the device between steps. This file finds the device, moves cells to it and back,
and decides what to launch. The device is a card from `devices`, or numba's `simulator`. The kernels
and the grid's layout are in `kernels/gpu/recipes.py`.
"""

import os
import time
from bisect import bisect_left
from collections.abc import Iterator
from ctypes.util import find_library
from functools import cache
from typing import ClassVar

import numpy as np

from incubator import interrupts
from incubator.cells import Blocks, Cells, SpanList
from incubator.cells.cell_set import planes_for
from incubator.cells.spans import PLANES, SPAN, X, Y, live_bits, shifted
from incubator.engines.devices import Buffer, Card, Device
from incubator.engines.engine import Engine
from incubator.errors import EngineError, LimitError
from incubator.geometry import Box
from incubator.kernels.gpu.compiler import INSTALL_THE_EXTRA, compiler_version
from incubator.kernels.gpu.recipes import (
    BLOCK,
    STRIP,
    WARP,
    WORD,
    Recipe,
    Words,
    advancing,
    measuring,
    stage_for,
    wrapping,
)
from incubator.memory import in_units, require_memory, uncounted
from incubator.native import Array3D, Ints2D, driver
from incubator.native.primitives import highest_bit
from incubator.pattern import Pattern

# Finding the device, or saying what is missing.


@cache
def find_device() -> Device:
    if compiler_version() is None:
        message = f"the cuda extra is not installed; {INSTALL_THE_EXTRA}"
        if not (find_library("cuda") or find_library("nvcuda")):  # Say so before a long download.
            message += ". Also, no NVIDIA driver was found"
        raise EngineError(message)
    if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
        with uncounted():
            from incubator.engines.simulator import Simulator  # It imports numba.

        return Simulator()
    return Card()


# Cells to a device and back, a batch of rows at a time, so that the host never holds the grid.

_WORDS_IN_A_BATCH = 2**19


def columns_of(grid: Box) -> int:
    """The words that hold one plane of a row, without its halo."""
    return -(-grid.width // WORD)


def upload_cells(cells: SpanList, device: Device, buffer: Buffer, grid: Box, planes: int) -> None:
    for top, start, words in _batches(grid, planes, grid.y, grid.bottom + 1):
        first, end = (bisect_left(cells.spans[:, Y], y) for y in (top, top + len(words)))
        _scatter(cells.spans[first:end], words, grid.x, top)
        device.upload(words, buffer, start)


def download_cells(device: Device, buffer: Buffer, grid: Box, planes: int, bounds: Box) -> SpanList:
    """The cells of the rows that `bounds` covers."""
    bands = []
    for top, start, words in _batches(grid, planes, bounds.y, bounds.y + bounds.height):
        device.download(words, buffer, start)
        upright = np.ascontiguousarray(words[:, :, 1:-1].T, np.int64)
        blocks = Blocks.in_a_line(upright, grid.x, top, WORD, 0)
        bands.append(SpanList(blocks.spans()))
    return SpanList.stacked(bands)


def _batches(grid: Box, planes: int, first: int, end: int) -> Iterator[tuple[int, int, Words]]:
    """For each batch of these rows: its top row, where it starts in a buffer, and clear words."""
    pitch = columns_of(grid) + 2
    rows = max(1, _WORDS_IN_A_BATCH // (planes * pitch))
    for top in range(first, end, rows):
        words = np.zeros((min(rows, end - top), planes, pitch), np.uint32)
        yield top, (top - grid.y) * planes * pitch, words


@driver
def _scatter(spans: Ints2D, words: Array3D[np.uint32], left: int, top: int) -> int:
    for index in range(len(spans)):
        x, row = spans[index, X] - left, spans[index, Y] - top
        for column in range(x // WORD, (x + highest_bit(live_bits(spans, index))) // WORD + 1):
            for plane in range(spans.shape[1] - PLANES):
                piece = shifted(spans[index, PLANES + plane], x - column * WORD)
                words[row, plane, 1 + column] |= piece & (1 << WORD) - 1
    return 0


# The engine itself. A pass reads one of two copies of the grid, and writes the other.

_SECONDS_PER_STEP = 0.05
_ENOUGH_THREADS = 2**17  # To keep the largest cards busy.
_SHORTEST_BAND = 16  # Each band repeats a few rows of its neighbours' work.
_TALLEST_BAND = 256  # The last bands to finish leave most of the card idle.


class Cuda(Engine):
    name: ClassVar[str] = "cuda"

    @staticmethod
    def why_unsupported(pattern: Pattern) -> str | None:
        if reason := _why_grid_unsupported(pattern):
            return f"the cuda engine {reason}; use `engine=auto`"
        try:
            find_device()
        except EngineError as missing:
            return f"the cuda engine cannot start: {missing}"
        return None

    def __init__(self, pattern: Pattern, threads: int) -> None:
        self.generation = pattern.generation
        self._device = device = find_device()
        self._grid = grid = pattern.topology.box
        self._planes = planes_for(pattern.rule.states - 1)
        self._columns = columns_of(grid)
        self._walled = pattern.topology.kind == "bordered"
        self._stage = stage_for(pattern.rule, self._walled)

        words = grid.height * self._planes * (self._columns + 2)
        if (needed := 2 * 4 * words) > (free := device.free_memory()):  # Two copies, 4-byte words.
            raise LimitError(
                f"the {pattern.topology.size} grid needs {in_units(needed)} on the GPU, and the "
                f"{device.name} has {in_units(free)} free; use a smaller grid, or `engine=auto`"
            )
        self._current, self._spare = (device.allocate(words, np.uint32) for _ in range(2))
        self._totals = device.allocate(5, np.int64)
        upload_cells(pattern.packed.listed(), device, self._current, grid, self._planes)

    def step(self, generations: int) -> None:
        """A step's passes have one depth, so a kernel that fails to load leaves no cell changed."""
        depth = min(self._stage.deepest, 1 << generations.bit_length() - 1)
        deadline = time.perf_counter() + _SECONDS_PER_STEP
        made = 0
        while made + depth <= generations and (not made or time.perf_counter() < deadline):
            with interrupts.deferred():  # Mid-pass, the halo would be read as live cells.
                self._make_pass(depth)
            made += depth

    def measure(self) -> tuple[int, Box]:
        x, y, width, height = self._grid
        totals = np.array([0, width, height, 0, 0], np.int64)
        self._device.upload(totals, self._totals)
        recipe = Recipe(measuring, (self._planes,))
        self._launch_in_bands(recipe, self._columns, self._current, self._totals, self._columns)
        self._device.download(totals, self._totals)
        population, left, top, right, bottom = totals.tolist()
        box = Box.spanning(x + left, y + top, x + right, y + bottom)
        return population, box if population else Box()

    def cells(self) -> Cells:
        population, bounds = self.measure()
        most_spans = min(population, -(-bounds.width // SPAN) * bounds.height)
        require_memory(2 * most_spans * (PLANES + self._planes) * 8, "the pattern")
        return download_cells(self._device, self._current, self._grid, self._planes, bounds)

    def _make_pass(self, depth: int) -> None:
        width, lines = self._grid.width, self._grid.height * self._planes
        recipe = Recipe(advancing, (self._planes, self._stage, depth))
        threads_across = -(-self._columns // STRIP) * WARP
        self._device.load(recipe)  # First, so that a failure cannot leave the halo filled.
        if not self._walled:
            blocks = -(-lines // BLOCK)
            self._device.launch(Recipe(wrapping, ()), blocks, self._current, width, lines, depth)
        self._launch_in_bands(recipe, threads_across, self._current, self._spare, width)
        self._current, self._spare = self._spare, self._current
        self.generation += depth
        self._device.wait()  # Or launches would pile up, and Ctrl-C would have to wait for them.

    def _launch_in_bands(self, recipe: Recipe, across: int, *arguments: Buffer | int) -> None:
        """Give `across` threads to each band. The kernel's last arguments are the two heights."""
        height = self._grid.height
        band = min(max(height * across // _ENOUGH_THREADS, _SHORTEST_BAND), _TALLEST_BAND)
        threads = -(-height // band) * across
        self._device.launch(recipe, -(-threads // BLOCK), *arguments, height, band)


def _why_grid_unsupported(pattern: Pattern) -> str | None:
    grid = pattern.topology
    if not grid.is_finite:
        return "needs a grid with a width and a height"
    if grid.kind not in ("bordered", "torus"):
        return f"runs on bordered grids and tori, and not on a {grid.kind} grid"
    if grid.shift_x or grid.shift_y:
        return "cannot shift the edges of a torus"
    return None
