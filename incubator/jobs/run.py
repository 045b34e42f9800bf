"""The main job: advance a pattern, write the generations wanted, and lose no work."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from incubator import arguments, interrupts
from incubator.errors import IncubatorError, LimitError, warn
from incubator.jobs.checkpoint import Checkpoint, InHand, Underway, restored
from incubator.jobs.destination import Destination, stdout_is_a_file
from incubator.jobs.reporter import SILENT, Reporter, Timing
from incubator.jobs.run_options import RunOptions
from incubator.jobs.setup import Setup, note_b0
from incubator.jobs.sources import STANDARD_STREAM, Input
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.pattern import Pattern
from incubator.simulation import (
    SHORT_RUN_ENGINES,
    Simulation,
    checked_threads,
    count_stops,
    short_run,
    stats,
    stops,
)
from incubator.simulation.spacetime import Spacetime
from incubator.storage import files

if TYPE_CHECKING:
    from incubator.analysis.settling import SettlingRun
    from incubator.jobs.series import Series

_STOPS_A_RUN = KeyboardInterrupt, IncubatorError, MemoryError, BrokenPipeError
_DEFAULT_SERIES_LENGTH = 100  # For a GIF or a spacetime diagram.
_MOST_ROWS, _MOST_FILES = 10**6, 1000  # Unless `every` is given.
_MOST_POINTS = 10_000  # In a chart, if nothing else takes a series.


@contextmanager
def open_run(
    options: RunOptions,
    destination: Destination,
    several: bool,
    reporter: Reporter = SILENT,
    checkpoint: Checkpoint | None = None,
) -> Iterator["RunJob"]:
    """A job to give each input to. Its table, chart and array are finished when the block ends.

    It starts where `checkpoint` says, and keeps that up to date.
    """
    checkpoint = checkpoint or Checkpoint()
    with closing(destination), ExitStack() as stack:
        series = None
        if options.stats or options.plot:
            from incubator.jobs.series import open_series  # Most runs never need to import it.

            is_only_output = _table_replaces_pattern(options, destination) and not options.plot
            opened = open_series(options, several, checkpoint, is_only_output, reporter)
            series = stack.enter_context(opened)
        yield (job := RunJob(options, destination, series, several, checkpoint, reporter))
        job.finish()
        # Only memory holds a whole chart's points, so a signal waits until it is drawn.
        with interrupts.deferred() if series and series.is_whole else nullcontext():
            stack.close()
            if options.resume and job.has_moved_on:
                Path(options.resume).unlink(missing_ok=True)


def _table_replaces_pattern(options: RunOptions, destination: Destination) -> bool:
    return options.stats == STANDARD_STREAM and destination.template is None


class RunJob:
    def __init__(
        self,
        options: RunOptions,
        destination: Destination,
        series: "Series | None",
        several: bool,
        checkpoint: Checkpoint,
        reporter: Reporter,
    ) -> None:
        self._options, self._series, self._several = options, series, several
        self._checkpoint, self._began = checkpoint, perf_counter()
        self._in_hand: InHand | None = None
        self._is_stopped = False
        self.has_moved_on = True  # Whether the checkpoint that it started from is out of date.
        if destination.stack and checkpoint.stack:
            destination.stack.restore(Path(checkpoint.stack), checkpoint.stack_shape)
        self._reporter, self._threads = reporter, checked_threads(options.threads)
        is_replaced = _table_replaces_pattern(options, destination)
        self._destination = None if is_replaced else destination
        # What a stream has been sent cannot be taken back, so a signal waits for the end of each
        # piece. Only for a file, since a pipe's reader may never take it.
        is_file = stdout_is_a_file()
        appends = is_file and destination.is_rle_stream and destination.template is None
        self._unbroken = interrupts.deferred if appends else nullcontext
        self._rows_go_to_a_file = is_file and options.stats == STANDARD_STREAM
        # What the output has one of for each generation that it takes, if anything.
        self._pieces = None
        if not (is_replaced or options.spacetime):
            frames = "frames" if destination.gathers_frames else None
            self._pieces = "files" if destination.is_numbered else frames
        streams_series = destination.is_stream and options.every and not is_replaced
        self._writes_series = bool(self._pieces or streams_series)
        self._needs_only_the_last = not (series or options.spacetime or self._writes_series)
        self._may_be_short = (
            self._needs_only_the_last
            and not options.until_stable
            and options.engine in SHORT_RUN_ENGINES
        )
        is_series = options.spacetime or destination.gathers_frames
        usual = _DEFAULT_SERIES_LENGTH if is_series else 0
        usual = DEFAULT_SETTLING_LIMIT if options.until_stable else usual
        self._generations = usual if options.generations is None else options.generations

    def left_of(self, items: Iterator[Input], setup: Setup | None = None) -> Iterator[Input]:
        """The inputs that are still to be run. Given their `setup`, some are finished here."""
        try:
            items = islice(items, self._checkpoint.done, None)
            if self._checkpoint.underway:
                yield from islice(items, 1)
            yield from self._in_batches(items, setup) if setup else items
        except _STOPS_A_RUN as failure:
            self._save(failure, ends_the_job=True)
            raise

    def _in_batches(self, items: Iterator[Input], setup: Setup) -> Iterator[Input]:
        """Finish in batches what can be, with no timings, and give the inputs that are left."""
        options, destination, generations = self._options, self._destination, self._generations
        if destination and destination.stack:
            return self._stacked(items, setup, destination)
        is_short = options.stop_at is None
        is_plain = self._may_be_short and setup == Setup(setup.rule)
        if not (is_short and is_plain and destination and destination.is_rle_stream):
            return items
        from incubator.jobs.batches import run_in_batches  # Most runs never need to import it.

        def write(results: list[bytes]) -> None:
            with self._unbroken():
                destination.write_to_stream([b"".join(results)])
                self._checkpoint.done += len(results)

        return run_in_batches(items, setup.rule, generations, options.style, write)

    def _stacked(
        self, items: Iterator[Input], setup: Setup, destination: Destination
    ) -> Iterator[Input]:
        from incubator.jobs.arrays import run_arrays  # Most runs never need to import it.

        options = self._options
        only_steps = not (self._series or options.spacetime or options.until_stable)
        is_unedited = setup == Setup(setup.rule, setup.grid, setup.request)
        is_plain = only_steps and is_unedited and options.engine == "auto"
        last = self._last_generation(0)  # An array has no generation of its own.
        return run_arrays(items, destination, options, last, is_plain, self._reporter)

    def finish(self) -> None:
        if not self._is_stopped:
            self._write_stack()
            if self._series:
                self._series.is_whole = True

    def _write_stack(self) -> None:
        """One that lacks some results is kept beside the file, not in it."""
        destination, checkpoint = self._destination, self._checkpoint
        if not (destination and (stack := destination.stack)):
            return
        if self._options.every and not stack.count:  # An empty batch has the time axis too.
            frames = count_stops(0, self._last_generation(0), self._options.every)
            stack.shape = frames, *stack.shape
        if checkpoint.failed and not destination.is_stream:
            from incubator.jobs.stopped import keep_stack

            keep_stack(destination, checkpoint, self._reporter)
        elif stack.count or not checkpoint.failed:
            try:
                destination.write_stack()
            except _STOPS_A_RUN as failure:
                self._save(failure, ends_the_job=True)
                raise
            if checkpoint.stack:
                Path(checkpoint.stack).unlink(missing_ok=True)

    def run(self, item: Input) -> None:
        checkpoint = self._checkpoint
        self._count_the_stack()
        try:
            self._run(item)
            checkpoint.done, checkpoint.underway = checkpoint.done + 1, None
        except _STOPS_A_RUN as failure:
            is_its_own = isinstance(failure, IncubatorError | MemoryError)
            self._save(failure, ends_the_job=not (self._several and is_its_own))
            checkpoint.done, checkpoint.underway = checkpoint.done + 1, None
            checkpoint.failed += 1
            raise
        finally:
            self._in_hand = None

    def _run(self, item: Input) -> None:
        began = perf_counter()
        self._in_hand = hand = self._begin(item)
        run, loaded = hand.run, perf_counter()
        result, engines = None, "tiles"
        if run.is_settling:
            settling = self._settle(hand)
            run.last, run.is_settling, engines = settling.generation, False, settling.engines_used
            if self._needs_only_the_last:
                result = settling.pattern()
            else:  # A series needs the run again, now that its end is known.
                hand.start, hand.reached, run.state = hand.origin, lambda: hand.origin, None
        elif self._may_be_short:
            result = short_run(hand.start, run.last - hand.start.generation, "auto")
        stepping = perf_counter() - loaded
        if result is None:
            result, engines, seconds = self._step(hand)
            stepping += seconds
        hand.reached = lambda: result
        self._write(hand, result, run.last)

        times = loaded - began, stepping, perf_counter() - loaded - stepping
        generations = run.last - run.first
        self._reporter.finished(Timing(item.name, generations, engines, self._threads, *times))

    def _begin(self, item: Input) -> InHand:
        origin = start = item.load()
        if run := self._checkpoint.underway:
            origin = restored(run.origin, start) if run.origin else start
            start = restored(files.read_source(Path(run.state)), start) if run.state else start
            run.last = run.last if self._several else self._last_generation(start.generation)
            if not max(run.first, run.written) <= start.generation <= run.last:
                raise IncubatorError(f"`resume`: that run did not stop at {item.name}")
        else:
            last = self._last_generation(start.generation)
            run = Underway(item.name, start.generation, last, self._options.until_stable)
        if destination := self._destination:
            destination.prepare(item, origin, run.last)
            for text in run.frames if destination.frames else ():
                destination.write(item, restored(text, origin), run.last)
        if not self._options.spacetime:
            note_b0(start.rule, start.topology, self._reporter)
        return InHand(item, run, origin, start, lambda: start)

    def _last_generation(self, first: int) -> int:
        last = self._options.stop_at
        if last is None:
            return first + arguments.generations(self._generations)
        if last < first:
            raise IncubatorError(f"`stop_at={last}`: the pattern is already at generation {first}")
        return first + arguments.generations(last - first)

    def _settle(self, hand: InHand) -> "SettlingRun":
        from incubator.analysis.settling import SettlingRun  # Most runs never need to import it.

        item, start, run = hand.item, hand.start, hand.run
        limit = run.last - start.generation
        with self._reporter.progress(item.name, limit) as show:
            settling = SettlingRun(start, self._options.engine, self._threads, show)
            hand.reached = settling.pattern
            outcome = settling.settle(limit)
        if not outcome.proof:
            warn(f"{item.name} was not seen to settle within {run.last - run.first:,} generations")
        return settling

    def _step(self, hand: InHand) -> tuple[Pattern, str, float]:
        """Give the result, the engines that it took, and the seconds that they spent."""
        item, start, run = hand.item, hand.start, hand.run
        first, last, series, destination = run.first, run.last, self._series, self._destination
        every, now = self._stride(last - first), start.generation
        history = Spacetime(hand.origin, last - first) if self._options.spacetime else None
        if history and now > first:
            history.go_on_from(start)
        start = history.row if history else start
        simulation = Simulation(start, engine=self._options.engine, threads=self._threads)
        hand.reached = history.diagram if history else simulation.pattern
        due = min(now + (first - now) % every, last)  # The next generation of the series.
        if series:
            with interrupts.deferred():
                series.begin(run, start.rule)
            if due == now:
                self._add_rows(series, lambda: simulation.measured_row(series.by_state))
        prints = destination is None or (destination.is_stream and self._writes_series)
        seconds = 0.0
        with self._reporter.progress(item.name, last - first, prints=prints) as show:
            for stop in stops(due, last, every) if history or self._writes_series else [last]:
                while simulation.generation < stop:
                    seconds += self._step_toward(simulation, stop, first, every)
                    show(simulation.progress - first)
                if history:
                    history.add(simulation.pattern())
                elif destination and run.written < stop < last:
                    self._write(hand, simulation.pattern(), stop)
        return hand.reached(), simulation.engines_used, seconds

    def _write(self, hand: InHand, pattern: Pattern, generation: int) -> None:
        if self._destination:
            with self._unbroken():
                self._destination.write(hand.item, pattern, hand.run.last)
                hand.run.written = generation

    def _step_toward(self, simulation: Simulation, stop: int, first: int, every: int) -> float:
        series, began = self._series, perf_counter()
        if series and series.is_wanted:
            return self._add_rows(
                series, lambda: simulation.record_toward(stop, first, every, series.by_state)
            )
        simulation.step_toward(stop)
        return perf_counter() - began

    def _add_rows(self, series: "Series", measure: Callable[[], stats.Rows]) -> float:
        """Give the seconds that `measure` took. Its rows are added even if a signal comes."""
        rows, began = stats.NO_ROWS, perf_counter()
        # If so, writing must stay interruptible.
        may_block = series.table and series.table.is_stream and not self._rows_go_to_a_file
        try:
            with interrupts.deferred(unless_waiting=True):
                rows = measure()
                seconds = perf_counter() - began
                if not may_block:
                    series.add(rows)
        finally:
            if may_block:
                series.add(rows)
        return seconds

    def _stride(self, generations: int) -> int:
        if self._options.every:
            return self._options.every
        has_table = self._series and self._series.table
        most, things = (_MOST_FILES, self._pieces) if self._pieces else (_MOST_ROWS, "rows")
        if (self._pieces or has_table) and generations >= most:
            every = 10 ** len(str(generations // most))
            raise LimitError(f"that would make {generations + 1:,} {things}; try `every={every}`")
        takes_all = self._pieces or has_table or self._options.spacetime
        return 1 if takes_all else generations // _MOST_POINTS + 1

    def _save(self, failure: BaseException, ends_the_job: bool) -> None:
        """Keep all that has been computed, and say how to go on in a note on the failure."""
        if isinstance(failure, MemoryError | LimitError):
            failure.__traceback__ = None  # Its frames hold memory that saving needs.
        from incubator.jobs.stopped import Stopped  # Most runs never need to import it.

        hand, series, checkpoint = self._in_hand, self._series, self._checkpoint
        self._is_stopped = ends_the_job
        if series and hand and not self._several:
            series.is_whole = hand.run.measured == hand.run.last
        has_just_ended = bool(hand and hand.run.written == hand.run.last)
        if has_just_ended:
            hand = checkpoint.underway = None
            checkpoint.done += 1
        measures = bool(series and ends_the_job and not series.is_whole)
        facts = self._options, self._destination, checkpoint, measures
        stopped = Stopped(failure, *facts, perf_counter() - self._began, self._reporter)
        if self._several and ends_the_job:
            if self._count_the_stack():  # Its result had just been added.
                hand = checkpoint.underway = None
            self.has_moved_on = stopped.save_batch(hand)
        else:
            is_saved = bool(hand and stopped.save_alone(hand, not self._needs_only_the_last))
            self.has_moved_on = is_saved or self._several or has_just_ended
        if self._options.resume and not self.has_moved_on:
            failure.add_note("the same command goes on")

    def _count_the_stack(self) -> bool:
        """Count results that did not come through `run`, and give whether there were any."""
        stack, checkpoint = self._destination and self._destination.stack, self._checkpoint
        before = checkpoint.done
        checkpoint.done = stack.count + checkpoint.failed if stack else before
        return checkpoint.done > before
