"""The results of a search so far, and their JSON file."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeAlias

from incubator import arguments
from incubator.analysis.collisions import COLLISIONS, Collisions
from incubator.analysis.seeded_soups import SeededSoups, checked_symmetry
from incubator.errors import ArgumentError, FormatError, Place
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.storage import files

VERSION = 2
MOST_SAMPLES = MOST_RECORDS = 5
IDENTITY = ("rule", "gliders", "target", "within", "symmetry", "seed")  # What makes a search.
RECORDS = ("lifespan", "final_population", "diehard")
GIVEN = "stdin"  # The symmetry of a census of patterns that were given, as apgsearch names it.
_ROWS_SHOWN = 30  # At each end of a notebook's table.

Starts: TypeAlias = SeededSoups | Collisions  # Patterns that are drawn from a seed, by number.
Records: TypeAlias = dict[str, list[list[int]]]  # For each of `RECORDS`, [soup, value] pairs.


@dataclass(kw_only=True)
class Census:
    """What `search` found in so many `soups`, of a `rule`, `symmetry` and `seed`.

    `census` has the count of each apgcode, rarest first, and `samples` the first few soups that
    left it. `unsettled` lists the soups that could not be counted. `records` has the best few soups
    from `records_from` on. `digest` identifies given patterns. `gliders`, `target` and `within` are
    None unless the soups are collisions. These are the keys of the census file, whose format is
    `version`.
    """

    version: int = VERSION
    rule: str
    symmetry: str
    seed: str
    soups: int = 0
    census: dict[str, int] = field(default_factory=dict)
    samples: dict[str, list[int]] = field(default_factory=dict)
    unsettled: list[int] = field(default_factory=list)
    records: Records = field(default_factory=lambda: {name: [] for name in RECORDS})
    records_from: int = 0
    digest: str | None = None
    gliders: int | None = None
    target: str | None = None
    within: int | None = None

    def soup(self, number: int) -> Pattern:
        """Return the soup or collision with this `number`, such as one of `samples`."""
        number = arguments.printable_number("number", number, 0)
        if self.symmetry == GIVEN:
            raise ArgumentError(
                "this census is of patterns that were given, and does not hold them"
            )
        starts: Starts = (
            Collisions(COLLISIONS, self.seed, self.gliders, self.target, self.within or 0)
            if self.gliders
            else SeededSoups(checked_symmetry(self.symmetry), self.seed)
        )
        return starts.pattern(Rule.parse(self.rule), number)

    def _repr_html_(self) -> str:
        """How a notebook shows it: the commonest objects, and the rarest."""
        from incubator.render.tables import html_table

        ranked = sorted(self.census.items(), key=lambda entry: -entry[1])
        rows: list[Sequence[object]] = [
            (code, total, ", ".join(map(str, self.samples[code]))) for code, total in ranked
        ]
        if (hidden := len(rows) - 2 * _ROWS_SHOWN) > 0:
            rows[_ROWS_SHOWN:-_ROWS_SHOWN] = [(f"{hidden:,} more", "", "")]
        caption = f"{self.soups:,} {'collisions' if self.gliders else 'soups'} under {self.rule}"
        return html_table(caption, ["Object", "Count", "First found in"], rows)


def enter(census: Census, records: Mapping[str, Iterable[list[int]]]) -> None:
    """Keep the best of these and of the records so far."""
    for name, entries in records.items():
        ranked = {(-value, soup) for soup, value in (*census.records[name], *entries)}
        census.records[name] = [[soup, -value] for value, soup in sorted(ranked)[:MOST_RECORDS]]


def may_enter(census: Census, name: str, soup: int, value: int) -> bool:
    entries = census.records[name]
    return len(entries) < MOST_RECORDS or (value, -soup) > (entries[-1][1], -entries[-1][0])


def count(census: Census, code: str, number: int, soups: Iterable[int]) -> None:
    census.census[code] = census.census.get(code, 0) + number
    census.samples[code] = sorted({*census.samples.get(code, ()), *soups})[:MOST_SAMPLES]


def merge(census: Census, later: Census) -> None:
    """Add the census of other soups."""
    census.soups += later.soups
    census.unsettled += later.unsettled
    census.digest = later.digest
    enter(census, later.records)
    for code, numbers in later.samples.items():
        count(census, code, later.census[code], numbers)


def put_rarest_first(census: Census) -> None:
    census.census = dict(sorted(census.census.items(), key=lambda entry: entry[::-1]))
    census.samples = {code: census.samples[code] for code in census.census}


def save(path: Path, census: Census) -> None:
    files.save(path, [json.dumps(vars(census), indent=1).encode(), b"\n"])


def load(path: Path) -> Census:
    """A census of version 1 keeps that number, until its unsettled soups have been run again."""
    source = files.read_source(path)
    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        place = Place(source.name, error.lineno, error.colno)
        raise FormatError(f"this is not a census file: {error.msg.lower()}", place) from None
    except (ValueError, RecursionError):  # A number or a nesting too large for Python.
        document = None
    if isinstance(document, dict) and document.get("version") == 1:
        records: Records = {name: [] for name in RECORDS}
        document |= {"records": records, "records_from": document.get("soups"), "digest": None}
    if problem := _problem(document):
        raise FormatError(problem, Place(source.name))
    return Census(**{each.name: document.get(each.name) for each in fields(Census)})


def _problem(document: Any) -> str | None:
    def are_numbers(values: Any) -> bool:
        return isinstance(values, list) and all(type(each) is int and each >= 0 for each in values)

    def are_pairs(values: Any) -> bool:
        return isinstance(values, list) and all(are_numbers(v) and len(v) == 2 for v in values)

    if not isinstance(document, dict) or not are_numbers([document.get("version")]):
        return "this is not a census file: it has no version"
    if not 1 <= document["version"] <= VERSION:
        return f"this census file has version {document['version']}, and we read 1 to {VERSION}"
    counts, samples, records = map(document.get, ("census", "samples", "records"))
    is_sound = {key: isinstance(document.get(key), str) for key in ("rule", "symmetry", "seed")} | {
        "soups": are_numbers([document.get("soups")]),
        "census": isinstance(counts, dict) and are_numbers([*counts.values()]),
        "samples": isinstance(samples, dict)
        and isinstance(counts, dict)
        and samples.keys() == counts.keys()
        and all(numbers and are_numbers(numbers) for numbers in samples.values()),
        "unsettled": are_numbers(document.get("unsettled")),
        "records": isinstance(records, dict)
        and records.keys() == {*RECORDS}
        and all(map(are_pairs, records.values())),
        "records_from": are_numbers([document.get("records_from")]),
        **{key: isinstance(document.get(key), str | None) for key in ("digest", "target")},
        **{
            key: are_numbers([document.get(key)]) == (document.get("symmetry") == COLLISIONS)
            for key in ("gliders", "within")
        },
    }
    faults = (key for key, sound in is_sound.items() if not sound)
    return next((f'this census file\'s "{key}" is missing or damaged' for key in faults), None)
