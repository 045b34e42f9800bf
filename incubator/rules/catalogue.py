"""The rules that have names.

The names are those in use in Mirek Wojtowicz's MCell, in Golly, on LifeWiki and in Chris Rowett's
LifeViewer, whose users found and named most of these rules.

`_LISTING` has a heading for each family, and under it a line for each rule: its name, any other
names after ` = `, and after two spaces its notation, unless that is its name. It is text because a
run that names one rule then reads only as far as that rule.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple


class NamedRule(NamedTuple):
    name: str
    notation: str
    aliases: tuple[str, ...]
    family: str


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

UNSUPPORTED = {  # A regular expression for each family's rules, in lower case.
    r"3d[0-9/].*": "a 3D rule",
    r".*\.zip": "a .zip bundle as a rule",
}

_CLASSICS = 24  # `-R 3/23` is read against these, so more would change what old commands mean.
_PLAIN = str.maketrans({"&": "and"} | dict.fromkeys("_'\u2019-", ""))


def plain_name(name: str) -> str:
    """A name without the differences that do not matter."""
    return "".join(name.lower().translate(_PLAIN).split())


def entries() -> Iterator[NamedRule]:
    """Every named rule, family by family."""
    family = ""
    for line in _LISTING.splitlines():
        if line.startswith(" "):
            names, _, notation = line.strip().partition("  ")
            name, *aliases = names.split(" = ")
            yield NamedRule(name, notation or name, tuple(aliases), family)
        elif line:
            family = line.removesuffix(":")


def classics() -> list[NamedRule]:
    """The rules that a person may type as a bare pair in either order, from Life on."""
    return [*islice(entries(), _CLASSICS)]


def find(name: str) -> NamedRule | None:
    """The entry that has this `name`, in any spelling of it, or None."""
    wanted = plain_name(name)
    found = (each for each in entries() if wanted in map(plain_name, (each.name, *each.aliases)))
    return next(found, None)


_LISTING = """
Life-like, the classics:
  Life = Conway = Conway's Life = Conway's Game of Life  B3/S23
  2x2  B36/S125
  34 Life = Life 3-4  B34/S34
  Amoeba  B357/S1358
  Assimilation  B345/S4567
  Coagulations  B378/S235678
  Coral  B3/S45678
  Corrosion of Conformity  B3/S124
  Day & Night  B3678/S34678
  Diamoeba  B35678/S5678
  Flakes = Life without Death = LwoD  B3/S012345678
  Gnarl  B1/S1
  HighLife  B36/S23
  InverseLife  B0123478/S34678
  Long Life  B345/S5
  Maze  B3/S12345
  Mazectric  B3/S1234
  Move = Morley  B368/S245
  Pseudo Life  B357/S238
  Replicator  B1357/S1357
  Seeds  B2/S
  Serviettes = Persian Rug  B234/S
  Stains  B3678/S235678
  WalledCities  B45678/S2345

Life-like:
  Anneal = Vote 4/5  B4678/S35678
  AntiLife  B0123478/S01234678
  Bacteria  B34/S456
  Blinkers  B345/S2
  Castles  B3678/S135678
  Cheerios  B35678/S34567
  Dance  B34/S35
  DotLife  B3/S023
  DrighLife  B367/S23
  DryFlock  B37/S12
  DryLife  B37/S23
  DryLife without Death  B37/S012345678
  EightFlock  B3/S128
  EightLife = Pulsar Life  B3/S238
  Electrified Maze  B45/S12345
  Eppstein  B35/S236
  Feux  B1358/S0247
  Flock  B3/S12
  Forest of Ls  B168/S236
  Fredkin = Replicator 2  B1357/S02468
  Fuzz  B1/S014567
  Gems  B3457/S4568
  Gems Minor  B34578/S456
  Geology  B3578/S24678
  Grounded Life  B35/S23
  H-Trees = Christmas Life  B1/S012345678
  HighFlock  B36/S12
  HighLife without Death  B36/S012345678
  Holstein  B35678/S4678
  HoneyFlock  B38/S128
  HoneyLife  B38/S238
  Iceballs  B25678/S5678
  Invertamaze  B028/S0124
  IronFlock  B36/S128
  IronLife  B36/S238
  Land Rush  B36/S234578
  Life SkyHigh  B368/S236
  Live Free or Die  B2/S0
  Logarithmic replicator rule  B36/S245
  LowDeath  B368/S238
  LowDeath without death  B368/S012345678
  LowFlockDeath  B368/S128
  LowLife  B3/S13
  Maze with Mice  B37/S12345
  Mazectric with Mice  B37/S1234
  Neon Blobs  B08/S4
  Never happy  B345/S0456
  Oscillators Rule  B45/S1235
  Pedestrian Flock  B38/S12
  Pedestrian Life  B38/S23
  Pedestrian Life without Death  B38/S012345678
  Plow World  B378/S012345678
  Rings 'n' Slugs  B56/S14568
  Shoots and Roots  B3/S245678
  Slow Blob  B367/S125678
  Snakeskin  B1/S134567
  SnowLife  B3/S1237
  Star Trek  B3/S0248
  Virus  B36/S235
  Vote  B5678/S45678

