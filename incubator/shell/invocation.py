"""Running one command, and turning each failure into a message and an exit status."""

import importlib

import typer

from incubator import __version__
from incubator.errors import ArgumentError, IncubatorError
from incubator.interrupts import exit_status
from incubator.shell import console


def execute_module(module: str, program: str, arguments: list[str]) -> int:
    """The module has a function `command` and an `EPILOG`. It is imported only now."""
    try:
        with console.session():
            status = _invoke(module, program, arguments)
    except typer.Exit as early:
        return early.exit_code
    except typer.TyperException as error:
        console.error(f"{error.format_message()} See `{program} --help`.")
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
