"""Print the tables of docs/performance.md. Name suites on the command line to run only those."""

import os
import sys
import tempfile
from contextlib import chdir

from benchmarks import families, files, hashlife, main_job, viewer
from incubator.limits import usable_cores
from incubator.native import machine

SUITES = {
    "main-job": main_job,
    "families": families,
    "files": files,
    "viewer": viewer,
    "hashlife": hashlife,
}


def main() -> int:
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"unknown suite {unknown.pop()}; choose from {', '.join(SUITES)}")
    missed = 0
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["INCUBATOR_CACHE"] = folder
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        print(f"{machine.target().cpu}, {machine.target().simd}, {usable_cores()} cores")
        for name in sys.argv[1:] or SUITES:
            print(f"\n### {SUITES[name].TITLE}\n")
            print(
                "| Work | Ours | Compared with | Result | Target | Met |\n|---|---|---|---|---|---|"
            )
            for row in SUITES[name].rows():
                print(f"| {' | '.join(row[:-1])} | {'yes' if row.met else '**no**'} |", flush=True)
                missed += not row.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
