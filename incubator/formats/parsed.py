"""What a reader finds in a file, before the user's options settle its rule, grid and position."""

from contextlib import suppress
from dataclasses import dataclass, field

from incubator.cells import NO_CELLS, Cells
from incubator.cells.span_list import from_array, from_rows
from incubator.errors import GridError, IncubatorError, Place, RuleError, warn
from incubator.formats.comments import from_prose, is_literal_mark, without_seed
from incubator.geometry import Box
from incubator.pattern import (
    Pattern,
    background_is_alive,
    cells_under,
    missing_state,
    moved_in_phase,
    require_fit,
    widened_for,
)
from incubator.rules import Rule
from incubator.rules.parser import (
    LIFE,
    built_around,
    built_in,
    innermost,
    parse,
    parse_embedded,
    parse_in_file,
    split_suffix,
)
from incubator.storage.source import LeftOut, Source
from incubator.topology import PLANE, GridRequest, Topology

B0_READINGS = ("literal", "golly")
_AS_IT_IS = GridRequest()
_MOST_LEFT_OUT = 100


@dataclass
class Parsed:
    """`cells` count from the corner of the file's box, which is at `position` if the file says."""

    source: Source
    cells: Cells = NO_CELLS
    stated_size: tuple[int, int] = (0, 0)
    position: tuple[int, int] | None = None
    generation: int = 0
    comments: list[str] = field(default_factory=list)
    rule: str = ""
    rule_offset: int | None = None
    embedded_rule: Source | None = None  # The text of that rule, if the file has it.
    highest_state_offset: int | None = None
    is_in_place: bool = False  # If so, `cells` have their true coordinates, and the box is theirs.
    has_header: bool = False  # Whether `stated_size` is from an RLE header.
    has_colours: bool = False  # Whether a state that the rule lacks is a live cell's colour.
    is_shipped: bool = False  # If so, its rule is ours, whatever rule files there are.
    is_array: bool = False  # If so, its box is meant as a whole grid.
    may_be_gollys: bool = False  # If so, under B0 it may list the cells unlike the background.
    left_out: tuple[LeftOut, ...] = ()  # Besides what its source left out.

    def leave_out(self, what: str, is_remark: bool = False) -> None:
        """Record that the file has something which its pattern will not."""
        if (item := LeftOut(what, is_remark)) not in self.left_out[-1:]:
            self.left_out = (*self.left_out[:_MOST_LEFT_OUT], item)

    @property
    def size(self) -> tuple[int, int]:
        """The file's box, grown to hold every cell."""
        box = self.cells.bounds
        if self.is_in_place:
            return box.width, box.height
        return max(self.stated_size[0], box.right + 1), max(self.stated_size[1], box.bottom + 1)

    def own_grid(self) -> Topology:
        suffix = split_suffix(self.rule)[1]
        try:
            return PLANE if suffix is None else Topology.parse(suffix)
        except IncubatorError as error:
            raise self._placed(error, self.rule_offset) from None

    def own_rule(self) -> Rule:
        try:
            if embedded := self.embedded_rule:
                return built_around(self._rule_name, lambda _: parse_embedded(embedded))
            name = self._rule_name or LIFE
            return built_in(name) if self.is_shipped else parse_in_file(name, self.source)
        except IncubatorError as error:
            raise self._placed(error, self.rule_offset) from None

    def rule_called(self, text: str) -> Rule:
        """The rule that a user's text means for this pattern, whose file or bundle may hold it."""
        if (embedded := self.embedded_rule) and innermost(text.strip()) == innermost(
            self._rule_name
        ):
            return built_around(text.strip(), lambda _: parse_embedded(embedded))
        return parse(text, self.source.folder, self.source.member)

    @property
    def _rule_name(self) -> str:
        return split_suffix(self.rule)[0].strip()

    def pattern(
        self,
        rule: Rule | None = None,
        grid: Topology | None = None,
        request: GridRequest = _AS_IT_IS,
        b0: str | None = None,
    ) -> Pattern:
        """The pattern. `rule` and `grid` replace the file's, and `request` then alters the grid.

        `b0` says which cells a file lists, if its background would be alive and it does not say.
        """
        remarks = tuple(self.comments)
        if rule and self.embedded_rule and rule.text != f"{self.embedded_rule.text.rstrip()}\n":
            # The file's own rule is not used, but the file may have the only copy of it.
            remarks += tuple(map(from_prose, self.embedded_rule.text.strip().split("\n")))
        cells = self._cells_under(rule) if rule else self.cells
        is_own_rule, rule = not rule, rule or self.own_rule()
        if cells.highest_state >= rule.states:
            cells = self._without_colours(cells, rule)
        own_grid, size = self.own_grid(), self.size
        own_grid = own_grid if grid else widened_for(rule, own_grid)
        grid = grid and widened_for(rule, grid)
        try:
            grid = request.resolve(grid or own_grid, size)
            start = self.cells.bounds[:2] if self.is_in_place else (0, 0)
            corner = start if self.is_in_place else self.position
            if grid.has_edges and grid != own_grid:
                x, y = grid.centred(*size)
            else:
                x, y = corner or self._corner_on(own_grid)
            # With no position, the file's own corner is where a block starts.
            left, top = corner or own_grid.box[:2]
            origin = start[0] + own_grid.box.x - left, start[1] + own_grid.box.y - top
            require_fit(rule, grid)
            cells = moved_in_phase(rule, grid, cells, (x - start[0], y - start[1]), origin)
            is_marked = own_grid.is_finite and any(map(is_literal_mark, remarks))
            if is_marked:
                remarks = tuple(line for line in remarks if not is_literal_mark(line))
            is_undecided = False
            if grid.is_finite and self.may_be_gollys and not is_marked:
                if b0 == "golly" and self._has_live_background(rule, is_own_rule):
                    cells = _true_states(cells, rule, grid)
                elif not b0 and own_grid.is_finite and background_is_alive(rule, self.generation):
                    is_undecided = self._has_live_background(rule, is_own_rule)
        except IncubatorError as error:
            raise self._placed(error, None) from None
        remarks, seed = without_seed(remarks) if rule.chances else (remarks, None)
        return Pattern(cells, rule, grid, self.generation, remarks, is_undecided, seed)

    def _has_live_background(self, rule: Rule, is_own_rule: bool) -> bool:
        """The file's own rule decides that. If it is unknown here, the one given stands for it."""
        if not is_own_rule:
            with suppress(IncubatorError):
                rule = self.own_rule()
        is_gollys = rule.is_uniform or rule.is_wide  # No file under another can be Golly's.
        return is_gollys and background_is_alive(rule, self.generation)

    def _cells_under(self, rule: Rule) -> Cells:
        if rule.states == 2 <= self.cells.highest_state:
            with suppress(IncubatorError):  # The file's own rule need not be known.
                cells = cells_under(rule, self.cells, self.own_rule())
                self.leave_out("its states above 1")
                return cells
        return self.cells

    def _without_colours(self, cells: Cells, rule: Rule) -> Cells:
        """MCell colours live cells by age. In any other file, such a state is an error."""
        error = self._placed(missing_state(cells.highest_state, rule), self.highest_state_offset)
        if not self.has_colours:
            raise error
        warn(f"{error.message}; as in Golly, any higher state is read as 1", error.place)
        self.leave_out("its cells' colours")
        rows = cells.listed().to_rows()
        rows[rows[:, 2] >= rule.states, 2] = 1
        return from_rows(rows)

    def _corner_on(self, grid: Topology) -> tuple[int, int]:
        """Where the box of a file with no position goes, on the grid that the file names.

        Golly centres the size in an RLE header, or starts at the grid's corner if that is 0 or too
        large. If that would put a cell outside the grid, the cells' true size is centred instead.
        """
        if grid.has_edges and self.has_header:
            stated = Box(*grid.centred(*self.stated_size), *self.stated_size)
            x, y = stated[:2] if all(self.stated_size) and grid.holds(stated) else grid.box[:2]
            if grid.holds(self.cells.bounds.moved(x, y)):
                return x, y
        return grid.centred(*self.size)

    def _placed(self, error: IncubatorError, offset: int | None) -> IncubatorError:
        """The error, with a place in this file unless it has one in another."""
        line = self.source.first_line if self.source.first_line > 1 else 0
        here = Place(self.source.name, line) if offset is None else self.source.place(offset)
        error.place = error.place or here
        return error


def _true_states(cells: Cells, rule: Rule, grid: Topology) -> Cells:
    """From the cells that are unlike a live background."""
    if grid.kind == "bordered":
        message = "beyond a wall, Golly's cells follow the live background and ours are dead"
        raise GridError(f"`b0=golly` needs a grid with no walls: {message}")
    if rule.states > 2:
        raise RuleError(f"`b0=golly` needs a rule of two states, and {rule} has {rule.states}")
    states = cells.states(grid.box)
    states ^= 1
    return from_array(states, grid.box.x, grid.box.y)
