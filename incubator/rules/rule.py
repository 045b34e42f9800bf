"""The one value that every notation becomes."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from incubator.rules import hensel
from incubator.rules.diagram import Diagram
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS, PATCHES, bits

Colour: TypeAlias = tuple[int, int, int]


@dataclass(frozen=True, repr=False)
class Rule:
    """What becomes of a cell, given its 3×3 patch. Rules that behave alike are equal.

    `table[patch]` is 1 if the centre of that patch is alive next. With more than two `states` it is
    a Generations rule: only state 1 counts as alive, and a cell that dies passes through each
    higher state before it is empty. Any other rule has an empty table, and a `diagram`.

    `str(rule)` is Golly's spelling. A soup draws its live cells from `soup_states`, if it has any.
    """

    spelling: str = field(compare=False)
    table: bytes
    states: int = 2
    neighbourhood: str = field(default="moore", compare=False)
    diagram: Diagram | None = None
    name: str | None = field(default=None, compare=False)
    colours: tuple[tuple[int, Colour], ...] = field(default=(), compare=False)
    file: str | None = field(default=None, compare=False)
    soup_states: tuple[int, ...] = field(default=(), compare=False)

    # The modules behind these three methods make rules, so they import this one.

    @staticmethod
    def parse(text: str) -> "Rule":
        """A rule from its name, its file or any notation. `23/3` is survival/birth, as in Golly."""
        from incubator.rules.parser import parse

        return parse(text)

    @staticmethod
    def from_function(
        function: Callable[[int, Any], int],
        states: int = 2,
        neighbourhood: str = "moore",
        *,
        name: str | None = None,
        symmetric: bool = False,
        sees: Callable[[int, int], Hashable] | None = None,
    ) -> "Rule":
        """The rule in which a cell becomes `function(cell, neighbours)`.

        `neighbourhood` is moore, hexagonal, von-neumann or one-dimensional. Neighbours come
        clockwise from the north, or west then east. The function is called once for every case.
        There are fewer cases if it is `symmetric`, so that their order does not matter, or if a
        cell only `sees(state, index)` of its neighbour at each index, which it then gets instead.
        """
        from incubator.rules.function import from_function

        return from_function(function, states, neighbourhood, name, symmetric, sees)

    def export(self) -> str:
        """The text of a Golly `.rule` file for this rule."""
        from incubator.rules.rule_file import export

        return export(self)

    def __str__(self) -> str:
        return self.spelling

    def __repr__(self) -> str:
        return f"<Rule {self.spelling}>"


def from_diagram(name: str, diagram: Diagram, neighbourhood: str) -> Rule:
    """The rule in its one form: as a table if a table can say it, so that equal rules are equal."""
    table = diagram.two_state_table()
    if Diagram.from_table(table, diagram.states) == diagram:
        return Rule(name, table, diagram.states, neighbourhood, name=name)
    return Rule(name, b"", diagram.states, neighbourhood, diagram, name)


def diagram_of(rule: Rule) -> Diagram:
    return rule.diagram or Diagram.from_table(rule.table, rule.states)


def soup_states(rule: Rule) -> Sequence[int]:
    return rule.soup_states or range(1, rule.states)


def fills_empty_space(rule: Rule) -> bool:
    """Whether a cell with nothing around it comes alive, as under B0."""
    return bool(rule.diagram.in_empty_space() if rule.diagram else rule.table[0])


def has_apgcodes(rule: Rule) -> bool:
    """Whether its objects are plain live cells in empty space."""
    return rule.states == 2 and not fills_empty_space(rule)


def is_isotropic(rule: Rule) -> bool:
    """Whether this is a table that treats every rotation and reflection of a patch alike."""
    return bool(rule.table) and all(
        len({rule.table[patch | centre] for patch in patches}) == 1
        for patches in hensel.classes().values()
        for centre in (0, CENTRE_BIT)
    )


def by_count(table: bytes, neighbourhood: str) -> dict[tuple[int, int], int] | None:
    """The table keyed by the centre and its number of live neighbours, if only those matter."""
    if not table:
        return None
    around = bits(NEIGHBOURHOODS[neighbourhood])
    outcomes: dict[tuple[int, int], int] = {}
    for patch in PATCHES:
        key = int(patch & CENTRE_BIT != 0), (patch & around).bit_count()
        if outcomes.setdefault(key, table[patch]) != table[patch]:
            return None
    return outcomes
