"""From a rule's text to the rule, in the one order that holds wherever a rule is named.

1. The rule that is written inside the pattern's file, which `formats/parsed.py` finds.
2. A notation.
3. `NAME.rule`, `.table` or `.tree`: in the pattern's bundle, beside the pattern, in the current
   folder, or in `INCUBATOR_RULES`.
4. One of our names, from the catalogue.

A result names its rule by its spelling, and the next reader looks that up in the same order. If
the spelling could lead to another rule, the rule gets a `text`, which is written with its patterns
and so comes first.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from incubator.errors import IncubatorError, RuleError, excerpt, warn
from incubator.rules import birth_survival, catalogue
from incubator.rules.rule import Rule
from incubator.storage.files import read_source
from incubator.storage.source import Member, Source

LIFE = "B3/S23"
# A name that any system can give a file, and that an RLE header can hold.
FILE_STEM = r"(?![.-])[^\s\x00-\x1f\x7f/\\:*?\"<>|#=]{1,201}(?<![,;])"
_LONGEST = 2000
_DIGITS = "0123456789"
# Each notation's module, the texts that its rules can start with, and just how they start. The
# first that fits reads the rule. Those texts spare a run the compiling of most expressions.
_NOTATIONS: dict[str, tuple[Sequence[str], str]] = {
    "chance_notation": (("glauber", "forest"), r"(?:glauber|forest[\s_-]*fire)\s*\("),
    "larger_than_life": (f"r{_DIGITS}", r"r\s*[0-9]+\s*,|[0-9]+\s*,"),
    "catagolue": ("gr", "(?:g[0-9]+)?r[0-9]+b"),
    "von_neumann": ("jnh", "(?:jvn29|nobili32|hutton32)$"),
    "partitioned": ("2", "2pca"),
    "bsfkl": ("b", r"b[0-9/_\s]*s[0-9/_\s]*f"),
    "extended_generations": ("b", r"b[^d]*s[^d]*d\s*[0-9]"),
    "margolus": ("m", r"m\s*(?:[0-9]+\s*[,;]|s\s*,)"),
    "triangular": (f"bs/_{_DIGITS}", r"(?:[bs]\s*[0-9xyz/_]|[0-9/_])[bscgxyz0-9/_\s]*l"),
    "birth_survival": (
        f"bscg/_{_DIGITS}",
        r"[bs]\s*(?:[0-9/_]|[bs]\s*(?:[0-9/]|[hv]?$)|$)|[0-9/_]|[cg][0-9]+\s*/?\s*[bs]",
    ),
    "map_notation": ("m", "map"),
    "numbered": ("wu", r"[wu]\s*[0-9]"),
    "line_notation": ("rc", r"(?:rule|code)[\s_-]*[0-9]"),
    "counting_line": (("line",), r"line\s*r\s*[0-9]"),
}
# The starts of the notations that are built around another rule, and their ends.
_AROUND, _AROUND_START, _AROUND_END = ("async", "noisy"), r"(?:async|noisy)\s*\(", r",[^,()]*\)"
_HISTORY_SUFFIXES = ("history", "super", "investigator")
# Two lists of counts, with no B or S to say which is which, and any of those suffixes.
_BARE_PAIR = (
    r"(?i)((?:[0-9][^bs/_]*)?[/_][^bs/_]*?)" rf"([\s_-]*(?:{'|'.join(_HISTORY_SUFFIXES)}))?"
)
# Each kind of rule file, in the order of the search, and the heading that an older kind lacks.
_HEADINGS = {".rule": "", ".table": "@TABLE", ".tree": "@TREE"}
_NOT_GOLLYS = r"(?i)(?:(?:rule|code)[_-]*|u)[0-9]+"  # Golly looks for a file of such a name.


class _Nearby(NamedTuple):
    """Where a pattern is: its folder, and its place in a bundle. Rule files are sought there."""

    folder: Path | None = None
    member: Member | None = None


_NO_PATTERN = _Nearby()


# The ways in.


def parse(text: str, folder: Path | None = None, member: Member | None = None) -> Rule:
    """A rule as a user gives it, which may be the path of a rule file or a game file."""
    text = text.strip()
    if _is_around_a_rule(text):
        return built_around(text, lambda inner: parse(inner, folder, member))
    if not _is_path(text):
        return _look_up(text, _Nearby(folder, member))
    if not is_rule_file(text):
        from incubator.rules import game

        return game.read_rule(read_source(Path(text)))
    file = _source_of(Path(text))
    return _with_text_if_needed(_read(file), file)


def parse_as_typed(text: str, folder: Path | None = None) -> Rule:
    """Like `parse`, but for a person, who may mean `3/23` in either order."""
    return built_around(text.strip(), lambda inner: parse(_with_letters(inner), folder))


def built_around(text: str, look_up: Callable[[str], Rule]) -> Rule:
    """The rule of a `text` such as `Async(Life,0.5)`. `look_up` gives the `innermost` one."""
    if not _is_around_a_rule(text):
        return look_up(text)
    from incubator.rules import chance_notation

    if len(text) > _LONGEST or text.count("(") > chance_notation.MOST_DRAWS + 1:
        raise RuleError(f"the rule {excerpt(text)} is too long, or is nested too deeply")
    return chance_notation.parse(text, lambda inner: built_around(inner, look_up))


def innermost(text: str) -> str:
    """The text of the rule that any `Async` and `Noisy` are built around, which may name a file."""
    while _is_around_a_rule(text) and len(text) <= _LONGEST:
        if not (inner := re.fullmatch(f"(?i){_AROUND_START}(.*){_AROUND_END}", text)):
            break
        text = inner[1].strip()
    return text


def _is_around_a_rule(text: str) -> bool:
    return text[:5].lower() in _AROUND and bool(re.match(_AROUND_START, text, re.IGNORECASE))


def split_suffix(text: str) -> tuple[str, str | None]:
    """A rule's own text, and its grid suffix if it has one."""
    rule, colon, suffix = text.rpartition(":")
    is_inside = suffix.endswith(")") and _is_around_a_rule(text.strip())
    return (rule, suffix) if colon and not (is_inside or _is_path(text)) else (text, None)


