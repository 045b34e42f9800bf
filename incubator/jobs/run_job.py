"""The main job: advance each pattern, and hand each sink the generations that it wants."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from incubator import interrupts
from incubator.cells import SpanList
from incubator.errors import FileError, IncubatorError, LimitError, WriteError, warn
from incubator.formats import registry
from incubator.formats.style import Style
from incubator.jobs.checkpoint import written_by_stopped_jobs
from incubator.jobs.input_job import InputJob
from incubator.jobs.outputs import EVERYTHING, Output, Run, RunSink, plain_name, restored
from incubator.jobs.reporter import Reporter, Timing
from incubator.jobs.run_settings import RunSettings, sinks_for
from incubator.jobs.runner import Runner, saving
from incubator.jobs.setup import note_b0
from incubator.jobs.sources import Input
from incubator.jobs.streams import STANDARD_STREAM
from incubator.pattern import Pattern, require_true_states
from incubator.simulation import Stepper, checked_threads, short_run, stats
from incubator.storage import files

_MOST_POINTS = 10_000  # In a chart, if nothing else takes a series.
_SECONDS_PER_STEP = 0.02  # Of a spacetime diagram.
_SECONDS_TO_SAVE_A_SPAN = 4e-7  # As measured on a dense soup, which costs the most.


class _State(NamedTuple):
    """A saved generation of one run. `last` is None if that had yet to settle."""

    files: list[Path]  # The pattern's, and any that holds its rule.
    number: int
    generation: int
    last: int | None

    @property
    def file(self) -> Path:
        return self.files[0]


class RunJob(InputJob):
    """`unsettled` says whether any pattern reached its limit under `until_stable`."""

    def __init__(self, settings: RunSettings, reporter: Reporter) -> None:
        super().__init__(settings.inputs, settings.identity())
        self.sinks: list[RunSink] = sinks_for(settings, reporter)
        self.unsettled = False
        self._asked, self._threads = settings, checked_threads(settings.threads)
        self._length = settings.length()
        self._output = next((sink for sink in self.sinks if isinstance(sink, Output)), None)
        self.is_seed_told = bool(self._output and self._output.records_seed)
        self._run: Run | None = None
        self._reached: Callable[[], Pattern] | None = None  # The latest generation of that run.
        self._state: _State | None = None
        self._engines, self._stepping = "", 0.0

    def is_done(self, index: int) -> bool:
        return all(sink.taken(index) == EVERYTHING for sink in self._live_sinks())

    def is_passed(self, index: int) -> bool:
        return any(sink.taken(index) == EVERYTHING for sink in self.sinks)

    def left_of(self, items: Iterator[tuple[int, Input]]) -> Iterator[tuple[int, Input]]:
        if not self.several:
            return items
        from incubator.jobs.bulk import left_after_bulk  # Most runs have one pattern.

        return left_after_bulk(self, self._asked, items)

    def do(self, index: int, item: Input) -> None:
        began = perf_counter()
        run = self.begin(index, item)
        loaded, self._engines, self._stepping = perf_counter(), "", 0.0
        saved = self._saved_state(run)
        start = run.origin if saved is None else saved
        if run.is_settling:
            run, start = self._settle(run, start)
        self._run = run
        self._step(run, start)
        if not self.several:
            self.runner.finish()
        self.end(index, has_failed=False)

        times = loaded - began, self._stepping, perf_counter() - loaded - self._stepping
        timing = Timing(item.name, run.last - run.first, self._engines, self._threads, *times)
        self.runner.reporter.finished(timing)

    def begin(self, index: int, item: Input) -> Run:
        asked, origin, state = self._asked, self.load(index, item), self._state
        last, is_settling = (
            asked.last_generation(origin, self._length),
            asked.until_stable,
        )
        if state and state.number == index and state.last is not None:
            last, is_settling = state.last, False
        run = Run(index, item, origin, last, is_settling=is_settling)
        run = run if is_settling else self._with_series(run)
        if last > run.first or asked.stats or asked.plot:
            require_true_states(origin)
        for sink in self._live_sinks():
            sink.begin(run)
        if not (asked.spacetime or origin.b0_is_undecided):
            note_b0(origin.rule, origin.topology, self.runner.reporter)
        return run

    def end(self, index: int, has_failed: bool) -> None:
        self._run = self._reached = None
        if self._state and self._state.number == index:
            self.runner.checkpoint.retire(*self._state.files)
            self._state = None
        for sink in self.sinks:
            sink.end(index, has_failed)

    def _step(self, run: Run, start: Pattern) -> None:
        """Take the run from `start` to each generation that a sink wants, until none wants more."""
        by_state, wanted = self._asked.by_state, self._wanted(run, self.sinks)
        stepper, result = self._stepper(run, start, wanted)
        self._reached, first = result, run.first
        stepper.expect(run.last)
        is_measured = any(sink.measures for sink in wanted)
        rows = stepper.measured_row(by_state) if is_measured else stats.NO_ROWS
        with self.runner.progress(run.item.name, run.last - first) as after_step:
            while True:
                for sink, generation in wanted.items():
                    if sink.measures:
                        if len(due := rows[rows[:, 0].searchsorted(generation) :]):
                            self._hand(sink, run, due.item(-1, 0), due)
                    elif generation == stepper.generation:
                        self._hand(sink, run, generation, result())
                if not (wanted := self._wanted(run, wanted)):
                    break
                after_step(stepper.progress - first)
                stops = [wanted[sink] for sink in wanted if not sink.measures]
                began = perf_counter()
                if len(stops) < len(wanted):
                    stride, end = run.stride_at(stepper.generation)
                    rows = stepper.record_toward(min([end, *stops]), first, stride, by_state)
                else:
                    stepper.step_toward(min(stops))
                self._stepping += perf_counter() - began
        self._engines = self._engines or stepper.engines_used

    def _live_sinks(self) -> list[RunSink]:
        return [sink for sink in self.sinks if sink not in self.runner.failures]

    def _wanted(self, run: Run, sinks: Iterable[RunSink]) -> dict[RunSink, int]:
        """The next generation for each of these sinks that wants one."""
        return {
            sink: generation
            for sink in sinks
            if sink not in self.runner.failures and (generation := sink.wanted(run)) is not None
        }

    def _hand(self, sink: RunSink, run: Run, generation: int, result: Any) -> None:
        """A table that cannot be written does not cost the result, nor the result a whole table."""
        try:
            sink.take(run, generation, result)
        except (IncubatorError, BrokenPipeError) as failure:
            is_aside = sink.measures and len(self._live_sinks()) > 1
            is_refused = isinstance(failure, WriteError | BrokenPipeError)
            if not ((is_aside and is_refused) or (generation == run.last and not self.several)):
                raise
            self.runner.failures[sink] = failure

    def _stepper(
        self, run: Run, start: Pattern, wanted: dict[RunSink, int]
    ) -> tuple[Stepper, Callable[[], Pattern]]:
        """It starts as late as the sinks allow. The function gives its result so far."""
        engine, threads, began = self._asked.engine, self._threads, perf_counter()
        first_wanted = min(wanted.values(), default=run.last)
        start = start if start.generation <= first_wanted else run.origin
        if self._asked.spacetime:
            drawing = _Drawing(run, start, engine, threads)
            return drawing, drawing.history.diagram
        is_one_step = first_wanted == run.last
        end = short_run(start, run.last - start.generation, engine) if is_one_step else None
        if end is not None:
            start, self._engines = end, "tiles"
            self._stepping += perf_counter() - began
        stepper = Stepper(start, engine=engine, threads=threads)
        return stepper, stepper.pattern

    def _settle(self, run: Run, start: Pattern) -> tuple[Run, Pattern]:
        """Find where the run ends. A sink that takes a series then needs it run again."""
        from incubator.analysis.settling import SettlingRun  # Most runs never need to import it.

        asked, limit, began = self._asked, run.last - run.first, perf_counter()
        with self.runner.progress(run.item.name, limit) as after_step:
            settling = SettlingRun(run.origin, asked.engine, self._threads, after_step)
            if start is not run.origin:
                settling.go_on_from(start)
            self._run, self._reached = run, settling.pattern
            with interrupts.allowed():
                end, proof, _ = settling.settle(limit)
        self._engines, self._stepping = settling.engines_used, perf_counter() - began
        if not proof:
            self.unsettled = True
            warn(f"{run.item.name} was not seen to settle within {limit:,} generations")
        settled = self._with_series(run._replace(last=end.generation, is_settling=False))
        run, self._reached = settled, None
        for sink in self._live_sinks():
            sink.begin(run)
        return run, run.origin if asked.spacetime else end

    def _with_series(self, run: Run) -> Run:
        """Unless `every` is given, a series has each generation. Only a chart may take fewer."""
        asked, generations = self._asked, run.last - run.first
        if asked.every:
            return run._replace(every=asked.every)
        limits = [sink.most for sink in self.sinks if sink.most]
        if limits and generations >= min(limits)[0]:
            most, things = min(limits)
            every = 10 ** len(str(generations // most))
            raise LimitError(f"that would make {generations + 1:,} {things}; try `every={every}`")
        every = 1 if limits or asked.spacetime else generations // _MOST_POINTS + 1
        return run._replace(every=every, is_logarithmic=every > 1 and "x" in asked.log)

    # The state reached.

    def _saved_state(self, run: Run) -> Pattern | None:
        state = self._state
        if not (state and state.number == run.number and self.runner.checkpoint.holds(state.file)):
            return None
        self.runner.reporter.note(f"going on from generation {state.generation} in {state.file}")
        with interrupts.allowed():
            return restored(files.read_source(state.file), run.origin)

    def _new_state(self) -> tuple[Run, Pattern] | None:
        """The generation reached, if that is work which no file has yet."""
        run, output = self._run, self._output
        if not (run and self._reached):
            return None
        if output and output.has_written(run.number):
            return None
        pattern = self._reached()
        return (run, pattern) if pattern.generation > run.first else None

    def flush(self) -> str | None:
        checkpoint, old = self.runner.checkpoint, self._state
        if (new := self._new_state()) and not self._old_state_serves(*new):
            run, pattern = new
            paths = _save_state(pattern, self._beside(run), checkpoint.keep)
            checkpoint.retire(*(path for path in (old.files if old else ()) if path not in paths))
            self._state = _State(paths, run.number, pattern.generation, _known_end(run))
        return self._state and _where(self._state.generation, self._state.file)

    def _old_state_serves(self, run: Run, reached: Pattern) -> bool:
        """It does if the run has not moved since, or if a sink that failed must go on from it."""
        if not (old := self._state):
            return False
        is_same = old == _State(old.files, run.number, reached.generation, _known_end(run))
        wanted = () if run.is_settling else (sink.wanted(run) for sink in self.sinks)
        is_behind = any(each is not None and each < reached.generation for each in wanted)
        return (is_same or is_behind) and self.runner.checkpoint.holds(old.file)

    def rescue(self) -> str | None:
        import tempfile

        if new := self._new_state():
            own = self._beside(new[0])
            for folder in (Path(), Path(tempfile.gettempdir())):
                if files.identity(folder) != files.identity(own.parent):
                    with suppress(FileError):
                        path, *_ = _save_state(new[1], folder / own.name, files.save)
                        return f"{_where(new[1].generation, path)}, which is yours to keep"
        return None

    def skip(self, index: int, item: Input, message: str) -> None:
        """The job never goes back to a pattern that has failed, so its state is the user's."""
        if (run := self._run) and self._output and self._output.name_for(run):
            with suppress(IncubatorError, MemoryError), saving():
                if new := self._new_state():
                    path, *_ = _save_state(new[1], self._beside(run), files.save)
                    self.runner.reporter.note(_where(new[1].generation, path))
        self.end(index, has_failed=True)

    def _beside(self, run: Run) -> Path:
        output = self._output and self._output.name_for(run)
        return (
            output
            or next(filter(None, (sink.path for sink in self.sinks)), None)
            or Path(f"{run.item.name}.rle")
        )

    def seconds_to_save(self) -> float:
        cells = self._run and self._run.origin.packed
        return _SECONDS_TO_SAVE_A_SPAN * cells.most_spans if isinstance(cells, SpanList) else 0

    def saved(self) -> dict[str, Any]:
        state = self._state and self._state._asdict()
        return super().saved() | {"state": state, "unsettled": self.unsettled}

    def open(self, runner: Runner, saved: Any) -> None:
        super().open(runner, saved)
        if saved:
            self._state = saved["state"] and _State(**saved["state"])
            self.unsettled = saved["unsettled"]


