"""The first generation from which a pattern is still or periodic, ships flying away included.

The run stops at checkpoints, each twice as far on as the last, and tries to prove that it has
settled: either the whole pattern repeats, or each of its objects does and no two will ever touch.
The proof says what earlier generations must look like if they too are settled, and bisection finds
the first that does. The effort spent on a proof depends on the cells alone, never on the clock.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from incubator.analysis.ash import LEAST_WATCH, Ash
from incubator.analysis.cycles import Cycle, cycle_between, find_cycle
from incubator.analysis.trend import Trend
from incubator.geometry import Box
from incubator.pattern import Pattern
from incubator.simulation import Simulation

_FIRST_STRIDE = _LEAST_WINDOW = 64
_CELLS_PER_FIRST_STRIDE = 2**28  # On a small grid, stepping is far cheaper than looking.
_LAST_CHANCE = 1024  # However short the run, its end is searched for periods up to this.
_MOST_WINDOW = 2**14
# In generations of one span of cells. A pattern that starts large is allowed more.
_WINDOW_BUDGET, _BUDGET_PER_FIRST_SPAN = 2**26, 2**12
_WATCH_PER_RHYTHM = 8  # A population can repeat sooner than its cells, as a glider's does.


class Outcome(NamedTuple):
    """The first settled generation with its proof, or else the last generation with any growth."""

    pattern: Pattern
    proof: Cycle | Ash | None = None
    growth: Trend | None = None


class Settler:
    """`pattern()` is its outcome, or until it has one, the latest unsettled checkpoint.

    `report` is called often, with the generations made.
    """

    def __init__(
        self,
        start: Pattern,
        engine: str = "auto",
        threads: int | None = None,
        report: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.start = self._checkpoint = start
        self._run = Simulation(start, engine=engine, threads=threads)
        self._engine, self._threads = engine, threads
        self._pulse = lambda: report(self._run.progress - start.generation)
        self._budget = _WINDOW_BUDGET + _BUDGET_PER_FIRST_SPAN * start.packed.most_spans
        self._trend: Trend | None = None

    @property
    def generation(self) -> int:
        return self._checkpoint.generation

    def pattern(self) -> Pattern:
        return self._checkpoint

    @property
    def engines_used(self) -> str:
        return self._run.engines_used

    def settle(self, limit: int, may_give_up: bool = False) -> Outcome:
        """Run for at most `limit` generations. It may give up once the pattern is past proving."""
        outcome = self._outcome(limit, may_give_up)
        self._checkpoint = outcome.pattern
        return outcome

    def _outcome(self, limit: int, may_give_up: bool) -> Outcome:
        first = self.start.generation
        while True:
            now = self._run.pattern()
            age = now.generation - first
            trend = self._trend if self._trend and self._trend.foretells_growth(now) else None
            patience = max(age, _LAST_CHANCE if age == limit else _FIRST_STRIDE)
            if not trend and (proof := self._prove(now, patience)):
                settled = self._first_settled(now, proof)
                if settled.generation <= first + limit:  # A proof may look a little way ahead.
                    return Outcome(settled, proof)
            if age == limit or (may_give_up and not trend and self._is_past_proving(now)):
                # Growth inside a box that stays the same is heading for something.
                spreads = sum(now.bounds[2:]) > sum(self._checkpoint.bounds[2:])
                return Outcome(now, growth=trend if spreads else None)
            self._checkpoint = now
            area = now.topology.width * now.topology.height
            stride = max(patience, area and _CELLS_PER_FIRST_STRIDE // area)
            self._run.step_to(first + min(age + stride, limit), self._pulse)

    def _is_past_proving(self, now: Pattern) -> bool:
        return now.packed.most_spans * _LEAST_WINDOW > self._budget and not now.topology.is_finite

    def _prove(self, now: Pattern, patience: int) -> Cycle | Ash | None:
        if self._is_past_proving(now):
            return None
        now = replace(now, packed=now.packed.listed())
        cycle = find_cycle(now, patience, self._pulse)
        if cycle or now.topology.is_finite:
            return cycle

        affordable = self._budget // (now.packed.most_spans + 1)
        window = min(_LEAST_WINDOW + patience // 8, _MOST_WINDOW, affordable)
        self._trend = trend = Trend.of(now, window, self._pulse)
        if not trend or trend.rise:
            return None
        lap = 4 * (now.topology.width + now.topology.height)  # A glider's way round a tube.
        longest = max(_WATCH_PER_RHYTHM * trend.period, _LEAST_WINDOW, min(lap, patience))
        return sure_ash(now, longest)

    def _first_settled(self, now: Pattern, proof: Cycle | Ash) -> Pattern:
        if isinstance(proof, Cycle):  # A pattern and its double, one period ahead, go in step.
            return self._bisect(
                self.start.generation,
                now,
                lambda pattern: [pattern, self._advance(pattern, proof.period)],
                lambda pair: cycle_between(*pair) is not None,
            )
        now = proof.pattern
        clash = proof.last_clash(self.start.generation - now.generation, -1)
        return self._bisect(
            self.start.generation if clash is None else now.generation + clash + 1,
            now,
            lambda pattern: [pattern],
            lambda one: one[0].packed == proof.at(one[0].generation - now.generation),
        )

    def _bisect(
        self,
        earliest: int,
        settled: Pattern,
        accompanied: Callable[[Pattern], list[Pattern]],
        is_settled: Callable[[list[Pattern]], bool],
    ) -> Pattern:
        """From `earliest` on, `is_settled` stays true once it is true."""
        for known in (self._checkpoint, self.start):
            before = accompanied(self._advance(known, max(earliest - known.generation, 0)))
            if not is_settled(before):
                break
            settled = before[0]
        while (stride := (settled.generation - before[0].generation) // 2) > 0:
            middle = [self._advance(pattern, stride) for pattern in before]
            before, settled = (before, middle[0]) if is_settled(middle) else (middle, settled)
        return settled

    def _advance(self, pattern: Pattern, generations: int) -> Pattern:
        run = Simulation(pattern, engine=self._engine, threads=self._threads)
        run.step_to(pattern.generation + generations, self._pulse)
        return run.pattern()


def sure_ash(pattern: Pattern, longest: int, within: Box | None = None) -> Ash | None:
    """The pattern's objects, if all repeat within about `longest` generations and never clash.

    A clash may be part of a larger object, such as a loop of gliders, which a longer watch reveals.
    """
    watch = LEAST_WATCH
    while (ash := Ash.of(pattern, watch, within)).doubtful.any() or ash.last_clash(0) is not None:
        if watch >= longest:
            return None
        watch *= 4
    return ash