def parse_in_file(text: str, source: Source) -> Rule:
    """A rule as a pattern file names it. A file cannot point at any path it likes."""
    if _is_around_a_rule(text):
        return built_around(text, lambda inner: parse_in_file(inner, source))
    nearby = _Nearby(source.folder, source.member)
    is_not_gollys = text[:1] in "RrCcUu" and re.fullmatch(_NOT_GOLLYS, text)
    if is_not_gollys and (rule := _notation(text)):
        _warn_of_unused_file(text, rule, nearby)
    return _look_up(text, nearby)


def parse_embedded(source: Source) -> Rule:
    """The rule in the lines of a pattern file that start at `@RULE`."""
    from incubator.rules import rule_file

    return rule_file.read_embedded(source)


def built_in(text: str) -> Rule:
    """A notation or one of our names, whatever rule files there are."""
    if not (rule := built_in_or_none(text)):
        raise _refusal(text)
    if rule.spelling in catalogue.MODEL_NAMES and is_hidden(rule):
        return replace(rule, text=rule.export())
    return rule


def built_in_or_none(text: str) -> Rule | None:
    """A built-in rule to compare with. A pattern needs `built_in`, which may add a `text`."""
    return _notation(text) or _named(text)


def is_known(text: str, source: Source) -> bool:
    nearby, text = _Nearby(source.folder, source.member), innermost(text)
    return bool(built_in_or_none(text) or _in_bundle(text, nearby) or _on_disk(text, nearby))


def is_a_name(text: str) -> bool:
    """Whether a user's text may mean another rule beside another pattern."""
    text = innermost(text.strip())
    return not (_is_path(text) or _notation(text)) and bool(re.fullmatch(FILE_STEM, text))


def names_a_file(text: str, folder: Path | None) -> bool:
    """Whether `parse` would take this name from a rule file."""
    return not _notation(text) and bool(_on_disk(text, _Nearby(folder)))


