"""Birth/survival rules on triangles, in LifeViewer's notation: `B456/S34L`.

A cell with x + y odd points up, and has the neighbours below. Any other has them upside down.

      O F O          E shares an edge,
    O E ^ E O        F is the far triangle across a corner,
    F O E O F        and O is one of the two beside that.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace

from incubator.geometry import Transform
from incubator.rules.cursor import Cursor
from incubator.rules.neighbourhood import Offset
from incubator.rules.period import CHECKERBOARD
from incubator.rules.rule import Rule
from incubator.rules.words import Description, Translate, either, fading, fates

_EDGE = (-1, 0), (1, 0), (0, 1)
_FAR = (0, -1), (-2, 1), (2, 1)
_OUTER = (-1, -1), (1, -1), (-2, 0), (2, 0), (-1, 1), (1, 1)
NEIGHBOURS: dict[str, tuple[Offset, ...]] = {
    "L": _EDGE + _FAR + _OUTER,
    "LE": _EDGE,
    "LV": _FAR + _OUTER,
    "LI": _EDGE + _FAR,
    "LO": _OUTER,
    "LB": _EDGE + _OUTER,
    "LR": _FAR,
}
_COUNTS = "0123456789xyz"


@dataclass(frozen=True, repr=False)
class TriangularRule(Rule):
    """A cell counts state 1 among the `NEIGHBOURS` of `suffix`, and ages as in Generations."""

    suffix: str
    births: tuple[int, ...]
    survivals: tuple[int, ...]

    engines = ("dense", "tiles", "hashlife")
    period = CHECKERBOARD
    can_alternate = True

    @property
    def neighbours(self) -> tuple[Offset, ...]:
        """The offsets that a cell counts if it points up."""
        return NEIGHBOURS[self.suffix]

    @property
    def range(self) -> int:
        return max(dx for dx, _ in self.neighbours)

    @property
    def fingerprint(self) -> Hashable:
        return self.suffix, self.births, self.survivals

    @property
    def fills_empty_space(self) -> bool:
        return 0 in self.births

    @property
    def background_alternates(self) -> bool:
        return self.fills_empty_space and len(self.neighbours) not in self.survivals

    def inverted(self, cells: bool, result: bool) -> "TriangularRule":
        most = len(self.neighbours)
        births, survivals = (
            tuple(n for n in range(most + 1) if ((most - n if cells else n) in counts) != result)
            for counts in (self.births, self.survivals)[:: -1 if cells else 1]
        )
        return replace(self, births=births, survivals=survivals)

    def offset_after(self, transform: Transform) -> tuple[int, int] | None:
        """A triangle that is turned upside down needs a place of the other kind."""
        return None if transform.swaps else (0, int(transform.sign_y < 0))

    @property
    def looks_only_along_the_row(self) -> bool:
        return False


def parse(text: str) -> TriangularRule:
    """The rule of a `text` such as `B456/S34L`, `34/456LV` or, with Generations, `B34/S34/10L`."""
    marked = re.search("L[EVIOBR]?", text.upper())
    suffix = marked[0] if marked else "L"
    cursor, most = Cursor(text), len(NEIGHBOURS[suffix])

    first = cursor.take("[bs]").upper()
    halves = [_take_counts(cursor, most)]
    slash, second = cursor.take("[/_]"), cursor.take("[bs]").upper()
    if not (slash or second):
        raise cursor.error("a neighbour count or /")
    if second and second == first:
        raise cursor.error("S" if first == "B" else "B")
    halves.append(_take_counts(cursor, most))
    births, survivals = halves if first == "B" or second == "S" else reversed(halves)

    has_suffix = cursor.take(suffix)
    states = cursor.take_states() if cursor.take("[/_][cg]?|[cg]") else 2
    if not has_suffix:
        cursor.require(suffix, "a neighbour count, or one of " + ", ".join(NEIGHBOURS))
    cursor.finish("one of the endings " + ", ".join(NEIGHBOURS))

    born, survives = ("".join(_COUNTS[count] for count in each) for each in (births, survivals))
    spelling = f"B{born}/S{survives}{f'/{states}' if states > 2 else ''}{suffix}"
    return TriangularRule(
        spelling, suffix, births, survivals, states=states, neighbourhood="triangular"
    )


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    rule = parse(spelling)
    groups = {
        _EDGE: _("the 3 that share an edge with it"),
        _FAR: _("the 3 that face it across a corner"),
        _OUTER: _("the 6 that touch a corner sideways"),
    }
    counted = [words for group, words in groups.items() if group[0] in rule.neighbours]
    births, survivals = (either([*map(str, each)], _) for each in (rule.births, rule.survivals))
    sentences = [
        _("Cells are triangles, and each counts the live ones among: {groups}.").format(
            groups=", ".join(counted)
        ),
        fates(births, survivals, _),
    ]
    if rule.states > 2:
        sentences.append(fading(rule.states - 1, _))
    kind = "birth/survival" if rule.states == 2 else "Generations"
    return Description(
        f"{kind} (triangular, {len(rule.neighbours)} neighbours)", " ".join(sentences)
    )


def _take_counts(cursor: Cursor, most: int) -> tuple[int, ...]:
    counts = set()
    while letter := cursor.take(f"[{_COUNTS}]").lower():
        if (count := _COUNTS.index(letter)) > most:
            raise cursor.error(f"a neighbour count from 0 to {most}")
        counts.add(count)
    return tuple(sorted(counts))
