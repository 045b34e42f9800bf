"""apgcodes, the names under which Catagolue counts objects.

A prefix gives the kind of object. The rest is its cells in strips of five rows, joined by `z`. Each
column of a strip is a digit in base 32, with the top cell worth 1, and runs of 0 are abbreviated.

Under Generations with n states, state 1 has the value 1, and a dying state s has 2 + 4(n - 1 - s).
Each bit of those values is a layer, spelled as above. The layers are joined by `_`, lowest first.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from incubator.cells import Cells
from incubator.cells.span_list import at_origin, from_rows
from incubator.errors import ArgumentError, excerpt
from incubator.limits import MAX_STATES
from incubator.rules import Rule
from incubator.rules.parser import LIFE

EMPTY = "xs0_0"
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_STRIP_ROWS = 5
MOST_AREA, _LONGEST = 40_000, 1280  # Catagolue's limits on a phase's box and on its code.
MOST_CELLS = _STRIP_ROWS * _LONGEST
_ZEROS = {"w": 2, "x": 3} | {f"y{digit}": 4 + count for count, digit in enumerate(_DIGITS)}
_ABBREVIATIONS = {count: letters for letters, count in _ZEROS.items()}
_LAYER = "(?:y[0-9a-z]|[0-9a-xz])+"
_MOST_LAYERS = (4 * MAX_STATES - 1).bit_length()
_WORTH = 1 << np.arange(_STRIP_ROWS, dtype=np.uint8)
_AS_DIGITS = bytes.maketrans(bytes(range(32)), _DIGITS[:32].encode())

COMMON_NAMES = {  # In Life.
    "xs4_33": "block",
    "xs4_252": "tub",
    "xs5_253": "boat",
    "xs6_356": "ship",
    "xs6_696": "beehive",
    "xs6_25a4": "barge",
    "xs6_39c": "aircraft carrier",
    "xs6_bd": "snake",
    "xs7_2596": "loaf",
    "xs7_25ac": "long boat",
    "xs7_178c": "eater 1",
    "xs8_6996": "pond",
    "xs8_69ic": "mango",
    "xs8_25ak8": "long barge",
    "xs8_35ac": "long ship",
    "xs8_3pm": "shillelagh",
    "xs8_178k8": "tub with tail",
    "xs9_31ego": "integral sign",
    "xs9_4aar": "hat",
    "xs10_g8o652z01": "boat-tie",
    "xs11_g8o652z11": "boat tie ship",
    "xs12_g8o653z11": "ship-tie",
    "xs14_g88m952z121": "half-bakery",
    "xs14_69bqic": "paperclip",
    "xs16_g88m996z1221": "bi-pond",
    "xp2_7": "blinker",
    "xp2_7e": "toad",
    "xp2_318c": "beacon",
    "xp2_2a54": "clock",
    "xp2_0g0k053z32": "quadpole",
    "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401": "pulsar",
    "xp8_gk2gb3z11": "figure eight",
    "xp15_4r4z4r4": "pentadecathlon",
    "xq4_153": "glider",
    "xq4_6frc": "LWSS",
    "xq4_27dee6": "MWSS",
    "xq4_27deee6": "HWSS",
    "xq7_3nw17862z6952": "loafer",
}


def common_name(code: str | None, rule: Rule) -> str:
    return COMMON_NAMES.get(code or "", "") if rule == Rule.parse(LIFE) else ""


def prefix(population: int, period: int, moves: bool) -> str:
    return f"xq{period}" if moves else f"xp{period}" if period > 1 else f"xs{population}"


def _values(states: int) -> NDArray[np.int16]:
    """What each state is worth in a code's layers."""
    return np.array([0, 1, *range(2 + 4 * (states - 3), 0, -4)], np.int16)


def shortest(views: Iterable[NDArray[np.uint8]], states: int = 2) -> str | None:
    """What follows the prefix, for these phases and orientations, unless all are too long."""
    best, values = None, _values(states)
    layers = np.arange(int(values.max()).bit_length(), dtype=np.int16)[:, None, None]
    for cells in views:
        most, (height, width) = _LONGEST if best is None else len(best), cells.shape
        strips = -(-height // _STRIP_ROWS)
        bits = np.zeros((len(layers), strips * _STRIP_ROWS, width), np.uint8)
        bits[:, :height] = values.take(cells) >> layers & 1
        digits = _WORTH @ bits.reshape(len(layers), strips, _STRIP_ROWS, width)
        if np.count_nonzero(digits) + strips - 1 <= most:  # Spelling it is the slow part.
            code = "_".join(map(_spelled, digits)).rstrip("_0") or "0"
            if len(code) < most or (len(code) == most and (best is None or code < best)):
                best = code
    return best


def _spelled(digits: NDArray[np.uint8]) -> str:
    strips = (strip.tobytes().translate(_AS_DIGITS).rstrip(b"0") for strip in digits)
    text = b"z".join(strips).rstrip(b"z").decode()
    return re.sub("0{2,39}", lambda zeros: _ABBREVIATIONS[len(zeros[0])], text) or "0"


def decode(text: str, rule: Rule | None = None) -> Cells:
    """The cells, with their box at the origin. Dying ones need a Generations `rule`."""
    code = text.strip().lower()
    if code.startswith("ov_"):
        raise ArgumentError(f"{excerpt(text)} stands for an object too large to spell out")
    match = re.fullmatch(f"x([spq])([0-9]{{1,20}})((?:_{_LAYER}){{1,{_MOST_LAYERS}}})", code)
    if not match:
        raise ArgumentError(f"{excerpt(text)} is not a whole apgcode, such as xq4_153")
    values: Counter[tuple[int, int]] = Counter()
    for layer, spelled in enumerate(match[3].split("_")[1:]):
        values.update(dict.fromkeys(_places(spelled), 1 << layer))
    if match[1] == "s" and int(match[2]) != len(values):
        raise ArgumentError(f"{excerpt(text)} spells out {len(values)} cells, not {match[2]}")
    known = _values(rule.states if rule and rule.has_apgcodes else 2).tolist()
    if unknown := {*values.values()} - {*known}:
        if not unknown <= {*_values(MAX_STATES).tolist()}:
            raise ArgumentError(f"{excerpt(text)} has layers that spell no state of a cell")
        needed = f"a Generations rule of at least {max(unknown) // 4 + 3} states"
        advice = f", not {rule}" if rule else "; give its `rule`"
        raise ArgumentError(f"{excerpt(text)} has dying cells, so it needs {needed}{advice}")
    return at_origin(from_rows([(x, y, known.index(value)) for (x, y), value in values.items()]))


def _places(layer: str) -> Iterator[tuple[int, int]]:
    x = y = 0
    for token in re.findall("y.|.", layer):
        if token == "z":
            x, y = 0, y + _STRIP_ROWS
        elif token in _ZEROS:
            x += _ZEROS[token]
        else:
            yield from ((x, y + row) for row in range(_STRIP_ROWS) if int(token, 32) >> row & 1)
            x += 1
