"""What a forum or a chat puts around a pattern or a rule: code tags, backticks and scripts."""

import re

_OPENING = r"\[code(?:=[^\[\]\n]{0,40})?\]"
_MARKED_LINE = re.compile(r"(?im)^.*(?:`|\[/?code[=\]]).*")
# The word after a fence names a language, unless it could be cells.
_FENCE = re.compile(r"\s*+`{3,}+ ?(?![bo0-9]++\s*$)[a-z][a-z0-9+-]*+\s*+")
_SCRIPTS = re.compile(r'(?m)(?:^[^\S\n]*+\[\[[^\S\n]*+[A-Za-z"].*\]\][^\S\n]*+(?:\n|\Z))++')
_ROW = re.compile(r"[\s.O@*oX0-9,;e+]*+|\s*+!.*\n")


def unwrapped(text: str) -> str:
    """The text with no `[code]` tags or backticks around it. Those inside a comment stay."""
    return _MARKED_LINE.sub(lambda line: _without_backticks(_without_tags(line[0])), text)


def _without_tags(line: str) -> str:
    if re.match(r"\s*+(?:#|!(?!\[/)|//)", line) and re.search(_OPENING, line, re.IGNORECASE):
        return line
    # What follows an opening tag starts a line, as it does on the forum's page.
    first, *others = re.split(_OPENING, re.sub(r"(?i)\[/code\]", "", line), flags=re.IGNORECASE)
    return "\n".join([first, *others] if first.strip() else others)


def _without_backticks(line: str) -> str:
    if _FENCE.fullmatch(line):
        return ""
    parts = re.split("`+", line)
    starts, ends = not parts[0].strip(), not parts[-1].strip()
    if len(parts) == 3 and starts and ends:
        return parts[1]
    if len(parts) % 2:  # Backticks in pairs quote words of some prose.
        return line
    if starts:
        return line.lstrip().lstrip("`")
    return line.rstrip().rstrip("`") if ends else line


def without_scripts(text: str) -> str:
    """The text with no lines of LifeViewer's `[[ WORDS ]]`.

    Empty lines take their place, so that errors name the right line, except where those would be
    rows of cells.
    """

    def replacement(lines: re.Match[str]) -> str:
        start = lines.start()
        is_among_rows = start and _ROW.fullmatch(text, text.rfind("\n", 0, start - 1) + 1, start)
        return "" if is_among_rows else "\n" * lines[0].count("\n")

    return _SCRIPTS.sub(replacement, text)


def paste_offset(text: str) -> int | None:
    """Where a script, in a comment or not, pastes cells that only LifeViewer would add."""
    found = re.search(r'\[\[(?:"[^"\n]*+"|(?!\]\]|\[\[|\sPASTE\s)[^"])*+\s(?=PASTE\s)', text)
    return found.end() if found else None
