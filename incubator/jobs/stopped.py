"""Saving all that a job had computed when it could not finish."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from incubator import interrupts
from incubator.errors import FileError, FormatError, IncubatorError, LimitError
from incubator.formats import registry
from incubator.formats.registry import Format
from incubator.formats.style import Style
from incubator.jobs.checkpoint import Checkpoint, InHand, Underway
from incubator.jobs.destination import Destination
from incubator.jobs.reporter import Alone, Reporter, SavedRun
from incubator.jobs.run_options import RunOptions
from incubator.jobs.sources import STANDARD_STREAM
from incubator.jobs.tables import partial_name
from incubator.limits import SECONDS_WORTH_SAVING, usable_memory
from incubator.memory import memory_limit, uncounted
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.parser import FILE_STEM
from incubator.storage import files

Saved = TypeVar("Saved")


class Stopped(NamedTuple):
    """A job at the moment of its `failure`. It `measures` if its table or chart is unfinished."""

    failure: BaseException
    options: RunOptions
    destination: Destination | None
    checkpoint: Checkpoint
    measures: bool
    seconds: float
    reporter: Reporter

    def save_alone(self, hand: InHand, is_series: bool) -> bool:
        """So that this pattern can go on by itself. Give whether there was anything to save."""
        run, saved = hand.run, None
        with self._saving():
            place, pattern = self._place(run.name, run.last), hand.reached()
            if place and pattern.generation > hand.start.generation:
                path, rule_file = _somewhere(place, lambda at: _save_state(pattern, at))
                output, chosen = self._output(hand, pattern, path)
                is_unfinished = pattern.generation < run.last or run.is_settling
                has_frames = bool(self.destination and self.destination.frames)
                record = None
                if self.measures or has_frames or (is_series and is_unfinished):
                    kept = self.checkpoint if self.measures else Checkpoint()
                    underway = replace(self._underway(hand), state=None)
                    record = _save_checkpoint(replace(kept, underway=underway), path)
                alone = Alone(run.last, run.is_settling, rule_file, output, chosen, self.measures)
                saved = SavedRun(path, pattern.generation, record, alone)
                self.failure.add_note(self.reporter.advice(saved, self.failure))
        return saved is not None

    def save_batch(self, hand: InHand | None) -> bool:
        """So that all the patterns that are left can go on."""
        checkpoint, saved = self.checkpoint, None
        with self._saving():
            pattern = hand.reached() if hand else None
            has_moved = hand and pattern and pattern.generation > hand.start.generation
            place = self._place(hand.run.name, hand.run.last) if hand else self._place("batch", 0)
            if place and (checkpoint.done or has_moved):
                generation = None
                if hand:
                    checkpoint.underway = self._underway(hand)
                if checkpoint.underway and pattern and has_moved:
                    place = _somewhere(place, lambda at: _save_state(pattern, at))[0]
                    checkpoint.underway.state, generation = str(place), pattern.generation
                if self.destination and self.destination.stack:
                    keep_stack(self.destination, checkpoint, self.reporter)
                record = _save_checkpoint(checkpoint, place)
                saved = SavedRun(record if generation is None else place, generation, record, None)
                self.failure.add_note(self.reporter.advice(saved, self.failure))
        return saved is not None

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Neither a second Ctrl-C nor the limit that ended the run may cost the work."""
        try:
            with (
                suppress(KeyboardInterrupt),
                interrupts.deferred(),
                uncounted(),
                memory_limit(usable_memory()),
            ):
                yield
        except (IncubatorError, MemoryError) as error:
            cause = str(error) or "the system has run out of memory"
            self.failure.add_note(f"the state reached could not be saved: {cause}")

    def _place(self, name: str, last: int) -> Path | None:
        """The file to save beside."""
        if self.destination and not self.destination.is_stream:
            return self.destination.path(name, last, last)
        for side in (self.options.stats, self.options.plot) if self.measures else ():
            if side and side != STANDARD_STREAM and not files.is_stream(Path(side)):
                return Path(side)
        is_wanted = not isinstance(self.failure, BrokenPipeError)
        return Path(f"{name}.rle") if is_wanted and self.seconds > SECONDS_WORTH_SAVING else None

    def _output(self, hand: InHand, pattern: Pattern, saved: Path) -> tuple[str | None, str | None]:
        """The name and the format of the output of a pattern that goes on alone."""
        destination, name, last = self.destination, hand.item.name, hand.run.last
        if not destination:
            return None, None
        chosen, usual = (
            destination.format_for(hand.item, pattern),
            destination.path(name, last, last),
        )
        is_refused = pattern.generation == last and isinstance(
            self.failure, FormatError | LimitError
        )
        if is_refused and not _can_hold(chosen, pattern, self.options.style):
            if destination.is_stream:
                return destination.template, registry.for_keeping(pattern).names[0]
            return str(_name_beside(usual, saved.suffix)), None
        output = destination.template
        if destination.stack and not destination.is_stream:  # The others will be in that file.
            output = str(_name_beside(usual, f".{name}.npy"))
        is_by_name = destination.format and not self.options.format and not destination.is_stream
        return output and output.replace("{name}", name), None if is_by_name else chosen.names[0]

    def _underway(self, hand: InHand) -> Underway:
        """With the patterns that it will need again."""
        run, frames = hand.run, self.destination and self.destination.frames
        needs_origin = self.options.spacetime or run.is_settling
        taken = (
            [each for each in frames.patterns if each.generation <= run.written] if frames else []
        )
        return replace(run, origin=hand.origin if needs_origin else None, frames=[*taken])


