"""Who can be compared with whom.

Ford, "Solution of a ranking problem from binary comparisons", American Mathematical Monthly 64 (1957).
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Integers
from arena.ratings.pairs import Pairs


class Group(NamedTuple):
    """Players that games connect. In `pairs` they are numbered by their places in `members`, which ascends."""

    members: Integers
    pairs: Pairs


def find_groups(pairs: Pairs) -> list[Group]:
    """The largest first, then the one that played most. A player who met nobody is in none."""
    lowest = _lowest_connected(pairs)
    if not len(pairs.first):
        return []
    if not lowest.any():
        return [Group(np.arange(pairs.players), pairs)]
    groups, places = [], np.zeros(pairs.players, np.intp)
    sets = [members for members in _by_label(lowest) if len(members) > 1]
    for members, own in zip(sets, _by_label(lowest[pairs.first]), strict=True):
        places[members] = np.arange(len(members))
        first, second = places[pairs.first[own]], places[pairs.second[own]]
        repeated = None if pairs.repeated is None else pairs.repeated[own]
        weights = None if pairs.weights is None else pairs.weights[own]
        part = Pairs(len(members), first, second, pairs.won[own], pairs.lost[own], repeated, weights)
        groups.append(Group(members, part))
    return sorted(groups, key=lambda group: (-len(group.members), -group.pairs.met.sum()))


def group_numbers(groups: list[Group], count: int) -> Integers:
    """By player. It is -1 for one who is in none."""
    numbers = np.full(count, -1)
    for number, group in enumerate(groups):
        numbers[group.members] = number
    return numbers


def has_finite_fit(pairs: Pairs) -> bool:
    """Ford's condition for one group: a chain of wins leads from every player to every other."""
    winners = np.concatenate([pairs.first[pairs.won > 0], pairs.second[pairs.lost > 0]])
    losers = np.concatenate([pairs.second[pairs.won > 0], pairs.first[pairs.lost > 0]])
    return _reaches_all(pairs.players, winners, losers) and _reaches_all(pairs.players, losers, winners)


def _lowest_connected(pairs: Pairs) -> Integers:
    """For each player, the lowest-numbered of its group. Each pass joins every set to a lower neighbour."""
    lowest = np.arange(pairs.players)
    while not np.array_equal(one := lowest[pairs.first], other := lowest[pairs.second]):
        np.minimum.at(lowest, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(lowest, further := lowest[lowest]):
            lowest = further
    return lowest


def _by_label(labels: Integers) -> list[Integers]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _reaches_all(count: int, starts: Integers, ends: Integers) -> bool:
    """From player 0, along these steps."""
    reached = np.arange(count) == 0
    while (taken := reached[starts]).any():
        reached[ends[taken]] = True
        starts, ends = starts[~taken], ends[~taken]
    return bool(reached.all())
