"""Comments across formats. A pattern keeps each as RLE has it: `#N name`, `#O who`, `#C text`."""

import re
from collections.abc import Callable, Iterable, Iterator

from incubator.memory import require_memory
from incubator.pattern import Pattern
from incubator.rules.parser import is_known, split_suffix
from incubator.storage.source import Source

_BYTES_PER_COMMENT = 130  # What Python spends on one, however short, until it is written.
_LABELS = {"N": "Name: ", "O": "Author: "}
_LINE = re.compile(r"[^\r\n]{1,2400}")  # Golly reads what is past 10,000 bytes as cells.


def require_room(count: int, source: Source) -> None:
    require_memory(count * _BYTES_PER_COMMENT, f"keeping the comments of {source.name}")


def literal_mark(pattern: Pattern) -> list[str]:
    """The line that says that the cells are the live ones, where Golly's might not be."""
    rule = pattern.rule
    is_due = pattern.topology.is_finite and rule.fills_empty_space and not rule.needs_finite_grid
    return ["#C Cells=literal"] if is_due and not pattern.b0_is_undecided else []


def is_literal_mark(comment: str) -> bool:
    return "".join(comment.split()).lower() == "#ccells=literal"


def with_seed(pattern: Pattern) -> tuple[str, ...]:
    """A pattern's comments, and last of all the line that gives its seed, if it has one."""
    seed = pattern.seed
    return pattern.comments if seed is None else (*pattern.comments, f"#C Seed={seed}")


def without_seed(comments: tuple[str, ...]) -> tuple[tuple[str, ...], int | None]:
    """The other comments, and the seed of the last that gives one. Plaintext has `Seed: 7`."""
    for index, comment in reversed([*enumerate(comments)]):
        if found := re.fullmatch(r"(?i)#[CD]\s*seed\s*[=:]\s*([0-9]{1,4000})\s*", comment):
            return comments[:index] + comments[index + 1 :], int(found[1])
    return comments, None


def unspaced_rule(line: str, tag: str, source: Source) -> str | None:
    """The rule in a line such as `#RB36/S23`. Golly takes any word for one; we want a known one."""
    word = re.match(rf"{tag}([^\s:]\S*)", line) if line.startswith(tag) else None
    return word[1] if word and is_known(split_suffix(word[1])[0], source) else None


def from_prose(text: str) -> str:
    """The comment for a line of a format that has no kinds of comment."""
    for kind, label in _LABELS.items():
        if text.startswith(label):
            return f"#{kind} {text.removeprefix(label)}".rstrip()
    return f"#C {text}".rstrip()


def to_prose(comment: str) -> str:
    if tagged := re.fullmatch("#([CcDNO])(?: (.*))?", comment):
        return (_LABELS.get(tagged[1], "") + (tagged[2] or "")).rstrip()
    return comment.removeprefix("#")


def prose_lines(comments: Iterable[str]) -> Iterator[str]:
    return _lines(map(to_prose, comments))


def tagged_lines(comments: Iterable[str], is_order: Callable[[str], object]) -> Iterator[str]:
    """Lines that start with #, but none that a reader would obey, which `is_order` tells."""
    for line in _lines(comments):
        yield line if line[:1] == "#" and not is_order(line) else f"#C {line}".rstrip()


def _lines(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from _LINE.findall(text) or [""]


def encode(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="replace")
