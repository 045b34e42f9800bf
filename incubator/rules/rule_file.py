"""Golly's `.rule` files, read and written.

A file is cut into sections, and its @TABLE or its @TREE is the rule. A table's lines are read,
expanded through their variables and symmetries into a list of transitions, and then made into a
decision diagram if that is small. A tree is a decision diagram already. @COLORS gives the colours.
@CHANCES is our own section, for a rule with chance. `parser.py` finds the file and names the rule.
"""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from incubator.errors import LimitError, Place, RuleError, excerpt, warn
from incubator.limits import MAX_STATES
from incubator.memory import require_memory
from incubator.rules.chance import ChanceTable, OddsList
from incubator.rules.diagram import MOST_ENTRIES, ORDER, Diagram
from incubator.rules.diagram_rule import from_diagram
from incubator.rules.neighbourhood import CENTRE, NEIGHBOURHOODS, neighbourhood_named
from incubator.rules.rule import CERTAIN, Colour, Rule
from incubator.rules.transitions import TransitionRule, Transitions, packed_into_words
from incubator.storage.source import Source

# A whole file.

_embedded: dict[str, Rule] = {}  # By text alone, since a series repeats its rule at other lines.


def read_embedded(source: Source) -> Rule:
    """A rule whose text starts with `@RULE` and its name."""
    text = source.text.rstrip() + "\n"
    if text not in _embedded:
        if len(_embedded) >= 16:
            _embedded.clear()
        _embedded[text] = replace(read(source, text.split(maxsplit=2)[1]), text=text)
    return _embedded[text]


def read(source: Source, name: str) -> Rule:
    """The rule of a file's first @TABLE, @TREE or @CHANCES, under this name."""
    found = _sections(source)
    body = next((section for kind, section in found.items() if kind in ("TABLE", "TREE")), None)
    body = body or found.get("CHANCES")
    if body is None:
        raise RuleError("a rule file needs a @TABLE or a @TREE section", Place(source.name))
    rule: Rule = (_read_table if body.name == "TABLE" else _read_tree)(body, name)
    colours = _colours(found["COLORS"], rule.states) if "COLORS" in found else {}
    return replace(rule, colours=tuple(sorted(colours.items())))


def export(rule: Rule) -> str:
    """The text of a file for any 3×3 rule: a tree, or the table that had no small diagram."""
    name = re.sub(r"[^\w-]", "", (rule.name or rule.spelling).replace("/", "_"))
    if not rule.name and name.startswith("MAP"):
        name = f"MAP-{hashlib.sha256(rule.spelling.encode()).hexdigest()[:8]}"
    if isinstance(rule, TransitionRule):
        kind, body = "table", rule.lines
    elif isinstance(rule, ChanceTable):
        kind, body = "chances", tuple(_write_tree(rule.diagram, _write_odds(rule)))
    else:
        kind, body = "tree", tuple(_write_tree(rule.as_diagram()))
    what = "a tree with chances" if rule.chances else f"a {kind}"
    lines = [f"@RULE {name}", "", f"{rule.spelling}, as {what}. Save it as {name}.rule.", ""]
    lines += [f"@{kind.upper()}", *body]
    if rule.colours:
        lines += ["", "@COLORS", *(f"{state} {r} {g} {b}" for state, (r, g, b) in rule.colours)]
    return "\n".join([*lines, ""])


# A file as sections of lines, without comments or blank lines.


class RuleLine(NamedTuple):
    text: str
    place: Place

    def error(self, message: str) -> RuleError:
        return RuleError(message, self.place)

    def number(self, word: str, what: str, least: int, most: int) -> int:
        if not re.fullmatch("[0-9]{1,18}", word) or not least <= int(word) <= most:
            raise self.error(f"expected {what} from {least} to {most}, not {excerpt(word)}")
        return int(word)

    def leading_number(self, word: str, what: str, least: int, most: int) -> int:
        """Golly reads the digits that a word starts with, as in `1.` or `2//note`."""
        if digits := re.match("[0-9]+(?=[^0-9])", word):
            warn(f"as in Golly, {excerpt(word)} is read as {digits[0][:20]}", self.place)
        return self.number(digits[0] if digits else word, what, least, most)


class Section(NamedTuple):
    name: str
    heading: RuleLine
    lines: list[RuleLine]


