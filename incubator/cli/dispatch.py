"""Choosing the subcommand."""

import os
import sys

from incubator.shell import console
from incubator.shell.invocation import execute_module

# Each has a module of its name here.
COMMANDS = (
    "run",
    "rules",
    "patterns",
    "check",
    "analyze",
    "objects",
    "search",
    "sweep",
    "watch",
    "bench",
    "compile",
)
_NOT_COMMANDS = {
    "help": "incubate --help",
    "version": "incubate --version",
    "view": "incubate-view",
}
_LEAST_LIKENESS = 0.75


def execute(arguments: list[str]) -> int:
    """Run one command line, and give its exit status."""
    modules = {name: f"incubator.cli.{name}" for name in COMMANDS}
    if arguments and arguments[0] in COMMANDS:
        name, *rest = arguments
        return execute_module(modules[name], f"incubate {name}", rest)
    if arguments and (meant := _meant_by(word := arguments[0])):
        console.error(f"{word} is not a command or a file; did you mean `{meant}`?")
        return 1
    if not arguments and console.is_terminal(sys.stdin):
        arguments = ["--help"]
    return execute_module(modules["run"], "incubate", arguments, modules)


def _meant_by(word: str) -> str | None:
    """The command that a first word resembles, if it names no file."""
    if not word.isalpha() or os.path.isfile(word):  # noqa: PTH113 - Path raises for a long name.
        return None
    from difflib import get_close_matches

    known = {name: f"incubate {name}" for name in COMMANDS} | _NOT_COMMANDS
    return next(map(known.get, get_close_matches(word.lower(), known, 1, _LEAST_LIKENESS)), None)
