"""Comments across formats. A pattern keeps each as RLE has it: `#N name`, `#O who`, `#C text`."""

import re

_LABELS = {"N": "Name: ", "O": "Author: "}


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


def encode(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="replace")
