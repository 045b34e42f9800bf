"""A rule table as its list of transitions, of which the first that matches applies.

`masks[cell, state]` is a row of 64-bit words, with a bit for each transition that accepts that
state in that cell. So the transitions that match a patch are the AND of a row for each cell, and
the lowest bit wins. The last transitions keep each state as it is, so one always matches.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, reduce
from hashlib import sha256
from itertools import groupby
from operator import and_, itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.rules.formula import Cases, Patch, any_of
from incubator.rules.neighbourhood import Offset
from incubator.rules.rule import Rule


class Transitions(NamedTuple):
    cells: tuple[Offset, ...]
    masks: NDArray[np.uint64]
    results: NDArray[np.uint8]

    def in_empty_space(self) -> int:
        matches = np.bitwise_and.reduce(self.masks[:, 0]).view(np.uint8)
        return int(self.results[np.unpackbits(matches, bitorder="little").argmax()])

    @property
    def summary_words(self) -> int:
        return -(-len(self.results) // 64**2)

    def flattened(self) -> NDArray[np.int32]:
        """Each row after its summary, which has a bit for each word that is not 0. Then results."""
        summaries = packed_into_words(self.masks != 0)
        rows = np.concatenate([summaries, self.masks], axis=2).view(np.int32)
        results = np.pad(self.results, (0, -len(self.results) % 4)).view(np.int32)
        return np.concatenate([rows, results], axis=None)


def packed_into_words(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """The flags of the last axis as bits, with the first in the lowest."""
    octets = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 8), np.uint8)
    octets[..., : -(-flags.shape[-1] // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return octets.view("<u8")


@dataclass(frozen=True, repr=False, eq=False)
class TransitionRule(Rule):
    """A table that has no small diagram. `lines` is its `@TABLE` section."""

    transitions: Transitions
    lines: tuple[str, ...]

    range = 1
    engines = ("dense", "tiles", "hashlife")

    @cached_property
    def fingerprint(self) -> Hashable:
        cells, masks, results = self.transitions
        return cells, masks.shape, sha256(masks.data).hexdigest(), sha256(results.data).hexdigest()

    def cases(self, patch: Patch) -> Cases:
        """The table as a formula, with a case for each run of transitions that have one result."""
        cells, masks, results = self.transitions
        accepts = np.unpackbits(masks.view(np.uint8), 2, len(results), "little")
        tests = []
        for offset, rows in zip(cells, accepts, strict=True):
            sets, which = np.unique(rows.T, axis=0, return_inverse=True)
            bits = [patch.has(np.flatnonzero(each).tolist(), offset) for each in sets]
            tests.append([bits[number] for number in which.ravel()])
        conditions = (reduce(and_, each) for each in zip(*tests, strict=True))
        listed = zip(conditions, results[: -self.states].tolist(), strict=False)
        for result, run in groupby(listed, itemgetter(1)):
            yield any_of(condition for condition, _ in run), result

    def lookup(self) -> NDArray[np.int32]:
        return self.transitions.flattened()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TransitionRule) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    @cached_property
    def fills_empty_space(self) -> bool:
        return self.transitions.in_empty_space() != 0

    @property
    def looks_only_along_the_row(self) -> bool:
        cells, masks, _ = self.transitions
        return all(
            (rows == rows[0]).all() for (_, dy), rows in zip(cells, masks, strict=True) if dy
        )
