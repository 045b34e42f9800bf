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

MODEL_NAMES = (
    "Painter",
    "WireWorld",
    "Langtons-Ant",
    "LatticeGas",
    "Ising",
    "RockPaperScissors",
    "Rho",
)
"""The rules of `models.py`. No notation spells them, so results name them."""

# Those that birth/survival notation spells.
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

# In the order of `incubate rules`.
ALL_ENTRIES = (
    *ENTRIES,
    *(Entry(name, name) for name in ("Painter", "WireWorld", "LifeHistory", "Langtons-Ant")),
    *(Entry(name, name) for name in ("LatticeGas", "Ising", "RockPaperScissors")),
    Entry("Bosco", "R5,C0,M1,S34..58,B34..45,NM", ("Bosco's Rule", "Bugs")),
    Entry("Bugsmovie", "R10,C0,M1,S123..212,B123..170,NM"),
    Entry("Globe", "R8,C0,M0,S163..223,B74..252,NM"),
    Entry("Majority", "R4,C0,M1,S41..81,B41..81,NM"),
    Entry("Majorly", "R7,C0,M1,S113..225,B113..225,NM"),
    Entry("ModernArt", "R10,C255,M1,S2..3,B3..3,NM"),
    Entry("Waffle", "R7,C0,M1,S100..200,B75..170,NM"),
    *(Entry(name, name) for name in ("LifeSuper", "LifeInvestigator")),
    *(Entry(name, name) for name in ("JvN29", "Nobili32", "Hutton32")),
    Entry("Rho", "Rho", ("Rho signalling", "Rho signaling")),
)

UNSUPPORTED = {  # A regular expression for each family's rules, in lower case.
    r"m(s,d)?[0-9]+([,;][0-9]+){15}|(margolus|critters|tron|bbm|billiard.?ball.*|single.?rot.*"
    r"|string.?thing|swap.?on.?diag|bounce.?gas|hpp.?gas|tm.?gas)": "a Margolus rule",
    r"[0-9]pca4.*": "a partitioned rule",
    r".+\|.+": "an alternating rule",
    r"[bs0-9/_][bscg0-9xyz/_]*l[eviobr]?(/[cg]?[0-9]+)?": "LifeViewer's triangular notation",
    r"3d[0-9/].*": "a 3D rule",
    r".*\.zip": "a .zip bundle as a rule",
}


def plain_name(name: str) -> str:
    """A name without the differences that do not matter."""
    return re.sub("[\\s_'\u2019-]", "", name.lower().replace("&", "and"))


BY_NAME = {
    plain_name(name): entry for entry in ALL_ENTRIES for name in (entry.name, *entry.aliases)
}
