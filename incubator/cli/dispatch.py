"""Choosing the subcommand."""

import sys

from incubator.shell import console
from incubator.shell.command import execute_module

# Each has a module of its name here.
COMMANDS = ("run", "rules", "patterns", "check", "analyze", "search", "sweep", "watch", "bench")


def execute(arguments: list[str]) -> int:
    """Run one command line, and give its exit status."""
    if arguments and arguments[0] in COMMANDS:
        name, *rest = arguments
        return execute_module(f"incubator.cli.{name}", f"incubate {name}", rest)
    if not arguments and console.is_terminal(sys.stdin):
        arguments = ["--help"]
    return execute_module("incubator.cli.run", "incubate", arguments)
