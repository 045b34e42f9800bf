"""Reading a rule's text from left to right, so that an error can point at the character."""

import re

from incubator.errors import RuleError, excerpt
from incubator.limits import MAX_STATES


class Cursor:
    """A position in a rule's text. Spaces are skipped, and letter case is ignored."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._started = 0

    def take(self, pattern: str) -> str:
        """Move past `pattern` and give its text, or stay and give nothing."""
        match = re.compile(rf"\s*({pattern})?", re.IGNORECASE | re.ASCII).match(
            self.text, self.position
        )
        assert match
        self.position = match.end()
        self._started = match.end() - len(match[1] or "")
        return match[1] or ""

    def sees(self, pattern: str) -> bool:
        found, self.position = self.take(pattern), self._started
        return bool(found)

    def require(self, pattern: str, expected: str) -> None:
        if not self.take(pattern):
            raise self.error(expected)

    def take_number(self, what: str, least: int, most: int) -> int:
        digits = self.take("[0-9]{1,20}")
        if not digits or not least <= int(digits) <= most:
            raise self.error(f"{what} from {least} to {most}")
        return int(digits)

    def take_states(self) -> int:
        return self.take_number("a number of states", 2, MAX_STATES)

    def finish(self, expected: str = "the end of the rule") -> None:
        if self.take(r"\S"):
            raise self.error(expected)

    def error(self, expected: str) -> RuleError:
        """An error about the text that `take` last took, or stopped at."""
        found = self.text[self._started : max(self.position, self._started + 1)]
        where = f"at character {self._started + 1}, {excerpt(found)}" if found else "at the end"
        return RuleError(f"cannot read the rule {excerpt(self.text)}: expected {expected} {where}")
