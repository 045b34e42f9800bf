"""A pattern some generations later, as one call."""

from incubator import arguments
from incubator.engines import require_support
from incubator.engines.tiles import Tiles
from incubator.pattern import Pattern, with_rule
from incubator.pattern.pattern import with_cells
from incubator.rules import Rule
from incubator.simulation.simulation import Simulation, checked_threads
from incubator.topology import Topology

# Within these, `Chooser` would keep to `Tiles` throughout, and setting it up would take longest.
_SHORT_RUN_SPANS, _SHORT_RUN_GENERATIONS = 512, 256
_MOST_SPARES, _LARGEST_SPARE = 16, 256  # Engines, and the tiles in each: a few megabytes in all.

_spares: dict[Rule, Tiles] = {}  # An engine is taken out while in use, so threads never share one.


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
    if is_short_run(pattern, generations, engine):
        return _short_run(pattern, generations, checked_threads(threads))
    simulation = Simulation(pattern, engine=engine, threads=threads)
    simulation.step(generations)
    return simulation.pattern()


def is_short_run(pattern: Pattern, generations: int, engine: str) -> bool:
    """Whether this is a small pattern on the plane, for a few generations, on the tiles engine."""
    return (
        0 < generations <= _SHORT_RUN_GENERATIONS
        and pattern.packed.most_spans <= _SHORT_RUN_SPANS
        and type(engine) is str
        and engine in ("auto", "tiles")
        and not pattern.topology.has_edges
    )


def _short_run(pattern: Pattern, generations: int, threads: int) -> Pattern:
    """On the engine that the last such run left, whose buffers are ready."""
    if tiles := _spares.pop(pattern.rule, None):
        tiles.reload(pattern, threads)
    else:
        require_support(Tiles, pattern)
        tiles = Tiles(pattern, threads)
    last = pattern.generation + generations
    while tiles.generation < last:
        tiles.step(last - tiles.generation)
    cells = tiles.cells()
    if len(_spares) >= _MOST_SPARES:
        _spares.clear()
    if tiles.capacity <= _LARGEST_SPARE:
        _spares[pattern.rule] = tiles
    return with_cells(pattern, cells, last)
