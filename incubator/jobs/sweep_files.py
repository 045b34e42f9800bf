"""A sweep's files: its table, its chart, and the journal from which it can go on."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path

from incubator.analysis.trials import Row
from incubator.jobs.checkpoint import Rows
from incubator.jobs.journal import Journal
from incubator.jobs.reporter import Reporter
from incubator.jobs.sources import STANDARD_STREAM
from incubator.jobs.sweep import SweepJob
from incubator.jobs.sweep_charts import chart_for
from incubator.jobs.tables import open_table, partial_name
from incubator.jobs.workers import Workers
from incubator.soups import checked_seed
from incubator.storage import files

_RESULT_STARTS = Row._fields.index("final_density")


def write_sweep(
    job_for: Callable[[int], SweepJob],
    seed: int | None,
    workers: Workers,
    output: str,
    plot: Path | None,
    reporter: Reporter,
) -> None:
    """With no `seed`, a sweep that goes on keeps its own, and a new one draws one."""
    job, journal = job_for(checked_seed(seed)), None
    if output != STANDARD_STREAM and not files.is_stream(Path(output)):
        files.require_writable(Path(output))
        journal = Journal(Path(output), chain([seed], job.settings()))
    if journal and journal.seed is not None:
        job = job_for(journal.seed)
        reporter.note(f"going on from {journal.path}")
    known = journal.parts(len(job.columns) - _RESULT_STARTS, job.total) if journal else ()
    chart = chart_for(job) if plot else None
    # A sweep that goes on makes its earlier rows again, from the journal.
    rows = (
        Rows(file=str(partial_name(Path(output)))) if journal and journal.seed is not None else None
    )

    progress = reporter.progress("Sweeping", job.total, "runs", prints=output == STANDARD_STREAM)
    try:
        with open_table(output, reporter, rows) as table, progress as show:
            table.columns = job.columns
            for part in job.parts(workers, known):
                if journal and part.is_new:
                    journal.add(job.seed, part.results)
                table.add(part.rows())
                if chart:
                    chart.add(part)
                show(table.count)
        if chart and plot:
            chart.draw(plot)
    except BaseException:
        if journal and journal.path.exists():
            reporter.note(f"the same command goes on from {journal.path}")
        raise
    if journal:
        journal.remove()
