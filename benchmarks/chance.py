"""Rules with chance, against NumPy with its fastest generator, 32-bit floats and kept buffers."""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

import incubator
from benchmarks.harness import Row, faster, medians, sized

TITLE = "Rules with chance, on one thread"
SIDE, GENERATIONS = sized((1024, 500), (32, 4))
WORLDS, WORLD_SIDE, WORLD_GENERATIONS = sized((4096, 64, 50), (64, 8, 4))
WORLDS_AT_A_TIME = 32  # NumPy is fastest on as many as fit in its cache.
# The two runs have different draws. A forest's density varies the most, with its few large fires.
TOLERANCE, FOREST_TOLERANCE = sized((0.01, 0.03), (0.25, 0.25))
FOREST_AGE = sized(3000, 0)  # By then it no longer swings from full to burnt.

Cells = NDArray[np.uint8]


def drawing(shape: tuple[int, ...]) -> Callable[[], NDArray[np.float32]]:
    generator = np.random.Generator(np.random.SFC64(1))
    return partial(generator.random, dtype=np.float32, out=np.empty(shape, np.float32))


def with_border(cells: Cells) -> tuple[Cells, Cells]:
    """A copy with room for a halo around its last two axes, and the view of its inside."""
    padded = np.pad(cells, [(0, 0)] * (cells.ndim - 2) + [(1, 1)] * 2)
    return padded, padded[..., 1:-1, 1:-1]


def wrap(padded: Cells) -> None:
    padded[..., 0, :], padded[..., -1, :] = padded[..., -2, :], padded[..., 1, :]
    padded[..., 0], padded[..., -1] = padded[..., -2], padded[..., 1]


def life(start: Cells, generations: int, chance: float, is_noise: bool) -> Cells:
    """The halo is stepped too, so that every operation runs along one flat array."""
    (padded, inside), row = with_border(start), start.shape[-1] + 2
    flat = padded.reshape(-1)
    cells = flat[row + 1 : -row - 1]
    columns, count = np.empty(len(flat) - 2 * row, np.uint8), np.empty_like(cells)
    draw, comes_up = drawing(cells.shape), np.empty_like(cells)
    for _ in range(generations):
        wrap(padded)
        np.add(flat[: -2 * row], flat[2 * row :], out=columns)
        np.add(columns[:-2], columns[2:], out=count)
        count += columns[1:-1]
        count += flat[row : -row - 2]
        count += flat[row + 2 : -row]
        count |= cells
        np.equal(count, 3, out=count.view(bool))
        np.less(draw(), chance, out=comes_up.view(bool))
        if is_noise:
            np.bitwise_xor(count, comes_up, out=cells)
        else:
            count ^= cells
            count &= comes_up
            cells ^= count
    return inside


def noisy_worlds(worlds: Cells) -> Cells:
    lots = np.split(worlds, len(worlds) // WORLDS_AT_A_TIME)
    return np.concatenate([life(lot, WORLD_GENERATIONS, 0.001, is_noise=True) for lot in lots])


def glauber(start: Cells, generations: int, temperature: float) -> Cells:
    """The grid is kept as four quarters, so that only the spins that are due are drawn for."""
    ups = (1 / (1 + np.exp(-2 * np.arange(-4, 5, 2) / temperature))).astype(np.float32)
    quarters = {(y, x): start[y::2, x::2].copy() for y in (0, 1) for x in (0, 1)}
    draw, passed = drawing(quarters[0, 0].shape), np.empty_like(quarters[0, 0])
    for generation in range(generations):
        for y in (0, 1):
            x = (y + generation) % 2
            across, down = quarters[y, 1 - x], quarters[1 - y, x]
            count = across + down
            count += np.roll(across, 1 - 2 * x, 1)
            count += np.roll(down, 1 - 2 * y, 0)
            numbers = draw()
            for up in ups:  # Five comparisons are faster than looking up each cell's chance.
                np.less(numbers, up, out=passed.view(bool))
                count += passed
            np.greater(count, 4, out=quarters[y, x].view(bool))
    result = np.empty_like(start)
    for (y, x), quarter in quarters.items():
        result[y::2, x::2] = quarter
    return result


def forest_fire(start: Cells, generations: int, grow: float, strike: float) -> Cells:
    """One draw serves both chances. Trees and fires are kept apart, as flat arrays."""
    (trees, inside_trees), (fires, inside_fires) = (with_border(start == each) for each in (1, 2))
    row, flat = start.shape[1] + 2, fires.reshape(-1)
    tree, fire = trees.reshape(-1)[row:-row], flat[row:-row]
    draw, burns, grows = drawing(tree.shape), np.empty_like(tree), np.empty_like(tree)
    for _ in range(generations):
        wrap(fires)
        numbers = draw()
        np.less(numbers, strike, out=burns)
        np.less(numbers, grow, out=grows)
        for offset in (0, row - 1, row + 1, 2 * row):
            burns |= flat[offset : offset + len(burns)]
        np.greater(grows, fire, out=grows)
        np.logical_and(burns, tree, out=fire)
        tree |= grows
        tree ^= fire
    return inside_trees + np.uint8(2) * inside_fires


def stepped(start: incubator.Pattern) -> Cells:
    run = incubator.Simulation(start, threads=1)
    run.step(GENERATIONS)
    return run.to_array()


def against_numpy(
    work: str, ours: Callable[[], Cells], theirs: Callable[[], Cells], least: int, tolerance: float
) -> Row:
    results: list[Cells] = []
    times = medians(lambda: results.append(ours()), lambda: results.append(theirs()))
    mine, other = (np.bincount(each.ravel(), minlength=3) / each.size for each in results[-2:])
    if np.abs(mine - other).max() > tolerance:
        sys.exit(f"the densities differ on {work}: {mine} here, and {other} with NumPy")
    return faster(work, *times, least, f"NumPy {np.__version__}")


def rows() -> Iterator[Row]:
    for rule, density, with_numpy, least in (
        ("Async(Life,0.7)", 0.5, partial(life, chance=0.7, is_noise=False), 18),
        ("Glauber(2.269)", 1, partial(glauber, temperature=2.269), 12),
        ("ForestFire(0.01,0.00001)", 0.3, partial(forest_fire, grow=0.01, strike=0.00001), 12),
    ):
        start = incubator.soup(density, SIDE, seed=1, rule=rule, topology="torus")
        is_forest = with_numpy.func is forest_fire
        start = incubator.advance(start, FOREST_AGE if is_forest else 0)
        yield against_numpy(
            f"{rule} on a {SIDE}² torus, for {GENERATIONS}",
            partial(stepped, start),
            partial(with_numpy, start.to_array(), GENERATIONS),
            least,
            FOREST_TOLERANCE if is_forest else TOLERANCE,
        )
    worlds = np.random.default_rng(1).integers(0, 2, (WORLDS, WORLD_SIDE, WORLD_SIDE), np.uint8)
    rule = "Noisy(Life,0.001)"
    yield against_numpy(
        f"{WORLDS:,} worlds of {WORLD_SIDE}² under {rule}, for {WORLD_GENERATIONS}",
        partial(incubator.advance_batch, worlds, WORLD_GENERATIONS, rule=rule, threads=1, seed=1),
        partial(noisy_worlds, worlds),
        15,
        TOLERANCE,
    )