def is_rule_file(path: str) -> bool:
    return path.lower().endswith((*_HEADINGS,))


def _is_path(text: str) -> bool:
    return text.lower().endswith((*_HEADINGS, ".tdsl"))


def _look_up(text: str, nearby: _Nearby) -> Rule:
    if rule := _notation(text) or _from_file(text, nearby):
        return rule
    ours = _named(text)
    if not ours and _has_history_suffix(text):
        return _history_on_a_name(text, nearby)
    if ours and ours.spelling == text:  # No file has this name, so none can hide the rule.
        return ours
    return built_in(text)


# Notations and our names. Neither depends on any file, so both are remembered.


@lru_cache(maxsize=256)
def _notation(text: str) -> Rule | None:
    try:
        return _parse_notation(text)
    except RuleError:
        return None


def _parse_notation(text: str) -> Rule:
    if text.startswith("B") and (plain := birth_survival.parse_plain(text)):
        return plain
    if len(text) > _LONGEST:
        raise RuleError(f"the rule {excerpt(text)} is longer than {_LONGEST} characters")
    if _is_around_a_rule(text):
        return built_around(text, built_in)
    if ":" in text:
        raise RuleError(f"{excerpt(text)} has a grid suffix, which Topology.parse reads")
    if "|" in text:
        from incubator.rules import in_turn

        return in_turn.parse(text, _one_of_two)
    if _has_history_suffix(text):
        from incubator.rules import history

        return history.parse(text, lambda base: _spelled_base(base, text))
    if not (notation := notation_of(text)):
        raise _UnknownNameError(text)
    rule: Rule = notation.parse(text)
    return rule


def _one_of_two(text: str) -> Rule:
    """One side of `A|B`. A notation depends on no file, so this is never a rule file."""
    if notation_of(text) or _has_history_suffix(text) or _named(text):
        return built_in(text)
    fault = f"each side of | must be a notation or one of our names, not {excerpt(text)}"
    raise RuleError(f"{fault}; {_suggestion(text)}")


def notation_of(text: str) -> ModuleType | None:
    """The module of the notation that `text` starts like, or None."""
    if _is_around_a_rule(text):
        return import_module("incubator.rules.chance_notation")
    for module, (initials, start) in _NOTATIONS.items():
        if text.lower().startswith((*initials,)) and re.match(start, text, re.IGNORECASE):
            return import_module(f"incubator.rules.{module}")
    return None


class _UnknownNameError(RuleError):
    """The text starts like no notation. Advice is slow to find, so `_refusal` adds it."""


@lru_cache(maxsize=256)
def _named(text: str) -> Rule | None:
    if not (entry := catalogue.find(text)):
        return None
    if entry.name in catalogue.MODEL_NAMES:
        from incubator.rules import models

        return models.build(entry.name)
    return replace(_parse_notation(entry.notation), name=entry.name)


# A pair such as 23/3, which Golly reads as survival/birth, and many people as birth/survival.


def _with_letters(text: str) -> str:
    """The text with B and S in its pair, if only one order can be meant. Any other is unchanged."""
    pair = text[:1] in f"/_{_DIGITS}" and len(text) <= _LONGEST and re.fullmatch(_BARE_PAIR, text)
    if not (pair and _notation(text) and (rule := _notation(pair[1])) and rule.states == 2):
        return text
    gollys, suffix = rule.name or rule.spelling, (pair[2] or "").lstrip(" _-").title()
    swapped = re.sub("B(.*)/S([^HV]*)", r"B\2/S\1", gollys)
    classics = {entry.notation for entry in catalogue.classics()}
    if gollys == swapped or gollys in classics:
        return text
    if swapped in classics:
        return swapped + suffix
    raise RuleError(
        f"{excerpt(text)} may mean {gollys}{suffix}, as it does in Golly, or {swapped}{suffix}; "
        "write the one that you mean"
    )


# History and its like. On Life or a spelled rule they are notations, and on a name they are names.


