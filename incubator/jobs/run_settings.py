"""What the main job is asked to do, and the sinks that follow from it."""

import math
from pathlib import Path
from typing import NamedTuple

from incubator import arguments, interrupts
from incubator.cells.span_list import is_vast
from incubator.errors import ArgumentError, IncubatorError, warn
from incubator.formats import registry
from incubator.formats.registry import Format
from incubator.formats.style import Style
from incubator.jobs import outputs
from incubator.jobs.outputs import Files, Film, InPlace, Output, RunSink, Stack, StreamOutput
from incubator.jobs.reporter import Reporter
from incubator.jobs.sources import Inputs, batch_shape
from incubator.jobs.streams import STANDARD_STREAM, Stream, regular_file
from incubator.limits import DEFAULT_SETTLING_LIMIT
from incubator.pattern import Pattern, require_true_states
from incubator.simulation import count_stops
from incubator.storage import files

_DEFAULT_SERIES_LENGTH = 100  # For a GIF, an array of frames or a spacetime diagram.
_LONGEST_LOOP = 960  # A period that is found within this still fits in a GIF's 1,000 frames.
_GROWTH_WATCHED = 600  # In generations, which shows a gun or a puffer of period up to 200.


class RunSettings(NamedTuple):
    """A file name may be `-` for stdout. `in_place` means that `output` is the one input."""

    inputs: Inputs
    generations: int | None = None
    stop_at: int | None = None
    every: int | None = None
    spacetime: bool = False
    until_stable: bool = False
    output: str = STANDARD_STREAM
    in_place: bool = False
    format: Format | None = None
    style: Style = Style()
    stats: str | None = None
    plot: str | None = None
    log: str = ""  # The axes of the plot that are logarithmic.
    by_state: bool = False
    engine: str = "auto"
    threads: int | None = None

    def identity(self) -> object:
        """All but `inputs` that can change a result."""
        output = Path(self.output).relative_to(outputs.fixed_folder(self.output)).parts
        names = output, *(name and Path(name).name for name in (self.stats, self.plot))
        steps = self.generations, self.stop_at, self.every, self.spacetime, self.until_stable
        return steps, names, self.format and self.format.names, self.style, self.by_state, self.log

    def output_format(self) -> Format | None:
        """None if it depends on each input."""
        if self.format or not (path := regular_file(self.output)):
            return self.format
        if self.in_place:
            return registry.NPY if batch_shape(self.output, self.inputs.many) else None
        return registry.for_output(path)

    def has_frames(self) -> bool:
        """Whether each pattern's generations are gathered into one GIF or array."""
        chosen = self.output_format()
        is_series = bool(chosen and chosen.write_series and (self.every or chosen.is_animated))
        return is_series and "{gen}" not in self.output and not self.spacetime

    def length(self) -> int:
        """The generations to run, unless `stop_at` is given."""
        if self.generations is not None:
            return arguments.generations(self.generations)
        if self.until_stable:
            return DEFAULT_SETTLING_LIMIT
        return _DEFAULT_SERIES_LENGTH if self.spacetime or self.has_frames() else 0

    def last_generation(self, origin: Pattern, length: int) -> int:
        first = origin.generation
        if self._is_a_loop():
            return first + arguments.generations(_whole_periods(origin, length, self.every or 1))
        if self.stop_at is None:
            return first + length
        if self.stop_at < first:
            fault = f"the pattern is already at generation {first}"
            raise IncubatorError(f"`stop_at={self.stop_at}`: {fault}")
        return first + arguments.generations(self.stop_at - first)

    def _is_a_loop(self) -> bool:
        """Whether it is an animation whose length is left to us."""
        has_length = self.until_stable or (self.generations, self.stop_at) != (None, None)
        return not has_length and self.has_frames() and self.output_format() is registry.GIF


