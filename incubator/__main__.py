"""The process around `incubate`, which is also `python -m incubator`."""

import gc
import os
import sys
from typing import NoReturn

from incubator.cli import signals


def view() -> NoReturn:
    """`incubate-view`."""
    main(viewer=True)


def main(viewer: bool = False) -> NoReturn:
    # A pipeline pays start-up at every stage. We do no linear algebra, so its threads need not
    # start, and nearly all that imports and compilation allocate is kept, so we collect rarely.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    try:
        signals.install()
        from incubator.cli.dispatch import execute, execute_module

        if viewer:
            status = execute_module("incubator.viewer.command", "incubate-view", sys.argv[1:])
        else:
            status = execute(sys.argv[1:])
    except signals.Interrupted as interruption:
        status = interruption.status
    signals.ignore()
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:  # It was reported when it first failed, and Python must not try again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