def _has_history_suffix(text: str) -> bool:
    """A MAP's base64 may end in the same letters by chance."""
    ends_so = text.lower().endswith(_HISTORY_SUFFIXES)
    return ends_so and not re.fullmatch(r"(?i)map(\S{6}|\S{22}|\S{86})", text)


def _spelled_base(base: str, text: str) -> Rule:
    """An unknown name such as WireHistory may be a missing file's, so the error names it whole."""
    if _has_history_suffix(base):
        raise _UnknownNameError(text)
    if rule := _notation(base):
        return rule
    if notation_of(base) is birth_survival:
        raise _refusal(base)
    raise _UnknownNameError(text)


def _history_on_a_name(text: str, nearby: _Nearby) -> Rule:
    """The result spells its base out, so it needs no rule file."""
    from incubator.rules import history

    def find_base(name: str) -> Rule:
        is_spelled = not _has_history_suffix(name) and _notation(name)
        if not (base := is_spelled or _from_file(name, nearby) or _named(name)):
            raise _refusal(text)
        if base.file and base.text:
            warn(f"{text} is on {base.file}, which differs from the built-in {name}")
        return base

    return history.parse(text, find_base)


# Rule files.


def _from_file(name: str, nearby: _Nearby) -> Rule | None:
    """The rule of the first `NAME.rule`, which is ours if it equals our rule of that name."""
    bundled = _in_bundle(name, nearby)
    if not (file := bundled or _on_disk(name, nearby)):
        return None
    if (ours := _named(name)) and not _defines_a_rule(file):
        return None
    theirs = _read_bundled(file, name) if bundled else _read(file)
    if theirs == ours:
        return built_in(name)
    if bundled:
        return replace(theirs, file=file.name) if ours else theirs
    return _with_text_if_needed(theirs, file)


def _in_bundle(name: str, nearby: _Nearby) -> Source | None:
    if not nearby.member or " " in name:
        return None
    return dict(nearby.member.rules).get(_stem_for(name))


def _on_disk(name: str, nearby: _Nearby) -> Source | None:
    """The first file of a rule's name. Every use of a name comes here, and `Path` is slow."""
    if not (stem := _file_stem(name)):
        return None
    listed = os.environ.get("INCUBATOR_RULES", "").split(os.pathsep)
    for folder in (nearby.folder, os.curdir, *listed):
        for extension in _HEADINGS if folder else ():
            is_there = os.access(text := f"{folder}{os.sep}{stem}{extension}", os.F_OK)
            if is_there and (path := Path(text)).is_file():
                return _source_of(path)
    return None


def _source_of(path: Path) -> Source:
    """A rule file's text. Golly once kept each section in a file of its own, with no heading."""
    file = read_source(path)
    if not (heading := _HEADINGS.get(path.suffix.lower())):
        return file
    colours = path.with_suffix(".colors")
    after = f"\n@COLORS\n{read_source(colours).text}" if colours.is_file() else ""
    return file._replace(text=f"{heading}\n{file.text}{after}", first_line=0)


@lru_cache(maxsize=256)
def _file_stem(name: str) -> str | None:
    """The stem of a rule's file, unless no file here could have it."""
    try:
        os.fsencode(stem := _stem_for(name))
    except UnicodeError:
        return None
    return stem if re.fullmatch(FILE_STEM, stem) else None


def _stem_for(name: str) -> str:
    """As in Golly, a rule's file has _ for each slash."""
    return name.replace("/", "_").replace("\\", "_")


def _defines_a_rule(file: Source) -> bool:
    """Golly also takes a rule file that has only colours or icons, for a rule that is built in."""
    return bool(re.search(r"(?im)^[^\S\n]*@(?:TABLE|TREE|CHANCES)", file.text))


@lru_cache(maxsize=16)  # A batch of patterns names one file again and again.
def _read(file: Source) -> Rule:
    """Golly finds a rule by its file's name, so that is what results must call it."""
    from incubator.rules import rule_file

    assert file.path
    stem = file.path.stem
    name = stem if re.fullmatch(FILE_STEM, stem) else re.sub(r"[^\w+.-]", "_", stem)
    return replace(rule_file.read(file, name), file=file.name)


