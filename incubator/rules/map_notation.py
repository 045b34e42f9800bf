"""Golly's MAP notation: the table itself, in base64."""

import base64

import numpy as np

from incubator.rules.cursor import Cursor
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS, patches_as_numbers
from incubator.rules.table_rule import TableRule

_LENGTHS = {"moore": 86, "hexagonal": 22, "von-neumann": 6}


def parse(text: str) -> TableRule:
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
    as_generations = bool(cursor.take("/"))
    states = cursor.take_states() if as_generations else 2

    listed = np.unpackbits(np.frombuffer(base64.b64decode(digits + "=="), np.uint8))
    table = bytes(listed[_places(neighbourhood, as_generations)])
    spelling = spell(table, states, neighbourhood)
    return TableRule(spelling, table, states=states, neighbourhood=neighbourhood)


def spell(table: bytes, states: int, neighbourhood: str) -> str:
    places = _places(neighbourhood if neighbourhood in _LENGTHS else "moore", states > 2)
    listed = np.zeros(max(places) + 1, np.uint8)
    listed[places] = list(table)
    digits = base64.b64encode(bytes(np.packbits(listed))).decode().rstrip("=")
    return f"MAP{digits}" + (f"/{states}" if states > 2 else "")


def _places(neighbourhood: str, as_generations: bool) -> list[int]:
    """For each patch, the place of its bit in a MAP.

    Cells count in reading order, except that Golly's two-state algorithms take the rows of a
    hexagonal MAP from the bottom up.
    """
    downward = -1 if neighbourhood == "hexagonal" and not as_generations else 1
    cells = sorted(
        (*NEIGHBOURHOODS[neighbourhood], CENTRE), key=lambda at: (downward * at[1], at[0])
    )
    return patches_as_numbers(*cells)
