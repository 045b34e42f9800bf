"""Golly's macrocell format, which holds a quadtree. Its code is imported only for such a file."""

import re
from collections.abc import Iterator

from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.pattern import Pattern
from incubator.storage.source import Source


def claims(text: str) -> bool:
    return bool(re.match(r"\s*+\[M2\]", text))


def read(source: Source) -> Parsed:
    from incubator.formats.macrocell import nodes

    if not claims(source.text):
        raise source.error(0, "this is not a macrocell file, which starts with [M2]")
    return nodes.read(source)


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    from incubator.formats.macrocell import nodes

    return nodes.write(pattern, style)
