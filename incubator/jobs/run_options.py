"""What the main job is asked to do, and the checks that need no pattern."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from incubator.errors import ArgumentError
from incubator.formats.registry import Format
from incubator.formats.style import Style
from incubator.jobs.destination import INPUT, Destination
from incubator.jobs.reporter import Reporter
from incubator.jobs.sources import STANDARD_STREAM, batch_shape
from incubator.storage import files


class RunOptions(NamedTuple):
    """A file name may be `-` for stdout. `in_place` means that `output` is also the input."""

    generations: int | None = None
    stop_at: int | None = None
    every: int | None = None
    spacetime: bool = False
    until_stable: bool = False
    engine: str = "auto"
    threads: int | None = None
    output: str | None = None
    in_place: bool = False
    format: Format | None = None
    style: Style = Style()
    stats: str | None = None
    plot: str | None = None
    by_state: bool = False
    resume: str | None = None  # The file of the checkpoint that it goes on from.

    def _check(self) -> None:
        if self.generations is not None and self.stop_at is not None:
            raise ArgumentError("give `generations` or `stop_at`, not both")
        if "" in (self.output, self.stats, self.plot, self.resume):
            raise ArgumentError("a file name is empty")
        if self.by_state and not (self.stats or self.plot):
            raise ArgumentError("`by_state` goes with `stats` or `plot`")

    def destination(
        self, inputs: Sequence[str], added: Sequence[str], several: bool, reporter: Reporter
    ) -> Destination:
        """One in which no result overwrites another, an input, the table or the chart."""
        self._check()
        destination = Destination(
            self.output,
            self.style,
            reporter,
            format=self.format,
            in_place=self.in_place,
            several=several,
            series=bool(self.every),
        )
        if self.spacetime and (self.every or destination.is_numbered or self.in_place):
            raise ArgumentError(
                "`spacetime` makes one diagram, so it takes no `every`, {gen} or `in_place`"
            )
        if destination.stack and self.every and self.until_stable:
            raise ArgumentError(
                "under `until_stable` each series has its own length; put {name} in `output`"
            )
        batches = [*filter(None, map(batch_shape, inputs))]
        are_several = len(inputs) > 1 or any(count > 1 for count, *_ in batches)
        if destination.stack and batches:
            destination.stack.shape = batches[0][1:]
        elif are_several and not (
            destination.is_stream or destination.is_named or destination.stack
        ):
            raise ArgumentError(
                "`output`: several results would overwrite one file; put {name} in its name"
            )
        for path in inputs:
            destination.reserve(path, INPUT)
        taken = {files.identity(path) for path in (*inputs, *added, destination.template) if path}
        for name, path_given in (("stats", self.stats), ("plot", self.plot)):
            if (
                path_given
                and path_given != STANDARD_STREAM
                and not files.is_stream(Path(path_given))
            ):
                if files.identity(path_given) in taken:
                    raise ArgumentError(f"`{name}` would overwrite the input or the output")
                taken.add(files.identity(path_given))
                destination.reserve(path_given, f"the result of `{name}`")
        return destination
