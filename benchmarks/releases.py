"""Each kind of job as a whole process, beside the latest release, with the same files made."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np

import incubator
from benchmarks.harness import IS_TOY, Row, medians, sized, within

TITLE = "Beside the latest release, whole process"
RELEASE = "a9caf74"
ROOT = Path(__file__).parent.parent
NOISE = 1.03  # Two copies of one program differ by this much.

JOBS = {
    "A glider, file to file": "-i ../glider.rle -o out.rle -n 100",
    "A large soup, file to file": "-i ../soup.rle -o out.rle -n 1000",
    "A pattern in place": "-f own.rle -n 100",
    "A gun on HashLife": "-p gosper-glider-gun -n 1e12 -o gun.mc",
    "A table of 300,000 rows": "-p acorn -n 300000 --stats s.csv -o out.rle",
    "A table of 10^6 rows": "-p acorn -n 999999 --stats s.csv -o out.rle",
    "A series on stdout": "-p acorn -n 5000 --every 1",
    "A series of 500 files": "-p acorn -n 499 -o g{gen}.rle",
    "A GIF": "-p gosper-glider-gun -n 300 -o gun.gif",
    "A spacetime diagram": "-p cell -R Rule30 --spacetime -n 3000 -o out.rle",
    "Until stable": "-p lidka --until-stable -o out.rle",
    "Many small soups to stdout": "../many.rle --many -n 100",
    "Many small soups to files": "../few.rle --many -n 100 -o {name}.mc",
    "An array of worlds": "../worlds.npy -W -n 100 -o out.npy",
    "analyze": "analyze ../few.rle --many --json",
    "search": "search --soups 10000 --seed spring -o census.json",
    "sweep": "sweep --rule-range B3/S B345678/S01235678 -S 64 -W --seed 1 -o t.csv",
}


def rows() -> Iterator[Row]:
    _write_inputs()
    sources = {"ours": ROOT, "theirs": ROOT if IS_TOY else _checked_out()}
    if not IS_TOY:
        _run("compile", Path("theirs"), sources["theirs"])
    for work, job in [*JOBS.items()][: sized(None, 3)]:
        rivals = [partial(_run, job, Path(name), source) for name, source in sources.items()]
        rivals[1]()  # It may have to compile.
        ours, theirs = medians(*rivals, rounds=15)
        if not _same_files(Path("ours"), Path("theirs")):
            sys.exit(f"the files of `{job}` differ from the release's")
        yield within(work, ours, theirs, NOISE, RELEASE)


def _write_inputs() -> None:
    incubator.write(incubator.named("glider"), "glider.rle")
    incubator.write(incubator.soup(0.5, sized(4096, 32), seed=1), "soup.rle")
    soups = [incubator.soup(0.5, 16, seed=seed) for seed in range(sized(10_000, 3))]
    incubator.write(soups, "many.rle")
    incubator.write(soups[:500], "few.rle")
    np.save("worlds.npy", np.random.default_rng(1).random((sized(50_000, 3), 25, 25)) < 0.5)


def _checked_out() -> Path:
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall("release", filter="data")
    return Path("release").resolve()


def _run(job: str, folder: Path, source: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy("glider.rle", folder / "own.rle")
    command = [sys.executable, "-m", "incubator", *job.split()]
    with (folder / "stdout").open("wb") as stdout:
        env = os.environ | {"PYTHONPATH": str(source)}
        subprocess.run(
            command, cwd=folder, env=env, stdout=stdout, stderr=subprocess.DEVNULL, check=True
        )


def _same_files(ours: Path, theirs: Path) -> bool:
    names = {path.name for path in ours.iterdir()}
    return names == {path.name for path in theirs.iterdir()} and all(
        _same_content(ours / name, theirs / name) for name in names
    )


def _records(path: Path) -> list[dict[str, object]]:
    text = path.read_text()
    return [*map(json.loads, [text] if path.suffix == ".json" else text.splitlines())]


def _same_content(ours: Path, theirs: Path) -> bool:
    """A table may have more columns or keys than the release's, and a tree another order."""
    if ours.suffix == ".mc":
        return incubator.read(ours) == incubator.read(theirs)
    if ours.read_bytes().startswith(b"{"):
        new, old = map(_records, (ours, theirs))
        return len(new) == len(old) and all(a | b == a for a, b in zip(new, old, strict=True))
    if ours.suffix != ".csv":
        return ours.read_bytes() == theirs.read_bytes()
    new, old = (path.read_bytes().splitlines() for path in (ours, theirs))
    pairs = zip(new, old, strict=False)
    return len(new) == len(old) and all((a + b",").startswith(b + b",") for a, b in pairs)
