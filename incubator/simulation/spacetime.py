"""The history of a single row as a pattern, with generation g in row g.

`Spacetime` collects the rows of a run whose length is known. `GrowingDiagram` has no last
generation, and keeps only its latest rows.
"""

from collections import deque
from dataclasses import replace

from incubator import arguments
from incubator.cells import SpanList
from incubator.errors import EngineError
from incubator.geometry import Box
from incubator.memory import require_memory
from incubator.pattern import Pattern, require_true_states, with_cells, with_rule
from incubator.rules import Rule
from incubator.simulation import Stepper
from incubator.soups import seeded
from incubator.topology import Topology

_BYTES_PER_ROW = 600  # What Python spends on a row, however empty.


def spacetime(
    pattern: Pattern, generations: int, *, rule: Rule | str | None = None, seed: int | None = None
) -> Pattern:
    """Return the history of a `pattern` of one row, with generation g as row g.

    It runs for so many `generations`, under its own rule or `rule`, which must look only along
    the row. If that has chances, `seed` replaces the pattern's own.

    >>> print(spacetime(named("cell"), 2, rule="Rule30"))
    ..O..
    .OOO.
    OO..O
    """
    start, generations = with_rule(pattern, rule, None), arguments.generations(generations)
    history = Spacetime(seeded(start, seed), generations)
    stepper = Stepper(history.row)
    for age in range(generations + 1):
        stepper.step_to(start.generation + age)
        history.add(stepper.pattern())
    return history.diagram()


class Spacetime:
    """A diagram being collected. The caller runs `row`, and must `add` each generation of it."""

    def __init__(self, start: Pattern, generations: int) -> None:
        rule, grid, box = start.rule, start.topology, start.bounds
        require_true_states(start)
        if not rule.looks_only_along_the_row:
            raise EngineError(
                f"a spacetime diagram needs a rule that looks only along the row, such as Rule30, "
                f"and {rule.name or rule} looks up or down"
            )
        if rule.chances and not grid.width:
            raise EngineError(f"{rule} has chances, so its row needs a grid with a width")
        if box.height > 1:
            raise EngineError(f"a spacetime diagram starts from one row, not {box.height}")
        sides_move_rows = (
            grid.shift_y or grid.twisted_sides or grid.kind in ("projective", "sphere")
        )
        if sides_move_rows and grid.height > 1:
            raise EngineError(f"on the grid {grid} a row's ends join other rows; use a torus")
        self._bytes = (generations + 1) * _BYTES_PER_ROW
        require_memory(self._bytes, f"a diagram of {generations + 1:,} rows")

        self._start = start
        self._rows: list[SpanList] = []
        self._shift = 0
        kind = "bordered" if grid.kind == "bordered" else "torus"
        self._tube = Topology(kind, grid.width, 0) if grid.width else Topology()
        if grid.width:
            line = Topology(kind, grid.width, 1)
        elif rule.fills_empty_space:  # A ring as wide as the light cone has the true states.
            line = Topology("torus", max(box.width, 1) + 2 * rule.range * generations, 1)
            self._shift = line.box.x + rule.range * generations - box.x
        else:
            line = Topology()
        self.row = replace(start, packed=start.packed.moved(self._shift, -box.y), topology=line)

    def add(self, row: Pattern) -> None:
        self._bytes += 2 * row.packed.nbytes
        require_memory(self._bytes, "the spacetime diagram", held=self._bytes // 2)
        self._rows.append(row.packed.listed().moved(-self._shift, len(self._rows)))

    def go_on_from(self, diagram: Pattern) -> None:
        """Take the rows of an unfinished diagram, and make the last of them `row`."""
        box, start = diagram.bounds, self.row
        for y in range(diagram.generation - start.generation + 1):
            if y:
                self.add(self.row)
            cells = diagram.packed.cropped(Box(box.x, y, box.width, 1)).moved(self._shift, -y)
            self.row = replace(start, packed=cells, generation=start.generation + y)

    def diagram(self) -> Pattern:
        last = self._start.generation + len(self._rows) - 1
        cells = SpanList.stacked(self._rows)
        return replace(self._start, packed=cells, topology=self._tube, generation=last)


# A spacetime diagram that grows while it is watched, with no last generation.
#
# The diagram is a `Pattern` on the plane or on a tube, with generation g in the row y = g. Its own
# generation names its present row, so a run can carry on from the diagram alone.

# A rule that changes empty space has rows with no end, so on the plane it is given a ring. The
# ring has the plane's true states for this many generations.
_RING_GENERATIONS = 2048


def as_diagram(start: Pattern) -> Pattern:
    """The diagram of a pattern of one row, before any step."""
    row = Spacetime(start, _RING_GENERATIONS).row
    tube = Topology(row.topology.kind, row.topology.width, 0)
    return replace(row, packed=row.packed.moved(0, row.generation), topology=tube)


def present_row(diagram: Pattern) -> Pattern:
    """A diagram's last generation, at y = 0."""
    box, now = diagram.bounds, diagram.generation
    row = diagram.packed.cropped(Box(box.x, now, box.width, 1))
    return with_cells(diagram, row.moved(0, -now))


class GrowingDiagram:
    """A diagram that steps as a `Stepper` does, and keeps only its latest rows."""

    def __init__(self, diagram: Pattern, most_rows: int) -> None:
        self._diagram, self._most_rows = seeded(diagram), most_rows
        self._stepper = Stepper(Spacetime(present_row(self._diagram), 0).row)
        self._new_rows: deque[SpanList] = deque(maxlen=most_rows)

    @property
    def generation(self) -> int:
        return self._stepper.generation

    def step_toward(self, _generation: int) -> None:
        """Step by just one generation, since each needs its row."""
        self._stepper.step()
        row = self._stepper.pattern().packed.listed()
        self._new_rows.append(row.moved(0, self.generation))

    def pattern(self) -> Pattern:
        box, first = self._diagram.bounds, self.generation + 1 - self._most_rows
        kept = self._diagram.packed.cropped(Box(box.x, first, box.width, self._most_rows))
        cells = SpanList.stacked([kept.listed(), *self._new_rows])
        self._diagram = with_cells(self._diagram, cells, self.generation)
        self._new_rows.clear()
        return self._diagram
