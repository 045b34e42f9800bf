"""Golly's zip bundles: patterns with their rule files, read in memory."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import ZipFile

from incubator.errors import FormatError, IncubatorError, Place, excerpt
from incubator.storage.source import Member, Source

# Scripts, notes, pictures, and what macOS adds.
_IGNORED = re.compile(
    r"(?i)(?:^|/)(?:__MACOSX/|\.[^./])|readme[^/.]*$|/$"
    r"|\.(?:lua|py|pl|js|sh|bat|c|cpp|h|ini|html?|txt|docx?|md|pdf|png|gif|jpe?g|bmp|tiff?|icons|zip|rle3)$"
)
# Golly once kept each section of a rule in a file of its own.
_SECTIONS = {".table": "@TABLE", ".tree": "@TREE", ".colors": "@COLORS"}


def files_in(
    data: bytes, name: str, require_room: Callable[[int], None]
) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file that may be a pattern or a rule."""
    try:
        archive = ZipFile(BytesIO(data))
        for entry in archive.infolist():
            entry.filename = entry.filename.replace("\\", "/")  # Some Windows programs write those.
        wanted = [entry for entry in archive.infolist() if not _IGNORED.search(entry.filename)]
        require_room(sum(entry.file_size for entry in wanted))
        for entry in wanted:
            if entry.flag_bits & 1:
                raise FormatError(f"{excerpt(entry.filename)} needs a password", Place(name))
            with archive.open(entry) as file:
                yield entry.filename, file.read(entry.file_size + 1)  # The size may be false.
    except (IncubatorError, MemoryError):
        raise
    except Exception as error:  # Each codec has its own, in a module that Python may lack.
        raise FormatError(f"the zip archive cannot be read: {error}", Place(name)) from error


def with_their_rules(texts: dict[str, Source]) -> list[Source]:
    """The files that are not rules, each with all the rules. `texts` is by name in the bundle."""
    rules: dict[PurePosixPath, Source] = {}
    old_rules: dict[str, Source] = {}
    others = {}
    for name, source in texts.items():
        path = PurePosixPath(name)
        if path.suffix.lower() == ".rule":
            rules[path] = source
        elif heading := _SECTIONS.get(path.suffix.lower()):
            before = old_rules[path.stem].text if path.stem in old_rules else ""
            old_rules[path.stem] = source._replace(text=f"{before}{heading}\n{source.text}\n")
        else:
            others[path] = source

    @cache
    def rules_for(folder: PurePosixPath) -> tuple[tuple[str, Source], ...]:
        """Of those with one name, that in this folder wins, or else the first."""
        beside = [path for path in rules if path.parent == folder]
        winners_last = [*reversed(rules), *beside]
        return tuple((old_rules | {path.stem: rules[path] for path in winners_last}).items())

    return [
        source._replace(member=Member(path.name, rules_for(path.parent)))
        for path, source in others.items()
    ]
