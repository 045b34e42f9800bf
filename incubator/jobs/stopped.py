"""Saving the state that a run had reached when it could not finish."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from incubator import interrupts
from incubator.formats import table
from incubator.formats.style import Style
from incubator.limits import memory_limit, usable_memory
from incubator.pattern import Pattern
from incubator.storage import files


def save_beside(output: Path, reached: Callable[[], Pattern]) -> tuple[Path, int]:
    """Save under a new name, in a format that keeps all. Give the file and its generation."""
    stem = table.stem_and_extension(output)[0]
    # A second Ctrl-C must not cost the work that the first one is saving.
    with suppress(KeyboardInterrupt), interrupts.deferred(), memory_limit(usable_memory()):
        pattern = reached()
        chosen = table.for_keeping(pattern)
        path = files.unused(
            output.with_name(f"{stem}.gen{pattern.generation}{chosen.extensions[0]}")
        )
        files.save(path, chosen.chunks(pattern, Style()))
    return path, pattern.generation
