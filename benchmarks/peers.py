"""Life, against bgolly from file to file, and against lifelib on HashLife."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import incubator
from benchmarks.harness import (
    BGOLLYS,
    CORPUS,
    GOLLY,
    HAS_LIFELIB,
    TURING_MACHINE,
    PeerJob,
    Row,
    bgolly,
    bgolly_name,
    faster,
    fastest,
    in_memory,
    incubate,
    is_same_shape,
    lifelib_name,
    lifelib_session,
    medians,
    require_same_shape,
    seconds,
    sized,
)

TITLE = "Against Golly and lifelib"
BREEDER = GOLLY / "Patterns/Life/Breeders/breeder.lif"
ONE_CORE_OF_TILES = "--engine tiles --threads 1"


def rows() -> Iterator[Row]:
    incubate(f"--random 0.5 --seed 1 -S {sized(4096, 64)} -t infinite -o soup.rle")
    incubate(f"--random 0.5 --seed 1 -S {sized(1024, 32)} -W -o torus.rle")
    write_array_of("pulsar", sized(64, 2), sized(64, 2), 20, "pulsars.rle")
    write_array_of("gosper-glider-gun", 16, 1, 100, "guns.rle")
    # bgolly takes so long that it gets more than one round only where the target is close.
    for work, path, real_generations, least, options, rounds in (
        ("4096² soup: read, run, write", "soup.rle", 1000, 11, "", 3),
        ("1024² torus", "torus.rle", 10_000, 20, "", 1),
        ("Breeder, `tiles`", BREEDER, 10_000, 4, ONE_CORE_OF_TILES, 1),
        ("Turing machine, `tiles`", TURING_MACHINE, 20_000, 4, ONE_CORE_OF_TILES, 1),
        ("4,096 pulsars, `tiles`", "pulsars.rle", 10_000, 4, ONE_CORE_OF_TILES, 1),
        ("16 streams of gliders, `tiles`", "guns.rle", 24_000, 5, ONE_CORE_OF_TILES, 3),
    ):
        generations = sized(real_generations, 30)
        job = partial(incubate, f"-n {generations} {options} -o ours.rle -i", path)
        peer = bgolly(f"-m {generations} -o theirs.rle", path)
        ours, theirs = medians(job, peer, rounds=rounds)
        require_same_shape("ours.rle", "theirs.rle")
        yield faster(f"{work}, to {generations:,}", ours, theirs, least, peer.name)

    incubate("-p glider -o glider.rle")
    peer = bgolly("-m 100 -o theirs.rle glider.rle")
    ours, theirs = medians(lambda: incubate("-n 100 -o ours.rle glider.rle"), peer, rounds=15)
    require_same_shape("ours.rle", "theirs.rle")
    # Python cannot start as soon as bgolly ends, so `main-job` holds this to a target of its own.
    yield faster("A glider, to 100", ours, theirs, 0, peer.name)._replace(target="")
    if CORPUS:
        yield real_files(sorted(CORPUS.glob("lifewiki/*.rle"))[: sized(None, 5)], 1000)
    if HAS_LIFELIB:
        yield from leaps()


def real_files(paths: list[Path], generations: int) -> Row:
    """One command against a loop. A file that bgolly refuses or misreads is left out of both."""
    with in_memory():
        kept, lines = [], []
        for path in paths:
            for algorithm in ("QuickLife", "Generations", "Super", "RuleLoader"):
                options = ["-q", "-q", "-a", algorithm, "-s", f"{GOLLY}/Rules/"]
                options += ["-o", path.name, "-m"]
                if not subprocess.run(
                    [BGOLLYS[0], *options, "0", path], capture_output=True
                ).returncode:
                    if is_same_shape(str(path), path.name):
                        kept.append(path)
                        lines.append('"$1" ' + shlex.join([*options, str(generations), str(path)]))
                    break
        Path("loop.sh").write_text("\n".join(lines))
        peer = fastest([PeerJob(bgolly_name(one), ["sh", "-e", "loop.sh", one]) for one in BGOLLYS])
        job = partial(incubate, f"-n {generations} -o our-{{name}}.rle", *kept)
        ours, theirs = medians(job, peer)
        for path in kept:
            require_same_shape(f"our-{path.name}", path.name)
    work = f"Real files: {len(kept):,} of {len(paths):,}, to {generations:,}"
    return faster(work, ours, theirs, 1, f"a loop over {peer.name}")


def leaps() -> Iterator[Row]:
    incubate("--random 0.5 --seed 1 -S 1024 -t infinite -o plane.rle")
    for work, pattern, generations in (
        ("Turing machine to 2^30", incubator.read(TURING_MACHINE), 2**30),
        (
            "Metacatacryst to 2^30",
            incubator.read(GOLLY / "Patterns/HashLife/metacatacryst.mc"),
            2**30,
        ),
        ("1024² soup to 16,384", incubator.read("plane.rle"), 16_384),
        ("Lidka to 30,000", incubator.named("lidka"), 30_000),
    ):
        yield against_lifelib(f"{work}, `hashlife`", pattern, generations)


def write_array_of(name: str, across: int, down: int, pitch: int, path: str) -> None:
    places = np.array([(x, y, 0) for x in range(across) for y in range(down)]) * pitch
    cells = (places[:, None] + incubator.named(name).cells()).reshape(-1, 3)
    incubator.write(incubator.Pattern.from_cells(cells), path)


def against_lifelib(work: str, pattern: incubator.Pattern, generations: int) -> Row:
    """Stepping time only, on one thread. Each round starts with nothing remembered."""
    session = lifelib_session()
    incubator.write(pattern, "start.mc")
    leap = partial(incubator.advance, pattern, generations, engine="hashlife", threads=1)
    result, ours, theirs = leap(), [], []
    for _ in range(5):
        ours.append(seconds(leap))
        start, ends = session.lifetree(n_layers=1, memory=4000).load("start.mc"), []
        theirs.append(seconds(lambda start=start, ends=ends: ends.append(start[generations])))
    ends[0].save("theirs.mc")
    if incubator.read("theirs.mc").packed != result.packed:
        sys.exit(f"the result differs from lifelib's: {work}")
    return faster(work, median(ours), median(theirs), 1.6, lifelib_name())
