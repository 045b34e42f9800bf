"""The rules of a sweep or an analysis: listed, in a range, or a sample of those.

A rule is made only when its turn comes, so a list of any length starts at once and takes no room.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from hashlib import blake2b, shake_256
from typing import Any, NamedTuple, TypeAlias, overload

from incubator import arguments
from incubator.errors import ArgumentError, IncubatorError, LimitError, RuleError
from incubator.pattern import rule_and_suffix
from incubator.rules import Rule
from incubator.rules.birth_survival import plain_halves
from incubator.rules.chance_notation import members_of
from incubator.rules.line_notation import NumberRange
from incubator.rules.parser import split_suffix
from incubator.rules.ranges import RuleRange
from incubator.soups import checked_seed
from incubator.storage.source import Source
from incubator.topology import Topology

MOST_RULES = 2**32
_ROUNDS = 8

AnyRange: TypeAlias = RuleRange | NumberRange


class Entry(NamedTuple):
    """A rule, the grid of its suffix if it has one, and its text as the user gave it."""

    rule: Rule
    suffix: Topology | None
    typed: str

    @classmethod
    def of(cls, given: Rule | str) -> "Entry":
        rule, suffix = rule_and_suffix(given)
        if rule is None:
            raise arguments.wrong_type("rule", "a Rule or text", given)
        return cls(rule, suffix, given if isinstance(given, str) else str(rule))


class RuleList:
    """Those that are added, and then those of a range. A bad rule raises as it is added.

    `examples` has an entry with each grid, number of states and kind of background that occurs.
    """

    def __init__(self, check: Callable[[Entry], object] = lambda _: None) -> None:
        self.examples: list[Entry] = []
        self.between: AnyRange | None = None
        self._range_suffix: Topology | None = None
        self._listed: list[Entry | str] = []  # Text stands for a plain rule, which cannot be bad.
        self._backgrounds: set[tuple[bool, bool]] = set()
        self._indexes = range(0)
        self._seed: int | None = None  # If the indexes are into a shuffle.
        self._check = check

    def add(self, given: Any, parse: Callable[[Any], Entry] = Entry.of) -> None:
        """A rule, or a family such as `Glauber(1:3:0.1)`."""
        if isinstance(given, str) and (halves := plain_halves(given)):
            births, survivals = halves
            if (background := ("0" in births, "8" in survivals)) in self._backgrounds:
                self._listed.append(given)
                return
            self._backgrounds.add(background)
        for each in members_of(given) if isinstance(given, str) else [given]:
            self.add_parsed(parse(each))

    def add_parsed(self, entry: Entry) -> None:
        self._listed.append(self._example(entry))

    def add_lines(self, source: Source, parse: Callable[[str], Entry]) -> None:
        """From a file with a rule a line. An error gets the place of its line."""
        before = len(self._listed)
        # A # starts a comment, except in Larger than Life's neighbourhood N#.
        for line in re.finditer(r"(?m)^(?:,[Nn]#|[^#\n])+", source.text):
            try:  # A spreadsheet quotes what has a comma, and may add empty columns.
                if text := line[0].strip().rstrip(",;\t ").strip('",').strip():
                    self.add(text, parse)
            except IncubatorError as error:
                if error.place:
                    raise
                raise source.error(line.start(), error.message) from None
        if len(self._listed) == before:
            raise source.error(0, "it lists no rule")

    def add_range(self, rules: AnyRange, suffix: Topology | None) -> None:
        self.between, self._range_suffix = rules, suffix
        for number in (0, rules.size - 1):
            self._example(self._in_range(rules, number))

    def chosen(self, sample: int | None = None, seed: int = 0) -> "RuleList":
        """Once all are added: the list of a sample of them, or of them all."""
        if sample is not None and sample > self._size:
            raise ArgumentError(f"`sample` is more than the {self._size:,} rules that there are")
        if sample is not None and sample > MOST_RULES:
            raise LimitError("a job is limited to 2^32 rules")
        if sample is None and self.between and self.between.size > MOST_RULES:
            raise ArgumentError(
                f"the range has 2^{self.between.bits} rules, and a job is limited to 2^32; "
                "`sample` draws some of them"
            )
        chosen = copy(self)
        chosen._indexes = range(self._size if sample is None else sample)
        chosen._seed = None if sample is None else seed
        return chosen

    def sliced(self, part: slice) -> "RuleList":
        sliced = copy(self)
        sliced._indexes = self._indexes[part]
        return sliced

    @property
    def range(self) -> RuleRange | None:
        """Its range, if that is of births and survivals."""
        return self.between if isinstance(self.between, RuleRange) else None

    @property
    def is_a_whole_range(self) -> bool:
        return bool(
            self.between and self._seed is None and len(self) == self.between.size == self._size
        )

    @property
    def files(self) -> list[str]:
        """The rule files that its rules came from."""
        return [each.rule.file for each in self.examples if each.rule.file]

    def identity(self) -> Iterator[object]:
        """Things whose `repr` tells this list from any other, but for the seed of a sample."""
        yield self.between, self._range_suffix, self._indexes, self._seed is None
        for each in self._listed:
            yield each if isinstance(each, str) else (*each, each.rule.fingerprint)

    def __len__(self) -> int:
        return len(self._indexes)

    def __iter__(self) -> Iterator[Entry]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Entry:
        number = self._indexes[index]
        if self._seed is not None:
            number = _drawn(number, self._size, self._seed)
        if number < len(self._listed):
            listed = self._listed[number]
            return Entry.of(listed) if isinstance(listed, str) else listed
        assert self.between
        return self._in_range(self.between, number - len(self._listed))

    @property
    def _size(self) -> int:
        return len(self._listed) + (self.between.size if self.between else 0)

    def _in_range(self, rules: AnyRange, number: int) -> Entry:
        rule, suffix = rules.rule(number), self._range_suffix
        return Entry(rule, suffix, f"{rule.name or rule}{suffix or ''}")

    def _example(self, entry: Entry) -> Entry:
        self._check(entry)
        self.examples.append(entry)
        return entry


def _drawn(index: int, size: int, seed: int) -> int:
    """The number at this place in a shuffle of `range(size)`, which must never change.

    A Feistel network permutes the numbers of so many bits. One that is too large goes round again.
    """
    bits = (size - 1).bit_length()
    low_bits, number = bits // 2, index
    while True:
        for round_ in range(_ROUNDS):
            high, low = divmod(number, 1 << low_bits)
            key = b"%d %d %d" % (seed, round_, low)
            is_narrow = bits <= 128  # Then 64 bits of noise cover either half.
            digest = (
                blake2b(key, digest_size=8).digest()
                if is_narrow
                else shake_256(key).digest(bits // 8)
            )
            noise = int.from_bytes(digest)
            number = low << bits - low_bits | (high ^ noise) % (1 << bits - low_bits)
        if number < size:
            return number


def range_between(
    least: Any, most: Any, parse: Callable[[Any], Entry] = Entry.of
) -> tuple[AnyRange, Topology | None]:
    """The range, and the grid that a suffix on either end gives."""
    ends = parse(least), parse(most)
    if len(suffixes := {end.suffix for end in ends} - {None}) > 1:
        raise RuleError("the two ends of the range name different grids")
    numbers = [_number_of(end.rule) for end in ends]
    if all(numbers):
        return NumberRange(*numbers), next(iter(suffixes), None)
    notations = (split_suffix(end.typed)[0] for end in ends if not end.rule.name)
    lettered = any(re.search("[1-7]-?[aceijknqrtwyz]{2}", text) for text in notations)
    return RuleRange(ends[0].rule, ends[1].rule, lettered), next(iter(suffixes), None)


def _number_of(rule: Rule) -> str:
    """Its spelling as a number along a line, or no text. An elementary rule has that as a name."""
    texts = () if rule.file else (rule.spelling, rule.name or "")
    return next((text for text in texts if re.fullmatch("(Rule|Code)[0-9][0-9,kr]*", text)), "")


class Rules(Sequence[Rule]):
    """What `rule_range` gives: a sequence whose rules are made as they are asked for."""

    def __init__(self, source: RuleList) -> None:
        self.source = source

    def __len__(self) -> int:
        return len(self.source)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> "Rules": ...
    def __getitem__(self, index: int | slice) -> "Rule | Rules":
        if isinstance(index, slice):
            return Rules(self.source.sliced(index))
        return self.source[index].rule

    def __repr__(self) -> str:
        return f"<{len(self):,} rules of {self.source.between}>"


def listed(rules: Any) -> RuleList:
    """From a `rules` argument."""
    if isinstance(rules, Rules):
        return rules.source
    found, is_one = RuleList(), isinstance(rules, Rule | str)
    for rule in [rules] if is_one else arguments.items("rules", rules, "a rule, or several"):
        found.add(rule)
    return found.chosen()


def rule_range(
    least: Rule | str, most: Rule | str, *, sample: int | None = None, seed: int | None = None
) -> Rules:
    """Return every rule with all the transitions of `least` and only those of `most`, as a
    sequence.

    With `sample`, it has only so many of them, drawn by `seed`. Between two rules along a line,
    such as Rule0 and Rule255, it is every rule by its number.

    >>> [str(rule) for rule in rule_range("B3/S23", "B36/S23")]
    ['B3/S23', 'B36/S23']
    """
    rules, suffix = range_between(least, most)
    if suffix is not None:
        raise RuleError("a range of rules takes no grid; give that as `topology` where it is run")
    count = None if sample is None else arguments.whole_number("sample", sample, 1)
    source = RuleList()
    source.add_range(rules, None)
    return Rules(source.chosen(count, checked_seed(seed)))
