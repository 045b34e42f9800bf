"""Doing a job for each input in turn."""

from collections.abc import Callable, Iterator

from incubator.cli import console, signals
from incubator.cli.start import Input
from incubator.errors import IncubatorError


def run_all(job: Callable[[Input], None], items: Iterator[Input], several: bool) -> int:
    """Give the exit status. A bad pattern is reported, and the rest still run."""
    status = 0
    for item in items:
        try:
            job(item)
        except (IncubatorError, MemoryError, signals.Interrupted) as failure:
            if isinstance(failure, IncubatorError):
                console.error(
                    f"{item.name}: {failure}" if several and not failure.place else failure
                )
            elif isinstance(failure, MemoryError):
                console.error("the system has run out of memory")
            for advice in getattr(failure, "__notes__", ()):
                console.urgent(advice)
            if isinstance(failure, signals.Interrupted):
                if several:
                    console.urgent(f"stopped at {item.name}; any patterns after it were not run")
                return failure.status
            status = 1
    return status
