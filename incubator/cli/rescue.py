"""Saving the state that a run reached when it cannot finish, and saying how to go on from it."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from incubator.cli import signals
from incubator.cli.destination import Destination
from incubator.cli.start import Input
from incubator.engines.spacetime import Spacetime
from incubator.errors import IncubatorError
from incubator.formats import table
from incubator.formats.draft import Style
from incubator.limits import memory_limit, usable_memory
from incubator.pattern import Pattern
from incubator.storage import files


class Resumable(Protocol):
    """A run of any kind, and the state that it could go on from."""

    start: Pattern

    @property
    def generation(self) -> int: ...

    def pattern(self) -> Pattern: ...


class Rescue(NamedTuple):
    destination: Destination
    item: Input
    every: int | None
    options: list[str]  # What a run that goes on must be told again.

    def save(
        self, run: Resumable, last: int, history: Spacetime | None, failure: BaseException
    ) -> str | None:
        """Save beside the output file, and give the advice to print."""
        if self.destination.is_stream or run.generation == run.start.generation:
            return None
        output = self.destination.path(self.item.name, last, last)
        stem = table.stem_and_extension(output)[0]
        # A second Ctrl-C must not cost the work that the first one is saving.
        with suppress(signals.Interrupted), signals.held_back(), memory_limit(usable_memory()):
            try:
                reached = history.diagram() if history else run.pattern()
                chosen = table.for_keeping(reached)
                name = f"{stem}.gen{reached.generation}{chosen.extensions[0]}"
                saved = files.unused(output.with_name(name))
                files.save(saved, chosen.chunks(reached, Style()))
            except IncubatorError as error:
                return f"the state reached could not be saved: {error}"
        if history:
            return f"saved the diagram as far as generation {reached.generation} in {saved}"
        # If the format has refused the final result, it would only refuse it again.
        is_refused = run.generation == last and isinstance(failure, IncubatorError)
        command = self._command(saved, run, last, is_refused)
        return f"saved generation {run.generation} in {saved}; to go on, run: {command}"

    def _command(self, saved: Path, run: Resumable, last: int, is_refused: bool) -> str:
        destination = self.destination
        # The saved file has only the name of a rule that came from a file.
        rule = ["-R", run.start.rule.file] if run.start.rule.file else []
        words = ["incubate", "-i", str(saved), *rule]
        if is_refused:
            return shlex.join([*words, "--stop-at", str(last)])

        before = ""
        to_next = (run.start.generation - run.generation) % (self.every or 1)
        if destination.is_numbered and 0 < to_next < last - run.generation:
            # --every counts from where a run starts, so first get back in step with the series.
            before, words = shlex.join([*words, "-n", str(to_next)]) + " | ", ["incubate", *rule]
        template = destination.template or ""
        words += ["--stop-at", str(last), "-o", template.replace("{name}", self.item.name)]
        if not destination.format:
            words += ["--to", table.rewritable(self.item.format).names[0]]
        return before + shlex.join(words + self.options)
