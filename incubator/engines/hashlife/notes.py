"""What HashLife notes in a node's own row, where any thread can read it.

A node remembers two results: that of a full leap for its level, and that of the latest shorter one,
whose tag says which leap that was. Each is stored as one more than its number, so 0 is `UNKNOWN`.
The word that holds the level has, from its lowest bit:

    7 bits of level, 10 of tag, 14 of headings (see `streams.py`)

Notes are facts about the square, so threads that race to write one write the same, and one that is
lost is only worked out again. A result is written before its tag, and all threads of a leap use one
tag, so a tag is never seen beside another leap's result.
"""

from incubator.cells.nodes import FULL_RESULT, LEVEL, NODES, PART_RESULT, Store
from incubator.native.primitives import fetch, publish, replace_if

UNKNOWN, CLAIMED = -1, -2  # In place of a result. A claim says that some thread has begun on it.
_TAG_SHIFT, _HEADINGS_SHIFT = 7, 17
MOST_TAGS = (1 << _HEADINGS_SHIFT - _TAG_SHIFT) - 1  # They count from 1, since 0 is a full leap's.


def recall(store: Store, node: int, tag: int) -> int:
    """The result of `node` for the leap with this `tag`, or `UNKNOWN`, or `CLAIMED`."""
    row = store.nodes[node]
    if not tag:
        return fetch(row, FULL_RESULT) - (node != 0)
    is_this_leaps = fetch(row, LEVEL) >> _TAG_SHIFT & MOST_TAGS == tag
    return fetch(row, PART_RESULT) * is_this_leaps - (node != 0)


def remember(store: Store, node: int, tag: int, result: int) -> None:
    """Note the `result` of `node`, or a claim on it, for the leap with this `tag`."""
    row = store.nodes[node]
    publish(row, PART_RESULT if tag else FULL_RESULT, result + 1)
    if tag:
        publish(row, LEVEL, fetch(row, LEVEL) & ~(MOST_TAGS << _TAG_SHIFT) | tag << _TAG_SHIFT)


def forget_short_results(store: Store) -> None:
    """Free every tag of the `store` for another use."""
    store.nodes[: store.counts[NODES], PART_RESULT] = 0


def recall_headings(store: Store, node: int) -> int:
    """The headings that have been noted for `node`, or `UNKNOWN`."""
    return (fetch(store.nodes[node], LEVEL) >> _HEADINGS_SHIFT) - 1


def remember_headings(store: Store, node: int, headings: int) -> None:
    """Note the `headings` of `node`, unless another thread is writing that word just now."""
    row = store.nodes[node]
    word = fetch(row, LEVEL)
    rest = word & (1 << _HEADINGS_SHIFT) - 1
    replace_if(row, LEVEL, word, rest | headings + 1 << _HEADINGS_SHIFT)
