"""The viewer's files: what R reloads, what W writes, and what is dropped on the window."""

from contextlib import closing
from pathlib import Path

from incubator.formats import table
from incubator.formats.style import Style
from incubator.jobs.destination import Destination
from incubator.jobs.setup import Setup
from incubator.jobs.sources import Input, from_file
from incubator.pattern import Pattern
from incubator.shell.reporter import TERMINAL
from incubator.storage import files
from incubator.viewer.workers import Outcome


class Documents:
    """Its methods are jobs for the `Stepper`'s thread."""

    def __init__(
        self, item: Input, setup: Setup, output: str | None, in_place: bool, style: Style
    ) -> None:
        self.item = item
        self._setup = setup
        self._output = output
        self._in_place = in_place
        self._style = style
        self._destination().close()  # A name that can never work is refused before any drawing.

    def reload(self, _: Pattern) -> Outcome:
        item = self._read(self.item.path, self._setup) if self.item.path else self.item
        pattern, self.item = item.load(), item
        return Outcome(pattern, f"Reloaded {item.name}", is_new=True)

    def open(self, path: Path) -> Outcome:
        """A dropped file has its own rule and grid, and W must not write it over the last one."""
        no_overrides = Setup()
        item = self._read(path, no_overrides)
        pattern, self.item, self._setup = item.load(), item, no_overrides
        if self._in_place:
            self._output, self._in_place = None, False
        return Outcome(pattern, f"Opened {item.name}", is_new=True)

    def write(self, pattern: Pattern) -> Outcome:
        extension = table.for_keeping(pattern).extensions[0]
        default = files.unused(Path(f"{self.item.name}.gen{pattern.generation}{extension}"))
        with closing(self._destination(str(default))) as destination:
            destination.prepare(self.item, pattern, pattern.generation)
            destination.write(self.item, pattern, pattern.generation)
        path = destination.path(self.item.name, pattern.generation, pattern.generation)
        return Outcome(pattern, f"Wrote {path if destination.template else 'to stdout'}")

    def _destination(self, default: str | None = None) -> Destination:
        return Destination(self._output or default, self._style, TERMINAL, in_place=self._in_place)

    @staticmethod
    def _read(path: Path, setup: Setup) -> Input:
        return next(from_file(str(path), setup, TERMINAL))
