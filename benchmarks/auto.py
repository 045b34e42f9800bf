"""`auto` against the best engine that could be named, on a matrix of jobs, and against Golly."""

import csv
import hashlib
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.harness import (
    CORPUS,
    INCUBATE,
    TURING_MACHINE,
    PeerJob,
    Row,
    bgolly_jobs,
    faster,
    fastest,
    incubate,
    medians,
    peak_megabytes,
    run,
    sized,
)
from incubator.limits import usable_cores

TITLE = "`auto` against the best engine, whole process"
LEAST_SPEED, MOST_MEMORY = 0.75, 2
GRID, PLANE = ("dense", "tiles"), ("tiles", "hashlife")

# A start's options, and the engines that can run it.
STARTS = {
    "64² soup": ("--random 0.5 -S 64 -W", GRID),
    "1024² soup": ("--random 0.5 -S 1024 -W", GRID),
    "4096² soup": ("--random 0.5 -S 4096 -W", GRID),
    "1024² 34 Life": ("--random 0.5 -S 1024 -W -R 34Life", GRID),
    "Seeds from a speck on 2048²": ("-p acorn -S 2048 -W -R Seeds", GRID),
    "An ant on 512²": ("-p langtons-ant -S 512 -W", GRID),
    "A gun on 2048²": ("-p gosper-glider-gun -S 2048 -t bordered", GRID),
    "1024² soup on the plane": ("--random 0.5 -S 1024 -t infinite", PLANE),
    "34 Life on the plane": ("--random 0.5 -S 256 -t infinite -R 34Life", PLANE),
    "Star Wars on the plane": ("--random 0.5 -S 512 -t infinite -R StarWars", PLANE),
    "An ant on the plane": ("-p langtons-ant", PLANE),
    "The acorn": ("-p acorn", PLANE),
    "A gun": ("-p gosper-glider-gun", PLANE),
    "Gemini as RLE": (f"-i {CORPUS}/giants/gemini.mc", PLANE),
    "A Turing machine": (f"-i {TURING_MACHINE}", PLANE),
}

# A job's start, its generations, and what it asks for on the way. The last word is a stride.
JOBS = (
    ("64² soup", 10**6, ""),
    ("64² soup", 200_000, "--stats 1"),
    ("64² soup", 30_000, "step 1"),
    ("1024² soup", 2000, ""),
    ("1024² soup", 100_000, ""),
    ("1024² soup", 20_000, "--stats 1"),
    ("1024² soup", 60_000, "--plot 60"),
    ("1024² soup", 50_000, "step 100"),
    ("4096² soup", 1000, ""),
    ("4096² soup", 50_000, ""),
    ("4096² soup", 20_000, "--every 5000"),
    ("1024² 34 Life", 50_000, ""),
    ("1024² 34 Life", 20_000, "--stats 10"),
    ("Seeds from a speck on 2048²", 20_000, ""),
    ("An ant on 512²", 100_000, ""),
    ("An ant on 512²", 30_000, "step 1"),
    ("A gun on 2048²", 100_000, "--stats 100"),
    ("1024² soup on the plane", 16_384, ""),
    ("1024² soup on the plane", 10**6, "--every 250000"),
    ("1024² soup on the plane", 10**12, ""),
    ("34 Life on the plane", 6000, ""),
    ("34 Life on the plane", 15_000, ""),
    ("Star Wars on the plane", 1500, "--stats 1"),
    ("An ant on the plane", 10**6, ""),
    ("The acorn", 300_000, "--stats 1"),
    ("The acorn", 10**7, "--plot 10000"),
    ("A gun", 30_000, ""),
    ("A gun", 30_000, "--every 100"),
    ("A gun", 10**6, "--stats 1000"),
    ("A gun", 10**6, "step 1000"),
    ("A Turing machine", 10_000, "step 10"),
    ("A Turing machine", 100_000, ""),
    ("A Turing machine", 2**30, ""),
)
JOBS += (("Gemini as RLE", 512, ""),) if CORPUS else ()
UNDER_LOAD = JOBS[1::4]