Life-like, on four or six neighbours:
  Fredkin2  B13/S024V
  Hexagonal Life  B2/S34H
  HexParity  B135/S0246H
  HighHexLife  B25/S34H
  LifeH  B3/S23H
  LifeV  B3/S23V
  Parity  B13/S13V
  Replicator Hex  B135/S135H

Isotropic:
  15Life  B34r/S23-q4et
  22da  B2/S2opH
  Banks-I  B3e4ejr5cinqy6-ei78/S012-e3-ajk4-akqw5-ajk6-e78
  Banks-III  B2ce3e4jr5cin6-en7c8/S012-ac3-cn4-eikny5-kr67c8
  Best Friends  B2ce3aiy/S12aei3r
  Butterfly  B2i34e6i7c/S2-i36n
  CarrierLife  B2e3aceik/S23
  Einstein  B2ein3cijn4cnrwy5cnq6e/S1c2-ai3acny4anqy5c6ek8
  FishLife  B3-ekqr4nt5r6i/S02-c3
  GlideLife  B34ek5ak/S2-c34z
  Goat Flock = Goats  B2in3/S123a
  Hexrule b2o  B2o/S2m34H
  HouseLife  B2i3/S23-r
  IceNine  B3aeiy4ae5i68/S2-in3-kqr4artz5aeny6-e78
  Just Friends  B2-a/S12
  klife  B34n/S23
  LeapLife  B2n3/S23-q
  Movostill  B2i3acijk6i/S23-a4
  Omosso  B2k3acijr4ijqy6i7c/S2aek3ijnqr4it5n
  PondLife  B36i/S2-i35i
  Salad  B2i34c/S2-i3
  SharkLife  B34aeiz/S2-ak34ant6cek
  SilverLife  B367/S2-i34q
  SlugWorld  B2e3ai4arw5678/S3-an4ar5i678
  Snowflakes  B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e
  Snowflakes 2  B2ci3ai4c8/S02ae3eijkq4aiz5ar6i7e
  SparseMethuseLife  B35y/S1e2-ci3-a5i
  StairWorld  B2-a3i4aijk/S2a3-i4
  tDryLife  B37/S2-i34q
  tEightLife  B3/S2-i34q8
  tHighLife  B36/S2-i34q
  tlife  B3/S2-i34q
  tPedestrianLife  B38/S2-i34q
  Turro  B2-a3c/S12-i
  Wild Seas  B2c3-cekq4ikt5i8/S2-in3-acky4aijry5eiky6i

