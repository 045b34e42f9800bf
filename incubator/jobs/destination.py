"""Where results go and in which format. No result ever overwrites another."""

import os
import re
import stat
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from incubator.cells import NO_CELLS
from incubator.errors import ArgumentError, FileError, FormatError, IncubatorError, Place, warn
from incubator.formats import registry
from incubator.formats.registry import Format, Frames, check_picture
from incubator.formats.style import Style
from incubator.jobs.reporter import SILENT, Reporter
from incubator.jobs.sources import STANDARD_STREAM, Input, batch_shape
from incubator.jobs.stacks import Stack
from incubator.pattern import Pattern
from incubator.storage import files

INPUT = "an input"


class Destination:
    """`template` is a file name that may hold {name} and {gen}, or None for stdout.

    `in_place` means that it is the input's own file. It may get `several` patterns, and a `series`
    of generations of each. Several that go to one array wait in `stack` until `write_stack`.
    """

    def __init__(
        self,
        output: str | None,
        style: Style,
        reporter: Reporter = SILENT,
        *,
        format: Format | None = None,
        in_place: bool = False,
        several: bool = False,
        series: bool = False,
    ) -> None:
        self.template = template = None if output == STANDARD_STREAM else output
        self.is_stream = template is None or files.is_stream(Path(template))
        if template and template.endswith(("/", os.sep)):
            raise FileError("cannot write it: that names a folder", Place(template))
        self.is_numbered = "{gen}" in (template or "") and not in_place
        self.is_named = "{name}" in (template or "")
        if template and not (format or self.is_stream or in_place):
            format = registry.for_output(Path(template))
        elif template and in_place and not format and batch_shape(template):
            format = registry.NPY
        self.gathers_frames = (
            bool(format and format.write_series and (series or format.is_animated))
            and not self.is_numbered
        )
        self.stack: Stack | None = None
        if several and format is registry.NPY and not (self.is_numbered or self.is_named):
            self.stack = Stack()
        self.format = self._fit_for_use(format, in_place, several, series)
        self._style, self._reporter, self._in_place = style, reporter, in_place
        self._is_shared = several or series
        self.is_rle_stream = (
            self.is_stream and self._is_shared and self.format in (None, registry.RLE)
        )
        self._holders: dict[str, str] = {}  # What each file holds, by its real path.
        self.frames: Frames | None = None
        self._device: IO[bytes] | None = None
        self._closer = ExitStack()

    def _fit_for_use(
        self, format: Format | None, in_place: bool, several: bool, series: bool
    ) -> Format | None:
        if format and not format.is_text:
            kind = "a picture" if format.is_picture else "an array"
            if in_place and not (self.stack and batch_shape(self.template or "")):
                raise ArgumentError(
                    f"`in_place` would replace the pattern with {kind}; use `input` and `output`"
                )
            is_shared = several or (series and not self.gathers_frames)
            if self.is_stream and is_shared and not self.stack:
                raise ArgumentError(
                    f"{kind} cannot share a stream; put {{name}} or {{gen}} in `output`"
                )
        elif self.is_stream and series and format not in (None, registry.RLE):
            warn("a series on one stream is always RLE; put {gen} in `output` for other formats")
            return registry.RLE
        return format

    def close(self) -> None:
        with suppress(FileError):  # Each write was flushed, so this failure has been reported.
            self._closer.close()

    def reserve(self, path: str | Path, holder: str) -> None:
        self._holders[files.identity(path)] = holder

    def path(self, name: str, generation: int, last: int) -> Path:
        if self._in_place:  # It is the input's own name, whatever is in it.
            return Path(self.template or "")
        fields = {"{name}": name, "{gen}": str(generation).zfill(len(str(last)))}
        return Path(re.sub("{name}|{gen}", lambda key: fields[key[0]], self.template or ""))

    def prepare(self, item: Input, start: Pattern, last: int) -> None:
        """Raise now, before the run, whatever can be foreseen."""
        chosen = self.format_for(item, start)
        if self.stack:
            self.stack.has_axis |= bool(item.source and item.source.batch)
            self.stack.require_fit(start.topology)
        if self.gathers_frames:
            self.frames = Frames(chosen)
        if chosen.is_picture and start.topology.is_finite:
            check_picture(start, self._style, is_gif=chosen is registry.GIF)
        if not chosen.holds_anything:
            chosen.check(start if start.topology.is_finite else _emptied(start))
        if self._in_place:
            # A rule file that was found from here will be found again.
            rule = replace(start.rule, text=None) if start.rule.file else start.rule
            if lost := chosen.loses(replace(start, rule=rule, generation=last), self._style):
                raise FormatError(
                    f"`in_place` would not record {lost}; use `input` and `output` instead"
                )
            if start.comments and not chosen.keeps_comments:
                warn(f"{chosen.names[0]} has no comments, so `in_place` leaves them out")
        if not self.is_stream:
            self._require_free(item, self.path(item.name, last, last))

    def write(self, item: Input, pattern: Pattern, last: int) -> None:
        if self.frames:
            self.frames.add(pattern)
            if pattern.generation < last:
                return
        if self.stack:
            result = self.frames.to_array() if self.frames else pattern.to_array()
            self.stack.add(result[None], pattern.topology)
            return
        if self.frames:
            chunks = self.frames.chunks(self._style)
        else:
            chunks = self.format_for(item, pattern).chunks(pattern, self._style)
        if self.is_stream:
            self.write_to_stream(chunks)
        else:
            path = self.path(item.name, pattern.generation, last)
            self._require_free(item, path)
            files.save(path, chunks)
            self.reserve(path, f"the result of {item.name}")

    def write_stack(self) -> None:
        assert self.stack
        if self.is_stream:
            self.write_to_stream(self.stack.chunks())
        else:
            files.save(self.path("", 0, 0), self.stack.chunks())

    def write_to_stream(self, chunks: Iterable[bytes]) -> None:
        if self.template is None:
            self._reporter.write(chunks)
            return
        # Opened once, since the reader of a named pipe takes its closing for the end.
        self._device = self._device or self._closer.enter_context(
            files.writing(Path(self.template))
        )
        with files.reporting("write", self.template):
            self._device.writelines(chunks)
            self._device.flush()

    def _require_free(self, item: Input, path: Path) -> None:
        files.require_writable(path)
        holder = self._holders.get(files.identity(path))
        if item.path and files.identity(item.path) == files.identity(path):
            holder = "other patterns too" if item.shares_file and not self.stack else holder
            holder = "a zip bundle" if item.source and item.source.member else holder
            holder = None if holder == INPUT else holder
        if holder:
            message = f"it holds {holder}, so the result of {item.name} needs another name"
            raise FileError(message, Place(str(path)))

    def format_for(self, item: Input, pattern: Pattern) -> Format:
        if self.format:
            return self.format
        if self.is_stream and self._is_shared:
            return registry.RLE
        if self._in_place:
            return registry.rewritable(item.format)
        is_kept = item.format in (registry.PLAINTEXT, registry.MACROCELL) and _fits(
            item.format, pattern
        )
        return item.format if is_kept else registry.RLE


def stdout_is_a_file() -> bool:
    """As after `>`. Then a write never waits for a reader."""
    with suppress(AttributeError, OSError, ValueError):  # It is closed, or has no descriptor.
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False


def _fits(chosen: Format, pattern: Pattern) -> bool:
    try:
        chosen.check(pattern)
    except IncubatorError:
        return False
    return True


def _emptied(pattern: Pattern) -> Pattern:
    """On the plane a pattern may shrink, so only its rule and grid say what a format must hold."""
    return Pattern(NO_CELLS, pattern.rule, pattern.topology)