def _read_bundled(file: Source, name: str) -> Rule:
    """No later reader has the bundle, so the rule always has a `text`."""
    return parse_embedded(file._replace(text=renamed(file.text, name)))


def renamed(text: str, name: str) -> str:
    """A rule file's text under this name, whatever its own `@RULE` line says."""
    others = re.sub(r"(?m)^[^\S\n]*@RULE\b.*\n?", "", text)
    return f"@RULE {name}\n{others.rstrip()}\n"


# Whether a rule's spelling leads back to it.


def _with_text_if_needed(rule: Rule, file: Source) -> Rule:
    """Only a rule that differs from a built-in one has both `file` and `text`, which jobs note."""
    if differs_from_built_in(rule):
        return replace(rule, text=renamed(file.text, rule.spelling))
    assert file.path
    is_found_by_name = file.path.stem == rule.spelling and file.path.suffix in _HEADINGS
    if is_hidden(rule) or not is_found_by_name:
        return replace(rule, text=renamed(file.text, rule.spelling), file=None)
    return rule


def differs_from_built_in(rule: Rule) -> bool:
    """Whether its spelling is a notation, or one of our names, for another rule."""
    return built_in_or_none(rule.spelling) not in (None, rule)


def is_hidden(rule: Rule) -> bool:
    """Whether the next stage of a pipeline would find another rule's file under its spelling."""
    try:
        file = None if _notation(rule.spelling) else _on_disk(rule.spelling, _NO_PATTERN)
        if not file or file.name == rule.file:
            return False
        return _defines_a_rule(file) and _read(file) != rule
    except IncubatorError:  # That file is damaged, and would stop the next stage.
        return True


def _warn_of_unused_file(text: str, rule: Rule, nearby: _Nearby) -> None:
    try:
        bundled = _in_bundle(text, nearby)
        file = bundled or _on_disk(text, nearby)
        if not file or (_read_bundled(file, text) if bundled else _read(file)) == rule:
            return
    except IncubatorError:  # A damaged file is no more used than a sound one.
        pass
    warn(f"{text} is a notation here, so {text}.rule is not used; rename the rule to use it")


# Why a text is no rule.


def _refusal(text: str) -> RuleError:
    try:
        _parse_notation(text)
    except _UnknownNameError:
        pass
    except RuleError as error:
        if len(text) > _LONGEST or ":" in text:
            return error
        return _unsupported(text) or _bare_number(text, error) or error
    return _unsupported(text) or _unknown_name(text)


def _unsupported(text: str) -> RuleError | None:
    for pattern, family in catalogue.UNSUPPORTED.items():
        if re.fullmatch(pattern, text.lower()):
            return RuleError(f"{family} is not supported: {excerpt(text)}")
    return None


def _bare_number(text: str, error: RuleError) -> RuleError | None:
    if not re.fullmatch("[0-9]{1,10}", text) or int(text) >= 2**32:
        return None
    spellings = [f"Rule{text} for the elementary rule"] * (int(text) < 256)
    spellings.append(f"U{text} for the five-cell rule")
    return RuleError(f"{error}; write {', or '.join(spellings)}")


def _unknown_name(text: str) -> RuleError:
    from incubator.rules.chance_notation import form_of

    if form := form_of(text):
        return RuleError(f"{excerpt(text)} needs its arguments, as in {form}")
    advice = _suggestion(text)
    if re.fullmatch(FILE_STEM, text):
        advice += f" If it has a file, put {text}.rule beside the pattern or in INCUBATOR_RULES"
    return RuleError(f"unknown rule {excerpt(text)}; {advice}")


def _suggestion(text: str) -> str:
    """The names that are nearest to an unknown one, as a sentence."""
    from difflib import get_close_matches

    known = {
        catalogue.plain_name(name): entry.name
        for entry in catalogue.entries()
        for name in (entry.name, *entry.aliases)
    }
    close = get_close_matches(catalogue.plain_name(text), known, cutoff=0.7)
    names = dict.fromkeys(known[key] for key in close)
    return f"did you mean {' or '.join(names)}?" if names else "see `incubate rules`."
