"""What a pattern is, and what becomes of it."""

from dataclasses import dataclass, replace
from math import gcd

import numpy as np

from incubator import arguments
from incubator.analysis.ash import Ash
from incubator.analysis.cycles import Cycle
from incubator.analysis.settling import Outcome, Settler, sure_ash
from incubator.analysis.species import Species, is_oversized, oversized_apgcode
from incubator.cells import arrays
from incubator.formats.apgcode import EMPTY
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.pattern import Pattern, frame, with_rule
from incubator.rules import Rule
from incubator.topology import Topology

_MOST_CELLS_TRACED = 2**26  # Over all the generations of a census.
_LONGEST_TRACE = 2**14
_PERIODS_TRACED = 8  # A glider in a loop may fly for several before it meets anything.
_LONGEST_ON_A_GRID = 64  # There the whole period is no guide, since a glider's lap is in it.


@dataclass(frozen=True)
class Analysis:
    """A field that does not apply is None. `lifespan` counts from the pattern that was given."""

    kind: str
    period: int | None = None
    displacement: tuple[int, int] | None = None
    speed: str | None = None
    apgcode: str | None = None
    lifespan: int | None = None
    final_population: int | None = None
    census: dict[str, int] | None = None


def analyze(
    pattern: Pattern,
    generations: int = DEFAULT_SETTLING_LIMIT,
    *,
    rule: Rule | str | None = None,
    topology: Topology | str | None = None,
    engine: str = "auto",
    threads: int | None = None,
) -> Analysis:
    """Run a pattern until it settles, or for this many generations at most."""
    start = with_rule(pattern, rule, topology)
    settler = Settler(start, engine, threads)
    return describe(start, settler.settle(arguments.generations(generations), may_give_up=True))


def describe(start: Pattern, outcome: Outcome) -> Analysis:
    end, proof, growth = outcome
    if not proof:
        return Analysis("grows", growth.period) if growth else Analysis("unknown")
    lifespan = end.generation - start.generation
    is_named = end.rule.has_apgcodes
    fate = Analysis(
        "settles",
        proof.period,
        lifespan=lifespan,
        final_population=end.population,
        census=_census(end, proof) if is_named else None,
    )
    if not end.population and proof.period == 1:  # Under B0 an empty grid may fill again.
        code = EMPTY if is_named and not lifespan else None
        return replace(fate, kind="dies", period=None, apgcode=code, census={})
    cycle = proof.cycle if isinstance(proof, Ash) else proof
    if lifespan or not cycle:
        return fate
    fate = replace(fate, apgcode=_apgcode(end, cycle) if is_named else None)
    if cycle.moves:
        return replace(fate, kind="spaceship", displacement=cycle[1:], speed=_speed(cycle))
    return replace(fate, kind="oscillator" if cycle.period > 1 else "still_life")


def _speed(cycle: Cycle) -> str:
    common = gcd(*cycle)
    less, more = sorted(abs(distance) // common for distance in cycle[1:])
    unit = "c" if cycle.period == common else f"c/{cycle.period // common}"
    if 0 < less < more:
        return f"({more},{less}){unit} oblique"
    return f"{more if more > 1 else ''}{unit} {'diagonal' if less else 'orthogonal'}"


def _apgcode(pattern: Pattern, cycle: Cycle) -> str | None:
    """An apgcode speaks of the plane, so on a grid the pattern must not depend on an edge."""
    if is_oversized(pattern, cycle):
        return None if pattern.topology.has_edges else oversized_apgcode(pattern, cycle)
    species = Species.of(replace(pattern, topology=Topology()), min(cycle.period, _LONGEST_TRACE))
    if not species and not pattern.topology.has_edges:
        return oversized_apgcode(pattern, cycle)
    return species.apgcode if species and species.cycle == cycle else None


def _census(pattern: Pattern, proof: Cycle | Ash) -> dict[str, int] | None:
    grid, ash = pattern.topology, None
    longest = min(
        _PERIODS_TRACED * proof.period, _LONGEST_ON_A_GRID if grid.has_edges else _LONGEST_TRACE
    )
    if isinstance(proof, Ash) and not grid.has_edges:
        ash = proof
    elif min(longest, proof.period) * pattern.population > _MOST_CELLS_TRACED:
        return None
    elif grid.kind in ("infinite", "bordered"):
        ash = sure_ash(replace(pattern, topology=Topology()), longest)
    elif grid == Topology("torus", grid.width, grid.height):
        ash = sure_ash(_unrolled(pattern), longest, frame(pattern))
    return ash.census() if ash else None


def _unrolled(pattern: Pattern) -> Pattern:
    """A torus on the plane, with copies all round it, so that no object is cut by a seam."""
    width, height = pattern.topology.width, pattern.topology.height
    copies = [(x, y, 0) for x in {-width, 0, width} for y in {-height, 0, height}]
    rows = (np.array(copies)[:, None] + pattern.cells()).reshape(-1, 3)
    return Pattern(arrays.from_rows(rows), pattern.rule, Topology())
