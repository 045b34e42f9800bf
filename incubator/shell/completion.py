"""Tab completion. Typer does it, from a tree of every command that only this module builds."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import typer


def serve(program: str, default: str, commands: Mapping[str, str], arguments: list[str]) -> int:
    """Answer the shell, or show or install its script. `default` and `commands` name modules."""
    app, command = typer.Typer(), import_module(default).command

    def options_alone(**_: Any) -> None:
        """With the default command's files, Typer would take a command's name for one."""

    options = [
        each for each in inspect.signature(command).parameters.values() if each.name != "files"
    ]
    options_alone.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    options_alone.__annotations__ = {each.name: each.annotation for each in options}
    app.callback(invoke_without_command=True)(options_alone)
    for name, module in commands.items():
        app.command(name)(import_module(module).command)
    try:
        app(arguments, prog_name=program)
    except SystemExit as end:
        return int(end.code or 0)
    return 0
