"""One pattern analysed under many rules, with what `analyze` gives for each unless it explodes.

A probe tells most rules apart: the pattern repeats as a whole, explodes, or stays irregular. Only
the rest need a settling run. Many rules leave the same object, so its description is remembered.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from incubator.analysis.report import OUT_OF_GENERATIONS, Analysis, analyzed, describe
from incubator.analysis.settling import Outcome, longest_period_proved
from incubator.cells.span_list import from_array
from incubator.kernels.rule_data import GENERAL, TableFamily, tables_of
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.neighbourhood import PATCHES, bits
from incubator.rules.symmetry import symmetries_of
from incubator.simulation import many
from incubator.simulation.many import probe
from incubator.simulation.repeats import Cycle

# A pattern explodes once it has this many cells, and so many for each that it started with, and so
# many for each generation. The last leaves room for guns and puffers.
MOST_CELLS, _PER_FIRST_CELL, _PER_GENERATION = 1000, 4, 4
GIVEN_UP = Analysis("unknown", reason="explodes")
"""The result, this very object, for a rule under which the pattern explodes."""

_MOST_REMEMBERED = 2**14
_PLACES = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]


class _Described(NamedTuple):
    """An analysis of each rule whose table, as a number, has these `outcomes` at `patches`."""

    patches: int
    outcomes: int
    analysis: Analysis


class UnderRules:
    """The rules must have the states of `start`. Several threads may share one of these."""

    def __init__(
        self, start: Pattern, limit: int, engine: str, seconds: float | None = None
    ) -> None:
        self.start, self._limit, self._engine, self._seconds = start, limit, engine, seconds
        self._most_cells = MOST_CELLS + _PER_FIRST_CELL * start.population
        is_small = 0 < min(start.bounds[2:]) <= max(start.bounds[2:]) <= probe.MOST_SIDE
        self.can_probe = is_small and engine == "auto" and not start.topology.has_edges
        self._described: dict[object, list[_Described]] = {}

    def analyses(self, rules: Sequence[Rule]) -> list[Analysis]:
        found: dict[int, Analysis] = {}
        for indexes, family in many.kinds_of(rules):
            chosen = [rules[index] for index in indexes.tolist()]
            with many.compiling_only_for(0):
                results = (
                    self._probed(chosen, family)
                    if family and self.can_probe
                    else map(self._settled, chosen)
                )
                found.update(zip(indexes.tolist(), results, strict=True))
        return [found[index] for index in range(len(rules))]

    def _probed(self, rules: list[Rule], family: TableFamily) -> list[Analysis]:
        limit = self._limit
        bounds = probe.Bounds(
            limit, longest_period_proved(limit), self._most_cells, _PER_GENERATION
        )
        cells, parity = self.start.to_array(), self.start.generation % 2
        findings = probe.probe(cells, parity, tables_of(rules), family, bounds).tolist()
        results = []
        for rule, finding in zip(rules, findings, strict=True):
            match finding[probe.FATE]:
                case probe.REPEATS:
                    results.append(self._repeating(rule, family, finding))
                case probe.EXPLODES:
                    results.append(GIVEN_UP)
                case probe.IRREGULAR:
                    results.append(OUT_OF_GENERATIONS)
                case _:
                    results.append(self._settled(rule))
        return results

    def _repeating(self, rule: Rule, family: TableFamily, finding: list[int]) -> Analysis:
        age, cycle = finding[probe.START], Cycle(*finding[probe.PERIOD : probe.DY + 1])
        rows = tuple(finding[probe.SHAPE :][: finding[probe.HEIGHT]])
        # An object that is one from the start has a rule range, which has the rule's notation.
        notation = age == 0 and rule.neighbourhood
        symmetries = family is GENERAL and rule.has_apgcodes and symmetries_of(rule)
        key = rows, cycle, notation, rule.has_apgcodes, symmetries
        table = int.from_bytes(rule.two_state_table(), "little")
        for patches, outcomes, analysis in self._described.get(key, ()):
            if table & patches == outcomes:
                return replace(
                    analysis, lifespan=age, census=analysis.census and {**analysis.census}
                )

        cells = (np.array(rows, np.int64)[:, None] >> np.arange(probe.MOST_SIDE) & 1).astype(bool)
        end = Pattern(from_array(cells), rule, self.start.topology, self.start.generation + age)
        analysis = describe(self.start, Outcome(end, cycle))
        patches = _patches_consulted(end, cycle.period) if rule.has_apgcodes and rows else 0
        if rows and not (age or rule.has_apgcodes):  # Its measures depend on every phase.
            return analysis
        if len(self._described) > _MOST_REMEMBERED:
            self._described.clear()
        self._described.setdefault(key, []).append(_Described(patches, table & patches, analysis))
        return replace(analysis, census=analysis.census and {**analysis.census})

    def _settled(self, rule: Rule) -> Analysis:
        start = replace(self.start, rule=rule)

        def explodes(now: Pattern) -> bool:
            most = self._most_cells + _PER_GENERATION * (now.generation - start.generation)
            return now.population > most and not now.topology.is_finite

        analysis, end = analyzed(
            start, self._limit, self._engine, 1, gives_up=explodes, seconds=self._seconds
        )
        return GIVEN_UP if analysis.kind == "unknown" and explodes(end) else analysis


def _patches_consulted(pattern: Pattern, period: int) -> int:
    """All on which a description of a cycle depends, as a number with a byte for each patch.

    A census also asks what each object would do alone, so the parts of a patch count too.
    """
    table = np.frombuffer(pattern.rule.two_state_table(), np.uint8)
    cells, seen = pattern.to_array(), np.zeros(len(PATCHES), bool)
    for _ in range(period):
        padded = np.zeros(np.add(cells.shape, 4), np.intp)
        padded[2:-2, 2:-2] = cells
        threes = padded[:, :-2] << 2 | padded[:, 1:-1] << 1 | padded[:, 2:]
        patches = threes[:-2] << 6 | threes[1:-1] << 3 | threes[2:]
        seen[patches], cells = True, table[patches]
        y, x = cells.nonzero()
        cells = cells[y[0] : y[-1] + 1, x.min() : x.max() + 1]
    consulted = 0
    for patch in np.flatnonzero(seen).tolist():
        consulted |= _with_its_parts(patch)
    return consulted


@cache
def _with_its_parts(patch: int) -> int:
    """Every union of a patch's groups of touching cells, as a number with a byte for each."""
    groups: list[set[tuple[int, int]]] = []
    for x, y in (place for place in _PLACES if patch & bits([place])):
        near = [each for each in groups if any(abs(x - a) < 2 > abs(y - b) for a, b in each)]
        groups = [each for each in groups if each not in near] + [{(x, y)}.union(*near)]
    return sum(1 << 8 * sum(parts) for parts in product(*((0, bits(each)) for each in groups)))
