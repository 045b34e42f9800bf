"""Patterns that take the place of a search's soups."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import islice

from incubator.analysis.report import has_walls, without_notes
from incubator.analysis.tally import require_searchable
from incubator.cells.span_list import at_origin
from incubator.errors import ArgumentError, IncubatorError
from incubator.pattern import Pattern, checked_pattern, with_rule
from incubator.rules import Rule
from incubator.rules.parser import LIFE


class GivenPatterns:
    """They are read as they are taken, and must all have `rule`, unless one was chosen for them.

    `digest` is of the shapes of those taken, so that a census can tell its own input again.
    """

    def __init__(self, patterns: Iterable[Pattern], rule: Rule | None) -> None:
        self._patterns, self._chosen_rule = iter(patterns), rule
        self._hash, self.taken = sha256(), 0
        self._waiting = [self._plain(first) for first in islice(self._patterns, 1)]
        self.rule = rule or (self._waiting[0].rule if self._waiting else Rule.parse(LIFE))
        require_searchable(self.rule)
        self.failure: IncubatorError | None = None

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def take(self, count: int) -> Iterator[Pattern]:
        """So many more, or those up to the end, or up to one that is bad, which sets `failure`."""
        try:
            for _ in range(0 if self.failure else count):
                self._waiting = self._waiting or [*map(self._plain, islice(self._patterns, 1))]
                if not self._waiting:
                    return
                if (pattern := self._waiting.pop()).rule != self.rule:
                    raise ArgumentError(
                        f"pattern {self.taken} is under {pattern.rule}, and those before it are "
                        f"under {self.rule}; `rule` gives them all one"
                    )
                spans = at_origin(pattern.packed).listed().spans
                self._hash.update(len(spans).to_bytes(8) + spans.astype("<i8").tobytes())
                self.taken += 1
                yield pattern
        except IncubatorError as failure:
            self.failure = failure

    def _plain(self, pattern: Pattern) -> Pattern:
        pattern = without_notes(
            with_rule(checked_pattern(pattern, "soups"), self._chosen_rule, None)
        )
        if pattern.topology.has_edges:
            raise ArgumentError(
                f"pattern {self.taken} is on a grid, and a search runs on the plane"
            )
        if has_walls(pattern):
            raise ArgumentError(
                f"pattern {self.taken} has walls (state 6), and a search runs only live cells; "
                "a two-state `rule` drops the walls"
            )
        return pattern
