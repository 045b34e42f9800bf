"""What the descriptions of all families share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

Translate: TypeAlias = Callable[[str], str]
"""It gives a phrase in the reader's language, as gettext does."""


class Description(NamedTuple):
    family: str
    words: str


def either(choices: Sequence[str], _: Translate) -> str:
    """The `choices` as a phrase such as "1, 2 or 3", in the language of `_`."""
    return _(" or ").join(filter(None, [", ".join(choices[:-1]), *choices[-1:]]))


def survival(counts: str, _: Translate) -> str:
    """That a cell survives with these `counts`, if any, as a phrase in the language of `_`."""
    return _("survives with {counts}").format(counts=counts) if counts else _("never survives")


def fates(births: str, survivals: str, _: Translate) -> str:
    """A sentence on a cell's `births` and `survivals`, given as phrases, in the language of `_`."""
    birth = _("It is born with {counts}").format(counts=births) if births else _("It is never born")
    return _("{birth}, and {survival}.").format(birth=birth, survival=survival(survivals, _))


def fading(last: int, _: Translate) -> str:
    """A sentence on the dying states, of which `last` is the highest, in the language of `_`."""
    if last == 2:
        return _("A cell that dies fades through state 2 before it can be born again.")
    words = _("A cell that dies fades through states 2 to {last} before it can be born again.")
    return words.format(last=last)
