"""Where results go, in which format, and without one ever overwriting another."""

import os
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from incubator.cells import NO_CELLS
from incubator.cli import console
from incubator.cli.start import Input
from incubator.errors import FileError, FormatError, IncubatorError, Place
from incubator.formats import pictures, table
from incubator.formats.draft import Style
from incubator.formats.table import Format
from incubator.pattern import Pattern
from incubator.storage import files

INPUT = "an input"


@dataclass
class Destination:
    """`template` is a file name that may hold {name} and {gen}, or None for stdout."""

    template: str | None
    format: Format | None
    style: Style
    in_place: bool  # Under -f.
    several: bool  # Whether a stream may get more than one pattern.
    _taken: dict[str, str] = field(default_factory=dict)  # From real paths to what holds them.
    _device: IO[bytes] | None = None
    _closer: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self) -> None:
        self.is_stream = self.template is None or files.is_stream(Path(self.template))
        if self.template and self.template.endswith(("/", os.sep)):
            raise FileError("cannot write it: that names a folder", Place(self.template))
        self.is_numbered = "{gen}" in (self.template or "") and not self.in_place
        self.is_named = "{name}" in (self.template or "")
        if self.template and not (self.format or self.is_stream or self.in_place):
            self.format = table.for_output(Path(self.template))
        self.is_animated = bool(self.format and self.format.is_animated) and not self.is_numbered
        self._film = pictures.Film()

    def close(self) -> None:
        with suppress(FileError):  # Each write was flushed, so this failure has been reported.
            self._closer.close()

    def reserve(self, path: str | Path, holder: str) -> None:
        self._taken[identity(path)] = holder

    def path(self, name: str, generation: int, last: int) -> Path:
        if self.in_place:  # It is the input's own name, whatever is in it.
            return Path(self.template or "")
        fields = {"{name}": name, "{gen}": str(generation).zfill(len(str(last)))}
        return Path(re.sub("{name}|{gen}", lambda key: fields[key[0]], self.template or ""))

    def prepare(self, item: Input, start: Pattern, last: int) -> None:
        """Raise now, before the run, whatever can be foreseen."""
        chosen = self._format(item, start)
        self._film = pictures.Film()
        if chosen.is_picture and start.topology.is_finite:
            pictures.check(start, self.style)
        if not chosen.holds_anything:
            chosen.check(start if start.topology.is_finite else _emptied(start))
        if self.in_place:
            if lost := chosen.loses(replace(start, generation=last), self.style):
                raise FormatError(f"-f would not record {lost}; use -i and -o instead")
            if start.comments and not chosen.keeps_comments:
                console.warning(f"{chosen.names[0]} has no comments, so -f leaves them out")
        if not self.is_stream:
            self._require_free(item, self.path(item.name, last, last))

    def write(self, item: Input, pattern: Pattern, last: int) -> None:
        if self.is_animated:
            self._film.add(pattern)
            if pattern.generation < last:
                return
            chunks = pictures.animate(self._film.frames, self.style)
        else:
            chunks = self._format(item, pattern).chunks(pattern, self.style)
        if self.template is None:
            console.write_bytes(chunks)
        elif self.is_stream:
            # Opened once, since the reader of a named pipe takes its closing for the end.
            self._device = self._device or self._closer.enter_context(
                files.writing(Path(self.template))
            )
            with files.reporting("write", self.template):
                self._device.writelines(chunks)
                self._device.flush()
        else:
            path = self.path(item.name, pattern.generation, last)
            self._require_free(item, path)
            files.save(path, chunks)
            self.reserve(path, f"the result of {item.name}")

    def _require_free(self, item: Input, path: Path) -> None:
        files.require_writable(path)
        holder = self._taken.get(identity(path))
        if item.path and identity(item.path) == identity(path):
            holder = "other patterns too" if item.has_company else holder
            holder = None if holder == INPUT else holder
        if holder:
            message = f"it holds {holder}, so the result of {item.name} needs another name"
            raise FileError(message, Place(str(path)))

    def _format(self, item: Input, pattern: Pattern) -> Format:
        if self.format:
            return self.format
        if self.is_stream and self.several:
            return table.RLE
        if self.in_place:
            return table.rewritable(item.format)
        return (
            item.format
            if item.format in (table.PLAINTEXT, table.MACROCELL) and _fits(item.format, pattern)
            else table.RLE
        )


def _fits(chosen: Format, pattern: Pattern) -> bool:
    try:
        chosen.check(pattern)
    except IncubatorError:
        return False
    return True


def identity(path: str | Path) -> str:
    return os.path.normcase(os.path.realpath(path))


def _emptied(pattern: Pattern) -> Pattern:
    """On the plane a pattern may shrink, so only its rule and grid say what a format must hold."""
    return Pattern(NO_CELLS, pattern.rule, pattern.topology)