def keep_stack(destination: Destination, checkpoint: Checkpoint, reporter: Reporter) -> None:
    """Save the results of a stack that lacks some beside its file, and not in it."""
    if (stack := destination.stack) and stack.count:

        def save(beside: Path) -> Path:
            files.save(path := files.unused(partial_name(beside)), stack.chunks())
            return path

        is_file = not destination.is_stream
        path = _somewhere(destination.path("", 0, 0) if is_file else Path("batch.npy"), save)
        if checkpoint.stack:  # The new file has those results too.
            Path(checkpoint.stack).unlink(missing_ok=True)
        checkpoint.stack, checkpoint.stack_shape = str(path), [stack.count, *stack.shape]
        reporter.note(f"the {stack.count:,} results that were made are in {path}")


def _somewhere(beside: Path, save: Callable[[Path], Saved]) -> Saved:
    """Save beside that file. If its folder is full or gone, try this one and the temporary one."""
    for place in (beside, Path(beside.name)):
        with suppress(FileError):
            return save(place)
    return save(Path(tempfile.gettempdir(), beside.name))


def _name_beside(output: Path, ending: str) -> Path:
    return files.unused(output.with_name(registry.stem_and_extension(output)[0] + ending))


def _save_checkpoint(checkpoint: Checkpoint, beside: Path) -> Path:
    def save(place: Path) -> Path:
        checkpoint.save(path := _name_beside(place, ".resume"))
        return path

    return _somewhere(beside, save)


def _save_state(pattern: Pattern, output: Path) -> tuple[Path, str | None]:
    """Save under a new name, in a format that keeps all.

    Give the file, and any rule file that a run from it must be told of.
    """
    chosen, rule = registry.for_keeping(pattern), pattern.rule
    path = _name_beside(output, f".gen{pattern.generation}{chosen.extensions[0]}")
    files.save(path, chosen.chunks(pattern, Style()))
    if not rule.text:
        return path, rule.file
    if chosen is registry.RLE:  # No other format can carry the rule.
        return path, None
    rule_file = files.unused(output.with_name(f"{_file_stem(rule)}.rule"))
    files.save(rule_file, [rule.text.encode(errors="replace")])
    return path, str(rule_file)


def _can_hold(chosen: Format, pattern: Pattern, style: Style) -> bool:
    """Whether a run with the usual memory limit could write this."""
    try:
        with memory_limit(None):
            next(chosen.chunks(pattern, style))
    except IncubatorError:
        return False
    return True


def _file_stem(rule: Rule) -> str:
    return str(rule) if re.fullmatch(FILE_STEM, str(rule)) else "Custom"
