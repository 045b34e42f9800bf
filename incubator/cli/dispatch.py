"""Choosing the subcommand."""

import sys
from pathlib import Path

from incubator.shell import console
from incubator.shell.invocation import execute_module

# Each has a module of its name here.
COMMANDS = (
    "run",
    "rules",
    "patterns",
    "check",
    "analyze",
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


def execute(arguments: list[str]) -> int:
    """Run one command line, and give its exit status."""
    if arguments and arguments[0] in COMMANDS:
        name, *rest = arguments
        return execute_module(f"incubator.cli.{name}", f"incubate {name}", rest)
    if arguments and (word := arguments[0]) in _NOT_COMMANDS and not Path(word).is_file():
        console.error(f"{word} is not a command or a file; did you mean `{_NOT_COMMANDS[word]}`?")
        return 1
    if not arguments and console.is_terminal(sys.stdin):
        arguments = ["--help"]
    return execute_module("incubator.cli.run", "incubate", arguments)
