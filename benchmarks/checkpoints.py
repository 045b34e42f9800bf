"""The share of a long run's time that goes on its checkpoints.

Two runs of minutes differ by more than that share, so the saves are timed inside one. It is stopped
straight after a save, which is the moment at which they have cost the most.
"""

import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import incubator
from benchmarks.harness import Row, seconds, sized
from incubator import interrupts
from incubator.cli.dispatch import execute
from incubator.jobs import runner

TITLE = "Checkpoints"
SIDE, SAVES, MOST = sized(16384, 64), 2, 0.03


def rows() -> Iterator[Row]:
    # Life calms down, so its state soon gets small. 34 Life stays as dense as it began.
    for rule in ("Life", "34Life"):
        job = f"--random 0.5 --seed 1 -S {SIDE} -W -R {rule} -n 1e15 --engine dense -o {rule}.rle"
        saves, ends = _timed(job)
        (state,) = Path().glob(f"{rule}.gen*.rle")
        if len(saves) < SAVES or f".gen{incubator.read(state).generation}." not in state.name:
            sys.exit(f"`{job}` did not save its state")
        share = max(sum(saves[: index + 1]) / ends[index] for index in range(SAVES))
        ours, run = f"{sum(saves[:SAVES]):.2f} s", f"the run {ends[SAVES - 1]:.0f} s"
        work = f"{SAVES} checkpoints of a {SIDE}² soup under {rule}"
        yield Row(work, ours, run, f"{share:.1%} at most", "under 3%", share < MOST)


def _timed(job: str) -> tuple[list[float], list[float]]:
    """How long each save took, and how long the job had run at its end."""
    save, saves, ends, began = runner.Runner._save, [], [], time.perf_counter()

    def timed_save(own: runner.Runner) -> list[str]:
        saves.append(seconds(lambda: save(own)))
        ends.append(time.perf_counter() - began)
        if len(saves) == SAVES:
            interrupts.request(signal.SIGINT)
        return []

    toy = {"SECONDS_WORTH_SAVING": 0, "SECONDS_BETWEEN_SAVES": 0, "SHARE_FOR_SAVING": 10**6}
    with patch.object(runner.Runner, "_save", timed_save), patch.dict(vars(runner), sized({}, toy)):
        execute([*job.split(), "-q"])
    return saves, ends
