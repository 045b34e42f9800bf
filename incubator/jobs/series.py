"""The measures of each generation that a run takes, for its table and its chart."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np

from incubator.errors import FormatError, printable
from incubator.jobs.reporter import Reporter
from incubator.jobs.run_options import RunOptions
from incubator.jobs.tables import Table, open_table
from incubator.render import plots
from incubator.rules import Rule
from incubator.simulation import stats


class _Curves(NamedTuple):
    """One pattern's generations, and its populations by state, or under 0 for all states."""

    name: str
    generations: "array[float]"
    populations: "dict[int, array[float]]"


class Series:
    """If `named`, there may be several patterns, so each row starts with a name."""

    def __init__(self, table: Table | None, is_plotted: bool, named: bool, by_state: bool) -> None:
        self.table, self.by_state = table, by_state
        self._is_plotted, self._named = is_plotted, named
        self._curves: list[_Curves] = []

    def begin(self, name: str, rule: Rule) -> None:
        self._name, columns = name, stats.columns(rule, self.by_state)
        columns = ("name", *columns) if self._named else columns
        if table := self.table:
            if table.is_json or not table.count:
                table.columns = columns
            elif len(columns) > len(table.columns):
                raise FormatError(
                    f"{rule} has more states than the table has columns for; run it first, or "
                    "write a .jsonl table"
                )
        if self._is_plotted:
            states = range(1, rule.states) if self.by_state else [0]
            populations = {state: array("d") for state in states}
            self._curves.append(_Curves(printable(name), array("d"), populations))

    def add(self, rows: stats.Rows) -> None:
        if not len(rows):
            return
        if self._is_plotted:
            _, generations, populations = self._curves[-1]
            generations.extend(rows[:, 0].tolist())
            plotted = rows[:, len(stats.COLUMNS) :] if self.by_state else rows[:, 1:2]
            for values, column in zip(populations.values(), plotted.T, strict=True):
                values.extend(column.tolist())
        if self.table:
            if lacking := len(self.table.columns) - self._named - rows.shape[1]:
                rows = np.pad(rows, ((0, 0), (0, lacking)))
            self.table.add_numbers(self._name if self._named else None, rows)

    def draw(self, path: Path) -> None:
        drawn = [curves for curves in self._curves if curves.generations]
        lines = [
            plots.Line(plots.label(name if len(drawn) > 1 else None, state), x, y)
            for name, x, populations in drawn
            for state, y in populations.items()
        ]
        if lines:
            title = drawn[0].name if len(drawn) == 1 else f"{len(drawn):,} patterns"
            plots.draw(path, title, "Generation", "Population", lines)


@contextmanager
def open_series(options: RunOptions, named: bool, reporter: Reporter) -> Iterator[Series]:
    if options.plot:
        plots.require_drawable(Path(options.plot))
    with open_table(options.stats, reporter) if options.stats else nullcontext() as table:
        series = Series(table, bool(options.plot), named, options.by_state)
        yield series
    if options.plot:
        series.draw(Path(options.plot))
