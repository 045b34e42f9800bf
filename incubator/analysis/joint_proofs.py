"""Proving that small patterns have settled, many at a time, as `analyze` and `search` first try to.

Each is run until its population is periodic, and the ash of them all is then examined together. The
few that are not proved settled run further, and are examined again. What a pattern gives never
depends on the others in its batch. `settling` takes over those that are left.
"""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.ash import LEAST_TRACE_LENGTH, TRACE_GROWTH, Ash
from incubator.analysis.encounters import FIRST, ONE
from incubator.cells import SpanList
from incubator.cells.span_list import from_array
from incubator.cells.spans import Y
from incubator.memory import is_affordable
from incubator.native import Ints
from incubator.pattern import Pattern, with_cells
from incubator.rules import Rule
from incubator.simulation import advance, soup_runs
from incubator.simulation.repeats import cycle_between
from incubator.topology import PLANE

_GLIDER = np.array([[0, 1, 0], [0, 0, 1], [1, 1, 1]])
_MOST_ROUNDS = 9
_RETRY_DIVISOR = 8  # An unproved soup runs for a further age / 8, so retries become rarer.
_PERIODS_TRACED = 4  # A trace stops growing once it covers this many periods of the population.


def suits_a_joint_proof(pattern: Pattern) -> bool:
    return (
        pattern.rule.has_apgcodes
        and not pattern.rule.is_wide
        and not pattern.topology.has_edges
        and pattern.population <= soup_runs.MOST_CELLS
        and max(pattern.bounds[2:]) <= soup_runs.MOST_SIDE
        and is_affordable(2 * soup_runs.MOST_BYTES)
    )


@lru_cache(maxsize=256)
def _headings(rule: Rule) -> Ints:
    """For each shape of 3×3 cells, its way of flying, if it is a phase of Life's glider."""
    headings, worth = np.zeros((512, 2), np.int64), 1 << np.arange(9)
    for turns in range(4):
        start = Pattern(from_array(np.rot90(_GLIDER, turns)), rule, PLANE)
        phases = [advance(start, age, threads=1) for age in range(5)]
        cycle = cycle_between(start, phases.pop())
        are_alike = all((each.population, *each.bounds[2:]) == (5, 3, 3) for each in phases)
        if cycle and abs(cycle.dx) == abs(cycle.dy) == 1 and are_alike:
            headings[[each.to_array().ravel() @ worth for each in phases]] = cycle[1:]
    return headings


class JointProof:
    """`count` patterns, laid out as `soup_runs` wants them from the row `top`, and their `records`.

    An ash has the generation of `patterns`, as if each were at the age in its record.
    """

    def __init__(self, patterns: Pattern, count: int, top: int = 0) -> None:
        self._patterns, self._top = patterns, top
        self._soup_at = partial(soup_runs.index_at, top=top)
        self.records = np.zeros((count, soup_runs.RECORD_FIELDS), np.int64)

    def proofs(self, limit: int) -> Iterator[tuple[Ash, NDArray[np.bool_]]]:
        """Each ash, and a mask of the patterns that it proves settled, by about this age."""
        records, patterns = self.records, self._patterns
        pending, headings = np.arange(len(records)), _headings(patterns.rule)
        trace_lengths = np.full(len(records), LEAST_TRACE_LENGTH)
        for _ in range(_MOST_ROUNDS):
            cells = soup_runs.run_until_periodic(
                patterns, self._top, pending, records, limit, headings
            )
            patterns, again = with_cells(patterns, cells), np.zeros(len(records), bool)
            pending = pending[records[pending, soup_runs.PERIOD] != soup_runs.CUT_OFF]
            wanted = trace_lengths[pending]
            for trace_length in (lengths := set(wanted.tolist())):
                chosen = np.zeros(len(records), bool)
                chosen[pending[wanted == trace_length]] = True
                part = patterns if len(lengths) == 1 else self._only(patterns, chosen)
                ash = Ash.of(part, trace_length, soup_at=self._soup_at)
                for soup, may_be_larger in self._rescheduled(ash):
                    chosen[soup], again[soup] = False, True
                    covers = (
                        trace_length
                        >= _PERIODS_TRACED
                        * soup_runs.SAMPLE_INTERVAL
                        * records[soup, soup_runs.PERIOD]
                    )
                    trace_lengths[soup] *= TRACE_GROWTH if may_be_larger and not covers else 1
                yield ash, chosen
            if not len(pending := again.nonzero()[0]):
                return

    def _only(self, patterns: Pattern, chosen: NDArray[np.bool_]) -> Pattern:
        spans = patterns.packed.listed().spans
        return with_cells(patterns, SpanList(spans[chosen[self._soup_at(spans[:, Y])]]))

    def _rescheduled(self, ash: Ash) -> Iterator[tuple[int, bool]]:
        """Each soup that must run further, and whether a longer trace may find a larger object."""
        records, ahead, waits = self.records, ash.encounters_ahead, dict[int, int]()
        for soup, first in zip(ash.soup_ids[ahead[:, ONE]], ahead[:, FIRST].tolist(), strict=True):
            waits[soup] = max(waits.get(soup, soup_runs.SAMPLE_INTERVAL), first)
        unproved = set(ash.soup_ids[ash.unproved])
        for soup in unproved:
            wait = max(ash.trace_length, records[soup, soup_runs.AGE] // _RETRY_DIVISOR)
            # Most often only the trace was too short, and a low age spares a search for records.
            waits[soup] = wait if ash.trace_length > LEAST_TRACE_LENGTH else waits.get(soup, 0)
        for soup, wait in waits.items():
            records[soup, soup_runs.LEAST_AGE] = records[soup, soup_runs.AGE] + wait
            # A collision may be part of a loop of gliders.
            yield soup, soup in unproved or records[soup, soup_runs.PERIOD] > 1
