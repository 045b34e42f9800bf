"""`search` against apgsearch, on the same soups.

apgsearch is compiled for one rule and symmetry, so `APGSEARCH` is a list of paths, as `PATH` is. It
is run in its testing mode, with no hauls to verify, in which it uses no network.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import incubator
from benchmarks.harness import Row, faster, incubate, medians, sized

SEED = "k_benchmark"
LIFE_SOUPS = sized(50_000, 20)
COMMON = 100  # An object that either program counts so many times is compared.


class Apgsearch(NamedTuple):
    name: str
    path: str

    def census(self, soups: int, stdin: str = "") -> Counter[str]:
        options = f"-t 1 -v 0 -i 1 -L 1 -s {SEED} -n {soups}".split()
        done = subprocess.run([self.path, *options], input=stdin, capture_output=True, text=True)
        if not (saved := re.search(r"Saving results to (\S+)", done.stdout)):
            sys.exit(f"{self.path} failed:\n{done.stderr}")
        table = Path(saved[1]).read_text().split("@CENSUS TABLE\n")[1].split("\n\n")[0]
        return Counter({code: int(count) for code, count in map(str.split, table.splitlines())})


@cache
def builds() -> dict[str, Apgsearch]:
    """By rule and symmetry, as `b3s23/C1`. Asked for no soups, each says what it is and stops."""
    found = {}
    for path in filter(None, os.environ.get("APGSEARCH", "").split(os.pathsep)):
        command = [str(Path(path).resolve()), "-t", "1", "-v", "0", "-n", "0"]
        said = re.sub(
            r"\x1b\[[0-9;]*m", "", subprocess.run(command, capture_output=True).stdout.decode()
        )
        version, build = re.search(r"apgluxe v([0-9.]+)\S*, configured for (\S+)\.", said).groups()
        found[build] = Apgsearch(f"apgsearch {version}", command[0])
    return found


def rows() -> Iterator[Row]:
    if peer := builds().get("b3s23/C1"):
        work = f"`search` of {LIFE_SOUPS:,} Life soups, whole process"
        # apgsearch counts some of a switch engine's trail, which can be a thousand blocks.
        yield side_by_side(work, peer, LIFE_SOUPS, f"--seed {SEED}", 1.5, 0.005)
    if peer := builds().get("b2s34h/C1"):
        soups = sized(2000, 20)
        work = f"{soups:,} soups under B2/S34H"
        yield side_by_side(work, peer, soups, f"--seed {SEED} -R B2/S34H", 1, 0.01)
    if peer := builds().get("g4b2s345/stdin"):
        # apgsearch runs a soup that explodes for 120,000 generations, so it gets none of those.
        soups = sized(300, 2)
        text = "".join(incubator.dumps(soup, bare=True) for soup in islice(settling(), soups))
        Path("settling.rle").write_text(text)
        work = f"{soups} Star Wars soups that settle"
        yield side_by_side(work, peer, soups, "-i settling.rle", 1, 0.02, text)


def settling() -> Iterator[incubator.Pattern]:
    soups = incubator.Census(rule="StarWars", symmetry="C1", seed=SEED)
    for soup in map(soups.soup, range(sys.maxsize)):
        if incubator.advance(soup, 300).population < 1000 and incubator.analyze(soup, 1000).census:
            yield soup


def side_by_side(
    work: str,
    peer: Apgsearch,
    soups: int,
    options: str,
    least: float,
    error: float,
    stdin: str = "",
) -> Row:
    """The counts of each common object may differ by the share `error`."""
    theirs, path = Counter(), Path("census.json")

    def search() -> None:
        path.unlink(missing_ok=True)
        incubate(f"search --soups {soups} {options} --threads 1 -o {path}")

    def peer_search() -> None:
        nonlocal theirs
        theirs = peer.census(soups, stdin)

    times = medians(search, peer_search, rounds=3 if soups == LIFE_SOUPS else 1)
    ours = Counter(json.loads(path.read_text())["census"])
    for counts in (ours, theirs):  # In Life, apgsearch takes about one boat in 450 for a glider.
        counts["xs5_253"] += counts.pop("xq4_153", 0)
    for code, most in (ours | theirs).items():
        if most >= COMMON and abs(ours[code] - theirs[code]) > max(error * most, 1):
            sys.exit(f"{work}: we count {ours[code]} of {code}, and {peer.name} {theirs[code]}")
    return faster(work, *times, least, peer.name)
