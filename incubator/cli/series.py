"""The population and box of each generation taken, for the table of --stats and for --plot."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from incubator.cli import console
from incubator.cli.rows import Rows, open_rows
from incubator.geometry import Box
from incubator.render import plots

_COLUMNS = ("generation", "population", "x", "y", "width", "height")


class Series:
    def __init__(self, table: Rows | None, named: bool, is_plotted: bool) -> None:
        self.table, self._named, self._is_plotted = table, named, is_plotted
        self.curves: list[tuple[str, array[float], array[float]]] = []

    def begin(self, name: str) -> None:
        self._name = name
        if self._is_plotted:
            self.curves.append((console.plain(name), array("d"), array("d")))

    def add(self, generation: int, population: int, box: Box) -> None:
        if self.table:
            self.table.add((*[self._name] * self._named, generation, population, *box))
        if self._is_plotted:
            self.curves[-1][1].append(generation)
            self.curves[-1][2].append(population)


@contextmanager
def open_series(stats: str | None, plot: str | None, named: bool) -> Iterator[Series | None]:
    if plot:
        plots.require_drawable(Path(plot))
    with open_rows(stats, ("name",) * named + _COLUMNS) if stats else nullcontext() as table:
        series = Series(table, named, bool(plot))
        yield series if stats or plot else None
    if plot and (lines := [plots.Line(*curve) for curve in series.curves if curve[1]]):
        title = lines[0].label if len(lines) == 1 else f"{len(lines):,} patterns"
        plots.draw(Path(plot), title, "Generation", "Population", lines)
