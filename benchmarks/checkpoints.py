"""The share of a long run's time that goes on its checkpoints.

Two runs of minutes differ by more than that share, so the saves are timed inside one.
"""

import sys
from collections.abc import Iterator
from unittest.mock import patch

import incubator
from benchmarks.harness import Row, seconds, sized
from incubator.cli.dispatch import execute
from incubator.jobs import runner

TITLE = "Checkpoints"
SIDE, GENERATIONS = sized((16384, 130_000), (64, 50))
MOST = 0.03


def rows() -> Iterator[Row]:
    # Life calms down, so its state soon gets small. 34 Life stays as dense as it began.
    for rule in ("Life", "34Life"):
        job = f"--random 0.5 --seed 1 -S {SIDE} -W -R {rule} -n {GENERATIONS} -o out.rle -q"
        total, saves = _timed(job)
        if not saves or incubator.read("out.rle").generation != GENERATIONS:
            sys.exit(f"`{job}` failed, or saved nothing")
        share = sum(saves) / total
        ours = f"{len(saves)} in {sum(saves):.2f} s"
        work = f"A {SIDE}² soup under {rule}"
        yield Row(work, ours, f"the run, {total:.0f} s", f"{share:.1%}", "under 3%", share < MOST)


def _timed(job: str) -> tuple[float, list[float]]:
    save, saves = runner.Runner._save, []
    with (
        patch.object(runner.Runner, "_save", lambda own: saves.append(seconds(lambda: save(own)))),
        patch.object(runner, "SECONDS_WORTH_SAVING", sized(runner.SECONDS_WORTH_SAVING, 0)),
        patch.object(runner, "SHARE_FOR_SAVING", sized(runner.SHARE_FOR_SAVING, 10**6)),
    ):
        return seconds(lambda: execute(job.split())), saves
