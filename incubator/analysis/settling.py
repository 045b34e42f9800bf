"""Running a pattern until it is proved to be still or periodic, ships flying away included.

A small pattern is first given to `joint_proofs`. Otherwise the run stops at checkpoints, each twice
as far on as the last, and tries to prove that it has settled: either the whole pattern repeats, or
each of its objects does and no two will ever touch. If some will, it skips to when they first meet.
The effort spent on a proof depends on the cells alone, never on the clock.

A proof is of some late generation, so the end of the file finds the first settled one from it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias

from incubator.analysis.ash import LEAST_TRACE_LENGTH, TRACE_GROWTH, Ash
from incubator.analysis.cycles import Trend, find_cycle, longest_period_found
from incubator.analysis.encounters import FIRST
from incubator.analysis.joint_proofs import JointProof, suits_a_joint_proof
from incubator.geometry import Box
from incubator.pattern import Pattern, with_cells
from incubator.simulation import Stepper, may_use_tiles, short_run, soup_runs
from incubator.simulation.chooser import has_a_choice
from incubator.simulation.repeats import Cycle, cycle_between
from incubator.soups import seeded

_FIRST_STRIDE = _LEAST_WINDOW = 64
_CELLS_PER_FIRST_STRIDE = 2**28  # On a small grid, stepping is far cheaper than a proof.
_FINAL_MAX_PERIOD = 1024  # However short the run, its end is searched for periods up to this.
_WINDOW_DIVISOR = 8  # The window is this much shorter than the run, since it counts every step.
_MOST_WINDOW = 2**14
# In generations of one span of cells. A pattern that starts large is allowed more.
_WINDOW_BUDGET, _BUDGET_PER_FIRST_SPAN = 2**26, 2**12
# A pattern that still grows costs ever more to watch. So between these ages it gets the longest
# window, and after them this much less of the budget.
_STILL_GROWING, _LONG_LOOKS, _LATE_DIVISOR = 1.25, (2**14, 2**16), 8
_PERIODS_TRACED = 8  # A population can repeat sooner than the cells, as a glider's does.
_GLIDER_GENERATIONS_PER_CELL = 4
_LOOK_AHEAD = 128  # A population takes about this long to be seen to have become periodic.
# A pattern of this many spans that has grown faster than any gun gets no proof until it slows.
_LARGE, _FASTER_THAN_LINEAR = 2**11, 2.2


class Outcome(NamedTuple):
    """The first settled generation with its proof, or else the last generation with any growth."""

    pattern: Pattern
    proof: Cycle | Ash | None = None
    growth: Trend | None = None


class SettlingRun:
    """Runs a pattern until it settles. `pattern()` is the result, or else the latest checkpoint.

    `report` is called often, with the generations made.
    """

    def __init__(
        self,
        start: Pattern,
        engine: str = "auto",
        threads: int | None = None,
        report: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.start = self._checkpoint = start = seeded(start)  # Each rerun needs the same draws.
        self._engine, self._threads = engine, threads
        self._run = self._run_from(start)
        self._report = report
        self._budget = _WINDOW_BUDGET + _BUDGET_PER_FIRST_SPAN * start.packed.most_spans
        self._trend: Trend | None = None
        self._is_jointly_proved = self._was_steady = False

    @property
    def generation(self) -> int:
        return self._checkpoint.generation

    def pattern(self) -> Pattern:
        return self._checkpoint

    @property
    def engines_used(self) -> str:
        return "tiles" if self._is_jointly_proved else self._run.engines_used

    def settle(self, limit: int, gives_up: Callable[[Pattern], bool] | None = None) -> Outcome:
        """Run for at most `limit` generations, or until it `gives_up` at a checkpoint."""
        outcome = self._by_joint_proof(limit) or self.by_checkpoints(limit, gives_up)
        self._checkpoint = outcome.pattern
        return outcome

    def go_on_from(self, pattern: Pattern) -> None:
        """Skip to what `pattern()` gave in an earlier run from the same start."""
        self._checkpoint, self._run = pattern, self._run_from(pattern)

    def is_too_large_to_prove(self, now: Pattern) -> bool:
        return now.packed.most_spans * _LEAST_WINDOW > self._budget and not now.topology.is_finite

    def _on_progress(self) -> None:
        self._report(self._run.progress - self.start.generation)

    def _by_joint_proof(self, limit: int) -> Outcome | None:
        start, reached = self.start, self._checkpoint
        if not (may_use_tiles(self._engine, start.rule) and suits_a_joint_proof(start)):
            return None
        joint = JointProof(start, 1, start.bounds.y)
        for ash, settled in joint.proofs(limit + _LOOK_AHEAD):
            if settled[0]:
                record = joint.records[0].tolist()
                generation = ash.pattern.generation + record[soup_runs.AGE]
                proof = replace(ash, pattern=with_cells(start, ash.pattern.packed, generation))
                self._checkpoint = self._advance(
                    start, min(record[soup_runs.LAST_IRREGULAR], limit)
                )
                end = self._first_settled(proof.pattern, proof)
                self._is_jointly_proved = end.generation <= start.generation + limit
                # Objects that are near each other may swap places, which shortens the period.
                may_swap = ash.trace_length > LEAST_TRACE_LENGTH and ash.cycle
                cycle = find_cycle(end, ash.period, self._on_progress) if may_swap else None
                if self._is_jointly_proved:
                    return Outcome(end, cycle or proof)
        self._checkpoint = reached
        return None

    def by_checkpoints(self, limit: int, gives_up: Callable[[Pattern], bool] | None) -> Outcome:
        """`settle` without its first stage, for a caller that has already tried a joint proof."""
        first = since = self.start.generation
        last = first + limit
        while True:
            now = self._run.pattern()
            trend = self._trend if self._trend and self._trend.growth_holds_for(now) else None
            is_last = now.generation == last
            is_given_up = not trend and gives_up is not None and gives_up(now)
            max_period = max(now.generation - since, _FIRST_STRIDE)
            if is_last:
                max_period = max(limit, _FINAL_MAX_PERIOD)
            is_worth_proving = is_last or not (trend or is_given_up or self._is_exploding(now))
            proof = (
                self._prove(now, max_period, is_last) if is_worth_proving and not trend else None
            )
            if isinstance(proof, _Meeting):
                skipped = proof.skipped_to(last)
                # A skip must at least double the age, so that there are few.
                if 2 * now.generation - first + _FIRST_STRIDE < skipped.generation <= last:
                    self._run, self._checkpoint = self._run_from(skipped), now
                    since = skipped.generation
                    continue
            elif proof:
                settled = self._first_settled(now, proof)
                # A proof that had to look ahead has joined objects that only came from one group.
                if settled.generation <= now.generation:
                    return Outcome(settled, proof)
            if is_last or is_given_up:
                # Growth inside a fixed box must end, so it is not reported.
                spreads = sum(now.bounds[2:]) > sum(self._checkpoint.bounds[2:])
                return Outcome(now, growth=trend if spreads else None)
            self._checkpoint = now
            area = now.topology.width * now.topology.height
            stride = max(max_period, area and _CELLS_PER_FIRST_STRIDE // area)
            self._choose_engine(now)
            self._run.step_to(min(now.generation + stride, last), self._on_progress)

    def _choose_engine(self, now: Pattern) -> None:
        """Steady growth is ideal for HashLife, which `auto` would find out only after a while."""
        is_steady = self._trend is not None and self._trend.growth_holds_for(now)
        may_choose = self._engine == "auto" and has_a_choice(now)
        if may_choose and is_steady != self._was_steady:
            self._was_steady = is_steady
            self._run = Stepper(now, engine="hashlife") if is_steady else self._run_from(now)

    def _is_exploding(self, now: Pattern) -> bool:
        is_large = now.packed.most_spans > _LARGE and not now.topology.is_finite
        return is_large and now.population > _FASTER_THAN_LINEAR * self._checkpoint.population

    def _prove(
        self, now: Pattern, max_period: int, is_last: bool
    ) -> "Cycle | Ash | _Meeting | None":
        if self.is_too_large_to_prove(now):
            return None
        now = replace(now, packed=now.packed.listed())
        cycle = find_cycle(now, max_period, self._on_progress, is_last)
        if cycle or now.topology.is_finite:
            return cycle

        self._trend = trend = Trend.of(now, self._window(now, max_period), self._on_progress)
        if not trend or any(trend.rises):
            return None
        # The time that a glider takes to go round a tube.
        lap = _GLIDER_GENERATIONS_PER_CELL * (now.topology.width + now.topology.height)
        longest = max(_PERIODS_TRACED * trend.period, _LEAST_WINDOW, min(lap, max_period))
        ash, is_settled = traced_ash(now, longest, on_progress=self._on_progress)
        return ash if is_settled else None if len(ash.unproved) else _Meeting(ash)

    def _window(self, now: Pattern, max_period: int) -> int:
        """For how many generations to watch the population."""
        wanted, budget = _LEAST_WINDOW + max_period // _WINDOW_DIVISOR, self._budget
        if now.population > _STILL_GROWING * self._checkpoint.population:
            wanted = _MOST_WINDOW if max_period >= _LONG_LOOKS[0] else wanted
            budget //= _LATE_DIVISOR if max_period > _LONG_LOOKS[1] else 1
        return min(wanted, _MOST_WINDOW, max(budget // (now.packed.most_spans + 1), _LEAST_WINDOW))

    def _first_settled(self, now: Pattern, proof: Cycle | Ash) -> Pattern:
        return first_settled(now, proof, (self._checkpoint, self.start), self._advance)

    def _advance(self, pattern: Pattern, generations: int) -> Pattern:
        if not generations:
            return pattern
        if (later := short_run(pattern, generations, self._engine)) is not None:
            return later
        run = self._run_from(pattern)
        run.step_to(pattern.generation + generations, self._on_progress)
        return run.pattern()

    def _run_from(self, pattern: Pattern) -> Stepper:
        return Stepper(pattern, engine=self._engine, threads=self._threads)


class _Meeting(NamedTuple):
    """Periodic objects of which some will collide. Until they are near, they need no stepping."""

    ash: Ash

    def skipped_to(self, last: int) -> Pattern:
        """The pattern when the first two come near, or at generation `last` if that is sooner."""
        now = self.ash.pattern
        age = min(int(self.ash.encounters_ahead[:, FIRST].min()), last - now.generation)
        return with_cells(now, self.ash.at(age), now.generation + age) if age > 0 else now


def longest_period_proved(limit: int) -> int:
    """A pattern that repeats as a whole by this limit is seen to, if its period is no longer."""
    return longest_period_found(max(limit, _FINAL_MAX_PERIOD))


def traced_ash(
    pattern: Pattern,
    longest: int,
    within: Box | None = None,
    on_progress: Callable[[], None] = lambda: None,
) -> tuple[Ash, bool]:
    """The pattern's objects, and whether all repeat within about `longest` and never collide.

    A collision may be part of a larger object, such as a glider loop, which a longer trace finds.
    """
    trace_length = LEAST_TRACE_LENGTH
    while True:
        ash = Ash.of(pattern, trace_length, within=within, on_progress=on_progress)
        is_settled = not len(ash.unproved) and ash.last_collision(0) is None
        if is_settled or trace_length >= longest:
            return ash, is_settled
        trace_length *= TRACE_GROWTH


# The first settled generation, from a proof that a later one is settled.
#
# The proof says what earlier generations must look like if they too are settled, and bisection
# finds the first that does.

Advance: TypeAlias = Callable[[Pattern, int], Pattern]
Test: TypeAlias = Callable[[list[Pattern]], bool]  # Of a generation, and any to compare with it.


def first_settled(
    now: Pattern, proof: Cycle | Ash, earlier: Iterable[Pattern], advance: Advance
) -> Pattern:
    """`earlier` goes back in time to the start. One is needed only if the last is settled."""
    settled = now if isinstance(proof, Cycle) else proof.pattern
    for known in earlier:
        is_settled: Test
        if isinstance(proof, Cycle):  # Compare each generation with the one a period later.
            before, is_settled = [known, advance(known, proof.period)], _is_a_cycle
        else:
            first, last = (each.generation - proof.pattern.generation for each in (known, settled))
            collision = proof.last_collision(first, last - 1)
            before = [known if collision is None else advance(known, collision + 1 - first)]
            is_settled = partial(_is_as_predicted, proof)
        if not is_settled(before):
            return _bisect(before, settled, is_settled, advance)
        if (settled := before[0]) is not known:
            break
    return settled


def _bisect(before: list[Pattern], settled: Pattern, is_settled: Test, advance: Advance) -> Pattern:
    """After `before`, `is_settled` stays true once it is true."""
    while (stride := (settled.generation - before[0].generation) // 2) > 0:
        middle = [advance(pattern, stride) for pattern in before]
        before, settled = (before, middle[0]) if is_settled(middle) else (middle, settled)
    return settled


def _is_a_cycle(pair: list[Pattern]) -> bool:
    return cycle_between(*pair) is not None


def _is_as_predicted(proof: Ash, one: list[Pattern]) -> bool:
    return one[0].packed == proof.at(one[0].generation - proof.pattern.generation)
