"""Saving the state that a run had reached when it could not finish."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from incubator import interrupts
from incubator.formats import table
from incubator.formats.style import Style
from incubator.limits import memory_limit, usable_memory
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.rules.parser import FILE_STEM
from incubator.storage import files


def save_beside(output: Path, reached: Callable[[], Pattern]) -> tuple[Path, int, str | None]:
    """Save under a new name, in a format that keeps all.

    Give the file, its generation, and any rule file that a run from it must be told of.
    """
    stem = table.stem_and_extension(output)[0]
    # A second Ctrl-C must not cost the work that the first one is saving.
    with suppress(KeyboardInterrupt), interrupts.deferred(), memory_limit(usable_memory()):
        pattern = reached()
        chosen = table.for_keeping(pattern)
        path = files.unused(
            output.with_name(f"{stem}.gen{pattern.generation}{chosen.extensions[0]}")
        )
        files.save(path, chosen.chunks(pattern, Style()))
        rule_file = pattern.rule.file
        if pattern.rule.text and chosen is not table.RLE:  # No other format can carry the rule.
            rule_file = str(files.unused(output.with_name(f"{_file_stem(pattern.rule)}.rule")))
            files.save(Path(rule_file), [pattern.rule.text.encode(errors="replace")])
        elif pattern.rule.text:
            rule_file = None
    return path, pattern.generation, rule_file


def _file_stem(rule: Rule) -> str:
    return str(rule) if re.fullmatch(FILE_STEM, str(rule)) else "Custom"
