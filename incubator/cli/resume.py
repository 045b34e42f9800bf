"""The command that finishes a run that was stopped."""

import re
import shlex
import signal
import sys
from contextlib import suppress

from incubator.cli.run_options import Output, Running
from incubator.errors import FileError
from incubator.interrupts import Interrupted
from incubator.jobs.reporter import SavedRun
from incubator.shell.console import TerminalReporter
from incubator.shell.options import Picture, as_words
from incubator.shell.start import Start
from incubator.storage import files


class ResumingReporter(TerminalReporter):
    """The command keeps each option that was given, unless going on needs another value."""

    def __init__(self, start: Start, running: Running, output: Output, picture: Picture) -> None:
        self._given = start, running, output, picture

    def advice(self, saved: SavedRun, cause: BaseException) -> str:
        command = _quoted(["incubate", *self._words(saved, cause)])
        stdin = " with the same stdin" * (not saved.alone and self._given[0].reads_stdin)
        text = f"{super().advice(saved, cause)}; to go on{stdin}, run: {command}"
        if isinstance(cause, Interrupted) and cause.number == getattr(signal, "SIGHUP", None):
            with suppress(FileError):  # The terminal that would show it has gone.
                path = files.unused(saved.path.with_suffix(".txt"))
                files.save(path, [f"{text}\n".encode(errors="surrogateescape")])
        return text

    def _words(self, saved: SavedRun, cause: BaseException) -> list[str]:
        start, running, output, picture = self._given
        running = running._replace(resume=str(saved.checkpoint) if saved.checkpoint else None)
        if not isinstance(cause, KeyboardInterrupt):  # These may be what ended it.
            running = running._replace(max_memory=None, engine="auto")
        if alone := saved.alone:
            start = Start(input_files=[str(saved.path)], rule=alone.rule_file)
            running = running._replace(
                generations=None,
                stop_at=str(alone.last),
                until_stable=alone.is_settling,
                spacetime=running.spacetime and bool(saved.checkpoint),
            )
            output = output._replace(output=alone.output, both=None, to=alone.format)
            if not alone.measures:
                output = output._replace(stats=None, plot=None, by_state=False)
            if not saved.checkpoint:
                output = output._replace(every=None)
        else:  # The checkpoint names the files, which may be very many.
            start = start._replace(files=None, input_files=None)
            output = output._replace(output=output.output or output.both, both=None)
        return [word for group in (start, running, output, picture) for word in as_words(group)]


def _quoted(words: list[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    # Double quotes are the only kind that both cmd and PowerShell take, and no file name has any.
    return " ".join(word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{word}"' for word in words)
