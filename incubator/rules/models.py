"""The built-in models, each a short function of a cell and what it sees of its neighbours."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from incubator.rules.diagram import tabulate
from incubator.rules.diagram_rule import from_diagram
from incubator.rules.rule import Rule, colours_from_hex

NORTH, EAST, SOUTH, WEST = range(4)  # Von Neumann neighbours come in this order.


def _opposite(side: int) -> int:
    return (side + 2) % 4


def painter(cell: int, neighbours: tuple[int, ...]) -> int:
    total = sum(neighbours)
    if cell == 0:
        return 1 if total == 4 else 0
    if cell == 1:
        return 2 if total in (1, 2, 3, 4, 6) else 0
    return 2 if total == 1 else 1 if total in (2, 4) else 0


EMPTY, HEAD, TAIL, COPPER = range(4)


def wire_world(cell: int, heads: tuple[bool, ...]) -> int:
    if cell == COPPER:
        return HEAD if sum(heads) in (1, 2) else COPPER
    return (EMPTY, TAIL, COPPER)[cell]


# States 0 and 1 are the two colours. 2 + 4 * colour + heading is an ant on that colour.
def _ant_arrives(state: int, side: int) -> bool:
    colour, heading = divmod(state - 2, 4)
    return state >= 2 and (heading + (-1 if colour else 1)) % 4 == _opposite(side)


def langtons_ant(cell: int, arrivals: tuple[bool, ...]) -> int:
    colour = cell if cell < 2 else 1 - (cell - 2) // 4  # An ant flips the cell that it leaves.
    if sum(arrivals) != 1:  # Ants that meet are gone.
        return colour
    return 2 + 4 * colour + _opposite(arrivals.index(True))


WALL = 16  # Each lower state has a bit for each direction in which a particle is moving.
_HEAD_ON = (1 << NORTH | 1 << SOUTH, 1 << EAST | 1 << WEST)


def _particle_or_wall(state: int, side: int) -> int:
    return WALL if state == WALL else state >> _opposite(side) & 1


def lattice_gas(cell: int, arrivals: tuple[int, ...]) -> int:
    if cell == WALL:
        return WALL
    moving = 0
    for side, arrival in enumerate(arrivals):
        moving |= (cell >> side & 1 if arrival == WALL else arrival) << _opposite(side)
    return moving ^ 0b1111 if moving in _HEAD_ON else moving


def ising(cell: int, spins: tuple[int, ...]) -> int:
    """Bit 0 is the spin now, and bit 1 the spin a generation ago, which flips at no energy cost."""
    before, now = divmod(cell, 2)
    return 2 * now + (before ^ (sum(spins) == 2))


def rock_paper_scissors(cell: int, neighbours: tuple[int, ...]) -> int:
    rivals = [cell % 3 + 1] if cell else [1, 2, 3]
    invaders = [species for species in rivals if neighbours.count(species) >= 3]
    return invaders[0] if len(invaders) == 1 else cell


RESTING, ACTIVE, INHIBITED = 0, range(1, 4), range(4, 8)


def rho(cell: int, are_active: tuple[bool, ...]) -> int:
    """A state counts the generations since Rho was switched on, which is the inhibitor's delay."""
    if cell == RESTING:
        return ACTIVE[0] if sum(are_active) >= 2 else RESTING
    return RESTING if cell == INHIBITED[-1] else cell + 1


class Model(NamedTuple):
    function: Callable[[int, Any], int]
    states: int
    neighbourhood: str
    symmetric: bool
    sees: Callable[[int, int], Hashable] | None
    colours: str  # From state 0 up, in hexadecimal.
    soup_states: tuple[int, ...]
    summary: str


_GAS_BY_PARTICLES = ("0b1020", "2d6cdf", "4fc3f7", "b3ecff", "ffffff")

MODELS = {
    "Painter": Model(
        painter, 3, "hexagonal", True, None,
        colours="000000 1ca5b8 ff404c",
        soup_states=(),
        summary="A cell's next state, of three, follows from the sum of its six neighbours.",
    ),
    "WireWorld": Model(
        wire_world, 4, "moore", True, lambda state, _: state == HEAD,
        colours="14141c 4aa8ff ffffff c8742a",
        soup_states=(HEAD, TAIL, *[COPPER] * 30),
        summary="Electrons, each a head (1) and a tail (2), run along copper wires (3).",
    ),
    "Langtons-Ant": Model(
        langtons_ant, 10, "von-neumann", False, _ant_arrives,
        colours="ffffff 202020" + " e03c3c" * 8,
        soup_states=(*[1] * 1020, 2, 3, 4, 5),
        summary="An ant turns right on state 0 and left on state 1, flips that cell and steps on.",
    ),
    "LatticeGas": Model(
        lattice_gas, 17, "von-neumann", False, _particle_or_wall,
        colours=" ".join(_GAS_BY_PARTICLES[state.bit_count()] for state in range(16)) + " 8a8070",
        soup_states=tuple(range(1, WALL)),
        summary="The HPP gas: particles that meet turn at right angles, and walls turn them back.",
    ),
    "Ising": Model(
        ising, 4, "von-neumann", True, lambda state, _: state % 2,
        colours="182848 e8a050 5070a8 ffe0a8",
        soup_states=(3,),
        summary="The reversible Q2R magnet: a spin flips exactly when that costs no energy.",
    ),
    "RockPaperScissors": Model(
        rock_paper_scissors, 4, "moore", True, None,
        colours="101014 e4572e f3c846 2e86ab",
        soup_states=(),
        summary="A cell falls to the species that beats its own if 3 or more neighbours are that.",
    ),
    "Rho": Model(
        rho, 8, "hexagonal", True, lambda state, _: state in ACTIVE,
        colours="0a0e12 c8ffd8 4ce08c 1fa868 e08038 b05828 783820 402018",
        soup_states=(),
        summary="Active Rho (1 to 3) spreads, and recruits the inhibitor (4 to 7) that ends it.",
    ),
}  # fmt: skip


@cache
def build(name: str) -> Rule:
    model = MODELS[name]
    diagram = tabulate(
        model.function, model.states, model.neighbourhood, model.symmetric, model.sees
    )
    rule = from_diagram(name, diagram, model.neighbourhood)
    return replace(rule, colours=colours_from_hex(model.colours), soup_states=model.soup_states)
