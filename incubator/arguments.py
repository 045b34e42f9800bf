"""Checks on the arguments of public functions. Each gives the value in its plain Python form."""

import math
import operator
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

from incubator.errors import ArgumentError, ArgumentTypeError, LimitError, excerpt
from incubator.geometry import Box
from incubator.limits import MAX_GENERATIONS

_MOST_PRINTABLE_BITS = 14_000


def offering(names: str) -> Callable[[object], list[str]]:
    """A `__dir__` with which a notebook's Tab offers these members, and none that only we use."""
    return lambda _: names.split()


def wrong_type(name: str, wanted: str, value: object, advice: str = "") -> ArgumentTypeError:
    kind = type(value).__name__
    found = "None" if value is None else f"{'an' if kind[0].lower() in 'aeiou' else 'a'} {kind}"
    found = "an array" if kind == "ndarray" else found
    return ArgumentTypeError(f"`{name}` must be {wanted}, not {found}{advice and '; '}{advice}")


def as_int(value: Any) -> int | None:
    """Any kind of integer, or a whole float such as 1e3. None for anything else."""
    try:
        return operator.index(value)
    except TypeError:
        is_whole = isinstance(value, Real) and abs(value) != math.inf and value % 1 == 0
        return math.floor(value) if is_whole else None


def whole_number(name: str, value: Any, least: int | None = None) -> int:
    if type(number := value) is not int and (number := as_int(value)) is None:
        if isinstance(value, Real):
            raise ArgumentTypeError(f"`{name}` must be a whole number, not {value}")
        raise wrong_type(name, "a whole number", value)
    if least is not None and number < least:
        raise ArgumentError(f"`{name}` must be a whole number from {least} up, not {shown(number)}")
    return number


def printable_number(name: str, value: Any, least: int | None = None) -> int:
    """A whole number that may be far past 64 bits, and will be written out."""
    if (number := whole_number(name, value, least)).bit_length() > _MOST_PRINTABLE_BITS:
        raise LimitError(f"`{name}` has too many digits for Python to print")
    return number


def shown(number: int) -> str:
    """A number for a message. Python refuses to print one of thousands of digits."""
    return str(number) if number.bit_length() < 400 else "a number of over 100 digits"


def generations(value: Any) -> int:
    number = whole_number("generations", value, 0)
    if number > MAX_GENERATIONS:
        raise LimitError("a run is limited to 2^60 generations")
    return number


def number_between(name: str, value: Any, least: float, most: float) -> float:
    if not isinstance(value, Real):
        raise wrong_type(name, "a number", value)
    if value < least or not value <= most:
        found = shown(value) if isinstance(value, int) else value
        raise ArgumentError(f"`{name}` must be from {least:g} to {most:g}, not {found}")
    return float(value)


def box(name: str, value: Any) -> Box:
    numbers = [*islice(items(name, value, "an x, a y, a width and a height"), 5)]
    if len(numbers) != 4:
        raise ArgumentError(f"`{name}` must be four numbers: an x, a y, a width and a height")
    return Box(*map(printable_number, Box._fields, numbers, (None, None, 0, 0)))


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "text", value)
    return value


def flag(name: str, value: Any) -> bool:
    try:
        return bool(value)
    except ValueError:  # An array is neither true nor false.
        raise wrong_type(name, "True or False", value) from None


def choice(name: str, value: Any, choices: Iterable[str]) -> str:
    """The choice that some text spells, in any letter case."""
    for each in choices:
        if each.lower() == text(name, value).lower():
            return each
    raise ArgumentError(f"`{name}`: choose from {', '.join(choices)}, not {excerpt(value)}")


def path(name: str, value: Any) -> Path:
    spelled = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(spelled, str):
        raise wrong_type(name, "a file name or a Path", value)
    if "\0" in spelled:
        raise ArgumentError(f"`{name}`: a file name cannot hold a null character")
    return Path(spelled)


def function(name: str, value: Any) -> Callable[..., Any]:
    if not callable(value):
        raise wrong_type(name, "a function", value)
    checked: Callable[..., Any] = value
    return checked


def items(name: str, value: Any, wanted: str) -> Iterator[Any]:
    """An iterator over a collection. Text does not count as one."""
    try:
        found: Iterator[Any] | None = iter(value)
    except TypeError:
        found = None
    if found is None or isinstance(value, str | bytes):
        raise wrong_type(name, wanted, value)
    return found
