"""Values as people type them on a command line."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from incubator import arguments
from incubator.errors import ArgumentError, GridError, LimitError, RuleError, excerpt
from incubator.formats import shipped
from incubator.render.look import CORE, FOLLOW
from incubator.rules import catalogue
from incubator.simulation import ENGINE_NAMES

_MOST_DIGITS = 100


@contextmanager
def option(name: str) -> Iterator[None]:
    """Blame an option, and so the command line, for a value that the library refuses."""
    try:
        yield
    except (ArgumentError, GridError, RuleError) as error:
        if error.place:  # The fault is in a file that the option names.
            raise
        raise ArgumentError(f"{name}: {error}") from None


def count(name: str, text: str, least: int = 0) -> int:
    """A whole number written as 1000, 1_000, 1,000, 1e3, 2.5e3 or 2^10."""
    plain = text.strip().lower().removeprefix("+").replace("_", "")
    if "," in plain and re.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", plain):
        plain = plain.replace(",", "")
    decimal = re.fullmatch(r"([0-9]+)(?:\.([0-9]*))?(?:e\+?([0-9]+))?", plain)
    power = None if decimal else re.fullmatch(r"([0-9]+)(?:\^|\*\*)([0-9]+)", plain)
    value = remainder = None
    if parts := power or decimal:
        exponent = parts.groups()[-1] or "0"
        if len(plain) > _MOST_DIGITS or int(exponent) > 4 * _MOST_DIGITS:
            raise LimitError(f"{name}: {excerpt(text)} is past the limit of 2^60")
        if power:
            value = int(power[1]) ** int(exponent)
        else:
            fraction = parts[2] or ""
            value, remainder = divmod(
                int(parts[1] + fraction) * 10 ** int(exponent), 10 ** len(fraction)
            )
    if value is None or remainder or value < least:
        raise ArgumentError(
            f"{name}: expected a whole number from {least} up, such as 1000, 1e9 or 2^40, "
            f"not {excerpt(text)}"
        )
    return int(value)


def byte_size(name: str, text: str | None) -> int | None:
    """A size such as 512M or 8G, where K, M, G and T are powers of 1024."""
    if text is None:
        return None
    match = re.fullmatch(
        r"([0-9]{1,20}(?:\.[0-9]{0,20})?) *([KMGT]?)(?:I?B)?", text.strip().upper()
    )
    size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " ")) if match else 0
    if not size:
        raise ArgumentError(f"{name}: expected a size such as 512M or 8G, not {excerpt(text)}")
    return size


def optional_count(name: str, text: str | None, least: int = 0) -> int | None:
    return None if text is None else count(name, text, least)


def numbers(text: str, form: str) -> list[int]:
    """Whole numbers of either sign with commas between them, as many as `form` has letters."""
    words = re.split(r"\s*,\s*|\s+", text.strip().strip("()[]").strip().replace("\u2212", "-"))
    with suppress(ArgumentError):
        if len(words) == len(form.split(",")):
            return [-count("", word[1:]) if word[:1] == "-" else count("", word) for word in words]
    raise ArgumentError(f"expected whole numbers as {form}, not {excerpt(text)}")


def view(text: str | None) -> list[int] | str | None:
    """The numbers of a box, or else the word as it is."""
    if text is None or text.lower() in (CORE, FOLLOW):
        return text
    with suppress(ArgumentError):
        if min((box := numbers(text, "X,Y,W,H"))[2:]) > 0:
            return box
    raise ArgumentError(
        f"`view`: expected {CORE}, {FOLLOW}, or X,Y,W,H with W and H from 1 up, not {excerpt(text)}"
    )


def log_axes(text: str | None, plot: str | None) -> str:
    if text is not None and plot is None:
        raise ArgumentError("`log` goes with `plot`")
    return "" if text is None else arguments.choice("log", text, ("x", "y", "xy"))


def file_names(names: list[str] | None) -> list[str] | None:
    """With `*` and `?` expanded, which no shell on Windows does, unless a file has that name."""

    def matches(name: str) -> list[str]:
        if not re.search("[*?]", name) or os.path.lexists(name):
            return [name]
        import glob

        return sorted(glob.glob(name.replace("[", "[[]"))) or [name]  # noqa: PTH207

    return [match for name in names for match in matches(name)] if names else None


def rule_names(incomplete: str) -> list[str]:
    """For tab completion. A name has the same meaning without what a shell would need quoted."""
    named = (name for each in catalogue.entries() for name in (each.name, *each.aliases))
    names = (
        re.sub(r"[\s']", "", name.replace("&", "And")) for name in (*named, *catalogue.MODEL_NAMES)
    )
    return _completions(incomplete, (name for name in names if re.fullmatch(r"[\w./+-]+", name)))


def pattern_names(incomplete: str) -> list[str]:
    return _completions(incomplete, (path.stem for path in shipped.paths()))


def _completions(typed: str, names: Iterable[str]) -> list[str]:
    """Each keeps the letter case that was typed, since a shell drops any that does not."""
    return sorted(
        {typed + name[len(typed) :] for name in names if name.lower().startswith(typed.lower())}
    )


def engine(text: str) -> str:
    return arguments.choice("engine", text, ENGINE_NAMES)
