"""The rules that have names."""

import re
from typing import NamedTuple


class NamedRule(NamedTuple):
    name: str
    notation: str
    aliases: tuple[str, ...] = ()


# `-R 3/23` is read against this list, so adding to it would change what old commands mean.
CLASSICS = (
    NamedRule("Life", "B3/S23", ("Conway", "Conway's Life")),
    NamedRule("2x2", "B36/S125"),
    NamedRule("34 Life", "B34/S34", ("Life 3-4",)),
    NamedRule("Amoeba", "B357/S1358"),
    NamedRule("Assimilation", "B345/S4567"),
    NamedRule("Coagulations", "B378/S235678"),
    NamedRule("Coral", "B3/S45678"),
    NamedRule("Corrosion of Conformity", "B3/S124"),
    NamedRule("Day & Night", "B3678/S34678"),
    NamedRule("Diamoeba", "B35678/S5678"),
    NamedRule("Flakes", "B3/S012345678", ("Life without Death", "LwoD")),
    NamedRule("Gnarl", "B1/S1"),
    NamedRule("HighLife", "B36/S23"),
    NamedRule("InverseLife", "B0123478/S34678"),
    NamedRule("Long Life", "B345/S5"),
    NamedRule("Maze", "B3/S12345"),
    NamedRule("Mazectric", "B3/S1234"),
    NamedRule("Move", "B368/S245", ("Morley",)),
    NamedRule("Pseudo Life", "B357/S238"),
    NamedRule("Replicator", "B1357/S1357"),
    NamedRule("Seeds", "B2/S"),
    NamedRule("Serviettes", "B234/S"),
    NamedRule("Stains", "B3678/S235678"),
    NamedRule("WalledCities", "B45678/S2345"),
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
    NamedRule("Anneal", "B4678/S35678"),
    NamedRule("DryLife", "B37/S23"),
    NamedRule("Pedestrian Life", "B38/S23"),
    NamedRule("Just Friends", "B2-a/S12"),
    NamedRule("tlife", "B3/S2-i34q"),
    NamedRule("Brian's Brain", "/2/3"),
    NamedRule("Star Wars", "345/2/4"),
)

# In the order of `incubate rules`.
ALL_ENTRIES = (
    *ENTRIES,
    *(NamedRule(name, name) for name in ("Painter", "WireWorld", "LifeHistory", "Langtons-Ant")),
    *(NamedRule(name, name) for name in ("LatticeGas", "Ising", "RockPaperScissors")),
    NamedRule("Bosco", "R5,C0,M1,S34..58,B34..45,NM", ("Bosco's Rule", "Bugs")),
    NamedRule("Bugsmovie", "R10,C0,M1,S123..212,B123..170,NM"),
    NamedRule("Globe", "R8,C0,M0,S163..223,B74..252,NM"),
    NamedRule("Majority", "R4,C0,M1,S41..81,B41..81,NM"),
    NamedRule("Majorly", "R7,C0,M1,S113..225,B113..225,NM"),
    NamedRule("ModernArt", "R10,C255,M1,S2..3,B3..3,NM"),
    NamedRule("Waffle", "R7,C0,M1,S100..200,B75..170,NM"),
    *(NamedRule(name, name) for name in ("LifeSuper", "LifeInvestigator")),
    *(NamedRule(name, name) for name in ("JvN29", "Nobili32", "Hutton32")),
    NamedRule("Rho", "Rho", ("Rho signalling", "Rho signaling")),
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
