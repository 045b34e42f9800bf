"""A list to choose from, under a line of typed text that narrows it or is itself the choice."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from incubator.formats import shipped
from incubator.rules.catalogue import entries, plain_name
from incubator.viewer.language import _

ROWS_SHOWN = 14
_LONGEST_TEXT = 2000
_ELEMENTARY = ("Rule30", "Rule90", "Rule110")


class Choice(NamedTuple):
    name: str
    detail: str = ""
    aliases: tuple[str, ...] = ()
    state: int | None = None  # Whose colour is shown beside it.
    is_typed: bool = False
    family: str = ""


@dataclass
class Picker:
    title: str
    choices: list[Choice]
    choose: Callable[[Choice], None]
    names_a_file: Callable[[str], bool] = lambda text: False
    text: str = ""
    highlighted: int = 0
    first_shown: int = 0

    @property
    def rows(self) -> list[Choice]:
        """Those with the text in a name, the best first, and then in their detail or family.

        The text itself leads if it names a file, or has a digit as notations do.
        """
        if not (text := self.text.strip()):
            return self.choices
        wanted = plain_name(text)

        def names(choice: Choice) -> list[str]:
            return [plain_name(name) for name in (choice.name, *choice.aliases)]

        found = [each for each in self.choices if any(wanted in name for name in names(each))]
        found.sort(key=lambda each: len(each.name))
        found.sort(key=lambda each: (wanted not in names(each), names(each)[0].find(wanted) != 0))
        found += [
            each
            for each in self.choices
            if wanted in plain_name(f"{each.detail},{each.family}") and each not in found
        ]
        typed = Choice(text, _("as typed"), is_typed=True)
        if self.names_a_file(text):
            return [typed, *found]
        if found and wanted in names(found[0]):
            return found
        return [typed, *found] if re.search("[0-9]", text) else [*found, typed]

    def type(self, text: str) -> None:
        self._set_text(self.text + re.sub(r"[\r\n\t]+", " ", text))

    def erase(self) -> None:
        self._set_text(self.text[:-1])

    def _set_text(self, text: str) -> None:
        self.text, self.highlighted, self.first_shown = text[:_LONGEST_TEXT], 0, 0

    def move(self, rows: int) -> None:
        """Move the highlight, and scroll to keep it in view."""
        self.highlighted = row = min(max(self.highlighted + rows, 0), len(self.rows) - 1)
        self.first_shown = min(max(self.first_shown, row + 1 - ROWS_SHOWN), row)

    def scroll(self, rows: int) -> None:
        first = max(min(self.first_shown + rows, len(self.rows) - ROWS_SHOWN), 0)
        self.highlighted += first - self.first_shown
        self.first_shown = first

    def confirm(self) -> None:
        self.choose(self.rows[self.highlighted])


def rules() -> list[Choice]:
    """Life, and then the rest in alphabetical order."""
    life, *others = (
        Choice(name, notation * (notation != name), aliases, family=family)
        for name, notation, aliases, family in entries()
    )
    others += map(Choice, _ELEMENTARY)
    return [life, *sorted(others, key=lambda choice: choice.name.lower())]


@cache
def patterns() -> list[Choice]:
    """Each with the rule in its header. Building all those rules would take too long."""
    names = {entry.notation: entry.name for entry in entries()}
    headers = (
        (path.stem, re.findall("rule = ([^:\n]+)", path.read_text("utf-8"))[0])
        for path in shipped.paths()
    )
    return [Choice(name, names.get(rule, rule)) for name, rule in headers]


def states(count: int) -> list[Choice]:
    return [Choice(str(state), state=state) for state in range(1, count)]
