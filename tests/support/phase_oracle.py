"""Plain rules that depend on time and place, which share no code with the product.

A rule here is a function of a whole grid, its generation, and how NumPy pads it.
"""

import numpy as np

from tests.support import oracle

EDGE, FAR = [(-1, 0), (1, 0), (0, 1)], [(0, -1), (-2, 1), (2, 1)]
OUTER = [(-1, -1), (1, -1), (-2, 0), (2, 0), (-1, 1), (1, 1)]
TRIANGLES = {
    "L": EDGE + FAR + OUTER,
    "LE": EDGE,
    "LV": FAR + OUTER,
    "LI": EDGE + FAR,
    "LO": OUTER,
    "LB": EDGE + OUTER,
    "LR": FAR,
}
PADDING = {"torus": "wrap", "bordered": "constant"}


def margolus(table):
    def rule(grid, generation, padding):
        (height, width), start = grid.shape, generation % 2
        cells = np.pad(grid, 2, padding)
        ys, xs = np.ix_(range(start, height + 3, 2), range(start, width + 3, 2))
        corners = [(ys, xs), (ys, xs + 1), (ys + 1, xs), (ys + 1, xs + 1)]
        blocks = np.array(table)[sum(cells[at] << bit for bit, at in enumerate(corners))]
        for bit, at in enumerate(corners):
            cells[at] = blocks >> bit & 1
        return cells[2:-2, 2:-2]

    return rule


def triangular(births, survivals, suffix, states=2):
    def rule(grid, _, padding):
        alive, (y, x) = np.pad(grid == 1, 2, padding), np.indices(grid.shape)
        way = np.where((x + y) % 2, 1, -1)
        count = sum(alive[y + 2 + way * dy, x + 2 + dx].astype(int) for dx, dy in TRIANGLES[suffix])
        lives = (grid == 0) & np.isin(count, births) | (grid == 1) & np.isin(count, survivals)
        return np.where(lives, 1, np.where(grid, (grid + 1) % states, 0)).astype(np.uint8)

    return rule


def life_like(*conditions):
    rule = oracle.life_like(*conditions)
    return lambda grid, _, padding: rule(np.pad(grid, 1, padding)).astype(np.uint8)


def in_turn(*rules):
    return lambda grid, generation, padding: rules[generation % 2](grid, generation, padding)


def run(grid, rule, kind, first, generations):
    for generation in range(first, first + generations):
        grid = rule(grid, generation, PADDING[kind])
    return grid


def run_on_plane(grid, rule, first, generations):
    """Rows of x, y, state for the cells unlike the background, before and after."""
    reach = 2 * generations + 2
    grid = np.pad(grid, [(reach, reach + side % 2) for side in grid.shape])
    grid = grid ^ run(np.zeros((2, 2), np.uint8), rule, "torus", 0, 2 + first % 2)[0, 0]
    grid = run(grid, rule, "torus", first, generations)
    y, x = np.nonzero(grid != grid[0, 0])
    return np.column_stack([x - reach, y - reach, grid[y, x] ^ grid[0, 0]]).tolist()
