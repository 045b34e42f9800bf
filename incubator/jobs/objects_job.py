"""Listing the objects of each pattern in turn."""

from typing import Any

from incubator import interrupts
from incubator.analysis.objects import Part, objects
from incubator.formats.apgcode import common_name
from incubator.jobs.input_job import InputJob
from incubator.jobs.reporter import Reporter
from incubator.jobs.runner import Sink
from incubator.jobs.sources import Input, Inputs
from incubator.jobs.tables import Table
from incubator.storage import files

COLUMNS = (
    *("name", "apgcode", "common_name", "kind", "period", "displacement"),
    *("population", "x", "y", "width", "height"),
)


def row_of(item: Input, part: Part) -> list[Any]:
    """A value for each of `COLUMNS`."""
    code, kind, period, displacement, pattern = part
    name = common_name(code, pattern.rule) or None
    return [item.name, code, name, kind, period, displacement, pattern.population, *pattern.bounds]


class PartSink(Sink):
    """`place` starts with the number of patterns that it has taken."""

    place = 0, 0

    def take(self, item: Input, parts: list[Part]) -> None:
        raise NotImplementedError


class PartTable(Table, PartSink):
    def __init__(self, target: str, reporter: Reporter) -> None:
        super().__init__(target, reporter)
        self.place, self.columns = (0, 0), COLUMNS

    def take(self, item: Input, parts: list[Part]) -> None:
        if parts:
            self.add([row_of(item, part) for part in parts])

    def finish(self) -> None:
        if self.place[0] and not self.count:  # Empty patterns still get a table, of no rows.
            self.add([])
            self.count = 1
        super().finish()


class ObjectsJob(InputJob):
    def __init__(self, inputs: Inputs, sink: PartSink) -> None:
        super().__init__(inputs, ("objects", sink.path and sink.path.name))
        files.reserved(self.reads, {"output": sink.path})
        self._sink, self.sinks = sink, [sink]

    def is_done(self, index: int) -> bool:
        return self._sink.place[0] > index

    def do(self, index: int, item: Input) -> None:
        pattern = self.load(index, item)
        with interrupts.allowed():
            parts = objects(pattern)
        self._sink.place = index + 1, 0
        self._sink.take(item, parts)