def _whole_periods(origin: Pattern, length: int, every: int) -> int:
    """About that length, but such that a pattern which repeats, or a gun, loops in its rhythm."""
    from incubator.analysis.cycles import Trend, find_cycle  # Most runs never need to import them.

    def rounded(period: int) -> int:
        loop = math.lcm(period, every)
        return max(length // loop, 1) * loop

    require_true_states(origin)
    if is_vast(origin.packed):
        return length
    with interrupts.allowed():
        if cycle := find_cycle(origin, _LONGEST_LOOP, lambda: None):
            return rounded(cycle.period)
        trend = not origin.topology.has_edges and Trend.of(origin, _GROWTH_WATCHED, lambda: None)
    # A gun's last frame would show it as the first does, and so would make it pause.
    return rounded(trend.period) - every if trend and trend.rate > 0 else length


def sinks_for(settings: RunSettings, reporter: Reporter) -> list[RunSink]:
    """The table, the chart, any film, and last the output. Raise for settings that cannot work."""
    _check(settings)
    asides: dict[str, RunSink] = {}  # By their options.
    if settings.stats or settings.plot:
        from incubator.jobs.series import PopulationChart, StatsTable  # Most runs have neither.

        if settings.stats:
            is_named = settings.inputs.are_several
            asides["stats"] = StatsTable(settings.stats, reporter, is_named, settings.by_state)
        if settings.plot:
            asides["plot"] = PopulationChart(Path(settings.plot), settings.by_state, settings.log)
    paths = {option: sink.path for option, sink in asides.items()}
    sinks, reserved = [*asides.values()], files.reserved(settings.inputs.files, paths)

    if not settings.stats == settings.output == STANDARD_STREAM:  # A table replaces the pattern.
        output = _output(settings, reporter, reserved)
        if settings.has_frames() and output.format:
            sinks.append(Film(output, output.format))
        sinks.append(output)
    if settings.every and not any(sink.takes_series for sink in sinks):
        raise ArgumentError(
            "nothing here takes a series, so `every` would do nothing; put {gen} in `output`"
        )
    return sinks


def _check(settings: RunSettings) -> None:
    if settings.generations is not None and settings.stop_at is not None:
        raise ArgumentError("give `generations` or `stop_at`, not both")
    if "" in (settings.output, settings.stats, settings.plot):
        raise ArgumentError("a file name is empty")
    if settings.by_state and not (settings.stats or settings.plot):
        raise ArgumentError("`by_state` goes with `stats` or `plot`")
    if settings.spacetime and (settings.every or "{gen}" in settings.output or settings.in_place):
        raise ArgumentError(
            "`spacetime` makes one diagram, so it takes no `every`, {gen} or `in_place`"
        )


def _output(settings: RunSettings, reporter: Reporter, reserved: dict[str, str]) -> Output:
    inputs, name, chosen = settings.inputs, settings.output, settings.output_format()
    path = regular_file(name)
    is_template = not settings.in_place and ("{name}" in name or "{gen}" in name)
    is_its_input = bool(path and not is_template and inputs.is_only(path))
    if (
        path
        and not (is_template or is_its_input)
        and (holder := files.holder_of(files.identity(path), reserved))
    ):
        raise ArgumentError(f"`output` would overwrite {path}, which holds {holder}")
    if is_its_input and chosen and not chosen.is_text and not _is_an_array(settings):
        kind = "a picture" if chosen.is_picture else "an array"
        raise ArgumentError(f"that would replace the pattern with {kind}; give another `output`")

    if chosen is registry.NPY and inputs.are_several and not is_template:
        stack = _stack(settings, path, Stream(name, reporter))
        stack.replaces_input = is_its_input
        return stack
    if not path:
        return _stream_output(settings, Stream(name, reporter), chosen)
    if is_its_input:
        return InPlace(path, chosen, settings.style)
    if "{name}" not in name and (len(inputs.paths) > 1 or any(n > 1 for n, *_ in _batches(inputs))):
        raise ArgumentError(
            "`output`: several results would overwrite one file; put {name} in its name"
        )
    for stem in () if "{gen}" in name else inputs.stems:
        path = outputs.named_by(name, stem, 0, 0)
        if holder := files.holder_of(files.identity(path), reserved):
            raise outputs.occupied(path, holder, stem)
    return Files(name, chosen, settings.style, reserved)


def _is_an_array(settings: RunSettings) -> bool:
    """Whether the input and its result both are."""
    is_npy = registry.stem_and_extension(Path(settings.output))[1] in registry.NPY.extensions
    return is_npy and settings.output_format() is registry.NPY


def _batches(inputs: Inputs) -> list[tuple[int, ...]]:
    return [shape for path in inputs.paths if (shape := batch_shape(path, inputs.many))]


def _stack(settings: RunSettings, path: Path | None, stream: Stream) -> Stack:
    if settings.every and settings.until_stable:
        raise ArgumentError(
            "under `until_stable` each series has its own length; put {name} in `output`"
        )
    shape = next((batch[1:] for batch in _batches(settings.inputs)), None)
    if shape and settings.every:  # An array starts at generation 0.
        last = settings.length() if settings.stop_at is None else settings.stop_at
        shape = count_stops(0, last, settings.every), *shape
    return Stack(path, stream, shape)


def _stream_output(settings: RunSettings, stream: Stream, chosen: Format | None) -> StreamOutput:
    is_series = bool(settings.every) and not settings.has_frames()
    is_shared = is_series or settings.inputs.are_several
    if chosen and not chosen.is_text and is_shared:
        kind = "a picture" if chosen.is_picture else "an array"
        raise ArgumentError(f"{kind} cannot share a stream; put {{name}} or {{gen}} in `output`")
    if is_series and chosen not in (None, registry.RLE):
        warn("a series on one stream is always RLE; put {gen} in `output` for other formats")
    if is_series or (is_shared and not chosen):
        chosen = registry.RLE
    return StreamOutput(stream, chosen, settings.style, is_series)
