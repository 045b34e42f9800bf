"""Choosing the subcommand, and turning each failure into a message and an exit status."""

import importlib
import sys

import typer

from incubator import __version__
from incubator.cli import console
from incubator.errors import ArgumentError, IncubatorError

# A module for each, with a function `command` and an `EPILOG`. Only the one that runs is imported.
COMMANDS = ("run", "rules", "patterns", "check", "analyze", "search", "sweep", "watch", "bench")


def execute(arguments: list[str]) -> int:
    """Run one command line, and give its exit status."""
    if arguments and arguments[0] in COMMANDS:
        return execute_module(
            f"incubator.cli.{arguments[0]}", f"incubate {arguments[0]}", arguments[1:]
        )
    if not arguments and console.is_terminal(sys.stdin):
        arguments = ["--help"]
    return execute_module("incubator.cli.run", "incubate", arguments)


def execute_module(module: str, program: str, arguments: list[str]) -> int:
    try:
        with console.session():
            status = _invoke(module, program, arguments)
    except typer.Exit as early:
        return early.exit_code
    except typer.TyperException as error:
        console.error(f"{error.format_message()} See `{program} --help`.")
        return 2
    except IncubatorError as error:
        console.error(error)
        return 2 if isinstance(error, ArgumentError) else 1
    except MemoryError:
        console.error("the system has run out of memory")
        return 1
    except BrokenPipeError:  # The reader has all that it wants.
        return 0
    return status


def _invoke(name: str, program: str, arguments: list[str]) -> int:
    if arguments[:1] == ["--version"]:
        console.write(f"incubate {__version__}\n")
        return 0
    module = importlib.import_module(name)
    app = typer.Typer(add_completion=False)
    app.command(epilog=module.EPILOG)(module.command)
    command = typer.main.get_command(app)
    with command.make_context(program, list(arguments)) as context:
        return int(command.invoke(context) or 0)
