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
