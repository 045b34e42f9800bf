"""Running one command, and turning each failure into a message and an exit status."""

import os
import re
from collections.abc import Mapping
from importlib import import_module
from types import MappingProxyType

import typer

from incubator import __version__
from incubator.errors import ArgumentError, IncubatorError
from incubator.interrupts import exit_status
from incubator.shell import console

_NO_COMMANDS: Mapping[str, str] = MappingProxyType({})
_COMPLETION_FLAGS = "--install-completion", "--show-completion"


def execute_module(
    module: str, program: str, arguments: list[str], commands: Mapping[str, str] = _NO_COMMANDS
) -> int:
    """The module has a function `command` and an `EPILOG`. It is imported only now.

    `commands` has the module of each of the program's commands, for its help and its completion.
    """
    try:
        with console.session():
            status = _invoke(module, program, arguments, commands)
    except typer.Exit as early:
        return early.exit_code
    except typer.TyperException as error:
        console.error(_advice(error, program, arguments))
        return 2
    except (IncubatorError, MemoryError) as error:
        console.error(error)
        console.notes_on(error)
        return 2 if isinstance(error, ArgumentError) else 1
    except BrokenPipeError as closed:  # The reader has all that it wants.
        console.notes_on(closed)
        return 0
    except KeyboardInterrupt as interruption:
        console.notes_on(interruption)
        return exit_status(interruption)
    return status


def _invoke(name: str, program: str, arguments: list[str], commands: Mapping[str, str]) -> int:
    first, variable = "".join(arguments[:1]), f"_{program.upper().replace('-', '_')}_COMPLETE"
    if first in _COMPLETION_FLAGS or os.environ.get(variable):
        from incubator.shell.completion import serve

        return serve(program.split()[0], name, commands, arguments)
    if first == "--version":
        console.write(f"incubate {__version__}\n")
        return 0
    module = import_module(name)
    others = _listing(program, commands, name) if commands and "--help" in arguments else ""
    app = typer.Typer(add_completion=False)
    app.command(epilog=module.EPILOG + others)(module.command)
    command = typer.main.get_command(app)
    with command.make_context(program, list(arguments)) as context:
        return int(command.invoke(context) or 0)


def _listing(program: str, commands: Mapping[str, str], default: str) -> str:
    """The other commands, each with the first sentence of its own help."""
    lines, width = (
        ["", "[bold]Other commands[/bold], each with its own --help"],
        max(map(len, commands)),
    )
    for name, module in commands.items():
        if module != default:
            summary = import_module(module).command.__doc__.split(". ")[0].splitlines()[0]
            lines.append(f"{program} {name:{width}}  {summary.removesuffix('.')}")
    return "\n".join(lines)


def _advice(error: typer.TyperException, program: str, arguments: list[str]) -> str:
    """People type -h for help, and a command with a grid takes it for the height."""
    message = error.format_message()
    if (
        "-h" in arguments
        and "'-h'" in message
        and not re.search(r"-h [-+]?[0-9]", " ".join(arguments))
    ):
        return f"-h takes a number, the grid's height; for help, use `{program} --help`"
    return f"{message} See `{program} --help`."
