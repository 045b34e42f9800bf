"""`incubate compile`."""

from typing import Annotated

import typer

from incubator.errors import printable
from incubator.jobs.compiling import compile_all
from incubator.native import cache
from incubator.shell import console
from incubator.shell.console import TERMINAL
from incubator.storage.files import reporting

EPILOG = """The code is for this model of processor. With INCUBATOR_SIMD set, it is for any that has
that extension. INCUBATOR_CACHE names the folder.

A rule other than Life still gets code of its own at its first use, in a fraction of a second.
"""


def command(
    clear: Annotated[
        bool, typer.Option("--clear", metavar=" ", help="Empty the cache, and compile nothing.")
    ] = False,
) -> None:
    """Compile all that any job needs. That suits a container image or a cluster's nodes."""
    folder = printable(str(cache.folder()))
    if clear:
        with reporting("empty", folder):
            cache.trim(0)
        console.write(f"Emptied the cache in {folder}\n")
    elif count := compile_all(TERMINAL):
        console.write(f"Compiled {count} part{'s' * (count > 1)} into {folder}\n")
    else:
        console.write(f"Everything is already compiled in {folder}\n")
