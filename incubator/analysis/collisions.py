"""Collisions of gliders as the starts of a search, and what their rule and target must be."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from incubator import arguments
from incubator.analysis.object_types import ObjectType
from incubator.analysis.seeded_soups import digests_of
from incubator.cells import NO_CELLS, SpanList
from incubator.errors import ArgumentError, LimitError, RuleError
from incubator.formats import dumps, loads
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.simulation.aiming import GLIDER_PERIOD, Kinds, draw_collisions
from incubator.topology import PLANE

COLLISIONS = "gliders"  # The symmetry of their census.
DEFAULT_WITHIN = 40
_MOST_GLIDERS, _MOST_WITHIN = 16, 1000
_MOST_TARGET_SIDE, _LONGEST_TARGET_PERIOD = 200, 256
_GLIDER = np.array([[0, 1, 0], [0, 0, 1], [1, 1, 1]])


class Collisions(NamedTuple):
    """The starts of a search of collisions. Its fields are keys of the census file.

    `target` is RLE with no header, and has its box at the origin.
    """

    symmetry: str
    seed: str
    gliders: int
    target: str | None
    within: int

    @classmethod
    def checked(
        cls, rule: Rule, seed: str, gliders: int, target: Pattern | None, within: int | None
    ) -> "Collisions":
        """The target is taken as its live cells, under `rule` on the plane."""
        gliders = arguments.whole_number("gliders", gliders, 1)
        if gliders == 1 and target is None:
            raise ArgumentError("one glider has nothing to hit; give more `gliders`, or a `target`")
        within = DEFAULT_WITHIN if within is None else arguments.whole_number("within", within, 0)
        target_text = None if target is None else _as_text(target)
        collisions = cls(COLLISIONS, seed, gliders, target_text, within)
        collisions.stacked(rule, [0], 0)
        return collisions

    @property
    def area(self) -> int:
        return _GLIDER.size * self.gliders + len(self.target or "")

    def pattern(self, rule: Rule, number: int) -> Pattern:
        comment = f"#C Collision {number} of the seed {self.seed}, with {self.gliders} glider"
        comment += "s" * (self.gliders > 1) + " and a target" * bool(self.target)
        return Pattern(self.stacked(rule, [number], 0), rule, PLANE, comments=(comment,))

    def stacked(self, rule: Rule, numbers: Sequence[int], spacing: int) -> SpanList:
        """These collisions in one set of cells, each about `spacing` rows below the one before."""
        for name, most in ("gliders", _MOST_GLIDERS), ("within", _MOST_WITHIN):
            if getattr(self, name) > most:
                raise LimitError(f"`{name}` is limited to {most:,}")
        keys = np.frombuffer(digests_of(self.seed, numbers), "<i8")[::4].astype(np.int64)
        like, kinds = Pattern(NO_CELLS, rule, PLANE), _kinds(rule, self.target)
        return draw_collisions(like, kinds, self.gliders, self.within, keys, spacing)


def _as_text(target: Pattern) -> str:
    if not target:
        raise ArgumentError("`target` is empty")
    _require_small(*target.bounds[2:])
    return "".join(dumps(target.normalized(), bare=True).splitlines()[1:])


def _require_small(width: int, height: int) -> None:
    if max(width, height) > (side := _MOST_TARGET_SIDE):
        raise LimitError(f"`target` is limited to {side}x{side} cells, and is {width}x{height}")


@lru_cache(maxsize=4)
def _kinds(rule: Rule, target: str | None) -> Kinds:
    kinds = [_glider(rule, turns) for turns in range(4)]
    kinds += [_target(loads(target, "rle", rule=rule))] if target else []
    return Kinds.of([(kind.phases, kind.cycle.dx, kind.cycle.dy) for kind in kinds])


def _glider(rule: Rule, turns: int) -> ObjectType:
    has_a_table = rule.states == 2 and rule.has_table
    start = Pattern.from_array(np.rot90(_GLIDER, turns), rule)
    kind = ObjectType.of(start, GLIDER_PERIOD) if has_a_table else None
    if not kind or [*map(abs, kind.cycle)] != [GLIDER_PERIOD, 1, 1]:
        raise RuleError(f"`gliders` needs a two-state rule with Life's glider, and {rule} has none")
    return kind


def _target(target: Pattern) -> ObjectType:
    _require_small(*target.bounds[2:])
    kind = ObjectType.of(target, _LONGEST_TARGET_PERIOD)
    if not kind or kind.cycle.moves:
        fault = "moves" if kind else f"does not repeat within {_LONGEST_TARGET_PERIOD} generations"
        raise ArgumentError(
            f"`target` must be a still life or an oscillator, and under {target.rule} it {fault}"
        )
    return kind
