"""A sweep as a job, with its table and its chart."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from incubator.analysis.trials import Row
from incubator.jobs.reporter import Reporter
from incubator.jobs.runner import Job, Runner, Sink
from incubator.jobs.sweep_charts import chart_for
from incubator.jobs.sweeps import Part, Sweep
from incubator.jobs.tables import Table
from incubator.jobs.workers import Workers
from incubator.render import plots
from incubator.soups import checked_seed
from incubator.storage import files

_RESULT = slice(Row._fields.index("final_density"), Row._fields.index("grid") - len(Row._fields))
_ROWS_AT_A_TIME = 4096


class SweepChart(Sink):
    """It saves nothing, since a sweep that goes on feeds it from the table's rows."""

    def __init__(self, path: Path, log: str) -> None:
        plots.require_drawable(path)
        self._log = log
        self.path = self._path = path

    def begin(self, sweep: Sweep) -> None:
        self.chart = chart_for(sweep, self._log)

    def finish(self) -> None:
        self.chart.draw(self._path)


class SweepJob(Job):
    """With no `seed`, a sweep that goes on keeps its own, and a new one draws one."""

    def __init__(
        self,
        sweep_for: Callable[[int], Sweep],
        seed: int | None,
        output: str,
        plot: Path | None,
        log: str,
        reads: Sequence[Path],
        workers: Workers,
        reporter: Reporter,
    ) -> None:
        self._sweep_for, self._sweep, self.workers = (
            sweep_for,
            sweep_for(checked_seed(seed)),
            workers,
        )
        self._table, self._chart = Table(output, reporter), SweepChart(plot, log) if plot else None
        if self._chart:
            self._chart.begin(self._sweep)  # A chart that cannot be drawn is refused now.
        files.reserved(reads, {"output": self._table.path, "plot": plot})
        self.sinks = [*filter(None, [self._chart]), self._table]
        self.settings = Path(output).name, seed, self._sweep.identity()

    def work(self) -> None:
        sweep, table, runner = self._sweep, self._table, self.runner
        table.columns = sweep.columns
        if table.count:
            runner.reporter.note(f"going on from row {table.count:,} of {sweep.total:,}")
        if self._chart:
            self._chart.begin(sweep)
            for part in self._parts_so_far():
                self._chart.chart.add(part)
        with runner.progress("Sweeping", sweep.total, "runs") as after_step:
            for part in sweep.parts(runner.results, runner.pool.threads(), table.count):
                table.add(sweep.rows(part))
                if self._chart:
                    self._chart.chart.add(part)
                after_step(table.count)

    def _parts_so_far(self) -> Iterator[Part]:
        rows, runs = self._table.rows_so_far(), self._sweep.runs()
        while some := [*islice(rows, _ROWS_AT_A_TIME)]:
            results = (
                [None if value in ("", None) else float(value) for value in row[_RESULT]]
                for row in some
            )
            yield Part([*islice(runs, len(some))], [*results])

    def saved(self) -> Any:
        return {"seed": self._sweep.seed}

    def open(self, runner: Runner, saved: Any) -> None:
        super().open(runner, saved)
        if saved:
            self._sweep = self._sweep_for(saved["seed"])
