"""Running a pattern's objects backward, each as if it were alone, and checking the result."""

import numpy as np

from incubator import arguments
from incubator.analysis.objects import Part, Separated
from incubator.cells.span_list import checked_rows, from_rows, is_overridden
from incubator.errors import IncubatorError
from incubator.formats.apgcode import common_name
from incubator.pattern import Pattern, rule_period, with_cells
from incubator.simulation import advance

_MOST_NAMED = 4
_LONGEST_BRUSH = 256  # For so many generations, passing objects may disturb only their sparks.


class RewindError(IncubatorError, ValueError):
    """A pattern that its objects alone did not lead to."""


def rewind(pattern: Pattern, generations: int) -> Pattern:
    """Take each object of a `pattern` back by so many `generations`. Return the earlier pattern.

    It is an error, which names the objects, if one does not repeat or some would have collided.
    So the result advances to the pattern that was given. Its generation stops at 0.

    >>> rewind(named("glider"), 400).bounds
    Box(x=-100, y=-100, width=3, height=3)
    """
    generations, separated = arguments.generations(generations), Separated.of(pattern)
    if not generations:
        return pattern
    if parts := separated.active_parts():
        verb = "does" if len(parts) == 1 else "do"
        raise RewindError(f"cannot rewind, since {_listed(parts)} {verb} not repeat")
    done = further = 0
    while done < generations:  # By doubling, so that the wreck of a collision is not run for long.
        further = min(generations, 2 * further + 1)
        if _leads_to(separated, further, done):
            done = further
        elif further >= min(generations, 2 * done + _LONGEST_BRUSH):
            raise _collision(separated, further, done)
    earlier = _earlier(separated, generations)
    return with_cells(pattern, earlier.packed, earlier.generation)


def _earlier(separated: Separated, generations: int) -> Pattern:
    """The generation keeps its place in the rule's period, even where it would be negative."""
    now = separated.pattern
    rows = [each.rows_at(-generations, now.topology).reshape(-1, 3) for each in separated.repeating]
    table = checked_rows(np.concatenate(rows) if rows else [])
    generation = now.generation - generations
    generation = max(generation, generation % rule_period(now).t)
    cells = from_rows(table[~is_overridden(table)])
    if not now.topology.holds(cells.bounds):
        outside = [
            part
            for copies in separated.repeating
            for part, rows in zip(
                separated.parts_of(copies), copies.rows_at(-generations, now.topology), strict=True
            )
            if not now.topology.holds(from_rows(rows).bounds)
        ]
        raise RewindError(f"cannot rewind, since {_listed(outside)} would leave the grid")
    return with_cells(now, cells, generation)


def _leads_to(separated: Separated, further: int, nearer: int) -> bool:
    later = advance(_earlier(separated, further), further - nearer)
    return later.packed == _earlier(separated, nearer).packed


def _collision(separated: Separated, further: int, nearer: int) -> RewindError:
    """The error for objects that collide between these numbers of generations ago."""
    while further - nearer > 1:
        middle = (further + nearer) // 2
        is_clear = _leads_to(separated, middle, nearer)
        further, nearer = (further, middle) if is_clear else (middle, nearer)
    actual, expected = advance(_earlier(separated, further), 1), _earlier(separated, nearer)
    wrong = (actual ^ expected or actual).cells()[0, :2]
    grid, parts = actual.topology, []
    sides = np.array([grid.width, grid.height]) * (grid.kind == "torus")
    for copies in separated.repeating:
        distances = abs(copies.rows_at(-further, grid)[..., :2] - wrong)
        distances = np.minimum(distances, abs(sides - distances)).max(axis=2)
        near = copies.places[distances.min(axis=1) <= actual.rule.range]
        parts += separated.parts_of(copies._replace(places=near))
    other = "" if len(parts) > 1 else " the edge of the grid" if grid.has_edges else " another"
    ago = f"{further:,} generation{'s' * (further > 1)} earlier"
    return RewindError(f"cannot rewind, since {_listed(parts)} would have met{other} {ago}")


def _listed(parts: list[Part]) -> str:
    """Such as `the glider at (3, 4) and the xs7_3lo at (9, 9)`."""
    words = [
        f"the {common_name(code, pattern.rule) or code or kind.replace('active', 'active part')} "
        f"at ({pattern.bounds.x}, {pattern.bounds.y})".replace("still_life", "still life")
        for code, kind, _, _, pattern in parts[:_MOST_NAMED]
    ]
    words += [f"{len(parts) - _MOST_NAMED:,} more"] * (len(parts) > _MOST_NAMED)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
