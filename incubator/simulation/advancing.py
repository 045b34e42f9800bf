"""A pattern some generations later, as one call."""

from incubator import arguments
from incubator.engines import require_support
from incubator.engines.tiles import Tiles
from incubator.engines.tiles.short_run import ShortRuns
from incubator.pattern import Pattern, with_rule
from incubator.rules import Rule
from incubator.simulation.simulation import Simulation, checked_threads
from incubator.topology import Topology

# A run that is larger than this spends most of its time on the cells, however it is set up.
_SHORT_RUN_SPANS, _SHORT_RUN_GENERATIONS = 512, 2048
_MOST_SPARES = 8

_spares: dict[Rule, ShortRuns] = {}  # One is taken out while in use, so threads never share it.


def advance(
    pattern: Pattern,
    generations: int,
    *,
    rule: Rule | str | None = None,
    topology: Topology | str | None = None,
    engine: str = "auto",
    threads: int | None = None,
) -> Pattern:
    """The pattern this many generations later, under another rule or grid if one is given."""
    pattern, generations = with_rule(pattern, rule, topology), arguments.generations(generations)
    if threads is not None:
        checked_threads(threads)
    if result := short_run(pattern, generations, engine):
        return result
    simulation = Simulation(pattern, engine=engine, threads=threads)
    simulation.step(generations)
    return simulation.pattern()


def short_run(pattern: Pattern, generations: int, engine: str) -> Pattern | None:
    """The result, if this is a small pattern on the plane that tiles can finish in one call."""
    rule, cells, first = pattern.rule, pattern.packed, pattern.generation
    is_short = 0 < generations <= _SHORT_RUN_GENERATIONS and cells.most_spans <= _SHORT_RUN_SPANS
    is_on_tiles = isinstance(engine, str) and engine in ("auto", "tiles")
    if not (is_short and is_on_tiles) or pattern.topology.has_edges:
        return None
    if not (runs := _spares.pop(rule, None)):
        require_support(Tiles, pattern)
        if len(_spares) >= _MOST_SPARES:
            _spares.clear()
        runs = ShortRuns(pattern)
    later = runs.run(cells.listed(), first & 1, generations)
    _spares[rule] = runs
    if later is None:
        return None
    return Pattern(later, rule, pattern.topology, first + generations, pattern.comments)
