"""The pairs of players that met, and the groups of players that those pairs connect.

In a long-running league, a list of the pairs that met is far smaller than a matrix of all players by all players.
"""

from typing import NamedTuple

import numpy as np

from arena.ratings.matrices import Flags, Floats, Integers, Matrix, matrix_of, upper_cells


class Pairs(NamedTuple):
    """The pairs that met among players 0 to `players` - 1, with the wins and losses of each pair's first player.

    Each pair is listed once. A win means placing above the other player.
    """

    players: int
    first: Integers
    second: Integers
    won: Floats
    lost: Floats
    repeated: Flags | None = None  # True for a pair that only repeats a few games.
    weights: Floats | None = None  # The weight of each of the pair's games in a fit. None means 1.

    @classmethod
    def of(cls, wins: Matrix) -> "Pairs":
        """Build the list of pairs from a matrix of how often each row's player placed above each column's player."""
        # Packing a pair's wins and losses into one complex number avoids a look-up in a sparse matrix.
        first, second, both = upper_cells(wins + 1j * wins.T)
        return cls(wins.shape[0], first, second, both.real.copy(), both.imag.copy())

    @property
    def met(self) -> Floats:
        """The number of times that each pair met."""
        return self.won + self.lost

    def weighted(self, values: Floats) -> Floats:
        """Multiply a value for each pair by the pair's weight."""
        return values if self.weights is None else values * self.weights

    def gaps(self, values: Floats) -> Floats:
        """Return, for each pair, its first player's value minus its second player's value."""
        return values[self.first] - values[self.second]

    def totals(self, values: Floats, sign: int = 1) -> Floats:
        """Return, for each player, the sum of its pairs' values. A pair's second player gets the value times `sign`."""
        of_first, of_second = (np.bincount(side, values, self.players) for side in (self.first, self.second))
        return np.asarray(of_first + sign * of_second, float)

    def matrix(self, values: Floats, sign: int = 1, diagonal: Floats | None = None) -> Matrix:
        """Return a matrix with each pair's value at [first, second], and that value times `sign` at [second, first]."""
        upper, everyone = matrix_of(self.players, self.first, self.second, values), np.arange(self.players)
        both = upper + upper.T if sign > 0 else upper - upper.T
        return both if diagonal is None else both + matrix_of(self.players, everyone, everyone, diagonal)

    def laplacian(self, edge_weights: Floats) -> Matrix:
        """Return the Laplacian matrix of the graph whose edges are the pairs, with these weights.

        Its quadratic form is the sum, over pairs, of the weight times the squared difference between the two players.
        """
        return self.matrix(-edge_weights, diagonal=self.totals(edge_weights))

    def information_matrix(self, information: Floats) -> Matrix:
        """Return the Fisher information matrix, made invertible by pinning the strength of the best-known player.

        Only differences in strength can be estimated, and pinning one player leaves those unchanged. Pinning the mean
        instead would let one barely known player swamp the rest with rounding errors.
        """
        diagonal = self.totals(information)
        diagonal[diagonal.argmax()] *= 2
        return self.matrix(-information, diagonal=diagonal)


class Group(NamedTuple):
    """A set of players who are connected by games, so that their ratings can be compared.

    `members` is in ascending order. In `pairs`, each player is numbered by its index in `members`.
    """

    members: Integers
    pairs: Pairs


def find_groups(pairs: Pairs) -> list[Group]:
    """Split the players into groups that are connected by games (the connected components).

    The largest group comes first, and ties go to the group that played most. A player who met nobody is in no group.
    """
    lowest = _label_connected_components(pairs)
    if not len(pairs.first):
        return []
    if not lowest.any():
        return [Group(np.arange(pairs.players), pairs)]
    groups, places = [], np.zeros(pairs.players, np.intp)
    sets = [members for members in _group_indexes_by_label(lowest) if len(members) > 1]
    for members, own in zip(sets, _group_indexes_by_label(lowest[pairs.first]), strict=True):
        places[members] = np.arange(len(members))
        first, second = places[pairs.first[own]], places[pairs.second[own]]
        repeated = None if pairs.repeated is None else pairs.repeated[own]
        weights = None if pairs.weights is None else pairs.weights[own]
        part = Pairs(len(members), first, second, pairs.won[own], pairs.lost[own], repeated, weights)
        groups.append(Group(members, part))
    return sorted(groups, key=lambda group: (-len(group.members), -group.pairs.met.sum()))


def group_numbers(groups: list[Group], count: int) -> Integers:
    """Return the index of each player's group, or -1 for a player who is in no group."""
    numbers = np.full(count, -1)
    for number, group in enumerate(groups):
        numbers[group.members] = number
    return numbers


def has_finite_fit(pairs: Pairs) -> bool:
    """Return whether a group's ratings are finite without a prior: a chain of wins leads from every player to every
    other.

    This is the condition of Ford, "Solution of a ranking problem from binary comparisons", American Mathematical
    Monthly 64 (1957).
    """
    winners = np.concatenate([pairs.first[pairs.won > 0], pairs.second[pairs.lost > 0]])
    losers = np.concatenate([pairs.second[pairs.won > 0], pairs.first[pairs.lost > 0]])
    return _all_reachable_from_first_player(pairs.players, winners, losers) and _all_reachable_from_first_player(
        pairs.players, losers, winners
    )


def _label_connected_components(pairs: Pairs) -> Integers:
    """Label each player with the lowest-numbered player that games connect it to.

    Each pass joins every set of players to a neighbouring set with a lower label.
    """
    lowest = np.arange(pairs.players)
    while not np.array_equal(one := lowest[pairs.first], other := lowest[pairs.second]):
        np.minimum.at(lowest, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(lowest, further := lowest[lowest]):
            lowest = further
    return lowest


def _group_indexes_by_label(labels: Integers) -> list[Integers]:
    """Return an array of indexes for each distinct label, in ascending order of label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _all_reachable_from_first_player(count: int, starts: Integers, ends: Integers) -> bool:
    """Return whether every player can be reached from player 0 along the directed edges from `starts` to `ends`."""
    reached = np.arange(count) == 0
    while (taken := reached[starts]).any():
        reached[ends[taken]] = True
        starts, ends = starts[~taken], ends[~taken]
    return bool(reached.all())
