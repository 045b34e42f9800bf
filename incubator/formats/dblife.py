"""David Bell's dblife: plaintext whose rows have counts, as in `23.O15.3O`."""

import re

from incubator.formats import comments, runs
from incubator.formats.parsed import Parsed
from incubator.storage.source import BLANKS, Source, blanked

_COMMENT = rf"(?m)^{BLANKS}!(.*)\n?"
_CURSOR_MOVES = rf"(?m)^{BLANKS}(?:[0-9]*[hjkl])++@?!?{BLANKS}\n"  # Golly ignores these too.
_ROWS = r"(?:(?:[1-9][0-9]*+)?[.O*o]|\s)++"
_DIALECT = runs.dialect("a row has counts, . and O", {b".": 0, b"O*o": 1, b"\n": runs.ROW_END})


def claims(text: str) -> bool:
    return text.lstrip().startswith("!") and bool(re.fullmatch(_ROWS, _rows(text).strip()))


def read(source: Source) -> Parsed:
    start = len(source.text) - len(source.text.lstrip())
    scanned = runs.scan(source, start, _rows(source.text), _DIALECT)
    if not scanned.cells.population:
        raise source.error(0, "this is not a pattern: it has no live cells")
    lines = [comments.from_prose(line) for line in re.findall(_COMMENT, source.text)]
    parsed = Parsed(source, scanned.cells, comments=lines)
    if re.search(_CURSOR_MOVES, source.text):
        parsed.leave_out("its cursor moves")
    return parsed


def _rows(text: str) -> str:
    return blanked(_CURSOR_MOVES, blanked(_COMMENT, text))
