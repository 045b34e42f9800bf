"""The results of a search so far, and their JSON file."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from incubator import arguments
from incubator.analysis.soups import soup_as_pattern
from incubator.errors import FormatError, Place
from incubator.pattern import Pattern
from incubator.rules import Rule
from incubator.storage import files

VERSION = 1
MOST_SAMPLES = 5
IDENTITY = ("rule", "symmetry", "seed")  # What makes two searches the same one.


@dataclass(kw_only=True)
class Census:
    """Its attributes are the keys of the census file.

    `census` has the count of each apgcode, and `samples` the first few soups that left it.
    """

    version: int = VERSION
    rule: str
    symmetry: str
    seed: str
    soups: int = 0
    census: dict[str, int] = field(default_factory=dict)
    samples: dict[str, list[int]] = field(default_factory=dict)
    unsettled: list[int] = field(default_factory=list)

    def soup(self, number: int) -> Pattern:
        """A soup of this search, such as one of `samples`."""
        number = arguments.printable_number("number", number, 0)
        return soup_as_pattern(Rule.parse(self.rule), self.seed, number, self.symmetry)

    def add(self, later: "Census") -> None:
        """Merge in the census of the soups that come next."""
        self.soups += later.soups
        self.unsettled += later.unsettled
        for code, numbers in later.samples.items():
            self.census[code] = self.census.get(code, 0) + later.census[code]
            self.samples[code] = (self.samples.get(code, []) + numbers)[:MOST_SAMPLES]

    def put_rarest_first(self) -> None:
        self.census = dict(sorted(self.census.items(), key=lambda entry: entry[::-1]))
        self.samples = {code: self.samples[code] for code in self.census}


def save(path: Path, census: Census) -> None:
    files.save(path, [json.dumps(vars(census), indent=1).encode(), b"\n"])


def load(path: Path) -> Census:
    source = files.read_source(path)
    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        place = Place(source.name, error.lineno, error.colno)
        raise FormatError(f"this is not a census file: {error.msg.lower()}", place) from None
    except (ValueError, RecursionError):  # A number or a nesting too large for Python.
        document = None
    if problem := _problem(document):
        raise FormatError(problem, Place(source.name))
    return Census(**{each.name: document[each.name] for each in fields(Census)})


def _problem(document: Any) -> str | None:
    def are_numbers(values: Any) -> bool:
        return isinstance(values, list) and all(type(each) is int and each >= 0 for each in values)

    if not isinstance(document, dict) or not are_numbers([document.get("version")]):
        return "this is not a census file: it has no version"
    if document["version"] != VERSION:
        return f"this census file has version {document['version']}, and we read {VERSION}"
    counts, samples = document.get("census"), document.get("samples")
    is_sound = {key: isinstance(document.get(key), str) for key in IDENTITY} | {
        "soups": are_numbers([document.get("soups")]),
        "census": isinstance(counts, dict) and are_numbers([*counts.values()]),
        "samples": isinstance(samples, dict)
        and isinstance(counts, dict)
        and samples.keys() == counts.keys()
        and all(numbers and are_numbers(numbers) for numbers in samples.values()),
        "unsettled": are_numbers(document.get("unsettled")),
    }
    faults = (key for key, sound in is_sound.items() if not sound)
    return next((f'this census file\'s "{key}" is missing or damaged' for key in faults), None)
