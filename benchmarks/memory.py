"""Every command's peak memory, on jobs that fit their limit and on jobs that do not."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import incubator
from benchmarks.harness import INCUBATE, IS_TOY, Row, peak_and_status, sized

TITLE = "Peak memory above that of an idle process"

_SOUP, _VIEW = "--random 0.5 --seed 1", "incubate-view"
# The limit in MiB, and whether the job must fit. Those that do not fit must be refused in time.
_LIMITED = [
    (64, False, "comments.rle -o out.rle"),
    (256, True, "comments.rle -o out.rle"),
    (64, False, "comments.cells -o out.mc"),
    (64, False, "many.rle --many -n 4 -o /dev/null"),
    (64, True, "soup.rle -n 100 -o out.rle"),
    (64, False, "soup.rle -o out.mc"),
    (64, False, "soup.lif -o out.rle"),
    (64, False, "soup.tdsl -o out.rle"),
    (64, True, "soup.rle -o out.png"),
    (64, False, "soup.rle --transform rcw -o out.rle"),
    (512, True, f"{_SOUP} -S 16384 -W -n 10 -o out.rle"),
    (100, False, "-p cell -R B1/S1 -n 1e5 --engine tiles -o out.rle"),
    (100, False, "-p cell -R B2/S0123 --add soup.rle -n 1e5 -o out.rle"),
    (100, True, f"{_SOUP} -S 1024 -t infinite -n 1e4 --engine hashlife -o out.rle"),
    (100, False, f"{_SOUP} -S 200 -t infinite -R R2,C2,S1-9,B2-4 -n 1e5 -o out.rle"),
    (64, False, f"{_SOUP} -S 1024 -W -n 999 -o out.gif"),
    (64, False, "-p cell -R Rule30 --spacetime -n 3e4 -o out.rle"),
    (64, True, "-p acorn -n 5e6 --every 1 --engine tiles -W -S 64 --stats out.csv -o out.rle"),
    (64, False, "worlds.npy -W -n 5 --every 1 -o out.npy"),
    (64, False, "-p glider -n 1e7 --every 1 --engine tiles -W -S 64 --plot out.png -o out.rle"),
    (64, False, "check comments.rle"),
    (100, False, "analyze blocks.rle"),
    (512, False, "analyze blocks.rle"),
    (100, False, "analyze soup.rle -n 1000"),
    (100, True, "analyze -p acorn"),
    (100, True, "analyze -p gosper-glider-gun"),
    (128, True, "search --soups 2e4 --seed spring"),
    (32, False, "search --soups 2e3 --seed spring"),
    (100, True, "analyze -p glider -n 200 --rule-range B3/S23 B345678/S012345678"),
    (128, True, "sweep --rule-range B3/S B345678/S012345678 -S 64 -W -n 100 -o out.csv"),
    (100, False, "sweep -S 30000 -W -n 1 --trials 2"),
]
# These take no limit, so they are only measured.
_UNLIMITED = [
    "rules",
    "patterns",
    "watch -p pulsar -n 50 -r 1000",
    "bench",
    f"{_VIEW} -p pulsar --screenshot out.png",
]


def rows() -> Iterator[Row]:
    _make_inputs()
    idle = _peak("-p glider -n 4 -o out.rle --max-memory 1G")[0]
    yield Row("Idle: `incubate -p glider -n 4`", f"{idle:.0f} MiB in all", "", "", "", True)
    for limit, must_fit, job in sized(_LIMITED, _LIMITED[:1] + _LIMITED[4:5]):
        peak, status = _peak(f"{job} --max-memory {limit}M")
        outcome = {0: "finished", 1: "refused"}.get(status, f"status {status}")
        is_met = peak - idle <= limit and status in ((0,) if must_fit else (0, 1))
        yield Row(f"`{job}`", f"{peak - idle:.0f} MiB", "", outcome, f"at most {limit} MiB", is_met)
    for job in sized(_UNLIMITED, _UNLIMITED[1:2]):
        peak, status = _peak(job)
        outcome = f"status {status}" if status else "finished"
        yield Row(f"`{job}`", f"{peak - idle:.0f} MiB", "", outcome, "", not status)


def _peak(job: str) -> tuple[float, int]:
    """In MiB, from a run that has nothing to compile."""
    first, *rest = shlex.split(job)
    command = [f"{INCUBATE}-view", *rest] if first == _VIEW else [INCUBATE, first, *rest]
    while True:
        cached = {*Path(os.environ["INCUBATOR_CACHE"]).glob("*.code")}
        peak, status, message = peak_and_status(*command)
        for path in Path().glob("out*"):
            path.unlink()
        if "Traceback" in message:
            sys.exit(f"{job} crashed:\n{message}")
        if IS_TOY or cached >= {*Path(os.environ["INCUBATOR_CACHE"]).glob("*.code")}:
            return peak / 2**20, status


def _make_inputs() -> None:
    Path("comments.rle").write_text("#C note\n" * sized(10**6, 9) + "x = 3, y = 1\n3o!\n")
    Path("comments.cells").write_text("!note\n" * sized(10**6, 9) + "OOO\n")
    Path("many.rle").write_text("x = 3, y = 3\nbo$2bo$3o!\n" * sized(300_000, 9))
    incubator.write(incubator.soup(0.5, sized(4096, 32), seed=1), "soup.rle")
    for name in ("soup.lif", "soup.tdsl"):
        incubator.write(incubator.soup(0.5, sized(1000, 9), seed=1), name)
    shape = sized(10_000, 9), 32, 32
    np.save("worlds.npy", np.random.default_rng(1).integers(0, 2, shape, np.uint8))
    block = np.pad(np.ones((2, 2), bool), 1)
    blocks = incubator.Pattern.from_array(np.tile(block, sized((1000, 1000), (3, 3))))
    incubator.write(blocks | incubator.named("glider").shift(4100, 4100), "blocks.rle")
