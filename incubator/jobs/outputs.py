"""The sinks that take a run's patterns: a stream, files, a film of frames, or one array.

No result ever replaces another, or a file that the job reads.
"""

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from incubator import interrupts
from incubator.cells import NO_CELLS
from incubator.errors import FileError, FormatError, IncubatorError, Place, WriteError
from incubator.formats import registry
from incubator.formats.registry import Format, Frames
from incubator.formats.style import Style
from incubator.geometry import Box
from incubator.jobs.checkpoint import Snapshot
from incubator.jobs.runner import Runner, Sink
from incubator.jobs.sources import Input
from incubator.jobs.streams import Stream
from incubator.limits import MAX_STATES
from incubator.memory import require_memory
from incubator.pattern import Pattern, with_cells
from incubator.rules import Rule
from incubator.simulation import count_stops
from incubator.storage import atomic, files
from incubator.storage.source import Source
from incubator.topology import PLANE

Result: TypeAlias = Pattern | Frames
NOTHING, EVERYTHING = -1, math.inf  # In place of the latest generation that a sink has taken.
_BYTES_PER_FRAME = 1000  # What Python spends on a pattern, however empty.
_MOST_FILES = 1000  # Or frames, unless `every` is given.
_STRIDES_PER_DOUBLING = 128  # Of a run's age, in a logarithmic series.


