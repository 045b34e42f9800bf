"""The one runner of every job. It owns the locks, the workers, the progress and the checkpoint.

A job works in steps, hands its results to its sinks, and calls the runner after each step. That is
the only moment at which it is stopped or saved, so what is saved is always whole.

Each sink knows how much it has taken. A job that goes on does what its sinks still want, and a sink
whose files are missing or changed simply wants more.
"""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from incubator import interrupts
from incubator.errors import (
    FormatError,
    IncubatorError,
    LimitError,
    MemoryLimitError,
    WriteError,
    warn,
)
from incubator.jobs.checkpoint import Checkpoint
from incubator.jobs.reporter import SILENT, Reporter
from incubator.limits import usable_memory
from incubator.memory import memory_limit, uncounted
from incubator.native import working_seconds
from incubator.storage import files

if TYPE_CHECKING:
    from incubator.jobs.workers import Workers

Task = TypeVar("Task")
Result = TypeVar("Result")

SECONDS_WORTH_SAVING = 10  # The work before a first checkpoint, or before a job with no file saves.
SECONDS_BETWEEN_SAVES = 60
_SECONDS_BETWEEN_CENSUSES = 2
SHARE_FOR_SAVING = 0.025  # Of a job's time, at most.


class Resumable:
    """A job or a sink, either of which has an entry in the checkpoint."""

    def open(self, runner: "Runner", saved: Any) -> None:
        """Get ready, with the locks held. `saved` is from an earlier process, or else None."""
        self.runner = runner

    def flush(self) -> str | None:
        """Put the work so far in ordinary files, and say where it is.

        None means that it has no work. A job whose parts all have none writes no checkpoint.
        """
        return None

    def saved(self) -> Any:
        """What `open` needs to go on after `flush`, as JSON with paths."""
        return None


class Sink(Resumable):
    """Somewhere that results go."""

    path: Path | None = None  # A regular file that it writes, which the job owns throughout.
    is_stream = False  # What a stream was sent cannot be taken back, so its job has no checkpoint.
    replaces_input = False  # Such a sink comes last, and writes only in `finish`.

    @property
    def beside(self) -> Path | None:
        """A name beside which the job may keep files of its own."""
        return self.path

    def finish(self) -> None:
        """All the results have come. This is done again if the job stops before it ends."""

    def close(self) -> None:
        """The process is done with it, whether or not it was finished."""


class Job(Resumable, ABC):
    sinks: Sequence[Sink]
    settings: object = None  # Every option that can change a result. None means no checkpoint.
    reads: Sequence[Path] = ()
    workers: "Workers | None" = None
    is_its_own_checkpoint = False  # Whether a sink's file is all that the job needs to go on.

    @abstractmethod
    def work(self) -> None:
        """Hand the sinks all that they want."""

    @property
    def replaces_input(self) -> bool:
        return any(sink.replaces_input for sink in self.sinks)

    @property
    def has_stream(self) -> bool:
        return any(sink.is_stream for sink in self.sinks)

    @cached_property
    def beside(self) -> Path | None:
        return next((sink.beside for sink in reversed(self.sinks) if sink.beside), None)

    def new_checkpoint(self) -> Checkpoint:
        may_go_on = self.settings is not None and not self.has_stream
        return Checkpoint(self.beside if may_go_on else None, self.settings, self.reads)

    def accepts(self, saved: Any) -> bool:
        """Whether what was saved is from this job, in any way that `reads` does not show."""
        return True

    def seconds_to_save(self) -> float:
        """A guess at what a first checkpoint would cost."""
        return 0

    def rescue(self) -> str | None:
        """Put the work in some other folder, since its own is full or gone, and say where."""
        return None


def run_job(job: Job, reporter: Reporter = SILENT) -> None:
    with interrupts.polled():
        with ExitStack() as held:
            Runner(job, reporter, held).run()
        if job.replaces_input:
            interrupts.dismiss()  # Whoever saw it die would run it again, on its own result.


