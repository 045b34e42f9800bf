"""The measures of each generation that a run takes, for its table and its chart."""

from array import array
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from incubator.errors import FormatError, printable
from incubator.jobs.checkpoint import Checkpoint, Curves, Underway
from incubator.jobs.reporter import Reporter
from incubator.jobs.run_options import RunOptions
from incubator.jobs.tables import Table, open_table
from incubator.memory import require_memory
from incubator.render import plots
from incubator.rules import Rule
from incubator.simulation import stats

_BYTES_PER_POINT = 80  # While matplotlib draws it.


class Series:
    """If `named`, there may be several patterns, so each row starts with a name."""

    def __init__(
        self, table: Table | None, curves: list[Curves] | None, named: bool, by_state: bool
    ) -> None:
        self.table, self.by_state = table, by_state
        self._curves, self._named = curves, named
        self._points = sum(len(each.states) * len(each.columns[0]) for each in curves or ())
        self.is_whole = False  # Set once all the rows have come.

    @property
    def is_wanted(self) -> bool:
        return self._curves is not None or not (self.table and self.table.failure)

    def begin(self, run: Underway, rule: Rule) -> None:
        self._run, columns = run, stats.columns(rule, self.by_state)
        columns = ("name", *columns) if self._named else columns
        if table := self.table:
            if table.is_json or not table.count:
                table.columns = columns
            elif len(columns) > len(table.columns):
                raise FormatError(
                    f"{rule} has more states than the table has columns for; run it first, or "
                    "write a .jsonl table"
                )
        if self._curves is not None and run.measured < 0:
            states = [*range(1, rule.states)] if self.by_state else [0]
            values = [array("d") for _ in range(len(states) + 1)]
            self._curves.append(Curves(printable(run.name), states, values))

    def add(self, rows: stats.Rows) -> None:
        """Those that a stopped run had already added are left out."""
        if len(rows) and rows[0, 0] <= self._run.measured:
            rows = rows[rows[:, 0] > self._run.measured]
        if not len(rows):
            return
        if self._curves:
            self._points += len(rows) * len(self._curves[-1].states)
            plotted = rows[:, len(stats.COLUMNS) :] if self.by_state else rows[:, 1:2]
            for values, new in zip(self._curves[-1].columns, [rows[:, 0], *plotted.T], strict=True):
                values.extend(new.tolist())
        if self.table:
            if lacking := len(self.table.columns) - self._named - rows.shape[1]:
                rows = np.pad(rows, ((0, 0), (0, lacking)))
            self.table.add_numbers(self._run.name if self._named else None, rows)
        self._run.measured = rows.item(-1, 0)
        require_memory(self._points * _BYTES_PER_POINT, "the chart", held=16 * self._points)

    def draw(self, path: Path) -> None:
        drawn = [curves for curves in self._curves or () if curves.columns[0]]
        lines = [
            plots.Line(
                plots.label(each.name if len(drawn) > 1 else None, state), each.columns[0], y
            )
            for each in drawn
            for state, y in zip(each.states, each.columns[1:], strict=True)
        ]
        if lines:
            title = drawn[0].name if len(drawn) == 1 else f"{len(drawn):,} patterns"
            plots.draw(path, title, "Generation", "Population", lines)


@contextmanager
def open_series(
    options: RunOptions, named: bool, checkpoint: Checkpoint, is_essential: bool, reporter: Reporter
) -> Iterator[Series]:
    """The table and the chart are each finished even if the other fails."""
    if options.plot:
        plots.require_drawable(Path(options.plot))
    with ExitStack() as stack:
        table = None
        if options.stats:
            opened = open_table(options.stats, reporter, checkpoint.rows, is_essential=is_essential)
            table = stack.enter_context(opened)
        series = Series(table, checkpoint.curves if options.plot else None, named, options.by_state)
        try:
            yield series
        finally:
            if table:
                table.is_cut_short = not series.is_whole
            try:
                stack.close()
            finally:
                if options.plot and series.is_whole:
                    series.draw(Path(options.plot))
