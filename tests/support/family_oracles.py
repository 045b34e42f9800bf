"""Plain versions of more families of rules, which share no code with the product."""

import numpy as np

from tests.support.oracle import MOORE, around


def _count(padded, states):
    return sum(around(np.isin(padded, states).astype(int), dx, dy) for dx, dy in MOORE)


def partitioned(listed):
    def rule(padded):
        down, left = around(padded, 0, -1) & 1, around(padded, 1, 0) & 2
        up, right = around(padded, 0, 1) & 4, around(padded, -1, 0) & 8
        return np.array(listed)[down * 4 + left * 4 + up // 4 + right // 4]

    return rule


def bsfkl(births, survivals, fertile, killing, ending):
    def rule(padded):
        cell, live, destructive = around(padded, 0, 0), _count(padded, [1]), _count(padded, [2])
        if_dead = np.isin(live, births) & np.isin(destructive, fertile)
        if_live = np.where(np.isin(destructive, killing), 0, 2 - np.isin(live, survivals))
        return np.choose(cell, [if_dead, if_live, 2 * ~np.isin(live, ending)])

    return rule


def extended_generations(births, survivals, active, states):
    def rule(padded):
        cell, count = around(padded, 0, 0), _count(padded, active)
        later = np.where(np.isin(cell, active) & np.isin(count, survivals), cell, cell + 1)
        return np.where(cell == 0, np.isin(count, births), later % states)

    return rule


def along_a_line(rows, number, generations, k=2, r=1, totalistic=False, mode="wrap"):
    """Rows some generations later, as rings, or between walls with the mode `constant`."""
    size = (2 * r + 1) * (k - 1) + 1 if totalistic else k ** (2 * r + 1)
    digits, width = np.array([number // k**n % k for n in range(size)]), rows.shape[-1]
    for _ in range(generations):
        padded, n = np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(r, r)], mode).astype(int), 0
        for x in range(2 * r + 1):
            n = n * (1 if totalistic else k) + padded[..., x : x + width]
        rows = digits[n]
    return rows
