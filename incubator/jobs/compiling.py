"""Filling the compile cache ahead of any job."""

from incubator.errors import EngineError
from incubator.jobs.reporter import SILENT, Reporter
from incubator.kernels import MOST_WEAVE, kernel_for
from incubator.limits import usable_cores
from incubator.native import ahead, cache
from incubator.rules.parser import LIFE, built_in
from incubator.storage.files import reporting


def compile_all(reporter: Reporter = SILENT) -> int:
    """Compile every driver and Life's kernels, and say how many drivers were not yet cached."""
    missing = ahead.missing_versions()
    if missing:
        with reporting("write", str(cache.folder())):
            cache.require_writable()
    with reporter.progress("Compiling", len(missing), "parts") as show:
        show(0)
        for done, _ in enumerate(ahead.compile_each(missing, usable_cores()), 1):
            show(done)
    if left := ahead.missing_versions():
        name = f"{left[0].module}.{left[0].name}"
        raise EngineError(f"{name} could not be compiled, or not stored in {cache.folder()}")
    for weave in range(1, MOST_WEAVE + 1):
        kernel_for(built_in(LIFE), weave)
    return len(missing)
