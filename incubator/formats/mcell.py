"""Mirek Wojtowicz's MCell: `#` settings, and runs on `#L` lines."""

import re

from incubator.errors import excerpt
from incubator.formats import comments, runs
from incubator.formats.parsed import Parsed
from incubator.rules.parser import split_suffix
from incubator.storage.source import BLANKS, Source, blanked

_TAG = rf"(?m)^{BLANKS}#([A-Za-z]*+)[^\S\n]?(.*)"
_ALL_BUT_RUNS = rf"(?m)^{BLANKS}#(?:L\b|.*)"
_PREFIXES = str.maketrans("abcdefghij", "pqrstuvwxy")  # RLE's for the same states.
_DIALECT = runs.dialect(
    "MCell's runs have counts, ., $ and letters",
    {b".": 0, b"$": runs.ROW_END, b"pqrstuvwxy": runs.PREFIX, **runs.CAPITALS},
)
_KEPT_TAGS = ("MCELL", "GAME", "RULE", "GOLLY", "BOARD", "WRAP", "L")
_GAMES = ("life", "generations", "larger than life", "margolus", "1-d binary", "1-d totalistic")

# The two rules of the game "Rules table" that Golly knows.
_HISTORICAL_LIFE = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"
_TABLES = {
    f"{_HISTORICAL_LIFE}.*": "LifeHistory",
    "1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1(,0)*": "B3/S23",
}
# Brice Due's longer table numbers LifeHistory's states 4, 5 and 3 as 8, 3 and 5.
_EXTENDED_STATES = str.maketrans("HCE", "DEC")


def read(source: Source) -> Parsed:
    parsed = Parsed(source, has_colours=True)
    settings: dict[str, re.Match[str]] = {}
    for tag in re.finditer(_TAG, source.text):
        settings.setdefault(tag[1].upper(), tag)
        if tag[1].upper() in ("D", "N"):
            parsed.comments.append(comments.from_prose(tag[2]))
        elif tag[1].upper() not in _KEPT_TAGS:
            parsed.leave_out("its MCell settings")
    if not settings.keys() & {"MCELL", "L"}:
        raise source.error(0, "this is not MCell: it has no #MCell line and no #L lines")
    if rule := settings.get("GOLLY") or settings.get("RULE"):
        parsed.rule, parsed.rule_offset = rule[2].strip(), rule.start(2)
    table = next((name for form, name in _TABLES.items() if re.fullmatch(form, parsed.rule)), None)
    game = settings.get("GAME")
    if game and game[2].strip().lower() not in _GAMES and not (table or "GOLLY" in settings):
        name = excerpt(game[2].strip())
        raise source.error(game.start(2), f"MCell's game {name} is not supported")

    body = blanked(_ALL_BUT_RUNS, source.text).translate(_PREFIXES)
    if parsed.rule.startswith(f"{_HISTORICAL_LIFE},"):
        body = body.translate(_EXTENDED_STATES)
    parsed.rule = table or parsed.rule
    if game and game[2].strip().lower().startswith("1-d") and "GOLLY" not in settings:
        parsed.rule = _along_a_line(parsed, game[2].strip().lower())
    scanned = runs.scan(source, 0, body, _DIALECT)
    if scanned.has_loose_count:
        raise source.error(len(source.text.rstrip()), "this ends in a count, so it is cut short")
    parsed.cells, parsed.highest_state_offset = scanned.cells, scanned.highest_state_offset
    if game and game[2].strip().lower() == "margolus" and parsed.cells.highest_state > 1:
        message = (
            "in MCell a state above 1 locks its block, but Margolus rules here have two states"
        )
        raise source.error(parsed.highest_state_offset or 0, message)
    if board := settings.get("BOARD"):
        wraps = "WRAP" in settings and settings["WRAP"][2].strip() != "0"
        _put_on_board(parsed, board, wraps)
    return parsed


def _along_a_line(parsed: Parsed, game: str) -> str:
    """Our spelling of the rule of a 1-D game. A binary one gives its number in hexadecimal."""
    if game == "1-d totalistic" and parsed.rule:
        return f"Line{parsed.rule}"
    if not (binary := re.fullmatch(r"(?i)R([1-4])\s*,\s*W([0-9a-f]{1,128})", parsed.rule)):
        example = "R2,W6EA8CD14" if game == "1-d binary" else "R2,C0,M1,S2,B3"
        raise parsed.source.error(parsed.rule_offset or 0, f"expected a #RULE such as {example}")
    return f"Rule{int(binary[2], 16)},r{binary[1]}"


def _put_on_board(parsed: Parsed, board: re.Match[str], wraps: bool) -> None:
    size = re.fullmatch(r"\s*([0-9]{1,18})\s*[xX]\s*([0-9]{1,18})\s*", board[2])
    if not size:
        raise parsed.source.error(board.start(2), "expected a board's size, such as 80x60")
    width, height, box = int(size[1]), int(size[2]), parsed.cells.bounds
    parsed.rule = split_suffix(parsed.rule)[0] + f":{'T' if wraps else 'P'}{width},{height}"
    # MCell centres the cells, rounding its own way, and Golly follows it.
    parsed.position = (
        max(width + 1 - box.width, 0) // 2 - width // 2,
        max(height + 1 - box.height, 0) // 2 - height // 2,
    )
