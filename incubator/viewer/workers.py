"""The threads that step and draw, so that the window stays responsive."""

import time
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from incubator.errors import IncubatorError
from incubator.pattern import Pattern
from incubator.render.pixels import Pixels, draw
from incubator.render.view import View
from incubator.shell.flags import with_flags
from incubator.simulation import Simulation

_LONGEST_STEP_SECONDS = 0.05


class Outcome(NamedTuple):
    """A job's result: the pattern, and any message for the user."""

    pattern: Pattern
    message: str = ""
    failed: bool = False
    is_new: bool = False  # Whether it has just been loaded, and so needs a view of its own.


class Stepper:
    """Owns the `Simulation`. Jobs run in order, each on the pattern that the last left."""

    def __init__(self, start: Pattern) -> None:
        self._latest = start  # These two belong to the worker.
        self._running: Simulation | None = None
        self._worker = ThreadPoolExecutor(1)
        self._jobs: deque[Future[Outcome]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: Callable[[Pattern], Outcome]) -> None:
        self._jobs.append(self._worker.submit(self._attempt, job))

    def advance(self, generations: int) -> None:
        """By this many, or as many as fit in `_LONGEST_STEP_SECONDS`, but at least by one."""

        def job(pattern: Pattern) -> Outcome:
            simulation = self._running or Simulation(pattern)
            self._running = None  # If this job fails, the next starts from the pattern shown.
            last, deadline = (
                pattern.generation + generations,
                time.monotonic() + _LONGEST_STEP_SECONDS,
            )
            while simulation.generation == pattern.generation or (
                simulation.generation < last and time.monotonic() < deadline
            ):
                simulation.step_toward(last)
            self._latest, self._running = simulation.pattern(), simulation
            return Outcome(self._latest)

        self.submit(job)

    def paint(self, places: Collection[tuple[int, int]], state: int, toggles: bool) -> None:
        """Give cells this state. If it `toggles`, those that already have it die."""

        def job(pattern: Pattern) -> Outcome:
            simulation, rows = Simulation(pattern), []
            for x, y in places:
                dies = toggles and simulation.to_array((x, y, 1, 1)).item() == state
                rows.append((x, y, 0 if dies else state))
            simulation.set_cells(rows)
            return Outcome(simulation.pattern())

        self.submit(job)

    def outcomes(self, timeout: float | None) -> list[Outcome]:
        """The results of finished jobs, after waiting up to `timeout` seconds for the rest."""
        wait(self._jobs, timeout)
        done = []
        while self._jobs and self._jobs[0].done():
            done.append(self._jobs.popleft().result())
        return done

    def close(self) -> None:
        self._worker.shutdown()  # A write that was asked for still happens.

    def _attempt(self, job: Callable[[Pattern], Outcome]) -> Outcome:
        try:
            outcome = job(self._latest)
        except (IncubatorError, MemoryError, BrokenPipeError) as error:
            return Outcome(self._latest, with_flags(str(error)) or "out of memory", failed=True)
        if outcome.pattern is not self._latest:
            self._latest, self._running = outcome.pattern, None
        return outcome


class Frame(NamedTuple):
    pattern: Pattern
    view: View
    pixels: Pixels


class Painter:
    """Draws the newest pattern and view, and gives the previous frame until that is done."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[Frame] | None = None
        self._frame: Frame | None = None

    def frame(self, pattern: Pattern, view: View, timeout: float | None) -> Frame | None:
        self._collect(timeout=0)
        is_current = self._frame and self._frame.pattern is pattern and self._frame.view == view
        if not self._job and not is_current:
            self._job = self._worker.submit(lambda: Frame(pattern, view, draw(pattern, view)))
        self._collect(timeout)
        return self._frame

    def close(self) -> None:
        self._worker.shutdown()

    def _collect(self, timeout: float | None) -> None:
        if self._job and wait([self._job], timeout).done:
            self._frame, self._job = self._job.result(), None
