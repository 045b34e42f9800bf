"""What a search has found in its first so many soups, and the JSON file that keeps it."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from incubator.errors import FormatError, Place
from incubator.storage import files

VERSION = 1
MOST_SAMPLES = 5


class Identity(NamedTuple):
    """What makes two searches the same one."""

    rule: str
    symmetry: str
    seed: str


@dataclass
class Census:
    """`samples` has the first few soups that left each object, so a rare one has them all."""

    soups: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, list[int]] = field(default_factory=dict)
    unsettled: list[int] = field(default_factory=list)

    def add(self, later: "Census") -> None:
        """Take in the soups that come next."""
        self.soups += later.soups
        self.counts += later.counts
        self.unsettled += later.unsettled
        for code, numbers in later.samples.items():
            self.samples[code] = (self.samples.get(code, []) + numbers)[:MOST_SAMPLES]

    def rarest_first(self) -> list[str]:
        return sorted(self.counts, key=lambda code: (self.counts[code], code))


def save(path: Path, identity: Identity, census: Census) -> None:
    codes = census.rarest_first()
    document = {
        "version": VERSION,
        **identity._asdict(),
        "soups": census.soups,
        "census": {code: census.counts[code] for code in codes},
        "samples": {code: census.samples[code] for code in codes},
        "unsettled": census.unsettled,
    }
    files.save(path, [json.dumps(document, indent=1).encode(), b"\n"])


def load(path: Path) -> tuple[Identity, Census]:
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
    counts = Counter(document["census"])
    census = Census(document["soups"], counts, document["samples"], document["unsettled"])
    return Identity(*(document[key] for key in Identity._fields)), census


def _problem(document: Any) -> str | None:
    def are_numbers(values: Any) -> bool:
        return isinstance(values, list) and all(type(each) is int and each >= 0 for each in values)

    if not isinstance(document, dict) or not are_numbers([document.get("version")]):
        return "this is not a census file: it has no version"
    if document["version"] != VERSION:
        return f"this census file has version {document['version']}, and we read {VERSION}"
    counts, samples = document.get("census"), document.get("samples")
    is_sound = {key: isinstance(document.get(key), str) for key in Identity._fields} | {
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
