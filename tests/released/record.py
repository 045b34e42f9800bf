"""How files/ and recorded.json were made. It runs only on the code of b23c68d.

To add a case, copy this folder into a checkout of b23c68d, and run there:

    python -m tests.released.record

It takes a few minutes. Nothing recorded may change, but for the generation of the stopped run.
"""

import dataclasses
import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import incubator
from incubator import Pattern, Rule, advance
from tests.released import samples
from tests.released.results import FILES, HERE, LINES, RECORD, SCREEN, UNSET, digest, result_of
from tests.released.samples import values_of
from tests.support.peers import INCUBATE, spawn

ROOT = HERE.parents[1]


def incubate(line, folder=FILES):
    done = spawn(*line.split(), cwd=folder)
    done.check_returncode()
    return done.stdout


def kept_by(name, pattern):
    """The values that docs/formats.md says the file keeps."""
    values = values_of(pattern)
    if name.endswith(".lif"):
        return values | {"generation": 0, "comments": []}
    if name.endswith(".tdsl"):
        cells = pattern.cells() - [pattern.bounds.x, pattern.bounds.y, 0]
        return values | {"cells": cells.tolist(), "generation": 0}
    return values


def write_patterns():
    epidemic = Rule.from_function(samples.epidemic, 5, "hexagonal", name="Epidemic", symmetric=True)
    (FILES / "Epidemic.rule").write_text(epidemic.export())
    values = {}
    for names, cells, rule, grid, generation, comments in samples.SAMPLES:
        start = Pattern.from_cells(cells, epidemic if rule == "Epidemic" else rule + grid)
        pattern = dataclasses.replace(advance(start, generation), comments=comments)
        for name in names.split():
            incubator.write(pattern, FILES / name)
            values[name] = kept_by(name, pattern)
    return values


def write_series():
    glider = Pattern.from_cells(samples.GLIDER)
    done = spawn("-n", 8, "--every", 4, input=incubator.dumps(glider))
    (FILES / "series.rle").write_text(done.stdout)
    return {generation: values_of(advance(glider, generation)) for generation in (0, 4, 8)}


def write_vast():
    gun = advance(incubator.named("gosper-glider-gun"), samples.VAST)
    incubator.write(gun, FILES / "vast.mc")
    later = advance(gun, 45)
    return {
        "population": gun.population,
        "bounds": gun.bounds,
        "comments": gun.comments,
        "45 later": [later.population, later.bounds],
    }


def write_stopped_run():
    start = incubator.loads(incubate(samples.STOPPED))
    advance(start, 1000)  # So that the run need not compile.
    command = [*INCUBATE, *f"{samples.STOPPED} -n 1e15 -o stopped.rle".split()]
    with subprocess.Popen(command, cwd=FILES) as run:
        time.sleep(2)
        run.terminate()
    (saved,) = FILES.glob("stopped.gen*.rle")
    generation = int(saved.stem.removeprefix("stopped.gen"))
    return {
        "name": saved.name,
        "values": values_of(advance(start, generation)),
        "unbroken, 100 later": incubate(f"{samples.STOPPED} -n {generation + 100}"),
    }


def write_censuses():
    """Gives what an unbroken search of the whole total found."""
    unbroken = {}
    for name, (seed, soups, total) in samples.CENSUSES.items():
        incubate(f"search --seed {seed} --soups {soups} -o {name}")
        with tempfile.TemporaryDirectory() as folder:
            incubate(f"search --seed {seed} --soups {total} -o {name}", folder)
            unbroken[name] = json.loads(Path(folder, name).read_text())
    return unbroken


def shipped_patterns():
    names = [row.split()[0] for row in incubate("patterns").splitlines()[1:]]
    return {name: digest(incubator.dumps(incubator.named(name)).encode()) for name in names}


def run_line(line):
    def run(words, stdin):
        done = spawn(*words, input=stdin, cwd=folder, env=SCREEN)
        assert "cut off" not in done.stderr, line
        return done.returncode, done.stdout

    with tempfile.TemporaryDirectory() as folder:
        return result_of(line, Path(folder), run)


def as_json(sections):
    """A line for each entry, so that a diff can be read."""

    def entries(section):
        lines = (json.dumps({key: value}, ensure_ascii=False) for key, value in section.items())
        return ",\n".join(f"  {line[1:-1]}" for line in lines)

    parts = (f' "{name}": {{\n{entries(section)}\n }}' for name, section in sections.items())
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main():
    same = subprocess.run(["git", "diff", "--quiet", "b23c68d", "incubator", "patterns"], cwd=ROOT)
    if same.returncode or Path(incubator.__file__).parents[1] != ROOT:
        raise SystemExit("this is not the code of b23c68d")
    os.environ["PYTHONPATH"] = str(ROOT)
    for name in UNSET:
        os.environ.pop(name, None)
    shutil.rmtree(FILES, ignore_errors=True)
    FILES.mkdir()
    sections = {
        "patterns": write_patterns(),
        "series": write_series(),
        "vast": write_vast(),
        "stopped": write_stopped_run(),
        "censuses": write_censuses(),
        "shipped": shipped_patterns(),
        "commands": {line: run_line(line) for line in LINES},
    }
    RECORD.write_text(as_json(sections), encoding="utf-8")


if __name__ == "__main__":
    main()