def _sections(source: Source) -> dict[str, Section]:
    """As in Golly, any @ ends a section, and only the first section of each name counts.

    Sections headed exactly as Golly asks come first, since prose may start with `@table` too.
    """
    exact: list[Section] = []
    loose: list[Section] = []
    lines: list[RuleLine] = []
    for number, text in enumerate(source.text.split("\n"), source.first_line):
        line = RuleLine(text.partition("#")[0].strip(), Place(source.name, number))
        if heading := re.match("@([A-Za-z]*)", line.text):
            name, lines = heading[1].upper(), []
            (exact if text == f"@{name}" else loose).append(Section(name, line, lines))
        elif line.text:
            lines.append(line)
    found: dict[str, Section] = {}
    for section in exact + loose:
        found.setdefault(section.name, section)
    return found


# @TABLE: reading its settings, variables and transitions.

_SYMMETRIES = {
    "moore": "rotate4 rotate8 rotate4reflect rotate8reflect reflect_horizontal",
    "hexagonal": "rotate2 rotate3 rotate6 rotate6reflect",
    "von-neumann": "rotate4 rotate4reflect reflect_horizontal",
    "one-dimensional": "reflect",
}


class WrittenTransition(NamedTuple):
    """A transition as the file has it, with the states that each word stands for, in order.

    A variable that appears twice in it is `bound`. Those are listed in alphabetical order.
    """

    words: list[str]
    meanings: dict[str, tuple[int, ...]]
    bound: list[str]


class _TableReader:
    def __init__(self) -> None:
        self.states = 0
        self.neighbourhood = self.symmetry = ""
        self.variables: dict[str, tuple[int, ...]] = {}
        self.written: list[WrittenTransition] = []

    def take(self, line: RuleLine) -> None:
        if setting := re.fullmatch(r"([A-Za-z_]+)\s*:(.*)", line.text):
            self._take_setting(line, setting[1].lower(), setting[2].strip())
        elif not (self.states and self.neighbourhood and self.symmetry):
            raise line.error("a table starts with n_states, neighborhood and symmetries")
        elif variable := re.fullmatch(r"(?i:var)\s+([^\s={]+)(.*)", line.text):
            members = re.findall(r"[^\s=,{}\];]+", variable[2])
            if not members:
                raise line.error("a variable needs at least one state")
            states = (state for word in members for state in self._meaning(line, word))
            self.variables[variable[1]] = tuple(dict.fromkeys(states))
        else:
            self._take_transition(line)

    def _take_setting(self, line: RuleLine, key: str, value: str) -> None:
        if key == "symmetries" and self.neighbourhood:
            choices = ["none", *_SYMMETRIES[self.neighbourhood].split(), "permute"]
            if value not in choices:
                raise line.error(
                    f"unknown symmetries {excerpt(value)}; choose from {', '.join(choices)}"
                )
            self.symmetry = value  # As in Golly, the last one governs the whole table.
        elif key == "n_states":
            least = self.states if self.written or self.variables else 2
            self.states = line.leading_number(value, "n_states", least, MAX_STATES)
        elif key in ("neighborhood", "neighbourhood"):
            try:
                named = neighbourhood_named(value)
            except RuleError as error:
                raise line.error(error.message) from None
            if self.written and named != self.neighbourhood:
                raise line.error("the neighborhood cannot change after the first transition")
            self.neighbourhood = named
            if self.symmetry:  # The symmetry must suit this neighbourhood too.
                self._take_setting(line, "symmetries", self.symmetry)
        else:
            raise line.error(
                "expected n_states and neighborhood, then symmetries, then transitions"
            )

    def _take_transition(self, line: RuleLine) -> None:
        words = re.findall(r"[^\s,]+", line.text.partition(";")[0]) or [""]
        expected = len(NEIGHBOURHOODS[self.neighbourhood]) + 2
        if words[0][:expected].isdigit() and (len(words) == 1 or len(words[0]) >= expected):
            words[:1] = words[0]  # Commas are optional between single digits.
        if len(words) < expected:
            raise line.error(f"expected {expected} states or variables, not {len(words)}")
        words, ignored = words[:expected], words[expected:]
        if ignored and (ignored[0].isdigit() or ignored[0] in self.variables):
            warn(f"as in Golly, only the first {expected} states or variables count", line.place)
        meanings = {word: self._meaning(line, word) for word in words}
        bound = [word for word in meanings if words.count(word) > 1 and len(meanings[word]) > 1]
        if len(meanings[words[-1]]) > 1 and words[-1] not in bound:
            raise line.error(f"the result {excerpt(words[-1])} must also be among the inputs")
        self.written.append(WrittenTransition(words, meanings, sorted(bound)))

    def _meaning(self, line: RuleLine, word: str) -> tuple[int, ...]:
        return self.variables.get(word) or (
            line.leading_number(word, "a variable, or a state", 0, self.states - 1),
        )


