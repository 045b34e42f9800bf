"""`analyze`: what a pattern is, and what becomes of it.

A settling run gives a proof or a trend, and `describe` turns a proof into an `Analysis`. A History
or Super pattern is first stripped of its notes, as the end of the file explains.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import gcd, inf
from typing import Any

import numpy as np

from incubator import arguments
from incubator.analysis.ash import Ash
from incubator.analysis.growth import Growth, Steady
from incubator.analysis.measures import is_plain_torus, measures_of, rule_ranges, unrolled
from incubator.analysis.object_types import ObjectType, oversized_apgcode
from incubator.analysis.settling import Outcome, SettlingRun, traced_ash
from incubator.cells.span_list import from_rows
from incubator.formats.apgcode import EMPTY
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.native import working_seconds
from incubator.pattern import Pattern, background_alternates, frame, require_true_states, with_rule
from incubator.rules import Rule
from incubator.rules.history import BARRIER, HistoryRule
from incubator.simulation import advance
from incubator.simulation.repeats import Cycle
from incubator.topology import PLANE, Topology

_MOST_CELLS_TRACED = 2**26  # Over all the generations of a census.
_LONGEST_TRACE = 2**14
_PERIODS_TRACED = 8  # A glider in a loop may fly for several before it meets anything.
_LONGEST_ON_A_GRID = 64  # A grid's period includes its gliders' laps, so it is too long to use.


@dataclass(frozen=True)
class Analysis:
    """What `analyze` found. A field that does not apply is None.

    `kind` is still_life, oscillator, spaceship, dies, settles, grows or unknown. `period` is that
    of the object, of all that is left, or of the growth. A ship moves by `displacement` in that
    time, at a `speed` such as `c/4 diagonal`. `lifespan` counts the generations until it settled,
    with `final_population` cells, and `census` counts the objects left by their codes. `growth`
    describes a gun or a puffer. `reason` says why a pattern is unknown: the generation limit, the
    time limit, or that it is too large or explodes.

    One object has an `apgcode`, a `population_range` and a `box` over all its phases, and
    LifeViewer's `heat`, `volatility`, `strict_volatility`, `temperature` and `mod`. `rule_range`
    and `isotropic_range` are the least and the most rule that it works in.

    `==` compares every field. `hash` leaves out `census` and `growth`, which are dicts.
    """

    kind: str
    period: int | None = None
    displacement: tuple[int, int] | None = None
    speed: str | None = None
    apgcode: str | None = None
    lifespan: int | None = None
    final_population: int | None = None
    census: dict[str, int] | None = field(default=None, hash=False)
    population_range: tuple[int, int] | None = None
    box: tuple[int, int] | None = None
    heat: float | None = None
    volatility: float | None = None
    strict_volatility: float | None = None
    temperature: float | None = None
    mod: int | None = None
    rule_range: tuple[str, str] | None = None
    isotropic_range: tuple[str, str] | None = None
    growth: Growth | None = field(default=None, hash=False)
    reason: str | None = None

    def _repr_html_(self) -> str:
        """How a notebook shows it: the fields that apply."""
        from incubator.render.tables import html_table

        rows = [(name, _in_words(value)) for name, value in vars(self).items() if value is not None]
        return html_table("", ["Field", "Value"], rows)


OUT_OF_GENERATIONS = Analysis("unknown", reason="generation limit")
OUT_OF_TIME = Analysis("unknown", reason="time limit")
TOO_LARGE = Analysis("unknown", reason="too large")


def _in_words(value: object) -> object:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {each}" for key, each in value.items() if each is not None)
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else value


def analyze(
    pattern: Pattern,
    generations: int = DEFAULT_SETTLING_LIMIT,
    *,
    rule: Rule | str | None = None,
    topology: Topology | str | None = None,
    engine: str = "auto",
    threads: int | None = None,
) -> Analysis:
    """Run a `pattern` until it settles, or for `generations` at most. Return an `Analysis`.

    `rule` and `topology` replace the pattern's own. `engine` is auto, dense, tiles, hashlife or
    cuda, and `threads` is by default one for each core. Neither changes a result.

    >>> found = analyze(named("glider"))
    >>> found.kind, found.period, found.speed
    ('spaceship', 4, 'c/4 diagonal')
    """
    start = with_rule(pattern, rule, topology)
    return analyzed(start, arguments.generations(generations), engine, threads)[0]


def analyzed(
    start: Pattern,
    limit: int,
    engine: str = "auto",
    threads: int | None = None,
    report: Callable[[int], None] = lambda _: None,
    gives_up: Callable[[Pattern], bool] = lambda _: False,
    seconds: float | None = None,
) -> tuple[Analysis, Pattern]:
    """The analysis, and the first settled generation or else the last that was reached.

    After so many `seconds`, not counting any compiling, it is unknown and the pattern is the start.
    """
    deadline = working_seconds() + (inf if seconds is None else seconds)

    def report_in_time(generations: int) -> None:
        report(generations)
        if working_seconds() > deadline:
            raise _OutOfTimeError

    try:
        return _analyzed(start, limit, engine, threads, report_in_time, gives_up)
    except _OutOfTimeError:
        return OUT_OF_TIME, start


class _OutOfTimeError(Exception):
    pass


def _analyzed(
    start: Pattern,
    limit: int,
    engine: str,
    threads: int | None,
    report: Callable[[int], None],
    gives_up: Callable[[Pattern], bool],
) -> tuple[Analysis, Pattern]:
    require_true_states(start)
    judged = without_notes(start)
    run = SettlingRun(judged, engine, threads, report)
    outcome = run.settle(
        max(start.generation + limit - judged.generation, 0),
        lambda now: gives_up(now) or run.is_too_large_to_prove(now),
    )
    end = outcome.pattern
    if not (outcome.proof or outcome.growth) and run.is_too_large_to_prove(end):
        return TOO_LARGE, end
    if trend := outcome.growth:
        growth = Steady.of(trend, lambda: report(limit)).growth()
        return Analysis("grows", trend.period, growth=growth), end
    return describe(start, outcome, lambda: report(end.generation - start.generation)), end


def describe(
    start: Pattern, outcome: Outcome, on_progress: Callable[[], None] = lambda: None
) -> Analysis:
    """The analysis of a pattern that does not grow steadily, from how its run ended."""
    end, proof, _ = outcome
    if not proof:
        return OUT_OF_GENERATIONS
    if has_walls(end):
        return _among_walls(start, end, proof)
    lifespan, has_apgcodes = end.generation - start.generation, end.rule.has_apgcodes
    fields: dict[str, Any] = {"lifespan": lifespan, "final_population": end.population}
    if not end.population and proof.period == 1:  # Under B0 an empty grid may fill again.
        code = EMPTY if has_apgcodes and not lifespan else None
        return Analysis("dies", apgcode=code, census={}, **fields)
    fields["census"] = census_of(end, proof, on_progress) if has_apgcodes else None
    if lifespan or not (cycle := proof.cycle if isinstance(proof, Ash) else proof):
        return Analysis("settles", proof.period, **fields)
    kind = None if end.rule.chances else ObjectType.in_cycle(end, cycle)
    on_progress()
    on_plane = _on_the_plane(kind) if kind and end.topology.has_edges else kind
    if has_apgcodes and (on_plane or not end.topology.has_edges):
        fields["apgcode"] = on_plane.apgcode if on_plane else oversized_apgcode(end, cycle)
    if kind:
        on_progress()
        fields |= measures_of(kind)._asdict()
        on_progress()
        fields["rule_range"], fields["isotropic_range"] = rule_ranges(kind.phases)
        fields["mod"] = fields["mod"] if on_plane else None
    if cycle.moves:
        fields |= {"displacement": cycle[1:], "speed": _speed(cycle)}
    return Analysis(kind_of(end, cycle), cycle.period, **fields)


def kind_of(pattern: Pattern, cycle: Cycle) -> str:
    """What a pattern in this cycle is called."""
    if cycle.moves:
        return "spaceship"
    # Under a rule of two turns, it takes both to see that nothing changes.
    is_still = cycle.period == 1 or (
        cycle.period == pattern.rule.period.t
        and not background_alternates(pattern)
        and advance(pattern, 1, threads=1).packed == pattern.packed
    )
    return "still_life" if is_still else "oscillator"


def _among_walls(start: Pattern, end: Pattern, proof: Cycle | Ash) -> Analysis:
    """If the walls still act on the live cells, those have no code, census or rule range."""
    live, lifespan = live_cells(end), end.generation - start.generation
    ash = proof if isinstance(proof, Ash) else _ash_of(end, proof)
    if (ash and is_clear_of_walls(ash)) or not live.population:
        alone = SettlingRun(live, threads=1).settle(_PERIODS_TRACED**2 * proof.period)
        if alone.proof:
            return describe(start, alone)
    fields: dict[str, Any] = {"lifespan": lifespan, "final_population": live.population}
    cycle = proof.cycle if isinstance(proof, Ash) else proof
    if lifespan or not cycle:
        return Analysis("settles", proof.period, **fields)
    if kind := ObjectType.in_cycle(end, cycle):
        fields |= measures_of(ObjectType(cycle, tuple(map(live_cells, kind.phases))))._asdict()
    return Analysis("oscillator" if cycle.period > 1 else "still_life", cycle.period, **fields)


def _speed(cycle: Cycle) -> str:
    common = gcd(*cycle)
    less, more = sorted(abs(distance) // common for distance in cycle[1:])
    unit = "c" if cycle.period == common else f"c/{cycle.period // common}"
    if 0 < less < more:
        return f"({more},{less}){unit} oblique"
    return f"{more if more > 1 else ''}{unit} {'diagonal' if less else 'orthogonal'}"


def _on_the_plane(kind: ObjectType) -> ObjectType | None:
    """An object of a grid, if it does not depend on an edge."""
    first = kind.phases[0]
    if first.rule.fills_empty_space:
        return None
    alone = ObjectType.of(replace(first, topology=PLANE), kind.cycle.period)
    return alone if alone and alone.cycle == kind.cycle else None


def census_of(
    pattern: Pattern, proof: Cycle | Ash, on_progress: Callable[[], None] = lambda: None
) -> dict[str, int] | None:
    ash = proof if isinstance(proof, Ash) and not pattern.topology.has_edges else None
    return ash.census() if (ash := ash or _ash_of(pattern, proof, on_progress)) else None


def _ash_of(
    pattern: Pattern, proof: Cycle | Ash, on_progress: Callable[[], None] = lambda: None
) -> Ash | None:
    """The objects of a settled pattern, if they would be the same on the plane."""
    grid = pattern.topology
    longest = min(
        _PERIODS_TRACED * proof.period, _LONGEST_ON_A_GRID if grid.has_edges else _LONGEST_TRACE
    )
    if min(longest, proof.period) * pattern.population > _MOST_CELLS_TRACED:
        return None
    if grid.kind in ("infinite", "bordered"):
        ash, is_settled = traced_ash(replace(pattern, topology=PLANE), longest, None, on_progress)
    elif is_plain_torus(grid):
        ash, is_settled = traced_ash(unrolled(pattern), longest, frame(pattern), on_progress)
        # A band that goes right round the torus has no first cell on it.
        cells = advance(pattern, ash.pattern.generation, threads=1).population
        is_settled = is_settled and ash.at(0).population == cells
    else:
        return None
    return ash if is_settled else None


# A History or Super pattern without its notes on dead cells, which change no live cell.
#
# Only walls do, since they kill the cells beside them. So a pattern that has walls keeps them.


def without_notes(pattern: Pattern) -> Pattern:
    """The pattern without notes, perhaps a generation later. Other rules have none to remove."""
    rule = pattern.rule
    if not (isinstance(rule, HistoryRule) and rule.odd_states_are_alive):
        return pattern
    if BARRIER not in pattern.counts():
        return live_cells(pattern)
    rows = pattern.cells()
    rows[:, 2] = np.where(rows[:, 2] == BARRIER, BARRIER, rows[:, 2] & 1)
    walled = Pattern(from_rows(rows), rule.without_notes(), pattern.topology, pattern.generation)
    if pattern.packed.highest_state > BARRIER:  # A few notes stop one birth beside a wall.
        later = advance(pattern, 1)
        if later.packed.odd_cells() != advance(walled, 1).packed.odd_cells():
            return without_notes(later)
    return walled


def has_walls(pattern: Pattern) -> bool:
    """Whether a result of `without_notes` has kept any walls."""
    return pattern.rule.odd_states_are_alive


def live_cells(pattern: Pattern) -> Pattern:
    """The live cells alone, under the two-state rule that they follow away from any wall."""
    assert isinstance(pattern.rule, HistoryRule)
    cells, rule = pattern.packed.odd_cells(), pattern.rule.base
    return Pattern(cells, rule, pattern.topology, pattern.generation)


def is_clear_of_walls(ash: Ash) -> bool:
    """Whether no object has both live cells and walls."""
    return all(len(kind.phases[0].counts()) == 1 for kind in ash.types if kind)
