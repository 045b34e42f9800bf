"""The viewer's files: what R reloads, what W writes, and what is dropped on the window."""

from contextlib import closing
from pathlib import Path

from incubator.cli.destination import Destination
from incubator.cli.start import STANDARD_STREAM, Input, Setting, inputs
from incubator.formats import table
from incubator.formats.draft import Style
from incubator.pattern import Pattern
from incubator.storage import files
from incubator.topology import GridRequest
from incubator.viewer.simulation import Outcome


class Documents:
    """Its methods are jobs for the simulation's thread."""

    def __init__(
        self, item: Input, setting: Setting, output: str | None, in_place: bool, style: Style
    ) -> None:
        self.item = item
        self._setting = setting
        self._output = output
        self._in_place = in_place
        self._style = style
        self._destination().close()  # A name that can never work is refused before any drawing.

    def reload(self, _: Pattern) -> Outcome:
        item = self._read(self.item.path, self._setting) if self.item.path else self.item
        pattern, self.item = item.load(), item
        return Outcome(pattern, f"Reloaded {item.name}", is_new=True)

    def open(self, path: Path) -> Outcome:
        """A dropped file has its own rule and grid, and W must not write it over the last one."""
        as_it_is = Setting(None, None, GridRequest())
        item = self._read(path, as_it_is)
        pattern, self.item, self._setting = item.load(), item, as_it_is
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
        template = None if self._output == STANDARD_STREAM else self._output or default
        return Destination(template, None, self._style, self._in_place, several=False)

    @staticmethod
    def _read(path: Path, setting: Setting) -> Input:
        return next(inputs(setting, [str(path)], None, None, None, None, many=False))