def main_job(settings: RunSettings, reporter: Reporter) -> RunJob:
    """A wildcard that is expanded again may match what its own job wrote before it was stopped."""
    paths = settings.inputs.paths
    if len(paths) > 1 and settings.output != STANDARD_STREAM:
        for checkpoint, written in written_by_stopped_jobs(plain_name(settings.output)):
            others = tuple(path for path in paths if files.identity(path) not in written)
            if 0 < len(others) < len(paths):
                inputs = settings.inputs._replace(paths=others)
                job = RunJob(settings._replace(inputs=inputs), reporter)
                if job.new_checkpoint().may_be_in(checkpoint):
                    reporter.note("the files that this job has written are not taken as its inputs")
                    return job
    return RunJob(settings, reporter)


class _Drawing(Stepper):
    """The run of a single row, which adds each generation to a spacetime diagram."""

    def __init__(self, run: Run, start: Pattern, engine: str, threads: int) -> None:
        from incubator.simulation.spacetime import Spacetime  # Most runs never need to import it.

        self.history = Spacetime(run.origin, run.last - run.first)
        if start is not run.origin:
            self.history.go_on_from(start)
        super().__init__(self.history.row, engine=engine, threads=threads)
        self.history.add(self.history.row)

    def step_toward(self, generation: int) -> None:
        ends = perf_counter() + _SECONDS_PER_STEP
        while (before := self.generation) < generation:
            super().step_toward(before + 1)
            if self.generation > before:
                self.history.add(self.pattern())
            if perf_counter() >= ends:
                return

    def record_toward(self, last: int, first: int, every: int, by_state: bool) -> stats.Rows:
        self.step_toward(self.generation + 1)
        return self.measured_row(by_state)


def _known_end(run: Run) -> int | None:
    return None if run.is_settling else run.last


def _where(generation: int, path: Path) -> str:
    return f"saved generation {generation} in {path}"


def _save_state(
    pattern: Pattern, beside: Path, save: Callable[[Path, Iterable[bytes]], None]
) -> list[Path]:
    """Under a new name, in a format that keeps all of it. Give that file, then any rule file."""
    chosen, stem = registry.for_keeping(pattern), registry.stem_and_extension(beside)[0]
    rule, rule_files = pattern.rule, []
    if rule.text and chosen is not registry.RLE:  # No other format can carry the rule.
        name = re.sub(r"[^\w+-]", "_", str(rule))[:100]
        rule_files = [files.beside(beside, name, "-saved", ".rule")]
        save(rule_files[0], [rule.text.encode(errors="replace")])
        pattern = replace(pattern, rule=replace(rule, text=None, spelling=rule_files[0].stem))
    path = files.beside(beside, stem, f".gen{pattern.generation}", chosen.extensions[0])
    save(path, chosen.chunks(pattern, Style()))
    return [path, *rule_files]
