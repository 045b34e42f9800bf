"""`analyze`: a pattern's kind, period, speed, apgcode, lifespan and census."""

from dataclasses import dataclass, replace
from math import gcd

import numpy as np

from incubator import arguments
from incubator.analysis.ash import Ash
from incubator.analysis.cycles import Cycle
from incubator.analysis.object_types import ObjectType, is_oversized, oversized_apgcode
from incubator.analysis.settling import Outcome, SettlingRun, proved_ash
from incubator.cells import arrays
from incubator.formats.apgcode import EMPTY
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.pattern import Pattern, frame, with_rule
from incubator.rules import Rule
from incubator.topology import Topology

_MOST_CELLS_TRACED = 2**26  # Over all the generations of a census.
_LONGEST_TRACE = 2**14
_PERIODS_TRACED = 8  # A glider in a loop may fly for several before it meets anything.
_LONGEST_ON_A_GRID = 64  # A grid's period includes its gliders' laps, so it is too long to use.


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
    run = SettlingRun(start, engine, threads)
    return describe(start, run.settle(arguments.generations(generations), may_give_up=True))


def describe(start: Pattern, outcome: Outcome) -> Analysis:
    end, proof, growth = outcome
    if not proof:
        return Analysis("grows", growth.period) if growth else Analysis("unknown")
    lifespan = end.generation - start.generation
    has_apgcodes = end.rule.has_apgcodes
    analysis = Analysis(
        "settles",
        proof.period,
        lifespan=lifespan,
        final_population=end.population,
        census=_census(end, proof) if has_apgcodes else None,
    )
    if not end.population and proof.period == 1:  # Under B0 an empty grid may fill again.
        code = EMPTY if has_apgcodes and not lifespan else None
        return replace(analysis, kind="dies", period=None, apgcode=code, census={})
    cycle = proof.cycle if isinstance(proof, Ash) else proof
    if lifespan or not cycle:
        return analysis
    analysis = replace(analysis, apgcode=_apgcode(end, cycle) if has_apgcodes else None)
    if cycle.moves:
        return replace(analysis, kind="spaceship", displacement=cycle[1:], speed=_speed(cycle))
    return replace(analysis, kind="oscillator" if cycle.period > 1 else "still_life")


def _speed(cycle: Cycle) -> str:
    common = gcd(*cycle)
    less, more = sorted(abs(distance) // common for distance in cycle[1:])
    unit = "c" if cycle.period == common else f"c/{cycle.period // common}"
    if 0 < less < more:
        return f"({more},{less}){unit} oblique"
    return f"{more if more > 1 else ''}{unit} {'diagonal' if less else 'orthogonal'}"


def _apgcode(pattern: Pattern, cycle: Cycle) -> str | None:
    """An apgcode is defined on the plane, so on a grid the pattern must not depend on an edge."""
    if is_oversized(pattern, cycle):
        return None if pattern.topology.has_edges else oversized_apgcode(pattern, cycle)
    on_plane = replace(pattern, topology=Topology())
    object_type = ObjectType.of(on_plane, min(cycle.period, _LONGEST_TRACE))
    if not object_type and not pattern.topology.has_edges:
        return oversized_apgcode(pattern, cycle)
    return object_type.apgcode if object_type and object_type.cycle == cycle else None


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
        ash = proved_ash(replace(pattern, topology=Topology()), longest)
    elif grid == Topology("torus", grid.width, grid.height):
        ash = proved_ash(_unrolled(pattern), longest, frame(pattern))
    return ash.census() if ash else None


def _unrolled(pattern: Pattern) -> Pattern:
    """A torus on the plane, with copies all round it, so that no object is cut by a seam."""
    width, height = pattern.topology.width, pattern.topology.height
    copies = [(x, y, 0) for x in {-width, 0, width} for y in {-height, 0, height}]
    rows = (np.array(copies)[:, None] + pattern.cells()).reshape(-1, 3)
    return Pattern(arrays.from_rows(rows), pattern.rule, Topology())
