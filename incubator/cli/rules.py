"""`incubate rules`."""

from itertools import groupby
from typing import Annotated

import typer

from incubator.errors import ArgumentError
from incubator.rules.catalogue import entries
from incubator.rules.description import family, in_brief, in_words, names
from incubator.rules.parser import parse_as_typed, split_suffix
from incubator.shell import console
from incubator.shell.values import option, rule_names
from incubator.topology import Topology

EPILOG = """[bold]Examples[/bold]
incubate rules
incubate rules 'day and night'
incubate rules b36s23
incubate rules Painter --export > Painter.rule
"""


def command(
    text: Annotated[
        str | None, typer.Argument(metavar="RULE", hidden=True, autocompletion=rule_names)
    ] = None,
    export: Annotated[
        bool, typer.Option("--export", metavar=" ", help="Print it as a Golly .rule file.")
    ] = False,
) -> None:
    """List the named rules, or describe one."""
    if text is None:
        if export:
            raise ArgumentError("--export needs a rule")
        _list_names()
        return
    with option("rules"):
        text, suffix = split_suffix(text)
        rule, grid = parse_as_typed(text), Topology.parse(suffix or "")
    if export:
        console.write(rule.export())
        return
    facts = {
        "Rule": f"{rule}{grid}",
        "Names": ", ".join(names(rule)) or "none",
        "Family": family(rule),
        "States": rule.states,
    }
    lines = [f"{label + ':':8}{value}" for label, value in facts.items()]
    console.write("\n".join([*lines, in_words(rule), ""]))


def _list_names() -> None:
    """A table for each family, with the family as the heading of its names."""
    for number, (heading, members) in enumerate(groupby(entries(), lambda each: each.family)):
        rows = [(f"  {each.name}", in_brief(each), ", ".join(each.aliases)) for each in members]
        console.write("\n" if number else "")
        console.table([heading, "Rule", "Also called" * any(row[-1] for row in rows)], rows)
