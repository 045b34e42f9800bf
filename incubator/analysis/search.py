"""The census of a batch of soups. What a soup gives never depends on the others in its batch.

All are run until they look calm, and their ash is then examined together. The few that cannot be
proved settled go round again, for longer.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.analysis.ash import FIRST, LAST, LEAST_WATCH, ONE, Ash
from incubator.analysis.census import MOST_SAMPLES, Census, Identity
from incubator.analysis.soups import make_soups
from incubator.cells import Blocks, Cells
from incubator.cells.spans import Y
from incubator.engines.tiles import nursery
from incubator.engines.tiles.nursery import AGE, CUT_OFF, DUE, LOOK, RHYTHM, SPACING, owners
from incubator.errors import RuleError
from incubator.native import Ints
from incubator.pattern import Pattern
from incubator.rules import Rule, birth_survival
from incubator.rules.rule import fills_empty_space, is_isotropic
from incubator.topology import Topology

_FIRST_BATCH, _LARGEST_BATCH = 64, 1024  # The first is quick even if every soup explodes.


class Search(NamedTuple):
    rule: Rule
    symmetry: str
    seed: str

    @property
    def identity(self) -> Identity:
        return Identity(birth_survival.spell(self.rule.table, 2, "moore"), self.symmetry, self.seed)

    def soup(self, number: int) -> Pattern:
        cells = Cells.from_array(make_soups(self.seed, [number], self.symmetry)[0])
        comment = f"#C Soup {number} of the seed {self.seed}, in {self.symmetry}"
        return Pattern(cells, self.rule, Topology(), comments=(comment,))

    def census(self, numbers: range) -> Census:
        rows = np.packbits(make_soups(self.seed, numbers, self.symmetry), 2, bitorder="little")
        words = rows.view(f"<u{rows.shape[2]}").swapaxes(1, 2).astype(np.int64, order="C")
        index = np.arange(len(numbers))
        soups = Cells(Blocks(words, index, 0 * index, SPACING * index, 0).spans())
        return _Batch(Pattern(soups, self.rule, Topology()), numbers).census()


def require_searchable(rule: Rule) -> None:
    faults = {
        f"has {rule.states} states": rule.states > 2,
        "has B0": fills_empty_space(rule),
        "is not isotropic": not is_isotropic(rule),
    }
    for fault in filter(faults.get, faults):
        raise RuleError(f"a search needs an isotropic two-state rule without B0; {rule} {fault}")


def batches(first: int, end: int) -> Iterator[range]:
    size = _FIRST_BATCH
    while first < end:
        yield range(first, min(first + size, end))
        first, size = first + size, min(2 * size, _LARGEST_BATCH)


class _Batch:
    """The soups not yet settled, laid out as the nursery wants them.

    Each has its number, its record, and the generations for which to watch its ash.
    """

    def __init__(self, soups: Pattern, numbers: range) -> None:
        self._pending, self._numbers = soups, np.array(numbers, object)
        self._records = np.zeros((len(numbers), 3), np.int64)
        self._watches = np.full(len(numbers), LEAST_WATCH)
        self._found = Census(len(numbers))

    def census(self) -> Census:
        while len(self._numbers):
            calm = nursery.run_until_calm(self._pending, self._records)
            is_cut_off = self._records[:, RHYTHM] == CUT_OFF
            self._found.unsettled += self._numbers[is_cut_off].tolist()
            again = np.zeros(len(self._numbers), bool)
            watches = self._watches.copy()  # Examining a soup may lengthen its next one.
            for watch in set(watches.tolist()):
                chosen = watches == watch
                cells = Cells(calm.spans[chosen[owners(calm.spans[:, Y])]])
                again |= self._examine(Ash.of(replace(self._pending, packed=cells), watch))
            self._keep(calm, again)
        self._found.unsettled.sort()
        return self._found

    def _examine(self, ash: Ash) -> NDArray[np.bool_]:
        """Count the soups that have settled. Give those that have not, and say how they go on."""
        soups = owners(ash.places[:, Y])
        ash = replace(ash, families=soups)
        doubtful = np.unique(soups[ash.doubtful])
        ahead = ash.encounters[ash.encounters[:, LAST] >= 0]

        waits = np.zeros(len(self._numbers), np.int64)
        np.maximum.at(waits, soups[ahead[:, ONE]], np.maximum(ahead[:, FIRST], LOOK))
        waits[doubtful] = np.maximum(ash.watch, self._records[doubtful, AGE] // 8)
        again = waits > 0
        self._records[again, DUE] = self._records[again, AGE] + waits[again]
        rhythms = self._records[:, RHYTHM]
        may_be_larger = again & (rhythms > 1)  # A clash may be part of a loop of gliders.
        may_be_larger[doubtful] = True
        self._watches[may_be_larger & (ash.watch < 4 * LOOK * rhythms)] *= 4

        settled = ~again[soups]
        self._count(ash, ash.kinds[settled], soups[settled])
        return again

    def _count(self, ash: Ash, kinds: Ints, soups: Ints) -> None:
        order = np.argsort(kinds, kind="stable")
        present, starts, counts = np.unique(kinds[order], return_index=True, return_counts=True)
        for kind, start, count in zip(present, starts, counts.tolist(), strict=True):
            species = ash.species[kind]
            assert species
            code, samples = species.apgcode, self._found.samples
            firsts = np.unique(soups[order[start : start + count]])[:MOST_SAMPLES]
            samples[code] = sorted({*samples.get(code, ()), *self._numbers[firsts]})[:MOST_SAMPLES]
            self._found.counts[code] += count

    def _keep(self, calm: Cells, again: NDArray[np.bool_]) -> None:
        spans = calm.spans[again[owners(calm.spans[:, Y])]]
        spans[:, Y] -= SPACING * np.cumsum(~again)[owners(spans[:, Y])]
        self._pending = replace(self._pending, packed=Cells(spans))
        self._numbers, self._records = self._numbers[again], self._records[again]
        self._watches = self._watches[again]
