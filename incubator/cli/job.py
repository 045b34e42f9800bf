"""The main job for one pattern: advance it, hand out the generations wanted, and lose no work."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from incubator.cli import console, signals
from incubator.cli.destination import Destination
from incubator.cli.progress import Bar
from incubator.cli.rescue import Rescue, Resumable
from incubator.cli.series import Series
from incubator.cli.start import Input, note_b0
from incubator.engines import Run
from incubator.engines.run import checked_generations
from incubator.engines.spacetime import Spacetime
from incubator.errors import FormatError, IncubatorError, LimitError
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.pattern import Pattern

if TYPE_CHECKING:
    from incubator.analysis.settling import Settler

_MOST_ROWS = 10**6
_MOST_FILES = 1000
_MOST_POINTS = 10_000  # In a chart that is the only series.


@dataclass(frozen=True)
class Job:
    generations: int | None  # None leaves the limit of --until-stable at its default.
    stop_at: int | None
    every: int | None
    spacetime: bool
    until_stable: bool
    engine: str
    threads: int | None
    destination: Destination | None
    series: Series | None
    in_batch: bool
    resume_options: list[str]  # What a run that goes on from a saved state must be told again.

    def run(self, item: Input) -> None:
        began = time.perf_counter()
        start = item.load()
        loaded = time.perf_counter()
        last = self._last_generation(start.generation)
        if self.destination:
            self.destination.prepare(item, start, last)
        if not self.spacetime:
            note_b0(start)
        origin, settler = start, None
        if self.until_stable:
            settler = self._settle(item, start, last)
            last = settler.generation
            # A series needs the run again, now that its end is known.
            if not (self.series or self.spacetime or self._is_serial()):
                origin = settler.pattern()
        stepping = time.perf_counter() - loaded
        self._require_modest_series(last - origin.generation)
        history = Spacetime(origin, last - origin.generation) if self.spacetime else None
        run = Run(history.row if history else origin, self.engine, self.threads)
        with self._rescuing(
            item, settler if settler and origin is not start else run, last, history
        ):
            stepping += self._advance(item, run, last, history)
        console.detail(
            f"{item.name}: {last - start.generation:,} generations in {stepping:.3f} s "
            f"(engine {(settler or run).engines_used}, threads {run.threads}); "
            f"reading {loaded - began:.3f} s, "
            f"writing {time.perf_counter() - loaded - stepping:.3f} s"
        )

    def _last_generation(self, first: int) -> int:
        more = DEFAULT_SETTLING_LIMIT if self.generations is None else self.generations
        last = first + more if self.stop_at is None else self.stop_at
        if last < first:
            raise IncubatorError(f"--stop-at {last}: the pattern is already at generation {first}")
        return first + checked_generations(last - first)

    def _require_modest_series(self, generations: int) -> None:
        pieces, table = self._pieces(), self.series and self.series.table
        most, things = (_MOST_FILES, pieces) if pieces else (_MOST_ROWS, "rows")
        if (pieces or table) and not self.every and generations >= most:
            every = 10 ** len(str(generations // most))
            raise LimitError(f"that would make {generations + 1:,} {things}; try --every {every}")

    def _settle(self, item: Input, start: Pattern, last: int) -> "Settler":
        from incubator.analysis.settling import Settler  # Most runs never need to import it.

        limit = last - start.generation
        with closing(Bar(item.name, limit)) as bar:
            settler = Settler(start, self.engine, self.threads, bar.show)
            with self._rescuing(item, settler, last, None):
                outcome = settler.settle(limit)
        if not outcome.proof:
            console.warning(f"{item.name} was not seen to settle within {limit:,} generations")
        return settler

    @contextmanager
    def _rescuing(
        self, item: Input, run: Resumable, last: int, history: Spacetime | None
    ) -> Iterator[None]:
        try:
            yield
        except (signals.Interrupted, LimitError, FormatError, MemoryError) as failure:
            ends_all = not self.in_batch or isinstance(failure, signals.Interrupted)
            if self.series and self.series.table and ends_all:
                self.series.table.cut_short = True
            if self.destination:
                rescue = Rescue(self.destination, item, self.every, self.resume_options)
                if advice := rescue.save(run, last, history, failure):
                    failure.add_note(advice)
            raise

    def _is_serial(self) -> bool:
        """Whether the output takes more generations than the last."""
        return bool(
            self._pieces() or (self.destination and self.destination.is_stream and self.every)
        )

    def _pieces(self) -> str | None:
        """What the output is made of, if it takes every generation unless told otherwise."""
        if not self.destination or self.spacetime:
            return None
        frames = "frames" if self.destination.is_animated else None
        return "files" if self.destination.is_numbered else frames

    def _advance(self, item: Input, run: Run, last: int, history: Spacetime | None) -> float:
        """Give the seconds spent on stepping."""
        destination, first = self.destination, run.generation
        is_serial, series = self._is_serial(), self.series
        has_table = bool(series and series.table)
        is_every_one_wanted = is_serial or history or has_table
        stride = self.every or (1 if is_every_one_wanted else (last - first) // _MOST_POINTS + 1)
        stops = range(first, last if is_serial or history or series else first, stride)
        prints = (
            (is_serial or has_table) and console.is_terminal(sys.stdout) and self._uses_stdout()
        )
        if series:
            series.begin(item.name)
        stepping = 0.0
        with closing(Bar(item.name, last - first, wanted=not prints)) as bar:
            for stop in chain(stops, [last]):
                began = time.perf_counter()
                while run.generation < stop:
                    with signals.held_back():
                        run.step_toward(stop)
                    bar.show(run.progress)
                stepping += time.perf_counter() - began
                if series:
                    series.add(stop, *run.measure())
                if history:
                    history.add(run.pattern())
                if destination and is_serial and stop < last:
                    destination.write(item, run.pattern(), last)
        if destination:
            destination.write(item, history.diagram() if history else run.pattern(), last)
        return stepping

    def _uses_stdout(self) -> bool:
        return self.destination is None or (self.destination.is_stream and bool(self.every))
