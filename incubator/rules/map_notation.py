"""Golly's MAP notation: the table itself, in base64."""

import base64

import numpy as np

from incubator.rules.birth_survival import take_states
from incubator.rules.cursor import Cursor
from incubator.rules.neighbourhood import CENTRE_BIT, NEIGHBOURHOODS, PATCHES, bits
from incubator.rules.rule import Rule

LOOKS_LIKE = "map"

_LENGTHS = {"moore": 86, "hexagonal": 22, "von-neumann": 6}


def parse(text: str) -> Rule:
    cursor = Cursor(text)
    cursor.take("MAP")
    for neighbourhood, length in _LENGTHS.items():  # noqa: B007
        # A slash is also a digit of base64, so only the length says where the table ends.
        if digits := cursor.take(rf"[a-z0-9+/]{{{length}}}(?=(?:==)?(?:/[0-9]+)?$)"):
            break
    else:
        cursor.take("[a-z0-9+/]*")
        cursor.take(r"\S")
        raise cursor.error("86, 22 or 6 characters of base64, ending")
    cursor.take("==")
    states = take_states(cursor) if cursor.take("/") else 2

    listed = np.unpackbits(np.frombuffer(base64.b64decode(digits + "=="), np.uint8))
    _, position_of_patch = _listed_patches(neighbourhood)
    table = bytes(listed[position_of_patch])
    return Rule(spell(table, states, neighbourhood), table, states, neighbourhood)


def spell(table: bytes, states: int, neighbourhood: str) -> str:
    patches, _ = _listed_patches(neighbourhood if neighbourhood in _LENGTHS else "moore")
    digits = base64.b64encode(bytes(np.packbits([table[patch] for patch in patches])))
    return f"MAP{digits.decode().rstrip('=')}" + (f"/{states}" if states > 2 else "")


def _listed_patches(neighbourhood: str) -> tuple[list[int], list[int]]:
    """The patches that a MAP lists, and for each of all 512 its place in that list."""
    seen = bits(NEIGHBOURHOODS[neighbourhood]) | CENTRE_BIT
    patches, places = np.unique([patch & seen for patch in PATCHES], return_inverse=True)
    return patches.tolist(), places.tolist()
