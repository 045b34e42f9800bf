"""The process around `incubate`, which is also `python -m incubator`."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

from incubator import interrupts


def view() -> NoReturn:
    """`incubate-view`."""
    main(viewer=True)


def main(viewer: bool = False) -> NoReturn:
    # A pipeline pays start-up at every stage. We do no linear algebra, so its threads need not
    # start, and nearly all that imports and compilation allocate is kept, so we collect rarely.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    try:
        interrupts.install()
        from incubator.cli.dispatch import execute
        from incubator.shell.invocation import execute_module

        if viewer:
            status = execute_module("incubator.viewer.command", "incubate-view", sys.argv[1:])
        else:
            status = execute(sys.argv[1:])
    except KeyboardInterrupt as interruption:
        status = interrupts.exit_status(interruption)
    interrupts.ignore()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):  # It was reported when it first failed.
            stream.flush()
    interrupts.end_process(status)


# CPython keeps frames in blocks of 16 KiB, and gives one back to the system as soon as it is empty.
# Importing NumPy at some depths crosses a block's edge thousands of times, which takes a tenth of
# a small job. A frame this large gets a block of twice its size, and later frames use the rest.
main.__code__ = main.__code__.replace(co_stacksize=2**15)

if __name__ == "__main__":
    main()
