"""From what a file holds to the pattern that a job starts from: its rule, its grid, and edits."""

from typing import NamedTuple

from incubator.cells import NO_CELLS
from incubator.errors import ArgumentError, GridError, Place, RuleError, warn
from incubator.formats.parsed import Parsed
from incubator.geometry import Box
from incubator.jobs.reporter import Reporter
from incubator.pattern import (
    Pattern,
    require_on_grid,
    require_true_states,
    rule_period,
    widened_for,
)
from incubator.rules import Rule
from incubator.rules.parser import LIFE
from incubator.soups import DEFAULT_SIDE, seeded, soup
from incubator.topology import PLANE, GridRequest, Topology


class UnknownRuleError(ArgumentError):
    """A mistake in the settings that is seen only once a pattern has been read."""


class Setup(NamedTuple):
    """`rule`, `grid` and `seed` replace a file's, and `request` alters the grid. Edits come next.

    If the rule was given by a name, `rule_name` is looked up anew for each pattern, whose file or
    bundle may define it. Then `rule` is what the name means elsewhere, if anything.
    """

    rule: Rule | None = None
    grid: Topology | None = None
    request: GridRequest = GridRequest()
    crop: Box | None = None
    transform: str | None = None
    shift: tuple[int, int] | None = None
    added: tuple[Parsed, ...] = ()
    rule_name: str | None = None
    b0: str | None = None
    rewind: int = 0
    seed: int | None = None

    @property
    def has_edits(self) -> bool:
        return bool(self.rewind or self.crop or self.transform or self.shift or self.added)

    def rule_for(self, parsed: Parsed) -> Rule | None:
        if self.rule_name:
            try:
                return parsed.rule_called(self.rule_name)
            except RuleError as error:
                if error.place:  # The fault is in a rule file.
                    raise
                if not self.rule:
                    raise UnknownRuleError(f"`rule`: {error}") from None
        return self.rule

    def pattern(self, parsed: Parsed, reporter: Reporter) -> Pattern:
        pattern, request = (
            parsed.pattern(self.rule_for(parsed), self.grid, self.request, self.b0),
            self.request,
        )
        is_unsized = request.kind and not (request.width or request.height or self.grid)
        is_unsized = is_unsized and not parsed.is_array
        if is_unsized and pattern.topology.has_edges and not parsed.own_grid().has_edges:
            size = pattern.topology.size
            reporter.note(f"the grid is the pattern's size, {size}; `square_size` sets another")
        note_rule_file(pattern.rule, reporter)
        return self._edited(pattern)

    def blank(self, default: Topology) -> Pattern:
        """A pattern with no cells but those added, on this grid unless another is asked for."""
        return self._edited(Pattern(NO_CELLS, *self._space(default, default.box[2:])))

    def _space(self, default: Topology, size: tuple[int, int]) -> tuple[Rule, Topology]:
        rule = self.rule or Rule.parse(self.rule_name or LIFE)
        return rule, self.request.resolve(widened_for(rule, self.grid or default), size)

    def soup_space(self) -> tuple[Rule, Topology, int, int]:
        """The rule, grid, width and height of a soup."""
        rule, grid = self._space(PLANE, (DEFAULT_SIDE, DEFAULT_SIDE))
        width, height = grid.width or self.request.width, grid.height or self.request.height
        return rule, grid, width or DEFAULT_SIDE, height or DEFAULT_SIDE

    def soup(self, density: float, seed: int, one_row: bool = False) -> Pattern:
        rule, grid, width, height = self.soup_space()
        height = 1 if one_row else height
        return self._edited(soup(density, width, height, seed=seed, rule=rule, topology=grid))

    def _edited(self, pattern: Pattern) -> Pattern:
        if self.rewind:
            from incubator.analysis.rewinding import rewind  # Most runs never need it.

            pattern = rewind(pattern, self.rewind)
        if self.crop:
            pattern = pattern.crop(*self.crop)
        if self.transform:
            pattern = pattern.transform(self.transform)
        if self.shift:
            pattern = pattern.shift(*self.shift)
        for parsed in self.added:
            added = parsed.pattern(pattern.rule, b0=self.b0)
            if not pattern.b0_is_undecided:
                require_true_states(added)
            try:
                require_on_grid(added.bounds, pattern.topology)
            except GridError as error:
                raise GridError(error.message, Place(parsed.source.name)) from None
            _warn_if_out_of_phase(added, pattern, parsed.source.name)
            pattern |= added
        return pattern if self.seed is None else seeded(pattern, self.seed)


def _warn_if_out_of_phase(added: Pattern, pattern: Pattern, name: str) -> None:
    """Added cells keep their coordinates, but take the generation and the grid of the `pattern`."""
    period, own, other = rule_period(pattern), added.topology.box, pattern.topology.box
    if not period.keeps(pattern.generation - added.generation, 0, 0):
        reason = f"they are at generation {added.generation}, and it is at {pattern.generation}"
    elif not period.keeps(0, own.x - other.x, own.y - other.y):
        reason = "the rule's blocks or triangles lie otherwise on its grid"
    else:
        return
    warn(f"these cells may not run in the pattern as they do alone: {reason}", Place(name))


def note_rule_file(rule: Rule, reporter: Reporter) -> None:
    if rule.file and rule.text:
        reporter.note(f"using {rule.file}, which differs from the built-in {rule}")


def note_b0(rule: Rule, grid: Topology, reporter: Reporter) -> None:
    if rule.fills_empty_space and not rule.needs_finite_grid:
        when = "at odd generations" if rule.background_alternates else "always"
        if not (rule.is_uniform or rule.is_wide):  # Golly has no such rule to compare with.
            if not grid.has_edges:
                reporter.note(f"the background is alive {when}, and the cells unlike it are listed")
        elif grid.is_finite:
            reporter.note("B0 is applied literally on a bounded grid, unlike in Golly")
        elif not grid.has_edges:
            reporter.note(
                f"under B0 the background is alive {when}, and the cells listed are those "
                "that differ from it, as in Golly"
            )