class Run(NamedTuple):
    """The run of one pattern. Its series is `first`, one after each `every`, and `last`.

    If it `is_logarithmic`, the stride instead starts at 1, and doubles whenever the age does.
    """

    number: int
    item: Input
    origin: Pattern
    last: int
    every: int = 1
    is_settling: bool = False  # If so, `last` is only a limit.
    is_logarithmic: bool = False

    @property
    def first(self) -> int:
        return self.origin.generation

    @property
    def length(self) -> int:
        """How many generations its series is sure to have."""
        return 1 if self.is_settling else count_stops(self.first, self.last, self.every)

    def stride_at(self, generation: int) -> tuple[int, int]:
        """The stride of the series at a generation, and the generation up to which that holds."""
        if not self.is_logarithmic:
            return self.every, self.last
        stride = max((generation - self.first) // _STRIDES_PER_DOUBLING, 1)
        stride = 1 << stride.bit_length() - 1
        return stride, min(self.first + 2 * stride * _STRIDES_PER_DOUBLING, self.last)


class RunSink(Sink):
    """It says which generation it wants next, and `take` is called when the run gets there.

    `place` is the number of the run that it has reached, and the latest generation taken of that.
    """

    place = 0, NOTHING
    measures = False  # Whether it takes rows of measures, several at a time, and not patterns.
    takes_series = False  # If not, it wants only the last generation.
    most: tuple[int, str] | None = None  # How many of what it takes, unless `every` is given.

    def begin(self, run: Run) -> None:
        """Raise now whatever can be foreseen. A run that settles is begun again once it has."""

    def take(self, run: Run, generation: int, result: Any) -> None:
        raise NotImplementedError

    def end(self, number: int, has_failed: bool) -> None:
        """This run is over."""

    def taken(self, number: int) -> float:
        own, generation = self.place
        return generation if own == number else EVERYTHING if own > number else NOTHING

    def wanted(self, run: Run) -> int | None:
        if (taken := self.taken(run.number)) >= run.last:
            return None
        if not self.takes_series:
            return run.last
        if taken == NOTHING:
            return run.first
        stride, end = run.stride_at(int(taken))
        return min(int(taken) + stride, end)

    def took(self, run: Run, generation: int) -> None:
        self.place = (
            (run.number + 1, NOTHING) if generation == run.last else (run.number, generation)
        )


class Output(RunSink):
    """A sink of patterns, in `format` or else in one that suits each."""

    def __init__(self, format: Format | None, style: Style) -> None:
        self.format, self.style = format, style
        self.has_film = False  # If so, the film asks for the generations, and brings the result.

    def wanted(self, run: Run) -> int | None:
        return None if self.has_film else super().wanted(run)

    @property
    def records_seed(self) -> bool:
        formats = None, registry.RLE, registry.MACROCELL, registry.PLAINTEXT
        return self.format in formats and not self.style.bare

    def has_written(self, number: int) -> bool:
        """Whether this run's result is out of the job's hands."""
        return self.taken(number) == EVERYTHING

    def name_for(self, run: Run) -> Path | None:
        """The file of a run's last generation."""
        return self.path

    def begin(self, run: Run) -> None:
        start = run.origin
        chosen = self._format_for(run.item, start)
        chosen.check_b0(start, self.style)
        view = self.style.look.view
        has_known_size = isinstance(view, Box) if view else start.topology.is_finite
        if chosen in (registry.PNG, registry.GIF) and has_known_size:
            registry.check_picture(start, self.style, is_gif=chosen is registry.GIF)
        if chosen is registry.NPY:
            require_memory(start.topology.width * start.topology.height, "the array")
        if not chosen.holds_anything:  # On the plane a pattern may shrink until it fits.
            chosen.check(start if start.topology.is_finite else with_cells(start, NO_CELLS))

    def _format_for(self, item: Input, pattern: Pattern) -> Format:
        if self.format:
            return self.format
        if item.format in (registry.PLAINTEXT, registry.MACROCELL):
            with suppress(IncubatorError):
                item.format.check(pattern)
                return item.format
        return registry.RLE

    def _chunks(self, run: Run, result: Result) -> Iterable[bytes]:
        if isinstance(result, Frames):
            return result.chunks(self.style)
        return self._format_for(run.item, result).chunks(result, self.style)


class StreamOutput(Output):
    is_stream = True

    def __init__(self, stream: Stream, format: Format | None, style: Style, series: bool) -> None:
        super().__init__(format, style)
        self.stream, self.takes_series = stream, series

    def take(self, run: Run, generation: int, result: Result) -> None:
        self.stream.write(self._chunks(run, result))
        self.took(run, generation)

    def close(self) -> None:
        self.stream.close()


class _Written(NamedTuple):
    number: int
    generation: int
    is_last: bool
    name: str
    file: Snapshot


class Files(Output):
    """A file for each result. Its name is from `template`, which may hold {name} and {gen}."""

    def __init__(
        self, template: str, format: Format | None, style: Style, reserved: dict[str, str]
    ) -> None:
        """`reserved` says what some files hold that no result may replace, by their identity."""
        super().__init__(format, style)
        self._template, self._reserved = template, reserved
        self.path = None if re.search("{name}|{gen}", template) else Path(template)
        if fixed_folder(template) == Path(template).parent:
            files.require_writable(Path(template))
        elif not (folder := fixed_folder(template)).is_dir():
            raise WriteError(
                f"cannot write it: the folder {folder} does not exist", Place(template)
            )
        if "{gen}" in template:
            self.takes_series, self.most = True, (_MOST_FILES, "files")
        self._written: dict[str, _Written] = {}
        self._taken: dict[int, float] = {}
        self._lock = ExitStack()

    @property
    def beside(self) -> Path | None:
        name = plain_name(self._template)
        return name if os.access(name.parent, os.W_OK) else None

    def name_for(self, run: Run) -> Path:
        return named_by(self._template, run.item.name, run.last, run.last)

    def begin(self, run: Run) -> None:
        super().begin(run)
        if self.taken(run.number) == EVERYTHING:
            return
        if self.takes_series and run.is_settling:  # Its names are not yet known.
            return
        self._lock.close()
        if self.takes_series:
            numbers = {int(each) for path in self._reserved for each in re.findall("[0-9]+", path)}
            for generation in numbers:  # Only a name with one of these could be an input's.
                if generation in range(run.first, run.last, run.every):
                    self._free(run, generation)
        self._last = path, _ = self._free(run, run.last)
        if not self.path:  # Or else the runner owns it.
            try:
                target = files.require_writable(path)
            except WriteError as error:  # The name is this pattern's, so the others may still run.
                raise FileError(error.message, error.place) from None
            self._lock.enter_context(files.owning(path, target))

    def _free(self, run: Run, generation: int) -> tuple[Path, str]:
        """The name and the identity of a result's file, which must hold nothing that is needed."""
        path = named_by(self._template, run.item.name, generation, run.last)
        holder = files.holder_of(identity := files.identity(path), self._reserved)
        if (other := self._written.get(identity)) and other.number != run.number:
            holder = f"the result of {other.name}"
        if holder:
            raise occupied(path, holder, run.item.name)
        return path, identity

    def take(self, run: Run, generation: int, result: Result) -> None:
        path, identity = self._free(run, generation) if self.takes_series else self._last
        # The run owns its last file. Any other is written in a moment, if no job owns that.
        is_contested = identity != self._last[1] and atomic.may_be_owned(Path(identity))
        with files.owning(path, Path(identity)) if is_contested else nullcontext():
            files.save(path, interrupts.interruptible(self._chunks(run, result)))
        facts = run.number, generation, generation == run.last, run.item.name
        self._enter(identity, _Written(*facts, Snapshot(path)))

    def _enter(self, identity: str, written: _Written) -> None:
        self._written[identity] = written
        self._taken[written.number] = EVERYTHING if written.is_last else written.generation

    def taken(self, number: int) -> float:
        return self._taken.get(number, NOTHING)

    def end(self, number: int, has_failed: bool) -> None:
        self._lock.close()

    def close(self) -> None:
        self._lock.close()

    def flush(self) -> str | None:
        count = len(self._written)
        return f"{count:,} result{' is' if count == 1 else 's are'} written" if count else None

    def saved(self) -> Any:
        return [(*each[:-1], each.file.path, each.file.digest) for each in self._written.values()]

    def open(self, runner: Runner, saved: Any) -> None:
        """Each run is done again from its first file that is missing or changed."""
        super().open(runner, saved)
        spoilt = set()
        for number, generation, is_last, name, path, digest in sorted(saved or ()):
            if number in spoilt or not digest or (file := Snapshot(path)).digest != digest:
                spoilt.add(number)
            else:
                self._enter(files.identity(path), _Written(number, generation, is_last, name, file))


def fixed_folder(template: str) -> Path:
    """The folder that all the names from a template are in or under."""
    return Path(re.split("{name}|{gen}", template)[0] + "_").parent


def plain_name(template: str) -> Path:
    """A name in that folder that stands for the template."""
    return fixed_folder(template) / re.sub("{(name|gen)}", r"\1", Path(template).name)


def named_by(template: str, name: str, generation: int, last: int) -> Path:
    number = str(generation).zfill(len(str(last)))
    return Path(template.replace("{gen}", number).replace("{name}", name))


def occupied(path: Path, holder: str, name: str) -> FileError:
    message = f"it holds {holder}, so the result of {name} needs another name"
    return FileError(message, Place(str(path)))


class InPlace(Output):
    """The input's own file, which is replaced only if nothing in it would be lost."""

    replaces_input = True

    def __init__(self, path: Path, format: Format | None, style: Style) -> None:
        super().__init__(format, style)
        self.path = self._path = path
        self._result: Iterable[bytes] | None = None

    def begin(self, run: Run) -> None:
        item, start = run.item, run.origin
        require_alone(item, self._path, item.shares_file, self.style.bare)
        self.format = chosen = self.format or registry.rewritable(item.format)
        super().begin(run)
        # A rule file that was found from here will be found again.
        rule = replace(start.rule, text=None) if start.rule.file else start.rule
        if lost := chosen.loses(replace(start, rule=rule, generation=run.last), self.style):
            raise would_lose(self._path, lost)
        if start.comments and not (chosen.keeps_comments or self.style.bare):
            raise would_lose(self._path, "its comments")
        if start.generation and not (chosen.keeps_generation or self.style.bare):
            raise would_lose(self._path, "its generation")
        if chosen.is_array and not item.format.is_array:
            raise would_lose(self._path, "its rule, grid and position")

    def take(self, run: Run, generation: int, result: Result) -> None:
        self._result = self._chunks(run, result)
        self.took(run, generation)

    def finish(self) -> None:
        if self._result:
            self.runner.checkpoint.replace_input(self._path, self._result)
            self._result = None

    def has_written(self, number: int) -> bool:
        return super().has_written(number) and self._result is None


def require_alone(item: Input, path: Path, has_others: bool, is_bare: bool = False) -> None:
    """Raise if an input's file holds more than its result would."""
    if item.source and item.source.member:
        raise occupied(path, "a zip bundle", item.name)
    if has_others:
        raise occupied(path, "other patterns too", item.name)
    for what, is_remark in item.left_out:
        if not (is_remark and is_bare):
            raise would_lose(path, what)


def would_lose(path: Path, what: str) -> FormatError:
    message = f"the result would not record {what}, so it cannot replace its input"
    return FormatError(f"{message}; give another name to `output`", Place(str(path)))


class Stack(Output):
    """The results of several patterns as one array, in a file or on a stream.

    `shape` is that of each result, which may be known even if there turn out to be none. The array
    has an axis for the patterns if they came as a batch, or once there are two.
    """

    def __init__(self, path: Path | None, stream: Stream, shape: tuple[int, ...] | None) -> None:
        super().__init__(registry.NPY, Style())
        self.path, self.is_stream, self._stream = path, path is None, stream
        self.shape, self._has_axis = shape or (0, 0), shape is not None
        self._parts: list[NDArray[np.uint8]] = []
        self._count = 0
        self._lacks_some = False
        self._partial: Path | None = None
        self._count_in_partial = 0

    def begin(self, run: Run) -> None:
        grid, source = run.origin.topology, run.item.source
        self._has_axis |= bool(source and source.batch)
        fits = grid.is_finite and not (self._count and self.shape[-2:] != (grid.height, grid.width))
        if (self._count or self._has_axis) and not fits:
            raise _misfit()
        if self.path and self.replaces_input:
            require_alone(run.item, self.path, has_others=False)
        if not (self.has_film or run.is_settling):
            end = replace(run.origin, generation=run.last)
            if self.path and self.replaces_input and (lost := registry.NPY.loses(end, self.style)):
                raise would_lose(self.path, lost)
            if not self._count:
                registry.NPY.warn_of_loss(end, self.style)
        if source and source.batch and not self._count:
            size = source.batch * math.prod(self.shape[:-2]) * grid.width * grid.height
            require_memory(size, "the array of results")

    def take(self, run: Run, generation: int, result: Result) -> None:
        self.take_many(run.number, result.to_array()[None])

    def take_many(self, number: int, results: NDArray[np.uint8]) -> None:
        """`results[pattern]` is [y, x] or [t, y, x], from the run with this number on."""
        if self._count and results.shape[1:] != self.shape:
            raise FormatError("series can be stacked in one array only if they have one length")
        size = (self._count + len(results)) * results[0].size
        require_memory(size, "the array of results", held=size)
        self._parts.append(results)
        self.shape, self._count = results.shape[1:], self._count + len(results)
        self.place = number + len(results), NOTHING

    def end(self, number: int, has_failed: bool) -> None:
        self._lacks_some |= has_failed

    def finish(self) -> None:
        """An array that lacks some results goes beside the file, and leaves that as it was."""
        if not self.path:
            if self._count or not self._lacks_some:
                self._stream.write(self._array())
        elif self._lacks_some:
            if (said := self.flush()) and self._partial:
                self.runner.checkpoint.give_away(self._partial)
                self.runner.reporter.note(said)
        elif self.replaces_input:
            self.runner.checkpoint.replace_input(self.path, self._array())
        else:
            files.save(self.path, self._array())

    def close(self) -> None:
        self._stream.close()

    def flush(self) -> str | None:
        if self._count > self._count_in_partial:
            beside, checkpoint = self.path or Path("batch.npy"), self.runner.checkpoint
            if not (self._partial and checkpoint.holds(self._partial)):
                stem = registry.stem_and_extension(beside)[0]
                self._partial = files.beside(beside, stem, ".partial", ".npy")
            checkpoint.keep(self._partial, self._array())
            self._count_in_partial = self._count
        return f"{self._count:,} results are in {self._partial}" if self._count else None

    def saved(self) -> Any:
        shape = self._count, *self.shape
        return self._partial and {"file": self._partial, "shape": shape, "place": self.place}

    def open(self, runner: Runner, saved: Any) -> None:
        """A kill may have left more results in the file than the checkpoint counts."""
        from incubator.storage.arrays import array_in

        super().open(runner, saved)
        if saved and runner.checkpoint.holds(path := saved["file"]):
            states = array_in(files.read_bytes(path), str(path))[0].ravel()
            self.take_many(0, states[: math.prod(saved["shape"])].reshape(saved["shape"]))
            self._partial, self.place = path, tuple(saved["place"])

    def _array(self) -> Iterator[bytes]:
        from incubator.formats import npy  # Most runs never need to import it.

        axis = [self._count] if self._has_axis or self._count != 1 else []
        return npy.chunks((*axis, *self.shape), self._parts)


def _misfit() -> FormatError:
    return FormatError(
        "patterns can be stacked in one array only on finite grids of one size; "
        "give one, as with `topology=torus`"
    )


class Film(RunSink):
    """The frames of a GIF or an array. They are gathered here, and go to `output` with the last."""

    takes_series, most = True, (_MOST_FILES, "frames")

    def __init__(self, output: Output, format: Format) -> None:
        self._output, self._format, output.has_film = output, format, True
        self._frames = Frames(format)
        self._texts: list[str] = []  # The first so many frames, as the checkpoint has them.

    def begin(self, run: Run) -> None:
        self._format.check_series(run.origin, run.origin)
        require_memory(run.length * _BYTES_PER_FRAME, f"keeping {run.length:,} frames")
        if self._format is registry.NPY:
            size = run.length * run.origin.topology.width * run.origin.topology.height
            if isinstance(self._output, Stack):
                require_memory(size, "the array of frames")
            elif (path := self._output.name_for(run)) and path.parent.is_dir():
                files.require_space(path, size)
        if self.place[0] != run.number:
            self.place, self._texts = (run.number, NOTHING), []
        self._frames = Frames(self._format)
        for text in self._texts:
            self._frames.add(restored(Source.of(text, "the checkpoint"), run.origin))

    def taken(self, number: int) -> float:
        if self._output.taken(number) == EVERYTHING:
            return EVERYTHING
        return self.place[1] if self.place[0] == number else NOTHING

    def take(self, run: Run, generation: int, result: Pattern) -> None:
        self._frames.add(result)
        if generation < run.last:
            self.place = run.number, generation
        else:
            self._output.take(run, generation, self._frames)

    def end(self, number: int, has_failed: bool) -> None:
        if self.place[0] == number:
            self.place, self._texts, self._frames = (number, NOTHING), [], Frames(self._format)

    def saved(self) -> Any:
        new = self._frames.patterns[len(self._texts) :]
        self._texts += [_cells_as_text(each) for each in new if each.generation <= self.place[1]]
        return {"place": self.place, "frames": self._texts}

    def open(self, runner: Runner, saved: Any) -> None:
        super().open(runner, saved)
        if saved:
            self.place, self._texts = tuple(saved["place"]), saved["frames"]


def _cells_as_text(pattern: Pattern) -> str:
    """Only its cells and generation, since its own rule may be a long file."""
    plain = replace(pattern, rule=Rule.parse(f"//{MAX_STATES}"), topology=PLANE, comments=())
    return b"".join(registry.for_keeping(plain).chunks(plain, Style())).decode()


def restored(saved: Source, like: Pattern) -> Pattern:
    """The cells and generation of a saved pattern, with the rest from one of the same run."""
    found = registry.for_input(saved).read(saved).pattern(like.rule)
    return with_cells(like, found.packed, found.generation)
