"""The command that finishes a run that was stopped."""

import shlex

from incubator.cli.run_options import Output, Running
from incubator.jobs.reporter import SavedRun
from incubator.shell.options import Picture
from incubator.shell.reporter import TerminalReporter


class ResumingReporter(TerminalReporter):
    def __init__(self, running: Running, output: Output, picture: Picture, every: int | None):
        valued = {
            "--to": output.to,
            "--every": output.every,
            "--alive-char": None if output.alive_char == "O" else output.alive_char,
            "--theme": picture.theme,
            "--colors": picture.colours,
            "--cell-size": picture.cell_size,
            "--border": picture.border,
            "--update-rate": picture.update_rate,
        }
        self._options = [
            str(word) for pair in valued.items() if pair[1] is not None for word in pair
        ]
        self._options += ["--bare"] * output.bare + ["--until-stable"] * running.until_stable
        self._every = every or 1

    def advice(self, saved: SavedRun) -> str:
        return f"{super().advice(saved)}; to go on, run: {self._command(saved)}"

    def _command(self, saved: SavedRun) -> str:
        rule = ["-R", saved.rule_file] if saved.rule_file else []
        words = ["incubate", "-i", str(saved.path), *rule]
        if saved.is_refused:  # The format would only refuse the result again.
            return shlex.join([*words, "--stop-at", str(saved.last)])

        before = ""
        to_next = (saved.first - saved.generation) % self._every
        if "{gen}" in saved.output and 0 < to_next < saved.last - saved.generation:
            # --every counts from where a run starts, so first get back in step with the series.
            before, words = shlex.join([*words, "-n", str(to_next)]) + " | ", ["incubate", *rule]
        words += ["--stop-at", str(saved.last), "-o", saved.output]
        words += ["--to", saved.format] if saved.format else []
        return before + shlex.join(words + self._options)