Generations:
  Banners  2367/3457/5
  BelZhab  23/23/8
  BelZhab Sediment  145678/23/8
  Bloomerang  234/34678/24
  Bombers  345/24/25
  Brain 5  /2/5
  Brain 6  6/246/3
  Brian's Brain  /2/3
  Burst  0235678/3468/9
  BurstII  235678/3468/9
  Caterpillars  124567/378/4
  Chenille  05678/24567/6
  Circuit Genesis  2345/1234/8
  Constellations  /23/3
  Cooties  23/2/8
  Diamonds and Spaceships  34578/257/16
  Ebb&Flow  012478/36/18
  Ebb&Flow II  012468/37/18
  Faders  2/2/25
  Fireballs  346/2/4
  Fireworks  2/13/21
  Flaming Starbows  347/23/8
  Free Star  0345/2/10
  Frogs  12/34/3
  Frozen spirals  356/23/6
  GeneroLife  2356/3567/4
  Glisserati  035678/245678/7
  Glissergy  035678/245678/5
  Jellyfish  2ak34-a5-i/2c36k7/4
  Lava  12345/45678/8
  Lines  012345/458/3
  LivingOn TheEdge  345/3/6
  Meteor Guns  01245678/3/8
  Nova  45678/2478/25
  OrthoGo  3/2/4
  Prairie on fire  345/34/6
  RainZha  2/23/8
  Rake  3467/2678/6
  SediMental  45678/25678/4
  Sliders  012-e3-ae4acnqyz5acer6acn78/3j4-eikq5c/3
  Snake  03467/25/6
  SoftFreeze  13458/38/6
  Spirals  2/234/5
  Star Wars  345/2/4
  Sticks  3456/2/6
  Swirl  23/34/8
  Tadpoles  0125678/345678/64
  ThrillGrill  1234/34/48
  Transers  345/26/5
  Transers 3  0345/26/7
  TransersII = Transers 2  0345/26/6
  Wallplicators  345/25678/7
  Wanderers  345/34678/5
  Worms  3467/25/6
  Xtasy  1456/2356/16

Larger than Life:
  Balloons  R2,C0,M1,S7..10,B7..11,NM
  Bosco = Bosco's Rule = Bugs  R5,C0,M1,S34..58,B34..45,NM
  Bosco Analogue  R5,C0,M1,S34..53,B31..42,NM
  Bugs R3  R3,C0,M1,S14..23,B14..18,NM
  Bugs R4  R4,C0,M1,S23..39,B23..30,NM
  Bugs R6  R6,C0,M1,S47..81,B47..63,NM
  Bugs R6 variant  R6,C0,M1,S47..81,B47..71,NM
  Bugs R7  R7,C0,M1,S63..108,B63..84,NM
  Bugs R9  R9,C0,M1,S101..173,B101..134,NM
  Bugs R10  R10,C0,M1,S124..211,B124..164,NM
  Bugs R10 variant  R10,C0,M1,S124..211,B124..166,NM
  Bugs R12  R12,C0,M1,S175..300,B175..232,NM
  Bugs R13  R13,C0,M1,S205..349,B205..271,NM
  Bugs R14  R14,C0,M1,S236..403,B236..313,NM
  Bugs R15  R15,C0,M1,S269..461,B270..357,NM
  Bugs R100 variant  R100,C0,M1,S11303..19361,B11100..14996,NM
  Bugsmovie  R10,C0,M1,S123..212,B123..170,NM
  Fire rule  R5,C6,M1,S31..43,B15..25,NM
  Fire whirl  R8,C6,M1,S46..91,B65..100,NM
  Globe  R8,C0,M0,S163..223,B74..252,NM
  Majority  R4,C0,M1,S41..81,B41..81,NM
  Majorly  R7,C0,M1,S113..225,B113..225,NM
  Mini Bugs  R2,C0,M1,S7..10,B7..8,NM
  Miniature Bugs  R3,C0,M1,S15..22,B14..25,NM
  ModernArt  R10,C255,M1,S2..3,B3..3,NM
  Pigs  R2,C0,M1,S10..19,B4..4,NM
  Quadratic Bugs  R6,C0,M1,S47..81,B47..61,NM
  Rasta Bugs  R5,C0,M1,S41..59,B32..50,NM
  Smudge  R2,C0,M1,S7..11,B8..8,NM
  Soldier Bugs  R7,C0,M1,S65..114,B65..95,NM
  Stones  R5,C0,M1,S29..58,B38..61,NM
  Suicidal Bugs  R5,C0,M1,S37..59,B33..49,NM
  Waffle  R7,C0,M1,S100..200,B75..170,NM
  Waving human intestines  R20,C0,M1,S1..21,B1..5,NM