LOOP = """
import incubator, sys
start, generations, stride, engine = sys.argv[1:]
run = incubator.Simulation(incubator.read(start), engine=engine)
for _ in range(int(generations) // int(stride)):
    run.step(int(stride))
incubator.write(run.pattern(), "out/end.mc")
"""


def rows() -> Iterator[Row]:
    Path("out").mkdir(exist_ok=True)
    yield gun_against_golly(sized(10**6, 3000), 1000)
    for start, generations, asked in sized(JOBS, JOBS[1:3]):
        yield against_the_best(start, sized(generations, 30), asked)
    with load():
        for start, generations, asked in sized(UNDER_LOAD, ()):
            row = against_the_best(start, generations, asked)
            yield row._replace(work=f"{row.work}, under load")


@contextmanager
def load() -> Iterator[None]:
    """Another process spins on each core."""
    with ExitStack() as stack:
        for _ in range(sized(usable_cores(), 0)):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(spinner.kill)
        yield


def command(generations: int, asked: str, engine: str) -> list[str]:
    kind, _, stride = asked.partition(" ")
    if kind == "step":
        return [sys.executable, "-c", LOOP, "start.rle", str(generations), stride, engine]
    outputs = {
        "": f"-o out/end.{'mc' if generations > 10**5 else 'rle'}",
        "--every": f"--every {stride} -o out/{{gen}}.rle",
        "--stats": f"--every {stride} --stats out/rows.csv -o out/end.mc",
        "--plot": f"--every {stride} --plot out/chart.png -o out/end.mc",
    }
    return [INCUBATE, *f"start.rle -n {generations} --engine {engine} {outputs[kind]}".split()]


def against_the_best(start: str, generations: int, asked: str) -> Row:
    options, engines = STARTS[start]
    incubate(f"{options} {'--seed 1' * ('--random' in options)} -o start.rle")
    auto, *named = (PeerJob(each, command(generations, asked, each)) for each in ("auto", *engines))
    (alone,) = medians(auto, rounds=1)
    made, peak = results_and_peak(auto)
    best = fastest(named, patience=3 * alone)
    work = f"{start}, to {generations:,}" + (f", `{asked}`" if asked else "")
    if best is None:
        return Row(work, f"{alone:.3g} s", f"each over {3 * alone:.3g} s", "over 3×", "", True)
    their_made, their_peak = results_and_peak(best)
    if made != their_made:
        sys.exit(f"the engines differ on {work}")
    ours, theirs = medians(auto, best)
    speed, memory = theirs / ours, peak / their_peak
    result = f"{speed:.2f}× as fast, in {memory:.1f}× the memory"
    target = f"at least {LEAST_SPEED}×, under {MOST_MEMORY}×"
    is_met = speed >= LEAST_SPEED and memory < MOST_MEMORY
    return Row(work, f"{ours:.3g} s", f"`{best.name}` {theirs:.3g} s", result, target, is_met)


def results_and_peak(job: PeerJob) -> tuple[dict[str, str], float]:
    for path in Path("out").iterdir():
        path.unlink()
    peak = peak_megabytes(*job.command)
    files = Path("out").iterdir()
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}, peak


def gun_against_golly(generations: int, every: int) -> Row:
    incubate("-p gosper-glider-gun -o gun.rle")
    ours = partial(incubate, f"gun.rle --every {every} --stats rows.csv -o end.mc -n")
    peer = fastest(bgolly_jobs(f"-a HashLife -i {every} -m {generations} gun.rle"))
    our_start, our_time, their_start, their_time = medians(
        partial(ours, 0),
        partial(ours, generations),
        partial(run, *peer.command[:-2], 0, "gun.rle"),
        peer,
        rounds=7,
    )
    with Path("rows.csv").open() as table:
        found = [f"{int(row[0]):,}: {int(row[1]):,}" for row in list(csv.reader(table))[1:]]
    printed = subprocess.run(peer.command, capture_output=True, text=True).stdout.splitlines()
    if found != printed[-len(found) :]:
        sys.exit("the populations differ from bgolly's")
    work = f"A gun to {generations:,} with `--every {every} --stats`, less start-up"
    return faster(work, our_time - our_start, their_time - their_start, 1, peer.name)