class Runner:
    """A job may go on without a sink that has failed, by putting that in `failures`. The runner
    raises the failure once it has finished the others.
    """

    def __init__(self, job: Job, reporter: Reporter, held: ExitStack) -> None:
        self._job, self.reporter, self._held = job, reporter, held
        self._parts: dict[str, Resumable] = {
            type(part).__name__: part for part in (job, *job.sinks)
        }
        self.failures: dict[Sink, BaseException] = {}
        self._is_finished = False
        self._began = working_seconds()
        self._first_save, self._between_saves = SECONDS_WORTH_SAVING, SECONDS_BETWEEN_SAVES
        self._next_save: float | None = None

        self.checkpoint = job.new_checkpoint()

    def run(self) -> None:
        job, checkpoint = self._job, self.checkpoint
        for path in filter(None, [*(sink.path for sink in job.sinks), checkpoint.path]):
            self._held.enter_context(files.owning(path, files.require_writable(path)))
        checkpoint.load(lambda parts: not parts or job.accepts(parts[type(job).__name__]))
        if checkpoint.is_finished:
            self.reporter.note("this job had written its result when it was stopped")
        else:
            self._open()
            try:
                self._work()
                self.finish()
            except BaseException as failure:
                self._stop(failure)
                raise
        checkpoint.remove()

    def _open(self) -> None:
        for sink in self._job.sinks:
            self._held.callback(sink.close)
        for name, part in self._parts.items():
            # With a cycle here, a job's patterns would outlive it until the next collection.
            part.open(weakref.proxy(self), self.checkpoint.parts.get(name))
        if self._job.is_its_own_checkpoint:
            self._first_save, self._between_saves = 0, _SECONDS_BETWEEN_CENSUSES
        self._began = working_seconds()

    def _work(self) -> None:
        with ExitStack() as stack:
            if workers := self._job.workers:
                with interrupts.allowed():
                    self.pool = stack.enter_context(workers.started())
            self._job.work()

    # What a job calls.

    def results(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """From the job's workers, in order."""
        return interrupts.interruptible(self.pool.results(work, tasks))

    @contextmanager
    def progress(
        self, label: str, total: int, unit: str = "generations"
    ) -> Iterator[Callable[[int], None]]:
        """Gives the function to call after each step, with the number done."""
        with self.reporter.progress(label, total, unit, prints=self._job.has_stream) as show:

            def after_step(done: int) -> None:
                show(done)
                self.between_steps()

            yield after_step

    def between_steps(self) -> None:
        """Stop if that has been asked for, or else save if that is due."""
        interrupts.poll()
        if not self._can_go_on or (now := working_seconds() - self._began) < self._first_save:
            return
        if now >= (self._next_save or self._job.seconds_to_save() / SHARE_FOR_SAVING):
            with interrupts.deferred():
                try:
                    self._save()
                except (WriteError, MemoryLimitError, MemoryError) as failure:
                    warn(f"the work goes on, but cannot be saved for now: {_cause(failure)}")
            seconds = (end := working_seconds() - self._began) - now
            self._next_save = end + max(self._between_saves, seconds / SHARE_FOR_SAVING)

    def finish(self) -> None:
        """Finish each sink, even if another fails."""
        if self._is_finished:
            return
        for sink in self._job.sinks:
            needs_input_again = not all(map(_is_closed_pipe, self.failures.values()))
            if not (sink in self.failures or (sink.replaces_input and needs_input_again)):
                try:
                    sink.finish()
                except (IncubatorError, BrokenPipeError) as failure:
                    self.failures[sink] = failure
        self._is_finished = True
        if self.failures:  # A closed pipe is no error, so it must not hide one.
            raise min(self.failures.values(), key=_is_closed_pipe)
        if self.checkpoint.path and not self._job.replaces_input:
            interrupts.poll()  # Whoever sees a job die runs it again, and that must find it done.
        self._held.enter_context(interrupts.deferred())  # All that is left is to clear up.

    # Saving.

    @property
    def _can_go_on(self) -> bool:
        return bool(self.checkpoint.path) or self._job.is_its_own_checkpoint

    def _save(self) -> list[str]:
        """Give the sentences that say where the work is."""
        with saving():
            said = [sentence for part in self._parts.values() if (sentence := part.flush())]
            parts = self._parts.items() if said and self.checkpoint.path else ()
            self.checkpoint.save({name: part.saved() for name, part in parts})
        return said

    def _stop(self, failure: BaseException) -> None:
        """Keep all that has been computed, and say where in a note on the failure."""
        is_short_of_memory = isinstance(failure, MemoryError | MemoryLimitError)
        if is_short_of_memory:
            failure.__traceback__ = None  # Its frames hold memory that saving needs.
        is_long = working_seconds() - self._began > SECONDS_WORTH_SAVING
        if not (self._job.beside or (is_long and not _is_closed_pipe(failure))):
            return
        with suppress(KeyboardInterrupt):  # The first request is being obeyed.
            try:
                if isinstance(failure, FormatError | LimitError) and not is_short_of_memory:
                    self.checkpoint.abandon()  # The same command would fail again.
                is_saved = bool(said := self._save())
            except (IncubatorError, MemoryError) as error:
                is_saved = False
                said = [
                    f"the work could not be saved here: {_cause(error)}",
                    *self._save_elsewhere(),
                ]
            if self.checkpoint.exists or (is_saved and self._job.is_its_own_checkpoint):
                said.append("the same command goes on")
            if said:
                failure.add_note("; ".join(said))

    def _save_elsewhere(self) -> list[str]:
        with suppress(IncubatorError, MemoryError), saving():
            return [*filter(None, [self._job.rescue()])]
        return []


@contextmanager
def saving() -> Iterator[None]:
    """Neither a signal nor the job's own memory limit may cost the work."""
    with interrupts.deferred(), uncounted(), memory_limit(usable_memory()):
        yield


def _is_closed_pipe(failure: BaseException) -> bool:
    return isinstance(failure, BrokenPipeError)


def _cause(failure: BaseException) -> str:
    return str(failure) or "the system has run out of memory"