Along a line:
  GKL = Gacs-Kurdyumov-Levin  Rule333636105325236971337806416870490831360,r3

Partitioned:
  PCA_1  2PCA4,0,4,8,3,1,10,6,7,2,9,5,11,12,13,14,15
  PCA_2  2PCA4,0,2,4,3,8,10,6,7,1,9,5,11,12,13,14,15
  PCA_3  2PCA4,0,8,1,3,2,5,6,7,4,9,10,11,12,13,14,15
  PCA_4  2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15
  PCA_5  2PCA4,0,4,8,3,1,10,6,11,2,9,5,13,12,14,7,15
  PCA_6  2PCA4,0,2,4,3,8,10,6,14,1,9,5,7,12,11,13,15
  PCA_7  2PCA4,0,2,4,12,8,5,9,14,1,6,10,7,3,11,13,15
  PCA_8  2PCA4,0,2,4,12,8,10,9,14,1,6,5,7,3,11,13,15
  PCA_9  2PCA4,0,2,4,12,8,10,9,13,1,6,5,14,3,7,11,15
  PCA_10  2PCA4,0,1,2,3,4,5,6,13,8,9,10,14,12,7,11,15
  PCA_11  2PCA4,0,4,8,3,1,10,6,11,2,9,5,11,13,12,14,15
  PCA_12  2PCA4,0,4,2,3,14,6,11,5,8,7,9,13,10,12,1,15

Margolus:
  BBM = Billiard Ball Model = Billiard Ball Machine  M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15
  BounceGas  M0,8,4,3,2,5,9,14,1,6,10,13,12,11,7,15
  BounceGasII  M0,8,4,12,2,10,9,7,1,6,5,11,3,13,14,15
  Critters  M15,14,13,3,11,5,6,1,7,9,10,2,12,4,8,0
  HPP_Gas  M0,8,4,12,2,10,9,14,1,6,5,13,3,11,7,15
  MargSingRot = Single Rotation  M0,2,8,3,1,5,6,7,4,9,10,11,12,13,14,15
  Rotations  M0,2,8,12,1,10,9,11,4,6,5,14,3,7,13,15
  RotationsII  M0,2,8,12,1,10,9,13,4,6,5,7,3,14,11,15
  RotationsIII  M0,4,1,10,8,3,9,11,2,6,12,14,5,7,13,15
  RotationsIV  M0,4,1,12,8,10,6,14,2,9,5,13,3,11,7,15
  Sand  M0,4,8,12,4,12,12,13,8,12,12,14,12,13,14,15
  StringThing  M0,1,2,12,4,10,9,7,8,6,5,11,3,13,14,15
  StringThingII  M0,1,2,12,4,10,6,7,8,9,5,11,3,13,14,15
  SwapOnDiag  M0,8,4,12,2,10,6,14,1,9,5,13,3,11,7,15
  Tron  M15,1,2,3,4,5,6,7,8,9,10,11,12,13,14,0

Two rules in turn:
  alternlife  B13/S012345678|B/S15
  Dotlesslife  B3/S23|B/S12345678
  Fizzler  B13/S3|B/S345678
  Jelly  B3/S135|B2/S5
  Phoenix  B24/S|B35/S
  SparklessLife  B3/S23|B/S1c2345678

Triangular:
  Life 2333  B3/S23L
  Life 2345  B45/S23L
  Life 2346  B456/S23L
  Life 3445  B45/S34L
  Life 3446  B456/S34L
  Life 4546  B456/S45L
  Life 4644  B4/S456L

Models:
  Painter
  WireWorld
  Langtons-Ant
  LatticeGas
  Ising
  RockPaperScissors
  Rho = Rho signalling = Rho signaling

History and its like:
  LifeHistory = History
  LifeSuper
  LifeInvestigator

Von Neumann's machines:
  JvN29
  Nobili32
  Hutton32
"""
