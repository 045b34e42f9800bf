"""The rules that have names."""

import re
from typing import NamedTuple


class Entry(NamedTuple):
    name: str
    notation: str
    aliases: tuple[str, ...] = ()


# `-R 3/23` is read against this list, so adding to it would change what old commands mean.
CLASSICS = (
    Entry("Life", "B3/S23", ("Conway", "Conway's Life")),
    Entry("2x2", "B36/S125"),
    Entry("34 Life", "B34/S34", ("Life 3-4",)),
    Entry("Amoeba", "B357/S1358"),
    Entry("Assimilation", "B345/S4567"),
    Entry("Coagulations", "B378/S235678"),
    Entry("Coral", "B3/S45678"),
    Entry("Corrosion of Conformity", "B3/S124"),
    Entry("Day & Night", "B3678/S34678"),
    Entry("Diamoeba", "B35678/S5678"),
    Entry("Flakes", "B3/S012345678", ("Life without Death", "LwoD")),
    Entry("Gnarl", "B1/S1"),
    Entry("HighLife", "B36/S23"),
    Entry("InverseLife", "B0123478/S34678"),
    Entry("Long Life", "B345/S5"),
    Entry("Maze", "B3/S12345"),
    Entry("Mazectric", "B3/S1234"),
    Entry("Move", "B368/S245", ("Morley",)),
    Entry("Pseudo Life", "B357/S238"),
    Entry("Replicator", "B1357/S1357"),
    Entry("Seeds", "B2/S"),
    Entry("Serviettes", "B234/S"),
    Entry("Stains", "B3678/S235678"),
    Entry("WalledCities", "B45678/S2345"),
)

ENTRIES = (
    *CLASSICS,
    Entry("Anneal", "B4678/S35678"),
    Entry("DryLife", "B37/S23"),
    Entry("Pedestrian Life", "B38/S23"),
    Entry("Just Friends", "B2-a/S12"),
    Entry("tlife", "B3/S2-i34q"),
    Entry("Brian's Brain", "/2/3"),
    Entry("Star Wars", "345/2/4"),
)

# Each is defined in `models`, which only a run that uses one has to import.
MODEL_NAMES = (
    "Painter",
    "WireWorld",
    "LifeHistory",
    "Langtons-Ant",
    "LatticeGas",
    "Ising",
    "RockPaperScissors",
)

UNSUPPORTED = {  # A regular expression for each family's rules, in lower case.
    r"r[0-9]+,.*|[0-9]+(,[0-9]+){4}": "Larger than Life",
    r"jvn-?29|nobili-?32|hutton-?32": "von Neumann's 29-state family",
    r"(life|b[0-9].*)super": "LifeSuper",
    r"b[0-9].*history": "History, for rules other than Life,",
    r".*\.zip": "Golly's .zip bundle",
}


def plain_name(name: str) -> str:
    """A name without the differences that do not matter."""
    return re.sub("[\\s_'\u2019-]", "", name.lower().replace("&", "and"))


BY_NAME = {plain_name(name): entry for entry in ENTRIES for name in (entry.name, *entry.aliases)}
BY_NAME |= {plain_name(name): Entry(name, name) for name in MODEL_NAMES}
