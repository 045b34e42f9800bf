"""Check every target, and update docs/performance.md. Name suites to run only those."""

import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import chdir

from benchmarks import (
    analysis,
    auto,
    chance,
    checkpoints,
    dense,
    families,
    files,
    golly_rules,
    hashlife,
    main_job,
    many_worlds,
    memory,
    objects,
    peers,
    periods,
    releases,
    small_jobs,
    viewer,
)
from benchmarks.harness import BGOLLYS, HAS_GOLLY, IS_TOY, Row, bgolly_name, incubate
from incubator.limits import usable_cores
from incubator.native import processor

SUITES = {
    "peers": peers,
    "small-jobs": small_jobs,
    "many-worlds": many_worlds,
    "dense": dense,
    "main-job": main_job,
    "families": families,
    "periods": periods,
    "chance": chance,
    "golly-rules": golly_rules,
    "files": files,
    "memory": memory,
    "viewer": viewer,
    "hashlife": hashlife,
    "auto": auto,
    "analysis": analysis,
    "objects": objects,
    "releases": releases,
    "checkpoints": checkpoints,
}
NEED_GOLLY = {
    "peers",
    "small-jobs",
    "families",
    "golly-rules",
    "files",
    "hashlife",
    "auto",
    "analysis",
}


def main() -> int:
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"unknown suite {unknown.pop()}; choose from {', '.join(SUITES)}")
    missed = 0
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print(f"{processor.target().cpu}, {processor.target().simd}, {usable_cores()} cores")
        print("Peers:", ", ".join(map(bgolly_name, BGOLLYS)) or "no bgolly")
        if not IS_TOY:
            # An empty cache, which is found as a user's is.
            os.environ.update(INCUBATOR_CACHE="", XDG_CACHE_HOME=folder)
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has bytecode.
            incubate("compile")
        for name in sys.argv[1:] or SUITES:
            print(f"\n### {SUITES[name].TITLE}\n")
            if name in NEED_GOLLY and not HAS_GOLLY:
                print("Left out, since Golly is not installed.")
                continue
            rows = printed(SUITES[name].rows())
            if not IS_TOY:
                from benchmarks import comparison  # It imports matplotlib.

                missed += sum(not row.met for row in rows)
                if name in comparison.JOBS:
                    comparison.update(name, rows)
    return 1 if missed else 0


def printed(rows: Iterable[Row]) -> list[Row]:
    """Print each row as it comes."""
    print("| Work | Ours | Compared with | Result | Target | Met |\n|---|---|---|---|---|---|")
    seen = []
    for row in rows:
        print(f"| {' | '.join(row[:5])} | {'yes' if row.met else '**no**'} |", flush=True)
        seen.append(row)
    return seen


if __name__ == "__main__":
    sys.exit(main())
