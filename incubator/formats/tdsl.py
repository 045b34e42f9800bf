"""Game files as patterns. `rules.game` has the language."""

from collections.abc import Iterator

from incubator.cells.span_list import at_origin, from_rows
from incubator.errors import FormatError
from incubator.formats import comments
from incubator.formats.parsed import Parsed
from incubator.formats.style import Style
from incubator.memory import require_memory
from incubator.pattern import Pattern
from incubator.storage.source import Source

_BYTES_PER_CELL = 400  # What Python spends on a cell while the game is read.


def read(source: Source) -> Parsed:
    from incubator.rules.game import read_game

    require_memory(source.text.count("(") * _BYTES_PER_CELL, f"reading {source.name}")
    game = read_game(source)
    width, height = (1 + max((cell[axis] for cell in game.cells), default=-1) for axis in (0, 1))
    return Parsed(
        source,
        from_rows([place for place, alive in game.cells.items() if alive]),
        stated_size=(width, height),
        comments=[comments.from_prose(comment) for comment in game.comments],
        rule=game.rule.spelling,
    )


def check(pattern: Pattern) -> None:
    if pattern.rule.states > 2 or not pattern.rule.by_count("moore"):
        raise FormatError(f"a game file needs a birth/survival rule, not {pattern.rule}; use RLE")


def keeps_rule(pattern: Pattern, style: Style) -> bool:
    return not pattern.topology.has_edges


def write(pattern: Pattern, style: Style) -> Iterator[bytes]:
    prose = [] if style.bare else comments.prose_lines(pattern.comments)
    yield comments.encode([*(f"// {text}".rstrip() for text in prose), "Grid {"])
    for rows in at_origin(pattern.packed).listed().rows_in_batches():
        yield comments.encode([f"    ({x}, {y}) Alive" for x, y, _ in rows])
    outcomes = pattern.rule.by_count("moore") or {}
    tests = [
        f"    {'Alive' if alive else 'Dead '} (== {count}) Alive"
        for (alive, count), lives in sorted(outcomes.items())
        if lives
    ]
    yield comments.encode(["}", "Rules {", *tests, "}"])
