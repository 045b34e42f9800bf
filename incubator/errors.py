"""Everything that the library raises or warns of.

A message names an argument in backquotes, as `every` or `every=100`. A shell shows its flag there.
"""

import inspect
import re
import warnings
from typing import NamedTuple

# Control characters, and the marks that turn the direction of text.
_UNPRINTABLE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


class Place(NamedTuple):
    """A spot in a file. Lines and columns count from 1, and 0 means unknown."""

    source: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


class IncubatorError(Exception):
    """The base of every failure. Its `message` names the cause, at any `place` in a file."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class ArgumentError(IncubatorError, ValueError):
    """An argument that makes no sense, such as a negative number of generations."""


class ArgumentTypeError(ArgumentError, TypeError):
    """An argument of the wrong type."""


class RuleError(IncubatorError, ValueError):
    """A rule that cannot be understood, or that does not fit the cells."""


class GridError(IncubatorError, ValueError):
    """An impossible grid, or a live cell outside its grid."""


class RuleTypeError(RuleError, ArgumentTypeError):
    """A rule's number of states that is not a whole number."""


class GridTypeError(GridError, ArgumentTypeError):
    """A grid's size or shift that is not a whole number."""


class FormatError(IncubatorError, ValueError):
    """Text that is not a pattern, or a pattern that a format cannot hold."""


class ManyFormatErrors(FormatError):  # noqa: N818
    """All that is wrong with one file, a line for each finding."""

    def __init__(self, findings: list[FormatError]) -> None:
        super().__init__(findings[0].message, findings[0].place)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


class FileError(IncubatorError):
    """A file that cannot be read or written."""


class WriteError(FileError):
    """A write that the system refused, as it does when a disk is full."""


class LimitError(IncubatorError):
    """A job past one of the stated limits, memory included."""


class MemoryLimitError(LimitError):
    """A job that needs more memory. Unlike other limits, this one can be raised."""


class EngineError(IncubatorError):
    """A job that the chosen engine, or this processor, cannot do."""


class IncubatorWarning(UserWarning):
    """Something doubtful that did not stop the work."""


def warn(message: str, place: Place | None = None) -> None:
    """The warning points at the line that called the library."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{place}: {message}" if place else message, IncubatorWarning, stacklevel=level)


def printable(text: object) -> str:
    """Text that a terminal will show and not obey."""
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], str(text))


def excerpt(text: str, longest: int = 60) -> str:
    """A user's text, quoted and cut to a length that suits a message."""
    return repr(text if len(text) <= longest else text[:longest] + "...")
