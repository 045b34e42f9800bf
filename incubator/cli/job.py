"""The main job for one pattern: advance it, hand out the generations wanted, and lose no work."""

import sys
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from incubator.cli import console, signals
from incubator.cli.destination import Destination
from incubator.cli.progress import Bar
from incubator.cli.rescue import Rescue
from incubator.cli.start import Input, note_b0
from incubator.cli.stats import Stats
from incubator.engines import Run
from incubator.engines.spacetime import Spacetime
from incubator.errors import FormatError, IncubatorError, LimitError
from incubator.limits import MAX_GENERATIONS

_MOST_ROWS = 10**6
_MOST_FILES = 1000


@dataclass(frozen=True)
class Job:
    generations: int
    stop_at: int | None
    every: int | None
    spacetime: bool
    engine: str
    threads: int | None
    destination: Destination | None
    stats: Stats | None
    in_batch: bool
    resume_options: list[str]  # What a run that goes on from a saved state must be told again.

    def run(self, item: Input) -> None:
        began = time.perf_counter()
        start = item.load()
        loaded = time.perf_counter()
        last = self._last_generation(start.generation)
        history = Spacetime(start, last - start.generation) if self.spacetime else None
        if not history:
            note_b0(start)
        run = Run(history.row if history else start, self.engine, self.threads)
        if self.destination:
            self.destination.prepare(item, start, last)
        try:
            stepping = self._advance(item, run, last, history)
        except (signals.Interrupted, LimitError, FormatError, MemoryError) as failure:
            if self.stats and (not self.in_batch or isinstance(failure, signals.Interrupted)):
                self.stats.cut_short = True
            if self.destination:
                rescue = Rescue(self.destination, item, self.every, self.resume_options)
                if advice := rescue.save(run, last, history, failure):
                    failure.add_note(advice)
            raise
        console.detail(
            f"{item.name}: {last - start.generation:,} generations in {stepping:.3f} s "
            f"(engine {run.engines_used}, threads {run.threads}); "
            f"reading {loaded - began:.3f} s, "
            f"writing {time.perf_counter() - loaded - stepping:.3f} s"
        )

    def _last_generation(self, first: int) -> int:
        last = first + self.generations if self.stop_at is None else self.stop_at
        if last < first:
            raise IncubatorError(f"--stop-at {last}: the pattern is already at generation {first}")
        if last - first > MAX_GENERATIONS:
            raise LimitError("a run is limited to 2^60 generations")
        pieces = self._pieces()
        most, things = (_MOST_FILES, pieces) if pieces else (_MOST_ROWS, "rows")
        if (pieces or self.stats) and not self.every and last - first >= most:
            every = 10 ** len(str((last - first) // most))
            raise LimitError(f"that would make {last - first + 1:,} {things}; try --every {every}")
        return last

    def _pieces(self) -> str | None:
        """What the output is made of, if it takes every generation unless told otherwise."""
        if not self.destination or self.spacetime:
            return None
        frames = "frames" if self.destination.is_animated else None
        return "files" if self.destination.is_numbered else frames

    def _advance(self, item: Input, run: Run, last: int, history: Spacetime | None) -> float:
        """Give the seconds spent on stepping."""
        destination, first = self.destination, run.generation
        series = bool(self._pieces() or (destination and destination.is_stream and self.every))
        stops: Iterable[int] = (
            range(first, last, self.every or 1) if series or history or self.stats else ()
        )
        prints = (series or self.stats) and console.is_terminal(sys.stdout) and self._uses_stdout()
        stepping = 0.0
        with closing(Bar(item.name, last - first, wanted=not prints)) as bar:
            for stop in chain(stops, [last]):
                began = time.perf_counter()
                while run.generation < stop:
                    with signals.held_back():
                        run.step_toward(stop)
                    bar.show(run.progress)
                stepping += time.perf_counter() - began
                if self.stats:
                    self.stats.add(item.name, stop, *run.measure())
                if history:
                    history.add(run.pattern())
                if destination and series and stop < last:
                    destination.write(item, run.pattern(), last)
        if destination:
            destination.write(item, history.diagram() if history else run.pattern(), last)
        return stepping

    def _uses_stdout(self) -> bool:
        return self.destination is None or (self.destination.is_stream and bool(self.every))
