"""What a job reports, shown on the terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager

from incubator.jobs.reporter import Reporter, Timing
from incubator.shell import console
from incubator.shell.progress import Bar


class TerminalReporter(Reporter):
    def note(self, message: str) -> None:
        console.note(message)

    def finished(self, timing: Timing) -> None:
        if console.verbosity == console.VERBOSE:
            console.urgent(
                f"{timing.name}: {timing.generations:,} generations in {timing.stepping:.3f} s "
                f"(engine {timing.engines}, threads {timing.threads}); "
                f"reading {timing.reading:.3f} s, writing {timing.writing:.3f} s"
            )

    @contextmanager
    def progress(
        self, label: str, total: int, unit: str = "generations", *, prints: bool = False
    ) -> Iterator[Callable[[int], None]]:
        is_in_the_way = prints and console.is_terminal(sys.stdout)
        with closing(Bar(label, total, not is_in_the_way, unit)) as bar:
            yield bar.show

    def write(self, chunks: Iterable[bytes]) -> None:
        super().write(console.for_stdout(chunks))


TERMINAL = TerminalReporter()
