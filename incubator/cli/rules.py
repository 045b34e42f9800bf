"""`incubate rules`."""

from typing import Annotated

import typer

from incubator.cli import console
from incubator.cli.values import option
from incubator.rules import catalogue
from incubator.rules.description import family, in_words, names
from incubator.rules.parser import parse_as_typed, split_suffix
from incubator.topology import Topology

EPILOG = """[bold]Examples[/bold]
incubate rules
incubate rules 'day and night'
incubate rules b36s23
"""


def command(
    text: Annotated[str | None, typer.Argument(metavar="RULE", hidden=True)] = None,
) -> None:
    """List the named rules, or describe one."""
    if text is None:
        rows = (
            (entry.name, entry.notation, ", ".join(entry.aliases)) for entry in catalogue.ENTRIES
        )
        console.table(["Name", "Rule", "Also called"], rows)
        return
    with option("rules"):
        text, suffix = split_suffix(text)
        rule, grid = parse_as_typed(text), Topology.parse(suffix or "")
    facts = {
        "Rule": f"{rule}{grid}",
        "Names": ", ".join(names(rule)) or "none",
        "Family": family(rule),
        "States": rule.states,
    }
    lines = [f"{label + ':':8}{value}" for label, value in facts.items()]
    console.write("\n".join([*lines, in_words(rule), ""]))
