"""Union-find, for drivers. `parents[item]` leads to the least item of its set, its root."""

from incubator.native import Ints


def root_of(parents: Ints, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


def unite(parents: Ints, one: int, other: int) -> int:
    """Join the sets of two items, and give the root."""
    one, other = root_of(parents, one), root_of(parents, other)
    parents[max(one, other)] = min(one, other)
    return min(one, other)


def flatten(parents: Ints) -> int:
    """Make every item's parent its root, and count the sets."""
    count = 0
    for item in range(len(parents)):
        parents[item] = parents[parents[item]]
        count += parents[item] == item
    return count
