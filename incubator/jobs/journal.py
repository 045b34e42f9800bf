"""The results of an unfinished sweep, kept beside its table so that the same sweep can go on.

A journal's name has a digest of the sweep's settings, so no other sweep reads it. It is JSON Lines:
the seed, and then a list of results for each part. A line is written as soon as its part is done,
so even a killed process loses only the parts that were running.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

from incubator.analysis.trials import Result
from incubator.storage import files

_VERSION = 1


class Journal:
    """`seed` is that of the sweep that left it, if one did."""

    def __init__(self, table: Path, settings: Iterable[object]) -> None:
        digest = blake2b(b"%d" % _VERSION, digest_size=4)
        for each in settings:
            digest.update(repr(each).encode(errors="replace"))
        self.path = table.with_name(f"{table.name[:200]}.{digest.hexdigest()}.journal")
        self._sound_bytes = 0
        first = next(self._lines(), None)
        self.seed: int | None = first if type(first) is int and first >= 0 else None

    def parts(self, columns: int, most_rows: int) -> Iterator[list[Result]]:
        """Those up to the first line that is cut short or damaged."""
        lines = self._lines()
        if self.seed is not None and next(lines) == self.seed:
            for part in lines:
                if not _is_sound(part, columns) or (most_rows := most_rows - len(part)) < 0:
                    return
                yield part

    def add(self, seed: int, results: list[Result]) -> None:
        """After the parts that were read."""
        lines = [results] if self._sound_bytes else [seed, results]
        with files.reporting("write", self.path), self.path.open("ab") as file:
            file.truncate(self._sound_bytes)
            self._sound_bytes += file.write("".join(f"{json.dumps(x)}\n" for x in lines).encode())

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def _lines(self) -> Iterator[Any]:
        """A line counts as sound once the next is asked for."""
        with suppress(OSError, ValueError, RecursionError), self.path.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n"):
                    return
                yield json.loads(line)
                self._sound_bytes += len(line)


def _is_sound(part: Any, columns: int) -> bool:
    return isinstance(part, list) and all(
        isinstance(result, list)
        and len(result) == columns
        and isinstance(result[0], float)
        and all(isinstance(value, float | int | None) for value in result)
        for result in part
    )