def _read_table(section: Section, name: str) -> Rule:
    reader = _TableReader()
    for line in section.lines:
        reader.take(line)
    if not (reader.states and reader.neighbourhood):
        raise section.heading.error("a table needs n_states and neighborhood")
    states, neighbourhood = reader.states, reader.neighbourhood
    try:
        transitions = _expanded(reader.written, states, neighbourhood, reader.symmetry)
    except LimitError as error:
        raise LimitError(error.message, section.heading.place) from None
    # Two states always have a small diagram, and only a table of patches can emulate their B0.
    if diagram := _small_diagram(transitions, reader.symmetry == "permute", must=states == 2):
        return from_diagram(name, diagram, neighbourhood)
    lines = tuple(line.text for line in section.lines)
    return TransitionRule(
        name, transitions, lines, states=states, neighbourhood=neighbourhood, name=name
    )


# @TABLE: from its lines to its transitions, one for each binding and symmetric image.

MOST_TRANSITIONS = 2**24


def _expanded(
    lines: list[WrittenTransition], states: int, neighbourhood: str, symmetry: str
) -> Transitions:
    """Every transition that the lines stand for, and then those that leave a cell as it is.

    On the way, each set of states has a number, and a single state is its own number.
    """
    cells = (CENTRE, *NEIGHBOURHOODS[neighbourhood])
    sets = {frozenset([state]): state for state in range(states)}
    anything = {str(place): tuple(range(states)) for place in range(1, len(cells))}
    unchanged = WrittenTransition(
        ["c", *anything, "c"], anything | {"c": tuple(range(states))}, ["c"]
    )

    plans, count = [], 0
    for line in [*lines, unchanged]:
        # A bound variable is numbered below 0 until it has its value.
        row = [
            ~line.bound.index(word)
            if word in line.bound
            else sets.setdefault(frozenset(line.meanings[word]), len(sets))
            for word in line.words
        ]
        images = _images(symmetry, tuple(map(row[1:-1].index, row[1:-1])))
        count += len(images) * math.prod(len(line.meanings[word]) for word in line.bound)
        plans.append((line, row, images))
    if count > MOST_TRANSITIONS:
        limit = f"the limit is {MOST_TRANSITIONS:,}"
        raise LimitError(f"the table expands to {count:.3g} transitions; {limit}")
    require_memory(count * len(cells) * (8 + states // 2), "the table")

    table = np.concatenate(
        [_bindings(line, row)[:, images].reshape(-1, len(row)) for line, row, images in plans]
    )
    accepts = np.zeros((states, len(sets)), np.bool_)
    for members, number in sets.items():
        accepts[[*members], number] = True
    columns = (table[:, cell].astype(np.intp) for cell in range(len(cells)))
    masks = [[packed_into_words(sets_[column]) for sets_ in accepts] for column in columns]
    return Transitions(cells, np.array(masks), table[:, -1].astype(np.uint8))


def _bindings(line: WrittenTransition, row: list[int]) -> NDArray[np.int32]:
    """A row for each binding of a line's variables. As in Golly, the first changes fastest.

    The order decides the result where the symmetric images of two bindings overlap.
    """
    rows = np.array([row], np.int32)
    for index, word in enumerate(line.bound):
        values = np.array(line.meanings[word], np.int32)[:, None, None]
        rows = np.where(rows == ~index, values, rows).reshape(-1, len(row))
    return rows


@cache
def _images(symmetry: str, ring: tuple[int, ...]) -> NDArray[np.intp]:
    """For each distinct image of a transition, the place that each of its words comes from.

    `ring` has, for each neighbour from the north, the first neighbour that is written alike.
    """
    size = len(ring)
    images = np.array(ring)[_orders(symmetry, size)]
    _, distinct = np.unique(images @ size ** np.arange(size), return_index=True)
    return np.pad(images[distinct] + 1, ((0, 0), (1, 1)), constant_values=((0, 0), (0, size + 1)))


@cache
def _orders(symmetry: str, size: int) -> NDArray[np.intp]:
    if symmetry in ("permute", "reflect"):  # Only two neighbours have "reflect".
        return np.array([*permutations(range(size))])
    turns = int(symmetry[6]) if symmetry.startswith("rotate") else 1
    senses = (1, -1) if "reflect" in symmetry else (1,)
    starts = range(0, size, size // turns)
    return np.array([(at + sense * np.arange(size)) % size for at in starts for sense in senses])


# @TABLE: from its transitions to a diagram, if they have a small one.
#
# A node is the set of transitions that still match the cells asked about so far, held as the bits
# of one integer, with the first transition in the lowest bit.

# Together these limits give up on a table within about a quarter of a second.
_MOST_BRANCHES = 2**18
_MOST_BITS_HANDLED = 2**30
_MOST_SMALL_ENTRIES = 2**22


def _small_diagram(transitions: Transitions, unordered: bool, must: bool) -> Diagram | None:
    """The transitions as a diagram, or None once that proves large, unless it `must` be made.

    `unordered` says that the neighbours' order never matters, which saves most of the nodes.
    """
    cells, masks, results = transitions
    asked = [offset for offset in ORDER if offset in cells]
    accepting = [
        [int.from_bytes(row.tobytes(), "little") for row in masks[cells.index(offset)]]
        for offset in asked
    ]
    everything, states = (1 << len(results)) - 1, masks.shape[1]

    levels = {}
    nodes: dict[int, tuple[int, ...]] = {everything: ()}  # Each node, and one path to it.
    branches = 0
    for depth, offset in enumerate(asked):
        kinds: dict[int, int] = {}  # States that no transition tells apart are of one kind.
        column_of_state = [kinds.setdefault(mask, len(kinds)) for mask in accepting[depth]]
        branches += len(nodes) * len(kinds)
        bits = branches * len(results)
        too_many = branches > _MOST_BRANCHES or len(nodes) * states > _MOST_SMALL_ENTRIES
        if not must and (too_many or bits > _MOST_BITS_HANDLED):
            return None

        if offset == CENTRE:
            firsts = [_lowest(node & kind).bit_length() - 1 for node in nodes for kind in kinds]
            children = results[firsts]
        else:
            certain = everything
            for rows in accepting[depth + 1 :]:
                for mask in rows:
                    certain &= mask
            numbers, nodes = _next_level(nodes, [*kinds], certain, unordered)
            children = np.array(numbers)
        levels[offset] = children.reshape(-1, len(kinds))[:, column_of_state]
    return Diagram(levels)


def _next_level(
    nodes: dict[int, tuple[int, ...]], kinds: list[int], certain: int, unordered: bool
) -> tuple[list[int], dict[int, tuple[int, ...]]]:
    """Each node's child for each kind of state, and the nodes that those numbers stand for."""
    children = []
    numbers: dict[int, int] = {}
    paths: list[tuple[int, ...]] = []
    by_path: dict[tuple[int, ...], int] = {}
    for node, path in nodes.items():
        for index, kind in enumerate(kinds):
            longer = tuple(sorted((*path, index))) if unordered else ()
            if not unordered or longer not in by_path:
                child = node & kind
                if sure := child & certain:  # A transition that must match hides all later ones.
                    child &= 2 * _lowest(sure) - 1
                by_path[longer] = numbers.setdefault(child, len(numbers))
                if len(paths) < len(numbers):
                    paths.append(longer)
            children.append(by_path[longer])
    return children, dict(zip(numbers, paths, strict=True))


def _lowest(mask: int) -> int:
    return mask & -mask


# @TREE: a decision diagram, a node to a line, children first.
#
# A line is a height, then a number for each state. At height 1 those are answers, and higher up
# they are earlier lines, counted from 0. @CHANCES is a tree with lines such as `odds=2:0.25 1:0.75`
# after its settings. Each adds an answer, and those are numbered on from the last state.

_TREE_SETTINGS = {
    "num_states": (2, MAX_STATES),
    "num_neighbors": (4, 8),
    "num_nodes": (1, MOST_ENTRIES),
}


def _read_tree(section: Section, name: str) -> Rule:
    settings: dict[str, int] = {}
    heights: list[int] = []
    nodes: list[list[int]] = []
    listed: list[RuleLine] = []
    for line in section.lines:
        key, equals, value = (part.strip() for part in line.text.partition("="))
        if equals and key in _TREE_SETTINGS and not nodes:
            settings[key] = line.leading_number(value, key, *_TREE_SETTINGS[key])
            continue
        if len(settings) < len(_TREE_SETTINGS) or settings["num_neighbors"] not in (4, 8):
            raise line.error("a tree starts with num_states, num_neighbors (4 or 8) and num_nodes")
        if key == "odds" and section.name == "CHANCES" and not nodes:
            listed.append(line)
            continue
        first, *words = line.text.split()
        height = line.number(first, "a height", 1, settings["num_neighbors"] + 1)
        if len(words) != settings["num_states"]:
            raise line.error(f"expected {settings['num_states']} numbers after the height")
        answer = "an answer" if listed else "a state", len(words) + len(listed) - 1
        what, most = answer if height == 1 else ("a node", len(nodes) - 1)
        nodes.append([line.number(word, what, 0, most) for word in words])
        if height > 1 and any(heights[child] != height - 1 for child in nodes[-1]):
            raise line.error(f"a node of height {height} can lead only to height {height - 1}")
        heights.append(height)
    if not nodes or len(nodes) != settings["num_nodes"] or heights[-1] <= settings["num_neighbors"]:
        raise section.heading.error("the tree does not have num_nodes nodes, with its root last")

    table, reached, levels = np.array(nodes), np.array([len(nodes) - 1]), {}
    for offset in ORDER[-heights[-1] : -1]:
        reached, children = np.unique(table[reached], return_inverse=True)
        levels[offset] = children.reshape(-1, table.shape[1])
    odds, states = OddsList(table.shape[1]), range(table.shape[1])
    answers = np.array([*states, *(_read_odds(line, odds) for line in listed)])
    levels[ORDER[-1]] = answers[table[reached]]
    neighbourhood = "moore" if settings["num_neighbors"] == 8 else "von-neumann"
    return odds.rule(name, Diagram(levels), neighbourhood)


def _read_odds(line: RuleLine, odds: OddsList) -> int:
    pairs = [word.partition(":")[::2] for word in line.text.partition("=")[2].split()]
    try:
        chances = {int(state): float(chance) for state, chance in pairs}
    except ValueError:
        raise line.error("expected states and their chances, as in odds=2:0.25 1:0.75") from None
    try:
        return odds.answer_for(chances)
    except RuleError as error:
        raise line.error(error.message) from None


def _write_odds(rule: ChanceTable) -> Iterator[str]:
    """A float holds a multiple of 2^-32 exactly, so the same thresholds are read back."""
    for odds in rule.odds:
        steps = pairwise([(0, 0), *odds])
        words = (f"{state}:{(end - start) / CERTAIN}" for (_, start), (state, end) in steps)
        yield f"odds={' '.join(words)}"


def _write_tree(diagram: Diagram, odds: Iterable[str] = ()) -> Iterator[str]:
    neighbours = 8 if set(ORDER[:4]) & set(diagram.questions) else 4
    levels = diagram.levels[::-1][: neighbours + 1]
    yield f"num_states={diagram.states}"
    yield f"num_neighbors={neighbours}"
    yield f"num_nodes={sum(map(len, levels))}"
    yield from odds
    first_below = first_here = 0
    for height, level in enumerate(levels, 1):
        for node in (level + first_below).tolist():
            yield " ".join(map(str, [height, *node]))
        first_below, first_here = first_here, first_here + len(level)


# @COLORS.


def _colours(section: Section, states: int) -> dict[int, Colour]:
    """As in Golly, a line that is neither a state's colour nor a gradient is ignored."""
    colours = {}
    for line in section.lines:
        # A `.colors` file starts each line with a word.
        leading = re.match(r"(?:(?:color|gradient)[\s=]*)?(?:[0-9]{1,9}\b[\s,]*)*", line.text)
        numbers = [int(number) for number in re.findall("[0-9]+", leading[0] if leading else "")]
        if len(numbers) >= 6:  # A gradient over the live states.
            ends = list(zip(numbers[:3], numbers[3:6], strict=True))
            for state in range(1, states):
                shade = (a + (b - a) * (state - 1) // max(states - 2, 1) for a, b in ends)
                colours[state] = list(shade)
        elif len(numbers) >= 4:
            colours[numbers[0]] = numbers[1:4]
    return {
        state: (min(red, 255), min(green, 255), min(blue, 255))
        for state, (red, green, blue) in colours.items()
        if state < states
    }
