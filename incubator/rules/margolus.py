"""Margolus rules, which replace 2×2 blocks whose corners move by (1, 1) in each generation.

A block is numbered by the sum of its live cells:

    1 2
    4 8
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from incubator.geometry import Transform
from incubator.rules.cursor import Cursor
from incubator.rules.in_turn import InTurn
from incubator.rules.period import Period
from incubator.rules.rule import Rule
from incubator.rules.words import Description, Translate

BLOCKS = range(16)
FULL = BLOCKS[-1]


@dataclass(frozen=True, repr=False)
class BlockRule(Rule):
    """One turn of a Margolus rule: block n becomes `table[n]`. Blocks start at `offset`."""

    table: bytes
    offset: int

    range = 1
    engines = ("dense", "tiles", "hashlife")
    period = Period(x=2, y=2)
    can_alternate = True

    @property
    def origin(self) -> int:
        return self.offset

    @property
    def fingerprint(self) -> Hashable:
        return "blocks", self.table, self.offset

    @property
    def fills_empty_space(self) -> bool:
        return self.table[0] != 0

    @property
    def needs_finite_grid(self) -> bool:
        """Empty space that becomes anything but wholly dead or wholly alive is no background."""
        return self.fills_empty_space and not (
            self.table[0] == FULL and self.table[FULL] % FULL == 0
        )

    @property
    def background_alternates(self) -> bool:
        return self.table[0] == FULL and self.table[FULL] == 0

    def inverted(self, cells: bool, result: bool) -> "BlockRule":
        table = bytes(self.table[block ^ FULL * cells] ^ FULL * result for block in BLOCKS)
        return replace(self, table=table)

    def offset_after(self, transform: Transform) -> tuple[int, int]:
        """A mirror takes a block's first cell to the place of its last."""
        return int(transform.sign_x < 0), int(transform.sign_y < 0)

    @property
    def looks_only_along_the_row(self) -> bool:
        return False


def parse(text: str) -> Rule:
    """The rule of a `text` such as `M0,8,4,3,…`, or MCell's `MS,D0;8;4;3;…`."""
    entries = _read(text)
    spelling = "M" + ",".join(map(str, entries))
    turns = (BlockRule(spelling, bytes(entries), at, neighbourhood="margolus") for at in (0, 1))
    return InTurn.of(spelling, *turns)


def describe(spelling: str, _: Translate) -> Description:
    """The family of the rule with this `spelling`, and its meaning in the language of `_`."""
    entries = _read(spelling)
    changes = ", ".join(f"{old} -> {new}" for old, new in enumerate(entries) if old != new)
    words = _(
        "The cells lie in 2x2 blocks, which move by (1, 1) in each generation. A block's number is "
        "the sum of its live cells: 1 and 2 above, 4 and 8 below. These blocks change: {changes}."
    )
    sentences = [words.format(changes=changes or _("nothing"))]
    if len({*entries}) == len(BLOCKS):
        sentences.append(_("It is reversible."))
    if all(old.bit_count() == new.bit_count() for old, new in enumerate(entries)):
        sentences.append(_("It conserves the number of live cells."))
    return Description("Margolus (2x2 blocks)", " ".join(sentences))


def _read(text: str) -> list[int]:
    cursor, entries = Cursor(text), list[int]()
    cursor.require(r"M(?:\s*S\s*,\s*D)?", "M")
    for block in BLOCKS:
        if block:
            cursor.require("[,;]", f"a comma, and 16 numbers in all, not {block},")
        entries.append(cursor.take_number("a block", 0, FULL))
    cursor.finish("the end of the rule, after its 16 numbers,")
    return entries
