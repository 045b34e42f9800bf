"""The sinks that take a run's measures, some rows at a time: its table and its chart."""

from array import array
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from incubator.errors import FormatError, printable
from incubator.jobs.outputs import Run, RunSink
from incubator.jobs.reporter import Reporter
from incubator.jobs.runner import Runner
from incubator.jobs.tables import Table
from incubator.memory import require_memory
from incubator.render import plots
from incubator.simulation import stats

_MOST_ROWS = 10**6  # Unless `every` is given.
_BYTES_PER_POINT = 80  # While matplotlib draws it.


class StatsTable(Table, RunSink):
    """If `is_named`, there may be several patterns, so each row starts with a name."""

    measures = takes_series = True
    most = _MOST_ROWS, "rows"

    def __init__(self, target: str, reporter: Reporter, is_named: bool, by_state: bool) -> None:
        super().__init__(target, reporter)
        self._is_named, self._by_state = is_named, by_state

    def begin(self, run: Run) -> None:
        rule = run.origin.rule
        columns = ("name",) * self._is_named + stats.columns(rule, self._by_state)
        if self.is_json or not self.count:
            self.columns = columns
        elif len(columns) > len(self.columns):
            raise FormatError(
                f"{rule} has more states than the table has columns for; run it first, or "
                "write a .jsonl table"
            )

    def take(self, run: Run, generation: int, result: stats.Rows) -> None:
        if lacking := len(self.columns) - self._is_named - result.shape[1]:
            result = np.pad(result, ((0, 0), (0, lacking)))
        self.took(run, generation)
        self.add_numbers(run.item.name if self._is_named else None, result)


class _Curves(NamedTuple):
    """One pattern's generations, and its populations in each of `states`, where 0 means all."""

    number: int
    name: str
    states: list[int]
    columns: "list[array[float]]"


class PopulationChart(RunSink):
    measures = takes_series = True

    def __init__(self, path: Path, by_state: bool, log: str) -> None:
        plots.require_drawable(path)
        self.path = self._path = path
        self._by_state, self._log = by_state, log
        self._curves: list[_Curves] = []
        self._points = 0

    def begin(self, run: Run) -> None:
        require_memory(run.length * _BYTES_PER_POINT, f"a chart of {run.length:,} points")

    def take(self, run: Run, generation: int, result: stats.Rows) -> None:
        plotted = result[:, len(stats.COLUMNS) :] if self._by_state else result[:, 1:2]
        points = self._points + plotted.size
        require_memory(points * _BYTES_PER_POINT, "the chart", held=16 * self._points)
        if not self._curves or self._curves[-1].number != run.number:
            states = [*range(1, run.origin.rule.states)] if self._by_state else [0]
            columns = [array("d") for _ in range(len(states) + 1)]
            self._curves.append(_Curves(run.number, printable(run.item.name), states, columns))
        for values, new in zip(self._curves[-1].columns, [result[:, 0], *plotted.T], strict=True):
            values.extend(new.tolist())
        self._points = points
        self.took(run, generation)

    def finish(self) -> None:
        curves = self._curves
        lines = [
            plots.Line(plots.label(name if len(curves) > 1 else None, state), columns[0], y)
            for _, name, states, columns in curves
            for state, y in zip(states, columns[1:], strict=True)
        ]
        if lines:
            title = curves[0].name if len(curves) == 1 else f"{len(curves):,} patterns"
            plots.draw(self._path, title, "Generation", "Population", lines, self._log)

    def saved(self) -> Any:
        curves = [(*each[:-1], [*map(array.tolist, each.columns)]) for each in self._curves]
        return {"place": self.place, "points": self._points, "curves": curves}

    def open(self, runner: Runner, saved: Any) -> None:
        super().open(runner, saved)
        if saved:
            self.place, self._points = tuple(saved["place"]), saved["points"]
            for number, name, states, columns in saved["curves"]:
                self._curves.append(_Curves(number, name, states, [array("d", x) for x in columns]))
