"""A diagram from a list of transitions, of which the first that matches applies.

A node is the set of transitions that still match the cells asked about so far, held as the bits of
one integer, with the first transition in the lowest bit.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from incubator.errors import LimitError
from incubator.limits import require_memory
from incubator.rules.diagram import MOST_ENTRIES, ORDER, Diagram
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS

States: TypeAlias = frozenset[int]

# Together these keep a table that is too intricate from taking more than some seconds.
_MOST_BRANCHES = 2**21
_MOST_BITS_HANDLED = 2**35


class Transition(NamedTuple):
    inputs: tuple[States, ...]  # The neighbours in their ring's order, then the centre.
    result: int


def diagram_of_transitions(
    transitions: Sequence[Transition], states: int, neighbourhood: str, unordered: bool
) -> Diagram:
    """`unordered` says that the neighbours' order never matters, which saves most of the nodes."""
    cells = (*NEIGHBOURHOODS[neighbourhood], CENTRE)
    asked = [offset for offset in ORDER if offset in cells]
    accepting = [_accepting(transitions, cells.index(offset), states) for offset in asked]
    everything = (1 << len(transitions)) - 1

    levels = {}
    nodes: dict[int, tuple[int, ...]] = {everything: ()}  # With one way to reach each.
    branches = 0
    for depth, offset in enumerate(asked):
        kinds = list(dict.fromkeys(accepting[depth]))  # States that no transition tells apart.
        column_of_state = [kinds.index(mask) for mask in accepting[depth]]
        branches += len(nodes) * len(kinds)
        too_many = branches > _MOST_BRANCHES or len(nodes) * states > MOST_ENTRIES
        if too_many or branches * len(transitions) > _MOST_BITS_HANDLED:
            raise LimitError("the table tells apart too many cases to expand")

        if offset == CENTRE:
            results = [transition.result for transition in transitions]
            matches = (node & kind for node in nodes for kind in kinds)
            firsts = [
                results[_lowest(match).bit_length() - 1] if match else -1 for match in matches
            ]
            answers = np.reshape(firsts, (-1, len(kinds)))[:, column_of_state]
            levels[offset] = np.where(answers < 0, np.arange(states), answers)  # Else no change.
        else:
            require_memory(len(nodes) * len(kinds) * len(transitions) // 8, "expanding the table")
            certain = everything
            for masks in accepting[depth + 1 :]:
                for mask in masks:
                    certain &= mask
            children, nodes = _next_level(nodes, kinds, certain, unordered)
            levels[offset] = np.reshape(children, (-1, len(kinds)))[:, column_of_state]
    return Diagram(levels)


def _next_level(
    nodes: dict[int, tuple[int, ...]], kinds: list[int], certain: int, unordered: bool
) -> tuple[list[int], dict[int, tuple[int, ...]]]:
    """Each node's child for each kind of state, and the nodes that those numbers stand for."""
    children = []
    numbers: dict[int, int] = {}
    paths: dict[int, tuple[int, ...]] = {}
    by_path: dict[tuple[int, ...], int] = {}
    for node, path in nodes.items():
        for index, kind in enumerate(kinds):
            longer = tuple(sorted((*path, index))) if unordered else ()
            if not unordered or longer not in by_path:
                child = node & kind
                if (
                    sure := child & certain
                ):  # It matches whatever follows, so later ones never apply.
                    child &= 2 * _lowest(sure) - 1
                by_path[longer] = numbers.setdefault(child, len(numbers))
                paths.setdefault(child, longer)
            children.append(by_path[longer])
    return children, paths


def _lowest(mask: int) -> int:
    return mask & -mask


def _accepting(transitions: Sequence[Transition], index: int, states: int) -> list[int]:
    """For each state, the transitions that accept it as their input at `index`."""
    sets: dict[States, int] = {}
    which = [sets.setdefault(transition.inputs[index], len(sets)) for transition in transitions]
    chosen = np.array(which, np.int64)
    masks = (
        np.array([state in members for members in sets], bool)[chosen] for state in range(states)
    )
    return [
        int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little") for mask in masks
    ]
