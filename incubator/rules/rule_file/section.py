"""A rule file as sections of lines, without comments or blank lines."""

import re
from typing import NamedTuple

from incubator.errors import Place, RuleError, excerpt
from incubator.storage.source import Source


class Line(NamedTuple):
    text: str
    place: Place

    def error(self, message: str) -> RuleError:
        return RuleError(message, self.place)

    def number(self, word: str, what: str, least: int, most: int) -> int:
        if not re.fullmatch("[0-9]{1,18}", word) or not least <= int(word) <= most:
            raise self.error(f"expected {what} from {least} to {most}, not {excerpt(word)}")
        return int(word)


class Section(NamedTuple):
    name: str
    heading: Line
    lines: list[Line]


def sections(source: Source) -> dict[str, Section]:
    """In order. As in Golly, only the first section of each name counts."""
    found: dict[str, Section] = {}
    lines: list[Line] = []
    for number, text in enumerate(source.text.split("\n"), source.first_line):
        line = Line(text.partition("#")[0].strip(), Place(source.name, number))
        if heading := re.match("@([A-Za-z]+)", line.text):
            lines = []
            found.setdefault(heading[1].upper(), Section(heading[1].upper(), line, lines))
        elif line.text:
            lines.append(line)
    return found
