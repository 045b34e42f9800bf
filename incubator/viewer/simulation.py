"""Everything slow happens here, on two threads, so that the window always answers."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from incubator.engines import Run
from incubator.errors import IncubatorError
from incubator.pattern import Pattern
from incubator.render.pixels import Pixels, draw
from incubator.render.view import View

_LONGEST_STEP_SECONDS = 0.05


class Outcome(NamedTuple):
    """What a job leaves: the pattern, and perhaps something to tell the user."""

    pattern: Pattern
    message: str = ""
    failed: bool = False
    is_new: bool = False  # Whether it has just been loaded, and so needs a view of its own.


class Simulation:
    """Jobs run in the order given, each on the pattern that the one before left."""

    def __init__(self, start: Pattern) -> None:
        self._latest = start  # These two belong to the worker.
        self._run: Run | None = None
        self._worker = ThreadPoolExecutor(1)
        self._jobs: deque[Future[Outcome]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: Callable[[Pattern], Outcome]) -> None:
        self._jobs.append(self._worker.submit(self._attempt, job))

    def advance(self, generations: int) -> None:
        """By this many, or by as many as a moment allows, but at least by one."""

        def job(pattern: Pattern) -> Outcome:
            run = self._run or Run(pattern)
            self._run = None  # Until it is known to be whole.
            last, deadline = run.generation + generations, time.monotonic() + _LONGEST_STEP_SECONDS
            while run.generation == pattern.generation or (
                run.generation < last and time.monotonic() < deadline
            ):
                run.step_toward(last)
            self._latest, self._run = run.pattern(), run
            return Outcome(self._latest)

        self.submit(job)

    def outcomes(self, patience: float | None) -> list[Outcome]:
        """Those of the jobs that are done, after waiting a while for the rest."""
        wait(self._jobs, patience)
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
            return Outcome(self._latest, str(error) or "out of memory", failed=True)
        if outcome.pattern is not self._latest:
            self._latest, self._run = outcome.pattern, None
        return outcome


class Frame(NamedTuple):
    pattern: Pattern
    view: View
    pixels: Pixels


class Painter:
    """Draws the newest pattern and view, and meanwhile offers the frame before."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[Frame] | None = None
        self._frame: Frame | None = None

    def frame(self, pattern: Pattern, view: View, patience: float | None) -> Frame | None:
        self._collect(patience=0)
        is_current = self._frame and self._frame.pattern is pattern and self._frame.view == view
        if not self._job and not is_current:
            self._job = self._worker.submit(lambda: Frame(pattern, view, draw(pattern, view)))
        self._collect(patience)
        return self._frame

    def close(self) -> None:
        self._worker.shutdown()

    def _collect(self, patience: float | None) -> None:
        if self._job and wait([self._job], patience).done:
            self._frame, self._job = self._job.result(), None
