"""The one value that every notation becomes."""

from dataclasses import dataclass, field

from incubator.rules import hensel
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS, PATCHES, bits


@dataclass(frozen=True, repr=False)
class Rule:
    """What becomes of a cell, given its 3×3 patch. Rules that behave alike are equal.

    `table[patch]` is 1 if the centre of that patch is alive next. With more than two `states` it is
    a Generations rule: only state 1 counts as alive, and a cell that dies passes through each
    higher state before it is empty. `str(rule)` is Golly's spelling.
    """

    spelling: str = field(compare=False)
    table: bytes
    states: int = 2
    neighbourhood: str = field(default="moore", compare=False)
    name: str | None = field(default=None, compare=False)

    @staticmethod
    def parse(text: str) -> "Rule":
        """A rule from its name or any notation. `23/3` is survival/birth, as in Golly."""
        from incubator.rules.parser import parse  # The parsers make rules, so they import this.

        return parse(text)

    def __str__(self) -> str:
        return self.spelling

    def __repr__(self) -> str:
        return f"Rule.parse({self.spelling!r})"


def fills_empty_space(rule: Rule) -> bool:
    """Whether a cell with nothing around it comes alive, as under B0."""
    return bool(rule.table[0])


def is_isotropic(rule: Rule) -> bool:
    """Whether the rule treats every rotation and reflection of a patch alike."""
    return all(
        len({rule.table[patch | centre] for patch in patches}) == 1
        for patches in hensel.classes().values()
        for centre in (0, CENTRE_BIT)
    )


def by_count(table: bytes, neighbourhood: str) -> dict[tuple[int, int], int] | None:
    """The table keyed by the centre and its number of live neighbours, if only those matter."""
    around = bits(NEIGHBOURHOODS[neighbourhood])
    outcomes: dict[tuple[int, int], int] = {}
    for patch in PATCHES:
        key = int(patch & CENTRE_BIT != 0), (patch & around).bit_count()
        if outcomes.setdefault(key, table[patch]) != table[patch]:
            return None
    return outcomes
