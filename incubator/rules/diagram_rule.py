"""Rules that are a decision diagram: rule files, models and users' functions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from incubator.rules.diagram import Diagram
from incubator.rules.rule import Rule
from incubator.rules.table_rule import TableRule


@dataclass(frozen=True, repr=False)
class DiagramRule(Rule):
    """A 3×3 rule of several states that no `TableRule` can express."""

    diagram: Diagram

    range = 1
    engines = ("dense", "tiles", "hashlife")

    def as_diagram(self) -> Diagram:
        return self.diagram

    @property
    def fingerprint(self) -> str:
        return self.diagram.digest

    def lookup(self) -> NDArray[np.int32]:
        return self.diagram.flattened()

    def __hash__(self) -> int:
        return hash(self.diagram.two_state_table)

    @cached_property
    def fills_empty_space(self) -> bool:
        return self.diagram.in_empty_space() != 0


def from_diagram(name: str, diagram: Diagram, neighbourhood: str) -> Rule:
    """A `TableRule` if a table can express the diagram, so that equal rules are of one kind."""
    table, states = diagram.two_state_table, diagram.states
    if Diagram.from_table(table, states) == diagram:
        return TableRule(name, table, states=states, neighbourhood=neighbourhood, name=name)
    return DiagramRule(name, diagram, states=states, neighbourhood=neighbourhood, name=name)
